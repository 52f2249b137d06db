//! The measures that a table offers: its numbers, those nested in its cells, and the metrics that
//! its columns' names suggest.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::frame::{Frame, Loaded, Measure, MeasureKind};
use super::quantity::identifier;
use super::scope::{Level, Scope};
use super::spelled::spelled_numbers;
use crate::suggest::engine::Engine;
use crate::suggest::words::{Vocabulary, has_word, words};
use retally_base::column::{Column, Data};
use retally_base::table::Table;
use retally_base::value::Value;

const TRUTHS: &str = "label labels true truth gold target actual reference references ref answer \
    expected y gt observed transcript";
const GUESSES: &str = "pred preds predicted prediction predictions hypothesis hyp output guess \
    response hat translation generated generation";
const WEIGHTS: &str = "weight weights wt wgt pweight aweight";
/// Each pair of columns is scored within this many groupings.
const MOST_GROUPINGS: usize = 8;
const MOST_PAIRS: usize = 6;
/// The rows that all of a frame's metrics may take, and the text that is as slow to score as a row.
const ALL_WORK: usize = 1_000_000;
const BYTES_PER_ROW: usize = 40;
const FEWEST_METRICS: usize = 8;
/// The depths at which rankings are scored.
const DEPTHS: [u32; 9] = [1, 3, 5, 10, 20, 30, 50, 100, 1000];

/// The column itself if it holds numbers, or else those that each of its cells holds.
pub fn measures_in(name: &str, column: &Column) -> Vec<Measure> {
    let (rows, sql) = (0..column.len(), identifier(name));
    let numeric = |name: String, sql: String, kind, values: Vec<f64>| {
        let has_missing = values.iter().any(|value| value.is_nan());
        let is_flag = values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
        let is_empty = values.iter().all(|value| value.is_nan());
        (!is_empty).then_some(Measure { name, sql, kind, has_missing, is_flag, values })
    };
    let first = rows.clone().map(|row| column.get(row)).find(|cell| !cell.is_null());
    match (&column.data, first) {
        (Data::Integer(_) | Data::Real(_), _) => {
            let values = rows.map(|row| column.get(row).number().unwrap_or(f64::NAN)).collect();
            numeric(name.into(), sql, MeasureKind::Column, values).into_iter().collect()
        }
        // A short list is a tuple, such as a mean and its error.
        (_, Some(Value::Vector(first))) if first.len() <= 3 => {
            let element = |at: usize| {
                let cell = |row| match column.get(row) {
                    Value::Vector(vector) => vector.get(at).copied().unwrap_or(f64::NAN),
                    _ => f64::NAN,
                };
                let (sql, values) = (format!("element({sql}, {at})"), rows.clone().map(cell));
                numeric(format!("{name} {at}"), sql, MeasureKind::Expression, values.collect())
            };
            (0..first.len()).filter_map(element).collect()
        }
        // A list of one object, as hyperfine writes its results.
        (_, Some(Value::Text(first))) if first.starts_with('[') && column.len() <= 10_000 => {
            let object = |text: &str| match serde_json::from_str(text).ok()? {
                Json::Array(mut items) if items.len() == 1 => items.pop(),
                _ => None,
            };
            let Some(Json::Object(fields)) = object(&first) else { return Vec::new() };
            let cells: Vec<_> = rows.map(|row| object(column.get(row).text()?)).collect();
            let is_plain = |key: &&String| key.chars().all(|c| c.is_alphanumeric() || c == '_');
            let field = |key: &String| {
                let cell = |it: &Option<Json>| it.as_ref()?.get(key)?.as_f64();
                let values = cells.iter().map(|it| cell(it).unwrap_or(f64::NAN)).collect();
                let sql = format!("{sql} ->> '$[0].{key}'");
                numeric(format!("{name}.{key}"), sql, MeasureKind::Expression, values)
            };
            fields.keys().filter(is_plain).filter_map(field).collect()
        }
        (_, Some(Value::Text(_))) => {
            let places = spelled_numbers(column, &sql).into_iter().flatten().enumerate();
            let measure = |(at, (sql, values)): (usize, _)| {
                let name = if at == 0 { name.into() } else { format!("{name} {at}") };
                numeric(name, sql, MeasureKind::Expression, values)
            };
            places.filter_map(measure).collect()
        }
        _ => Vec::new(),
    }
}

/// Scores of predictions against the truth, and weighted means, computed by the verifier's engine.
pub fn of(frame: &Frame, groupings: &[u64], engine: &Engine) -> Vec<Measure> {
    // Text takes time by its length. The likeliest metrics come first.
    let texts =
        frame.loaded.columns().filter(|it| has_word(it.0, GUESSES)).map(|it| mean_length(it.1));
    let work = frame.loaded.table.rows * texts.max().unwrap_or(0).div_ceil(BYTES_PER_ROW).max(1);
    let formulas: Vec<_> =
        frame.metrics.iter().take((ALL_WORK / work.max(1)).max(FEWEST_METRICS)).cloned().collect();
    let mut values = vec![HashMap::new(); formulas.len()];
    let sql: Vec<&str> = formulas.iter().map(|(_, sql)| sql.as_str()).collect();
    let affordable = (ALL_WORK / (frame.loaded.table.rows * sql.len()).max(1)).max(2);
    for &dims in groupings.iter().take(MOST_GROUPINGS.min(affordable)).filter(|_| !sql.is_empty()) {
        let own: Vec<u8> = (0..frame.dims.len() as u8).filter(|it| dims >> it & 1 == 1).collect();
        let by: Vec<&str> = own.iter().map(|&dim| frame.dim(dim).name.as_str()).collect();
        if own.iter().any(|&dim| frame.dim(dim).levels.len() * 4 > frame.loaded.table.rows) {
            continue;
        }
        for (formula, key, value) in engine.aggregates(&frame.loaded, &by, &sql) {
            let scope = own.iter().zip(&key).try_fold(Scope::WHOLE, |scope, (&dim, value)| {
                let code = frame.dim(dim).levels.iter().position(|level| level == value)?;
                scope.with(Level { dim, code: code as u16 })
            });
            values[formula].extend(scope.map(|scope| (scope, value)));
        }
    }
    let computed = formulas.into_iter().zip(values).filter(|(_, values)| !values.is_empty());
    let has_missing = frame.loaded.columns().any(|(_, column)| column.missing.contains(&true));
    let measure = |((name, sql), values): ((String, String), _)| Measure {
        has_missing,
        ..Measure::bare(&name, sql, MeasureKind::Metric(values))
    };
    computed.map(measure).collect()
}

/// The words and the SQL of each metric that the write-ups mention.
pub fn formulas(frame: &Frame, vocabulary: &Vocabulary) -> Vec<(String, String)> {
    let named = |cues| frame.loaded.columns().filter(move |(name, _)| has_word(name, cues));
    let truths = named(TRUTHS).filter(|(name, _)| !has_word(name, GUESSES)).take(MOST_PAIRS);
    let guesses = Vec::from_iter(named(GUESSES).take(MOST_PAIRS));
    let mut pairs =
        Vec::from_iter(truths.flat_map(|truth| guesses.iter().map(move |&guess| (truth, guess))));
    // `answer_normalized` goes with `prediction_normalized`.
    pairs.sort_by_cached_key(|((truth, _), (guess, _))| {
        let [own, others] = [truth, guess].map(|it| words(it));
        let shared = own.iter().filter(|word| others.contains(word)).count();
        (own.len() + others.len()).saturating_sub(3 * shared)
    });
    let mut all = Vec::new();
    for ((truth, truths), (guess, guesses)) in pairs.into_iter().take(MOST_PAIRS) {
        let (t, g) = (identifier(truth), identifier(guess));
        let mut add = |name: &str, sql: String| {
            let is_mentioned =
                name == "accuracy" || name.split(' ').any(|it| vocabulary.has_word(&words(it)[0]));
            all.extend(is_mentioned.then(|| (format!("{name} {guess}"), sql)));
        };
        let classes = frame.dims.iter().find(|it| it.name == truth).map(|it| it.levels.len());
        match (&truths.data, &guesses.data, classes) {
            (Data::Text { .. }, Data::Text { .. }, Some(..=200))
            | (Data::Integer(_), Data::Integer(_), _)
                if !is_running_text(truths) =>
            {
                add("accuracy", format!("avg({t} = {g})"));
                add("correct", format!("sum({t} = {g})"));
                add("mcc", format!("mcc({t}, {g})"));
                add("kappa", format!("cohen_kappa({t}, {g})"));
                for metric in ["f1", "precision", "recall"] {
                    add(metric, format!("{metric}({t}, {g})"));
                    for average in ["macro", "weighted"] {
                        let sql = format!("{metric}({t}, {g}, '{average}')");
                        add(&format!("{average} {metric}"), sql);
                    }
                }
            }
            (Data::Text { .. }, Data::Text { .. }, _) => {
                add("accuracy", format!("avg({t} = {g})"));
                for metric in ["bleu", "chrf", "wer", "cer"] {
                    add(metric, format!("{metric}({g}, {t})"));
                }
                for kind in ["rouge1", "rouge2", "rougeL"] {
                    add(kind, format!("avg(rouge({g}, {t}, '{kind}'))"));
                }
                add("em exact", format!("avg(exact_match({g}, {t}))"));
                add("f1", format!("avg(token_f1({g}, {t}))"));
            }
            (Data::Integer(_), Data::Real(_), Some(2)) => {
                add("accuracy", format!("avg({t} = ({g} > 0.5))"));
                add("ap auprc precision", format!("average_precision({t}, {g})"));
                add("auc auroc", format!("roc_auc({t}, {g})"));
                add("brier", format!("brier({t}, {g})"));
                add("log loss", format!("log_loss({t}, {g})"));
            }
            (Data::Integer(_) | Data::Real(_), Data::Real(_), _) => {
                let squares = format!("avg(pow({g} - {t}, 2))");
                add("mae", format!("avg(abs({g} - {t}))"));
                add("rmse", format!("sqrt({squares})"));
                add("r2", format!("1 - {squares} / variance_pop({t})"));
                add("mse", squares);
            }
            _ => {}
        }
    }
    if frame.loaded.has_column("gains") && frame.loaded.has_column("judged") {
        all.push(("map ap".into(), "avg(ap(gains, judged))".into()));
        all.push(("mrr rr".into(), "avg(reciprocal_rank(gains))".into()));
        for depth in DEPTHS.into_iter().filter(|depth| vocabulary.has_word(&depth.to_string())) {
            all.push((format!("ndcg {depth}"), format!("avg(ndcg(gains, judged, {depth}))")));
            all.push((
                format!("p precision {depth}"),
                format!("avg(precision_at(gains, {depth}))"),
            ));
            all.push((
                format!("r recall {depth}"),
                format!("avg(recall_at(gains, judged, {depth}))"),
            ));
        }
    }
    let numeric = || frame.measures.iter().filter(|measure| measure.is_numeric());
    // Otherwise `weight` is what something weighs.
    let is_weighted = ["weighted", "weights", "weighting"].iter().any(|it| vocabulary.has_word(it));
    let weights = numeric().filter(|it| {
        let is_plain =
            has_word(&it.name, "weight") && !has_word(&it.name, "fit sample sampling survey");
        (is_weighted || !is_plain) && has_word(&it.name, WEIGHTS) && !it.is_flag
    });
    for weight in weights.take(1) {
        let others = numeric().filter(|it| it.name != weight.name).take(40);
        all.extend(others.map(|it| {
            (format!("mean {}", it.name), format!("weighted_avg({}, {})", it.sql, weight.sql))
        }));
    }
    all
}

/// In bytes, of its first cells.
fn mean_length(column: &Column) -> usize {
    let sample = column.len().clamp(1, 50);
    (0..column.len().min(sample))
        .map(|row| column.get(row).text().map_or(0, str::len))
        .sum::<usize>()
        / sample
}

/// Whether its cells are sentences, and not the names of classes.
fn is_running_text(column: &Column) -> bool {
    let spaces = |row| column.get(row).text().map_or(0, |text| text.matches(' ').count());
    let sample = column.len().min(50);
    (0..sample).map(spaces).sum::<usize>() > 2 * sample
}

pub fn number_in(results: &Table, name: &str, row: usize) -> Option<f64> {
    results.columns.get(name)?.as_ref().ok()?.get(row).number()
}

/// The odds, rate or hazard ratios of a model's results, and the ends of their intervals.
pub fn ratios(results: &Loaded, measures: &[Measure]) -> Vec<Measure> {
    let mut keys = results.source.section.iter().flat_map(|it| &it.keys);
    let is_logged = keys.any(|(key, it)| key == "method" && has_word(it, "logistic poisson cox"));
    let ratio = |measure: &Measure| {
        let name = match measure.name.as_str() {
            "estimate" => "ratio".into(),
            end @ ("low" | "high") => format!("ratio {end}"),
            _ => return None,
        };
        let values = measure.values.iter().map(|&it| libm::exp(it)).collect();
        let sql = format!("exp({})", measure.sql);
        Some(Measure { values, ..Measure::bare(&name, sql, MeasureKind::Expression) })
    };
    measures.iter().filter(|_| is_logged).filter_map(ratio).collect()
}

/// The SQL and the values of a model's clustered errors without their small-sample factor, as
/// Stata's `ivregress` gives them. (N − K) / (N − 1) is (1 − R²) / (1 − adjusted R²).
pub fn large_sample_errors(results: &Table) -> Option<(&'static str, Vec<f64>)> {
    let error = |row: usize| {
        let cell = |name: &str| number_in(results, name, row);
        let (clusters, unexplained) =
            (cell("clusters")?, (1.0 - cell("r2")?) / (1.0 - cell("adj_r2")?));
        Some(cell("se")? * ((clusters - 1.0) / clusters * unexplained).sqrt())
    };
    let sql = "(se * sqrt((clusters - 1) / clusters * (1 - r2) / (1 - adj_r2)))";
    Some((sql, (0..results.rows).map(error).collect::<Option<_>>()?))
}
