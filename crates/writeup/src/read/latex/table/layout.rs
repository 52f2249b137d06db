//! Turns the rows of a table, as they were typed, into the grid that is printed.

use std::ops::Range;

use crate::table::{Cell, TableBuilder};

pub struct Row {
    pub cells: Vec<GridCell>,
    pub part: Part,
}

/// Where a row is printed, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Body,
    LastFoot,
    /// Only where a page breaks.
    Repeated,
}

#[derive(Clone)]
pub struct GridCell {
    pub text: Range<usize>,
    pub column: usize,
    pub columns: usize,
    /// Negative if it reaches upwards.
    pub rows: isize,
    /// Whether it only holds another table, or part of one.
    pub holds_table: bool,
}

impl GridCell {
    pub fn at(start: usize, column: usize) -> Self {
        Self { text: start..start, column, columns: 1, rows: 1, holds_table: false }
    }
}

/// The table that some rows make. `None` if they have no text.
pub fn lay_out(mut rows: Vec<Row>, unrecovered: Option<&str>) -> Option<TableBuilder> {
    rows.retain(|row| row.part != Part::Repeated);
    rows.sort_by_key(|row| row.part);
    let rows: Vec<_> = rows.into_iter().map(|row| row.cells).collect();
    let texts = rows.iter().flatten().map(|cell| &cell.text).filter(|text| !text.is_empty());
    let span = texts.clone().map(|text| text.start).min()?..texts.map(|text| text.end).max()?;
    let mut table = TableBuilder::default();
    if let Some(why) = unrecovered {
        (table.unrecovered, table.span) = (Some(why.into()), Some(span));
        return Some(table);
    }
    // A row with no text and no `&` is only spacing. `numbers[i]` counts the others before `i`.
    let is_kept = |row: &Vec<GridCell>| row.len() > 1 || !row[0].text.is_empty();
    let mut numbers = vec![0];
    for row in &rows {
        numbers.push(numbers[numbers.len() - 1] + usize::from(is_kept(row)));
    }
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| is_kept(row)) {
        for cell in row {
            let covered = covered_rows(&rows, index, cell);
            let (top, bottom) = (numbers[covered.start], numbers[covered.end]);
            let placed = Cell::new(top, cell.column, cell.text.clone());
            table.place(placed.spanning(bottom - top, cell.columns));
        }
    }
    Some(table)
}

/// The rows that a cell spans. `\multirow` only moves text, so its count may overshoot: the span
/// ends where another cell has text.
fn covered_rows(rows: &[Vec<GridCell>], index: usize, cell: &GridCell) -> Range<usize> {
    let is_free = |row: &&Vec<GridCell>| {
        let first = row.partition_point(|other| other.column + other.columns <= cell.column);
        let mut under =
            row.iter().skip(first).take_while(|other| other.column < cell.column + cell.columns);
        under.all(|other| other.text.is_empty())
    };
    let more = if cell.text.is_empty() { 0 } else { cell.rows.unsigned_abs().saturating_sub(1) };
    match cell.rows < 0 {
        true => {
            index - rows[..index].iter().rev().take(more).take_while(is_free).count()..index + 1
        }
        false => index..index + 1 + rows[index + 1..].iter().take(more).take_while(is_free).count(),
    }
}
