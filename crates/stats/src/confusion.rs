//! Measures of agreement between true and predicted classes, by scikit-learn's conventions.
//!
//! Each is a function of three counts a class, so none builds a square matrix.

use std::collections::BTreeSet;

use super::summary::products;
use super::{Clusters, Statistic, Sum, Weighted, sum};

/// A measure of how well predicted classes match true ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    Matthews,
    Kappa,
    Averaged(Rate, Average),
}

/// A measure that is computed for each class, and then averaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    Precision,
    Recall,
    F1,
}

/// How a rate is averaged over the classes, as scikit-learn's `average`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Average {
    /// Of class 1 alone.
    Binary,
    Macro,
    Micro,
    Weighted,
}

/// Each row's true and predicted class, numbered from 0.
pub struct Confusion {
    pub truth: Vec<u32>,
    pub predicted: Vec<u32>,
    pub classes: usize,
    pub measure: Agreement,
}

/// How often one class is true, is predicted, and is both.
#[derive(Clone, Copy, Default)]
struct Margin {
    truth: f64,
    predicted: f64,
    both: f64,
}

impl Confusion {
    pub fn into_statistic(self) -> Statistic {
        let measure = self.measure;
        if let Agreement::Averaged(_, Average::Micro) = measure {
            let right = self.rows().map(|(truth, predicted)| f64::from(truth == predicted));
            return super::mean_of(right.collect());
        }
        if self.classes > 2 {
            return Statistic::other(self);
        }
        let [truth, predicted] = [self.truth, self.predicted]
            .map(|classes| classes.into_iter().map(f64::from).collect::<Vec<_>>());
        let terms = [products(&truth, &predicted), truth, predicted];
        Statistic::sums(terms, move |[both, truth, predicted], rows| {
            let neither = rows - truth - predicted + both;
            let zero = Margin { truth: rows - truth, predicted: rows - predicted, both: neither };
            measure.of(&[zero, Margin { truth, predicted, both }])
        })
    }

    /// How many ratios within the measure are 0 / 0, and so count as 0.
    pub fn empty_ratios(&self) -> usize {
        let margins = self.margins(&vec![1; self.truth.len()]);
        let empty = |rate: Rate, margin: &Margin| rate.fraction(margin).1 == 0.0;
        match self.measure {
            Agreement::Matthews => {
                let rows = self.truth.len() as f64;
                usize::from(margins.iter().any(|class| class.truth.max(class.predicted) == rows))
            }
            Agreement::Kappa | Agreement::Averaged(_, Average::Micro) => 0,
            Agreement::Averaged(rate, Average::Binary) => usize::from(empty(rate, &margins[1])),
            Agreement::Averaged(rate, _) => margins.iter().filter(|m| empty(rate, m)).count(),
        }
    }

    fn rows(&self) -> impl Iterator<Item = (u32, u32)> {
        self.truth.iter().copied().zip(self.predicted.iter().copied())
    }

    fn margins(&self, counts: &[u32]) -> Vec<Margin> {
        let mut margins = vec![Margin::default(); self.classes];
        self.rows().zip(counts).for_each(|(row, &count)| tally(&mut margins, row, count.into()));
        margins
    }
}

fn tally(margins: &mut [Margin], (truth, predicted): (u32, u32), count: f64) {
    margins[truth as usize].truth += count;
    margins[predicted as usize].predicted += count;
    margins[truth as usize].both += count * f64::from(truth == predicted);
}

impl Weighted for Confusion {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        self.measure.of(&self.margins(counts))
    }

    /// A row changes the terms of its own one or two classes alone.
    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let mut margins = self.margins(&vec![1; self.truth.len()]);
        let (measure, mut values) = (self.measure, Vec::with_capacity(clusters.len()));
        for clusters in clusters.chunk_by(|a, b| a.len() == b.len()) {
            let others = (self.truth.len() - clusters[0].len()) as f64;
            let whole = measure.totals(&margins, others);
            for rows in clusters {
                let rows =
                    rows.iter().map(|&at| (self.truth[at as usize], self.predicted[at as usize]));
                let classes: BTreeSet<u32> = rows.clone().flat_map(<[u32; 2]>::from).collect();
                let mut totals = whole;
                // Subtracts the affected classes' terms, and adds them back as they are without
                // these rows.
                for sign in [-1.0, 1.0] {
                    for &class in &classes {
                        measure.add(&mut totals, &margins[class as usize], others, sign);
                    }
                    rows.clone().for_each(|row| tally(&mut margins, row, sign));
                }
                values.push(measure.of_totals(totals, others));
            }
        }
        Some(values)
    }
}

/// The sums over classes that a measure is made from.
type Totals = [Sum; 4];

impl Agreement {
    fn of(self, margins: &[Margin]) -> Option<f64> {
        let rows = sum(margins.iter().map(|class| class.truth));
        let first = usize::from(matches!(self, Self::Averaged(_, Average::Binary)));
        self.of_totals(self.totals(&margins[first..], rows), rows)
    }

    fn totals(self, margins: &[Margin], rows: f64) -> Totals {
        let mut totals = Totals::default();
        margins.iter().for_each(|class| self.add(&mut totals, class, rows, 1.0));
        totals
    }

    fn add(self, totals: &mut Totals, class: &Margin, rows: f64, sign: f64) {
        let Margin { truth, predicted, both } = *class;
        let terms: &[f64] = match self {
            Self::Matthews | Self::Kappa => {
                &[both, truth * predicted, truth * (rows - truth), predicted * (rows - predicted)]
            }
            Self::Averaged(rate, average) => {
                let score = ratio_or_zero(rate.fraction(class));
                &match average {
                    Average::Binary => [score, 1.0],
                    Average::Macro => [score, f64::from(truth + predicted > 0.0)],
                    Average::Micro => [both, truth],
                    Average::Weighted => [score * truth, truth],
                }
            }
        };
        totals.iter_mut().zip(terms).for_each(|(total, term)| total.add(sign * term));
    }

    fn of_totals(self, totals: Totals, rows: f64) -> Option<f64> {
        let value = match (self, totals.map(Sum::total)) {
            (Self::Matthews, [right, chance, true_spread, predicted_spread]) => {
                ratio_or_zero((right * rows - chance, (true_spread * predicted_spread).sqrt()))
            }
            (Self::Kappa, [right, chance, ..]) => (right * rows - chance) / (rows * rows - chance),
            (Self::Averaged(..), [scores, weights, ..]) => scores / weights,
        };
        (rows > 0.0 && value.is_finite()).then_some(value)
    }
}

impl Rate {
    fn fraction(self, class: &Margin) -> (f64, f64) {
        match self {
            Self::Precision => (class.both, class.predicted),
            Self::Recall => (class.both, class.truth),
            Self::F1 => (2.0 * class.both, class.truth + class.predicted),
        }
    }
}

fn ratio_or_zero((numerator, denominator): (f64, f64)) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}
