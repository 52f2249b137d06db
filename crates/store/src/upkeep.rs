//! Checking a store, and letting things go.
//!
//! Removal runs in the opposite order to writing, so a crash never leaves a broken reference.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

use super::{DAMAGED, DRAFTS, Item, LOCK, REPORTS, SNAPSHOTS, Store, is_store};
use crate::durable::{self, Lock};
use retally_base::digest::Blake3;
use retally_base::error::{Error, Kind, Result};
use retally_base::progress::{Progress, Unit};

#[derive(Debug, Default)]
pub struct Checked {
    pub items: usize,
    pub bytes: u64,
    pub faults: Vec<Fault>,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// Its bytes did not hash to its name, so it was set aside.
    Damaged(Item),
    /// A kept snapshot needs an object that is not there, for the file or folder `path`.
    Missing { snapshot: Blake3, path: String, object: Blake3 },
}

#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub files: usize,
    pub bytes: u64,
}

impl Store {
    /// Rehashes everything, sets aside what is damaged, and follows every reference.
    pub fn check(&self, progress: &dyn Progress) -> Result<Checked> {
        let items = self.items()?;
        let size = |item: &Item| self.size(item).unwrap_or(0);
        let bytes = items.iter().map(size).sum();
        let task = progress.start("Checking the store", Some(bytes), Unit::Bytes);
        let inspect = |item: &Item| {
            let copied = self.copy(item, io::sink());
            task.advance(size(item));
            self.unless_forgotten(item, copied)
        };
        let inspected: Vec<_> = items.par_iter().map(inspect).collect();
        let mut faults = Vec::new();
        for (item, outcome) in items.iter().zip(inspected) {
            let missing = outcome.and_then(|_| match *item {
                Item::Snapshot(id) => self.missing_from(id),
                _ => Ok(Vec::new()),
            });
            match missing {
                Ok(missing) => faults.extend(missing),
                Err(error) if error.kind == Kind::DoesNotHold => {
                    self.set_aside(item)?;
                    faults.push(Fault::Damaged(*item));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Checked { items: items.len(), bytes, faults })
    }

    /// `forget` may run at the same time, and what it has taken is no fault.
    pub fn unless_forgotten<T>(&self, item: &Item, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(_) if self.path(item).symlink_metadata().is_err() => Ok(None),
            _ => read.map(Some),
        }
    }

    fn missing_from(&self, snapshot: Blake3) -> Result<Vec<Fault>> {
        let read = self.unless_forgotten(&Item::Snapshot(snapshot), self.manifest(snapshot))?;
        let Some(manifest) = read else { return Ok(Vec::new()) };
        let documents = manifest.documents.iter().map(|(path, blob)| (path, vec![*blob]));
        let inputs = manifest.inputs.values().map(|input| (&input.path, input.blobs()));
        let mut faults = Vec::new();
        for (path, blobs) in documents.chain(inputs) {
            for blob in blobs.iter().filter(|blob| !self.holds(blob)) {
                faults.push(Fault::Missing { snapshot, path: path.clone(), object: blob.blake3 });
            }
        }
        Ok(faults)
    }

    fn set_aside(&self, item: &Item) -> Result<()> {
        let folder = self.folder().join(DAMAGED);
        durable::create_dir_all(&folder)?;
        let name = item.to_string().replace('/', "-");
        self.unless_forgotten(item, durable::rename(&self.path(item), &folder.join(name))).map(drop)
    }

    /// Lets a snapshot and its reports go, and counts the reports. Its objects stay until `gc`.
    pub fn forget(&self, id: Blake3) -> Result<usize> {
        let mut reports = self.items_in(REPORTS)?;
        reports.retain(|report| report.snapshot() == Some(id));
        durable::remove_all(reports.iter().map(|report| self.path(report)))?;
        durable::remove(&self.path(&Item::Snapshot(id)))?;
        Ok(reports.len())
    }

    fn garbage(&self) -> Result<Vec<PathBuf>> {
        let kept: BTreeSet<Blake3> = self.snapshots()?.into_iter().collect();
        let mut needed = HashSet::new();
        for &id in &kept {
            needed.extend(self.manifest(id)?.blobs().map(|blob| blob.blake3));
        }
        let is_needed = |item: &Item| match item {
            Item::Object(id) => needed.contains(id),
            Item::Snapshot(snapshot) | Item::Report { snapshot, .. } => kept.contains(snapshot),
        };
        // Only names of our own making go, since a store's folder can hold other files.
        let named = |part: &str, is_ours: &dyn Fn(&str) -> bool| -> Result<Vec<PathBuf>> {
            let mut paths = self.paths_in(part)?;
            paths.retain(|path| path.file_name().and_then(|n| n.to_str()).is_some_and(is_ours));
            Ok(paths)
        };
        let mut paths = named(DRAFTS, &|name| durable::is_draft(name))?;
        paths.extend(named(DAMAGED, &|name| name.replacen('-', "/", 1).parse::<Item>().is_ok())?);
        let items = self.items()?;
        paths.extend(items.iter().filter(|item| !is_needed(item)).map(|item| self.path(item)));
        Ok(paths)
    }
}

/// Drops drafts, what was set aside, and what no kept snapshot refers to.
/// It needs the store to itself, and waits for that no longer than `patience`.
pub fn collect_garbage(
    folder: &Path,
    patience: Duration,
    progress: &dyn Progress,
) -> Result<Collected> {
    if !is_store(folder)? {
        return Ok(Collected::default());
    }
    let store = Store::new(folder, Some(lock_alone(folder, patience, progress)?));
    let garbage = store.garbage()?;
    // A snapshot whose removal is not yet durable could come back without its objects.
    if !garbage.is_empty() && folder.join(SNAPSHOTS).is_dir() {
        durable::sync_folder(&folder.join(SNAPSHOTS))?;
    }
    let bytes = garbage.iter().flat_map(|path| path.symlink_metadata()).map(|m| m.len()).sum();
    durable::remove_all(&garbage)?;
    Ok(Collected { files: garbage.len(), bytes })
}

fn lock_alone(folder: &Path, patience: Duration, progress: &dyn Progress) -> Result<Lock> {
    let deadline = Instant::now() + patience;
    let _waiting = progress.start("Waiting for other commands", None, Unit::Items("locks"));
    loop {
        if let Some(lock) = Lock::try_exclusive(&folder.join(LOCK))? {
            return Ok(lock);
        }
        if Instant::now() >= deadline {
            let message = format!("another command holds the lock of {}", folder.display());
            return Err(Error::could_not_run(message).hint("run `store gc` when it has finished"));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use retally_base::progress::Silent;

    #[test]
    fn gc_leaves_a_running_commands_drafts_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let collect = || collect_garbage(scratch.path(), Duration::ZERO, &Silent);
        let store = Store::create(scratch.path(), &Silent).unwrap();
        let draft = store.draft().unwrap();
        let refusal = collect().unwrap_err();
        assert_eq!(refusal.kind, Kind::CouldNotRun);
        assert!(refusal.message.contains("holds the lock") && draft.path().exists());
        drop(store);
        assert_eq!(collect().unwrap().files, 1);
    }
}
