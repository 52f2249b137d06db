//! Adds the results of models and tests to the frames.

use std::ops::Range;

use rayon::prelude::*;

use super::{FOR_SENTENCES, Search, grids};
use crate::suggest::Knowledge;
use crate::suggest::data::{Effort, Frame, Loaded, Scripted};
use crate::suggest::draft::FreshNames;
use crate::suggest::models::{
    Guesser, Usual, Work, count_tests, explain_columns, explain_tests, has_estimates,
    scripted_models,
};
use crate::suggest::page::Page;
use crate::suggest::relevance::nearest;
use retally_base::progress::Unit;

const FOR_MODELS: Effort = Effort { facts: 50_000, cells: 3_000_000 };
/// The first tables of estimates show the author's ways to the next. The rest are guessed in
/// batches of a fixed size, so that the result is the same on any machine.
const GUESSED_ALONE: usize = 3;
const GUESSED_TOGETHER: usize = 8;

impl Search<'_> {
    fn frame_of_results(&self, results: Loaded) -> Frame {
        Frame::new(results, self.vocabulary).indexed(FOR_MODELS, &self.engine)
    }

    /// Adds the results of the scripts' models, and explains columns of them. Returns their places.
    pub(super) fn fit_scripted(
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
    pub(super) fn guess_models(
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

    /// Explains the tests that sentences report, from the first `data` frames.
    pub(super) fn tests(
        &self,
        (known, names): (&Knowledge, &mut FreshNames),
        pages: &mut [Page],
        (frames, data): (&mut Vec<Frame>, usize),
    ) {
        let (reports, work) = (pages.iter().map(count_tests).sum(), Work::default());
        let guesser = Guesser { engine: &self.engine, known, work: &work, usual: Usual::default() };
        for page in pages {
            let among = nearest(page, &frames[..data], known, FOR_SENTENCES);
            explain_tests(page, frames, &among, (&guesser, names, reports));
        }
    }
}
