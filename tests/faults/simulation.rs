//! A disk for tests: it can fail any step, and knows what a power loss would leave.
//!
//! Killing a process cannot find a missing sync, because the kernel still writes everything out.
//! So this records what each sync made durable, and after every step works out the states in
//! which a power loss could leave the folder. Only paths under a watched folder are affected.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use retally_store::durable::intercept::{self, Operation};
use retally_store::durable::is_draft;

/// The files and folders under a folder. A folder has no bytes.
pub type Image = BTreeMap<PathBuf, Option<Arc<[u8]>>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plan {
    Sound,
    /// Steps count from 0, and fail as on a full disk.
    FailOnce(usize),
    FailFrom(usize),
    /// Records what a power loss could leave. The sync of that number, if any, does nothing.
    LosePower {
        without_sync: Option<usize>,
    },
}

#[derive(Debug, Default)]
pub struct Record {
    pub steps: usize,
    /// What each sync was of.
    pub syncs: Vec<PathBuf>,
    /// Every state that a power loss could have left at some point, drafts aside.
    pub after_power_loss: BTreeSet<Image>,
    /// What is left if the power goes when the work is over.
    pub durable: Image,
}

static WATCHED: Mutex<BTreeMap<PathBuf, Arc<Mutex<Disk>>>> = Mutex::new(BTreeMap::new());

/// Runs `work` with every write under `root` following the plan. What is there now is durable.
pub fn watch<T>(root: &Path, plan: Plan, work: impl FnOnce() -> T) -> (T, Record) {
    intercept::install(|operation, path, call| match operation {
        Operation::Change => change(path, call),
        Operation::Flush => flush(path, call),
    });
    let disk = Arc::new(Mutex::new(Disk::new(root, plan)));
    WATCHED.lock().unwrap().insert(root.into(), disk.clone());
    let outcome = work();
    WATCHED.lock().unwrap().remove(root);
    let mut disk = disk.lock().unwrap();
    let durable = disk.survivors(&|_| false);
    (outcome, Record { durable, ..std::mem::take(&mut disk.record) })
}

fn disk_under(path: &Path) -> Option<Arc<Mutex<Disk>>> {
    let watched = WATCHED.lock().unwrap();
    path.ancestors().find_map(|folder| watched.get(folder)).cloned()
}

fn change(path: &Path, call: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let Some(disk) = disk_under(path) else { return call() };
    let mut disk = disk.lock().unwrap();
    disk.count_step()?;
    let outcome = call();
    disk.foresee_power_loss();
    outcome
}

/// A watched path is not really synced, which keeps thousands of runs quick.
fn flush(path: &Path, call: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let Some(disk) = disk_under(path) else { return call() };
    let mut disk = disk.lock().unwrap();
    disk.count_step()?;
    fs::metadata(path)?;
    if let Plan::LosePower { without_sync } = disk.plan {
        if without_sync != Some(disk.record.syncs.len()) {
            disk.make_durable(path);
        }
        disk.foresee_power_loss();
    }
    disk.record.syncs.push(path.into());
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
struct Node {
    inode: u64,
    is_folder: bool,
}

type Names = BTreeMap<OsString, Node>;

struct Disk {
    root: PathBuf,
    plan: Plan,
    record: Record,
    durable_bytes: BTreeMap<u64, Arc<[u8]>>,
    durable_names: BTreeMap<u64, Names>,
    /// Open, so that the number of an inode on record is not given to another file.
    held: BTreeMap<u64, File>,
}

impl Disk {
    fn new(root: &Path, plan: Plan) -> Self {
        let (record, durable_bytes, durable_names, held) = Default::default();
        let mut disk = Self { root: root.into(), plan, record, durable_bytes, durable_names, held };
        if matches!(plan, Plan::LosePower { .. }) {
            let entries = walkdir::WalkDir::new(root).into_iter();
            entries.for_each(|entry| disk.make_durable(entry.unwrap().path()));
        }
        disk
    }

    fn count_step(&mut self) -> io::Result<()> {
        let step = self.record.steps;
        self.record.steps += 1;
        match self.plan {
            Plan::FailOnce(failing) if step == failing => Err(io::ErrorKind::StorageFull.into()),
            Plan::FailFrom(failing) if step >= failing => Err(io::ErrorKind::StorageFull.into()),
            _ => Ok(()),
        }
    }

    fn make_durable(&mut self, path: &Path) {
        let inode = self.hold(path);
        if path.is_dir() {
            let mut names = names_in(path);
            names.retain(|name, _| !is_draft(name));
            names.keys().for_each(|name| _ = self.hold(&path.join(name)));
            self.durable_names.insert(inode, names);
        } else {
            self.durable_bytes.insert(inode, fs::read(path).unwrap().into());
        }
    }

    fn hold(&mut self, path: &Path) -> u64 {
        let file = File::open(path).unwrap();
        let inode = file.metadata().unwrap().ino();
        self.held.entry(inode).or_insert(file);
        inode
    }

    /// Unsynced bytes are lost. Unsynced names survive nowhere, everywhere, or in one folder alone.
    fn foresee_power_loss(&mut self) {
        if !matches!(self.plan, Plan::LosePower { .. }) {
            return;
        }
        let mut images = vec![self.survivors(&|_| false), self.survivors(&|_| true)];
        let entries = walkdir::WalkDir::new(&self.root).into_iter().flatten();
        for folder in entries.filter(|entry| entry.file_type().is_dir()) {
            images.push(self.survivors(&|path| path == folder.path()));
        }
        self.record.after_power_loss.extend(images);
    }

    fn survivors(&self, keeps_names: &dyn Fn(&Path) -> bool) -> Image {
        let mut image = Image::new();
        let mut folders = vec![(PathBuf::new(), fs::metadata(&self.root).unwrap().ino())];
        while let Some((folder, inode)) = folders.pop() {
            let path = self.root.join(&folder);
            let is_there = || fs::metadata(&path).is_ok_and(|found| found.ino() == inode);
            let names = match keeps_names(&path) && is_there() {
                true => names_in(&path),
                false => self.durable_names.get(&inode).cloned().unwrap_or_default(),
            };
            for (name, node) in names.into_iter().filter(|(name, _)| !is_draft(name)) {
                let bytes = self.durable_bytes.get(&node.inode).cloned().unwrap_or_default();
                image.insert(folder.join(&name), (!node.is_folder).then_some(bytes));
                folders.extend(node.is_folder.then(|| (folder.join(name), node.inode)));
            }
        }
        image
    }
}

fn names_in(folder: &Path) -> Names {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let found = entry.metadata().ok()?;
        Some((entry.file_name(), Node { inode: found.ino(), is_folder: found.is_dir() }))
    });
    named.collect()
}

/// What is under a folder now, drafts aside.
pub fn image_of(root: &Path) -> Image {
    let walk = walkdir::WalkDir::new(root).min_depth(1).into_iter();
    let entries = walk.filter_entry(|entry| !is_draft(entry.file_name())).map(Result::unwrap);
    let described = entries.map(|entry| {
        let bytes = (!entry.file_type().is_dir()).then(|| fs::read(entry.path()).unwrap().into());
        (entry.path().strip_prefix(root).unwrap().to_owned(), bytes)
    });
    described.collect()
}

pub fn restore(image: &Image, root: &Path) {
    for (path, bytes) in image {
        match bytes {
            Some(bytes) => fs::write(root.join(path), bytes).unwrap(),
            None => fs::create_dir(root.join(path)).unwrap(),
        }
    }
}
