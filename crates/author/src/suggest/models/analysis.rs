//! A regression that has been guessed: its kind of standard error, and its sections.

use super::Guesser;
use super::estimates::Estimate;
use super::least_squares::Control;
use super::variables::Study;
use crate::suggest::data::{
    Frame, Loaded, identifier, is_identifier, large_sample_errors, number_in,
};
use crate::suggest::draft::{FreshNames, Section, Source};
use crate::suggest::engine::Engine;
use crate::suggest::page::Page;
use retally_sql::literal;

/// A guess has been weighed against chance already, so its tables are this much likelier than others.
const GUESSED_BITS: f64 = 4.0;

/// A kind of standard error, as a key of a model and its value. `None` is the classical one.
pub type Errors = Option<(&'static str, String)>;

#[derive(Clone)]
pub struct Analysis {
    /// Its place among the frames.
    pub frame: usize,
    /// That of its sample, unless it takes every row.
    pub condition: Option<String>,
    /// It is fitted once for each.
    pub outcomes: Vec<Outcome>,
    pub terms: Vec<u16>,
    pub controls: Vec<Control>,
    /// For the one term, and whether that counts as 0 where it is missing.
    pub instrument: Option<(u16, bool)>,
    pub method: Option<&'static str>,
    pub errors: Errors,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Outcome {
    pub y: u16,
    pub weight: Option<u16>,
}

/// A measure as a formula spells it.
pub fn variable(frame: &Frame, measure: u16) -> String {
    let measure = frame.measure(measure);
    if measure.sql == measure.name { measure.sql.clone() } else { format!("I({})", measure.sql) }
}

impl Analysis {
    /// The kind of standard error under which most of these estimates print as theirs do, and which do.
    pub fn with_best_errors(
        mut self,
        study: &Study,
        guesser: &Guesser,
        page: &Page,
        printed: &[(Outcome, &Estimate)],
    ) -> (Self, Vec<bool>) {
        let text = page.writeup.text().to_lowercase();
        let robust =
            Some(("errors", if self.instrument.is_some() { "HC0" } else { "robust" }.to_owned()));
        let mut kinds = vec![None, robust];
        if text.contains("robust")
            || self.instrument.is_some()
            || self.outcomes.iter().any(|it| it.weight.is_some())
        {
            kinds.reverse();
        }
        let frame = study.frame();
        let is_cluster = |name: &&str| {
            is_identifier(name)
                || frame.dims.iter().any(|it| it.name == *name && it.levels.len() >= 10)
        };
        let clusters = frame.loaded.columns().map(|(name, _)| name).filter(is_cluster).take(6);
        let clusters: Vec<_> = clusters.map(|name| Some(("cluster", name.to_owned()))).collect();
        let place = if text.contains("cluster") { 0 } else { kinds.len() };
        kinds.splice(place..place, clusters);
        kinds.extend(["HC1", "HC2", "HC3", "HC0"].map(|kind| Some(("errors", kind.to_owned()))));
        // Short errors print alike under several kinds, and authors keep to one.
        kinds.sort_by_key(|kind| !guesser.usual.errors.contains(kind));
        let mut best: Option<(_, Vec<bool>)> = None;
        let count = |fits: &[bool]| fits.iter().filter(|&&it| it).count();
        for errors in kinds {
            self.errors = errors;
            let mut fits = Vec::new();
            for own in printed.chunk_by(|a, b| a.0 == b.0) {
                // A kind that cannot win any more is not worth its remaining fits.
                let is_beaten = best.as_ref().is_some_and(|(_, best)| {
                    count(&fits) + printed.len() - fits.len() <= count(best)
                });
                let results = if is_beaten {
                    Vec::new()
                } else {
                    self.results(study, guesser.engine, own[0].0)
                };
                let prints = |it: &Estimate| results.iter().any(|&result| it.fits(page, result));
                fits.extend(own.iter().map(|(_, estimate)| prints(estimate)));
            }
            if best.as_ref().is_none_or(|(_, best)| count(&fits) > count(best)) {
                best = Some((self.errors.clone(), fits));
            }
        }
        let (errors, fits) = best.expect("some kinds were tried");
        (Self { errors, ..self }, fits)
    }

    /// Each term's estimate and standard error.
    pub fn results(&self, study: &Study, engine: &Engine, outcome: Outcome) -> Vec<(f64, f64)> {
        let loaded = &study.frame().loaded;
        let source = self.of_one(study.frame(), outcome, "screened").into_source();
        let table = study
            .work
            .take(8 * loaded.table.rows)
            .then(|| engine.compute(&[loaded], &[&source]).ok())
            .flatten();
        let Some(table) = table else { return Vec::new() };
        let cell = |name: &str, row| number_in(&table, name, row);
        let plain = (0..table.rows).map(|row| (row, cell("se", row)));
        let large = large_sample_errors(&table).filter(|_| self.instrument.is_some());
        let large =
            large.into_iter().flat_map(|(_, errors)| errors.into_iter().map(Some).enumerate());
        plain.chain(large).filter_map(|(row, error)| cell("estimate", row).zip(error)).collect()
    }

    /// Its results, and the sample that it is fitted to if that is a table of its own.
    pub fn tables(&self, frames: &[Frame], engine: &Engine, names: &mut FreshNames) -> Vec<Loaded> {
        let (frame, parent) = (&frames[self.frame], &frames[self.frame].loaded);
        let computed = |parent: &Loaded, steps: &[&Source], paths: &[&str]| {
            engine.load(
                &[parent],
                steps,
                paths.iter().map(|&it| it.into()).collect(),
                -GUESSED_BITS,
            )
        };
        if self.outcomes.len() == 1 || ["name", "value"].iter().any(|it| parent.has_column(it)) {
            let model = |outcome: &Outcome| {
                let name = names.fresh(&format!("{} model", frame.measure(outcome.y).name));
                computed(parent, &[&self.of_one(frame, *outcome, &name).into_source()], &["term"])
            };
            return self.outcomes.iter().filter_map(model).collect();
        }
        let subject = &frame.measure(self.terms[0]).name;
        let mut long =
            Section::new("tables", &names.fresh(&format!("{} outcomes", parent.source.relation)));
        let outcomes: Vec<&String> =
            self.outcomes.iter().map(|it| &frame.measure(it.y).name).collect();
        long.read(&parent.source).set_list("stack", &outcomes);
        let long = long.into_source();
        let weights: Vec<String> = (self.outcomes.iter())
            .filter_map(|it| {
                Some(format!(
                    "    when {} then {}\n",
                    literal(&frame.measure(it.y).name),
                    frame.measure(it.weight?).sql
                ))
            })
            .collect();
        let condition = self.condition.as_ref();
        let sample = (condition.is_some() || !weights.is_empty()).then(|| {
            let mut columns = self.columns(frame);
            columns.extend((!weights.is_empty()).then(|| {
                format!("\n  case name\n{}    else 1\n  end as fit_weight\n", weights.concat())
            }));
            let rows = condition.map_or(String::new(), |condition| format!(" where {condition}"));
            let sql =
                format!("select name, value, {} from {}{rows}", columns.join(", "), long.relation);
            let mut sample =
                Section::new("tables", &names.fresh(&format!("{} sample", parent.source.relation)));
            sample
                .set("sql", &sql.replace(" \n", "\n").replace("\n ", "\n").replace("\n ", "\n  "))
                .needs
                .extend(long.section.clone());
            sample.keys.extend(condition.map(|_| ("missing".into(), "\"drop\"".into())));
            sample.into_source()
        });
        let steps: Vec<&Source> = [&long].into_iter().chain(&sample).collect();
        let Some(rows) = computed(parent, &steps, &["name"]) else { return Vec::new() };
        let kind = if self.instrument.is_some() { "instrumented" } else { "effect of" };
        let mut model = Section::new("models", &names.fresh(&format!("{kind} {subject}")));
        model.read(&rows.source).set("by", "name");
        self.specify(frame, &mut model, "value", (!weights.is_empty()).then_some("fit_weight"));
        let results = computed(&rows, &[&model.into_source()], &["name", "term"]);
        results.into_iter().chain(sample.map(|_| rows)).collect()
    }

    /// The columns that it reads, besides its outcomes and their weights.
    fn columns(&self, frame: &Frame) -> Vec<String> {
        let of_measure = |id: u16| match frame.measure(id).kind {
            crate::suggest::data::MeasureKind::Indicator(level) => {
                identifier(&frame.dim(level.dim).name)
            }
            _ => frame.measure(id).sql.clone(),
        };
        let controls = self.controls.iter().map(|control| match *control {
            Control::Variable(id) => of_measure(id),
            Control::Factor(dim) => identifier(&frame.dim(dim).name),
        });
        let cluster = self.errors.iter().filter(|it| it.0 == "cluster").map(|it| identifier(&it.1));
        let measures =
            self.terms.iter().copied().chain(self.instrument.map(|it| it.0)).map(of_measure);
        let all: indexmap::IndexSet<String> = measures.chain(controls).chain(cluster).collect();
        all.into_iter().collect()
    }

    fn of_one(&self, frame: &Frame, outcome: Outcome, name: &str) -> Section {
        let mut model = Section::new("models", name);
        model.read(&frame.loaded.source);
        self.condition.iter().for_each(|condition| _ = model.set("where", condition));
        let weight = outcome.weight.map(|weight| &*frame.measure(weight).name);
        self.specify(frame, &mut model, &variable(frame, outcome.y), weight);
        model
    }

    fn specify(&self, frame: &Frame, model: &mut Section, y: &str, weight: Option<&str>) {
        let (mut slopes, mut effects) = (Vec::new(), Vec::new());
        slopes.extend(
            self.terms.iter().filter(|_| self.instrument.is_none()).map(|&it| variable(frame, it)),
        );
        for control in &self.controls {
            match *control {
                Control::Variable(measure) => slopes.push(variable(frame, measure)),
                Control::Factor(dim) => effects.push(frame.dim(dim).name.clone()),
            }
        }
        let mut parts = vec![if slopes.is_empty() { "1".into() } else { slopes.join(" + ") }];
        parts.extend((!effects.is_empty()).then(|| effects.join(" + ")));
        parts.extend(self.instrument.map(|(instrument, is_filled)| {
            let term = match is_filled {
                true => format!("I(coalesce({}, 0))", frame.measure(self.terms[0]).sql),
                false => variable(frame, self.terms[0]),
            };
            format!("{term} ~ {}", variable(frame, instrument))
        }));
        self.method.iter().for_each(|method| _ = model.set("method", method));
        model.set("formula", &format!("{y} ~ {}", parts.join(" | ")));
        weight.iter().for_each(|weight| _ = model.set("weights", weight));
        self.errors.iter().for_each(|(key, value)| _ = model.set(key, value));
        if frame.measures.iter().any(|it| it.has_missing)
            || frame.dims.iter().any(|it| it.has_missing)
        {
            model.set("missing", "drop");
        }
    }
}
