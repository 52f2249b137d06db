//! Bytes into typed columns, one file for each format.
//!
//! - A file that cannot be read is an error that does not hold; a limit could not run.
//! - A column that cannot be used harms no other, and no column's values depend on which others
//!   are wanted.
//! - Where a cell has two readings, neither is chosen: the message names the key that settles it.
//! - Tables and errors are the same on any number of threads.
//! - No message or note quotes a cell of a private input.
//!
//! A reader pushes cells into a [`block::Block`]. Plain numbers go straight into a typed column
//! (`cells`); everything else is kept as words, whose type `settle` decides at the end.

mod array;
mod assemble;
mod block;
mod cells;
mod context;
mod csv;
mod dates;
mod draining;
mod format;
mod header;
mod json;
mod lexicon;
mod model;
mod npy;
mod npz;
mod number;
mod options;
mod parquet;
mod safetensors;
mod settle;
#[cfg(test)]
mod tests;
mod unpack;
mod vectors;
mod xlsx;

use block::{Block, LikelyDecimal, Rules};
use context::{Context, Lease};
use retally_base::error::{Error, Result};
use retally_base::limits::Budget;
use retally_base::table::Table;

pub use format::format_of;
pub use model::{File, Reading, Wanted};
pub use npy::shallow_header as npy_header;
pub use options::{ColumnType, Format, ReadOptions};

/// Reads the files of one input, in order, as one table. Its memory stays reserved in `budget`.
pub fn read(
    mut files: Vec<File>,
    options: &ReadOptions,
    wanted: &Wanted,
    budget: &Budget,
) -> Result<(Table, Reading)> {
    let Some(path) = files.first().map(|file| file.path.clone()) else {
        return Err(Error::does_not_hold("the folder has no file to read")
            .hint("set `files` to a glob that matches some, such as \"**/*.csv\""));
    };
    for File { path, member, .. } in &mut files {
        if let Some(member) = member {
            *path = format!("{}/{member}", path.trim_end_matches('/'));
        }
    }
    let formats = format::choose(&files, options)?;
    let private = files.iter().any(|file| file.private);
    let opened = files.into_iter().zip(formats).map(|(file, format)| {
        Source::open(
            file.bytes,
            format,
            Context::new(file.path, file.member, options, private, budget),
        )
    });
    let mut sources = opened.collect::<Result<Vec<_>>>()?;

    let mut rules = Rules::new(&path, options, private, wanted, budget);
    rules.likely_decimal =
        sources.iter().map(Source::likely_decimal).fold(rules.likely_decimal, Ord::max);
    loop {
        let mut block = Block::new(&rules);
        let parts = sources.iter_mut().map(|source| source.scan(&mut block));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        // A column that began as numbers and met a word needs its spellings back. This happens
        // at most once, because a column that is read as words stays so.
        let spoiled = block.spoiled();
        if spoiled.is_empty() {
            drop(sources);
            return assemble::table(block, &parts);
        }
        drop(block);
        rules.as_words.extend(spoiled);
    }
}

/// Reads a JSON file whole, for stored references. JSON Lines make an array of their lines.
pub fn document(file: &File, options: &ReadOptions, budget: &Budget) -> Result<serde_json::Value> {
    let context = Context::new(file.path.clone(), None, options, file.private, budget);
    let format = options.format.or_else(|| format_of(&file.path)).unwrap_or(Format::Json);
    if !matches!(format, Format::Json | Format::Jsonl) {
        let cause = format!("a `pointer` needs JSON, and this is {}", format::name(format));
        return Err(context.unreadable(cause).hint("refer to a `column` of it instead"));
    }
    let mut lease = Lease::new(budget);
    let (bytes, _) = unpack::decompress(file.bytes.clone(), &context, &mut lease)?;
    format::check_signature(&bytes, format, &context)?;
    let text = unpack::decode(bytes, &context, &mut lease)?;
    json::document(text.as_str(), format, &context)
}

/// One file, unpacked and ready to give its rows.
struct Source<'a> {
    context: Context<'a>,
    content: Content,
    reading: Reading,
    /// The memory that unpacking took.
    _lease: Lease<'a>,
}

enum Content {
    Csv(unpack::Text, csv::Layout),
    Json(unpack::Text),
    JsonLines(unpack::Text),
    Xlsx(Vec<u8>),
    /// A format whose reader uses up its bytes, and so can be scanned only once.
    Binary(Format, Option<Vec<u8>>),
}

impl<'a> Source<'a> {
    fn open(bytes: Vec<u8>, format: Format, context: Context<'a>) -> Result<Self> {
        let mut lease = Lease::new(context.budget);
        let (bytes, compression) = unpack::decompress(bytes, &context, &mut lease)?;
        format::check_signature(&bytes, format, &context)?;
        let mut reading = Reading {
            format: format::name(format).into(),
            compression: compression.map(Into::into),
            ..Reading::default()
        };
        let mut decode = |bytes| {
            let text = unpack::decode(bytes, &context, &mut lease)?;
            reading.encoding = Some(text.encoding.into());
            Ok::<_, Error>(text)
        };
        let content = match format {
            Format::Csv => {
                let text = decode(bytes)?;
                let layout = csv::Layout::detect(text.as_str(), &context)?;
                Content::Csv(text, layout)
            }
            Format::Json => Content::Json(decode(bytes)?),
            Format::Jsonl => Content::JsonLines(decode(bytes)?),
            Format::Xlsx => Content::Xlsx(bytes),
            _ => Content::Binary(format, Some(bytes)),
        };
        Ok(Self { context, content, reading, _lease: lease })
    }

    fn likely_decimal(&self) -> LikelyDecimal {
        match &self.content {
            Content::Csv(_, layout) if layout.shows_decimal_commas => LikelyDecimal::Comma,
            Content::Xlsx(_) => LikelyDecimal::Unknown,
            _ => LikelyDecimal::Point,
        }
    }

    /// Appends the file's rows to `table`.
    fn scan(&mut self, table: &mut Block) -> Result<assemble::Part> {
        let (context, mut reading) = (&self.context, self.reading.clone());
        let first_row = table.rows;
        match &mut self.content {
            Content::Csv(text, layout) => {
                csv::read(text.as_str(), layout, context, table, &mut reading)?;
            }
            Content::Json(text) => json::read(text.as_str(), context, table, &mut reading)?,
            Content::JsonLines(text) => {
                json::read_lines(text.as_str(), context, table, &mut reading)?;
            }
            Content::Xlsx(bytes) => {
                context.contain("xlsx", || xlsx::read(bytes, context, table, &mut reading))?;
            }
            Content::Binary(format, bytes) => {
                let bytes = bytes.take().ok_or_else(|| {
                    let cause =
                        "it is in a folder with text files whose columns need their types declared";
                    context
                        .unreadable(cause)
                        .hint("set `types` to \"text\" for those that mix words and numbers")
                })?;
                context.contain(format::name(*format), || match format {
                    Format::Npy => npy::read(bytes, context, table, &mut reading),
                    Format::Npz => npz::read(bytes, context, table, &mut reading),
                    Format::Safetensors => safetensors::read(bytes, context, table, &mut reading),
                    _ => parquet::read(bytes, context, table),
                })?;
            }
        }
        reading.rows = table.rows - first_row;
        let (path, member) = (context.path.clone(), context.member.clone());
        Ok(assemble::Part { path, member, first_row, reading })
    }
}
