//! Pandoc's tables whose columns are lined up by position: simple, multiline and grid tables.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::Reader;
use crate::letters::trimmed;
use crate::prose::BlockKind;
use crate::table::{Cell, TableBuilder};

/// The most lines in a header or in one row, which bounds the search for a table's end.
const TALLEST_ROW: usize = 50;

/// A table as pieces of the source.
#[derive(Default)]
pub struct AlignedTable {
    /// In order, each with the source's lines that hold its text.
    cells: Vec<(Cell, Vec<Range<usize>>)>,
    has_borders: bool,
}

/// The lines of a source from some line on.
#[derive(Clone, Copy)]
struct Lines<'a> {
    source: &'a str,
    spans: &'a [Range<usize>],
}

impl<'a> Lines<'a> {
    /// Empty past the last line.
    fn text(self, index: usize) -> &'a str {
        self.spans.get(index).map_or("", |span| self.source[span.clone()].trim_end())
    }

    /// The first line from `from` on that is blank or a rule.
    fn paragraph_end(self, from: usize) -> usize {
        let is_text =
            |&index: &usize| !self.text(index).is_empty() && rule(self.text(index)).is_empty();
        from + (from..).take_while(is_text).count()
    }

    /// Where each position on the page starts in the source, and lastly where the line ends.
    fn positions(self, index: usize) -> Vec<usize> {
        let (start, text) = (self.spans[index].start, self.text(index));
        let each = |(at, c): (usize, char)| std::iter::repeat_n(start + at, c.width().unwrap_or(1));
        text.char_indices().flat_map(each).chain([start + text.len()]).collect()
    }
}

impl AlignedTable {
    /// The table that starts at a line, and how many lines it takes.
    pub fn at(source: &str, lines: &[Range<usize>], index: usize) -> Option<(Self, usize)> {
        let follows_text = index > 0 && !source[lines[index - 1].clone()].trim().is_empty();
        let lines = Lines { source, spans: &lines[index..] };
        if follows_text || lines.text(0).is_empty() {
            return None;
        }
        Self::ruled(lines)
    }

    /// A simple or multiline table: a line of dashes marks where its columns start.
    fn ruled(lines: Lines) -> Option<(Self, usize)> {
        let header = match rule(lines.text(0)).len() {
            0 => 0..1,
            1 => 1..lines.paragraph_end(1),
            _ => 0..0,
        };
        let starts = Some(rule(lines.text(header.end))).filter(|starts| starts.len() > 1)?;
        let (first, is_multiline) = (header.end + 1, header.start == 1);
        let mut paragraphs = Vec::new();
        let mut end = lines.paragraph_end(first);
        paragraphs.push(first..end);
        while is_multiline && lines.text(end).is_empty() && end < lines.spans.len() {
            let next = end + 1..lines.paragraph_end(end + 1);
            let is_row = next.len() <= TALLEST_ROW && !lines.text(next.start).is_empty();
            end = is_row.then_some(next.end)?;
            paragraphs.push(next);
        }
        let is_closed = !rule(lines.text(end)).is_empty();
        if paragraphs[0].is_empty() || (!is_closed && header != (0..1)) {
            return None;
        }
        let body = match is_multiline {
            true => paragraphs,
            false => (first..end).map(|line| line..line + 1).collect(),
        };
        let mut table = Self::default();
        for (row, own) in [header].into_iter().chain(body).filter(|own| !own.is_empty()).enumerate()
        {
            let mut pieces = vec![Vec::new(); starts.len()];
            for line in own {
                let cut = columns(lines, line, &starts)?;
                pieces.iter_mut().zip(cut).for_each(|(cell, piece)| cell.push(piece));
            }
            let placed = |(column, pieces)| (Cell::new(row, column, 0..0), pieces);
            table.cells.extend(pieces.into_iter().enumerate().map(placed));
        }
        Some((table, end + usize::from(is_closed)))
    }
}

/// Where each run of dashes starts, if a line has nothing else.
fn rule(line: &str) -> Vec<usize> {
    if !line.bytes().all(|byte| byte == b'-' || byte == b' ') || !line.contains("---") {
        return Vec::new();
    }
    line.match_indices('-').map(|(at, _)| at).filter(|&at| !line[..at].ends_with('-')).collect()
}

/// A line cut where the columns start. `None` if a cut would fall inside a word or a figure.
fn columns(lines: Lines, index: usize, starts: &[usize]) -> Option<Vec<Range<usize>>> {
    let positions = lines.positions(index);
    let (source, end) = (lines.source, positions[positions.len() - 1]);
    let mut cuts: Vec<usize> =
        starts.iter().map(|&start| *positions.get(start).unwrap_or(&end)).collect();
    let is_clean =
        |&cut: &usize| cut == end || source[..cut].ends_with(' ') || source[cut..].starts_with(' ');
    cuts[1..].iter().all(is_clean).then_some(())?;
    cuts[0] = lines.spans[index].start;
    cuts.push(end);
    Some(cuts.windows(2).map(|pair| pair[0]..pair[1]).collect())
}

impl Reader<'_, '_> {
    pub(super) fn aligned_table(&mut self, table: AlignedTable) {
        let mut builder = TableBuilder::default();
        let was_in_row = std::mem::replace(&mut self.scribe.in_row, true);
        for row in table.cells.chunk_by(|(left, _), (right, _)| left.row == right.row) {
            self.scribe.block(BlockKind::Row);
            let mut end = 0;
            for (cell, lines) in row {
                let start = lines.first().map_or(end, |line| line.start);
                end = lines.last().map_or(start, |line| line.end);
                match table.has_borders {
                    true => self.scribe.cell_border(start..start),
                    false => self.scribe.wide_gap(start..start),
                }
                let lines = lines.iter().map(|line| trimmed(self.source, line));
                let start = self.scribe.position();
                self.cell(&lines.filter(|line| !line.is_empty()).collect::<Vec<_>>());
                builder.place(Cell { span: start..self.scribe.position(), ..cell.clone() });
            }
            if table.has_borders {
                self.scribe.cell_border(end..end);
            }
        }
        self.scribe.in_row = was_in_row;
        self.scribe.block(BlockKind::Paragraph);
        self.scribe.add_table(builder);
    }
}
