//! The generalized log likelihood ratio of a sequential test on pairs of games.

use std::f64::consts::{LN_10, SQRT_2};

use super::search::bisect;
use super::sum;

/// The score of a pair, less the ½ that equal players expect.
const SCORES: [f64; 5] = [-0.5, -0.25, 0.0, 0.25, 0.5];

/// From pentanomial counts and two bounds in normalized Elo. `None` if a fit does not settle.
pub fn sprt_llr(counts: [f64; 5], elo0: f64, elo1: f64) -> Option<f64> {
    let counts = counts.map(|count| if count == 0.0 { 0.001 } else { count });
    let pairs = sum(counts);
    let shares = counts.map(|count| count / pairs);
    let divergence = |elo: f64| divergence(shares, elo * SQRT_2 * LN_10 / 800.0);
    Some(pairs * (divergence(elo0)? - divergence(elo1)?))
}

/// How far the shares are from the likeliest distribution whose mean / deviation is `ratio`.
///
/// Each round makes the constraint linear at the current mean and deviation. The likeliest
/// distribution under Σ q g = 0 is then q = share / (1 + λ g), for the one λ that meets it.
fn divergence(shares: [f64; 5], ratio: f64) -> Option<f64> {
    let total = |term: &dyn Fn(usize) -> f64| (0..5).map(term).sum::<f64>();
    let (mut mean, mut deviation) = (0.0, 0.125_f64.sqrt());
    for round in 0..500 {
        let slopes = SCORES.map(|score| {
            let distance = (score - mean) / deviation;
            score - ratio * deviation * (1.0 + distance * distance) / 2.0
        });
        let least = slopes.into_iter().fold(0.0, f64::min);
        let most = slopes.into_iter().fold(0.0, f64::max);
        if least == 0.0 || most == 0.0 {
            return None;
        }
        let fitted = |lambda: f64, i: usize| shares[i] / (1.0 + lambda * slopes[i]);
        let is_past = |lambda| total(&|i| fitted(lambda, i) * slopes[i]) < 0.0;
        let lambda = bisect(-1.0 / most, -1.0 / least, 64, is_past);
        let expect = |of: &dyn Fn(f64) -> f64| {
            total(&|i| fitted(lambda, i) * of(SCORES[i])) / total(&|i| fitted(lambda, i))
        };
        let next_mean = expect(&|score| score);
        let next_deviation = expect(&|score| (score - next_mean) * (score - next_mean)).sqrt();
        let change = (next_mean - mean).abs() + (next_deviation - deviation).abs();
        // With a nearly empty cell the last digits never converge, but the result hardly depends on
        // them.
        if change < if round < 50 { 1e-12 } else { 1e-7 } {
            return Some(total(&|i| shares[i] * libm::log1p(lambda * slopes[i])));
        }
        (mean, deviation) = (next_mean, next_deviation);
    }
    None
}
