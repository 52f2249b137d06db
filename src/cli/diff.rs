//! `diff`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Exit, Global, console};
use retally_base::error::{IoContext, Result};
use retally_report::Difference;
use retally_verify::report::Report;

/// Show what moved between two JSON reports
#[derive(clap::Args)]
#[command(after_help = "Example:\n  retally diff old.json new.json --markdown > erratum.md")]
pub struct Diff {
    /// The earlier report
    old: PathBuf,
    /// The later report
    new: PathBuf,
    /// Print an erratum in Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Exit with 1 if anything moved
    #[arg(long)]
    exit_code: bool,
}

impl Diff {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let difference = Difference::between(&read(&self.old)?, &read(&self.new)?);
        match (global.json, self.markdown) {
            (true, _) => console::json(&difference)?,
            (false, true) => console::print(&difference.markdown())?,
            (false, false) => console::print(&difference.terminal())?,
        }
        Ok(if self.exit_code && !difference.same { Exit::DoesNotHold } else { Exit::Holds })
    }
}

fn read(path: &Path) -> Result<Report> {
    Report::parse(&fs::read(path).cannot("read", path)?, &path.display().to_string())
}
