//! Recovers tables from where their glyphs stand.
//!
//! Programs draw a table cell by cell and row by row, apart from the text around it. So a page's
//! glyphs become [`entries`], entries become [`bands`], and runs of bands become [`regions`], all in
//! the order of drawing. Each region then becomes a [`grid`], or a reason why it cannot, and is
//! [`joined`] to the table that it continues.
//!
//! - A figure is never given a column or a row by guessing. It is left out, or its whole table is.
//! - The text has the same words in the same order, whether or not a table is found in it.

mod bands;
mod captions;
mod columns;
mod entries;
mod grid;
mod header;
mod joined;
mod labels;
mod part;
mod regions;
mod rules;
mod sheet;
mod spans;

use std::ops::Range;

use super::line::Passage;
use super::page::{Direction, Page};
use crate::scribe::Scribe;
use bands::Band;
use joined::{JoinedTable, PagePassages, PassageKey};
use part::Part;
use sheet::Sheet;

/// The tables of the pages so far.
#[derive(Default)]
pub struct Tables {
    tables: Vec<JoinedTable>,
    /// The keys of all passages, in order.
    keys: Vec<PassageKey>,
    /// The latest page that a table ends, and that table's index.
    open: Option<(usize, usize)>,
    /// The latest caption that stands at the foot of a page, with its table on the next.
    stranded_caption: Option<PassageKey>,
}

impl Tables {
    /// Finds a page's tables, and returns the passages whose places in the text they need.
    pub fn find_on(&mut self, page: &Page, number: usize) -> Vec<Passage> {
        let mut passages = PagePassages::new(number);
        for direction in [Direction::Right, Direction::Up, Direction::Down, Direction::Left] {
            if let Some(sheet) = Sheet::with_digits(page, direction) {
                self.find_on_sheet(&sheet, &mut passages);
                passages.sort();
            }
        }
        self.keys.extend(passages.keys());
        passages.into_sorted()
    }

    fn find_on_sheet(&mut self, sheet: &Sheet, passages: &mut PagePassages) {
        let bands = bands::bands(entries::entries(sheet), sheet);
        let (regions, page) = (regions::regions(&bands, sheet), passages.page);
        let mut open = self.open.filter(|(last, _)| last + 1 == page).map(|(_, index)| index);
        if let Some(index) = open {
            let first_table = regions.first().map_or(bands.len(), |region| region.header.start);
            self.tables[index].note_top_of_page(&bands[..first_table], sheet);
        }
        let mut previous = None::<(usize, Part)>;
        for (region, caption) in regions.iter().zip(captions::captions(&bands, &regions)) {
            let part = Part { sheet, bands: &bands, region, caption };
            if passages.overlaps_sorted(&part.glyphs(&part.extent())) {
                continue;
            }
            // A table goes on at the top of the next page, or under tables that float there.
            let since = previous.as_ref().map_or(0, |(_, previous)| previous.extent().end);
            open = open.filter(|_| part.is_furniture(since..part.extent().start));
            let Some(index) = self.add(&part, previous.as_ref(), open, passages) else { continue };
            open = open.filter(|open| *open != index && part.caption.is_some());
            if part.closes_page() {
                self.open = Some((page, index));
            }
            previous = Some((index, part));
        }
        let rest = previous.map_or(0, |(_, last)| last.extent().end)..bands.len();
        if let Some(lines) = captions::at_foot(&bands, rest)
            && sheet.direction == Direction::Right
        {
            self.stranded_caption = Some(passages.add(Band::glyphs_of(&bands[lines]), false));
        }
    }

    /// Returns the index of the table that the part starts or continues, unless it is no table.
    /// `previous` is the part before it on the page, and `open` a table from the page before.
    fn add(
        &mut self,
        part: &Part,
        previous: Option<&(usize, Part)>,
        open: Option<usize>,
        passages: &mut PagePassages,
    ) -> Option<usize> {
        let is_float = part.has_own_title() || (previous.is_some() && part.caption.is_some());
        let in_last_column = previous.filter(|(_, previous)| part.tops_column_after(previous));
        let before = in_last_column.map(|(index, _)| *index).or(open).filter(|_| !is_float);
        let are_both_captioned =
            part.caption.is_some() && previous.is_some_and(|(_, it)| it.caption.is_some());
        let grid = if part.region.has_doubtful_start && !are_both_captioned && before.is_none() {
            Err("its first row may be a header, or a row of the table above")
        } else {
            part.grid(before.is_some())
        };
        if !part.is_table(&grid, before.is_some()) {
            return None;
        }
        let before = before.filter(|&index| self.tables[index].is_continued_by(part, &grid));
        let own = part.caption.as_ref().map(|it| passages.add(part.glyphs(&it.bands), false));
        let stranded = self.stranded_caption.take_if(|(page, _)| {
            *page + 1 == passages.page && part.is_furniture(0..part.extent().start)
        });
        let caption = before.and_then(|index| self.tables[index].caption).or(own).or(stranded);
        let has_other_columns =
            |columns| before.is_some_and(|it| self.tables[it].columns != columns);
        let grid = match grid {
            Ok(grid) if has_other_columns(grid.columns) => {
                Err("its columns cannot be matched with those on the page before")
            }
            grid => grid,
        };
        let index = before.filter(|_| grid.is_ok()).unwrap_or_else(|| {
            self.tables.push(JoinedTable::default());
            self.tables.len() - 1
        });
        let table = &mut self.tables[index];
        table.caption = caption;
        match grid {
            Ok(grid) => table.append(grid, part.sheet, passages),
            Err(doubt) => {
                table.doubt = Some((doubt, passages.add(part.glyphs(&part.rows()), false)))
            }
        }
        Some(index)
    }

    /// `spans` are the places in the text of all passages, in order.
    pub fn write(self, spans: &[Range<usize>], scribe: &mut Scribe) {
        let span_of = |key| spans[self.keys.partition_point(|other| *other < key)].clone();
        for table in self.tables {
            scribe.add_table(table.into_builder(span_of));
        }
    }
}
