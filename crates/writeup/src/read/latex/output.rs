//! Where printed characters go: to the scribe, or into a buffer while a name or number is read.

use std::ops::Range;

use retally_base::error::Result;

use super::Reader;
use super::cursor::{Cursor, Doubt};
use crate::numeral::is_minus;
use crate::prose::BlockKind;

/// The most characters in a name or a number.
const LONGEST_CAPTURE: usize = 1 << 16;

/// A printed character, and the source that prints it.
#[derive(Clone, Debug)]
pub struct Letter {
    pub c: char,
    pub file: usize,
    pub origin: Range<usize>,
    pub doubt: Option<Doubt>,
}

#[derive(Default)]
pub struct Output {
    captured: Option<Vec<Letter>>,
    /// The last character, but for spaces in a formula. `None` at the start of one.
    pub last: Option<char>,
    /// Whether that was a minus with nothing before it to subtract from.
    pub after_sign: bool,
    pub is_raised: bool,
    /// Set after an unknown command, which may print a sign for the figure that comes next.
    pub unknown_symbol: Option<Doubt>,
}

impl Output {
    pub fn is_captured(&self) -> bool {
        self.captured.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.captured.as_ref().is_some_and(|letters| letters.len() > LONGEST_CAPTURE)
    }
}

impl Reader<'_, '_> {
    /// Prints the input's next `length` bytes as they are typed.
    pub(super) fn put_typed(&mut self, length: usize) {
        let typed = self.input.top().split_off(length);
        for (at, c) in typed.rest().char_indices() {
            let origin = typed.at() + at..typed.at() + at + c.len_utf8();
            self.put_letter(Letter { c, file: typed.file, origin, doubt: typed.doubt.clone() });
        }
    }

    /// Prints the plain words that follow a character. They are most of a document, and need none
    /// of the checks that a figure or a sign does.
    pub(super) fn put_words(&mut self) {
        if self.output.is_captured() || self.style.is_math {
            return;
        }
        let cursor = self.input.current_mut();
        let (start, bytes) = (cursor.at(), cursor.rest().as_bytes());
        let (mut length, written) = (0, self.scribe.position());
        while let [b'a'..=b'z' | b'A'..=b'Z', ..] | [b' ', b'a'..=b'z' | b'A'..=b'Z', ..] =
            bytes[length..]
        {
            let c = char::from(bytes[length]);
            self.scribe.push(c, start + length..start + length + 1);
            (self.output.last, self.output.after_sign) = (Some(c), false);
            length += 1;
        }
        cursor.take(length);
        let doubt = cursor.doubt.clone();
        self.mark_doubt(written, doubt);
    }

    /// Prints the text that a piece of the source stands for.
    pub(super) fn put(&mut self, text: &str, source: &Cursor) {
        for c in text.chars() {
            let (file, origin, doubt) = (source.file, source.span(), source.doubt.clone());
            self.put_letter(Letter { c, file, origin, doubt });
        }
    }

    pub(super) fn put_letter(&mut self, mut letter: Letter) {
        let (c, output) = (letter.c, &mut self.output);
        if !(self.style.is_math && c == ' ') {
            let has_operand = |last: char| last.is_alphanumeric() || ")]|%!′".contains(last);
            output.after_sign = is_minus(c) && !output.last.is_some_and(has_operand);
            output.last = Some(c);
            let symbol = output.unknown_symbol.take().filter(|_| c.is_ascii_digit() || c == '.');
            letter.doubt = letter.doubt.or(symbol);
        }
        if let Some(captured) = &mut output.captured {
            captured.push(letter);
            return;
        }
        let start = self.scribe.position();
        self.scribe.file = letter.file;
        self.scribe.push(c, letter.origin);
        self.mark_doubt(start, letter.doubt);
    }

    /// Puts in doubt what was written since `start`, if its source or its branch is.
    fn mark_doubt(&mut self, start: usize, own: Option<Doubt>) {
        let doubt = own.or_else(|| self.undecided().cloned());
        if let Some(why) = doubt.filter(|_| self.scribe.position() > start) {
            self.scribe.doubt(start, &*why);
        }
    }

    /// Prints white space too wide to be a thousands separator.
    pub(super) fn wide_gap(&mut self, source: &Cursor) {
        self.forget_last();
        if !self.output.is_captured() {
            self.scribe.file = source.file;
            self.scribe.wide_gap(source.span());
        }
    }

    /// Starts a block. A table's cell stays on one line, whatever it holds.
    pub(super) fn block(&mut self, kind: BlockKind) {
        self.forget_last();
        if self.output.is_captured() {
            return;
        }
        match kind != BlockKind::Row && self.is_in_table() {
            true => self.scribe.wide_gap(0..0),
            false => self.scribe.block(kind),
        }
    }

    /// Notes that what comes next does not touch what was printed last.
    pub(super) fn forget_last(&mut self) {
        (self.output.last, self.output.after_sign) = (None, false);
        self.output.unknown_symbol = None;
    }

    /// Gives what a stretch would print, and prints nothing.
    pub(super) fn capture(&mut self, cursor: Cursor) -> Result<Vec<Letter>> {
        let inner = Output { captured: Some(Vec::new()), ..Output::default() };
        let outer = std::mem::replace(&mut self.output, inner);
        let outcome = self.read_group(cursor);
        let inner = std::mem::replace(&mut self.output, outer);
        outcome.map(|()| inner.captured.unwrap_or_default())
    }

    /// A name or a key, with the parameters and macros in it replaced.
    pub(super) fn spell(&mut self, cursor: Cursor) -> Result<String> {
        if !cursor.rest().contains(['\\', '#', '%', '{']) {
            return Ok(cursor.rest().trim().to_string());
        }
        let text: String = self.capture(cursor)?.iter().map(|letter| letter.c).collect();
        Ok(text.trim().to_string())
    }

    /// Takes an argument, and spells it.
    pub(super) fn spelled_argument(&mut self) -> Result<String> {
        let argument = self.input.argument();
        self.spell(argument)
    }
}
