//! A commitment to an input and a random salt, which gives away nothing that can be guessed.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::hash_path;
use crate::durable::Draft;
use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::progress::Progress;

#[derive(Debug)]
pub struct Sealed {
    pub commitment: Sha256,
    pub salt_path: PathBuf,
    /// False if the salt was already there. A published commitment may rest on it, so it stays.
    pub is_new_salt: bool,
}

/// Seals a file or a folder, writing `PATH.salt` unless there is one.
pub fn seal(path: &Path, progress: &dyn Progress) -> Result<Sealed> {
    let content = hash_path(path, &[], true, progress)?.and_then(|hashes| hashes.sha256);
    let content = content.ok_or_else(|| {
        Error::could_not_run(format!("cannot seal {}: there is no such file", path.display()))
    })?;
    let salt_path = salt_path(path);
    let (salt, is_new_salt) = match read_salt(&salt_path)? {
        Salt::Found(salt) => (salt, false),
        Salt::Absent => (write_salt(&salt_path)?, true),
        Salt::Malformed => {
            return Err(Error::could_not_run(format!("{} is not a salt", salt_path.display()))
                .hint("move it away, and seal again"));
        }
    };
    Ok(Sealed { commitment: commitment(salt, content), salt_path, is_new_salt })
}

pub fn commitment(salt: [u8; 32], content: Sha256) -> Sha256 {
    Sha256::of(format!("retally seal 1\n{}\n{content}\n", hex::encode(salt)).as_bytes())
}

/// The commitment that a file opens, if its salt is beside it.
pub fn commitment_at(path: &Path, content: Sha256) -> Result<Option<Sha256>> {
    Ok(match read_salt(&salt_path(path))? {
        Salt::Found(salt) => Some(commitment(salt, content)),
        _ => None,
    })
}

pub fn salt_path(sealed: &Path) -> PathBuf {
    // Going through the components drops a folder's final slash.
    let mut path = sealed.components().as_path().as_os_str().to_owned();
    path.push(".salt");
    path.into()
}

pub enum Salt {
    Found([u8; 32]),
    Absent,
    Malformed,
}

/// White space and letter case do not matter, so a salt survives being mailed or retyped.
pub fn read_salt(path: &Path) -> Result<Salt> {
    let Some(bytes) = unless_absent(files::read_at_most(path, 1024)).cannot("read", path)? else {
        return Ok(Salt::Absent);
    };
    let mut salt = [0; 32];
    let decoded = hex::decode_to_slice(bytes.unwrap_or_default().trim_ascii(), &mut salt);
    Ok(decoded.map_or(Salt::Malformed, |()| Salt::Found(salt)))
}

fn write_salt(path: &Path) -> Result<[u8; 32]> {
    let mut salt = [0; 32];
    getrandom::fill(&mut salt)
        .map_err(|cause| Error::could_not_run(format!("cannot draw a random salt: {cause}")))?;
    let mut draft = Draft::beside(path)?;
    draft.set_permissions(Permissions::from_mode(0o600))?;
    writeln!(draft, "{}", hex::encode(salt)).cannot("write", path)?;
    draft.publish_new(path).map(|()| salt)
}
