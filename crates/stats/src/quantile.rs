//! Sample quantiles, by NumPy's definitions.

use serde::Serialize;

/// A `method` of `numpy.quantile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum QuantileMethod {
    InvertedCdf,
    AveragedInvertedCdf,
    ClosestObservation,
    InterpolatedInvertedCdf,
    Hazen,
    Weibull,
    #[default]
    Linear,
    MedianUnbiased,
    NormalUnbiased,
    Lower,
    Higher,
    Midpoint,
    Nearest,
}

impl QuantileMethod {
    pub const NAMES: &[(&str, Self)] = &[
        ("linear", Self::Linear),
        ("inverted_cdf", Self::InvertedCdf),
        ("averaged_inverted_cdf", Self::AveragedInvertedCdf),
        ("closest_observation", Self::ClosestObservation),
        ("interpolated_inverted_cdf", Self::InterpolatedInvertedCdf),
        ("hazen", Self::Hazen),
        ("weibull", Self::Weibull),
        ("median_unbiased", Self::MedianUnbiased),
        ("normal_unbiased", Self::NormalUnbiased),
        ("lower", Self::Lower),
        ("higher", Self::Higher),
        ("midpoint", Self::Midpoint),
        ("nearest", Self::Nearest),
    ];
}

/// Where a quantile lies among sorted values: `weight` of the way from `lower` to `upper`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuantilePosition {
    /// Counted from 0.
    pub lower: usize,
    /// `lower` or the place after it.
    pub upper: usize,
    pub weight: f64,
}

impl QuantileMethod {
    /// Places the `q` quantile among `count` values, of which there is at least one.
    ///
    /// The arithmetic runs in NumPy's order, because a last bit decides which value a
    /// discontinuous method picks.
    pub fn locate(self, count: usize, q: f64) -> QuantilePosition {
        let n = count as f64;
        let plotted = |alpha: f64, beta: f64| n * q + (alpha + q * (1.0 - alpha - beta)) - 1.0;
        let linear = (n - 1.0) * q;
        let place = match self {
            Self::InvertedCdf => (n * q - 1.0).ceil(),
            Self::AveragedInvertedCdf => match n * q - 1.0 {
                place if place == place.floor() => place + 0.5,
                place => place.ceil(),
            },
            Self::ClosestObservation => match n * q - 1.0 - 0.5 {
                place if place.rem_euclid(2.0) == 1.0 => place,
                place => place.floor() + 1.0,
            },
            Self::InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::Linear => linear,
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(0.375, 0.375),
            Self::Lower => linear.floor(),
            Self::Higher => linear.ceil(),
            Self::Midpoint => 0.5 * (linear.floor() + linear.ceil()),
            Self::Nearest => linear.round_ties_even(),
        };
        let place = place.clamp(0.0, n - 1.0);
        let (lower, upper) = (place.floor() as usize, place.ceil() as usize);
        QuantilePosition { lower, upper, weight: place - place.floor() }
    }

    /// The quantile of values that are sorted and not empty.
    pub fn of_sorted(self, sorted: &[f64], q: f64) -> f64 {
        let position = self.locate(sorted.len(), q);
        position.interpolate(sorted[position.lower], sorted[position.upper])
    }

    /// The quantile of values that are not empty, in linear time. It reorders them.
    pub fn select(self, values: &mut [f64], q: f64) -> f64 {
        let position = self.locate(values.len(), q);
        let (_, &mut lower, above) = values.select_nth_unstable_by(position.lower, f64::total_cmp);
        if position.upper == position.lower {
            return lower;
        }
        position.interpolate(lower, above.iter().copied().fold(f64::INFINITY, f64::min))
    }
}

impl QuantilePosition {
    /// The quantile, from the values at the two places. Like NumPy, it starts from the nearer.
    pub fn interpolate(self, lower: f64, upper: f64) -> f64 {
        let gap = upper - lower;
        if self.weight < 0.5 {
            lower + gap * self.weight
        } else {
            upper - gap * (1.0 - self.weight)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `numpy.quantile([0.1, 0.7, 1.3, 2.9, 3.1, 8.3], q, method=name)` at each `q` below.
    const NUMPY: [[f64; 5]; 13] = [
        [0.1, 0.85, 2.1, 3.0700000000000003, 8.3],
        [0.1, 0.7, 1.3, 3.1, 8.3],
        [0.1, 0.7, 2.1, 3.1, 8.3],
        [0.1, 0.7, 1.3, 3.1, 8.3],
        [0.1, 0.39999999999999997, 1.3, 3.024, 8.3],
        [0.1, 0.7, 2.1, 3.7240000000000006, 8.3],
        [0.1, 0.5499999999999999, 2.1, 5.128000000000004, 8.3],
        [0.1, 0.65, 2.1, 4.192, 8.3],
        [0.1, 0.6625, 2.1, 4.075, 8.3],
        [0.1, 0.7, 1.3, 2.9, 8.3],
        [0.1, 1.3, 2.9, 3.1, 8.3],
        [0.1, 1.0, 2.1, 3.0, 8.3],
        [0.1, 0.7, 1.3, 3.1, 8.3],
    ];

    #[test]
    fn every_method_gives_numpys_bits() {
        for (&(name, method), expected) in QuantileMethod::NAMES.iter().zip(NUMPY) {
            let qs = [0.0, 0.25, 0.5, 0.77, 1.0];
            let sorted = qs.map(|q| method.of_sorted(&[0.1, 0.7, 1.3, 2.9, 3.1, 8.3], q));
            let selected = qs.map(|q| method.select(&mut [2.9, 8.3, 0.1, 3.1, 1.3, 0.7], q));
            assert_eq!((sorted, selected), (expected, expected), "{name}");
            assert_eq!(method.select(&mut [4.0], 0.3), 4.0, "{name}");
        }
    }
}
