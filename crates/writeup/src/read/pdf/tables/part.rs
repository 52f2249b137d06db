//! One table's share of one page, and how it stands among the rest of the page.

use std::ops::Range;

use super::bands::{Band, BandKind};
use super::captions::Caption;
use super::grid::{self, Grid};
use super::regions::Region;
use super::sheet::{GridDoubt, Sheet};

/// What a note or a caption says of a table that runs over pages, in lower case.
const CONTINUED: [&str; 5] = ["continued", "cont.", "cont’d", "next page", "previous page"];

pub struct Part<'a> {
    pub sheet: &'a Sheet<'a>,
    /// All of the page's bands.
    pub bands: &'a [Band],
    pub region: &'a Region,
    pub caption: Option<Caption>,
}

impl Part<'_> {
    fn header(&self) -> &[Band] {
        &self.bands[self.region.header.clone()]
    }

    fn body(&self) -> &[Band] {
        &self.bands[self.region.body.clone()]
    }

    /// The bands of its header and its body.
    pub fn rows(&self) -> Range<usize> {
        self.region.header.start..self.region.body.end
    }

    /// Its bands, with those of its caption.
    pub fn extent(&self) -> Range<usize> {
        let rows = self.rows();
        let caption = self.caption.as_ref().map_or(&rows, |caption| &caption.bands);
        rows.start.min(caption.start)..rows.end.max(caption.end)
    }

    pub fn glyphs(&self, bands: &Range<usize>) -> Range<usize> {
        Band::glyphs_of(&self.bands[bands.clone()])
    }

    pub fn grid(&self, may_continue: bool) -> Result<Grid, GridDoubt> {
        grid::grid(self.header(), self.body(), self.sheet, may_continue)
    }

    /// Whether it is a table at all, and not a plot's axes, a formula or a list of references.
    pub fn is_table(&self, grid: &Result<Grid, GridDoubt>, may_continue: bool) -> bool {
        let body = self.body();
        let entries = || body.iter().flat_map(|band| &band.entries);
        let is_sideways =
            2 * entries().filter(|entry| entry.is_turned).count() >= entries().count();
        if is_sideways || grid.as_ref().is_ok_and(|grid| grid.columns < 2) {
            return false;
        }
        let results =
            || body.iter().filter(|it| it.entries.len() > 1 && it.has_results(self.sheet));
        let labelled = results().filter(|band| !band.entries[0].is_figure).count();
        let has_sentence = self.bands[self.rows()].iter().any(|it| it.kind == BandKind::Sentence);
        let is_regular = 2 * results().count() >= body.len() && (body.len() > 5 || !has_sentence);
        let is_headings = |band: &Band| {
            let has_letter = self.sheet.glyphs[band.glyphs()].iter().any(|it| it.c.is_alphabetic());
            band.entries.len() > 1 && (labelled > 0 || has_letter)
        };
        let is_headed = grid.is_ok() && self.header().iter().any(is_headings);
        self.caption.is_some() || (is_regular && (may_continue || labelled >= 3 || is_headed))
    }

    fn says_continued(&self, band: &Band) -> bool {
        let text = self.sheet.text(band.glyphs()).to_lowercase();
        CONTINUED.iter().any(|words| text.contains(words))
    }

    /// Whether a caption above it starts a new table.
    pub fn has_own_title(&self) -> bool {
        self.caption.as_ref().is_some_and(|caption| {
            let lines = &self.bands[caption.bands.clone()];
            !caption.is_below && !lines.iter().any(|band| self.says_continued(band))
        })
    }

    /// Whether some bands are only what a page has in its margins, or a note that a table goes on.
    pub fn is_furniture(&self, bands: Range<usize>) -> bool {
        let (first, last) = (&self.bands[self.extent().start], &self.bands[self.extent().end - 1]);
        let is_furniture = |band: &Band| {
            let is_apart = first.drop_from(band) > 2.0 || band.drop_from(last) > 2.0;
            let is_heading = band.size > 1.15 * last.size && !band.entries[0].is_figure;
            self.says_continued(band) || (is_apart && !is_heading)
        };
        self.bands.get(bands).is_some_and(|it| it.len() <= 3 && it.iter().all(is_furniture))
    }

    /// Whether its table may go on over the page.
    pub fn closes_page(&self) -> bool {
        self.caption.as_ref().is_none_or(|caption| !caption.is_below)
            && self.is_furniture(self.extent().end..self.bands.len())
    }

    /// Whether it starts at the top of a column, straight after `previous` ended the column before.
    pub fn tops_column_after(&self, previous: &Part) -> bool {
        let (end, start) = (previous.rows().end, self.rows().start);
        end == start && self.bands[start].is_in_column_after(&self.bands[end - 1])
    }
}
