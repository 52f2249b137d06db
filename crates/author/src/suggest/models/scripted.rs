//! Fits the models that the scripts name, and keeps those of which a write-up prints some result.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use crate::suggest::data::{Loaded, Scripted, condition};
use crate::suggest::draft::{FreshNames, Section, string};
use crate::suggest::engine::Engine;
use crate::suggest::page::{Page, Slot};
use crate::suggest::scripts::Model;
use retally_base::table::Table;
use retally_base::value::Scalar;

const MOST_FITS: usize = 600;
const MOST_KEPT: usize = 80;
/// The rows of all first fits, each counted once for each term, and more for a slower method.
const ALL_WORK: usize = 40_000_000;
const MOST_OUTCOMES: usize = 40;
/// A model is also fitted to each of up to so many files of a folder.
const MOST_FILES: usize = 8;
/// The least evidence in an estimate and the figures beside it. The search weighs it again.
const ROW_BITS: f64 = 7.0;
/// So many figures after an estimate may be its error, its interval and its test.
const REACH: usize = 6;

/// One model of one table's rows.
#[derive(Clone)]
struct Trial<'a> {
    of: &'a Scripted,
    model: Model,
    is_anova: bool,
}

/// The figures that are still to be explained, by value.
struct Printed<'a>(Vec<(&'a Page, usize)>);

pub fn scripted_models(
    (all, pages): (&[Scripted], &[Page]),
    engine: &Engine,
    names: &mut FreshNames,
) -> Vec<Loaded> {
    let mut work = 0;
    let mut trials: Vec<Trial> = all.iter().flat_map(trials).collect();
    trials.sort_by_key(Trial::work);
    trials.truncate(MOST_FITS);
    trials.retain(|trial| {
        work += trial.work();
        work <= ALL_WORK
    });
    let printed = Printed::of(pages.iter().filter(|_| !trials.is_empty()));
    let mut kept: Vec<_> =
        trials.par_iter().flat_map_iter(|it| it.best(&printed, engine)).collect();
    kept.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = HashSet::new();
    kept.retain(|(_, _, results)| seen.insert(fingerprint(results)));
    let loaded = |(_, trial, table): (f64, Trial, Arc<Table>)| {
        let name = format!("{} model", trial.model.outcome.as_deref().unwrap_or_default());
        Loaded {
            source: trial.source(&names.fresh(&name)),
            table,
            path_columns: vec!["term".into()],
            cost: -2.0,
        }
    };
    kept.into_iter().take(MOST_KEPT).map(loaded).collect()
}

fn trials(of: &Scripted) -> Vec<Trial<'_>> {
    let table = of.widened.as_ref().unwrap_or(&of.saved);
    let files = table.columns().filter(|it| table.path_columns.iter().any(|own| own == it.0));
    let files = files.flat_map(|(name, column)| {
        (0..column.len())
            .filter_map(move |row| Some(condition(name, &Scalar::of(&column.get(row))?)))
    });
    let files: indexmap::IndexSet<String> = files.collect();
    let outcomes =
        table.columns().filter(|it| (0..it.1.len()).any(|row| it.1.get(row).number().is_some()));
    let outcomes: Vec<&str> = outcomes.map(|it| it.0).take(MOST_OUTCOMES).collect();
    let models = of.built.models.iter().flat_map(|model| match model.outcome {
        Some(_) => vec![model.clone()],
        None => outcomes.iter().map(|it| model.with_outcome(it)).collect(),
    });
    let samples = |model: Model| {
        let own =
            files.iter().filter(|_| files.len() <= MOST_FILES).map(|file| match &model.condition {
                Some(condition) => Some(format!("{file} and ({condition})")),
                None => Some(file.clone()),
            });
        // The selection may have been misread.
        let all: indexmap::IndexSet<_> =
            [model.condition.clone(), None].into_iter().chain(own).collect();
        all.into_iter().map(move |condition| Model { condition, ..model.clone() })
    };
    let models: indexmap::IndexSet<Model> = models.flat_map(samples).collect();
    models.into_iter().map(|model| Trial { of, model, is_anova: false }).collect()
}

impl Trial<'_> {
    fn is_mixed(&self) -> bool {
        self.model
            .terms
            .split('(')
            .skip(1)
            .any(|it| it.split(')').next().is_some_and(|it| it.contains('|')))
    }

    fn work(&self) -> usize {
        let slowness = (1 + 3 * usize::from(self.model.method.is_some()))
            * (1 + 15 * usize::from(self.is_mixed()));
        self.of.saved.table.rows * (2 + self.model.terms.matches(['+', '*']).count()) * slowness
    }

    /// The table that it reads: the saved one, unless it needs a new column.
    fn parent(&self) -> &Loaded {
        let Model { outcome, terms, condition, keys, .. } = &self.model;
        let texts =
            || outcome.iter().chain(condition).chain([terms]).chain(keys.iter().map(|it| &it.1));
        let needs = |it: &&Loaded| {
            it.source
                .section
                .iter()
                .any(|it| it.spare_in(texts().map(String::as_str)).count() < it.spare.len())
        };
        self.of.widened.as_ref().filter(needs).unwrap_or(&self.of.saved)
    }

    fn source(&self, name: &str) -> crate::suggest::draft::Source {
        let (Model { outcome, terms, condition, method, keys }, mut model) =
            (&self.model, Section::new("models", name));
        model.read(&self.parent().source);
        condition.iter().for_each(|condition| _ = model.set("where", condition));
        method.iter().for_each(|method| _ = model.set("method", method));
        model.set("formula", &format!("{} ~ {terms}", outcome.as_deref().unwrap_or_default()));
        keys.iter().for_each(|(key, value)| _ = model.set_toml(key, value.clone()));
        if self.parent().columns().any(|(_, column)| column.missing.contains(&true)) {
            model.set("missing", "drop");
        }
        let mut source = model.into_source();
        if self.is_anova {
            source.relation = format!("anova.{name}");
        }
        source
    }

    fn with(&self, key: &'static str, value: String) -> Self {
        let mut trial = Self { is_anova: key == "anova", ..self.clone() };
        trial.model.keys.push((key, value));
        trial
    }

    /// Its coefficients under the kind of error that fits best, and its analysis of variance of the
    /// type that does, each with its evidence.
    fn best(&self, printed: &Printed, engine: &Engine) -> Vec<(f64, Self, Arc<Table>)> {
        let judged = |trial: Self| {
            let results = engine.compute(&[trial.parent()], &[&trial.source("tried")]).ok()?;
            Some((printed.evidence(&results, trial.model.method.is_some()), trial, results))
        };
        let Some(plain) = judged(self.clone()) else { return Vec::new() };
        let clusters = self.of.built.clusters.iter().take(3).map(|it| ("cluster", string(it)));
        let robust = ["robust", "HC3", "HC2", "HC0"].map(|it| ("errors", string(it)));
        let has_estimates =
            !self.is_mixed() && printed.has_estimates(&plain.2, self.model.method.is_some());
        let errors = clusters.chain(robust).filter(|_| has_estimates);
        let types = ["2", "3", "1"].map(|it| ("anova", it.to_owned()));
        let types = types.into_iter().filter(|_| self.model.method.is_none() && printed.has_f());
        let varied = |(key, value)| judged(self.with(key, value));
        let first_best = |all: Vec<(f64, Self, Arc<Table>)>| {
            all.into_iter().reduce(|best, next| if next.0 > best.0 { next } else { best })
        };
        let coefficients = [plain].into_iter().chain(errors.filter_map(varied)).collect();
        let both = [coefficients, types.filter_map(varied).collect()];
        both.into_iter().filter_map(first_best).filter(|it| it.0 > 0.0).collect()
    }
}

fn cell(results: &Table, name: &str, row: usize) -> Option<f64> {
    results.columns.get(name)?.as_ref().ok()?.get(row).number()
}

/// What a fit shares with the same one of a copy of its data.
fn fingerprint(results: &Table) -> String {
    let cells =
        (0..results.rows).flat_map(|row| ["estimate", "se", "f"].map(|it| cell(results, it, row)));
    cells.flatten().map(|it| format!("{it:.6e}")).collect()
}

impl<'a> Printed<'a> {
    fn of(pages: impl Iterator<Item = &'a Page>) -> Self {
        let slots = pages.flat_map(|page| (0..page.slots.len()).map(move |slot| (page, slot)));
        let mut all: Vec<_> = slots
            .filter(|(page, slot)| page.slots[*slot].is_wanted && !page.slots[*slot].is_bound())
            .collect();
        all.sort_by(|a, b| a.0.slots[a.1].value.total_cmp(&b.0.slots[b.1].value));
        Self(all)
    }

    fn has_f(&self) -> bool {
        self.0.iter().any(|(page, slot)| {
            page.writeup.text()[..page.slots[*slot].span.start]
                .trim_end_matches(['(', '*', ' '])
                .ends_with('F')
        })
    }

    /// The figures that print as a value.
    fn like(&self, value: f64) -> impl Iterator<Item = (&'a Page, usize)> {
        let start = self.0.partition_point(|(page, slot)| page.slots[*slot].value < value - 0.5);
        let near = self.0[start..]
            .iter()
            .take_while(move |(page, slot)| page.slots[*slot].value <= value + 0.5);
        near.copied().filter(move |(page, slot)| page.slots[*slot].fits(value))
    }

    /// Whether so many estimates are printed that it is worth trying other errors.
    fn has_estimates(&self, results: &Table, has_ratios: bool) -> bool {
        let bits = |value: f64| {
            self.like(value).map(|(page, slot)| page.slots[slot].bits).fold(0.0, f64::max)
        };
        let estimates = (0..results.rows).filter_map(|row| cell(results, "estimate", row));
        estimates
            .flat_map(|it| [it].into_iter().chain(has_ratios.then(|| libm::exp(it))))
            .any(|it| bits(it) >= 4.0)
    }

    /// The bits of each row whose estimate is printed beside another of its results.
    fn evidence(&self, results: &Table, has_ratios: bool) -> f64 {
        let of_row = |row: usize, is_ratio: bool| {
            let scaled =
                |name| cell(results, name, row).map(|it| if is_ratio { libm::exp(it) } else { it });
            let lead = scaled("estimate").or(cell(results, "f", row));
            let tests = ["se", "statistic", "p", "df_residual"].map(|it| cell(results, it, row));
            let others: Vec<f64> =
                tests.into_iter().chain(["low", "high"].map(scaled)).flatten().collect();
            let bits = |(page, slot): (&Page, usize)| {
                let cell =
                    page.slots[slot].cell.map(|(grid, cell)| &page.grids[grid].cells[cell].slots);
                let near = (slot.saturating_sub(1)..page.slots.len().min(slot + REACH))
                    .chain(cell.into_iter().flatten().copied());
                let near: Vec<&Slot> =
                    near.filter(|&it| it != slot).map(|it| &page.slots[it]).collect();
                let best = |&value: &f64| {
                    near.iter()
                        .filter(|it| it.fits(value))
                        .map(|it| it.bits - 1.0)
                        .fold(0.0, f64::max)
                };
                let beside: f64 = others.iter().map(best).sum();
                Some(page.slots[slot].bits + beside).filter(|&all| beside > 1.0 && all >= ROW_BITS)
            };
            lead.into_iter().flat_map(|it| self.like(it)).filter_map(bits).fold(0.0, f64::max)
        };
        (0..results.rows)
            .map(|row| of_row(row, false).max(if has_ratios { of_row(row, true) } else { 0.0 }))
            .sum()
    }
}
