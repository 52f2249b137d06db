//! Series that are not indexed, and that the other lines of a block suggest: a spread beside a
//! mean, the difference of two columns, or a column relative to one of its rows.

use std::collections::BTreeSet;

use super::block::{Block, nearest};
use super::series::{Against, Formula, Key, Series, Shape};
use super::view::Search;
use crate::suggest::data::{End, Interval, Level, Op, ROWS, Scope, Stat, Test};

/// The lines that are nearest to a line lend it their formulas.
const NEIGHBOURS: usize = 10;
/// So many measures are held against each other, over so many rows in all.
const MOST_PAIRED: usize = 48;
const MOST_VISITED: usize = 200_000;
/// So many lines of means are tested against a baseline row.
const MOST_TESTED: usize = 3;

type Unscaled = (Formula, Option<(Op, Against)>);

impl Search<'_> {
    pub fn companions(&self, block: &Block, line: usize) -> BTreeSet<Series> {
        let plain = nearest(&block.lines, line).filter(|it| it.against.is_none());
        let formulas: Vec<Formula> = plain.take(NEIGHBOURS).map(|it| it.formula).collect();
        let mut all: BTreeSet<Unscaled> = BTreeSet::new();
        for &formula in &formulas {
            all.extend(Self::restated(formula).into_iter().map(|formula| (formula, None)));
            // A spread as a share of its mean.
            let mean = Some((Op::Ratio, Against::Formula(Formula { stat: Stat::Mean, ..formula })));
            let spreads =
                [Stat::Sd, Stat::SdPop, Stat::Sem, Stat::Bound(Interval::Normal, End::Margin)];
            all.extend(
                spreads
                    .into_iter()
                    .filter(|_| formula.stat != Stat::Only)
                    .map(|stat| (Formula { stat, ..formula }, mean)),
            );
            for &other in
                formulas.iter().filter(|other| **other != formula && formula.stat.is_centre())
            {
                let ops = Op::ONE_WAY.into_iter();
                let compares_groups = formula.measure == other.measure
                    && formula.scope.lone_difference(&other.scope).is_some()
                    && formula.stat == other.stat
                    && formula.stat != Stat::Only;
                let tests = Test::ALL
                    .into_iter()
                    .filter(|it| compares_groups && (it.is_signed() || formula < other));
                let ops = ops.chain(tests.map(Op::Test));
                all.extend(
                    ops.filter(|_| other.stat.is_centre())
                        .map(|op| (formula, Some((op, Against::Formula(other))))),
                );
            }
        }
        all.extend(self.relative(block, line, &formulas));
        all.extend(
            formulas
                .iter()
                .find(|it| it.stat.is_centre())
                .into_iter()
                .flat_map(|it| self.unprinted(block, line, *it)),
        );
        for series in nearest(&block.lines, line).take(NEIGHBOURS) {
            all.extend(self.moved(&series, block.shape, line));
        }
        let probes: Vec<(Key, usize)> = self.probes(block, line).take(4).collect();
        let scales =
            probes.first().map_or(&[][..], |(_, slot)| self.page.slots[*slot].unit.scales());
        let mut fitting = BTreeSet::new();
        for (formula, against) in all {
            let unscaled = Series::new(formula, against, 1.0);
            let values: Vec<_> = probes
                .iter()
                .filter_map(|(key, slot)| Some((self.value(key, &unscaled)?, slot)))
                .collect();
            for &(scale, _) in scales {
                let fits = values
                    .iter()
                    .filter(|(value, slot)| self.page.slots[**slot].fits(value * scale));
                fitting.extend(
                    (2 * fits.count() >= probes.len())
                        .then(|| Series::new(formula, against, scale)),
                );
            }
        }
        fitting
    }

    /// Ratios and differences of two measures that need not be printed, such as errors over words.
    /// They are too many to try on every figure, so they must fit the first two.
    fn unprinted(&self, block: &Block, line: usize, like: Formula) -> Vec<Unscaled> {
        let (frame, probes) = (self.frame(), Vec::from_iter(self.probes(block, line).take(2)));
        let ([(key, _), _], Some(_)) = (&probes[..], like.measure) else { return Vec::new() };
        let numeric = (0..).zip(&frame.measures).filter(|(_, it)| it.is_numeric());
        let size = like.at(key).map_or(0, |it| frame.rows(&it.scope).len());
        let stat = if size == 1 { Stat::Only } else { Stat::Mean };
        let valued = |(measure, _)| {
            let formula = Formula { measure: Some(measure), stat, ..like };
            let value = |at: usize| frame.value(&formula.at(&probes[at].0)?);
            Some((formula, [value(0)?, value(1)?]))
        };
        let all: Vec<(Formula, [f64; 2])> =
            numeric.take(MOST_PAIRED.min(MOST_VISITED / size.max(1))).filter_map(valued).collect();
        let slots = [0, 1].map(|at| &self.page.slots[probes[at].1]);
        let mut fitting = Vec::new();
        for (&(formula, a), &(other, b)) in
            all.iter().flat_map(|a| all.iter().map(move |b| (a, b))).filter(|(a, b)| a.0 != b.0)
        {
            for op in Op::ONE_WAY {
                let fits = |&(scale, _): &(f64, f64)| {
                    (0..2).all(|at| slots[at].fits(op.of(a[at], b[at]) * scale))
                };
                fitting.extend(
                    slots[0]
                        .unit
                        .scales()
                        .iter()
                        .any(fits)
                        .then_some((formula, Some((op, Against::Formula(other))))),
                );
            }
        }
        fitting.truncate(MOST_PAIRED);
        fitting
    }

    /// Other statistics of the same rows, and of those that one condition fewer would pick.
    fn restated(formula: Formula) -> Vec<Formula> {
        let mut all = Vec::new();
        let count =
            Formula { measure: formula.measure.map(|_| ROWS), stat: Stat::Count, ..formula };
        if formula.stat != Stat::Only {
            all.extend(Stat::OF_ONE_MEASURE.map(|stat| Formula { stat, ..formula }));
        }
        all.push(count);
        for level in formula.scope.levels() {
            let scope = formula.scope.within(!(1 << level.dim));
            all.extend(
                [formula, count, Formula { stat: Stat::Count, ..formula }]
                    .map(|it| Formula { scope, ..it }),
            );
        }
        all
    }

    /// A series, moved to the groups or the measures that the line names.
    fn moved(&self, series: &Series, shape: Shape, line: usize) -> Vec<Unscaled> {
        let (prior, formula) = (self.line_prior(line), series.formula);
        let dims = (0..self.frame().dims.len() as u8).filter(|dim| shape.dims >> dim & 1 == 0);
        let strongest = |dim| prior.strongest_level(dim);
        let named: Vec<Level> =
            dims.filter_map(strongest).filter(|it| it.1 > 3.0).map(|it| it.0).take(6).collect();
        let own = named.iter().filter(|it| formula.scope.level_of(it.dim).is_some());
        let changes = named.iter().map(|&it| vec![it]).chain([own.copied().collect()]);
        let mut all = Vec::new();
        let mut add = |change: &dyn Fn(Formula) -> Option<Formula>| {
            let Some(moved) = change(formula) else { return };
            all.push((moved, series.against));
            if let Some((op, Against::Formula(other))) = series.against {
                all.extend(change(other).map(|it| (moved, Some((op, Against::Formula(it))))));
            }
        };
        for levels in changes {
            add(&|it| {
                let scope = levels.iter().try_fold(it.scope, |scope, &level| scope.with(level))?;
                Some(Formula { scope, ..it })
            });
        }
        // `p95 latency` changes the statistic and the measure at once.
        let cued = Stat::OF_ONE_MEASURE.into_iter().filter(|&it| prior.cues.names(it));
        let stats: Vec<Option<Stat>> = [None].into_iter().chain(cued.map(Some)).collect();
        for (measure, _) in prior.mentioned_measures().filter(|it| it.1 > 2.0).take(20) {
            for stat in &stats {
                add(&|it| {
                    let (measure, stat) = (it.measure.and(Some(measure)), stat.unwrap_or(it.stat));
                    Some(Formula { measure, stat, ..it })
                });
            }
        }
        all
    }

    /// The rows in which a line prints 0 or 1, as a baseline does against itself.
    pub fn neutral_rows(&self, line: usize) -> impl Iterator<Item = usize> {
        let slots = self.view.lines[line].slots.iter();
        slots.filter(|it| [0.0, 1.0].contains(&self.page.slots[it.1].value)).map(|it| it.0)
    }

    /// Relative to the total, to the first row, or to a row that prints 0, 1 or nothing.
    fn relative(&self, block: &Block, line: usize, formulas: &[Formula]) -> Vec<Unscaled> {
        let slots = &self.view.lines[line].slots;
        let neutral: Vec<usize> = self.neutral_rows(line).take(3).collect();
        let blank = (0..block.keys.len()).filter(|row| slots.iter().all(|it| it.0 != *row)).take(2);
        let key = |row: usize| block.keys[row];
        let total =
            (!block.shape.has_measure).then_some(Key { scope: Scope::WHOLE, measure: None });
        let mut all = Vec::new();
        // Each panel may have a baseline of its own.
        let bases = neutral.iter().copied().chain(blank.clone()).chain([0]).filter_map(key);
        for base in
            bases.filter(|it| it.scope.levels().len() + usize::from(it.measure.is_some()) > 1)
        {
            for (&level, op) in
                base.scope.levels().iter().flat_map(|it| Op::ARITHMETIC.map(|op| (it, op)))
            {
                let centres = formulas.iter().filter(|it| it.stat.is_centre());
                all.extend(centres.map(|&formula| (formula, Some((op, Against::Level(level))))));
            }
        }
        // A test of each group against the one that has no figure in the line.
        let means = formulas.iter().filter(|it| it.stat == Stat::Mean).take(MOST_TESTED);
        let untested = blank.clone().filter_map(key).flat_map(|it| it.scope.levels().to_vec());
        for (&formula, level) in means.flat_map(|it| untested.clone().map(move |level| (it, level)))
        {
            all.extend(Test::ALL.map(|it| (formula, Some((Op::Test(it), Against::Level(level))))));
        }
        let mut add = |formula: Formula, base: Key| {
            all.extend(Op::ARITHMETIC.map(|op| (formula, Some((op, Against::Row(base))))));
        };
        for base in neutral.iter().copied().chain(blank).chain([0]).filter_map(key).chain(total) {
            formulas
                .iter()
                .filter(|it| it.stat.is_centre())
                .for_each(|&formula| add(formula, base));
        }
        // The measure itself need not be printed beside it.
        if let Some(&formula) =
            formulas.iter().find(|it| it.measure.is_some() && it.stat.is_centre())
            && 2 * neutral.len() < slots.len()
            && self.frame().loaded.table.rows * self.frame().measures.len() < 2_000_000
        {
            let measures = (0..).zip(&self.frame().measures).filter(|(_, it)| it.is_numeric());
            for ((measure, _), base) in
                measures.flat_map(|it| neutral.iter().filter_map(move |&row| Some((it, key(row)?))))
            {
                add(Formula { measure: Some(measure), ..formula }, base);
            }
        }
        all
    }
}
