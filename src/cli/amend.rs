//! `pin` and `update`.

use serde_json::json;
use similar::TextDiff;

use super::progress::Stderr;
use super::{ContractPath, Exit, Global, console};
use retally_author::amend::{self, Amendment, Change};
use retally_base::error::Result;
use retally_base::text::{counted, printable};
use retally_verify::Setting;
use retally_verify::report::Report;

/// Write today's hashes of the inputs into the contract, keeping its comments and layout
#[derive(clap::Args)]
pub struct Pin {
    #[command(flatten)]
    contract: ContractPath,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Pin {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let setting = Setting { overrides: &[], budget: &global.budget(), progress: &Stderr };
        let amendment = amend::pin(&self.contract.path, setting)?;
        conclude(&amendment, None, self.dry_run, global)?;
        Ok(if amendment.left.is_empty() { Exit::Holds } else { Exit::DoesNotHold })
    }
}

const EXAMPLES: &str = "\
Examples:
  retally update --dry-run
  retally update && git diff

It exits as `verify` will afterwards, so with 1 if anything is left for a person.";

/// After a correction: re-pin, and rewrite each refuted figure in its own style
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Update {
    #[command(flatten)]
    contract: ContractPath,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Exit 0 if the verdict is then partial
    #[arg(long)]
    allow_partial: bool,
}

impl Update {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let setting = Setting { overrides: &[], budget: &global.budget(), progress: &Stderr };
        let (amendment, report) = amend::update(&self.contract.path, setting)?;
        conclude(&amendment, Some(&report), self.dry_run, global)?;
        Ok(super::verify::exit(report.verdict, self.allow_partial))
    }
}

/// Writes the files, or shows how they would change, and says what was done.
fn conclude(
    amendment: &Amendment,
    report: Option<&Report>,
    dry_run: bool,
    global: &Global,
) -> Result<()> {
    if !dry_run {
        amendment.write()?;
    }
    let Amendment { changes, left, files } = amendment;
    if global.json {
        let files: Vec<&str> = files.iter().map(|file| file.name()).collect();
        let (verdict, diff) = (report.map(|report| report.verdict), diff(amendment));
        return console::json(&json!({
            "dry_run": dry_run,
            "changes": changes,
            "left": left,
            "files": files,
            "diff": diff,
            "verdict": verdict,
        }));
    }
    if dry_run {
        let harmless =
            |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n";
        console::print(&diff(amendment).lines().map(harmless).collect::<String>())?;
    } else {
        changes.iter().try_for_each(|change| console::line(&describe(change)))?;
    }
    if !left.is_empty() {
        console::line("Left for a person:")?;
    }
    left.iter().try_for_each(|left| {
        console::line(&format!("  {}: {}: {}", left.place, left.what, left.why))
    })?;
    let extent =
        format!("{} in {}", counted(changes.len(), "change"), counted(files.len(), "file"));
    let done = match (changes.is_empty(), dry_run) {
        (true, _) => "Changed nothing.".to_string(),
        (false, true) => format!("Would make {extent}."),
        (false, false) => format!("Made {extent}."),
    };
    let Some(Report { verdict, reasons, .. }) = report else { return console::line(&done) };
    let reasons =
        if reasons.is_empty() { String::new() } else { format!(": {}", reasons.join("; ")) };
    console::line(&format!(
        "{done} The verdict {} {verdict}{reasons}.",
        if dry_run { "would be" } else { "is" }
    ))
}

fn describe(Change { place, what, old, new }: &Change) -> String {
    let short =
        |text: &str| match text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => format!("{}…", &text[..12]),
            false => text.to_string(),
        };
    format!("{place}: {what}: {} → {}", old.as_deref().map_or("none".into(), short), short(new))
}

fn diff(amendment: &Amendment) -> String {
    let unified = |file: &amend::Revision| {
        let lines = TextDiff::from_lines(&*file.before, file.after.as_str());
        lines.unified_diff().context_radius(1).header(file.name(), file.name()).to_string()
    };
    amendment.files.iter().map(unified).collect()
}
