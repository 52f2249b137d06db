//! A claim's whole definition in canonical form, so that layout and order count for nothing.

use std::collections::{BTreeMap, BTreeSet};

use retally_contract::plan::Plan;
use retally_contract::{Claim, Input, Interval, Relation, Spanned};
use retally_formats as formats;
use retally_formats::ReadOptions;
use retally_sql::{self as sql, Expression};

/// From the name of a part, as a message gives it, to its canonical text.
type Definition = BTreeMap<String, String>;

/// The parts in which a claim differs between two contracts that both have it.
pub fn changes(then: &Plan, now: &Plan, claim: &str) -> Vec<String> {
    let (then, now) = (definition(then, claim), definition(now, claim));
    let parts: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    parts.into_iter().filter(|part| then.get(*part) != now.get(*part)).cloned().collect()
}

fn definition(plan: &Plan, name: &str) -> Definition {
    let contract = plan.contract;
    let (name, claim) = contract.claims.get_key_value(name).expect("the claim is in both");
    let mut definition = computation(plan, name, claim);
    // The contract's tolerance is apart from the claim's: it does not widen a printed figure.
    let inherited = contract.tolerance.filter(|_| claim.tolerance.is_none());
    definition.insert("`tolerance`".into(), format!("{:?} {inherited:?}", claim.tolerance));
    definition.insert("`permutations`".into(), format!("{:?}", claim.permutations));
    for node in plan.needed_for([Relation::Claim(name)]) {
        let (part, canonical) = match node {
            Relation::Input(input) => {
                (format!("how {node} is read"), reading(&contract.inputs[input]))
            }
            Relation::Table(table) => {
                (node.to_string(), format!("{:?}", contract.tables[table].canonical()))
            }
            Relation::Claim(other) if other == name => continue,
            Relation::Claim(other) => (
                node.to_string(),
                format!("{:?}", computation(plan, other, &contract.claims[other])),
            ),
        };
        definition.insert(part, canonical);
    }
    definition
}

/// What decides a claim's value and interval, leaving aside what it is built on.
fn computation(plan: &Plan, name: &str, claim: &Claim) -> Definition {
    let by: Vec<String> = claim.by.iter().map(|column| sql::key(column)).collect();
    let parts = [
        ("value", claim.value.node.to_string()),
        ("from", format!("{:?}", claim.from.as_deref())),
        ("where", canonical(&claim.condition)),
        ("by", format!("{by:?}")),
        ("missing", claim.drop_missing.to_string()),
        (
            "interval",
            format!(
                "{:?} after {:?}",
                plan.contract.interval_of(claim).map(interval),
                plan.follows(name)
            ),
        ),
        ("discard", format!("{:?}", claim.discard)),
    ];
    parts.into_iter().map(|(key, canonical)| (format!("`{key}`"), canonical)).collect()
}

fn interval(interval: &Interval) -> String {
    // No `..`, so that a new key cannot be forgotten here.
    let Interval {
        span: _,
        method,
        level,
        resamples,
        cluster,
        strata,
        order,
        replay,
        reseed,
        endpoints,
        undefined,
        resample,
    } = interval;
    let units = (canonical(cluster), canonical(strata), resample.as_deref());
    format!("{:?}", (method, level, resamples, units, order, replay, reseed, endpoints, undefined))
}

fn canonical<'a>(expressions: impl IntoIterator<Item = &'a Spanned<Expression>>) -> String {
    format!("{:?}", expressions.into_iter().map(|expression| &expression.node).collect::<Vec<_>>())
}

/// Moving a file is no change, unless its new name has it read as another format.
fn reading(input: &Input) -> String {
    let set = |words: &[String]| words.iter().cloned().collect::<BTreeSet<_>>();
    let format = input.read.format.or_else(|| formats::format_of(&input.path));
    let options = ReadOptions {
        format,
        missing: Vec::from_iter(set(&input.read.missing)),
        ..input.read.clone()
    };
    let rounded: Vec<_> =
        input.rounded.iter().map(|(column, decimals)| (column, decimals.value)).collect();
    format!("{options:?} {rounded:?} {:?}", set(&input.exclude))
}
