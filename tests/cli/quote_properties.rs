//! Seeded properties of quotes, on hundreds of figures at once. The figures are printed here from
//! whole numbers, so no code under test has a hand in what is expected.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::project::Project;
use crate::writeups::study;

#[derive(Clone, Debug)]
struct Style {
    decimals: u32,
    sign: &'static str,
    separator: &'static str,
    bare_point: bool,
    /// How a power of ten is written, and the power that it stands for.
    exponent: (&'static str, i32),
    unit: &'static str,
    emphasis: (&'static str, &'static str),
}

#[derive(Clone, Debug)]
struct Sample {
    style: Style,
    /// Two magnitudes, in units of the last printed digit.
    units: [u64; 2],
    /// How far the true value lies from the printed one, in hundredths of such a unit.
    offset: i64,
    digit: prop::sample::Index,
}

/// A write-up's path, and its decimal mark.
type Setting = (&'static str, char);

const EDITABLE: [Setting; 5] =
    [("a.md", '.'), ("a.txt", ','), ("a.tex", '.'), ("a.rst", '.'), ("a.adoc", '.')];
const READ_ONLY: [Setting; 4] =
    [("a.html", '.'), ("a.docx", '.'), ("a.ipynb", '.'), ("a.pdf", '.')];

fn settings() -> impl Iterator<Item = Setting> {
    EDITABLE.into_iter().chain(READ_ONLY)
}

fn samples((path, decimal): (&str, char)) -> Vec<Sample> {
    let [minus, separator, power, open, close] = match path {
        "a.md" | "a.ipynb" => ["−", "\u{202f}", " × 10⁻⁵", "**", "**"],
        "a.txt" => ["–", " ", " x 10^-5", "`", "`"],
        "a.tex" => ["$-$", "{,}", r"$\times 10^{-5}$", r"\textbf{", "}"],
        "a.rst" | "a.adoc" => ["−", "\u{202f}", " × 10⁻⁵", "**", "**"],
        "a.pdf" => ["−", ",", " × 10⁻⁵", "⟦", "⟧"],
        "a.docx" => [
            "</w:t><w:sym w:font='Symbol' w:char='F02D'/><w:t>",
            "\u{a0}",
            " × 10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val='superscript'/></w:rPr><w:t>-5</w:t></w:r><w:r><w:t>",
            "</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>",
            "</w:t></w:r><w:r><w:t>",
        ],
        _ => ["&minus;", "&thinsp;", "&times;10<sup>-5</sup>", "<b>", "</b>"],
    };
    let pick = |choices: &[&'static str]| prop::sample::select(choices.to_vec());
    let exponents = prop::sample::select(vec![
        ("", 0),
        ("", 0),
        ("", 0),
        ("e-05", -5),
        ("E+3", 3),
        (power, -5),
    ]);
    let separators = pick(&["", if decimal == ',' { "." } else { "," }, separator]);
    let style = (
        0..5u32,
        pick(&["", "+", "-", minus]),
        separators,
        any::<bool>(),
        exponents,
        prop::sample::select(vec![("", ""), (open, close)]),
    );
    let magnitude = || (any::<u64>(), 1..9u32);
    let sample = (style, [magnitude(), magnitude()], -49..=49i64, any::<prop::sample::Index>());
    let sample = sample.prop_map(
        |(
            (decimals, sign, separator, bare_point, exponent, emphasis),
            magnitudes,
            offset,
            digit,
        )| {
            let one = 10u64.pow(decimals);
            let units = magnitudes.map(|(bits, digits)| match exponent.1 {
                0 => 1 + bits % 10u64.pow(digits),
                _ => one + 1 + bits % (9 * one - 1),
            });
            // A figure shows its separator, or its bare point, only at some sizes.
            let separator = if units[0] / one >= 1000 { separator } else { "" };
            let style = Style {
                decimals,
                sign,
                separator,
                bare_point: bare_point && units[0] < one,
                exponent,
                unit: "",
                emphasis,
            };
            Sample { style, units, offset, digit }
        },
    );
    prop::collection::vec(sample, 150).new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

impl Sample {
    fn printed(&self, decimal: char) -> String {
        let units = self.units[0];
        let Style { decimals, sign, separator, bare_point, exponent, unit, emphasis } = self.style;
        let (mut whole, fraction) = (units / 10u64.pow(decimals), units % 10u64.pow(decimals));
        let mut text = if decimals > 0 {
            format!("{decimal}{fraction:0width$}", width = decimals as usize)
        } else {
            String::new()
        };
        while whole >= 1000 {
            text = format!("{separator}{:03}{text}", whole % 1000);
            whole /= 1000;
        }
        let lead = if whole == 0 && bare_point { String::new() } else { whole.to_string() };
        format!("{}{sign}{lead}{text}{}{}{unit}", emphasis.0, exponent.0, emphasis.1)
    }

    fn value(&self) -> String {
        let sign = if ["", "+"].contains(&self.style.sign) { "" } else { "-" };
        format!(
            "{sign}{}e{}",
            self.units[0] as i64 * 100 + self.offset,
            self.style.exponent.1 - self.style.decimals as i32 - 2
        )
    }

    fn mistype_a_digit(&mut self) {
        let units = &mut self.units[0];
        let place = 10u64.pow(self.digit.index(units.to_string().len()) as u32);
        *units = if *units / place % 10 == 9 { *units - place } else { *units + place };
    }

    fn take_other_magnitude(&mut self) {
        self.units.reverse();
    }
}

/// The samples of a setting, after a change to each.
fn changed(setting: Setting, change: fn(&mut Sample)) -> Vec<Sample> {
    let mut samples = samples(setting);
    samples.iter_mut().for_each(change);
    samples
}

fn document((path, decimal): Setting, samples: &[Sample]) -> Vec<u8> {
    let line = |(row, sample): (usize, &Sample)| {
        format!("Run r{row} gave {} in all.  \r\n", sample.printed(decimal))
    };
    let text: String = samples.iter().enumerate().map(line).collect();
    match path {
        "a.ipynb" => {
            json!({"cells": [{"cell_type": "markdown", "source": text}]}).to_string().into()
        }
        "a.docx" => {
            let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
            archive
                .start_file("word/document.xml", zip::write::SimpleFileOptions::default())
                .unwrap();
            write!(archive, "<w:document><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:document>")
                .unwrap();
            archive.finish().unwrap().into_inner()
        }
        "a.pdf" => pdf(&text),
        _ => text.into(),
    }
}

/// One long page in the standard fonts. A minus is the Symbol font's, and `⟦…⟧` is bold.
fn pdf(text: &str) -> Vec<u8> {
    let raised = |font: &str, code: char| format!("/{font} 7 Tf 4 Ts ({code}) Tj 0 Ts ");
    let (mut content, mut font) = ("BT 14 TL 72 2200 Td ".to_string(), "Plain");
    for character in text.chars() {
        match character {
            '⟦' => font = "Bold",
            '⟧' => font = "Plain",
            '\r' => {}
            '\n' => content += "T* ",
            '−' => content += "/Symbol 10 Tf (-) Tj ",
            '×' => content += &format!("/{font} 10 Tf (\\327) Tj "),
            '⁻' => content += &raised("Symbol", '-'),
            '⁵' => content += &raised(font, '5'),
            '⁶' => content += &raised(font, '6'),
            _ => content += &format!("/{font} 10 Tf ({character}) Tj "),
        }
    }
    let font = |name: &str| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}>>");
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Count 1/Kids[3 0 R]>>".into(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 2272]/Contents 4 0 R\
         /Resources<</Font<</Plain 5 0 R/Bold 6 0 R/Symbol 7 0 R>>>>>>"
            .into(),
        format!("<</Length {}>>stream\n{content}ET\nendstream", content.len() + 2),
        font("Helvetica/Encoding/WinAnsiEncoding"),
        font("Helvetica-Bold/Encoding/WinAnsiEncoding"),
        font("Symbol"),
    ];
    let (mut file, mut index) = ("%PDF-1.4\n".to_string(), "0000000000 65535 f \n".to_string());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer<</Size 8/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len());
    format!("{file}xref\n0 8\n{index}{trailer}").into()
}

/// The data holds the samples after the change `truth`, and the write-up prints them after `shown`.
fn project(setting: Setting, truth: fn(&mut Sample), shown: fn(&mut Sample)) -> Project {
    let row = |(row, sample): (usize, &Sample)| format!("r{row},{}\n", sample.value());
    let rows: String = changed(setting, truth).iter().enumerate().map(row).collect();
    let claim = "[claims.c]\nfrom = 'd'\nby = 'run'\nvalue = 'max(v)'\nquote = 'Run {run} gave {}'";
    let top = format!("decimal = '{}'\ncoverage = 'all'", setting.1);
    let project = study(&format!("run,v\n{rows}"), (setting.0, ""), &top, claim);
    project.write(setting.0, document(setting, &changed(setting, shown)));
    project
}

#[track_caller]
fn all_are(status: &str, project: &Project) {
    let report = project.verify().json();
    let claims = report["claims"].as_array().unwrap();
    assert_eq!(claims.len(), 150);
    claims.iter().for_each(|claim| assert_eq!(claim["status"], status, "{claim:#}"));
}

/// In every format, every figure has this status once it is printed after a change.
#[track_caller]
fn after(change: fn(&mut Sample), status: &str) {
    settings().for_each(|setting| all_are(status, &project(setting, |_| {}, change)));
}

#[test]
fn a_value_printed_in_any_style_is_confirmed() {
    after(|_| {}, "confirmed");
}

#[test]
fn any_one_changed_digit_is_refuted() {
    after(Sample::mistype_a_digit, "refuted");
}

#[test]
fn a_changed_sign_is_refuted() {
    after(
        |Sample { style, .. }| {
            style.sign = if ["", "+"].contains(&style.sign) { "−" } else { "" }
        },
        "refuted",
    );
}

#[test]
fn a_changed_exponent_is_refuted() {
    after(|sample| sample.style.exponent.0 = " × 10⁻⁶", "refuted");
}

#[test]
fn an_added_unit_is_an_error() {
    after(|sample| sample.style.unit = ["k", " million", " bn"][sample.digit.index(3)], "error");
}

/// `update` with these arguments must print the samples after `truth`, and change no other byte.
#[track_caller]
fn updates(setting: Setting, truth: fn(&mut Sample), shown: fn(&mut Sample), arguments: &[String]) {
    let project = project(setting, truth, shown);
    let contract = project.read("retally.toml");
    let words: Vec<&str> =
        ["update"].into_iter().chain(arguments.iter().map(String::as_str)).collect();
    project.run(&words).exits(0);
    let expected = String::from_utf8(document(setting, &changed(setting, truth))).unwrap();
    let found = project.read(setting.0);
    found
        .split('\n')
        .zip(expected.split('\n'))
        .for_each(|(found, expected)| assert_eq!(found, expected));
    assert_eq!((found.len(), project.read("retally.toml")), (expected.len(), contract));
    all_are("confirmed", &project);
}

#[test]
fn an_update_is_confirmed_and_changes_no_other_byte() {
    for setting in EDITABLE {
        updates(setting, Sample::take_other_magnitude, |_| {}, &[]);
    }
}

#[test]
fn an_update_at_each_mistyped_figure_gives_back_the_true_digits() {
    for setting @ (path, _) in EDITABLE {
        let places: Vec<String> = (1..=150).map(|line| format!("--at={path}:{line}")).collect();
        updates(setting, |_| {}, Sample::mistype_a_digit, &places);
    }
}
