//! Holds one input to its pins and its seal.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::advice::{self, shown};
use super::listing::{Listing, globs};
use super::scan::{Hashes, Keep, Scanner};
use super::seal::{self, Salt};
use crate::durable::Batch;
use crate::{Store, StoredInput};
use retally_base::digest::{Blake3, Sha256};
use retally_base::error::Result;
use retally_base::limits::Budget;
use retally_base::progress::Task;
use retally_contract::Input;
use retally_formats as formats;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Changed,
    Absent,
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// What became of an input. Every field but `found` and `files` is fit for a report.
#[derive(Debug)]
pub struct Held {
    pub status: Status,
    /// No message may quote its cells: it is private or sealed, or shares a file with such an input.
    pub private: bool,
    pub sha256: Option<Sha256>,
    pub blake3: Option<Blake3>,
    pub bytes: Option<u64>,
    /// Why it is not `Ok`. It depends on the files alone, never on what a store holds.
    pub message: Option<String>,
    /// The hash of what is there, even where a report may not show it.
    pub found: Option<Blake3>,
    /// The bytes that matched, if they were asked for: a file's, or those of a folder's `files`.
    /// They are charged to the budget, and whoever drops them releases that.
    pub files: Vec<formats::File>,
}

/// An input, and what is there under its name.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub input: &'a Input,
    pub listing: Option<Listing>,
    /// Where it was looked for, unless that was in a store.
    pub path: Option<PathBuf>,
    pub is_private: bool,
    pub is_outside: bool,
    pub is_kept: bool,
}

/// What an input adds to its snapshot.
pub struct Deposit {
    pub input: StoredInput,
    pub drafts: Batch,
}

impl Candidate<'_> {
    pub fn hold(
        &self,
        store: Option<&Store>,
        budget: &Budget,
        task: &dyn Task,
    ) -> Result<(Held, Option<Deposit>)> {
        let (input, pins, label) = (self.input, &self.input.pins, shown(&self.input.path));
        let mut held = Held {
            status: Status::Absent,
            private: self.is_private,
            sha256: None,
            blake3: None,
            bytes: None,
            message: None,
            found: None,
            files: Vec::new(),
        };
        let Some(listing) = &self.listing else {
            return Ok((Held { message: Some(advice::absent(self)), ..held }, None));
        };
        let members = globs(input.read.files.as_deref())?;
        let keep = Keep { members, budget, label, charged: AtomicU64::new(0) };
        let scanner = Scanner {
            listing,
            wants_sha256: pins.sha256.is_some() || pins.sealed.is_some(),
            keep: self.is_kept.then_some(keep),
            store: store.filter(|_| !self.is_private),
            task,
        };
        let mut scan = scanner.scan()?;
        let found = scan.hashes;
        held.found = Some(found.blake3);
        held.message = self.mismatch(listing, &found)?;
        // The hash or size of a file that a stranger merely named would tell them about it.
        if held.message.is_none() || !self.is_outside {
            held.sha256 = found.sha256.filter(|_| pins.sha256.is_some());
            held.blake3 =
                Some(found.blake3).filter(|_| pins.blake3.is_some() || !input.is_secret());
            held.bytes = Some(found.bytes);
        }
        if held.message.is_some() {
            budget.release(scanner.keep.map_or(0, |keep| keep.charged.load(Relaxed)));
            return Ok((Held { status: Status::Changed, ..held }, None));
        }
        scanner.settle(&mut scan)?;
        let files = scan.entries.into_iter().zip(&listing.members).filter_map(|(entry, member)| {
            let bytes = entry.kept?;
            let member = listing.is_folder.then(|| String::from_utf8_lossy(&member.name).into());
            Some(formats::File { path: label.into(), member, bytes, private: false })
        });
        let stored = StoredInput {
            path: input.path.value.clone(),
            sha256: found.sha256,
            blake3: found.blake3,
            bytes: found.bytes,
            folder: scan.folder,
        };
        let deposit = (!self.is_private).then_some(Deposit { input: stored, drafts: scan.drafts });
        Ok((Held { status: Status::Ok, files: files.collect(), ..held }, deposit))
    }

    /// Why these hashes are not the input's, if they are not.
    fn mismatch(&self, listing: &Listing, found: &Hashes) -> Result<Option<String>> {
        let (pins, label) = (&self.input.pins, shown(&self.input.path));
        let unopened = |fault: &str| {
            let salt = seal::salt_path(label.as_ref());
            Ok(Some(format!("{label} cannot open its seal, because {} {fault}", salt.display())))
        };
        let salt = match self.path.as_ref().filter(|_| pins.sealed.is_some()) {
            None => None,
            Some(path) => match seal::read_salt(&seal::salt_path(path))? {
                Salt::Found(salt) => Some(salt),
                Salt::Absent => return unopened("is absent"),
                Salt::Malformed => return unopened("is not 64 hexadecimal digits"),
            },
        };
        let matches = |hashes: &Hashes| {
            let opened = salt.zip(hashes.sha256).map(|(salt, hash)| seal::commitment(salt, hash));
            hashes.satisfy(pins) && pins.sealed.as_ref().is_none_or(|pin| Some(pin.value) == opened)
        };
        Ok((!matches(found)).then(|| advice::changed(self, listing, found, &matches)))
    }
}
