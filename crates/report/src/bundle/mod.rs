//! One archive to hand to a checker: a stored snapshot as ordinary files, and the author's report.
//!
//! - A bundle holds only what its snapshot does, so nothing private.
//! - Nothing in a bundle is believed. Its files are verified as any others are.

mod bag;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use bag::PAYLOAD;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::folder_of;
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Unit};
use retally_base::text::printable;
use retally_store::snapshot::{Contents, Layout, Snapshot};
use retally_store::{Manifest, Store};
use retally_verify::report::Report;

/// The snapshot's manifest, whose `format` is the bundle's too.
const SNAPSHOT: &str = "snapshot.json";
const REPORT: &str = "report.json";

/// A bundle's files in a temporary folder, which lasts as long as this does.
pub struct Unpacked {
    folder: TempDir,
    manifest: Manifest,
    /// What the author says that verifying gave.
    pub report: Report,
}

/// Writes the snapshot that `report` is about, and counts its files.
pub fn write(
    path: &Path,
    store: &Store,
    report: &Report,
    progress: &dyn Progress,
) -> Result<usize> {
    let manifest = store.manifest(store.find_snapshot(&report.snapshot)?)?;
    let contents = Contents::of(store, &manifest)?;
    let total = contents.files.values().map(|file| file.bytes).sum();
    let task = progress.start("Bundling", Some(total), Unit::Bytes);
    let mut bag = bag::Writer::create(path)?;
    bag.add_bytes("README.txt", readme(&manifest, report).as_bytes())?;
    bag.add_bytes(REPORT, report.json().as_bytes())?;
    bag.add_bytes(SNAPSHOT, &manifest.to_bytes())?;
    for (place, file) in &contents.files {
        let name = place.to_str().filter(|name| !name.contains('\\')).ok_or_else(|| {
            Error::could_not_run(format!("{} cannot be a name in a bundle", place.display()))
                .hint("give it a name in UTF-8, with no backslash")
        })?;
        bag.add(&format!("{PAYLOAD}{name}"), file.bytes, |target| contents.copy(file, target))?;
        task.advance(file.bytes);
    }
    bag.finish(&format!("External-Identifier: {}\n", report.snapshot))?;
    Ok(contents.files.len())
}

/// Whether a file is meant as a bundle, whole or not. No contract starts as a zip archive does.
pub fn recognise(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = files::open_regular(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"PK\x03\x04"
}

impl Unpacked {
    /// Checks every entry against the bag's manifests, and the payload against the snapshot's.
    pub fn open(path: &Path, budget: &Budget, progress: &dyn Progress) -> Result<Self> {
        let mut bag = bag::Reader::open(path, budget)?;
        let manifest = Manifest::parse(&bag.read(SNAPSHOT, budget)?)?;
        let report = Report::parse(&bag.read(REPORT, budget)?, "the bundle's report")?;
        let folder = tempfile::Builder::new().prefix("retally-bundle-").tempdir();
        let folder = folder.cannot("unpack in", &std::env::temp_dir())?;
        let task = progress.start("Unpacking", None, Unit::Bytes);
        let places = places(&manifest);
        for name in bag.payload() {
            let place = Path::new(&name[PAYLOAD.len()..]);
            // A reader must not take a file that nothing checks for one that was checked.
            if !place.ancestors().any(|within| places.contains(within)) {
                return Err(bag.damaged(&format!("{name} is no part of its snapshot")));
            }
            // These files end with the command, so nothing is gained by making them durable.
            let target = folder.path().join(place);
            let created =
                fs::create_dir_all(folder_of(&target)).and_then(|()| File::create_new(&target));
            let mut file = created.cannot("unpack", &target)?;
            bag.copy(&name, |piece| {
                task.advance(piece.len() as u64);
                file.write_all(piece).cannot("unpack", &target)
            })?;
        }
        bag.finish()?;
        Ok(Self { folder, manifest, report })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::unpacked(self.folder.path(), self.manifest.clone())
    }
}

/// Where a manifest's files and folders go.
fn places(manifest: &Manifest) -> HashSet<PathBuf> {
    let layout = Layout::of(manifest);
    let paths = manifest.documents.keys().chain(manifest.inputs.values().map(|input| &input.path));
    paths.map(|path| layout.place(path)).collect()
}

fn readme(manifest: &Manifest, report: &Report) -> String {
    let contract = Layout::of(manifest).place(&manifest.contract);
    let left_out = report.inputs.keys().filter(|name| !manifest.inputs.contains_key(*name));
    let left_out: String = left_out.map(|name| format!(" --input {name}=PATH")).collect();
    let private = match left_out.is_empty() {
        true => String::new(),
        false => format!(
            "\nPrivate inputs are left out, and their claims are skipped. If you have them:\n\n    \
             retally verify BUNDLE.zip{}\n",
            printable(&left_out)
        ),
    };
    format!(
        "This is a retally bundle: a write-up's numbers, and the data that they come from.\n\n    \
         {PAYLOAD}{contract}\n        The contract. Read it: it defines every number.\n    \
         {REPORT}\n        What the author says that verifying it gave.\n\n\
         To recompute every number yourself, without running any of the author's code:\n\n    \
         retally verify BUNDLE.zip\n{private}",
        contract = printable(&contract.to_string_lossy()),
    )
}
