//! What moved between two reports.

mod compare;
mod show;

pub use compare::Difference;
