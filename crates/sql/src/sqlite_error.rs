//! Reads SQLite's errors.

use rusqlite::ErrorCode;

pub fn is_out_of_memory(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::OutOfMemory)
}

/// SQLite's own words, without the printed query that `rusqlite` adds.
pub fn cause(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. }
        | rusqlite::Error::SqliteFailure(_, Some(msg)) => msg.clone(),
        _ => error.to_string(),
    }
}

/// The cause without any cell. SQLite puts the offending value after a colon or in quotes.
pub fn without_cells(error: &rusqlite::Error) -> String {
    cause(error).split([':', '\'', '"']).next().unwrap_or_default().trim().to_string()
}
