//! The rows of every file into the finished table, and the account of how it was read.

use std::sync::Arc;

use super::Reading;
use super::block::{self, Block, Rules, Slot};
use super::cells::{Cells, Fault};
use super::lexicon::Kind;
use super::settle::{self, Remarks};
use retally_base::column::{Column, Data};
use retally_base::error::{Error, Result};
use retally_base::table::Table;
use retally_base::text::{suggest, thousands};

/// The rows that one file gave.
pub struct Part {
    pub path: String,
    pub member: Option<String>,
    pub first_row: usize,
    pub reading: Reading,
}

pub fn table(mut block: Block, parts: &[Part]) -> Result<(Table, Reading)> {
    let (rules, rows, weight) = (block.rules, block.rows, block.weight());
    let mut slots = std::mem::take(&mut block.columns);
    drop(block);
    if rows == 0 && slots.is_empty() && rules.wanted.columns.iter().any(|key| key != "_row") {
        let path = rules.path;
        return Err(Error::does_not_hold(format!("{path} has no rows, and so no columns")));
    }
    if parts[0].member.is_some() {
        let cells = rules.wants("_file").then(|| file_names(parts, rules));
        slots.insert("_file".into(), Slot { name: "_file".into(), cells });
    }
    check_types(slots.keys().map(String::as_str), rules, rows)?;
    let numbering = if rules.wants("_row") { rows * size_of::<i64>() } else { 0 };
    rules.budget.reserve((weight + numbering) as u64, rules.path)?;

    let mut table = Table { rows, ..Table::default() };
    let mut reading = merged_reading(parts, rows);
    reading.decimal = rules.options.decimal;
    for (index, (key, Slot { name, cells })) in slots.into_iter().enumerate() {
        if let Some(own) = name.strip_suffix(block::DISPLACED).filter(|own| own.starts_with('_')) {
            reading.notes.push(format!("the file's own column `{own}` is named `{name}`"));
        }
        if let Some(mut cells) = cells {
            cells.skip_to(rows);
            if rules.wanted.printed.contains(&key) {
                let printed = settle::printed(&cells, rules);
                table.printed.extend(printed.map(|printed| (key.clone(), Arc::new(printed))));
            }
            let mut remarks = Remarks::default();
            let column = settle::column(cells, &key, rules, &mut remarks);
            // A delimiter at the end of every line makes no column.
            if name == block::unnamed(index) && column.as_ref().is_ok_and(is_all_missing) {
                continue;
            }
            reading.decimal = reading.decimal.or(remarks.decimal_comma.then_some(','));
            // A private file's names may be its cells, unless the contract has them too.
            if !rules.private || rules.wanted.columns.contains(&key) {
                reading
                    .notes
                    .extend(remarks.notes.iter().map(|note| format!("column `{name}` {note}")));
                reading
                    .columns
                    .insert(name.clone(), column.as_ref().map_or("unusable", kind).into());
            }
            let column = column.map(Arc::new).map_err(|fault| message(&fault, &name, parts, rules));
            table.columns.insert(key, column);
        }
        table.names.push(name);
    }
    table.names.push("_row".into());
    if rules.wants("_row") {
        let numbers = Column::from(Data::Integer((1..=rows as i64).collect()));
        table.columns.insert("_row".into(), Ok(Arc::new(numbers)));
    }
    Ok((table, reading))
}

fn file_names(parts: &[Part], rules: &Rules) -> Cells {
    let mut cells = Cells::new(true);
    for part in parts {
        let name = part.member.as_deref().unwrap_or(&part.path);
        (0..part.reading.rows).for_each(|_| cells.push_text(name, Kind::String, rules));
    }
    cells
}

fn check_types<'a>(keys: impl Iterator<Item = &'a str>, rules: &Rules, rows: usize) -> Result<()> {
    let keys: Vec<&str> = keys.collect();
    // JSON with no rows shows no columns either.
    let unknown = |key: &&String| !keys.contains(&key.as_str()) && rows > 0;
    let Some(key) = rules.options.types.keys().find(unknown) else { return Ok(()) };
    let message = format!("`types` names `{key}`, but {} has no such column", rules.path);
    Err(Error {
        hint: suggest(key, keys).filter(|_| !rules.private),
        ..Error::could_not_run(message)
    })
}

/// The first file's reading stands for all, with a note if another was read differently.
fn merged_reading(parts: &[Part], rows: usize) -> Reading {
    const NOTES_SHOWN: usize = 10;
    let first = &parts[0];
    if first.member.is_none() {
        return first.reading.clone();
    }
    let notes = parts.iter().flat_map(|part| {
        part.reading.notes.iter().map(move |note| format!("{}: {note}", part.path))
    });
    let mut notes: Vec<String> = notes.collect();
    if notes.len() > NOTES_SHOWN {
        let more = notes.split_off(NOTES_SHOWN - 1).len();
        notes.push(format!("{more} more notes on single files are left out"));
    }
    let manner = |part: &Part| Reading { rows, notes: Vec::new(), ..part.reading.clone() };
    if let Some(other) = parts.iter().find(|part| manner(part) != manner(first)) {
        notes.push(format!("{} is laid out differently from {}", other.path, first.path));
    }
    Reading { files: Some(parts.len()), notes, ..manner(first) }
}

fn message(fault: &Fault, name: &str, parts: &[Part], rules: &Rules) -> String {
    let place = fault.row.map(|row| {
        let part = &parts[parts.partition_point(|part| part.first_row <= row) - 1];
        format!("{}, row {}", part.path, thousands((row - part.first_row + 1) as u64))
    });
    format!("{}: column `{name}` {}", place.as_deref().unwrap_or(rules.path), fault.cause)
}

fn is_all_missing(column: &Column) -> bool {
    (0..column.len()).all(|row| column.is_missing(row))
}

fn kind(column: &Column) -> &'static str {
    match column.data {
        Data::Integer(_) => "integer",
        Data::Real(_) => "real",
        Data::Text { .. } | Data::Mixed(_) => "text",
        Data::Vector(_) => "vector",
    }
}
