//! Fitted models. One fit gives all of a model's values, and takes a count for each row.

mod bradley_terry;
mod design;
mod expansion;
mod linear;
mod logistic;

pub use bradley_terry::BradleyTerry;
pub use design::Estimate;
pub use linear::LeastSquares;
pub use logistic::Logistic;

use super::NoFit;

/// Newton's method has converged once a step moves no log odds by more than this. The error
/// that is left is about its square.
const SETTLED: f64 = 1e-8;
const MAX_STEPS: usize = 200;

/// The probability that has these log odds.
fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// −ln of that probability.
fn surprisal(log_odds: f64) -> f64 {
    (-log_odds).max(0.0) + libm::log1p(libm::exp(-log_odds.abs()))
}

/// Halves a Newton step until it does not raise the loss, and gives the share to take.
fn damping(loss_after: impl Fn(f64) -> f64) -> Option<f64> {
    let ceiling = loss_after(0.0) * (1.0 + 1e-12);
    let shares = std::iter::successors(Some(1.0), |share| Some(share / 2.0));
    shares.take(40).find(|&share| loss_after(share) <= ceiling)
}

/// Some of a fit's values. Without a fit, none exists.
pub fn picked(fit: Result<Vec<Option<f64>>, NoFit>, indices: &[usize]) -> Vec<Option<f64>> {
    indices.iter().map(|&index| *fit.as_ref().ok()?.get(index)?).collect()
}

/// Counts that take every row once, but for some.
fn all_but(rows: usize, absent: &[u32]) -> Vec<u32> {
    let mut counts = vec![1; rows];
    absent.iter().for_each(|&row| counts[row as usize] = 0);
    counts
}
