//! A claim's status for each group, from the figures that are stated for it.

use std::collections::BTreeMap;

use super::compare;
use super::finding::{Check, Status};
use super::scope::key_order;
use super::stated::Rules;
use super::statement::{About, Said, Statement};
use crate::evaluate::{Group, Halt};
use retally_base::value::Scalar;
use retally_writeup::Slot;

/// One claim's status for one group, with the checks behind it.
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
    /// Remarks that judging adds to those of the result.
    pub notes: Vec<String>,
}

/// One entry for each group that the data or the author has, in sorted order.
pub fn by_group<'a>(
    groups: &'a [Group],
    statements: &[Statement],
    rules: Rules,
) -> Vec<Judged<'a>> {
    let mut own: Vec<Vec<&Statement>> = vec![Vec::new(); groups.len()];
    let mut absent: BTreeMap<Vec<String>, (&[Scalar], Vec<Check>)> = BTreeMap::new();
    for statement in statements {
        match &statement.about {
            About::Group(group) => own[*group].push(statement),
            About::Claim => own.iter_mut().for_each(|own| own.push(statement)),
            About::Absent(key) => {
                let check = match &statement.said {
                    Said::Halted(Halt::Error(why)) => (Status::Error, why.clone()),
                    Said::Stray(why) => (Status::Refuted, why.clone()),
                    _ => (Status::Refuted, "the data has no such group".into()),
                };
                let names = key.iter().map(Scalar::to_string).collect();
                let (_, checks) = absent.entry(names).or_insert((key, Vec::new()));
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
    entries.sort_by(|a, b| key_order(&a.key, &b.key));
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

impl<'a> Judged<'a> {
    /// An entry with the worst status of its figures.
    pub(super) fn by_figures(key: &[Scalar], group: Option<&'a Group>, checks: Vec<Check>) -> Self {
        let worst = worst(&checks);
        let status = worst.map_or(Status::Computed, |check| check.status);
        let message = worst.filter(|_| status != Status::Confirmed).map(Check::describe);
        Self { key: key.to_vec(), group, status, message, checks, known: None, notes: Vec::new() }
    }

    /// Brings the message up to date after those of its checks have changed.
    pub(super) fn describe_again(&mut self) {
        self.message = worst(&self.checks).map(Check::describe);
    }

    /// Takes a status for a reason outside its figures, unless it already has one as bad.
    pub(super) fn worsen(&mut self, status: Status, message: &str) {
        if status > self.status {
            (self.status, self.message, self.known) = (status, Some(message.into()), None);
        }
    }
}

/// The first of the checks that have the worst status.
fn worst(checks: &[Check]) -> Option<&Check> {
    // A level that agrees with the contract confirms nothing.
    let telling = |check: &&Check| check.states != Slot::Level || !check.status.holds();
    let rank = |check: &&Check| (check.status != Status::Computed, check.status);
    checks.iter().filter(telling).rev().max_by_key(rank)
}
