//! Keeps columns aligned where alignment is syntax: in reStructuredText, and in pandoc's tables.

use std::ops::Range;

use super::splice::Splice;
use crate::SourceFile;
use crate::read::Format;

/// What keeps a file's tables aligned once some splices are made.
#[derive(Debug, Default)]
pub struct Padding {
    /// Spaces to add or remove.
    pub splices: Vec<Splice>,
    /// The cells that have no room for their new text. Their splices must not be made.
    pub cramped: Vec<Range<usize>>,
}

impl SourceFile {
    /// The padding that some splices of this file need.
    pub fn padding<'a>(&self, splices: impl IntoIterator<Item = &'a Splice>) -> Padding {
        let mut padding = Padding::default();
        let stroke = match Format::of(&self.path).map(|format| format.extensions[0]) {
            Ok("rst") => '=',
            Ok("md") => '-',
            _ => return padding,
        };
        let (text, cells) = (&*self.text, cells(&self.text, stroke));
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

/// Each line's part of each cell whose width is fixed, in order. A simple table's rule is drawn
/// with `stroke`.
fn cells(text: &str, stroke: char) -> Vec<Range<usize>> {
    let (mut cells, mut start, mut columns) = (Vec::new(), 0, Vec::new());
    let (mut follows_stroke, mut is_grid) = (false, false);
    // Blank lines may part the rows of a table that a rule will close.
    let mut awaits_rule = stroke == '=';
    for whole in text.split_inclusive('\n') {
        let (line, bare) = (whole.trim_end_matches(['\r', '\n']), whole.trim());
        let is_stroke = !bare.is_empty() && bare.chars().all(|c| c == stroke || c == ' ');
        is_grid = ["+-", "+:", "+="].iter().any(|corner| bare.starts_with(corner))
            || (is_grid && bare.starts_with('|'));
        if is_stroke && bare.contains(' ') {
            // The last column may be of any width.
            let ends = line
                .trim_end()
                .match_indices(&format!("{stroke} "))
                .map(|(at, _)| at + 1)
                .collect::<Vec<_>>();
            columns = ends
                .into_iter()
                .map(|end| line[..end].trim_end_matches(stroke).len()..end)
                .collect();
        } else if is_stroke {
            awaits_rule = true;
        } else if bare.is_empty() && (follows_stroke || !awaits_rule) {
            columns.clear();
            awaits_rule = stroke == '=';
        } else if is_grid {
            let borders: Vec<usize> = line.match_indices('|').map(|(at, _)| start + at).collect();
            cells.extend(borders.windows(2).map(|pair| pair[0] + 1..pair[1]));
        } else if !columns.is_empty() {
            let offsets: Vec<usize> = line.char_indices().map(|(at, _)| start + at).collect();
            let bytes = |column: &Range<usize>| {
                Some(*offsets.get(column.start)?..*offsets.get(column.end)?)
            };
            cells.extend(columns.iter().filter_map(bytes));
        }
        (follows_stroke, start) = (is_stroke, start + whole.len());
    }
    cells
}
