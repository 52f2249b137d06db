//! Finds one formula that gives most of a column's values. The whole column is evidence, with all
//! its digits, so it needs no names.

use std::collections::BTreeMap;

use libm::log2;

use super::SCALES;
use super::stored::Rounded;
use crate::suggest::data::{Fact, Level, Stat, Term};

/// So many of a column's values are looked for, and this share of them must be found.
const PROBES: usize = 6;
const MOSTLY: f64 = 0.8;
const CHANCE_BITS: f64 = 18.0;

/// All of a fact but its levels. Its fields are in the order in which ties are broken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    depth: usize,
    pub frame: usize,
    stat: Stat,
    measure: u16,
    dims: u64,
    /// Its place among [`SCALES`].
    scale: Option<usize>,
    is_recomputed: bool,
}

impl Origin {
    /// Whether it is worked out from rows, and is not another saved result.
    pub fn is_statistic(&self) -> bool {
        self.is_recomputed
    }
}

impl Rounded<'_> {
    fn origin_of(&self, term: &Term) -> Origin {
        let (fact @ Fact { scope, measure, stat }, own) =
            (term.quantity.fact, &self.frames[term.frame]);
        let (depth, dims) = (scope.levels().len(), scope.dims());
        let scale = SCALES.iter().position(|&it| it == term.scale);
        let is_recomputed = own.loaded.is_model() || own.is_recomputed(&fact);
        Origin { depth, frame: term.frame, stat, measure, dims, scale, is_recomputed }
    }

    pub fn origin(&self) -> Option<Origin> {
        let probes = self.values.iter().step_by(self.values.len().div_ceil(PROBES));
        let mut votes: BTreeMap<Origin, (usize, usize, f64)> = BTreeMap::new();
        for &stored in probes.clone() {
            let bits = log2(stored.abs() / (2.0 * self.half) / self.values.len() as f64).max(0.0);
            let own = self.matches(stored).map(|(term, value)| (self.origin_of(&term), value));
            for (origin, value) in own.collect::<BTreeMap<_, _>>() {
                let (count, finer, all) = votes.entry(origin).or_default();
                (*count, *all) = (*count + 1, *all + bits);
                *finer += usize::from((value - stored).abs() > 1e-9 * stored.abs());
            }
        }
        votes.retain(|origin, (count, finer, bits)| {
            let is_deeper = *finer > 0 || origin.is_recomputed && origin.stat == Stat::Mean;
            *count as f64 >= MOSTLY * probes.len() as f64 && is_deeper && *bits >= CHANCE_BITS
        });
        let merit = |(origin, (count, finer, _)): &(Origin, (usize, usize, f64))| {
            (*count, *finer, origin.is_recomputed)
        };
        votes.into_iter().rev().max_by_key(merit).map(|it| it.0)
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
