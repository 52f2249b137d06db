//! What a caller chooses about a run.

use std::path::PathBuf;

use retally_base::limits::Budget;
use retally_base::progress::{Progress, Silent};

/// What a caller chooses about a run: where inputs are, the limits, and who hears of progress.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Inputs to read from another path than the contract's, by name.
    pub overrides: &'a [(String, PathBuf)],
    /// The limits on memory and on SQL's steps.
    pub budget: &'a Budget,
    /// Is told how far long work has got.
    pub progress: &'a dyn Progress,
}

impl<'a> Setting<'a> {
    /// Reads every input where the contract says, and shows no progress.
    pub fn new(budget: &'a Budget) -> Self {
        Self { overrides: &[], budget, progress: &Silent }
    }
}
