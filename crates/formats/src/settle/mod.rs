//! The one place that decides a column's type, for every format.
//!
//! A column is numbers if all its cells are, text if at most half are, and otherwise unusable.
//! `types`, `missing`, `decimal` and `dates` settle what the cells leave open.

mod dates;
mod numbers;
mod words;

use std::sync::Arc;

use super::block::Rules;
use super::cells::{Cells, Fault, Store};
use super::context::quote;
use super::lexicon::Kind;
use super::number;
use crate::ColumnType;
use retally_base::column::{Column, Data};
use retally_base::value::Value;
use words::Worded;

/// What the report should say of how a column was read.
#[derive(Default)]
pub struct Remarks {
    pub decimal_comma: bool,
    /// Each completes "column `name` …".
    pub notes: Vec<&'static str>,
}

pub fn column(
    mut cells: Cells,
    key: &str,
    rules: &Rules,
    remarks: &mut Remarks,
) -> Result<Column, Fault> {
    cells.close_lists();
    let declared = rules.options.types.get(key).copied();
    let Cells { store, mut missing, rows, .. } = cells;
    if !missing.is_empty() {
        missing.resize(rows, false);
    }
    let whole = |cause: &str| Err(Fault { row: None, cause: cause.into() });
    let mut column = match store {
        Store::Integers(integers) => Column { data: Data::Integer(integers), missing },
        Store::Reals(reals) => Column { data: Data::Real(reals), missing },
        Store::Words(lexicon) => {
            Worded { lexicon, missing, key, rules }.settle(declared, remarks)?
        }
        Store::Vectors(_) if declared.is_some() => {
            return whole("holds vectors, which take no type; remove it from `types`");
        }
        Store::Vectors(stack) => Column { data: Data::Vector(Arc::new(stack)), missing },
        Store::Faulty(fault) => return Err(fault),
        Store::Lists(_) | Store::Spoiled => unreachable!("lists are closed and spoilage is reread"),
    };
    hide_sentinels(&mut column, rules);
    if !column.missing.contains(&true) {
        column.missing = Vec::new();
    }
    convert(column, declared, rules)
}

/// Each cell's own text, or its number in a format that holds no text.
pub fn printed(cells: &Cells, rules: &Rules) -> Option<Column> {
    let Store::Words(lexicon) = &cells.store else { return None };
    let cell = |(row, &code): (usize, &u32)| {
        if cells.missing.get(row) == Some(&true) {
            return Value::Null;
        }
        let word = lexicon.words.get(code);
        match (lexicon.kinds[code as usize], number::plain(word)) {
            _ if number::means_missing(word) || rules.declares_missing(word) => Value::Null,
            (Kind::Native, Some(number)) => number.value(),
            _ => Value::Text(word.into()),
        }
    };
    Some(lexicon.codes.iter().enumerate().map(cell).collect())
}

/// A number in `missing`, such as -999, stands for its value however the file spells it.
fn hide_sentinels(column: &mut Column, rules: &Rules) {
    if !matches!(column.data, Data::Integer(_) | Data::Real(_)) {
        return;
    }
    for sentinel in rules.options.missing.iter().filter_map(|text| number::plain(text)) {
        let hidden =
            |row| column.is_missing(row) || column.get(row).order(&sentinel.value()).is_eq();
        column.missing = (0..column.len()).map(hidden).collect();
    }
}

fn convert(column: Column, declared: Option<ColumnType>, rules: &Rules) -> Result<Column, Fault> {
    let Column { data, missing } = column;
    let data = match (data, declared) {
        (Data::Integer(integers), Some(ColumnType::Real)) => {
            Data::Real(integers.into_iter().map(|integer| integer as f64).collect())
        }
        (Data::Real(reals), Some(ColumnType::Integer)) => {
            let is_whole = |real: f64| real.fract() == 0.0 && real.abs() < 2f64.powi(53);
            let at_fault = |&row: &usize| !is_whole(reals[row]) && missing.get(row) != Some(&true);
            if let Some(row) = (0..reals.len()).find(at_fault) {
                let cell = quote(&format!("{:?}", reals[row]), rules.private);
                let cause =
                    format!("is `integer` in `types`, but this cell{cell} is no exact integer");
                return Err(Fault { row: Some(row), cause });
            }
            Data::Integer(reals.into_iter().map(|real| real as i64).collect())
        }
        (data, _) => data,
    };
    Ok(Column { data, missing })
}
