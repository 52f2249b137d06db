//! A first look at each data file: the names in it, by which files of one kind know each other.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use rayon::prelude::*;
use serde_json::Value as Json;

use super::pointers::is_map;
use super::{Left, Listed};
use crate::suggest::words::has_word;
use retally_base::column::Data;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Unit};
use retally_formats::{self as formats, File, ReadOptions, Wanted};
use retally_store::snapshot::Root;

/// So much of a text file shows its columns.
const HEAD_BYTES: u64 = 16 << 10;
/// Any other file is opened for its names only up to this size.
const SAMPLED_BYTES: u64 = 4 << 20;
/// A file that was not named is left out if it is larger.
const MOST_BYTES: u64 = 1200 << 20;
/// Smaller files, or more of them, may be alike without being copies.
const COMPARED_BYTES: std::ops::Range<u64> = 2_000..50 << 20;
const MOST_COPIES: usize = 4;
/// How the names begin of files that tools keep, in formats that data has too.
const TOOLING: &str = "package tsconfig jsconfig composer pnpm tokenizer vocab merges requirements environment \
    docker compose mkdocs codecov eslintrc schema license cmakelists robots";

pub struct DataFile {
    pub file: Listed,
    pub format: &'static str,
    /// Its columns or keys, in lower case. Empty if it was too large to look at.
    pub names: BTreeSet<String>,
    /// Names for its columns, if it has no header.
    pub unnamed: Vec<String>,
}

/// The files that hold numbers. Those that were named are kept even if they cannot be read.
pub fn sample_all(
    root: &Root,
    files: &[Listed],
    budget: &Budget,
    left: &mut Vec<Left>,
    progress: &dyn Progress,
) -> Vec<DataFile> {
    let is_wanted = |file: &&Listed| {
        file.is_named
            || !has_word(file.name().split(['.', '_', '-']).next().unwrap_or_default(), TOOLING)
    };
    let known = files
        .iter()
        .filter(is_wanted)
        .filter_map(|file| Some((file, formats::format_of(&file.path)?)));
    let known: Vec<(&Listed, &'static str)> = known.collect();
    let task = progress.start("Looking at data", Some(known.len() as u64), Unit::Items("files"));
    let sample = |&(file, format): &(&Listed, &'static str)| {
        task.advance(1);
        names(root, file, format, budget)
    };
    let samples: Vec<_> = known.par_iter().map(sample).collect();
    let mut data = Vec::new();
    for ((file, format), names) in known.into_iter().zip(samples) {
        // Plain text may be either. It is data if it makes a table with numbers in it.
        let may_be_prose = ["txt", "dat"].contains(&&*file.extension());
        let mut unnamed = Vec::new();
        let names = match names {
            Ok(Some(names)) => names,
            Err(why) if format == "csv" && !why.choices.is_empty() && !may_be_prose => {
                unnamed.extend((1..=why.choices.len()).map(|it| format!("column_{it}")));
                // Files of one width are of one kind, and like no other.
                BTreeSet::from([format!("{} unnamed", unnamed.len())])
            }
            Ok(None) | Err(_) if file.is_named && !may_be_prose => BTreeSet::new(),
            // Most YAML is configuration, and some is a template.
            Err(why) if (!may_be_prose && format != "yaml") || file.size > MOST_BYTES => {
                left.push(file.left(why));
                continue;
            }
            _ => continue,
        };
        data.push(DataFile { file: file.clone(), format, names, unnamed });
    }
    data
}

/// Leaves out each file that is another's copy, since one input of both would count each row twice.
pub fn drop_copies(root: &Root, data: &mut Vec<DataFile>, budget: &Budget, left: &mut Vec<Left>) {
    let mut namesakes: BTreeMap<(&str, u64), Vec<&Listed>> = BTreeMap::new();
    for DataFile { file, .. } in data.iter().filter(|it| COMPARED_BYTES.contains(&it.file.size)) {
        namesakes.entry((file.name(), file.size)).or_default().push(file);
    }
    let mut copies = BTreeSet::new();
    for mut files in namesakes.into_values().filter(|it| (2..=MOST_COPIES).contains(&it.len())) {
        files.sort_by_key(|file| (!file.is_named, file.depth()));
        let bytes = |file: &Listed| {
            files::read_at_most(&root.locate(&file.path), budget.remaining()).ok()?
        };
        let first = bytes(files[0]);
        // Runs that gave the same result lie in folders that differ only in a number.
        let is_copy = |file: &&&Listed| {
            !file.is_named
                && !file.is_renumbering_of(files[0])
                && first.is_some()
                && bytes(file) == first
        };
        for copy in files[1..].iter().filter(is_copy) {
            left.push(copy.left(format!("it is a copy of {}", files[0].path)));
            copies.insert(copy.path.clone());
        }
    }
    for DataFile { file, .. } in data.iter().filter(|it| !it.file.is_named) {
        // A browser numbers a second download, which would count as one more run.
        let Some((stem, rest)) = file.path.rsplit_once("(1).") else { continue };
        let first = format!("{}.{rest}", stem.trim_end());
        let has = |path: &String| data.binary_search_by(|it| it.file.path.cmp(path)).is_ok();
        // Files that are numbered further are a series of runs.
        if has(&first) && !has(&format!("{stem}(2).{rest}")) && copies.insert(file.path.clone()) {
            left.push(file.left(format!("it seems a second download of {first}")));
        }
    }
    data.retain(|it| !copies.contains(&it.file.path));
}

/// Whether a format's rows are wherever `pointer` says.
pub fn is_document(format: &str) -> bool {
    ["json", "yaml"].contains(&format)
}

/// `None` if it has no number.
fn names(
    root: &Root,
    listed: &Listed,
    format: &str,
    budget: &Budget,
) -> Result<Option<BTreeSet<String>>> {
    if listed.size > MOST_BYTES && !listed.is_named {
        return Err(Error::could_not_run(format!(
            "it has {} MB; name it to search it",
            listed.size >> 20
        )));
    }
    let is_packed = formats::is_compressed_extension(&listed.extension());
    let has_lines = ["csv", "jsonl", "trec", "qrels"].contains(&format) && !is_packed;
    if !has_lines && listed.size > SAMPLED_BYTES {
        return Ok(Some(BTreeSet::new()));
    }
    let head = if has_lines { head(root, listed)? } else { None };
    let is_whole = head.is_none();
    if !is_whole
        && head.as_ref().is_some_and(|it| it.iter().filter(|&&byte| byte == b'\n').count() < 3)
    {
        return Ok(Some(BTreeSet::new()));
    }
    let file = match head {
        Some(head) => sample(&listed.path, head),
        None => whole(root, listed, budget)?,
    };
    if is_document(format) {
        let (document, mut names) =
            (formats::document(&file, &ReadOptions::default(), budget)?, BTreeSet::new());
        return Ok(add_keys(&document, 0, &mut names).then_some(names));
    }
    // The rows are read again in earnest, so this table's memory is not charged to the budget.
    let scratch = Budget::new(Some(budget.remaining()), None);
    match formats::read(vec![file], &ReadOptions::default(), &Wanted::everything(), &scratch) {
        Ok((table, _)) => {
            let own = || table.columns.iter().filter(|(name, _)| *name != "_row");
            let numbers = own()
                .flat_map(|it| it.1)
                .filter(|it| !matches!(it.data, Data::Text { .. }))
                .count();
            let is_table = listed.extension() != "txt" || (numbers > 0 && table.rows > 1);
            Ok(is_table.then(|| own().map(|(name, _)| name.clone()).collect()))
        }
        Err(why) if format == "csv" && !why.choices.is_empty() => Err(why),
        // The head may end inside a quoted cell, and a workbook may need `sheet`.
        Err(_) if listed.extension() != "txt" && (!is_whole || !has_lines) => {
            Ok(Some(BTreeSet::new()))
        }
        Err(why) => Err(why),
    }
}

/// The first whole lines of a file, unless they are all of it.
fn head(root: &Root, listed: &Listed) -> Result<Option<Vec<u8>>> {
    if listed.size <= HEAD_BYTES {
        return Ok(None);
    }
    let (path, mut bytes) = (root.locate(&listed.path), Vec::new());
    files::open_regular(&path)
        .and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut bytes))
        .cannot("read", &path)?;
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
    Ok(Some(bytes))
}

pub fn whole(root: &Root, listed: &Listed, budget: &Budget) -> Result<File> {
    let path = root.locate(&listed.path);
    let bytes = files::read_at_most(&path, budget.remaining()).cannot("read", &path)?;
    Ok(sample(&listed.path, bytes.ok_or_else(|| budget.exceeded(&listed.path))?))
}

#[expect(clippy::disallowed_methods, reason = "a sample only chooses how to read the pinned bytes")]
fn sample(path: &str, bytes: Vec<u8>) -> File {
    File::vouch_for(path, None, bytes)
}

/// Adds the names of fields, and not the keys of a map, which are data. Returns whether it met a number.
fn add_keys(value: &Json, depth: usize, names: &mut BTreeSet<String>) -> bool {
    match value {
        Json::Number(_) | Json::Bool(_) => value.is_number() || depth > 1,
        Json::String(text) => {
            text.contains('.') && text.trim_end_matches('%').parse::<f64>().is_ok()
        }
        Json::Array(items) if depth < 8 => {
            items.iter().take(2).fold(false, |any, it| add_keys(it, depth + 1, names) | any)
        }
        Json::Object(members) if depth < 8 => {
            let is_map = is_map(members);
            // A run's `seed` may stand beside its `validation` and `test`, which make a map.
            let is_entry =
                |it: &Json| is_map && (it.is_null() || it.get(0).unwrap_or(it).is_object());
            let entries = members.values().filter(|it| is_entry(it)).take(3);
            let fields = members.iter().take(60).filter(|(_, it)| !is_entry(it));
            names.extend(fields.clone().map(|(key, _)| key.to_ascii_lowercase()));
            let own = entries.chain(fields.map(|(_, value)| value));
            own.fold(false, |any, value| add_keys(value, depth + 1, names) | any)
        }
        _ => false,
    }
}
