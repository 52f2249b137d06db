//! Totals of one term, collapsed beforehand to a number for each unit.

use super::{Counts, LANES, Simd};
use crate::Sum;

/// Units are added in blocks, so that rounding does not build up along one long sum.
pub(super) const BLOCK: usize = 256;

/// One term of a sum, totalled for each unit.
#[derive(PartialEq)]
pub struct Term(Vec<f64>);

impl Term {
    /// From each row's unit and its share of the total.
    pub fn new(rows: impl Iterator<Item = (u32, f64)>, units: usize) -> Self {
        let mut sums = vec![Sum::default(); units];
        rows.for_each(|(unit, value)| sums[unit as usize].add(value));
        Self(sums.iter().map(|sum| sum.total()).collect())
    }

    pub(super) fn totals(&self, batch: &[Counts], vectors: Simd) -> [f64; LANES] {
        let mut totals = [0.0; LANES];
        for (values, batch) in self.0.chunks(BLOCK).zip(batch.chunks(BLOCK)) {
            let block = vectors.run(
                #[inline(always)]
                || weigh(values, batch),
            );
            totals.iter_mut().zip(block).for_each(|(total, block)| *total += block);
        }
        totals
    }

    pub(super) fn jackknife(&self, cluster_of_unit: &[u32], clusters: usize) -> Vec<f64> {
        let mut rest = vec![Sum::of(self.0.iter().copied()); clusters];
        for (value, &cluster) in self.0.iter().zip(cluster_of_unit) {
            rest[cluster as usize].add(-value);
        }
        rest.iter().map(|sum| sum.total()).collect()
    }
}

#[inline(always)]
fn weigh(values: &[f64], batch: &[Counts]) -> [f64; LANES] {
    let mut totals = [0.0; LANES];
    for (value, counts) in values.iter().zip(batch) {
        for lane in 0..LANES {
            totals[lane] += value * f64::from(counts[lane]);
        }
    }
    totals
}
