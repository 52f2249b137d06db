//! Write-ups as text that remembers where it came from, and the figures printed in it.
//!
//! - Every format becomes the same text: what a reader sees, one block to a line.
//! - Figures are found once, before any quote is tried, so no quote can read part of one.
//! - Nothing here touches a file or judges a figure.

mod census;
mod figure;
mod letters;
mod names;
mod numeral;
mod prose;
mod quote;
mod read;
mod rewrite;
mod search;
mod sentence;
mod source;
mod token;

use std::ops::Range;
use std::sync::OnceLock;

pub use figure::{Comparison, Figure};
pub use names::{Names, Vocabulary};
pub use prose::BlockKind;
pub use quote::{Quote, Slot};
pub use read::Include;
pub use rewrite::{Splice, spliced};
pub use search::{Match, Reading};
pub use source::Source;

use read::Format;
use retally_base::digest::Sha256;
use retally_base::error::{Error, Result};

#[derive(Debug)]
pub struct Writeup {
    /// As the contract gives it.
    pub path: String,
    pub sha256: Sha256,
    format: Format,
    decimal: char,
    /// Its own file, then those that it includes. A PDF or a Word file has none.
    sources: Vec<Source>,
    macros: read::Macros,
    prose: prose::Prose,
    tokens: token::Tokens,
    skeleton: OnceLock<letters::Skeleton>,
    sentences: OnceLock<sentence::Index>,
}

/// Where a piece of the text is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    /// From 1. Word has no lines, so its paragraphs and table rows are counted.
    pub line: Option<usize>,
    pub page: Option<usize>,
}

impl Writeup {
    /// The extension of `path` names the format.
    pub fn read(path: &str, bytes: &[u8], decimal: char, include: Include) -> Result<Writeup> {
        // A report quotes these errors, and holds no absolute path.
        let without_folder = |error: Error| match path.rsplit_once('/') {
            Some((folder, _)) if folder.starts_with('/') => {
                Error { message: error.message.replace(&format!("{folder}/"), ""), ..error }
            }
            _ => error,
        };
        let format = Format::of(path).map_err(without_folder)?;
        let read::Document { prose, sources, macros } =
            format.read(path, bytes, include).map_err(without_folder)?;
        Ok(Writeup {
            path: path.to_string(),
            sha256: Sha256::of(bytes),
            tokens: token::Tokens::find(&prose.text, decimal),
            format,
            decimal,
            sources,
            macros,
            prose,
            skeleton: OnceLock::new(),
            sentences: OnceLock::new(),
        })
    }

    /// Whether a path's extension names a format of write-up.
    pub fn reads(path: &str) -> bool {
        Format::of(path).is_ok()
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The files that it includes, by their paths from the contract's folder.
    pub fn includes(&self) -> impl Iterator<Item = (&str, Sha256)> {
        self.sources.iter().skip(1).map(|source| (source.path.as_str(), source.sha256))
    }

    /// What a reader sees. Every span that a write-up gives out is a range of this.
    pub fn text(&self) -> &str {
        &self.prose.text
    }

    /// The lines of the text, in order.
    pub fn blocks(&self) -> impl Iterator<Item = (Range<usize>, BlockKind)> {
        self.prose.blocks()
    }

    pub fn locate(&self, at: usize) -> Location<'_> {
        let (file, origin) = self.prose.origin(at);
        match self.format {
            Format::Pdf => Location { file: &self.path, line: None, page: Some(origin.start) },
            Format::Word => Location {
                file: &self.path,
                line: Some(self.prose.block_index(at) + 1),
                page: None,
            },
            _ => {
                let source = &self.sources[file];
                Location { file: &source.path, line: Some(source.line(origin.start)), page: None }
            }
        }
    }
}

#[cfg(test)]
mod tests;
