//! Where the figures of an author's run could lie when its draws are unknown.
//!
//! Our own, more numerous resamples stand for the bootstrap distribution. The share of that
//! distribution below the k-th of B values follows Beta(k, B + 1 − k), whatever its shape. Every
//! band is widened for the noise in our own resamples.

use super::Bands;
use super::bca::Correction;
use super::bounds::tail_probabilities;
use super::endpoint::Rule;
use crate::{Distribution, QuantileMethod, first_past, mean, sum};

/// The chance that an honest figure falls beyond each end of its band.
const MISS: f64 = 0.0005;

/// How many resamples to draw in place of the author's.
pub fn own_resamples(theirs: usize, rule: Rule, level: f64) -> usize {
    // An end read near the extreme of the author's values must still fall within ours.
    let ends = rule.locate(theirs, tail_probabilities(level));
    let depth = ends.map_or(1, |[low, high]| (low.lower + 1).min(theirs - high.upper));
    let to_cover_the_ends = theirs as f64 * libm::pow(2.0 / MISS, 1.0 / depth as f64);
    (10 * theirs).max(to_cover_the_ends as usize).clamp(10_000, 1_000_000).max(2 * theirs)
}

/// What is known of the author's run.
pub struct Run {
    pub resamples: usize,
    pub rule: Rule,
    pub tails: [f64; 2],
    pub correction: Option<Correction>,
}

/// One way in which a run could have split about the estimate, which moves BCa's ends.
struct Split {
    chance: f64,
    /// The author's values below the estimate.
    below: f64,
    /// For each end, the ranks of the two values that it lies between, counted from 1.
    ranks: [[f64; 2]; 2],
}

impl Run {
    /// Our best estimate of the ends, which a run of any size scatters around.
    pub fn ends(&self, sorted: &[f64]) -> [f64; 2] {
        let probabilities = match (self.rule, self.correction) {
            (Rule::Positions(places), _) => {
                places.map(|place| (place + 1) as f64 / (self.resamples + 1) as f64)
            }
            (_, Some(bca)) => bca.adjust(bca.share_below, self.tails),
            (_, None) => self.tails,
        };
        probabilities.map(|q| QuantileMethod::Linear.of_sorted(sorted, q))
    }

    pub fn bands(&self, sorted: &[f64], se: f64) -> Result<Bands, String> {
        let (theirs, ours) = (self.resamples as f64, sorted.len() as f64);
        // The two runs differ as much as one run, smaller by this factor, differs from the truth.
        let shrink = ours / (ours + theirs);
        let splits = self.splits(shrink)?;
        let pivot = self.correction.map_or(1.0, |bca| bca.share_below);
        let beta = |a: f64, b: f64, x| Distribution::Beta { a: a * shrink, b: b * shrink }.cdf(x);
        // The chance that the value at some rank has at most `share` of the distribution below it.
        let chance_within = |end: usize, side: usize, share: f64| {
            sum(splits.iter().map(|Split { chance, below, ranks }| {
                let rank = ranks[end][side];
                chance
                    * match rank <= *below {
                        true => beta(rank, below + 1.0 - rank, share / pivot),
                        false => {
                            beta(rank - below, theirs + 1.0 - rank, (share - pivot) / (1.0 - pivot))
                        }
                    }
            }))
        };
        let [low, high] = [0, 1].map(|end| {
            [(0, MISS), (1, 1.0 - MISS)].map(|(side, target)| {
                let is_short =
                    |place| chance_within(end, side, place as f64 / (ours + 1.0)) < target;
                let rank = first_past(1, sorted.len() + 1, |place| !is_short(place)) + side - 1;
                sorted[rank.clamp(1, sorted.len()) - 1]
            })
        });
        Ok(Bands { low, high, se: self.se_band(sorted, se) })
    }

    fn splits(&self, shrink: f64) -> Result<Vec<Split>, String> {
        let theirs = self.resamples as f64;
        let split = |chance: f64, share: f64, probabilities| {
            let ends = self.rule.locate(self.resamples, probabilities)?;
            let ranks = ends.map(|end| [end.lower, end.upper].map(|place| place as f64 + 1.0));
            Ok(Split { chance, below: (share * theirs).round(), ranks })
        };
        let Some(bca) = self.correction else {
            return split(1.0, 1.0, self.tails).map(|only| vec![only]);
        };
        // The share below the estimate is binomial, and is taken on a grid of its normal limit.
        let deviation = (bca.share_below * (1.0 - bca.share_below) / (theirs * shrink)).sqrt();
        let grid = (-15..=15).map(|step| f64::from(step) / 3.0);
        let density = |z: f64| libm::exp(-0.5 * z * z);
        let total = sum(grid.clone().map(density));
        grid.map(|z| {
            let share = (bca.share_below + z * deviation).clamp(0.5 / theirs, 1.0 - 0.5 / theirs);
            split(density(z) / total, share, bca.adjust(share, self.tails))
        })
        .collect()
    }

    /// The ratio of the two runs' variances is taken to follow F, with as many degrees of freedom
    /// as give each variance the spread that the kurtosis implies.
    fn se_band(&self, values: &[f64], se: f64) -> [f64; 2] {
        if se == 0.0 {
            return [0.0; 2];
        }
        let centre = mean(values);
        let fourth_powers = values.iter().map(|value| libm::pow((value - centre) / se, 4.0));
        let kurtosis = (sum(fourth_powers) / values.len() as f64).max(1.0);
        let freedom = |count: f64| 2.0 * count / (kurtosis - (count - 3.0) / (count - 1.0));
        let [df1, df2] = [self.resamples, values.len()].map(|count| freedom(count as f64));
        [MISS, 1.0 - MISS].map(|p| se * Distribution::F { df1, df2 }.ppf(p).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_holds_the_middle_of_an_order_statistics_exact_distribution() {
        let sorted: Vec<f64> = (1..=10_000).map(f64::from).collect();
        let rule = Rule::Positions([24, 974]);
        let run = Run { resamples: 1000, rule, tails: [0.025, 0.975], correction: None };
        let Bands { low, high, .. } = run.bands(&sorted, 1.0).unwrap();
        // `scipy.stats.betabinom(10000, k, 1001 - k).ppf([0.0005, 0.9995])` for k = 25 and 975: how
        // many of our values lie below theirs. Our beta is within a few places of it.
        let exact = [112.0, 453.0, 9534.0, 9882.0];
        for (found, exact) in [low, high].concat().into_iter().zip(exact) {
            assert!((found - exact).abs() <= 3.0, "{found} against {exact}");
        }
    }

    #[test]
    fn an_end_at_the_authors_extreme_takes_many_more_resamples() {
        let linear = Rule::Quantile(QuantileMethod::Linear);
        assert_eq!(own_resamples(2000, linear, 0.95), 20_000);
        assert_eq!(own_resamples(100, linear, 0.99), 400_000);
    }
}
