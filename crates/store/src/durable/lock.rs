//! The operating system's advisory lock. It dies with its process, so it is never stale.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use retally_base::error::{IoContext, Result};
use retally_base::files::demand_regular;
use rustix::fs::OFlags;

use super::intercept::change;

/// Held until it is dropped. The file is created if need be, and is never removed.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits for any exclusive holder, calling `waiting` first if there is one.
    pub fn shared(path: &Path, waiting: impl FnOnce()) -> Result<Self> {
        let file = open(path).cannot("lock", path)?;
        if !taken(file.try_lock_shared()).cannot("lock", path)? {
            waiting();
            file.lock_shared().cannot("lock", path)?;
        }
        Ok(Self(file))
    }

    /// `None` if anybody else holds the lock.
    pub fn try_exclusive(path: &Path) -> Result<Option<Self>> {
        let file = open(path).cannot("lock", path)?;
        Ok(taken(file.try_lock()).cannot("lock", path)?.then(|| Self(file)))
    }
}

impl Drop for Lock {
    /// Closing the file is not enough: a child process shares the lock between its fork and its exec.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    let file = match change(path, || options.clone().append(true).create(true).open(path)) {
        // A folder that is read-only, or somebody else's, can still be locked to read it.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) =>
        {
            options.open(path).map_err(|_| cause)?
        }
        opened => opened?,
    };
    demand_regular(&file.metadata()?).map(|()| file)
}

fn taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}
