//! The inputs that hold an author's results.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::evaluate::Halt;
use retally_base::table::Table;

/// The inputs that `reported` and its kin point into, by name.
#[derive(Debug, Default)]
pub struct References {
    pub documents: IndexMap<String, Result<Json, Halt>>,
    pub published: IndexMap<String, Result<Published, Halt>>,
    /// Those whose cells no report may hold.
    pub private: BTreeSet<String>,
}

/// A table of results, with its `printed` cells and the `by` columns of the claims that cite it.
#[derive(Debug)]
pub struct Published {
    pub table: Table,
    /// The decimal mark that it was read with, if its format has one.
    pub decimal: Option<char>,
}

/// One of the documents or tables, or why it cannot be had.
pub fn loaded<'a, T>(
    all: &'a IndexMap<String, Result<T, Halt>>,
    input: &str,
) -> Result<&'a T, Halt> {
    let found = all.get(input).ok_or_else(|| Halt::Error(format!("`{input}` was not read")))?;
    found.as_ref().map_err(Halt::clone)
}
