//! Gives each entry of a region its row and its column, or says why that cannot be done.

use std::ops::Range;

use super::bands::{Band, BandKind};
use super::columns::Columns;
use super::entries::Entry;
use super::sheet::{GridDoubt, Sheet};
use super::{header, labels};

pub struct Grid {
    pub cells: Vec<Placed>,
    pub header_rows: usize,
    pub rows: usize,
    pub columns: usize,
}

/// An entry's glyphs, and the rows and columns that it spans.
pub struct Placed {
    pub glyphs: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Placed {
    pub fn new(entry: &Entry, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { glyphs: entry.glyphs.clone(), rows, columns }
    }
}

/// `may_continue` says that the first rows may go on from a table on the page before.
pub fn grid(
    header: &[Band],
    body: &[Band],
    sheet: &Sheet,
    may_continue: bool,
) -> Result<Grid, GridDoubt> {
    let (rows, strays) = rows_and_strays(body);
    if rows.windows(2).any(|pair| pair[1].drop_from(pair[0]) < 0.5) {
        return Err("its rows overlap");
    }
    let headed = |widest_space: f32| {
        let headings = headings(header, widest_space, sheet);
        let mut columns = Columns::of(&rows, &strays, &headings, sheet)?;
        header::place(&headings, &mut columns, sheet).map(|placed| (columns, placed))
    };
    // The spaces of capitals and small capitals can be as wide as the gaps of a tight table.
    let (columns, (mut cells, header_rows)) =
        headed(0.0).or_else(|doubt| headed(0.7).or(Err(doubt)))?;
    let mut labels = vec![Vec::new(); columns.labels];
    let (mut body_cells, mut figures, mut left_out) = (Vec::new(), 0, 0);
    for (row, band) in rows.iter().enumerate() {
        if band.kind != BandKind::Cells {
            let (rows, columns) = (row..row + 1, 0..columns.len());
            body_cells.push(Placed { glyphs: band.glyphs(), rows, columns });
            continue;
        }
        for (entry, span) in columns.place(band)? {
            let is_level = entry.is_at(band.top, band.bottom);
            figures += usize::from(entry.is_figure);
            if span.len() == 1 && span.start < labels.len() {
                labels[span.start].push((entry, Some(row)));
            } else if is_level
                && !span.is_empty()
                && !(entry.is_figure && (span.len() > 1 || !columns.is_headed(span.start)))
            {
                body_cells.push(Placed::new(&entry, row..row + 1, span));
            } else if entry.is_figure || span.start >= labels.len() {
                // It belongs to several rows or columns, and nothing says to how many.
                left_out += usize::from(entry.is_figure);
            } else {
                return Err("a label stands between two rows and two columns");
            }
        }
    }
    if 4 * left_out > figures {
        return Err("its figures do not line up under its headings");
    }
    for stray in strays {
        let span = columns.under(stray);
        match labels.get_mut(span.start).filter(|_| span.len() == 1) {
            Some(column) => column.push((stray.clone(), None)),
            None if stray.is_figure => {}
            None => return Err("some words stand between two rows"),
        }
    }
    body_cells.extend(labels::place(labels, &rows, &body_cells, sheet, may_continue)?);
    for cell in &mut body_cells {
        cell.rows = cell.rows.start + header_rows..cell.rows.end + header_rows;
    }
    cells.extend(body_cells);
    Ok(Grid { cells, header_rows, rows: header_rows + rows.len(), columns: columns.len() })
}

/// The header's entries from the left. Those closer than `widest_space` ems are joined, and so
/// are those a little further apart with a typed space between them.
fn headings(header: &[Band], widest_space: f32, sheet: &Sheet) -> Vec<Entry> {
    let mut headings: Vec<Entry> = header.iter().flat_map(|band| band.entries.clone()).collect();
    let all = headings.clone();
    let mut is_first = all.len() > 2;
    headings.dedup_by(|next, entry| {
        let stretch = if sheet.glyphs[entry.glyphs.end].is_ink() { 1.0 } else { 1.7 };
        let gap = (next.left - entry.right) / next.size;
        let is_next_word =
            (0.0..widest_space * stretch).contains(&gap) && entry.offset_from(next) < 0.1;
        // The first heading has no neighbour before it to show that it wraps.
        let is_under = |it: &&Entry| it.overlaps(&entry.places()) && it.offset_from(next) < 0.1;
        is_first = is_first
            && entry.is_aligned_with(&next.places())
            && entry.wraps_onto(next, sheet)
            && all.iter().filter(is_under).count() == 1;
        if is_next_word || is_first {
            entry.absorb(next);
        }
        is_next_word || is_first
    });
    headings.sort_by(|a, b| a.left.total_cmp(&b.left));
    headings
}

/// Parts the bands that are rows from the entries that only stand beside or between rows.
fn rows_and_strays(body: &[Band]) -> (Vec<&Band>, Vec<&Entry>) {
    let (mut rows, mut strays) = (Vec::<&Band>::new(), Vec::new());
    for (index, band) in body.iter().enumerate() {
        let is_crowded_by = |upper: &Band, lower: &Band| lower.drop_from(upper) < 0.85;
        let next =
            body[index + 1..].iter().take(3).find(|next| next.entries.len() > band.entries.len());
        let has_no_room = rows.last().is_some_and(|last| is_crowded_by(last, band))
            || next.is_some_and(|next| is_crowded_by(band, next));
        if has_no_room
            && band.entries.len() <= 2
            && (band.entries.len() == 1 || !band.entries[1].is_figure)
        {
            strays.extend(&band.entries);
        } else {
            rows.push(band);
        }
    }
    (rows, strays)
}
