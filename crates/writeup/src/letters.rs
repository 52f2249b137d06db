//! When a quote's words and a write-up's are the same: what is passed over, and what is alike.

use std::ops::Range;

use super::numeral::{is_minus, is_raised, lowered};
use super::prose::SOFT_HYPHEN;

/// Words of a quote, or a group's name, ready to be compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    /// Each folded character, and whether it is a digit that must touch the digit before it.
    characters: Vec<(char, bool)>,
    pub skeleton: String,
}

/// A write-up's text without anything that a match may pass over, for a substring search.
#[derive(Debug)]
pub struct Skeleton {
    pub text: String,
    /// For each byte, where its character starts in the full text.
    offsets: Vec<u32>,
}

impl Literal {
    pub fn new(text: &str) -> Self {
        let previous = [' '].into_iter().chain(text.chars());
        let tight = |(c, previous): (char, char)| {
            (fold(c), c.is_ascii_digit() && previous.is_ascii_digit())
        };
        let characters =
            text.chars().zip(previous).filter(|(c, _)| !is_blank(*c)).map(tight).collect();
        Self { characters, skeleton: text.chars().filter_map(skeleton_char).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.characters.is_empty()
    }

    pub fn len(&self) -> usize {
        self.characters.len()
    }

    pub fn first(&self) -> Option<char> {
        self.characters.first().map(|(c, _)| *c)
    }

    /// Where it ends, if `text` has it at `at`.
    pub fn end_in(&self, text: &str, at: usize) -> Option<usize> {
        let mut rest = text[at..].chars();
        for &(expected, tight) in &self.characters {
            let passed_over =
                |c: char| !tight && (is_blank(c) || (c == SOFT_HYPHEN && expected != '-'));
            let found = rest.find(|&c| !passed_over(c))?;
            if fold(found) != expected || (tight && is_raised(found)) {
                return None;
            }
        }
        Some(text.len() - rest.as_str().len())
    }
}

impl Skeleton {
    pub fn of(full: &str) -> Self {
        let (mut text, mut offsets) =
            (String::with_capacity(full.len()), Vec::with_capacity(full.len()));
        for (at, c) in full.char_indices() {
            text.extend(skeleton_char(c));
            offsets.resize(text.len(), at as u32);
        }
        Self { text, offsets }
    }

    pub fn offset(&self, at: usize) -> usize {
        self.offsets[at] as usize
    }
}

/// What a character leaves in a skeleton. Dashes leave nothing, since a PDF's may be optional.
pub fn skeleton_char(c: char) -> Option<char> {
    Some(fold(c)).filter(|&c| c != '-' && !is_blank(c))
}

pub fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '*' | '^')
}

/// Typesetting changes dashes and quotation marks, and copying from a PDF lowers superscripts.
pub fn fold(c: char) -> char {
    match c {
        _ if c.is_ascii() => c,
        '‘' | '’' | '′' => '\'',
        '“' | '”' | '„' => '"',
        '⩽' | '≦' => '≤',
        '⩾' | '≧' => '≥',
        '\u{b5}' => 'μ',
        '\u{2206}' => 'Δ',
        '⋅' | '∙' => '·',
        'ϵ' => 'ε',
        'ϕ' => 'φ',
        '\u{2126}' => 'Ω',
        '∼' => '~',
        '—' | SOFT_HYPHEN => '-',
        _ if is_minus(c) => '-',
        _ => lowered(c),
    }
}

/// Whether a character is part of a word. Scripts that use no spaces have no words to part.
pub fn in_word(c: char) -> bool {
    let unspaced =
        matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7af}' | '\u{f900}'..='\u{faff}');
    c.is_ascii_alphanumeric()
        || c == SOFT_HYPHEN
        || (!c.is_ascii() && c.is_alphabetic() && !unspaced)
}

pub fn is_letter(c: char) -> bool {
    in_word(c) && !c.is_ascii_digit()
}

pub fn char_before(text: &str, at: usize) -> Option<char> {
    text[..at].chars().next_back()
}

pub fn char_at(text: &str, at: usize) -> Option<char> {
    text[at..].chars().next()
}

/// Whether `at` lies between two characters of one word.
pub fn splits_word(text: &str, at: usize) -> bool {
    char_before(text, at).is_some_and(in_word) && char_at(text, at).is_some_and(in_word)
}

/// A span without the white space at its ends. A blank one comes back empty.
pub fn trimmed(text: &str, span: &Range<usize>) -> Range<usize> {
    // An accent that was composed after a reader took a position can move it inside a character.
    let end = text.ceil_char_boundary(span.end);
    let start = end - text[text.ceil_char_boundary(span.start).min(end)..end].trim_start().len();
    start..start + text[start..end].trim_end().len()
}
