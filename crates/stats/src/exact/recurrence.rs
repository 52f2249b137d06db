//! The share of subsets of whole numbers whose sum reaches a bound, on any number of rows.
//!
//! Each row is taken by an independent coin, and a table holds the chance of each (rows taken,
//! sum). Equal values join it together, by a binomial law. Given the number taken, every subset
//! is equally likely, so one division ends the count. Only positive terms are ever added.
//!
//! The table keeps just the cells through which the bound is reached with a chance that a float
//! could notice. They are told by tilting the coins until the bound is the expected sum, so a
//! far tail is as accurate as a near one.

use libm::{exp, log, log1p};
use rayon::prelude::*;

use crate::discrete::DiscreteLaw;
use crate::search::bisect;
use crate::{Sum, sum};

/// The logarithm of the tilted chance below which a cell is dropped: about 10⁻²².
const NEGLIGIBLE: f64 = -50.0;
/// 512 MiB of table.
const MAX_CELLS: i128 = 1 << 26;
/// A fresh cell takes about as long as this many multiplications.
const CELL_COST: f64 = 8.0;

/// No value is negative, and `size` is `None` for subsets of every size. Gives up when the table
/// would pass [`MAX_CELLS`], or the work is on course to pass `patience` multiplications.
pub fn share_at_least(
    mut values: Vec<i128>,
    size: Option<usize>,
    least: i128,
    patience: f64,
) -> Option<f64> {
    values.sort_unstable();
    let rows = values.len();
    let smallest: i128 = values[..size.unwrap_or(0)].iter().sum();
    let largest: i128 = values[rows - size.unwrap_or(rows)..].iter().sum();
    if least <= smallest || least > largest {
        return Some(f64::from(least <= smallest));
    }
    let runs = values.chunk_by(|a, b| a == b).map(|run| Run { value: run[0], rows: run.len() });
    let runs: Vec<Run> = runs.collect();
    let odds = size.map_or(1.0, |size| size as f64 / (rows - size) as f64);
    let tilt = Tilt::towards(&runs, size, least as f64 - 0.5, odds);
    let mut table = Table::new(size, &runs, tilt);
    let (last, earlier) = runs.split_last()?;
    for (done, run) in earlier.iter().enumerate() {
        table.add(run, patience / (earlier.len() - done) as f64)?;
    }
    let reached = table.finish(last, least);
    Some(size.map_or(reached, |size| reached / DiscreteLaw::binomial(rows, odds).at(size)))
}

/// Rows of equal value.
struct Run {
    value: i128,
    rows: usize,
}

/// Multiplies the odds of taking a row by exp(per_row + per_unit × value).
#[derive(Clone, Copy)]
struct Tilt {
    odds: f64,
    per_row: f64,
    per_unit: f64,
}

impl Tilt {
    /// The tilt under which `size` rows and the sum `target` are expected. A sum that is
    /// expected already needs none.
    fn towards(runs: &[Run], size: Option<usize>, target: f64, odds: f64) -> Self {
        let balanced = |log_per_unit: f64| {
            let per_unit = exp(log_per_unit);
            let tilt = |per_row| Self { odds, per_row, per_unit };
            let Some(size) = size else { return tilt(0.0) };
            let taken = |per_row| runs.iter().map(|run| tilt(per_row).taken(run).0).sum::<f64>();
            let lowest = -per_unit * runs[runs.len() - 1].value as f64;
            let steps = 20 + libm::log2(1.0 - lowest) as u32;
            tilt(bisect(lowest, 0.0, steps, |per_row| taken(per_row) > size as f64))
        };
        let overshoots = |log_per_unit| {
            let tilt = balanced(log_per_unit);
            runs.iter().map(|run| tilt.taken(run).0 * run.value as f64).sum::<f64>() > target
        };
        balanced(bisect(-60.0, 4.0, 24, overshoots))
    }

    fn exponent(self, taken: usize, sum: i128) -> f64 {
        self.per_row * taken as f64 + self.per_unit * sum as f64
    }

    /// The mean and variance of the number of rows taken from a run.
    fn taken(self, run: &Run) -> (f64, f64) {
        let chance = 1.0 / (1.0 + exp(-self.exponent(1, run.value)) / self.odds);
        (run.rows as f64 * chance, run.rows as f64 * chance * (1.0 - chance))
    }

    /// The logarithm of what a run's tilted chances must be divided by to add up to 1.
    fn log_scale(self, run: &Run) -> f64 {
        let log_odds = log(self.odds) + self.exponent(1, run.value);
        run.rows as f64 * (log_odds.max(0.0) + log1p(exp(-log_odds.abs())) - log1p(self.odds))
    }
}

/// The chances of consecutive sums, for one number of rows taken.
struct Line {
    taken: usize,
    first: i128,
    chances: Vec<f64>,
}

struct Table {
    /// In ascending order of rows taken. With no fixed size, those are not counted.
    lines: Vec<Line>,
    size: Option<usize>,
    tilt: Tilt,
    log_scale: f64,
    /// The tilted mean and variance of the number of rows that the runs still to come will add.
    to_come: (f64, f64),
}

/// Some cells of a new line: a line of the old table, moved along and scaled by a chance.
type ShiftedLine<'a> = (&'a [f64], i128, f64);

impl Table {
    fn new(size: Option<usize>, runs: &[Run], tilt: Tilt) -> Self {
        let each = || runs.iter().map(|run| tilt.taken(run));
        let to_come = (sum(each().map(|run| run.0)), sum(each().map(|run| run.1)));
        let lines = vec![Line { taken: 0, first: 0, chances: vec![1.0] }];
        Self { lines, size, tilt, log_scale: 0.0, to_come }
    }

    fn add(&mut self, run: &Run, patience: f64) -> Option<()> {
        let (law, (mean, variance)) = (self.law(run), self.tilt.taken(run));
        self.log_scale += self.tilt.log_scale(run);
        self.to_come = (self.to_come.0 - mean, (self.to_come.1 - variance).max(0.0));
        // A table is empty once its chances are too small for a float.
        let Some(last) = self.lines.last() else { return Some(()) };
        let most = last.taken + law.first + law.chances.len() - 1;
        let counts = match self.size {
            Some(size) => self.lines[0].taken + law.first..=most.min(size),
            None => 0..=0,
        };
        let (mut spans, mut cells, mut work) = (Vec::new(), 0, 0.0);
        for taken in counts.filter(|&taken| self.log_chance_of_size(taken) > NEGLIGIBLE) {
            let (mut first, mut end) = (i128::MAX, i128::MIN);
            for (chances, start, _) in self.sources(taken, run, &law) {
                (first, end) = (first.min(start), end.max(start + chances.len() as i128));
                work += chances.len() as f64;
            }
            if first < end {
                cells += end - first;
                spans.push((taken, first..end));
            }
            if cells > MAX_CELLS || work + CELL_COST * cells as f64 > patience {
                return None;
            }
        }
        let lines = spans.into_par_iter().filter_map(|(taken, span)| {
            let mut chances = vec![0.0; (span.end - span.start) as usize];
            for (source, start, chance) in self.sources(taken, run, &law) {
                let cells = chances[(start - span.start) as usize..].iter_mut();
                cells.zip(source).for_each(|(cell, source)| *cell += chance * source);
            }
            self.trimmed(Line { taken, first: span.start, chances })
        });
        self.lines = lines.collect();
        Some(())
    }

    /// The chance of ending on the right number of rows and a sum of `least` or more.
    fn finish(mut self, last: &Run, least: i128) -> f64 {
        for line in &mut self.lines {
            let mut above = Sum::default();
            for cell in line.chances.iter_mut().rev() {
                above.add(*cell);
                *cell = above.total();
            }
        }
        let law = DiscreteLaw::binomial(last.rows, self.tilt.odds);
        let reaching = |(at_least, start, chance): ShiftedLine| {
            let place = usize::try_from((least - start).max(0)).ok();
            place.and_then(|place| at_least.get(place)).map_or(0.0, |share| chance * share)
        };
        sum(self.sources(self.size.unwrap_or(0), last, &law).map(reaching))
    }

    /// The numbers of rows that a run may give, less those that are negligible once tilted.
    fn law(&self, run: &Run) -> DiscreteLaw {
        let (law, log_scale) =
            (DiscreteLaw::binomial(run.rows, self.tilt.odds), self.tilt.log_scale(run));
        let matters = |&(taken, chance): &(usize, f64)| {
            log(chance) + taken as f64 * self.tilt.exponent(1, run.value) - log_scale > NEGLIGIBLE
        };
        let mut kept = law.outcomes().skip_while(|cell| !matters(cell)).take_while(matters);
        let (first, chance) = kept.next().unwrap_or_default();
        DiscreteLaw {
            first,
            chances: [chance].into_iter().chain(kept.map(|cell| cell.1)).collect(),
        }
    }

    /// Every way in which a run can lead from this table to `taken` rows.
    fn sources(
        &self,
        taken: usize,
        run: &Run,
        law: &DiscreteLaw,
    ) -> impl Iterator<Item = ShiftedLine<'_>> {
        law.outcomes().filter_map(move |(added, chance)| {
            let before = if self.size.is_some() { taken.checked_sub(added)? } else { 0 };
            let line = &self.lines[self.lines.binary_search_by_key(&before, |l| l.taken).ok()?];
            Some((&line.chances[..], line.first + added as i128 * run.value, chance))
        })
    }

    /// Bernstein's bound on the tilted chance that the runs to come complete the size.
    fn log_chance_of_size(&self, taken: usize) -> f64 {
        let (mean, variance) = self.to_come;
        let gap = self.size.map_or(0.0, |size| ((size - taken) as f64 - mean).abs());
        -gap * gap / (2.0 * (variance + gap / 3.0) + f64::MIN_POSITIVE)
    }

    fn trimmed(&self, Line { taken, first, mut chances }: Line) -> Option<Line> {
        let floor = NEGLIGIBLE + self.log_scale - self.log_chance_of_size(taken);
        let matters = |&place: &usize| {
            log(chances[place]) + self.tilt.exponent(taken, first + place as i128) > floor
        };
        let (start, last) = ((0..chances.len()).find(matters)?, (0..chances.len()).rfind(matters)?);
        chances.truncate(last + 1);
        chances.drain(..start);
        Some(Line { taken, first: first + start as i128, chances })
    }
}
