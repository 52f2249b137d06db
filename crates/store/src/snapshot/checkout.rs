//! A stored snapshot as ordinary files, laid out so that its contract finds them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::index;
use super::listing::globs;
use super::root::Root;
use super::stream::PIECE;
use crate::durable::{self, Batch, Draft};
use crate::{Blob, Item, Manifest, Store};
use retally_base::digest::{Blake3, Blake3Hasher};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files::folder_of;
use retally_base::progress::{Progress, Unit};
use retally_contract::Input;

/// Gives every path of a snapshot a place inside one folder, whatever it says.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The contract goes as deep as its paths climb.
    contract_folder: PathBuf,
}

impl Layout {
    pub fn of(manifest: &Manifest) -> Self {
        let paths = manifest.documents.keys().chain(manifest.inputs.values().map(|i| &i.path));
        let depth = paths.map(|path| normalize(path).0).max().unwrap_or(0);
        Self { contract_folder: std::iter::repeat_n("contract", depth).collect() }
    }

    /// A relative path without `..`. An absolute one goes under `absolute/`.
    pub fn place(&self, path: &str) -> PathBuf {
        let (climbs, rest) = normalize(path);
        match Path::new(path).is_absolute() {
            true => Path::new("absolute").join(rest),
            false => {
                let start = self.contract_folder.ancestors().nth(climbs).unwrap_or(Path::new(""));
                start.components().chain(rest.components()).collect()
            }
        }
    }
}

/// How many folders a relative path climbs, and where it goes from there.
fn normalize(path: &str) -> (usize, PathBuf) {
    let (mut climbs, mut rest) = (0, PathBuf::new());
    for part in Path::new(path).components() {
        match part {
            Component::Normal(name) => rest.push(name),
            Component::ParentDir => climbs += usize::from(!rest.pop()),
            _ => {}
        }
    }
    (if Path::new(path).is_absolute() { 0 } else { climbs }, rest)
}

/// The files of a stored snapshot.
pub struct Contents<'a> {
    store: &'a Store,
    pub layout: Layout,
    /// By their place in the layout.
    pub files: BTreeMap<PathBuf, StoredFile>,
    /// The places of folder inputs, which can be empty.
    folders: Vec<PathBuf>,
    last_pack: std::cell::RefCell<Option<(Blob, Vec<u8>)>>,
}

#[derive(Clone, Copy, Debug)]
pub struct StoredFile {
    pub bytes: u64,
    part: Blob,
    offset: u64,
}

impl<'a> Contents<'a> {
    pub fn of(store: &'a Store, manifest: &Manifest) -> Result<Self> {
        let layout = Layout::of(manifest);
        let whole = |part: Blob| StoredFile { bytes: part.bytes, part, offset: 0 };
        let documents = manifest.documents.iter();
        let mut files: BTreeMap<_, _> =
            documents.map(|(path, blob)| (layout.place(path), whole(*blob))).collect();
        let mut folders = Vec::new();
        for input in manifest.inputs.values() {
            let place = layout.place(&input.path);
            let Some(folder) = &input.folder else {
                files.insert(place, whole(Blob { blake3: input.blake3, bytes: input.bytes }));
                continue;
            };
            for (name, at) in index::read(store, folder)? {
                let file =
                    StoredFile { bytes: at.bytes, part: folder.parts[at.part], offset: at.offset };
                files.insert(place.join(OsStr::from_bytes(&name)), file);
            }
            folders.push(place);
        }
        Ok(Self { store, layout, files, folders, last_pack: Default::default() })
    }

    /// Whether a file lies at an input's path, or under it and outside its `exclude`.
    pub fn has_a_file_of(&self, input: &Input) -> Result<bool> {
        // A path that climbs further than any of the snapshot's has no place of its own.
        if normalize(&input.path).0 > self.layout.contract_folder.iter().count() {
            return Ok(false);
        }
        let excluded = globs(input.exclude.iter().map(String::as_str))?;
        let place = self.layout.place(&input.path);
        let mut inner = self.files.keys().filter_map(|file| file.strip_prefix(&place).ok());
        Ok(inner.any(|name| name.as_os_str().is_empty() || !excluded.is_match(name)))
    }

    /// Writes a file's bytes, and fails if the object that holds them is damaged.
    pub fn copy(&self, file: &StoredFile, mut target: impl Write) -> Result<()> {
        let item = Item::Object(file.part.blake3);
        if file.bytes == file.part.bytes && file.bytes > PIECE as u64 {
            return self.store.copy(&item, target);
        }
        let pack = match self.last_pack.take() {
            Some((part, pack)) if part == file.part => pack,
            _ => self.store.read(&item)?,
        };
        let bytes = pack.get(file.offset as usize..(file.offset + file.bytes) as usize);
        let bytes = bytes.ok_or_else(|| Error::does_not_hold(format!("{item} is too short")))?;
        target.write_all(bytes).cannot("copy", &self.store.path(&item))?;
        self.last_pack.replace(Some((file.part, pack)));
        Ok(())
    }

    /// Writes the files under `folder`. None appears unless all can, and none is overwritten.
    pub fn check_out(&self, folder: &Path, progress: &dyn Progress) -> Result<()> {
        durable::create_dir_all(folder)?;
        let root = Root::at(folder)?;
        let total = self.files.values().fold(0, |sum: u64, file| sum.saturating_add(file.bytes));
        let task = progress.start("Checking out", Some(total), Unit::Bytes);
        let confine = |place: &Path| {
            root.confine(place).map_err(|_| {
                let (place, folder) = (place.display(), folder.display());
                Error::could_not_run(format!("{place} is a link that leads out of {folder}"))
            })
        };
        let mut batch = Batch::default();
        for (place, file) in &self.files {
            let path = confine(place)?;
            if path.symlink_metadata().is_ok() {
                self.demand_same(file, &path)?;
            } else {
                durable::create_dir_all(folder_of(&path))?;
                let mut draft = Draft::beside(&path)?;
                self.copy(file, &mut draft)?;
                batch.add(draft, path);
            }
            task.advance(file.bytes);
        }
        self.folders.iter().try_for_each(|place| durable::create_dir_all(&confine(place)?))?;
        batch.publish()
    }

    fn demand_same(&self, file: &StoredFile, path: &Path) -> Result<()> {
        let mut stored = Blake3Hasher::default();
        self.copy(file, &mut stored)?;
        if Blake3::of_file(path)? == stored.finish() {
            return Ok(());
        }
        Err(Error::could_not_run(format!("{} is already there, and differs", path.display()))
            .hint("check out into a new folder, or move that file away"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_gets_a_place_inside() {
        let mut manifest = Manifest::new("c.toml".into());
        manifest.documents.insert("../../post.md".into(), Blob::of(b""));
        let layout = Layout::of(&manifest);
        for (path, place) in [
            ("c.toml", "contract/contract/c.toml"),
            ("./a/../../data/d.csv", "contract/data/d.csv"),
            ("../../post.md", "post.md"),
            ("../../../../x", "x"),
            ("/../srv/d.csv", "absolute/srv/d.csv"),
        ] {
            assert_eq!(layout.place(path), Path::new(place));
        }
    }
}
