//! Writes an amendment, and keeps the old bytes in the store so that it can be undone.
//!
//! The old bytes and a `pending` record are durable before any file is touched. When every file is
//! written, the record is renamed `last`. So a `pending` record means an interrupted run.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files::{read_at_most, unless_absent};
use retally_base::progress::Progress;
use retally_store::durable::{self, Batch, Destination, Draft};
use retally_store::snapshot::Root;
use retally_store::{Store, WHOLE_BYTES};
use serde::{Deserialize, Serialize};

use super::amendment::{Amendment, Left, Revision};

const PENDING: &str = "pending.json";
const LAST: &str = "last.json";

/// What one command last did to one contract's files.
pub struct Journal {
    command: &'static str,
    contract: PathBuf,
    root: Root,
    store: PathBuf,
}

/// One edited file in a record.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// From the contract's folder.
    name: String,
    before: Sha256,
    after: Sha256,
    /// Where each rewritten figure ended, in the text before.
    sites: Vec<usize>,
}

/// What an undo does.
#[derive(Default, Serialize)]
pub struct Undone {
    /// The files that are put back.
    pub restored: Vec<String>,
    /// The files that were edited since, and stay as they are.
    pub left: Vec<Left>,
}

impl Journal {
    /// The journal of `command` for the contract at a path, in the store at `store`.
    pub fn new(command: &'static str, contract: &Path, store: &Path) -> Result<Self> {
        let root = Root::of_contract(contract)?;
        Ok(Self { command, contract: contract.into(), root, store: store.into() })
    }

    /// Writes every file, or none if one is read-only or was edited since it was read.
    pub fn write(&self, amendment: &Amendment, progress: &dyn Progress) -> Result<()> {
        let mut entries = self.interrupted()?;
        entries.retain(|entry| self.holds(entry, entry.after));
        if entries.is_empty() && amendment.files.is_empty() {
            return Ok(());
        }
        let mut drafts = Vec::new();
        for file in &amendment.files {
            let path = self.root.locate(file.name());
            drafts.push(edited(&path, Sha256::of(&file.before.bytes), &file.after.bytes)?);
            Entry::add(file, &mut entries);
        }
        let _store = Store::create(&self.store, progress)?;
        let folder = &self.folder()?;
        durable::create_dir_all(folder)?;
        let mut batch = Batch::default();
        for old in amendment.files.iter().map(|file| &file.before.bytes) {
            keep(&mut batch, copy_in(folder, Sha256::of(old)), old)?;
        }
        let record = retally_base::text::json(&entries);
        keep(&mut batch, folder.join(PENDING), record.as_bytes())?;
        batch.publish()?;

        Destination::publish_all(drafts)?;
        durable::rename(&folder.join(PENDING), &folder.join(LAST))?;
        forget_all_but(folder, &entries)
    }

    /// Puts back each file that is as the last run left it. With `dry_run`, only says which.
    pub fn undo(&self, dry_run: bool) -> Result<Undone> {
        let mut entries = self.interrupted()?;
        if entries.is_empty() {
            entries = self.record(LAST)?;
        }
        if entries.is_empty() {
            let (command, contract) = (self.command, self.contract.display());
            return Err(Error::could_not_run(format!(
                "there is no `{command}` of {contract} to undo"
            )));
        }
        let (folder, mut undone, mut drafts) = (&self.folder()?, Undone::default(), Vec::new());
        for entry in entries.iter().filter(|entry| !self.holds(entry, entry.before)) {
            let copy = copy_in(folder, entry.before);
            if !self.holds(entry, entry.after) {
                let why = format!("it was edited since; its old text is in {}", copy.display());
                undone.left.push(Left {
                    place: entry.name.clone(),
                    what: "not restored".into(),
                    why,
                });
                continue;
            }
            let old = read_at_most(&copy, WHOLE_BYTES).cannot("read", &copy)?.unwrap_or_default();
            if Sha256::of(&old) != entry.before {
                let message = format!("{} is damaged, so nothing was restored", copy.display());
                return Err(Error::could_not_run(message));
            }
            if !dry_run {
                drafts.push(edited(&self.locate(entry)?, entry.after, &old)?);
            }
            undone.restored.push(entry.name.clone());
        }
        Destination::publish_all(drafts)?;
        if !dry_run && undone.left.is_empty() {
            durable::remove_all([folder.join(LAST), folder.join(PENDING)])?;
            forget_all_but(folder, &[])?;
        }
        Ok(undone)
    }

    /// The figures that an interrupted run had yet to rewrite: each one's file, and where it ends.
    pub(super) fn unfinished_sites(&self) -> Result<HashSet<(PathBuf, usize)>> {
        let mut sites = HashSet::new();
        for entry in self.interrupted()?.iter().filter(|entry| self.holds(entry, entry.before)) {
            let path = self.locate(entry)?;
            let target = path.canonicalize().cannot("find", &path)?;
            sites.extend(entry.sites.iter().map(|&end| (target.clone(), end)));
        }
        Ok(sites)
    }

    /// The record of a run that stopped after it had written a file. Empty if there was none.
    fn interrupted(&self) -> Result<Vec<Entry>> {
        let entries = self.record(PENDING)?;
        let has_begun = entries.iter().any(|entry| self.holds(entry, entry.after));
        Ok(if has_begun { entries } else { Vec::new() })
    }

    fn record(&self, name: &str) -> Result<Vec<Entry>> {
        if !self.store.is_dir() {
            return Ok(Vec::new());
        }
        let path = self.folder()?.join(name);
        let read = unless_absent(read_at_most(&path, WHOLE_BYTES)).cannot("read", &path)?;
        let Some(bytes) = read.flatten() else { return Ok(Vec::new()) };
        serde_json::from_slice(&bytes).map_err(|cause| {
            Error::could_not_run(format!("{} is damaged: {cause}", path.display()))
                .hint("remove it")
        })
    }

    /// Named by the way from the store to the contract, since several contracts may share a store.
    fn folder(&self) -> Result<PathBuf> {
        let way = retally_contract::path_from(&self.store.join("undo"), &self.contract)?;
        let name = format!("undo/{}-{}", self.command, Sha256::of(way.as_bytes()).short());
        // A store that came with a stranger's folder could hold a link to anywhere.
        Root::at(&self.store)?.confine(name)
    }

    /// A record may be a stranger's too, so it reaches nothing outside the root, nor git's files.
    fn locate(&self, entry: &Entry) -> Result<PathBuf> {
        let path = self.root.confine(&entry.name)?;
        if path.canonicalize().is_ok_and(|real| real.iter().any(|part| part == ".git")) {
            return Err(Error::could_not_run(format!("{} is one of git's own files", entry.name)));
        }
        Ok(path)
    }

    fn holds(&self, entry: &Entry, hash: Sha256) -> bool {
        self.locate(entry).and_then(|path| Sha256::of_file(&path)).is_ok_and(|found| found == hash)
    }
}

impl Entry {
    /// A file that an interrupted run has already written keeps the text from before that run.
    fn add(file: &Revision, entries: &mut Vec<Self>) {
        let (before, after) = (Sha256::of(&file.before.bytes), Sha256::of(&file.after.bytes));
        match entries.iter_mut().find(|entry| entry.name == file.name()) {
            Some(earlier) => earlier.after = after,
            None => entries.push(Self {
                name: file.name().into(),
                before,
                after,
                sites: file.sites.clone(),
            }),
        }
    }
}

fn edited(path: &Path, read_as: Sha256, bytes: &[u8]) -> Result<(Destination, Draft)> {
    let destination = Destination::editing(path, read_as)?;
    destination.draft_of(bytes).map(|draft| (destination, draft))
}

fn copy_in(folder: &Path, hash: Sha256) -> PathBuf {
    folder.join(format!("{}.old", hash.short()))
}

/// Only its owner may read a copy, whatever the mode of the original.
fn keep(batch: &mut Batch, path: PathBuf, bytes: &[u8]) -> Result<()> {
    let mut draft = Draft::beside_with_mode(&path, 0o600)?;
    draft.write_all(bytes).cannot("write", &path)?;
    batch.add(draft, path);
    Ok(())
}

/// Removes the copies that no entry needs.
fn forget_all_but(folder: &Path, entries: &[Entry]) -> Result<()> {
    let needed: Vec<_> = entries.iter().map(|entry| copy_in(folder, entry.before)).collect();
    let paths = fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path());
    let copies = paths.filter(|path| path.extension().is_some_and(|extension| extension == "old"));
    durable::remove_all(copies.filter(|copy| !needed.contains(copy)))
}
