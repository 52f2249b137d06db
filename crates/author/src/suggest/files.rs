//! Sorts the files that were named into inputs and write-ups, and reads them.

use std::path::{Path, PathBuf};

use super::names::FreshNames;
use retally_base::column::Data;
use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Kind, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::limits::{Budget, TEXT_BYTES};
use retally_base::progress::Progress;
use retally_base::table::Table;
use retally_contract::path_from;
use retally_formats::{self as formats, File, ReadOptions, RowChoice, Wanted};
use retally_store::snapshot::{self, Root};
use retally_writeup::Writeup;

pub struct Files {
    pub inputs: Vec<DraftInput>,
    pub writeups: Vec<Writeup>,
}

/// An input of the contract that is being drafted.
pub struct DraftInput {
    pub name: String,
    pub path: String,
    pub sha256: Sha256,
    pub contents: Contents,
}

/// One table of a file: all that it has, or one of its sheets.
pub struct Contents {
    pub sheet: Option<String>,
    /// Why it was read with `totals = "drop"`, if it was.
    pub dropped_totals: Option<String>,
    /// Or why it is only pinned.
    pub table: Result<Table, String>,
}

impl Contents {
    fn unread(why: impl Into<String>) -> Self {
        Self { sheet: None, dropped_totals: None, table: Err(why.into()) }
    }
}

pub fn read(
    contract: &Path,
    paths: &[PathBuf],
    decimal: char,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<Files> {
    let (root, mut names) = (Root::of_contract(contract)?, FreshNames::default());
    let mut files = Files { inputs: Vec::new(), writeups: Vec::new() };
    for given in paths {
        given.metadata().cannot("read", given)?;
        let path = path_from(contract, given)?;
        if path.split('/').all(|step| matches!(step, "." | "..")) {
            let message = format!(
                "{} would hold the contract, and `init` searches no folder",
                given.display()
            );
            return Err(Error::could_not_run(message)
                .hint("name the files: retally init results.csv post.md"));
        }
        if files.inputs.iter().any(|input| input.path == path)
            || files.writeups.iter().any(|writeup| writeup.path == path)
        {
            continue;
        }
        let read = (formats::format_of(&path).is_some() && !given.is_dir())
            .then(|| read_tables(given, &path, budget))
            .transpose()?;
        // Plain text may be either. It is data if it makes a table with numbers in it.
        let mut tables = read.iter().flat_map(|(_, tables)| tables);
        let is_data = tables.any(|contents| contents.table.as_ref().is_ok_and(has_numbers));
        if Writeup::reads(&path) && given.extension().is_some() && !given.is_dir() && !is_data {
            match read_writeup(&root, &path, decimal)? {
                Ok(writeup) => {
                    files.writeups.push(writeup);
                    continue;
                }
                Err(why) if read.is_none() => {
                    progress.warn(&format!("{path} is left out: {why}"));
                    continue;
                }
                Err(_) => {}
            }
        }
        let (sha256, tables) = match read {
            Some(read) => read,
            None => {
                let hashes = snapshot::hash_path(given, &[], true, progress)?;
                let sha256 = hashes.and_then(|hashes| hashes.sha256);
                let key = if given.is_dir() { "files" } else { "format" };
                let why = format!("give it `{key}` to read it as a table");
                (
                    sha256.expect("it is there, and SHA-256 was asked for"),
                    vec![Contents::unread(why)],
                )
            }
        };
        let stem =
            path.trim_end_matches('/').rsplit('/').next().and_then(|name| name.split('.').next());
        for contents in tables {
            let sheet = contents.sheet.as_deref().unwrap_or_default();
            let name = names.fresh(&format!("{} {sheet}", stem.unwrap_or_default()));
            if let Err(why) = &contents.table {
                progress.warn(&format!("{path} is pinned but not searched: {why}"));
            }
            files.inputs.push(DraftInput { name, path: path.clone(), sha256, contents });
        }
    }
    Ok(files)
}

/// A file's hash and its table. A workbook of several sheets gives each one that can be read.
fn read_tables(given: &Path, path: &str, budget: &Budget) -> Result<(Sha256, Vec<Contents>)> {
    let bytes = files::read_at_most(given, budget.remaining())
        .cannot("read", given)?
        .ok_or_else(|| budget.exceeded(path))?;
    let sha256 = Sha256::of(&bytes);
    #[expect(clippy::disallowed_methods, reason = "the draft pins the hash of these very bytes")]
    let file = File::vouch_for(path, None, bytes);
    let sheets = unless_unreadable(formats::sheet_names(&file, budget))?.unwrap_or_default();
    if sheets.len() <= 1 {
        return Ok((sha256, vec![read_table(&file, None, budget)?]));
    }
    let read = sheets.into_iter().map(|sheet| read_table(&file, Some(sheet), budget));
    let mut tables = read.collect::<Result<Vec<_>>>()?;
    let has_data = |contents: &Contents| contents.table.as_ref().is_ok_and(has_numbers);
    match tables.iter().any(has_data) {
        true => tables.retain(|contents| contents.table.is_err() || has_data(contents)),
        false => tables.truncate(1),
    }
    Ok((sha256, tables))
}

/// Reads a table whose rows are all data. Totals are dropped, and the draft says so.
fn read_table(file: &File, sheet: Option<String>, budget: &Budget) -> Result<Contents> {
    let read = |totals| {
        let options = ReadOptions { sheet: sheet.clone(), totals, ..ReadOptions::default() };
        let read = formats::read(vec![file.clone()], &options, &Wanted::everything(), budget);
        Ok::<_, Error>(unless_unreadable(read)?.map(|(table, _)| table))
    };
    let doubt = |table: &Result<Table, String>| {
        let mut doubts = table.iter().flat_map(|table| &table.doubts.rows);
        doubts.find(|doubt| doubt.column.is_none()).map(|doubt| doubt.message.clone())
    };
    let mut table = read(None)?;
    let mut dropped_totals = doubt(&table);
    if dropped_totals.is_some() {
        table = read(Some(RowChoice::Drop))?;
    }
    if let Some(why) = doubt(&table) {
        (table, dropped_totals) = (Err(why), None);
    }
    Ok(Contents { sheet, dropped_totals, table })
}

/// Tells a file that cannot be read, which harms no other, from a limit, which stops the command.
fn unless_unreadable<T>(outcome: Result<T>) -> Result<Result<T, String>> {
    match outcome {
        Err(error) if error.kind == Kind::DoesNotHold => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

fn has_numbers(table: &Table) -> bool {
    let own = table.columns.iter().filter(|(key, _)| *key != "_row").flat_map(|(_, column)| column);
    table.rows > 1
        && own.into_iter().any(|column| matches!(column.data, Data::Integer(_) | Data::Real(_)))
}

fn read_writeup(root: &Root, path: &str, decimal: char) -> Result<Result<Writeup, String>> {
    let read = |path: &str, limit: u64| {
        let bytes = unless_absent(files::read_at_most(&root.confine(path)?, limit))
            .cannot("read", path.as_ref())?;
        bytes
            .map(|bytes| {
                bytes.ok_or_else(|| {
                    Error::could_not_run(format!("{path} is too large for a write-up"))
                })
            })
            .transpose()
    };
    let bytes = read(path, retally_base::limits::WRITEUP_FILE_BYTES)?.unwrap_or_default();
    let writeup = Writeup::read(path, &bytes, decimal, &mut |path| read(path, TEXT_BYTES as u64));
    unless_unreadable(writeup)
}
