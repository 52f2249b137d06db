//! Quantiles from rows that are sorted once.

use super::{Counts, LANES, Simd, prefetch};
use crate::{QuantileMethod, sort_key};

/// All lanes count whole blocks together, and each then searches one block alone.
pub(super) const BLOCK: usize = 64;

/// A quantile whose rows are sorted by value, so that a resample takes one pass.
pub struct SortedQuantile {
    values: Vec<f64>,
    /// The unit of each of `values`, which are sorted.
    units: Vec<u32>,
    q: f64,
    method: QuantileMethod,
}

impl SortedQuantile {
    /// From each row's unit and value.
    pub fn new(units: &[u32], values: &[f64], q: f64, method: QuantileMethod) -> Self {
        let mut rows: Vec<_> = values.iter().copied().zip(units.iter().copied()).collect();
        rows.sort_unstable_by_key(|&(value, _)| sort_key(value));
        let (values, units) = rows.into_iter().unzip();
        Self { values, units, q, method }
    }

    pub(super) fn quantiles(&self, batch: &[Counts], vectors: Simd) -> [f64; LANES] {
        let mut rows = [0u64; LANES];
        let mut rows_before = Vec::with_capacity(self.units.len().div_ceil(BLOCK));
        for units in self.units.chunks(BLOCK) {
            rows_before.push(rows);
            prefetch(units.iter().copied(), batch);
            let block = vectors.run(
                #[inline(always)]
                || count(units, batch),
            );
            rows.iter_mut().zip(block).for_each(|(rows, block)| *rows += u64::from(block));
        }
        std::array::from_fn(|lane| {
            self.quantile(rows[lane] as usize, |place| {
                let block = rows_before.partition_point(|rows| rows[lane] <= place as u64) - 1;
                let mut seen = rows_before[block][lane];
                let short_of_it = self.units[block * BLOCK..].iter().take_while(|&&unit| {
                    seen += u64::from(batch[unit as usize][lane]);
                    seen <= place as u64
                });
                block * BLOCK + short_of_it.count()
            })
        })
    }

    pub(super) fn jackknife(&self, cluster_of_unit: &[u32], clusters: usize) -> Vec<f64> {
        let cluster_of = |&rank: &u32| cluster_of_unit[self.units[rank as usize] as usize];
        let mut ranks: Vec<u32> = (0..self.units.len() as u32).collect();
        ranks.sort_by_cached_key(cluster_of);
        let mut values = vec![self.quantile(ranks.len(), |place| place); clusters];
        for removed in ranks.chunk_by(|a, b| cluster_of(a) == cluster_of(b)) {
            let step_over = |rank: usize, &gone: &u32| rank + usize::from(gone as usize <= rank);
            values[cluster_of(&removed[0]) as usize] = self
                .quantile(ranks.len() - removed.len(), |place| {
                    removed.iter().fold(place, step_over)
                });
        }
        values
    }

    /// The quantile of a sample, given the rank among all rows of the value at each place in it.
    fn quantile(&self, rows: usize, rank_at: impl Fn(usize) -> usize) -> f64 {
        if rows == 0 {
            return f64::NAN;
        }
        let position = self.method.locate(rows, self.q);
        let [lower, upper] = [position.lower, position.upper].map(|at| self.values[rank_at(at)]);
        position.interpolate(lower, upper)
    }
}

#[inline(always)]
fn count(units: &[u32], batch: &[Counts]) -> [u16; LANES] {
    let mut rows = [0; LANES];
    for &unit in units {
        let counts = &batch[unit as usize];
        for lane in 0..LANES {
            rows[lane] += u16::from(counts[lane]);
        }
    }
    rows
}
