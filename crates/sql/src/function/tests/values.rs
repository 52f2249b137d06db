//! Published figures and hand calculations, most of them on data that is hard for floats.

use Value::{Integer, Real};

use super::*;

#[track_caller]
fn assert_near(found: Computed, expected: f64, tolerance: f64) {
    let found = found.unwrap().number().unwrap();
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} for {expected}");
}

/// Longley (1967), as in NIST's Statistical Reference Datasets: employment, then six predictors.
const LONGLEY: [[f64; 7]; 16] = [
    [60323.0, 83.0, 234289.0, 2356.0, 1590.0, 107608.0, 1947.0],
    [61122.0, 88.5, 259426.0, 2325.0, 1456.0, 108632.0, 1948.0],
    [60171.0, 88.2, 258054.0, 3682.0, 1616.0, 109773.0, 1949.0],
    [61187.0, 89.5, 284599.0, 3351.0, 1650.0, 110929.0, 1950.0],
    [63221.0, 96.2, 328975.0, 2099.0, 3099.0, 112075.0, 1951.0],
    [63639.0, 98.1, 346999.0, 1932.0, 3594.0, 113270.0, 1952.0],
    [64989.0, 99.0, 365385.0, 1870.0, 3547.0, 115094.0, 1953.0],
    [63761.0, 100.0, 363112.0, 3578.0, 3350.0, 116219.0, 1954.0],
    [66019.0, 101.2, 397469.0, 2904.0, 3048.0, 117388.0, 1955.0],
    [67857.0, 104.6, 419180.0, 2822.0, 2857.0, 118734.0, 1956.0],
    [68169.0, 108.4, 442769.0, 2936.0, 2798.0, 120445.0, 1957.0],
    [66513.0, 110.8, 444546.0, 4681.0, 2637.0, 121950.0, 1958.0],
    [68655.0, 112.6, 482704.0, 3813.0, 2552.0, 123366.0, 1959.0],
    [69564.0, 114.2, 502601.0, 3931.0, 2514.0, 125368.0, 1960.0],
    [69331.0, 115.7, 518173.0, 4806.0, 2572.0, 127852.0, 1961.0],
    [70551.0, 116.9, 554894.0, 4007.0, 2827.0, 130081.0, 1962.0],
];

/// NIST's certified coefficients and standard errors.
const CERTIFIED: [(f64, f64); 7] = [
    (-3482258.63459582, 890420.383607373),
    (15.0618722713733, 84.9149257747669),
    (-0.0358191792925910, 0.0334910077722432),
    (-2.02022980381683, 0.488399681651699),
    (-1.03322686717359, 0.214274163161675),
    (-0.0511041056535807, 0.226073200069370),
    (1829.15146461355, 455.478499142212),
];

#[test]
fn longley_holds_to_eleven_digits() {
    let data = [reals(&LONGLEY.map(|row| row[0])), vectors(&LONGLEY.map(|[_, x @ ..]| x))];
    for (i, (coefficient, standard_error)) in (0..).zip(CERTIFIED) {
        assert_near(compute("ols", &data, &[Integer(i)]), coefficient, 1e-11);
        assert_near(compute("ols_se", &data, &[Integer(i)]), standard_error, 1e-11);
    }
    assert_near(compute("r_squared", &data, &[]), 0.995479004577296, 1e-13);
}

#[test]
fn a_logit_on_one_flag_is_the_log_odds_ratio() {
    // By hand: odds of 1/2 and of 3/1, and Woolf's variance 1/1 + 1/2 + 1/3 + 1/1.
    let data = [integers(&[1, 0, 0, 1, 1, 1, 0]), integers(&[0, 0, 0, 1, 1, 1, 1])];
    assert_near(compute("logit", &data, &[Integer(0)]), 0.5_f64.ln(), 1e-14);
    assert_near(compute("logit", &data, &[Integer(1)]), 6_f64.ln(), 1e-14);
    assert_near(compute("logit_se", &data, &[Integer(1)]), (17.0_f64 / 6.0).sqrt(), 1e-14);
}

#[test]
fn strengths_along_a_chain_are_its_log_odds() {
    // By hand: p scores 1.5 to 0.5 against q, who draws with r. So p leads both by ln 3.
    let data = [texts("p q r"), texts("q p q"), reals(&[1.0, 0.5, 0.5])];
    assert_near(compute("bradley_terry", &data, &[text("p")]), 3_f64.ln() * 2.0 / 3.0, 1e-14);
    assert_near(compute("bradley_terry", &data, &[text("r")]), -3_f64.ln() / 3.0, 1e-14);
}

#[test]
fn integers_stay_exact_past_two_to_the_53() {
    let big = 1 << 60;
    let data = [integers(&[big + 1, big + 2, big + 3])];
    assert_eq!(compute("sum", &data, &[]), Ok(Integer(3 * big + 6)));
    assert_eq!(compute("min", &data, &[]), Ok(Integer(big + 1)));
    assert_eq!(compute("variance", &data, &[]), Ok(Real(1.0)));
    assert_eq!(compute("count_distinct", &data, &[]), Ok(Integer(3)));
    assert_eq!(compute("avg", &[integers(&[big + 1, -big])], &[]), Ok(Real(0.5)));
    assert_eq!(call("mod", &[Integer(big + 1), Integer(2)]), Ok(Integer(1)));
    // Python: math.comb(66, 33), and float(math.comb(1000, 500)).
    assert_eq!(call("choose", &[Integer(66), Real(33.0)]), Ok(Integer(7_219_428_434_016_265_740)));
    assert_near(call("choose", &[Integer(1000), Integer(500)]), 2.7028824094543655e299, 1e-13);
}

#[test]
fn a_correlation_survives_offsets_and_scales() {
    // By hand: deviations (-1, 0, 1) and (-1, 1, 0).
    let data = [reals(&[1e15, 1e15 + 1.0, 1e15 + 2.0]), reals(&[1e-200, 3e-200, 2e-200])];
    assert_near(compute("pearson", &data, &[]), 0.5, 1e-15);
}

#[test]
fn survival_of_exactly_a_half_is_the_median_despite_rounding() {
    for rows in (2..200).step_by(2) {
        let data = [integers(&Vec::from_iter(1..=rows)), integers(&vec![1; rows as usize])];
        assert_eq!(compute("median_survival", &data, &[]), Ok(Real(rows as f64 / 2.0)));
    }
}

#[test]
fn classes_match_by_value_and_an_empty_ratio_is_noted() {
    // By hand: precisions of 1, 1 and 0 / 1, and recalls of 1, 1 / 2 and 0 / 0.
    let data = [integers(&[5, 7, 7]), reals(&[5.0, 7.0, 9.0])];
    assert_eq!(noted("precision", &data, &[text("macro")]), (Ok(Real(2.0 / 3.0)), vec![]));
    let (recall, notes) = noted("recall", &data, &[text("macro")]);
    assert_eq!((recall, notes.len()), (Ok(Real(0.5)), 1));
    assert_eq!(compute("cohen_kappa", &[texts("b a"), texts("a b")], &[]), Ok(Real(-1.0)));
}

#[test]
fn ties_follow_their_rule_and_are_noted_when_they_matter() {
    let scores = [2.0, 3.0, 2.0, f64::NEG_INFINITY, 2.0, 2.0];
    for (rule, rank) in [("first", 3), ("last", 4), ("best", 2), ("worst", 5)] {
        assert_eq!(call("rank_of", &[vector(&scores), Integer(2), text(rule)]), Ok(Integer(rank)));
    }
    let notes = |k| noted("top_k", &[vectors(&[scores]), integers(&[2])], &[Integer(k)]).1.len();
    assert_eq!([1, 2, 4, 5].map(notes), [0, 1, 1, 0]);
}

#[test]
fn a_loss_near_zero_keeps_its_digits() {
    assert_near(call("nll_logits", &[vector(&[1e4, 9950.0]), Integer(0)]), (-50_f64).exp(), 1e-14);
}

#[test]
fn times_are_utc_unless_they_carry_an_offset() {
    // GNU date: `date -u -d 2024-02-29 +%s`.
    assert_eq!(call("epoch", &[text("2024-02-29")]), Ok(Integer(1_709_164_800)));
    assert_eq!(call("epoch", &[text("1969-12-31 23:59:59.5")]), Ok(Real(-0.5)));
    let (start, end) = (text("2024-03-31T01:30+01:00"), text("2024-03-31T03:00:00Z"));
    assert_eq!(call("hours", &[start, end]), Ok(Real(2.5)));
}
