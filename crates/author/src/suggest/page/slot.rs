//! One figure: what it says, in which unit, and how much a match with it would mean.

use std::ops::Range;

use libm::log2;

use crate::suggest::words::{has_word, words};
use retally_contract::printed::UNITS;
use retally_writeup::{Figure, Writeup};

#[derive(Clone)]
pub struct Slot {
    pub span: Range<usize>,
    /// Where its unit ends, if its hole reads one.
    pub end: usize,
    pub figure: Figure,
    pub unit: Unit,
    /// What one printed unit is worth: 0.001 for `ms`.
    pub size: f64,
    /// In seconds, bytes or shares, if it has such a unit.
    pub value: f64,
    pub stars: usize,
    /// How surprising it is that a number unrelated to it prints as it, in bits.
    pub bits: f64,
    /// Its table, and its cell's place in that grid.
    pub cell: Option<(usize, usize)>,
    /// False if it is checked already, or only labels something.
    pub is_wanted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unit {
    Plain,
    Percent,
    /// It is read by a hole of this name, such as `seconds`.
    Wrapped(&'static str),
}

const KIB: f64 = 1024.0;
/// A number straight after one of these words points somewhere, and is no result.
const POINTERS: &str = "table tables figure figures fig section sec eq equation appendix chapter experiment \
    study page version hypothesis v";
/// After the others, a full stop ends a sentence.
const ABBREVIATIONS: &str = "fig sec eq v";

const COMPARATIVES: &str = "more less fewer higher lower faster slower larger smaller better worse cheaper \
    longer shorter reduction increase decrease improvement gain drop";

impl Unit {
    /// What the data may have to be multiplied by, each with its probability.
    pub fn scales(self) -> &'static [(f64, f64)] {
        match self {
            Unit::Plain => &[
                (1.0, 0.78),
                (100.0, 0.15),
                (1e3, 0.02),
                (1e-3, 0.02),
                (1e-6, 0.01),
                (1e6, 0.004),
                (1e-9, 0.003),
                (1.0 / 60.0, 0.004),
                (1.0 / 3600.0, 0.002),
                (1.0 / KIB, 0.003),
                (1.0 / (KIB * KIB), 0.004),
            ],
            Unit::Percent => &[(1.0, 0.7), (0.01, 0.3)],
            Unit::Wrapped("seconds") => &[
                (1.0, 0.5),
                (1e-3, 0.25),
                (1e-6, 0.08),
                (1e-9, 0.12),
                (60.0, 0.04),
                (3600.0, 0.01),
            ],
            Unit::Wrapped("bytes") => {
                &[(1.0, 0.5), (KIB, 0.1), (KIB * KIB, 0.1), (1e3, 0.1), (1e6, 0.15), (1e9, 0.05)]
            }
            Unit::Wrapped(_) => &[(1.0, 0.8), (1e3, 0.05), (1e6, 0.1), (1e9, 0.05)],
        }
    }
}

impl Slot {
    pub(super) fn of(writeup: &Writeup, span: Range<usize>, decimal: char) -> Option<Self> {
        let figure = Figure::parse(&writeup.excerpt(span.clone()), decimal)?;
        let after = &writeup.text()[span.end..];
        let word = after.trim_start_matches([' ', '\u{a0}', '\u{202f}', '\u{2009}']);
        let length = word.find(|c: char| !c.is_alphanumeric()).unwrap_or(word.len());
        let spelled = word[..length].replace('μ', "µ");
        // `7B` is more often billions than bytes, so the later kind wins.
        let wrapped = UNITS.iter().rev().find_map(|(hole, units)| {
            let (_, size) = units.iter().find(|(unit, _)| length > 0 && *unit == spelled)?;
            let is_bytes = spelled == "B" && *hole == "scaled" && word.len() < after.len();
            (!is_bytes).then_some((
                Unit::Wrapped(hole),
                *size,
                span.end + after.len() - word.len() + length,
            ))
        });
        let (unit, size, end) = match wrapped {
            _ if after.starts_with('%') => (Unit::Percent, 0.01, span.end),
            Some(wrapped) => wrapped,
            None => (Unit::Plain, 1.0, span.end),
        };
        let marks = writeup.text()[end..].trim_start_matches(['%', '^']);
        let stars = marks.chars().take_while(|c| matches!(c, '*' | '∗')).count();
        let before = writeup.text()[..span.start].trim_end_matches([' ', '\u{a0}']);
        let (before, pointers) =
            before.strip_suffix('.').map_or((before, POINTERS), |it| (it, ABBREVIATIONS));
        let word = before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let is_pointer = figure.half_unit == 0.5 && has_word(word, pointers);
        let (value, is_wanted) = (figure.value * size, figure.value.is_finite() && !is_pointer);
        let mut slot =
            Self { span, end, figure, unit, size, value, stars, bits: 0.0, cell: None, is_wanted };
        slot.bits = slot.bits_among(f64::INFINITY);
        Some(slot)
    }

    /// The few likeliest scales, and the one on which the data has its own unit.
    pub fn usual_scales(&self) -> impl Iterator<Item = f64> {
        let all = self.unit.scales().iter().map(|it| it.0).enumerate();
        all.filter(|&(rank, scale)| rank < 4 || scale == self.size).map(|it| it.1)
    }

    /// Half a unit of its last digit.
    pub fn half(&self) -> f64 {
        self.figure.half_unit * self.size
    }

    /// Whether it is printed as a count is.
    pub fn is_whole(&self) -> bool {
        self.figure.half_unit == 0.5 && self.unit == Unit::Plain
    }

    /// Whether it looks like a setting: whole hundreds, a power of two, or a year.
    pub fn is_round(&self) -> bool {
        let (printed, is_year) = (self.figure.value, (1900.0..2100.0).contains(&self.figure.value));
        let is_power = printed > 8.0 && (printed as u64).is_power_of_two();
        self.figure.half_unit >= 0.5 && (printed % 100.0 == 0.0 || is_power || is_year)
    }

    pub fn is_bound(&self) -> bool {
        self.figure.comparison.is_some()
    }

    /// Its bits, if stray numbers spread over at most this width.
    pub fn bits_among(&self, width: f64) -> f64 {
        let (step, printed) = (2.0 * self.half(), self.figure.value.abs());
        let bits = log2((width.min(2.0 * self.value.abs()) / step).max(3.0));
        // Settings and limits are round, so round numbers meet by chance more often.
        let is_whole = printed.fract() == 0.0;
        let zeros =
            (1..6).take_while(|&power| printed % libm::pow(10.0, power.into()) == 0.0).count();
        match printed {
            _ if self.is_bound() => 1.0,
            0.0 => bits.min(1.5),
            1.0 | 100.0 => bits.min(3.0),
            _ if is_whole && (printed as u64).is_power_of_two() => (bits - 1.0).max(1.0),
            _ if is_whole => (bits - 1.5 * zeros as f64).max(1.0),
            _ => bits,
        }
    }

    pub fn fits(&self, value: f64) -> bool {
        match self.figure.comparison {
            Some(comparison) => comparison.holds(value, self.value),
            None => (value - self.value).abs() <= self.half() + 1e-12 * value.abs(),
        }
    }

    /// Whether it is off by one in its last digit, as by rounding twice or cutting digits off.
    pub fn is_near(&self, value: f64) -> bool {
        !self.is_bound() && (value - self.value).abs() <= 3.0 * self.half()
    }

    /// Whether a value has at least four more digits than it prints.
    pub fn is_rounded_from(&self, value: f64) -> bool {
        let steps = 1000.0 * value / (2.0 * self.half());
        (steps - steps.round()).abs() > 1e-3
    }

    /// The values that print as it once they are multiplied by `scale`.
    pub fn range(&self, scale: f64) -> (f64, f64) {
        let reach = self.half() + 1e-12 * self.value.abs();
        ((self.value - reach) / scale, (self.value + reach) / scale)
    }

    /// What the punctuation around it suggests, given the text since the last figure and up to the next.
    pub fn marks(&self, before: &str, after: &str, follows_figure: bool) -> Vec<&'static str> {
        let is_joint = |text: &str| {
            ["–", "-", "−", ",", "to", ";", "—"]
                .contains(&text.trim().trim_start_matches('%').trim())
        };
        let (lead, tail) = (before.trim_end(), after.trim_start());
        let next_word = words(tail).into_iter().next().unwrap_or_default();
        let is_times = |tail: &str| tail.starts_with('×') || has_word(&next_word, "x times fold");
        let marks = [
            ("±", ["±", "+/-", "+-"].iter().any(|sign| lead.ends_with(sign))),
            (
                "(",
                follows_figure
                    && lead.ends_with('(')
                    && lead.len() < 8
                    && self.unit != Unit::Percent,
            ),
            (
                "from…",
                lead.ends_with(['[', '(']) && is_joint(after)
                    || lead.ends_with("from")
                    || ["–", "-", "—", "to"].contains(&after.trim_start_matches('%').trim()),
            ),
            ("…to", follows_figure && is_joint(before)),
            ("…/", tail.starts_with('/') || tail.trim_end() == "(" && self.figure.half_unit == 0.5),
            (
                "/…",
                lead.ends_with('/') || follows_figure && ["of", "out of"].contains(&lead.trim()),
            ),
            ("%", tail.starts_with('%') || self.figure.unit.is_some_and(|unit| unit.scale == 0.01)),
            ("whole", self.is_whole()),
            ("fraction", !self.is_whole() && self.size <= 1.0),
            (
                "×",
                is_times(tail)
                    || lead.ends_with('×') && !follows_figure
                    || self.figure.text.ends_with(['×', 'x']),
            ),
            ("signed", self.figure.text.starts_with('+') || next_word == "pp"),
            ("comparative", self.unit == Unit::Percent && has_word(&next_word, COMPARATIVES)),
        ];
        marks.into_iter().filter_map(|(mark, is_there)| is_there.then_some(mark)).collect()
    }
}
