//! A text file of a write-up, decoded in a way that can be undone byte for byte.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use retally_base::digest::Sha256;
use retally_base::error::{Error, Result};
use retally_base::lines::{LineIndex, line_at};

/// One text file of a write-up: its own, or one that it includes.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// From the contract's folder.
    pub path: String,
    pub sha256: Sha256,
    pub text: std::sync::Arc<str>,
    /// Its encoding, unless that is UTF-8 with no byte-order mark.
    encoding: Option<&'static Encoding>,
    lines: LineIndex,
}

impl SourceFile {
    pub(crate) fn decode(path: &str, bytes: &[u8]) -> Result<Self> {
        Self::decode_as(path, bytes, None)
    }

    /// For LaTeX's packages, whose comments are often in Latin-1.
    pub fn decode_leniently(path: &str, bytes: &[u8]) -> Result<Self> {
        Self::decode(path, bytes).or_else(|_| Self::decode_as(path, bytes, Some(WINDOWS_1252)))
    }

    fn decode_as(path: &str, bytes: &[u8], declared: Option<&'static Encoding>) -> Result<Self> {
        let not_text = |line| {
            Error::does_not_hold(format!("{path}:{line} is not UTF-8 text"))
                .hint("save the write-up as UTF-8")
        };
        let text = retally_base::decode::decode(bytes, declared)
            .map_err(|cause| not_text(cause.line))?
            .text;
        if let Some(at) = text.find('\0') {
            return Err(not_text(line_at(text.as_bytes(), at)));
        }
        Ok(Self {
            path: path.to_string(),
            sha256: Sha256::of(bytes),
            encoding: Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(declared),
            lines: LineIndex::new(&text),
            text: text.into(),
        })
    }

    /// The bytes of a new text for this file, in the encoding that it came in.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            Some(encoding) if encoding == UTF_16LE => marked().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked().flat_map(u16::to_be_bytes).collect(),
            Some(encoding) if encoding == WINDOWS_1252 => encoding.encode(text).0.into(),
            Some(_) => format!("\u{feff}{text}").into(),
            None => text.into(),
        }
    }

    pub(super) fn line(&self, at: usize) -> usize {
        self.lines.line_at(at)
    }
}
