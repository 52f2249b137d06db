//! Recomputes every number in a write-up from pinned data, and signs what it found.
//!
//! The stable interface is the command line and the files that it reads and writes, so the
//! library exports only its entry point. `docs/architecture.md` maps the modules.

mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

pub use cli::run;
