//! What stands before and after a figure, and how much of it bears on the figure's meaning.

use std::ops::Range;

use super::{Token, symbol};
use crate::letters::{char_at, char_before, in_word, is_letter};
use crate::numeral::{self, COMPARISONS, before, is_minus, is_raised, past};

/// Longer than any word that matters here, so that a long run of letters is never rescanned.
pub const LONGEST_WORD: usize = 32;
pub const TIMES: [char; 6] = ['×', 'x', 'X', '·', '⋅', '*'];
const ROOTS: [char; 3] = ['√', '∛', '∜'];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MULTIPLIERS: [&str; 19] = [
    "dozen",
    "hundred",
    "thousand",
    "million",
    "billion",
    "trillion",
    "lakh",
    "crore",
    "k",
    "bn",
    "mn",
    "mio",
    "mrd",
    "tausend",
    "millionen",
    "milliarde",
    "milliarden",
    "milliard",
    "millones",
];
const FRACTIONS: [&str; 13] = [
    "half",
    "halve",
    "third",
    "quarter",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "hundredth",
    "thousandth",
];

/// The whole of a number in words, such as `twenty-three`, given one word of it and its value.
pub fn number_phrase(text: &str, word: Range<usize>, value: usize) -> Range<usize> {
    let is_among = |word: &Range<usize>, known: &[&str]| is_one_of(&text[word.clone()], known);
    let (mut previous, next) = (word_before(text, word.start), word_after(text, word.end));
    let follows_and = is_among(&previous, &["and"]);
    if follows_and {
        previous = word_before(text, previous.start);
    }
    let starts_earlier = is_among(&previous, &MULTIPLIERS[1..6])
        || (!follows_and && value == 1 && is_among(&previous, &["no"]))
        || (!follows_and && value < 10 && is_among(&previous, &TENS));
    let ends_later = is_among(&next, &FRACTIONS)
        || numeral::word_value(&text[next.clone()]).is_some_and(|unit| value == 20 && unit < 10);
    let start = if starts_earlier { previous.start } else { word.start };
    start..if ends_later { next.end } else { word.end }
}

/// A dash after a word or a figure is a hyphen or a range, and the one in `+/-` is part of a ±.
pub fn is_sign(text: &str, dash: usize) -> bool {
    let ends_term = |c: char| in_word(c) || is_raised(c) || "%‰°".contains(c);
    let ends_placeholder = text[..dash].ends_with("??") || text[..dash].ends_with(".?");
    !char_before(text, dash).is_some_and(ends_term)
        && !ends_placeholder
        && !is_plus_or_minus(text, dash)
}

fn is_plus_or_minus(text: &str, dash: usize) -> bool {
    text[..dash].ends_with("+/") || text[..dash].ends_with('+')
}

/// The dash of `- 1.5`, `-$1.5`, `--1.5` or ` —1.5`, unless it marks an item of a list.
pub fn loose_dash(text: &str, sign: usize, body: usize) -> Option<usize> {
    let gap = before(text, sign, |c| " \t*$€£¥".contains(c));
    let dash = char_before(text, gap)?;
    let at = gap - dash.len_utf8();
    if dash == '—' && gap == body {
        return char_before(text, at).is_none_or(|c| " \t\n([=|".contains(c)).then_some(at);
    }
    let spaced = text[gap..sign].contains([' ', '\t']);
    let marks_item = spaced && dash != '−' && char_before(text, at).is_none_or(|c| c == '\n');
    let in_doubt = if spaced {
        !marks_item
    } else if gap < sign {
        is_sign(text, at)
    } else if sign == body {
        // A true minus sign that touches a word may only have lost its space: `was−0.12`.
        dash == '−' && char_before(text, at).is_some_and(|c| is_letter(c) || is_raised(c))
    } else {
        true
    };
    (is_minus(dash) && in_doubt && !is_plus_or_minus(text, at)).then_some(at)
}

/// Takes in `minus 3`, `√3`, `≪ 3`, an unknown symbol, and the sign of `(a ± b) × 10⁻⁵`.
pub fn run_start(text: &str, sign: usize, body: &Range<usize>) -> usize {
    let (previous, digits) = (word_before(text, sign), &text[body.clone()]);
    let head = text[..sign].trim_end_matches(' ');
    let is_power = || digits.strip_prefix("10").is_some_and(numeral::starts_power);
    if is_one_of(&text[previous.clone()], &["minus", "negative"]) {
        return previous.start;
    }
    let outside = head
        .strip_suffix(['≪', '≫', '≠'])
        .or_else(|| head.strip_suffix(ROOTS))
        .or_else(|| before_starred_bound(head))
        .or_else(|| head.strip_suffix(['×', '·', '⋅']).filter(|_| is_power()));
    outside.map(str::len).or_else(|| symbol::unknown_before(text, sign, digits)).unwrap_or(sign)
}

/// What comes before `<**`, where stray stars part a comparison from its figure.
fn before_starred_bound(head: &str) -> Option<&str> {
    let head = head.strip_suffix('*')?.trim_end_matches(['*', ' ']);
    COMPARISONS.iter().find_map(|(sign, _)| head.strip_suffix(sign))
}

/// Takes in `3k`, a superscript, `½`, `3 million`, `and a half`, and a power of ten gone astray.
pub fn run_end(text: &str, end: usize) -> usize {
    // Stars alone are no part of the figure, and hide nothing that comes after them.
    let after_stars = past(text, end, |c| c == '*');
    Some(tail_end(text, after_stars)).filter(|&tail| tail > after_stars).unwrap_or(end)
}

fn tail_end(text: &str, end: usize) -> usize {
    let attached = |c: char| {
        in_word(c)
            || c.is_numeric()
            || is_raised(c)
            || symbol::is_unnamed(c)
            || ROOTS.contains(&c)
            || "^万萬亿億千百".contains(c)
    };
    let near = &text[..text.floor_char_boundary(end + LONGEST_WORD)];
    let rest = &near[end..];
    let glued = past(near, end, attached);
    // Raised stars mark significance, and are no power.
    if glued > end && !rest.starts_with("^*") {
        return glued;
    }
    let next = word_after(text, end);
    let word = &text[next.clone()];
    // A capital K is kelvin as often as a thousand, so it too has to be spelled out.
    if is_one_of(word, &MULTIPLIERS) || word == "M" {
        return next.end;
    }
    let tail = [" and a half", " ½", " ¼", " ¾"].into_iter().find(|tail| rest.starts_with(tail));
    let power = || stray_power(rest).or_else(|| loose_power(&text[..end], rest));
    end + tail.map(str::len).or_else(power).unwrap_or(0)
}

/// The length of a raised power that stands apart from its ten, as in `10 ⁻⁵` or `10-⁵`.
fn loose_power(head: &str, rest: &str) -> Option<usize> {
    let start = past(rest, 0, |c| c == ' ' || is_minus(c));
    let end = past(rest, start, |c| is_raised(c) || c == '^');
    (head.ends_with("10") && end > start && !rest[end..].starts_with('*')).then_some(end)
}

/// The length of ` × 10`, or of the ` E` of `1.2 E-5`, if a power that was not read starts so.
fn stray_power(rest: &str) -> Option<usize> {
    let is_negative = |power: &str| {
        let digits = power.trim_start_matches(' ').strip_prefix(is_minus);
        digits.is_some_and(|digits| digits.trim_start_matches(' ').starts_with(char::is_numeric))
    };
    let start = usize::from(rest.starts_with(' '));
    let sign = char_at(rest, start)?;
    let after = &rest[start + sign.len_utf8()..];
    if matches!(sign, 'e' | 'E') {
        return is_negative(after).then_some(start + 1);
    }
    let power = after.strip_prefix(' ').unwrap_or(after).strip_prefix("10")?;
    let is_power = sign == '×'
        || symbol::is_unknown(sign)
        || (TIMES.contains(&sign) && (is_negative(power) || power.starts_with(symbol::is_unknown)));
    is_power.then_some(rest.len() - power.len())
}

/// Where the `<` or `≥` of a figure starts, or `sign` if it has none.
pub fn comparison_start(text: &str, sign: usize, previous: Option<&Token>) -> usize {
    let head = text[..sign].strip_suffix([' ', '\t']).unwrap_or(&text[..sign]);
    let Some(left) = COMPARISONS.iter().find_map(|(mark, _)| head.strip_suffix(mark)) else {
        return sign;
    };
    let is_arrow = head.ends_with('>') && left.ends_with(['-', '=', '−', '–']);
    // In "61.1 > 52.3" the sign relates two figures, and belongs to neither.
    let gap = &text[head.len()..sign];
    let operand = left.strip_suffix(gap).map(|left| left.trim_end_matches('%').len());
    let is_in_name = |token: &Token| {
        char_before(text, token.body).is_some_and(|c| in_word(c) || "-^_".contains(c))
    };
    let relates = previous
        .is_some_and(|token| Some(token.end) == operand && !token.is_word && !is_in_name(token));
    if is_arrow || (relates && gap != "\t") { sign } else { left.len() }
}

pub fn word_ending_at(text: &str, end: usize) -> &str {
    let near = &text[text.ceil_char_boundary(end.saturating_sub(LONGEST_WORD))..end];
    &near[before(near, near.len(), in_word)..]
}

/// The word one space or hyphen before `at`, which may be empty.
fn word_before(text: &str, at: usize) -> Range<usize> {
    match text[..at].ends_with([' ', '-']) {
        true => at - 1 - word_ending_at(text, at - 1).len()..at - 1,
        false => at..at,
    }
}

/// The word one space or hyphen after `at`, which may be empty.
fn word_after(text: &str, at: usize) -> Range<usize> {
    match text[at..].starts_with([' ', '-']) {
        true => at + 1..past(text, at + 1, in_word),
        false => at..at,
    }
}

/// In any case, and with or without a plural's `s`.
fn is_one_of(word: &str, known: &[&str]) -> bool {
    let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
    known
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word) || known.eq_ignore_ascii_case(singular))
}
