//! What one figure could be by itself: a precedent, an indexed fact, or a comparison of two facts.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use libm::{exp2, log2};

use super::surroundings::Surroundings;
use super::{ANCHOR_BITS, Search};
use crate::suggest::data::{Fact, Level, Op, Quantity, Scope, Stat, Term, Versus};
use crate::suggest::page::Slot;
use crate::suggest::prior::Prior;
use crate::suggest::relevance::surprise;
use crate::suggest::words::EXACT;

/// The probability that a figure from the data repeats one that is known, if any is.
const REPEATS: f64 = 0.4;
/// A figure that more facts than this would print as says too little.
const MOST_MATCHES: usize = 1500;
/// So many of the likeliest facts are compared with each other.
const MOST_COMPARED: usize = 30;
/// So many of the likeliest candidates, if they have so many bits, are traced to their origins.
const MOST_TRACED: usize = 6;
const TRACED_BITS: f64 = -4.0;
/// The rows behind a summary are harder to hit, and may have so many bits fewer.
const SOURCE_BITS: f64 = 8.0;
/// A figure of so many bits is sought in so many frames besides its page's.
const FURTHER_BITS: f64 = 7.0;
const MOST_FURTHER: usize = 3;
/// How strongly a sentence must name a group for a figure to be no other's.
const NAMED: f64 = 5.5;

pub struct Candidate {
    pub term: Term,
    pub value: f64,
    /// Its prior and the evidence of its digits.
    pub bits: f64,
}

/// A figure, with its words weighed against each frame.
pub struct Figure<'a> {
    pub search: &'a Search<'a>,
    pub slot: usize,
    pub words: &'a Surroundings,
    priors: Vec<OnceCell<Prior<'a>>>,
}

impl Candidate {
    pub fn is_like(&self, other: &Candidate) -> bool {
        (self.value - other.value).abs() <= 1e-7 * self.value.abs()
    }
}

impl<'a> Figure<'a> {
    pub fn new(search: &'a Search<'a>, slot: usize, words: &'a Surroundings) -> Self {
        Self {
            search,
            slot,
            words,
            priors: search.frames.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn printed(&self) -> &'a Slot {
        &self.search.page.slots[self.slot]
    }

    pub fn prior(&self, frame: usize) -> &Prior<'a> {
        let (Search { frames, known, .. }, words) =
            (self.search, (&self.words.context, &self.words.cues));
        self.priors[frame].get_or_init(|| Prior::new(frames, frame, words, &known.aliases))
    }

    pub fn is_wanted(&self) -> bool {
        self.search.page.is_open(self.slot) && !self.words.is_level
    }

    pub fn is_anchor(&self) -> bool {
        self.is_wanted() && self.printed().bits >= ANCHOR_BITS
    }

    /// Whether little but punctuation parts it from the next, as in `19.2 (SD = 1.4)`.
    pub fn is_tied_to(&self, next: &Figure) -> bool {
        let between =
            self.search.page.writeup.text().get(self.printed().end..next.printed().span.start);
        between.is_some_and(|text| {
            let letters = text.chars().filter(|c| c.is_alphabetic()).count();
            letters <= 4 && !text.contains(" and ") || letters <= 14 && text.ends_with('(')
        })
    }

    /// The candidate, if it prints as the figure on one of the usual scales.
    pub fn fitting(
        &self,
        frame: usize,
        quantity: Quantity,
        value: f64,
        weight: impl Fn() -> f64,
    ) -> Option<Candidate> {
        let slot = self.printed();
        let scale = slot.usual_scales().find(|scale| slot.fits(value * scale))?;
        let is_count =
            matches!(quantity.fact.stat, Stat::Count | Stat::Distinct) && quantity.versus.is_none();
        let prior = self.prior(frame);
        if (is_count && slot.size <= 1.0 && (scale != 1.0 || slot.half() != 0.5))
            || (quantity.versus.is_none()
                && prior.contradicts(quantity.fact.subject(), self.naming()))
            || self.search.frames[frame].is_circular(&quantity.fact)
        {
            return None;
        }
        let scaled =
            prior.scale(slot, scale, Some(quantity.fact.measure), &self.search.known.habits);
        Some(Candidate {
            term: Term { frame, quantity, scale },
            value: value * scale,
            bits: weight() + scaled + slot.bits,
        })
    }

    /// The likeliest first.
    pub fn candidates(&self, sentence: &[usize]) -> Vec<Candidate> {
        let Search { page, number, frames, origins, among, known, precedents, .. } = self.search;
        if let Some(found) = page.found[self.slot].as_ref().filter(|found| found.holds) {
            return vec![Candidate { term: found.term, value: self.printed().value, bits: 30.0 }];
        } else if !self.is_anchor() {
            return Vec::new();
        }
        let shares = OnceCell::new();
        let place = (*number, self.printed().span.start);
        let shares = || shares.get_or_init(|| precedents.shares(&self.words.context, place));
        let mut all = Vec::new();
        // A table seldom repeats its own cells, and where it does a block has said so.
        let repeats = if self.printed().cell.is_some() { REPEATS / 8.0 } else { REPEATS };
        for (place, it) in precedents.all.iter().enumerate() {
            let weight = || log2(repeats * shares()[place]);
            all.extend(self.fitting(it.term.frame, it.term.quantity, it.value, weight));
        }
        let fresh = if precedents.all.is_empty() { -0.2 } else { -1.0 };
        // No words could make up for a short figure in an unlikely frame.
        let is_worth = |&id: &usize| self.printed().bits + known.habits.frame(frames, id) > -1.0;
        for id in among.iter().copied().filter(is_worth).chain(self.further_frames()) {
            let index = &frames[id].index;
            for scale in self.printed().usual_scales() {
                let (low, high) = self.printed().range(scale);
                let found = Some(index.between(low, high)).filter(|it| it.len() <= MOST_MATCHES);
                for entry in found.into_iter().flatten() {
                    let fact = index.fact(entry);
                    let weight = || {
                        fresh
                            + known.habits.frame(frames, id)
                            + self.prior(id).fact(&fact, &known.habits)
                    };
                    all.extend(self.fitting(id, fact.into(), entry.value, weight));
                }
            }
        }
        if Op::all().any(|op| self.words.cues.op(op) > 0.02) {
            all.extend(self.comparisons(self.likely_facts(shares(), sentence), sentence));
        }
        all.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        all.truncate(40);
        all.iter_mut().for_each(|it| it.term = self.plainest(it.term));
        all.retain(|it| self.may_mean(&it.term));
        // A rounded copy is no rival of its origin.
        for own in all.iter_mut().take(MOST_TRACED).filter(|it| it.bits > TRACED_BITS) {
            if let Some(deeper) =
                origins.unrounded(&own.term).filter(|it| self.printed().fits(it.1))
            {
                (own.term, own.value) = deeper;
            }
        }
        self.prefer_rows(all)
    }

    /// The few frames that were not chosen for the page, and hold a long figure beyond chance.
    fn further_frames(&self) -> Vec<usize> {
        let Search { frames, among, searched, .. } = self.search;
        let others =
            (0..*searched).filter(|id| self.printed().bits >= FURTHER_BITS && !among.contains(id));
        let mut all = Vec::from_iter(
            others.map(|id| (id, surprise(self.printed(), &frames[id]))).filter(|it| it.1 > 1.0),
        );
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.into_iter().take(MOST_FURTHER).map(|it| it.0).collect()
    }

    /// Without each condition that its words do not name, and that makes no difference.
    fn plainest(&self, term: Term) -> Term {
        let (frame, fact) = (&self.search.frames[term.frame], term.quantity.fact);
        let is_idle = |level: &&Level| {
            term.quantity.versus.is_none() && self.prior(term.frame).level_mention(**level) < 3.0
        };
        let plain = fact.scope.levels().iter().filter(is_idle).fold(fact, |own, level| {
            let wider = Fact { scope: own.scope.within(!(1 << level.dim)), ..own };
            let is_same = frame
                .value(&wider)
                .zip(frame.value(&own))
                .is_some_and(|(a, b)| (a - b).abs() <= 1e-12 * b.abs());
            if is_same { wider } else { own }
        });
        Term { quantity: Quantity { fact: plain, ..term.quantity }, ..term }
    }

    /// How strongly its words must name a group for it to be no other's.
    fn naming(&self) -> f64 {
        if self.printed().cell.is_some() { EXACT } else { NAMED }
    }

    /// Whether nothing in its words or its place speaks against a meaning.
    pub fn may_mean(&self, term: &Term) -> bool {
        let (frame, prior, fact) =
            (&self.search.frames[term.frame], self.prior(term.frame), term.quantity.fact);
        // The fits of one model print much alike, so a cell or a size has to name its fit.
        let is_vague = |level: &Level| {
            frame.dim(level.dim).name != "term" && prior.level_mention(*level) < 8.0
        };
        let needs_name =
            frame.loaded.is_model() && (frame.is_count(&fact) || self.printed().cell.is_some());
        let is_other = || {
            prior.contradicts(fact.subject(), self.naming())
                || prior.names_other_rows(&fact, self.naming().max(8.0))
        };
        !(needs_name && fact.scope.levels().iter().any(is_vague))
            && (term.quantity.versus.is_some() || !is_other())
    }

    /// A saved summary gives its weight to the statistic of the rows behind it.
    fn prefer_rows(&self, mut all: Vec<Candidate>) -> Vec<Candidate> {
        for place in (0..all.len().min(MOST_TRACED)).rev() {
            let Candidate { term: copy, bits, .. } = all[place];
            let is_source = |it: &Candidate| {
                bits > TRACED_BITS
                    && it.bits > bits - SOURCE_BITS
                    && self.search.origins.may_be_copied(&copy, &it.term)
            };
            if let Some(source) = all.iter().position(is_source) {
                all[source].bits = log2(exp2(all[source].bits) + exp2(bits));
                all.remove(place);
            }
        }
        all.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        all
    }

    /// The facts that the words point to, each with its probability.
    fn likely_facts(&self, shares: &[f64], sentence: &[usize]) -> Vec<(usize, Fact, f64)> {
        let Search { page, frames, among, known, precedents, .. } = self.search;
        let mut likely: BTreeMap<(usize, Fact), f64> = BTreeMap::new();
        let beside =
            sentence.iter().filter_map(|&slot| Some((page.found[slot].as_ref()?.term, 0.3)));
        let earlier =
            precedents.all.iter().zip(shares).map(|(it, share)| (it.term, REPEATS * share));
        for (term, share) in beside.chain(earlier) {
            if term.quantity.versus.is_none() && term.quantity.fact.stat.is_centre() {
                *likely.entry((term.frame, term.quantity.fact)).or_default() += share;
            }
        }
        for &id in among.iter().filter(|&&id| known.habits.uses(id) || among.len() <= 3) {
            let (frame, prior) = (&frames[id], self.prior(id));
            let levels = (0..frame.dims.len() as u8).flat_map(|dim| prior.mentioned_levels(dim));
            let scopes =
                levels.filter(|it| it.1 > 2.0).take(8).filter_map(|it| Scope::WHOLE.with(it.0));
            let mut measures: Vec<(u16, f64)> = prior.mentioned_measures().collect();
            measures.sort_by(|a, b| b.1.total_cmp(&a.1));
            let unnamed = (1..frame.measures.len() as u16).filter(|_| frame.measures.len() < 12);
            let measures: Vec<u16> =
                measures.iter().take(4).map(|it| it.0).chain(unnamed).collect();
            for scope in scopes.chain([Scope::WHOLE]) {
                let is_single = frame.rows(&scope).len() == 1;
                let stats: &[Stat] =
                    if is_single { &[Stat::Only] } else { &[Stat::Mean, Stat::Median] };
                for fact in measures
                    .iter()
                    .flat_map(|&measure| {
                        stats.iter().map(move |&stat| Fact { scope, measure, stat })
                    })
                    .filter(|fact| !frame.is_circular(fact))
                {
                    let share = exp2(
                        known.habits.frame(frames, id) + prior.fact(&fact, &known.habits) - 1.0,
                    );
                    let own = likely.entry((id, fact)).or_default();
                    *own = own.max(share);
                }
            }
        }
        let mut likely: Vec<_> =
            likely.into_iter().map(|((id, fact), share)| (id, fact, share)).collect();
        likely.sort_by(|a, b| b.2.total_cmp(&a.2));
        likely.truncate(MOST_COMPARED);
        likely
    }

    fn comparisons(&self, likely: Vec<(usize, Fact, f64)>, sentence: &[usize]) -> Vec<Candidate> {
        let mut all = Vec::new();
        for &(frame, fact, share) in &likely {
            let is_beside = |fact: Fact| {
                let mut terms = sentence
                    .iter()
                    .filter_map(|&slot| Some(self.search.page.found[slot].as_ref()?.term));
                terms.any(|it| (it.frame, it.quantity) == (frame, fact.into()))
            };
            let is_comparable = |(id, other, _): &&(usize, Fact, f64)| {
                let differ_in_one = match other.measure == fact.measure {
                    true => fact.scope.lone_difference(&other.scope).is_some(),
                    false => fact.scope == other.scope,
                };
                let are_printed = || is_beside(fact) && is_beside(*other) && fact != *other;
                *id == frame && (other.stat == fact.stat && differ_in_one || are_printed())
            };
            let total: f64 =
                likely.iter().filter(is_comparable).map(|it| it.2).sum::<f64>() + 0.2 * share;
            for &(_, other, other_share) in likely.iter().filter(is_comparable) {
                let is_cued = |op: &Op| {
                    !op.is_test() || fact.stat == Stat::Mean && self.words.cues.op(*op) > 0.01
                };
                for op in Op::between(&fact, &other).filter(is_cued) {
                    let quantity =
                        Quantity { fact, versus: Some(Versus { op, other, is_baseline: false }) };
                    let weight =
                        || log2(2.0 * self.words.cues.op(op) * share * other_share / total);
                    let value = quantity.value(&self.search.frames[frame]);
                    all.extend(
                        value.and_then(|value| self.fitting(frame, quantity, value, weight)),
                    );
                }
            }
        }
        all
    }
}
