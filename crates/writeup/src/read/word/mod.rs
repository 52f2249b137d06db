//! Word's `.docx`: the body, then its footnotes, endnotes, headers and footers.

mod body;
mod equation;
mod styles;
mod table;
mod xml;

use std::io::{Cursor, Read};

use body::Reader;
use retally_base::error::{Error, Result, contain};
use retally_base::limits::TEXT_BYTES;
use zip::ZipArchive;

use super::too_long;
use crate::scribe::Scribe;

/// Word spends tens of bytes of markup on each byte of text.
const MARKUP_BYTES: u64 = 16 * TEXT_BYTES as u64;
const PARTS: [&str; 6] = ["styles", "document", "footnotes", "endnotes", "header", "footer"];

/// Why a file cannot be read, as the end of a sentence.
type Cause = Box<dyn std::error::Error>;

/// Writes a Word file's text.
pub fn read(scribe: &mut Scribe, path: &str, bytes: &[u8]) -> Result<()> {
    let mut allowance = MARKUP_BYTES;
    let outcome = contain(|| read_archive(scribe, bytes, &mut allowance))
        .unwrap_or_else(|| Err("it is damaged".into()));
    if allowance == 0 || scribe.is_full() {
        return Err(too_long(path));
    }
    outcome.map_err(|cause| {
        Error::does_not_hold(format!("cannot read {path} as a Word file: {cause}"))
            .hint("save it again in Word as .docx, without a password")
    })
}

/// `allowance` is how many more bytes may be unpacked.
fn read_archive(scribe: &mut Scribe, bytes: &[u8], allowance: &mut u64) -> Result<(), Cause> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut names = Vec::new();
    for name in archive.file_names() {
        names.push(name?.to_string());
    }
    names.sort();
    if !names.iter().any(|name| kind_of(name) == Some("document")) {
        return Err("it holds no word/document.xml".into());
    }
    let mut reader = Reader::new(scribe);
    for kind in PARTS {
        for name in names.iter().filter(|name| kind_of(name) == Some(kind)) {
            let start = reader.scribe.position();
            let mut part = archive.by_name(name)?.take(*allowance);
            let outcome = xml::for_each_block(&mut part, |block| reader.block(block));
            *allowance = part.limit();
            outcome?;
            if matches!(kind, "header" | "footer") {
                reader.scribe.set_aside(start);
            }
        }
    }
    Ok(())
}

/// `header` for `word/header2.xml`.
fn kind_of(name: &str) -> Option<&str> {
    let stem = name.strip_prefix("word/")?.strip_suffix(".xml")?;
    Some(stem.trim_end_matches(|c: char| c.is_ascii_digit()))
}
