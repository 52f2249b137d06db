//! Finds files of one sentence to a line: a reference, and outputs that have as many lines.

use std::collections::BTreeSet;

use super::Listed;
use super::sample::DataFile;
use crate::suggest::data::REFERENCES;
use crate::suggest::words::{Vocabulary, has_word};
use retally_base::files;
use retally_store::snapshot::Root;

/// They are looked for only if a write-up names a metric of text.
const METRICS: [&str; 5] = ["bleu", "chr", "wer", "cer", "rouge"];
const BYTES: std::ops::RangeInclusive<u64> = 64..=8 << 20;
const MOST_REFERENCES: usize = 12;
const MOST_OUTPUTS: usize = 400;
const CODE: &str = "py sh r rs js ts c h cpp java md rmd qmd tex bib ipynb html toml cfg ini";

/// `files` are those that are not data of another kind.
pub fn files_of_lines(root: &Root, files: &[&Listed], vocabulary: &Vocabulary) -> Vec<DataFile> {
    let is_wanted = METRICS.iter().any(|metric| vocabulary.has_word(metric));
    let texts = files
        .iter()
        .copied()
        .filter(|it| is_wanted && BYTES.contains(&it.size) && !has_word(&it.extension(), CODE));
    let lines = |file: &Listed| {
        let bytes = files::read_at_most(&root.locate(&file.path), *BYTES.end()).ok()??;
        Some(str::from_utf8(&bytes).ok()?.lines().count()).filter(|&lines| lines > 2)
    };
    let (references, others): (Vec<&Listed>, Vec<&Listed>) =
        texts.partition(|it| has_word(&it.path, REFERENCES));
    let references: Vec<(&Listed, usize)> = references
        .into_iter()
        .filter_map(|it| Some((it, lines(it)?)))
        .take(MOST_REFERENCES)
        .collect();
    let is_as_large = |file: &&Listed| {
        references.iter().any(|(it, _)| (it.size / 2..it.size * 2).contains(&file.size))
    };
    let outputs = others
        .into_iter()
        .filter(is_as_large)
        .take(MOST_OUTPUTS)
        .filter_map(|it| Some((it, lines(it)?)));
    let outputs: Vec<(&Listed, usize)> =
        outputs.filter(|(_, own)| references.iter().any(|(_, lines)| lines == own)).collect();
    // Outputs of one length are of one kind, and each reference is of its own.
    let data = |file: &Listed, kind: String| DataFile {
        file: file.clone(),
        format: "lines",
        names: BTreeSet::from([kind]),
        unnamed: Vec::new(),
    };
    let used = references.iter().filter(|(_, lines)| outputs.iter().any(|(_, own)| own == lines));
    let references = used.map(|(file, _)| data(file, file.path.clone()));
    references.chain(outputs.iter().map(|(file, lines)| data(file, lines.to_string()))).collect()
}
