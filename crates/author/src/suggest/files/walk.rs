//! Lists the files under some paths, minding `.gitignore`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::Listed;
use retally_base::error::{IoContext, Result};
use retally_base::progress::{Progress, Unit};
use retally_contract::path_from;
use retally_store::git::Repository;

/// Other people's files, which a folder without a `.gitignore` may hold too.
const FOREIGN: [&str; 6] =
    ["node_modules", "site-packages", "__pycache__", "venv", "renv", "__MACOSX"];

/// In the order of their paths. Hidden files and links are taken only if they are named.
pub fn walk(contract: &Path, paths: &[PathBuf], progress: &dyn Progress) -> Result<Vec<Listed>> {
    let task = progress.start("Looking for files", None, Unit::Items("files"));
    let mut files = BTreeMap::new();
    for given in paths {
        let (metadata, path) =
            (given.metadata().cannot("read", given)?, path_from(contract, given)?);
        if !metadata.is_dir() {
            files.insert(path.clone(), Listed { path, size: metadata.len(), is_named: true });
            continue;
        }
        let mut walker = WalkBuilder::new(given);
        // What one user's git ignores everywhere must not change the contract.
        walker.require_git(false).git_global(false).ignore(false);
        walker.filter_entry(|entry| {
            entry.depth() == 0 || FOREIGN.iter().all(|name| entry.file_name() != *name)
        });
        let joined =
            |inner: &str| if path == "." { inner.into() } else { format!("{path}/{inner}") };
        let mut add = |inner: &str, size: u64| {
            let path: String = joined(inner);
            files.entry(path.clone()).or_insert(Listed { path, size, is_named: false });
            task.advance(1);
        };
        for entry in
            walker.build().flatten().filter(|it| it.file_type().is_some_and(|it| it.is_file()))
        {
            let inner = entry.path().strip_prefix(given).ok().and_then(Path::to_str);
            let Some((inner, metadata)) = inner.zip(entry.metadata().ok()) else { continue };
            add(inner, metadata.len());
        }
        // Results are often committed against a `.gitignore`. Outside a repository there are none.
        for inner in Repository::at(given).tracked_but_ignored().unwrap_or_default() {
            plain_size(given, &inner).into_iter().for_each(|size| add(&inner, size));
        }
    }
    // Word and Excel keep such a file beside one that is open.
    Ok(files.into_values().filter(|it| it.is_named || !it.name().starts_with("~$")).collect())
}

/// The size of a file, unless the way to it is hidden, foreign or through a link.
fn plain_size(folder: &Path, inner: &str) -> Option<u64> {
    let (mut path, mut last) = (folder.to_owned(), None);
    for step in inner.split('/') {
        if step.is_empty() || step.starts_with('.') || FOREIGN.contains(&step) {
            return None;
        }
        path.push(step);
        last = Some(path.symlink_metadata().ok().filter(|it| !it.is_symlink())?);
    }
    last.filter(|it| it.is_file()).map(|it| it.len())
}
