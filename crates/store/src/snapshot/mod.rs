//! Holds inputs to their pins and seals, and puts them in the store with the contract's documents.
//!
//! - The bytes that are hashed are the bytes that are stored and handed on. No file time is read.
//! - A changed input is neither handed on nor stored. A private or sealed one is never stored.
//! - The id depends on the files alone: not on the store, the machine or a private input.

mod advice;
mod checkout;
mod hold;
mod index;
mod listing;
mod origin;
mod root;
mod scan;
mod seal;
mod secrets;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rayon::prelude::*;

pub use checkout::{Contents, Layout};
pub use hold::{Held, Status};
pub use listing::Listing;
pub use root::Root;
pub use scan::{Hashes, listing_line};
pub use seal::{commitment_at, seal};
pub use secrets::exposed_input;

use crate::durable::Batch;
use crate::{Blob, Manifest, Store};
use hold::{Candidate, Deposit};
use origin::{Origin, read_file};
use retally_base::digest::Blake3;
use retally_base::error::{Error, Result};
use retally_base::limits::{self, Budget};
use retally_base::progress::{Progress, Unit};
use retally_base::text::suggest;
use retally_contract::Input;
use secrets::Secrets;

/// A snapshot in the making. Nothing enters the store until [`Snapshot::finish`].
pub struct Snapshot {
    origin: Origin,
    contract_name: String,
    contract: Arc<[u8]>,
    documents: Mutex<BTreeMap<String, Arc<[u8]>>>,
    deposits: BTreeMap<String, Deposit>,
    secrets: Secrets,
    /// Last, so that its lock outlives the drafts.
    store: Option<Store>,
}

/// What a caller wants of [`Snapshot::hold`].
pub struct Request<'a> {
    /// `--input NAME=PATH`, with paths from the current folder.
    pub overrides: &'a [(String, PathBuf)],
    /// Whether an input's bytes are needed, by its name. The others are only streamed.
    pub keep: &'a dyn Fn(&str) -> bool,
    pub budget: &'a Budget,
    pub progress: &'a dyn Progress,
}

impl Snapshot {
    /// Starts from a contract on the disk.
    pub fn of_contract(path: &Path) -> Result<Self> {
        let contract = read_file(path, path, limits::TEXT_BYTES as u64)?.ok_or_else(|| {
            Error::could_not_run(format!("there is no contract at {}", path.display()))
                .hint("name one, or start one with `retally init FILE…`")
        })?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::new(Origin::Disk(Root::of_contract(path)?), name.into(), contract))
    }

    /// Starts from a stored snapshot, whose id may be cut short. Only an override is read from disk.
    pub fn stored(store: &Store, id: &str) -> Result<Self> {
        let manifest = store.manifest(store.find_snapshot(id)?)?;
        Self::of_manifest(manifest.contract.clone(), Origin::Stored(store.clone(), manifest))
    }

    /// Starts from the files of a manifest, as [`Contents`] places them under `folder`.
    pub fn unpacked(folder: &Path, manifest: Manifest) -> Result<Self> {
        let (name, layout) = (manifest.contract.clone(), Layout::of(&manifest));
        Self::of_manifest(name, Origin::Unpacked(Root::at(folder)?, layout, manifest))
    }

    fn of_manifest(name: String, origin: Origin) -> Result<Self> {
        let contract = origin.read(&name, limits::TEXT_BYTES as u64)?;
        let contract = contract.filter(|_| !name.contains('/'));
        let contract =
            contract.ok_or_else(|| Error::does_not_hold("the snapshot has no contract"))?;
        Ok(Self::new(origin, name, contract))
    }

    fn new(origin: Origin, contract_name: String, contract: Arc<[u8]>) -> Self {
        let (documents, deposits, secrets) = Default::default();
        Self { origin, contract_name, contract, documents, deposits, secrets, store: None }
    }

    /// The contract's file name, without its folder.
    pub fn contract_name(&self) -> &str {
        &self.contract_name
    }

    pub fn contract_bytes(&self) -> &[u8] {
        &self.contract
    }

    /// `None` unless the contract is on the disk.
    pub fn root(&self) -> Option<&Root> {
        match &self.origin {
            Origin::Disk(root) => Some(root),
            _ => None,
        }
    }

    /// Has the snapshot kept. Call it before [`Self::hold`]. Without it, nothing is written.
    pub fn keep_in(&mut self, store: &Store) {
        self.store = Some(store.clone());
    }

    /// Reads a file that has no pin, by its path from the contract's folder, and makes it part
    /// of the snapshot. `None` if it is absent. One outside the root, or over `limit`, is refused.
    pub fn document(&self, path: &str, limit: u64) -> Result<Option<Arc<[u8]>>> {
        let mut documents = self.documents.lock().expect("reading does not panic");
        if let Some(bytes) = documents.get(path) {
            return Ok(Some(bytes.clone()));
        }
        let bytes = self.origin.read(path, limit)?;
        documents.extend(bytes.clone().map(|bytes| (path.to_owned(), bytes)));
        Ok(bytes)
    }

    /// Has [`Self::document`] give these bytes, to try out an edit before it is written.
    pub fn assume(&self, path: &str, bytes: &[u8]) {
        self.documents.lock().expect("reading does not panic").insert(path.into(), bytes.into());
    }

    /// Holds every input to its pins, in parallel. An input with no pin is taken as it is.
    pub fn hold(
        &mut self,
        inputs: &IndexMap<String, Input>,
        request: &Request,
    ) -> Result<IndexMap<String, Held>> {
        let Request { budget, progress, .. } = *request;
        let candidates = self.candidates(inputs, request)?;
        let size = |listing: &Listing| listing.path.metadata().ok().filter(|_| !listing.is_folder);
        let listings = candidates.iter().flat_map(|candidate| &candidate.listing);
        let total = listings.map(|listing| Some(size(listing)?.len())).sum();
        let task = progress.start("Hashing inputs", total, Unit::Bytes);
        let store = self.store.as_ref();
        let hold = |candidate: &Candidate| candidate.hold(store, budget, &*task);
        // The scope moves this thread's share into the pool, where a join costs no wake-up.
        let outcomes: Vec<_> = rayon::scope(|_| candidates.par_iter().map(hold).collect());
        drop(task);
        let mut all = IndexMap::new();
        for (candidate, outcome) in candidates.iter().zip(outcomes) {
            let (held, deposit) = outcome?;
            if let Some(store) =
                store.filter(|_| held.status != Status::Ok && self.root().is_some())
            {
                let advice = advice::holds_the_store(candidate, store);
                advice
                    .or_else(|| advice::way_back(candidate, store))
                    .inspect(|it| progress.warn(it));
            }
            self.deposits.extend(deposit.map(|deposit| (candidate.name.to_owned(), deposit)));
            all.insert(candidate.name.to_owned(), held);
        }
        Ok(all)
    }

    /// Lists every input before any is read, so that a pipe is refused at once, and so that
    /// the private files are known before anything is drafted.
    fn candidates<'a>(
        &mut self,
        inputs: &'a IndexMap<String, Input>,
        request: &Request,
    ) -> Result<Vec<Candidate<'a>>> {
        if let Some((name, _)) = request.overrides.iter().find(|(n, _)| !inputs.contains_key(n)) {
            let error =
                Error::could_not_run(format!("--input: the contract has no input `{name}`"));
            return Err(Error { hint: suggest(name, inputs.keys().map(String::as_str)), ..error });
        }
        let mut candidates = Vec::new();
        for (name, input) in inputs {
            let moved = request.overrides.iter().rfind(|(moved, _)| moved == name);
            let (path, listing) = match moved {
                Some((_, path)) => (Some(path.clone()), Listing::on_disk(path, &input.exclude)?),
                None => self.origin.find(name, input)?,
            };
            let is_outside = self.root().zip(listing.as_ref()).is_some_and(|(root, listing)| {
                !root.holds(&listing.path) || !listing.links.iter().all(|link| root.holds(link))
            });
            if is_outside && moved.is_none() && !input.is_pinned() {
                let message =
                    format!("input `{name}` has no pin, and leads outside the contract's root");
                return Err(Error::could_not_run(message).hint("pin it with `retally pin`"));
            }
            let (is_private, is_kept) = (input.is_secret(), (request.keep)(name));
            if is_private {
                self.secrets.add(name, path.as_deref(), listing.as_ref());
                // What `--input` has stood in for is no less private.
                if let Some((path, listing)) =
                    moved.and_then(|_| self.origin.find(name, input).ok())
                {
                    self.secrets.add(name, path.as_deref(), listing.as_ref());
                }
            }
            candidates.push(Candidate {
                name,
                input,
                listing,
                path,
                is_private,
                is_outside,
                is_kept,
            });
        }
        for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_private) {
            let owner = candidate.listing.as_ref().and_then(|l| self.secrets.owner_within(l));
            candidate.is_private = owner.is_some();
            if let Some(owner) = owner.filter(|_| self.store.is_some()) {
                request.progress.warn(&format!(
                    "input `{}` is left out of the snapshot, because it shares a file with the \
                     private input `{owner}`; part them with `exclude`",
                    candidate.name
                ));
            }
        }
        Ok(candidates)
    }

    /// Leaves out an input that matched its pins but has turned out to be changed all the same.
    pub fn discard(&mut self, input: &str) {
        self.deposits.remove(input);
    }

    /// Gives the id. If there is a store, this waits until the snapshot is durable in it.
    pub fn finish(self) -> Result<Blake3> {
        let mut manifest = Manifest::new(self.contract_name.clone());
        let mut objects = Batch::default();
        for (name, Deposit { input, drafts }) in self.deposits {
            manifest.inputs.insert(name, input);
            objects.append(drafts);
        }
        let mut documents = self.documents.into_inner().expect("reading does not panic");
        if let Origin::Disk(root) = &self.origin {
            documents.retain(|path, _| self.secrets.owner_of(&root.locate(path)).is_none());
        }
        documents.insert(self.contract_name, self.contract);
        for (path, bytes) in documents {
            let blob = Blob::of(&bytes);
            self.store.iter().try_for_each(|store| store.stage(&mut objects, &blob, &bytes))?;
            manifest.documents.insert(path, blob);
        }
        if let Some(store) = &self.store {
            store.keep_snapshot(&manifest, objects)?;
        }
        Ok(manifest.id())
    }
}

/// Whether a folder's hash covers a file, which is given with its links resolved.
pub fn lists(folder: &Path, exclude: &[String], file: &Path) -> bool {
    let folder = folder.canonicalize().ok().filter(|folder| file.starts_with(folder));
    let listing = folder.and_then(|folder| Listing::on_disk(&folder, exclude).ok().flatten());
    listing.is_some_and(|listing| listing.sources().any(|source| source == file))
}

/// Hashes a file, or a folder's listing, as a pin would. `None` if nothing is there.
pub fn hash_path(
    path: &Path,
    exclude: &[String],
    wants_sha256: bool,
    progress: &dyn Progress,
) -> Result<Option<Hashes>> {
    let Some(listing) = &Listing::on_disk(path, exclude)? else { return Ok(None) };
    let total = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let task = &*progress.start(&format!("Hashing {}", path.display()), total, Unit::Bytes);
    let scanner = scan::Scanner { listing, wants_sha256, keep: None, store: None, task };
    Ok(Some(rayon::scope(|_| scanner.scan())?.hashes))
}
