//! One archive to hand to a checker: a stored snapshot as ordinary files, and the author's report.
//!
//! - A bundle is written only if its snapshot passes the [`ExportCheck`].
//! - Nothing in a bundle is trusted: its files are verified like any others.

mod bag;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bag::PAYLOAD;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_base::files::folder_of;
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Unit};
use retally_base::text::printable;
use retally_store::durable::{self, Destination, Draft, ScratchFolder};
use retally_store::snapshot::{Contents, Layout, Snapshot};
use retally_store::{Item, Manifest, Readers, Store};
use retally_verify::privacy::ExportCheck;
use retally_verify::report::Report;

/// The snapshot's manifest, whose `format` is the bundle's too.
const SNAPSHOT: &str = "snapshot.json";
const REPORT: &str = "report.json";

/// A bundle's files in a temporary folder, which lasts as long as this does.
pub struct Unpacked {
    folder: ScratchFolder,
    manifest: Manifest,
    /// What the author says that verifying gave.
    pub report: Report,
}

/// Claims the name of a bundle. It is refused if anything but an earlier bundle is there.
pub fn destination(path: &Path) -> Result<Destination> {
    Destination::replacing(path, "bundle", |path| bag::has_tag_file(path, SNAPSHOT))
}

/// Writes the snapshot that `report` is about to `path`, and counts its files.
pub fn write(
    path: &Path,
    store: &Store,
    report: &Report,
    progress: &dyn Progress,
) -> Result<usize> {
    let id = store.find_snapshot(&report.snapshot)?;
    let manifest = store.manifest(id)?;
    let contents = Contents::of(store, &manifest)?;
    let obstacles = ExportCheck::new(store)?.bundle_obstacles(&manifest, &contents, report)?;
    if !obstacles.is_empty() {
        let lines: Vec<_> = obstacles.iter().map(|obstacle| printable(&obstacle.message)).collect();
        return Err(Error::could_not_run(format!("nothing was bundled\n{}", lines.join("\n"))));
    }
    let files = contents.files.values();
    let total = files.clone().map(|file| file.bytes).sum();
    let readers =
        files.map(|file| file.readers).fold(store.readers(&Item::Snapshot(id)), Readers::and);
    let task = progress.start("Bundling", Some(total), Unit::Bytes);
    let destination = destination(path)?;
    durable::create_dir_all(folder_of(path))?;
    let draft = Draft::beside_with_mode(path, readers.limit(0o666, folder_of(path)))?;
    let mut bag = bag::Writer::create(path, draft)?;
    bag.add_bytes("README.txt", readme(&manifest, report).as_bytes())?;
    let json = report.json();
    bag.add(REPORT, json.len() as u64, readers, |to| {
        to.write_all(json.as_bytes()).cannot("write", path)
    })?;
    bag.add_bytes(SNAPSHOT, &manifest.to_bytes())?;
    for (place, file) in &contents.files {
        let name = place.to_str().filter(|name| !name.contains('\\')).ok_or_else(|| {
            Error::could_not_run(format!("{} cannot be a name in a bundle", place.display()))
                .hint("give it a name in UTF-8, with no backslash")
        })?;
        bag.add(&format!("{PAYLOAD}{name}"), file.bytes, file.readers, |target| {
            contents.copy(file, target)
        })?;
        task.advance(file.bytes);
    }
    let draft = bag.finish(&format!("External-Identifier: {}\n", report.snapshot))?;
    // The new bundle takes the mode of the one that it replaces.
    if path.exists() {
        readers.restrict(path)?;
    }
    destination.publish(draft)?;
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
        let (folder, readers) = (ScratchFolder::new("retally-bundle-")?, Readers::at(path));
        let task = progress.start("Unpacking", None, Unit::Bytes);
        let places = places(&manifest);
        for name in bag.payload() {
            let place = Path::new(&name[PAYLOAD.len()..]);
            // Whoever unzips the bundle would take such a file for one that was verified.
            if !place.ancestors().any(|within| places.contains(within)) {
                return Err(bag.damaged(&format!("{name} is no part of its snapshot")));
            }
            // These files are deleted when the command ends, so they are not synced.
            let target = folder.path().join(place);
            let readers = if bag.is_for_everyone(&name) { readers } else { Readers::Owner };
            let mode = readers.limit(0o644, folder.path());
            let create = |()| File::options().write(true).create_new(true).mode(mode).open(&target);
            let created = fs::create_dir_all(folder_of(&target)).and_then(create);
            let mut file = created.cannot("unpack", &target)?;
            bag.copy(&name, |piece| {
                task.advance(piece.len() as u64);
                file.write_all(piece).cannot("unpack", &target)
            })?;
        }
        bag.finish()?;
        Ok(Self { folder, manifest, report })
    }

    /// A snapshot that reads the unpacked files.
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
