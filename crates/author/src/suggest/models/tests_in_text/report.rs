//! Reads a reported test: its statistic, its degrees of freedom, and the named figures around it.

use crate::suggest::data::{Fact, Frame, Level, Scope, Stat};
use crate::suggest::page::Page;
use crate::suggest::words::words;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    T,
    F,
    ChiSquare,
    RankSum,
    Kruskal,
    Pearson,
    Spearman,
}

pub struct Report {
    pub kind: Kind,
    /// The figure that names the test. A correlation's is its coefficient.
    pub statistic: usize,
    /// The slots in its brackets, or that of a `df` after it.
    pub df: Vec<usize>,
    /// The figures around it, each with what its name may mean.
    named: Vec<(usize, Columns)>,
}

/// Columns of a test's results, each with a sign. A write-up may take two groups in either order.
type Columns = &'static [(&'static str, f64)];

const STATISTIC: Columns = &[("statistic", 1.0), ("statistic", -1.0), ("f", 1.0)];
const COEFFICIENT: Columns = &[("estimate", 1.0)];
const DIFFERENCE: Columns = &[("estimate", 1.0), ("estimate", -1.0)];
const LOW: Columns = &[("low", 1.0), ("high", -1.0)];
const HIGH: Columns = &[("high", 1.0), ("low", -1.0)];
const EFFECT: Columns = &[("effect", 1.0), ("effect", -1.0)];
const ETA: Columns = &[("partial_eta2", 1.0), ("eta2", 1.0)];
const DF: Columns = &[("df", 1.0)];
const RESIDUAL_DF: Columns = &[("df_residual", 1.0)];
const MSE: Columns = &[("mse", 1.0)];
const N: Columns = &[("n", 1.0)];
const P: Columns = &[("p", 1.0)];

/// A figure's name may be so many bytes after the figure before it.
const REACH: usize = 30;
const MOST_REPORTS: usize = 200;
/// The evidence against a test, if a figure that follows its statistic does not fit.
const MISFIT_BITS: f64 = 3.5;

pub fn reports(page: &Page) -> Vec<Report> {
    let open =
        (0..page.slots.len()).filter(|&slot| page.is_open(slot) && page.slots[slot].cell.is_none());
    open.filter_map(|slot| Leads(page).report(slot)).take(MOST_REPORTS).collect()
}

/// The text that leads up to each figure.
struct Leads<'a>(&'a Page);

impl Leads<'_> {
    fn report(&self, statistic: usize) -> Option<Report> {
        let (lead, mut df) = (self.lead(statistic), Vec::new());
        if lead == ")=" {
            let opens = |slot: &usize| self.lead(*slot).ends_with('(');
            df.extend((statistic.saturating_sub(2)..statistic).rfind(opens)?..statistic);
        }
        let first = *df.first().unwrap_or(&statistic);
        let next = Some(statistic + 1).filter(|&it| it < self.0.slots.len() && self.continues(it));
        df.extend(next.filter(|&it| df.is_empty() && ["df", "f"].contains(&&*self.word(it))));
        // A subscript may name the test.
        let has =
            |names: &str| names.split(' ').any(|it| self.lead(first).to_lowercase().contains(it));
        let kind = match (&*self.word(first), df.len()) {
            _ if !lead.ends_with('=') => return None,
            ("h", 1) => Kind::Kruskal,
            (_, 1) if has("wallis") => Kind::Kruskal,
            (_, 1) if has("student welch") => Kind::T,
            (_, 1) if has("χ") => Kind::ChiSquare,
            (_, 0) if has("mann") => Kind::RankSum,
            ("spearman", 0 | 1) => Kind::Spearman,
            ("pearson", 0 | 1) => Kind::Pearson,
            ("t", 1) => Kind::T,
            ("f", 2) => Kind::F,
            ("χ" | "x" | "chi" | "square" | "squared", 1 | 2) => Kind::ChiSquare,
            ("w" | "u", 0) => Kind::RankSum,
            _ if self.lead(first).contains(['²', '^']) => return None,
            ("r", 0 | 1) => Kind::Pearson,
            ("rs" | "ρ" | "rho", 0 | 1) => Kind::Spearman,
            _ => return None,
        };
        // A correlation may give its t as well. Any other `t(` starts the next test.
        let is_own = |slot: &usize| {
            self.continues(*slot) && (kind.is_correlation() || !self.lead(*slot).ends_with('('))
        };
        let after =
            (statistic + 1..self.0.slots.len()).take_while(is_own).filter(|it| !df.contains(it));
        let before =
            (0..first).rev().take_while(|&slot| kind == Kind::T && self.continues(slot + 1));
        let is_of_estimate = |it: &(usize, Columns)| [DIFFERENCE, LOW, HIGH].contains(&it.1);
        let with_columns = |slot| (slot, self.columns(slot));
        let before = before.take(4).map(with_columns).filter(is_of_estimate);
        let named = after.map(with_columns).chain(before).filter(|it| !it.1.is_empty()).collect();
        Some(Report { kind, statistic, df, named })
    }

    fn columns(&self, slot: usize) -> Columns {
        let (lead, previous) = (self.lead(slot), slot.saturating_sub(1));
        let is_low =
            |slot| self.word(slot) == "ci" && self.lead(slot).to_lowercase().contains("ci");
        let is_df = |slot| self.word(slot) == "t" && self.lead(slot).ends_with('(');
        match &*self.word(slot) {
            _ if is_low(slot) => LOW,
            _ if slot > 0 && is_low(previous) => HIGH,
            _ if is_df(slot) => DF,
            _ if lead == ")=" && is_df(previous) => STATISTIC,
            _ if lead.contains('η') || lead.contains("eta") => ETA,
            "p" => P,
            "value" if lead.contains("p-") => P,
            "mse" => MSE,
            "d" | "v" | "φ" | "phi" => EFFECT,
            "n" => N,
            "md" | "diff" | "difference" => DIFFERENCE,
            _ if lead.contains(['Δ', '∆']) => DIFFERENCE,
            _ => &[],
        }
    }

    /// Whether a figure is the next of a list such as `r = .2, 95% CI [.1, .3], p = .01`.
    fn continues(&self, slot: usize) -> bool {
        let (own, lead) = (&self.0.slots[slot], self.lead(slot));
        let is_near = slot > 0 && self.0.slots[slot - 1].end + REACH >= own.span.start;
        let is_listed = lead.trim_start_matches([']', '%']).starts_with([',', ';']);
        is_near && (is_listed || [LOW, HIGH, STATISTIC].contains(&self.columns(slot)))
    }

    /// What stands between a figure and the one before it, less spaces and emphasis.
    fn lead(&self, slot: usize) -> String {
        let (text, start) = (self.0.writeup.text(), self.0.slots[slot].span.start);
        let floor = text.floor_char_boundary(start.saturating_sub(REACH));
        let previous = slot.checked_sub(1).map_or(0, |it| self.0.slots[it].end.min(start));
        text[floor.max(previous)..start].replace(['*', ' ', '\u{a0}'], "")
    }

    /// The last word before a figure.
    fn word(&self, slot: usize) -> String {
        let (text, start) = (self.0.writeup.text(), self.0.slots[slot].span.start);
        let near = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
        words(&near.replace(['²', '2', '^'], "")).pop().unwrap_or_default()
    }
}

impl Kind {
    pub fn is_correlation(self) -> bool {
        matches!(self, Kind::Pearson | Kind::Spearman)
    }
}

impl Report {
    /// The size of its sample, where its degrees of freedom leave at most two: the lower of them.
    pub fn size(&self, page: &Page) -> Option<f64> {
        let df: f64 = self.df.iter().map(|&it| page.slots[it].value).sum();
        match self.kind {
            Kind::T | Kind::F => Some(df + 1.0),
            _ => self.pairs(page).filter(|_| self.kind.is_correlation()),
        }
    }

    /// How many pairs a correlation says that it has.
    pub fn pairs(&self, page: &Page) -> Option<f64> {
        let named = |columns| self.named.iter().find(|it| it.1 == columns).map(|it| it.0);
        let df = self.df.first().copied().or(named(DF)).map(|it| page.slots[it].value + 2.0);
        df.or(named(N).map(|it| page.slots[it].value))
    }

    /// What each of its figures is among a test's results, with its sign, and the evidence of all.
    pub fn read(
        &self,
        page: &Page,
        results: &Frame,
        term: Option<&str>,
    ) -> (Vec<(usize, Fact, f64)>, f64) {
        let row = results.dims.first().zip(term).and_then(|(terms, term)| {
            let code = terms.levels.iter().position(|level| level.to_string() == term)?;
            Scope::WHOLE.with(Level { dim: 0, code: code as u16 })
        });
        let read = |slot: usize, columns: Columns| {
            columns.iter().find_map(|&(name, sign)| {
                let measure = results.measures.iter().position(|it| it.name == name)? as u16;
                let fact = Fact { scope: row.unwrap_or(Scope::WHOLE), measure, stat: Stat::Only };
                page.slots[slot].fits(sign * results.value(&fact)?).then_some((slot, fact, sign))
            })
        };
        let second = if self.kind == Kind::F { RESIDUAL_DF } else { N };
        let df = self.df.iter().zip([DF, second]).map(|(&slot, columns)| read(slot, columns));
        let own = if self.kind.is_correlation() { COEFFICIENT } else { STATISTIC };
        let Some(mut facts) = df.chain([read(self.statistic, own)]).collect::<Option<Vec<_>>>()
        else {
            return (Vec::new(), f64::MIN);
        };
        // Degrees of freedom that the data has at all are evidence, since most are not.
        let mut size = self.df.last().map_or(0.0, |&it| page.slots[it].bits / 2.0);
        let (mut finest, mut further) = (page.slots[self.statistic].bits, 0.0);
        for &(slot, columns) in &self.named {
            let (fact, bits) = (read(slot, columns), page.slots[slot].bits);
            // Most of these follow from the statistic, whatever the data. They can only sharpen it.
            match columns {
                _ if fact.is_none() => further -= MISFIT_BITS * f64::from(slot > self.statistic),
                MSE | DIFFERENCE => further += bits,
                _ if self.kind == Kind::RankSum => further += bits,
                _ if !self.kind.is_correlation() => {}
                DF | N => size = size.max(bits / 2.0),
                _ => finest = finest.max(bits),
            }
            facts.extend(fact);
        }
        (facts, finest + size + further)
    }
}
