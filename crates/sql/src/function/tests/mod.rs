//! The registry as its callers see it. `tests/differential` compares values with their twins.

mod faults;
mod reference;
mod resampling;
mod values;

use retally_base::column::{Column, Series};

use super::*;

fn reals(values: &[f64]) -> Column {
    values.iter().map(|&value| Value::Real(value)).collect()
}

fn integers(values: &[i64]) -> Column {
    values.iter().map(|&value| Value::Integer(value)).collect()
}

fn texts(values: &str) -> Column {
    values.split(' ').map(text).collect()
}

fn vectors<const WIDTH: usize>(rows: &[[f64; WIDTH]]) -> Column {
    rows.iter().map(|row| vector(row)).collect()
}

fn text(text: &str) -> Value<'_> {
    Value::Text(text.into())
}

fn vector(elements: &[f64]) -> Value<'_> {
    Value::Vector(elements.into())
}

fn aggregate(name: &str) -> &'static Aggregate {
    aggregates().find(|function| function.name == name).unwrap()
}

fn arguments<'a>(data: &'a [Column], rows: &'a [u32], constants: &[Value<'a>]) -> Arguments<'a> {
    let data = data.iter().map(|column| Series { column, rows }).collect();
    Arguments { rows: rows.len(), data, constants: constants.to_vec() }
}

/// An aggregate over whole columns, and the notes that it leaves.
fn noted(name: &str, data: &[Column], constants: &[Value]) -> (Computed, Vec<String>) {
    let (rows, notes): (Vec<u32>, _) = ((0..data[0].len() as u32).collect(), Notes::default());
    ((aggregate(name).compute)(&arguments(data, &rows, constants), &notes), notes.take())
}

fn compute(name: &str, data: &[Column], constants: &[Value]) -> Computed {
    noted(name, data, constants).0
}

fn call(name: &str, values: &[Value]) -> Computed {
    (per_row().find(|function| function.name == name).unwrap().call)(values, &Notes::default())
}

#[test]
fn no_name_is_registered_twice() {
    let mut names = std::collections::BTreeSet::new();
    for name in entries().map(|entry| entry.name) {
        assert!(names.insert(name), "{name}");
    }
}
