//! `init`.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use serde_json::json;

use super::progress::Stderr;
use super::{Exit, Global, console};
use retally_author::suggest::{self, Finding, Outcome, Suggestion};
use retally_base::error::{Error, Result};
use retally_base::text::{counted, printable};
use retally_store::durable::Destination;

const CONTRACT: &str = "retally.toml";

/// Start retally.toml from data files and write-ups, with a claim for each figure that it can explain
#[derive(clap::Args)]
#[command(after_help = "Example:\n  retally init results.csv paper.pdf")]
pub struct Init {
    /// Data files and write-ups, told apart by their extensions
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The write-ups print 1,25 for 1.25
    #[arg(long)]
    decimal_comma: bool,
}

impl Init {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let path = Path::new(CONTRACT);
        if path.symlink_metadata().is_ok() {
            return Err(Error::could_not_run(format!("{CONTRACT} is already there")).hint(
                "`init` never overwrites a contract: move it aside, or work in another folder",
            ));
        }
        let decimal = if self.decimal_comma { ',' } else { '.' };
        let suggestion = suggest::suggest(path, &self.files, decimal, &global.budget(), &Stderr)?;
        Destination::vacant(path)?.write(suggestion.contract.as_bytes())?;
        let Suggestion { inputs, writeups, figures, .. } = &suggestion;
        match global.json {
            true => console::json(
                &json!({ "contract": CONTRACT, "inputs": inputs, "writeups": writeups, "figures": figures }),
            )?,
            false => console::print(&summary(&suggestion))?,
        }
        Ok(Exit::Holds)
    }
}

fn summary(Suggestion { inputs, writeups, figures, .. }: &Suggestion) -> String {
    let with =
        |outcome| figures.iter().filter(move |finding: &&Finding| finding.outcome == outcome);
    let alert = Style::new().bold().fg_color(Some(AnsiColor::Red.into()));
    let mut text = String::new();
    for (finding, claim) in
        with(Outcome::NearMiss).filter_map(|finding| Some((finding, finding.claim.as_ref()?)))
    {
        let miss = format!(
            "{} says {}, but {} is {}",
            finding.place(),
            finding.text,
            claim.describe(),
            claim.prints_as
        );
        text += &format!("{alert}near miss:{alert:#} {}\n", printable(&miss));
    }
    let found = with(Outcome::Found).count();
    text += &format!(
        "Wrote {CONTRACT}: {} pinned, {} in {}.\n",
        counted(inputs.len(), "input"),
        counted(figures.len(), "figure"),
        counted(writeups.len(), "write-up")
    );
    text + &match figures.len() - found {
        _ if figures.is_empty() => "Add claims to it, then run `retally verify`.\n".into(),
        stubs if found == 0 => format!(
            "No claim was found. Fill in the {}, then run `retally verify`.\n",
            counted(stubs, "commented stub")
        ),
        stubs => format!(
            "{} to review, and {} to fill in.\nRemove `review = true` from each claim that you agree with, then run `retally verify`.\n",
            counted(found, "claim"),
            counted(stubs, "commented stub")
        ),
    }
}
