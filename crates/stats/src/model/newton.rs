//! What the models that are fitted by Newton's method share.

/// Newton's method has converged once a step moves no log odds by more than this. The error
/// that is left is about its square.
pub const CONVERGED_STEP: f64 = 1e-8;
pub const MAX_STEPS: usize = 200;

/// The probability that has these log odds.
pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// −ln of that probability.
pub fn surprisal(log_odds: f64) -> f64 {
    (-log_odds).max(0.0) + libm::log1p(libm::exp(-log_odds.abs()))
}

/// Halves a Newton step until it does not raise the loss, and gives the share to take.
pub fn damping(loss_after: impl Fn(f64) -> f64) -> Option<f64> {
    let ceiling = loss_after(0.0) * (1.0 + 1e-12);
    let shares = std::iter::successors(Some(1.0), |share| Some(share / 2.0));
    shares.take(40).find(|&share| loss_after(share) <= ceiling)
}
