//! What is yet to be read: the rest of a file, under the macros that are being expanded in it.
//!
//! A macro's body is pushed on top, so a command at the body's end finds its arguments in the text
//! after the macro, as it does in TeX.

use super::cursor::Cursor;

const UNITS: [&str; 13] =
    ["pt", "em", "ex", "mm", "cm", "in", "bp", "pc", "sp", "mu", "px", "fill", "fil"];

#[derive(Default)]
pub struct Input {
    stack: Vec<Cursor>,
    /// The index of the stretch that is being read whole. Nothing below it can be reached.
    floor: usize,
    /// How many stretches have been read, and how many bytes they held.
    pub steps: usize,
    pub bytes: usize,
}

impl Input {
    /// Has a stretch read next.
    pub fn push(&mut self, cursor: Cursor) {
        self.steps += 1;
        self.bytes += cursor.rest().len();
        self.stack.push(cursor);
    }

    /// Starts on a stretch whose end stops all reading. Returns what [`Input::leave`] needs.
    pub fn enter(&mut self, cursor: Cursor) -> usize {
        self.push(cursor);
        std::mem::replace(&mut self.floor, self.stack.len() - 1)
    }

    pub fn leave(&mut self, outer: usize) {
        self.stack.truncate(self.floor);
        self.floor = outer;
    }

    /// The index that the next stretch will have.
    pub fn height(&self) -> usize {
        self.stack.len()
    }

    pub fn at_height(&mut self, height: usize) -> &mut Cursor {
        &mut self.stack[height]
    }

    /// Whether the stretch that is being read whole is the one at `height`.
    pub fn is_reading(&self, height: usize) -> bool {
        self.floor == height
    }

    /// The stretch that was last read from, which may be used up.
    pub fn current(&self) -> &Cursor {
        self.stack.last().expect("a stretch is being read")
    }

    pub fn current_mut(&mut self) -> &mut Cursor {
        self.stack.last_mut().expect("a stretch is being read")
    }

    /// The stretch that holds the next character, with `#1` replaced. It is empty at the end.
    pub fn top(&mut self) -> &mut Cursor {
        loop {
            let is_floor = self.stack.len() == self.floor + 1;
            let current = self.current_mut();
            match current.source().as_bytes().get(current.at()) {
                _ if current.is_empty() && is_floor => break,
                _ if current.is_empty() => _ = self.stack.pop(),
                Some(b'#') => match current.parameter() {
                    Some(Some(argument)) => self.push(argument),
                    Some(None) => {}
                    None => break,
                },
                _ => break,
            }
        }
        self.current_mut()
    }

    pub fn peek(&mut self) -> Option<char> {
        self.top().rest().chars().next()
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.top().eat(prefix)
    }

    pub fn skip_blanks(&mut self) {
        while self.peek().is_some_and(|c| c.is_whitespace() || c == '%') {
            self.top().skip_blanks();
        }
    }

    pub fn skip_spaces(&mut self) {
        self.current_mut().skip_while(|c| c == ' ');
    }

    pub fn argument(&mut self) -> Cursor {
        self.skip_blanks();
        self.top().argument()
    }

    /// Takes a group, if one follows with at most one line end before it.
    pub fn group(&mut self) -> Option<Cursor> {
        let mut ahead = self.top().clone();
        ahead.skip_while(|c| c == ' ' || c == '\t');
        if ahead.rest().starts_with(['%', '\n', '\r']) {
            ahead.skip_line();
            ahead.skip_while(|c| c == ' ' || c == '\t');
        }
        ahead.rest().starts_with('{').then(|| self.argument())
    }

    pub fn delimited(&mut self, open: &str, close: &str) -> Option<Cursor> {
        let top = self.top();
        let (inside, rest) = (top.delimited(open, close), top.rest());
        if inside.is_none() && rest.trim_start_matches(' ').starts_with(open) {
            // The search for the closing bracket may have gone through all of it.
            self.bytes += rest.len();
        }
        inside
    }

    pub fn option(&mut self) -> Option<Cursor> {
        self.delimited("[", "]")
    }

    /// Takes an option that may stand on a later line, as it may where an argument must follow.
    pub fn leading_option(&mut self) -> Option<Cursor> {
        self.skip_blanks();
        self.option()
    }

    pub fn skip_options(&mut self) {
        while self.leading_option().is_some() {}
    }

    /// Skips `[2pt]`, even on the next line. Any other bracket is the author's: `[65.9, 70.9]`.
    pub fn skip_length_option(&mut self) {
        let top = self.top();
        let mut ahead = top.clone();
        ahead.skip_blanks();
        let Some(option) = ahead.near().option() else { return };
        let text = option.rest().trim();
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || " +-.".contains(c));
        let is_register = unit.strip_prefix('\\').is_some_and(|name| {
            name.starts_with("dimexpr") || (name.len() > 2 && name.chars().all(is_name_letter))
        });
        let has_unit = UNITS.iter().any(|known| {
            unit.strip_prefix(known).is_some_and(|tail| tail.is_empty() || tail.starts_with(" p"))
        });
        if is_register || has_unit || text.starts_with('#') {
            ahead.option();
            *top = ahead;
        }
    }

    /// Skips a length or a count that is not in braces: `=-2pt plus 1fil`, `0.5\linewidth`.
    pub fn skip_length(&mut self) {
        let top = self.top();
        loop {
            top.skip_while(|c| " =+-".contains(c));
            top.skip_while(|c| c.is_ascii_digit() || c == '.');
            top.skip_while(|c| c == ' ');
            let name = top.clone().name();
            let ends = ["skip", "width", "height", "sep", "amount", "@", "indent", "size"];
            if top.rest().starts_with('\\') && ends.iter().any(|end| name.ends_with(end)) {
                top.name();
            } else {
                UNITS.iter().any(|unit| top.eat(unit));
            }
            if !top.eat(" plus") && !top.eat(" minus") {
                return;
            }
        }
    }

    /// Whether a length or a count is assigned next, as in `=2pt` or ` -1`.
    pub fn is_at_length(&mut self) -> bool {
        let value = self.top().rest().trim_start_matches([' ', '-', '.']);
        value.starts_with(|c: char| c == '=' || c.is_ascii_digit())
    }
}

fn is_name_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '@'
}
