//! Where a table's header starts and ends.

use super::{RULED_DROP, Run};
use crate::read::pdf::tables::bands::{Band, BandKind};

const MOST_HEADER_BANDS: usize = 8;

impl Run<'_> {
    /// The first band of the header. Bands before `floor` belong to another table.
    pub fn header_start(&self, floor: usize) -> usize {
        let (mut start, mut under) = (self.first, self.first_row());
        for index in (floor..self.first).rev().take(MOST_HEADER_BANDS) {
            let band = &self.bands[index];
            // Typst draws the headings that span rows after the first of those rows.
            let is_late = index > floor
                && band.entries.len() <= 3
                && (-3.0..0.5).contains(&self.drop_to(index))
                && band.top > under.top;
            let reach = if is_late { RULED_DROP } else { self.reach_of(band, under) };
            let drop =
                if is_late { (band.top - under.top) / band.size } else { under.drop_from(band) };
            if self.cannot_be_part(band) || !(-0.5..reach).contains(&drop) {
                break;
            }
            (start, under) = (index, if is_late { under } else { band });
        }
        (start..self.first).find(|&index| self.may_open_table(index)).unwrap_or(self.first)
    }

    /// How far above `under` a band may stand and be of the same table.
    fn reach_of(&self, band: &Band, under: &Band) -> f32 {
        let is_ruled = band.entries.iter().any(|entry| {
            self.sheet.rules.level_at(entry.centre(), under.room_under(band)).next().is_some()
        });
        let lines_up = band.kind == BandKind::Cells
            && band.entries.len() > 1
            && 2 * self.columns_shared_with(band) >= self.first_row().entries.len();
        let allowance = match (is_ruled, lines_up) {
            (true, _) if lines_up || band.has_rule_over(self.sheet) => 2.0,
            (true, _) => 1.25,
            (false, true) => 1.5,
            (false, false) => 1.0,
        };
        (allowance * (1.5 * self.pitch()).max(2.1)).min(RULED_DROP)
    }

    /// Whether a band can be a table's first, and is not a heading or the end of a caption above it.
    fn may_open_table(&self, index: usize) -> bool {
        let (band, row) = (&self.bands[index], self.first_row());
        let (label, last) = (&row.entries[0], &row.entries[row.entries.len() - 1]);
        let is_over_results = band.places().start > label.right.min(last.left - 4.0 * row.size);
        if band.kind == BandKind::Cells {
            let is_numbered_heading = band.entries.len() == 2 && band.entries[0].is_figure;
            return is_over_results || !is_numbered_heading;
        } else if !is_over_results {
            // At the top of a page, it may name a panel of a table that began on the page before.
            let opens_page = index == 0 || (index == 1 && self.drop_to(1) > 2.2);
            return opens_page && band.kind == BandKind::Lone && index + 1 == self.first;
        }
        let is_above_top_rule = index + 1 < self.first && self.follows_rule(index + 1);
        let ends_paragraph = index > 0
            && self.bands[index - 1].kind != BandKind::Cells
            && (0.5..1.35).contains(&self.drop_to(index));
        band.has_rule_over(self.sheet) || !(is_above_top_rule || ends_paragraph)
    }

    /// The first band of the body, in a table that starts at `start`.
    pub fn body_start(&self, start: usize) -> usize {
        if self.end > self.first + 1 && self.first_figures_are_headings(start) {
            return self.first + 1;
        }
        (start..self.first).find(|&index| self.opens_body(index, start)).unwrap_or(self.first)
    }

    /// Whether the first row with figures is the header's last, as one of years or doses is.
    fn first_figures_are_headings(&self, start: usize) -> bool {
        let (row, next) = (self.first_row(), &self.bands[self.first + 1]);
        let is_ruled_off = |index: usize| {
            self.bands[index - 1].kind == BandKind::Cells && self.follows_rule(index)
        };
        let is_over_first_rule = self.follows_rule(self.first + 1)
            && !self.rules_every_row()
            && !(start + 1..=self.first).any(is_ruled_off);
        if start < self.first {
            let has_no_label = next.entries[0].right < row.places().start
                && row.figures().count() == row.entries.len()
                && row.entries.len() + 1 >= next.entries.len();
            let is_under_span = self.bands[self.first - 1].entries.len() < row.entries.len();
            return is_over_first_rule || (has_no_label && is_under_span);
        }
        // With nothing above it, it may instead be a row that goes on from the page before.
        let figures = |band: &Band| -> Vec<String> {
            band.figures().map(|entry| self.sheet.text(entry.glyphs.clone())).collect()
        };
        let (own, below) = (figures(row), figures(next));
        let differs = own.last().map(|it| decimals(it)) != below.last().map(|it| decimals(it));
        let signs =
            [is_over_first_rule, is_series(&own), differs || row.has_only_years(self.sheet)];
        signs.into_iter().filter(|sign| *sign).count() >= 2
    }

    /// Whether a band before the first results is a panel's name or a row of words, not a heading.
    fn opens_body(&self, index: usize, start: usize) -> bool {
        let (band, row) = (&self.bands[index], self.first_row());
        let is_at_left = |band: &Band| band.places().start < row.entries[0].right;
        if index == start {
            return band.kind != BandKind::Cells && is_at_left(band);
        }
        let above = &self.bands[index - 1];
        if band.kind == BandKind::Cells {
            let is_ruled_off = self.follows_rule(index) && !self.rules_every_row();
            return is_ruled_off
                && is_at_left(band)
                && above.entries.len() + 1 >= row.entries.len();
        }
        let is_headings = |band: &Band| band.entries.len() > 1 && !is_at_left(band);
        let is_under_last_headings = above.entries.len() > 1
            && band.top < above.bottom
            && !self.bands[index + 1..self.first].iter().any(is_headings);
        let over = above.entries.iter().filter(|entry| entry.overlaps(&band.places())).count();
        let ends_heading = over == 1 && self.drop_to(index) < 1.35 && !self.follows_rule(index);
        is_under_last_headings && (is_at_left(band) || (index + 1 == self.first && !ends_heading))
    }
}

fn decimals(figure: &str) -> usize {
    let fraction = figure.split_once('.').map_or("", |(_, fraction)| fraction);
    fraction.chars().take_while(char::is_ascii_digit).count()
}

/// Whether some figures rise from left to right, and are too many or too round to do so by chance.
fn is_series(figures: &[String]) -> bool {
    let values: Option<Vec<f64>> = figures.iter().map(|text| text.parse().ok()).collect();
    values.is_some_and(|values| {
        let least = if values.iter().all(|value| value.fract() == 0.0) { 2 } else { 3 };
        values.len() >= least && values.is_sorted_by(|a, b| a < b)
    })
}
