//! `pin` and `update`: changes to a contract and its write-ups, made by splicing text at spans.
//!
//! - No byte changes but those of a hash, a figure, or a cell's stars or bold.
//! - An update is verified in memory before any of it is written.
//! - The old text is kept, and an interrupted run can be run again.

mod agreement;
mod amendment;
mod figures;
mod files;
mod journal;
mod lines;
mod pass;
mod pins;
mod remedy;
mod strings;
mod units;

use std::path::Path;

use retally_base::error::{Error, Result};
use retally_contract::Contract;
use retally_store::snapshot::Snapshot;
use retally_verify::judge::Status;
use retally_verify::report::{InputStatus, Report};
use retally_verify::{self as verify, Setting, Verified};
use retally_writeup::spliced;

pub use amendment::{Amendment, Change, Left, Revision, Version};
use figures::{Editor, Permission};
use files::EditableFiles;
pub use journal::{Journal, Undone};
pub use lines::FileLine;
use pass::Pass;

/// Moves the pins of the contract at `path` to today's hashes. `outside` names the inputs that may
/// lie outside the contract's root.
pub fn pin(path: &Path, outside: &[String], setting: Setting) -> Result<Amendment> {
    let (original, text, mut amendment) = repinned(path, outside, setting)?;
    amendment.revise_contract(path.into(), &original, &text, Vec::new());
    Ok(amendment)
}

/// Like [`pin`], and rewrites the refuted figures too: those on the lines `at` even if they are in
/// doubt. Also gives the report that `verify` will give once the amendment is written.
pub fn update(
    path: &Path,
    outside: &[String],
    at: &[FileLine],
    journal: &Journal,
    setting: Setting,
) -> Result<(Amendment, Report)> {
    let (original, mut text, mut amendment) = repinned(path, outside, setting)?;
    let (mut contract, mut verified) = verify_amended(path, &original, &text, &amendment, setting)?;
    refuse_errors(&verified.report, "in error", &amendment.left)?;

    let permission = Permission {
        lines: FileLine::resolve(at, path, &verified.report)?,
        unfinished: journal.unfinished_sites()?,
    };
    let mut contract_sites = Vec::new();
    for pass in Pass::ALL {
        let mut checks = verified.report.claims.iter().flat_map(|claim| &claim.figures);
        if !checks.any(|check| check.status == Status::Refuted && Pass::of(check) == pass) {
            continue;
        }
        let files = EditableFiles::new(path, &contract, &verified)?;
        let made = amendment.changes.len();
        let editor = Editor::new(&files, &verified.report, &permission, pass);
        let (splices, sites) = editor.rewrite(&mut amendment);
        contract_sites.extend(sites);
        if amendment.changes.len() > made {
            text = spliced(&text, splices);
            (contract, verified) = verify_amended(path, &original, &text, &amendment, setting)?;
            refuse_errors(&verified.report, "in error once the figures are rewritten", &[])?;
        }
    }
    amendment.revise_contract(path.into(), &original, &text, contract_sites);
    Ok((amendment, verified.report))
}

/// The contract as it is, its text with today's pins, and those changes.
fn repinned(
    path: &Path,
    outside: &[String],
    setting: Setting,
) -> Result<(Contract, String, Amendment)> {
    let snapshot = Snapshot::of_contract(path)?;
    let contract = Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
    let mut amendment = Amendment::default();
    let text = pins::repin(path, &contract, &snapshot, outside, setting, &mut amendment)?;
    Ok((contract, text, amendment))
}

/// Verifies as if the contract had `text`, and the amendment's other files were written.
fn verify_amended(
    path: &Path,
    original: &Contract,
    text: &str,
    amendment: &Amendment,
    setting: Setting,
) -> Result<(Contract, Verified)> {
    let snapshot = Snapshot::of_contract(path)?;
    for file in &amendment.files {
        file.names.iter().for_each(|name| snapshot.assume(name, &file.after.bytes));
    }
    let contract = Contract::parse(&original.source.name, text.as_bytes())?;
    let verified = verify::run(&contract, snapshot, setting)?;
    Ok((contract, verified))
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
