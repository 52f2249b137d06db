//! Where a snapshot's files come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layout::Layout;
use super::listing::Listing;
use super::root::Root;
use crate::durable;
use crate::{Item, Manifest, Readers, Store};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::text::thousands;
use retally_contract::Input;

/// The working files, a stored snapshot or an unpacked bundle.
pub enum Origin {
    Disk(Root),
    Stored(Store, Manifest),
    /// A folder in a manifest's layout. Nothing that the manifest lacks is read.
    Unpacked(Root, Layout, Manifest),
}

impl Origin {
    /// Reads a document.
    pub fn read(&self, path: &str, limit: u64) -> Result<Option<Arc<[u8]>>> {
        let named = Path::new(path);
        match self {
            Origin::Disk(root) => read_file(&root.confine(path)?, named, limit),
            Origin::Unpacked(root, layout, manifest) if manifest.documents.contains_key(path) => {
                read_file(&root.confine(layout.place(path))?, named, limit)
            }
            Origin::Unpacked(..) => Ok(None),
            Origin::Stored(store, manifest) => {
                let Some(blob) = manifest.documents.get(path) else { return Ok(None) };
                let item = Item::Object(blob.blake3);
                if store.size(&item).is_some_and(|size| size > limit) {
                    return Err(too_large(named, limit));
                }
                Ok(Some(store.read(&item)?.into()))
            }
        }
    }

    /// Who may read a document that exists.
    pub fn readers(&self, path: &str) -> Readers {
        match self {
            Origin::Disk(root) => {
                let path = root.locate(path);
                Readers::at(&path).and(root.readers_to(&path))
            }
            Origin::Unpacked(root, layout, _) => Readers::at(&root.locate(layout.place(path))),
            Origin::Stored(store, manifest) => (manifest.documents.get(path))
                .map_or(Readers::Owner, |blob| store.readers(&Item::Object(blob.blake3))),
        }
    }

    /// The root of the working files. `None` for a stored snapshot or a bundle.
    pub fn root(&self) -> Option<&Root> {
        match self {
            Origin::Disk(root) => Some(root),
            _ => None,
        }
    }

    /// Whether this is a stored snapshot or a bundle that holds the input.
    pub fn has_stored(&self, input: &str) -> bool {
        match self {
            Origin::Disk(_) => false,
            Origin::Stored(_, manifest) | Origin::Unpacked(.., manifest) => {
                manifest.inputs.contains_key(input)
            }
        }
    }

    /// Lists an input that `--input` says is at `path`.
    pub fn find_moved(&self, path: &Path, input: &Input) -> Result<Option<Listing>> {
        match self {
            Origin::Disk(root) => root.listing_at(path, input),
            _ => Root::at(Path::new("."))?.listing_at(path, input),
        }
    }

    /// The path on the disk where an input was looked for, if any, and its files, if it is there.
    pub fn find(&self, name: &str, input: &Input) -> Result<(Option<PathBuf>, Option<Listing>)> {
        let (root, path) = match self {
            Origin::Disk(root) if input.is_pinned() => (root, root.locate(&input.path.value)),
            Origin::Disk(root) => (root, root.confine(&input.path.value)?),
            Origin::Unpacked(root, layout, manifest) if manifest.inputs.contains_key(name) => {
                let path = root.confine(layout.place(&input.path))?;
                // An archive need not keep a folder that is empty.
                if manifest.inputs[name].folder.as_ref().is_some_and(|f| f.parts.is_empty()) {
                    durable::create_dir_all(&path)?;
                }
                (root, path)
            }
            Origin::Stored(store, manifest) => {
                let stored = manifest.inputs.get(name);
                let whole = stored.filter(|stored| stored.blobs().iter().all(|b| store.holds(b)));
                return Ok((None, whole.map(|stored| Listing::stored(store, stored)).transpose()?));
            }
            Origin::Unpacked(..) => return Ok((None, None)),
        };
        let listing = root.listing_at(&path, input)?;
        Ok((Some(path), listing))
    }
}

/// Reads a file if it exists. Messages call it `named`, since a report holds no absolute path.
pub fn read_file(path: &Path, named: &Path, limit: u64) -> Result<Option<Arc<[u8]>>> {
    let read = unless_absent(files::read_at_most(path, limit)).cannot("read", named)?;
    read.map(|bytes| bytes.map(Arc::from).ok_or_else(|| too_large(named, limit))).transpose()
}

fn too_large(path: &Path, limit: u64) -> Error {
    let limit = match limit.is_multiple_of(1 << 20) {
        true => format!("{} MiB", limit >> 20),
        false => format!("{} bytes", thousands(limit)),
    };
    Error::could_not_run(format!("{} is larger than the limit of {limit}", path.display()))
}
