//! A stretch of LaTeX source that is yet to be read, and the ways to take its next part.

use std::ops::Range;
use std::sync::Arc;

use crate::numeral::past;

#[derive(Clone, Debug)]
pub struct Cursor {
    pub file: usize,
    source: Arc<str>,
    span: Range<usize>,
    /// The use of a macro that this stretch is the body of.
    pub call: Option<Arc<Call>>,
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Cursor>,
    pub caller: Option<Arc<Call>>,
}

impl Cursor {
    pub fn over(file: usize, source: Arc<str>) -> Self {
        Self { file, span: 0..source.len(), source, call: None }
    }

    pub fn part(&self, span: Range<usize>) -> Self {
        Self { span, ..self.clone() }
    }

    pub fn at(&self) -> usize {
        self.span.start
    }

    pub fn rest(&self) -> &str {
        &self.source[self.span.clone()]
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn take(&mut self, length: usize) -> Range<usize> {
        self.span.start += length;
        self.span.start - length..self.span.start
    }

    pub fn take_all(&mut self) -> Range<usize> {
        self.take(self.span.len())
    }

    /// Takes what comes before `end`, and drops `end`. Without one, it takes all.
    pub fn take_until(&mut self, end: &str) -> Range<usize> {
        let taken = self.take(self.rest().find(end).unwrap_or(self.span.len()));
        self.eat(end);
        taken
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        self.take(if is_there { prefix.len() } else { 0 });
        is_there
    }

    pub fn skip_while(&mut self, test: impl Fn(char) -> bool) -> Range<usize> {
        self.take(past(self.rest(), 0, test))
    }

    pub fn skip_line(&mut self) {
        self.skip_while(|c| c != '\n' && c != '\r');
        self.eat("\r");
        self.eat("\n");
    }

    /// Skips the white space and comments that may precede an argument.
    pub fn skip_blanks(&mut self) {
        self.skip_while(char::is_whitespace);
        while self.rest().starts_with('%') {
            self.skip_line();
            self.skip_while(char::is_whitespace);
        }
    }

    /// Takes a command and gives its name: letters, or one other character.
    pub fn name(&mut self) -> String {
        self.eat("\\");
        let letters = past(self.rest(), 0, |c| c.is_ascii_alphabetic());
        let name = self.take(if letters > 0 { letters } else { self.rest().ceil_char_boundary(1) });
        self.source[name].to_string()
    }

    /// Takes a group and gives what is inside it, or else takes one command or character.
    pub fn argument(&mut self) -> Cursor {
        self.skip_blanks();
        let start = self.at();
        match self.rest().chars().next() {
            Some('{') => return self.enclosed(b'}'),
            Some('\\') => _ = self.name(),
            Some('#') => _ = self.take(self.rest().ceil_char_boundary(2)),
            other => _ = self.take(other.map_or(0, char::len_utf8)),
        }
        self.part(start..self.at())
    }

    /// Takes an argument in square brackets, if one follows on this line.
    pub fn option(&mut self) -> Option<Cursor> {
        let spaces = past(self.rest(), 0, |c| c == ' ');
        self.rest()[spaces..].starts_with('[').then(|| {
            self.take(spaces);
            self.enclosed(b']')
        })
    }

    pub fn skip_options(&mut self) {
        while self.option().is_some() {}
    }

    /// After a `#`: the argument that its digit stands for.
    pub fn parameter(&mut self) -> Option<Cursor> {
        let number = self.rest().chars().next()?.to_digit(10)? as usize;
        let argument = self.call.as_ref()?.arguments.get(number.checked_sub(1)?)?.clone();
        self.take(1);
        Some(argument)
    }

    fn enclosed(&mut self, close: u8) -> Cursor {
        self.take(1);
        let (bytes, mut at, mut depth) = (self.rest().as_bytes(), 0, 0);
        while at < bytes.len() && (depth > 0 || bytes[at] != close) {
            match bytes[at] {
                b'\\' => at += 1,
                // With no line end to come, this is a quote or an address, and not a comment.
                b'%' if !bytes
                    .get(at + 1..at + 3)
                    .is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) =>
                {
                    at += memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(0);
                }
                b'{' => depth += 1,
                b'}' if depth > 0 => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        let inside = self.take(at.min(bytes.len()));
        self.take(self.span.len().min(1));
        self.part(inside)
    }
}
