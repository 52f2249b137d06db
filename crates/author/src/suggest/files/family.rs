//! Folds sibling files and run folders into one input.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Listed;
use super::pattern::{Namer, escaped};
use super::sample::DataFile;
use crate::suggest::draft::{FreshNames, shown};
use crate::suggest::words::Vocabulary;
use retally_formats::{PathPattern, is_compressed_extension};
use retally_store::snapshot::{Listing, Root};

/// A pattern may take so many files of other kinds, which `exclude` then lists.
const MOST_EXCLUDED: usize = 24;
/// A file is compared with so many of the kinds that were seen last.
const MOST_KINDS: usize = 200;
/// A table with other columns that is so many times smaller is likelier a summary than a run.
const SUMMARY_RATIO: u64 = 10;

/// Files that make one table.
pub struct Family<'a> {
    pub members: Vec<&'a DataFile>,
    /// A file's path, or the folder in which `pattern` applies.
    pub path: String,
    pub pattern: Option<PathPattern>,
    pub exclude: Vec<String>,
}

/// The folder that the families lie in.
#[derive(Clone, Copy)]
pub struct Disk<'a> {
    pub root: &'a Root,
    /// Every file that was seen, in the order of their paths.
    pub seen: &'a [Listed],
}

pub fn families<'a>(data: &'a [DataFile], disk: Disk, vocabulary: &Vocabulary) -> Vec<Family<'a>> {
    let mut shapes: BTreeMap<(usize, &str, String), Vec<&DataFile>> = BTreeMap::new();
    for it in data {
        shapes.entry((it.file.depth(), it.format, it.file.extension())).or_default().push(it);
    }
    let mut families = Vec::new();
    for members in shapes.into_values().flat_map(kinds) {
        fold(members, disk, vocabulary, &mut families);
    }
    families
}

/// Files are of one kind if they have the same name, or most of the same columns.
fn kinds(files: Vec<&DataFile>) -> Vec<Vec<&DataFile>> {
    let (mut kinds, mut by_name): (Vec<Vec<&DataFile>>, HashMap<&str, usize>) = Default::default();
    for file in files {
        let likeness = |kind: usize| {
            let other = &kinds[kind][0].names;
            let shared = file.names.intersection(other).count();
            shared as f64 / (file.names.len() + other.len() - shared).max(1) as f64
        };
        let is_unseen = |kind: usize| file.names.is_empty() || kinds[kind][0].names.is_empty();
        let namesake = by_name
            .get(file.file.name())
            .copied()
            .filter(|&it| is_unseen(it) || likeness(it) > 0.15);
        let is_summary = |kind: usize| {
            let (own, other) = (file.file.size, kinds[kind][0].file.size);
            likeness(kind) < 1.0 && own.max(other) >= SUMMARY_RATIO * own.min(other)
        };
        let is_alike = |&kind: &usize| {
            likeness(kind) >= 0.5 && !is_summary(kind)
                || is_unseen(kind) && file.file.is_renumbering_of(&kinds[kind][0].file)
        };
        let kind = namesake.or_else(|| (0..kinds.len()).rev().take(MOST_KINDS).find(is_alike));
        // A workbook or a database holds several tables, and stands alone.
        let kind = kind.filter(|_| file.format != "xlsx").unwrap_or(kinds.len());
        kinds.resize_with(kinds.len().max(kind + 1), Vec::new);
        kinds[kind].push(file);
        by_name.entry(file.file.name()).or_insert(kind);
    }
    kinds
}

fn fold<'a>(
    members: Vec<&'a DataFile>,
    disk: Disk,
    vocabulary: &Vocabulary,
    families: &mut Vec<Family<'a>>,
) {
    if let [only] = members[..] {
        return families.push(Family::of_one(only));
    }
    let steps: Vec<Vec<&str>> =
        members.iter().map(|it| it.file.path.split('/').collect()).collect();
    let step = |at: usize| steps.iter().map(|steps| steps[at]).collect::<Vec<_>>();
    let depth = steps[0].len();
    let fixed = (0..depth).take_while(|&at| step(at).iter().all(|it| *it == steps[0][at])).count();
    let folder: String = steps[0][..fixed].iter().map(|step| format!("{step}/")).collect();
    let mut namer = Namer { vocabulary, names: FreshNames::default() };
    members.iter().take(50).flat_map(|it| &it.names).for_each(|name| namer.names.reserve(name));
    let text: Vec<String> =
        (fixed..depth).map(|at| namer.step(&step(at), at + 1 == depth)).collect();
    let own: HashSet<&str> = members.iter().map(|it| it.file.path.as_str()).collect();
    // Two files that were named are clearer apart.
    let is_pair = members.len() == 2 && members.iter().any(|it| it.file.is_named);
    let fitting = PathPattern::parse(&text.join("/"))
        .ok()
        .filter(|it| !is_pair && own.iter().all(|path| it.takes(&path[folder.len()..])))
        .and_then(|pattern| {
            let exclude = disk.strangers(&folder, &pattern, &own)?;
            Some((pattern, exclude))
        });
    if let Some((pattern, exclude)) = fitting {
        let path = if folder.is_empty() { ".".into() } else { folder.trim_end_matches('/').into() };
        return families.push(Family { members, path, pattern: Some(pattern), exclude });
    }
    // By the files' names if those recur, else by the first folder that differs, else by the first word.
    let first_word = |name: &'a str| name.split(['_', '-']).next().unwrap_or(name);
    let count = |values: Vec<&str>| values.into_iter().collect::<HashSet<_>>().len();
    let names = count(step(depth - 1));
    let at = if names > 1 && 2 * names <= members.len() { depth - 1 } else { fixed };
    let by_word = at + 1 == depth
        && names == members.len()
        && count(step(at).into_iter().map(first_word).collect()) > 1;
    let mut parts: BTreeMap<&str, Vec<&DataFile>> = BTreeMap::new();
    for (member, steps) in members.iter().zip(&steps) {
        parts
            .entry(if by_word { first_word(steps[at]) } else { steps[at] })
            .or_default()
            .push(member);
    }
    parts.into_values().for_each(|part| fold(part, disk, vocabulary, families));
}

impl Disk<'_> {
    /// The globs of the files that a pattern takes besides `own`. `None` if they are too many.
    fn strangers(
        &self,
        folder: &str,
        pattern: &PathPattern,
        own: &HashSet<&str>,
    ) -> Option<Vec<String>> {
        let most = MOST_EXCLUDED.min(own.len());
        let is_stranger = |inner: &&str| !own.contains(&*format!("{folder}{inner}"));
        let seen = self.seen[self.seen.partition_point(|it| *it.path < *folder)..]
            .iter()
            .map_while(|it| it.path.strip_prefix(folder));
        // What was seen often settles it, with no second walk.
        if seen.filter(is_stranger).filter(|inner| pattern.takes(inner)).nth(most).is_some() {
            return None;
        }
        // A pin covers all that matches on the disk, even what git ignores or nobody named.
        let place = self.root.locate(if folder.is_empty() { "." } else { folder });
        let listing = Listing::matching(&place, &[], Some(pattern)).ok()??;
        let names = listing.members.iter().map(|it| str::from_utf8(&it.name).ok());
        let names: Vec<&str> = names.collect::<Option<_>>()?;
        let strangers: Vec<String> = names.into_iter().filter(is_stranger).map(escaped).collect();
        (strangers.len() <= most).then_some(strangers)
    }
}

impl<'a> Family<'a> {
    pub fn of_one(file: &'a DataFile) -> Self {
        Self {
            members: vec![file],
            path: file.file.path.clone(),
            pattern: None,
            exclude: Vec::new(),
        }
    }

    pub fn size(&self) -> u64 {
        self.members.iter().map(|it| it.file.size).sum()
    }

    pub fn is_named(&self) -> bool {
        self.members.iter().any(|it| it.file.is_named)
    }

    /// Its path, with its pattern.
    pub fn shown(&self) -> String {
        shown(&self.path, self.pattern.as_ref().map(PathPattern::text))
    }

    /// Words for its name: those that the files' names share, or else the folder's.
    pub fn title(&self) -> String {
        let shown = self.shown();
        let fixed = |step: &str| -> String {
            let outside = step.split('{').map(|piece| piece.rsplit('}').next().unwrap_or_default());
            let text = outside.collect::<Vec<_>>().join(" ");
            let mut pieces = text.split('.').filter(|it| it.contains(char::is_alphabetic));
            let has_extension = text.contains('.');
            let first = pieces.next().filter(|_| {
                !has_extension || pieces.next().is_some_and(|it| !is_compressed_extension(it))
            });
            first
                .filter(|it| !["seed", "fold"].contains(&it.trim_matches([' ', '_', '-'])))
                .unwrap_or_default()
                .into()
        };
        shown.rsplit('/').map(fixed).find(|words| !words.is_empty()).unwrap_or("runs".into())
    }
}
