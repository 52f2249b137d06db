//! How well scores and probabilities fit their labels.

use std::collections::BTreeMap;

use super::levels::{Levels, running_totals};
use super::stretches::{Side, Stretch, walk};
use super::{Clusters, Sum, Weighted, sum};

/// The mean, over positives, of the precision at their score. It needs a positive.
pub struct AveragePrecision {
    labels: Vec<bool>,
    /// Of the negated scores, so that the best comes first.
    levels: Levels,
}

/// A level of score, taken as the threshold.
struct Threshold {
    gained: f64,
    hits: f64,
    flagged: f64,
}

impl Threshold {
    /// This threshold's term in the sum, if it had flagged `fewer` rows less, `missed` of them
    /// hits.
    fn precision(&self, gained: f64, missed: f64, fewer: f64) -> f64 {
        let flagged = self.flagged - fewer;
        if flagged > 0.0 { gained * (self.hits - missed) / flagged } else { 0.0 }
    }
}

impl AveragePrecision {
    pub fn new(labels: Vec<bool>, mut scores: Vec<f64>) -> Self {
        scores.iter_mut().for_each(|score| *score = -*score);
        Self { labels, levels: Levels::new(&scores) }
    }

    fn thresholds(&self, counts: &[u32]) -> impl Iterator<Item = Threshold> {
        let (mut hits, mut flagged) = (0.0, 0.0);
        self.levels.split_totals(&self.labels, counts).into_iter().map(move |[others, gained]| {
            hits += gained;
            flagged += others + gained;
            Threshold { gained, hits, flagged }
        })
    }
}

impl Weighted for AveragePrecision {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        let (mut total, mut positives) = (Sum::default(), 0.0);
        for at in self.thresholds(counts) {
            total.add(at.precision(at.gained, 0.0, 0.0));
            positives = at.hits;
        }
        (positives > 0.0).then(|| total.over(positives))
    }

    /// A threshold changes only by the cluster's rows that it flagged.
    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let all: Vec<Threshold> = self.thresholds(&self.levels.once()).collect();
        let hits = |rows: &[u32]| sum(rows.iter().map(|&row| self.labels[row as usize].into()));
        let pass = |[others, missed]: [f64; 2]| {
            running_totals(all.iter().map(|at| at.precision(at.gained, missed, others + missed)))
        };
        let mut totals = vec![0.0; clusters.len()];
        walk(
            &self.levels,
            |row| self.labels[row],
            Side::Earlier,
            clusters,
            pass,
            |before, at| {
                let Stretch { cluster, levels, absent: [others, missed], next_rows } = at;
                totals[cluster] += before[levels.end] - before[levels.start];
                if let Some(next) = all.get(levels.end) {
                    let (lost, fewer) = (hits(next_rows), others + missed + next_rows.len() as f64);
                    totals[cluster] += next.precision(next.gained - lost, missed + lost, fewer);
                }
            },
        )?;
        let positives = all.last()?.hits;
        let left = clusters.iter().map(|rows| positives - hits(rows));
        Some(left.zip(totals).map(|(left, total)| (left > 0.0).then(|| total / left)).collect())
    }
}

/// The expected calibration error over equally wide bins, each closed on the right.
pub struct CalibrationError {
    bins: Levels,
    gaps: Vec<f64>,
}

impl CalibrationError {
    pub fn new(labels: &[bool], probabilities: &[f64], bins: f64) -> Self {
        // The edges are `numpy.linspace`'s, so that a probability on one falls the same way.
        let edge = |bin: f64| bin * (1.0 / bins);
        let bin_of = |&p: &f64| {
            let nearest = (p * bins).round();
            (if p > edge(nearest) { nearest } else { nearest - 1.0 }).clamp(0.0, bins - 1.0)
        };
        let gaps = labels.iter().zip(probabilities).map(|(&y, p)| f64::from(y) - p).collect();
        Self { bins: Levels::new(&probabilities.iter().map(bin_of).collect::<Vec<_>>()), gaps }
    }

    fn gap_of_each_bin(&self, counts: &[u32]) -> Vec<f64> {
        let mut totals = vec![Sum::default(); self.bins.values.len()];
        for ((bin, gap), &count) in self.bins.rows().zip(&self.gaps).zip(counts) {
            totals[bin].add(gap * f64::from(count));
        }
        totals.into_iter().map(Sum::total).collect()
    }
}

impl Weighted for CalibrationError {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        let rows: u64 = counts.iter().copied().map(u64::from).sum();
        let total = sum(self.gap_of_each_bin(counts).into_iter().map(f64::abs));
        (rows > 0).then(|| total / rows as f64)
    }

    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let bins = self.gap_of_each_bin(&self.bins.once());
        let total = sum(bins.iter().map(|gap| gap.abs()));
        let without = |rows: &&[u32]| {
            let mut own = BTreeMap::<usize, f64>::new();
            for row in rows.iter().map(|&row| row as usize) {
                *own.entry(self.bins.of(row)).or_default() += self.gaps[row];
            }
            let amend = |total: f64, (bin, gap): (usize, f64)| {
                total - bins[bin].abs() + (bins[bin] - gap).abs()
            };
            let others = (self.gaps.len() - rows.len()) as f64;
            (others > 0.0).then(|| own.into_iter().fold(total, amend) / others)
        };
        Some(clusters.iter().map(without).collect())
    }
}

/// Which of several equal scores ranks higher.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ties {
    First,
    Last,
    Best,
    Worst,
}

/// How many of a row's scores are above one of them, and how many tie with it.
pub struct Standing {
    above: usize,
    tied_before: usize,
    tied_after: usize,
}

impl Standing {
    pub fn of(scores: &[f64], index: usize) -> Self {
        let own = scores[index];
        let tied = |others: &[f64]| others.iter().filter(|&&score| score == own).count();
        let above = scores.iter().filter(|&&score| score > own).count();
        Self { above, tied_before: tied(&scores[..index]), tied_after: tied(&scores[index + 1..]) }
    }

    /// Counted from 1.
    pub fn rank(&self, ties: Ties) -> usize {
        let lost_ties = match ties {
            Ties::First => self.tied_before,
            Ties::Last => self.tied_after,
            Ties::Best => 0,
            Ties::Worst => self.tied_before + self.tied_after,
        };
        1 + self.above + lost_ties
    }
}

/// The first place of the highest score.
pub fn argmax(scores: &[f64]) -> usize {
    (1..scores.len()).fold(0, |best, next| if scores[next] > scores[best] { next } else { best })
}

/// −ln softmax(logits)[label]. Large logits do not overflow, and a loss near 0 keeps its digits.
pub fn softmax_loss(logits: &[f64], label: usize) -> f64 {
    let top = argmax(logits);
    let others = logits[..top].iter().chain(&logits[top + 1..]);
    logits[top] - logits[label] + libm::log1p(sum(others.map(|x| libm::exp(x - logits[top]))))
}
