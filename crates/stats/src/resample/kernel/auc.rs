//! ROC-AUC from rows that are sorted once.
//!
//! The area is the mean, over positives, of the share of negatives below. A tie counts half, so
//! when any positive ties with a negative, every positive is listed twice: under its ties and
//! over them. No pass then compares a score or branches on a label.

use super::{Counts, LANES, Simd, prefetch};
use crate::sort_key;

/// The most counts, each up to 255, whose sum fits 15 bits.
pub(super) const NEGATIVES_IN_A_BLOCK: usize = 128;
/// The most counts whose sum fits 16 bits, so that its product with a block's negatives fits 31.
const STEPS_IN_A_SUM: usize = 256;

/// A ROC-AUC whose rows are sorted by score, so that a resample takes one pass.
pub struct SortedAuc {
    /// The unit of each negative row, in order of score.
    negatives: Vec<u32>,
    /// The positive rows, in order of score.
    steps: Vec<Step>,
    /// For each block of negatives, the steps that stand on it or on an earlier one.
    block_ends: Vec<usize>,
}

/// A positive row: one step up of the ROC curve.
struct Step {
    unit: u32,
    negatives_below: u32,
}

/// The rows and the won pairs that involve one cluster, or all clusters.
#[derive(Clone, Copy, Default)]
pub struct Pairs {
    /// Pairs of a step and a negative below it.
    pub won: u64,
    pub steps: u64,
    pub negatives: u64,
}

impl SortedAuc {
    /// From each row's unit, label and score.
    pub fn new(units: &[u32], labels: &[bool], scores: &[f64]) -> Self {
        let sorted = |label: bool| {
            let rows = (0..units.len()).filter(|&row| labels[row] == label);
            let mut rows: Vec<_> = rows.map(|row| (sort_key(scores[row]), units[row])).collect();
            rows.sort_unstable_by_key(|&(score, _)| score);
            rows
        };
        let (positives, negatives) = rayon::join(|| sorted(true), || sorted(false));
        let runs = || {
            let (negatives, mut over) = (&negatives, 0);
            positives.chunk_by(|a, b| a.0 == b.0).map(move |run| {
                let score = run[0].0;
                let under = over + negatives[over..].iter().take_while(|n| n.0 < score).count();
                over = under + negatives[under..].iter().take_while(|n| n.0 == score).count();
                (run, [under as u32, over as u32])
            })
        };
        let listings = if runs().any(|(_, [under, over])| under < over) { 2 } else { 1 };
        let mut steps = Vec::with_capacity(listings * positives.len());
        for (run, heights) in runs() {
            for &negatives_below in &heights[..listings] {
                steps.extend(run.iter().map(|&(_, unit)| Step { unit, negatives_below }));
            }
        }
        let block_ends = (1..=negatives.len().div_ceil(NEGATIVES_IN_A_BLOCK)).map(|blocks| {
            let height = blocks * NEGATIVES_IN_A_BLOCK;
            steps.partition_point(|step| step.negatives_below as usize <= height)
        });
        let block_ends = block_ends.collect();
        Self { negatives: negatives.iter().map(|&(_, unit)| unit).collect(), steps, block_ends }
    }

    pub(super) fn areas(&self, batch: &[Counts], vectors: Simd) -> [f64; LANES] {
        let (mut won, mut positives, mut negatives) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        let mut heights = [[0; LANES]; NEGATIVES_IN_A_BLOCK + 1];
        let mut start = 0;
        for (block, units) in self.negatives.chunks(NEGATIVES_IN_A_BLOCK).enumerate() {
            prefetch(units.iter().copied(), batch);
            vectors.run(
                #[inline(always)]
                || climb(units, batch, &mut heights[1..]),
            );
            let floor = block * NEGATIVES_IN_A_BLOCK;
            for steps in self.steps[start..self.block_ends[block]].chunks(STEPS_IN_A_SUM) {
                prefetch(steps.iter().map(|step| step.unit), batch);
                let (area, width) = vectors.run(
                    #[inline(always)]
                    || tread(steps, batch, &heights, floor),
                );
                for lane in 0..LANES {
                    won[lane] += f64::from(area[lane]) + f64::from(width[lane]) * negatives[lane];
                    positives[lane] += f64::from(width[lane]);
                }
            }
            for lane in 0..LANES {
                negatives[lane] += f64::from(heights[units.len()][lane]);
            }
            start = self.block_ends[block];
        }
        std::array::from_fn(|lane| won[lane] / (positives[lane] * negatives[lane]))
    }

    pub(super) fn jackknife(&self, cluster_of_unit: &[u32], clusters: usize) -> Vec<f64> {
        let (all, each) = self.pairs(|unit| cluster_of_unit[unit as usize] as usize, clusters);
        let without = |own: &Pairs| {
            let pairs = (all.steps - own.steps) * (all.negatives - own.negatives);
            (all.won - own.won) as f64 / pairs as f64
        };
        each.iter().map(without).collect()
    }

    /// The pairs of all the rows, and those with at least one row in each cluster.
    pub fn pairs(&self, cluster_of: impl Fn(u32) -> usize, clusters: usize) -> (Pairs, Vec<Pairs>) {
        let (mut all, mut each) = (Pairs::default(), vec![Pairs::default(); clusters]);
        let mut steps = self.steps.iter().peekable();
        for height in 0..=self.negatives.len() {
            while let Some(step) = steps.next_if(|step| step.negatives_below as usize == height) {
                // A pair within the cluster was counted when its negative went by.
                let own = &mut each[cluster_of(step.unit)];
                own.won += all.negatives - own.negatives;
                own.steps += 1;
                all.won += all.negatives;
                all.steps += 1;
            }
            if let Some(&unit) = self.negatives.get(height) {
                let own = &mut each[cluster_of(unit)];
                own.won += steps.len() as u64;
                own.negatives += 1;
                all.negatives += 1;
            }
        }
        (all, each)
    }
}

/// Notes the running count of a block's negatives after each one.
#[inline(always)]
fn climb(units: &[u32], batch: &[Counts], heights: &mut [[u16; LANES]]) {
    let mut height = [0; LANES];
    for (&unit, noted) in units.iter().zip(heights) {
        let counts = batch[unit as usize];
        for lane in 0..LANES {
            height[lane] += u16::from(counts[lane]);
        }
        *noted = height;
    }
}

/// The area under some steps within a block that starts at `floor`, and their width.
#[inline(always)]
fn tread(
    steps: &[Step],
    batch: &[Counts],
    heights: &[[u16; LANES]],
    floor: usize,
) -> ([i32; LANES], [u16; LANES]) {
    let (mut area, mut width) = ([0; LANES], [0; LANES]);
    for step in steps {
        let counts = &batch[step.unit as usize];
        let height = &heights[step.negatives_below as usize - floor];
        for lane in 0..LANES {
            area[lane] += i32::from(counts[lane]) * i32::from(height[lane]);
            width[lane] += u16::from(counts[lane]);
        }
    }
    (area, width)
}
