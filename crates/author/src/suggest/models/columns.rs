//! Gives each printed column of estimates the model that prints as it, with that fit's statistics.

use std::ops::Range;

use indexmap::IndexMap;
use libm::log2;

use super::estimates::{self, Estimate};
use crate::suggest::cues::Cues;
use crate::suggest::data::{Fact, Frame, Scope, Stat, Term};
use crate::suggest::page::{Found, Page};
use crate::suggest::prior::Prior;
use crate::suggest::words::{Aliases, Context, OWN};

/// The least evidence for a script's model.
const CHANCE_BITS: f64 = 6.0;

/// What an estimate's figures would be.
type Reading = Vec<(usize, Term)>;

/// A guess was weighed against chance already. So it is enough that just one row of the `guessed`
/// models has an estimate's value, its error and its size. The `scripted` ones need a whole column.
pub fn explain_columns(
    page: &mut Page,
    grid: usize,
    frames: &[Frame],
    (guessed, scripted): (Range<usize>, Range<usize>),
) {
    let mut columns: IndexMap<_, Vec<Estimate>> = IndexMap::new();
    estimates::all(page, grid)
        .into_iter()
        .for_each(|it| columns.entry(it.model.clone()).or_default().push(it));
    for column in columns.values() {
        let only = |estimate, among: Range<usize>| {
            let models = among.filter(|&id| frames[id].loaded.is_model());
            let mut rows: Vec<Reading> =
                models.flat_map(|id| rows_like(estimate, page, (frames, id))).collect();
            rows.pop().filter(|_| rows.is_empty())
        };
        let weighed = |id: usize| {
            let readings: Vec<Reading> =
                column.iter().filter_map(|it| only(it, id..id + 1)).collect();
            let bits = |own: &Reading| own[..2].iter().map(|it| page.slots[it.0].bits).sum::<f64>();
            let choice = log2(frames[id].loaded.table.rows as f64);
            let misses = 3.0 * (column.len() - readings.len()).min(3) as f64;
            (readings.iter().map(|it| bits(it) - choice).sum::<f64>() - misses, readings)
        };
        let mut all: Vec<_> = scripted.clone().map(weighed).collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = CHANCE_BITS + log2(scripted.len() as f64);
        let is_clear = all.get(1).is_none_or(|second| second.0 < all[0].0);
        let best = all.into_iter().next().filter(|it| it.0 >= least && is_clear);
        let lone = column.iter().filter_map(|it| only(it, guessed.clone()));
        let readings: Vec<Reading> = best.into_iter().flat_map(|it| it.1).chain(lone).collect();
        // A size that a whole column shares is no term's.
        let is_shared = |slot: usize| column.iter().filter(|it| it.size == Some(slot)).count() > 1;
        for (slot, term) in readings.into_iter().flatten() {
            if page.is_open(slot) && (!is_shared(slot) || frames[term.frame].dims.len() > 1) {
                page.found[slot] = Some(Found::new(term, true));
            }
        }
        explain_fit(page, grid, frames, column);
    }
}

/// The cells under a column's estimates, if those are all one model's.
fn explain_fit(page: &mut Page, grid: usize, frames: &[Frame], column: &[Estimate]) {
    let terms: Vec<Term> =
        column.iter().filter_map(|it| Some(page.found[it.value].as_ref()?.term)).collect();
    let is_one_fit = |term: &&Term| {
        let frame = &frames[term.frame];
        frame.loaded.is_model()
            && frame.dims.len() <= 1
            && terms.iter().all(|it| it.frame == term.frame)
    };
    let Some(&term) = terms.first().filter(is_one_fit) else { return };
    let (frame, cues) = (&frames[term.frame], Cues::new(&Context::default()));
    // Each term's row repeats them.
    let stat = if frame.loaded.table.rows == 1 { Stat::Only } else { Stat::Max };
    for cell in page.grids[grid].cells.iter().filter(|it| it.column == column[0].model.1) {
        let Some(&slot) = cell.slots.first().filter(|&&it| page.is_open(it)) else { continue };
        let mut words = Context::default();
        cell.headings_on(false).iter().for_each(|it| words.add_heading(it, OWN));
        let prior = Prior::new(frames, term.frame, (&words, &cues), &Aliases::default());
        let named = prior
            .mentioned_measures()
            .filter(|&(measure, bits)| bits >= 3.0 && frame.is_about_the_fit(measure));
        let mut own = named.map(|(measure, _)| Term {
            quantity: Fact { scope: Scope::WHOLE, measure, stat }.into(),
            scale: 1.0,
            ..term
        });
        let fitting = own.find(|it| it.value(frames).is_some_and(|it| page.slots[slot].fits(it)));
        page.found[slot] = fitting.map(|it| Found::new(it, true));
    }
}

/// What an estimate's figures would be, for each row of a model's results that prints as they do.
fn rows_like(estimate: &Estimate, page: &Page, (frames, id): (&[Frame], usize)) -> Vec<Reading> {
    let (frame, (low, high)) = (&frames[id], page.slots[estimate.value].range(1.0));
    let facts = frame.index.between(low, high).iter().map(|entry| frame.index.fact(entry));
    let is_slope = |fact: &Fact| {
        let is_intercept =
            fact.scope.levels().iter().any(|&it| frame.level(it).to_string() == "(Intercept)");
        fact.stat == Stat::Only
            && frame.measure(fact.measure).name == "estimate"
            && is_intercept == estimate.is_constant()
    };
    let row = |fact: Fact| {
        let term = |(slot, name): (usize, &str)| {
            let named = (0..).zip(&frame.measures).filter(|(_, it)| it.name == name);
            let mut facts = named.map(|(measure, _)| Fact { measure, ..fact });
            let fact =
                facts.find(|it| frame.value(it).is_some_and(|it| page.slots[slot].fits(it)))?;
            Some((slot, Term { frame: id, quantity: fact.into(), scale: 1.0 }))
        };
        let own = [
            (estimate.value, "estimate"),
            (estimate.error, if estimate.is_statistic { "statistic" } else { "se" }),
        ]
        .into_iter();
        own.chain(estimate.size.map(|slot| (slot, "n"))).map(term).collect::<Option<Vec<_>>>()
    };
    let mut slopes: Vec<Fact> = facts.filter(is_slope).collect();
    slopes.dedup_by_key(|fact| frame.rows(&fact.scope));
    slopes.into_iter().filter_map(row).collect()
}
