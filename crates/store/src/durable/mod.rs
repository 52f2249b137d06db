//! Every change that retally makes to a disk, and the one OS lock.
//!
//! - When a function here returns, its change survives a power loss.
//! - After a crash, a published name holds its old bytes or all of its new ones.
//! - A crash can leave drafts behind, and [`is_draft`] knows them by name.
//! - Each system call that writes passes through [`intercept`], where tests can fail it.

mod draft;
pub mod intercept;
mod lock;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use draft::{Batch, Draft, is_draft};
pub use lock::Lock;

use intercept::{change, flush};
use retally_base::error::{IoContext, Result};
use retally_base::files::{demand_regular, folder_of, unless_absent};

/// Puts bytes under a name. A link of that name is replaced, never followed.
pub fn publish(path: &Path, bytes: &[u8]) -> Result<()> {
    drafted(path, bytes)?.publish(path)
}

/// Like [`publish`], but fails if the name is taken.
pub fn publish_new(path: &Path, bytes: &[u8]) -> Result<()> {
    drafted(path, bytes)?.publish_new(path)
}

/// A draft of a user's file with its permissions, and the path that its link leads to.
fn replacement(path: &Path, bytes: &[u8]) -> Result<(Draft, PathBuf)> {
    let Some(old) = unless_absent(fs::metadata(path)).cannot("write", path)? else {
        return Ok((drafted(path, bytes)?, path.into()));
    };
    demand_regular(&old).cannot("write", path)?;
    let target = fs::canonicalize(path).cannot("write", path)?;
    let mut draft = Draft::beside(&target)?;
    draft.set_permissions(old.permissions())?;
    draft.write_all(bytes).cannot("write", path)?;
    Ok((draft, target))
}

fn drafted(path: &Path, bytes: &[u8]) -> Result<Draft> {
    let mut draft = Draft::beside(path)?;
    draft.write_all(bytes).cannot("write", path)?;
    Ok(draft)
}

pub fn create_dir_all(folder: &Path) -> Result<()> {
    if folder.as_os_str().is_empty() || folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), create_dir_all)?;
    create_dir(folder)?;
    sync_folder(folder_of(folder))
}

/// Creates those of the named folders that `parent` lacks, with one sync.
pub fn create_dirs_in(parent: &Path, names: &[&str]) -> Result<()> {
    let paths = names.iter().map(|name| parent.join(name));
    let lacking: Vec<PathBuf> = paths.filter(|path| !path.is_dir()).collect();
    lacking.iter().try_for_each(|folder| create_dir(folder))?;
    if lacking.is_empty() { Ok(()) } else { sync_folder(parent) }
}

fn create_dir(folder: &Path) -> Result<()> {
    match change(folder, || fs::create_dir(folder)) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && folder.is_dir() => Ok(()),
        made => made.cannot("create", folder),
    }
}

/// Moves a file or folder whose contents are already durable.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    change(to, || fs::rename(from, to)).cannot("write", to)?;
    sync_folder(folder_of(to))?;
    if folder_of(from) == folder_of(to) { Ok(()) } else { sync_folder(folder_of(from)) }
}

/// Removes a file, a link or a whole folder. One that is already gone is no error.
pub fn remove(path: &Path) -> Result<()> {
    remove_all([path])
}

/// Like [`remove`], with one sync for each folder.
pub fn remove_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let mut folders = std::collections::BTreeSet::new();
    for path in paths {
        let path = path.as_ref();
        let removed = change(path, || match fs::symlink_metadata(path)?.is_dir() {
            true => fs::remove_dir_all(path),
            false => fs::remove_file(path),
        });
        if unless_absent(removed).cannot("remove", path)?.is_some() {
            folders.insert(folder_of(path).to_owned());
        }
    }
    folders.iter().try_for_each(|folder| sync_folder(folder))
}

/// Makes the names in a folder durable, whoever wrote them.
pub fn sync_folder(folder: &Path) -> Result<()> {
    match sync(folder) {
        // Some network and FUSE file systems have no such call, and nothing can stand in for it.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced.cannot("write", folder),
    }
}

fn sync(path: &Path) -> io::Result<()> {
    flush(path, || File::open(path)?.sync_all())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn replace_goes_through_a_link_and_publish_does_not() {
        let scratch = tempfile::tempdir().unwrap();
        let (file, link) = (&scratch.path().join("file"), &scratch.path().join("link"));
        publish_new(file, b"first").unwrap();
        assert!(publish_new(file, b"second").is_err());
        fs::set_permissions(file, fs::Permissions::from_mode(0o750)).unwrap();
        symlink("file", link).unwrap();
        let mut batch = Batch::default();
        batch.replace(link, b"edited").unwrap();
        batch.publish().unwrap();
        assert!(link.is_symlink());
        publish(link, b"other").unwrap();
        assert!(!link.is_symlink());
        assert_eq!(fs::read(file).unwrap(), b"edited");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o750);
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_lock_is_exclusive_only_when_nobody_shares_it() {
        let scratch = tempfile::tempdir().unwrap();
        let path = &scratch.path().join("lock");
        let shared = [(); 2].map(|()| Lock::shared(path, || panic!("it had to wait")).unwrap());
        assert!(Lock::try_exclusive(path).unwrap().is_none());
        drop(shared);
        let alone = Lock::try_exclusive(path).unwrap().unwrap();
        // This would wait for ever unless it were told of the holder, who then lets go.
        Lock::shared(path, || drop(alone)).unwrap();
    }
}
