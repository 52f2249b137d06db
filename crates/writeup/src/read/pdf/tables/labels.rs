//! Which rows each label at the left belongs to.

use std::ops::Range;

use super::bands::Band;
use super::entries::Entry;
use super::grid::Placed;
use super::sheet::{GridDoubt, Sheet};

/// A label, and the row that it is drawn with, if any.
pub type Label = (Entry, Option<usize>);

/// Places each column's labels. `others` are the body's other cells.
pub fn place(
    mut columns: Vec<Vec<Label>>,
    rows: &[&Band],
    others: &[Placed],
    sheet: &Sheet,
    may_continue: bool,
) -> Result<Vec<Placed>, GridDoubt> {
    let mut placed = Vec::new();
    // Where some other cell, such as a panel's name, already stands in a column.
    let mut taken = vec![vec![false; rows.len()]; columns.len()];
    for cell in others {
        taken
            .iter_mut()
            .take(cell.columns.end)
            .skip(cell.columns.start)
            .for_each(|it| it[cell.rows.start] = true);
    }
    let last = columns.len().saturating_sub(1);
    for (column, labels) in columns.iter_mut().enumerate() {
        labels.sort_by(|a, b| b.0.height().total_cmp(&a.0.height()));
        let (mut rest, mut start) = (&labels[..], 0);
        for stretch in taken[column].chunk_by(|a, b| a == b) {
            let within = start..start + stretch.len();
            start = within.end;
            if stretch[0] {
                continue;
            }
            let floor = rows.get(within.end).map_or(f32::MIN, |next| next.top);
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|(label, _)| label.height() > floor));
            let goes_on = may_continue && within.start == 0;
            let spans =
                Stretch { rows, within, labels: own, sheet }.spans(goes_on).ok_or(UNCLEAR_ROWS)?;
            for ((label, _), mut span) in own.iter().zip(spans) {
                // The rows under a last label have none, and so go on with its row: "(0.12)".
                span.end = if column == last { span.start + 1 } else { span.end };
                placed.push(Placed::new(label, span, column..column + 1));
            }
        }
        if !rest.is_empty() {
            return Err(UNCLEAR_ROWS);
        }
    }
    Ok(placed)
}

const UNCLEAR_ROWS: GridDoubt = "it is not clear which rows a label spans";

/// One column's labels in a run of rows that no panel's name breaks.
struct Stretch<'a> {
    rows: &'a [&'a Band],
    within: Range<usize>,
    labels: &'a [Label],
    sheet: &'a Sheet<'a>,
}

impl Stretch<'_> {
    /// `goes_on` says that the first rows may belong to a label on the page before.
    fn spans(&self, goes_on: bool) -> Option<Vec<Range<usize>>> {
        let starts_at_top = |spans: &Vec<Range<usize>>| {
            goes_on || spans.first().is_none_or(|first| first.start == self.within.start)
        };
        let drawn = self.as_drawn();
        if drawn.as_ref().is_some_and(starts_at_top) {
            return drawn;
        } else if let Some(spans) = self.ruled().filter(|_| !goes_on) {
            return Some(spans);
        }
        match (self.at_the_top().filter(starts_at_top), self.centred()) {
            (Some(top), Some(centred)) if top != centred => None,
            (top, centred) => {
                top.or(centred).or(drawn.filter(|spans| self.has_no_blank_after(spans)))
            }
        }
    }

    /// Each label starts at the row that it is drawn with, and stands level with it or lower.
    fn as_drawn(&self) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::<Range<usize>>::new();
        for (label, row) in self.labels {
            let start = row.filter(|row| self.within.contains(row))?;
            let (band, above) = (self.rows[start], start.checked_sub(1).map(|row| self.rows[row]));
            let reaches_row_above =
                above.is_some_and(|above| label.top > above.bottom - 0.6 * label.size);
            let end = match label.is_at(band.top, band.bottom) && !label.is_turned {
                true if !reaches_row_above => start + 1,
                _ if label.height() < band.bottom || label.is_turned => {
                    self.end_of(label, start).unwrap_or(start + 1)
                }
                _ => return None,
            };
            if let Some(last) = spans.last_mut() {
                last.end = last.end.min(start);
            }
            spans.push(start..end);
        }
        spans.iter().all(|span| !span.is_empty()).then_some(spans)
    }

    /// Each label is level with its first row, and holds until the next.
    fn at_the_top(&self) -> Option<Vec<Range<usize>>> {
        let rows = &self.rows[self.within.clone()];
        let start_of = |(label, _): &Label| {
            let row = rows.partition_point(|row| row.bottom > label.top + 0.35 * label.size);
            rows.get(row).filter(|row| {
                label.top < row.top + 0.35 * label.size && label.is_at(row.top, row.bottom)
            })?;
            Some(self.within.start + row)
        };
        let starts = self
            .labels
            .iter()
            .map(start_of)
            .chain([Some(self.within.end)])
            .collect::<Option<Vec<_>>>()?;
        let spans: Vec<_> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        self.agrees_with_drawing(&spans).then_some(spans)
    }

    /// A label is drawn apart from the rows only if it spans several.
    fn agrees_with_drawing(&self, spans: &[Range<usize>]) -> bool {
        let agrees = |(span, (_, row)): (&Range<usize>, &Label)| {
            row.map_or(span.len() > 1, |row| span.contains(&row))
        };
        spans.iter().zip(self.labels).all(agrees)
    }

    /// Rules that cross the column part the rows into groups, with one label in each.
    fn ruled(&self) -> Option<Vec<Range<usize>>> {
        let x = self.labels.first()?.0.centre();
        let is_ruled_above = |&row: &usize| {
            self.sheet
                .rules
                .level_at(x, self.rows[row].room_under(self.rows[row - 1]))
                .next()
                .is_some()
        };
        let inner = (self.within.start + 1..self.within.end).filter(is_ruled_above);
        let edges: Vec<usize> =
            [self.within.start].into_iter().chain(inner).chain([self.within.end]).collect();
        let holds = |(edges, (label, _)): (&[usize], &Label)| {
            label.is_at(self.rows[edges[0]].top, self.rows[edges[1] - 1].bottom)
        };
        let fits = edges.len() == self.labels.len() + 1
            && self.labels.len() > 1
            && edges.windows(2).zip(self.labels).all(holds);
        fits.then(|| edges.windows(2).map(|edges| edges[0]..edges[1]).collect())
    }

    /// Each label stands at the middle of its rows, and together they cover all the rows.
    fn centred(&self) -> Option<Vec<Range<usize>>> {
        let mut start = self.within.start;
        let span_of = |(label, _): &Label| {
            let end = self.end_of(label, start)?;
            Some(std::mem::replace(&mut start, end)..end)
        };
        let spans: Vec<_> = self.labels.iter().map(span_of).collect::<Option<_>>()?;
        // Labels that are typed in a row like any other are known to be centred only by their regularity.
        let is_in_row = |(label, row): &Label| {
            row.is_some_and(|row| label.is_at(self.rows[row].top, self.rows[row].bottom))
        };
        let is_evident = !self.labels.iter().all(is_in_row)
            || (spans.len() > 1 && spans.iter().all(|span| span.len() == spans[0].len()));
        (start == self.within.end && is_evident && self.agrees_with_drawing(&spans))
            .then_some(spans)
    }

    /// The end of the rows from `start` whose middle is level with a label.
    fn end_of(&self, label: &Entry, start: usize) -> Option<usize> {
        let rows = self.rows.get(start..self.within.end).filter(|rows| !rows.is_empty())?;
        let off_centre = |last: usize| rows[0].top.midpoint(rows[last].bottom) - label.height();
        let past = rows.partition_point(|row| rows[0].top.midpoint(row.bottom) > label.height());
        let nearest = (past.saturating_sub(1)..rows.len().min(past + 1))
            .min_by(|&a, &b| off_centre(a).abs().total_cmp(&off_centre(b).abs()))?;
        (off_centre(nearest).abs() < 0.3 * label.size).then_some(start + nearest + 1)
    }

    /// Whether every row after the first label has its own, so that none could be filled down.
    fn has_no_blank_after(&self, spans: &[Range<usize>]) -> bool {
        let ends = spans.iter().skip(1).map(|span| span.start).chain([self.within.end]);
        spans.iter().zip(ends).all(|(span, end)| span.start + 1 == end)
    }
}
