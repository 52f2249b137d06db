//! Every change that retally makes to a disk, and the one OS lock.
//!
//! - When a function here returns, its change survives a power loss.
//! - After a crash, a published name holds its old bytes or all of its new ones.
//! - A crash can leave drafts behind, and [`is_draft`] knows them by name.
//! - A file of the user's is written only through a [`Destination`].
//! - Each system call that writes passes through [`intercept`], where tests can fail it.

mod destination;
mod disk;
mod draft;
pub mod intercept;
mod lock;
mod temporary;

pub use destination::Destination;
pub use disk::{create_dir_all, create_dirs_in, remove, remove_all, rename, sync_folder};
pub use draft::{Batch, Draft, is_draft, publish};
pub use lock::Lock;
pub use temporary::{ScratchFolder, remove_temporaries_before_exit};

#[cfg(test)]
mod tests {
    use super::*;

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
