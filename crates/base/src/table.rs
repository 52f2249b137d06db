//! Named columns of one length: what a reader or a query gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::column::Column;
use crate::doubts::Doubts;

/// The rows of an input, of a `[tables]` query, or of a claim's results.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub rows: usize,
    /// Every column in order, kept or not, as the file spells it. An input's end with `_row`.
    pub names: Vec<String>,
    /// The kept columns by lower-case name, or why one cannot be used.
    pub columns: BTreeMap<String, Result<Arc<Column>, String>>,
    /// Each cell's own text, or its number in a format that holds no text.
    pub printed: BTreeMap<String, Arc<Column>>,
    /// What the reader could not decide.
    pub doubts: Doubts,
}
