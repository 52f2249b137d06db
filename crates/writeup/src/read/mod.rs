//! One reader for each format. A reader writes down what is printed, and looks for no figures.

mod asciidoc;
mod files;
mod html;
mod latex;
mod markdown;
mod notebook;
mod pdf;
mod plain;
mod rst;
mod symbol_font;
mod symbols;
mod word;

use std::path::Path;

pub use files::Include;
use files::{Files, too_long};
pub use latex::Macros;
use retally_base::error::{Error, Result};
use retally_base::limits::TEXT_BYTES;

use crate::prose::Prose;
use crate::scribe::Scribe;
use crate::source::SourceFile;
use crate::table::Table;

/// A format of write-up.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The first is the usual one.
    pub extensions: &'static [&'static str],
    pub unit: PlaceUnit,
    /// Writes the draft from the file's bytes. If `unit` is `Line`, they are already decoded as
    /// the first of the draft's files.
    read: fn(&mut Draft, &[u8]) -> Result<()>,
    /// What a quote prints if it was copied from the source, in each way that it may have been.
    read_quote: fn(&str, &Macros) -> Vec<String>,
    is_editable: bool,
    has_commands: bool,
    cell_borders: &'static [&'static str],
}

/// What a figure's place is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceUnit {
    /// The lines of a text file. Origins are its bytes.
    Line,
    /// Pages. An origin starts at its page's number.
    Page,
    /// The blocks of the text: paragraphs and table rows.
    Block,
    /// The parts that the reader marks: a notebook's cells.
    Part,
}

/// What most formats have in common.
const TEXT: Format = Format {
    extensions: &["txt", "text", "org", "log", ""],
    unit: PlaceUnit::Line,
    read: |draft, _| {
        draft.scribe.stars_may_be_emphasis = true;
        plain::read(&mut draft.scribe, &draft.files.sources[0].text);
        Ok(())
    },
    read_quote: |_, _| Vec::new(),
    is_editable: true,
    has_commands: false,
    cell_borders: &["|"],
};

const FORMATS: &[Format] = &[
    Format {
        extensions: &["md", "markdown", "mdx", "qmd", "rmd"],
        read: markdown::read_file,
        read_quote: as_markdown,
        has_commands: true,
        ..TEXT
    },
    TEXT,
    Format {
        extensions: &["tex", "ltx", "latex"],
        read: |draft, _| latex::read(draft),
        read_quote: |quote, macros| {
            vec![written(|scribe| latex::read_quote(scribe, quote, macros))]
        },
        has_commands: true,
        cell_borders: &["&", r"\\"],
        ..TEXT
    },
    Format {
        extensions: &["rst", "rest"],
        read: |draft, _| rst::read(draft),
        read_quote: |quote, _| rst::quote_readings(quote),
        has_commands: true,
        ..TEXT
    },
    Format {
        extensions: &["adoc", "asciidoc"],
        read: |draft, _| asciidoc::read(draft),
        read_quote: |quote, _| vec![written(|scribe| asciidoc::read_quote(scribe, quote))],
        ..TEXT
    },
    Format {
        extensions: &["html", "htm", "xhtml"],
        read: |draft, _| {
            html::read(&mut draft.scribe, &draft.files.sources[0].text);
            Ok(())
        },
        read_quote: |quote, _| vec![written(|scribe| html::read(scribe, &quote.into()))],
        is_editable: false,
        ..TEXT
    },
    Format {
        extensions: &["docx"],
        unit: PlaceUnit::Block,
        read: |draft, bytes| word::read(&mut draft.scribe, draft.path, bytes),
        is_editable: false,
        ..TEXT
    },
    Format {
        extensions: &["ipynb"],
        unit: PlaceUnit::Part,
        read: notebook::read,
        read_quote: as_markdown,
        is_editable: false,
        ..TEXT
    },
    Format {
        extensions: &["pdf"],
        unit: PlaceUnit::Page,
        read: |draft, bytes| pdf::read(&mut draft.scribe, draft.path, bytes),
        // One quote then serves a paper's source and its PDF.
        read_quote: |quote, macros| {
            as_latex(quote, macros, &['\\', '~', '$']).into_iter().collect()
        },
        is_editable: false,
        ..TEXT
    },
];

/// A document that a reader is writing.
pub struct Draft<'a> {
    pub path: &'a str,
    /// The contract's decimal mark, for numbers that a format prints by itself.
    pub decimal: char,
    pub scribe: Scribe,
    pub files: Files<'a>,
    pub macros: Macros,
}

/// All that a reader found. Figures, quotes, tables and coverage work on this alone.
#[derive(Default)]
pub struct Document {
    pub prose: Prose,
    pub tables: Vec<Table>,
    pub sources: Vec<SourceFile>,
    pub macros: Macros,
}

impl Format {
    /// The format that a path's extension names.
    pub fn of(path: &str) -> Result<Self> {
        let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy();
        let lowercase = extension.to_lowercase();
        let known = FORMATS.iter().find(|format| format.extensions.contains(&lowercase.as_str()));
        known.copied().ok_or_else(|| {
            let usual: Vec<&str> = FORMATS.iter().map(|format| format.extensions[0]).collect();
            let message = format!("cannot read {path}: .{extension} is not a format of write-up");
            Error::does_not_hold(message).hint(format!("save it as one of .{}", usual.join(", .")))
        })
    }

    pub fn read(
        self,
        path: &str,
        bytes: &[u8],
        decimal: char,
        include: Include,
    ) -> Result<Document> {
        if self.is_editable && bytes.len() > TEXT_BYTES {
            return Err(too_long(path));
        }
        let own = (self.unit == PlaceUnit::Line).then(|| SourceFile::decode(path, bytes));
        let files = Files::new(own.transpose()?.into_iter().collect(), include);
        let mut draft =
            Draft { path, decimal, scribe: Scribe::default(), files, macros: Macros::default() };
        (self.read)(&mut draft, bytes)?;
        if draft.scribe.is_full() {
            return Err(too_long(path));
        }
        let (prose, tables) = draft.scribe.finish_with_tables();
        Ok(Document { prose, tables, sources: draft.files.sources, macros: draft.macros })
    }

    /// What a quote prints if it is plain words, and if it is a piece of this format's source.
    pub fn readings(self, quote: &str, macros: &Macros) -> Vec<String> {
        [plainly(quote)].into_iter().chain((self.read_quote)(quote, macros)).collect()
    }

    /// Whether `update` may rewrite its figures.
    pub fn is_editable(self) -> bool {
        self.is_editable
    }

    /// Whether a raised figure in it may be LaTeX's.
    pub fn has_commands(self) -> bool {
        self.has_commands
    }

    /// What parts the cells of a row in its text.
    pub fn cell_borders(self) -> &'static [&'static str] {
        self.cell_borders
    }
}

/// What a few words print, with entities and LaTeX's symbols read.
pub fn plainly(words: &str) -> String {
    written(|scribe| plain::inline(scribe, words, 0..words.len()))
}

fn as_markdown(quote: &str, macros: &Macros) -> Vec<String> {
    let reading = written(|scribe| markdown::read(scribe, &quote.into()));
    [reading].into_iter().chain(as_latex(quote, macros, &['\\'])).collect()
}

/// What a quote prints as LaTeX, if it has one of these signs of being so.
fn as_latex(quote: &str, macros: &Macros, signs: &[char]) -> Option<String> {
    quote.contains(signs).then(|| written(|scribe| latex::read_quote(scribe, quote, macros)))
}

fn written(write: impl FnOnce(&mut Scribe)) -> String {
    let mut scribe = Scribe::default();
    write(&mut scribe);
    scribe.finish().text
}
