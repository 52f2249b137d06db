//! Fits the models that the scripts name, and keeps those of which a write-up prints some result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::printed::Printed;
use crate::suggest::data::{Loaded, Scripted, condition, count_distinct, number_in};
use crate::suggest::draft::{FreshNames, Section, Source, string};
use crate::suggest::engine::Engine;
use crate::suggest::page::Page;
use crate::suggest::scripts::Model;
use retally_base::table::Table;
use retally_base::value::Scalar;

const MOST_FITS: usize = 600;
const MOST_KEPT: usize = 80;
/// Of all first fits, the cheapest first.
const ALL_WORK: f64 = 6e9;
const MOST_OUTCOMES: usize = 40;
/// A model is also fitted to each of up to so many files of a folder.
const MOST_FILES: usize = 8;

/// One model of one table's rows.
#[derive(Clone)]
struct Trial<'a> {
    of: &'a Scripted,
    model: Model,
    is_anova: bool,
}

pub fn scripted_models(
    (all, pages): (&[Scripted], &[Page]),
    engine: &Engine,
    names: &mut FreshNames,
) -> Vec<Loaded> {
    let mut trials: Vec<(f64, Trial)> = all.iter().flat_map(trials).collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    let affordable = trials.into_iter().take(MOST_FITS).scan(0.0, |spent, (work, trial)| {
        *spent += work;
        (*spent <= ALL_WORK).then_some(trial)
    });
    let trials: Vec<Trial> = affordable.collect();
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

/// Each with its work.
fn trials(of: &Scripted) -> Vec<(f64, Trial<'_>)> {
    let table = of.whole();
    let files = table.columns().filter(|it| table.path_columns.iter().any(|own| own == it.0));
    let files = files.flat_map(|(name, column)| {
        (0..column.len())
            .filter_map(move |row| Some(condition(name, &Scalar::of(&column.get(row))?)))
    });
    let files: IndexSet<String> = files.collect();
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
        let all: IndexSet<_> = [model.condition.clone(), None].into_iter().chain(own).collect();
        all.into_iter().map(move |condition| Model { condition, ..model.clone() })
    };
    let models: IndexSet<Model> = models.flat_map(samples).collect();
    let is_used = |name: &str| of.built.models.iter().any(|it| it.terms.contains(name));
    let levels =
        table.columns().filter(|it| is_used(it.0)).map(|(name, it)| (name, count_distinct(it)));
    let levels: HashMap<&str, usize> = levels.collect();
    let trials = models.into_iter().map(|model| Trial { of, model, is_anova: false });
    trials.map(|it| (it.work(&levels), it)).collect()
}

impl Trial<'_> {
    /// The effects of each `(effects | group)`.
    fn random_effects(&self) -> impl Iterator<Item = &str> {
        let bars = self.model.terms.match_indices(" |").map(|(at, _)| &self.model.terms[..at]);
        bars.filter_map(|before| {
            let mut depth = 0;
            let is_unclosed = |c: char| {
                depth += i32::from(c == ')') - i32::from(c == '(');
                depth < 0
            };
            Some(&before[before.rfind(is_unclosed)? + 1..])
        })
    }

    /// Roughly the nanoseconds of one fit. It is reckoned, so that the same models are always tried.
    fn work(&self, levels: &HashMap<&str, usize>) -> f64 {
        let columns = |terms: &str| -> f64 {
            let width = |variable: &str| {
                let name = variable
                    .trim()
                    .trim_start_matches('(')
                    .trim_start_matches("factor(")
                    .trim_matches([')', '`']);
                let is_factor = variable.contains("factor(");
                let own = levels.get(name).filter(|_| is_factor || self.of.is_text(name));
                own.map_or(1.0, |&it| it as f64) + f64::from(terms.contains('*'))
            };
            terms.split('+').map(|it| it.split(['*', ':']).map(width).product::<f64>()).sum()
        };
        let fixed = columns(self.model.terms.split('|').next().unwrap_or_default());
        let variances: f64 = self.random_effects().map(|it| columns(it).powi(2)).sum();
        let rounds = match self.model.method {
            None => 1.0 + variances * (20.0 + variances),
            Some(_) => 6.0 + variances * (150.0 + 5.0 * variances),
        };
        self.of.saved.table.rows as f64 * (100.0 + fixed * fixed) * rounds
    }

    fn source(&self, name: &str) -> Source {
        let (Model { outcome, terms, condition, method, keys }, mut model) =
            (&self.model, Section::new("models", name));
        model.read(&self.of.whole().source);
        condition.iter().for_each(|condition| _ = model.set("where", condition));
        method.iter().for_each(|method| _ = model.set("method", method));
        model.set("formula", &format!("{} ~ {terms}", outcome.as_deref().unwrap_or_default()));
        keys.iter().for_each(|(key, value)| _ = model.set_toml(key, value.clone()));
        if self.of.whole().columns().any(|(_, column)| column.missing.contains(&true)) {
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
            let results = engine.compute(&[trial.of.whole()], &[&trial.source("tried")]).ok()?;
            Some((printed.evidence(&results, trial.model.method.is_some()), trial, results))
        };
        let Some(plain) = judged(self.clone()) else { return Vec::new() };
        let clusters = self.of.built.clusters.iter().take(3).map(|it| ("cluster", string(it)));
        let robust = ["robust", "HC3", "HC2", "HC0"].map(|it| ("errors", string(it)));
        let has_estimates = self.random_effects().next().is_none()
            && printed.has_estimates(&plain.2, self.model.method.is_some());
        let errors = clusters.chain(robust).filter(|_| has_estimates);
        let types = ["2", "3", "1"].map(|it| ("anova", it.to_owned()));
        let types = types.into_iter().filter(|_| self.model.method.is_none() && printed.has_f);
        let varied = |(key, value)| judged(self.with(key, value));
        let first_best = |all: Vec<(f64, Self, Arc<Table>)>| {
            all.into_iter().reduce(|best, next| if next.0 > best.0 { next } else { best })
        };
        let coefficients = [plain].into_iter().chain(errors.filter_map(varied)).collect();
        let both = [coefficients, types.filter_map(varied).collect()];
        both.into_iter().filter_map(first_best).filter(|it| it.0 > 0.0).collect()
    }
}

/// What a fit shares with the same one of a copy of its data.
fn fingerprint(results: &Table) -> String {
    let cells = (0..results.rows)
        .flat_map(|row| ["estimate", "se", "f"].map(|it| number_in(results, it, row)));
    cells.flatten().map(|it| format!("{it:.6e}")).collect()
}
