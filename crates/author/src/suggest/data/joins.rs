//! Joins that two tables' columns ask for: outputs with their references, a ranking with its
//! judgements, and rows with what a second table knows of them.

use std::collections::HashSet;

use super::derive::{Derived, is_identifier};
use super::frame::Loaded;
use super::quantity::identifier;
use crate::suggest::words::has_word;
use retally_base::column::Column;

/// What a file of references has in its path.
pub const REFERENCES: &str = "ref refs reference references gold target tgt truth";
const MOST_JOINS: usize = 12;
const MOST_ROWS: usize = 300_000;
/// So many tables are tried against each other, and so many keys of each.
const MOST_TABLES: usize = 40;
const MOST_KEYS: usize = 2000;

/// Each join, with the table whose rows it keeps and the table that it adds to them.
pub fn joins<'a>(tables: &[&'a Loaded]) -> Vec<([&'a Loaded; 2], Derived)> {
    let tables = || tables.iter().copied().filter(|it| !it.is_model()).take(MOST_TABLES);
    let pairs = tables().flat_map(|own| tables().map(move |other| (own, other)));
    let join = |(own, other): (&'a Loaded, &'a Loaded)| {
        let [files, others] = [own.files(), other.files()];
        let is_apart = !std::ptr::eq(own, other) && (files.is_none() || files != others);
        let join =
            || rankings(own, other).or_else(|| texts(own, other)).or_else(|| by_key(own, other));
        Some(([own, other], is_apart.then(join).flatten()?))
    };
    pairs.filter_map(join).take(MOST_JOINS).collect()
}

fn has(table: &Loaded, columns: &[&str]) -> bool {
    columns.iter().all(|column| table.has_column(column))
}

/// The columns of a table's paths, each followed by a comma.
fn path_columns(table: &Loaded, alias: &str) -> String {
    table.path_columns.iter().map(|column| format!("{alias}.{}, ", identifier(column))).collect()
}

/// One row for each query, as trec_eval sees it.
fn rankings(run: &Loaded, truth: &Loaded) -> Option<Derived> {
    let is_pair =
        has(run, &["query", "doc", "score"]) && has(truth, &["query", "doc", "relevance"]);
    let (paths, from, qrels) =
        (path_columns(run, "r"), &run.source.relation, &truth.source.relation);
    let sql = format!(
        "select * from (\n  select {paths}r.query, list(coalesce(t.relevance, 0) order by r.score desc, \
         cast(r.doc as text) desc) as gains\n  from {from} r left join {qrels} t on t.query = r.query and \
         t.doc = r.doc group by {paths}r.query\n) join (\n  select query, list(relevance order by relevance) \
         as judged from {qrels} group by query\n) using (query)"
    );
    (is_pair && truth.path_columns.is_empty()).then(|| Derived::new("queries", sql))
}

fn texts(outputs: &Loaded, references: &Loaded) -> Option<Derived> {
    let is_reference = |table: &Loaded| {
        table.path_columns.is_empty()
            && has_word(table.files().map_or(&table.source.relation, |it| it.0), REFERENCES)
    };
    let last_line =
        |table: &Loaded| column(table, "line")?.get(table.table.rows.checked_sub(1)?).number();
    let are_lines = has(outputs, &["line", "text"]) && has(references, &["line", "text"]);
    let is_pair = are_lines
        && is_reference(references)
        && !is_reference(outputs)
        && last_line(outputs) == last_line(references);
    is_pair.then(|| Derived::new(
        "pairs",
        format!(
            "select {}h.text as hypothesis, r.text as reference from {} h join {} r using (line)",
            path_columns(outputs, "h"),
            outputs.source.relation,
            references.source.relation
        ),
    ))
}

fn column<'a>(table: &'a Loaded, name: &str) -> Option<&'a Column> {
    table.columns().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, column)| column)
}

/// On an identifier of which the other table has each value once.
fn by_key(own: &Loaded, other: &Loaded) -> Option<Derived> {
    let rows = other.table.rows;
    let is_key = |(name, keys): &(&str, &Column)| {
        let Some(wanted) = column(own, name).filter(|it| !it.missing.contains(&true)) else {
            return false;
        };
        let spelled = |column: &Column, row: usize| format!("{:?}", column.get(row));
        let known: HashSet<String> = (0..rows).map(|row| spelled(keys, row)).collect();
        let sample = (0..own.table.rows).step_by(own.table.rows.div_ceil(MOST_KEYS));
        known.len() == rows
            && 10 * sample.clone().filter(|&row| !known.contains(&spelled(wanted, row))).count()
                < sample.len()
    };
    // Of two tables of one length, either could come first.
    let is_longer = (own.table.rows, &own.source.relation) > (rows, &other.source.relation);
    let mut keys = other
        .columns()
        .filter(|it| is_longer && rows >= 10 && own.table.rows <= MOST_ROWS && is_identifier(it.0));
    let key = identifier(keys.find(is_key)?.0);
    let added = other.columns().filter(|(name, _)| !own.has_column(name) && !name.starts_with('_'));
    let added: Vec<String> =
        added.take(24).map(|(name, _)| format!("b.{}", identifier(name))).collect();
    (!added.is_empty()).then(|| {
        Derived::new(
            format!("with {}", other.source.relation),
            format!(
                "select a.*, {} from {} a join {} b using ({key})",
                added.join(", "),
                own.source.relation,
                other.source.relation
            ),
        )
    })
}
