//! Pandoc's tables whose columns are lined up by position: simple, multiline and grid tables.

use std::ops::Range;

use super::Reader;
use crate::letters::trimmed;
use crate::read::plain::{Borders, Measured, Passage, SourceCell, grid_table, write_table};

/// A table as pieces of the source.
pub struct AlignedTable {
    rows: Vec<Vec<SourceCell>>,
    borders: Borders,
}

impl AlignedTable {
    /// The table that some lines start with, and how many of them it takes.
    pub fn starting(lines: &[Passage]) -> Option<(Self, usize)> {
        if !["+-", "+:", "+="].iter().any(|corner| text(lines, 0).trim_start().starts_with(corner))
        {
            return Self::ruled(lines);
        }
        let count = lines.iter().take_while(|line| line.words().starts_with(['+', '|'])).count();
        let rows = grid_table(&lines[..count]).filter(|rows| !rows.is_empty())?;
        Some((Self { rows, borders: Borders::Bars }, count))
    }

    /// A simple or multiline table: a line of dashes marks where its columns start.
    fn ruled(lines: &[Passage]) -> Option<(Self, usize)> {
        let header = match rule(text(lines, 0)).len() {
            0 => 0..1,
            1 => 1..paragraph_end(lines, 1),
            _ => 0..0,
        };
        let starts = Some(rule(text(lines, header.end))).filter(|starts| starts.len() > 1)?;
        let (first, is_multiline) = (header.end + 1, header.start == 1);
        let mut end = Some(paragraph_end(lines, first)).filter(|&end| end > first)?;
        let mut body: Vec<Range<usize>> = (first..end).map(|line| line..line + 1).collect();
        // A multiline table's rows are paragraphs.
        if is_multiline {
            body = Vec::from_iter(Some(first..end));
            while text(lines, end).is_empty() {
                let start = Some(end + 1).filter(|&start| !text(lines, start).is_empty())?;
                end = paragraph_end(lines, start);
                body.push(start..end);
            }
        }
        let is_closed = !rule(text(lines, end)).is_empty();
        if !is_closed && header != (0..1) {
            return None;
        }
        let rows = [header].into_iter().chain(body).filter(|own| !own.is_empty());
        let rows = rows.map(|own| row(&lines[own], &starts)).collect::<Option<_>>()?;
        Some((Self { rows, borders: Borders::Gaps }, end + usize::from(is_closed)))
    }
}

/// Empty past the last line.
fn text(lines: &[Passage], index: usize) -> &str {
    lines.get(index).map_or("", |line| line.text().trim_end())
}

/// The first line from `from` on that is blank or a rule.
fn paragraph_end(lines: &[Passage], from: usize) -> usize {
    let is_text = |line: &str| !line.is_empty() && rule(line).is_empty();
    from + (from..).take_while(|&index| is_text(text(lines, index))).count()
}

/// Where each run of dashes starts, if a line has nothing else.
fn rule(line: &str) -> Vec<usize> {
    if !line.bytes().all(|byte| byte == b'-' || byte == b' ') || !line.contains("---") {
        return Vec::new();
    }
    line.match_indices('-').map(|(at, _)| at).filter(|&at| !line[..at].ends_with('-')).collect()
}

/// Lines cut where the columns start. `None` if a cut would fall inside a word or a figure.
fn row(lines: &[Passage], starts: &[usize]) -> Option<Vec<SourceCell>> {
    let mut cells = Vec::new();
    for line in lines.iter().map(Measured::new) {
        let inner = starts[1..].iter().copied().take_while(|&start| start < line.width());
        let cuts: Vec<usize> = [0].into_iter().chain(inner).chain([line.width()]).collect();
        let is_blank = |column: usize| line.at(column).is_ascii_whitespace();
        if !cuts[1..].iter().all(|&cut| is_blank(cut - 1) || is_blank(cut)) {
            return None;
        }
        cells.resize(cells.len().max(cuts.len() - 1), SourceCell::of(Vec::new()));
        for (cell, cut) in cells.iter_mut().zip(cuts.windows(2)) {
            cell.lines.push(line.part(cut[0]..cut[1]));
        }
    }
    Some(cells)
}

impl Reader<'_, '_> {
    pub(super) fn aligned_table(&mut self, table: AlignedTable) {
        let source = self.source;
        let words = |line: &Passage| {
            // A backslash at the end of a line only keeps the break.
            let kept = line.text().trim_end().trim_end_matches('\\').len();
            trimmed(source, &(line.span.start..line.span.start + kept))
        };
        let builder = write_table(self.scribe, &table.rows, table.borders, |scribe, lines| {
            let lines: Vec<_> = lines.iter().map(words).filter(|line| !line.is_empty()).collect();
            let was_in_row = std::mem::replace(&mut scribe.in_row, true);
            Reader::new(scribe, source, None).cell(&lines);
            scribe.in_row = was_in_row;
        });
        self.scribe.add_table(builder);
    }
}
