//! `functions`.

use super::{Exit, Global, console};
use retally_base::error::{Error, Result};
use retally_base::text::suggest;
use retally_sql::function::{Entry, entries};

/// List the statistics that a claim can use, or describe one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  retally functions quantile")]
pub struct Functions {
    /// The function to describe, with its twin in Python
    name: Option<String>,
}

impl Functions {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let mut entries: Vec<Entry> = entries().collect();
        if let Some(name) = &self.name {
            let hint = suggest(name, entries.iter().map(|entry| entry.name)).unwrap_or_default();
            entries.retain(|entry| entry.name.eq_ignore_ascii_case(name));
            if entries.is_empty() {
                let message = format!("`{name}` is not one of retally's own functions");
                return Err(Error::could_not_run(message).hint(hint));
            }
        }
        match self.name {
            _ if global.json => console::json(&entries)?,
            Some(_) => console::print(&description(&entries[0]))?,
            None => console::print(&list(&entries))?,
        }
        Ok(Exit::Holds)
    }
}

fn list(entries: &[Entry]) -> String {
    let family = |family: &[Entry]| {
        let lines = family.iter().map(|entry| format!("  {}\n", entry.signature));
        format!("{}\n{}", family[0].family, lines.collect::<String>())
    };
    entries.chunk_by(|a, b| a.family == b.family).map(family).collect::<Vec<_>>().join("\n")
}

fn description(entry: &Entry) -> String {
    let kind = match (entry.is_aggregate, entry.can_be_resampled) {
        (true, true) => "an aggregate",
        (true, false) => "an aggregate, which cannot have an interval",
        (false, _) => "per row",
    };
    let (title, twin) =
        (format!("{}: {kind}", entry.signature), format!("Twin: {}", entry.manual.twin));
    let parts = [&title, entry.manual.about, entry.manual.hard_cases, entry.conventions, &twin];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}
