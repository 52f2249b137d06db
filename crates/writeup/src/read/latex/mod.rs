//! LaTeX, as far as it decides which words are printed.
//!
//! - Comments, the preamble and false branches are left out.
//! - Included files, local packages and the document's own macros are followed, so a figure is
//!   found, and rewritten, where it is really written.
//! - A command that is not known prints its arguments, or else its name.
//! - A figure that only TeX could work out is marked as in doubt, so no claim can confirm it.
//!
//! Each file here adds one group of methods to [`Reader`].

mod branch;
mod builtin;
mod command;
mod condition;
mod cursor;
mod define;
mod environment;
mod expand;
mod include;
mod input;
mod macros;
mod operand;
mod output;
mod package;
mod siunitx;
mod special;
mod style;
mod table;
mod unknown;

use std::ops::Range;
use std::sync::Arc;

use retally_base::error::{Error, Result};
use retally_base::limits::{NESTING, TEXT_BYTES};

pub use macros::Macros;

use super::Draft;
use super::files::{Files, too_long};
use crate::numeral::is_minus;
use crate::prose::{BlockKind, Script};
use crate::scribe::Scribe;
use cursor::Cursor;
use input::Input;

/// How many arguments and macros may be read beyond those that the text so far accounts for.
const SPARE_STEPS: usize = 100_000;
/// TeX itself allows 255 open groups. The margin is for those whose end is not understood here.
const MOST_GROUPS: usize = 10_000;

/// Reads a document whose main file is the first of `draft.files`.
pub fn read(draft: &mut Draft) -> Result<()> {
    draft.macros = read_file(&mut draft.scribe, &mut draft.files, 0, draft.decimal)?;
    Ok(())
}

/// Reads one of `files`, which another format may have included. Returns the macros it defines.
pub fn read_file(
    scribe: &mut Scribe,
    files: &mut Files,
    file: usize,
    decimal: char,
) -> Result<Macros> {
    let whole = Cursor::over(file, files.sources[file].text.clone());
    let mut reader = Reader::new(scribe, Macros::default());
    (reader.files, reader.decimal, reader.source_bytes) =
        (Some(files), decimal, whole.rest().len());
    reader.document(whole)
}

/// Reads a quote. Its `%` is a per cent sign, and it may use the document's macros.
pub fn read_quote(scribe: &mut Scribe, quote: &str, macros: &Macros) {
    let mut reader = Reader::new(scribe, macros.clone());
    (reader.has_comments, reader.is_quote) = (false, true);
    // Past a limit, what was read lacks the quote's later placeholders, and matches nothing.
    _ = reader.read(Cursor::over(0, quote.into()));
}

/// Reads a formula in another format's source, which is the scribe's current file.
pub fn read_formula(scribe: &mut Scribe, source: &Arc<str>, span: Range<usize>) {
    let formula = Cursor::over(scribe.file, source.clone()).part(span);
    let mut reader = Reader::new(scribe, Macros::default());
    // Text that has formulas or environments of its own is a piece of a document.
    let is_text = ["$", r"\(", r"\["]
        .iter()
        .chain(&[r"\begin{tab", r"\begin{long"])
        .any(|sign| formula.rest().contains(sign));
    reader.has_comments = is_text && formula.rest().contains('\n');
    reader.set_math(!is_text);
    // A formula that nests too deeply does not render either.
    _ = reader.document(formula);
}

struct Reader<'a, 'f> {
    scribe: &'a mut Scribe,
    /// `None` for a quote or a formula, which includes nothing.
    files: Option<&'a mut Files<'f>>,
    /// The contract's decimal mark.
    decimal: char,
    has_comments: bool,
    is_quote: bool,
    input: Input,
    /// The size of the files read so far.
    source_bytes: usize,
    /// How many calls of [`Reader::deeper`] are under way.
    depth: usize,
    definitions: macros::Definitions,
    style: style::Style,
    /// What each open group will restore, outermost first.
    groups: Vec<style::Group>,
    /// Where the text that has the current weight starts.
    weight_start: usize,
    environments: Vec<environment::Environment>,
    conditionals: Vec<branch::Conditional>,
    inclusion: include::Inclusion,
    packages: package::Packages,
    output: output::Output,
    /// Footnotes are read last, or they would interrupt their sentences.
    footnotes: Vec<Footnote>,
}

struct Footnote {
    text: Cursor,
    /// How many changes to the definitions came before it.
    changes: usize,
    numbers: Arc<siunitx::NumberStyle>,
}

impl<'a> Reader<'a, '_> {
    fn new(scribe: &'a mut Scribe, macros: Macros) -> Self {
        Self {
            scribe,
            files: None,
            decimal: '.',
            has_comments: true,
            is_quote: false,
            input: Input::default(),
            source_bytes: 0,
            depth: 0,
            definitions: macros::Definitions::starting_from(macros),
            style: style::Style::default(),
            groups: Vec::new(),
            weight_start: 0,
            environments: Vec::new(),
            conditionals: Vec::new(),
            inclusion: include::Inclusion::default(),
            packages: package::Packages::default(),
            output: output::Output::default(),
            footnotes: Vec::new(),
        }
    }

    /// Reads a document and then its footnotes. Returns the macros that it ends with.
    fn document(&mut self, whole: Cursor) -> Result<Macros> {
        self.read(whole)?;
        self.close_everything()?;
        let last = self.definitions.macros();
        let mut changes = self.definitions.rewind();
        let mut replayed = 0;
        for footnote in std::mem::take(&mut self.footnotes) {
            self.definitions.replay(changes.by_ref().take(footnote.changes - replayed));
            (replayed, self.style.numbers) = (footnote.changes, footnote.numbers);
            let mut texts = vec![footnote.text];
            while let Some(text) = texts.pop() {
                self.block(BlockKind::Paragraph);
                self.read_group(text)?;
                self.close_everything()?;
                texts.extend(self.footnotes.drain(..).rev().map(|inner| inner.text));
            }
        }
        Ok(last)
    }

    fn close_everything(&mut self) -> Result<()> {
        self.close_environments(0)?;
        self.close_groups(0);
        self.set_weight(style::Weight::Normal);
        self.conditionals.clear();
        Ok(())
    }

    /// Reads all of a stretch. Its commands cannot take their arguments from beyond its end.
    fn read(&mut self, cursor: Cursor) -> Result<()> {
        self.deeper(&cursor.clone(), |reader| {
            let outer = reader.input.enter(cursor);
            while let Some(c) = reader.input.peek() {
                reader.check_limits()?;
                reader.character(c)?;
            }
            reader.input.leave(outer);
            Ok(())
        })
    }

    /// Takes a step that may lead back to itself, within the limit on nesting.
    fn deeper(&mut self, site: &Cursor, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth >= NESTING {
            return Err(self.too_deep(site));
        }
        self.depth += 1;
        step(self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Macros that call each other can take for ever and print nothing.
    fn check_limits(&self) -> Result<()> {
        let (input, cursor) = (&self.input, self.input.current());
        if input.steps > SPARE_STEPS + self.source_bytes + 16 * self.scribe.position() {
            let message = format!("{} is past the limit on expanding macros", self.place(cursor));
            Err(Error::could_not_run(message))
        } else if input.bytes > 8 * TEXT_BYTES || self.scribe.is_full() || self.output.is_full() {
            Err(too_long(&self.place(cursor)))
        } else if self.groups.len() > MOST_GROUPS {
            Err(self.too_deep(cursor))
        } else {
            Ok(())
        }
    }

    fn too_deep(&self, cursor: &Cursor) -> Error {
        let place = self.place(cursor);
        Error::could_not_run(format!("{place} nests past the limit of {NESTING} levels"))
    }

    /// Reads what starts with `c`, the input's next character.
    fn character(&mut self, c: char) -> Result<()> {
        // File names and keys are taken as they are typed.
        let is_literal = self.output.is_captured() && "_^-~`'&".contains(c);
        match c {
            '\\' => return self.command(),
            _ if is_literal => self.put_typed(1),
            '-' | '`' | '\'' | '{' | '~' if self.ligature() => {}
            '%' if self.has_comments => {
                self.input.top().skip_line();
                self.end_paragraph_at_blank_line();
            }
            ' ' | '\t' | '\n' | '\r' => self.space(c),
            '&' => self.cell_border()?,
            '$' => self.dollar(),
            '{' | '}' | '^' | '_' => {
                self.input.top().take(1);
                match c {
                    '{' => self.open_group(),
                    '}' => self.close_group(),
                    '^' => self.scripted(Script::Raised)?,
                    _ => self.scripted(Script::Lowered)?,
                }
            }
            _ if self.number_cell()? => {}
            _ => {
                self.put_typed(c.len_utf8());
                self.put_words();
            }
        }
        Ok(())
    }

    fn ligature(&mut self) -> bool {
        const LIGATURES: [(&str, &str); 6] =
            [("---", "—"), ("--", "–"), ("``", "“"), ("''", "”"), ("{,}", ","), ("~", " ")];
        let top = self.input.top();
        let found = LIGATURES.iter().find(|(typed, _)| top.rest().starts_with(typed));
        let Some((typed, printed)) = found else { return false };
        let origin = top.split_off(typed.len());
        self.put(printed, &origin);
        true
    }

    fn space(&mut self, c: char) {
        let is_dropped = self.space_is_dropped();
        let top = self.input.top();
        let origin = top.split_off(1);
        match c {
            '\r' => _ = top.eat("\n"),
            '\n' => {}
            _ => _ = top.skip_while(|c| c == ' ' || c == '\t'),
        }
        if !is_dropped {
            self.put(" ", &origin);
        }
        if c == '\n' || c == '\r' {
            self.end_paragraph_at_blank_line();
        }
    }

    /// TeX drops spaces in a formula and after a command's name. They are kept for legibility,
    /// except where one would break a figure apart: `$- 5$`, `10 ^ {- 5}`, `\minus 5`.
    fn space_is_dropped(&self) -> bool {
        let (top, last) = (self.input.current(), self.output.last);
        if !self.style.is_math && !last.is_some_and(|c| is_minus(c) || c.is_ascii_digit()) {
            return false;
        }
        let next = top.rest().trim_start_matches([' ', '\t']);
        let is_joined = next.starts_with('&') && self.joint().is_some();
        let is_in_formula = self.style.is_math
            && (self.output.after_sign || self.output.is_raised || next.starts_with('^'));
        is_joined
            || is_in_formula
            || (top.follows_name() && next.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn end_paragraph_at_blank_line(&mut self) {
        let cursor = self.input.current_mut();
        cursor.skip_while(|c| c == ' ' || c == '\t');
        if cursor.rest().starts_with(['\n', '\r']) && !self.is_in_table() {
            self.style.is_math = false;
            self.block(BlockKind::Paragraph);
        }
    }

    fn scripted(&mut self, script: Script) -> Result<()> {
        let argument = self.input.argument();
        let outer = self.scribe.set_script(script);
        let was_raised = std::mem::replace(&mut self.output.is_raised, script == Script::Raised);
        let outcome = self.read_group(argument);
        self.scribe.set_script(outer);
        self.output.is_raised = was_raised;
        outcome
    }

    /// Keeps a footnote for later, with the macros and settings that hold where it stands.
    fn defer(&mut self, mut text: Cursor) {
        if !self.scribe.muted && !self.output.is_captured() {
            text.doubt = text.doubt.or_else(|| self.undecided().cloned());
            let (changes, numbers) = (self.definitions.changes(), self.style.numbers.clone());
            self.footnotes.push(Footnote { text, changes, numbers });
        }
    }

    /// Names a cursor's file and line for a message.
    fn place(&self, cursor: &Cursor) -> String {
        let source = self.files.as_ref().map(|files| &files.sources[cursor.file]);
        source.map_or_else(String::new, |source| {
            format!("{}:{}", source.path, source.line(cursor.at()))
        })
    }
}

#[cfg(test)]
pub(super) mod tests;
