//! What goes into a reader, and what comes out.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Bytes that matched their pin.
#[derive(Clone, Debug)]
pub struct File {
    /// The input's path, as messages may show it.
    pub path: String,
    /// Its path inside a folder input, which becomes `_file`.
    pub member: Option<String>,
    pub bytes: Vec<u8>,
    /// Whether messages must not quote its cells.
    pub private: bool,
}

/// Which columns to keep. Names are in ASCII lower case, and those that a file lacks are no fault.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub all: bool,
    pub columns: BTreeSet<String>,
    /// Columns whose cells are wanted as they were printed.
    pub printed: BTreeSet<String>,
}

/// How an input was read, for the report. It quotes no cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub format: String,
    pub rows: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<char>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_row: Option<usize>,
    /// The type of each kept column.
    pub columns: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}
