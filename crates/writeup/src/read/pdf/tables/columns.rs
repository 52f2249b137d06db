//! A table's columns: the strips of the page that its body's entries stand in.

use std::ops::Range;

use super::bands::{Band, BandKind};
use super::entries::Entry;
use super::sheet::{GridDoubt, Sheet};

const MOST_COLUMNS: usize = 160;

pub struct Columns {
    /// From the left. They never overlap.
    pub strips: Vec<Strip>,
    /// How many of the first columns label the rows.
    pub labels: usize,
}

#[derive(Clone)]
pub struct Strip {
    /// From the leftmost ink of its entries to the rightmost.
    pub ink: Range<f32>,
    /// The rows that have an entry in it.
    rows: Vec<usize>,
    figures: usize,
    /// What its own heading says. `None` if it has none, and empty if no column has.
    pub heading: Option<String>,
    /// Where that heading starts and ends.
    pub heading_places: Option<Range<f32>>,
}

impl Strip {
    pub fn empty(ink: Range<f32>) -> Self {
        Self { ink, rows: Vec::new(), figures: 0, heading: None, heading_places: None }
    }

    pub fn centre(&self) -> f32 {
        self.ink.start.midpoint(self.ink.end)
    }

    pub fn widen(&mut self, places: &Range<f32>) {
        self.ink = self.ink.start.min(places.start)..self.ink.end.max(places.end);
    }
}

impl Columns {
    pub fn of(
        rows: &[&Band],
        strays: &[&Entry],
        headings: &[Entry],
        sheet: &Sheet,
    ) -> Result<Self, GridDoubt> {
        let mut columns = Self { strips: Vec::new(), labels: 0 };
        // The fullest rows come first, so that an entry that spans columns finds them there.
        let mut order: Vec<usize> =
            (0..rows.len()).filter(|&row| rows[row].kind == BandKind::Cells).collect();
        order.sort_by_key(|&row| std::cmp::Reverse(rows[row].figures().count()));
        let entries = order
            .iter()
            .flat_map(|&row| rows[row].entries.iter().map(move |entry| (Some(row), entry)));
        for (row, entry) in entries.chain(strays.iter().map(|&stray| (None, stray))) {
            let span = columns.under(entry);
            if span.is_empty() {
                columns.strips.insert(span.start, Strip::empty(entry.places()));
            }
            if columns.len() > MOST_COLUMNS {
                return Err("it has too many columns");
            } else if span.len() <= 1 {
                let strip = &mut columns.strips[span.start];
                strip.widen(&entry.places());
                strip.rows.extend(row);
                strip.figures += usize::from(entry.is_figure);
            }
        }
        columns.strips.iter_mut().for_each(|strip| strip.rows.sort_unstable());
        columns.join_ragged(rows, headings, sheet);
        columns.labels = columns.count_labels(order.len());
        Ok(columns)
    }

    pub fn len(&self) -> usize {
        self.strips.len()
    }

    /// The columns that an entry overlaps. If there are none, the range starts at the next.
    pub fn under(&self, entry: &Entry) -> Range<usize> {
        let first = self.strips.partition_point(|strip| strip.ink.end <= entry.left);
        first..self.strips.partition_point(|strip| strip.ink.start < entry.right).max(first)
    }

    /// The columns whose centres lie between two places.
    pub fn within(&self, places: Range<f32>) -> Range<usize> {
        let first = self.strips.partition_point(|strip| strip.centre() < places.start);
        first..self.strips.partition_point(|strip| strip.centre() <= places.end).max(first)
    }

    /// The columns between the upright rules on either side of a heading, if there is one.
    pub fn boxed_with(&self, heading: &Entry, sheet: &Sheet) -> Option<Range<usize>> {
        let (y, margin) = (heading.height() + 0.3 * heading.size, 9.0 * heading.size);
        let start = self.strips.first()?.ink.start.min(heading.left);
        let end = self.strips.last()?.ink.end.max(heading.right);
        let left = sheet.rules.upright_at(y, start - margin..heading.left + 0.5).next_back();
        let right = sheet.rules.upright_at(y, heading.right - 0.5..end + margin).next();
        left.or(right)?;
        Some(self.within(left.map_or(start, |rule| rule.at)..right.map_or(end, |rule| rule.at)))
    }

    pub fn is_headed(&self, column: usize) -> bool {
        self.strips[column].heading.is_some()
    }

    /// A row's entries with their columns. Words that justifying drew apart are one entry again.
    pub fn place(&self, band: &Band) -> Result<Vec<(Entry, Range<usize>)>, GridDoubt> {
        let mut placed = Vec::<(Entry, Range<usize>)>::new();
        for entry in &band.entries {
            let span = self.under(entry);
            match placed.last_mut().filter(|(_, taken)| span.start < taken.end) {
                None => placed.push((entry.clone(), span)),
                Some((last, _))
                    if last.is_figure
                        && entry.is_figure
                        && entry.left - last.right > 0.7 * entry.size =>
                {
                    return Err("two figures of one row fall in the same column");
                }
                Some((last, taken)) => {
                    last.absorb(entry);
                    taken.end = taken.end.max(span.end);
                }
            }
        }
        Ok(placed)
    }

    /// Joins two strips that are one column whose entries are set unevenly: no row has both, and one
    /// heading, or one pair of upright rules, takes in both.
    fn join_ragged(&mut self, rows: &[&Band], headings: &[Entry], sheet: &Sheet) {
        self.strips.dedup_by(|right, left| {
            let share_row = left.rows.iter().any(|row| right.rows.binary_search(row).is_ok());
            let over = |one: &Strip, other: &Strip| {
                headings.iter().any(|it| it.overlaps(&one.ink) && !it.overlaps(&other.ink))
            };
            let has_one_heading = !(over(left, right) && over(right, left))
                && headings.iter().any(|it| it.overlaps(&left.ink) && it.overlaps(&right.ink));
            let is_one_box = right.rows.first().is_some_and(|&row| {
                let is_ruled =
                    |places| sheet.rules.upright_at(rows[row].height(), places).next().is_some();
                let room = 6.0 * rows[row].size;
                !is_ruled(left.ink.end..right.ink.start)
                    && is_ruled(left.ink.start - room..left.ink.start)
                    && is_ruled(right.ink.end..right.ink.end + room)
                    && !(over(left, right) && over(right, left))
            });
            let joins = !share_row
                && !left.rows.is_empty()
                && !right.rows.is_empty()
                && (has_one_heading || is_one_box);
            if joins {
                left.widen(&right.ink);
                left.rows.append(&mut right.rows);
                left.rows.sort_unstable();
                left.figures += right.figures;
            }
            joins
        });
    }

    /// Labels are words, or figures such as sizes that are given once for several rows.
    fn count_labels(&self, rows: usize) -> usize {
        let is_words = |strip: &Strip| 2 * strip.figures < strip.rows.len().max(1);
        let is_label = |(index, strip): &(usize, &Strip)| {
            let is_sparse = 2 * strip.rows.len() <= rows;
            is_words(strip)
                || *index == 0
                || (is_sparse && self.strips.get(index + 1).is_some_and(is_words))
        };
        self.strips
            .iter()
            .enumerate()
            .take_while(is_label)
            .count()
            .min(self.len().saturating_sub(1))
    }
}
