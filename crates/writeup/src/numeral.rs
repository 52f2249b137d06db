//! The grammar of one figure. It takes the longest that a text starts with, and sees no context.

use std::ops::Range;

pub const WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];

const RAISED: [(char, char); 12] = [
    ('0', '⁰'),
    ('1', '¹'),
    ('2', '²'),
    ('3', '³'),
    ('4', '⁴'),
    ('5', '⁵'),
    ('6', '⁶'),
    ('7', '⁷'),
    ('8', '⁸'),
    ('9', '⁹'),
    ('-', '⁻'),
    ('+', '⁺'),
];

/// Decimal points as medical journals print them: `0·72`.
pub const RAISED_POINTS: [char; 3] = ['·', '⋅', '∙'];

/// Where the parts of a figure lie in the text that was scanned.
#[derive(Clone, Debug, PartialEq)]
pub struct Numeral {
    pub comparison: Option<Comparison>,
    /// Empty if there is no sign. The magnitude starts at its end.
    pub sign: Range<usize>,
    pub form: Form,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Word(usize),
    Digits(Digits),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Digits {
    pub mantissa: Range<usize>,
    pub separator: Option<&'static str>,
    /// The decimal mark that it has, or would have.
    pub point: char,
    pub decimals: usize,
    /// The power of ten, with its sign.
    pub exponent: Option<Range<usize>>,
    /// Whether it is `10⁻⁵` alone. `mantissa` is then the `10`.
    pub is_bare_power: bool,
}

/// The sign that makes a figure a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    /// Whether `value` is on the stated side of `bound`.
    pub fn holds(self, value: f64, bound: f64) -> bool {
        match self {
            Comparison::Less => value < bound,
            Comparison::AtMost => value <= bound,
            Comparison::Greater => value > bound,
            Comparison::AtLeast => value >= bound,
        }
    }
}

pub const COMPARISONS: [(&str, Comparison); 10] = [
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("≤", Comparison::AtMost),
    ("⩽", Comparison::AtMost),
    ("≥", Comparison::AtLeast),
    ("⩾", Comparison::AtLeast),
    ("≦", Comparison::AtMost),
    ("≧", Comparison::AtLeast),
];

pub fn scan(text: &str, decimal: char) -> Option<Numeral> {
    let compared = COMPARISONS.iter().find(|(sign, _)| text.starts_with(sign));
    let start = compared.map_or(0, |(sign, _)| past_spaces(text, sign.len()));
    let sign = text[start..].chars().next().filter(|&c| c == '+' || is_minus(c));
    let sign = start..start + sign.map_or(0, char::len_utf8);
    let (form, end) =
        match placeholder(text, sign.end, decimal).or_else(|| digits(text, sign.end, decimal)) {
            Some((digits, end)) => (Form::Digits(digits), end),
            None if sign.is_empty() => {
                let end = past(text, start, char::is_alphabetic);
                (Form::Word(word_value(&text[start..end])?), end)
            }
            None => return None,
        };
    Some(Numeral { comparison: compared.map(|(_, comparison)| *comparison), sign, form, end })
}

impl Numeral {
    pub fn is_negative(&self, text: &str) -> bool {
        text[self.sign.clone()].starts_with(is_minus)
    }

    /// Whether it is typed as `??.?`, to be filled in.
    pub fn is_placeholder(&self, text: &str) -> bool {
        text[..self.end].ends_with('?')
    }

    /// The value, and half a unit of its last digit. `None` if either is past a real's range.
    pub fn value(&self, text: &str) -> Option<(f64, f64)> {
        let digits = match &self.form {
            Form::Word(value) => return Some((*value as f64, 0.0)),
            Form::Digits(digits) => digits,
        };
        let significant =
            |c: char| if c == digits.point { Some('.') } else { c.is_ascii_digit().then_some(c) };
        let mantissa: String = match digits.is_bare_power {
            true => "1".into(),
            false => text[digits.mantissa.clone()].chars().filter_map(significant).collect(),
        };
        let power = digits.exponent.clone().map_or(0, |range| power(&text[range]));
        let half_unit: f64 =
            format!("5e{}", i64::from(power) - digits.decimals as i64 - 1).parse().ok()?;
        if self.is_placeholder(text) {
            return Some((f64::NAN, half_unit));
        }
        let magnitude: f64 = format!("{mantissa}e{power}").parse().ok()?;
        let value = if self.is_negative(text) { -magnitude } else { magnitude };
        (value.is_finite() && half_unit.is_finite()).then_some((value, half_unit))
    }
}

pub fn word_value(word: &str) -> Option<usize> {
    let position = WORDS.iter().position(|known| known.eq_ignore_ascii_case(word));
    position.or(word.eq_ignore_ascii_case("none").then_some(0))
}

fn digits(text: &str, start: usize, decimal: char) -> Option<(Digits, usize)> {
    let mut end = past_digits(text, start);
    let groups = (1..=3).contains(&(end - start)) && !text[start..].starts_with('0');
    let marks: &[&str] = if decimal == ',' { &[".", "{.}"] } else { &[",", "{,}"] };
    let spaces = [" ", "\u{a0}", "\u{2009}", "\u{202f}", "\\,", "'", "’"];
    let group_at = |at: usize, separator: &str| {
        let from = at + separator.len();
        text[at..].starts_with(separator) && past_digits(text, from) == from + 3
    };
    let separator = marks.iter().copied().chain(spaces).find(|mark| groups && group_at(end, mark));
    while let Some(separator) = separator.filter(|separator| group_at(end, separator)) {
        end += separator.len() + 3;
    }
    let is_point = |&c: &char| {
        c == decimal
            || (decimal == '.' && RAISED_POINTS.contains(&c) && exponent(text, end).is_none())
    };
    let point = text[end..].chars().next().filter(is_point);
    let fraction = point.map_or(end, |point| end + point.len_utf8());
    let decimals = past_digits(text, fraction) - fraction;
    if decimals > 0 {
        end = fraction + decimals;
    }
    if end == start {
        return None;
    }
    let point = point.filter(|_| decimals > 0).unwrap_or(decimal);
    let bare = power_at(text, end).filter(|_| &text[start..end] == "10");
    let is_bare_power = bare.is_some();
    let (exponent, after) = bare.or_else(|| exponent(text, end)).unzip();
    let digits =
        Digits { mantissa: start..end, separator, point, decimals, exponent, is_bare_power };
    Some((digits, after.unwrap_or(end)))
}

/// `??`, `??.?`, `.???` or `0.??`: a figure that is still to be filled in.
fn placeholder(text: &str, start: usize, point: char) -> Option<(Digits, usize)> {
    let marks = |at: usize| past(text, at, |c| c == '?') - at;
    let whole = if text[start..].starts_with('0') { 1 } else { marks(start) };
    let decimals =
        if text[start + whole..].starts_with(point) { marks(start + whole + 1) } else { 0 };
    let end = start + whole + decimals + usize::from(decimals > 0);
    // One mark alone ends a question.
    let is_figure = whole + decimals > 1;
    let (mantissa, separator, exponent) = (start..end, None, None);
    is_figure.then_some((
        Digits { mantissa, separator, point, decimals, exponent, is_bare_power: false },
        end,
    ))
}

/// `e-5`, `× 10⁻⁵`, `x 10^-5` or `· 10^{-5}`: where its power lies, and where it ends.
fn exponent(text: &str, at: usize) -> Option<(Range<usize>, usize)> {
    if text[at..].starts_with(['e', 'E']) {
        return signed(text, at + 1, Some).map(|power| (power.clone(), power.end));
    }
    let times = text[past_spaces(text, at)..].strip_prefix(['×', 'x', '·', '⋅', '∙', '*'])?;
    let rest = text[past_spaces(text, text.len() - times.len())..].strip_prefix("10")?;
    power_at(text, text.len() - rest.len())
}

/// Whether a text starts with what could be the power of a ten before it.
pub fn starts_power(text: &str) -> bool {
    power_at(text, 0).is_some()
}

/// `⁻⁵`, `^-5`, `^{-5}` or pandoc's `^-5^`: where its power lies, and where it ends.
fn power_at(text: &str, at: usize) -> Option<(Range<usize>, usize)> {
    if !text[at..].starts_with('^') {
        let power = signed(text, at, |c| is_raised(c).then(|| lowered(c)))?;
        return Some((power.clone(), power.end));
    }
    [("^{", "}"), ("^(", ")"), ("^", "^"), ("^", "")].into_iter().find_map(|(open, close)| {
        let power = text[at..].starts_with(open).then(|| signed(text, at + open.len(), Some))??;
        text[power.end..].starts_with(close).then(|| (power.clone(), power.end + close.len()))
    })
}

/// Up to four digits after an optional sign. `read` gives each character's ordinary form.
fn signed(text: &str, from: usize, read: fn(char) -> Option<char>) -> Option<Range<usize>> {
    let is_sign = |c: &char| read(*c).is_some_and(|c| c == '+' || is_minus(c));
    let first = from + text[from..].chars().next().filter(is_sign).map_or(0, char::len_utf8);
    let end = past(text, first, |c| read(c).is_some_and(|c| c.is_ascii_digit()));
    (1..=4).contains(&text[first..end].chars().count()).then_some(from..end)
}

/// The value of an exponent that [`scan`] found.
pub fn power(text: &str) -> i32 {
    let digits = text.chars().filter_map(|c| lowered(c).to_digit(10));
    let magnitude = digits.fold(0, |sum, digit| sum * 10 + digit as i32);
    if text.starts_with(|c| is_minus(lowered(c))) { -magnitude } else { magnitude }
}

/// A dash that may be a minus sign. An em dash never is.
pub fn is_minus(c: char) -> bool {
    matches!(c, '-' | '−' | '–' | '‐' | '‑' | '‒' | '﹣' | '－')
}

/// Whether `=`, `<` or the like comes just before `at`.
pub fn follows_relation(text: &str, at: usize) -> bool {
    let head = text[..at].strip_suffix(' ').unwrap_or(&text[..at]);
    head.ends_with(['=', '≈', '≪']) || COMPARISONS.iter().any(|(sign, _)| head.ends_with(sign))
}

/// The superscript form of a digit or a sign.
pub fn raised(c: char) -> Option<char> {
    let c = if is_minus(c) { '-' } else { c };
    RAISED.iter().find(|(plain, _)| *plain == c).map(|(_, raised)| *raised)
}

/// The ordinary form of a superscript. Any other character stays as it is.
pub fn lowered(c: char) -> char {
    if c.is_ascii() {
        return c;
    }
    RAISED.iter().find(|(_, raised)| *raised == c).map_or(c, |(plain, _)| *plain)
}

pub fn is_raised(c: char) -> bool {
    lowered(c) != c
}

/// The end of the run of characters from `at` that pass `test`.
pub fn past(text: &str, at: usize, test: impl Fn(char) -> bool) -> usize {
    text[at..].find(|c| !test(c)).map_or(text.len(), |length| at + length)
}

/// The start of the run of characters up to `at` that pass `test`.
pub fn before(text: &str, at: usize, test: impl Fn(char) -> bool) -> usize {
    text[..at].trim_end_matches(test).len()
}

fn past_digits(text: &str, at: usize) -> usize {
    past(text, at, |c| c.is_ascii_digit())
}

fn past_spaces(text: &str, at: usize) -> usize {
    past(text, at, |c| c.is_whitespace() && c != '\n')
}
