//! A cell's or a sentence's template, and the claims that its holes become.

use indexmap::IndexMap;

use super::hole::{Hole, Piece, pieces};
use crate::item::{Fields, Item};
use crate::names::Names;
use crate::{Claim, Spanned};
use retally_sql::{self as sql, Expression};
use retally_writeup::{Part, Quote, Slot};

/// Far more than a cell or a sentence needs. It bounds the depth of a search.
const MOST_HOLES: usize = 100;

/// What a cell or a sentence looks like, with holes where its figures stand.
#[derive(Clone, Debug)]
pub struct Template {
    pub quote: Spanned<Quote>,
    /// What `quote` is made of.
    pub parts: Vec<Part>,
    /// The name of the claim for each hole that is checked, in order.
    pub claims: Vec<String>,
}

/// Reads the templates of one `[printed]` entry, and numbers their holes.
pub struct TemplateReader<'a> {
    pub entry: &'a str,
    pub fields: &'a Fields<'a>,
    pub names: &'a Names<'a>,
    /// What all the entry's claims have in common.
    pub shared: Claim,
    pub claims: IndexMap<String, Claim>,
}

impl TemplateReader<'_> {
    /// In a sentence, a hole that is a bare `by` column stands for the group's name.
    pub fn read(&mut self, item: Item, is_sentence: bool) -> Option<Template> {
        let text = item.str()?;
        let pieces = pieces(text);
        item.must_be(
            "a template of at most 100 holes",
            (pieces.len() / 2 <= MOST_HOLES).then_some(()),
        )?;
        let (mut parts, mut claims) = (Vec::new(), Vec::new());
        for (index, piece) in pieces.iter().enumerate() {
            let part = match *piece {
                Piece::Words(words) => Part::Literal(words.into()),
                Piece::Hole("_") => Part::Skip,
                Piece::Hole(hole) => match self.by_column(hole).filter(|_| is_sentence) {
                    Some(column) => Part::Group(column),
                    None => {
                        let is_percent = matches!(pieces[index + 1],
                            Piece::Words(words) if words.trim_start_matches('\\').starts_with('%'));
                        let (name, part) = self.add_claim(item, hole, is_percent)?;
                        claims.push(name);
                        part
                    }
                },
            };
            parts.push(part);
        }
        let quote = item.spanned(Quote::of_parts(text, parts.clone()));
        Some(Template { quote, parts, claims })
    }

    fn by_column(&self, hole: &str) -> Option<usize> {
        let key = sql::key(hole.trim_matches('"'));
        self.shared.by.iter().position(|column| sql::key(column) == key)
    }

    /// Gives the new claim's name, and what a search has to find for it.
    fn add_claim(&mut self, item: Item, written: &str, percent: bool) -> Option<(String, Part)> {
        let span = item.reader.source.word(&item.value.span(), written);
        let complain = |message: &str| item.reader.complain(&span, message, None);
        if written.is_empty() {
            complain("a hole holds SQL, as in `{avg(score)}`, or is `{_}`");
            return None;
        }
        let (hole, sql) = Hole::parse(written).map_err(complain).ok()?;
        let asks_for_interval = hole.slot != Slot::Value;
        if asks_for_interval && !self.fields.has("interval") {
            complain(&format!("`{}(…)` is part of an interval, and needs `interval`", hole.slot));
        }
        if percent && hole.units.is_some() {
            complain("this hole reads a unit, so no `%` can follow it");
        }
        let value = item.sql_within(sql, &span, Expression::parse)?;
        value.node.claims().for_each(|claim| self.names.claim(item, claim));
        let part = hole.part();
        let claim = Claim {
            span,
            value,
            percent: percent && !hole.is_stars(),
            interval: self.shared.interval.clone().filter(|_| asks_for_interval),
            hole: Some(hole),
            ..self.shared.clone()
        };
        claim.check_columns(item.reader, self.fields);
        let name = format!("{}.{}", self.entry, self.claims.len() + 1);
        self.claims.insert(name.clone(), claim);
        Some((name, part))
    }
}

impl Template {
    /// Whether it is one hole and nothing else.
    pub fn is_lone_hole(&self) -> bool {
        let is_blank =
            |part: &&Part| matches!(part, Part::Literal(words) if words.trim().is_empty());
        self.claims.len() == 1 && self.parts.iter().filter(|part| !is_blank(part)).count() == 1
    }
}
