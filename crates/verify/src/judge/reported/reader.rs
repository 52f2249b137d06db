//! Makes statements of the figures in a contract, a stored result or a published table.

use super::references::References;
use crate::evaluate::{Group, Halt};
use crate::judge::finding::{Origin, Place, shown_path};
use crate::judge::scope::{self, Scope};
use crate::judge::statement::{About, Said, Statement};
use retally_base::value::Scalar;
use retally_contract::Claim;
use retally_contract::plan::Plan;
use retally_writeup::{Figure, Slot};

/// What is expected once every `by` column is keyed.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    One(Slot),
    Pair,
}

pub const ENDS: [Expected; 2] = [Expected::One(Slot::Low), Expected::One(Slot::High)];

/// Where figures are being read from.
#[derive(Clone)]
pub struct Holder {
    pub place: Place,
    pub private: bool,
    pub decimal: char,
    /// Its figures are the very cells that the claim's value is read from.
    pub is_own_data: bool,
}

/// Collects one claim's statements.
pub struct Reader<'a> {
    pub plan: &'a Plan<'a>,
    pub references: &'a References,
    pub claim: &'a Claim,
    pub groups: &'a [Group],
    pub statements: Vec<Statement>,
}

impl Reader<'_> {
    pub fn holder(&self, input: &str, origin: Origin) -> Holder {
        let declared = &self.plan.contract.inputs[input];
        let file = shown_path(&declared.path).to_owned();
        let private = self.references.private.contains(input) || declared.is_secret();
        let place = Place { origin, file, ..Place::default() };
        Holder { place, private, decimal: self.plan.contract.decimal, is_own_data: false }
    }

    /// The next `by` column that the scope has no key for.
    pub fn unkeyed(&self, scope: &Scope) -> Option<&str> {
        self.claim.by.get(scope.prefix.len()).map(|column| column.as_str())
    }

    pub fn figure(
        &mut self,
        scalar: Scalar,
        text: String,
        holder: &Holder,
        slot: Expected,
        scope: &Scope,
    ) {
        let (Expected::One(part), None) = (slot, self.unkeyed(scope)) else {
            return self.misshapen(holder, slot, scope);
        };
        for about in scope.subjects() {
            let said = match &scalar {
                Scalar::Text(text) if !self.is_text(&about) => printed(text, holder.decimal),
                _ => Said::Exact(scalar.clone()),
            };
            let (text, place) = ((!holder.private).then(|| text.clone()), holder.place.clone());
            let statement = Statement::new(about, part, said, text, place);
            self.statements.push(Statement { is_own_data: holder.is_own_data, ..statement });
        }
    }

    fn is_text(&self, about: &About) -> bool {
        let About::Group(group) = about else { return true };
        let estimate = self.groups[*group].estimate.as_ref();
        estimate.ok().is_none_or(|estimate| estimate.value.number().is_none())
    }

    pub fn misshapen(&mut self, holder: &Holder, slot: Expected, scope: &Scope) {
        let expected = match (self.unkeyed(scope), slot) {
            (Some(column), _) => format!("one entry for each `{column}`"),
            (None, Expected::Pair) => "a pair, [low, high]".into(),
            (None, Expected::One(_)) => "one figure".into(),
        };
        self.halt(Halt::Error(format!("expected {expected}")), holder, slot, scope);
    }

    pub fn halt(&mut self, halt: Halt, holder: &Holder, slot: Expected, scope: &Scope) {
        let part = if let Expected::One(part) = slot { part } else { Slot::Low };
        self.statements.extend(scope.subjects().into_iter().map(|about| {
            let (said, place) = (Said::Halted(halt.clone()), holder.place.clone());
            Statement::new(about, part, said, None, place)
        }));
    }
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
