//! The tables that an analysis builds from a saved one: its scripts' variables and samples, and the
//! bins that its write-up prints.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::derive::is_identifier;
use super::frame::Loaded;
use super::quantity::identifier;
use crate::suggest::draft::{FreshNames, Section, Widening};
use crate::suggest::engine::Engine;
use crate::suggest::page::Bins;
use crate::suggest::scripts::{Built, Script, replay};
use crate::suggest::words::{Aliases, Lexicon, Vocabulary};
use retally_base::column::{Column, Data};
use retally_base::value::Value;

/// The scripts are followed over so many tables, and the best few of those are built.
const MOST_REPLAYED: usize = 150;
const MOST_BUILT: usize = 6;
const ROWS: std::ops::RangeInclusive<usize> = 8..=300_000;
const MOST_COLUMNS: usize = 80;
/// For one table: the rows to visit in trying its columns, and again its samples.
const MOST_VISITS: usize = 4_000_000;
const MOST_BINNED: usize = 12;
const MOST_SAMPLES: usize = 3;
/// Every write-up prints the smaller numbers.
const FEWEST_SAMPLED: usize = 25;

/// A saved table, and what the scripts make of it.
pub struct Scripted {
    pub saved: Loaded,
    /// With the new columns, if there are any.
    pub widened: Option<Loaded>,
    /// Those whose size a write-up prints.
    pub samples: Vec<Loaded>,
    pub built: Built,
}

pub fn scripted(
    (scripts, bins, tables): (&[Script], &[Bins], &[Loaded]),
    (engine, vocabulary): (&Engine, &Vocabulary),
    names: &mut FreshNames,
) -> Vec<Scripted> {
    let is_data = |it: &&Loaded| ROWS.contains(&it.table.rows) && !it.is_model();
    let tables: Vec<&Loaded> = tables.iter().filter(is_data).take(MOST_REPLAYED).collect();
    let follow = |&table: &&Loaded| {
        let mut built = replay(scripts, &Vec::from_iter(table.columns().map(|it| it.0)));
        add_bins(table, bins, &mut built);
        built
    };
    let mut all: Vec<(Built, &Loaded)> =
        tables.par_iter().map(follow).zip(tables.clone()).collect();
    // Models say most about which table the analysis is of, since all their variables must be there.
    let worth = |it: &Built| 4 * it.models.len() + it.samples.len() + it.columns.len().isqrt();
    all.retain(|it| worth(&it.0) > 0);
    all.sort_by_key(|it| std::cmp::Reverse(worth(&it.0)));
    let build = |(built, saved): (Built, &Loaded)| {
        let widened = widened(saved, &built, engine, names);
        let parent = widened.as_ref().unwrap_or(saved);
        let samples = samples(parent, &built, (engine, vocabulary), names);
        Scripted { saved: saved.clone(), widened, samples, built }
    };
    all.into_iter().take(MOST_BUILT).map(build).collect()
}

impl Scripted {
    /// With all its columns.
    pub fn whole(&self) -> &Loaded {
        self.widened.as_ref().unwrap_or(&self.saved)
    }

    pub fn is_text(&self, name: &str) -> bool {
        self.whole().columns().any(|it| it.0 == name && matches!(it.1.data, Data::Text { .. }))
    }

    /// Those worth searching, without the new columns that only give an old one's values other names.
    pub fn tables(&self) -> Vec<Loaded> {
        let Some(widened) = &self.widened else { return self.samples.clone() };
        let mut seen = HashSet::new();
        let is_idle = |(name, column): &(&str, &Column)| {
            !seen.insert(fingerprint(column)) && !self.saved.has_column(name)
        };
        let idle: Vec<&str> = widened.columns().filter(is_idle).map(|it| it.0).collect();
        let is_wider = widened.columns().count() > self.saved.columns().count() + idle.len();
        let mut all: Vec<Loaded> =
            is_wider.then_some(widened).into_iter().chain(&self.samples).cloned().collect();
        for loaded in &mut all {
            Arc::make_mut(&mut loaded.table).names.retain(|name| !idle.contains(&name.as_str()));
        }
        all
    }
}

/// The same for columns with the same numbers, or with texts that make the same groups.
fn fingerprint(column: &Column) -> u64 {
    let (mut groups, mut hasher) = (IndexSet::new(), DefaultHasher::new());
    for cell in (0..column.len()).map(|row| column.get(row)) {
        let group = cell.text().map(|text| groups.insert_full(text.to_owned()).0);
        (group, cell.number().map(f64::to_bits)).hash(&mut hasher);
    }
    hasher.finish()
}

pub fn count_distinct(column: &Column) -> usize {
    let key = |cell: Value| (cell.text().map(String::from), cell.number().map(f64::to_bits));
    (0..column.len()).map(|row| key(column.get(row))).collect::<HashSet<_>>().len()
}

/// Sorts the columns that the words around some bins name, and that suit them, into those bins.
fn add_bins(table: &Loaded, all: &[Bins], built: &mut Built) {
    let (mut lexicon, mut names) = (Lexicon::default(), FreshNames::default());
    let columns = Vec::from_iter(
        table.columns().filter(|_| table.table.rows >= FEWEST_SAMPLED && !all.is_empty()),
    );
    columns.iter().for_each(|it| _ = lexicon.add(it.0));
    columns
        .iter()
        .map(|it| it.0)
        .chain(built.columns.values().map(String::as_str))
        .for_each(|it| names.reserve(it));
    for bins in all.iter().take(MOST_BINNED) {
        let mut named = Vec::from_iter(lexicon.mentions(&bins.words, &Aliases::default()));
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        let suits = |(_, column): &(&str, &Column)| {
            bins.suit(&Vec::from_iter((0..column.len()).filter_map(|row| column.get(row).number())))
        };
        for (name, _) in named.iter().take(8).map(|it| columns[it.0]).filter(suits).take(2) {
            for sql in bins.sql(&identifier(name)) {
                built.columns.entry(sql).or_insert_with(|| names.fresh(&format!("{name} group")));
            }
        }
    }
}

fn query(parent: &Loaded, name: &str, sql: &str) -> Section {
    let mut section = Section::new("tables", name);
    section.set("sql", sql).set("missing", "drop").needs.extend(parent.source.section.clone());
    section
}

fn computed(parent: &Loaded, section: Section, engine: &Engine) -> Option<Loaded> {
    engine.load(&[parent], &[&section.into_source()], parent.path_columns.clone(), 1.0)
}

/// With each new column that can be computed, and that varies.
fn widened(
    saved: &Loaded,
    built: &Built,
    engine: &Engine,
    names: &mut FreshNames,
) -> Option<Loaded> {
    let from = &saved.source.relation;
    let varies = |(sql, _): &(&String, &String)| {
        let trial = query(saved, "tried", &format!("select {sql} as x from {from}"));
        computed(saved, trial, engine).is_some_and(|it| {
            it.columns().any(|(_, x)| (1..x.len()).any(|row| x.get(row) != x.get(0)))
        })
    };
    // A window is computed on a copy of the whole table.
    let is_small = saved.table.rows * saved.table.names.len() <= MOST_VISITS / 8;
    let is_affordable = |it: &(&String, &String)| is_small || !it.0.contains(" over ()");
    let tried: Vec<_> = built
        .columns
        .iter()
        .filter(is_affordable)
        .take(MOST_VISITS / saved.table.rows)
        .take(4 * MOST_COLUMNS)
        .collect();
    let mut columns: Vec<(&String, &String)> = tried.into_par_iter().filter(varies).collect();
    columns.truncate(MOST_COLUMNS);
    let columns: Vec<_> =
        columns.into_iter().map(|(sql, name)| (name.clone(), sql.clone())).collect();
    let widening = Widening {
        parent: saved.source.clone(),
        columns: Some(columns).filter(|it| !it.is_empty())?,
    };
    let section = query(saved, &names.fresh(&format!("{from} built")), &widening.sql());
    let section = Section { widening: Some(widening), ..section };
    computed(saved, section, engine)
}

fn samples(
    parent: &Loaded,
    built: &Built,
    (engine, vocabulary): (&Engine, &Vocabulary),
    names: &mut FreshNames,
) -> Vec<Loaded> {
    let subjects =
        parent.columns().filter(|it| is_identifier(it.0)).map(|it| identifier(it.0) + ", ");
    let subjects = subjects.take(3).collect::<String>() + "1 as one";
    let sample = |columns: &str, condition: &str, name: &str| {
        let sql = format!("select {columns} from {} where {condition}", parent.source.relation);
        computed(parent, query(parent, name, &sql), engine)
    };
    let is_printed = |sample: &Loaded| {
        let subjects =
            sample.columns().filter(|it| is_identifier(it.0)).map(|it| count_distinct(it.1));
        [sample.table.rows].into_iter().chain(subjects).any(|size| vocabulary.has_count(size))
    };
    // A single level is a group of the table already.
    let is_compound =
        |it: &(&String, &String)| it.0.split(' ').count() != 3 || !it.0.contains(" = ");
    let tried = built
        .samples
        .iter()
        .filter(is_compound)
        .take((MOST_VISITS / 16 / parent.table.rows).clamp(4, 60));
    let size = |(condition, name)| {
        let rows = sample(&subjects, condition, "tried").filter(is_printed)?.table.rows;
        (FEWEST_SAMPLED..parent.table.rows).contains(&rows).then_some((rows, condition, name))
    };
    let tried: Vec<(&str, &String)> = tried.map(|it| (&**it.0, it.1)).collect();
    let mut printed: Vec<_> = tried.into_par_iter().filter_map(size).collect();
    printed.sort_by_key(|it| std::cmp::Reverse(it.0));
    printed.dedup_by_key(|it| it.0);
    let named = printed.into_iter().take(MOST_SAMPLES);
    named.filter_map(|(_, condition, name)| sample("*", condition, &names.fresh(name))).collect()
}
