//! Recomputes every number in a write-up from pinned data, and signs what it found.
//!
//! A verification has four steps, and each takes the one before. This verifies the example that
//! `retally demo` writes:
//!
//! ```
//! use retally::{Budget, Project, Setting, Verdict};
//!
//! let budget = Budget::default();
//! let mut project = Project::open("src/cli/demo/retally.toml", Setting::new(&budget))?;
//! let held = project.hold()?; // Every file is read once, and held to its pin.
//! let results = held.evaluate()?; // Every claim is recomputed.
//! let report = results.judge(); // Every reported figure gets a status.
//!
//! assert_eq!(report.verdict, Verdict::Confirmed);
//! assert!(report.claims.iter().any(|claim| claim.name == "gain"));
//! println!("{}", report.json());
//! # Ok::<(), retally::Error>(())
//! ```
//!
//! These steps print nothing and write nothing. [`run`] is the whole command line.
//!
//! SQL is parsed by recursion, so a stranger's contract may need up to [`STACK_BYTES`] of stack on
//! the calling thread, and a sixteenth of that on each of rayon's. [`run`] sees to both.
//!
//! The `retally-…` crates behind this one change freely. `docs/architecture.md` maps them.

mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

pub use cli::{STACK_BYTES, run};
pub use retally_base::error::{Error, Result};
pub use retally_base::limits::Budget;
pub use retally_base::progress::Progress;
pub use retally_contract::Contract;
pub use retally_verify::judge::{Status, Verdict};
pub use retally_verify::report::Report;
pub use retally_verify::{Held, Project, Results, Setting, Survey, Verified};
