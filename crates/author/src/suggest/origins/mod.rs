//! What a saved, rounded result was rounded from.
//!
//! A figure that agrees with such a result may share its mistake. So the rows or the unrounded
//! value take its place. If the rows were saved and no statistic of them fits, the figure is left.

mod by_column;
mod by_name;
mod stored;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use super::data::{Fact, Frame, Quantity, Term, Versus};
use super::page::{Found, Page, Slot};
use super::relevance::surprise;
use by_column::Origin;
use stored::Rounded;

/// What a summary may have been multiplied by.
const SCALES: [f64; 4] = [1.0, 100.0, 0.01, MILLISECONDS];
const MILLISECONDS: f64 = 1000.0;
/// The least evidence for one value's origin, unless its table is known to summarise those rows.
const ALONE_BITS: f64 = 4.0;
/// The least evidence that a frame holds a printed table's figures.
const TABLE_BITS: f64 = 10.0;
const MOST_SUMMARY_ROWS: usize = 500;
/// So many frames of one folder are asked whether they are summaries.
const MOST_BESIDE: usize = 12;

type Known<K, V> = Mutex<BTreeMap<K, V>>;

/// Works each answer out once.
pub struct Origins<'a> {
    frames: &'a [Frame],
    /// By frame and measure.
    columns: Known<(usize, u16), Option<(Origin, bool)>>,
    values: Known<(usize, Fact), Option<Term>>,
    /// For each frame, one that has the rows behind it.
    rows: Vec<OnceLock<Option<usize>>>,
    /// The figures of each table that were worked out from rows, with the frame of those.
    recomputed: Vec<(usize, Vec<Slot>)>,
}

fn once<K: Ord, V: Copy>(known: &Known<K, V>, key: K, find: impl FnOnce() -> V) -> V {
    let known = || known.lock().expect("no thread panics");
    let earlier = known().get(&key).copied();
    earlier.unwrap_or_else(|| {
        let found = find();
        *known().entry(key).or_insert(found)
    })
}

impl<'a> Origins<'a> {
    pub fn of(frames: &'a [Frame], pages: &[Page]) -> Self {
        let mut recomputed: BTreeMap<_, Vec<Slot>> = BTreeMap::new();
        for (place, page) in pages.iter().enumerate() {
            for (slot, found) in page.slots.iter().zip(&page.found) {
                let Some(((grid, _), Found { term, .. })) = slot.cell.zip(found.as_ref()) else {
                    continue;
                };
                let frame = &frames[term.frame];
                if frame.loaded.is_model() || frame.is_recomputed(&term.quantity.fact) {
                    recomputed.entry((term.frame, place, grid)).or_default().push(slot.clone());
                }
            }
        }
        let recomputed = recomputed.into_iter().map(|(key, slots)| (key.0, slots)).collect();
        let (columns, values) = Default::default();
        Self {
            frames,
            columns,
            values,
            rows: frames.iter().map(|_| OnceLock::new()).collect(),
            recomputed,
        }
    }

    /// Holds each figure that matches a rounded value against what that was rounded from.
    pub fn trace(&self, page: &mut Page) {
        for (slot, found) in page.slots.iter().zip(page.found.iter_mut()) {
            let Some(Found { term, holds, .. }) = found else { continue };
            // A figure that no longer fits was rounded twice.
            if let Some((deeper, value)) =
                self.unrounded(term).filter(|it| !*holds || slot.is_near(it.1))
            {
                (*term, *holds) = (deeper, slot.fits(value));
            }
        }
    }

    /// A term of rounded values, as one of what they were rounded from, with its value.
    pub fn unrounded(&self, term: &Term) -> Option<(Term, f64)> {
        let source = self.source(term.frame, term.quantity.fact)?;
        let versus = match term.quantity.versus {
            Some(versus) => {
                let other = self.source(term.frame, versus.other)?;
                let is_alike = (other.frame, other.scale, source.scale) == (source.frame, 1.0, 1.0);
                Some(is_alike.then_some(Versus { other: other.quantity.fact, ..versus })?)
            }
            None => None,
        };
        let quantity = Quantity { versus, ..source.quantity };
        let term = Term { frame: source.frame, quantity, scale: term.scale * source.scale };
        Some((term, term.value(self.frames)?))
    }

    /// If a term only reads a rounded summary of saved rows, the frame of those.
    pub fn rows_behind(&self, term: &Term) -> Option<usize> {
        let column = Rounded::of(self.frames, term.frame, &term.quantity.fact)?;
        let folder = |id: usize| Some(self.frames[id].loaded.folder()?.to_owned());
        // Summaries are saved side by side.
        let beside = (0..self.frames.len()).filter(|&id| folder(id) == folder(term.frame));
        let mut rows = [term.frame]
            .into_iter()
            .chain(beside.take(MOST_BESIDE))
            .filter_map(|id| self.rows_of(id));
        rows.find(|&rows| column.may_be_of(&self.frames[rows]))
    }

    /// Whether a term only reads a rounded value that has no more digits than a figure.
    pub fn is_copy(&self, term: &Term, slot: &Slot) -> bool {
        let column = Rounded::of(self.frames, term.frame, &term.quantity.fact);
        term.quantity.versus.is_none()
            && column.is_some_and(|it| it.half * term.scale.abs() > slot.half())
    }

    /// Whether a statistic of some rows may be what a term's saved value is a copy of.
    pub fn may_be_copied(&self, copy: &Term, from: &Term) -> bool {
        let (summary, rows) = (&self.frames[copy.frame], &self.frames[from.frame]);
        let values = copy.value(self.frames).zip(from.value(self.frames));
        let half =
            Rounded::of(self.frames, copy.frame, &copy.quantity.fact).map_or(0.0, |it| it.half);
        let agree =
            values.is_some_and(|(a, b)| (a - b).abs() <= half * copy.scale + 1e-9 * a.abs());
        let is_behind =
            || self.rows_behind(copy).is_some_and(|it| self.frames[it].has_files_of(rows));
        agree
            && !summary.is_recomputed(&copy.quantity.fact)
            && rows.is_recomputed(&from.quantity.fact)
            && (summary.summarises(rows) || is_behind())
    }

    fn source(&self, id: usize, fact: Fact) -> Option<Term> {
        once(&self.values, (id, fact), || {
            let column = Rounded::of(self.frames, id, &fact)?;
            let by_name = || {
                let (term, bits) = column.named_source(&fact)?;
                let is_known =
                    |rows: usize| self.frames[rows].has_files_of(&self.frames[term.frame]);
                (bits >= ALONE_BITS || bits >= 0.0 && self.rows_of(id).is_some_and(is_known))
                    .then_some(term)
            };
            self.origin(&column).and_then(|it| column.source(&fact, it.0)).or_else(by_name)
        })
    }

    fn origin(&self, column: &Rounded) -> Option<(Origin, bool)> {
        once(&self.columns, (column.id, column.measure), || column.origin())
    }

    fn rows_of(&self, id: usize) -> Option<usize> {
        *self.rows[id].get_or_init(|| {
            let columns = stored::probed_columns(self.frames, id);
            let by_column = columns.iter().filter_map(|it| self.origin(it)).find(|it| it.1);
            let by_figures = || {
                let (own, mut tables) = (&self.frames[id], self.recomputed.iter());
                let is_saved = |(rows, slots): &&(usize, Vec<Slot>)| {
                    !own.has_files_of(&self.frames[*rows])
                        && own.loaded.table.rows <= MOST_SUMMARY_ROWS
                        && slots.iter().map(|it| surprise(it, own)).sum::<f64>() >= TABLE_BITS
                };
                Some(tables.find(is_saved)?.0)
            };
            by_column
                .map(|it| it.0.frame)
                .or_else(|| by_name::rows_of(&columns))
                .or_else(by_figures)
        })
    }
}
