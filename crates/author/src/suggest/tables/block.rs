//! Grows a seed: the lines that fit give each row its key, and the keys give other lines their series.

use std::collections::BTreeSet;

use foldhash::HashMap;
use libm::{exp2, log2};

use super::seed::Seed;
use super::series::{Formula, Key, Series, Shape};
use super::view::Search;
use crate::suggest::data::{Fact, Op, Scope, Stat, Test};
use crate::suggest::words::EXACT;

/// A meaning is taken only if it is this many bits likelier than any that has another value.
pub const MARGIN: f64 = 2.0;
/// The least evidence for adding a line to a block.
const LINE_BITS: f64 = 2.0;
/// The same, if the block stands without it and it fits exactly.
const EXACT_LINE_BITS: f64 = -3.5;
/// The same for a further test in a line of tests, and how many of those it may have.
const OTHER_TEST_BITS: f64 = -2.0;
const MOST_TESTS: usize = 2;
const MOST_COMPLETED: usize = 60;
/// In a line that is completed, a figure of so many bits by itself may be rounded.
const REPEATED_BITS: f64 = 5.0;
/// A line may be a variant of so many of the nearest.
const NEIGHBOURS: usize = 5;
const MOST_MATCHES: usize = 20_000;
pub const TOTALS: &str = "total overall all average avg mean pooled combined";

#[derive(Clone)]
pub struct Block {
    pub shape: Shape,
    /// For each row of the view.
    pub keys: Vec<Option<Key>>,
    pub lines: Vec<Fitted>,
    /// The log of its Bayes factor against chance.
    pub evidence: f64,
    /// For choosing between blocks that explain the same figures.
    pub merit: f64,
}

#[derive(Clone)]
pub struct Fitted {
    pub line: usize,
    pub series: Series,
    /// Other series that fit nearly as well.
    pub rivals: Vec<Series>,
}

/// The series of the other lines, the nearest first.
pub fn nearest(lines: &[Fitted], line: usize) -> impl Iterator<Item = Series> {
    let mut others: Vec<&Fitted> = lines.iter().filter(|it| it.line != line).collect();
    others.sort_by_key(|it| it.line.abs_diff(line));
    others.into_iter().map(|it| it.series)
}

fn neighbours(lines: &[Fitted], line: usize) -> Vec<Series> {
    nearest(lines, line).take(NEIGHBOURS).collect()
}

impl Search<'_> {
    pub fn grow(&self, seed: &Seed) -> Option<Block> {
        let lines = vec![Fitted { line: seed.line, series: seed.series, rivals: Vec::new() }];
        let mut block =
            Block { shape: seed.shape, keys: Vec::new(), lines, evidence: 0.0, merit: 0.0 };
        // One line alone leaves short figures undecided, so at first any key that fits will do.
        block.keys = self.keys(&block, f64::MIN);
        self.sweep(&mut block, false);
        self.weighed(block).filter(|block| block.evidence > -8.0)
    }

    /// Also tries the statistics that are not indexed.
    pub fn finish(&self, mut block: Block) -> Option<Block> {
        for _ in 0..2 {
            self.sweep(&mut block, true);
            block = self.weighed(block)?;
        }
        Some(block)
    }

    /// Adds the lines that say too little to be evidence, such as a column of zeros, if their
    /// headings point to a series that gives each figure exactly.
    pub fn complete(&self, block: &mut Block) {
        for line in 0..self.view.lines.len().min(MOST_COMPLETED) {
            let probes: Vec<_> = self.probes(block, line).collect();
            if probes.len() < 2 || block.lines.iter().any(|fitted| fitted.line == line) {
                continue;
            }
            let mut candidates = self.indexed_series(block, line);
            candidates.extend(self.companions(block, line));
            candidates.retain(|series| {
                let is_exact = |(key, slot): &(Key, usize)| {
                    let (value, slot) = (self.value(key, series), &self.page.slots[*slot]);
                    // A figure that only repeats its neighbours is still no chance match.
                    let is_long = slot.bits_among(f64::INFINITY) >= REPEATED_BITS;
                    value.is_some_and(|it| it == slot.value || is_long && slot.fits(it))
                };
                let (prior, Formula { measure, stat, .. }) =
                    (self.line_prior(line), series.formula);
                let is_said = measure.is_some_and(|it| prior.measure_mention(it) > 0.0)
                    || prior.cues.names(stat)
                    // A summary has its counts as columns, under any name.
                    || stat == Stat::Only && prior.cues.names(Stat::Count);
                is_said && probes.iter().all(is_exact)
            });
            let best = self.best_series(block, line, candidates);
            block.lines.extend(best.filter(|it| it.1 >= EXACT_LINE_BITS).map(|it| it.0));
        }
    }

    /// A column of p-values may take another test for the rows of another kind, such as shares.
    pub fn other_tests(&self, block: &Block) -> Vec<(Block, Fitted)> {
        let is_test = |series: &Series| series.against.is_some_and(|(op, _)| op.is_test());
        let (mut rest, mut all) = (block.clone(), Vec::new());
        for first in block.lines.iter().filter(|it| is_test(&it.series)) {
            let (line, mut last) = (first.line, first.series);
            rest.keys.clone_from(&block.keys);
            for _ in 0..MOST_TESTS {
                for &(row, slot) in &self.view.lines[line].slots {
                    rest.keys[row].take_if(|key| {
                        self.value(key, &last).is_some_and(|it| self.page.slots[slot].fits(it))
                    });
                }
                let others = Test::ALL.map(|test| last.with_op(Op::Test(test)));
                let best = self.best_series(&rest, line, others.into());
                let Some((fitted, _)) = best.filter(|it| it.1 >= OTHER_TEST_BITS) else { break };
                last = fitted.series;
                all.push((rest.clone(), fitted));
            }
        }
        all
    }

    /// The slot that each row has in each of the block's lines.
    pub fn rows_of(&self, block: &Block) -> Vec<Vec<(usize, Series)>> {
        let mut rows = vec![Vec::new(); self.view.rows.len()];
        for fitted in &block.lines {
            let slots = self.view.lines[fitted.line].slots.iter();
            slots.for_each(|&(row, slot)| rows[row].push((slot, fitted.series)));
        }
        rows
    }

    /// Whether a row's headings spell the whole of a key.
    pub fn is_spelled(&self, row: usize, key: &Key) -> bool {
        let prior = self.row_prior(row);
        let levels = key.scope.levels().iter().map(|&level| prior.level_mention(level));
        let mut all = levels.chain(key.measure.map(|it| prior.measure_mention(it))).peekable();
        all.peek().is_some() && all.all(|bits| bits >= EXACT)
    }

    fn keys(&self, block: &Block, least: f64) -> Vec<Option<Key>> {
        let rows = self.rows_of(block);
        let best = |(row, own): (usize, &Vec<_>)| {
            Some((row, self.best_key(block.shape, row, own, least)?))
        };
        let mut chosen: Vec<(usize, (Key, f64))> =
            rows.iter().enumerate().filter_map(best).collect();
        chosen.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        let (mut keys, mut taken) = (vec![None; rows.len()], BTreeSet::new());
        for (row, (key, score)) in chosen {
            let may_repeat = score > 0.0 && self.is_spelled(row, &key);
            keys[row] = (taken.insert(key) || may_repeat).then_some(key);
        }
        keys
    }

    fn best_key(
        &self,
        shape: Shape,
        row: usize,
        own: &[(usize, Series)],
        least: f64,
    ) -> Option<(Key, f64)> {
        let mut candidates: BTreeSet<Key> = self.named_key(shape, row).into_iter().collect();
        let mut plain: Vec<_> = own.iter().filter(|(_, series)| series.against.is_none()).collect();
        plain.sort_by(|a, b| self.page.slots[b.0].bits.total_cmp(&self.page.slots[a.0].bits));
        for (slot, series) in plain.into_iter().take(3) {
            let own = self.matches(*slot, series.scale()).filter(|fact| {
                fact.stat == series.formula.stat && fact.scope.has_all(&series.formula.scope)
            });
            let parts = own.filter_map(|fact| shape.split(fact));
            candidates
                .extend(parts.filter(|it| it.1 == series.formula).map(|(key, _)| key).take(200));
        }
        let is_total = !shape.has_measure && self.view.rows[row].context.cue(TOTALS) > 0.0;
        candidates.extend(is_total.then_some(Key { scope: Scope::WHOLE, measure: None }));
        let scored = |key: Key| {
            let values: Vec<_> = own.iter().map(|(_, series)| self.value(&key, series)).collect();
            let gains = own.iter().zip(&values).map(|((slot, _), value)| self.gain(*slot, *value));
            // Many columns have the same count, so a count does not say which one a row is.
            let tells = |((_, series), gain): (&(usize, Series), f64)| {
                gain > 0.0 && series.formula.at(&key).is_some_and(|it| !self.frame().is_count(&it))
            };
            let is_told = !(shape.has_measure || self.frame().loaded.is_model())
                || own.iter().zip(gains.clone()).any(tells);
            let score = self.key_weight(row, &key)? + gains.sum::<f64>();
            let is_spelled = self.is_spelled(row, &key);
            (values.iter().any(Option::is_some) && (is_spelled || (is_told && score > least)))
                .then_some((is_spelled, score, key, values))
        };
        let mut all: Vec<_> = candidates.into_iter().filter_map(scored).collect();
        all.sort_by(|a, b| (b.0, b.1).partial_cmp(&(a.0, a.1)).expect("scores are numbers"));
        let ((is_spelled, score, key, values), others) = all.split_first()?;
        let is_rivalled = others.iter().any(|it| it.1 > score - MARGIN && it.3 != *values);
        (*is_spelled || !is_rivalled || least < 0.0).then_some((*key, *score))
    }

    /// The key that a row's words favour most, if they mention each part of one.
    pub fn named_key(&self, shape: Shape, row: usize) -> Option<Key> {
        let prior = self.row_prior(row);
        let mut dims = (0..u64::BITS as u8).filter(|dim| shape.dims >> dim & 1 == 1);
        let scope =
            dims.try_fold(Scope::WHOLE, |scope, dim| scope.with(prior.strongest_level(dim)?.0))?;
        let strongest = || prior.mentioned_measures().max_by(|a, b| a.1.total_cmp(&b.1));
        let measure = if shape.has_measure { Some(strongest()?.0) } else { None };
        Some(Key { scope, measure })
    }

    pub fn matches(&self, slot: usize, scale: f64) -> impl Iterator<Item = Fact> {
        let (index, (low, high)) = (&self.frame().index, self.page.slots[slot].range(scale));
        let found = Some(index.between(low, high)).filter(|found| found.len() <= MOST_MATCHES);
        found.into_iter().flatten().map(|entry| index.fact(entry))
    }

    /// Gives each line the series that fits it best, if any does.
    fn sweep(&self, block: &mut Block, is_thorough: bool) {
        let first = block.lines.iter().map(|fitted| fitted.line).collect::<Vec<_>>();
        let rest = (0..self.view.lines.len()).filter(|line| !first.contains(line));
        // Lines that keep failing show that the block is done, which matters in a long table.
        let mut failures = 0;
        for line in first.iter().copied().chain(rest) {
            let own = block.lines.iter().position(|fitted| fitted.line == line);
            let mut candidates = self.indexed_series(block, line);
            candidates.extend(own.map(|own| block.lines[own].series));
            if is_thorough && failures < 40 {
                candidates.extend(self.companions(block, line));
            }
            let best = self.best_series(block, line, candidates);
            match (best.filter(|it| it.1 >= LINE_BITS).map(|it| it.0), own) {
                (Some(fitted), Some(own)) => block.lines[own] = fitted,
                (Some(fitted), None) => block.lines.push(fitted),
                // The seed stays until the keys have been chosen again.
                (None, Some(own)) if is_thorough => _ = block.lines.remove(own),
                (None, _) => failures += 1,
            }
        }
    }

    /// The figures of a line that say the most, with the keys of their rows.
    pub fn probes(&self, block: &Block, line: usize) -> impl Iterator<Item = (Key, usize)> {
        let telling = self.view.lines[line].telling.iter();
        telling.filter_map(|&(row, slot)| Some((block.keys[row]?, slot)))
    }

    fn indexed_series(&self, block: &Block, line: usize) -> BTreeSet<Series> {
        let mut votes: HashMap<Series, usize> = HashMap::default();
        for (key, slot) in self.probes(block, line).take(5) {
            for &(scale, _) in self.page.slots[slot].unit.scales() {
                let own = self.matches(slot, scale).filter(|fact| fact.scope.has_all(&key.scope));
                for (_, formula) in
                    own.filter_map(|fact| block.shape.split(fact)).filter(|it| it.0 == key)
                {
                    *votes.entry(Series::new(formula, None, scale)).or_default() += 1;
                }
            }
        }
        let most = votes.values().copied().max().unwrap_or(0);
        let (habits, neighbours) = (&self.known.habits, neighbours(&block.lines, line));
        let mut best: Vec<(f64, Series)> =
            (votes.into_iter().filter(|(_, count)| count + 1 >= most))
                .filter_map(|(it, count)| {
                    Some((
                        self.series_weight((line, block.shape), &it, (habits, &neighbours))?
                            + 4.0 * count as f64,
                        it,
                    ))
                })
                .collect();
        best.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        best.into_iter().take(12).map(|(_, series)| series).collect()
    }

    fn best_series(
        &self,
        block: &Block,
        line: usize,
        candidates: BTreeSet<Series>,
    ) -> Option<(Fitted, f64)> {
        let (mut habits, neighbours) = (self.known.habits.clone(), neighbours(&block.lines, line));
        for other in block.lines.iter().filter(|other| other.line != line).take(24) {
            let formula = other.series.formula;
            habits.add_parts(self.id, &formula.scope, formula.measure, formula.stat);
        }
        let scored = |series: Series| {
            let slots = self.view.lines[line].slots.iter();
            let gains = slots.filter_map(|&(row, slot)| {
                Some(self.gain(slot, self.value(&block.keys[row]?, &series)))
            });
            let (all, fitting) = gains
                .fold((0.0, 0.0), |(all, some), gain| (all + gain, some + (gain - 1.0).max(-1.0)));
            // Some of a line's rows may follow another rule.
            // Counts lie close together, but that they are of the right size at all is evidence too.
            let is_count = series.formula.stat == Stat::Count && series.against.is_none();
            let fit = f64::max(all + 4.0 * f64::from(is_count && all > 0.0), fitting - 2.0);
            let weight =
                self.series_weight((line, block.shape), &series, (&habits, &neighbours))?;
            Some((fit + weight, series))
        };
        let mut all: Vec<(f64, Series)> = candidates.into_iter().filter_map(scored).collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (&(score, series), others) = all.split_first()?;
        let rivals =
            others.iter().take_while(|(own, _)| *own > score - MARGIN).map(|it| it.1).collect();
        Some((Fitted { line, series, rivals }, score))
    }

    /// Chooses the keys again, and adds up the evidence. Each choice is paid for once.
    fn weighed(&self, mut block: Block) -> Option<Block> {
        block.keys = self.keys(&block, 0.0);
        let mut habits = self.known.habits.clone();
        let mut weight = habits.frame(self.frames, self.id)
            - 2.0
            - 1.5 * f64::from(block.shape.dims.count_ones());
        weight -= log2(self.view.lines.len() as f64);
        // With no plain line to go by, the baseline was chosen among many.
        weight -= 4.0 * f64::from(block.lines.iter().all(|it| it.series.against.is_some()));
        for (place, Fitted { line, series, .. }) in block.lines.iter().enumerate() {
            let earlier = neighbours(&block.lines[..place], *line);
            weight += self.series_weight((*line, block.shape), series, (&habits, &earlier))? - 0.5;
            habits.add_parts(
                self.id,
                &series.formula.scope,
                series.formula.measure,
                series.formula.stat,
            );
        }
        let (mut scores, mut explained) = (Vec::new(), 0.0);
        for (row, own) in self.rows_of(&block).iter().enumerate().filter(|(_, own)| !own.is_empty())
        {
            let Some(key) = block.keys[row] else {
                scores.push(f64::MIN);
                continue;
            };
            let mut score = self.key_weight(row, &key)?;
            explained += 0.3 * score;
            for (slot, series) in own {
                let value = self.value(&key, series);
                let gain = self.gain(*slot, value);
                let is_raw =
                    series.formula.at(&key).is_some_and(|it| self.frame().is_recomputed(&it));
                // What is recomputed from the rows checks more than what is copied from a summary,
                // and a summary with all its digits more than one that was rounded.
                let worth = match () {
                    _ if is_raw => 1.6,
                    _ if value.is_some_and(|it| self.page.slots[*slot].is_rounded_from(it)) => 1.3,
                    _ => 1.0,
                };
                explained += (gain + 1.0).max(0.0) * worth;
                score += gain;
            }
            scores.push(score);
        }
        // Some rows may be quoted from elsewhere.
        let rows = |share: f64| -> f64 {
            let mixed = |&score: &f64| {
                if score > 50.0 {
                    score + log2(share)
                } else {
                    log2(1.0 - share + share * exp2(score))
                }
            };
            scores.iter().map(mixed).sum()
        };
        block.evidence =
            weight + rows(0.95).max(rows(0.6) - 2.0).max(rows(0.2) - 2.5).max(rows(0.07) - 3.0);
        block.merit = explained + 0.3 * weight;
        (block.keys.iter().flatten().count() > 1).then_some(block)
    }
}
