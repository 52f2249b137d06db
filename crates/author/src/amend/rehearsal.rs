//! Carries out an update in memory, and verifies each step before it is kept.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use retally_base::error::{Error, Result};
use retally_contract::Contract;
use retally_store::snapshot::Snapshot;
use retally_verify::judge::{Check, Status};
use retally_verify::report::{Claim, InputStatus, Report};
use retally_verify::{Project, Setting, Verified};
use retally_writeup::spliced;

use super::amendment::{Amendment, Left};
use super::figures::{Editor, FigureKey, Permission, label};
use super::files::EditableFiles;
use super::pass::Pass;

/// An amendment so far, and what `verify` would find if it were written.
pub struct Rehearsal<'a> {
    path: &'a Path,
    original: &'a Contract,
    setting: Setting<'a>,
    /// Every change so far. Its files lack the contract, which is `contract`.
    pub amendment: Amendment,
    contract: Contract,
    /// Where each figure that is rewritten in the contract ended.
    contract_sites: Vec<usize>,
    verified: Verified,
}

impl<'a> Rehearsal<'a> {
    /// Verifies as if the contract had `text`, and the amendment's files were written.
    pub fn new(
        path: &'a Path,
        original: &'a Contract,
        setting: Setting<'a>,
        text: String,
        amendment: Amendment,
    ) -> Result<Self> {
        let snapshot = Snapshot::of_contract(path)?;
        for file in &amendment.files {
            file.names.iter().for_each(|name| snapshot.assume(name, &file.after.bytes));
        }
        let contract = Contract::parse(&original.source.name, text.as_bytes())?;
        let mut project = Project::amended(snapshot, contract, setting)?;
        let verified = project.verify()?;
        Ok(Self {
            path,
            original,
            setting,
            amendment,
            contract: project.into_contract(),
            contract_sites: Vec::new(),
            verified,
        })
    }

    pub fn report(&self) -> &Report {
        self.verified.report.for_owner()
    }

    /// Makes a pass. A figure that would still be refuted once it is rewritten is left as it is.
    pub fn after(self, pass: Pass, permission: &Permission) -> Result<Self> {
        if self.refuted(pass).next().is_none() {
            return Ok(self);
        }
        let files = EditableFiles::new(self.path, &self.contract, &self.verified)?;
        let mut misread = HashSet::new();
        loop {
            let mut amendment = self.amendment.clone();
            let editor = Editor::new(&files, self.report(), permission, pass, &misread);
            let (splices, sites) = editor.rewrite(&mut amendment);
            if amendment.changes.len() == self.amendment.changes.len() {
                return Ok(Self { amendment, ..self });
            }
            let text = spliced(&self.contract.source.text, splices);
            let next = Self::new(self.path, self.original, self.setting, text, amendment)?;
            next.refuse_errors("in error once the figures are rewritten", &[])?;
            let failed = next.rewritten_in_vain(&self.amendment, pass);
            if failed.is_empty() {
                return Ok(Self { contract_sites: [self.contract_sites, sites].concat(), ..next });
            }
            misread.extend(failed);
        }
    }

    /// The whole amendment, and the report that follows from it.
    pub fn finish(mut self) -> (Amendment, Report) {
        let text = &self.contract.source.text;
        self.amendment.revise_contract(self.path.into(), self.original, text, self.contract_sites);
        (self.amendment, self.verified.report)
    }

    fn refuted(&self, pass: Pass) -> impl Iterator<Item = (&Claim, &Check)> {
        let claims = self.report().claims.iter();
        let checks = claims.flat_map(|claim| claim.figures.iter().map(move |check| (claim, check)));
        checks.filter(move |(_, check)| check.status == Status::Refuted && Pass::of(check) == pass)
    }

    /// The places that were changed since `earlier`, and have more refuted figures than were left.
    fn rewritten_in_vain(&self, earlier: &Amendment, pass: Pass) -> Vec<FigureKey> {
        let mut unexplained = HashMap::<FigureKey, isize>::new();
        for (claim, check) in self.refuted(pass) {
            *unexplained.entry((check.place.to_string(), label(claim))).or_default() += 1;
        }
        for Left { place, what, .. } in &self.amendment.left[earlier.left.len()..] {
            *unexplained.entry((place.clone(), what.clone())).or_default() -= 1;
        }
        let changes = self.amendment.changes[earlier.changes.len()..].iter();
        let keys = changes.map(|change| (change.place.clone(), change.what.clone()));
        keys.filter(|key| unexplained.get(key).is_some_and(|&count| count > 0)).collect()
    }

    /// Fails if a claim is in error. `left` may say why.
    pub fn refuse_errors(&self, state: &str, left: &[Left]) -> Result<()> {
        const SHOWN: usize = 10;
        let report = self.report();
        let errors = || report.claims.iter().filter(|claim| claim.status == Status::Error);
        let subject = match errors().count() {
            0 => return Ok(()),
            1 => "a claim is".to_string(),
            count => format!("{count} claims are"),
        };
        let mut lines = vec![format!("nothing was written, because {subject} {state}")];
        lines.extend(errors().take(SHOWN).map(|claim| {
            format!("{}: {}", label(claim), claim.message.as_deref().unwrap_or_default())
        }));
        let unheld = report.inputs.iter().filter(|(_, input)| input.status == InputStatus::Changed);
        lines.extend(unheld.filter_map(|(name, input)| {
            Some(format!("input `{name}`: {}", input.message.as_ref()?))
        }));
        lines.extend(left.iter().map(|left| format!("{}: {}", left.what, left.why)));
        Err(Error::does_not_hold(lines.join("\n"))
            .hint("mend what is in error, and run `retally update` again"))
    }
}
