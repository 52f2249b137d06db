//! LaTeX, as far as it decides which words are printed.
//!
//! - Comments, the preamble and false branches are left out.
//! - `\input`, `\include` and the document's own macros are followed, so a figure is found, and
//!   rewritten, where it is really written.
//! - A command that is not known prints its arguments, or else its name. Nothing is guessed away.

mod branch;
mod command;
mod cursor;
mod include;
mod macros;

use std::ops::Range;
use std::sync::Arc;

pub use macros::Macros;

use super::{Include, too_long};
use crate::Source;
use crate::prose::{BlockKind, Scribe, Script};
use cursor::Cursor;
use retally_base::error::{Error, Result};
use retally_base::limits::{NESTING, TEXT_BYTES};

/// How many arguments and macros may be read beyond those that the text so far accounts for.
const SPARE_STEPS: usize = 100_000;

pub fn read(scribe: &mut Scribe, sources: &mut Vec<Source>, include: Include) -> Result<Macros> {
    let whole = Cursor::over(0, sources[0].text.clone());
    let mut reader = Reader::new(scribe, Macros::default());
    reader.files = Some((sources, include));
    reader.document(whole)?;
    Ok(reader.macros)
}

/// A quote is a fragment: its `%` is a per cent sign, and it may use the document's macros.
pub fn read_quote(scribe: &mut Scribe, quote: &str, macros: &Macros) {
    let mut reader = Reader::new(scribe, macros.clone());
    (reader.has_comments, reader.tables) = (false, 1);
    // Past a limit, what was read lacks the quote's later placeholders, and matches nothing.
    _ = reader.document(Cursor::over(0, quote.into()));
}

/// A formula in Markdown.
pub fn read_formula(scribe: &mut Scribe, source: &Arc<str>, span: Range<usize>) {
    let mut reader = Reader::new(scribe, Macros::default());
    reader.has_comments = false;
    // A formula that nests too deeply does not render either.
    _ = reader.document(Cursor::over(0, source.clone()).part(span));
}

struct Reader<'a> {
    scribe: &'a mut Scribe,
    files: Option<(&'a mut Vec<Source>, Include<'a>)>,
    /// The files that are being read, outermost first.
    including: Vec<usize>,
    macros: Macros,
    groups: macros::Groups,
    has_comments: bool,
    /// How many tables are open.
    tables: usize,
    /// Where each open drawing or bibliography starts in the text.
    asides: Vec<usize>,
    /// For each open conditional, whether its `\else` is to be skipped.
    conditionals: Vec<bool>,
    /// Footnotes, which would otherwise interrupt their sentences, each with its macros.
    deferred: Vec<(Cursor, Macros)>,
    depth: usize,
    steps: usize,
    bytes: usize,
}

impl<'a> Reader<'a> {
    fn new(scribe: &'a mut Scribe, macros: Macros) -> Self {
        Self {
            scribe,
            files: None,
            including: vec![0],
            macros,
            groups: macros::Groups::default(),
            has_comments: true,
            tables: 0,
            asides: Vec::new(),
            conditionals: Vec::new(),
            deferred: Vec::new(),
            depth: 0,
            steps: 0,
            bytes: 0,
        }
    }

    fn document(&mut self, whole: Cursor) -> Result<()> {
        self.read(whole)?;
        let last = self.macros.clone();
        while !self.deferred.is_empty() {
            for (footnote, macros) in std::mem::take(&mut self.deferred) {
                (self.macros, self.groups) = (macros, macros::Groups::default());
                self.scribe.block(BlockKind::Paragraph);
                self.read(footnote)?;
            }
        }
        self.macros = last;
        Ok(())
    }

    fn read(&mut self, mut cursor: Cursor) -> Result<()> {
        if self.depth >= NESTING {
            let message =
                format!("{} nests past the limit of {NESTING} levels", self.place(&cursor));
            return Err(Error::could_not_run(message));
        }
        self.depth += 1;
        // Macros that call each other can take for ever and print nothing.
        self.steps += 1;
        self.bytes += cursor.rest().len();
        if self.steps > SPARE_STEPS + 16 * self.scribe.position() {
            let message = format!("{} is past the limit on expanding macros", self.place(&cursor));
            return Err(Error::could_not_run(message));
        }
        while let Some(c) = cursor.rest().chars().next() {
            if self.bytes > 8 * TEXT_BYTES || self.scribe.is_full() {
                return Err(too_long(&self.place(&cursor)));
            }
            self.scribe.file = cursor.file;
            self.character(c, &mut cursor)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn character(&mut self, c: char, cursor: &mut Cursor) -> Result<()> {
        const LIGATURES: [(&str, char); 6] =
            [("---", '—'), ("--", '–'), ("``", '“'), ("''", '”'), ("{,}", ','), ("~", ' ')];
        if let Some((typed, printed)) =
            LIGATURES.iter().find(|(typed, _)| cursor.rest().starts_with(typed))
        {
            self.scribe.push(*printed, cursor.take(typed.len()));
            return Ok(());
        }
        if c == '\\' {
            return self.command(cursor);
        }
        let origin = cursor.take(c.len_utf8());
        match c {
            '%' if self.has_comments => {
                cursor.skip_line();
                self.end_paragraph_at_blank_line(cursor);
            }
            '\n' | '\r' => {
                self.scribe.push(' ', origin);
                if c == '\r' {
                    cursor.eat("\n");
                }
                self.end_paragraph_at_blank_line(cursor);
            }
            '{' => self.open_group(),
            '}' => self.close_group(),
            '$' => {}
            '^' => self.scripted(Script::Raised, cursor)?,
            '_' => self.scripted(Script::Lowered, cursor)?,
            '#' => match cursor.parameter() {
                Some(argument) => self.read(argument)?,
                None => self.scribe.push(c, origin),
            },
            _ => self.scribe.push(c, origin),
        }
        Ok(())
    }

    fn end_paragraph_at_blank_line(&mut self, cursor: &mut Cursor) {
        cursor.skip_while(|c| c == ' ' || c == '\t');
        if cursor.rest().starts_with(['\n', '\r']) && self.tables == 0 {
            self.scribe.block(BlockKind::Paragraph);
        }
    }

    fn scripted(&mut self, script: Script, cursor: &mut Cursor) -> Result<()> {
        let outer = self.scribe.set_script(script);
        let outcome = self.read(cursor.argument());
        self.scribe.set_script(outer);
        outcome
    }

    /// Names a cursor's file and line for a message.
    fn place(&self, cursor: &Cursor) -> String {
        let source = self.files.as_ref().map(|(sources, _)| &sources[cursor.file]);
        source.map_or_else(String::new, |source| {
            format!("{}:{}", source.path, source.line(cursor.at()))
        })
    }
}
