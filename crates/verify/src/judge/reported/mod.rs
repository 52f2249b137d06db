//! Turns `reported` and its kin into statements.
//!
//! - Whatever the author wrote becomes a statement, if only one that says why it cannot be used.
//! - No cell of a private input reaches a statement's text or message.

mod published;
mod reader;
mod references;
mod stored;

pub use references::{Published, References};

use super::finding::{Anchor, Place};
use super::scope::Scope;
use super::statement::Statement;
use crate::evaluate::Group;
use reader::{ENDS, Expected, Holder, Reader};
use retally_base::lines::line_starts;
use retally_base::value::Scalar;
use retally_contract::plan::Plan;
use retally_contract::{Claim, Reported, Written};
use retally_writeup::Slot;

/// The figures that a contract gives, or points to.
pub struct Figures<'a> {
    plan: &'a Plan<'a>,
    references: &'a References,
    /// Found once, since a contract may hold a figure on every line.
    line_starts: Vec<usize>,
}

impl<'a> Figures<'a> {
    pub fn new(plan: &'a Plan<'a>, references: &'a References) -> Self {
        let line_starts = line_starts(plan.contract.source.text.as_bytes()).collect();
        Self { plan, references, line_starts }
    }

    pub fn statements(&self, claim: &Claim, groups: &[Group]) -> Vec<Statement> {
        let keys: Vec<&[Scalar]> = groups.iter().map(|group| &group.key[..]).collect();
        let Self { plan, references, .. } = self;
        let mut reader = Reader { plan, references, claim, groups, statements: Vec::new() };
        for (reported, slot) in [
            (&claim.reported, Expected::One(Slot::Value)),
            (&claim.reported_interval, Expected::Pair),
            (&claim.reported_se, Expected::One(Slot::Se)),
        ] {
            if let Some(reported) = reported {
                self.read(&mut reader, reported, slot, &Scope::all(&keys));
            }
        }
        reader.statements
    }

    /// Parsing has already checked that pairs and groups are where they belong.
    fn read(&self, reader: &mut Reader, reported: &Reported, slot: Expected, scope: &Scope) {
        let contract = &self.plan.contract.source;
        let place = Place {
            file: contract.name.clone(),
            line: Some(1 + self.line_starts.partition_point(|&start| start <= reported.span.start)),
            anchor: Some(Anchor::Contract(reported.span.clone())),
            ..Place::default()
        };
        let holder = Holder {
            place,
            private: false,
            decimal: self.plan.contract.decimal,
            is_own_data: false,
        };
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
                    .for_each(|(end, slot)| self.read(reader, end, slot, scope));
            }
            Written::Groups(groups) => {
                let narrowed = groups.iter().map(|(key, inner)| (inner, scope.narrow(key)));
                return narrowed.for_each(|(inner, scope)| self.read(reader, inner, slot, &scope));
            }
            Written::Stored { input, pointer } => {
                return reader.stored(input, pointer, slot, scope);
            }
            Written::Published { input, column } => {
                return reader.published(input, column, slot, scope);
            }
        };
        reader.figure(scalar, text, &holder, slot, scope);
    }
}
