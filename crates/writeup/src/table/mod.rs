//! A write-up's tables: grids of cells, each a range of the text, and the words that name them.

mod builder;
mod captions;

use std::ops::Range;

pub use builder::TableBuilder;
pub(crate) use captions::find_captions;

/// A table as it is printed. Every range is of the write-up's text.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// From its first cell to its last.
    pub span: Range<usize>,
    pub rows: usize,
    pub columns: usize,
    /// By row, then by column. A cell that spans several is here once, and none overlap.
    pub cells: Vec<Cell>,
    pub caption: Option<Range<usize>>,
    /// What the source refers to it by: LaTeX's `\label`, or an `id`.
    pub label: Option<String>,
    /// The caption of the float around it, if it has one of its own as well.
    pub outer_caption: Option<Range<usize>>,
    /// Its further labels, such as that float's.
    pub other_labels: Vec<String>,
    /// The nearest heading above it.
    pub heading: Option<Range<usize>>,
    /// The nearest paragraph between that heading and the table, looking past other tables.
    pub paragraph: Option<Range<usize>>,
    /// Why its grid could not be recovered. It then has no cells.
    pub unrecovered: Option<String>,
    /// For each position of the grid, row by row, the index of the cell that covers it.
    positions: Vec<Option<u32>>,
}

/// One cell of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Its first row, from 0.
    pub row: usize,
    /// Its first column, from 0.
    pub column: usize,
    /// How many rows it spans.
    pub rows: usize,
    /// How many columns it spans.
    pub columns: usize,
    /// Its text, without the white space around it. Empty if the cell is blank.
    pub span: Range<usize>,
}

impl Table {
    /// The cell that covers a position, following spans. A short row leaves positions uncovered.
    pub fn cell_at(&self, row: usize, column: usize) -> Option<&Cell> {
        if column >= self.columns {
            return None;
        }
        let index = (*self.positions.get(row * self.columns + column)?)?;
        Some(&self.cells[index as usize])
    }
}

impl Cell {
    /// A cell of one row and one column.
    pub fn new(row: usize, column: usize, span: Range<usize>) -> Self {
        Self { row, column, rows: 1, columns: 1, span }
    }

    /// The same cell over more rows or columns.
    pub fn spanning(self, rows: usize, columns: usize) -> Self {
        Self { rows: rows.max(1), columns: columns.max(1), ..self }
    }
}

#[cfg(test)]
mod tests;
