//! Means and spreads of one column, in the forms that resample fastest.

use super::levels::Levels;
use super::{Clusters, QuantileMethod, Statistic, Sum, Weighted, sum};

/// The mean of one term for each row.
pub fn mean_of(terms: Vec<f64>) -> Statistic {
    Statistic::sums([terms], |[total], rows| Some(total / rows))
}

/// Values must not be negative.
pub fn geometric_mean(values: &[f64]) -> Statistic {
    let logarithms = values.iter().map(|&x| if x > 0.0 { libm::log(x) } else { 0.0 }).collect();
    let zeros = values.iter().map(|&x| f64::from(x == 0.0)).collect();
    Statistic::sums([logarithms, zeros], |[logarithms, zeros], rows| {
        Some(if zeros > 0.0 { 0.0 } else { libm::exp(logarithms / rows) })
    })
}

/// Σ weight × value / Σ weight.
pub fn weighted_mean(values: &[f64], weights: Vec<f64>) -> Statistic {
    Statistic::sums([products(values, &weights), weights], |[total, weight], _| {
        Some(total / weight)
    })
}

/// `finish` takes Σ(x − mean)² and the number of rows.
pub fn spread(mut values: Vec<f64>, finish: fn(f64, f64) -> f64) -> Statistic {
    shift_to_median(&mut values);
    Statistic::sums([products(&values, &values), values], move |[squares, total], rows| {
        Some(finish(centred_squares(squares, total, rows), rows))
    })
}

/// Subtracts a middle value, and returns it. Sums of squares then cancel at most one bit,
/// whole numbers stay whole, and a resample without an outlier is not spoiled by it.
pub fn shift_to_median(values: &mut [f64]) -> f64 {
    let median = QuantileMethod::Lower.select(&mut values.to_vec(), 0.5);
    values.iter_mut().for_each(|value| *value -= median);
    median
}

pub fn products(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// Σ(x − mean)² from Σx² and Σx. What is only rounding error comes back as 0.
pub fn centred_squares(squares: f64, total: f64, rows: f64) -> f64 {
    let centred = squares - total / rows * total;
    if centred < 1e-14 * squares { 0.0 } else { centred }
}

/// The mean without the floor(share × n) smallest rows and as many of the largest.
pub struct TrimmedMean {
    levels: Levels,
    share: f64,
}

impl TrimmedMean {
    pub fn new(values: &[f64], share: f64) -> Self {
        Self { levels: Levels::new(values), share }
    }

    /// For each level that keeps some rows after both ends are trimmed: its value, and how many it
    /// keeps.
    fn kept(&self, totals: Vec<f64>, rows: f64, cut: f64) -> impl Iterator<Item = (f64, f64)> {
        let mut end = 0.0;
        self.levels.values.iter().zip(totals).filter_map(move |(&value, total)| {
            let start = end;
            end += total;
            let kept = f64::min(end, rows - cut) - f64::max(start, cut);
            (kept > 0.0).then_some((value, kept))
        })
    }
}

impl Weighted for TrimmedMean {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        let totals = self.levels.totals(counts);
        let rows = sum(totals.iter().copied());
        let cut = (self.share * rows).floor();
        let total = Sum::of(self.kept(totals, rows, cut).map(|(value, kept)| value * kept));
        (rows > 2.0 * cut).then(|| total.over(rows - 2.0 * cut))
    }

    /// Leaving out a trimmed row moves the cut by one, so the nearest kept row is trimmed in its
    /// place.
    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let totals = self.levels.totals(&self.levels.once());
        let copies = |(&value, &rows): (&f64, &f64)| std::iter::repeat_n(value, rows as usize);
        let sorted: Vec<f64> = self.levels.values.iter().zip(&totals).flat_map(copies).collect();
        let of_one_size = clusters.chunk_by(|a, b| a.len() == b.len()).flat_map(|clusters| {
            let others = (sorted.len() - clusters[0].len()) as f64;
            let cut = (self.share * others).floor();
            let kept = self.kept(totals.clone(), sorted.len() as f64, cut);
            let total = Sum::of(kept.map(|(value, kept)| value * kept));
            let kept = &sorted[cut as usize..sorted.len() - cut as usize];
            clusters.iter().map(move |rows| {
                let value = |&row: &u32| self.levels.values[self.levels.of(row as usize)];
                let mut own: Vec<f64> = rows.iter().map(value).collect();
                own.sort_unstable_by(f64::total_cmp);
                own.iter_mut().zip(kept).for_each(|(own, low)| *own = own.max(*low));
                let from_the_top = own.iter_mut().rev().zip(kept.iter().rev());
                from_the_top.for_each(|(own, high)| *own = own.min(*high));
                let mut total = total;
                own.iter().for_each(|value| total.add(-value));
                (others > 2.0 * cut).then(|| total.over(others - 2.0 * cut))
            })
        });
        Some(of_one_size.collect())
    }
}
