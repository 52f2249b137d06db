//! A claim's status, group by group, from its figures and its known errata.

use std::collections::BTreeMap;

use super::compare::{self, Rules};
use super::scope::Scope;
use super::statement::{About, Said, Statement};
use super::{Check, Slot, Status};
use crate::evaluate::{Group, Halt};
use retally_base::value::Scalar;
use retally_contract::Known;

/// One claim's standing for one group.
#[derive(Clone, Debug)]
pub struct Judged<'a> {
    pub key: Vec<Scalar>,
    /// `None` when the data lacks the group, or the claim never got as far as its groups.
    pub group: Option<&'a Group>,
    pub status: Status,
    pub message: Option<String>,
    pub checks: Vec<Check>,
    /// The reason for an admitted erratum. Only a refuted entry has one.
    pub known: Option<String>,
}

/// One entry for each group that the data or the author has, in sorted order.
pub fn groups<'a>(groups: &'a [Group], statements: &[Statement], rules: Rules) -> Vec<Judged<'a>> {
    let mut own: Vec<Vec<&Statement>> = vec![Vec::new(); groups.len()];
    let mut absent: BTreeMap<String, (&[Scalar], Vec<Check>)> = BTreeMap::new();
    for statement in statements {
        match &statement.about {
            About::Group(group) => own[*group].push(statement),
            About::Claim => own.iter_mut().for_each(|own| own.push(statement)),
            About::Absent(key) => {
                let check = match &statement.said {
                    Said::Halted(Halt::Error(why)) => (Status::Error, why.clone()),
                    _ => (Status::Refuted, "the data has no such group".into()),
                };
                let (_, checks) = absent.entry(format!("{key:?}")).or_insert((key, Vec::new()));
                checks.push(compare::unjudged(statement, check.0, Some(check.1)));
            }
        }
    }
    let present = groups.iter().zip(own).map(|(group, statements)| match &group.estimate {
        Ok(estimate) => {
            let check = |statement| compare::check(statement, estimate, rules);
            Judged::by_figures(&group.key, Some(group), statements.into_iter().map(check).collect())
        }
        Err(why) => {
            let entry = halted(&Halt::Error(why.clone()), statements);
            Judged { key: group.key.clone(), group: Some(group), ..entry }
        }
    });
    let absent = absent.into_values().map(|(key, checks)| Judged::by_figures(key, None, checks));
    let mut entries: Vec<Judged> = present.chain(absent).collect();
    entries.sort_by(|a, b| {
        let orders = a.key.iter().zip(&b.key).map(|(a, b)| a.value().order(&b.value()));
        orders.into_iter().find(|order| order.is_ne()).unwrap_or(a.key.len().cmp(&b.key.len()))
    });
    entries
}

/// The one entry of a claim that has no result.
pub fn halted<'a, 'b>(
    halt: &Halt,
    statements: impl IntoIterator<Item = &'b Statement>,
) -> Judged<'a> {
    let (status, why) = match halt {
        Halt::Skipped(why) => (Status::Skipped, why),
        Halt::Error(why) => (Status::Error, why),
    };
    let check = |statement: &Statement| match &statement.said {
        Said::Halted(own) => compare::halted(statement, own),
        _ => compare::unjudged(statement, status, None),
    };
    let mut entry = Judged::by_figures(&[], None, statements.into_iter().map(check).collect());
    if entry.status <= status {
        (entry.status, entry.message) = (status, Some(why.clone()));
    }
    entry
}

/// Gives refuted entries their reasons. An erratum that fits no refuted entry is an error.
pub fn admit(known: &Known, entries: &mut Vec<Judged>) {
    let keys: Vec<Vec<Scalar>> = entries.iter().map(|entry| entry.key.clone()).collect();
    let keys: Vec<&[Scalar]> = keys.iter().map(Vec::as_slice).collect();
    admit_within(known, &Scope::all(&keys), entries);
}

fn admit_within(known: &Known, scope: &Scope, entries: &mut Vec<Judged>) {
    let reason = match known {
        Known::Reason(reason) => reason,
        Known::Groups(groups) => {
            for (key, known) in groups {
                admit_within(known, &scope.narrow(key), entries);
            }
            return;
        }
    };
    if scope.groups.is_empty() {
        let mut entry = Judged::by_figures(&scope.prefix, None, Vec::new());
        entry.worsen(
            Status::Error,
            "`known` names a group that is neither in the data nor reported",
        );
        return entries.push(entry);
    }
    let within = &mut entries[scope.groups.clone()];
    // A skipped or broken entry may be the erratum, for all that can be told.
    let applies = within.iter().any(|entry| entry.status >= Status::Skipped);
    for entry in within {
        if !applies {
            entry.worsen(
                Status::Error,
                "`known` no longer applies: nothing is refuted, so remove it",
            );
        } else if entry.status == Status::Refuted {
            entry.known = Some(reason.value.clone());
        }
    }
}

impl<'a> Judged<'a> {
    fn by_figures(key: &[Scalar], group: Option<&'a Group>, checks: Vec<Check>) -> Self {
        // A level that agrees with the contract confirms nothing.
        let telling = |check: &&Check| check.states != Slot::Level || !check.status.holds();
        let worst = checks.iter().filter(telling).rev().max_by_key(|check| check.status);
        let status = worst.map_or(Status::Computed, |check| check.status);
        let message = worst.filter(|_| status != Status::Confirmed).map(Check::describe);
        Self { key: key.to_vec(), group, status, message, checks, known: None }
    }

    /// Takes a status for a reason outside its figures, unless it already has one as bad.
    pub fn worsen(&mut self, status: Status, message: &str) {
        if status > self.status {
            (self.status, self.message, self.known) = (status, Some(message.into()), None);
        }
    }
}
