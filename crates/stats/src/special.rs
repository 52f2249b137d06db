//! The incomplete beta and gamma functions, with full relative accuracy in either tail.
//!
//! Their leading factors are written around the saddle point, so large parameters cancel
//! nothing. A series or fraction that does not settle gives NaN.

use std::f64::consts::TAU;

use libm::{exp, lgamma, log};

/// Enough for parameters up to about 10¹⁰, and a bound on the time that one call can take.
const MAX_TERMS: u32 = 1_000_000;

/// The probability on each side of a point. The smaller is never found by subtraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    pub fn from_lower(lower: f64) -> Self {
        Self { lower, upper: 1.0 - lower }
    }

    pub fn swapped(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }
}

/// The regularized incomplete beta function at `x`. The caller knows `y` = 1 − `x` best.
pub fn incomplete_beta(a: f64, b: f64, x: f64, y: f64) -> Tails {
    if x * (b + 1.0) <= y * (a + 1.0) {
        Tails::from_lower(lower_beta(a, b, x, y))
    } else {
        Tails::from_lower(lower_beta(b, a, y, x)).swapped()
    }
}

/// The continued fraction of DiDonato and Morris, which stays accurate when `x` is near 1.
fn lower_beta(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let gap = a * y - b * x + 1.0;
    let fraction = continued_fraction(a / (a + 1.0) * gap, |m| {
        let width = a + (2.0 * m - 1.0);
        let shared = m * ((b - m) * x);
        let numerator = (a + (m - 1.0)) / width * ((a + b + (m - 1.0)) * x / width) * shared;
        (numerator, m + shared / width + (a + m) / (width + 2.0) * (gap + m * (1.0 + y)))
    });
    beta_factor(a, b, x, y) / fraction
}

/// xᵃ yᵇ / B(a, b).
fn beta_factor(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let (total, gap) = (a + b, a * y - b * x);
    let remainder = stirling_remainder(total) - stirling_remainder(a) - stirling_remainder(b);
    let distance = deviance(a, total * x, gap) + deviance(b, total * y, -gap);
    (a / total * b / TAU).sqrt() * exp(remainder - distance)
}

/// The regularized incomplete gamma function.
pub fn incomplete_gamma(a: f64, x: f64) -> Tails {
    let factor = (a / TAU).sqrt() * exp(-stirling_remainder(a) - deviance(a, x, a - x));
    if x >= a + 1.0 {
        let fraction = continued_fraction(x - a + 1.0, |m| (m * (a - m), x - a + 2.0 * m + 1.0));
        return Tails::from_lower(if factor == 0.0 { 0.0 } else { factor / fraction }).swapped();
    }
    let (mut term, mut series) = (1.0, 1.0);
    for m in 1..MAX_TERMS {
        term *= x / (a + f64::from(m));
        if series + term == series {
            return Tails::from_lower((factor / a * series).min(1.0));
        }
        series += term;
    }
    Tails::from_lower(f64::NAN)
}

/// b₀ + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where `term(m)` is (aₘ, bₘ).
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut above, mut below) = (first, first, 0.0);
    for m in 1..MAX_TERMS {
        let (numerator, denominator) = term(m.into());
        above = denominator + numerator / above;
        below = 1.0 / (denominator + numerator * below);
        let step = above * below;
        value *= step;
        if (step - 1.0).abs() <= f64::EPSILON || step.is_nan() {
            return value;
        }
    }
    f64::NAN
}

/// ln Γ(x) less Stirling's approximation to it.
fn stirling_remainder(x: f64) -> f64 {
    if x < 15.0 {
        return lgamma(x) - (x - 0.5) * log(x) + x - 0.5 * log(TAU);
    }
    let series = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    series.iter().fold(0.0, |total, coefficient| total / (x * x) + coefficient) / x
}

/// count × ln(count / expected) − gap, where `gap` is count − expected.
fn deviance(count: f64, expected: f64, gap: f64) -> f64 {
    let ratio = gap / (count + expected);
    if ratio.abs() >= 0.1 || ratio.is_nan() {
        let quotient = count / expected;
        let logarithm =
            if quotient.is_normal() { log(quotient) } else { log(count) - log(expected) };
        return count * logarithm - gap;
    }
    // The logarithm is 2 atanh(ratio), whose first term cancels against the gap.
    let square = ratio * ratio;
    let series = (1..=8).rev().fold(0.0, |total, k| (total + 1.0 / f64::from(2 * k + 1)) * square);
    ratio * (gap + 2.0 * count * series)
}
