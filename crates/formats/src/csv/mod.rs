//! Delimited text, parsed on every thread.
//!
//! The text is cut at line ends, on the guess that no cut falls inside quotes. A piece counts only
//! if the one before it ended exactly where it begins; otherwise it is parsed again from there.

mod layout;
mod records;

use std::ops::Range;

use super::block::{Block, Rules, in_order, pieces};
use super::context::Context;
use super::lexicon::Kind;
use super::{Reading, header};
use records::{Flaw, Records};
use retally_base::error::{Error, Result};
use retally_base::lines::line_at;
use retally_base::text::{counted, thousands};

pub use layout::Layout;

pub fn read(
    text: &str,
    layout: &Layout,
    context: &Context,
    table: &mut Block,
    reading: &mut Reading,
) -> Result<()> {
    let (rules, first_row) = (table.rules, table.rows);
    table.append(Block::with_names(rules, &layout.names, context)?, context)?;
    let parse = |range: &Range<usize>| Piece::parse(text, range, layout, rules, context);
    let (mut at, mut spanning, mut last_label) = (layout.body, 0, "");
    in_order(&pieces(text, layout.body), parse, |range, guessed| {
        let piece = if range.start == at { guessed? } else { parse(&(at..range.end))? };
        if let Some(flaw) = piece.flaw {
            let row = table.rows - first_row + piece.block.rows + 1;
            return Err(refusal(flaw, text, piece.end, Some(row), layout, context));
        }
        (at, spanning) = (piece.end, spanning + piece.spanning);
        last_label = piece.last_label.unwrap_or(last_label);
        table.append(piece.block, context)
    })?;

    reading.delimiter = Some(layout.dialect.delimiter);
    reading.header_row = layout.header_line;
    reading.notes.extend(layout.note.clone().into_iter().chain(header::totals_note(last_label)));
    if spanning > 0 {
        let cells = counted(spanning, "quoted cell");
        let verb = if spanning == 1 { "spans" } else { "span" };
        let remedy = "if `\"` is an ordinary character here, set `quoting = false`";
        reading.notes.push(format!("{cells} {verb} lines; {remedy}"));
    }
    Ok(())
}

/// The records that begin in a range of the text, up to the first flaw.
struct Piece<'a, 'text> {
    block: Block<'a>,
    /// Where the next record begins, or the flawed one.
    end: usize,
    flaw: Option<Flaw>,
    spanning: usize,
    /// The first cell of the last row.
    last_label: Option<&'text str>,
}

impl<'a, 'text> Piece<'a, 'text> {
    fn parse(
        text: &'text str,
        range: &Range<usize>,
        layout: &Layout,
        rules: &'a Rules<'a>,
        context: &Context,
    ) -> Result<Self> {
        let mut block = Block::with_names(rules, &layout.names, context)?;
        let mut wanted: Vec<_> = block.wanted().collect();
        let mut records = Records::new(text, range.start, layout.dialect);
        let (width, mut rows, mut last_label) = (layout.names.len(), 0, None);
        let (end, flaw) = loop {
            let begins = records.at;
            if begins >= range.end {
                break (begins, None);
            }
            match records.advance() {
                Err(flaw) => break (begins, Some(flaw)),
                Ok(()) if records.is_blank(width) => continue,
                Ok(()) if records.fields.len() != width => {
                    break (begins, Some(Flaw::Ragged { cells: records.fields.len() }));
                }
                Ok(()) => {}
            }
            for (index, cells) in &mut wanted {
                cells.push_text(&records.fields[*index].text(), Kind::Untyped, rules);
            }
            (rows, last_label) = (rows + 1, Some(records.fields[0].raw));
        };
        block.rows = rows;
        Ok(Self { block, end, flaw, spanning: records.spanning, last_label })
    }
}

/// Words a flaw in the record that begins at `at`, which is the data's `row` or else the header.
fn refusal(
    flaw: Flaw,
    text: &str,
    at: usize,
    row: Option<usize>,
    layout: &Layout,
    context: &Context,
) -> Error {
    const QUOTING: &str = "if `\"` is an ordinary character in this file, set `quoting = false`";
    let line = thousands(line_at(text.as_bytes(), at) as u64);
    let place = match row {
        Some(row) => format!("row {} (line {line})", thousands(row as u64)),
        None => format!("line {line}"),
    };
    let (cause, hint) = match flaw {
        Flaw::UnclosedQuote => ("a quote opens and never closes".into(), QUOTING),
        Flaw::TextAfterQuote => ("a quote is unclosed, or text follows its close".into(), QUOTING),
        Flaw::TooWide => ("it has over a million cells".into(), "check `delimiter`"),
        Flaw::Ragged { cells } => {
            let (cells, width) = (counted(cells, "cell"), layout.names.len());
            let names = if context.options.columns.is_some() { "`columns`" } else { "the header" };
            let hint = match width {
                1 => {
                    "set `decimal = \",\"` for decimal commas, or else `delimiter` or `header_row`"
                }
                _ => "if the file is whole, check `delimiter` and `header_row`",
            };
            (format!("the row is ragged: it has {cells}, and {names} has {width}"), hint)
        }
    };
    context.unreadable_at(place, cause).hint(hint)
}
