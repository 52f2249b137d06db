//! Values, columns, tables, hashes, errors, limits and safe text.

pub mod column;
pub mod decode;
pub mod digest;
pub mod doubts;
pub mod error;
pub mod files;
pub mod limits;
pub mod lines;
pub mod progress;
pub mod table;
pub mod text;
pub mod value;
