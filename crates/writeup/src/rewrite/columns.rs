//! Keeps the columns of a reStructuredText table aligned, since alignment is its syntax.

use std::ops::Range;

use super::splice::Splice;
use crate::SourceFile;

/// What keeps a file's tables aligned once some splices are made.
#[derive(Debug, Default)]
pub struct Padding {
    /// Spaces to add or remove.
    pub splices: Vec<Splice>,
    /// The cells that have no room for their new text. Their splices must not be made.
    pub cramped: Vec<Range<usize>>,
}

impl SourceFile {
    /// The padding that some splices of this file need. Only reStructuredText needs any.
    pub fn padding<'a>(&self, splices: impl IntoIterator<Item = &'a Splice>) -> Padding {
        let mut padding = Padding::default();
        if !self.path.to_lowercase().ends_with(".rst") {
            return padding;
        }
        let (text, cells) = (&*self.text, cells(&self.text));
        let mut growth = vec![0; cells.len()];
        for Splice { span, text: new } in splices {
            let index = cells.partition_point(|cell| cell.end < span.end);
            if cells.get(index).is_some_and(|cell| cell.start <= span.start) {
                growth[index] +=
                    new.chars().count() as isize - text[span.clone()].chars().count() as isize;
            }
        }
        for (cell, growth) in cells.into_iter().zip(growth).filter(|&(_, growth)| growth != 0) {
            let content = &text[cell.clone()];
            let before = content.len() - content.trim_start_matches(' ').len();
            let after = content.len() - content.trim_end_matches(' ').len();
            let needed = growth.unsigned_abs();
            if growth < 0 {
                padding.splices.push(Splice::insert(cell.end, " ".repeat(needed)));
            } else if needed <= before + after {
                // The space beside each border is given up last.
                let spare = |spaces: usize| spaces.saturating_sub(1);
                let from_after =
                    needed.min(spare(after)).max(needed.saturating_sub(spare(before)).min(after));
                padding.splices.push(Splice::remove(cell.start..cell.start + needed - from_after));
                padding.splices.push(Splice::remove(cell.end - from_after..cell.end));
            } else {
                padding.cramped.push(cell);
            }
        }
        padding
    }
}

/// Each line's part of each cell whose width is fixed, in order.
fn cells(text: &str) -> Vec<Range<usize>> {
    let (mut cells, mut start) = (Vec::new(), 0);
    let (mut columns, mut follows_rule, mut is_grid) = (Vec::new(), false, false);
    for whole in text.split_inclusive('\n') {
        let (line, bare) = (whole.trim_end_matches(['\r', '\n']), whole.trim());
        let is_rule = bare.contains("= ") && bare.chars().all(|c| c == '=' || c == ' ');
        is_grid = bare.starts_with("+-") || (is_grid && bare.starts_with(['|', '+']));
        if is_rule {
            let ends = line
                .match_indices("= ")
                .map(|(at, _)| at + 1)
                .filter(|&end| end < line.trim_end().len());
            let first = |end: usize| line[..end].trim_end_matches('=').len();
            columns = ends.map(|end| first(end)..end).collect();
        } else if follows_rule && bare.is_empty() {
            columns.clear();
        } else if is_grid {
            let borders: Vec<usize> = line.match_indices('|').map(|(at, _)| start + at).collect();
            cells.extend(borders.windows(2).map(|pair| pair[0] + 1..pair[1]));
        } else {
            // The last column of a simple table, and the last text of a line, may be of any width.
            let offsets: Vec<usize> = line.char_indices().map(|(at, _)| start + at).collect();
            let bytes = |column: &Range<usize>| {
                Some(*offsets.get(column.start)?..*offsets.get(column.end)?)
            };
            cells.extend(columns.iter().filter_map(bytes));
        }
        (follows_rule, start) = (is_rule, start + whole.len());
    }
    cells
}
