//! Calls one of SQLite's scalar functions for a claim, with no table loaded.

use std::cell::RefCell;

use foldhash::HashMap;
use retally_base::limits::TEXT_BYTES;
use retally_base::value::Value;
use rusqlite::limits::Limit;
use rusqlite::{Connection, Statement};

use crate::cell::{self, Cell};
use crate::function::{CallError, misuse};
use crate::sqlite_error;

thread_local! {
    /// Each thread's connection and statements. A statement borrows its connection, so that is leaked.
    static PREPARED: RefCell<(Option<&'static Connection>, HashMap<String, Statement<'static>>)> =
        RefCell::default();
}

/// Evaluates checked SQL over `?1`, `?2`, …. No argument is a vector.
pub fn call_builtin(sql: &str, arguments: Vec<Value>) -> Result<Value<'static>, CallError> {
    call(sql, arguments).map_err(|error| match sqlite_error::is_out_of_memory(&error) {
        true => CallError::Limit(
            "SQL needs more than the memory limit, which --max-memory raises".into(),
        ),
        false => misuse(sqlite_error::without_cells(&error)),
    })
}

fn call(sql: &str, arguments: Vec<Value>) -> rusqlite::Result<Value<'static>> {
    PREPARED.with_borrow_mut(|(connection, statements)| {
        if !statements.contains_key(sql) {
            let connection = *connection.insert(connection.map_or_else(connect, Ok)?);
            statements.insert(sql.into(), connection.prepare(&format!("select {sql}"))?);
        }
        let statement = statements.get_mut(sql).expect("it was just prepared");
        let arguments = rusqlite::params_from_iter(arguments.into_iter().map(Cell::Plain));
        statement.query_one(arguments, |row| {
            Ok(cell::plain(row.get_ref(0)?).map_or(Value::Null, Value::into_owned))
        })
    })
}

fn connect() -> rusqlite::Result<&'static Connection> {
    let connection = Connection::open_in_memory()?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, TEXT_BYTES as i32)?;
    Ok(Box::leak(Box::new(connection)))
}
