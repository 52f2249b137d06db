//! Typed access to parsed TOML. A wrong item is noted and gives `None`, so that reading goes on.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use toml::de::{DeTable, DeValue};

use super::keys::{self, Shape};
use super::{ContractText, Spanned};
use retally_base::error::Problem;
use retally_base::text::suggest;
use retally_sql::{Expression, Mistake};

pub struct Reader<'a> {
    pub source: &'a ContractText,
    pub problems: RefCell<Vec<Problem>>,
}

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub reader: &'a Reader<'a>,
    pub key: &'a toml::Spanned<std::borrow::Cow<'a, str>>,
    pub value: &'a toml::Spanned<DeValue<'a>>,
}

/// A table whose keys have been checked.
pub struct Fields<'a> {
    items: Vec<Item<'a>>,
}

impl<'a> Reader<'a> {
    pub fn complain(&self, span: &Range<usize>, message: impl Into<String>, hint: Option<String>) {
        self.problems.borrow_mut().push(self.source.problem(span, message).hint(hint));
    }

    /// In the file's order, which a parsed table does not keep.
    pub fn items(&'a self, table: &'a DeTable<'a>) -> Vec<Item<'a>> {
        let mut items: Vec<_> =
            table.iter().map(|(key, value)| Item { reader: self, key, value }).collect();
        items.sort_by_key(|item| item.key.span().start);
        items
    }

    pub fn fields(
        &self,
        items: Vec<Item<'a>>,
        shape: &Shape,
        owner: &str,
        span: &Range<usize>,
    ) -> Fields<'a> {
        let (keys, required) = shape.fields();
        let known = || keys.iter().map(|key| key.name);
        for item in items.iter().filter(|item| known().all(|name| name != item.name())) {
            let name = item.name();
            let is_top_level = keys::CONTRACT.fields().0.iter().any(|key| key.name == name);
            let hint = match is_top_level {
                true => Some("it is a top-level key: move it above the first `[…]` heading".into()),
                false => suggest(name, known()),
            };
            self.complain(&item.key.span(), format!("{owner} has no key `{name}`"), hint);
        }
        let fields = Fields { items };
        for key in keys.iter().filter(|key| required.contains(&key.name) && !fields.has(key.name)) {
            let hint = format!("{}: {}", key.name, key.about);
            self.complain(span, format!("{owner} needs `{}`", key.name), Some(hint));
        }
        fields
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &str) -> Option<Item<'a>> {
        self.items.iter().find(|item| item.name() == name).copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn read<T>(&self, name: &str, read: impl FnOnce(Item<'a>) -> Option<T>) -> Option<T> {
        self.get(name).and_then(read)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.read(name, Item::flag).unwrap_or(false)
    }

    /// Reads a list, or a lone value as a list of one.
    pub fn each<T>(&self, name: &str, read: impl FnMut(Item<'a>) -> Option<T>) -> Vec<T> {
        self.get(name).map_or_else(Vec::new, Item::list).into_iter().filter_map(read).collect()
    }

    /// Reads a table whose keys the user chooses.
    pub fn named<T, Map>(&self, name: &str, mut read: impl FnMut(Item<'a>) -> Option<T>) -> Map
    where
        Map: FromIterator<(String, T)>,
    {
        let entries = self.read(name, Item::entries).unwrap_or_default();
        entries
            .into_iter()
            .filter_map(|entry| Some((entry.name().to_string(), read(entry)?)))
            .collect()
    }

    /// Refuses keys that could do nothing. `because` completes "`key` has no effect …".
    pub fn forbid(&self, names: &[&str], because: &str) {
        for item in names.iter().filter_map(|name| self.get(name)) {
            let message = format!("`{}` has no effect {because}", item.name());
            item.reader.complain(&item.key.span(), message, None);
        }
    }

    pub fn depends_on(&self, needed: &str, names: &[&str]) {
        if !self.has(needed) {
            self.forbid(names, &format!("without `{needed}`"));
        }
    }
}

impl<'a> Item<'a> {
    pub fn name(self) -> &'a str {
        self.key.get_ref()
    }

    pub fn spanned<T>(self, value: T) -> Spanned<T> {
        Spanned { value, span: self.value.span() }
    }

    pub fn complain(self, message: impl Into<String>, hint: impl Into<Option<String>>) {
        self.reader.complain(&self.value.span(), message, hint.into());
    }

    /// Passes `found` on, having complained if there is nothing.
    pub fn must_be<T>(self, wanted: &str, found: Option<T>) -> Option<T> {
        if found.is_none() {
            self.complain(format!("`{}` must be {wanted}", self.name()), None);
        }
        found
    }

    pub fn str(self) -> Option<&'a str> {
        self.must_be("a string", self.value.get_ref().as_str())
    }

    pub fn string(self) -> Option<String> {
        self.str().map(String::from)
    }

    pub fn text(self) -> Option<Spanned<String>> {
        self.string().map(|text| self.spanned(text))
    }

    pub fn path(self) -> Option<Spanned<String>> {
        let text = self.text()?;
        self.must_be("a path", Some(text).filter(|text| !text.is_empty() && !text.contains('\0')))
    }

    pub fn flag(self) -> Option<bool> {
        self.must_be("true or false", self.value.get_ref().as_bool())
    }

    pub fn as_integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn integer<T: TryFrom<i128> + PartialOrd + Display>(
        self,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        let found = self.as_integer().and_then(|integer| T::try_from(integer).ok());
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.must_be(&wanted, found.filter(|integer| range.contains(integer)))
    }

    pub fn number(self) -> Option<f64> {
        let real = || self.value.get_ref().as_float()?.as_str().parse().ok();
        let found = self.as_integer().map(|integer| integer as f64).or_else(real);
        self.must_be("a finite number", found.filter(|number| number.is_finite()))
    }

    pub fn choice<T: Copy>(self, choices: &[(&'static str, T)]) -> Option<T> {
        let written = self.str()?;
        self.one_of("", &keys::names(choices))?;
        choices.iter().find(|(name, _)| *name == written).map(|(_, choice)| *choice)
    }

    /// A string that must be among `names`. `what` says what they name, if they are the user's.
    pub fn one_of(self, what: &str, names: &[&str]) -> Option<Spanned<String>> {
        let written = self.text()?;
        if names.contains(&written.as_str()) {
            return Some(written);
        }
        let message = match what {
            "" => format!("`{}` cannot be `{}`", self.name(), *written),
            _ => format!("there is no {what} `{}`", *written),
        };
        self.complain(message, suggest(&written, names.iter().copied()));
        None
    }

    pub fn digest<Digest: FromStr>(self) -> Option<Spanned<Digest>> {
        let digest = self.str()?.parse().ok();
        self.must_be(
            "64 hexadecimal digits (with no such line, `retally pin` writes an input's)",
            digest,
        )
        .map(|digest| self.spanned(digest))
    }

    pub fn list(self) -> Vec<Item<'a>> {
        match self.value.get_ref() {
            DeValue::Array(values) => values.iter().map(|value| Item { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn entries(self) -> Option<Vec<Item<'a>>> {
        self.must_be("a table", self.value.get_ref().as_table())
            .map(|table| self.reader.items(table))
    }

    /// `kind` names what the table is, as in "claim".
    pub fn fields(self, kind: &str, shape: &Shape) -> Option<Fields<'a>> {
        let owner = format!("{kind} `{}`", self.name());
        Some(self.reader.fields(self.entries()?, shape, owner.trim_start(), &self.key.span()))
    }

    pub fn sql<T>(self, parse: fn(&str) -> Result<T, Vec<Mistake>>) -> Option<Spanned<T>> {
        self.sql_within(self.str()?, &self.value.span(), parse)
    }

    /// Parses `text`, which is the part of this string that `span` covers.
    pub fn sql_within<T>(
        self,
        text: &str,
        span: &Range<usize>,
        parse: fn(&str) -> Result<T, Vec<Mistake>>,
    ) -> Option<Spanned<T>> {
        let report = |Mistake { message, hint, word }| {
            let span = self.reader.source.word(span, word.as_deref().unwrap_or(""));
            self.reader.complain(&span, message, hint);
        };
        let parsed = parse(text).map_err(|mistakes| mistakes.into_iter().for_each(report));
        parsed.ok().map(|value| Spanned { value, span: span.clone() })
    }

    /// An expression over one row.
    pub fn row_expression(self) -> Option<Spanned<Expression>> {
        let expression = self.sql(Expression::parse)?;
        let Some(call) = expression.node.calls().next() else { return Some(expression) };
        let message = format!(
            "`{}` is read row by row, so it cannot hold `{}`",
            self.name(),
            call.function.name
        );
        self.complain(
            message,
            "make the aggregate a claim of its own, and use it as `:name`".to_string(),
        );
        None
    }
}
