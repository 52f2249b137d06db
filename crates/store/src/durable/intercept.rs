//! Lets a test stand between retally and the disk, to fail a write or to lose power.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

/// A kind of system call that writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Creates, writes, renames or removes. A power loss may undo it.
    Change,
    /// Makes a file's bytes or a folder's names durable.
    Flush,
}

/// Is handed each call, and decides whether to make it. A change that succeeds must be made.
pub type Interceptor = fn(Operation, &Path, &mut dyn FnMut() -> io::Result<()>) -> io::Result<()>;

static INTERCEPTOR: OnceLock<Interceptor> = OnceLock::new();

/// Sends every later write of this process through `interceptor`. Only the first one counts.
pub fn install(interceptor: Interceptor) {
    INTERCEPTOR.get_or_init(|| interceptor);
}

pub(super) fn change<T>(path: &Path, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let made = intercept(Operation::Change, path, call)?;
    Ok(made.expect("an interceptor makes each change that it lets succeed"))
}

pub(super) fn flush(path: &Path, call: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    intercept(Operation::Flush, path, call).map(drop)
}

/// Gives `None` if the interceptor left the call out.
fn intercept<T>(
    operation: Operation,
    path: &Path,
    call: impl FnOnce() -> io::Result<T>,
) -> io::Result<Option<T>> {
    let Some(interceptor) = INTERCEPTOR.get() else { return call().map(Some) };
    let (mut call, mut made) = (Some(call), None);
    interceptor(operation, path, &mut || {
        made = call.take().map(|call| call()).transpose()?;
        Ok(())
    })?;
    Ok(made)
}
