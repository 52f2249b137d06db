//! Figures that match a rounded summary, although the rows behind it were saved too.

use super::data::{Fact, Frame, Level, Stat, Term};
use super::page::{Found, Page, Slot};

/// A stored value with more decimals than this was not rounded.
const MOST_DECIMALS: usize = 6;
const MOST_ESTIMATES: usize = 8;

/// Such a match would confirm a figure that was rounded twice, so it is no check. The statistic of
/// the rows takes its place, if it is clear which that is.
pub fn replace_rounded_copies(pages: &mut [Page], frames: &[Frame]) {
    for page in pages {
        for (slot, found) in page.slots.iter().zip(&mut page.found) {
            *found = found.take().and_then(|it| unrounded(it, slot, frames));
        }
    }
}

fn unrounded(found: Found, slot: &Slot, frames: &[Frame]) -> Option<Found> {
    let (summary, fact) = (&frames[found.term.frame], found.term.quantity.fact);
    let Some((stored, _)) = rounded(summary, &fact).filter(|_| !summary.is_recomputed(&fact))
    else {
        return Some(found);
    };
    let is_same = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs();
    let mut own = sources(frames, summary, &fact);
    if own.is_empty() {
        own = unindexed_sources(frames, summary, &fact);
    }
    let Some(&(term, value)) = own.first().filter(|_| own.iter().all(|it| !is_same(it.1, stored)))
    else {
        return Some(found);
    };
    let is_clear = own.iter().all(|it| is_same(it.1, value))
        && found.term.quantity.versus.is_none()
        && slot.fits(value * found.term.scale);
    is_clear.then(|| Found::new(Term { scale: found.term.scale, ..term }, true))
}

/// An interval's ends and a standard error are not indexed, but the estimate beside them is.
fn unindexed_sources(frames: &[Frame], summary: &Frame, fact: &Fact) -> Vec<(Term, f64)> {
    let Some((stored, half)) = rounded(summary, fact) else { return Vec::new() };
    let beside = (1..summary.measures.len() as u16).map(|measure| Fact { measure, ..*fact });
    let estimates = beside.flat_map(|it| sources(frames, summary, &it)).map(|(term, _)| term);
    let means = estimates.filter(|it| it.quantity.fact.stat == Stat::Mean).take(MOST_ESTIMATES);
    let restated = means.flat_map(|term| {
        Stat::OF_ONE_MEASURE
            .map(|stat| Term { quantity: Fact { stat, ..term.quantity.fact }.into(), ..term })
    });
    let valued = restated.filter_map(|term| Some((term, term.value(frames)?)));
    valued.filter(|(_, value)| (value - stored).abs() <= half).collect()
}

/// The statistics, of the rows that a summary's value is about, that round to it. Those of the
/// fewest conditions come first.
fn sources(frames: &[Frame], summary: &Frame, fact: &Fact) -> Vec<(Term, f64)> {
    let Some((stored, half)) = rounded(summary, fact) else { return Vec::new() };
    let mut all = Vec::new();
    for (frame, rows) in frames.iter().enumerate().filter(|(_, it)| summary.summarises(it)) {
        let is_named = |level: &Level| summary.has_level_in(&fact.scope, rows.level(*level));
        for entry in rows.index.between(stored - half, stored + half) {
            let fact = rows.index.fact(entry);
            if fact.scope.levels().iter().all(is_named) && rows.is_recomputed(&fact) {
                all.push((Term { frame, quantity: fact.into(), scale: 1.0 }, entry.value));
            }
        }
    }
    // A finer summary may have been rounded too.
    let size = |term: &Term| frames[term.frame].loaded.table.rows;
    let largest = all.iter().map(|it| size(&it.0)).max();
    all.retain(|it| Some(size(&it.0)) == largest);
    all.sort_by_key(|(term, _)| (term.frame, term.quantity.fact.scope.levels().len()));
    all
}

/// A value that seems rounded, and the most that rounding may have moved it.
fn rounded(summary: &Frame, fact: &Fact) -> Option<(f64, f64)> {
    let stored = summary.value(fact)?;
    Some((stored, half_unit(stored)?))
}

/// `None` if a value is whole, or was not rounded.
pub fn half_unit(stored: f64) -> Option<f64> {
    let decimals = stored.to_string().split_once('.').map_or(0, |(_, it)| it.len());
    let half = 0.501 * libm::exp10(-(decimals as f64));
    (1..=MOST_DECIMALS).contains(&decimals).then_some(half)
}
