//! Keeps a list of the temporary files and folders that exist, so that a signal can remove them.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use retally_base::error::{IoContext, Result};
use tempfile::TempDir;

static TEMPORARIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static UNINTERRUPTED: Mutex<()> = Mutex::new(());

/// Removes every draft and scratch folder. The caller must then end the process, since from now
/// on a thread that makes or drops one waits for ever.
pub fn remove_temporaries_before_exit() {
    let locks = (lock(&UNINTERRUPTED), lock(&TEMPORARIES));
    for path in locks.1.iter().filter(|path| fs::remove_file(path).is_err()) {
        // Another thread may add a file to the folder while it is being emptied.
        _ = (0..3).find(|_| fs::remove_dir_all(path).is_ok());
    }
    std::mem::forget(locks);
}

/// Runs a short step that a signal must not cut in half.
pub(super) fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    let _held = lock(&UNINTERRUPTED);
    step()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A path's place in the list, which it leaves when this is dropped.
#[derive(Debug)]
pub(super) struct Listed(PathBuf);

impl Listed {
    /// Holds the list while `create` runs, so that no signal finds the path made and unlisted.
    pub fn create<T: AsRef<Path>>(create: impl FnOnce() -> io::Result<T>) -> io::Result<(T, Self)> {
        let mut all = lock(&TEMPORARIES);
        let made = create()?;
        let path = made.as_ref().to_owned();
        all.insert(path.clone());
        Ok((made, Self(path)))
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&TEMPORARIES).remove(&self.0);
    }
}

/// A folder in `TMPDIR` that only its owner can enter. Dropping it, or a signal, removes it.
#[derive(Debug)]
pub struct ScratchFolder {
    folder: TempDir,
    _listed: Listed,
}

impl ScratchFolder {
    /// Makes one whose name starts with `prefix`.
    pub fn new(prefix: &str) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
        let made = Listed::create(|| builder.tempdir());
        let (folder, _listed) = made.cannot("write in", &std::env::temp_dir())?;
        Ok(Self { folder, _listed })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
