//! Sorts a column once, so that a rank statistic needs only a tally for each resample.

use std::collections::BTreeMap;

/// The distinct values of a column in ascending order, and each row's place among them.
pub struct Levels {
    pub values: Vec<f64>,
    of_row: Vec<u32>,
}

impl Levels {
    pub fn new(column: &[f64]) -> Self {
        let mut keyed: Vec<(u64, u32)> = column.iter().map(|&x| sort_key(x)).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        let mut levels = Self { values: Vec::new(), of_row: vec![0; column.len()] };
        for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
            for &(_, row) in tied {
                levels.of_row[row as usize] = levels.values.len() as u32;
            }
            levels.values.push(column[tied[0].1 as usize]);
        }
        levels
    }

    pub fn of(&self, row: usize) -> usize {
        self.of_row[row] as usize
    }

    /// Each row's level.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> {
        self.of_row.iter().map(|&level| level as usize)
    }

    /// Counts that take every row once.
    pub fn once(&self) -> Vec<u32> {
        vec![1; self.of_row.len()]
    }

    /// How many rows are at each level.
    pub fn totals(&self, counts: &[u32]) -> Vec<f64> {
        let mut totals = vec![0.0; self.values.len()];
        self.rows().zip(counts).for_each(|(level, &count)| totals[level] += f64::from(count));
        totals
    }

    /// How many rows are at each level, without the flag and with it.
    pub fn split_totals(&self, flags: &[bool], counts: &[u32]) -> Vec<[f64; 2]> {
        let mut totals = vec![[0.0; 2]; self.values.len()];
        for ((level, &flag), &count) in self.rows().zip(flags).zip(counts) {
            totals[level][usize::from(flag)] += f64::from(count);
        }
        totals
    }

    /// As [`Self::split_totals`], for a few rows and only the levels that they are at.
    pub fn split_totals_of(&self, flags: &[bool], rows: &[u32]) -> BTreeMap<usize, [f64; 2]> {
        let mut totals = BTreeMap::<usize, [f64; 2]>::new();
        for row in rows.iter().map(|&row| row as usize) {
            totals.entry(self.of(row)).or_default()[usize::from(flags[row])] += 1.0;
        }
        totals
    }

    /// Removes `rows` one by one. For each, gives how many rows remain at its level, and how many
    /// remain in all.
    pub fn departures(&self, totals: &[f64], rows: &[u32]) -> impl Iterator<Item = [f64; 2]> {
        rows.iter().enumerate().map(move |(gone, &row)| {
            let tied = rows[..gone].iter().filter(|&&other| self.sign(row, other) == 0.0).count();
            [totals[self.of(row as usize)] - tied as f64, (self.of_row.len() - gone) as f64]
        })
    }

    /// 1 if a row is above another, −1 if it is below, and 0 if they tie.
    pub fn sign(&self, row: u32, other: u32) -> f64 {
        f64::from(self.of_row[row as usize].cmp(&self.of_row[other as usize]) as i8)
    }
}

/// An integer that sorts as the real does, and is the same for 0 and −0.
pub fn sort_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | 1 << 63 }
}

/// For each level, the total of the levels below it less the total of those above.
///
/// Of row counts, that is twice the distance of the level's mid-rank from the mean rank.
pub fn balances(totals: &[f64]) -> Vec<f64> {
    let below = running_totals(totals.iter().copied());
    let all = below[totals.len()];
    below.windows(2).map(|ends| ends[0] - (all - ends[1])).collect()
}

/// Entry `i` is the sum of the first `i` terms, so there is one entry more than terms.
pub fn running_totals(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut total = super::Sum::default();
    let running = terms.map(|term| {
        total.add(term);
        total.total()
    });
    [0.0].into_iter().chain(running).collect()
}
