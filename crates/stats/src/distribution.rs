//! Continuous distributions: both tails and the inverse, with the same bits on every machine.
//!
//! Parameters must be positive and finite. A probability outside [0, 1] gives NaN, and a
//! quantile at the open end of a distribution is infinite.

use std::f64::consts::FRAC_1_SQRT_2;

use super::special::{Tails, incomplete_beta, incomplete_gamma};

/// A continuous distribution, with its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Normal,
    T { df: f64 },
    Chi2 { df: f64 },
    F { df1: f64, df2: f64 },
    Beta { a: f64, b: f64 },
}

impl Distribution {
    /// P(X ≤ x).
    pub fn cdf(self, x: f64) -> f64 {
        self.tails(x).lower
    }

    /// P(X > x).
    pub fn sf(self, x: f64) -> f64 {
        self.tails(x).upper
    }

    /// The x whose `cdf` is `p`.
    pub fn ppf(self, p: f64) -> f64 {
        if !(0.0..=1.0).contains(&p) {
            return f64::NAN;
        }
        if !self.is_symmetric() {
            return self.magnitude_at(Tails::from_lower(p));
        }
        let target = Tails { lower: (2.0 * p - 1.0).abs(), upper: 2.0 * p.min(1.0 - p) };
        self.magnitude_at(target).copysign(p - 0.5)
    }

    fn tails(self, x: f64) -> Tails {
        if !self.is_symmetric() {
            return self.magnitude_tails(x);
        }
        let beyond = Tails::from_lower(0.5 * self.magnitude_tails(x.abs()).upper);
        if x < 0.0 { beyond } else { beyond.swapped() }
    }

    fn is_symmetric(self) -> bool {
        matches!(self, Self::Normal | Self::T { .. })
    }

    /// The tails of |X|, which keep a symmetric distribution accurate near its centre too.
    fn magnitude_tails(self, x: f64) -> Tails {
        /// From here on, the tail of t is a power law to the last bit, and t² may overflow.
        const FAR: f64 = 1e100;
        match self {
            _ if x.is_nan() => Tails::from_lower(f64::NAN),
            _ if x <= 0.0 => Tails::from_lower(0.0),
            _ if x == f64::INFINITY => Tails::from_lower(1.0),
            Self::Normal => {
                Tails { lower: libm::erf(x * FRAC_1_SQRT_2), upper: libm::erfc(x * FRAC_1_SQRT_2) }
            }
            Self::T { df } if x > FAR => {
                let upper = self.magnitude_tails(FAR).upper * libm::pow(FAR / x, df);
                Tails::from_lower(upper).swapped()
            }
            Self::T { df } => Self::F { df1: 1.0, df2: df }.magnitude_tails(x * x),
            Self::Chi2 { df } => incomplete_gamma(0.5 * df, 0.5 * x),
            Self::F { df1, df2 } => {
                let scale = df2 / df1;
                incomplete_beta(0.5 * df1, 0.5 * df2, x / (x + scale), scale / (x + scale))
            }
            Self::Beta { .. } if x >= 1.0 => Tails::from_lower(1.0),
            Self::Beta { a, b } => incomplete_beta(a, b, x, 1.0 - x),
        }
    }

    /// Bisects on the bits of a positive float, which are ordered as its values are. That
    /// takes 63 steps at most, needs no first guess, and cannot diverge.
    fn magnitude_at(self, target: Tails) -> f64 {
        let end = if matches!(self, Self::Beta { .. }) { 1.0 } else { f64::INFINITY };
        if target.lower == 0.0 || target.upper == 0.0 {
            return if target.lower == 0.0 { 0.0 } else { end };
        }
        let (mut short, mut reached) = (0, end.to_bits());
        while reached - short > 1 {
            let middle = short.midpoint(reached);
            let found = self.magnitude_tails(f64::from_bits(middle));
            let shortfall = if target.lower < target.upper {
                target.lower - found.lower
            } else {
                found.upper - target.upper
            };
            if shortfall.is_nan() {
                return f64::NAN;
            }
            *(if shortfall > 0.0 { &mut short } else { &mut reached }) = middle;
        }
        f64::from_bits(reached)
    }
}

#[cfg(test)]
mod tests {
    use super::Distribution::*;

    /// The distribution, x, and `scipy.stats`' `cdf(x)` and `sf(x)`.
    const SCIPY: &[(super::Distribution, f64, f64, f64)] = &[
        (Normal, 1.0, 0.8413447460685429, 0.15865525393145707),
        (Normal, -30.0, 4.906713927147908e-198, 1.0),
        (T { df: 2.5 }, 0.3, 0.6063288142524014, 0.39367118574759863),
        (T { df: 2.5 }, -1000000.0, 7.193397190814237e-16, 0.9999999999999993),
        (T { df: 1e8 }, 1.9, 0.9712834387471759, 0.028716561252824086),
        (T { df: 1e8 }, -20.0, 2.7547312883288845e-89, 1.0),
        (Chi2 { df: 0.5 }, 1e-30, 2.9337386158861265e-08, 0.9999999706626138),
        (Chi2 { df: 0.5 }, 900.0, 1.0, 1.0410487274869223e-198),
        (Chi2 { df: 5000.0 }, 4000.0, 2.949191886983508e-27, 1.0),
        (Chi2 { df: 5000.0 }, 5050.0, 0.6932220503775566, 0.3067779496224434),
        (F { df1: 9.0, df2: 17.0 }, 1e-05, 1.1785087535026758e-21, 1.0),
        (F { df1: 9.0, df2: 17.0 }, 300.0, 0.9999999999999999, 6.28927846273007e-17),
        (Beta { a: 3.0, b: 99998.0 }, 1e-06, 0.00015464877230815684, 0.9998453512276918),
        (Beta { a: 3.0, b: 99998.0 }, 7e-05, 0.9703677457554507, 0.029632254244592295),
        (Beta { a: 5e4, b: 5e4 }, 0.49, 1.2647525059110683e-10, 0.9999999998735247),
        (Beta { a: 5e4, b: 5e4 }, 0.5001, 0.5252144517240505, 0.4747855482759507),
    ];

    #[test]
    fn tails_and_inverses_agree_with_scipy_near_and_far() {
        let close = |found: f64, expected: f64| (found - expected).abs() <= 1e-12 * expected.abs();
        for &(distribution, x, cdf, sf) in SCIPY {
            let found = distribution.tails(x);
            assert!(
                close(found.lower, cdf) && close(found.upper, sf),
                "{distribution:?} {found:?}"
            );
            if cdf < 0.999 {
                let inverse = distribution.ppf(cdf);
                assert!(close(inverse, x), "{distribution:?}: {inverse} for {x}");
            }
        }
    }

    #[test]
    fn the_ends_and_the_centre_are_exact() {
        assert_eq!([0.0, 0.5, 1.0].map(|p| Normal.ppf(p)), [-f64::INFINITY, 0.0, f64::INFINITY]);
        assert_eq!([0.0, 1.0].map(|p| Beta { a: 2.0, b: 3.0 }.ppf(p)), [0.0, 1.0]);
        assert_eq!((T { df: 3.0 }.cdf(0.0), Chi2 { df: 3.0 }.sf(-1.0)), (0.5, 1.0));
        assert!(Normal.ppf(1.5).is_nan());
    }

    #[test]
    fn a_cauchy_tail_holds_where_the_square_overflows() {
        // By hand: atan(1 / t) / π.
        let found = T { df: 1.0 }.sf(1e200) * std::f64::consts::PI;
        assert!((found / 1e-200 - 1.0).abs() < 1e-12, "{found}");
    }
}
