//! Tables that authors commonly make before they summarise: a run's last or best step, one row for
//! each subject, a run's name without its seed or in its parts, and each run's means.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::dimension::Dimension;
use super::frame::{Frame, Loaded, Measure};
use super::logs::numbers_in_lines;
use super::means::{means_of_repeats, means_of_subjects};
use super::parts::split_names;
use super::quantity::identifier;
use crate::suggest::draft::{FreshNames, Section, Source};
use crate::suggest::words::{Vocabulary, has_word, is_among, words};

const STEPS: &str = "step steps epoch epochs iter iteration iterations round timestep timesteps \
    generation episode update";
const SUBJECTS: &str =
    "subject subj participant ppt patient respondent child infant speaker worker";
const LOWER_IS_BETTER: &str = "loss error err mse rmse mae wer cer perplexity ppl nll";
const HIGHER_IS_BETTER: &str = "acc accuracy f score auc reward return bleu iou dice map value top";

const FEWEST_FACTORS: usize = 3;
const MOST_SUBGROUPS: usize = 12;
const STACKED_ROWS: std::ops::RangeInclusive<usize> = 50..=20_000;

/// A table made from a frame, and a word for what it gives.
pub struct Derived {
    pub suffix: String,
    pub recipe: Recipe,
    /// Its new columns that say how the runs were laid out, as the parts of a path do.
    pub settings: Vec<String>,
    /// A column that those make needless, and that is not searched again.
    pub replaces: Option<String>,
    /// Whether it aggregates columns that have gaps.
    pub drops_missing: bool,
}

#[derive(Clone, PartialEq)]
pub enum Recipe {
    Sql(String),
    /// The columns to stack.
    Stack(Vec<String>),
}

impl Derived {
    pub fn new(suffix: impl Into<String>, sql: String) -> Self {
        Self::of(suffix, Recipe::Sql(sql))
    }

    /// How a contract would make it from its parents.
    pub fn source(&self, parents: &[&Loaded], names: &mut FreshNames) -> Source {
        let name = names.fresh(&format!("{} {}", parents[0].source.relation, self.suffix));
        let mut section = Section::new("tables", &name);
        match &self.recipe {
            Recipe::Sql(sql) => section
                .set("sql", sql)
                .needs
                .extend(parents.iter().filter_map(|it| it.source.section.clone())),
            Recipe::Stack(columns) => {
                _ = section.read(&parents[0].source).set_list("stack", columns)
            }
        }
        if self.drops_missing {
            section.set("missing", "drop");
        }
        section.into_source()
    }

    fn of(suffix: impl Into<String>, recipe: Recipe) -> Self {
        Self {
            suffix: suffix.into(),
            recipe,
            settings: Vec::new(),
            replaces: None,
            drops_missing: false,
        }
    }
}

/// Whether a column's name says that it tells subjects or items apart.
pub fn is_identifier(name: &str) -> bool {
    words(name).last().is_some_and(|last| {
        (last.ends_with("id") || last.ends_with("code")) && last != "valid"
            || is_among(last, SUBJECTS)
    })
}

/// Whether a column's name says that it tells apart the repeats that authors average over.
pub fn is_repeat(name: &str) -> bool {
    has_word(name, "seed fold rep repeat replicate")
}

pub fn derived_tables(frame: &Frame, vocabulary: &Vocabulary) -> Vec<Derived> {
    if let Some(numbers) = numbers_in_lines(frame) {
        return vec![numbers];
    }
    let mut all = steps(frame).unwrap_or_default();
    all.extend(subjects(frame));
    all.extend(without_seed(frame));
    all.extend(split_names(frame));
    all.extend(subgroups(frame, vocabulary));
    all.extend(means_of_repeats(frame));
    all.extend(means_of_subjects(frame));
    all
}

/// One row of each training curve: its last, or its best by each of a few scores.
fn steps(frame: &Frame) -> Option<Vec<Derived>> {
    let numeric = || frame.measures.iter().filter(|measure| measure.is_numeric());
    let is_step = |it: &&Measure| words(&it.name).len() <= 2 && has_word(&it.name, STEPS);
    let step = numeric().filter(is_step).find(|it| !it.is_flag)?;
    let is_setting = |it: &&Dimension| {
        it.is_structural
            || !it.is_numeric()
            || is_repeat(&it.name)
            || has_word(&it.name, "run trial")
    };
    let rows = frame.loaded.table.rows;
    let runs: Vec<&Dimension> = (frame.dims.iter().filter(is_setting))
        .filter(|it| !it.has_missing && it.name != step.name && 3 * it.levels.len() <= rows)
        .filter(|it| !(it.name.starts_with("_key") && it.is_numeric()))
        .collect();
    let run_of = |row: usize| runs.iter().map(|it| it.codes[row]).collect::<Vec<_>>();
    if 3 * (0..rows).map(run_of).collect::<HashSet<_>>().len() > rows {
        return None;
    }
    let columns: Vec<String> = runs.iter().map(|it| identifier(&it.name)).collect();
    let partition = match &columns[..] {
        [] => String::new(),
        columns => format!("partition by {} ", columns.join(", ")),
    };
    let pick = |suffix: String, by: &Measure, order: &str| {
        let (from, x) = (&frame.loaded.source.relation, &by.sql);
        let present =
            if by.has_missing { format!(" where {x} is not null") } else { String::new() };
        let sql = format!(
            "select * from (\n  select *, row_number() over ({partition}order by {x}{order}) as \
             place_in_run from {from}{present}\n) where place_in_run = 1"
        );
        Derived::new(suffix, sql)
    };
    let mut scores: Vec<&Measure> = numeric()
        .filter(|it| has_word(&it.name, LOWER_IS_BETTER) || has_word(&it.name, HIGHER_IS_BETTER))
        .collect();
    scores.sort_by_key(|it| has_word(&it.name, "train training"));
    let best = scores.into_iter().take(4).map(|score| {
        let order = if has_word(&score.name, LOWER_IS_BETTER) { "" } else { " desc" };
        pick(format!("best {}", score.name), score, order)
    });
    Some([pick("last".into(), step, " desc")].into_iter().chain(best).collect())
}

/// The dimension that tells subjects apart, if each has several rows.
pub fn subject_of(frame: &Frame) -> Option<&Dimension> {
    let is_subject = |it: &&Dimension| {
        let count = it.levels.len();
        is_identifier(&it.name) && count >= 5 && 2 * count <= frame.loaded.table.rows
    };
    frame.dims.iter().filter(is_subject).find(|it| !it.has_missing)
}

/// Where each subject has many rows, the columns that describe the subject.
fn subjects(frame: &Frame) -> Option<Derived> {
    let rows = frame.loaded.table.rows;
    let subject = subject_of(frame)?;
    let describes = |(_, column): &(&str, &retally_base::column::Column)| {
        let mut first = HashMap::new();
        (0..rows).all(|row| {
            column.get(*first.entry(subject.codes[row]).or_insert(row)) == column.get(row)
        })
    };
    let columns = frame.loaded.columns().filter(describes).map(|(name, _)| identifier(name));
    let columns: Vec<String> = columns.take(30).collect();
    let sql =
        format!("select distinct {} from {}", columns.join(", "), frame.loaded.source.relation);
    (columns.len() > 2).then(|| Derived::new(format!("by {}", subject.name), sql))
}

/// A row for each factor of each row, where a table lists the levels of one factor after another.
fn subgroups(frame: &Frame, vocabulary: &Vocabulary) -> Option<Derived> {
    let is_factor = |it: &&Dimension| {
        !it.is_numeric() && !it.is_structural && it.levels.len() <= MOST_SUBGROUPS
    };
    let mut by_table: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for factor in frame.dims.iter().filter(is_factor) {
        let levels = Vec::from_iter(factor.levels.iter().map(ToString::to_string));
        for table in vocabulary.tables_listing(&levels) {
            by_table.entry(table).or_default().push(factor.name.clone());
        }
    }
    let factors = by_table.into_values().rev().max_by_key(Vec::len)?;
    let (rows, settings) = (frame.loaded.table.rows, ["name", "value"].map(String::from));
    let is_free = settings.iter().all(|it| !frame.loaded.has_column(it))
        && factors.iter().all(|it| !it.contains(['{', '}', '*']));
    (is_free && factors.len() >= FEWEST_FACTORS && STACKED_ROWS.contains(&rows)).then(|| Derived {
        settings: settings.into(),
        ..Derived::of("subgroups", Recipe::Stack(factors))
    })
}

/// Runs that are called `wide_net_1` and `wide_net_2` are repeats of one setting.
fn without_seed(frame: &Frame) -> Option<Derived> {
    let stem = |name: String| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let bare = stem.strip_suffix(['_', '-']).filter(|_| stem.len() < name.len());
        bare.map(str::to_owned)
    };
    let has_repeats = |it: &&Dimension| {
        let stems: Option<HashSet<String>> =
            it.levels.iter().map(|it| stem(it.to_string())).collect();
        stems.is_some_and(|stems| stems.len() > 1 && 2 * stems.len() <= it.levels.len())
    };
    let runs = frame.dims.iter().filter(|it| it.is_structural).find(has_repeats)?;
    let sql = format!(
        "select *, regexp_replace({}, '[_-][0-9]+$', '') as setting from {}",
        identifier(&runs.name),
        frame.loaded.source.relation
    );
    let derived = Derived { settings: vec!["setting".into()], ..Derived::new("by setting", sql) };
    (!frame.loaded.has_column("setting")).then_some(derived)
}
