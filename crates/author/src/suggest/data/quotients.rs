//! Columns that round the quotient of two counts in their row, such as a rate beside its parts.

use std::collections::HashSet;

use libm::{exp10, log2};

use super::frame::{Measure, MeasureKind};

/// A value with more decimals than this was not rounded.
pub const MOST_DECIMALS: usize = 6;
const MOST_COUNTS: usize = 30;
/// The least evidence, from its distinct values, that a column is a quotient.
const CHANCE_BITS: f64 = 24.0;

pub fn decimals(value: &f64) -> usize {
    value.to_string().split_once('.').map_or(0, |(_, it)| it.len())
}

/// The most that rounding can have moved these values. `None` if they were not rounded.
pub fn rounding_error(values: &[f64]) -> Option<f64> {
    let most = values.iter().map(decimals).max().filter(|&it| it <= MOST_DECIMALS)?;
    Some(0.501 * exp10(-(most as f64)))
}

/// Puts each such quotient in its column's place, so that a mistake in the column is not shared.
pub fn unround_quotients(measures: &mut [Measure]) {
    let is_full = |it: &Measure| matches!(it.kind, MeasureKind::Column) && !it.has_missing;
    let is_whole = |it: &Measure| it.values.iter().all(|it| it.fract() == 0.0);
    let (mut counts, others): (Vec<usize>, Vec<usize>) = (0..measures.len())
        .filter(|&it| is_full(&measures[it]))
        .partition(|&it| is_whole(&measures[it]));
    counts.truncate(MOST_COUNTS);
    for id in others.into_iter().filter(|_| counts.len() > 1) {
        let counts = counts.iter().map(|&it| &measures[it]);
        if let Some((sql, values)) = quotient(&measures[id].values, counts) {
            let own = &mut measures[id];
            (own.sql, own.values, own.kind) = (sql, values, MeasureKind::Expression);
        }
    }
}

/// The SQL and the values of a quotient that rounds to each saved value, and has more digits.
fn quotient<'a>(
    saved: &[f64],
    counts: impl Iterator<Item = &'a Measure> + Clone,
) -> Option<(String, Vec<f64>)> {
    let first = &saved[..saved.len().min(100)];
    let half = rounding_error(first)?;
    let distinct: HashSet<u64> = first.iter().map(|it| it.to_bits()).collect();
    let bits = |it: &u64| log2(f64::from_bits(*it).abs() / half).max(0.0) as usize;
    let is_telling =
        distinct.len() > 3 && distinct.iter().map(bits).sum::<usize>() as f64 >= CHANCE_BITS;
    let pairs = counts.clone().flat_map(|a| counts.clone().map(move |b| (a, b)));
    let mut trials =
        pairs.filter(|_| is_telling).flat_map(|it| [(it, 1.0, ""), (it, 100.0, "100 * ")]);
    trials.find_map(|((a, b), scale, factor)| {
        let values = || a.values.iter().zip(&b.values).map(|(a, b)| scale * a / b);
        let mut gaps = values().zip(saved).map(|(value, saved)| (value - saved).abs());
        (gaps.clone().all(|it| it <= half) && gaps.any(|it| it > 1e-6 * half))
            .then(|| (format!("({factor}{} / {})", a.sql, b.sql), values().collect()))
    })
}
