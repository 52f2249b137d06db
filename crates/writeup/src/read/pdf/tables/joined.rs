//! A table whose rows may come from several pages, held until its cells have places in the text.

use std::ops::Range;

use super::bands::Band;
use super::grid::{Grid, Placed};
use super::part::Part;
use super::sheet::{GridDoubt, Sheet};
use crate::read::pdf::line::Passage;
use crate::table::{Cell, TableBuilder};

/// Names a passage by its page and its first glyph.
pub type PassageKey = (usize, usize);

/// The passages of one page.
pub struct PagePassages {
    pub page: usize,
    passages: Vec<Passage>,
    /// How many of them there were when they were last sorted.
    sorted: usize,
}

impl PagePassages {
    pub fn new(page: usize) -> Self {
        Self { page, passages: Vec::new(), sorted: 0 }
    }

    pub fn add(&mut self, glyphs: Range<usize>, is_cell: bool) -> PassageKey {
        let key = (self.page, glyphs.start);
        self.passages.push(Passage { glyphs, is_cell });
        key
    }

    pub fn sort(&mut self) {
        self.passages.sort_by_key(|passage| passage.glyphs.start);
        self.sorted = self.passages.len();
    }

    /// Whether any of these glyphs was in a passage when they were last sorted.
    pub fn overlaps_sorted(&self, glyphs: &Range<usize>) -> bool {
        let sorted = &self.passages[..self.sorted];
        let next = sorted.partition_point(|passage| passage.glyphs.end <= glyphs.start);
        sorted.get(next).is_some_and(|passage| passage.glyphs.start < glyphs.end)
    }

    pub fn keys(&self) -> impl Iterator<Item = PassageKey> {
        self.passages.iter().map(|passage| (self.page, passage.glyphs.start))
    }

    pub fn into_sorted(self) -> Vec<Passage> {
        self.passages
    }
}

#[derive(Default)]
pub struct JoinedTable {
    pub caption: Option<PassageKey>,
    /// Why it has no cells, and where it is.
    pub doubt: Option<(GridDoubt, PassageKey)>,
    pub columns: usize,
    rows: usize,
    /// Each cell's passage, rows and columns.
    cells: Vec<(PassageKey, Range<usize>, Range<usize>)>,
    has_panels: bool,
    /// The text of each header cell, or of each cell of the first row if there is no header.
    header: Vec<String>,
}

impl JoinedTable {
    /// Whether a part that stands where this table would go on has its header again, or none.
    pub fn is_continued_by(&self, part: &Part, grid: &Result<Grid, GridDoubt>) -> bool {
        part.region.header.is_empty()
            || match grid {
                Ok(grid) => header_of(grid, part.sheet) == self.header,
                Err(_) => part.caption.is_none(),
            }
    }

    /// Adds the rows of a grid, leaving out a header that it repeats.
    pub fn append(&mut self, grid: Grid, sheet: &Sheet, passages: &mut PagePassages) {
        let is_panel = |cell: &&Placed| cell.columns.len() == grid.columns;
        let (header, mut skipped) = (header_of(&grid, sheet), 0);
        if self.rows == 0 {
            (self.columns, self.header) = (grid.columns, header);
        } else {
            skipped = if header == self.header { grid.header_rows.max(1) } else { 0 };
            // A label alone at the top, in a table with no panels, ends a row that the page broke.
            let mut first_row = grid.cells.iter().filter(|cell| cell.rows.start == skipped);
            let opens_with_label = first_row.all(|cell| cell.columns.start == 0);
            if opens_with_label && !self.has_panels {
                self.drop_last_row();
                skipped += 1;
            }
        }
        for cell in grid.cells.iter().filter(|cell| cell.rows.start >= skipped) {
            self.has_panels |= is_panel(&cell);
            let rows = cell.rows.start - skipped + self.rows..cell.rows.end - skipped + self.rows;
            self.cells.push((passages.add(cell.glyphs.clone(), true), rows, cell.columns.clone()));
        }
        self.rows += grid.rows.saturating_sub(skipped);
    }

    /// Takes the bands that the next page has before any table. If they repeat the header, with no
    /// results under it, then the page broke the last row.
    pub fn note_top_of_page(&mut self, bands: &[Band], sheet: &Sheet) {
        let is_header = |band: &Band| {
            band.entries.len() > 1 && band.texts(sheet).iter().all(|it| self.header.contains(it))
        };
        if bands.iter().take(2).any(is_header) {
            self.drop_last_row();
        }
    }

    /// A row that is split over two pages may have only half of its label.
    fn drop_last_row(&mut self) {
        self.cells.retain(|(_, rows, _)| rows.start + 1 < self.rows);
    }

    pub fn into_builder(self, span_of: impl Fn(PassageKey) -> Range<usize>) -> TableBuilder {
        let mut table = TableBuilder::default();
        table.caption = self.caption.map(&span_of);
        if let Some((doubt, key)) = self.doubt {
            (table.unrecovered, table.span) = (Some(doubt.into()), Some(span_of(key)));
        }
        for (key, rows, columns) in self.cells {
            let cell = Cell::new(rows.start, columns.start, span_of(key));
            table.place(cell.spanning(rows.len(), columns.len()));
        }
        table
    }
}

fn header_of(grid: &Grid, sheet: &Sheet) -> Vec<String> {
    let cells = grid.cells.iter().filter(|cell| cell.rows.start < grid.header_rows.max(1));
    cells.map(|cell| sheet.text(cell.glyphs.clone())).collect()
}
