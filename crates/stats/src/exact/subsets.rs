//! Counts the subsets of any reals whose sum is at most a bound, in bounded memory.

use rayon::prelude::*;

use super::EXACT_ROWS;

/// The most values whose subset sums are tabulated together: 2²² sums take 32 MiB.
const HALF: usize = 22;

/// `size` is `None` for subsets of every size, which needs at most [`EXACT_ROWS`] values.
pub fn count_at_most(mut values: Vec<f64>, size: Option<usize>, bound: f64) -> u64 {
    match size {
        Some(size) if values.len() > EXACT_ROWS => {
            values.sort_unstable_by(f64::total_cmp);
            few_of_many(&values, size, bound)
        }
        _ => meet_in_the_middle(&values, size, bound, HALF),
    }
}

/// Pairs the sorted subset sums of two halves, once for each subset of what fits in neither.
pub fn meet_in_the_middle(values: &[f64], size: Option<usize>, bound: f64, most: usize) -> u64 {
    let half = most.min(values.len() / 2);
    let (left, right) = values.split_at(half);
    let (right, rest) = right.split_at(most.min(right.len()));
    let (left, right) = rayon::join(|| sums_by_size(left, size), || sums_by_size(right, size));
    let mut pairings = Vec::new();
    for (rest_size, rest_sums) in sums_by_size(rest, size).into_iter().enumerate() {
        for (left_size, left) in left.iter().enumerate() {
            let wanted = size.unwrap_or(0).checked_sub(rest_size + left_size);
            if let Some(right) = wanted.and_then(|size| right.get(size)) {
                pairings.extend(rest_sums.iter().map(|rest| (left, right, bound - rest)));
            }
        }
    }
    pairings.into_par_iter().map(|(left, right, bound)| pairs_at_most(left, right, bound)).sum()
}

/// The sorted sums of the subsets of each size up to `size`, or one list of all for `None`.
fn sums_by_size(values: &[f64], size: Option<usize>) -> Vec<Vec<f64>> {
    let mut lists = vec![Vec::new(); 1 + size.unwrap_or(0).min(values.len())];
    lists[0].push(0.0);
    let step = usize::from(size.is_some());
    for &value in values {
        for size in (step..lists.len()).rev() {
            lists[size] = merged(&lists[size], &lists[size - step], value);
        }
    }
    lists
}

/// The sorted sums in `without`, and those in `with` once `value` is added to each.
fn merged(without: &[f64], with: &[f64], value: f64) -> Vec<f64> {
    let mut all = Vec::with_capacity(without.len() + with.len());
    let (mut i, mut j) = (0, 0);
    while i < without.len() && j < with.len() {
        let takes_first = without[i] <= with[j] + value;
        all.push(if takes_first { without[i] } else { with[j] + value });
        i += usize::from(takes_first);
        j += usize::from(!takes_first);
    }
    all.extend(&without[i..]);
    all.extend(with[j..].iter().map(|sum| sum + value));
    all
}

fn pairs_at_most(left: &[f64], right: &[f64], bound: f64) -> u64 {
    let (mut i, mut fitting, mut pairs) = (0, right.len(), 0);
    while i < left.len() && fitting > 0 {
        let fits = usize::from(left[i] + right[fitting - 1] <= bound);
        pairs += (fits * fitting) as u64;
        i += fits;
        fitting -= 1 - fits;
    }
    pairs
}

/// Counts subsets of `size` sorted values: enumerates all members but the last, and finds the last
/// by binary search.
pub fn few_of_many(sorted: &[f64], size: usize, bound: f64) -> u64 {
    if size == 1 {
        return sorted.partition_point(|&value| value <= bound) as u64;
    }
    let from = |first: usize| few_of_many(&sorted[first + 1..], size - 1, bound - sorted[first]);
    (0..sorted.len()).map(from).take_while(|&count| count > 0).sum()
}
