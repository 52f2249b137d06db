use proptest::prelude::*;

use super::Alternative::*;
use super::*;
use crate::seeded;

/// The definition: the sum of every subset of the size.
fn listed(values: &[f64], size: Option<usize>) -> Vec<f64> {
    let masks = 0..1_u32 << values.len();
    let sum_of = |mask: u32| (0..values.len()).map(|i| values[i] * f64::from(mask >> i & 1)).sum();
    masks
        .filter(|mask| size.is_none_or(|size| mask.count_ones() as usize == size))
        .map(sum_of)
        .collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_way_of_counting_agrees_with_listing(
        whole in prop::collection::vec(prop_oneof![0..4_i128, 0..40_i128, 900..999_i128], 2..11),
        size in prop::option::of(1..10_usize),
        pick: prop::sample::Index,
    ) {
        let size = size.map(|size| size.min(whole.len() - 1));
        let mut values: Vec<f64> = whole.iter().map(|&value| value as f64).collect();
        let sums = listed(&values, size);
        let bound = *pick.get(&sums);
        let at_most = sums.iter().filter(|&&sum| sum <= bound).count() as u64;
        for most in [2, 22] {
            prop_assert_eq!(subsets::meet_in_the_middle(&values, size, bound, most), at_most);
        }
        if let Some(size) = size {
            values.sort_by(f64::total_cmp);
            prop_assert_eq!(subsets::few_of_many(&values, size, bound), at_most);
        }
        let above = recurrence::share_at_least(whole, size, bound as i128 + 1, 1e9).unwrap();
        let found = above * sums.len() as f64;
        prop_assert!((found - (sums.len() as u64 - at_most) as f64).abs() < 1e-11, "{found}");
    }
}

fn repeated<T: Clone>(runs: &[(T, usize)]) -> Vec<T> {
    runs.iter().flat_map(|(value, rows)| vec![value.clone(); *rows]).collect()
}

#[track_caller]
fn assert_close(found: Result<f64, TooLarge>, expected: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < 1e-12, "{found:?} for {expected}");
}

#[test]
fn right_or_wrong_on_many_rows_is_accurate_in_a_far_tail() {
    // In Python's exact integers: sum(comb(40000, i) for i in range(23000, 40001)) / 2**40000.
    let differences = repeated(&[(1.0, 23_000), (-1.0, 17_000), (0.0, 60_000)]);
    assert_close(sign_flip_p(&differences, Greater), 1.0398033083548646e-198);
    // Likewise comb(52000, i) * comb(48000, 50000 - i) from 28000 up, over comb(100000, 50000).
    let values = repeated(&[(1.0, 28_000), (0.0, 22_000), (1.0, 24_000), (0.0, 26_000)]);
    let in_group = repeated(&[(true, 50_000), (false, 50_000)]);
    assert_close(permutation_p(&values, &in_group, Greater), 8.310735579550625e-142);
}

#[test]
fn the_most_extreme_assignment_counts_itself() {
    // By hand: one assignment in 2⁸⁰, and one in 60 choose 30.
    let values: Vec<f64> = (1..=80).map(f64::from).collect();
    assert_close(sign_flip_p(&values, Greater), 0.5_f64.powi(80));
    let in_group = repeated(&[(true, 30), (false, 30)]);
    assert_close(permutation_p(&values[..60], &in_group, Less), 1.0 / 118_264_581_564_861_424.0);
    assert_eq!(permutation_p(&values[..60], &in_group, Greater), Ok(1.0));
}

#[test]
fn sums_that_differ_only_by_rounding_are_tied() {
    // By hand: of the six pairs, 0.1 + 0.2 is reached by itself, 0.3 + 0 and two larger sums.
    let p = permutation_p(&[0.1, 0.2, 0.3, 0.0], &[true, true, false, false], Greater);
    assert_eq!(p, Ok(4.0 / 6.0));
}

#[test]
fn constant_data_is_never_significant() {
    for alternative in [Less, Greater, TwoSided, Absolute] {
        assert_eq!(permutation_p(&[0.1; 3], &[true, false, true], alternative), Ok(1.0));
        assert_eq!(sign_flip_p(&[0.0; 70], alternative), Ok(1.0));
    }
}

#[test]
fn the_limit_counts_rows_or_assignments() {
    let values: Vec<f64> = (0..60).map(|row| f64::from(row) + 0.5).collect();
    let first = |members: usize| repeated(&[(true, members), (false, 60 - members)]);
    assert_eq!(permutation_p(&values, &first(7), Less), Ok(1.0 / 386_206_920.0));
    assert_eq!(permutation_p(&values, &first(8), Less), Err(TooLarge::Assignments));
    assert_eq!(sign_flip_p(&values[..51], Less), Err(TooLarge::Assignments));
    let vast: Vec<f64> = (0..60).map(|row| 1e12 * f64::from(row) + 1.0).collect();
    assert_eq!(sign_flip_p(&vast, Greater), Err(TooLarge::Sums));
}
