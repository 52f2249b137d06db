//! The names by which a write-up can speak of a claim's groups.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::evaluate::{Meaning, Outcome};
use retally_base::value::Scalar;
use retally_contract::printed::Labels;
use retally_writeup::{Match, Names, Vocabulary, Writeup};

/// Finds a group by its values.
pub struct GroupIndex<'a> {
    /// The values of each `by` column, by their spellings.
    pub columns: Vec<IndexMap<String, &'a Scalar>>,
    /// Each group, by the places of its values in `columns`.
    groups: HashMap<Vec<usize>, usize>,
}

impl<'a> GroupIndex<'a> {
    pub fn new(keys: &[&'a [Scalar]], columns: usize) -> Self {
        let (mut columns, mut groups) = (vec![IndexMap::new(); columns], HashMap::new());
        for (index, key) in keys.iter().enumerate() {
            let values = columns.iter_mut().zip(*key);
            let places =
                values.map(|(column, value)| column.insert_full(value.to_string(), value).0);
            groups.insert(places.collect(), index);
        }
        Self { columns, groups }
    }

    /// The group whose values have these places in `columns`.
    pub fn group(&self, values: &[usize]) -> Option<usize> {
        self.groups.get(values).copied()
    }
}

/// The names that a sentence can give to groups: their values, and those values' labels.
pub struct GroupNames<'a> {
    pub vocabulary: Vocabulary,
    index: &'a GroupIndex<'a>,
    /// For each column and each of its names in the vocabulary, the values that it stands for.
    meanings: Vec<Vec<Vec<usize>>>,
}

impl<'a> GroupNames<'a> {
    /// With `capitals`, a name may also start with a capital, as it does at a sentence's start.
    pub fn new(index: &'a GroupIndex, labels: &Labels, capitals: bool) -> Self {
        let (mut vocabulary, mut meanings) = (Vocabulary::default(), Vec::new());
        for column in &index.columns {
            let mut names: IndexMap<String, (Scalar, Vec<usize>)> = IndexMap::new();
            for (place, value) in column.values().enumerate() {
                for label in labels.of(value).iter().map(|headings| headings.join(" ")) {
                    let name = Scalar::Text(label.clone());
                    names.entry(label).or_insert((name, Vec::new())).1.push(place);
                }
            }
            for (place, (spelling, &value)) in column.iter().enumerate() {
                names.entry(spelling.clone()).or_insert((value.clone(), vec![place]));
            }
            for at in (0..names.len()).filter(|_| capitals) {
                let (name, (_, places)) = names.get_index(at).expect("the index is in range");
                let (name, places) = (capitalized(name), places.clone());
                names.entry(name.clone()).or_insert((Scalar::Text(name), places));
            }
            vocabulary.groups.push(Names::new(names.values().map(|(name, _)| name)));
            meanings.push(names.into_values().map(|(_, places)| places).collect());
        }
        Self { vocabulary, index, meanings }
    }

    /// The groups that a match names. There are several only if two values share a label.
    pub fn groups_of(&self, found: &Match) -> Vec<usize> {
        let mut keys = vec![Vec::new()];
        for (column, meanings) in self.meanings.iter().enumerate() {
            // A column that is named twice has to be given the same value both times.
            let names = found.names.iter().filter(|(own, ..)| *own == column);
            let mut meant = names.map(|&(_, name, _)| &meanings[name]);
            let Some(first) = meant.next() else { return Vec::new() };
            let values =
                first.iter().filter(|value| meant.clone().all(|other| other.contains(value)));
            keys = values
                .flat_map(|&value| keys.iter().map(move |key| [&key[..], &[value]].concat()))
                .collect();
        }
        keys.iter().filter_map(|key| self.index.group(key)).collect()
    }
}

fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The distinct values of some claims that are text.
pub fn texts_of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Vec<&'a Scalar> {
    let groups = outcomes.into_iter().flat_map(|outcome| outcome.groups.iter().flatten());
    let values = groups.filter_map(|group| Some(&group.estimate.as_ref().ok()?.value));
    let texts = values.filter(|value| value.number().is_none());
    texts.map(|text| (text.to_string(), text)).collect::<IndexMap<_, _>>().into_values().collect()
}

/// Names of several words, such as `Code Llama`, that belong to rows which a claim leaves out.
pub struct LongerNames {
    names: HashSet<String>,
    longest: usize,
}

impl LongerNames {
    pub fn new(meaning: &Meaning, index: &GroupIndex, labels: &Labels) -> Self {
        let mut names: HashSet<String> = meaning.left_out.iter().cloned().collect();
        if !index.columns.is_empty() {
            let own =
                labels.names_of(index.columns.iter().flat_map(|column| column.values().copied()));
            let all = labels.0.values().flatten().map(|headings| headings.join(" "));
            let is_value =
                |name: &String| index.columns.iter().any(|column| column.contains_key(name));
            names.extend(all.filter(|name| {
                !own.contains(name) && !is_value(name) && is_longer(name, &own, index)
            }));
        }
        Self { longest: names.iter().map(String::len).max().unwrap_or(0), names }
    }

    /// Whether a match, or a name in it, starts or ends in the middle of one of these names.
    pub fn cut_by(&self, writeup: &Writeup, found: &Match) -> bool {
        let spans = found.names.iter().map(|(.., span)| span).chain([&found.span]);
        let mut edges = spans.flat_map(|span| [span.start, span.end]);
        !self.names.is_empty() && edges.any(|edge| self.straddles(writeup.text(), edge))
    }

    fn straddles(&self, text: &str, edge: usize) -> bool {
        let start = text.ceil_char_boundary(edge.saturating_sub(self.longest));
        let end = text.floor_char_boundary(edge + self.longest);
        let is_edge = |&at: &usize| {
            let (before, after) = (text[..at].chars().next_back(), &text[at..]);
            // `Llama 2` does not end inside `Llama 2.5`.
            let after = after
                .strip_prefix(['.', ','])
                .filter(|it| it.starts_with(char::is_numeric))
                .unwrap_or(after);
            !(before.is_some_and(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        };
        let edges = |places: std::ops::Range<usize>| {
            places.filter(|&at| text.is_char_boundary(at)).filter(is_edge)
        };
        edges(start..edge)
            .any(|from| edges(edge + 1..end + 1).any(|to| self.names.contains(&text[from..to])))
    }
}

/// Whether a name holds one of the groups' own names among its words.
fn is_longer(name: &str, labels: &HashSet<String>, index: &GroupIndex) -> bool {
    Meaning::parts_of(name)
        .any(|part| labels.contains(part) || index.columns.iter().any(|it| it.contains_key(part)))
}
