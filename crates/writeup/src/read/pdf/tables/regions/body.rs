//! Where a table ends. Rows of the next table must never fall under this one's headings.

use std::ops::Range;

use super::{RULED_DROP, Run};
use crate::read::pdf::tables::bands::{Band, BandKind};

/// The furthest that a row may lie under the last, if no rule parts them.
const OPEN_DROP: f32 = 3.3;
/// What a row may hold in place of results, in lower case.
const FILLERS: [&str; 10] = ["yes", "no", "n/a", "na", "y", "n", "x", "none", "ref", "ns"];

/// What the rows so far are like.
struct Rows<'a> {
    lowest: &'a Band,
    places: Range<f32>,
    least_drop: f32,
}

impl Run<'_> {
    /// Takes in rows, and the few lines of words between them that may name a panel.
    pub fn extend(&mut self) {
        let first = &self.bands[self.first];
        let mut rows = Rows { lowest: first, places: first.places(), least_drop: f32::MAX };
        let mut lines_of_words = 0;
        for (index, band) in self.bands.iter().enumerate().skip(self.first + 1) {
            let (drop, here) = (band.drop_from(rows.lowest), band.places());
            // Typst and Word draw a label that spans rows after some of those rows.
            let is_late_label = drop < 0.5
                && band.top < first.top + 2.0 * first.size
                && band.entries.len() <= 2
                && rows.lowest.kind == BandKind::Cells
                && here.start < rows.lowest.places().start;
            let is_row = is_late_label || band.kind == BandKind::Cells;
            lines_of_words = match band.kind {
                _ if is_row => 0,
                BandKind::Sentence => lines_of_words + 2,
                _ => lines_of_words + 1,
            };
            let may_follow = is_late_label || self.lies_next(index, &rows);
            if !may_follow || lines_of_words > 3 || self.cannot_be_part(band) {
                break;
            } else if is_row {
                self.end = index + 1;
                rows.places = rows.places.start.min(here.start)..rows.places.end.max(here.end);
            }
            if !is_late_label {
                (rows.lowest, rows.least_drop) = (band, rows.least_drop.min(drop.max(1.1)));
            }
        }
    }

    /// Whether a band is a caption, a note or a section's heading.
    pub fn cannot_be_part(&self, band: &Band) -> bool {
        matches!(band.kind, BandKind::Caption | BandKind::Note)
            || band.size > 1.25 * self.first_row().size
    }

    /// Whether a band stands where the next of `rows` would.
    fn lies_next(&self, index: usize, rows: &Rows) -> bool {
        let (band, size) = (&self.bands[index], self.first_row().size);
        let (drop, here) = (band.drop_from(rows.lowest), band.places());
        let rules: Vec<f32> = band.rules_from(rows.lowest, self.sheet).collect();
        let is_near = (0.5..if rules.is_empty() { OPEN_DROP } else { RULED_DROP }).contains(&drop)
            && here.start < rows.places.end + 12.0 * size
            && rows.places.start < here.end + 12.0 * size;
        // One table's closing rule, and the next one's opening rule.
        let has_two_frames = rules.windows(2).any(|pair| pair[1] - pair[0] > 0.55 * size)
            && self.bands[index..].iter().take(3).any(|later| later.has_rule_under(self.sheet));
        let is_closed = rules.last().is_some_and(|at| rows.lowest.bottom - at < 0.8 * size);
        let widest_drop = (rows.least_drop * if is_closed { 1.8 } else { 2.4 }).max(2.6);
        is_near
            && !(drop > 2.0 && self.is_unlike(band, rows))
            && !(drop > 2.3 && has_two_frames)
            && (drop <= widest_drop || self.is_like_first_row(band))
    }

    /// Whether a band has type of another size, or is wider than the rule under the rows so far.
    fn is_unlike(&self, band: &Band, rows: &Rows) -> bool {
        let (here, size) = (band.places(), self.first_row().size);
        let (x, heights) = (rows.lowest.places().end - 1.0, band.room_under(rows.lowest));
        let sticks_out = self.sheet.rules.level_at(x, heights).last().is_some_and(|rule| {
            rule.from < rows.places.start + 1.0
                && (here.start < rule.from - size || here.end > rule.to + size)
        });
        sticks_out || (band.kind == BandKind::Cells && (band.size / size - 1.0).abs() > 0.04)
    }

    /// Whether a band has a label where the first row has, and the rest in that row's columns.
    fn is_like_first_row(&self, band: &Band) -> bool {
        let (label, first) = (&band.entries[0], &self.first_row().entries[0]);
        band.kind == BandKind::Cells
            && !label.is_figure
            && (label.left - first.left).abs() < 1.1 * band.size
            && self.columns_shared_with(band) + 1 >= band.entries.len()
    }

    /// Ends the run before a row that heads another table. Returns whether that is in doubt, as it
    /// is when the row could as well be one of words, such as "Method: OLS, IV".
    pub fn cut_before_second_header(&mut self, start: usize) -> bool {
        let own_header = &self.bands[start..self.first.max(start + 1)];
        let headers: Vec<_> = own_header.iter().map(|band| band.texts(self.sheet)).collect();
        let (wide_drop, is_grid) = (1.45 * self.pitch(), self.rules_every_row());
        let last = (self.first..self.end).rfind(|&index| self.has_results[index]).unwrap_or(0);
        let mut after_results = self.first + 1;
        for index in self.first + 1..last {
            let (band, texts) = (&self.bands[index], self.bands[index].texts(self.sheet));
            let is_words = band.kind == BandKind::Cells
                && !self.has_results[index]
                && texts[1..].iter().any(|text| is_word(text));
            let shares_first_heading = headers.iter().any(|header| header[0] == texts[0]);
            let is_header = (texts.len() > 1 && headers.contains(&texts))
                || (self.drop_to(index) > wide_drop && self.is_only_row_of_years(index))
                || (is_words && (shares_first_heading || self.is_styled_as_header(index, is_grid)));
            let is_set_off = || {
                (after_results..=index).any(|at| self.drop_to(at) > wide_drop)
                    || (!is_grid && self.follows_rule(index + 1))
            };
            if is_header || (is_words && is_set_off()) {
                self.end = after_results;
                return !is_header;
            } else if self.has_results[index] {
                after_results = index + 1;
            }
        }
        false
    }

    fn is_only_row_of_years(&self, index: usize) -> bool {
        let has_years = |index: usize| self.bands[index].has_only_years(self.sheet);
        has_years(index) && !has_years(index - 1) && !has_years(index + 1)
    }

    fn is_styled_as_header(&self, index: usize, is_grid: bool) -> bool {
        let (band, above) = (&self.bands[index], &self.bands[index - 1]);
        let is_bold = |band: &Band| self.sheet.glyphs[band.glyphs().end - 1].is_bold;
        let has_no_label = band.places().start > self.first_row().entries[0].right;
        let is_framed =
            !is_grid && band.has_rule_over(self.sheet) && band.has_rule_under(self.sheet);
        above.kind == BandKind::Sentence
            || (is_bold(band) && !is_bold(above))
            || (has_no_label && is_framed)
    }

    /// Drops what lies apart at either end, such as a page number or the next section's heading.
    pub fn trim(&mut self) {
        let reach = (1.5 * self.pitch()).max(2.2);
        let may_be_running_head = self.first == 0 && self.bands[0].entries.len() <= 3;
        if may_be_running_head && self.end > 2 && self.drop_to(1) > reach {
            self.end = 1;
        }
        while self.end > self.first + 1 && !self.may_end_table(self.end - 1, reach) {
            self.end -= 1;
        }
    }

    fn may_end_table(&self, index: usize, reach: f32) -> bool {
        let (band, above, first) = (&self.bands[index], &self.bands[index - 1], self.first_row());
        let (is_short, drop) = (band.entries.len() <= 2, self.drop_to(index));
        let is_note = (band.size / first.size - 1.0).abs() > 0.07
            && band.has_rule_over(self.sheet)
            && !band.has_rule_under(self.sheet);
        let is_late_label =
            is_short && drop < 0.5 && band.places().start < first.places().start + band.size;
        let is_row = match self.has_results[index] {
            true => !is_short || (drop <= reach && above.kind != BandKind::Sentence),
            false => {
                [band.kind, above.kind] == [BandKind::Cells; 2]
                    && drop <= reach
                    && !band.entries[0].is_figure
            }
        };
        !is_note && (is_row || is_late_label)
    }
}

fn is_word(text: &str) -> bool {
    text.contains(char::is_alphabetic)
        && !FILLERS.contains(&text.to_lowercase().trim_end_matches('.'))
}
