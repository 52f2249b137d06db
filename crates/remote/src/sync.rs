//! Copies snapshots and their reports between a store and a remote, which has a store's layout.
//!
//! - Only what a snapshot refers to and the other side lacks is moved. Nothing is removed.
//! - Objects arrive before their snapshot, and a snapshot before its reports.
//! - A damaged or missing object holds back its own snapshots and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::s3::Bucket;
use super::{CONNECTIONS, Counted, Variables};
use retally_base::digest::Blake3;
use retally_base::error::{Error, IoContext, Kind, Result};
use retally_base::files;
use retally_base::files::unless_absent;
use retally_base::progress::{Progress, Task, Unit};
use retally_store::{Item, MARKER, Manifest, Readers, Store, WHOLE_BYTES};

/// Another store: a folder, or a prefix in an S3 bucket.
pub enum Remote {
    Folder(PathBuf),
    Bucket(Box<Bucket>),
}

/// What a push or a pull did.
#[derive(Debug, Default)]
pub struct Moved {
    /// The size of each item that was copied.
    pub items: BTreeMap<Item, u64>,
    /// The items that were damaged or missing at the sending end.
    pub faults: Vec<Error>,
}

/// Sizes, by item.
type Inventory = BTreeMap<Item, u64>;
/// Says whether a snapshot, or a report on it, may be sent. After an error it is not.
pub type Gatekeeper<'a> = &'a dyn Fn(&Item, &Manifest) -> Result<bool>;
type ItemReader<'a> = Box<dyn Read + Send + 'a>;

/// Either end of a transfer.
trait End: Sync {
    fn open(&self, item: &Item) -> Result<Option<ItemReader<'_>>>;
    /// Who may read an item here, and so may read a copy of it.
    fn readers(&self, item: &Item) -> Readers;
    fn accept(&self, item: &Item, bytes: u64, source: ItemReader, readers: Readers) -> Result<()>;
    /// Whether [`Self::accept`] refuses bytes that are not the item's.
    fn rehashes(&self) -> bool;
    fn locate(&self, item: &Item) -> String;
}

impl Remote {
    /// Reads a remote's name. With `anonymous`, no credentials are sent to a bucket.
    pub fn parse(name: &Path, anonymous: bool, variables: Variables) -> Result<Self> {
        match name.to_str().and_then(|name| name.split_once("://")) {
            None => Ok(Self::Folder(name.into())),
            Some(("s3", rest)) => {
                Ok(Self::Bucket(Bucket::open(rest, anonymous, variables)?.into()))
            }
            Some((scheme, _)) => {
                Err(Error::could_not_run(format!("a remote cannot be {scheme}://"))
                    .hint("name a folder or s3://bucket/prefix; AWS_ENDPOINT_URL names the server"))
            }
        }
    }

    /// Sends every snapshot and report that `may_leave` allows.
    pub fn push(
        &self,
        store: &Store,
        may_leave: Gatekeeper,
        progress: &dyn Progress,
    ) -> Result<Moved> {
        let offered = inventory(store)?;
        let run = |to: &dyn End, held| {
            Transfer { local: store, from: store, to, offered, held }.run(may_leave, progress)
        };
        match self {
            Self::Folder(folder) => {
                let remote = Store::create(folder, progress)?;
                run(&remote, inventory(&remote)?)
            }
            Self::Bucket(bucket) => {
                let held = bucket_inventory(bucket)?;
                if held.is_none() {
                    let path = store.folder().join(MARKER);
                    bucket.put(
                        MARKER,
                        &mut files::open_regular(&path).cannot("read", &path)?,
                        0,
                    )?;
                }
                run(&**bucket, held.unwrap_or_default())
            }
        }
    }

    /// Takes every snapshot. `store` is called only once the remote has turned out to be a store.
    pub fn pull(
        &self,
        store: impl FnOnce() -> Result<Store>,
        progress: &dyn Progress,
    ) -> Result<Moved> {
        let run = |from: &dyn End, offered| {
            let local = &store()?;
            let transfer = Transfer { local, from, to: local, offered, held: inventory(local)? };
            transfer.run(&|_, _| Ok(true), progress)
        };
        let absent = |name: &str| {
            Error::could_not_run(format!("there is no store at {name}"))
                .hint("check the name, or fill it with `retally store push`")
        };
        match self {
            Self::Folder(folder) if folder.join(MARKER).exists() => {
                let remote = Store::open(folder, progress)?;
                run(&remote, inventory(&remote)?)
            }
            Self::Folder(folder) => Err(absent(&folder.to_string_lossy())),
            Self::Bucket(bucket) => {
                run(&**bucket, bucket_inventory(bucket)?.ok_or_else(|| absent(&bucket.locate("")))?)
            }
        }
    }
}

struct Transfer<'a> {
    /// One of the two ends.
    local: &'a Store,
    from: &'a dyn End,
    to: &'a dyn End,
    offered: Inventory,
    held: Inventory,
}

impl Transfer<'_> {
    fn run(&self, is_wanted: Gatekeeper, progress: &dyn Progress) -> Result<Moved> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build();
        let pool = pool.map_err(|e| Error::could_not_run(format!("cannot start threads: {e}")))?;
        let mut moved = Moved::default();
        let ids = self.offered.keys().filter_map(|item| match item {
            Item::Snapshot(id) => Some(*id),
            _ => None,
        });
        let mut manifests =
            pool.install(|| each(ids, &mut moved.faults, |id| self.manifest(id)))?;
        let needs = |manifest: &Manifest| -> Inventory {
            let objects = manifest.blobs().map(|blob| (Item::Object(blob.blake3), blob.bytes));
            objects.filter(|(item, bytes)| self.held.get(item) != Some(bytes)).collect()
        };
        let mut lacking = self.offered.clone();
        lacking.retain(|item, bytes| self.held.get(item) != Some(bytes));
        let unfinished: BTreeSet<Blake3> = lacking.keys().filter_map(Item::snapshot).collect();
        let mut may_send = |item: &Item, manifest: &Manifest| {
            is_wanted(item, manifest).map_err(|fault| moved.faults.push(fault)).unwrap_or(false)
        };
        manifests.retain(|id, manifest| {
            (unfinished.contains(id) || !needs(manifest).is_empty())
                && may_send(&Item::Snapshot(*id), manifest)
        });
        lacking.retain(|item, _| match (item, item.snapshot().and_then(|id| manifests.get(&id))) {
            (Item::Report { .. }, Some(manifest)) => may_send(item, manifest),
            (_, manifest) => manifest.is_some(),
        });

        let objects: Inventory = manifests.values().flat_map(needs).collect();
        let total = objects.values().fold(0, |sum: u64, bytes| sum.saturating_add(*bytes));
        let task = progress.start("Copying objects", Some(total), Unit::Bytes);
        let send = |items: Inventory, moved: &mut Moved| -> Result<()> {
            let send_one = |item| self.send(&item, items[&item], &*task).map(|()| items[&item]);
            let sent = pool.install(|| each(items.keys().copied(), &mut moved.faults, send_one))?;
            moved.items.extend(sent);
            Ok(())
        };
        send(objects, &mut moved)?;

        let has_arrived = |item: &Item| moved.items.contains_key(item);
        manifests.retain(|_, manifest| needs(manifest).keys().all(has_arrived));
        lacking.retain(|item, _| item.snapshot().is_some_and(|id| manifests.contains_key(&id)));
        let (snapshots, reports) =
            lacking.into_iter().partition(|(item, _)| matches!(item, Item::Snapshot(_)));
        send(snapshots, &mut moved)?;
        send(reports, &mut moved)?;
        Ok(moved)
    }

    /// Reads a manifest from the local store if that has it, so that a pull with nothing to do fetches nothing.
    fn manifest(&self, id: Blake3) -> Result<Manifest> {
        let item = Item::Snapshot(id);
        let is_here = self.local.size(&item) == self.offered.get(&item).copied();
        let end: &dyn End = if is_here { self.local } else { self.from };
        let mut bytes = Vec::new();
        read_checked(end, &item, WHOLE_BYTES, &mut bytes)?;
        Manifest::parse(&bytes)
    }

    fn send(&self, item: &Item, bytes: u64, task: &dyn Task) -> Result<()> {
        if !self.to.rehashes() {
            read_checked(self.from, item, u64::MAX, io::sink())?;
        }
        // One extra byte is enough to fail the hash, so an endless reply is not read to its end.
        let source = open(self.from, item)?.take(bytes.saturating_add(1));
        let readers = self.from.readers(item);
        self.to.accept(item, bytes, Box::new(Counted(source, task)), readers).map_err(
            |error| match (error.kind, item) {
                (Kind::DoesNotHold, Item::Object(_)) => damaged(self.from, item),
                _ => error,
            },
        )
    }
}

/// Works in parallel. Damage is noted and passed over; any other failure stops the work.
fn each<K: Copy + Ord + Send, T: Send>(
    keys: impl Iterator<Item = K>,
    faults: &mut Vec<Error>,
    work: impl Fn(K) -> Result<T> + Sync,
) -> Result<BTreeMap<K, T>> {
    let attempt = |key| match work(key) {
        Err(error) if error.kind == Kind::CouldNotRun => Err(error),
        outcome => Ok((key, outcome)),
    };
    let keys = keys.collect::<Vec<K>>().into_par_iter().with_max_len(1);
    let outcomes: Vec<(K, Result<T>)> = keys.map(attempt).collect::<Result<_>>()?;
    let sound =
        |(key, outcome): (K, Result<T>)| Some((key, outcome.map_err(|e| faults.push(e)).ok()?));
    Ok(outcomes.into_iter().filter_map(sound).collect())
}

fn open<'a>(end: &'a dyn End, item: &Item) -> Result<ItemReader<'a>> {
    end.open(item)?.ok_or_else(|| Error::does_not_hold(format!("{} is missing", end.locate(item))))
}

fn read_checked(end: &dyn End, item: &Item, most: u64, target: impl Write) -> Result<()> {
    let is_sound = item.copy(open(end, item)?.take(most), target);
    if is_sound.cannot("read", Path::new(&end.locate(item)))? {
        Ok(())
    } else {
        Err(damaged(end, item))
    }
}

fn damaged(end: &dyn End, item: &Item) -> Error {
    Error::does_not_hold(format!("{} is damaged", end.locate(item)))
}

fn inventory(store: &Store) -> Result<Inventory> {
    Ok(store.items()?.into_iter().filter_map(|item| Some((item, store.size(&item)?))).collect())
}

/// `None` if the prefix has no store's marker.
fn bucket_inventory(bucket: &Bucket) -> Result<Option<Inventory>> {
    let keys = bucket.list()?;
    let items = keys.iter().filter_map(|(key, bytes)| Some((key.parse().ok()?, *bytes)));
    Ok(keys.iter().any(|(key, _)| key == MARKER).then(|| items.collect()))
}

impl End for Store {
    fn open(&self, item: &Item) -> Result<Option<ItemReader<'_>>> {
        let path = self.path(item);
        let file = unless_absent(files::open_regular(&path)).cannot("read", &path)?;
        Ok(file.map(|file| Box::new(file) as ItemReader))
    }

    fn readers(&self, item: &Item) -> Readers {
        Store::readers(self, item)
    }

    fn accept(&self, item: &Item, _: u64, source: ItemReader, readers: Readers) -> Result<()> {
        self.receive(item, source, readers)
    }

    fn rehashes(&self) -> bool {
        true
    }

    fn locate(&self, item: &Item) -> String {
        self.path(item).display().to_string()
    }
}

impl End for Bucket {
    fn open(&self, item: &Item) -> Result<Option<ItemReader<'_>>> {
        Ok(self.get(&item.to_string())?.map(|body| Box::new(body) as ItemReader))
    }

    fn readers(&self, _: &Item) -> Readers {
        Readers::Everyone
    }

    fn accept(&self, item: &Item, bytes: u64, mut source: ItemReader, _: Readers) -> Result<()> {
        self.put(&item.to_string(), &mut source, bytes)
    }

    fn rehashes(&self) -> bool {
        false
    }

    fn locate(&self, item: &Item) -> String {
        Bucket::locate(self, &item.to_string())
    }
}
