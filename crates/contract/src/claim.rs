//! `[claims.NAME]`: a number's definition, and what the author says it is.

use std::ops::Range;

use super::item::{Fields, Item};
use super::parse::{self, Names};
use super::reported::Place;
use super::{Known, Reported, Spanned, Tolerance, Written, keys};
use retally_base::limits::RESAMPLES;
use retally_sql::{self as sql, Expression, Node};
use retally_stats::resample::Discard;
use retally_writeup::{Quote, Slot};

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
    pub tolerance: Option<Tolerance>,
    pub known: Option<Known>,
}

impl Claim {
    /// `value`, then `where`.
    pub fn expressions(&self) -> impl Iterator<Item = &Spanned<Expression>> {
        std::iter::once(&self.value).chain(&self.condition)
    }

    /// The stored references and published columns among its figures.
    pub fn references(&self) -> impl Iterator<Item = &Reported> {
        let figures = [&self.reported, &self.reported_interval, &self.reported_se];
        figures.into_iter().flatten().flat_map(Reported::references)
    }

    pub(super) fn read(item: Item, names: &Names) -> Option<Self> {
        let fields = item.fields("claim", &keys::CLAIM)?;
        fields.depends_on("from", &["where", "by", "missing", "interval"]);
        fields.depends_on("interval", &["reported_interval", "reported_se", "discard"]);
        if !["reported", "reported_interval", "reported_se", "quote"]
            .iter()
            .any(|key| fields.has(key))
        {
            fields.forbid(&["known"], "on a claim with no figure to refute");
        }
        if !names.has_writeups {
            fields.forbid(&["quote"], "without `writeups` at the top of the contract");
        }
        let by = fields.each("by", Item::text);
        let columns: Vec<String> = by.iter().map(|column| column.value.clone()).collect();
        let figure = |key, wants_pair| {
            fields.read(key, |item| {
                Written::read(item, Place { names, by: &columns, keyed: 0, wants_pair })
            })
        };
        let resolved = |key, read: fn(Item) -> Option<Spanned<Expression>>| {
            let (item, expression) = fields.read(key, |item| Some((item, read(item)?)))?;
            expression.node.claims().for_each(|claim| names.claim(item, claim));
            Some(expression)
        };
        let claim = Claim {
            span: item.key.span(),
            from: fields.read("from", |from| names.relation(from, from.str()?)),
            condition: resolved("where", |item| item.row_expression()),
            drop_missing: fields
                .read("missing", |item| item.choice(&[("drop", true)]))
                .unwrap_or(false),
            reported: figure("reported", false),
            reported_interval: figure("reported_interval", true),
            reported_se: figure("reported_se", false),
            interval: fields.read("interval", |item| item.one_of("interval", &names.intervals)),
            discard: fields.each("discard", discard),
            quotes: fields.each("quote", |item| quote(item, &columns, fields.has("interval"))),
            percent: fields.flag("percent"),
            permutations: fields.read("permutations", |item| item.integer(100..=1 << 53)),
            review: fields.flag("review"),
            tolerance: fields.read("tolerance", Tolerance::read),
            known: fields.read("known", |item| Known::read(item, by.len())),
            by,
            // Last, so that a value that does not parse hides no other mistake.
            value: resolved("value", |item| item.sql(Expression::parse))?,
        };
        claim.check_value(&fields);
        Some(claim)
    }

    fn check_value(&self, fields: &Fields) -> Option<()> {
        let (item, node) = (fields.get("value")?, &self.value.node);
        let complain_at = |word: &str, message: String, hint: String| {
            item.reader.complain(
                &item.reader.source.word(&self.value.span, word),
                message,
                Some(hint),
            );
        };
        let by: Vec<String> = self.by.iter().map(|column| sql::key(column)).collect();
        if let Some(twice) = (0..by.len()).find(|&index| by[..index].contains(&by[index])) {
            fields.get("by")?.complain(format!("`by` has `{}` twice", by[twice]), None);
        }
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
            (true, None, _) if node.columns().next().is_none() => {
                fields.forbid(&["from"], "on a value that reads no rows");
            }
            _ => {}
        }
        let exact_tests = ["permutation_p", "sign_flip_p"];
        if !matches!(node, Node::Aggregate(call) if exact_tests.contains(&call.function.name)) {
            fields.forbid(
                &["permutations"],
                "unless the value is one `permutation_p` or `sign_flip_p`",
            );
        }
        Some(())
    }
}

fn quote(item: Item, by: &[String], has_interval: bool) -> Option<Spanned<Quote>> {
    let quote = parse::quote(item, by)?;
    if quote.slots().next().is_none() {
        item.complain(
            "this quote has no figure to check",
            "put `{}` where the value is printed".to_string(),
        );
    }
    if let Some(slot) = quote.slots().find(|slot| *slot != Slot::Value && !has_interval) {
        item.complain(format!("`{{{}}}` has no effect without `interval`", slot.name()), None);
    }
    for (_, column) in by.iter().enumerate().filter(|(index, _)| !quote.names_group(*index)) {
        let hint = format!("put `{{{column}}}` where the group's name is printed");
        item.complain(format!("this quote does not say which `{column}` it is about"), hint);
    }
    Some(quote)
}

fn discard(item: Item) -> Option<Discard> {
    let fields = item.fields("", &keys::DISCARD)?;
    let sizes = fields.each("sizes", |size| size.integer(1..=u32::MAX));
    Some(Discard {
        resamples: fields.read("resamples", |count| count.integer(1..=RESAMPLES))?,
        sizes,
    })
}
