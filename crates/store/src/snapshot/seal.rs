//! Seals: the hash of a file together with a random salt, from which the file cannot be guessed.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::listing::{Listing, SALT_SUFFIX};
use super::scan::hash_path;
use crate::durable::Draft;
use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::progress::Progress;

/// What [`seal`] made.
#[derive(Debug)]
pub struct Sealed {
    pub commitment: Sha256,
    pub salt_path: PathBuf,
    /// False if a salt was there already. It is reused, since its commitment may be published.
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
    path.push(SALT_SUFFIX);
    path.into()
}

/// The indices of a listing's members that are salts, or that a salt on the disk seals.
pub fn sealed_members(listing: &Listing) -> Vec<usize> {
    let is_salt = |path: &Path| {
        path.as_os_str().as_bytes().ends_with(SALT_SUFFIX.as_bytes())
            && matches!(read_salt(path), Ok(Salt::Found(_)))
    };
    let real = listing.path.canonicalize().unwrap_or_default();
    let mut holders = real.ancestors().chain([&*listing.path]);
    if is_salt(&real) || holders.any(|holder| is_salt(&salt_path(holder))) {
        return (0..listing.members.len()).collect();
    }
    let salts = listing.salt_names.iter();
    let salts = salts.filter(|name| is_salt(&listing.path.join(OsStr::from_bytes(name))));
    let names = salts.flat_map(|name| [&name[..name.len() - SALT_SUFFIX.len()], name]);
    names.flat_map(|name| listing.members_at(name)).collect()
}

/// What is at the path of a salt.
pub enum Salt {
    Found([u8; 32]),
    Absent,
    Malformed,
}

/// Reads a salt. Surrounding space and letter case are ignored, so it can be mailed or retyped.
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
    let mut draft = Draft::beside_with_mode(path, 0o600)?;
    writeln!(draft, "{}", hex::encode(salt)).cannot("write", path)?;
    draft.publish_new(path).map(|()| salt)
}
