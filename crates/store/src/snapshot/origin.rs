//! Where a snapshot's files come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::Layout;
use super::listing::Listing;
use super::root::Root;
use crate::durable;
use crate::{Item, Manifest, Store};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::text::thousands;
use retally_contract::Input;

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

    /// Where on the disk an input should be, if anywhere, and what there is of it.
    pub fn find(&self, name: &str, input: &Input) -> Result<(Option<PathBuf>, Option<Listing>)> {
        let path = match self {
            Origin::Disk(root) if input.is_pinned() => root.locate(&input.path.value),
            Origin::Disk(root) => root.confine(&input.path.value)?,
            Origin::Unpacked(root, layout, manifest) if manifest.inputs.contains_key(name) => {
                let path = root.confine(layout.place(&input.path))?;
                // An archive need not keep a folder that is empty.
                if manifest.inputs[name].folder.as_ref().is_some_and(|f| f.parts.is_empty()) {
                    durable::create_dir_all(&path)?;
                }
                path
            }
            Origin::Stored(store, manifest) => {
                let stored = manifest.inputs.get(name);
                let whole = stored.filter(|stored| stored.blobs().iter().all(|b| store.holds(b)));
                return Ok((None, whole.map(|stored| Listing::stored(store, stored)).transpose()?));
            }
            Origin::Unpacked(..) => return Ok((None, None)),
        };
        let listing = Listing::on_disk(&path, &input.exclude)?;
        Ok((Some(path), listing))
    }
}

/// Messages call the file `named`, since a report may quote them.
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
