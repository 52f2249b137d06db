//! Knows the files of private and sealed inputs under any name, so that a public input or a
//! write-up that takes one in does not carry it into a store, or out of one.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use super::checkout::Contents;
use super::listing::Listing;
use super::seal::salt_path;
use crate::{Manifest, Store, StoredInput};
use retally_base::error::Result;
use retally_contract::{Contract, Pins};

/// The private input that each file belongs to, by device and inode.
#[derive(Debug, Default)]
pub struct Secrets(HashMap<(u64, u64), Arc<str>>);

impl Secrets {
    /// Adds what there is of an input, and the salt beside the path where it was looked for.
    pub fn add(&mut self, input: &str, path: Option<&Path>, listing: Option<&Listing>) {
        let input = Arc::<str>::from(input);
        let files = listing.into_iter().flat_map(Listing::sources).chain(path.map(salt_path));
        self.0.extend(files.filter_map(|file| Some((identity(&file)?, input.clone()))));
    }

    pub fn owner_of(&self, path: &Path) -> Option<&str> {
        self.0.get(&identity(path)?).map(Arc::as_ref)
    }

    /// A private input that shares a file with this listing.
    pub fn owner_within(&self, listing: &Listing) -> Option<&str> {
        if self.0.is_empty() {
            return None;
        }
        listing.sources().find_map(|file| self.owner_of(&file))
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
}

/// An input that today's contract keeps private, and that a snapshot holds in whole or in part.
pub fn exposed_input<'a>(
    contract: &'a Contract,
    store: &Store,
    manifest: &Manifest,
) -> Result<Option<&'a str>> {
    let mut secrets = contract.inputs.iter().filter(|(_, input)| input.is_secret()).peekable();
    if secrets.peek().is_none() {
        return Ok(None);
    }
    let contents = Contents::of(store, manifest)?;
    for (name, input) in secrets {
        if manifest.inputs.values().any(|stored| is_pinned_by(stored, &input.pins))
            || contents.has_a_file_of(input)?
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Whether a stored input has the bytes that one of these pins names.
pub fn is_pinned_by(stored: &StoredInput, pins: &Pins) -> bool {
    pins.sha256.as_ref().is_some_and(|pin| Some(pin.value) == stored.sha256)
        || pins.blake3.as_ref().is_some_and(|pin| pin.value == stored.blake3)
}
