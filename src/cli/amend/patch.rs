//! A revision as a unified diff that `patch -p0` applies.

use std::path::Path;

use retally_author::amend::Revision;
use retally_base::text::steers;
use similar::TextDiff;

/// The diff of a file of the contract in `folder`.
pub fn of(file: &Revision, folder: &Path) -> String {
    // `patch` ends a line at LF alone, so a CR stays part of its line.
    let [before, after] = [&file.before, &file.after]
        .map(|text| text.shown().split_inclusive('\n').collect::<Vec<_>>());
    let name = quoted(&folder.join(file.name()).to_string_lossy());
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&before, &after);
    diff.unified_diff().context_radius(1).header(&name, &name).to_string()
}

/// An unusual name goes in quotation marks, with the octal escapes that `patch` and git read.
fn quoted(name: &str) -> String {
    let is_escaped = |c: char| steers(c) || c == '"' || c == '\\';
    if !name.contains(|c| is_escaped(c) || c == ' ') {
        return name.into();
    }
    let spell = |c: char| match is_escaped(c) {
        true => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        false => c.to_string(),
    };
    format!("\"{}\"", name.chars().map(spell).collect::<String>())
}
