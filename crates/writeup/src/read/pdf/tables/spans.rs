//! Which columns a heading spans, when it has other headings under it.
//!
//! A span that is too wide would put a figure under a wrong name, so each needs evidence: rules,
//! headings that repeat under it, or exact centring.

use std::ops::Range;

use super::columns::{Columns, Strip};
use super::entries::Entry;
use super::rules::Rule;
use super::sheet::{GridDoubt, Sheet};

const UNCLEAR_SPAN: GridDoubt = "it is not clear which columns a heading spans";

/// The columns of each heading.
type Spans = Vec<Range<usize>>;

/// Headings on one line that have other headings under them.
pub struct Tier<'a> {
    pub headings: &'a [&'a Entry],
    pub columns: &'a Columns,
    pub sheet: &'a Sheet<'a>,
}

impl Tier<'_> {
    pub fn spans(&self) -> Result<Spans, GridDoubt> {
        let mut spans: Vec<_> =
            self.headings.iter().map(|heading| self.ruled_span(heading)).collect();
        let underlined = self
            .underline(self.headings[0])
            .filter(|rule| self.headings.iter().all(|it| it.overlaps(&(rule.from..rule.to))));
        let room = underlined
            .map_or(0..self.columns.len(), |rule| self.columns.within(rule.from..rule.to));
        // The rest lie in stretches between those that are ruled.
        let mut at = 0;
        while let Some(first) = (at..spans.len()).find(|&index| spans[index].is_none()) {
            at = (first..spans.len()).find(|&index| spans[index].is_some()).unwrap_or(spans.len());
            let start = first
                .checked_sub(1)
                .and_then(|before| spans[before].as_ref())
                .map_or(room.start, |it| it.end);
            let end = spans.get(at).and_then(Option::as_ref).map_or(room.end, |it| it.start);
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
        let underline = self.underline(heading).map(|rule| {
            let pieces = self.sheet.rules.pieces_of(rule);
            let is_under =
                |piece: &Rule, heading: &Entry| (piece.from..piece.to).contains(&heading.centre());
            let has_one_heading =
                |piece: &Rule| self.headings.iter().filter(|it| is_under(piece, it)).count() == 1;
            let own = pieces.iter().find(|piece| is_under(piece, heading));
            own.filter(|_| pieces.iter().all(has_one_heading)).unwrap_or(rule)
        });
        let underlined = underline.map(|rule| self.columns.within(rule.from..rule.to));
        // A rule across the whole table, or only between the labels and the results, marks nothing.
        let is_marked = |span: &Range<usize>| {
            is_own(span)
                && (self.is_centred(heading, span)
                    || (self.is_flush(heading, span) && span.start > 0))
        };
        let boxed = self.columns.boxed_with(heading, self.sheet);
        [boxed, underlined].into_iter().flatten().filter(is_marked).min_by_key(Range::len)
    }

    fn underline(&self, heading: &Entry) -> Option<&Rule> {
        let bottom = self.headings.iter().map(|it| it.bottom).fold(heading.bottom, f32::min);
        self.sheet.rules.level_at(heading.centre(), bottom - 1.1 * heading.size..bottom).last()
    }

    /// Shares out the columns `within` by how the headings are aligned over them.
    fn unruled_spans(&self, headings: &[&Entry], within: Range<usize>) -> Result<Spans, GridDoubt> {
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
        spans.extend(self.aligned_spans(headings, &within).ok_or(UNCLEAR_SPAN)?);
        Ok(spans)
    }

    /// The one way in which headings share out columns of results, if their alignment leaves one.
    fn aligned_spans(&self, headings: &[&Entry], within: &Range<usize>) -> Option<Spans> {
        let starts = within.start..(self.columns.under(headings[0]).start + 1).min(within.end);
        let centred: Vec<_> =
            starts.filter_map(|start| self.centred_spans(headings, start..within.end)).collect();
        let repeats = |spans: &&Spans| spans[0].len() > 1 && self.repeat(spans);
        if let Some(spans) =
            centred.iter().find(repeats).cloned().or_else(|| self.flush_spans(headings, within))
        {
            return Some(spans);
        }
        // A heading that is flush with one under it may be at the centre of a span by chance.
        let is_exact = |(heading, span): (&&Entry, &Range<usize>)| {
            let is_centred = self.off_centre(heading, span) < 0.15 * heading.size;
            self.is_overlong(heading, span)
                || (is_centred && (span.len() == 1 || !self.shares_an_edge(heading)))
        };
        let exact: Vec<_> =
            centred.iter().filter(|spans| headings.iter().zip(*spans).all(is_exact)).collect();
        let fills = |spans: &&Spans| {
            spans.len() > 1 && (spans[0].start..spans[spans.len() - 1].end) == *within
        };
        // Columns that are wider than their ink have no exact centre, so their spans must fill the row.
        let may_be_loose = exact.is_empty() && !headings.iter().any(|it| self.shares_an_edge(it));
        let loose = centred.iter().filter(|_| may_be_loose);
        if let Some(spans) = exact.iter().copied().chain(loose).find(fills) {
            return Some(spans.clone());
        }
        // Each may be no more than the first line of the heading under it.
        match headings
            .iter()
            .map(|heading| self.column_aligned_with(heading))
            .collect::<Option<Spans>>()
        {
            Some(single) => {
                let may_span =
                    self.has_like_headings(within) || exact.iter().any(|spans| **spans != single);
                (single.len() == within.len() || !may_span).then_some(single)
            }
            None => (exact.len() == 1).then(|| exact[0].clone()),
        }
    }

    /// Spans that follow each other from the start of `within`, each with its heading at its centre.
    fn centred_spans(&self, headings: &[&Entry], within: Range<usize>) -> Option<Spans> {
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

    /// Spans with the same headings under them, which start under their headings' left edges or end under their right.
    fn flush_spans(&self, headings: &[&Entry], within: &Range<usize>) -> Option<Spans> {
        let (first, second) = match headings {
            [first, second, ..] => (self.columns.under(first), self.columns.under(second)),
            _ => return None,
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
        found.pop().filter(|spans| found.is_empty() && spans[0].len() > 1)
    }

    /// The one column whose own heading has the same left edge, centre or right edge.
    fn column_aligned_with(&self, heading: &Entry) -> Option<Range<usize>> {
        let under = Some(self.columns.under(heading)).filter(|under| under.len() == 1)?;
        let own = self.columns.strips[under.start].heading_places.as_ref()?;
        heading.is_aligned_with(own).then_some(under)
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
        let middle = |strip: &Strip| {
            strip.heading_places.as_ref().map_or(strip.centre(), |it| it.start.midpoint(it.end))
        };
        let centres = [
            first.ink.start.midpoint(last.ink.end),
            first.centre().midpoint(last.centre()),
            middle(first).midpoint(middle(last)),
        ];
        centres.map(|centre| (centre - heading.centre()).abs()).into_iter().fold(f32::MAX, f32::min)
    }

    /// Whether a heading's left or right edge is that of a column which it overlaps.
    fn shares_an_edge(&self, heading: &Entry) -> bool {
        let shares = |ink: &Range<f32>| {
            (heading.left - ink.start).abs().min((heading.right - ink.end).abs()) < 0.3
        };
        self.columns.strips[self.columns.under(heading)]
            .iter()
            .any(|strip| strip.heading_places.as_ref().is_some_and(shares))
    }

    /// Whether a heading is as wide as its columns. TeX then gives the last one the room that it needs.
    fn is_overlong(&self, heading: &Entry, span: &Range<usize>) -> bool {
        let strips = &self.columns.strips;
        span.len() > 1
            && self.columns.under(heading) == *span
            && (heading.left - strips[span.start].ink.start).abs() < 1.0
            && heading.right > strips[span.end - 1].ink.end - 1.0
    }

    /// One column more or less would move the centre by half a column.
    fn is_centred(&self, heading: &Entry, span: &Range<usize>) -> bool {
        let strips = &self.columns.strips;
        let around = span.start.saturating_sub(1)..(span.end + 1).min(strips.len());
        let pitch = strips[around]
            .windows(2)
            .map(|pair| pair[1].centre() - pair[0].centre())
            .fold(f32::MAX, f32::min);
        self.off_centre(heading, span) < 0.24 * pitch || self.is_overlong(heading, span)
    }

    fn is_flush(&self, heading: &Entry, span: &Range<usize>) -> bool {
        let (first, last) = (&self.columns.strips[span.start], &self.columns.strips[span.end - 1]);
        heading.left < first.ink.start + 0.3 * heading.size
            || heading.right > last.ink.end - 0.3 * heading.size
    }
}
