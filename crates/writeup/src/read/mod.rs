//! One reader for each format. A reader writes down what is printed, and looks for no figures.

mod html;
mod latex;
mod markdown;
mod pdf;
mod plain;
mod symbols;
mod word;

use std::path::Path;

pub use latex::Macros;

use super::Source;
use super::prose::{Prose, Scribe};
use retally_base::error::{Error, Result};
use retally_base::limits::TEXT_BYTES;

/// Gets a file by its path from the contract's folder, or `None` if it is absent.
pub type Include<'a> = &'a mut dyn FnMut(&str) -> Result<Option<Vec<u8>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Plain,
    Latex,
    Html,
    Word,
    Pdf,
}

pub struct Document {
    pub prose: Prose,
    pub sources: Vec<Source>,
    pub macros: Macros,
}

impl Format {
    pub fn of(path: &str) -> Result<Self> {
        let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy();
        Ok(match extension.to_lowercase().as_str() {
            "md" | "markdown" | "mdx" | "qmd" | "rmd" => Format::Markdown,
            "" | "txt" | "text" | "rst" | "adoc" | "org" | "log" => Format::Plain,
            "tex" | "ltx" | "latex" => Format::Latex,
            "html" | "htm" | "xhtml" => Format::Html,
            "docx" => Format::Word,
            "pdf" => Format::Pdf,
            _ => {
                let message =
                    format!("cannot read {path}: .{extension} is not a format of write-up");
                return Err(Error::does_not_hold(message)
                    .hint("save it as .md, .txt, .tex, .html, .docx or .pdf"));
            }
        })
    }

    pub fn read(self, path: &str, bytes: &[u8], include: Include) -> Result<Document> {
        let (mut scribe, mut sources, mut macros) =
            (Scribe::default(), Vec::new(), Macros::default());
        if self.is_editable() && bytes.len() > TEXT_BYTES {
            return Err(too_long(path));
        } else if !matches!(self, Format::Word | Format::Pdf) {
            sources.push(Source::decode(path, bytes)?);
        }
        match self {
            Format::Markdown => markdown::read(&mut scribe, &sources[0].text),
            Format::Plain => plain::read(&mut scribe, &sources[0].text),
            Format::Latex => macros = latex::read(&mut scribe, &mut sources, include)?,
            Format::Html => html::read(&mut scribe, &sources[0].text),
            Format::Word => word::read(&mut scribe, path, bytes)?,
            Format::Pdf => pdf::read(&mut scribe, path, bytes)?,
        }
        if scribe.is_full() {
            return Err(too_long(path));
        }
        Ok(Document { prose: scribe.finish(), sources, macros })
    }

    /// What a quote prints if it is plain words, and if it is a piece of this format's source.
    pub fn readings(self, quote: &str, macros: &Macros) -> Vec<String> {
        let as_latex = || written(|scribe| latex::read_quote(scribe, quote, macros));
        let mut readings = vec![plainly(quote)];
        match self {
            Format::Markdown => {
                readings.push(written(|scribe| markdown::read(scribe, &quote.into())));
                readings.extend(quote.contains('\\').then(as_latex));
            }
            Format::Html => readings.push(written(|scribe| html::read(scribe, quote))),
            Format::Latex => readings.push(as_latex()),
            // One quote then serves a paper's source and its PDF.
            Format::Pdf => readings.extend(quote.contains(['\\', '~', '$']).then(as_latex)),
            Format::Plain | Format::Word => {}
        }
        readings
    }

    pub fn is_editable(self) -> bool {
        matches!(self, Format::Markdown | Format::Plain | Format::Latex)
    }

    /// Whether a raised figure in it may be LaTeX's.
    pub fn has_commands(self) -> bool {
        matches!(self, Format::Markdown | Format::Latex)
    }

    pub fn cell_borders(self) -> &'static [&'static str] {
        if self == Format::Latex { &["&", r"\\"] } else { &["|"] }
    }
}

/// What a few words print, with entities and LaTeX's symbols read.
pub fn plainly(words: &str) -> String {
    written(|scribe| plain::inline(scribe, words, 0..words.len()))
}

fn written(write: impl FnOnce(&mut Scribe)) -> String {
    let mut scribe = Scribe::default();
    write(&mut scribe);
    scribe.finish().text
}

fn too_long(path: &str) -> Error {
    Error::could_not_run(format!(
        "{path} is past the limit of {} MiB on a write-up's text",
        TEXT_BYTES >> 20
    ))
}
