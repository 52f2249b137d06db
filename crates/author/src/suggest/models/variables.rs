//! A frame's variables and samples, ready for many fits.

use std::cell::Cell;

use crate::suggest::data::{Frame, Level, MeasureKind, comparison, condition, identifier};

/// A smaller table is a summary, and a larger one too slow to guess at.
const ROWS: std::ops::RangeInclusive<usize> = 8..=300_000;
const MOST_VARIABLES: usize = 200;
/// A sample is cut by a dimension of up to so many levels.
const MOST_CUT_LEVELS: usize = 8;
const MOST_FACTOR_LEVELS: usize = 120;
/// The rows that may be fitted for all tables together, and for one.
const ALL_WORK: usize = 400_000_000;
const MOST_WORK: usize = 150_000_000;

/// How many more rows may be fitted. It is counted, and not timed, so that the result is always the same.
#[derive(Default)]
pub struct Work(Cell<usize>);

/// A set of rows.
#[derive(Clone, PartialEq)]
pub struct Rows(Vec<u64>);

pub struct Sample {
    /// `None` for every row.
    pub condition: Option<String>,
    /// The level that it keeps, if it keeps just one.
    pub level: Option<Level>,
    pub rows: Rows,
}

pub struct Study<'a> {
    pub frames: &'a [Frame],
    pub id: usize,
    /// The measures that can be in a model, each with the rows that have it.
    pub variables: Vec<(u16, Rows)>,
    /// The first is every row.
    pub samples: Vec<Sample>,
    pub work: &'a Work,
}

impl Work {
    /// Starts on one of so many tasks, so that a hopeless one does not use up the others' work.
    pub fn start_one_of(&self, tasks: usize) {
        self.0.set((ALL_WORK / tasks.max(1)).min(MOST_WORK));
    }

    /// Whether there was room for so many more rows.
    pub fn take(&self, rows: usize) -> bool {
        self.0.replace(self.0.get().saturating_sub(rows)) >= rows
    }
}

impl Rows {
    pub fn of(count: usize, has: impl Fn(usize) -> bool) -> Self {
        let mut words = vec![0; count.div_ceil(64)];
        (0..count).filter(|&row| has(row)).for_each(|row| words[row / 64] |= 1 << (row % 64));
        Self(words)
    }

    pub fn and(&self, other: &Rows) -> Rows {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn shared(&self, other: &Rows) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let own = |(place, &word): (u32, &u64)| {
            let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            words.take_while(|&word| word != 0).map(move |word| 64 * place + word.trailing_zeros())
        };
        (0..).zip(&self.0).flat_map(own)
    }
}

impl<'a> Study<'a> {
    pub fn of(frames: &'a [Frame], id: usize, work: &'a Work) -> Option<Self> {
        let (frame, count) = (&frames[id], frames[id].loaded.table.rows);
        if !ROWS.contains(&count)
            || frame.loaded.is_model()
            || !work.take(count * frame.measures.len() / 8)
        {
            return None;
        }
        let usable = (0..).zip(&frame.measures).filter(|(_, it)| match it.kind {
            MeasureKind::Indicator(level) => !frame.dim(level.dim).is_numeric(),
            _ => matches!(it.kind, MeasureKind::Column),
        });
        let present =
            |(id, it)| (id, Rows::of(count, |row| frame.cell(it, row as u32).is_finite()));
        let mut samples =
            vec![Sample { condition: None, level: None, rows: Rows::of(count, |_| true) }];
        for (dim, dimension) in
            (0..).zip(&frame.dims).filter(|it| it.1.levels.len() <= MOST_CUT_LEVELS).take(20)
        {
            let (levels, column) = (&dimension.levels, identifier(&dimension.name));
            let mut add = |sql: String, level, keeps: &dyn Fn(usize) -> bool| {
                let code = |row: usize| usize::from(dimension.codes[row]);
                let rows = Rows::of(count, |row| code(row) < levels.len() && keeps(code(row)));
                let is_new = samples.iter().all(|sample| sample.rows != rows);
                samples.extend(is_new.then_some(Sample { condition: Some(sql), level, rows }));
            };
            for (code, level) in levels.iter().enumerate() {
                add(
                    condition(&dimension.name, level),
                    Some(Level { dim, code: code as u16 }),
                    &|own| own == code,
                );
            }
            for (code, level) in levels.iter().enumerate().filter(|_| levels.len() > 2) {
                add(comparison(&dimension.name, "!=", level), None, &|own| own != code);
                if dimension.is_numeric() {
                    add(format!("{column} < {level}"), None, &|own| {
                        levels[own].number() < level.number()
                    });
                    add(format!("{column} > {level}"), None, &|own| {
                        levels[own].number() > level.number()
                    });
                }
            }
        }
        Some(Self {
            frames,
            id,
            variables: usable.take(MOST_VARIABLES).map(present).collect(),
            samples,
            work,
        })
    }

    pub fn frame(&self) -> &'a Frame {
        &self.frames[self.id]
    }

    pub fn present(&self, measure: u16) -> &Rows {
        &self.variables[self.variables.partition_point(|(own, _)| *own < measure)].1
    }

    /// Whether some variable has so many values in a sample, or one more.
    pub fn has_sample_near(&self, size: f64) -> bool {
        let samples = self.samples.iter().filter(|it| it.level.is_some() || it.condition.is_none());
        let mut sizes =
            samples.flat_map(|it| self.variables.iter().map(|(_, rows)| rows.shared(&it.rows)));
        sizes.any(|own| (0.0..=1.0).contains(&(own as f64 - size)))
    }

    /// The variables that are columns of numbers.
    pub fn columns(&self) -> impl Iterator<Item = u16> + Clone {
        self.variables.iter().map(|(id, _)| *id).filter(|&id| self.frame().measure(id).is_numeric())
    }

    /// The dimensions that could be fixed effects. A flag is a variable instead.
    pub fn factors(&self) -> impl Iterator<Item = u8> {
        let is_factor = |it: &crate::suggest::data::Dimension| {
            let is_flag = it.is_numeric() && it.levels.len() == 2;
            !is_flag && it.levels.len() <= MOST_FACTOR_LEVELS && identifier(&it.name) == it.name
        };
        (0..).zip(&self.frame().dims).filter(move |it| is_factor(it.1)).map(|(dim, _)| dim).take(12)
    }
}
