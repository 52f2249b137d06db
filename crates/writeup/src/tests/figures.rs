//! Figures as journals, typesetters and converters print them.

use super::{finds, listed, open};
use crate::{Names, Part, Quote, Reading, Slot, Vocabulary};
use retally_base::value::Scalar;

#[test]
fn a_power_of_ten_alone_is_a_figure() {
    finds(
        "a.md",
        &[
            (
                "p < 10⁻³, p < $10^{-3}$, p < 10^-3^, p = 10^(-3)",
                "p {}",
                "Less(0.001) Less(0.001) Less(0.001)",
            ),
            ("ran 10⁶ steps", "ran {} steps", "1000000"),
            ("ran 10² models", "ran {}² models", "10"),
            ("is 10^5 now", "is 10^{} now", "5"),
            ("(1.2 ± 0.3) × 10⁻⁵ a day", "{} a day", "RunsOn(× 10⁻⁵)"),
        ],
    );
}

#[test]
fn a_power_that_has_lost_its_height_is_in_doubt() {
    for run in [
        "1.21 × 10−11",
        "1.2 x 10-5",
        "1.2·10−5",
        "10−5",
        "10-5",
        "1.2 E-5",
        "10 −5",
        "10− 11",
        "10 ⁻⁵",
        "10-⁵",
        "10 ^ -5",
        "1.2 × 10 -15",
        "1.2⫻10⫺5",
    ] {
        let found = open("a.txt", format!("So p = {run} in all.")).unwrap();
        for quote in ["p = {}", "{} in all"] {
            let readings = super::readings(&found, quote, &Vocabulary::default());
            assert!(!readings.starts_with(char::is_numeric), "{run}, {quote}: {readings}");
        }
    }
    finds(
        "a.txt",
        &[("took 10–15 days, n = 10-20 days", "{} days", "15 20"), ("a 3 x 10 grid", "a {}", "3")],
    );
}

#[test]
fn a_raised_dot_is_a_decimal_point_unless_a_power_follows() {
    finds(
        "a.md",
        &[
            ("is 0·72, is 1,204·5, is 1·10⁻³, is 1·5·10⁻³", "is {}", "0.72 1204.5 0.001 0.0015"),
            ("CI 1·10–5·20", "CI {low}–{high}", "1.1 5.2"),
            ("p=·05, a ·5", "p={}", "0.05"),
        ],
    );
}

#[test]
fn a_comma_parts_degrees_of_freedom_and_a_pair_that_the_quote_spells() {
    finds(
        "a.md",
        &[
            ("F(2,117), F (2,117), F(2, 117)", "F({low}, {high})", "2 117 2 117 2 117"),
            ("F(2,1,204)", "F({low},{high})", "2 1204"),
            ("$F_{2,117}$ = 4", "F{low},{high} =", "2 117"),
            ("t(1,204)", "t({})", "1204"),
            ("in [100,200]", "[{low},{high}]", "100 200"),
            ("in (100,200)", "({low}, {high})", ""),
            ("on plan F 1,200 runs", "{} runs", "1200"),
        ],
    );
}

#[test]
fn mathematical_and_full_width_letters_are_the_plain_ones() {
    finds("a.md", &[("𝑝 = 0.01, 𝛽 = 𝟔𝟑.𝟓, N = １２", "p = {}, β = {}, 𝑁 = {}", "0.01 63.5 12")]);
}

#[test]
fn digits_that_have_drifted_apart_are_in_doubt() {
    for run in ["1 2 .25", "12 .25", "0. 25", "0.2 5", "1 2.25", "12 . 5", "0•25", "0⫻25"] {
        let (source, expected) = (format!("So z = {run}, in all."), format!("RunsOn({run})"));
        finds("a.txt", &[(&source, "z = {}", &expected), (&source, "{}, in all", &expected)]);
    }
    finds("a.txt", &[("n = 5. 25 left, n = 12 30 left, n = 5 0.93 left", "{} left", "25 30 0.93")]);
}

#[test]
fn an_unknown_symbol_never_leaves_a_figure_positive() {
    for sign in [
        "⫺",
        "\u{f02d}",
        "\u{fffd}",
        "\u{fffd} ",
        "\u{1}",
        "Ϫ",
        "À",
        "?",
        "âˆ’",
        "⁻",
        "˗",
        "➖",
        "▼",
        "―",
        "—",
        "-*",
    ] {
        let writeup = open("a.html", format!("The slope was {sign}0.12 overall.")).unwrap();
        for quote in ["{} overall", "was {} overall"] {
            let found = super::readings(&writeup, quote, &Vocabulary::default());
            assert!(
                found.starts_with("RunsOn") || found.starts_with("LooseDash"),
                "{sign}: {found}"
            );
        }
        assert_eq!(listed(&writeup), ["0.12"], "{sign}");
    }
    finds(
        "a.txt",
        &[(
            "≈1 m, ±2 m, €3 m, “4 m, then—5 m, ↑6 m, 🥇7 m\n\n\u{f0b7} 8 m",
            "{} m",
            "1 2 3 4 5 6 7 8",
        )],
    );
}

#[test]
fn a_minus_sign_survives_odd_spacing() {
    finds(
        "a.html",
        &[
            ("β&#8196;=&#8196;&#8197;−&#8197;0.12 overall", "β = {}", "-0.12"),
            ("It was−0.12 overall", "{} overall", "LooseDash(−0.12)"),
            ("with N−1 degrees", "N−{} degrees", "1"),
        ],
    );
}

#[test]
fn stars_are_text_unless_they_are_emphasis() {
    let text = |path, source| open(path, source).unwrap().text().to_string();
    assert_eq!(
        text("a.txt", "* is **1.5**, *so* 0.1** and 0.2 ***\n"),
        "is 1.5, so 0.1** and 0.2 ***"
    );
    assert_eq!(text("a.md", r"* is **1.5\***, 0.1** and $2^{**}$"), "is 1.5*, 0.1** and 2**");
    let stars = ["*", "**", ""].map(|stars| Scalar::Text(stars.into()));
    let vocabulary = Vocabulary { groups: Vec::new(), texts: Some(Names::new(&stars)) };
    let writeup = open("a.txt", "is 0.1* (a), is 0.1*** (a), is 0.1 (a)").unwrap();
    assert_eq!(
        super::readings(&writeup, "is 0.1{} (a)", &vocabulary),
        "Text(Some(0))(*) Text(None)(***) Text(Some(2))()"
    );
}

#[test]
fn stray_stars_hide_no_unit_and_no_comparison() {
    finds(
        "a.html",
        &[(
            "is 3**k, is 3* million, is &lt;**3",
            "is {}",
            "RunsOn(3**k) RunsOn(3* million) RunsOn(<**3)",
        )],
    );
}

#[test]
fn a_figure_knows_the_unit_after_it() {
    let writeup =
        open("a.md", "a 1%, a 2 per cent, a 3 million, a 4k, a 5 km, a 6 Models, a 7\n\n% b")
            .unwrap();
    let unit = |span: &std::ops::Range<usize>| match writeup.read_digits(span) {
        Reading::Figure(figure) => figure.unit.map(|unit| unit.scale),
        other => panic!("{other:?}"),
    };
    let scales: Vec<_> = writeup.figures().iter().map(|parts| unit(&parts[0])).collect();
    assert_eq!(scales, [Some(0.01), Some(0.01), Some(1e6), Some(1e3), None, None, None]);
}

#[test]
fn one_unit_serves_a_margin_or_a_range() {
    let text = "a 0.4 ± 0.1%, a 3–4 million, a 1 to 2 per cent, a 5 ± 1 kg, a 6 to %";
    let writeup = open("a.md", text).unwrap();
    let scale = |parts: &Vec<std::ops::Range<usize>>| match writeup.read_digits(&parts[0]) {
        Reading::Figure(figure) => figure.unit.map_or(1.0, |unit| unit.scale),
        other => panic!("{other:?}"),
    };
    let scales: Vec<_> = writeup.figures().iter().map(scale).collect();
    assert_eq!(scales, [0.01, 0.01, 1e6, 1e6, 0.01, 0.01, 1.0, 1.0, 1.0]);
}

#[test]
fn question_marks_hold_a_figures_place() {
    let writeup =
        open("a.md", "It is ??.? ± ?.? or -.???. Is it 5? Really?? See Table ??.").unwrap();
    assert_eq!(listed(&writeup), ["??.?", "?.?", "-.???", "5"]);
    finds("a.md", &[("is ??.?–??.?, n = ??", "is {low}–{high}, n = {}", "NaN NaN NaN")]);
}

#[test]
fn an_equals_sign_finds_a_bound_only_where_nothing_else_can_be_meant() {
    finds(
        "a.md",
        &[
            ("so p < .001", "p = {}", "Less(0.001)"),
            ("at p < .05, p = .2", "p = {}", "0.2"),
            ("p 3", "p = {}", ""),
        ],
    );
}

#[test]
fn a_number_after_a_month_is_a_day_only_if_it_counts_nothing() {
    let source = "In March 29 patients left. By May 12% had. On March 28 patients came, until June 3, \
                  and from July 4 to July 9 we rested, as on April 2nd and May 3-5, 2024.";
    assert_eq!(listed(&open("a.md", source).unwrap()), ["29", "12"]);
}

#[test]
fn a_template_takes_whole_cells() {
    const SECONDS: &[(&str, f64)] = &[("ms", 1e-3), ("µs", 1e-6), ("min", 60.0), ("s", 1.0)];
    const SCALED: &[(&str, f64)] = &[("", 1.0), ("k", 1e3), ("million", 1e6)];
    let (figure, words) = (Part::Figure(Slot::Value), |text: &str| Part::Literal(text.into()));
    let starred = [figure.clone(), Part::Stars, words(" ("), figure.clone(), words(")")];
    let spread = [figure.clone(), words(" ± "), figure.clone()];
    for (parts, cells, expected) in [
        (&starred[..], "-0.22**|(0.11)", Some("-0.22 2* 0.11")),
        (&starred, "0.2|(0.1)", Some("0.2 0* 0.1")),
        (&starred, "0.2|", None),
        (&spread, "52.3^a +/- 0.4†", Some("52.3 0.4")),
        (&spread, "52.3 ± 0.4 (5)", None),
        (&[Part::Measure(SECONDS)], "5ms", Some("5×0.001")),
        (&[Part::Measure(SECONDS)], "2 μs", Some("2×0.000001")),
        (&[Part::Measure(SECONDS)], "2", None),
        (&[Part::Measure(SCALED)], "3 million", Some("3×1000000")),
        (&[Part::Measure(SCALED)], "415", Some("415")),
        (&[words("p = "), figure.clone()], "p < .001", Some("0.001")),
        (std::slice::from_ref(&figure), "- 1.5", None),
    ] {
        let writeup = open("a.html", format!("<p>–<p>{}", cells.replace('|', "<p>"))).unwrap();
        let spans: Vec<_> = writeup.blocks().skip(1).map(|(span, _)| span).collect();
        let said = |(_, span, reading): (Slot, std::ops::Range<usize>, Reading)| match reading {
            Reading::Figure(figure) => {
                assert_eq!(figure.text, writeup.excerpt(span));
                figure.value.to_string()
                    + &figure.unit.map_or(String::new(), |unit| format!("×{}", unit.scale))
            }
            Reading::Stars(count) => format!("{count}*"),
            other => format!("{other:?}"),
        };
        let found = writeup.template(&Quote::of_parts("", parts.to_vec())).fit(&spans);
        let found =
            found.map(|found| found.figures.into_iter().map(said).collect::<Vec<_>>().join(" "));
        assert_eq!(found.as_deref(), expected, "{cells}");
    }
}
