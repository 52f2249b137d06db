//! Edits the strings of a contract.

use std::ops::Range;

use retally_writeup::Splice;

/// Replaces what a TOML string holds, and keeps its kind of quotation marks.
pub fn within_quotes(text: &str, string: &Range<usize>, new: String) -> Splice {
    let written = &text[string.clone()];
    let marks = written.len() - written.trim_start_matches(['"', '\'']).len();
    let is_escaped = written.starts_with('"') && new.contains('\\');
    let text = if is_escaped { new.replace('\\', r"\\") } else { new };
    Splice { span: string.start + marks..string.end - marks, text }
}
