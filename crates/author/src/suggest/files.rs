//! Sorts the files that were named into inputs and write-ups, and reads them.

use std::path::{Path, PathBuf};

use super::draft::Names;
use retally_base::column::Data;
use retally_base::digest::Sha256;
use retally_base::error::{Error, IoContext, Kind, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::limits::{Budget, TEXT_BYTES};
use retally_base::progress::Progress;
use retally_base::table::Table;
use retally_contract::path_from;
use retally_formats::{self as formats, File, Wanted};
use retally_store::snapshot::{self, Root};
use retally_writeup::Writeup;

pub struct Files {
    pub inputs: Vec<Input>,
    pub writeups: Vec<Writeup>,
}

pub struct Input {
    pub name: String,
    pub path: String,
    pub sha256: Sha256,
    /// Or why it is only pinned.
    pub table: Result<Table, String>,
}

pub fn read(
    contract: &Path,
    paths: &[PathBuf],
    decimal: char,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<Files> {
    let (root, mut names) = (Root::of_contract(contract)?, Names::default());
    let mut files = Files { inputs: Vec::new(), writeups: Vec::new() };
    for given in paths {
        given.metadata().cannot("read", given)?;
        let path = path_from(contract, given)?;
        if path.split('/').all(|step| matches!(step, "." | "..")) {
            let message = format!(
                "{} would hold the contract, so its hash could never match",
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
            .then(|| read_table(given, &path, budget))
            .transpose()?;
        // Plain text may be either. It is data if it makes a table with numbers in it.
        let is_data = read.as_ref().is_some_and(|(_, table)| table.as_ref().is_ok_and(has_numbers));
        if Writeup::reads(&path) && given.extension().is_some() && !given.is_dir() && !is_data {
            files.writeups.push(read_writeup(&root, &path, decimal)?);
            continue;
        }
        let (sha256, table) = match read {
            Some(read) => read,
            None => {
                let hashes = snapshot::hash_path(given, &[], true, progress)?;
                let why = if given.is_dir() {
                    "give it `files` to read it as a table"
                } else {
                    "give it `format` to read it as a table"
                };
                (
                    hashes
                        .and_then(|hashes| hashes.sha256)
                        .expect("it is there, and SHA-256 was asked for"),
                    Err(why.into()),
                )
            }
        };
        if let Err(why) = &table {
            progress.warn(&format!("{path} is pinned but not searched: {why}"));
        }
        let stem =
            path.trim_end_matches('/').rsplit('/').next().and_then(|name| name.split('.').next());
        files.inputs.push(Input {
            name: names.fresh(stem.unwrap_or_default()),
            path,
            sha256,
            table,
        });
    }
    Ok(files)
}

fn read_table(
    given: &Path,
    path: &str,
    budget: &Budget,
) -> Result<(Sha256, Result<Table, String>)> {
    let bytes = files::read_at_most(given, budget.remaining())
        .cannot("read", given)?
        .ok_or_else(|| budget.exceeded(path))?;
    let sha256 = Sha256::of(&bytes);
    let (file, wanted) = (
        File { path: path.into(), member: None, bytes, private: false },
        Wanted { all: true, ..Wanted::default() },
    );
    match formats::read(vec![file], &formats::ReadOptions::default(), &wanted, budget) {
        Err(error) if error.kind == Kind::DoesNotHold => Ok((sha256, Err(error.to_string()))),
        read => Ok((sha256, Ok(read?.0))),
    }
}

fn has_numbers(table: &Table) -> bool {
    let own = table.columns.iter().filter(|(key, _)| *key != "_row").flat_map(|(_, column)| column);
    table.rows > 1
        && own.into_iter().any(|column| matches!(column.data, Data::Integer(_) | Data::Real(_)))
}

fn read_writeup(root: &Root, path: &str, decimal: char) -> Result<Writeup> {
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
    writeup.map_err(|error| Error { kind: Kind::CouldNotRun, ..error })
}
