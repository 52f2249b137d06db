//! Counting: binomial coefficients, and the binomial and hypergeometric laws.

use super::{Distribution, first_past, sum};

/// The probabilities of consecutive whole numbers. Those outside it are too small for a float.
pub struct DiscreteLaw {
    pub first: usize,
    pub chances: Vec<f64>,
}

impl DiscreteLaw {
    /// Successes in `trials`, each with the given odds.
    pub fn binomial(trials: usize, odds: f64) -> Self {
        let mode = ((trials as f64 + 1.0) * odds / (1.0 + odds)) as usize;
        Self::from_ratios(0, mode.min(trials), trials, |i| (trials as f64 - i) / (i + 1.0) * odds)
    }

    /// Marked rows among `drawn` of `rows`, of which `marked` are.
    pub fn hypergeometric(rows: usize, marked: usize, drawn: usize) -> Self {
        let (least, most) = ((marked + drawn).saturating_sub(rows), marked.min(drawn));
        let mode = (marked + 1) * (drawn + 1) / (rows + 2);
        let [rows, marked, drawn] = [rows, marked, drawn].map(|count| count as f64);
        let ratio =
            |i| (marked - i) * (drawn - i) / ((i + 1.0) * (rows - marked - drawn + i + 1.0));
        Self::from_ratios(least, mode, most, ratio)
    }

    /// Walks outwards from the mode by `ratio(i)` = P(i + 1) / P(i), and then normalizes.
    /// With no factorials or logarithms, the far tails keep their digits at any size.
    fn from_ratios(least: usize, mode: usize, most: usize, ratio: impl Fn(f64) -> f64) -> Self {
        let step = |chance: &mut f64, factor: f64| {
            *chance *= factor;
            chance.is_normal().then_some(*chance)
        };
        let down = (least..mode).rev().map(|i| 1.0 / ratio(i as f64));
        let mut chances: Vec<f64> = down.scan(1.0, step).collect();
        let first = mode - chances.len();
        chances.reverse();
        chances.push(1.0);
        chances.extend((mode..most).map(|i| ratio(i as f64)).scan(1.0, step));
        let total = sum(chances.iter().copied());
        chances.iter_mut().for_each(|chance| *chance /= total);
        Self { first, chances }
    }

    pub fn at(&self, outcome: usize) -> f64 {
        outcome.checked_sub(self.first).and_then(|i| self.chances.get(i)).map_or(0.0, |&p| p)
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        (self.first..).zip(self.chances.iter().copied())
    }
}

/// n choose k, if it fits 64 bits.
pub fn choose_exactly(n: u64, k: u64) -> Option<u64> {
    let Some(others) = n.checked_sub(k) else { return Some(0) };
    let next = |ways: u64, i: u64| u128::from(ways) * u128::from(n - i) / u128::from(i + 1);
    (0..k.min(others)).try_fold(1, |ways, i| next(ways, i).try_into().ok())
}

/// n choose k for k ≤ n, if it fits a real.
pub fn choose_roughly(n: u64, k: u64) -> Option<f64> {
    let next = |ways: f64, i: u64| ways * ((n - i) as f64 / (i + 1) as f64);
    (0..k.min(n - k)).try_fold(1.0, |ways, i| Some(next(ways, i)).filter(|ways| ways.is_finite()))
}

/// The chance that `k` of `n` attempts, drawn without replacement, include a correct one.
pub fn pass_at_k(n: u32, correct: u32, k: u32) -> f64 {
    if k > n - correct {
        return 1.0;
    }
    // The chance is symmetric in `correct` and `k`, and adding keeps a small one accurate.
    let mut passed = 0.0;
    for drawn in 0..correct.min(k) {
        passed += (1.0 - passed) * (f64::from(correct.max(k)) / f64::from(n - drawn));
        if passed > 1.0 - f64::EPSILON {
            break;
        }
    }
    passed
}

/// The figures that `samples` random assignments give 999 times in 1,000, if the exact
/// p-value is `p`. It covers both k / N and (k + 1) / (N + 1). `doubled` is for a p-value that
/// is twice the smaller tail.
pub fn sampled_p_band(p: f64, samples: u64, doubled: bool) -> [f64; 2] {
    const TAIL: f64 = 0.0005;
    let (factor, total) = (if doubled { 2.0 } else { 1.0 }, samples as f64);
    let hits = |chance: f64| {
        let at_most = |k: f64| Distribution::Beta { a: k + 1.0, b: total - k }.sf(p / factor);
        first_past(0, samples as usize, |k| at_most(k as f64) >= chance) as f64
    };
    [hits(TAIL) / total, (hits(1.0 - TAIL) + 1.0) / (total + 1.0)].map(|p| (factor * p).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_of_a_sampled_p_value_spans_the_binomial_quantiles() {
        // scipy.stats.binom.ppf([0.0005, 0.9995], 1000, p) for p = 0.05 and 0.025.
        assert_eq!(sampled_p_band(0.05, 1000, false), [29.0 / 1000.0, 75.0 / 1001.0]);
        assert_eq!(sampled_p_band(0.05, 1000, true), [20.0 / 1000.0, 88.0 / 1001.0]);
        assert_eq!(sampled_p_band(1e-30, 999, false), [0.0, 0.001]);
        assert_eq!(sampled_p_band(1.0, 999, false), [1.0, 1.0]);
    }
}
