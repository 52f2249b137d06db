//! Which columns each heading stands over.
//!
//! A heading that is given too few columns only leaves a cell without it. One that is given too many
//! would put a figure under a wrong name, so a span is widened only on evidence.

use std::ops::Range;

use super::columns::{Columns, Strip};
use super::entries::Entry;
use super::grid::Placed;
use super::{Doubt, Sheet};

const MOST_HEADINGS: usize = 1024;

/// Places `headings`, which are sorted from the left. Returns their cells and the number of rows.
pub fn place(
    headings: &[Entry],
    columns: &mut Columns,
    sheet: &Sheet,
) -> Result<(Vec<Placed>, usize), Doubt> {
    if headings.is_empty() {
        columns.strips.iter_mut().for_each(|strip| strip.heading = Some(String::new()));
        return Ok((Vec::new(), 0));
    } else if headings.len() > MOST_HEADINGS {
        return Err("it has too many headings");
    }
    let (mut upper, lowest): (Vec<&Entry>, Vec<&Entry>) =
        headings.iter().partition(|heading| has_heading_under(heading, headings, columns));
    let mut tiers =
        vec![lowest.iter().copied().zip(own_columns(&lowest, columns, sheet)?).collect::<Vec<_>>()];
    while let Some(floor) = upper.iter().map(|heading| heading.bottom).reduce(f32::min) {
        let tier: Vec<&Entry> =
            upper.extract_if(.., |heading| heading.is_at(floor, floor)).collect();
        let spans = Tier { headings: &tier, columns, sheet }.spans()?;
        // A heading may not cut through the span of one under it.
        let cuts =
            |at: usize| tiers.iter().flatten().any(|(_, under)| under.start < at && at < under.end);
        if spans.iter().any(|span| cuts(span.start) || cuts(span.end)) {
            return Err("its headings do not nest");
        }
        tiers.push(tier.into_iter().zip(spans).collect());
    }
    let cells = tiers.iter().rev().enumerate().flat_map(|(row, tier)| {
        tier.iter().map(move |(heading, span)| Placed::new(heading, row..row + 1, span.clone()))
    });
    Ok((cells.collect(), tiers.len()))
}

fn has_heading_under(heading: &Entry, headings: &[Entry], columns: &Columns) -> bool {
    let mut reach = Strip::empty(heading.places());
    let own = &columns.strips[columns.under(heading)];
    own.iter().for_each(|strip| reach.widen(&strip.ink));
    let lower = || headings.iter().filter(|other| other.top < heading.bottom - 0.75 * heading.size);
    let is_flanked = || {
        lower().any(|other| other.right < heading.left)
            && lower().any(|other| other.left > heading.right)
    };
    lower().any(|other| other.overlaps(&reach.ink)) || (own.is_empty() && is_flanked())
}

/// The columns of the lowest headings. A heading over no entry gets an empty column.
fn own_columns(
    headings: &[&Entry],
    columns: &mut Columns,
    sheet: &Sheet,
) -> Result<Vec<Range<usize>>, Doubt> {
    let spans = match one_to_each(headings, columns) {
        Some(spans) => spans,
        None => {
            let is_bare =
                |strip: &Strip| !headings.iter().any(|heading| heading.overlaps(&strip.ink));
            for heading in headings
                .iter()
                .filter(|heading| columns.under(heading).is_empty())
                .collect::<Vec<_>>()
            {
                let at = columns.under(heading).start;
                let boxed = boxed_columns(heading, columns, sheet).filter(|span| span.len() == 1);
                let neighbours =
                    at.saturating_sub(1).max(columns.labels)..(at + 1).min(columns.len());
                if let Some(span) = boxed {
                    columns.strips[span.start].widen(&heading.places());
                } else if neighbours.into_iter().any(|column| is_bare(&columns.strips[column])) {
                    return Err("a heading stands between two columns");
                } else {
                    columns.strips.insert(at, Strip::empty(heading.places()));
                    columns.labels += usize::from(at < columns.labels);
                }
            }
            headings.iter().map(|heading| columns.under(heading)).collect()
        }
    };
    if spans.windows(2).any(|pair| pair[1].start < pair[0].end) {
        return Err("two headings stand over one column");
    }
    for (heading, span) in headings.iter().zip(&spans) {
        let text = sheet.text(heading.glyphs.clone());
        if span.len() > 1 && span.end > columns.labels && text.contains(' ') {
            return Err("its headings run together");
        } else if span.len() == 1 {
            columns.strips[span.start].widen(&heading.places());
        }
        columns.strips[span.clone()]
            .iter_mut()
            .for_each(|strip| strip.heading = Some(text.clone()));
    }
    Ok(spans)
}

/// If there are as many headings as columns, or as columns of results, and each keeps clear of the
/// other columns, then it does not matter how they are aligned.
fn one_to_each(headings: &[&Entry], columns: &Columns) -> Option<Vec<Range<usize>>> {
    let first =
        columns.len().checked_sub(headings.len()).filter(|first| *first <= columns.labels)?;
    let fits = |(heading, column): (&&Entry, usize)| {
        let under = columns.under(heading);
        under.start >= column && under.end <= column + 1
    };
    headings
        .iter()
        .zip(first..)
        .all(fits)
        .then(|| (first..columns.len()).map(|at| at..at + 1).collect())
}

/// The columns between the upright rules on either side of a heading.
fn boxed_columns(heading: &Entry, columns: &Columns, sheet: &Sheet) -> Option<Range<usize>> {
    let (y, room) = (heading.height() + 0.3 * heading.size, 3.0 * heading.size);
    let (start, end) = (columns.strips[0].ink.start, columns.strips[columns.len() - 1].ink.end);
    let left = sheet
        .rules
        .upright_at(y, start.min(heading.left) - 3.0 * room..heading.left + 0.5)
        .next_back();
    let right =
        sheet.rules.upright_at(y, heading.right - 0.5..end.max(heading.right) + 3.0 * room).next();
    left.or(right)?;
    Some(columns_within(
        left.map_or(start, |rule| rule.at)..right.map_or(end, |rule| rule.at),
        columns,
    ))
}

fn columns_within(places: Range<f32>, columns: &Columns) -> Range<usize> {
    let first = columns.strips.partition_point(|strip| strip.centre() < places.start);
    first..columns.strips.partition_point(|strip| strip.centre() <= places.end).max(first)
}

/// Headings on one line that have other headings under them.
struct Tier<'a> {
    headings: &'a [&'a Entry],
    columns: &'a Columns,
    sheet: &'a Sheet<'a>,
}

impl Tier<'_> {
    fn spans(&self) -> Result<Vec<Range<usize>>, Doubt> {
        let mut spans: Vec<_> =
            self.headings.iter().map(|heading| self.ruled_span(heading)).collect();
        // The rest lie in stretches between those that are ruled.
        let mut at = 0;
        while let Some(first) = (at..spans.len()).find(|&index| spans[index].is_none()) {
            at = (first..spans.len()).find(|&index| spans[index].is_some()).unwrap_or(spans.len());
            let start = first
                .checked_sub(1)
                .and_then(|before| spans[before].as_ref())
                .map_or(0, |it| it.end);
            let end =
                spans.get(at).and_then(Option::as_ref).map_or(self.columns.len(), |it| it.start);
            let found = self.unruled_spans(&self.headings[first..at], start..end.max(start))?;
            spans.splice(first..at, found.into_iter().map(Some));
        }
        let spans: Vec<_> = spans.into_iter().flatten().collect();
        let is_sound = spans.iter().all(|span| !span.is_empty())
            && spans.windows(2).all(|pair| pair[0].end <= pair[1].start);
        if is_sound { Ok(spans) } else { Err(UNCLEAR_SPAN) }
    }

    /// The columns that a rule under the heading, or a rule on each side, marks as its own.
    fn ruled_span(&self, heading: &Entry) -> Option<Range<usize>> {
        let is_own = |span: &Range<usize>| {
            let Some(strips) = self.columns.strips.get(span.clone()).filter(|it| !it.is_empty())
            else {
                return false;
            };
            let places = strips[0].ink.start..strips[strips.len() - 1].ink.end;
            let under = self.columns.under(heading);
            self.headings
                .iter()
                .filter(|other| other.overlaps(&places) || std::ptr::eq(**other, heading))
                .count()
                == 1
                && (under.is_empty() || (span.start <= under.start && under.end <= span.end))
        };
        let heights = heading.bottom - 1.1 * heading.size..heading.bottom;
        let underline = self.sheet.rules.level_at(heading.centre(), heights).last();
        let underlined = underline.map(|rule| columns_within(rule.from..rule.to, self.columns));
        // A rule across the whole table, or only between the labels and the results, marks nothing.
        let is_marked = |span: &Range<usize>| {
            is_own(span)
                && (self.is_centred(heading, span)
                    || (self.is_flush(heading, span) && span.start > 0))
        };
        let boxed = boxed_columns(heading, self.columns, self.sheet);
        [boxed, underlined].into_iter().flatten().filter(is_marked).min_by_key(Range::len)
    }

    /// Shares out the columns `within` by how the headings are aligned over them.
    fn unruled_spans(
        &self,
        headings: &[&Entry],
        within: Range<usize>,
    ) -> Result<Vec<Range<usize>>, Doubt> {
        let labels = self.columns.labels;
        let over_labels = headings
            .iter()
            .take_while(|it| labels > 0 && it.centre() < self.columns.strips[labels - 1].ink.end)
            .count();
        let mut spans: Vec<_> =
            headings[..over_labels].iter().map(|it| self.columns.under(it)).collect();
        let (headings, within) = (&headings[over_labels..], within.start.max(labels)..within.end);
        if headings.is_empty() {
            return Ok(spans);
        }
        let starts = within.start..(self.columns.under(headings[0]).start + 1).min(within.end);
        let centred: Vec<_> =
            starts.filter_map(|start| self.centred_spans(headings, start..within.end)).collect();
        let flush = self.flush_spans(headings, &within);
        let is_wide = |spans: &&Vec<Range<usize>>| spans.iter().any(|span| span.len() > 1);
        let fills = |spans: &&Vec<Range<usize>>| {
            let is_evident = spans.len() > 1 || self.columns.under(headings[0]).len() != 1;
            is_evident && (spans[0].start..spans[spans.len() - 1].end) == within
        };
        let repeating =
            centred.iter().chain(&flush).filter(is_wide).find(|spans| self.repeat(spans));
        let chosen = match (repeating.or_else(|| centred.iter().find(fills)), &centred[..]) {
            (Some(spans), _) => spans.clone(),
            _ if self.has_like_headings(&within) => return Err(UNCLEAR_SPAN),
            (None, [only]) if headings.iter().all(|it| self.columns.under(it).len() != 1) => {
                only.clone()
            }
            (None, _) => headings.iter().map(|it| self.narrowest_span(it)).collect(),
        };
        spans.extend(chosen);
        Ok(spans)
    }

    /// Spans that follow each other from the start of `within`, each with its heading at its centre.
    fn centred_spans(
        &self,
        headings: &[&Entry],
        within: Range<usize>,
    ) -> Option<Vec<Range<usize>>> {
        let mut start = within.start;
        let span_of = |heading: &&Entry| {
            let ends = (start + 1).max(self.columns.under(heading).end)..=within.end;
            let spans = ends.map(|end| start..end).filter(|span| self.is_centred(heading, span));
            let span = spans.min_by(|a, b| {
                self.off_centre(heading, a).total_cmp(&self.off_centre(heading, b))
            })?;
            start = span.end;
            Some(span)
        };
        headings.iter().map(span_of).collect()
    }

    /// Spans of one width, which start under their headings' left edges or end under their right.
    fn flush_spans(&self, headings: &[&Entry], within: &Range<usize>) -> Vec<Vec<Range<usize>>> {
        let (first, second) = match headings {
            [first, second, ..] => (self.columns.under(first), self.columns.under(second)),
            _ => return Vec::new(),
        };
        let from_left = (first.start, second.start.saturating_sub(first.start));
        let width = second.end.saturating_sub(first.end);
        let spans = |(start, width): (usize, usize)| {
            let spans: Vec<_> = (0..headings.len())
                .map(|at| start + at * width..start + (at + 1) * width)
                .collect();
            let is_flush = |(heading, span): (&&Entry, &Range<usize>)| {
                let under = self.columns.under(heading);
                span.start <= under.start && under.end <= span.end && self.is_flush(heading, span)
            };
            let fits =
                width > 0 && start >= within.start && start + headings.len() * width <= within.end;
            (fits && headings.iter().zip(&spans).all(is_flush)).then_some(spans)
        };
        let mut found: Vec<_> = [from_left, (first.end.saturating_sub(width), width)]
            .into_iter()
            .filter_map(spans)
            .collect();
        found.dedup();
        found.retain(|spans| self.repeat(spans));
        if found.len() == 1 { found } else { Vec::new() }
    }

    /// The columns that a heading overlaps, or the two that it stands between.
    fn narrowest_span(&self, heading: &Entry) -> Range<usize> {
        let under = self.columns.under(heading);
        let pair = under.start.saturating_sub(1)..(under.start + 1).min(self.columns.len());
        if under.is_empty() && self.is_centred(heading, &pair) { pair } else { under }
    }

    fn subheadings(&self, span: &Range<usize>) -> impl Iterator<Item = &Option<String>> {
        self.columns.strips[span.clone()].iter().map(|strip| &strip.heading)
    }

    /// Whether two or more spans all have the same headings under them.
    fn repeat(&self, spans: &[Range<usize>]) -> bool {
        spans.len() > 1
            && spans.iter().all(|span| self.subheadings(span).eq(self.subheadings(&spans[0])))
    }

    /// Whether two columns could be told apart only by a heading above their own.
    fn has_like_headings(&self, within: &Range<usize>) -> bool {
        let mut names: Vec<_> = self.subheadings(within).flatten().collect();
        names.sort_unstable();
        names.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// In points. Columns are as wide as their ink, or all of one width.
    fn off_centre(&self, heading: &Entry, span: &Range<usize>) -> f32 {
        let (first, last) = (&self.columns.strips[span.start], &self.columns.strips[span.end - 1]);
        let centres =
            [first.ink.start.midpoint(last.ink.end), first.centre().midpoint(last.centre())];
        centres.map(|centre| (centre - heading.centre()).abs()).into_iter().fold(f32::MAX, f32::min)
    }

    /// One column more or less would move the centre by half a column.
    fn is_centred(&self, heading: &Entry, span: &Range<usize>) -> bool {
        let strips = &self.columns.strips;
        let around = span.start.saturating_sub(1)..(span.end + 1).min(strips.len());
        let pitch = strips[around]
            .windows(2)
            .map(|pair| pair[1].centre() - pair[0].centre())
            .fold(f32::MAX, f32::min);
        // TeX gives the last column all the room that a long heading needs.
        let is_overlong = span.len() > 1
            && heading.left < strips[span.start].ink.start + 1.0
            && heading.right > strips[span.end - 1].ink.start;
        self.off_centre(heading, span) < 0.24 * pitch
            || (is_overlong && self.columns.under(heading) == *span)
    }

    fn is_flush(&self, heading: &Entry, span: &Range<usize>) -> bool {
        let (first, last) = (&self.columns.strips[span.start], &self.columns.strips[span.end - 1]);
        heading.left < first.ink.start + 0.3 * heading.size
            || heading.right > last.ink.end - 0.3 * heading.size
    }
}

const UNCLEAR_SPAN: Doubt = "it is not clear which columns a heading spans";
