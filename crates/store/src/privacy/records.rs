//! The hashes of private inputs that a store has seen, so that it recognises those bytes in a
//! snapshot made earlier, or by another contract. Records never leave their store.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{PRIVATE, Readers, Store, WHOLE_BYTES, durable};
use retally_base::digest::Blake3;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;

/// What is known of one version of a private input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrivateRecord {
    /// The input's pin or seal, which its contract shows anyway. It names the record's file.
    #[serde(skip)]
    pub pin: [u8; 32],
    /// The input's name.
    pub input: String,
    /// The hashes of its files, and the ids of the snapshots that hold a file at its path.
    pub hashes: BTreeSet<Blake3>,
}

/// Records, indexed for look-up. Each hash gives the name of its private input.
#[derive(Debug, Default)]
pub struct PrivateRecords {
    names: Vec<String>,
    pins: HashMap<[u8; 32], usize>,
    hashes: HashMap<Blake3, usize>,
}

impl PrivateRecords {
    pub fn add(&mut self, record: PrivateRecord) {
        let index = self.names.len();
        self.names.push(record.input);
        self.pins.insert(record.pin, index);
        self.hashes.extend(record.hashes.into_iter().map(|hash| (hash, index)));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The private input that has this SHA-256 or BLAKE3 pin.
    pub fn pinned_to(&self, pin: [u8; 32]) -> Option<&str> {
        self.pins.get(&pin).map(|&index| self.names[index].as_str())
    }

    /// The private input that a file with this hash, or the snapshot with this id, is part of.
    pub fn owner_of(&self, hash: Blake3) -> Option<&str> {
        let owner = self.hashes.get(&hash).map(|&index| self.names[index].as_str());
        owner.or_else(|| self.pinned_to(hash.0))
    }
}

impl Store {
    /// Every record that the store keeps.
    pub fn private_records(&self) -> Result<PrivateRecords> {
        let mut records = PrivateRecords::default();
        for path in self.paths_in(PRIVATE)? {
            let digits = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
            let Some(Blake3(pin)) = digits else { continue };
            self.private_record(pin)?.into_iter().for_each(|record| records.add(record));
        }
        Ok(records)
    }

    pub(crate) fn private_record(&self, pin: [u8; 32]) -> Result<Option<PrivateRecord>> {
        let path = self.record_path(pin);
        let record = match files::unless_absent(files::read_at_most(&path, WHOLE_BYTES)) {
            // Of another user's record in a shared store, only the pin can be known.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                Some(PrivateRecord { input: "?".into(), ..PrivateRecord::default() })
            }
            read => read.cannot("read", &path)?.map(|bytes| parse(&path, bytes)).transpose()?,
        };
        Ok(record.map(|record| PrivateRecord { pin, ..record }))
    }

    /// Writes a record that only its owner can read, since a small file can be guessed from its hash.
    pub(crate) fn keep_private_record(&self, record: &PrivateRecord) -> Result<()> {
        durable::create_dirs_in(self.folder(), &[PRIVATE])?;
        let json = serde_json::to_vec(record).expect("a record has string keys");
        self.drafted(&json, Readers::Owner)?.publish(&self.record_path(record.pin))
    }

    pub(crate) fn forget_private_record(&self, pin: [u8; 32]) -> Result<()> {
        durable::remove(&self.record_path(pin))
    }

    fn record_path(&self, pin: [u8; 32]) -> PathBuf {
        self.folder().join(PRIVATE).join(format!("{}.json", hex::encode(pin)))
    }
}

fn parse(path: &Path, bytes: Option<Vec<u8>>) -> Result<PrivateRecord> {
    serde_json::from_slice(&bytes.unwrap_or_default()).map_err(|_| {
        Error::could_not_run(format!("{} is damaged", path.display()))
            .hint("it lists private files: delete it, and verify its contract to write it again")
    })
}
