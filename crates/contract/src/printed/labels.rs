//! `[labels]`: the names under which values of the data are printed.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::item::Item;
use retally_base::value::Scalar;

/// Headings that a cell must have all at once. A contract writes them as `"A | B"`.
pub type Headings = Vec<String>;

/// Each value's printed names, by the value as the contract spells it.
#[derive(Clone, Debug, Default)]
pub struct Labels(pub IndexMap<String, Vec<Headings>>);

impl Labels {
    /// The printed names of a value. Empty if it has none.
    pub fn of(&self, value: &Scalar) -> &[Headings] {
        if self.0.is_empty() {
            return &[];
        }
        let as_number = || self.0.get(&value.number()?.to_string());
        let as_truth = || match value.number()? {
            0.0 => self.0.get("false"),
            1.0 => self.0.get("true"),
            _ => None,
        };
        let found = self.0.get(&value.to_string()).or_else(as_number).or_else(as_truth);
        found.map_or(&[], Vec::as_slice)
    }

    /// The printed names of all these values, each with its headings joined by spaces.
    pub fn names_of<'a>(&self, values: impl Iterator<Item = &'a Scalar>) -> HashSet<String> {
        values.flat_map(|value| self.of(value)).map(|headings| headings.join(" ")).collect()
    }

    pub(super) fn read_names(item: Item) -> Option<Vec<Headings>> {
        if item.is_table() {
            let hint = "a value with a dot in it needs quotes, as in `\"0.5\" = …`";
            item.complain("a label is a name, or a list of names", hint.to_string());
            return None;
        }
        item.list().into_iter().map(|name| headings(name, name.str()?)).collect()
    }
}

/// Splits `"A | B"`. A bar with no space on either side is part of a heading.
pub fn headings(item: Item, written: &str) -> Option<Headings> {
    let headings: Headings = written.split(" | ").map(|part| part.trim().to_owned()).collect();
    if headings.iter().any(String::is_empty) {
        item.complain("a heading cannot be empty", None);
        return None;
    }
    Some(headings)
}
