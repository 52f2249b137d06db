//! Recovers tables from where their glyphs stand.
//!
//! Programs draw a table cell by cell and row by row, apart from the text around it. So a page's
//! glyphs become [`entries`], entries become [`bands`], and runs of bands become [`regions`], all in
//! the order of drawing. Each region then becomes a [`grid`], or a reason why it cannot.
//!
//! - A figure is never given a column or a row by guessing. It is left out, or its whole table is.
//! - The text is the same whether or not a table is found, but for the gaps between its cells.

mod bands;
mod captions;
mod columns;
mod entries;
mod grid;
mod header;
mod labels;
mod regions;
mod rules;

use std::ops::Range;

use super::line::Passage;
use super::page::{Direction, Glyph, Page};
use crate::scribe::Scribe;
use crate::table::{Cell, TableBuilder};
use bands::{Band, BandKind};
use captions::Caption;
use entries::Entry;
use grid::{Grid, Placed};
use regions::Region;
use rules::Rules;

/// Why a table's grid cannot be trusted. It completes "the table is not read, because…".
type Doubt = &'static str;

/// A page, turned so that the text that runs in one direction is upright.
struct Sheet<'p> {
    glyphs: &'p [Glyph],
    direction: Direction,
    rules: Rules,
}

impl Sheet<'_> {
    /// What some glyphs print, with one space between words.
    fn text(&self, glyphs: Range<usize>) -> String {
        let mut text = String::new();
        for word in self.glyphs[glyphs].chunk_by(Glyph::touches).filter(|word| word[0].is_ink()) {
            text.extend((!text.is_empty()).then_some(' '));
            text.extend(word.iter().map(|glyph| glyph.c));
        }
        text
    }
}

/// Names a passage by its page and its first glyph.
type PassageKey = (usize, usize);

/// The tables of the pages so far.
#[derive(Default)]
pub struct Tables {
    found: Vec<Found>,
    /// The keys of all passages, in order.
    keys: Vec<PassageKey>,
    /// The table that ends the latest page with one, if nothing but a footer follows it there.
    open: Option<OpenTable>,
}

#[derive(Clone, Copy)]
struct OpenTable {
    index: usize,
    page: usize,
}

#[derive(Default)]
struct Found {
    caption: Option<PassageKey>,
    cells: Vec<(PassageKey, Range<usize>, Range<usize>)>,
    rows: usize,
    columns: usize,
    /// The text of each header cell, or of each cell of the first row if there is no header.
    opening: Vec<String>,
    doubt: Option<(Doubt, PassageKey)>,
}

/// One table's share of one page.
struct Part<'a> {
    sheet: &'a Sheet<'a>,
    bands: &'a [Band],
    region: &'a Region,
    caption: Option<Caption>,
    page: usize,
}

impl Tables {
    /// Finds a page's tables, and returns the passages whose places in the text they need.
    pub fn find_on(&mut self, page: &Page, number: usize) -> Vec<Passage> {
        let mut passages = Vec::<Passage>::new();
        for direction in [Direction::Right, Direction::Up, Direction::Down, Direction::Left] {
            let has_digit =
                |glyph: &Glyph| glyph.direction == direction && glyph.c.is_ascii_digit();
            let Some(frame) = direction.frame().filter(|_| page.glyphs.iter().any(has_digit))
            else {
                continue;
            };
            let sheet =
                Sheet { glyphs: &page.glyphs, direction, rules: Rules::new(&page.rules, frame) };
            let bands = bands::bands(entries::entries(&sheet), &sheet);
            let (regions, earlier) = (regions::regions(&bands, &sheet), passages.len());
            // A table that goes on from the page before comes first, or after tables that float.
            let mut from_last_page =
                self.open.filter(|open| open.page + 1 == number).map(|open| open.index);
            let mut previous = None::<(usize, Part)>;
            for (region, caption) in regions.iter().zip(captions::captions(&bands, &regions)) {
                let part = Part { sheet: &sheet, bands: &bands, region, caption, page: number };
                let glyphs = part.glyphs(&part.extent());
                let next = passages[..earlier].partition_point(|it| it.glyphs.end <= glyphs.start);
                if passages[..earlier].get(next).is_some_and(|it| it.glyphs.start < glyphs.end) {
                    continue;
                }
                let start = previous.as_ref().map_or(0, |(_, previous)| previous.extent().end);
                from_last_page =
                    from_last_page.filter(|_| part.is_furniture(start..part.extent().start));
                let from_last_column =
                    previous.as_ref().filter(|(_, previous)| part.tops_column_after(previous));
                let is_float = previous.is_some() && part.caption.is_some() || part.has_own_title();
                let before = from_last_column
                    .map(|(index, _)| *index)
                    .or(from_last_page)
                    .filter(|_| !is_float);
                let both_have_captions = part.caption.is_some()
                    && previous.as_ref().is_some_and(|(_, it)| it.caption.is_some());
                let grid =
                    match region.has_doubtful_start && !both_have_captions && before.is_none() {
                        true => Err("its first row may be a header, or a row of the table above"),
                        false => part.grid(before.is_some()),
                    };
                if part.is_table(&grid, before.is_some()) {
                    let index = self.add(&part, grid, before, &mut passages);
                    from_last_page =
                        from_last_page.filter(|_| before.is_none() && part.caption.is_some());
                    if part.closes_page() {
                        self.open = Some(OpenTable { index, page: number });
                    }
                    previous = Some((index, part));
                }
            }
            passages.sort_by_key(|passage| passage.glyphs.start);
        }
        self.keys.extend(passages.iter().map(|passage| (number, passage.glyphs.start)));
        passages
    }

    /// Adds a part to the table `before`, if it goes on with that, or else as a new table. Returns
    /// the table's index.
    fn add(
        &mut self,
        part: &Part,
        grid: Result<Grid, Doubt>,
        before: Option<usize>,
        passages: &mut Vec<Passage>,
    ) -> usize {
        let mut passage = |glyphs: Range<usize>, is_cell: bool| {
            let key = (part.page, glyphs.start);
            passages.push(Passage { glyphs, is_cell });
            key
        };
        let Region { header, body, .. } = part.region;
        let opening = grid.as_ref().map_or(Vec::new(), |grid| part.opening(grid));
        let is_repeat =
            before.is_some_and(|index| self.found[index].opening == opening && !opening.is_empty());
        let before = before.filter(|_| {
            is_repeat || header.is_empty() || (grid.is_err() && part.caption.is_none())
        });
        let own_caption =
            part.caption.as_ref().map(|caption| passage(part.glyphs(&caption.bands), false));
        let caption = before.and_then(|index| self.found[index].caption).or(own_caption);
        let grid = grid.and_then(|grid| match before.map(|index| &self.found[index]) {
            Some(table) if table.columns != grid.columns => {
                Err("it goes on from the page before, and its columns cannot be matched with those there")
            }
            _ => Ok(grid),
        });
        let grid = match grid {
            Ok(grid) => grid,
            Err(doubt) => {
                let doubt = Some((doubt, passage(part.glyphs(&(header.start..body.end)), false)));
                self.found.push(Found { caption, doubt, ..Found::default() });
                return self.found.len() - 1;
            }
        };
        let index = before.unwrap_or_else(|| {
            self.found.push(Found { columns: grid.columns, opening, ..Found::default() });
            self.found.len() - 1
        });
        let (table, skipped) =
            (&mut self.found[index], if is_repeat { grid.header_rows.max(1) } else { 0 });
        for Placed { glyphs, rows, columns } in
            grid.cells.into_iter().filter(|cell| cell.rows.start >= skipped)
        {
            let rows = rows.start - skipped + table.rows..rows.end - skipped + table.rows;
            table.cells.push((passage(glyphs, true), rows, columns));
        }
        (table.rows, table.caption) = (table.rows + grid.rows - skipped, caption);
        index
    }

    /// `spans` are the places in the text of all passages, in order.
    pub fn write(self, spans: &[Range<usize>], scribe: &mut Scribe) {
        let span = |key: PassageKey| spans[self.keys.partition_point(|other| *other < key)].clone();
        for found in self.found {
            let mut table = TableBuilder::default();
            table.caption = found.caption.map(span);
            if let Some((doubt, key)) = found.doubt {
                (table.unrecovered, table.span) = (Some(doubt.into()), Some(span(key)));
            }
            for (key, rows, columns) in found.cells {
                table.place(
                    Cell::new(rows.start, columns.start, span(key))
                        .spanning(rows.len(), columns.len()),
                );
            }
            scribe.add_table(table);
        }
    }
}

impl Part<'_> {
    fn grid(&self, may_continue: bool) -> Result<Grid, Doubt> {
        let Region { header, body, .. } = self.region;
        grid::grid(&self.bands[header.clone()], &self.bands[body.clone()], self.sheet, may_continue)
    }

    /// Whether it is a table at all, and not a plot's axes or a formula.
    fn is_table(&self, grid: &Result<Grid, Doubt>, may_continue: bool) -> bool {
        let Region { header, body, .. } = self.region;
        let (header, body) = (&self.bands[header.clone()], &self.bands[body.clone()]);
        let results =
            || body.iter().filter(|band| band.entries.len() > 1 && band.has_results(self.sheet));
        let labelled = results().filter(|band| !band.entries[0].is_figure).count();
        let is_regular = 2 * results().count() >= body.len()
            && header
                .iter()
                .chain(body)
                .all(|band| band.kind != BandKind::Sentence || body.len() > 5);
        let is_heading = |entry: &&Entry| {
            self.sheet.glyphs[entry.glyphs.clone()].iter().any(|it| it.c.is_alphabetic())
        };
        match grid {
            Ok(grid) if grid.columns < 2 => false,
            _ if self.caption.is_some() || (is_regular && (may_continue || labelled >= 3)) => true,
            Ok(_) => {
                is_regular
                    && header.iter().any(|band| {
                        band.entries.len() > 1
                            && (labelled > 0 || band.entries.iter().any(|it| is_heading(&it)))
                    })
            }
            Err(_) => false,
        }
    }

    /// Its bands, with those of its caption.
    fn extent(&self) -> Range<usize> {
        let (start, end) = (self.region.header.start, self.region.body.end);
        self.caption
            .as_ref()
            .map_or(start..end, |it| start.min(it.bands.start)..end.max(it.bands.end))
    }

    fn glyphs(&self, bands: &Range<usize>) -> Range<usize> {
        self.bands[bands.start].glyphs().start..self.bands[bands.end - 1].glyphs().end
    }

    fn says_continued(&self, band: &Band) -> bool {
        let text = self.sheet.text(band.glyphs()).to_lowercase();
        ["continued", "cont.", "cont’d", "next page", "previous page"]
            .iter()
            .any(|word| text.contains(word))
    }

    fn has_own_title(&self) -> bool {
        self.caption.as_ref().is_some_and(|caption| {
            !caption.is_below
                && !self.bands[caption.bands.clone()].iter().any(|band| self.says_continued(band))
        })
    }

    /// Whether some bands are only what a page has in its margins, or a note that a table goes on.
    fn is_furniture(&self, bands: Range<usize>) -> bool {
        let (first, last) = (&self.bands[self.extent().start], &self.bands[self.extent().end - 1]);
        let is_furniture = |band: &Band| {
            let is_apart = first.drop_from(band) > 2.0 || band.drop_from(last) > 2.0;
            let is_heading = band.size > 1.15 * last.size && !band.entries[0].is_figure;
            self.says_continued(band) || (is_apart && !is_heading)
        };
        bands.len() <= 3
            && self.bands.get(bands).is_some_and(|bands| bands.iter().all(is_furniture))
    }

    fn closes_page(&self) -> bool {
        !self.has_caption_below() && self.is_furniture(self.extent().end..self.bands.len())
    }

    fn has_caption_below(&self) -> bool {
        self.caption.as_ref().is_some_and(|caption| caption.is_below)
    }

    /// Whether it starts at the top of a column, straight after `previous` ended the column before.
    fn tops_column_after(&self, previous: &Part) -> bool {
        let (end, start) = (previous.region.body.end, self.region.header.start);
        let (last, first) = (&self.bands[end - 1], &self.bands[start]);
        end == start && first.top > last.top && first.places().start > last.places().end
    }

    fn opening(&self, grid: &Grid) -> Vec<String> {
        let cells = grid.cells.iter().filter(|cell| cell.rows.start < grid.header_rows.max(1));
        cells.map(|cell| self.sheet.text(cell.glyphs.clone())).collect()
    }
}
