//! Which files make up an input, and where their bytes are: on the disk, or in a store.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use super::index::{self, Place};
use crate::{Item, Store, StoredInput};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::unless_absent;

#[derive(Debug)]
pub struct Listing {
    /// The file or the folder.
    pub path: PathBuf,
    pub is_folder: bool,
    /// Sorted by name. A file is its own one member, with an empty name.
    pub members: Vec<Member>,
    /// The members that are links.
    pub links: Vec<PathBuf>,
    /// The objects that hold a stored folder.
    parts: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Member {
    pub name: Vec<u8>,
    place: Option<Place>,
}

/// A member's bytes in an open file.
pub struct Extent {
    pub file: File,
    pub offset: u64,
    pub bytes: u64,
}

impl Listing {
    /// `None` if nothing is at `path`.
    pub fn on_disk(path: &Path, exclude: &[String]) -> Result<Option<Self>> {
        let Some(found) = unless_absent(fs::metadata(path)).cannot("read", path)? else {
            return Ok(None);
        };
        if found.is_dir() {
            return Self::of_folder(path, exclude).map(Some);
        }
        files::open_regular(path).cannot("read", path)?;
        Ok(Some(Self::of_file(path.into())))
    }

    pub fn stored(store: &Store, input: &StoredInput) -> Result<Self> {
        let Some(folder) = &input.folder else {
            return Ok(Self::of_file(store.path(&Item::Object(input.blake3))));
        };
        let members = index::read(store, folder)?.into_iter();
        Ok(Self {
            path: input.path.clone().into(),
            is_folder: true,
            members: members.map(|(name, place)| Member { name, place: Some(place) }).collect(),
            links: Vec::new(),
            parts: folder.parts.iter().map(|part| store.path(&Item::Object(part.blake3))).collect(),
        })
    }

    fn of_file(path: PathBuf) -> Self {
        let members = vec![Member::default()];
        Self { path, is_folder: false, members, links: Vec::new(), parts: Vec::new() }
    }

    fn of_folder(folder: &Path, exclude: &[String]) -> Result<Self> {
        let excluded = globs(exclude.iter().map(String::as_str))?;
        // Nothing under such a folder can be listed, so it need not be entered, or be readable.
        let pruned = globs(exclude.iter().filter_map(|glob| glob.strip_suffix("/**")))?;
        // Spelled plainly, the folder is the same bytes at the start of every path in the walk.
        let folder = &folder.components().collect::<PathBuf>();
        let prefix = folder.join("").as_os_str().len();
        let inner = |path: &'_ Path| path.as_os_str().as_bytes().get(prefix..).map(<[u8]>::to_vec);
        let matches = |set: &GlobSet, name: &[u8]| set.is_match(OsStr::from_bytes(name));
        let walk = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| {
            !entry.file_type().is_dir()
                || !inner(entry.path()).is_some_and(|name| matches(&pruned, &name))
        });
        let (mut members, mut links) = (Vec::new(), Vec::new());
        for entry in walk {
            let entry = entry.map_err(io::Error::from).cannot("list", folder)?;
            let (kind, path) = (entry.file_type(), entry.path());
            let name = inner(path).unwrap_or_default();
            if kind.is_dir() || matches(&excluded, &name) {
                continue;
            }
            if let Some(fault) = unlistable(path, kind, &name) {
                return Err(Error::could_not_run(format!("{} {fault}", path.display()))
                    .hint("a folder input holds only files: remove it, or add it to `exclude`"));
            }
            links.extend(kind.is_symlink().then(|| path.to_owned()));
            members.push(Member { name, place: None });
        }
        members.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        Ok(Self { path: folder.into(), is_folder: true, members, links, parts: Vec::new() })
    }

    /// The file that holds a member's bytes.
    pub fn source(&self, member: &Member) -> PathBuf {
        match member.place {
            Some(place) => self.parts[place.part].clone(),
            None if self.is_folder => self.path.join(OsStr::from_bytes(&member.name)),
            None => self.path.clone(),
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.members.iter().map(|member| self.source(member))
    }

    pub fn open(&self, member: &Member) -> Result<Extent> {
        let path = self.source(member);
        let (file, size) = files::open_listed(&path).cannot("read", &path)?;
        let (offset, bytes) = member.place.map_or((0, size), |place| (place.offset, place.bytes));
        Ok(Extent { file, offset, bytes })
    }
}

fn unlistable(path: &Path, kind: walkdir::FileType, name: &[u8]) -> Option<&'static str> {
    if memchr::memchr2(b'\n', b'\\', name).is_some() {
        return Some("has a newline or a backslash in its name");
    }
    if kind.is_file() {
        return None;
    }
    match fs::metadata(path).map(|target| target.file_type()) {
        Ok(kind) if kind.is_file() => None,
        Ok(kind) if kind.is_dir() => Some("is a link to a folder"),
        Ok(_) => Some("is a pipe, socket or device"),
        Err(_) => Some("is a link that leads nowhere"),
    }
}

/// Globs that match a whole relative path. Only `**` crosses a `/`.
pub fn globs<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<GlobSet> {
    let invalid = |cause: globset::Error| Error::could_not_run(cause.to_string());
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(GlobBuilder::new(pattern).literal_separator(true).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}
