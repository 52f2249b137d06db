//! `verify --watch`. An event only prompts a run, which then hashes everything as usual.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use notify_debouncer_mini::notify::{self, RecursiveMode};
use notify_debouncer_mini::{DebouncedEventBatch, DebouncedEventKind, new_debouncer};
use retally_base::error::{Error, Result};
use retally_base::files::folder_of;

use super::{Exit, console};

/// An editor saves in several steps, so a file must be still for this long.
const QUIET: Duration = Duration::from_millis(150);

/// Runs `verify` now, and again whenever one of `files` changes. It writes `outputs` itself.
pub fn forever(
    files: impl Fn() -> Vec<PathBuf>,
    outputs: &[PathBuf],
    verify: impl Fn() -> Result<Exit>,
) -> Result<Exit> {
    let failed =
        |cause: notify::Error| Error::could_not_run(format!("cannot watch files: {cause}"));
    loop {
        let (sender, batches) = mpsc::channel();
        let mut debouncer = new_debouncer(QUIET, sender).map_err(failed)?;
        let watched: Vec<PathBuf> = files().iter().flat_map(|path| real_paths(path)).collect();
        // Saving may replace a file, so it is its folder that is watched.
        let parents =
            watched.iter().filter_map(|path| path.ancestors().skip(1).find(|up| up.is_dir()));
        let parents = parents.map(|folder| (folder, RecursiveMode::NonRecursive));
        let folders = watched.iter().filter(|path| path.is_dir());
        for (folder, mode) in parents.chain(folders.map(|path| (&**path, RecursiveMode::Recursive)))
        {
            debouncer.watcher().watch(folder, mode).map_err(failed)?;
        }
        if let Err(error) = verify() {
            console::error(&error, false);
        }
        console::note("Watching for changes. Ctrl-C stops.");
        let outputs: Vec<PathBuf> = outputs.iter().flat_map(|path| real_paths(path)).collect();
        let matters = |changed: &PathBuf| {
            let is_related =
                |path: &PathBuf| changed.starts_with(path) || path.starts_with(changed);
            watched.iter().any(is_related) && !outputs.contains(changed)
        };
        batches.iter().find(|batch| match batch {
            Ok(DebouncedEventBatch::Events(events)) => events
                .iter()
                .any(|event| event.kind == DebouncedEventKind::Any && matters(&event.path)),
            // Events were lost, so anything may have changed.
            _ => true,
        });
        console::note("");
    }
}

/// A path as events spell it, and where it leads if it is a link.
fn real_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let own = match (folder_of(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => Ok(folder.join(name)),
        _ => std::path::absolute(path),
    };
    own.into_iter().chain(path.canonicalize())
}
