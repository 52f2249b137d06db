//! Finds the runs of bands that are tables, and where each one's header ends.

use std::ops::Range;

use super::Sheet;
use super::bands::{Band, BandKind};
use super::entries::Entry;
use crate::read::pdf::page::median;

/// The furthest that a row may lie under the last, as a share of the type's size: without a rule
/// between them, and with one.
const OPEN_DROP: f32 = 3.3;
const RULED_DROP: f32 = 6.0;
const MOST_HEADER_BANDS: usize = 8;
/// What a row may hold in place of results, in lower case.
const FILLERS: [&str; 10] = ["yes", "no", "n/a", "na", "y", "n", "x", "none", "ref", "ns"];

/// Indices into a page's bands.
pub struct Region {
    pub header: Range<usize>,
    pub body: Range<usize>,
    /// Whether its header may instead be a row of the table above.
    pub has_doubtful_start: bool,
}

pub fn regions(bands: &[Band], sheet: &Sheet) -> Vec<Region> {
    let (mut found, mut at) = (Vec::<Region>::new(), 0);
    let has_results: Vec<bool> = bands.iter().map(|band| band.has_results(sheet)).collect();
    let mut has_doubtful_start = false;
    while let Some(first) = (at..bands.len()).find(|&index| has_results[index]) {
        let mut run = Run { bands, has_results: &has_results, sheet, first, end: first + 1 };
        run.extend();
        let floor = found.last().map_or(0, |last| last.body.end);
        let start = run.header_start(floor);
        let ends_in_doubt = run.cut_before_second_header(start);
        run.trim();
        at = run.end;
        if has_results[first..run.end].iter().filter(|has| **has).count()
            + usize::from(start < first)
            > 1
        {
            let body_start = run.body_start(start);
            let has_doubtful_start =
                has_doubtful_start && found.last().is_some_and(|last| last.body.end + 3 > start);
            found.push(Region {
                header: start..body_start,
                body: body_start..run.end,
                has_doubtful_start,
            });
        }
        has_doubtful_start = ends_in_doubt;
    }
    found
}

/// The bands from the first that has results.
struct Run<'a> {
    bands: &'a [Band],
    has_results: &'a [bool],
    sheet: &'a Sheet<'a>,
    first: usize,
    end: usize,
}

impl Run<'_> {
    /// Takes in rows, and the few lines of words between them that may name a panel.
    fn extend(&mut self) {
        let (mut lowest, mut places) = (&self.bands[self.first], self.bands[self.first].places());
        let (mut lines_of_words, mut least_drop, size) = (0, f32::MAX, lowest.size);
        for (index, band) in self.bands.iter().enumerate().skip(self.first + 1) {
            let (drop, here) = (band.drop_from(lowest), band.places());
            let is_alongside = band.top < self.bands[self.first].top + 2.0 * size && drop < 0.5;
            let is_late_label =
                is_alongside && band.entries.len() <= 2 && here.start < lowest.places().start;
            let rules: Vec<f32> = self.rules_between(lowest, band).collect();
            // One table's closing rule, and the next one's opening rule.
            let has_two_frames = rules.windows(2).any(|pair| pair[1] - pair[0] > 0.55 * size)
                && self.bands[index..].iter().take(3).any(|later| self.is_ruled_under(later))
                && drop > 2.3;
            let is_closed = rules.last().is_some_and(|at| lowest.bottom - at < 0.8 * size);
            let is_apart = drop > 2.6 && drop > least_drop * if is_closed { 1.8 } else { 2.4 };
            let reach = if rules.is_empty() { OPEN_DROP } else { RULED_DROP };
            let is_under = (0.5..reach).contains(&drop)
                && here.start < places.end + 12.0 * size
                && places.start < here.end + 12.0 * size;
            if !(is_under || is_late_label)
                || has_two_frames
                || is_apart
                || band.kind == BandKind::Caption
                || band.size > 1.25 * size
            {
                break;
            }
            if band.kind == BandKind::Cells || is_late_label {
                (self.end, lines_of_words) = (index + 1, 0);
                places = places.start.min(here.start)..places.end.max(here.end);
            } else {
                lines_of_words += if band.kind == BandKind::Sentence { 2 } else { 1 };
                if lines_of_words > 3 {
                    break;
                }
            }
            if !is_late_label {
                (lowest, least_drop) = (band, least_drop.min(drop.max(1.1)));
            }
        }
    }

    /// The heights of the rules between two bands that run the whole length of both.
    fn rules_between(&self, above: &Band, below: &Band) -> impl Iterator<Item = f32> {
        let (upper, lower) = (above.places(), below.places());
        let (left, right) = (upper.start.min(lower.start), upper.end.max(lower.end));
        let rules = self.sheet.rules.level_at(left + 1.0, below.room_under(above));
        rules.filter(move |rule| rule.to > right - 1.0).map(|rule| rule.at)
    }

    fn is_ruled_above(&self, index: usize) -> bool {
        self.rules_between(&self.bands[index - 1], &self.bands[index]).next().is_some()
    }

    fn is_ruled_under(&self, band: &Band) -> bool {
        self.has_rule_across(band, band.bottom - 1.2 * band.size..band.bottom)
    }

    fn is_ruled_over(&self, band: &Band) -> bool {
        self.has_rule_across(band, band.top + 0.5 * band.size..band.top + 1.9 * band.size)
    }

    fn has_rule_across(&self, band: &Band, heights: Range<f32>) -> bool {
        let places = band.places();
        self.sheet
            .rules
            .level_at(places.start + 1.0, heights)
            .any(|rule| rule.to > places.end - 1.0)
    }

    /// The usual drop from one row to the next, or that of ordinary lines if there is one row.
    fn pitch(&self) -> f32 {
        let drops =
            self.bands[self.first..self.end].windows(2).map(|pair| pair[1].drop_from(&pair[0]));
        -median(drops.take(64).filter(|drop| *drop > 0.5).map(|drop| -drop)).min(-1.2)
    }

    fn rules_every_row(&self) -> bool {
        let rows = self.first + 1..self.end.min(self.first + 12);
        !rows.is_empty()
            && 4 * rows.clone().filter(|&row| self.is_ruled_above(row)).count() > 3 * rows.len()
    }

    /// The first band of the header. Bands before `floor` belong to another table.
    fn header_start(&self, floor: usize) -> usize {
        let (bands, body) = (self.bands, &self.bands[self.first]);
        let reach = (1.5 * self.pitch()).max(2.1);
        let is_close = |index: usize| {
            let (band, under) = (&bands[index], &bands[index + 1]);
            let is_ruled = band.entries.iter().any(|entry| {
                self.sheet.rules.level_at(entry.centre(), under.room_under(band)).next().is_some()
            });
            let allowed = if is_ruled && self.is_ruled_over(band) {
                RULED_DROP.min(2.0 * reach)
            } else if is_ruled {
                1.25 * reach
            } else {
                reach
            };
            let is_late_label = band.entries.len() <= 2 && band.top > body.top;
            (if is_late_label { -3.0 } else { -0.5 }..allowed).contains(&under.drop_from(band))
                && band.kind != BandKind::Caption
                && band.size < 1.25 * body.size
        };
        let candidates = (floor..self.first).rev().take(MOST_HEADER_BANDS);
        let mut start =
            candidates.take_while(|&index| is_close(index)).last().unwrap_or(self.first);
        while start < self.first && !self.opens_header(start) {
            start += 1;
        }
        start
    }

    /// Whether a band can be a table's first, and is not a heading or the end of a caption above it.
    fn opens_header(&self, index: usize) -> bool {
        let (band, body) = (&self.bands[index], &self.bands[self.first]);
        let is_outside_frame =
            self.is_ruled_above(index + 1) && !self.is_ruled_over(band) && index + 1 < self.first;
        let is_over_results = band.places().start
            > body.entries[0]
                .right
                .min(body.entries[body.entries.len() - 1].left - 4.0 * body.size);
        let runs_on_from_above =
            index.checked_sub(1).map(|above| &self.bands[above]).is_some_and(|above| {
                above.kind != BandKind::Cells
                    && (0.5..1.35).contains(&band.drop_from(above))
                    && !self.is_ruled_over(band)
            });
        let is_numbered_heading =
            band.entries.len() == 2 && band.entries[0].is_figure && !is_over_results;
        match band.kind {
            BandKind::Cells => !is_numbered_heading,
            _ if !is_over_results => {
                index + 1 == self.first
                    && band.kind == BandKind::Lone
                    && self.has_no_text_above(index)
            }
            _ => !is_outside_frame && !runs_on_from_above,
        }
    }

    /// Whether a band opens its page, but for a running head. A panel's name there may belong to a
    /// table that began on the page before.
    fn has_no_text_above(&self, index: usize) -> bool {
        index == 0 || (index == 1 && self.bands[1].drop_from(&self.bands[0]) > 2.2)
    }

    /// Ends the run before a row that heads another table. Returns whether that is in doubt.
    fn cut_before_second_header(&mut self, start: usize) -> bool {
        let text = |entry: &Entry| self.sheet.text(entry.glyphs.clone());
        let opening = |band: &Band| band.entries.iter().take(2).map(text).collect::<Vec<_>>();
        let headers: Vec<_> =
            self.bands[start..self.first.max(start + 1)].iter().map(opening).collect();
        let (pitch, rules_every_row) = (self.pitch(), self.rules_every_row());
        let last_results =
            (self.first..self.end).rfind(|&index| self.has_results[index]).unwrap_or(0);
        let mut after_results = self.first + 1;
        for index in self.first + 1..last_results {
            let (band, above) = (&self.bands[index], &self.bands[index - 1]);
            let is_word = |entry: &&Entry| {
                let text = text(entry).to_lowercase();
                text.contains(char::is_alphabetic) && !FILLERS.contains(&text.trim_end_matches('.'))
            };
            let is_words = band.kind == BandKind::Cells
                && !self.has_results[index]
                && band.entries[1..].iter().any(|entry| is_word(&entry));
            let repeats_header = band.entries.len() > 1 && headers.contains(&opening(band));
            let stands_apart = || {
                let is_bold = |band: &Band| self.sheet.glyphs[band.glyphs().end - 1].is_bold;
                let shares_stub_head =
                    headers.iter().any(|header| header[0] == text(&band.entries[0]));
                shares_stub_head
                    || above.kind == BandKind::Sentence
                    || (is_bold(band) && !is_bold(above))
            };
            let is_set_off = || {
                (after_results..=index)
                    .any(|at| self.bands[at].drop_from(&self.bands[at - 1]) > 1.45 * pitch)
                    || (!rules_every_row && self.is_ruled_above(index + 1))
            };
            if repeats_header || (is_words && (stands_apart() || is_set_off())) {
                let is_certain = repeats_header || stands_apart();
                self.end = after_results;
                return !is_certain;
            }
            after_results = if self.has_results[index] { index + 1 } else { after_results };
        }
        false
    }

    /// Drops what lies apart at either end, such as a page number or the next section's heading.
    fn trim(&mut self) {
        let reach = (1.5 * self.pitch()).max(2.2);
        let is_apart = |index: usize| self.bands[index].drop_from(&self.bands[index - 1]) > reach;
        if self.first == 0 && self.end > 2 && self.bands[0].entries.len() <= 3 && is_apart(1) {
            self.end = 1;
        }
        while self.end > self.first + 1 {
            let (index, band) = (self.end - 1, &self.bands[self.end - 1]);
            let is_late_label = band.drop_from(&self.bands[index - 1]) < 0.5;
            let follows_words = self.bands[index - 1].kind == BandKind::Sentence;
            let is_row = match self.has_results[index] {
                true => band.entries.len() > 2 || !(follows_words || is_apart(index)),
                false => {
                    band.kind == BandKind::Cells
                        && !is_apart(index)
                        && self.bands[index - 1].kind == BandKind::Cells
                        && !band.entries[0].is_figure
                }
            };
            if is_row || is_late_label {
                break;
            }
            self.end -= 1;
        }
    }

    /// The first band of the body. A header's last row may be figures, such as years, and a
    /// panel's name may stand between it and the first results.
    fn body_start(&self, start: usize) -> usize {
        let (first, bands) = (self.first, self.bands);
        if let Some(next) = bands[..self.end].get(first + 1) {
            let is_first_rule = (start + 1..=first).all(|index| {
                !self.is_ruled_above(index) || bands[index - 1].kind != BandKind::Cells
            });
            let ends_header =
                self.is_ruled_above(first + 1) && !self.rules_every_row() && is_first_rule;
            let has_no_label = start < first
                && next.entries[0].right < bands[first].places().start
                && bands[first].entries.iter().all(|entry| entry.is_figure)
                && bands[first].entries.len() + 1 >= next.entries.len()
                && bands[first - 1].entries.len() < bands[first].entries.len();
            if ends_header || has_no_label {
                return first + 1;
            }
        }
        let left = bands[first].entries[0].right;
        let is_body = |&index: &usize| {
            let (band, starts_at_left) = (&bands[index], bands[index].places().start < left);
            if index == start {
                return band.kind != BandKind::Cells && starts_at_left;
            }
            let above = &bands[index - 1];
            let is_under_headings = above.entries.len() > 1 && band.top < above.bottom;
            let is_ruled_off = self.is_ruled_above(index) && !self.rules_every_row();
            if band.kind == BandKind::Cells {
                return is_ruled_off
                    && starts_at_left
                    && above.entries.len() + 1 >= bands[first].entries.len();
            }
            // Otherwise it is the second line of one heading, or stands over further headings.
            let over = above.entries.iter().filter(|entry| entry.overlaps(&band.places())).count();
            let ends_heading =
                over == 1 && band.drop_from(above) < 1.35 && !self.is_ruled_above(index);
            is_under_headings && (starts_at_left || (index + 1 == first && !ends_heading))
        };
        (start..first).find(is_body).unwrap_or(first)
    }
}
