//! Reads a contract's write-ups through its snapshot.

use crate::report::Unread;
use retally_base::digest::Sha256;
use retally_base::error::{Kind, Result};
use retally_base::limits::{TEXT_BYTES, WRITEUP_FILE_BYTES};
use retally_contract::Contract;
use retally_store::snapshot::Snapshot;
use retally_writeup::Writeup;

/// One for each of the contract's, in its order.
pub type Writeups = Vec<Result<Writeup, Unread>>;

/// Reads each of a contract's write-ups, with the files that it includes.
pub fn writeups(contract: &Contract, snapshot: &Snapshot) -> Result<Writeups> {
    let read = |path: &str| {
        let Some(bytes) = snapshot.document(path, WRITEUP_FILE_BYTES)? else {
            return Ok(Err(Unread { sha256: None, message: "it is absent".into() }));
        };
        let mut include = |path: &str| {
            Ok(snapshot.document(path, TEXT_BYTES as u64)?.map(|bytes| bytes.to_vec()))
        };
        match Writeup::read(path, &bytes, contract.decimal, &mut include) {
            Err(error) if error.kind == Kind::DoesNotHold => {
                Ok(Err(Unread { sha256: Some(Sha256::of(&bytes)), message: error.to_string() }))
            }
            read => read.map(Ok),
        }
    };
    contract.writeups.iter().map(|path| read(path)).collect()
}
