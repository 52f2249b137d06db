//! Which columns each heading stands over.

use std::ops::Range;

use super::columns::{Columns, Strip};
use super::entries::Entry;
use super::grid::Placed;
use super::sheet::{GridDoubt, Sheet};
use super::spans::Tier;

const MOST_HEADINGS: usize = 400;

/// Places `headings`, which are sorted from the left. Returns their cells and the number of rows.
pub fn place(
    headings: &[Entry],
    columns: &mut Columns,
    sheet: &Sheet,
) -> Result<(Vec<Placed>, usize), GridDoubt> {
    if headings.is_empty() {
        columns.strips.iter_mut().for_each(|strip| strip.heading = Some(String::new()));
        return Ok((Vec::new(), 0));
    } else if headings.len() > MOST_HEADINGS {
        return Err("it has too many headings");
    }
    let split = |flanked_is_upper: bool| -> (Vec<&Entry>, Vec<&Entry>) {
        headings
            .iter()
            .partition(|heading| has_heading_under(heading, headings, columns, flanked_is_upper))
    };
    let (mut upper, lowest) = Some(split(true))
        .filter(|(_, lowest)| one_to_each(lowest, columns).is_some())
        .unwrap_or_else(|| split(false));
    let mut tiers =
        vec![lowest.iter().copied().zip(own_columns(&lowest, columns, sheet)?).collect::<Vec<_>>()];
    while let Some(&floor) = upper.iter().min_by(|a, b| a.bottom.total_cmp(&b.bottom)) {
        let tier: Vec<&Entry> =
            upper.extract_if(.., |heading| heading.is_at(floor.top, floor.bottom)).collect();
        let spans = Tier { headings: &tier, columns, sheet }.spans()?;
        let crosses = |span: &Range<usize>| {
            let is_inside = |at: usize, of: &Range<usize>| of.start < at && at < of.end;
            let interlock =
                |a: &Range<usize>, b: &Range<usize>| is_inside(b.start, a) && is_inside(a.end, b);
            tiers
                .iter()
                .flatten()
                .any(|(_, under)| interlock(span, under) || interlock(under, span))
        };
        if spans.iter().any(crosses) {
            return Err("its headings do not nest");
        }
        tiers.push(tier.into_iter().zip(spans).collect());
    }
    let cells = tiers.iter().rev().enumerate().flat_map(|(row, tier)| {
        tier.iter().map(move |(heading, span)| Placed::new(heading, row..row + 1, span.clone()))
    });
    Ok((cells.collect(), tiers.len()))
}

/// Whether a heading stands over others. One that has lower headings only on each side of it does,
/// if it is over no column or if `flanked_is_upper`.
fn has_heading_under(
    heading: &Entry,
    headings: &[Entry],
    columns: &Columns,
    flanked_is_upper: bool,
) -> bool {
    let mut reach = Strip::empty(heading.places());
    let own = &columns.strips[columns.under(heading)];
    own.iter().for_each(|strip| reach.widen(&strip.ink));
    let lower = || headings.iter().filter(|other| other.top < heading.bottom - 0.75 * heading.size);
    let is_flanked = || {
        lower().any(|other| other.right < heading.left)
            && lower().any(|other| other.left > heading.right)
    };
    lower().any(|other| other.overlaps(&reach.ink))
        || ((own.is_empty() || flanked_is_upper) && is_flanked())
}

/// The columns of the lowest headings. A heading over no entry gets an empty column.
fn own_columns(
    headings: &[&Entry],
    columns: &mut Columns,
    sheet: &Sheet,
) -> Result<Vec<Range<usize>>, GridDoubt> {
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
                let boxed = columns.boxed_with(heading, sheet).filter(|span| span.len() == 1);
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
            columns.strips[span.start].heading_places = Some(heading.places());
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
