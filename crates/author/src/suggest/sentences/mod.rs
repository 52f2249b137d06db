//! Explains the figures that stand alone: those of sentences, and the cells that no block took.
//!
//! One figure says little, so it needs its words or its neighbours as well. And among hundreds of
//! figures some match by chance, so what each needs depends on how many of the others match.

mod candidates;
mod kin;
mod precedents;
mod surroundings;

use libm::{exp2, log2};
use rayon::prelude::*;

pub use surroundings::sentences;

use super::Knowledge;
use super::data::{Frame, Stat, Term};
use super::origins::Origins;
use super::page::{Found, Page};
use super::prior::unrivalled;
use candidates::{Candidate, Figure};
use precedents::Precedents;

/// The least probability that a claim is no chance.
const SURE: f64 = 0.93;
/// In wide data most of the prior goes to meanings that are never tried, and those cannot match by
/// chance. So a figure needs a bit less for each doubling of the measures past [`FEW_MEASURES`], up
/// to so many, and never less than [`FEWEST_BITS`]. These were measured on labelled write-ups.
const UNTRIED_BITS: f64 = 3.0;
const FEW_MEASURES: f64 = 16.0;
const FEWEST_BITS: f64 = 2.5;
/// The least evidence, in bits, that a write-up with no table explained is about the data at all.
const WRITEUP_BITS: f64 = 5.0;
/// A figure with fewer bits than this is explained only as another's companion.
const ANCHOR_BITS: f64 = 4.5;
/// So many figures on either side may be a figure's companions.
const REACH: usize = 4;

/// What one figure would be, with the figures beside it.
struct Proposal {
    slot: usize,
    /// Its Bayes factor against chance, in bits.
    evidence: f64,
    /// `None` if several values are about as likely.
    term: Option<Term>,
    companions: Vec<(usize, Term)>,
    /// Neighbours whose words and place say what they are, and which print otherwise.
    misfits: Vec<(usize, Term, bool)>,
}

struct Search<'a> {
    page: &'a Page,
    /// Its place among the pages.
    number: usize,
    frames: &'a [Frame],
    origins: &'a Origins<'a>,
    /// How many of the first frames are searched, and those of them that suit the page.
    searched: usize,
    among: &'a [usize],
    known: &'a Knowledge,
    precedents: &'a Precedents,
}

/// Explains what it can of each page from the frames given for it. Returns whether it found any.
pub fn explain(
    pages: &mut [Page],
    (frames, origins): (&[Frame], &Origins),
    (among, searched): (&[Vec<usize>], usize),
    known: &mut Knowledge,
) -> bool {
    let (precedents, mut has_grown) = (Precedents::of(pages, frames), false);
    let measures: usize = frames.iter().map(|it| it.measures.len()).sum();
    let untried = log2(measures as f64 / FEW_MEASURES).clamp(0.0, UNTRIED_BITS);
    for (number, (page, among)) in pages.iter_mut().zip(among).enumerate() {
        let search = Search {
            page,
            number,
            frames,
            origins,
            searched,
            among,
            known,
            precedents: &precedents,
        };
        let sentences = sentences(page);
        let proposals: Vec<Vec<Proposal>> =
            sentences.par_iter().map(|it| search.proposals(it)).collect();
        let explained = page.slots.iter().zip(&page.found).filter(|it| it.1.is_some());
        let (in_tables, in_prose): (Vec<_>, Vec<_>) = explained.partition(|it| it.0.cell.is_some());
        let (share, evidence) = share_explained(proposals.iter().flatten(), in_prose.len());
        if in_tables.is_empty() && evidence < WRITEUP_BITS {
            continue;
        }
        // A write-up whose tables come from the data quotes it in its text too.
        let share = if in_tables.is_empty() { share } else { share.max(0.15) };
        for (sentence, mut proposals) in sentences.iter().zip(proposals) {
            proposals.retain(|it| it.evidence >= it.least_evidence(page, share, untried));
            let is_copied = |it: &Proposal| {
                it.term.is_none_or(|it| !frames[it.frame].is_recomputed(&it.quantity.fact))
            };
            proposals.sort_by(|a, b| {
                is_copied(a).cmp(&is_copied(b)).then(b.evidence.total_cmp(&a.evidence))
            });
            has_grown |= accept(page, sentence, proposals, known);
        }
    }
    has_grown
}

impl Proposal {
    /// `share` is that of the write-up's figures that the data explains.
    fn least_evidence(&self, page: &Page, share: f64, untried: f64) -> f64 {
        let strict = log2(SURE / (1.0 - SURE)) - log2(share / (1.0 - share));
        // A setting is saved beside the results, so it matches by more than chance.
        let is_count = self.term.is_some_and(|it| it.quantity.fact.stat == Stat::Count);
        match page.slots[self.slot].is_round() && !is_count {
            true => strict,
            false => (strict - untried).max(strict.min(FEWEST_BITS)),
        }
    }
}

/// The share of the figures that the data explains, and the evidence that it explains any.
fn share_explained<'a>(
    proposals: impl Iterator<Item = &'a Proposal> + Clone,
    settled: usize,
) -> (f64, f64) {
    let shares = [0.01, 0.03, 0.1, 0.25, 0.5, 0.75];
    let likelihoods = shares.map(|share: f64| {
        let own =
            proposals.clone().map(|it| log2(1.0 - share + share * exp2(it.evidence.min(40.0))));
        own.sum::<f64>() + settled as f64 * (20.0 + log2(share))
    });
    let best = likelihoods.iter().copied().fold(f64::MIN, f64::max);
    let weights = likelihoods.map(|likelihood| exp2(likelihood - best));
    let total: f64 = weights.iter().sum();
    let share =
        shares.iter().zip(weights).map(|(share, weight)| share * weight).sum::<f64>() / total;
    (share, best + log2(total / shares.len() as f64))
}

fn accept(
    page: &mut Page,
    sentence: &[usize],
    proposals: Vec<Proposal>,
    known: &mut Knowledge,
) -> bool {
    let (mut has_grown, mut misfits) = (false, Vec::new());
    for proposal in proposals {
        let Some(term) = proposal.term else { continue };
        if page.found[proposal.slot]
            .as_ref()
            .is_some_and(|found| found.term.quantity != term.quantity)
        {
            continue;
        }
        for (slot, term) in [(proposal.slot, term)].into_iter().chain(proposal.companions) {
            if page.is_open(slot) {
                (page.found[slot], has_grown) = (Some(Found::new(term, true)), true);
                known.habits.add(&term);
            }
        }
        misfits.extend(proposal.misfits);
    }
    let fitting = sentence.iter().filter(|&&slot| page.found[slot].is_some()).count();
    for (slot, term, is_close) in misfits {
        if page.is_open(slot) && (is_close || fitting >= 2) {
            page.found[slot] = Some(Found::new(term, false));
        }
    }
    has_grown
}

impl Search<'_> {
    fn proposals(&self, sentence: &[usize]) -> Vec<Proposal> {
        let contexts: Vec<_> =
            (0..sentence.len()).map(|at| surroundings::of(self.page, sentence, at)).collect();
        let figures: Vec<Figure> =
            sentence.iter().zip(&contexts).map(|(&slot, it)| Figure::new(self, slot, it)).collect();
        let candidates: Vec<Vec<Candidate>> =
            figures.iter().map(|it| it.candidates(sentence)).collect();
        let open = (0..figures.len())
            .filter(|&at| figures[at].is_anchor() || self.page.found[sentence[at]].is_some());
        let proposals = open.map(|at| self.proposal(&figures, &candidates, at));
        // A figure that is settled can only bring its companions, and counts no more as evidence.
        proposals.filter(|it| self.page.is_open(it.slot) || !it.companions.is_empty()).collect()
    }

    fn proposal(&self, figures: &[Figure], candidates: &[Vec<Candidate>], at: usize) -> Proposal {
        let slot = figures[at].slot;
        let near = at.saturating_sub(REACH)..figures.len().min(at + REACH + 1);
        let near: Vec<usize> =
            near.filter(|&other| other != at && figures[other].is_wanted()).collect();
        let mut options: Vec<(f64, Proposal)> = Vec::new();
        for (rank, candidate) in candidates[at].iter().enumerate() {
            let mut option = Proposal {
                slot,
                evidence: candidate.bits,
                term: Some(candidate.term),
                companions: Vec::new(),
                misfits: Vec::new(),
            };
            for &other in near.iter().filter(|_| rank < 8 && candidate.bits > -8.0) {
                let is_tight = (at.min(other)..at.max(other))
                    .all(|it| figures[it].is_tied_to(&figures[it + 1]));
                let kin = figures[other].as_kin_of(&candidate.term, is_tight);
                // The neighbour may as well have a meaning of its own, which is no rival if it agrees.
                let weight = |it: &Candidate| exp2(it.bits.min(40.0));
                let agrees = |own: &&Candidate| kin.fitting.iter().any(|it| it.is_like(own));
                let alone = 0.85 + 0.15 * candidates[other].iter().map(weight).sum::<f64>();
                let agreeing =
                    0.15 * candidates[other].iter().filter(agrees).map(weight).sum::<f64>();
                let share = if is_tight { 0.6 } else { 0.3 };
                let together = share * kin.fitting.iter().map(weight).sum::<f64>();
                option.evidence += log2(1.0 - share + together / alone);
                let is_sure = together + (1.0 - share) * agreeing
                    >= 12.0 * (1.0 - share) * if is_tight { 0.7 } else { alone - agreeing };
                let term = unrivalled(&kin.fitting, |it| (it.bits, it.value)).filter(|_| is_sure);
                option.companions.extend(term.map(|it| (figures[other].slot, it.term)));
                let misfit = kin.misfit.filter(|_| kin.fitting.is_empty() && alone < 1.5);
                option.misfits.extend(
                    misfit
                        .map(|(term, is_close)| (figures[other].slot, term, is_close && is_tight)),
                );
            }
            options.push((candidate.value, option));
        }
        let evidence = log2(options.iter().map(|it| exp2(it.1.evidence.min(200.0))).sum());
        let best =
            unrivalled(&options, |(value, option)| (option.evidence, *value)).map(|it| &it.1);
        Proposal {
            slot,
            evidence,
            term: best.and_then(|it| it.term),
            companions: best.map_or(Vec::new(), |it| it.companions.clone()),
            misfits: best.map_or(Vec::new(), |it| it.misfits.clone()),
        }
    }
}
