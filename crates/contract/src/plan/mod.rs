//! The one graph of inputs, tables and claims: order, cycles, and the columns in use.

mod graph;
mod lineage;
mod usage;

pub use graph::{Plan, query_reads};
pub use usage::Usage;
