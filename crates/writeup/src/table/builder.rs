//! Collects the cells that a reader finds, and lays them out as a grid.

use std::ops::Range;

use super::{Cell, Table};
use crate::letters::trimmed;

/// Browsers allow a cell to span no more.
const MOST_COLUMNS: usize = 1000;
/// The positions that a grid may have for each cell given, since a few spans can claim millions.
const POSITIONS_PER_CELL: usize = 64;

/// A table that a reader is filling in. Ranges are of the text that the reader has written.
#[derive(Debug, Default)]
pub struct TableBuilder {
    pub caption: Option<Range<usize>>,
    pub label: Option<String>,
    pub outer_caption: Option<Range<usize>>,
    pub other_labels: Vec<String>,
    /// Set if the grid cannot be trusted, to say why.
    pub unrecovered: Option<String>,
    /// Where the table lies. By default, from its first cell to its last.
    pub span: Option<Range<usize>>,
    cells: Vec<Cell>,
    rows: usize,
    next_column: usize,
    /// How many of the cells are in earlier groups of rows.
    group_start: usize,
    /// For each column, the first row that no cell so far reaches down to.
    free_from: Vec<usize>,
}

impl TableBuilder {
    /// Starts a row for [`Self::cell`] to fill.
    pub fn next_row(&mut self) {
        (self.rows, self.next_column) = (self.rows + 1, 0);
    }

    /// Adds a cell in the row's next column that no cell above reaches into, as HTML does.
    pub fn cell(&mut self, span: Range<usize>, rows: usize, columns: usize) {
        let row = self.rows.saturating_sub(1);
        while self.free_from.get(self.next_column).is_some_and(|&free| free > row) {
            self.next_column += 1;
        }
        let cell = Cell::new(row, self.next_column, span).spanning(rows, columns.min(MOST_COLUMNS));
        self.next_column += cell.columns;
        if cell.rows > 1 && self.next_column <= MOST_COLUMNS {
            self.free_from.resize(self.free_from.len().max(self.next_column), 0);
            self.free_from[cell.column..self.next_column].fill(row.saturating_add(cell.rows));
        }
        self.place(cell);
    }

    /// Adds a cell at a known position, in any order. A blank one under another's span is dropped.
    pub fn place(&mut self, cell: Cell) {
        self.rows = self.rows.max(cell.row + 1);
        self.cells.push(cell);
    }

    /// Stops the cells so far from reaching into later rows, as the end of HTML's `<thead>` does.
    pub fn end_row_group(&mut self) {
        for cell in &mut self.cells[self.group_start..] {
            cell.rows = cell.rows.min(self.rows - cell.row);
        }
        self.group_start = self.cells.len();
        self.free_from.clear();
    }

    /// `None` if nothing of it is printed.
    pub(crate) fn build(mut self, text: &str) -> Option<Table> {
        for cell in &mut self.cells {
            cell.span = trimmed(text, &cell.span);
            cell.rows = cell.rows.min(self.rows - cell.row);
        }
        let filled = || self.cells.iter().map(|cell| &cell.span).filter(|span| !span.is_empty());
        let extent =
            || Some(filled().map(|span| span.start).min()?..filled().map(|span| span.end).max()?);
        let span = self.span.map(|span| trimmed(text, &span)).or_else(extent);
        let words = |span: Range<usize>| Some(trimmed(text, &span)).filter(|span| !span.is_empty());
        let mut table = Table {
            span: span.filter(|span| !span.is_empty())?,
            caption: self.caption.and_then(words),
            label: self.label,
            outer_caption: self.outer_caption.and_then(words),
            other_labels: self.other_labels,
            ..Table::default()
        };
        table.unrecovered =
            self.unrecovered.or_else(|| table.lay_out(self.cells, self.rows).err().map(Into::into));
        Some(table)
    }
}

impl Table {
    /// Fills in the grid, or leaves it empty and says why.
    fn lay_out(&mut self, mut cells: Vec<Cell>, rows: usize) -> Result<(), &'static str> {
        let right_edges = cells.iter().map(|cell| cell.column.saturating_add(cell.columns));
        let columns = right_edges.max().unwrap_or(0);
        if columns > MOST_COLUMNS || rows * columns > POSITIONS_PER_CELL * cells.len() {
            return Err("it has too many columns");
        }
        // Cells with text come first, so that blank ones take only what is left.
        cells.sort_by_key(|cell| (cell.span.is_empty(), cell.row, cell.column));
        let (mut positions, mut kept) = (vec![None; rows * columns], Vec::<Cell>::new());
        for cell in cells {
            if cell.span.is_empty() && covered(&cell, columns).any(|at| positions[at].is_some()) {
                continue;
            }
            for at in covered(&cell, columns) {
                let Some(other) = positions[at].map(|index: u32| &mut kept[index as usize]) else {
                    continue;
                };
                if other.row == cell.row {
                    return Err("two of its cells overlap");
                }
                // A span that reaches too far down ends where the next cell starts.
                let lost = covered(other, columns).filter(|at| at / columns >= cell.row);
                lost.for_each(|at| positions[at] = None);
                other.rows = cell.row - other.row;
            }
            covered(&cell, columns).for_each(|at| positions[at] = Some(kept.len() as u32));
            kept.push(cell);
        }
        kept.sort_by_key(|cell| (cell.row, cell.column));
        for (index, cell) in kept.iter().enumerate() {
            covered(cell, columns).for_each(|at| positions[at] = Some(index as u32));
        }
        (self.rows, self.columns, self.cells, self.positions) = (rows, columns, kept, positions);
        Ok(())
    }
}

/// The positions that a cell covers, in a grid of this width.
fn covered(cell: &Cell, width: usize) -> impl Iterator<Item = usize> + use<> {
    let (first, last) = (cell.column, cell.column + cell.columns);
    (cell.row..cell.row + cell.rows).flat_map(move |row| row * width + first..row * width + last)
}
