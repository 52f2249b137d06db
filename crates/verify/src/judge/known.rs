//! `known`: errata that the contract admits.

use super::entry::Judged;
use super::finding::Status;
use super::scope::{Scope, key_order};
use retally_base::value::Scalar;
use retally_contract::Known;

/// Gives refuted entries their reasons. A reason that covers no refuted entry is an error.
///
/// `claims` are the entries of each claim that shares this `known`.
pub fn admit(known: &Known, claims: &mut [&mut Vec<Judged>]) {
    let mut entries: Vec<&mut Judged> = claims.iter_mut().flat_map(|own| own.iter_mut()).collect();
    entries.sort_by(|a, b| key_order(&a.key, &b.key));
    let keys: Vec<Vec<Scalar>> = entries.iter().map(|entry| entry.key.clone()).collect();
    let keys: Vec<&[Scalar]> = keys.iter().map(Vec::as_slice).collect();
    let mut strays = Vec::new();
    for (scope, reason) in reasons(known, Scope::all(&keys)) {
        match &mut entries[scope.groups.clone()] {
            [] => strays.push(stray(&scope.prefix)),
            covered => give_reason(covered, reason),
        }
    }
    claims[0].extend(strays);
}

/// Each reason, with the groups that its keys name.
fn reasons<'k, 's>(known: &'k Known, scope: Scope<'s>) -> Vec<(Scope<'s>, &'k str)> {
    match known {
        Known::Reason(reason) => vec![(scope, reason)],
        Known::Groups(groups) => {
            groups.iter().flat_map(|(key, known)| reasons(known, scope.narrow(key))).collect()
        }
    }
}

fn give_reason(covered: &mut [&mut Judged], reason: &str) {
    // A skipped or broken entry may be the erratum, for all that can be told.
    let applies = covered.iter().any(|entry| entry.status >= Status::Skipped);
    for entry in covered {
        if !applies {
            let why = "`known` no longer applies: nothing is refuted, so remove it";
            entry.worsen(Status::Error, why);
        } else if entry.status == Status::Refuted {
            entry.known = Some(reason.into());
        }
    }
}

fn stray<'a>(key: &[Scalar]) -> Judged<'a> {
    let mut entry = Judged::by_figures(key, None, Vec::new());
    entry.worsen(Status::Error, "`known` names a group that is neither in the data nor reported");
    entry
}
