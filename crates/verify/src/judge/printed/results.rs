//! The results of all the holes of one entry, group by group.

use indexmap::IndexMap;

use crate::evaluate::{Group, Outcome};
use crate::judge::names::GroupIndex;
use crate::judge::scope::key_order;
use crate::judge::statement::About;
use retally_base::value::Scalar;
use retally_contract::printed::{Hole, Printed};
use retally_contract::{Claim, Contract};

/// The results of a printed entry's holes, by group.
pub struct EntryResults<'a> {
    pub contract: &'a Contract,
    pub printed: &'a Printed,
    outcomes: &'a IndexMap<String, Outcome>,
    /// The key of each group that any hole has, in order. Empty if no hole has a result.
    pub keys: Vec<&'a [Scalar]>,
    pub index: GroupIndex<'a>,
}

/// The claim that one hole became.
#[derive(Clone, Copy)]
pub struct HoleClaim<'a> {
    /// Its place among the contract's claims.
    pub position: usize,
    pub claim: &'a Claim,
    pub hole: &'a Hole,
    pub outcome: &'a Outcome,
}

impl<'a> EntryResults<'a> {
    pub fn new(
        contract: &'a Contract,
        printed: &'a Printed,
        outcomes: &'a IndexMap<String, Outcome>,
    ) -> Self {
        // Under `missing = "drop"`, one hole may lack a group that another has.
        let groups = printed.claims.iter().flat_map(|name| outcomes[name].groups.iter().flatten());
        let mut keys: Vec<&[Scalar]> = groups.map(|group| &group.key[..]).collect();
        keys.sort_by(|a, b| key_order(a, b));
        keys.dedup_by(|a, b| key_order(a, b).is_eq());
        let index = GroupIndex::new(&keys, printed.by.len());
        Self { contract, printed, outcomes, keys, index }
    }

    pub fn hole(&self, name: &str) -> HoleClaim<'a> {
        let (position, _, claim) = self.contract.claims.get_full(name).expect("a hole is a claim");
        let hole = claim.hole.as_ref().expect("the claim is a hole's");
        HoleClaim { position, claim, hole, outcome: &self.outcomes[claim.results_from(name)] }
    }

    /// The hole whose claim takes the errors that concern the whole entry.
    pub fn first_hole(&self) -> HoleClaim<'a> {
        self.hole(&self.printed.claims[0])
    }

    /// Says that an error concerns no group in particular.
    pub fn about_entry(&self) -> About {
        let is_one_result = self.printed.by.is_empty() || self.keys.is_empty();
        if is_one_result { About::Claim } else { About::Absent(Vec::new()) }
    }
}

impl<'a> HoleClaim<'a> {
    /// What a figure for this key is about, and the hole's result for it.
    pub fn find(&self, key: &[Scalar]) -> (About, Option<&'a Group>) {
        let groups = self.outcome.groups.as_deref().unwrap_or_default();
        match groups.binary_search_by(|group| key_order(&group.key, key)) {
            Ok(index) => (About::Group(index), Some(&groups[index])),
            Err(_) if groups.is_empty() => (About::Claim, None),
            Err(_) => (About::Absent(key.to_vec()), None),
        }
    }

    pub fn value(&self, key: &[Scalar]) -> Option<&'a Scalar> {
        Some(&self.find(key).1?.estimate.as_ref().ok()?.value)
    }
}
