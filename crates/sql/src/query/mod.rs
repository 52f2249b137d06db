//! SQLite over typed columns.
//!
//! - Each query gets a fresh in-memory database, with only the columns that it can read.
//! - It writes no file, runs on one thread, and stops at the limits on memory and steps.
//! - No message quotes a cell.

mod builtin;
mod cell;
mod functions;
mod load;
mod session;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement};

pub use builtin::call_builtin;

use self::cell::{Cell, Collector};
use self::session::Session;
use crate::Query;
use retally_base::error::Error;
use retally_base::limits::Budget;
use retally_base::table::Table;
use retally_base::value::Scalar;

pub struct Request<'a> {
    /// What messages call the query, as in "table `cohort`".
    pub label: &'a str,
    /// Whether a hint may list the columns. If a private file has no header, they are cells.
    pub may_list_columns: bool,
    pub query: &'a Query,
    /// Each of the query's `tables`, by the name that it uses.
    pub tables: Vec<(&'a str, &'a Table)>,
    /// Each of the query's `claims`.
    pub claims: Vec<(&'a str, &'a Scalar)>,
    pub budget: &'a Budget,
    pub max_steps: u64,
}

pub struct Answer {
    pub table: Table,
    pub notes: Vec<String>,
    /// Roughly what the table holds in memory.
    pub bytes: u64,
}

#[derive(Debug)]
pub enum Failure {
    /// The query is wrong whatever the rows are.
    Invalid(crate::Mistake),
    /// These rows give it no answer.
    Data(String),
    Limit(Error),
}

pub fn run(request: &Request) -> Result<Answer, Failure> {
    let session = Arc::new(Session::new(request));
    let failure = |error| session.failure(error, request);
    let mut connection = session.connect().map_err(failure)?;
    for (name, table) in &request.tables {
        load::load(&connection, &session, name, table, request.query).map_err(failure)?;
    }
    let columns_read = confine(&mut connection, &session).map_err(failure)?;
    let mut statement =
        connection.prepare(&request.query.sql).map_err(|error| match session.is_limit(&error) {
            true => failure(error),
            false => Failure::Invalid(mistake(&error, request)),
        })?;
    refuse_unusable(request, &columns_read.lock().expect("the authorizer does not panic"))?;
    let table = collect(&mut statement, &session, request).map_err(failure)?;
    Ok(Answer { table, notes: session.notes.take(), bytes: session.bytes() })
}

type ColumnsRead = Arc<Mutex<BTreeSet<(String, String)>>>;

/// From here on the connection only reads. The query was checked already: this is the second lock.
fn confine(connection: &mut Connection, session: &Arc<Session>) -> rusqlite::Result<ColumnsRead> {
    const STEPS_BETWEEN_CHECKS: u16 = 1000;
    let columns_read = ColumnsRead::default();
    let (noted, session) = (columns_read.clone(), session.clone());
    connection.authorizer(Some(move |context: AuthContext| match context.action {
        AuthAction::Select | AuthAction::Recursive => Authorization::Allow,
        AuthAction::Function { function_name } if crate::is_allowed(function_name) => {
            Authorization::Allow
        }
        AuthAction::Read { table_name, column_name } if !table_name.starts_with("sqlite_") => {
            let column = (crate::key(table_name), crate::key(column_name));
            noted.lock().expect("the authorizer does not panic").insert(column);
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))?;
    let stop = move || session.step(STEPS_BETWEEN_CHECKS.into()).is_err();
    connection.progress_handler(STEPS_BETWEEN_CHECKS.into(), Some(stop))?;
    Ok(columns_read)
}

fn mistake(error: &rusqlite::Error, request: &Request) -> crate::Mistake {
    let cause = session::cause(error);
    let named = |prefix: &str| {
        let name = cause.strip_prefix(prefix)?.split(" - ").next()?;
        Some(name.trim_matches('"').to_string())
    };
    let Some(column) = named("no such column: ").or_else(|| named("cannot join using column "))
    else {
        return crate::Mistake {
            word: named("ambiguous column name: "),
            message: cause,
            hint: None,
        };
    };
    let word = column.rsplit('.').next().unwrap_or_default().to_string();
    let known = request.tables.iter().flat_map(|(_, table)| &table.names).map(String::as_str);
    let hint = match known.clone().find(|name| crate::key(name) == crate::key(&column)) {
        Some(dotted) if dotted.contains('.') => {
            Some(format!("write it in double quotes: {}", crate::quoted(dotted)))
        }
        Some(_) => Some("it is not in every table that it is read from here".into()),
        None => retally_base::text::suggest_or_list(&word, known, request.may_list_columns),
    };
    crate::Mistake { message: format!("there is no column `{column}`"), hint, word: Some(word) }
}

/// A column that could not be read may ride along under a `*`, but may decide nothing.
fn refuse_unusable(request: &Request, read: &BTreeSet<(String, String)>) -> Result<(), Failure> {
    let Query { names, join_keys, reads_all, compares_rows, .. } = request.query;
    for (name, table) in &request.tables {
        for (key, column) in &table.columns {
            let is_named = names.contains(key) && read.contains(&(crate::key(name), key.clone()));
            if let Err(cause) = column
                && (is_named || join_keys.contains(key) || *reads_all && *compares_rows)
            {
                return Err(Failure::Data(cause.clone()));
            }
        }
    }
    Ok(())
}

fn collect(
    statement: &mut Statement,
    session: &Session,
    request: &Request,
) -> rusqlite::Result<Table> {
    for (name, value) in &request.claims {
        statement.raw_bind_parameter(format!(":{name}").as_str(), Cell::Plain(value.value()))?;
    }
    let names: Vec<String> = statement.column_names().map(String::from).collect();
    let mut collectors: Vec<Collector> = names.iter().map(|_| Collector::default()).collect();
    let (mut rows, mut count) = (statement.raw_query(), 0);
    while let Some(row) = rows.next()? {
        count += 1;
        session.check_rows(count)?;
        for (index, collector) in collectors.iter_mut().enumerate() {
            let cell = session.cell(row.get_ref(index)?)?;
            session.hold(cell.bytes())?;
            collector.push(cell);
        }
    }
    let mut table = Table { rows: count, ..Table::default() };
    for (name, collector) in names.iter().zip(collectors) {
        let column = match table.columns.contains_key(&crate::key(name)) {
            true => Err(format!(
                "{} has two columns called `{name}`; name them apart with `as`",
                request.label
            )),
            false => collector.finish().map(Arc::new),
        };
        table.columns.insert(crate::key(name), column);
    }
    Ok(Table { names, ..table })
}
