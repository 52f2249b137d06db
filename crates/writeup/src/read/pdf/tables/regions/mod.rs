//! Finds the runs of bands that are tables, and where each one's header ends.
//!
//! A run starts at a band with results, and grows downwards into a [`body`] and upwards into a
//! [`head`]. Distances between bands are shares of the size of their type.

mod body;
mod head;

use std::ops::Range;

use super::bands::{Band, BandKind};
use super::sheet::Sheet;
use crate::read::pdf::page::median;

/// The furthest that a row may lie under the last, if a rule parts them.
const RULED_DROP: f32 = 6.0;
/// How many times over a page's bands may be scanned. Each table that is cut short costs a scan.
const MOST_SCANS: usize = 64;

/// Indices into a page's bands.
pub struct Region {
    pub header: Range<usize>,
    pub body: Range<usize>,
    /// Whether its header may instead be a row of the table above.
    pub has_doubtful_start: bool,
}

pub fn regions(bands: &[Band], sheet: &Sheet) -> Vec<Region> {
    let has_results = rows_of_results(bands, sheet);
    let (mut found, mut at, mut scanned) = (Vec::<Region>::new(), 0, 0);
    let mut doubtful_cut = None;
    while let Some(first) = (at..bands.len()).find(|&index| has_results[index])
        && scanned <= MOST_SCANS * bands.len()
    {
        let mut run = Run { bands, has_results: &has_results, sheet, first, end: first + 1 };
        run.extend();
        scanned += run.end - first;
        let start = run.header_start(found.last().map_or(0, |last| last.body.end));
        let ends_in_doubt = run.cut_before_second_header(start);
        run.trim();
        at = run.end;
        if start < first || has_results[first + 1..run.end].contains(&true) {
            let body_start = run.body_start(start);
            let has_doubtful_start = doubtful_cut.is_some_and(|cut| start < cut + 3);
            let (header, body) = (start..body_start, body_start..run.end);
            found.push(Region { header, body, has_doubtful_start });
            doubtful_cut = ends_in_doubt.then_some(run.end);
        }
    }
    found
}

/// For each band, whether it holds results. Figures that each stand over several headings, as
/// years do over "Men" and "Women", are headings themselves.
fn rows_of_results(bands: &[Band], sheet: &Sheet) -> Vec<bool> {
    let mut has_results: Vec<bool> = bands.iter().map(|band| band.has_results(sheet)).collect();
    for (index, pair) in bands.windows(2).enumerate() {
        let (band, next) = (&pair[0], &pair[1]);
        let follows_results = index.checked_sub(1).is_some_and(|above| {
            has_results[above] && (0.0..2.2).contains(&band.drop_from(&bands[above]))
        });
        let words = next.entries.len() - next.figures().count();
        let is_over_headings = next.kind == BandKind::Cells
            && !has_results[index + 1]
            && words >= (2 * band.figures().count()).max(band.entries.len() + 1)
            && (0.0..2.5).contains(&next.drop_from(band));
        has_results[index] &= follows_results || !is_over_headings;
    }
    has_results
}

/// The bands from `first`, which is the first that has results, up to `end`.
struct Run<'a> {
    bands: &'a [Band],
    has_results: &'a [bool],
    sheet: &'a Sheet<'a>,
    first: usize,
    end: usize,
}

impl Run<'_> {
    fn first_row(&self) -> &Band {
        &self.bands[self.first]
    }

    /// How far a band lies under the one before it.
    fn drop_to(&self, index: usize) -> f32 {
        self.bands[index].drop_from(&self.bands[index - 1])
    }

    /// The usual drop from one row to the next, and at least that of ordinary lines.
    fn pitch(&self) -> f32 {
        let drops = (self.first + 1..self.end).take(64).map(|index| self.drop_to(index));
        // Negated for the lower median: of two drops, the larger may be the one that stands out.
        (-median(drops.filter(|drop| *drop > 0.5).map(|drop| -drop))).max(1.2)
    }

    /// Whether a rule parts a band from the one before it, along the whole length of both.
    fn follows_rule(&self, index: usize) -> bool {
        self.bands[index].rules_from(&self.bands[index - 1], self.sheet).next().is_some()
    }

    /// Whether nearly every row has a rule, so that no one rule means anything.
    fn rules_every_row(&self) -> bool {
        let rows = self.first + 1..self.end.min(self.first + 12);
        4 * rows.clone().filter(|&row| self.follows_rule(row)).count() > 3 * rows.len()
    }

    /// How many entries of the first row, after its label, have one of a band's over or under them.
    fn columns_shared_with(&self, band: &Band) -> usize {
        let is_shared = |places: &Range<f32>| {
            let next = band.entries.partition_point(|entry| entry.right <= places.start);
            band.entries.get(next).is_some_and(|entry| entry.overlaps(places))
        };
        self.first_row().entries[1..].iter().map(|entry| entry.places()).filter(is_shared).count()
    }
}
