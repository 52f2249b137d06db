//! The names by which a sentence can speak of a claim's groups.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::evaluate::Group;
use retally_base::value::Scalar;
use retally_writeup::{Match, Names, Vocabulary};

/// A claim's results, as its quotes can name them.
pub struct GroupNames<'a> {
    pub vocabulary: Vocabulary,
    /// Each group, by the places of its names in the vocabulary.
    groups: HashMap<Vec<usize>, usize>,
    /// The values that are text, in the vocabulary's order.
    pub texts: Vec<&'a Scalar>,
}

impl<'a> GroupNames<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        let mut columns = vec![IndexMap::<String, &Scalar>::new(); groups[0].key.len()];
        let mut places = HashMap::new();
        for (index, group) in groups.iter().enumerate() {
            let names = columns.iter_mut().zip(&group.key);
            let key = names.map(|(column, name)| column.insert_full(name.to_string(), name).0);
            places.insert(key.collect(), index);
        }
        let values = groups.iter().filter_map(|group| group.estimate.as_ref().ok());
        let texts = values.map(|estimate| &estimate.value).filter(|value| value.number().is_none());
        let texts: IndexMap<String, &Scalar> = texts.map(|text| (text.to_string(), text)).collect();
        let vocabulary = Vocabulary {
            groups: columns.iter().map(|column| Names::new(column.values().copied())).collect(),
            texts: (!texts.is_empty()).then(|| Names::new(texts.values().copied())),
        };
        Self { vocabulary, groups: places, texts: texts.into_values().collect() }
    }

    /// `None` if the names make no group, or one column is given two names.
    pub fn group_of(&self, found: &Match) -> Option<usize> {
        let mut key = vec![None; self.vocabulary.groups.len()];
        let agrees =
            found.names.iter().all(|&(column, name, _)| *key[column].get_or_insert(name) == name);
        let key: Vec<usize> = key.into_iter().collect::<Option<_>>().filter(|_| agrees)?;
        self.groups.get(&key).copied()
    }
}
