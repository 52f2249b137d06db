//! Runs a table's query in SQLite, and then audits its answer.
//!
//! - Each query gets a fresh in-memory database, with only the columns that it can read.
//! - It writes no file, runs on one thread, and stops at the limits on memory and steps.
//! - No message quotes a cell.

mod collect;
mod connection;
mod functions;
mod load;
mod probes;
mod request;
mod session;

use std::collections::BTreeSet;
use std::sync::Arc;

use rusqlite::{Connection, Statement};

pub use crate::scalar::call_builtin;
pub use request::{Answer, QueryError, Request};

use self::session::Session;
use crate::cell::Cell;
use crate::mistake::Mistake;
use crate::names::{key, quoted};
use crate::sqlite_error;
use crate::translate::{Inputs, translate};
use crate::validate::Reads;

/// Runs a query. It has an answer only if that does not depend on how the data is read.
pub fn run(request: &Request) -> Result<Answer, QueryError> {
    let Request { query, tables, claims, .. } = request;
    let inputs = Inputs { query, tables, claims, met_undefined: false };
    let translation = translate(inputs).map_err(QueryError::Invalid)?;
    let session = Arc::new(Session::new(request));
    let failure = |error| session.failure(error, request);
    let mut connection = connection::open(&session).map_err(failure)?;
    for (name, table) in tables {
        load::load(&connection, &session, name, table, query, &translation.collated)
            .map_err(failure)?;
    }
    let columns_read = connection::confine(&mut connection, &session).map_err(failure)?;
    let mut statement = prepare(&connection, &translation.sql, request).map_err(|error| {
        match session.is_limit(&error) {
            true => failure(error),
            false => QueryError::Invalid(mistake(&error, request)),
        }
    })?;
    refuse_unusable(request, &columns_read.lock().expect("the authorizer does not panic"))?;
    if let Some(refusal) = translation.refusal {
        return Err(QueryError::Data(refusal));
    }
    let table =
        collect::collect(&mut statement, &translation, &session, request).map_err(failure)?;
    let answer = Answer { table, notes: session.notes.take(), bytes: session.bytes() };

    let sql = match session.met_undefined() {
        true => {
            translate(Inputs { met_undefined: true, ..inputs }).map_err(QueryError::Invalid)?.audit
        }
        false => translation.audit,
    };
    sql.map_or(Ok(()), |sql| audit(&connection, &sql, &session, request)).map(|()| answer)
}

fn prepare<'c>(
    connection: &'c Connection,
    sql: &str,
    request: &Request,
) -> rusqlite::Result<Statement<'c>> {
    let mut statement = connection.prepare(sql)?;
    for (name, value) in &request.claims {
        // An audit may not need them all.
        if let Some(index) = statement.parameter_index(&format!(":{name}"))? {
            statement.raw_bind_parameter(index, Cell::Plain(value.value()))?;
        }
    }
    Ok(statement)
}

fn audit(
    connection: &Connection,
    sql: &str,
    session: &Session,
    request: &Request,
) -> Result<(), QueryError> {
    let label = request.label;
    session.start_audit();
    let mut statement = prepare(connection, sql, request).map_err(|error| match session.is_limit(&error) {
        true => session.failure(error, request),
        false => QueryError::Data(format!(
            "{label} cannot be checked for missing values and mixed types ({}); split it into simpler tables",
            sqlite_error::cause(&error)
        )),
    })?;
    let mut rows = statement.raw_query();
    let objection =
        rows.next().and_then(|row| row.map_or(Ok(None), |row| row.get::<_, Option<String>>(0)));
    match objection.map_err(|error| session.failure(error, request))? {
        Some(objection) => Err(QueryError::Data(format!("in {label}, {objection}"))),
        None => Ok(()),
    }
}

fn mistake(error: &rusqlite::Error, request: &Request) -> Mistake {
    let cause = sqlite_error::cause(error);
    let named = |prefix: &str| {
        let name = cause.strip_prefix(prefix)?.split(" - ").next()?;
        Some(name.trim_matches('"').to_string())
    };
    let Some(column) = named("no such column: ").or_else(|| named("cannot join using column "))
    else {
        return Mistake { word: named("ambiguous column name: "), message: cause, hint: None };
    };
    let word = column.rsplit('.').next().unwrap_or_default().to_string();
    let known = request.tables.iter().flat_map(|(_, table)| &table.names).map(String::as_str);
    let hint = match known.clone().find(|name| key(name) == key(&column)) {
        Some(dotted) if dotted.contains('.') => {
            Some(format!("write it in double quotes: {}", quoted(dotted)))
        }
        Some(_) => Some("it is not in every table that it is read from here".into()),
        None => retally_base::text::suggest_or_list(&word, known, request.may_list_columns),
    };
    Mistake { message: format!("there is no column `{column}`"), hint, word: Some(word) }
}

/// A column that could not be read may be copied by a `*`, but must decide nothing.
fn refuse_unusable(request: &Request, read: &BTreeSet<(String, String)>) -> Result<(), QueryError> {
    let Reads { names, join_keys, reads_all, compares_rows, .. } = &**request.query;
    for (name, table) in &request.tables {
        for (column_key, column) in &table.columns {
            let is_named =
                names.contains(column_key) && read.contains(&(key(name), column_key.clone()));
            if let Err(cause) = column
                && (is_named || join_keys.contains(column_key) || *reads_all && *compares_rows)
            {
                return Err(QueryError::Data(cause.clone()));
            }
        }
    }
    Ok(())
}
