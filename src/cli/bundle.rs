//! `bundle`, and what `verify` adds when it is given one.

use std::path::PathBuf;

use indicatif::HumanBytes;
use serde_json::json;

use super::progress::Stderr;
use super::verify::{Kept, Source};
use super::{Exit, Global, console};
use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Result};
use retally_base::text::counted;
use retally_report::bundle;
use retally_verify::judge::Verdict;
use retally_verify::report::{InputStatus, Report};

/// Pack a contract, its write-ups and its inputs into one archive for a checker
#[derive(clap::Args)]
#[command(after_help = "\
Private inputs are left out. The checker runs `retally verify FILE.zip`.")]
pub struct Bundle {
    #[command(flatten)]
    source: Source,
    /// The archive to write
    #[arg(long, short, value_name = "FILE.zip")]
    output: PathBuf,
}

impl Bundle {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let (path, name) = (&self.output, self.output.display());
        // Refused before the work, which may be long.
        bundle::destination(path)?;
        let Kept { report, store, .. } = self.source.verify(global, std::slice::from_ref(path))?;
        demand_whole(&report)?;
        let files = bundle::write(path, &store, &report, &Stderr)?;
        if report.verdict != Verdict::Confirmed {
            console::warn(&format!(
                "the verdict is {}: {}",
                report.verdict,
                report.reasons.join("; ")
            ));
        }
        let (bytes, sha256) = (path.metadata().cannot("read", path)?.len(), Sha256::of_file(path)?);
        let left_out: Vec<&str> = report
            .inputs
            .iter()
            .filter(|(_, input)| input.private)
            .map(|(name, _)| name.as_str())
            .collect();
        if global.json {
            console::json(&json!({
                "bundle": name.to_string(), "sha256": sha256, "bytes": bytes, "files": files,
                "left_out": left_out, "verdict": report.verdict, "snapshot": report.snapshot,
                "results_digest": report.results_digest,
            }))?;
            return Ok(Exit::Holds);
        }
        console::line(&format!(
            "Wrote {name}: {}, {}.",
            counted(files, "file"),
            HumanBytes(bytes)
        ))?;
        console::line(&format!("  sha256   {sha256}"))?;
        if !left_out.is_empty() {
            console::line(&format!("  private  {}: left out", left_out.join(", ")))?;
        }
        console::line(&format!("A checker runs: retally verify {name}"))?;
        Ok(Exit::Holds)
    }
}

/// Refuses if a file is absent or changed, since no checker could verify that bundle.
fn demand_whole(report: &Report) -> Result<()> {
    let inputs = report.inputs.iter().filter_map(|(name, input)| match input.status {
        InputStatus::Ok => None,
        InputStatus::Absent if input.private => None,
        _ => Some(format!("input `{name}`: {}", input.message.as_deref().unwrap_or_default())),
    });
    let writeups = report.writeups.iter().filter_map(|(path, writeup)| {
        Some(format!("write-up {path}: {}", writeup.message.as_ref()?))
    });
    let registration = report.registration.iter().filter_map(|registration| {
        Some(format!("registration {}: {}", registration.path, registration.message.as_ref()?))
    });
    let faults: Vec<String> = inputs.chain(writeups).chain(registration).collect();
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Error::does_not_hold(format!("nothing was bundled\n{}", faults.join("\n")))),
    }
}

/// Tells a checker whether their results are those of the author's report in the bundle.
pub(super) fn compare(authors: &Report, own: &Report) {
    let own = own.clone().counterpart(authors);
    let was_held =
        |name: &&String| authors.inputs.get(*name).is_some_and(|i| i.status == InputStatus::Ok);
    let absent =
        own.inputs.iter().filter(|(_, input)| input.private && input.status == InputStatus::Absent);
    let flags: Vec<String> = absent
        .map(|(name, _)| name)
        .filter(was_held)
        .map(|name| format!("--input {name}=PATH"))
        .collect();
    if (&authors.snapshot, authors.results_digest) == (&own.snapshot, own.results_digest) {
        console::note("Your results digest is the same as the author's.");
    } else if authors.snapshot != own.snapshot {
        console::warn("the author's report in this bundle is about other files than these");
    } else if flags.is_empty() {
        console::warn(
            "your results differ from the author's; unzip their report.json, and use `retally diff`",
        );
    } else {
        console::note(&format!(
            "The author had private inputs. If you have them too, add {}",
            flags.join(" ")
        ));
    }
}
