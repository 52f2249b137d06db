//! Guesses the models and tests behind figures that no plain statistic explains.
//!
//! Thousands of guesses are screened by a quick least-squares fit. The few that print as the
//! figures do are then fitted by the verifier's own engine, and searched like any other table.

mod analysis;
mod coefficients;
mod columns;
mod effects;
mod estimates;
mod least_squares;
mod printed;
mod regressions;
mod scripted;
mod tests_in_text;
mod variables;

use std::collections::BTreeSet;
use std::sync::LazyLock;

pub use coefficients::explain_coefficients;
pub use columns::explain_columns;
pub use scripted::scripted_models;
pub use tests_in_text::{count_tests, explain_tests};

use super::Knowledge;
use super::cues::Cues;
use super::data::Frame;
use super::engine::Engine;
use super::page::Page;
use super::prior::Prior;
use super::words::Context;
use analysis::Analysis;
use variables::Study;

/// A table is held against so many frames.
const MOST_FRAMES: usize = 8;

/// What guessing needs, besides a page.
pub struct Guesser<'a> {
    pub engine: &'a Engine<'a>,
    pub known: &'a Knowledge,
    /// How many more rows may be fitted.
    pub work: &'a variables::Work,
    pub usual: Usual,
}

/// What earlier tables were found to use.
#[derive(Clone, Default)]
pub struct Usual {
    /// The names of each treatment, and of what it is an instrument for.
    treatments: BTreeSet<(String, Option<String>)>,
    errors: BTreeSet<analysis::Errors>,
}

pub use variables::Work;

impl Usual {
    pub fn add(&mut self, other: Self) {
        self.treatments.extend(other.treatments);
        self.errors.extend(other.errors);
    }
}

impl Guesser<'_> {
    /// The weights of a study's names, given some headings.
    fn prior<'a>(&self, study: &Study<'a>, words: &Context) -> Prior<'a> {
        static NO_CUES: LazyLock<Cues> = LazyLock::new(|| Cues::new(&Context::default()));
        Prior::new(study.frames, study.id, (words, &NO_CUES), &self.known.aliases)
    }

    /// The regressions that a table prints.
    pub fn regressions(
        &mut self,
        page: &Page,
        grid: usize,
        frames: &[Frame],
        among: &[usize],
    ) -> Vec<Analysis> {
        let mut open = estimates::open(page, grid);
        let mut all = Vec::new();
        let sizes: BTreeSet<usize> = open.iter().filter_map(|it| it.rows).collect();
        let mut among = among.to_vec();
        among
            .retain(|&id| sizes.first().is_none_or(|&least| frames[id].loaded.table.rows >= least));
        among.sort_by_cached_key(|&id| std::cmp::Reverse(sizes_in(&frames[id], &sizes)));
        let studies = among.iter().filter_map(|&id| Study::of(frames, id, self.work));
        let studies: Vec<Study> = studies.take(MOST_FRAMES).collect();
        // To guess the terms takes the most work, so it waits until every frame has had its turn.
        let turns =
            [false, true].into_iter().flat_map(|it| studies.iter().map(move |study| (study, it)));
        for (study, guesses_terms) in turns {
            let mut analyses =
                regressions::with_terms_in_rows((study, page), &mut open, guesses_terms, self);
            if !guesses_terms {
                analyses.extend(effects::of_a_treatment(study, page, &mut open, self));
            }
            self.usual.errors.extend(analyses.iter().map(|it| it.errors.clone()));
            all.extend(analyses);
            if open.is_empty() {
                break;
            }
        }
        all
    }
}

/// How many of a table's sample sizes are those of some column of a frame.
fn sizes_in(frame: &Frame, sizes: &BTreeSet<usize>) -> usize {
    let columns = frame.measures.iter().filter(|_| !sizes.is_empty());
    let own = columns.map(|it| it.values.iter().filter(|it| it.is_finite()).count());
    own.collect::<BTreeSet<_>>().intersection(sizes).count()
}

/// Whether a table prints estimates that are still to be explained.
pub fn has_estimates(page: &Page, grid: usize) -> bool {
    !estimates::open(page, grid).is_empty()
}
