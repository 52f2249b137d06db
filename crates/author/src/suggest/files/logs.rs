//! Finds what a program printed in each of several runs.

use std::collections::{BTreeMap, BTreeSet};

use super::Listed;
use super::inputs::LIKELY;
use super::sample::DataFile;
use crate::suggest::words::{has_word, is_among};

const EXTENSIONS: &str = "txt log out";
const BYTES: std::ops::RangeInclusive<u64> = 16..=512 << 10;
/// A lone file is more often a report, which only repeats the write-up.
const RUNS: std::ops::RangeInclusive<usize> = 3..=400;
const ALL_BYTES: u64 = 6 << 20;

/// `files` are those that are not data of another kind.
pub fn logs(files: &[&Listed]) -> Vec<DataFile> {
    let is_log = |file: &&&Listed| {
        is_among(&file.extension(), EXTENSIONS)
            && BYTES.contains(&file.size)
            && has_word(&file.path, LIKELY)
    };
    let mut kinds: BTreeMap<_, Vec<&Listed>> = BTreeMap::new();
    for &file in files.iter().filter(is_log) {
        let top = file.path.split_once('/').map_or("", |it| it.0);
        kinds.entry((top, file.depth(), file.extension())).or_default().push(file);
    }
    let (mut room, mut all) = (ALL_BYTES, Vec::new());
    for ((top, ..), runs) in kinds.into_iter().filter(|it| RUNS.contains(&it.1.len())) {
        let Some(rest) = room.checked_sub(runs.iter().map(|it| it.size).sum()) else { continue };
        room = rest;
        all.extend(runs.into_iter().map(|file| DataFile {
            file: file.clone(),
            format: "lines",
            unnamed: Vec::new(),
            names: BTreeSet::from([format!("logs in {top}")]),
        }));
    }
    all
}
