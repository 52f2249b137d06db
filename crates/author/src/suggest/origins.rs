//! Where a rounded column of a summary came from, if that was saved in another file.
//!
//! The whole column is evidence, with all its digits, so this finds more than a figure's own search.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Mutex;

use libm::log2;

use super::data::{Fact, Frame, Level, Quantity, Stat, Term, Versus};
use super::page::{Found, Page};
use super::rounded::half_unit;

/// So many of a column's values are looked for, and this share of them must be found.
const PROBES: usize = 6;
const MOSTLY: f64 = 0.8;
const CHANCE_BITS: f64 = 18.0;
/// A value that more facts than this round to says nothing.
const MOST_MATCHES: usize = 2000;
const SCALES: [f64; 3] = [1.0, 100.0, 0.01];

/// All of a fact but its levels. Its fields are in the order in which ties are broken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    depth: usize,
    frame: usize,
    stat: Stat,
    measure: u16,
    dims: u64,
    /// Its place among [`SCALES`].
    scale: usize,
}

/// Finds the origin of each column once.
pub struct Origins<'a> {
    frames: &'a [Frame],
    /// By frame and measure.
    known: Mutex<BTreeMap<(usize, u16), Option<Traced>>>,
}

/// The most that rounding moved a column's values, and their origin.
type Traced = (f64, Origin);

/// A column of a summary, and the most that rounding moved its values.
struct Rounded<'a> {
    frames: &'a [Frame],
    id: usize,
    half: f64,
}

impl<'a> Origins<'a> {
    pub fn of(frames: &'a [Frame]) -> Self {
        Self { frames, known: Mutex::default() }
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
        let (fact, origin) = self.source(term.frame, term.quantity.fact)?;
        let versus = match term.quantity.versus {
            Some(versus) => {
                let (other, own) = self.source(term.frame, versus.other)?;
                let is_alike = (own.frame, own.scale, origin.scale) == (origin.frame, 0, 0);
                Some(is_alike.then_some(Versus { other, ..versus })?)
            }
            None => None,
        };
        let (quantity, scale) = (Quantity { fact, versus }, term.scale * SCALES[origin.scale]);
        let term = Term { frame: origin.frame, quantity, scale };
        Some((term, term.value(self.frames)?))
    }

    fn source(&self, id: usize, fact: Fact) -> Option<(Fact, Origin)> {
        if self.frames[id].is_recomputed(&fact) || !fact.stat.is_centre() {
            return None;
        }
        let mut known = self.known.lock().expect("no thread panics");
        let find = || origin_of(self.frames, id, fact.measure);
        let (half, origin) = (*known.entry((id, fact.measure)).or_insert_with(find))?;
        drop(known);
        Some((Rounded { frames: self.frames, id, half }.source(&fact, origin)?, origin))
    }
}

fn origin_of(frames: &[Frame], id: usize, measure: u16) -> Option<Traced> {
    let values = frames[id].measure(measure).values.iter().filter(|it| it.is_normal());
    let distinct: BTreeSet<u64> = values.take(1000).map(|it| it.to_bits()).collect();
    let values: Vec<f64> = distinct.into_iter().map(f64::from_bits).collect();
    let halves = values.iter().filter(|it| it.fract() != 0.0).map(|&it| half_unit(it));
    let half = halves.collect::<Option<Vec<_>>>()?.into_iter().reduce(f64::min)?;
    let column = Rounded { frames, id, half };
    let probes: Vec<f64> = values.iter().copied().step_by(values.len().div_ceil(PROBES)).collect();
    let mut votes: BTreeMap<Origin, (usize, usize, f64)> = BTreeMap::new();
    for &stored in &probes {
        let bits = log2(stored.abs() / (2.0 * half) / values.len() as f64).max(0.0);
        let own: BTreeMap<Origin, f64> =
            column.matches(stored).map(|(origin, _, value)| (origin, value)).collect();
        for (origin, value) in own {
            let (count, finer, all) = votes.entry(origin).or_default();
            (*count, *all) = (*count + 1, *all + bits);
            *finer += usize::from((value - stored).abs() > 1e-9 * stored.abs());
        }
    }
    votes.retain(|_, (count, finer, bits)| {
        *count as f64 >= MOSTLY * probes.len() as f64 && *finer > 0 && *bits >= CHANCE_BITS
    });
    let is_raw = |it: &Origin| it.stat != Stat::Only || frames[it.frame].loaded.is_model();
    let best = votes
        .iter()
        .rev()
        .max_by_key(|(origin, (count, finer, _))| (*count, *finer, is_raw(origin)))?;
    Some((half, *best.0))
}

impl Rounded<'_> {
    /// The facts of other frames that round to a value, each with its own on that scale.
    fn matches(&self, stored: f64) -> impl Iterator<Item = (Origin, Fact, f64)> {
        let others = self.frames.iter().enumerate().filter(|it| it.0 != self.id);
        let scaled = others.flat_map(|it| (0..SCALES.len()).map(move |scale| (it, scale)));
        scaled.flat_map(move |((frame, own), scale)| {
            let [low, high] = [stored - self.half, stored + self.half].map(|it| it / SCALES[scale]);
            let entries = Some(own.index.between(low, high)).filter(|it| it.len() <= MOST_MATCHES);
            entries.into_iter().flatten().map(move |entry| {
                let fact @ Fact { scope, measure, stat } = own.index.fact(entry);
                let (depth, dims) = (scope.levels().len(), scope.dims());
                (
                    Origin { depth, frame, stat, measure, dims, scale },
                    fact,
                    entry.value * SCALES[scale],
                )
            })
        })
    }

    /// The one fact of an origin that a summary's is about. Their groups' names settle a tie.
    fn source(&self, fact: &Fact, origin: Origin) -> Option<Fact> {
        let (summary, rows) = (&self.frames[self.id], &self.frames[origin.frame]);
        let all = self.matches(summary.value(fact)?).filter(|it| it.0 == origin);
        let mut all: Vec<Fact> = all.map(|it| it.1).collect();
        let named = |it: &Fact| {
            let is_named = |level: &&Level| summary.has_level_in(&fact.scope, rows.level(**level));
            it.scope.levels().iter().filter(is_named).count()
        };
        let most = all.iter().map(named).max()?;
        all.retain(|it| named(it) == most);
        all.pop().filter(|_| all.is_empty())
    }
}
