//! Exact permutation and sign-flip tests, which count assignments without listing them.
//!
//! Either statistic rises with the sum of a random subset of the values: of a fixed size for a
//! permutation, and of any size for sign flips. So both ask how often that sum passes a bound.

mod recurrence;
mod subsets;

use super::discrete::choose_exactly;
use super::sum;

/// Any values can be tested if there are at most this many rows.
pub const EXACT_ROWS: usize = 50;
/// Any values can be tested if there are at most this many assignments.
pub const EXACT_ASSIGNMENTS: u64 = 1_000_000_000;

/// Two statistics tie if they are within this share of the largest absolute value.
const TIE: f64 = 1e-12;

/// Which results count as at least as extreme as the observed one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alternative {
    Less,
    Greater,
    /// Twice the smaller tail.
    TwoSided,
    /// At least as far from zero.
    Absolute,
}

/// Why an exact test cannot be computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TooLarge {
    /// Past [`EXACT_ROWS`] and [`EXACT_ASSIGNMENTS`], on values that are not whole numbers.
    Assignments,
    /// Whole numbers whose possible sums are too many to tabulate.
    Sums,
}

/// Tests the group's mean less the others' mean. Neither side may be empty.
pub fn permutation_p(
    values: &[f64],
    in_group: &[bool],
    alternative: Alternative,
) -> Result<f64, TooLarge> {
    let members = in_group.iter().filter(|&&inside| inside).count();
    // The smaller side has the fewer subsets to go through, and mirrors the larger.
    let side = 2 * members <= values.len();
    let size = members.min(values.len() - members);
    let alternative = match alternative {
        Alternative::Less if !side => Alternative::Greater,
        Alternative::Greater if !side => Alternative::Less,
        same => same,
    };
    let chosen: Vec<bool> = in_group.iter().map(|&inside| inside == side).collect();
    let sum_per_mean = (size * (values.len() - size)) as f64 / values.len() as f64;
    Subsets::new(values, Some(size), sum_per_mean).p(&chosen, alternative)
}

/// Tests the mean difference.
pub fn sign_flip_p(differences: &[f64], alternative: Alternative) -> Result<f64, TooLarge> {
    let (magnitudes, positive): (Vec<f64>, Vec<bool>) =
        differences.iter().filter(|&&d| d != 0.0).map(|&d| (d.abs(), d > 0.0)).unzip();
    Subsets::new(&magnitudes, None, differences.len() as f64 / 2.0).p(&positive, alternative)
}

/// Equally likely subsets of values, which are rescaled and none of which is negative.
struct Subsets {
    values: Vec<f64>,
    /// `None` for subsets of every size.
    size: Option<usize>,
    is_whole: bool,
    /// Sums this close are tied.
    slack: f64,
}

impl Subsets {
    /// `sum_per_mean` is how far the subset's sum moves when the statistic moves by 1.
    fn new(values: &[f64], size: Option<usize>, sum_per_mean: f64) -> Self {
        let largest = values.iter().fold(0.0, |most, value| value.abs().max(most));
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let origin = if size.is_some() { least } else { 0.0 };
        let is_whole = largest < 4e18 && values.iter().all(|value| value.fract() == 0.0);
        let divisor = || values.iter().map(|value| (value - origin) as u64).fold(0, gcd).max(1);
        let unit = if is_whole { divisor() as f64 } else { largest };
        // Whole numbers must stay exact, and other reals must not overflow.
        let rescale =
            |x: &f64| if is_whole { (x - origin) / unit } else { x / unit - origin / unit };
        let values = values.iter().map(rescale).collect();
        Self { values, size, is_whole, slack: TIE * (largest / unit) * sum_per_mean }
    }

    fn p(&self, chosen: &[bool], alternative: Alternative) -> Result<f64, TooLarge> {
        let observed = sum(self.values.iter().zip(chosen).map(|(x, &on)| x * f64::from(on)));
        let total = sum(self.values.iter().copied());
        let twice_the_centre = match self.size {
            Some(size) => 2.0 * size as f64 * total / self.values.len() as f64,
            None => total,
        };
        let mirrored = twice_the_centre - observed;
        let (low, high) = (observed.min(mirrored), observed.max(mirrored));
        let p = match alternative {
            Alternative::Less => self.tail(observed, false)?,
            Alternative::Greater => self.tail(observed, true)?,
            Alternative::Absolute if high - low <= 2.0 * self.slack => 1.0,
            Alternative::Absolute if self.size.is_none() => 2.0 * self.tail(high, true)?,
            Alternative::Absolute => self.tail(low, false)? + self.tail(high, true)?,
            // The tails add up to 1 or more, so one that is at most a half is the smaller.
            Alternative::TwoSided => match self.tail(observed, observed == high)? {
                outer if outer <= 0.5 => 2.0 * outer,
                _ => 2.0 * self.tail(observed, observed != high)?,
            },
        };
        Ok(p.min(1.0))
    }

    /// The share of subsets whose sum ties with `bound` or lies beyond it.
    fn tail(&self, bound: f64, upwards: bool) -> Result<f64, TooLarge> {
        let rows = self.values.len();
        let bound = if upwards { bound - self.slack } else { bound + self.slack };
        let assignments = self.size.and_then(|size| choose_exactly(rows as u64, size as u64));
        let is_small = rows <= EXACT_ROWS || assignments.is_some_and(|n| n <= EXACT_ASSIGNMENTS);
        // On few rows, dividing one count by another is quick, and exact to the last bit.
        if self.is_whole && rows > 24 {
            let whole: Vec<i128> = self.values.iter().map(|&value| value as i128).collect();
            // A subset's sum is low when the sum of what it leaves is high.
            let (size, least) = match upwards {
                true => (self.size, bound.ceil() as i128),
                false => {
                    let total: i128 = whole.iter().sum();
                    (self.size.map(|size| rows - size), total - bound.floor() as i128)
                }
            };
            // The work allowed, in multiplications: very little if another method can take over,
            // and else a minute or two.
            let patience = if is_small { 1e8 } else { 2e11 };
            if let Some(share) = recurrence::share_at_least(whole, size, least, patience) {
                return Ok(share);
            }
        }
        if !is_small {
            return Err(if self.is_whole { TooLarge::Sums } else { TooLarge::Assignments });
        }
        let sign = if upwards { -1.0 } else { 1.0 };
        let values = self.values.iter().map(|value| sign * value).collect();
        let all = assignments.unwrap_or_else(|| 1 << rows);
        Ok(subsets::count_at_most(values, self.size, sign * bound) as f64 / all as f64)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests;
