//! The order of the search: index the data, explain the tables, and then the sentences.

mod frames;
mod models;
mod summaries;

use std::sync::Arc;

use super::data::{Frame, Loaded, Scripted, Term};
use super::draft::{FreshNames, Section};
use super::engine::Engine;
use super::files::Left;
use super::models::{explain_coefficients, explain_columns};
use super::origins::Origins;
use super::page::{Found, Page};
use super::relevance::{likeliest, nearest, with_used};
use super::scripts::Script;
use super::words::Vocabulary;
use super::{Knowledge, sentences, tables};
use retally_base::progress::{Progress, Unit};

/// A page's tables and sentences are held against so many frames, and a few figures choose them.
const FOR_TABLES: usize = 32;
const FOR_SENTENCES: usize = 24;
const PROBES: usize = 16;
/// With many tables or figures, each gets fewer frames, down to the least.
const ALL_TABLE_TRIALS: usize = 1600;
const ALL_CELL_TRIALS: usize = 32_000;
const ALL_FIGURE_TRIALS: usize = 30_000;
const LEAST_FRAMES: usize = 6;

/// A figure that would be wrong if nothing else explains it, after its page.
type Misfit = (usize, (usize, Term));

pub struct Search<'a> {
    pub engine: Engine<'a>,
    pub vocabulary: &'a Vocabulary,
    pub scripts: &'a [Script],
    /// The inputs whose files were named.
    pub named: &'a [Arc<Section>],
    pub progress: &'a dyn Progress,
}

impl Search<'_> {
    /// Fills in what each page's figures are. Returns the frames that this refers to.
    pub fn run(
        &self,
        pages: &mut [Page],
        mut tables: Vec<Loaded>,
        (names, left): (&mut FreshNames, &mut Vec<Left>),
        mut known: Knowledge,
    ) -> Vec<Frame> {
        if pages.is_empty() {
            return Vec::new();
        }
        let built = self.built(pages, &tables, names);
        tables.extend(built.iter().flat_map(Scripted::tables));
        let mut frames = self.frames(tables, names);
        let mut misfits = self.tables(pages, &frames, &mut known, |_, _| true);
        for (page, grid) in self.without_a_row(pages, &mut frames, (names, &mut known)) {
            let is_outdated =
                |slot: usize| pages[page].slots[slot].cell.is_some_and(|it| it.0 == grid);
            misfits.retain(|it| it.0 != page || !is_outdated(it.1.0));
        }
        let data = frames.len();
        let scripted = self.fit_scripted((&built, names), pages, &mut frames);
        let guessed = self.guess_models((&known, names), pages, (&mut frames, data));
        // What a later table shows of the author's ways can also decide an earlier one.
        let is_wanted = |known: &Knowledge, id| id >= data || known.habits.uses(id);
        misfits.extend(self.tables(pages, &frames, &mut known, is_wanted));
        for ((page, grid), among) in guessed {
            explain_columns(&mut pages[page], grid, &frames, (among, 0..0));
        }
        for (page, (slot, term)) in misfits {
            let holds =
                term.value(&frames).is_some_and(|value| pages[page].slots[slot].fits(value));
            pages[page].found[slot].get_or_insert(Found::new(term, holds));
        }
        pages.iter_mut().for_each(|page| explain_coefficients(page, &frames, scripted.clone()));
        let searched = frames.len();
        self.tests((&known, names), pages, (&mut frames, data));
        let origins = Origins::of(&frames, pages);
        self.past_summaries(pages, &frames[..searched], &origins, &mut known);
        self.sentences(pages, (&frames, searched), &origins, &mut known);
        pages.iter_mut().for_each(|page| origins.trace(page));
        left.extend(self.drop_second_hand(pages, &frames, &origins));
        for (page, grid) in grids(pages) {
            tables::explain_stars(&mut pages[page], grid, &frames);
        }
        frames
    }

    /// Explains sentences from the first `searched` frames. Each round builds on what the last found.
    fn sentences(
        &self,
        pages: &mut [Page],
        (frames, searched): (&[Frame], usize),
        origins: &Origins,
        known: &mut Knowledge,
    ) {
        let task = self.progress.start("Explaining sentences", Some(3), Unit::Items("rounds"));
        for _ in 0..3 {
            let open = |page: &Page| (0..page.slots.len()).filter(|&it| page.is_open(it)).count();
            let figures: usize = pages.iter().map(open).sum();
            let most = (ALL_FIGURE_TRIALS / figures.max(1)).clamp(LEAST_FRAMES, FOR_SENTENCES);
            let among = |page: &Page| {
                let all = nearest(page, &frames[..searched], known, usize::MAX);
                let (figures, sizes) = (page.open_among(0..page.slots.len()), (most, 4 * PROBES));
                with_used(likeliest(figures, (frames, &all), sizes), &all, known)
            };
            let among: Vec<_> = pages.iter().map(among).collect();
            if !sentences::explain(pages, (frames, origins), (&among, searched), known) {
                break;
            }
            task.advance(1);
        }
    }

    /// Explains each table from the frames that are wanted.
    fn tables(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        known: &mut Knowledge,
        is_wanted: impl Fn(&Knowledge, usize) -> bool,
    ) -> Vec<Misfit> {
        let count: usize = pages.iter().map(|page| page.grids.len()).sum();
        let cells: usize =
            pages.iter().flat_map(|page| &page.grids).map(|grid| grid.slots().count()).sum();
        let most = (ALL_TABLE_TRIALS / count.max(1))
            .min(ALL_CELL_TRIALS / cells.max(1))
            .clamp(LEAST_FRAMES, FOR_TABLES);
        let (task, mut misfits) = (
            self.progress.start("Explaining tables", Some(count as u64), Unit::Items("tables")),
            Vec::new(),
        );
        for (place, page) in pages.iter_mut().enumerate() {
            let mut among = nearest(page, frames, known, usize::MAX);
            among.retain(|&id| is_wanted(known, id));
            for grid in 0..page.grids.len() {
                let slots = page.grids[grid].slots();
                let among = likeliest(page.open_among(slots), (frames, &among), (most, PROBES));
                let own = tables::explain(page, grid, (frames, &among), known);
                misfits.extend(own.into_iter().map(|misfit| (place, misfit)));
                task.advance(1);
            }
        }
        misfits
    }
}

/// Each table, as its page and its place on that.
fn grids(pages: &[Page]) -> Vec<(usize, usize)> {
    let all = pages.iter().enumerate();
    all.flat_map(|(page, own)| (0..own.grids.len()).map(move |grid| (page, grid))).collect()
}
