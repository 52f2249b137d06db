//! Explains printed tables whole.
//!
//! A table is read as rows that each pick some rows of the data (a key), crossed with lines that
//! each apply one formula (a series). It is read both ways round. One line that fits is a seed,
//! which grows into a block, and the block stands if all its figures together rule out chance.

mod arithmetic;
mod averages;
mod block;
mod companions;
mod contrasts;
mod exclusions;
mod seed;
mod series;
mod stars;
mod verdict;
mod view;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use exclusions::exclusion;
pub use stars::explain_stars;

use super::Knowledge;
use super::data::{Frame, Term};
use super::page::{Found, GridCell, Page, naming_sides};
use block::Block;
use seed::Seed;
use verdict::Reading;
use view::{Search, View};

/// How many seeds are grown in a round, and how many of those are then tried in every way.
const GROWN: usize = 16;
const FINISHED: usize = 5;
const MOST_ROUNDS: usize = 10;
/// So many frames are searched for a table of comparisons.
const FOR_CONTRASTS: usize = 8;

type Seeder = fn(&Search) -> Vec<Seed>;

/// Figures that would be wrong if nothing else explains them.
pub type Misfits = Vec<(usize, Term)>;

/// Explains what it can of one table, from the frames at these places.
pub fn explain(
    page: &mut Page,
    grid: usize,
    (frames, among): (&[Frame], &[usize]),
    known: &mut Knowledge,
) -> Misfits {
    let mut misfits = Vec::new();
    let mut likeliest = among.to_vec();
    likeliest.sort_by_key(|&id| !known.habits.uses(id));
    likeliest.truncate(FOR_CONTRASTS);
    let [plain, contrasts]: [Seeder; 2] = [|it| it.seeds(), |it| it.contrast_seeds()];
    // Comparisons are slower to find and likelier to match by chance, so they wait for the rest.
    let mut seeders = [(among, plain), (&likeliest[..], contrasts)].into_iter().peekable();
    for _ in 0..MOST_ROUNDS {
        let Some(&(among, seeder)) = seeders.peek() else { break };
        let mut has_grown = false;
        for reading in readings((page, grid), (frames, among), known, seeder) {
            // The statistic of some rows takes the place of its copy in a summary.
            let is_deeper = |page: &Page, (slot, term): &(usize, Term)| {
                let is_raw = |it: &Term| frames[it.frame].is_recomputed(&it.quantity.fact);
                page.found[*slot].as_ref().is_some_and(|Found { term: old, .. }| {
                    let gap = old.value(frames).zip(term.value(frames)).map(|(a, b)| (a - b).abs());
                    is_raw(term) && !is_raw(old) && gap <= Some(page.slots[*slot].half() / 5.0)
                })
            };
            let conflicts = |fit @ (slot, term): &(usize, Term)| {
                let differs = |found: &Found| found.term.value(frames) != term.value(frames);
                page.found[*slot].as_ref().is_some_and(differs) && !is_deeper(page, fit)
            };
            if reading.fits.iter().any(conflicts) {
                continue;
            }
            learn_names(page, grid, frames, &reading, known);
            for (slot, term) in reading.fits {
                has_grown |= page.found[slot].is_none();
                // A model's own `n` keeps its cell in one entry.
                let is_model = frames[term.frame].loaded.is_model();
                if page.found[slot].is_none() || is_model || is_deeper(page, &(slot, term)) {
                    page.found[slot] = Some(Found::new(term, true));
                    known.habits.add(&term);
                }
            }
            misfits.extend(reading.misfits);
        }
        seeders.next_if(|_| !has_grown);
    }
    misfits.extend(averages::explain_averages(page, grid, frames));
    arithmetic::explain_arithmetic(page, grid, frames);
    misfits
}

/// Explains a table afresh. A figure that is not found again, or that `stays`, is as it was.
pub fn explain_again(
    (page, grid): (&mut Page, usize),
    frames: (&[Frame], &[usize]),
    known: &mut Knowledge,
    stays: impl Fn(&Found) -> bool,
) {
    let slots = Vec::from_iter(page.grids[grid].slots());
    let before = Vec::from_iter(slots.iter().map(|&it| page.found[it].take()));
    for (slot, term) in explain(page, grid, frames, known) {
        page.found[slot].get_or_insert(Found::new(term, false));
    }
    for (slot, before) in slots.into_iter().zip(before) {
        if page.found[slot].is_none() || before.as_ref().is_some_and(&stays) {
            page.found[slot] = before;
        }
    }
}

/// The blocks that stand, best first.
fn readings(
    (page, grid): (&Page, usize),
    (frames, among): (&[Frame], &[usize]),
    known: &Knowledge,
    seeder: Seeder,
) -> Vec<Reading> {
    let views = [false, true].map(|is_turned| View::of(page, grid, is_turned));
    let views = views.iter().filter(|view| view.lines.iter().any(|line| line.slots.len() > 1));
    let searches: Vec<Search> = views
        .flat_map(|view| among.iter().map(move |&id| Search::new(page, view, frames, id, known)))
        .collect();
    let ranked =
        |search| seeder(search).into_iter().zip(0..).map(move |(seed, rank)| (search, seed, rank));
    let mut seeds: Vec<(&Search, Seed, u8)> = searches.par_iter().flat_map_iter(ranked).collect();
    // Copies of one summary must not crowd out the rows behind it.
    let promise = |(_, seed, rank): &(&Search, Seed, u8)| {
        seed.score * libm::exp2(-0.3 * f64::from(*rank)).max(f64::from(seed.score < 0.0))
    };
    seeds.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
    seeds.truncate(GROWN);
    let mut blocks: Vec<_> = seeds
        .par_iter()
        .filter_map(|(search, seed, _)| Some((*search, search.grow(seed)?)))
        .collect();
    blocks.sort_by(|a, b| b.1.merit.total_cmp(&a.1.merit));
    blocks.dedup_by(|a, b| std::ptr::eq(a.0, b.0) && a.1.keys == b.1.keys);
    // One frame's variants must not crowd out another's, which may check more.
    let mut counts = BTreeMap::new();
    blocks
        .sort_by_cached_key(|it| *counts.entry(it.0.id).and_modify(|it| *it += 1).or_insert(0) / 2);
    blocks.truncate(FINISHED);
    let finish = |(search, block)| Some((search, Search::finish(search, block)?));
    let finished: Vec<(&Search, Block)> = blocks.into_par_iter().filter_map(finish).collect();
    let read = |(search, block): &(&Search, Block)| {
        let is_backed = finished.iter().any(|(other, own)| search.is_backed(block, (other, own)));
        search.read(is_backed.then(|| block.clone())?)
    };
    let mut readings: Vec<Reading> = finished.par_iter().filter_map(read).collect();
    readings.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    readings
}

/// Remembers which heading stood for each level and measure, for later tables and for sentences.
fn learn_names(
    page: &Page,
    grid: usize,
    frames: &[Frame],
    reading: &Reading,
    known: &mut Knowledge,
) {
    let Some((_, first)) = reading.fits.first() else { return };
    let frame = &frames[first.frame];
    let cell = |slot: usize| Some(&page.grids[grid].cells[page.slots[slot].cell?.1]);
    let mut learn = |name: &dyn Fn(&Term) -> Option<String>| {
        let named =
            reading.fits.iter().filter_map(|(slot, term)| Some((cell(*slot)?, name(term)?)));
        let named: Vec<(&GridCell, String)> = named.collect();
        let varies = named.iter().any(|(_, name)| *name != named[0].1);
        if let Some([side]) = naming_sides(&named).filter(|_| varies).as_deref() {
            for (cell, name) in &named {
                cell.heading(*side)
                    .into_iter()
                    .for_each(|heading| known.aliases.add(name, heading));
            }
        }
    };
    for dim in 0..frame.dims.len() as u8 {
        learn(&|term| Some(frame.level(term.quantity.fact.scope.level_of(dim)?).to_string()));
    }
    learn(&|term| {
        let measure = frame.measure(term.quantity.fact.measure);
        measure.is_numeric().then(|| measure.name.clone())
    });
}
