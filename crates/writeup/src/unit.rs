//! The unit that is printed after a figure and scales it.

use crate::letters::{Literal, fold, is_blank, splits_word};

/// Longer spellings come before those that start them.
const SCALES: [(&str, f64); 22] = [
    ("%", Unit::PER_CENT.scale),
    ("percentage points", 1e-2),
    ("percentage point", 1e-2),
    ("percent", 1e-2),
    ("pct", 1e-2),
    ("pp", 1e-2),
    ("p.p.", 1e-2),
    ("‰", 1e-3),
    ("hundred", 1e2),
    ("thousand", 1e3),
    ("k", 1e3),
    ("K", 1e3),
    ("lakh", 1e5),
    ("million", 1e6),
    ("mn", 1e6),
    ("M", 1e6),
    ("crore", 1e7),
    ("billion", 1e9),
    ("bn", 1e9),
    ("B", 1e9),
    ("trillion", 1e12),
    ("T", 1e12),
];

/// A unit as it is printed after a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    /// Its usual spelling: `percent` for "per cent".
    pub text: &'static str,
    /// What one of it is worth: 0.01 for `%`, 1e6 for `million`.
    pub scale: f64,
}

impl Unit {
    /// `%`.
    pub const PER_CENT: Unit = Unit { text: "%", scale: 1e-2 };

    /// The sign or word that scales a figure that ends at `at`. In `0.4 ± 0.1%` and `3–4 million`,
    /// one unit serves both figures.
    pub(crate) fn after(text: &str, at: usize) -> Option<Unit> {
        const REACH: usize = 48;
        let near = &text[at..text.floor_char_boundary(at + REACH)];
        // A unit is in the figure's own line and cell.
        let near = near.split(['\n', '\t']).next().unwrap_or_default();
        Self::among(&SCALES, past_partner(near), 0).next().map(|(index, _)| Unit::of(SCALES[index]))
    }

    pub(crate) fn of((text, scale): (&'static str, f64)) -> Self {
        Self { text, scale }
    }

    /// The index and the end of each of `units` that the text has at `at`, as a whole word.
    pub(crate) fn among<'a>(
        units: &'a [(&str, f64)],
        text: &'a str,
        at: usize,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        let first = text[at..].chars().find(|&c| !is_blank(c)).map(fold);
        let likely = units.iter().enumerate().filter(move |(_, (unit, _))| {
            unit.chars().next().is_none_or(|c| Some(fold(c)) == first)
        });
        likely.filter_map(move |(index, (unit, _))| {
            let end = Literal::new(unit).end_in(text, at)?;
            (!splits_word(text, end)).then_some((index, end))
        })
    }
}

/// What follows the margin or the range's end that `text` starts with, or else all of it.
fn past_partner(text: &str) -> &str {
    let joints = ["±", "+/-", "–", "-", "to "];
    let joined = joints.iter().find_map(|joint| text.trim_start().strip_prefix(joint));
    let partner = joined.map(str::trim_start).filter(|rest| rest.starts_with(char::is_numeric));
    let in_figure = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let rest = partner.map(|partner| partner.trim_start_matches(in_figure));
    rest.unwrap_or(text)
}
