//! Turns `reported` and its kin into statements.
//!
//! - Whatever the author wrote becomes a statement, if only one that says why it cannot be used.
//! - No cell of a private input reaches a statement's text or message.

mod published;
mod stored;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value as Json;

pub use published::Published;

use super::scope::{self, Scope};
use super::statement::{About, Said, Statement};
use super::{Anchor, Origin, Place, Slot};
use crate::evaluate::{Group, Halt};
use retally_base::value::Scalar;
use retally_contract::{Claim, Contract, Reported, Written};
use retally_writeup::Figure;

/// The inputs that hold an author's results, by name.
#[derive(Debug, Default)]
pub struct References {
    pub documents: IndexMap<String, Result<Json, Halt>>,
    pub published: IndexMap<String, Result<Published, Halt>>,
    /// Those whose cells no report may hold.
    pub private: BTreeSet<String>,
}

/// What the claims of one contract share.
pub struct Context<'a> {
    contract: &'a Contract,
    references: &'a References,
    /// The offset of each line's end, since a contract may hold a figure on every line.
    line_ends: Vec<usize>,
}

impl<'a> Context<'a> {
    pub fn new(contract: &'a Contract, references: &'a References) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', contract.source.text.as_bytes()).collect();
        Self { contract, references, line_ends }
    }

    pub fn statements(&self, claim: &Claim, groups: &[Group]) -> Vec<Statement> {
        let keys: Vec<&[Scalar]> = groups.iter().map(|group| &group.key[..]).collect();
        let Self { contract, references, line_ends } = self;
        let mut reader =
            Reader { contract, references, line_ends, claim, groups, statements: Vec::new() };
        for (reported, slot) in [
            (&claim.reported, Expected::One(Slot::Value)),
            (&claim.reported_interval, Expected::Pair),
            (&claim.reported_se, Expected::One(Slot::Se)),
        ] {
            reported.iter().for_each(|reported| reader.written(reported, slot, &Scope::all(&keys)));
        }
        reader.statements
    }
}

/// What is expected once every `by` column is keyed.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    One(Slot),
    Pair,
}

const ENDS: [Expected; 2] = [Expected::One(Slot::Low), Expected::One(Slot::High)];

/// Where figures are being read from.
#[derive(Clone)]
struct Source {
    place: Place,
    private: bool,
    decimal: char,
}

struct Reader<'a> {
    contract: &'a Contract,
    references: &'a References,
    line_ends: &'a [usize],
    claim: &'a Claim,
    groups: &'a [Group],
    statements: Vec<Statement>,
}

impl Reader<'_> {
    /// The contract has already held pairs and groups to their places.
    fn written(&mut self, reported: &Reported, slot: Expected, scope: &Scope) {
        let contract = &self.contract.source;
        let place = Place {
            file: contract.name.clone(),
            line: Some(1 + self.line_ends.partition_point(|&end| end < reported.span.start)),
            anchor: Some(Anchor::Contract(reported.span.clone())),
            ..Place::default()
        };
        let source = Source { place, private: false, decimal: self.contract.decimal };
        let spelled = || contract.text[reported.span.clone()].to_owned();
        let (scalar, text) = match &reported.value {
            Written::Integer(integer) => (Scalar::Integer(*integer), spelled()),
            Written::Real(real) => (Scalar::Real(*real), spelled()),
            Written::Boolean(truth) => (Scalar::Boolean(*truth), spelled()),
            Written::Text(text) => (Scalar::Text(text.clone()), text.clone()),
            Written::Pair(ends) => {
                return ends
                    .iter()
                    .zip(ENDS)
                    .for_each(|(end, slot)| self.written(end, slot, scope));
            }
            Written::Groups(groups) => {
                let narrowed = groups.iter().map(|(key, inner)| (inner, scope.narrow(key)));
                return narrowed.for_each(|(inner, scope)| self.written(inner, slot, &scope));
            }
            Written::Stored { input, pointer } => return self.stored(input, pointer, slot, scope),
            Written::Published { input, column } => {
                return self.published(input, column, slot, scope);
            }
        };
        self.figure(scalar, text, &source, slot, scope);
    }

    fn source(&self, input: &str, origin: Origin) -> Source {
        let declared = &self.contract.inputs[input];
        let file = super::shown_path(&declared.path).to_owned();
        let private = self.references.private.contains(input) || declared.is_secret();
        let place = Place { origin, file, ..Place::default() };
        Source { place, private, decimal: self.contract.decimal }
    }

    /// The next `by` column that the scope has no key for.
    fn unkeyed(&self, scope: &Scope) -> Option<&str> {
        self.claim.by.get(scope.prefix.len()).map(|column| column.as_str())
    }

    fn figure(
        &mut self,
        scalar: Scalar,
        text: String,
        source: &Source,
        slot: Expected,
        scope: &Scope,
    ) {
        let (Expected::One(part), None) = (slot, self.unkeyed(scope)) else {
            return self.misshapen(source, slot, scope);
        };
        for about in scope.subjects() {
            let said = match &scalar {
                Scalar::Text(text) if !self.is_text(&about) => printed(text, source.decimal),
                _ => Said::Exact(scalar.clone()),
            };
            let (text, place) = ((!source.private).then(|| text.clone()), source.place.clone());
            self.statements.push(Statement { about, part, said, text, place });
        }
    }

    fn is_text(&self, about: &About) -> bool {
        let About::Group(group) = about else { return true };
        let estimate = self.groups[*group].estimate.as_ref();
        estimate.ok().is_none_or(|estimate| estimate.value.number().is_none())
    }

    fn misshapen(&mut self, source: &Source, slot: Expected, scope: &Scope) {
        let expected = match (self.unkeyed(scope), slot) {
            (Some(column), _) => format!("one entry for each `{column}`"),
            (None, Expected::Pair) => "a pair, [low, high]".into(),
            (None, Expected::One(_)) => "one figure".into(),
        };
        self.halt(Halt::Error(format!("expected {expected}")), source, slot, scope);
    }

    fn halt(&mut self, halt: Halt, source: &Source, slot: Expected, scope: &Scope) {
        let part = if let Expected::One(part) = slot { part } else { Slot::Low };
        self.statements.extend(scope.subjects().into_iter().map(|about| {
            let (said, place) = (Said::Halted(halt.clone()), source.place.clone());
            Statement { about, part, said, text: None, place }
        }));
    }
}

fn loaded<'a, T>(all: &'a IndexMap<String, Result<T, Halt>>, input: &str) -> Result<&'a T, Halt> {
    let found = all.get(input).ok_or_else(|| Halt::Error(format!("`{input}` was not read")))?;
    found.as_ref().map_err(Halt::clone)
}

fn printed(text: &str, decimal: char) -> Said {
    if let Some(truth) = scope::truth(text.trim()) {
        return Said::Exact(Scalar::Boolean(truth));
    }
    Figure::parse(text.trim(), decimal).map_or_else(
        || Said::Halted(Halt::Error("the value is a number, and this is not one figure".into())),
        Said::Printed,
    )
}
