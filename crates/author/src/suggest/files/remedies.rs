//! Reads an input, and adds the keys that a file as it was saved calls for.

use std::sync::Arc;

use crate::suggest::draft::Section;
use crate::suggest::engine::Engine;
use retally_base::column::Data;
use retally_base::error::{Error, Result};
use retally_base::table::Table;
use retally_sql as sql;

const MOST_MIXED: usize = 24;
const NA_IS_MISSING: &str = "missing = [\"NA\"]";

/// An input with the keys that reading it called for, and its rows.
pub type ReadInput = (Section, Arc<Table>);

/// Whether numbers are missing in a table that also has the text `NA`, as R writes it.
fn is_from_r(table: &Table) -> bool {
    let columns = || table.columns.values().flatten();
    let has_na = |data: &Data| matches!(data, Data::Text { words, .. } if words.iter().any(|word| word == "NA"));
    columns().any(|it| has_na(&it.data)) && columns().any(|it| it.missing.contains(&true))
}

/// A column that mixes numbers and words, such as `1`, `5` and `all`, is unusable until it has a type.
fn with_mixed_as_text((input, table): ReadInput, engine: &Engine) -> ReadInput {
    let is_unusable =
        |name: &&String| table.columns.get(&sql::key(name)).is_some_and(Result::is_err);
    let mixed = Vec::from_iter(table.names.iter().filter(is_unusable).take(MOST_MIXED).cloned());
    if mixed.is_empty() {
        return (input, table);
    }
    let typed = Section { texts: mixed, ..input.clone() };
    engine.read(&typed).map_or((input, table), |table| (typed, table))
}

/// Reads an input, and adds the keys that settle the commonest doubts, each in plain sight.
pub fn read(mut input: Section, engine: &Engine) -> Result<ReadInput> {
    const REMEDIES: [(&str, &str, &str); 6] = [
        ("set `skip_rows = 1`", "skip_rows", "1"),
        ("set `skip_rows = 2`", "skip_rows", "2"),
        ("set `skip_rows = 3`", "skip_rows", "3"),
        ("absent = ", "absent", "\"drop\""),
        ("totals = ", "totals", "\"drop\""),
        (NA_IS_MISSING, "missing", "[\"NA\"]"),
    ];
    loop {
        let read = engine.read(&input);
        let doubts: Vec<String> = match &read {
            Ok(table) => {
                let unusable = table.columns.values().filter_map(|column| column.clone().err());
                let doubts = table.doubts.rows.iter().map(|doubt| doubt.message.clone());
                doubts
                    .chain(unusable)
                    .chain(is_from_r(table).then(|| NA_IS_MISSING.into()))
                    .collect()
            }
            Err(error) => vec![error.to_string()],
        };
        let is_new = |key: &str| input.keys.iter().all(|(own, _)| own != key);
        let remedy = REMEDIES
            .iter()
            .filter(|it| is_new(it.1))
            .find_map(|it| Some((it, doubts.iter().find(|doubt| doubt.contains(it.0))?)));
        let Some(((_, key, value), doubt)) = remedy else {
            let table = read?;
            return match table.doubts.rows.iter().find(|doubt| doubt.column.is_none()) {
                Some(doubt) => Err(Error::does_not_hold(doubt.message.clone())),
                None => Ok(with_mixed_as_text((input, table), engine)),
            };
        };
        if *key != "missing" {
            input.comment = doubt.split(';').next().map(String::from);
        }
        input.set_toml(key, (*value).into());
    }
}
