//! Which inputs a contract keeps private, and what a store remembers of them.

mod records;

use std::collections::BTreeSet;

pub use records::{PrivateRecord, PrivateRecords};
use retally_contract::Relation;
use retally_contract::plan::Plan;

/// The inputs that are marked private or sealed, and the outputs that are extracted from them.
pub fn private_inputs<'a>(plan: &Plan<'a>) -> BTreeSet<&'a str> {
    let marked = plan.contract.inputs.iter().filter(|(_, input)| input.is_secret());
    with_outputs(plan, marked.map(|(name, _)| name.as_str()).collect())
}

/// Adds each input that an extraction makes from a private one, unless it has `private = false`.
pub(crate) fn with_outputs<'a>(
    plan: &Plan<'a>,
    mut private: BTreeSet<&'a str>,
) -> BTreeSet<&'a str> {
    loop {
        let inherits = |name: &&str| {
            !private.contains(name)
                && plan.contract.inputs[*name].private.is_none()
                && rests_on(plan, plan.extraction_sources(name), &private)
        };
        match plan.contract.inputs.keys().map(String::as_str).find(inherits) {
            Some(output) => private.insert(output),
            None => return private,
        };
    }
}

/// The name and the output folder of each extraction that reads one of the `private` inputs.
pub(crate) fn private_extractions<'a>(
    plan: &Plan<'a>,
    private: &BTreeSet<&str>,
) -> Vec<(&'a str, &'a str)> {
    let contract = plan.contract;
    let reading = contract.extractions.iter().filter(|(_, extraction)| {
        let sources = extraction.splits.values().chain(&extraction.uses);
        rests_on(plan, sources.filter_map(|name| contract.relation(name)).collect(), private)
    });
    reading.map(|(name, extraction)| (name.as_str(), extraction.output.as_str())).collect()
}

fn rests_on<'a>(plan: &Plan<'a>, sources: Vec<Relation<'a>>, private: &BTreeSet<&str>) -> bool {
    let is_private = |node| matches!(node, Relation::Input(name) if private.contains(name));
    !private.is_empty() && plan.beneath(sources).into_iter().any(is_private)
}
