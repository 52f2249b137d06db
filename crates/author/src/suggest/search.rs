//! The order of the search: index the data, explain the tables, and then the sentences.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::data::{
    Derived, Effort, Frame, Loaded, Recipe, Scripted, Term, derived_tables, joins, scripted,
};
use super::draft::{FreshNames, Section, Source, shown};
use super::engine::Engine;
use super::files::Left;
use super::models::{
    Guesser, Usual, Work, count_tests, explain_coefficients, explain_columns, explain_tests,
    has_estimates, scripted_models,
};
use super::origins::Origins;
use super::page::{Bins, Found, Page};
use super::relevance::likeliest;
use super::scripts::Script;
use super::words::Vocabulary;
use super::{Knowledge, sentences, tables};
use retally_base::progress::{Progress, Unit};
use retally_base::text::counted;

/// The work that all frames' indexes share, and the least and most that one gets.
const ALL_FACTS: usize = 3_000_000;
const FACTS: (usize, usize) = (10_000, 400_000);
const ALL_CELLS: usize = 150_000_000;
const CELLS: (usize, usize) = (1_000_000, 25_000_000);
const FOR_MODELS: Effort = Effort { facts: 50_000, cells: 3_000_000 };
/// A page's tables and sentences are held against so many frames, and a few figures choose them.
const FOR_TABLES: usize = 32;
/// With many tables or figures, each gets fewer frames, down to the least.
const ALL_TABLE_TRIALS: usize = 1600;
const ALL_FIGURE_TRIALS: usize = 30_000;
const LEAST_FRAMES: usize = 6;
const PROBES: usize = 16;
const FOR_SENTENCES: usize = 24;
/// A larger table is searched only as it is.
const MOST_ROWS_TO_DERIVE: usize = 200_000;
const MOST_DERIVED: usize = 40;
/// So many tables that were found in a rounded summary are sought again.
const MOST_RETRIED: usize = 12;
/// The first tables of estimates show the author's ways to the next. The rest are guessed in
/// batches whose size is not that of the machine, so that the result is always the same.
const GUESSED_ALONE: usize = 3;
const GUESSED_TOGETHER: usize = 8;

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
        self.without_a_row(pages, &mut frames, (names, &mut known));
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
        let (searched, work) = (frames.len(), Work::default());
        let reports: usize = pages.iter().map(count_tests).sum();
        for page in pages.iter_mut() {
            let among = nearest(page, &frames[..data], &known, FOR_SENTENCES);
            let guesser = Guesser {
                engine: &self.engine,
                known: &known,
                work: &work,
                usual: Usual::default(),
            };
            explain_tests(page, &mut frames, &among, (&guesser, names, reports));
        }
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

    fn built(&self, pages: &[Page], tables: &[Loaded], names: &mut FreshNames) -> Vec<Scripted> {
        let _task = self.progress.start("Building variables", None, Unit::Items("tables"));
        let bins: Vec<Bins> =
            pages.iter().flat_map(|it| &it.grids).flat_map(Bins::in_grid).collect();
        scripted((self.scripts, &bins, tables), (&self.engine, self.vocabulary), names)
    }

    /// Explains once more each table that fits but for one row of its data.
    fn without_a_row(
        &self,
        pages: &mut [Page],
        frames: &mut Vec<Frame>,
        (names, known): (&mut FreshNames, &mut Knowledge),
    ) {
        let mut kept: Vec<(Recipe, usize)> = Vec::new();
        for (page, grid) in grids(pages) {
            let Some((parent, derived)) = tables::exclusion(&pages[page], grid, frames) else {
                continue;
            };
            if kept.iter().all(|it| it.0 != derived.recipe) {
                let parents = [&frames[parent].loaded];
                let Some(frame) = self.derived(&parents, derived.source(&parents, names), &derived)
                else {
                    continue;
                };
                kept.push((derived.recipe.clone(), frames.len()));
                frames.push(frame.indexed(Effort { facts: FACTS.1, cells: CELLS.1 }, &self.engine));
            }
            let among =
                Vec::from_iter(kept.iter().filter(|it| it.0 == derived.recipe).map(|it| it.1));
            tables::explain_again((&mut pages[page], grid), (frames, &among), known, |_| false);
        }
    }

    fn derived(&self, parents: &[&Loaded], source: Source, derived: &Derived) -> Option<Frame> {
        let mut table = self.engine.compute(parents, &[&source]).ok()?;
        if let Some(needless) = &derived.replaces {
            Arc::make_mut(&mut table).names.retain(|name| name != needless);
        }
        let path_columns = [&parents[0].path_columns[..], &derived.settings].concat();
        let loaded = Loaded { source, table, path_columns, cost: 2.0 };
        Some(Frame::new(loaded, self.vocabulary).only_by(&derived.settings))
    }

    fn frame_of_results(&self, results: Loaded) -> Frame {
        Frame::new(results, self.vocabulary).indexed(FOR_MODELS, &self.engine)
    }

    /// Adds the results of the scripts' models, and explains columns of them. Returns their places.
    fn fit_scripted(
        &self,
        (built, names): (&[Scripted], &mut FreshNames),
        pages: &mut [Page],
        frames: &mut Vec<Frame>,
    ) -> Range<usize> {
        let _task = self.progress.start("Fitting the scripts' models", None, Unit::Items("models"));
        let results = scripted_models((built, pages), &self.engine, names);
        let places = frames.len()..frames.len() + results.len();
        frames.extend(results.into_iter().map(|it| self.frame_of_results(it)));
        for (page, grid) in grids(pages).into_iter().filter(|_| !places.is_empty()) {
            explain_columns(&mut pages[page], grid, frames, (0..0, places.clone()));
        }
        places
    }

    /// Adds the results of models that are guessed from the first `data` frames. Returns each table
    /// that still has estimates, with the places of its own.
    fn guess_models(
        &self,
        (known, names): (&Knowledge, &mut FreshNames),
        pages: &[Page],
        (frames, data): (&mut Vec<Frame>, usize),
    ) -> Vec<((usize, usize), Range<usize>)> {
        let task = self.progress.start("Guessing models", None, Unit::Items("tables"));
        let (mut usual, mut open, mut all) = (Usual::default(), grids(pages), Vec::new());
        open.retain(|&(page, grid)| has_estimates(&pages[page], grid));
        let (first, rest) = open.split_at(open.len().min(GUESSED_ALONE));
        for batch in first.chunks(1).chain(rest.chunks(GUESSED_TOGETHER)) {
            let guess = |&(page, grid): &(usize, usize)| {
                let (work, among) =
                    (Work::default(), nearest(&pages[page], &frames[..data], known, FOR_SENTENCES));
                work.start_one_of(open.len());
                let mut guesser =
                    Guesser { engine: &self.engine, known, work: &work, usual: usual.clone() };
                (guesser.regressions(&pages[page], grid, frames, &among), guesser.usual)
            };
            let guesses: Vec<_> = batch.par_iter().map(guess).collect();
            for (&table, (analyses, learnt)) in batch.iter().zip(guesses) {
                let first = frames.len();
                let results: Vec<Loaded> =
                    analyses.iter().flat_map(|it| it.tables(frames, &self.engine, names)).collect();
                frames.extend(results.into_iter().map(|it| self.frame_of_results(it)));
                usual.add(learnt);
                all.push((table, first..frames.len()));
                task.advance(1);
            }
        }
        all
    }

    /// The frame of the rows behind a figure's rounded summary, unless the user chose that summary.
    fn rows_behind(&self, found: &Found, frames: &[Frame], origins: &Origins) -> Option<usize> {
        let files = frames.get(found.term.frame)?.loaded.files();
        let is_chosen = files.is_none() || self.named.iter().any(|it| it.files() == files);
        origins.rows_behind(&found.term).filter(|_| !is_chosen)
    }

    /// Explains once more, without the summaries, each table that was found in a rounded one.
    fn past_summaries(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        origins: &Origins,
        known: &mut Knowledge,
    ) {
        let mut room = MOST_RETRIED;
        for (page, grid) in grids(pages) {
            let page = &mut pages[page];
            let slots = Vec::from_iter(page.grids[grid].slots());
            let is_second_hand = |it: &Found| {
                self.rows_behind(it, frames, origins).is_some()
                    && origins.unrounded(&it.term).is_none()
            };
            let found = slots.iter().filter_map(|&it| page.found[it].as_ref());
            let summaries =
                Vec::from_iter(found.filter(|it| is_second_hand(it)).map(|it| it.term.frame));
            if summaries.is_empty() {
                continue;
            } else if room == 0 {
                return;
            }
            room -= 1;
            let mut among = nearest(page, frames, known, usize::MAX);
            among.retain(|id| !summaries.contains(id));
            // Every figure is sought again, and not only the open ones.
            let among = likeliest(
                slots.iter().map(|&it| &page.slots[it]),
                (frames, &among),
                (2 * LEAST_FRAMES, PROBES),
            );
            let stays = |it: &Found| !is_second_hand(it) && origins.unrounded(&it.term).is_none();
            tables::explain_again((page, grid), (frames, &among), known, stays);
        }
    }

    /// Gives up each figure that still rests on a rounded summary of saved rows, and says so.
    fn drop_second_hand(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        origins: &Origins,
    ) -> Vec<Left> {
        let path = |id: usize| {
            frames[id]
                .loaded
                .files()
                .map(|(path, pattern)| shown(path, pattern))
                .unwrap_or_default()
        };
        let mut dropped: BTreeMap<String, (String, usize)> = BTreeMap::new();
        for found in pages.iter_mut().flat_map(|page| &mut page.found) {
            let Some(rows) = found.as_ref().and_then(|it| self.rows_behind(it, frames, origins))
            else {
                continue;
            };
            found.take().into_iter().for_each(|it| {
                dropped.entry(path(it.term.frame)).or_insert((path(rows), 0)).1 += 1
            });
        }
        let note = |(path, (rows, count)): (String, (String, usize))| {
            let figures = counted(count, "figure");
            Left {
                path,
                why: format!(
                    "it rounds results of {rows}, and would confirm its own mistakes; name it to check {figures} against it"
                ),
            }
        };
        dropped.into_iter().map(note).collect()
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

    /// Explains each table from the frames that are wanted. Returns the misfits, each with its page.
    fn tables(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        known: &mut Knowledge,
        is_wanted: impl Fn(&Knowledge, usize) -> bool,
    ) -> Vec<(usize, (usize, Term))> {
        let count: usize = pages.iter().map(|page| page.grids.len()).sum();
        let most = (ALL_TABLE_TRIALS / count.max(1)).clamp(LEAST_FRAMES, FOR_TABLES);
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

    fn frames(&self, tables: Vec<Loaded>, names: &mut FreshNames) -> Vec<Frame> {
        let mut frames: Vec<Frame> =
            tables.into_par_iter().map(|it| Frame::new(it, self.vocabulary)).collect();
        let is_small = |frame: &&Frame| {
            frame.loaded.table.rows <= MOST_ROWS_TO_DERIVE && !frame.loaded.is_model()
        };
        let shaped = |frame| {
            derived_tables(frame, self.vocabulary)
                .into_iter()
                .map(move |table| (vec![&frame.loaded], table))
        };
        let shaped: Vec<_> = frames.par_iter().filter(is_small).flat_map_iter(shaped).collect();
        let joined = joins(&frames.iter().map(|frame| &frame.loaded).collect::<Vec<_>>());
        let joined = joined.into_iter().map(|(parents, table)| (parents.to_vec(), table));
        let named = joined
            .chain(shaped)
            .take(MOST_DERIVED)
            .map(|(parents, table)| (table.source(&parents, names), parents, table));
        let sources = Vec::from_iter(named);
        let derive =
            |(source, parents, table): (_, Vec<_>, _)| self.derived(&parents, source, &table);
        let derived: Vec<Frame> = sources.into_par_iter().filter_map(derive).collect();
        frames.extend(derived);
        let share = |all: usize, (least, most)| (all / frames.len().max(1)).clamp(least, most);
        let effort = Effort { facts: share(ALL_FACTS, FACTS), cells: share(ALL_CELLS, CELLS) };
        let task = self.progress.start(
            "Summarising data",
            Some(frames.len() as u64),
            Unit::Items("tables"),
        );
        let index = |frame: Frame| {
            let frame = frame.indexed(effort, &self.engine);
            task.advance(1);
            frame
        };
        frames.into_par_iter().map(index).collect()
    }
}

/// Each table, as its page and its place on that.
fn grids(pages: &[Page]) -> Vec<(usize, usize)> {
    let all = pages.iter().enumerate();
    all.flat_map(|(page, own)| (0..own.grids.len()).map(move |grid| (page, grid))).collect()
}

/// The frames that are in use, and then those whose files lie nearest to a page.
fn nearest(page: &Page, frames: &[Frame], known: &Knowledge, most: usize) -> Vec<usize> {
    let shared = |frame: &Frame| {
        let (path, _) = frame.loaded.files().unwrap_or_default();
        path.split('/').zip(page.writeup.path.split('/')).take_while(|(a, b)| a == b).count()
    };
    let mut all: Vec<usize> = (0..frames.len()).collect();
    all.sort_by_cached_key(|&id| std::cmp::Reverse((shared(&frames[id]), known.habits.uses(id))));
    with_used(all.iter().copied().take(most).collect(), &all, known)
}

/// The chosen frames, and up to half as many more of the others that are in use.
fn with_used(mut chosen: Vec<usize>, all: &[usize], known: &Knowledge) -> Vec<usize> {
    let used = all.iter().filter(|&id| known.habits.uses(*id) && !chosen.contains(id));
    let used: Vec<usize> = used.copied().take(chosen.len() / 2).collect();
    chosen.extend(used);
    chosen
}
