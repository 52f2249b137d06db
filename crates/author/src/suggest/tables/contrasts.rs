//! Seeds for tables that print only comparisons, such as speed-ups or gains over a baseline.
//!
//! No index holds those. So the rows must name their groups, and the facts of one row are then
//! compared with each other and with a baseline's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::seed::Seed;
use super::series::{Against, Formula, Key, Series, Shape};
use super::view::Search;
use crate::suggest::data::{Level, Op, Scope};
use crate::suggest::page::Slot;

/// So many lines are tried, each by so many of its figures.
const LINES: usize = 4;
const FIGURES: usize = 5;
/// How strongly a row must name its group.
const NAMED: f64 = 5.0;
/// How likely the words must make some comparison, unless a row prints as a baseline does.
const CUED: f64 = 0.015;
/// So many facts of one row are compared, in sets of up to so many that differ in one thing.
const MOST_FACTS: usize = 3000;
const MOST_ALIKE: usize = 16;
/// Of the comparisons that give two figures, so many are weighed, and so many tried on the others.
const MOST_WEIGHED: usize = 1500;
const MOST_TRIED: usize = 200;

/// The value of each formula in one row.
type Centres = BTreeMap<Formula, f64>;
type Known = BTreeMap<Key, Rc<Centres>>;

impl Search<'_> {
    pub fn contrast_seeds(&self) -> Vec<Seed> {
        let is_contrast = |&line: &usize| {
            let own = &self.view.lines[line];
            let is_signed =
                |it: &(usize, usize)| self.page.slots[it.1].figure.text.starts_with('+');
            own.telling.len() > 1
                && (Op::ARITHMETIC.iter().any(|&op| own.cues.op(op) > CUED)
                    || own.slots.iter().any(is_signed)
                    || self.neutral_rows(line).next().is_some())
        };
        let lines = (0..self.view.lines.len()).filter(is_contrast).take(LINES);
        let shaped = lines.flat_map(|line| self.named_shapes(line).map(move |shape| (line, shape)));
        let mut known = Known::default();
        shaped.filter_map(|(line, shape)| self.contrast_in((line, shape), &mut known)).collect()
    }

    /// Each dimension of which most of a line's rows name a level of their own, and the first two.
    fn named_shapes(&self, line: usize) -> impl Iterator<Item = Shape> {
        let rows = || self.view.lines[line].telling.iter().take(FIGURES).map(|it| it.0);
        let is_named = |&dim: &u8| {
            let own = |row| self.row_prior(row).strongest_level(dim).filter(|it| it.1 >= NAMED);
            let named: Vec<Level> = rows().filter_map(own).map(|it| it.0).collect();
            2 * named.len() > rows().count() && named.iter().any(|it| *it != named[0])
        };
        let dims = (0..self.frame().dims.len().min(12) as u8).filter(is_named);
        let mut sets: Vec<u64> = dims.take(2).map(|dim| 1 << dim).collect();
        sets.extend((sets.len() == 2).then(|| sets[0] | sets[1]));
        sets.into_iter().map(|dims| Shape { dims, has_measure: false })
    }

    fn contrast_in(&self, (line, shape): (usize, Shape), known: &mut Known) -> Option<Seed> {
        let telling = self.view.lines[line].telling.iter();
        let keyed =
            telling.filter_map(|&(row, slot)| Some((row, self.named_key(shape, row)?, slot)));
        let figures: Vec<(usize, Key, usize)> = keyed.take(FIGURES).collect();
        let rows: Vec<(Rc<Centres>, &Slot)> = figures
            .iter()
            .take(3)
            .map(|it| (self.centres(shape, &it.1, known), &self.page.slots[it.2]))
            .collect();
        let ((first, printed), others) = rows.split_first()?;
        let (habits, mut fitting) = (&self.known.habits, Vec::new());
        for (formula, against, [a, b]) in self.pairs((line, shape), (&figures[0].1, first), known) {
            for op in Op::ARITHMETIC {
                let fits_again = |scale: f64, (centres, printed): &(Rc<Centres>, &Slot)| {
                    let b = if let Against::Formula(other) = against {
                        centres.get(&other)
                    } else {
                        Some(&b)
                    };
                    centres
                        .get(&formula)
                        .zip(b)
                        .is_some_and(|(&a, &b)| printed.fits(op.of(a, b) * scale))
                };
                let scales = printed.usual_scales();
                for scale in scales.filter(|&scale| printed.fits(op.of(a, b) * scale)) {
                    let again = others.iter().filter(|it| fits_again(scale, it)).count();
                    let series = Series::new(formula, Some((op, against)), scale);
                    fitting.extend((again > 0).then_some((Reverse(again), series)));
                }
            }
        }
        fitting.sort_by_key(|it| it.0);
        let weigh = |&(_, series): &(_, Series)| {
            Some((self.series_weight((line, shape), &series, (habits, &[]))?, series))
        };
        let mut weighed: Vec<_> = fitting.iter().take(MOST_WEIGHED).filter_map(weigh).collect();
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let seed = |&(weight, series): &(f64, Series)| {
            let bits = |(row, key, slot): &(usize, Key, usize)| {
                self.gain(*slot, self.value(key, &series))
                    + self.key_weight(*row, key).unwrap_or(-9.0)
            };
            let score =
                figures.iter().map(bits).sum::<f64>() + weight + habits.frame(self.frames, self.id);
            Seed { line, shape, series, score }
        };
        let seeds = weighed.iter().take(MOST_TRIED).map(seed);
        seeds.rev().max_by(|a, b| a.score.total_cmp(&b.score)).filter(|it| it.score > -6.0)
    }

    fn centres(&self, shape: Shape, key: &Key, known: &mut Known) -> Rc<Centres> {
        let find = || {
            let own = self.frame().index.centres_in(&key.scope).take(MOST_FACTS);
            Rc::new(own.filter_map(|(fact, value)| Some((shape.split(fact)?.1, value))).collect())
        };
        known.entry(*key).or_insert_with(find).clone()
    }

    /// Each formula of a row, with what it could be held against and the values of both.
    fn pairs(
        &self,
        (line, shape): (usize, Shape),
        (key, own): (&Key, &Centres),
        known: &mut Known,
    ) -> Vec<(Formula, Against, [f64; 2])> {
        let mut pairs = Vec::new();
        let mut alike: BTreeMap<_, Vec<(Formula, f64)>> = BTreeMap::new();
        for (&formula, &value) in own {
            let less = |dim: u8| Formula { scope: formula.scope.within(!(1 << dim)), ..formula };
            let others = formula.scope.levels().iter().map(|it| (less(it.dim), Some(it.dim)));
            for rest in others.chain([(Formula { measure: None, ..formula }, None)]) {
                alike.entry(rest).or_default().push((formula, value));
            }
        }
        for set in alike.values().filter(|it| it.len() <= MOST_ALIKE) {
            for (&(formula, a), &(other, b)) in
                set.iter().flat_map(|a| set.iter().map(move |b| (a, b)))
            {
                pairs.extend((formula != other).then_some((
                    formula,
                    Against::Formula(other),
                    [a, b],
                )));
            }
        }
        for base in self.baselines(line, shape).into_iter().filter(|base| base != key) {
            let theirs = self.centres(shape, &base, known);
            let shared = own.iter().filter_map(|(it, a)| Some((*it, [*a, *theirs.get(it)?])));
            pairs.extend(shared.map(|(formula, values)| (formula, Against::Row(base), values)));
        }
        pairs
    }

    /// The rows that print as a baseline does, or else the groups that the line's words name, and
    /// those that have no figure in it.
    fn baselines(&self, line: usize, shape: Shape) -> BTreeSet<Key> {
        let neutral = self.neutral_rows(line).filter_map(|row| self.named_key(shape, row));
        let neutral: BTreeSet<Key> = neutral.take(2).collect();
        if !neutral.is_empty() || shape.dims.count_ones() > 1 {
            return neutral;
        }
        let (dim, slots) = (shape.dims.trailing_zeros() as u8, &self.view.lines[line].slots);
        let printed: BTreeSet<Key> =
            slots.iter().filter_map(|it| self.named_key(shape, it.0)).collect();
        let named = self.line_prior(line).mentioned_levels(dim).filter(|it| it.1 >= NAMED / 2.0);
        let all = (0..self.frame().dim(dim).levels.len() as u16).map(|code| Level { dim, code });
        let key = |level| Some(Key { scope: Scope::WHOLE.with(level)?, measure: None });
        let keys = named.map(|it| it.0).chain(all).filter_map(key);
        keys.filter(|it| !printed.contains(it)).take(3).collect()
    }
}
