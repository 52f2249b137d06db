//! Finds every figure in a text, whole, with whatever beside it could change its meaning.

use std::ops::Range;

use super::letters::{char_at, char_before, in_word, is_letter};
use super::numeral::{self, COMPARISONS, before, is_minus, is_raised, past};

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

#[derive(Debug)]
pub struct Tokens {
    pub all: Vec<Token>,
    /// The length of the longest run.
    pub longest: usize,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// Where its comparison, its sign and its magnitude start. A part that it lacks is empty.
    pub start: usize,
    pub sign: usize,
    pub body: usize,
    pub end: usize,
    /// The figure and all that it runs on into, which a quote has to spell out.
    pub run: Range<usize>,
    /// Whether the run starts with a dash that may or may not be a minus sign.
    pub loose_dash: bool,
    pub is_word: bool,
    /// Whether it ends a name, as in `F1` or `T-0129`.
    pub in_name: bool,
}

impl Tokens {
    pub fn find(text: &str, decimal: char) -> Self {
        let (mut all, mut at) = (Vec::<Token>::new(), 0);
        while let Some(c) = char_at(text, at) {
            let end = if is_letter(c) { past(text, at, is_letter) } else { at + c.len_utf8() };
            let token = if is_letter(c) { word(text, at..end) } else { digits(text, at, decimal) };
            at = token.as_ref().map_or(end, |token| token.end);
            if let Some(mut token) = token {
                token.start = comparison_start(text, token.sign, all.last());
                token.run.start = token.run.start.min(token.start);
                all.push(token);
            }
        }
        for chain in all.chunk_by_mut(|left, right| are_joined(text, left, right)) {
            let (first, last) = (chain[0].clone(), &chain[chain.len() - 1]);
            let run = first.run.start..last.run.end;
            for token in chain {
                token.run = run.clone();
                token.loose_dash = first.loose_dash;
                token.in_name |=
                    first.in_name && !text[first.end..].starts_with([',', ':', '/', ' ']);
            }
        }
        Self { longest: all.iter().map(|token| token.run.len()).max().unwrap_or(0), all }
    }

    /// The token whose comparison, sign or magnitude starts at `at`.
    pub fn entered_at(&self, at: usize) -> Option<&Token> {
        self.from(at).first().filter(|token| [token.start, token.sign, token.body].contains(&at))
    }

    /// Whether `at` lies strictly inside a figure.
    pub fn split_at(&self, at: usize) -> bool {
        self.from(at).first().is_some_and(|token| token.sign < at)
    }

    /// The tokens that end after `at`.
    pub fn from(&self, at: usize) -> &[Token] {
        &self.all[self.all.partition_point(|token| token.end <= at)..]
    }
}

fn word(text: &str, span: Range<usize>) -> Option<Token> {
    let value = numeral::word_value(&text[span.clone()])?;
    let joins = |c: char| in_word(c) || c == '_';
    if char_before(text, span.start).is_some_and(joins)
        || char_at(text, span.end).is_some_and(joins)
    {
        return None;
    }
    let mut token = Token::new(text, span.start, span.clone(), true);
    let (previous, next) = (word_before(text, span.start), word_after(text, span.end));
    let previous = if is_one_of(&text[previous.clone()], &["and"]) {
        Some(word_before(text, previous.start))
            .filter(|word| is_one_of(&text[word.clone()], &MULTIPLIERS[1..6]))
    } else {
        let word = &text[previous.clone()];
        Some(previous).filter(|_| {
            (value == 1 && is_one_of(word, &["no"]))
                || (value < 10 && is_one_of(word, &TENS))
                || is_one_of(word, &MULTIPLIERS[1..6])
        })
    };
    if let Some(previous) = previous {
        token.run.start = previous.start;
    }
    let unit =
        numeral::word_value(&text[next.clone()]).is_some_and(|unit| value == 20 && unit < 10);
    if unit || is_one_of(&text[next.clone()], &FRACTIONS) {
        token.run.end = next.end;
    }
    Some(token)
}

fn digits(text: &str, body: usize, decimal: char) -> Option<Token> {
    let previous = char_before(text, body);
    let ends_something = |c: char| in_word(c) || is_raised(c) || ".,)]%".contains(c);
    let bare_point = text[body..].starts_with(decimal) && !previous.is_some_and(ends_something);
    if !bare_point && !text.as_bytes()[body].is_ascii_digit() {
        return None;
    }
    let dash = previous.filter(|&c| c == '+' || is_minus(c)).map(|c| body - c.len_utf8());
    let stem = dash.map_or("", |dash| word_ending_at(text, dash));
    let hyphenated = matches!(previous, Some('-' | '‐' | '‑')) && stem.contains(is_letter);
    let glued = previous.is_some_and(is_letter)
        || (matches!(previous, Some('_' | '^'))
            && char_before(text, body - 1).is_some_and(is_letter));
    // The 1 of "F1 100" starts no thousand.
    let reach = if glued || hyphenated {
        past(text, body, |c| c.is_ascii_digit() || c == '.' || c == ',')
    } else {
        text.len()
    };
    let end = body + numeral::scan(&text[body..reach], decimal)?.end;
    let mut token = Token::new(
        text,
        dash.filter(|&dash| is_sign(text, dash)).unwrap_or(body),
        body..end,
        false,
    );
    let padded = text[body..end].starts_with('0')
        && text[body + 1..end].starts_with(|c: char| c.is_ascii_digit());
    token.in_name = glued || (hyphenated && (padded || stem.contains(char::is_uppercase)));
    Some(token)
}

/// A dash after a word or a figure is a hyphen or a range, and the one in `+/-` is part of a ±.
fn is_sign(text: &str, dash: usize) -> bool {
    let ends_term = |c: char| in_word(c) || is_raised(c) || "%‰°".contains(c);
    !char_before(text, dash).is_some_and(ends_term) && !is_plus_or_minus(text, dash)
}

fn is_plus_or_minus(text: &str, dash: usize) -> bool {
    text[..dash].ends_with("+/") || text[..dash].ends_with('+')
}

impl Token {
    fn new(text: &str, sign: usize, span: Range<usize>, is_word: bool) -> Self {
        let dash = loose_dash(text, sign, span.start);
        let previous = word_before(text, sign);
        let unbounded = text[..sign].trim_end_matches(' ').strip_suffix(['≪', '≫', '≠']);
        let start = match char_before(text, sign) {
            Some(c @ ('√' | char::REPLACEMENT_CHARACTER)) => sign - c.len_utf8(),
            _ if is_one_of(&text[previous.clone()], &["minus", "negative"]) => previous.start,
            _ => unbounded.map_or(sign, str::len),
        };
        let run = dash.unwrap_or(start)..run_end(text, span.end);
        let (body, end, loose_dash) = (span.start, span.end, dash.is_some());
        Self { start: sign, sign, body, end, run, loose_dash, is_word, in_name: false }
    }
}

/// The dash of `- 1.5`, `-$1.5` or `--1.5`, unless it marks an item of a list.
fn loose_dash(text: &str, sign: usize, body: usize) -> Option<usize> {
    let gap = before(text, sign, |c| " \t$€£¥".contains(c));
    let dash = char_before(text, gap).filter(|&c| is_minus(c))?;
    let at = gap - dash.len_utf8();
    let spaced = text[gap..sign].contains([' ', '\t']);
    let marks_item = spaced && dash != '−' && char_before(text, at).is_none_or(|c| c == '\n');
    let in_doubt = if spaced {
        !marks_item
    } else if gap < sign {
        is_sign(text, at)
    } else {
        sign < body
    };
    (in_doubt && !is_plus_or_minus(text, at)).then_some(at)
}

/// Takes in `3k`, a superscript, `½`, `3 million`, `and a half`, and a power of ten gone astray.
fn run_end(text: &str, end: usize) -> usize {
    let attached = |c: char| {
        in_word(c) || c.is_numeric() || is_raised(c) || "^万萬亿億千百\u{fffd}".contains(c)
    };
    let glued = past(&text[..text.floor_char_boundary(end + LONGEST_WORD)], end, attached);
    if glued > end {
        return glued;
    }
    let next = word_after(text, end);
    let word = &text[next.clone()];
    // A capital K is kelvin as often as a thousand, so it too has to be spelled out.
    if is_one_of(word, &MULTIPLIERS) || word == "M" {
        return next.end;
    }
    let rest = &text[end..];
    let tail = [" and a half", " × 10", "×10", "× 10", " ×10", " ½", " ¼", " ¾"]
        .into_iter()
        .find(|tail| rest.starts_with(tail));
    end + tail.map_or(0, str::len)
}

fn comparison_start(text: &str, sign: usize, previous: Option<&Token>) -> usize {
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

/// Whether two figures are parts of one: `1,25`, `1/3`, `3:1`, `1.2.3`, `2^10`, `3 1/2`.
fn are_joined(text: &str, left: &Token, right: &Token) -> bool {
    let between = &text[left.end..right.sign];
    let signed = right.sign < right.body;
    match between {
        _ if left.is_word || right.is_word => false,
        "/" | " / " | "⁄" | "^" | "^(" | "^{" | "*" => true,
        "," | "." | ":" | "_" | "'" | "’" | "·" => !signed,
        " " => {
            let is_whole =
                |token: &Token| text[token.body..token.end].bytes().all(|b| b.is_ascii_digit());
            let starts_fraction = right.end == right.sign + 1 && text[right.end..].starts_with('/');
            is_whole(left) && !left.in_name && starts_fraction
        }
        _ => false,
    }
}

/// Longer than any word that matters here, so that a long run of letters is never rescanned.
const LONGEST_WORD: usize = 32;

fn word_ending_at(text: &str, end: usize) -> &str {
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
