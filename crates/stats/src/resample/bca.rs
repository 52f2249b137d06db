//! The bias-corrected and accelerated interval (Efron 1987), as SciPy and `boot.ci` compute it.

use std::ops::Range;

use rayon::prelude::*;

use super::endpoint::Rule;
use super::{Resampler, SamplingPlan};
use crate::{Distribution::Normal, mean, sum};

/// The most counts that a regression holds. `boot.ci` needs over twenty bytes for each.
const REGRESSION_COUNTS: usize = 1 << 27;

#[derive(Clone, Copy, Debug)]
pub struct Correction {
    /// The share of resampled values below the estimate.
    pub share_below: f64,
    /// The least and greatest share that the author's rounding could have given, if they differ.
    open_share: Option<[f64; 2]>,
    acceleration: f64,
}

/// How to treat resampled values that equal the estimate.
#[derive(Clone, Copy)]
pub struct TieRule {
    /// Whether the author's arithmetic gave the same bits as ours.
    pub exact: bool,
    /// SciPy counts half of them as below, and `boot.ci` none.
    pub count_half: bool,
}

impl Correction {
    pub fn new(
        sorted: &[f64],
        estimate: f64,
        influence: &[f64],
        ties: TieRule,
    ) -> Result<Self, String> {
        let (least, greatest) = (sorted[0], sorted[sorted.len() - 1]);
        let noise = (1e-14 * least.abs().max(greatest.abs())).max(1e-10 * (greatest - least));
        let share = |count: usize| count as f64 / sorted.len() as f64;
        let within = |reach: f64| {
            let below = sorted.partition_point(|&value| value < estimate - reach);
            [below, sorted.partition_point(|&value| value <= estimate + reach)]
        };
        let (equal, near) = (within(0.0), within(noise));
        let [below, through] = if ties.exact { equal } else { near };
        let share_below = if ties.count_half { share(below + through) / 2.0 } else { share(below) };
        let is_open = near[0] < near[1] && !(ties.exact && near == equal);

        let scale = influence.iter().fold(0.0, |scale: f64, u| scale.max(u.abs()));
        let moment = |power| sum(influence.iter().map(|u| libm::pow(u / scale, power)));
        let acceleration = moment(3.0) / (6.0 * libm::pow(moment(2.0), 1.5));
        let cause = if greatest - least <= noise {
            "every resample has the same value"
        } else if !acceleration.is_finite() {
            "leaving out any one row or cluster gives the same value"
        } else if share_below == 0.0 || share_below == 1.0 {
            "the resampled values all lie on one side of the estimate"
        } else {
            return Ok(Self {
                share_below,
                open_share: is_open.then(|| near.map(share)),
                acceleration,
            });
        };
        Err(undefined(cause))
    }

    /// The probabilities at which to read the ends, had `share` of the values been below.
    pub fn adjust(self, share: f64, tails: [f64; 2]) -> [f64; 2] {
        let bias = Normal.ppf(share);
        tails.map(|tail| {
            let z = bias + Normal.ppf(tail);
            if z.is_infinite() {
                share
            } else {
                Normal.cdf(bias + z / (1.0 - self.acceleration * z))
            }
        })
    }

    /// Each end's range, from counting the near ties as all above to counting them as all below.
    pub fn bracket(self, rule: Rule, sorted: &[f64], tails: [f64; 2]) -> Option<[[f64; 2]; 2]> {
        let [from, to] = self.open_share?.map(|share| rule.read(sorted, self.adjust(share, tails)));
        let (from, to) = (from.ok()?, to.ok()?);
        Some([0, 1].map(|end| [from[end].min(to[end]), from[end].max(to[end])]))
    }
}

/// Each cluster's influence, from the values without it.
///
/// SciPy measures from the mean of those values, in each stratum. `boot`, which passes the
/// estimate, measures from that and does not divide by the size of the stratum.
pub fn influence(
    plan: &SamplingPlan,
    jackknife: &[f64],
    estimate: Option<f64>,
) -> Result<Vec<f64>, String> {
    let mut influence = Vec::with_capacity(jackknife.len());
    for values in strata(plan).map(|stratum| &jackknife[stratum]).filter(|all| all.len() > 1) {
        if values.iter().any(|value| value.is_nan()) {
            return Err(undefined("the value is undefined without one of the rows or clusters"));
        }
        let size = values.len() as f64;
        let (centre, scale) = match estimate {
            Some(estimate) => (estimate, size - 1.0),
            None => (mean(values), (size - 1.0) / size),
        };
        influence.extend(values.iter().map(|value| scale * (centre - value)));
    }
    Ok(influence)
}

/// Each cluster's influence as `boot.ci` finds it: by regressing the resampled values on the
/// share of its stratum that the cluster took in each resample.
pub fn regress(
    plan: &SamplingPlan,
    mut resampler: Resampler,
    values: &[f64],
) -> Result<Vec<f64>, &'static str> {
    let mut response: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let units = plan.units();
    if plan.depth() > 1 || response.len() + plan.strata().count() <= units {
        return Err("`boot.ci` cannot regress on so few resamples");
    } else if response.len() * units > REGRESSION_COUNTS {
        return Err(
            "`boot.ci`'s regression is too large to replay, so the ends may differ slightly",
        );
    }
    let (mut counts, mut drawn) = (Vec::with_capacity(response.len() * units), Vec::new());
    for value in values {
        resampler.draw_next(&mut drawn);
        if !value.is_nan() {
            let start = counts.len();
            counts.resize(start + units, 0u8);
            drawn.iter().for_each(|&unit| counts[start + unit as usize] += 1);
        }
    }
    centre(&mut response);
    let mut slopes = least_squares(&counts, response);
    for stratum in strata(plan) {
        let size = stratum.len() as f64;
        centre(&mut slopes[stratum.clone()]);
        slopes[stratum].iter_mut().for_each(|slope| *slope *= size);
    }
    Ok(slopes)
}

/// The slopes of a regression with an intercept, by conjugate gradients. Resampled counts are
/// close to orthogonal, so a few dozen passes do what would otherwise take one for each column.
fn least_squares(counts: &[u8], mut residuals: Vec<f64>) -> Vec<f64> {
    let columns = counts.len() / residuals.len();
    let squares = |values: &[f64]| sum(values.iter().map(|value| value * value));
    let gradient_of = |residuals: &[f64]| {
        let mut gradient = vec![0.0; columns];
        for (row, residual) in counts.chunks(columns).zip(residuals) {
            for (slope, &count) in gradient.iter_mut().zip(row) {
                *slope += residual * (f64::from(count) - 1.0);
            }
        }
        gradient
    };
    let (mut slopes, mut direction) = (vec![0.0; columns], gradient_of(&residuals));
    let mut steepness = squares(&direction);
    let flat = steepness * 1e-26;
    for _ in 0..10 * columns {
        if steepness <= flat {
            break;
        }
        let along = |row: &[u8]| {
            row.iter().zip(&direction).map(|(&count, d)| d * (f64::from(count) - 1.0)).sum()
        };
        let mut fitted: Vec<f64> = counts.par_chunks(columns).map(along).collect();
        centre(&mut fitted);
        let step = steepness / squares(&fitted);
        slopes.iter_mut().zip(&direction).for_each(|(slope, d)| *slope += step * d);
        residuals.iter_mut().zip(&fitted).for_each(|(residual, fit)| *residual -= step * fit);
        let gradient = gradient_of(&residuals);
        let previous = std::mem::replace(&mut steepness, squares(&gradient));
        direction.iter_mut().zip(gradient).for_each(|(d, g)| *d = g + steepness / previous * *d);
    }
    slopes
}

fn centre(values: &mut [f64]) {
    let centre = mean(values);
    values.iter_mut().for_each(|value| *value -= centre);
}

fn strata(plan: &SamplingPlan) -> impl Iterator<Item = Range<usize>> {
    plan.strata().map(|stratum| stratum.start as usize..stratum.end as usize)
}

fn undefined(cause: &str) -> String {
    format!("there is no BCa interval, because {cause}; the percentile method needs no correction")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn correction(sorted: &[f64], exact: bool) -> Correction {
        Correction::new(sorted, 0.3, &[1.0, -1.0], TieRule { exact, count_half: true }).unwrap()
    }

    #[test]
    fn only_ties_that_rounding_could_have_broken_leave_the_share_open() {
        let (equal, near) = ([0.1, 0.3, 0.3, 0.5], [0.1, 0.3, 0.1 + 0.2, 0.5]);
        let shares = |found: Correction| (found.share_below, found.open_share);
        assert_eq!(shares(correction(&equal, true)), (0.5, None));
        assert_eq!(shares(correction(&equal, false)), (0.5, Some([0.25, 0.75])));
        assert_eq!(shares(correction(&near, true)), (0.375, Some([0.25, 0.75])));
        assert_eq!(shares(correction(&[0.1, 0.2, 0.4, 0.5], false)), (0.5, None));
    }
}
