//! A column of coefficients, with a row for each term. The outcome, the terms that their rows do
//! not name and the controls that are not printed are searched for, by how near they bring the fit.

use std::collections::HashMap;

use indexmap::IndexMap;
use libm::log2;

use super::Guesser;
use super::analysis::{Analysis, Outcome};
use super::estimates::{Estimate, local_bits};
use super::least_squares::{Control, Design};
use super::variables::Study;
use crate::suggest::page::Page;
use crate::suggest::prior::Prior;
use crate::suggest::words::EXACT;

/// How strongly a row must name a variable.
const NAMED: f64 = 3.0;
const MOST_CONTROLS: usize = 8;
/// So many rows of a column may name no variable. For each, so many choices are kept, and in all
/// about so many rows are fitted.
const MOST_GUESSED: usize = 5;
const BEAM: usize = 6;
const MOST_GUESSED_ROWS: usize = 6_000_000;
/// So many pairs of an outcome and a sample are followed up.
const MOST_STARTS: usize = 3;
/// Controls seldom move coefficients by more standard errors than this.
const FARTHEST: f64 = 20.0;
/// The least evidence against chance, and against a neighbouring model.
const CHANCE_BITS: f64 = 10.0;
const NEIGHBOUR_BITS: f64 = 2.0;

#[derive(Clone)]
struct Column<'a> {
    study: &'a Study<'a>,
    page: &'a Page,
    terms: Vec<u16>,
    printed: Vec<&'a Estimate>,
    /// How many of the terms were chosen by their figures alone.
    guessed: usize,
}

/// Takes the estimates that it explains out of `open`.
pub fn with_terms_in_rows(
    (study, page): (&Study, &Page),
    open: &mut Vec<Estimate>,
    guesses_terms: bool,
    guesser: &Guesser,
) -> Vec<Analysis> {
    let mut models: IndexMap<_, Vec<Estimate>> = IndexMap::new();
    for estimate in open.iter().filter(|it| !it.is_constant()) {
        models.entry(estimate.model.clone()).or_default().push(estimate.clone());
    }
    // Where sizes differ from row to row, each row is a model of its own.
    models.retain(|_, own| own.iter().all(|it| it.rows == own[0].rows));
    // A small model is the easiest to find, and shows what the rows of the larger ones mean.
    models.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
    let (mut analyses, mut meanings) = (Vec::<Analysis>::new(), HashMap::new());
    for (model, own) in &models {
        let prior = guesser.prior(study, &own[0].column_words);
        let named = |least: f64| Column::named((study, page), own, (&meanings, least), guesser);
        let usual: Vec<u16> = analyses.iter().map(|it| it.outcomes[0].y).collect();
        let guessed = || named(EXACT).completions(own, (&prior, &usual));
        let guessed = std::iter::once_with(guessed).take(guesses_terms.into()).flatten();
        // Once other columns have shown what the rows mean, their words are worth another try.
        let is_named = !guesses_terms || !meanings.is_empty();
        let mut options = is_named.then(|| named(NAMED)).into_iter().chain(guessed);
        let found = options.find_map(|column| Some((column.analysis(&prior, guesser)?, column)));
        if let Some((analysis, column)) = found {
            meanings.extend(column.printed.iter().map(|it| &*it.label).zip(column.terms));
            analyses.push(analysis);
            open.retain(|it| it.model != *model);
        }
    }
    analyses
}

impl<'a> Column<'a> {
    /// With the rows whose meanings are known, or that name a variable at least so strongly.
    fn named(
        (study, page): (&'a Study<'a>, &'a Page),
        own: &'a [Estimate],
        (meanings, least): (&HashMap<&str, u16>, f64),
        guesser: &Guesser,
    ) -> Self {
        let mut column = Column { study, page, terms: Vec::new(), printed: Vec::new(), guessed: 0 };
        for estimate in own {
            let prior = guesser.prior(study, &estimate.row_words);
            let known = meanings.get(&*estimate.label).map(|&term| (term, f64::MAX));
            let named = prior.mentioned_measures().chain(known).filter(|(id, bits)| {
                *bits >= least
                    && study.variables.iter().any(|it| it.0 == *id)
                    && !column.terms.contains(id)
            });
            if let Some((term, _)) = named.min_by(|a, b| b.1.total_cmp(&a.1)) {
                column.terms.push(term);
                column.printed.push(estimate);
            }
        }
        column
    }

    /// The likeliest ways to give each of the other rows a variable, by how near that brings the fit.
    fn completions(self, own: &'a [Estimate], (prior, usual): (&Prior, &[u16])) -> Vec<Self> {
        let is_unnamed = |it: &&Estimate| self.printed.iter().all(|named| named.value != it.value);
        let unnamed: Vec<&Estimate> = own.iter().filter(is_unnamed).collect();
        let mut outcomes: Vec<u16> =
            self.study.columns().filter(|y| !self.terms.contains(y)).collect();
        let weight = |y: &u16| prior.measure_mention(*y) + EXACT * f64::from(usual.contains(y));
        outcomes.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let each =
            unnamed.len() * self.study.variables.len() * self.study.frame().loaded.table.rows;
        let affordable = MOST_GUESSED_ROWS / (each * own.len()).max(1);
        outcomes.truncate(if usual.is_empty() { affordable } else { affordable.min(4) });
        if unnamed.is_empty() || unnamed.len() > MOST_GUESSED {
            return Vec::new();
        }
        let mut beam: Vec<(f64, u16, Self)> =
            outcomes.iter().map(|&y| (0.0, y, self.clone())).collect();
        for &estimate in &unnamed {
            let longer = beam.iter().flat_map(|(_, y, column)| {
                let free = self
                    .study
                    .variables
                    .iter()
                    .map(|it| it.0)
                    .filter(move |x| x != y && !column.terms.contains(x));
                free.filter_map(move |x| {
                    let mut column = Self { guessed: column.guessed + 1, ..column.clone() };
                    column.terms.push(x);
                    column.printed.push(estimate);
                    let (distance, fits) = column.distance(0, *y, &[])?;
                    Some((distance - f64::from(fits) - weight(y) / 16.0, *y, column))
                })
            });
            beam = longer.collect();
            beam.sort_by(|a, b| a.0.total_cmp(&b.0));
            beam.truncate(BEAM);
        }
        beam.into_iter().take(MOST_STARTS).map(|it| it.2).collect()
    }

    fn analysis(&self, prior: &Prior, guesser: &Guesser) -> Option<Analysis> {
        let study = Some(self.study).filter(|_| !self.terms.is_empty())?;
        let complete = self
            .terms
            .iter()
            .fold(study.samples[0].rows.clone(), |rows, &it| rows.and(study.present(it)));
        let mut starts = Vec::new();
        for y in study.columns().filter(|y| !self.terms.contains(y)) {
            let rows = complete.and(study.present(y));
            for (sample, own) in study.samples.iter().enumerate() {
                let is_likely = match self.printed[0].rows {
                    Some(size) if sample == 0 => rows.count() >= size,
                    Some(size) => rows.shared(&own.rows) == size && rows.count() > size,
                    None => {
                        sample == 0
                            || own.level.is_some_and(|level| prior.level_mention(level) >= NAMED)
                    }
                };
                let distance = is_likely.then(|| self.distance(sample, y, &[])).flatten();
                starts
                    .extend(distance.map(|it| (it.0 - prior.measure_mention(y) / 4.0, sample, y)));
            }
        }
        let choice = log2(study.variables.len() as f64);
        let cost = log2(starts.len() as f64) + self.guessed as f64 * choice;
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let analysis = |sample: usize, y, controls, method| {
            let (outcomes, terms) = (vec![Outcome { y, weight: None }], self.terms.clone());
            let (frame, condition) = (study.id, study.samples[sample].condition.clone());
            Analysis {
                frame,
                condition,
                outcomes,
                terms,
                controls,
                instrument: None,
                method,
                errors: None,
            }
        };
        let linear = starts.iter().take(MOST_STARTS).filter(|it| it.0 < FARTHEST).filter_map(
            |&(_, sample, y)| Some(analysis(sample, y, self.controls(sample, y)?, None)),
        );
        let flags = starts.iter().filter(|it| study.frame().measure(it.2).is_flag).take(6);
        let logistic = flags.flat_map(|&(_, sample, y)| {
            ["logistic", "probit"].map(|it| analysis(sample, y, Vec::new(), Some(it)))
        });
        let fits = |analysis: &Analysis| {
            let results = analysis.results(study, guesser.engine, analysis.outcomes[0]);
            self.printed
                .iter()
                .all(|it| results.iter().any(|(value, _)| self.page.slots[it.value].fits(*value)))
        };
        linear.chain(logistic.filter(fits)).find_map(|analysis| {
            let printed: Vec<_> =
                self.printed.iter().map(|&it| (analysis.outcomes[0], it)).collect();
            let (analysis, fits) = analysis.with_best_errors(study, guesser, self.page, &printed);
            let (mut chance, mut neighbours) = (-cost, 0.0);
            for (estimate, fits) in self.printed.iter().zip(fits) {
                let (value, error) =
                    (&self.page.slots[estimate.value], &self.page.slots[estimate.error]);
                chance += value.bits + if fits { error.bits } else { 0.0 };
                neighbours += local_bits(value, estimate.spread / 2.0)
                    + if fits { local_bits(error, error.value.abs() / 10.0) } else { 0.0 };
            }
            let hidden = analysis.controls.len() as f64 * choice;
            (chance - hidden >= CHANCE_BITS
                && (hidden == 0.0 || neighbours - hidden >= NEIGHBOUR_BITS))
                .then_some(analysis)
        })
    }

    /// How far a fit is from the page, in standard errors, and whether it prints as the page does.
    fn distance(&self, sample: usize, y: u16, controls: &[Control]) -> Option<(f64, bool)> {
        let fit = self.study.fit(Design {
            controls,
            ..Design::new(&self.study.samples[sample].rows, y, &self.terms)
        })?;
        let (mut squares, mut fits) =
            (0.0, self.printed[0].rows.is_none_or(|size| size == fit.rows));
        for ((estimate, coefficient), own_error) in
            self.printed.iter().zip(fit.coefficients).zip(fit.errors)
        {
            let (value, error) = (&self.page.slots[estimate.value], estimate.spread);
            // Robust errors are seldom twice the classical ones.
            let scale = (libm::log(own_error / error).abs() - 0.7).max(0.0);
            squares += ((coefficient - value.value) / error).powi(2) + 4.0 * scale * scale;
            fits &= value.fits(coefficient);
        }
        Some(((squares / self.terms.len() as f64).sqrt(), fits)).filter(|it| it.0.is_finite())
    }

    /// Adds whichever control brings the fit nearest, until it prints as the page does.
    fn controls(&self, sample: usize, y: u16) -> Option<Vec<Control>> {
        let variables = self
            .study
            .columns()
            .filter(|it| *it != y && !self.terms.contains(it))
            .map(Control::Variable);
        let all: Vec<Control> =
            self.study.factors().map(Control::Factor).chain(variables.take(60)).collect();
        let (mut controls, mut best) = (Vec::new(), self.distance(sample, y, &[])?);
        for _ in 0..MOST_CONTROLS.min(2 * self.terms.len()) {
            if best.1 {
                break;
            }
            // A control that is there already is taken out again.
            let toggled = |control: &Control| {
                let mut own: Vec<Control> =
                    controls.iter().copied().filter(|it| it != control).collect();
                own.extend((own.len() == controls.len()).then_some(*control));
                Some((self.distance(sample, y, &own)?, own))
            };
            let (distance, next) = all
                .iter()
                .filter_map(toggled)
                .min_by(|a, b| b.0.1.cmp(&a.0.1).then(a.0.0.total_cmp(&b.0.0)))?;
            (best, controls) =
                Some((distance, next)).filter(|_| distance.1 || distance.0 < 0.9 * best.0)?;
        }
        best.1.then_some(controls)
    }
}
