//! The places that `update --at` names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use retally_base::error::{Error, Result};
use retally_base::files::folder_of;
use retally_verify::report::Report;

/// A line of a file, as `update --at FILE:LINE` names it.
#[derive(Clone, Debug)]
pub struct FileLine {
    file: PathBuf,
    line: usize,
}

impl FromStr for FileLine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.rsplit_once(':');
        let parsed = parts.and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
        parsed
            .map(|(file, line)| Self { file, line })
            .ok_or("write it as FILE:LINE, such as post.md:12")
    }
}

impl FileLine {
    /// Each line as the report spells it. Its file is named from the current folder, or else from
    /// the contract's.
    pub(super) fn resolve(
        lines: &[Self],
        contract: &Path,
        report: &Report,
    ) -> Result<HashSet<(String, usize)>> {
        let mut checked = HashMap::<&str, HashSet<usize>>::new();
        for check in report.claims.iter().flat_map(|claim| &claim.figures) {
            checked.entry(&check.place.file).or_default().extend(check.place.line);
        }
        let (folder, mut resolved) = (folder_of(contract), HashSet::new());
        for FileLine { file, line } in lines {
            let found = [file.clone(), folder.join(file)].into_iter().find_map(|path| {
                let real = path.canonicalize().ok()?;
                let is_same =
                    |name: &str| folder.join(name).canonicalize().is_ok_and(|path| path == real);
                let names =
                    checked.iter().filter(|(name, lines)| lines.contains(line) && is_same(name));
                let places: Vec<_> = names.map(|(name, _)| (name.to_string(), *line)).collect();
                (!places.is_empty()).then_some(places)
            });
            resolved.extend(found.ok_or_else(|| {
                Error::could_not_run(format!(
                    "no claim checks a figure at {}:{line}",
                    file.display()
                ))
                .hint("give `--at` a place that `retally update --dry-run` lists")
            })?);
        }
        Ok(resolved)
    }
}
