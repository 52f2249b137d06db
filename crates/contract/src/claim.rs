//! `[claims.NAME]`: a number's definition, and what the author says it is.

use std::ops::Range;

use super::item::{Fields, Item, Reader};
use super::names::Names;
use super::printed::hole::Hole;
use super::reported::Place;
use super::values;
use super::{Known, Reported, Spanned, Tolerance, Written, keys};
use retally_base::limits::RESAMPLES;
use retally_base::value::Value;
use retally_sql::function::Trait;
use retally_sql::{self as sql, Expression, Node};
use retally_stats::resample::Discard;
use retally_writeup::{Quote, Slot};

/// One number's definition, with the figures that the author gives for it.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The claim's name where it is declared.
    pub span: Range<usize>,
    pub value: Spanned<Expression>,
    /// An input, a table or `claims.NAME`, spelled as it is declared.
    pub from: Option<Spanned<String>>,
    /// The `where` key.
    pub condition: Option<Spanned<Expression>>,
    pub by: Vec<Spanned<String>>,
    pub drop_missing: bool,
    pub reported: Option<Reported>,
    pub reported_interval: Option<Reported>,
    pub reported_se: Option<Reported>,
    pub interval: Option<Spanned<String>>,
    pub discard: Vec<Discard>,
    pub quotes: Vec<Spanned<Quote>>,
    pub percent: bool,
    pub permutations: Option<u64>,
    pub review: bool,
    /// Whether reports withhold the results that no figure states. `None` follows its inputs.
    pub private: Option<bool>,
    pub tolerance: Option<Tolerance>,
    pub known: Option<Known>,
    /// Set if the claim is a hole of a `[printed]` entry.
    pub hole: Option<Hole>,
}

impl Claim {
    /// `value`, then `where`.
    pub fn expressions(&self) -> impl Iterator<Item = &Spanned<Expression>> {
        std::iter::once(&self.value).chain(&self.condition)
    }

    /// The claim whose results this one's figures are held against: as a rule, its own `name`.
    pub fn results_from<'a>(&'a self, name: &'a str) -> &'a str {
        self.hole.as_ref().and_then(|hole| hole.interval_of.as_deref()).unwrap_or(name)
    }

    /// The stored references and published columns among its figures.
    pub fn references(&self) -> impl Iterator<Item = &Reported> {
        let figures = [&self.reported, &self.reported_interval, &self.reported_se];
        figures.into_iter().flatten().flat_map(Reported::references)
    }

    pub(super) fn read(item: Item, names: &Names) -> Option<Self> {
        let fields = item.fields("claim", &keys::CLAIM)?;
        fields.depends_on("interval", &["reported_interval", "reported_se", "discard"]);
        let figures = ["reported", "reported_interval", "reported_se", "quote"];
        if !figures.iter().any(|key| fields.has(key)) {
            fields.forbid(&["known"], "on a claim with no figure to refute");
        }
        if !names.has_writeups {
            fields.forbid(&["quote"], "without `writeups` at the top of the contract");
        }
        let shared = Self::with_no_value(item, &fields, names);
        let columns: Vec<String> = shared.by.iter().map(|column| column.value.clone()).collect();
        let figure = |key, wants_pair| {
            fields.read(key, |item| {
                Written::read(item, Place { names, by: &columns, keyed: 0, wants_pair })
            })
        };
        let claim = Claim {
            reported: figure("reported", false),
            reported_interval: figure("reported_interval", true),
            reported_se: figure("reported_se", false),
            discard: fields.each("discard", discard),
            quotes: fields.each("quote", |item| quote(item, &columns, fields.has("interval"))),
            percent: fields.flag("percent"),
            permutations: fields.read("permutations", |item| item.integer(100..=1 << 53)),
            known: fields.read("known", |item| Known::read(item, columns.len())),
            // Last, so that a value that does not parse hides no other mistake.
            value: expression(&fields, "value", names, |item| item.sql(Expression::parse))?,
            ..shared
        };
        claim.check_columns(item.reader, &fields);
        claim.check_idle_keys(&fields);
        Some(claim)
    }

    /// Reads the keys that a claim and a `[printed]` entry have in common. The value is still `null`.
    pub(super) fn with_no_value(item: Item, fields: &Fields, names: &Names) -> Self {
        fields.depends_on("from", &["where", "by", "missing", "interval"]);
        let by = fields.each("by", Item::text);
        let keys: Vec<String> = by.iter().map(|column| sql::key(column)).collect();
        let twice = (0..keys.len()).find(|&index| keys[..index].contains(&keys[index]));
        if let Some((twice, item)) = twice.zip(fields.get("by")) {
            item.complain(format!("`by` has `{}` twice", keys[twice]), None);
        }
        let null = Expression { text: String::new(), node: Node::Literal(Value::Null) };
        Claim {
            span: item.key.span(),
            value: item.spanned(null),
            from: fields.read("from", |from| names.relation(from, from.str()?)),
            condition: expression(fields, "where", names, |item| item.row_expression()),
            by,
            drop_missing: fields
                .read("missing", |item| item.choice(&[("drop", true)]))
                .unwrap_or(false),
            interval: fields.read("interval", |item| item.one_of("interval", &names.intervals)),
            review: fields.flag("review"),
            private: fields.read("private", Item::flag),
            tolerance: fields.read("tolerance", Tolerance::read),
            reported: None,
            reported_interval: None,
            reported_se: None,
            discard: Vec::new(),
            quotes: Vec::new(),
            percent: false,
            permutations: None,
            known: None,
            hole: None,
        }
    }

    /// Complains of a column or an aggregate that has no rows to be read from.
    pub(super) fn check_columns(&self, reader: &Reader, fields: &Fields) {
        let node = &self.value.node;
        let complain_at = |word: &str, message: String, hint: String| {
            reader.complain(&reader.source.word(&self.value.span, word), message, Some(hint));
        };
        let by: Vec<String> = self.by.iter().map(|column| sql::key(column)).collect();
        let formula = node.split().formula;
        let bare = formula.columns().find(|column| by.iter().all(|by| by != column));
        match (fields.has("from"), node.calls().next(), bare) {
            (false, Some(call), _) => {
                let name = call.function.name;
                complain_at(
                    name,
                    format!("`{name}` has no rows to work on"),
                    "name a table with `from`".into(),
                );
            }
            (false, None, Some(column)) => {
                let hint = format!(
                    "name a table with `from`; another claim's value is written `:{column}`"
                );
                complain_at(column, format!("`{column}` is a column of no table"), hint);
            }
            (true, Some(_), Some(column)) => {
                let hint = format!("put it under one, as in `avg({column})`, or add it to `by`");
                complain_at(
                    column,
                    format!("the column `{column}` is outside every aggregate"),
                    hint,
                );
            }
            _ => {}
        }
    }

    /// Refuses the keys that could do nothing for this value.
    fn check_idle_keys(&self, fields: &Fields) {
        let node = &self.value.node;
        if node.calls().next().is_none() && node.columns().next().is_none() {
            fields.forbid(&["from"], "on a value that reads no rows");
        }
        if !matches!(node, Node::Aggregate(call) if call.function.has(Trait::Enumerates)) {
            fields.forbid(
                &["permutations"],
                "unless the value is one `permutation_p` or `sign_flip_p`",
            );
        }
    }
}

/// Reads SQL, and checks each `:name` in it.
fn expression(
    fields: &Fields,
    key: &str,
    names: &Names,
    read: fn(Item) -> Option<Spanned<Expression>>,
) -> Option<Spanned<Expression>> {
    let (item, expression) = fields.read(key, |item| Some((item, read(item)?)))?;
    expression.node.claims().for_each(|claim| names.claim(item, claim));
    Some(expression)
}

fn quote(item: Item, by: &[String], has_interval: bool) -> Option<Spanned<Quote>> {
    let quote = values::quote(item, by)?;
    if quote.slots().next().is_none() {
        item.complain(
            "this quote has no figure to check",
            "put `{}` where the value is printed".to_string(),
        );
    }
    if let Some(slot) = quote.slots().find(|slot| *slot != Slot::Value && !has_interval) {
        item.complain(format!("`{{{}}}` has no effect without `interval`", slot.name()), None);
    }
    demand_group_names(item, &quote, by);
    Some(quote)
}

/// Complains of each `by` column that a quote does not name.
pub(super) fn demand_group_names(item: Item, quote: &Quote, by: &[String]) {
    for (_, column) in by.iter().enumerate().filter(|(index, _)| !quote.names_group(*index)) {
        let hint = format!("put `{{{column}}}` where the group's name is printed");
        item.complain(format!("this quote does not say which `{column}` it is about"), hint);
    }
}

fn discard(item: Item) -> Option<Discard> {
    let fields = item.fields("", &keys::DISCARD)?;
    let sizes = fields.each("sizes", |size| size.integer(1..=u32::MAX));
    Some(Discard {
        resamples: fields.read("resamples", |count| count.integer(1..=RESAMPLES))?,
        sizes,
    })
}
