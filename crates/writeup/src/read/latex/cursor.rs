//! A stretch of LaTeX source that is yet to be read, and the ways to take its next part.

use std::ops::Range;
use std::sync::Arc;

use crate::numeral::past;

/// Why a figure cannot be trusted, as the rest of a sentence that starts with the figure.
pub type Doubt = Arc<str>;

#[derive(Clone, Debug)]
pub struct Cursor {
    pub file: usize,
    source: Arc<str>,
    span: Range<usize>,
    /// The use of a macro that this stretch is the body of.
    pub call: Option<Arc<Call>>,
    /// Set if TeX may print something else in this stretch's place.
    pub doubt: Option<Doubt>,
}

/// One use of a macro.
#[derive(Debug)]
pub struct Call {
    pub name: String,
    /// The macro's name, where it is used.
    pub site: Cursor,
    pub body: Cursor,
    /// `None` for a star or an optional argument that is left out.
    pub arguments: Vec<Option<Cursor>>,
    /// The length of the longest chain of calls that this one refers to.
    pub depth: usize,
}

impl Cursor {
    pub fn over(file: usize, source: Arc<str>) -> Self {
        Self { file, span: 0..source.len(), source, call: None, doubt: None }
    }

    pub fn part(&self, span: Range<usize>) -> Self {
        Self { span, ..self.clone() }
    }

    /// The empty stretch at this one's end.
    pub fn end(&self) -> Self {
        self.part(self.span.end..self.span.end)
    }

    /// Its start. Options are short, and looking no further keeps an unclosed bracket cheap.
    pub fn near(&self) -> Self {
        self.part(self.at()..self.at() + self.rest().floor_char_boundary(1000))
    }

    pub fn at(&self) -> usize {
        self.span.start
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    pub fn rest(&self) -> &str {
        &self.source[self.span.clone()]
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn is_empty(&self) -> bool {
        self.span.is_empty()
    }

    /// Whether it is what a pair of braces holds.
    pub fn is_braced(&self) -> bool {
        self.source[..self.span.start].ends_with('{')
            && self.source[self.span.end..].starts_with('}')
    }

    /// Whether it starts just after a command's name.
    pub fn follows_name(&self) -> bool {
        let before = &self.source[..self.at()];
        let stem = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        stem.len() < before.len() && stem.ends_with('\\')
    }

    pub fn take(&mut self, length: usize) -> Range<usize> {
        self.span.start += length;
        self.span.start - length..self.span.start
    }

    /// Takes the next `length` bytes as a stretch of their own.
    pub fn split_off(&mut self, length: usize) -> Cursor {
        let taken = self.take(length);
        self.part(taken)
    }

    /// Drops all but the next `length` bytes.
    pub fn truncate(&mut self, length: usize) {
        self.span.end = self.span.start + length;
    }

    /// Takes what comes before `end`, and drops `end`. Without one, it takes all.
    pub fn take_until(&mut self, end: &str) -> Cursor {
        let taken = self.split_off(self.rest().find(end).unwrap_or(self.span.len()));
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

    /// Takes a command and gives its name: letters and `@`, or one other character.
    pub fn name(&mut self) -> String {
        self.eat("\\");
        let letters = past(self.rest(), 0, |c| c.is_ascii_alphabetic() || c == '@');
        let name = self.take(if letters > 0 { letters } else { self.rest().ceil_char_boundary(1) });
        self.source[name].to_string()
    }

    /// The names of the commands in it, in order.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let mut cursor = self.clone();
        std::iter::from_fn(move || {
            loop {
                cursor.skip_while(|c| c != '\\' && c != '%');
                if !cursor.eat("%") {
                    return (!cursor.is_empty()).then(|| cursor.name());
                }
                cursor.skip_line();
            }
        })
    }

    /// Whether it has a digit of its own, which `#1` is not.
    pub fn has_digit(&self) -> bool {
        let bytes = self.rest().as_bytes();
        (0..bytes.len()).any(|at| bytes[at].is_ascii_digit() && bytes[..at].last() != Some(&b'#'))
    }

    /// Takes a group and gives what is inside it, or else takes one command or character.
    pub fn argument(&mut self) -> Cursor {
        self.skip_blanks();
        let start = self.at();
        match self.rest().chars().next() {
            Some('{') => {
                self.take(1);
                let inside =
                    self.split_off(self.find_outside_braces("}").unwrap_or(self.span.len()));
                self.eat("}");
                return inside;
            }
            Some('\\') => _ = self.name(),
            Some('}') | None => {}
            Some(other) => _ = self.take(other.len_utf8()),
        }
        self.part(start..self.at())
    }

    /// Takes what stands between `open` and `close`, if `open` is next on this line.
    pub fn delimited(&mut self, open: &str, close: &str) -> Option<Cursor> {
        let spaces = past(self.rest(), 0, |c| c == ' ');
        if !self.rest()[spaces..].starts_with(open) {
            return None;
        }
        let mut ahead = self.clone();
        ahead.take(spaces + open.len());
        let inside = ahead.until(close)?;
        *self = ahead;
        Some(inside)
    }

    /// Takes an argument in square brackets, if one follows on this line.
    pub fn option(&mut self) -> Option<Cursor> {
        self.delimited("[", "]")
    }

    /// Takes what comes before `end`, and drops `end`, if one follows outside braces.
    pub fn until(&mut self, end: &str) -> Option<Cursor> {
        let taken = self.split_off(self.find_outside_braces(end)?);
        self.take(end.len());
        Some(taken)
    }

    /// Splits `a=1, b={x, y}, c` into keys and values. A bare key has an empty value.
    pub fn pairs(mut self) -> Vec<(String, Cursor)> {
        let mut pairs = Vec::new();
        self.skip_blanks();
        while !self.is_empty() {
            let mut value = self.until(",").unwrap_or_else(|| self.split_off(self.span.len()));
            let key = value.until("=").unwrap_or_else(|| value.split_off(value.span.len()));
            value.skip_blanks();
            let mut after = value.clone();
            let inside = after.argument();
            after.skip_blanks();
            if value.rest().starts_with('{') && after.is_empty() {
                value = inside;
            }
            pairs.push((key.word().to_string(), value));
            self.skip_blanks();
        }
        pairs
    }

    /// Its text, less the space around it and a comment after it.
    pub fn word(&self) -> &str {
        self.rest().split('%').next().unwrap_or_default().trim()
    }

    /// Takes `#1`, if that is next and the stretch is a macro's body, and gives its argument.
    /// In a macro that another macro defined, `#1` is the outer one's and `##1` its own.
    pub fn parameter(&mut self) -> Option<Option<Cursor>> {
        let hashes = self.rest().bytes().take(8).take_while(|&byte| byte == b'#').count();
        let number = self.rest()[hashes..].chars().next()?.to_digit(10)? as usize;
        let calls = std::iter::successors(self.call.as_deref(), |call| call.body.call.as_deref());
        let level = hashes.checked_ilog2()? as usize;
        let call = calls.clone().nth(calls.count().checked_sub(level + 1)?)?;
        let argument = call.arguments.get(number.checked_sub(1)?)?.clone();
        self.take(hashes + 1);
        Some(argument)
    }

    /// Whether it is a parameter whose star or optional argument was left out.
    pub fn is_left_out(&self) -> bool {
        let mut cursor = self.clone();
        cursor.skip_blanks();
        cursor.parameter().is_some_and(|argument| argument.is_none_or(|inner| inner.is_left_out()))
    }

    fn find_outside_braces(&self, end: &str) -> Option<usize> {
        let (bytes, mut at, mut depth) = (self.rest().as_bytes(), 0, 0);
        let first = *end.as_bytes().first()?;
        while at < bytes.len() {
            match bytes[at] {
                byte if byte == first && depth == 0 && bytes[at..].starts_with(end.as_bytes()) => {
                    return Some(at);
                }
                b'\\' => at += 1,
                // With no line end to come, this is a quote or an address, and not a comment.
                b'%' if !bytes
                    .get(at + 1..at + 3)
                    .is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) =>
                {
                    at += memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(0);
                }
                b'{' => depth += 1,
                b'}' if depth == 0 => return None,
                b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        None
    }
}
