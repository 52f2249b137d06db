//! What the author says: `reported` and its kin, `tolerance`, `known` and `ignore`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::de::DeValue;

use super::item::Item;
use super::names::Names;
use super::values;
use super::{Spanned, keys};
use retally_base::text::suggest;
use retally_sql as sql;
use retally_writeup::Quote;

/// A figure or a table of figures, with its place in the contract.
pub type Reported = Spanned<Written>;

/// The forms of `reported`, `reported_interval` and `reported_se`.
#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    Integer(i64),
    Real(f64),
    Boolean(bool),
    /// A printed figure, or the text of a claim whose value is text.
    Text(String),
    /// `[low, high]`, under `reported_interval` only.
    Pair(Box<[Reported; 2]>),
    /// A place in a JSON input. `{COLUMN}` in the pointer stands for the group's name.
    Stored {
        input: String,
        pointer: String,
    },
    /// A column of a published table, joined on the `by` columns.
    Published {
        input: String,
        column: String,
    },
    /// Keyed by the next `by` column.
    Groups(IndexMap<String, Reported>),
}

/// Where in a claim a figure is being read.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub names: &'a Names<'a>,
    pub by: &'a [String],
    /// How many `by` columns the enclosing tables have keyed.
    pub keyed: usize,
    pub wants_pair: bool,
}

impl Written {
    pub(super) fn read(item: Item, place: Place) -> Option<Reported> {
        let unkeyed = place.by.get(place.keyed);
        let written = match item.value.get_ref() {
            DeValue::Table(_) if is_reference(item, place) => reference(item, place)?,
            DeValue::Table(_) if unkeyed.is_some() => {
                let deeper = Place { keyed: place.keyed + 1, ..place };
                Written::Groups(groups(item, |group| Written::read(group, deeper))?)
            }
            DeValue::Table(_) => return too_deep(item),
            DeValue::Array(_) if place.wants_pair => {
                let ends =
                    item.must_be("a pair `[low, high]`", <[Item; 2]>::try_from(item.list()).ok())?;
                let [low, high] =
                    ends.map(|end| Written::read(end, Place { wants_pair: false, ..place }));
                Written::Pair(Box::new([low?, high?]))
            }
            _ if unkeyed.is_some() => {
                let message =
                    format!("this claim has groups, so its figures are keyed by `{}`", unkeyed?);
                item.complain(message, "write a table, as in `{ a = 0.5, b = 0.7 }`".to_string());
                return None;
            }
            _ if place.wants_pair => item.must_be("a pair `[low, high]`", None)?,
            DeValue::Integer(_) => Written::Integer(item.integer(i64::MIN..=i64::MAX)?),
            DeValue::Float(_) => Written::Real(item.number()?),
            DeValue::Boolean(truth) => Written::Boolean(*truth),
            DeValue::String(text) => Written::Text(text.to_string()),
            _ => item.must_be("a number, a string, a boolean or a reference to an input", None)?,
        };
        Some(item.spanned(written))
    }
}

impl Reported {
    /// The stored references and published columns in it.
    pub fn references(&self) -> Vec<&Reported> {
        match &self.value {
            Written::Stored { .. } | Written::Published { .. } => vec![self],
            Written::Pair(ends) => ends.iter().flat_map(Reported::references).collect(),
            Written::Groups(groups) => groups.values().flat_map(Reported::references).collect(),
            _ => Vec::new(),
        }
    }
}

/// A group may be called `input`, so that key alone does not make a reference where groups are due.
fn is_reference(item: Item, place: Place) -> bool {
    let text = |key: &str| item.value.get_ref().get(key).and_then(|value| value.get_ref().as_str());
    match text("input") {
        Some(input) => {
            place.names.inputs.contains(&input)
                || text("pointer").or(text("column")).is_some()
                || place.by.is_empty()
        }
        None => place.by.is_empty(),
    }
}

fn reference(item: Item, place: Place) -> Option<Written> {
    let fields = item.fields("", &keys::REFERENCE)?;
    let input = fields.read("input", |input| input.one_of("input", &place.names.inputs))?.value;
    match (fields.get("pointer"), fields.get("column")) {
        (Some(written), None) => {
            let pointer = super::input::pointer(written)?;
            let holes = pointer.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            for hole in holes
                .filter(|hole| place.by.iter().all(|column| sql::key(column) != sql::key(hole)))
            {
                let hint = suggest(hole, place.by.iter().map(String::as_str));
                written.complain(format!("`{hole}` is not one of this claim's `by` columns"), hint);
            }
            Some(Written::Stored { input, pointer })
        }
        (None, Some(_)) if place.wants_pair => {
            item.must_be("a pair of columns, `[{ … }, { … }]`", None)
        }
        (None, Some(column)) => Some(Written::Published { input, column: column.string()? }),
        _ => item.must_be("a reference with either `pointer` or `column`", None),
    }
}

fn groups<T>(item: Item, mut read: impl FnMut(Item) -> Option<T>) -> Option<IndexMap<String, T>> {
    let entries =
        item.must_be("a table with a group in it", item.entries().filter(|all| !all.is_empty()))?;
    Some(
        entries
            .into_iter()
            .filter_map(|group| Some((group.name().to_string(), read(group)?)))
            .collect(),
    )
}

fn too_deep<T>(item: Item) -> Option<T> {
    let hint = "a group's name with a dot in it needs quotes, as in `\"0.5\" = …`";
    item.complain("this table is nested deeper than the claim's `by` columns", hint.to_string());
    None
}

/// How far a figure may be from its value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tolerance {
    Absolute(f64),
    Relative(f64),
}

impl Tolerance {
    pub(super) fn read(item: Item) -> Option<Self> {
        let size = |item: Item| {
            item.must_be("0 or more", Some(item.number()?).filter(|size| *size >= 0.0))
        };
        match item.is_table() {
            true => {
                item.fields("", &keys::RELATIVE)?.read("relative", size).map(Tolerance::Relative)
            }
            false => size(item).map(Tolerance::Absolute),
        }
    }
}

/// An erratum that the author has owned up to.
#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    Reason(Spanned<String>),
    /// Keyed by the next `by` column.
    Groups(IndexMap<String, Known>),
}

impl Known {
    pub(super) fn read(item: Item, unkeyed: usize) -> Option<Self> {
        match (item.is_table(), unkeyed) {
            (false, _) => values::reason(item).map(Known::Reason),
            (true, 0) => too_deep(item),
            (true, _) => groups(item, |group| Known::read(group, unkeyed - 1)).map(Known::Groups),
        }
    }
}

/// An entry of `ignore`. The figures that its quote matches are never listed as unchecked.
#[derive(Clone, Debug)]
pub struct Ignored {
    pub quote: Quote,
    /// With a reason, the passage is also set aside: no claim checks its figures.
    pub why: Option<String>,
}

impl Ignored {
    pub(super) fn read(item: Item) -> Option<Self> {
        let quote = |item| values::quote(item, &[]).map(|quote| quote.value);
        if !item.is_table() {
            return Some(Self { quote: quote(item)?, why: None });
        }
        let fields = item.fields("", &keys::SET_ASIDE)?;
        let (quote, why) = (fields.read("quote", quote), fields.read("why", values::reason));
        Some(Self { quote: quote?, why: Some(why?.value) })
    }
}
