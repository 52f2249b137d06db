//! Names of tables and columns, and text, as SQL spells them.

/// How tables and columns are looked up: without regard to ASCII case or surrounding spaces.
pub fn key(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

/// A name as a quoted identifier.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Text as a string literal. SQL cannot hold a NUL, which is left out.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace('\0', ""))
}
