//! One figure against one exact result.

use proptest::prelude::*;

use super::*;

#[track_caller]
fn expect(cases: &[(f64, &str, Status)]) {
    for &(value, keys, status) in cases {
        let claim = format!("reported = {}", keys.replace("; ", "\n"));
        assert_eq!(Case::real(value, &claim).status(), status, "{value} against {keys}");
    }
}

#[test]
fn a_bare_number_must_lie_within_the_tolerance() {
    expect(&[
        (0.125, "0.125", Confirmed),
        (0.125, "0.13", Refuted),
        (0.125, "0", Refuted),
        (1000.0, "1000.0000000009", Confirmed),
        (1000.0, "1000.0000000011", Refuted),
        (0.0, "1e-300", Refuted),
        (1.0, "1.1; tolerance = 0.1", Confirmed),
        (1.0, "1.100001; tolerance = 0.1", Refuted),
        (1.0, "0.899999; tolerance = 0.1", Refuted),
        (-200.0, "-202; tolerance = { relative = 0.01 }", Confirmed),
        (-200.0, "-202.01; tolerance = { relative = 0.01 }", Refuted),
        (0.1 + 0.2, "0.3; tolerance = 0", Refuted),
    ]);
}

#[test]
fn the_claims_tolerance_overrides_the_contracts_and_only_it_helps_a_printed_figure() {
    let loose = |claim| Case::real(1.0, claim).under("tolerance = 0.5").entry();
    assert_eq!(loose("reported = 1.4").status, Confirmed);
    assert!(!loose("reported = 1.4").checks[0].by_tolerance);
    assert_eq!(loose("reported = 1.4\ntolerance = 0.1").status, Refuted);
    assert_eq!(loose("reported = '1.4'").status, Refuted);
    let helped = loose("reported = '1.4'\ntolerance = 0.35");
    assert_eq!((helped.status, helped.checks[0].by_tolerance), (Confirmed, true));
    assert!(!loose("reported = '1.0'\ntolerance = 0.35").checks[0].by_tolerance);
    let beyond = loose("reported = '1.4'\ntolerance = 0.34");
    assert_eq!((beyond.status, beyond.checks[0].by_tolerance), (Refuted, false));
}

#[test]
fn a_string_is_judged_as_printed() {
    expect(&[
        (0.125, "'0.13'", Confirmed),
        (0.125, "'0.12'", Confirmed),
        (0.12499999, "'0.13'", Refuted),
        (0.125, "'0.130'", Refuted),
        (-0.125, "'−0.13'", Confirmed),
        (0.125, "'1.25e-1'", Confirmed),
        (12863.4, "'12,863'", Confirmed),
        (12863.6, "'12,863'", Refuted),
        (4.0 + 1e-15, "'four'", Confirmed),
        // Half a unit is 5e-4, and 1e-12 of the value is 1e-9 more.
        (1000.0005000009, "'1000.000'", Confirmed),
        (1000.0005000011, "'1000.000'", Refuted),
        (4.001, "'four'", Refuted),
        (4.001, "'four'; tolerance = 1", Refuted),
    ]);
    assert_eq!(Case::real(1.25, "reported = '1,25'").under("decimal = ','").status(), Confirmed);
}

#[test]
fn a_comparison_holds_when_it_is_true_whatever_the_tolerance() {
    expect(&[
        (0.05, "'<0.05'", Refuted),
        (0.05, "'≤0.05'", Confirmed),
        (0.0501, "'≤0.05'; tolerance = 1", Refuted),
        (0.0, "'<0.05'", Confirmed),
        (0.07, "'>7%'", Refuted),
        (0.07, "'≥7%'", Confirmed),
    ]);
    let check = &Case::real(0.05, "reported = '<-0.05'").entry().checks[0];
    assert_eq!((check.difference, &check.message), (None, &None));
}

#[test]
fn hundredths_are_applied_once_and_the_tolerance_stays_in_the_values_units() {
    expect(&[
        (0.523, "'52.3%'", Confirmed),
        (0.523, "'52.3'; percent = true", Confirmed),
        (0.523, "'52.3%'; percent = true", Confirmed),
        (0.523, "'0.523'; percent = true", Refuted),
        (0.07, "7; percent = true; tolerance = 0", Confirmed),
        (7.0, "7; percent = true", Refuted),
        (0.5, "50.9; percent = true; tolerance = 0.01", Confirmed),
        (0.5, "51.1; percent = true; tolerance = 0.01", Refuted),
        (1e308, "1; percent = true", Error),
    ]);
    assert_eq!(Case::real(52.0, "").quoting(Slot::Value, "52%").status(), Confirmed);
    let check = &Case::real(0.5, "reported = 60\npercent = true").entry().checks[0];
    assert_eq!((check.exact, check.difference), (Some(50.0), Some(10.0)));
    assert_eq!(check.recomputed.as_deref(), Some("50"));
}

#[test]
fn whole_numbers_past_two_to_the_53_are_told_apart() {
    let exact = |value, reported: &str| {
        Case::of(estimate(value), &format!("reported = {reported}\ntolerance = 0")).entry()
    };
    let odd = || Scalar::Integer((1 << 53) + 1);
    assert_eq!(exact(odd(), "9007199254740993").status, Confirmed);
    assert_eq!(exact(odd(), "9007199254740992").checks[0].difference, Some(-1.0));
    assert_eq!(exact(odd(), "9007199254740992").checks[0].recomputed, Some(odd().to_string()));
    assert_eq!(exact(odd(), "9007199254740992.0").status, Refuted);
    assert_eq!(exact(Scalar::Real(2f64.powi(53)), "9007199254740993").status, Refuted);
    assert_eq!(exact(Scalar::Integer(i64::MIN), "9223372036854775807").status, Refuted);
    assert_eq!(exact(Scalar::Real(1e300), "2e300").status, Refuted);
    assert_eq!(exact(Scalar::Real(1e308), "-1e308").checks[0].difference, None);
}

#[test]
fn conclusions_are_right_or_wrong() {
    for (value, reported, status) in [
        (Scalar::Boolean(true), "true", Confirmed),
        (Scalar::Boolean(false), "true", Refuted),
        (Scalar::Boolean(true), "1", Confirmed),
        (Scalar::Boolean(true), "0\ntolerance = 5", Refuted),
        (Scalar::Boolean(true), "'TRUE'", Confirmed),
        (Scalar::Integer(0), "false", Confirmed),
        (Scalar::Real(0.99), "true\ntolerance = 0.5", Refuted),
        (text("pass"), "'pass'", Confirmed),
        (text("pass"), "'Pass'", Refuted),
        (text("1.0"), "'1'", Refuted),
        (text("1"), "1", Error),
        (text("true"), "true", Error),
        (Scalar::Integer(1), "'pass'", Error),
        (Scalar::Integer(1), "'1/1'", Error),
    ] {
        let case = Case::of(estimate(value.clone()), &format!("reported = {reported}"));
        assert_eq!(case.status(), status, "{value:?} against {reported}");
    }
    let wrong = Case::of(estimate(text("fail")), "reported = 'pass'").entry();
    assert_eq!(wrong.message, "c.toml:11: reported pass, recomputed fail");
    let mistyped = Case::of(estimate(text("1")), "reported = 1").entry();
    assert!(mistyped.message.ends_with("the value is text, and this is not"));
}

#[test]
fn what_is_not_a_finite_number_is_an_error() {
    for number in [f64::NAN, f64::INFINITY] {
        let said = Said::Exact(Scalar::Real(number));
        assert_eq!(Case::real(1.0, "").saying(About::Group(0), Slot::Value, said).status(), Error);
        assert_eq!(Case::real(number, "reported = '>0'").status(), Error);
        let sampled = Estimate { sampled: Some([0.0, number]), ..estimate(Scalar::Real(1.0)) };
        assert_eq!(Case::of(sampled, "reported = 5").status(), Error);
    }
    let said = Said::Exact(text("1"));
    assert_eq!(Case::real(1.0, "").saying(About::Group(0), Slot::Value, said).status(), Error);
    assert_eq!(Case::real(1.0, "").quoting(Slot::Low, "1").status(), Error);
}

#[test]
fn a_likely_cause_is_named_and_no_other() {
    for (value, keys, cause) in [
        (0.125, "0.13", "it would hold as printed: write a rounded figure as a string, \"0.13\""),
        (0.125, "0.130", ""),
        (0.125, "'-0.13'", "it has the other sign"),
        (0.125, "-0.13", "it has the other sign"),
        (1.0, "'-1.4'\ntolerance = 0.4", "it has the other sign"),
        (
            0.125,
            "'12.5'",
            "it is a factor of 100 too large: if it is in per cent, set `percent = true`",
        ),
        (0.125, "'1250%'", "it is a factor of 100 too large"),
        (12.5, "'12.5%'", "it is a factor of 100 too small: it was read as per cent"),
        (12.5, "'0.125'", "it is a factor of 100 too small"),
        (0.1289, "'0.12'", "it looks truncated, not rounded"),
        (-0.1251, "'-0.12'", "it looks truncated, not rounded"),
        (0.13, "'0.12'", ""),
        (-0.1289, "'0.12'", ""),
        (0.1446, "'0.15'", "it looks rounded twice"),
        (0.1444, "'0.15'", ""),
        (-0.1446, "'0.15'", ""),
        (0.3, "'0.00'", ""),
        (5.0, "'four'", ""),
    ] {
        let entry = Case::real(value, &format!("reported = {keys}")).entry();
        assert_eq!(entry.status, Refuted, "{keys}");
        assert_eq!(entry.checks[0].message.as_deref().unwrap_or(""), cause, "{value}, {keys}");
        assert_eq!(entry.checks[0].mistakes_percent(), cause.contains("per cent"), "{keys}");
    }
    let swapped = Case::within(bounds(0.01, 0.03), "percent = true").quoting(Slot::Low, "3.0");
    assert!(
        swapped.entry().message.ends_with("recomputed 1.0; it is the other end of the interval")
    );
}

#[test]
fn a_claim_takes_its_worst_figure_and_the_first_of_those() {
    let case = || Case::real(2.0, "reported = 2").quoting(Slot::Value, "2.0");
    let sound = case().entry();
    assert_eq!((sound.status, sound.message.as_str(), sound.checks.len()), (Confirmed, "", 2));
    let stale = case().quoting(Slot::Value, "7.0").quoting(Slot::Value, "8.0").entry();
    assert_eq!((stale.status, &*stale.message), (Refuted, "post.md: reported 7.0, recomputed 2.0"));
    let lost = Said::Halted(Halt::Error("matches nowhere".into()));
    let both = case().quoting(Slot::Value, "7").saying(About::Claim, Slot::Value, lost);
    assert_eq!(both.status(), Error);
    assert_eq!(Case::real(2.0, "").status(), Computed);
}

#[test]
fn a_figure_in_the_contract_is_anchored_to_its_own_bytes() {
    let case = Case::real(2.0, "reported = '2.0'");
    let source = case.contract().source;
    let Some(Anchor::Contract(span)) = case.entry().checks.remove(0).place.anchor else { panic!() };
    assert_eq!(&source.text[span], "'2.0'");
}

#[test]
fn places_and_roundings_read_well() {
    let place = Place { file: "f".into(), ..Place::default() };
    assert_eq!(Place { page: Some(2), ..place.clone() }.to_string(), "f, page 2");
    assert_eq!(Place { row: Some(2), ..place }.to_string(), "f, row 2");
    assert_eq!([shown_path("../a/b.csv"), shown_path("/a/b.csv")], ["../a/b.csv", "b.csv"]);
    let rounded = [(3.27182, 0.05), (-271.828, 30.0), (0.0, 0.0), (0.1 + 0.2, 0.0), (0.0, 1.0)];
    let expected = ["3.2718", "-271.8", "0", "0.30000000000000004", "0"];
    assert_eq!(rounded.map(|(value, scale)| beside(value, scale)), expected);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_rounded_value_holds_and_two_units_off_does_not(value in -1e4..1e4, decimals in 0..7usize) {
        let judged = |said: f64| Case::real(value, &format!("reported = '{said:.decimals$}'")).status();
        let unit = 10f64.powi(-(decimals as i32));
        prop_assert_eq!(judged(value), Confirmed);
        prop_assert_eq!([judged(value + 2.0 * unit), judged(value - 2.0 * unit)], [Refuted; 2]);
    }
}
