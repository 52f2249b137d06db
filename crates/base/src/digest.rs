//! Typed hashes. Hex is for input and output only.

use std::fmt;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::Digest;

use crate::error::{IoContext, Result};
use crate::files;

/// Large enough for BLAKE3's widest vectors, and small enough to stay in a core's cache.
const READ_BYTES: usize = 256 << 10;

macro_rules! digest {
    ($name:ident, $hasher:ident, $state:ty) => {
        /// A 32-byte hash, which prints as hexadecimal.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; 32]);

        /// Hashes bytes that come in pieces.
        #[derive(Clone, Default)]
        pub struct $hasher($state);

        impl $name {
            pub fn of(bytes: &[u8]) -> Self {
                let mut hasher = $hasher::default();
                hasher.update(bytes);
                hasher.finish()
            }

            pub fn of_reader(reader: impl Read) -> io::Result<Self> {
                let mut hasher = $hasher::default();
                io::copy(&mut BufReader::with_capacity(READ_BYTES, reader), &mut hasher)?;
                Ok(hasher.finish())
            }

            /// Streams a regular file. A pipe or a device is refused.
            pub fn of_file(path: &Path) -> Result<Self> {
                files::open_regular(path).and_then(Self::of_reader).cannot("read", path)
            }

            /// Enough digits for a person to tell two hashes apart.
            pub fn short(&self) -> String {
                hex::encode(&self.0[..6])
            }
        }

        impl $hasher {
            pub fn update(&mut self, bytes: &[u8]) {
                self.0.update(bytes);
            }

            pub fn finish(self) -> $name {
                $name(self.0.finalize().into())
            }
        }

        impl Write for $hasher {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        impl FromStr for $name {
            type Err = NotADigest;

            fn from_str(text: &str) -> Result<Self, NotADigest> {
                let mut bytes = [0; 32];
                hex::decode_to_slice(text, &mut bytes).map_err(|_| NotADigest)?;
                Ok(Self(bytes))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut digits = [0; 64];
                hex::encode_to_slice(self.0, &mut digits).expect("two digits for each byte");
                out.pad(str::from_utf8(&digits).expect("hex is ASCII"))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, out)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

digest!(Sha256, Sha256Hasher, sha2::Sha256);
digest!(Blake3, Blake3Hasher, blake3::Hasher);

/// The error for text that is not a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotADigest;

impl fmt::Display for NotADigest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a hash is 64 hexadecimal digits")
    }
}

impl std::error::Error for NotADigest {}

#[cfg(test)]
mod tests {
    use super::*;

    // FIPS 180-4's "abc", and the empty input of BLAKE3's own test vectors.
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const EMPTY: &str = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";

    #[test]
    fn published_vectors_hold() {
        assert_eq!(Sha256::of(b"abc").to_string(), ABC);
        assert_eq!(Sha256::of_reader(&b"abc"[..]).unwrap().to_string(), ABC);
        assert_eq!(Blake3::of(b"").to_string(), EMPTY);
    }

    #[test]
    fn hex_is_read_in_either_case_and_only_whole() {
        assert_eq!(ABC.to_uppercase().parse(), Ok(Sha256::of(b"abc")));
        assert_eq!(ABC[1..].parse::<Sha256>(), Err(NotADigest));
        assert_eq!(ABC.replace('b', "g").parse::<Sha256>(), Err(NotADigest));
    }
}
