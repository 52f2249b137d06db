//! The three kinds of file in a store. An item prints as its path inside the store.

use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use super::{OBJECTS, REPORTS, SNAPSHOTS};
use retally_base::digest::{Blake3, NotADigest, Sha256};

/// An object, a snapshot's manifest or a report. An item sorts after those that it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Object(Blake3),
    Snapshot(Blake3),
    Report { snapshot: Blake3, sha256: Sha256 },
}

impl Item {
    /// The id of this snapshot, or of the one that this report is about.
    pub fn snapshot(&self) -> Option<Blake3> {
        match *self {
            Item::Object(_) => None,
            Item::Snapshot(snapshot) | Item::Report { snapshot, .. } => Some(snapshot),
        }
    }

    /// Copies a stream, and returns whether its bytes hash to this item's name.
    pub fn copy(&self, source: impl Read, target: impl Write) -> io::Result<bool> {
        let tee = Tee { source, target };
        Ok(match *self {
            Item::Object(id) | Item::Snapshot(id) => Blake3::of_reader(tee)? == id,
            Item::Report { sha256, .. } => Sha256::of_reader(tee)? == sha256,
        })
    }
}

/// Writes whatever is read through it.
struct Tee<R, W> {
    source: R,
    target: W,
}

impl<R: Read, W: Write> Read for Tee<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.target.write_all(&buffer[..count]).map(|()| count)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Item::Object(id) => write!(out, "{OBJECTS}/{id}"),
            Item::Snapshot(id) => write!(out, "{SNAPSHOTS}/{id}.json"),
            Item::Report { snapshot, sha256 } => write!(out, "{REPORTS}/{snapshot}.{sha256}.json"),
        }
    }
}

impl FromStr for Item {
    type Err = NotADigest;

    fn from_str(path: &str) -> Result<Self, NotADigest> {
        let item = match path.split(['/', '.']).collect::<Vec<_>>()[..] {
            [OBJECTS, id] => Item::Object(id.parse()?),
            [SNAPSHOTS, id, "json"] => Item::Snapshot(id.parse()?),
            [REPORTS, snapshot, sha256, "json"] => {
                Item::Report { snapshot: snapshot.parse()?, sha256: sha256.parse()? }
            }
            _ => return Err(NotADigest),
        };
        // The store writes hashes in lower case, so a file named in capitals is not an item.
        (item.to_string() == path).then_some(item).ok_or(NotADigest)
    }
}
