//! Turns bytes into text, for data and write-ups alike.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::lines::line_at;

/// A file's text.
pub struct Decoded<'a> {
    /// Without a byte-order mark. Valid UTF-8 is borrowed, not copied.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
}

/// Bytes that are not text in the encoding that they were read in.
#[derive(Debug)]
pub struct Undecodable {
    pub encoding: &'static Encoding,
    /// The first line that is not, from 1.
    pub line: usize,
}

/// Decodes by the byte-order mark, else as `declared`, else as UTF-8.
pub fn decode<'a>(
    bytes: &'a [u8],
    declared: Option<&'static Encoding>,
) -> Result<Decoded<'a>, Undecodable> {
    let (text, encoding, is_malformed) = declared.unwrap_or(UTF_8).decode(bytes);
    if is_malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Undecodable { encoding, line: line_at(text.as_bytes(), at) });
    }
    Ok(Decoded { text, encoding })
}
