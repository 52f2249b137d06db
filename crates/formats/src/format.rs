//! Which format a file is in, and whether its first bytes and the reading options agree.

use super::File;
use super::context::Context;
use crate::{Format, ReadOptions};
use retally_base::error::{Error, Result};

/// The format that a file's extension stands for, also under `.gz` or `.zst`.
pub fn format_of(path: &str) -> Option<Format> {
    Some(match extension(path)?.as_str() {
        "csv" | "tsv" | "txt" | "dat" => Format::Csv,
        "json" => Format::Json,
        "jsonl" | "ndjson" => Format::Jsonl,
        "parquet" | "pq" => Format::Parquet,
        "npy" => Format::Npy,
        "npz" => Format::Npz,
        "safetensors" => Format::Safetensors,
        "xlsx" | "xlsm" => Format::Xlsx,
        _ => return None,
    })
}

/// In lower case, and looking under that of a compression.
pub fn extension(path: &str) -> Option<String> {
    let path = path.to_ascii_lowercase();
    let inner = path.strip_suffix(".gz").or(path.strip_suffix(".zst")).unwrap_or(&path);
    inner.rsplit_once('.').map(|(_, extension)| extension.to_owned())
}

/// As the `format` key spells it.
pub fn name(format: Format) -> &'static str {
    match format {
        Format::Csv => "csv",
        Format::Json => "json",
        Format::Jsonl => "jsonl",
        Format::Parquet => "parquet",
        Format::Npy => "npy",
        Format::Npz => "npz",
        Format::Safetensors => "safetensors",
        Format::Xlsx => "xlsx",
    }
}

/// Each file's format. An option that applies to none of them is a mistake in the contract.
pub fn choose(files: &[File], options: &ReadOptions) -> Result<Vec<Format>> {
    let format = |file: &File| {
        options.format.or_else(|| format_of(&file.path)).ok_or_else(|| {
            Error::does_not_hold(format!("{}: its extension names no format of table", file.path))
                .hint("set `format` to csv, json, jsonl, parquet, npy, npz, safetensors or xlsx")
        })
    };
    let formats = files.iter().map(format).collect::<Result<Vec<_>>>()?;
    let Some(key) = idle_option(options, &formats) else { return Ok(formats) };
    let (path, format) = (&files[0].path, name(formats[0]));
    Err(Error::could_not_run(format!("`{key}` has no effect on {path}, which is read as {format}"))
        .hint("remove the key, or set `format`"))
}

fn idle_option(options: &ReadOptions, formats: &[Format]) -> Option<&'static str> {
    use Format::{Csv, Json, Jsonl, Xlsx};
    let keys: [(_, _, &[Format]); 7] = [
        ("pointer", options.pointer.is_some(), &[Json, Jsonl]),
        ("delimiter", options.delimiter.is_some(), &[Csv]),
        ("quoting", options.quoting.is_some(), &[Csv]),
        ("header_row", options.header_row.is_some(), &[Csv, Xlsx]),
        ("columns", options.columns.is_some(), &[Csv, Xlsx]),
        ("sheet", options.sheet.is_some(), &[Xlsx]),
        ("encoding", options.encoding.is_some(), &[Csv, Json, Jsonl]),
    ];
    let applies = |takers: &[Format]| formats.iter().any(|format| takers.contains(format));
    keys.into_iter().find(|(_, set, takers)| *set && !applies(takers)).map(|(key, ..)| key)
}

/// Refuses what a failed download leaves in a file's place.
pub fn refuse_stand_in(bytes: &[u8], context: &Context) -> Result<()> {
    let start = bytes[..bytes.len().min(64)].trim_ascii_start().to_ascii_lowercase();
    if start.starts_with(b"version https://git-lfs") {
        let error = context.unreadable("it is a Git LFS pointer, not the file itself");
        return Err(error.hint("run `git lfs pull`, and pin the file that it brings"));
    }
    if start.starts_with(b"<!doctype html") || start.starts_with(b"<html") {
        return Err(context
            .unreadable("it is a web page")
            .hint("download the raw file, and pin that"));
    }
    Ok(())
}

/// Refuses a file that is plainly in another format, and says which.
pub fn check_signature(bytes: &[u8], format: Format, context: &Context) -> Result<()> {
    let (what, formats): (_, &[Format]) = match bytes {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            let error = context.unreadable("it is an .xls or encrypted workbook");
            return Err(error.hint("save it as .xlsx, with no password"));
        }
        [b'P', b'A', b'R', b'1', ..] if bytes.ends_with(b"PAR1") => ("Parquet", &[Format::Parquet]),
        [0x93, b'N', b'U', b'M', ..] => ("a NumPy array", &[Format::Npy]),
        [b'P', b'K', 3, 4, ..] => ("a zip archive", &[Format::Npz, Format::Xlsx]),
        _ if format == Format::Csv && context.options.format.is_none() && opens_json(bytes) => {
            ("JSON", &[])
        }
        _ => return Ok(()),
    };
    if formats.contains(&format) {
        return Ok(());
    }
    Err(context
        .unreadable(format!("it is {what}, not {}", name(format)))
        .hint("set `format` to what it is"))
}

fn opens_json(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')))
}
