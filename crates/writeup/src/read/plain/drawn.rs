//! Tables that are drawn with characters, as reStructuredText and pandoc have them.

use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;
use unicode_width::UnicodeWidthChar;

use super::{Passage, SourceCell};

/// A line, and where each column of a terminal starts in it.
pub struct Measured<'a> {
    line: &'a Passage,
    starts: Vec<u32>,
}

impl<'a> Measured<'a> {
    pub fn new(line: &'a Passage) -> Self {
        let mut starts = Vec::new();
        for (at, c) in line.text().trim_end().char_indices() {
            // docutils gives a column to every character but an accent, even to an invisible one.
            let width = match c {
                '\t' => 8 - starts.len() % 8,
                _ if canonical_combining_class(c) > 0 => 0,
                _ => c.width().unwrap_or(1).max(1),
            };
            starts.extend(std::iter::repeat_n(at as u32, width));
        }
        Self { line, starts }
    }

    pub fn width(&self) -> usize {
        self.starts.len()
    }

    /// The first byte in a column.
    pub fn at(&self, column: usize) -> u8 {
        self.starts.get(column).map_or(b' ', |&at| self.line.text().as_bytes()[at as usize])
    }

    pub fn part(&self, columns: Range<usize>) -> Passage {
        let end = self.line.text().len();
        let start = |column: usize| self.starts.get(column).map_or(end, |&at| at as usize);
        self.line.part(start(columns.start)..start(columns.end))
    }

    /// The runs of columns that are not blank.
    fn runs(&self) -> Vec<Range<usize>> {
        let mut runs = Vec::<Range<usize>>::new();
        for column in (0..self.width()).filter(|&column| !self.at(column).is_ascii_whitespace()) {
            match runs.last_mut().filter(|last| last.end == column) {
                Some(last) => last.end += 1,
                None => runs.push(column..column + 1),
            }
        }
        runs
    }
}

/// The rows of a table that is drawn with `+`, `-`, `=` and `|`. `None` if its lines do not meet.
pub fn grid_table(lines: &[Passage]) -> Option<Vec<Vec<SourceCell>>> {
    let lines: Vec<_> = lines.iter().map(Measured::new).collect();
    let (margin, width) = (lines.first()?.runs().first()?.start, lines[0].width());
    if lines.iter().any(|line| line.width() != width) {
        return None;
    }
    // Each cell as the lines and columns of its borders, and how far down each column is covered.
    let (mut frames, mut covered) = (Vec::new(), vec![0; width - 1]);
    for top in 0..lines.len() - 1 {
        let mut left = margin;
        while left < width - 1 {
            if covered[left] > top {
                left += 1;
                continue;
            }
            let (bottom, right) = frame(&lines, top, left)?;
            covered[left..right].fill(bottom);
            frames.push((top..bottom, left..right));
            left = right;
        }
    }
    let edges = |side: fn(&(Range<usize>, Range<usize>)) -> usize| {
        let mut edges: Vec<usize> = frames.iter().map(side).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    };
    let (tops, lefts) = (edges(|frame| frame.0.start), edges(|frame| frame.1.start));
    let before = |edges: &[usize], at: usize| edges.partition_point(|&edge| edge < at);
    let mut rows = vec![Vec::new(); tops.len()];
    for (down, across) in frames {
        let inside = lines[down.start + 1..down.end].iter();
        rows[before(&tops, down.start)].push(SourceCell {
            rows: before(&tops, down.end) - before(&tops, down.start),
            columns: before(&lefts, across.end) - before(&lefts, across.start),
            ..SourceCell::of(inside.map(|line| line.part(across.start + 1..across.end)).collect())
        });
    }
    Some(rows)
}

/// The bottom line and right column of the cell whose top left corner is given.
fn frame(lines: &[Measured], top: usize, left: usize) -> Option<(usize, usize)> {
    // pandoc marks a column's alignment with colons in a rule.
    let is_rule = |byte: u8| b"-=+:".contains(&byte);
    let is_side = |row: usize, column: usize| b"|+".contains(&lines[row].at(column));
    let along = (left + 1..lines[top].width()).take_while(|&column| is_rule(lines[top].at(column)));
    along.filter(|&right| lines[top].at(right) == b'+').find_map(|right| {
        let mut down =
            (top + 1..lines.len()).take_while(|&row| is_side(row, left) && is_side(row, right));
        let bottom = down.find(|&row| {
            let line = &lines[row];
            line.at(left) == b'+'
                && line.at(right) == b'+'
                && (left..right).all(|at| is_rule(line.at(at)))
        });
        Some((bottom?, right))
    })
}

/// The rows of a table whose columns are marked by runs of `=`, given with its first and last
/// rule. `None` if text stands between two columns.
pub fn simple_table(lines: &[Passage]) -> Option<Vec<Vec<SourceCell>>> {
    let is_rule = |line: &Passage| {
        ["= ", "- "].iter().any(|marks| line.words().chars().all(|c| marks.contains(c)))
    };
    let columns = Measured::new(lines.first()?).runs();
    let (mut rows, mut open) = (Vec::new(), Vec::<Measured>::new());
    for line in lines[1..].iter().filter(|line| !line.is_blank()) {
        let measured = Measured::new(line);
        if is_rule(line) {
            // A rule says which columns the row above it joins.
            rows.extend(simple_row(&std::mem::take(&mut open), &measured.runs(), &columns)?);
            continue;
        }
        // A line that is blank in the first column continues the row above.
        if !measured.part(0..columns[0].end).is_blank() {
            rows.extend(simple_row(&std::mem::take(&mut open), &columns, &columns)?);
        }
        open.push(measured);
    }
    Some(rows)
}

/// `None` if the lines do not fit the cells, and `Some(None)` if there are no lines.
fn simple_row(
    lines: &[Measured],
    cells: &[Range<usize>],
    columns: &[Range<usize>],
) -> Option<Option<Vec<SourceCell>>> {
    let Some(widest) = lines.iter().map(Measured::width).max() else { return Some(None) };
    let (mut row, mut column) = (Vec::new(), 0);
    if lines.iter().any(|line| !line.part(0..cells[0].start).is_blank()) {
        return None;
    }
    for (index, cell) in cells.iter().enumerate().take_while(|(_, cell)| cell.start < widest) {
        // The last cell may run past its rule.
        let (end, next) =
            cells.get(index + 1).map_or((widest, widest), |next| (cell.end, next.start));
        let after = columns.partition_point(|column| column.start < next);
        let reaching = || lines.iter().filter(|line| line.width() > cell.start);
        if columns.get(column)?.start != cell.start
            || reaching().any(|line| !line.part(end..next).is_blank())
        {
            return None;
        }
        let parts = reaching().map(|line| line.part(cell.start..end)).collect();
        let after = if index + 1 == cells.len() { columns.len() } else { after };
        row.push(SourceCell { columns: after - column, ..SourceCell::of(parts) });
        column = after;
    }
    Some(Some(row))
}
