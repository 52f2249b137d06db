//! `pin` and `update`: changes to a contract and its write-ups, made by splicing text at spans.
//!
//! - No byte outside a hash or a figure changes.
//! - An update is verified in memory before any of it is written.
//! - Each file is replaced whole and the contract last, so an interrupted run can be run again.

mod figures;
mod pins;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use retally_base::digest::Sha256;
use retally_base::error::{Error, Result};
use retally_contract::Contract;
use retally_store::durable::Destination;
use retally_store::snapshot::Snapshot;
use retally_verify::judge::Status;
use retally_verify::report::{InputStatus, Report};
use retally_verify::{self as verify, Setting};
use retally_writeup::Splice;

/// What is to change, and what is not. Nothing is written until [`Amendment::write`].
#[derive(Default)]
pub struct Amendment {
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    /// In the order in which they are written.
    pub files: Vec<Revision>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub place: String,
    /// An input's hash, or a claim and its group.
    pub what: String,
    /// `None` for a pin that was missing.
    pub old: Option<String>,
    pub new: String,
}

/// Something wrong that only a person can put right.
#[derive(Debug, Serialize)]
pub struct Left {
    pub place: String,
    pub what: String,
    pub why: String,
}

/// A file's next text.
pub struct Revision {
    /// Every path by which the contract reaches it.
    pub names: BTreeSet<String>,
    pub before: Arc<str>,
    pub after: String,
    target: PathBuf,
    read_as: Sha256,
    bytes: Vec<u8>,
}

pub fn pin(path: &Path, setting: Setting) -> Result<Amendment> {
    let snapshot = Snapshot::of_contract(path)?;
    let contract = Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
    let mut amendment = Amendment::default();
    let text = pins::repin(path, &contract, &snapshot, setting, &mut amendment)?;
    amendment.revise_contract(path, &contract, text);
    Ok(amendment)
}

/// Also gives the report that `verify` will give once the amendment is written.
pub fn update(path: &Path, setting: Setting) -> Result<(Amendment, Report)> {
    let snapshot = Snapshot::of_contract(path)?;
    let root = snapshot.root().expect("the contract is on the disk").clone();
    let name = snapshot.contract_name().to_string();
    let original = Contract::parse(&name, snapshot.contract_bytes())?;
    let mut amendment = Amendment::default();
    let text = pins::repin(path, &original, &snapshot, setting, &mut amendment)?;
    let pinned = Contract::parse(&name, text.as_bytes())?;
    let verified = verify::run(&pinned, snapshot, setting)?;
    refuse_errors(&verified.report, "in error", &amendment.left)?;

    let pins_moved = amendment.changes.len();
    let text = figures::rewrite(&pinned, &verified, &root, &mut amendment)?;
    let mut report = verified.report;
    if amendment.changes.len() > pins_moved {
        let snapshot = Snapshot::of_contract(path)?;
        for file in &amendment.files {
            file.names.iter().for_each(|name| snapshot.assume(name, &file.bytes));
        }
        report = verify::run(&Contract::parse(&name, text.as_bytes())?, snapshot, setting)?.report;
        refuse_errors(&report, "in error once the figures are rewritten", &[])?;
    }
    amendment.revise_contract(path, &original, text);
    Ok((amendment, report))
}

fn refuse_errors(report: &Report, state: &str, left: &[Left]) -> Result<()> {
    const SHOWN: usize = 10;
    let errors = || report.claims.iter().filter(|claim| claim.status == Status::Error);
    let subject = match errors().count() {
        0 => return Ok(()),
        1 => "a claim is".to_string(),
        count => format!("{count} claims are"),
    };
    let mut lines = vec![format!("nothing was written, because {subject} {state}")];
    lines.extend(errors().take(SHOWN).map(|claim| {
        format!("{}: {}", figures::label(claim), claim.message.as_deref().unwrap_or_default())
    }));
    let unheld = report.inputs.iter().filter(|(_, input)| input.status == InputStatus::Changed);
    lines.extend(
        unheld.filter_map(|(name, input)| {
            Some(format!("input `{name}`: {}", input.message.as_ref()?))
        }),
    );
    lines.extend(left.iter().map(|left| format!("{}: {}", left.what, left.why)));
    Err(Error::does_not_hold(lines.join("\n"))
        .hint("mend what is in error, and run `retally update` again"))
}

impl Amendment {
    /// Refuses if a file was edited while the claims were being recomputed.
    pub fn write(&self) -> Result<()> {
        let mut drafts = Vec::new();
        for file in &self.files {
            let destination = Destination::editing(&file.target, file.read_as)?;
            let draft = destination.draft_of(&file.bytes)?;
            drafts.push((destination, draft));
        }
        Destination::publish_all(drafts)
    }

    fn revise_contract(&mut self, path: &Path, original: &Contract, after: String) {
        let before = original.source.text.clone();
        if *before != after {
            let (names, read_as) =
                ([original.source.name.clone()].into(), Sha256::of(before.as_bytes()));
            let (target, bytes) = (path.into(), after.clone().into());
            self.files.push(Revision { names, before, after, target, read_as, bytes });
        }
    }
}

impl Revision {
    pub fn name(&self) -> &str {
        self.names.first().expect("a file is reached by some path")
    }
}

/// Replaces what a TOML string holds, and keeps its kind of quotation marks.
fn within_quotes(text: &str, string: &Range<usize>, new: String) -> Splice {
    let written = &text[string.clone()];
    let marks = written.len() - written.trim_start_matches(['"', '\'']).len();
    let is_escaped = written.starts_with('"') && new.contains('\\');
    let text = if is_escaped { new.replace('\\', r"\\") } else { new };
    Splice { span: string.start + marks..string.end - marks, text }
}
