//! The one word for a whole contract, and the reasons for it.

use super::{Coverage, Judged, Slot, Status, Verdict};
use crate::evaluate::Basis;
use retally_base::text::counted;

/// Everything that bears on the verdict.
#[derive(Debug, Default)]
pub struct Facts<'a> {
    pub claims: Vec<ClaimFacts<'a>>,
    /// Inputs, write-ups and a registration that are not as the contract has them, in words.
    pub faults: Vec<String>,
    pub writeups: Vec<(&'a str, &'a Coverage)>,
    /// `coverage = "all"`.
    pub cover_all: bool,
}

#[derive(Debug)]
pub struct ClaimFacts<'a> {
    pub basis: Basis,
    pub review: bool,
    pub groups: &'a [Judged<'a>],
}

/// The reasons come worst first, and a confirmed contract has none.
pub fn verdict(facts: &Facts) -> (Verdict, Vec<String>) {
    let entries = || facts.claims.iter().flat_map(|claim| claim.groups);
    let count = |status: Status, known: bool| {
        entries().filter(|entry| entry.status == status && entry.known.is_some() == known).count()
    };
    let claims = |count: usize, state: &str| {
        let verb = if count == 1 { "is" } else { "are" };
        (count > 0).then(|| format!("{} {verb} {state}", counted(count, "claim")))
    };

    let mut failures = facts.faults.clone();
    failures.extend(claims(count(Status::Refuted, false), "refuted"));
    failures.extend(claims(count(Status::Error, false), "in error"));

    let mut doubts = Vec::new();
    doubts.extend(claims(count(Status::Refuted, true), "refuted, as the contract admits"));
    doubts.extend(claims(count(Status::Skipped, false), "skipped"));
    let guessed = facts.claims.iter().filter(|claim| claim.review).count();
    doubts.extend(claims(guessed, "marked `review = true`"));

    for (path, coverage) in facts.writeups.iter().filter(|(_, own)| !own.unchecked.is_empty()) {
        let unchecked = counted(coverage.unchecked.len(), "unchecked figure");
        if facts.cover_all {
            failures.push(format!("{path} has {unchecked}, under `coverage = \"all\"`"));
        } else if coverage.checked == 0 {
            doubts.push(format!("{path} has {unchecked} and no checked one"));
        }
    }
    let explained = entries().any(|entry| entry.status >= Status::Skipped);
    if !facts.claims.is_empty() && !explained && !facts.claims.iter().any(meets_data) {
        doubts.push("no claim that rests on an input was held against a figure".into());
    }

    let verdict = match (failures.is_empty(), doubts.is_empty()) {
        (false, _) => Verdict::Failed,
        (true, false) => Verdict::Partial,
        (true, true) => Verdict::Confirmed,
    };
    (verdict, [failures, doubts].concat())
}

/// An interval's level comes from the contract, so it says nothing of the data.
fn meets_data(claim: &ClaimFacts) -> bool {
    let mut checks = claim.groups.iter().flat_map(|entry| &entry.checks);
    claim.basis != Basis::Constant && checks.any(|check| check.states != Slot::Level)
}
