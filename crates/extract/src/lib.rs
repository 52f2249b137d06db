//! Workers, chunks and consolidation. The only crate that starts a process.
//!
//! - A chunk is skipped only if its receipt ties its bytes to today's run, split, position and rows.
//! - Everything that can refuse a folder is checked before anything in it changes.
//! - Stopping at any moment loses at most the chunks in flight, and leaves no worker behind.

mod arrays;
mod busy;
mod commands;
mod elements;
mod health;
mod job;
mod options;
mod pool;
mod process;
mod provenance;
pub mod receipt;
mod records;
mod reuse;
mod rows;
pub mod slurm;
mod summary;
mod work;
mod worker;
mod writer;

pub use commands::{check, extract};
pub use job::{Job, Site};
pub use options::{Options, Shard};
pub use provenance::{Checked, Provenance, code_digest, provenance};
pub use rows::Split;
pub use summary::{SplitSummary, Summary};
