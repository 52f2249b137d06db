//! Says why an entry's cells were not found, and which `[labels]` would find them.

use std::collections::{BTreeMap, HashMap};

use super::matching::{ReadCell, ReadTable};
use super::results::EntryResults;
use crate::judge::corpus::Corpus;
use crate::judge::stated::unit_of;
use retally_base::text::{nearest, suggest};
use retally_base::value::Scalar;
use retally_writeup::Reading;

/// So many cells are enough to learn a table's names from, and keep the search short.
const SAMPLED_CELLS: usize = 400;
/// The most pairs of a stray cell and an unprinted group whose figures are compared.
const COMPARISONS: usize = 1_000_000;
/// So many names are listed in a message.
const LISTED: usize = 8;

/// A heading that seems to be the printed name of a value.
pub struct LabelGuess {
    pub heading: String,
    /// The line for `[labels]`.
    pub line: String,
}

/// Pairs the headings that name nothing with values that are not printed, by the figures under
/// them or else by their spelling.
pub fn guess_labels(
    results: &EntryResults,
    table: &ReadTable,
    is_printed: &[bool],
) -> Vec<LabelGuess> {
    let unprinted: Vec<usize> = (0..is_printed.len()).filter(|&it| !is_printed[it]).collect();
    let strays = || table.cells.iter().filter(|cell| cell.groups.is_empty()).take(SAMPLED_CELLS);
    let mut votes: BTreeMap<(usize, String), BTreeMap<&str, usize>> = BTreeMap::new();
    let mut totals: HashMap<(usize, &str), usize> = HashMap::new();
    for cell in strays().take(COMPARISONS / unprinted.len().max(1)) {
        let Some(group) = only_group_that_fits(results, cell, &unprinted) else { continue };
        for column in (0..cell.values.len()).filter(|&column| cell.values[column].is_empty()) {
            let value = votes.entry((column, results.keys[group][column].to_string())).or_default();
            for heading in unused_headings(table, cell) {
                *value.entry(heading).or_default() += 1;
                *totals.entry((column, heading)).or_default() += 1;
            }
        }
    }
    // A heading names a value if it is over most of that value's cells, and over few others.
    let mut names: BTreeMap<(usize, String), &str> = BTreeMap::new();
    for ((column, value), headings) in votes {
        let own = headings
            .iter()
            .map(|(heading, count)| (*heading, *count))
            .filter(|&(it, count)| 2 * count > totals[&(column, it)]);
        let most = own.clone().map(|(_, count)| count).max();
        let best: Vec<&str> = own.filter(|it| Some(it.1) == most).map(|it| it.0).collect();
        let name = if let [only] = best[..] { Some(only) } else { nearest(&value, best) };
        names.extend(name.map(|name| ((column, value), name)));
    }
    let mut unused: Vec<&str> = strays().flat_map(|cell| unused_headings(table, cell)).collect();
    unused.sort_unstable();
    unused.dedup();
    unused.retain(|heading| names.values().all(|name| name != heading));
    for (column, value) in unprinted_values(results, table) {
        if let Some(name) = nearest(&value, unused.iter().copied()) {
            unused
                .retain(|heading| *heading != name || names.contains_key(&(column, value.clone())));
            names.entry((column, value)).or_insert(name);
        }
    }
    let guess = |((column, value), heading): ((usize, String), &str)| {
        let known = results.contract.labels.of(results.index.columns[column][&value]);
        let mut names: Vec<toml::Value> = known.iter().map(|it| it.join(" | ").into()).collect();
        names.push(heading.into());
        let names = if known.is_empty() { names.remove(0) } else { names.into() };
        LabelGuess {
            heading: heading.into(),
            line: format!("{} = {names}", toml::Value::from(value)),
        }
    };
    names.into_iter().map(guess).collect()
}

/// The one unprinted group that has a stray cell's first figure, and the values that it names.
fn only_group_that_fits(
    results: &EntryResults,
    cell: &ReadCell,
    unprinted: &[usize],
) -> Option<usize> {
    let name = results.printed.cells[cell.templates[0]].setting.claims.first()?;
    let (hole, (.., reading)) = (results.hole(name), cell.fit.as_ref()?.figures.first()?);
    let Reading::Figure(figure) = reading else { return None };
    let unit = unit_of(hole.claim, figure);
    let fits = |&&group: &&usize| {
        let key = results.keys[group];
        let is_close = |value: f64| (value / unit - figure.value).abs() <= figure.half_unit * 1.001;
        hole.value(key).and_then(Scalar::number).is_some_and(is_close)
            && cell.values.iter().zip(&results.index.columns).zip(key).all(
                |((found, column), own)| {
                    found.is_empty() || found.iter().any(|it| column[it.meaning] == own)
                },
            )
    };
    let mut fitting = unprinted.iter().filter(fits);
    fitting.next().copied().filter(|_| fitting.next().is_none())
}

/// The headings of a cell that name no value.
pub fn unused_headings<'t>(
    table: &'t ReadTable,
    cell: &'t ReadCell,
) -> impl Iterator<Item = &'t str> {
    let used = cell.used_headings();
    let headings = table.headings(cell).zip(0..u64::BITS);
    headings.filter(move |(_, at)| used >> at & 1 == 0).map(|((_, text), _)| text)
}

/// A few of the values that no heading of a table names, with their columns.
fn unprinted_values(results: &EntryResults, table: &ReadTable) -> Vec<(usize, String)> {
    let mut all = Vec::new();
    for (column, values) in results.index.columns.iter().enumerate() {
        let mut is_named = vec![false; values.len()];
        table
            .cells
            .iter()
            .flat_map(|cell| &cell.values[column])
            .for_each(|it| is_named[it.meaning] = true);
        let unnamed = values.keys().zip(is_named).filter(|(_, is_named)| !is_named);
        all.extend(unnamed.take(SAMPLED_CELLS / 4).map(|(value, _)| (column, value.clone())));
    }
    all
}

/// "add under `[labels]`: …", for a message.
pub fn add_labels(lines: &[String]) -> String {
    format!("add under `[labels]`: {}", listed(lines.iter().map(|line| format!("`{line}`"))))
}

/// Why no table is the entry's.
pub fn no_table(corpus: &Corpus, results: &EntryResults) -> String {
    let mut names = Vec::new();
    for listed in corpus.readable() {
        for table in listed.writeup.tables() {
            let spans = [&table.caption, &table.heading, &table.paragraph].into_iter().flatten();
            let texts = spans.map(|span| listed.writeup.excerpt(span.clone()));
            names.extend(
                texts
                    .take(1)
                    .map(|it| it.trim_start_matches(['#', ' ']).chars().take(80).collect()),
            );
            names.extend(table.label.clone());
        }
    }
    let unread = if corpus.is_whole() { "" } else { ", and a write-up could not be read" };
    let Some(phrase) = results.printed.tables.first() else {
        return format!("no write-up has a table{unread}");
    };
    let wanted =
        listed(results.printed.tables.iter().map(|phrase| format!("\"{}\"", phrase.value)));
    let hint = suggest(phrase, names.iter().map(String::as_str)).map(|hint| format!("; {hint}"));
    format!("no table is called {wanted}{unread}{}", hint.unwrap_or_default())
}

/// Why a table has no cell for the entry: the headings that were read, and those that were wanted.
pub fn no_cell(results: &EntryResults, table: &ReadTable) -> String {
    let writeup = table.listed.writeup;
    let place = table.listed.place(writeup.tables()[table.number].span.start);
    let Some(cell) = table.cells.first() else {
        let wanted = results.printed.cells.iter().map(|cell| cell.headings.join(" | "));
        let wanted = listed(wanted.filter(|it| !it.is_empty()).map(|it| format!("\"{it}\"")));
        let found = listed(table.all_headings().iter().map(|it| format!("\"{it}\"")));
        return match (wanted.is_empty(), found.is_empty()) {
            (false, false) => {
                format!("no cell has {wanted} as a heading; the table at {place} has {found}")
            }
            _ => format!("the table at {place} has no cell with a result"),
        };
    };
    let headings = listed(table.headings(cell).map(|(_, text)| format!("\"{text}\"")));
    let lacking = results.printed.by.iter().zip(&results.index.columns).zip(&cell.values);
    let lacking = lacking.filter(|(_, found)| found.is_empty()).map(|((by, values), _)| {
        format!(
            "; none is a `{by}`, which is one of {}",
            listed(values.keys().map(|it| format!("`{it}`")))
        )
    });
    format!(
        "no cell names a group; in the table at {place}, \"{}\" has the headings {headings}{}",
        table.text(cell),
        lacking.collect::<String>()
    )
}

/// The first few of a list.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<String> = items.take(LISTED + 1).collect();
    if shown.len() > LISTED {
        shown[LISTED] = "…".into();
    }
    shown.join(", ")
}
