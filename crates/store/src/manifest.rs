//! What a snapshot holds. The snapshot's id is the BLAKE3 hash of these bytes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::FORMAT;
use retally_base::digest::{Blake3, Sha256};
use retally_base::error::{Error, Result};

/// The list of a snapshot's files. Paths are as the contract spells them, so in a stranger's
/// manifest they may be absolute or hold `..`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// The contract's file name, which is one of the documents.
    pub contract: String,
    /// The files that were read without a pin, such as write-ups, by path.
    pub documents: BTreeMap<String, Blob>,
    /// The inputs that matched their pins and are not private, by name.
    pub inputs: BTreeMap<String, StoredInput>,
}

/// A reference to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub blake3: Blake3,
    pub bytes: u64,
}

/// An input in a manifest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredInput {
    pub path: String,
    /// Present if the contract pins a SHA-256.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// The file's hash, which names its object, or the hash of the folder's listing.
    pub blake3: Blake3,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<Folder>,
}

/// The objects that hold a folder input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// Says where in the parts each file is.
    pub index: Blob,
    pub parts: Vec<Blob>,
}

impl Manifest {
    /// A manifest with no files yet, for the contract of this file name.
    pub fn new(contract: String) -> Self {
        Self { format: FORMAT, contract, documents: BTreeMap::new(), inputs: BTreeMap::new() }
    }

    /// Reads a manifest. One of another format is refused by its number.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let malformed =
            |cause| Error::does_not_hold(format!("a snapshot's manifest is malformed: {cause}"));
        match serde_json::from_slice(bytes).map_err(malformed)? {
            Version { format: FORMAT } => serde_json::from_slice(bytes).map_err(malformed),
            Version { format } => Err(Error::could_not_run(format!(
                "a snapshot has format {format}, and this retally reads format {FORMAT}"
            ))
            .hint("use a later release")),
        }
    }

    /// The bytes that are stored, and hashed for the id.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("a manifest has string keys");
        bytes.push(b'\n');
        bytes
    }

    /// The snapshot's id.
    pub fn id(&self) -> Blake3 {
        Blake3::of(&self.to_bytes())
    }

    /// Every object that the snapshot needs. The same one may be listed twice.
    pub fn blobs(&self) -> impl Iterator<Item = Blob> {
        self.documents.values().copied().chain(self.inputs.values().flat_map(StoredInput::blobs))
    }
}

impl StoredInput {
    /// The objects that hold it.
    pub fn blobs(&self) -> Vec<Blob> {
        match &self.folder {
            None => vec![Blob { blake3: self.blake3, bytes: self.bytes }],
            Some(folder) => [&[folder.index], &folder.parts[..]].concat(),
        }
    }
}

impl Blob {
    /// The reference that an object with these bytes has.
    pub fn of(bytes: &[u8]) -> Self {
        Self { blake3: Blake3::of(bytes), bytes: bytes.len() as u64 }
    }
}
