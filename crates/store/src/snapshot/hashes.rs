//! The hashes that pin a file or a folder.

use retally_base::digest::{Blake3, Blake3Hasher, Sha256, Sha256Hasher};
use retally_contract::Pins;

/// The hashes of a file, or of a folder's listing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hashes {
    /// Present if it was asked for.
    pub sha256: Option<Sha256>,
    pub blake3: Blake3,
    /// The size of the file, or of all the folder's files.
    pub bytes: u64,
}

impl Hashes {
    /// The hashes of a folder whose files, in order, have these names and hashes.
    pub(super) fn of_folder<'a>(
        files: impl IntoIterator<Item = (&'a [u8], Hashes)>,
        wants_sha256: bool,
    ) -> Self {
        let (mut sha256, mut blake3, mut bytes) =
            (Sha256Hasher::default(), Blake3Hasher::default(), 0);
        for (name, hashes) in files {
            hashes.sha256.iter().for_each(|hash| sha256.update(&listing_line(hash.0, name)));
            blake3.update(&listing_line(hashes.blake3.0, name));
            bytes += hashes.bytes;
        }
        Self { sha256: wants_sha256.then(|| sha256.finish()), blake3: blake3.finish(), bytes }
    }

    /// Whether these are the hashes that `pins` gives. It does not check a seal.
    pub fn satisfy(&self, pins: &Pins) -> bool {
        pins.sha256.as_ref().is_none_or(|pin| Some(pin.value) == self.sha256)
            && pins.blake3.as_ref().is_none_or(|pin| pin.value == self.blake3)
    }
}

/// A line as `sha256sum` and `b3sum` print it.
pub fn listing_line(hash: [u8; 32], name: &[u8]) -> Vec<u8> {
    let mut digits = [0; 64];
    hex::encode_to_slice(hash, &mut digits).expect("two digits for each byte");
    [&digits[..], b"  ", name, b"\n"].concat()
}
