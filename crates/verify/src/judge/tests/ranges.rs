//! Intervals, and results that chance or rounding leaves open.

use super::*;

fn banded() -> Bounds {
    let bands = Bands { low: [0.7, 1.3], high: [2.6, 3.4], se: [0.2, 0.3] };
    Bounds { bands: Some(bands), ..bounds(1.0, 3.0) }
}

#[track_caller]
fn expect(bounds: Bounds, cases: &[(Slot, &str, Status)]) {
    for &(part, figure, status) in cases {
        let entry = Case::within(bounds.clone(), "").quoting(part, figure).entry();
        assert_eq!(entry.checks[0].status, status, "{part} {figure}");
    }
}

#[test]
fn each_part_of_an_interval_is_judged_against_its_own_result() {
    expect(
        bounds(1.0, 4.0),
        &[
            (Slot::Low, "1.0", Confirmed),
            (Slot::Low, "4.0", Refuted),
            (Slot::High, "4.0", Confirmed),
            (Slot::Se, "0.25", Confirmed),
            (Slot::Margin, "1.5", Confirmed),
            (Slot::Margin, "3.0", Refuted),
            (Slot::Level, "95", Confirmed),
            (Slot::Level, "0.95", Refuted),
        ],
    );
    let case = |claim| Case::within(bounds(1.0, 4.0), claim).entry();
    assert_eq!(case("reported_interval = [1, '4.0']\nreported_se = 0.25").status, Confirmed);
    assert_eq!(
        case("reported_se = 0.5").message,
        "c.toml:12: standard error reported 0.5, recomputed 0.25"
    );
    assert_eq!(case("reported_interval = [1, 5]").status, Refuted);
}

#[test]
fn a_level_can_refute_but_confirms_nothing_and_takes_no_tolerance() {
    let level = |figure| Case::within(banded(), "tolerance = 1").quoting(Slot::Level, figure);
    assert_eq!([level("95").status(), level("90").status()], [Computed, Refuted]);
}

#[test]
fn unknown_draws_make_a_figure_consistent_at_best() {
    // The margin is 1 ± √(0.3² + 0.4²) / 2, so 0.75 to 1.25.
    expect(
        banded(),
        &[
            (Slot::Value, "2", Confirmed),
            (Slot::Low, "1.000", Consistent),
            (Slot::Low, "1.299", Consistent),
            (Slot::Low, "1.301", Refuted),
            (Slot::Low, "0.699", Refuted),
            (Slot::Low, ">1.2", Consistent),
            (Slot::Low, "<0.8", Consistent),
            (Slot::Low, "<0.7", Refuted),
            (Slot::High, "3.39", Consistent),
            (Slot::High, "1.00", Refuted),
            (Slot::Se, "0.29", Consistent),
            (Slot::Se, "0.31", Refuted),
            (Slot::Margin, "1.249", Consistent),
            (Slot::Margin, "1.251", Refuted),
            (Slot::Margin, "0.751", Consistent),
            (Slot::Margin, "0.749", Refuted),
        ],
    );
    let check =
        |figure| Case::within(banded(), "percent = true").quoting(Slot::Low, figure).entry();
    assert_eq!(check("120").checks[0].range, Some([70.0, 130.0]));
    assert!(check("120").message.ends_with("within 70 to 130, where 99.9% of runs would put it"));
    assert!(check("140").message.contains("outside 70 to 130"));
}

#[test]
fn a_figure_outside_a_band_holds_if_its_rounding_reaches_in() {
    let sampled = |reported| {
        let estimate = Estimate { sampled: Some([0.0412, 0.0588]), ..estimate(Scalar::Real(0.05)) };
        Case::of(estimate, &format!("reported = {reported}")).entry()
    };
    let statuses = ["0.05", "'0.04'", "'0.06'", "'0.040'", "0.06"].map(|said| sampled(said).status);
    assert_eq!(statuses, [Consistent, Consistent, Consistent, Refuted, Refuted]);
    assert!(sampled("0.05").message.contains("within 0.0412 to 0.0588"));
    let conclusion = Estimate { sampled: Some([0.0, 1.0]), ..estimate(Scalar::Boolean(true)) };
    assert_eq!(Case::of(conclusion, "reported = true").status(), Consistent);
}

#[test]
fn ties_leave_a_range_around_an_end_that_can_still_be_confirmed() {
    // The width lies between 3 − 1.2 and 3.4 − 1.
    expect(
        Bounds { ties: Some([[1.0, 1.2], [3.0, 3.4]]), ..bounds(1.0, 3.0) },
        &[
            (Slot::Low, "1.00", Confirmed),
            (Slot::Low, "1.15", Consistent),
            (Slot::Low, "1.25", Refuted),
            (Slot::High, "3.35", Consistent),
            (Slot::Se, "1.1", Refuted),
            (Slot::Margin, "0.91", Consistent),
            (Slot::Margin, "0.89", Refuted),
            (Slot::Margin, "1.19", Consistent),
            (Slot::Margin, "1.21", Refuted),
        ],
    );
}

#[test]
fn a_figure_that_only_rounded_inputs_explain_is_consistent() {
    let rounded = |value, rounding, claim: &str| {
        let interval = Some(bounds(1.0, 3.0));
        Case::of(Estimate { rounding: Some(rounding), interval, ..estimate(value) }, claim)
    };
    let hours = |claim| rounded(Scalar::Real(131.9), Ok([131.65, 132.15]), claim).entry();
    let plain = hours("reported = '131.9'");
    assert_eq!((plain.status, plain.checks[0].range), (Confirmed, None));
    let explained = hours("reported = '132.1'");
    assert_eq!(explained.status, Consistent);
    assert!(
        explained.message.ends_with("within 131.65 to 132.15, what the inputs' rounding allows")
    );
    assert_eq!(hours("reported = '132.3'").status, Refuted);
    assert!(hours("interval = 'i'\nreported_se = 9").message.contains("no sound range"));
    let level = rounded(Scalar::Real(1.0), Ok([0.0, 2.0]), "").quoting(Slot::Level, "80");
    assert_eq!(level.entry().checks[0].message, None);

    let unbounded = |claim| rounded(Scalar::Real(1.0), Err("a rank".into()), claim).entry();
    assert_eq!(unbounded("reported = 1").checks[0].message, None);
    assert!(unbounded("reported = 7").message.ends_with("no sound range can be had: a rank"));

    let conclusion = |range| rounded(Scalar::Boolean(false), Ok(range), "reported = true").entry();
    assert_eq!(conclusion([0.0, 0.0]).status, Refuted);
    let open = conclusion([0.0, 1.0]);
    assert_eq!((open.status, open.checks[0].range), (Consistent, Some([0.0, 1.0])));
    assert_eq!(open.checks[0].recomputed.as_deref(), Some("false"));
}

#[test]
fn a_figure_that_only_fewer_resamples_would_explain_asks_how_many_there_were() {
    let few = Bands { low: [0.4, 1.6], high: [2.2, 3.8], se: [0.1, 0.4] };
    let cases =
        [(Slot::Low, "1.2", Consistent), (Slot::Low, "1.5", Error), (Slot::Low, "1.8", Refuted)];
    expect(Bounds { bands_if_few: Some(few), ..banded() }, &cases);
}
