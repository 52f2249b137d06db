//! Declares an input for each table in the data files, and reads it.

use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::family::{Disk, Family, families};
use super::pattern::escaped;
use super::pointers::pointers;
use super::remedies::{ReadInput, read};
use super::sample::{DataFile, is_document, whole};
use super::{Left, Listed};
use crate::suggest::data::Loaded;
use crate::suggest::draft::{FreshNames, Section, list};
use crate::suggest::engine::Engine;
use crate::suggest::words::{Vocabulary, has_word};
use retally_base::column::Data;
use retally_base::error::{Error, Result};
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Unit};
use retally_base::table::Table;
use retally_base::text::counted;
use retally_formats::{self as formats, File, ReadOptions, Wanted};
use retally_store::snapshot::Root;

/// So many tables are read, of so many bytes in all, unless their files were named.
const MOST_TABLES: usize = 500;
const MOST_BYTES: u64 = 1200 << 20;
/// A family's further tables are read only once every family has had so many.
const FIRST_TABLES: usize = 2;
/// Further tables mean reading the same files again, and get only so many bytes.
const FURTHER_BYTES: u64 = 400 << 20;
/// Opening a file takes about as long as reading so many bytes.
const BYTES_PER_FILE: u64 = 4 << 10;
/// So many inputs are pinned in a contract for which nothing was found.
const MOST_UNUSED: usize = 5;

/// Codes get their labels if that makes so many more of them printed headings.
const FEWEST_LABELS: usize = 4;

pub const LIKELY: &str = "result results run runs eval evals evaluation metric metrics bench benchmark benchmarks score \
    scores data output outputs log logs experiment experiments summary predictions";
const UNLIKELY: &str = "fixture fixtures config configs conf vendor third static assets template templates locale locales";

#[derive(Default)]
pub struct Inputs {
    pub tables: Vec<Loaded>,
    /// Those to pin if nothing is found, and whether each is pinned even if something is.
    pub pinned: Vec<(Arc<Section>, bool)>,
}

/// One way to read a family's files.
struct Job<'a> {
    /// Its family's, among all.
    place: usize,
    family: &'a Family<'a>,
    input: Section,
}

pub fn read_inputs(
    (data, all): (&[DataFile], &[Listed]),
    (root, engine): (&Root, &Engine),
    (vocabulary, names): (&Vocabulary, &mut FreshNames),
    left: &mut Vec<Left>,
    progress: &dyn Progress,
) -> Inputs {
    let mut families = families(data, Disk { root, seen: all }, vocabulary);
    families.sort_by_cached_key(|family| {
        let path = family.shown();
        let doubt = 2 * i32::from(has_word(&path, UNLIKELY)) - i32::from(has_word(&path, LIKELY));
        (
            !family.is_named(),
            doubt + i32::from(family.members[0].format == "yaml"),
            family.size() > MOST_BYTES / 8,
            path.matches('/').count(),
        )
    });
    let (mut jobs, mut further, mut bytes, mut unread) = (Vec::new(), Vec::new(), 0, 0);
    for (place, family) in families.iter().enumerate() {
        let cost = family.size() + BYTES_PER_FILE * family.members.len() as u64;
        let room = if family.is_named() {
            usize::MAX
        } else {
            ((MOST_BYTES.saturating_sub(bytes)) / cost) as usize
        };
        if room == 0 {
            let why = format!(
                "its {} MB would pass the limit of {} MB in all; to search it, name its files and not their folder",
                family.size() >> 20,
                MOST_BYTES >> 20
            );
            left.push(Left { path: family.shown(), why });
        } else if jobs.len() >= MOST_TABLES && !family.is_named() {
            unread += family.members.len();
        } else {
            let own = declarations(family, root, engine, names).into_iter();
            let mut own = own.map(|input| Job { place, family, input });
            let before = jobs.len();
            jobs.extend(own.by_ref().take(if family.is_named() {
                room
            } else {
                room.min(FIRST_TABLES)
            }));
            bytes += cost * (jobs.len() - before) as u64;
            further
                .extend(own.enumerate().map(|(rank, job)| (cost * (1 + rank as u64), cost, job)));
        }
    }
    further.sort_by_key(|(order, ..)| *order);
    let mut room = FURTHER_BYTES.min(MOST_BYTES.saturating_sub(bytes));
    for (_, cost, job) in further {
        if cost <= room && jobs.len() < MOST_TABLES {
            room -= cost;
            jobs.push(job);
        }
    }
    jobs.sort_by_key(|job| job.place);
    if unread > 0 {
        let why = "only the likeliest are read; name the others to search them".into();
        left.push(Left { path: counted(unread, "more data file"), why });
    }
    let task = progress.start("Reading data", Some(jobs.len() as u64), Unit::Items("tables"));
    let read = |job: &Job| {
        let read = read(job.input.clone(), engine);
        task.advance(1);
        read
    };
    let read: Vec<Result<ReadInput>> = jobs.par_iter().map(read).collect();
    let read: Vec<_> = jobs.iter().zip(read).collect();
    let mut inputs = Inputs::default();
    for own in read.chunk_by(|a, b| a.0.place == b.0.place) {
        inputs.add(own, vocabulary, left);
    }
    inputs
}

impl Inputs {
    fn add(
        &mut self,
        read: &[(&Job, Result<ReadInput>)],
        vocabulary: &Vocabulary,
        left: &mut Vec<Left>,
    ) {
        let family = read[0].0.family;
        let path_columns =
            family.pattern.iter().flat_map(|it| it.names().to_vec()).collect::<Vec<_>>();
        let before = self.tables.len();
        let tables = || read.iter().flat_map(|(_, read)| read).filter(|(_, table)| table.rows > 0);
        let is_idle =
            |it| tables().next().is_some_and(|plain| has_idle_labels(it, &plain.1, vocabulary));
        for (input, table) in tables().filter(|it| !is_idle(it)) {
            let (source, table) = (input.clone().into_source(), table.clone());
            self.tables.push(Loaded {
                source,
                table,
                path_columns: path_columns.clone(),
                cost: 0.0,
            });
        }
        let is_read = self.tables.len() > before;
        // A pointer is only a guess, but a sheet that cannot be read is worth a word.
        let errors = read.iter().filter_map(|(_, read)| read.as_ref().err());
        let errors = errors.filter(|_| !is_read || !is_document(family.members[0].format));
        let reasons: IndexSet<String> = errors.map(Error::to_string).collect();
        left.extend(reasons.into_iter().take(3).map(|why| Left { path: family.shown(), why }));
        let largest = self.tables[before..]
            .iter()
            .rev()
            .max_by_key(|it| it.table.rows * it.table.names.len());
        let first = largest.and_then(|it| it.source.section.clone());
        let first = first.or_else(|| family.is_named().then(|| Arc::new(read[0].0.input.clone())));
        if family.is_named() || self.pinned.len() < MOST_UNUSED {
            self.pinned.extend(first.map(|input| (input, family.is_named())));
        }
    }

    /// Pins a file that was named, and is neither data nor a write-up.
    pub fn pin_only(&mut self, file: &Listed, names: &mut FreshNames, left: &mut Vec<Left>) {
        let mut input =
            Section::new("inputs", &names.fresh(file.name().split('.').next().unwrap_or_default()));
        input.set("path", &file.path);
        self.pinned.push((Arc::new(input), true));
        left.push(file.left("it is pinned; give it `format` to read it as a table"));
    }
}

/// An input for each sheet or pointer, or else one.
fn declarations(
    family: &Family,
    root: &Root,
    engine: &Engine,
    names: &mut FreshNames,
) -> Vec<Section> {
    let (first, count) = (family.members[0], family.members.len());
    let open = |member: &DataFile| whole(root, &member.file, engine.budget).ok();
    let mut is_record = false;
    let (key, parts) = if is_document(first.format) {
        let sampled = (0..count).step_by(count.div_ceil(4)).chain((count > 4).then(|| count - 1));
        let document = |at: usize| {
            formats::document(&open(family.members[at])?, &ReadOptions::default(), engine.budget)
                .ok()
        };
        let documents: Vec<_> = sampled.filter_map(document).collect();
        is_record = documents.first().and_then(|it| it.as_object()).is_some_and(|it| {
            !it.values().all(|it| it.is_object()) && !it.values().all(|it| it.is_array())
        });
        ("pointer", pointers(&documents))
    } else if ["sqlite", "r"].contains(&first.format) {
        ("object", open(first).map(|file| objects(file, engine.budget)).unwrap_or_default())
    } else {
        let sheets = (first.format == "xlsx")
            .then(|| formats::sheet_names(&open(first)?, engine.budget).ok());
        ("sheet", sheets.flatten().filter(|sheets| sheets.len() > 1).unwrap_or_default())
    };
    let parts = if parts.is_empty() { vec![String::new()] } else { parts };
    let mut declare = |part: &String| {
        let last = part
            .rsplit('/')
            .find(|step| *step != "*")
            .filter(|_| parts.len() > 1)
            .unwrap_or_default();
        let title = family.title();
        let own = title
            .split(['-', '_', ' '])
            .filter(|word| word.contains(char::is_alphabetic) && !last.contains(word));
        let mut input =
            Section::new("inputs", &names.fresh(&own.chain([last]).collect::<Vec<_>>().join(" ")));
        match (&family.pattern, family.path.rsplit_once('/')) {
            (Some(pattern), _) => input.set("path", &family.path).set("pattern", pattern.text()),
            // A lone object is a row only as a file of a folder.
            (None, split) if is_record && part.is_empty() => {
                let (folder, name) = split.unwrap_or((".", &family.path));
                input.set("path", folder).set("pattern", &escaped(name))
            }
            (None, _) => input.set("path", &family.path),
        };
        if first.format == "lines" {
            input.set("format", "lines");
        }
        if !first.unnamed.is_empty() {
            input.comment = Some("Its first row looks like data, and is read as data.".into());
            input.set_toml("columns", list(&first.unnamed));
        }
        if !family.exclude.is_empty() {
            input.set_toml("exclude", list(&family.exclude));
        }
        if !part.is_empty() {
            input.set(key, part);
        }
        input
    };
    let mut inputs: Vec<Section> = parts.iter().map(&mut declare).collect();
    if ["stata", "spss"].contains(&first.format) {
        let name = names.fresh(&format!("{} labelled", inputs[0].name));
        let mut labelled = Section { name, ..inputs[0].clone() };
        labelled.set_toml("labels", "true".into());
        inputs.push(labelled);
    }
    inputs
}

/// Whether an input gives codes their labels, and the write-ups print too few of those to need it.
fn has_idle_labels((input, table): &ReadInput, plain: &Table, vocabulary: &Vocabulary) -> bool {
    let printed = |table: &Table| -> usize {
        let own = table.columns.values().flatten().filter_map(|it| match &it.data {
            Data::Text { words, .. } => Some(
                words
                    .iter()
                    .take(50)
                    .filter(|it| vocabulary.is_heading(it) && it.contains(char::is_alphabetic))
                    .count(),
            ),
            _ => None,
        });
        own.filter(|&count| count > 1).sum()
    };
    input.keys.iter().any(|it| it.0 == "labels") && printed(table) < printed(plain) + FEWEST_LABELS
}

/// The tables of a database or a workspace, if it has several. Its reader's refusal lists them.
fn objects(file: File, budget: &Budget) -> Vec<String> {
    let scratch = Budget::new(Some(budget.remaining()), None);
    let read = formats::read(vec![file], &ReadOptions::default(), &Wanted::default(), &scratch);
    read.err().map(|it| it.choices).unwrap_or_default()
}
