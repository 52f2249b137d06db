//! A contract's say in how bytes become a table.

use std::collections::BTreeMap;

use serde::Serialize;

/// Everything that decides which table the bytes make. `None` leaves it to be detected.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ReadOptions {
    pub format: Option<Format>,
    /// A glob, known to compile.
    pub files: Option<String>,
    pub pointer: Option<String>,
    pub delimiter: Option<char>,
    pub decimal: Option<char>,
    /// The header's line, or row of the sheet, from 1.
    pub header_row: Option<usize>,
    pub sheet: Option<String>,
    pub columns: Option<Vec<String>>,
    pub quoting: Option<bool>,
    /// A label that `encoding_rs` knows.
    pub encoding: Option<String>,
    /// `"dmy"` or `"mdy"`, for dates such as 03/04/2026.
    pub dates: Option<String>,
    pub missing: Vec<String>,
    /// By lower-case name.
    pub types: BTreeMap<String, ColumnType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Json,
    Jsonl,
    Parquet,
    Npy,
    Npz,
    Safetensors,
    Xlsx,
}

impl Format {
    pub const NAMES: &[(&str, Self)] = &[
        ("csv", Self::Csv),
        ("json", Self::Json),
        ("jsonl", Self::Jsonl),
        ("parquet", Self::Parquet),
        ("npy", Self::Npy),
        ("npz", Self::Npz),
        ("safetensors", Self::Safetensors),
        ("xlsx", Self::Xlsx),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    Integer,
    Real,
    Text,
}

impl ColumnType {
    pub const NAMES: &[(&str, Self)] =
        &[("integer", Self::Integer), ("real", Self::Real), ("text", Self::Text)];
}
