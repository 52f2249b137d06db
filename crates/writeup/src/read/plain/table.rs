//! Writes a table whose cells have been found in the source, and finds those of delimited text.

use super::Passage;
use crate::prose::BlockKind;
use crate::scribe::Scribe;
use crate::table::TableBuilder;

/// A cell as it is typed. As in HTML, it is listed in the first row that it spans.
#[derive(Clone, Debug)]
pub struct SourceCell {
    pub lines: Vec<Passage>,
    pub rows: usize,
    pub columns: usize,
    /// Whether the table makes it bold, with no markup in the cell.
    pub is_bold: bool,
}

impl SourceCell {
    pub fn of(lines: Vec<Passage>) -> Self {
        Self { lines, rows: 1, columns: 1, is_bold: false }
    }
}

/// What parts the cells of a row in the text.
#[derive(Clone, Copy, PartialEq)]
pub enum Borders {
    Bars,
    Gaps,
}

/// Writes each row as a block, and each cell's lines with `write`.
pub fn write_table(
    scribe: &mut Scribe,
    rows: &[Vec<SourceCell>],
    borders: Borders,
    mut write: impl FnMut(&mut Scribe, &[Passage]),
) -> TableBuilder {
    let mut table = TableBuilder::default();
    let border = |scribe: &mut Scribe, near: Option<&Passage>| {
        scribe.file = near.map_or(scribe.file, |near| near.file);
        let origin = near.map_or(0..0, |near| near.span.start..near.span.start);
        match borders {
            Borders::Bars => scribe.cell_border(origin),
            Borders::Gaps => scribe.wide_gap(origin),
        }
    };
    for row in rows {
        scribe.block(BlockKind::Row);
        table.next_row();
        let mut near = row.iter().find_map(|cell| cell.lines.first());
        for cell in row {
            near = cell.lines.first().or(near);
            border(scribe, near);
            let start = scribe.position();
            write(scribe, &cell.lines);
            if cell.is_bold {
                scribe.bold(start, None);
            }
            table.cell(start..scribe.position(), cell.rows, cell.columns);
        }
        if !row.is_empty() {
            border(scribe, near);
        }
    }
    scribe.block(BlockKind::Paragraph);
    table
}

/// Splits lines of CSV into rows. A quoted cell may hold the delimiter, and go on for several lines.
pub fn records(lines: &[Passage], delimiter: char, quote: char) -> Vec<Vec<SourceCell>> {
    let (mut rows, mut row, mut cell) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_quoted = false;
    let is_padding = |c: char| c == ' ' || (c == '\t' && delimiter != '\t');
    for line in lines.iter().filter(|line| !line.is_blank()) {
        let mut rest = line.text();
        loop {
            if !is_quoted {
                rest = rest.trim_start_matches(is_padding);
                is_quoted = rest.starts_with(quote);
                rest = rest.strip_prefix(quote).unwrap_or(rest);
            }
            let mut from = 0;
            while is_quoted {
                let Some(at) = rest[from..].find(quote).map(|at| from + at) else { break };
                from = at + quote.len_utf8();
                if rest[from..].starts_with(quote) {
                    from += quote.len_utf8();
                } else {
                    cell.push(line.locate(&rest[..at]));
                    (rest, is_quoted) = (&rest[from..], false);
                }
            }
            let (text, after) = match rest.split_once(delimiter).filter(|_| !is_quoted) {
                Some((text, after)) => (text, Some(after)),
                None => (rest, None),
            };
            cell.push(line.locate(text));
            if !is_quoted {
                row.push(SourceCell::of(std::mem::take(&mut cell)));
            }
            let Some(after) = after else { break };
            rest = after;
        }
        if !is_quoted {
            rows.push(std::mem::take(&mut row));
        }
    }
    row.extend(is_quoted.then(|| SourceCell::of(cell)));
    rows.extend((!row.is_empty()).then_some(row));
    rows
}
