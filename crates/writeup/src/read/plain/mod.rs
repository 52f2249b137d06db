//! Plain text, and the entities and symbols that read the same in every format. Its submodules
//! hold what the formats that are built on plain text share.

mod drawn;
mod passage;
mod table;

use std::ops::Range;

use html5gum::{Token, Tokenizer};

pub use drawn::{Measured, grid_table, simple_table};
pub use passage::{Joined, Passage};
pub use table::{Borders, SourceCell, records, write_table};

use super::symbols;
use crate::numeral::past;
use crate::prose::BlockKind;
use crate::scribe::Scribe;

/// Lines are joined into paragraphs, but for those that look like items, rows or rules.
pub fn read(scribe: &mut Scribe, source: &str) {
    let (mut starts_block, mut in_quotation) = (true, false);
    for mut line in lines(source, 0..source.len()) {
        let words = source[line.clone()].trim();
        // Elsewhere, a `>` is a comparison that happens to start a line.
        in_quotation = (starts_block || in_quotation) && (words == ">" || words.starts_with("> "));
        if in_quotation {
            line.start = past(&source[..line.end], line.start, |c| c == '>' || c == ' ');
        }
        let words = source[line.clone()].trim();
        let is_rule = words.chars().all(|c| "-=_+|: ".contains(c));
        if words.starts_with('|') {
            scribe.block(BlockKind::Row);
        } else if starts_item(words) {
            scribe.block(BlockKind::Item);
        } else if starts_block || is_rule {
            scribe.block(BlockKind::Paragraph);
        }
        starts_block = is_rule || words.starts_with('|');
        aligned(scribe, source, line);
    }
}

/// Whether a line starts with a bullet or a list's number.
pub fn starts_item(words: &str) -> bool {
    let after_number = words.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = (1..=2).contains(&(words.len() - after_number.len()))
        && [". ", ") "].iter().any(|mark| after_number.starts_with(mark));
    is_numbered || ["- ", "-\t", "* ", "+ ", "• "].iter().any(|mark| words.starts_with(mark))
}

/// Writes preformatted text, a block to a line.
pub fn code(scribe: &mut Scribe, source: &str, span: Range<usize>) {
    for line in lines(source, span) {
        scribe.block(BlockKind::Code);
        aligned(scribe, source, line);
    }
}

/// Each line of a span, with its line end.
pub fn lines(source: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = span.start;
    std::iter::from_fn(move || {
        let rest = Some(&source[start..span.end]).filter(|rest| !rest.is_empty())?;
        let ending = |at: usize| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 };
        let line = start..start + rest.find(['\n', '\r']).map_or(rest.len(), ending);
        start = line.end;
        Some(line)
    })
}

/// Writes a line in which a tab, or two spaces, part columns.
fn aligned(scribe: &mut Scribe, source: &str, line: Range<usize>) {
    let end = line.start + source[line.clone()].trim_end().len();
    spaced(scribe, source, past(&source[..end], line.start, char::is_whitespace)..end);
    inline(scribe, source, end..line.end);
}

/// Writes part of a line. A tab, or two spaces, is too wide to be inside a figure.
fn spaced(scribe: &mut Scribe, source: &str, span: Range<usize>) {
    let mut from = span.start;
    let bytes = &source.as_bytes()[..span.end];
    for at in span.clone() {
        if let [b'\t', ..] | [b' ', b' ', ..] = bytes[at..] {
            inline(scribe, source, from..at);
            scribe.wide_gap(at..at + 1);
            from = at + 1;
        }
    }
    inline(scribe, source, from..span.end);
}

/// Writes running text.
pub fn inline(scribe: &mut Scribe, source: &str, span: Range<usize>) {
    let mut at = span.start;
    while let Some(c) = source[at..span.end].chars().next() {
        let rest = &source[at..span.end];
        let escape = match c {
            '&' => entity(rest),
            '\\' => symbols::escape(rest).map(|(printed, length)| (printed.to_string(), length)),
            '\x1b' => colour_code(rest).map(|length| (String::new(), length)),
            '{' if rest.starts_with("{,}") => Some((",".to_string(), 3)),
            _ => None,
        };
        let end = at + escape.as_ref().map_or(c.len_utf8(), |(_, length)| *length);
        match escape {
            Some((printed, _)) => scribe.push_str(&printed, at..end),
            None => scribe.push(c, at..end),
        }
        at = end;
    }
}

/// The length of the terminal's colour code at the start of `text`, as a saved log has them.
fn colour_code(text: &str) -> Option<usize> {
    let end = past(text.strip_prefix("\x1b[")?, 0, |c| c.is_ascii_digit() || c == ';') + 2;
    text[end..].starts_with('m').then_some(end + 1)
}

/// What the entity at the start of `text` prints, and its length.
pub fn entity(text: &str) -> Option<(String, usize)> {
    let name = past(text, 1, |c| c.is_ascii_alphanumeric() || c == '#');
    let length = name + usize::from(text[name..].starts_with(';'));
    let Ok(decoded) = Tokenizer::new(&text[..length]).try_fold(Vec::new(), |mut decoded, token| {
        token.map(|token| {
            if let Token::String(part) = token {
                decoded.extend_from_slice(&part.value);
            }
            decoded
        })
    });
    // No entity prints more than two characters, so more is a word that merely starts like one.
    let decoded = String::from_utf8(decoded).ok()?;
    (decoded != text[..length] && decoded.chars().count() <= 2).then_some((decoded, length))
}
