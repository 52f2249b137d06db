//! Copies a table into SQLite. Joins of virtual tables would be quadratic.

use rusqlite::Connection;

use super::cell::Cell;
use super::session::Session;
use crate::{Query, quoted};
use retally_base::column::{Column, Data};
use retally_base::table::Table;
use retally_base::value::Value;

/// Inserting many rows with one statement saves most of the cost of running it.
const CELLS_PER_INSERT: usize = 512;

enum Source<'a> {
    Column(&'a Column),
    /// The same in every row.
    Constant(Cell<'static>),
}

pub fn load(
    connection: &Connection,
    session: &Session,
    name: &str,
    table: &Table,
    query: &Query,
) -> rusqlite::Result<()> {
    let (mut keys, mut names, mut sources) = (Vec::new(), Vec::new(), Vec::new());
    for name in &table.names {
        let key = crate::key(name);
        let is_read = (query.reads_all || query.names.contains(&key)) && !keys.contains(&key);
        sources.push(match table.columns.get(&key).filter(|_| is_read) {
            Some(Ok(column)) => Source::Column(column),
            Some(Err(cause)) => Source::Constant(session.unusable(cause)?),
            None => continue,
        });
        names.push(quoted(name.trim()));
        keys.push(key);
    }
    if sources.is_empty() {
        names.push(quoted(" no columns "));
        sources.push(Source::Constant(Cell::Plain(Value::Null)));
    }
    // Declared types would convert values, and make `i = '1'` true.
    let target = quoted(name);
    connection.execute_batch(&format!("begin; create table {target} ({})", names.join(", ")))?;
    let batch = (CELLS_PER_INSERT / sources.len()).clamp(1, table.rows.max(1));
    let whole_batches = table.rows - table.rows % batch;
    for (rows, at_once) in [(0..whole_batches, batch), (whole_batches..table.rows, 1)] {
        let tuple = format!("({})", vec!["?"; sources.len()].join(","));
        let tuples = vec![tuple.as_str(); at_once].join(",");
        let mut insert = connection.prepare(&format!("insert into {target} values {tuples}"))?;
        for first in rows.step_by(at_once) {
            let cells = (first..first + at_once)
                .flat_map(|row| sources.iter().map(move |source| (row, source)));
            for (index, (row, source)) in cells.enumerate() {
                insert.raw_bind_parameter(index + 1, cell(session, source, row)?)?;
            }
            insert.raw_execute()?;
        }
    }
    for key in keys.iter().filter(|key| query.lookup_keys.contains(*key)) {
        // A partial index serves lookups alone. A whole one could reorder a plain scan.
        let (index, column) = (quoted(&format!(" {name} by {key} ")), quoted(key));
        connection.execute_batch(&format!(
            "create index {index} on {target} ({column}) where {column} is not null"
        ))?;
    }
    connection.execute_batch("commit")
}

fn cell<'a>(session: &Session, source: &Source<'a>, row: usize) -> rusqlite::Result<Cell<'a>> {
    match source {
        Source::Constant(cell) => Ok(cell.clone()),
        Source::Column(column) => match &column.data {
            Data::Vector(vectors) if !column.is_missing(row) => session.vector(vectors, row),
            _ => match column.get(row) {
                vector @ Value::Vector(_) => session.result(vector),
                plain => Ok(Cell::Plain(plain)),
            },
        },
    }
}
