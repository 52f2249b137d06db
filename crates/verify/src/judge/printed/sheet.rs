//! A table's cells with what each looks like and names, and which rows and columns hold labels.

use std::ops::{Range, RangeFrom};

use super::look::{Look, column_number};
use retally_writeup::{Cell, Table, Writeup};

/// No table has a deeper header. Of more rows than this before the results, the last ones count.
pub const HEADER_ROWS: usize = 16;

/// What an entry of the contract makes of a cell's text. A set of `by` columns is a bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Role {
    /// The `by` columns of which it names a value.
    pub values: u64,
    /// The `by` columns whose own name it is.
    pub title: u64,
    /// It is a heading that `cell` or `skip` names.
    pub is_key: bool,
    /// It has words, and yet fits one of the entry's templates.
    pub fits: bool,
}

/// A cell that is not blank.
#[derive(Clone, Copy)]
pub struct Filled<'t> {
    pub cell: &'t Cell,
    /// Its index among the table's cells.
    pub index: usize,
    pub look: Look,
    pub role: Role,
}

pub struct Sheet<'t> {
    pub writeup: &'t Writeup,
    pub table: &'t Table,
    /// The filled cells that start in each row, from the left.
    pub rows: Vec<Vec<Filled<'t>>>,
    /// The first row that holds a result.
    pub body: usize,
    /// For each column, whether its cells are labels.
    pub is_label: Vec<bool>,
    /// The first run of label columns, which together label a row.
    pub stub: Range<usize>,
}

impl Filled<'_> {
    pub fn is_known(&self) -> bool {
        self.role.values != 0 || self.role.is_key
    }
}

impl<'t> Sheet<'t> {
    /// `role` is given a cell's index in the table, and its look.
    pub fn new(writeup: &'t Writeup, table: &'t Table, role: impl Fn(usize, Look) -> Role) -> Self {
        let mut rows = vec![Vec::new(); table.rows];
        for (index, cell) in table.cells.iter().enumerate() {
            let look = Look::of(writeup, &cell.span);
            if look != Look::Blank {
                let role = role(index, look);
                let look = if role.fits { Look::Result } else { look };
                rows[cell.row].push(Filled { cell, index, look, role });
            }
        }
        let mut sheet = Self { writeup, table, rows, body: 0, is_label: Vec::new(), stub: 0..0 };
        sheet.body =
            (0..table.rows).find(|&row| sheet.opens_body(row)).unwrap_or(table.rows.min(1));
        sheet.is_label = sheet.label_columns();
        let start = sheet.is_label.iter().position(|&is_label| is_label).unwrap_or(0);
        sheet.stub = start..start + sheet.is_label[start..].iter().take_while(|&&it| it).count();
        sheet
    }

    /// The filled cell that covers a position, following spans.
    pub fn at(&self, row: usize, column: usize) -> Option<Filled<'t>> {
        let cell = self.table.cell_at(row, column)?;
        let filled = &self.rows[cell.row];
        Some(filled[filled.binary_search_by_key(&cell.column, |it| it.cell.column).ok()?])
    }

    pub fn text(&self, filled: &Filled) -> &'t str {
        &self.writeup.text()[filled.cell.span.clone()]
    }

    /// The lowest header cell above a column.
    pub fn title(&self, column: usize) -> Option<Filled<'t>> {
        (0..self.body).rev().find_map(|row| self.at(row, column))
    }

    /// Whether a column only numbers the rows, as a rank or a data frame's index does.
    pub fn numbers_rows(&self, column: usize) -> bool {
        let mut cells = (self.body..self.table.rows).filter_map(|row| self.at(row, column));
        column < self.stub.start
            && self.title(column).is_none_or(|title| !title.is_known())
            && cells.all(|it| {
                it.look != Look::Result
                    || self.text(&it).trim_matches(['#', '.']).parse::<u32>().is_ok()
            })
    }

    /// Whether a label column starts a second table, set beside the first under the same header.
    pub fn starts_afresh(&self, column: usize) -> bool {
        let title = |column: usize| self.title(column).map(|title| self.text(&title));
        self.is_label[column]
            && column >= self.stub.end
            && title(column).is_some()
            && title(column) == title(self.stub.start)
    }

    /// Whether a row holds results. One of numbers, as in `| Shots | 0 | 5 |`, may be a header.
    fn opens_body(&self, row: usize) -> bool {
        let filled = &self.rows[row];
        let may_be_result = |it: &&Filled| it.cell.column > 0 || self.table.columns == 1;
        let results: Vec<&Filled> =
            filled.iter().filter(may_be_result).filter(|it| it.look == Look::Result).collect();
        let Some(first) = results.first() else { return false };
        let labels = &filled[..filled.partition_point(|it| it.cell.column < first.cell.column)];
        if self.numbers_columns(&results) {
            return false;
        } else if labels.iter().any(Filled::is_known) {
            // In `| n | 95% | max |`, a key in the first column is one heading among others.
            return row > 0
                || filled
                    .iter()
                    .all(|it| it.look != Look::Text || it.cell.column < first.cell.column);
        }
        let is_mostly_known =
            2 * results.iter().filter(|it| it.is_known()).count() >= results.len();
        let follows_lone_label =
            row > 0 && matches!(self.rows[row - 1][..], [lone] if lone.cell.column == 0);
        let lacks_label = row < HEADER_ROWS
            && labels.is_empty()
            && !follows_lone_label
            && self.has_labelled_results(row + 1..);
        row > 0 && !is_mostly_known && !lacks_label
    }

    /// Whether these cells are `(1)`, `(2)` and so on.
    fn numbers_columns(&self, cells: &[&Filled]) -> bool {
        let numbers: Option<Vec<u16>> =
            cells.iter().map(|it| column_number(self.text(it))).collect();
        numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b))
    }

    fn has_labelled_results(&self, rows: RangeFrom<usize>) -> bool {
        self.rows[rows].iter().any(|row| {
            row.first().is_some_and(|first| first.cell.column == 0)
                && row[1..].iter().any(|it| it.look == Look::Result)
        })
    }

    /// A column holds labels if most of its cells are text, or are values of a `by` column.
    fn label_columns(&self) -> Vec<bool> {
        let mut columns: Vec<Vec<&Filled>> = vec![Vec::new(); self.table.columns];
        let with_results = self.rows[self.body..].iter().filter(|row| {
            row.iter().any(|it| it.look == Look::Result && (it.cell.column > 0 || row.len() > 1))
        });
        for filled in with_results.flatten().filter(|it| it.look != Look::Gap) {
            columns[filled.cell.column].push(filled);
        }
        let is_most = |count: usize, column: usize| 2 * count > columns[column].len();
        let holds_results = |column: usize| {
            let is_named = self.title(column).is_some_and(|title| title.is_known());
            is_named
                && !(column == 0
                    && columns[0].iter().any(|it| it.look == Look::Text && it.is_known()))
        };
        let is_text = |column: usize| {
            let is_label = |it: &&&Filled| it.look == Look::Text || (column == 0 && it.role.is_key);
            is_most(columns[column].iter().filter(is_label).count(), column)
                && !holds_results(column)
        };
        let mut is_label: Vec<bool> = (0..columns.len()).map(is_text).collect();

        // Small results are often equal to values of a `by` column, so each takes one column at most.
        let texts = columns.iter().zip(&is_label).filter(|(_, is_label)| **is_label);
        let named =
            self.rows[..self.body].iter().flatten().chain(texts.flat_map(|it| it.0).copied());
        let placed = named.fold(0, |placed, it| placed | it.role.values);
        let all = columns.iter().flatten().fold(0, |all, it| all | it.role.values);
        for by in (0..u64::BITS).map(|bit| 1 << bit).filter(|by| all & by != 0) {
            let merit = |column: usize| {
                let count = columns[column].iter().filter(|it| it.role.values & by != 0).count();
                let is_titled = self.title(column).is_some_and(|title| title.role.title & by != 0);
                let is_likely =
                    placed & by == 0 && is_most(count, column) && !holds_results(column);
                (is_titled || is_likely).then_some((is_titled, count, std::cmp::Reverse(column)))
            };
            let free = (0..columns.len()).filter(|&column| !is_label[column]);
            if let Some((.., best)) = free.filter_map(merit).max() {
                is_label[best.0] = true;
            }
        }
        // Rows have to be told apart somehow, so a first column of numbers does it if no other does.
        let needs_labels = columns.len() > 1 && columns[0].len() != 1 && !is_label.contains(&true);
        if needs_labels && !holds_results(0) {
            is_label[0] = true;
        }
        is_label
    }
}
