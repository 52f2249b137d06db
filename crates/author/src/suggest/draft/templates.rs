//! The fewest `cell` keys that give each cell its template, and the `skip` list that keeps other
//! cells out.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::suggest::page::GridCell;
use retally_verify::judge::{Side, loose, trimmed};

/// Past this many skips, `complete = false` is shorter.
const MOST_SKIPS: usize = 6;

/// A cell of the entry's tables that is not the entry's.
pub struct Bystander<'a> {
    pub cell: &'a GridCell,
    /// Whether its headings may name a group, so that the entry would take it.
    pub names_a_group: bool,
    /// Whether another entry checks it, so that it would not be refuted as a stray.
    pub is_checked: bool,
}

pub struct Layout<'a> {
    /// Each key's headings, and its template.
    pub templates: Vec<(Vec<&'a str>, &'a str)>,
    pub skip: Vec<String>,
    pub is_complete: bool,
    /// How many of its cells fit two keys, and will be given up.
    torn: usize,
}

impl Layout<'_> {
    /// About how many lines it takes.
    pub fn length(&self) -> f64 {
        let words = self.templates.iter().flat_map(|(key, _)| key);
        let obscurity: f64 =
            words.map(|it| if it.contains(char::is_alphabetic) { 0.02 } else { 0.1 }).sum();
        self.templates.len() as f64
            + obscurity
            + 2.0 * self.torn as f64
            + 0.4 * self.skip.len() as f64
            + 0.5 * f64::from(!self.is_complete)
    }
}

pub fn shortest<'a>(
    cells: &'a [(&'a GridCell, String)],
    bystanders: &[Bystander<'a>],
) -> Option<Layout<'a>> {
    let mut sides: Vec<Side> = Vec::new();
    for (side, _) in cells.iter().flat_map(|(cell, _)| &cell.headings) {
        sides.extend((!sides.contains(side)).then_some(*side));
    }
    sides.truncate(6);
    let spelled = |cell: &GridCell| -> Vec<String> {
        let all = cell.headings.iter().flat_map(|(_, it)| trimmed(it).chain([it.as_str()]));
        Vec::from_iter(all.map(loose).collect::<BTreeSet<_>>())
    };
    let spellings: Vec<Vec<String>> = bystanders.iter().map(|it| spelled(it.cell)).collect();
    let own: Vec<Vec<String>> = cells.iter().map(|(cell, _)| spelled(cell)).collect();
    let mut best: Option<Layout> = None;
    for mask in 0u32..1 << sides.len() {
        let chosen: Vec<Side> =
            (0..sides.len()).filter(|at| mask >> at & 1 == 1).map(|at| sides[at]).collect();
        let Some(templates) = keyed(cells, &chosen) else { continue };
        if best.as_ref().is_some_and(|best| best.length() <= templates.len() as f64) {
            continue;
        }
        let keys: Vec<Vec<String>> =
            templates.iter().map(|(key, _)| key.iter().map(|it| loose(it)).collect()).collect();
        let keys = Keys::new(&keys);
        let is_caught = |spellings: &Vec<String>| keys.fitting(spellings).next().is_some();
        // Where `Total` heads both a row and a column, two keys may fit a cell equally.
        let is_torn = |spellings: &Vec<String>| {
            let fitting = keys.fitting(spellings);
            let longest = fitting.clone().map(<[String]>::len).max();
            fitting.filter(|key| Some(key.len()) == longest).count() > 1
        };
        let torn = own.iter().filter(|it| is_torn(it)).count();
        let caught =
            || bystanders.iter().zip(&spellings).filter(|it| is_caught(it.1)).map(|it| it.0);
        let all = skips(caught().filter(|it| it.names_a_group || !it.is_checked), &own);
        let (skip, is_complete) = match all {
            Some(all) if all.len() <= MOST_SKIPS => (all, true),
            _ => match skips(caught().filter(|it| it.names_a_group), &own) {
                Some(some) => (some, caught().all(|it| it.names_a_group || it.is_checked)),
                None => continue,
            },
        };
        let layout = Layout { templates, skip, is_complete, torn };
        if best.as_ref().is_none_or(|best| layout.length() < best.length()) {
            best = Some(layout);
        }
    }
    best
}

/// The keys of a layout by their first heading, so that a large table takes linear time.
struct Keys<'a>(HashMap<Option<&'a String>, Vec<&'a [String]>>);

impl<'a> Keys<'a> {
    fn new(keys: &'a [Vec<String>]) -> Self {
        let mut by_first: HashMap<_, Vec<&[String]>> = HashMap::default();
        keys.iter().for_each(|key| by_first.entry(key.first()).or_default().push(key));
        Self(by_first)
    }

    /// Those whose every heading is one of a cell's spellings, which must not repeat.
    fn fitting(&self, spellings: &'a [String]) -> impl Iterator<Item = &'a [String]> + Clone {
        let firsts = spellings.iter().map(Some).chain([None]);
        let keys = firsts.filter_map(|first| self.0.get(&first)).flatten().copied();
        keys.filter(|key| key.iter().all(|it| spellings.contains(it)))
    }
}

/// A key for each set of headings on these sides. A cell whose template is not its key's usual one
/// gets a key of all its headings.
fn keyed<'a>(
    cells: &'a [(&'a GridCell, String)],
    sides: &[Side],
) -> Option<Vec<(Vec<&'a str>, &'a str)>> {
    let mut groups: IndexMap<Vec<&str>, IndexMap<&str, Vec<&GridCell>>> = IndexMap::new();
    for (cell, template) in cells {
        let key: Vec<&str> = sides.iter().filter_map(|&side| cell.heading(side)).collect();
        if key.is_empty() != sides.is_empty() || key.iter().any(|it| it.contains(" | ")) {
            return None;
        }
        groups.entry(key).or_default().entry(template).or_default().push(cell);
    }
    let mut templates: IndexMap<Vec<&str>, &str> = IndexMap::new();
    for (key, mut kinds) in groups {
        kinds.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        templates.insert(key.clone(), kinds.first()?.0);
        for (template, cell) in
            kinds.iter().skip(1).flat_map(|(it, cells)| cells.iter().map(move |cell| (*it, cell)))
        {
            let whole: Vec<&str> = cell.headings.iter().map(|(_, text)| text.as_str()).collect();
            if key.is_empty() || *templates.entry(whole).or_insert(template) != template {
                return None;
            }
        }
    }
    Some(templates.into_iter().collect())
}

/// Headings that cover these cells and none of the entry's own. `None` if one has just the headings
/// that one of the entry's has.
fn skips<'a>(
    unwanted: impl Iterator<Item = &'a Bystander<'a>>,
    own: &[Vec<String>],
) -> Option<Vec<String>> {
    let is_free = |headings: &[&str]| {
        let keys: Vec<String> = headings.iter().map(|it| loose(it)).collect();
        !own.iter().any(|spellings| keys.iter().all(|key| spellings.contains(key)))
    };
    let mut left: Vec<Vec<&str>> = unwanted
        .map(|it| it.cell.headings.iter().map(|(_, text)| text.as_str()).collect())
        .collect();
    let mut skip = Vec::new();
    while let Some(first) = left.first().cloned() {
        let singles = first.iter().map(|&it| vec![it]);
        let pairs = (0..first.len()).flat_map(|a| (a + 1..first.len()).map(move |b| (a, b)));
        let options =
            singles.chain(pairs.map(|(a, b)| vec![first[a], first[b]])).chain([first.clone()]);
        let covers = |option: &[&str], cell: &[&str]| option.iter().all(|it| cell.contains(it));
        let merit = |option: &Vec<&str>| {
            let is_worded = option.iter().all(|it| it.contains(char::is_alphabetic));
            (
                left.iter().filter(|cell| covers(option, cell)).count(),
                usize::MAX - option.len(),
                is_worded,
            )
        };
        let best = options.filter(|it| !it.is_empty() && is_free(it)).max_by_key(merit)?;
        left.retain(|cell| !covers(&best, cell));
        skip.push(best.join(" | "));
    }
    Some(skip)
}
