//! Finds every figure in a text, whole, with whatever beside it could change its meaning.

mod chain;
mod surroundings;
mod symbol;

use std::ops::Range;

use surroundings::{comparison_start, is_sign, word_ending_at};

use crate::letters::{char_at, char_before, in_word, is_letter};
use crate::numeral::{self, RAISED_POINTS, is_minus, is_raised, past};

/// The figures of a text, in order.
#[derive(Debug)]
pub struct Tokens {
    pub all: Vec<Token>,
    /// The length of the longest run.
    pub longest: usize,
}

/// One figure, as places in the text.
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

/// What is read as two figures, and not one, for a quote that spells what lies between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Splits {
    /// `[100,200]`, for the quote `[{low},{high}]`.
    pub pairs: bool,
    /// `10²`, for the quote `{}²`.
    pub powers: bool,
}

impl Tokens {
    pub fn find(text: &str, decimal: char, splits: Splits) -> Self {
        let (mut all, mut at) = (Vec::<Token>::new(), 0);
        while let Some(c) = char_at(text, at) {
            let end = match c {
                '?' => past(text, at, |c| c == '?'),
                _ if is_letter(c) => past(text, at, is_letter),
                _ => at + c.len_utf8(),
            };
            let token =
                if is_letter(c) { word(text, at..end) } else { digits(text, at, decimal, splits) };
            at = token.as_ref().map_or(end, |token| token.end);
            if let Some(mut token) = token {
                token.start = comparison_start(text, token.sign, all.last());
                token.run.start = token.run.start.min(token.start);
                all.push(token);
            }
        }
        chain::join(text, &mut all);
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

impl Token {
    fn new(text: &str, sign: usize, span: Range<usize>, is_word: bool) -> Self {
        let dash = surroundings::loose_dash(text, sign, span.start);
        let start = dash.unwrap_or_else(|| surroundings::run_start(text, sign, &span));
        let run = start..surroundings::run_end(text, span.end);
        let (body, end, loose_dash) = (span.start, span.end, dash.is_some());
        Self { start: sign, sign, body, end, run, loose_dash, is_word, in_name: false }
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
    let phrase = surroundings::number_phrase(text, span, value);
    token.run = token.run.start.min(phrase.start)..token.run.end.max(phrase.end);
    Some(token)
}

fn digits(text: &str, body: usize, decimal: char, splits: Splits) -> Option<Token> {
    let (previous, rest) = (char_before(text, body), &text[body..]);
    let ends_something = |c: char| in_word(c) || is_raised(c) || ".,)]%?".contains(c);
    let starts_figure = match char_at(text, body)? {
        '0'..='9' => true,
        c if c == decimal || c == '?' => !previous.is_some_and(ends_something),
        c => RAISED_POINTS.contains(&c) && numeral::follows_relation(text, body),
    };
    if !starts_figure {
        return None;
    }
    let dash = previous.filter(|&c| c == '+' || is_minus(c)).map(|c| body - c.len_utf8());
    let stem = dash.map_or("", |dash| word_ending_at(text, dash));
    let hyphenated = matches!(previous, Some('-' | '‐' | '‑')) && stem.contains(is_letter);
    let glued = previous.is_some_and(is_letter)
        || (matches!(previous, Some('_' | '^'))
            && char_before(text, body - 1).is_some_and(is_letter));
    let whole = past(rest, 0, |c| c.is_ascii_digit());
    let reach = if starts_pair(text, body..body + whole, splits)
        || (splits.powers && &rest[..whole] == "10" && numeral::starts_power(&rest[whole..]))
    {
        whole
    } else if glued || hyphenated {
        // The 1 of "F1 100" starts no thousand.
        let near = &rest[..rest.floor_char_boundary(whole + surroundings::LONGEST_WORD)];
        past(near, 0, |c| c.is_ascii_digit() || c == '.' || c == ',')
    } else {
        rest.len()
    };
    let end = body + numeral::scan(&rest[..reach], decimal)?.end;
    let sign = dash.filter(|&dash| is_sign(text, dash)).unwrap_or(body);
    let mut token = Token::new(text, sign, body..end, false);
    let padded = whole > 1 && rest.starts_with('0');
    let after_symbol = token.run.start < sign && !token.loose_dash;
    token.in_name =
        (glued && !after_symbol) || (hyphenated && (padded || stem.contains(char::is_uppercase)));
    Some(token)
}

/// Whether these digits and a comma start two figures, as in `F(2,117)`, and no thousand.
fn starts_pair(text: &str, whole: Range<usize>, splits: Splits) -> bool {
    let Some(tail) = text[whole.end..].strip_prefix(',') else { return false };
    let head = text[..whole.start].trim_end_matches(is_minus);
    let inside = head.strip_suffix(['(', '[', '{']);
    let name = inside.unwrap_or(head).trim_end_matches([' ', '_', '~']);
    let is_f_test =
        matches!(word_ending_at(name, name.len()), "F" | "Fs" | "ΔF") && !head.ends_with(' ');
    let after = tail.trim_start_matches(|c: char| c.is_ascii_digit());
    // With a decimal comma, the two are parted by a semicolon: F(1,5; 30).
    (is_f_test && !after.starts_with(';') && !after.starts_with(", "))
        || (splits.pairs && inside.is_some() && after.starts_with([')', ']']))
}
