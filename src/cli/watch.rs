//! `verify --watch`. File times only prompt a run, which then hashes everything as ever.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::verify::Source;
use super::{Exit, console};
use retally_base::error::Result;
use retally_contract::Draft;
use retally_store::snapshot::Snapshot;
use retally_verify as verify;

const POLL_EVERY: Duration = Duration::from_millis(250);

pub fn forever(source: &Source, verify: impl Fn() -> Result<Exit>) -> ! {
    loop {
        let files = watched(source).unwrap_or_else(|_| vec![source.contract.path.clone()]);
        let before = stamps(&files);
        if let Err(error) = verify() {
            console::error(&error, false);
        }
        console::note("Watching for changes. Ctrl-C stops.");
        // An editor saves in several steps, so wait for them to end.
        let mut latest = before.clone();
        loop {
            std::thread::sleep(POLL_EVERY);
            let previous = std::mem::replace(&mut latest, stamps(&files));
            if latest != before && latest == previous {
                break;
            }
        }
        console::note("");
    }
}

fn watched(source: &Source) -> Result<Vec<PathBuf>> {
    let snapshot = Snapshot::of_contract(&source.contract.path)?;
    let contract = Draft::parse(snapshot.contract_name(), snapshot.contract_bytes())?.contract;
    let writeups = verify::writeups(&contract, &snapshot).unwrap_or_default();
    let included = writeups.iter().flatten().flat_map(|writeup| writeup.includes());
    let included = included.map(|(path, _)| source.locate(path));
    Ok(source.files(&contract).into_iter().chain(included).collect())
}

fn stamps(files: &[PathBuf]) -> Vec<(PathBuf, Option<(u64, SystemTime)>)> {
    let entries =
        files.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()).flatten();
    let stamp = |path: PathBuf| {
        let found = path.metadata().ok().filter(|found| found.is_file());
        (path, found.and_then(|found| Some((found.len(), found.modified().ok()?))))
    };
    entries.map(walkdir::DirEntry::into_path).map(stamp).collect()
}
