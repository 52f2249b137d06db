//! Finds one formula that gives most of a column's values. The whole column is evidence, with all
//! its digits, so it needs no names.

use std::cmp::Reverse;

use foldhash::HashMap;
use libm::log2;

use super::SCALES;
use super::stored::Rounded;
use crate::suggest::data::{Fact, Level, Stat, Term};

/// So many of a column's values are looked for, and this share of them must be found.
const PROBES: usize = 6;
const MOSTLY: f64 = 0.8;
const CHANCE_BITS: f64 = 18.0;

/// All of a fact but its levels. Its fields are in the order in which ties are broken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    depth: usize,
    pub frame: usize,
    stat: Stat,
    measure: u16,
    dims: u64,
    /// Its place among [`SCALES`].
    scale: Option<usize>,
}

/// The values of a column that one origin gives.
struct Votes {
    /// That of the first.
    term: Term,
    count: usize,
    /// How many it gives with more digits.
    finer: usize,
    bits: f64,
}

impl Rounded<'_> {
    fn origin_of(&self, term: &Term) -> Origin {
        let Fact { scope, measure, stat } = term.quantity.fact;
        let (depth, dims) = (scope.levels().len(), scope.dims());
        let scale = SCALES.iter().position(|&it| it == term.scale);

        Origin { depth, frame: term.frame, stat, measure, dims, scale }
    }

    /// With whether it is worked out from rows, and is not another saved result.
    pub fn origin(&self) -> Option<(Origin, bool)> {
        let probes = self.values.iter().step_by(self.values.len().div_ceil(PROBES));
        let bits = |stored: &f64| {
            log2(stored.abs() / (2.0 * self.half) / self.values.len() as f64).max(0.0)
        };
        if probes.clone().map(bits).sum::<f64>() < CHANCE_BITS {
            return None;
        }
        let mut votes: HashMap<Origin, Votes> = HashMap::default();
        for (place, stored) in probes.clone().enumerate() {
            let own =
                self.matches(*stored).map(|(term, value)| (self.origin_of(&term), (term, value)));
            // An origin that has missed the first two cannot give most.
            let own = own.filter(|it| place < 2 || votes.contains_key(&it.0));
            for (origin, (term, value)) in own.collect::<HashMap<_, _>>() {
                let own =
                    votes.entry(origin).or_insert(Votes { term, count: 0, finer: 0, bits: 0.0 });
                (own.count, own.bits) = (own.count + 1, own.bits + bits(stored));
                own.finer += usize::from((value - stored).abs() > 1e-9 * stored.abs());
            }
        }
        let merit = |(origin, Votes { term, count, finer, bits }): (Origin, Votes)| {
            let rows = &self.frames[origin.frame];
            let is_raw = || rows.loaded.is_model() || rows.is_recomputed(&term.quantity.fact);
            let stands = count as f64 >= MOSTLY * probes.len() as f64 && bits >= CHANCE_BITS && {
                // Among more groups than the column has values, one is likelier to match.
                let crowding = rows.index.groups(origin.dims) as f64 / self.values.len() as f64;
                bits - count as f64 * log2(crowding.max(1.0)) >= CHANCE_BITS
            };
            (stands && (finer > 0 || matches!(origin.stat, Stat::Mean | Stat::Only) && is_raw()))
                .then(|| ((count, finer, is_raw()), origin))
        };
        let best = votes.into_iter().filter_map(merit).max_by_key(|it| (it.0, Reverse(it.1)));
        best.map(|((.., is_raw), origin)| (origin, is_raw))
    }

    /// The one fact of an origin that a summary's is about. Their groups' names settle a tie.
    pub fn source(&self, fact: &Fact, origin: Origin) -> Option<Term> {
        let (summary, rows) = (&self.frames[self.id], &self.frames[origin.frame]);
        let all = self.matches(summary.value(fact)?).map(|it| it.0);
        let mut all: Vec<Term> =
            all.filter(|it| it.frame == origin.frame && self.origin_of(it) == origin).collect();
        let named = |it: &Term| {
            let is_named = |level: &&Level| summary.has_level_in(&fact.scope, rows.level(**level));
            it.quantity.fact.scope.levels().iter().filter(is_named).count()
        };
        let most = all.iter().map(named).max()?;
        all.retain(|it| named(it) == most);
        all.pop().filter(|_| all.is_empty())
    }
}
