//! siunitx and numprint. The digits of `\num` are those of siunitx 3.2, read with `pdftotext`.

use super::{finds, open};
use crate::{Writeup, spliced};

#[test]
fn a_number_has_the_digits_that_siunitx_prints() {
    let places = |count| format!("round-mode=places, round-precision={count}");
    let figures = |count| format!("round-mode=figures, round-precision={count}");
    for (options, typed, expected) in [
        (String::new(), "1,809", "1.809"),
        (String::new(), "12 345.6", "12345.6"),
        (String::new(), "-1.2d-4", "-1.2e-4"),
        (String::new(), "<0.001", "<0.001"),
        (String::new(), "1.23(4)", "1.23(4)"),
        (String::new(), "1.2 +- 0.1 e3", "1.2e3 ± 0.1e3"),
        ("separate-uncertainty".into(), "1.23(4)", "1.23 ± 0.04"),
        ("input-ignore={,}, input-decimal-markers={.}".into(), "1,809.5", "1809.5"),
        ("parse-numbers=false".into(), "1,809", "1,809"),
        (places(1), "52.35", "52.4"),
        (places(1), "99.96", "100.0"),
        (places(2), "52", "52.00"),
        (places(2), "-0.004", "0.00"),
        (places(2), "0.005", "0.01"),
        (places(0), "0.5", "1"),
        (places(1), "1.234(5)", "1.234(5)"),
        (places(2) + ", round-pad=false", "1.5", "1.5"),
        (places(1) + ", round-half=even", "0.25", "0.2"),
        (places(2) + ", round-minimum=0.01", "0.004", "<0.01"),
        (figures(2), "1234", "1200"),
        (figures(2), "0.01996", "0.020"),
        (figures(3), "1.5", "1.50"),
        (figures(2) + ", exponent-mode=scientific", "0.000996", "1.0e-3"),
        ("exponent-mode=engineering".into(), "12345", "12.345e3"),
        ("exponent-mode=fixed, fixed-exponent=3, drop-exponent".into(), "12345", "12.345"),
        (
            "round-mode=uncertainty, round-precision=1, separate-uncertainty".into(),
            "1.234(26)",
            "1.23 ± 0.03",
        ),
        ("minimum-decimal-digits=2".into(), "1.5", "1.50"),
        ("drop-zero-decimal".into(), "2.00", "2"),
    ] {
        let source = format!(r"\num[{options}]{{{typed}}}");
        assert_eq!(open("a.tex", &source).unwrap().text(), expected, "{source}");
    }
}

#[test]
fn units_ranges_and_settings_are_read() {
    for (source, expected) in [
        (r"\SI{63.5}{\second}, \qty{221}{ms}, \qty{4}{\percent}", "63.5 s, 221 ms, 4 %"),
        (r"\qty{3}{\kilo\metre\per\hour} \si{\giga\byte} \ang{30}", "3 km/h GB 30°"),
        (r"\qtyrange{1}{2}{\ms}, \numrange[range-phrase=--]{3}{4}", "1 ms to 2 ms, 3–4"),
        (
            r"\nprounddigits{2}\np[m]{1,236} \num{1.236} \npnoround\numprint{1.236}",
            "1.24 m 1.236 1.236",
        ),
        (
            r"\nprounddigits{1}\begin{tabular}{n{1}{1}l} {\npboldmath}1.26 & 1.26\end{tabular}",
            "1.3 & 1.26",
        ),
        (r"\numlist{1;2;3,5}", "1, 2 and 3.5"),
        (r"\def\n{1,26}{\sisetup{round-mode=places,round-precision=1}\num{\n}} \num\n", "1.3 1.26"),
        (r"\usepackage[round-mode=places]{siunitx}\num{1.234}\footnote{\num{2}}", "1.23\n2.00"),
        (
            r"\begin{tabular}{S[table-format=1.1,table-auto-round]S} 1,26 & {1,26}\end{tabular}",
            "1.3 & 1,26",
        ),
    ] {
        assert_eq!(open("a.tex", source).unwrap().text(), expected, "{source}");
    }
    finds("a.tex", &[(r"took \SI{63,5}{\second}", r"took \SI{{}}{\second}", "63.5")]);
    let german = Writeup::read("a.tex", br"\num{1.809}", ',', &mut |_| Ok(None)).unwrap();
    assert_eq!(german.text(), "1,809");
}

#[test]
fn a_number_is_rewritten_as_it_is_typed() {
    for (source, value, expected) in [
        (r"\num{1,809}", 12.5, r"\num{12,500}"),
        (r"\num{1.2e-4}", 0.034, r"\num{3.4e-2}"),
        (
            r"\num[round-mode=places,round-precision=1]{52.96}",
            53.5,
            r"\num[round-mode=places,round-precision=1]{53.5}",
        ),
    ] {
        let writeup = open("a.tex", source).unwrap();
        assert_eq!(
            spliced(source, writeup.rewrite(&writeup.figures()[0][0], value).unwrap()),
            expected
        );
    }
}
