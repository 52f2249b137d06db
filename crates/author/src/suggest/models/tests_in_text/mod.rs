//! Tests that a sentence reports, as in `t(28) = 2.41, p = .023`.
//!
//! The degrees of freedom say which rows and groups can be meant, and the statistic picks among them.

mod report;
mod screen;

use libm::log2;

use super::Guesser;
use super::variables::Study;
use crate::suggest::cues::Cues;
use crate::suggest::data::{Effort, Frame, Term};
use crate::suggest::draft::{FreshNames, Section};
use crate::suggest::page::{Found, Page};
use crate::suggest::prior::Prior;
use crate::suggest::words::{Context, OWN, Vocabulary};

/// The least evidence against chance.
const CHANCE_BITS: f64 = 6.0;
/// Of so many frames, a test is held against the few that have a sample of its size.
const MOST_STUDIES: usize = 16;
const MOST_FRAMES: usize = 4;

/// A test whose statistic prints as the reported one.
struct Guess {
    /// Its share of all that were tried.
    weight: f64,
    sample: usize,
    method: Option<&'static str>,
    formula: String,
    /// For an analysis of variance, the term whose row is reported.
    term: Option<String>,
    /// A further key, and its value in TOML.
    option: Option<(&'static str, String)>,
    subject: String,
}

pub fn count_tests(page: &Page) -> usize {
    report::reports(page).len()
}

/// Explains the tests of a page, which share their work with so many in all. The results of each
/// become a frame.
pub fn explain_tests(
    page: &mut Page,
    frames: &mut Vec<Frame>,
    among: &[usize],
    (guesser, names, all): (&Guesser, &mut FreshNames, usize),
) {
    let reports = report::reports(page);
    guesser.work.start_one_of(1);
    let studies = among
        .iter()
        .filter(|_| !reports.is_empty())
        .filter_map(|&id| Study::of(frames, id, guesser.work));
    let studies: Vec<Study> = studies.take(MOST_STUDIES).collect();
    let (mut added, mut used) = (Vec::<Frame>::new(), Vec::new());
    for report in reports {
        // The t of a correlation is explained with it.
        if !page.is_open(report.statistic) {
            continue;
        }
        guesser.work.start_one_of(all.max(16));
        let mut context = Context::default();
        context.add_text(
            &page.writeup.text()[page.writeup.sentence(&page.slots[report.statistic].span)],
            OWN,
        );
        let study = page.study_at(page.slots[report.statistic].span.start);
        study.iter().for_each(|study| context.add_text(study, OWN));
        let cues = Cues::new(&context);
        let mut best: Option<(f64, Frame, Vec<_>, usize)> = None;
        let mut likely: Vec<&Study> = studies.iter().collect();
        likely.sort_by_cached_key(|it| {
            (
                !report.size(page).is_some_and(|size| it.has_sample_near(size)),
                !used.contains(&it.id),
            )
        });
        likely.truncate(MOST_FRAMES);
        for study in &likely {
            let prior = Prior::new(frames, study.id, (&context, &cues), &guesser.known.aliases);
            let mut guesses = screen::guesses(study, &prior, &report, page, guesser.known);
            guesses.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            for guess in guesses.iter().take(4) {
                let Some(frame) = guess.results(study, guesser, "screened") else { continue };
                let (facts, bits) = report.read(page, &frame, guess.term.as_deref());
                let evidence = bits + log2(guess.weight / likely.len() as f64);
                if evidence >= best.as_ref().map_or(CHANCE_BITS, |best| best.0 + 1.0) {
                    let name = names.fresh(&guess.subject);
                    best = guess
                        .results(study, guesser, &name)
                        .map(|frame| (evidence, frame, facts, study.id));
                }
            }
        }
        let Some((_, frame, facts, id)) = best else { continue };
        used.push(id);
        for (slot, fact, scale) in facts {
            let term = Term { frame: frames.len() + added.len(), quantity: fact.into(), scale };
            page.found[slot].get_or_insert(Found::new(term, true));
        }
        added.push(frame);
    }
    frames.extend(added);
}

impl Guess {
    fn results(&self, study: &Study, guesser: &Guesser, name: &str) -> Option<Frame> {
        let (parent, mut model) = (&study.frame().loaded, Section::new("models", name));
        model.read(&parent.source);
        study.samples[self.sample]
            .condition
            .iter()
            .for_each(|condition| _ = model.set("where", condition));
        self.method.iter().for_each(|method| _ = model.set("method", method));
        model.set("formula", &self.formula);
        self.option.iter().for_each(|(key, value)| _ = model.set_toml(key, value.clone()));
        if parent.columns().any(|(_, column)| column.missing.contains(&true)) {
            model.set("missing", "drop");
        }
        let mut source = model.into_source();
        if self.term.is_some() {
            source.relation = format!("anova.{name}");
        }
        let loaded = guesser.engine.load(&[parent], &[&source], vec!["term".into()], 0.0)?;
        Some(
            Frame::new(loaded, &Vocabulary::default())
                .indexed(Effort { cells: 1000, facts: 1000 }, guesser.engine),
        )
    }
}
