//! Who may read a file, so that no copy of it is readable by anybody else.

use std::collections::HashSet;
use std::fs::{self, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use retally_base::error::{IoContext, Result};

/// The widest set of users that a file's mode lets read it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Readers {
    #[default]
    Everyone,
    /// The owner, and the group that has this id.
    Group(u32),
    Owner,
}

impl Readers {
    /// Who may read a file, or enter a folder.
    #[inline]
    pub fn of(metadata: &Metadata) -> Self {
        let right = if metadata.is_dir() { 0o1 } else { 0o4 };
        match (metadata.mode() & (right << 3) != 0, metadata.mode() & right != 0) {
            (true, true) => Self::Everyone,
            (true, false) => Self::Group(metadata.gid()),
            (false, _) => Self::Owner,
        }
    }

    /// Like [`Self::of`]. A path that cannot be examined counts as its owner's alone.
    pub fn at(path: &Path) -> Self {
        fs::metadata(path).map_or(Self::Owner, |metadata| Self::of(&metadata))
    }

    /// Who may enter every folder that holds one of `paths` and does not hold `start`.
    pub fn on_the_way(start: &Path, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let Ok(start) = Path::new(".").join(start).canonicalize() else { return Self::Owner };
        let (mut readers, mut seen) = (Self::Everyone, HashSet::new());
        for path in paths {
            let Ok(path) = path.as_ref().canonicalize() else { return Self::Owner };
            let is_new =
                |folder: &&Path| !start.starts_with(folder) && seen.insert(folder.to_path_buf());
            readers =
                path.ancestors().skip(1).take_while(is_new).map(Self::at).fold(readers, Self::and);
        }
        readers
    }

    /// Those who are in both sets.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Everyone, readers) | (readers, Self::Everyone) => readers,
            _ if self == other => self,
            _ => Self::Owner,
        }
    }

    /// `mode` without the rights of anybody else, for a file that will be created in `folder`.
    pub fn limit(self, mode: u32, folder: &Path) -> u32 {
        // A new file gets the folder's group or the user's own, so both must be the right one.
        const SETGID: u32 = 0o2000;
        let gets_group = |group| {
            fs::metadata(folder).is_ok_and(|folder| {
                folder.gid() == group
                    && (folder.mode() & SETGID != 0 || rustix::process::getegid().as_raw() == group)
            })
        };
        mode & self.mask(gets_group)
    }

    /// Takes everybody else's rights away from an existing file or folder.
    pub fn restrict(self, path: &Path) -> Result<()> {
        if self == Self::Everyone {
            return Ok(());
        }
        let metadata = fs::symlink_metadata(path).cannot("read", path)?;
        let mode = metadata.mode() & 0o7777;
        let narrower = mode & self.mask(|group| metadata.gid() == group);
        if narrower == mode || metadata.is_symlink() {
            return Ok(());
        }
        match fs::set_permissions(path, Permissions::from_mode(narrower)) {
            // Another user of a shared store put the same bytes there, with a mode of their own.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(()),
            changed => changed.cannot("change the mode of", path),
        }
    }

    fn mask(self, has_group: impl FnOnce(u32) -> bool) -> u32 {
        match self {
            Self::Everyone => 0o7777,
            Self::Group(group) if has_group(group) => 0o7770,
            _ => 0o7700,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_the_groups_rights_only_if_it_has_the_same_group() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, own) = (scratch.path(), scratch.path().metadata().unwrap().gid());
        fs::set_permissions(folder, Permissions::from_mode(0o2750)).unwrap();
        assert_eq!(Readers::at(folder), Readers::Group(own));
        assert_eq!(Readers::Everyone.limit(0o666, folder), 0o666);
        assert_eq!(Readers::Group(own).limit(0o666, folder), 0o660);
        assert_eq!(Readers::Group(own + 1).limit(0o666, folder), 0o600);
        assert_eq!(Readers::Group(own).and(Readers::Group(own + 1)), Readers::Owner);
    }
}
