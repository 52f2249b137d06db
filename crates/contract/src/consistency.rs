//! Finds mistakes that involve more than one entry of a contract.

use super::{Claim, Contract, Interval, Spanned};
use retally_base::error::Problem;
use retally_sql::function::Trait;
use retally_sql::{Arithmetic, Node, Operator};
use retally_stats::resample::Method;

/// The problems that show only when entries are set beside each other.
pub fn check(contract: &Contract) -> Vec<Problem> {
    let mut problems = contract.circular_artifacts();
    for claim in contract.claims.values().chain(contract.models.values().map(|it| &it.rows)) {
        for expression in claim.expressions() {
            problems.extend(grouped_as_one(contract, &expression.span, expression.node.claims()));
        }
        let Some(name) = &claim.interval else { continue };
        let interval = contract.intervals.get(&name.value);
        let misfit = interval.and_then(|interval| misfit(claim, interval));
        problems.extend(misfit.map(|(message, hint)| {
            contract.source.problem(&name.span, message).hint(hint.to_string())
        }));
    }
    for Spanned { value: query, span } in contract.tables.values() {
        problems.extend(grouped_as_one(contract, span, query.claims.iter().map(String::as_str)));
    }
    problems
}

impl Contract {
    /// Why a contract that parses still cannot be verified. Empty if it can.
    pub fn nothing_to_verify(&self) -> Vec<Problem> {
        let is_empty = self.inputs.is_empty()
            && self.claims.is_empty()
            && self.studies.is_empty()
            && self.artifacts.is_empty();
        let empty = is_empty.then(|| {
            let message = "the contract has no input and no claim, so it would check nothing";
            let hint = "add them, or have `retally init DATA WRITEUP` propose some";
            self.source.problem(&(0..0), message).hint(hint.to_string())
        });
        // A registration keeps these entries and names no write-up, so parsing cannot demand one.
        let idle =
            self.printed.iter().filter(|_| self.writeups.is_empty()).map(|(name, printed)| {
                let message =
                    format!("printed entry `{name}` needs `writeups` at the top of the contract");
                self.source.problem(&printed.span, message)
            });
        empty.into_iter().chain(idle).collect()
    }
}

/// A problem for each `:name` that names a claim with groups.
fn grouped_as_one<'a>(
    contract: &Contract,
    span: &std::ops::Range<usize>,
    used: impl Iterator<Item = &'a str>,
) -> Vec<Problem> {
    let grouped =
        used.filter(|name| contract.claims.get(*name).is_some_and(|claim| !claim.by.is_empty()));
    let complain = |name: &str| {
        let message = format!("`:{name}` is not one value, as that claim has groups");
        let hint = format!("read the table `claims.{name}`");
        contract.source.problem(&contract.source.word(span, name), message).hint(hint)
    };
    grouped.map(complain).collect()
}

/// Why this interval does not suit this claim, and what to do about it.
fn misfit(claim: &Claim, interval: &Interval) -> Option<(String, &'static str)> {
    const BOOTSTRAP: &str = "a bootstrap method takes any value";
    let value = &claim.value.node;
    let is =
        |node: &Node, wanted| matches!(node, Node::Aggregate(call) if call.function.has(wanted));
    if !claim.discard.is_empty() && interval.reseed {
        let message = "`discard` has no effect, as this interval starts each claim from its seed";
        return Some((message.into(), "give the interval `reseed = false`"));
    }
    if interval.resample.is_some() {
        return None;
    }
    if let Some(other) = claim.expressions().flat_map(|expression| expression.node.claims()).next()
    {
        let message =
            format!("a claim with an interval cannot use `:{other}`, which would not be resampled");
        return Some((
            message,
            "write its aggregates out, or give the interval `resample = \"INPUT\"`",
        ));
    }
    if let Some(call) = value.calls().find(|call| call.function.statistic.is_none()) {
        let message = format!("`{}` cannot be resampled", call.function.signature);
        return Some((message, "remove `interval`"));
    }
    match interval.method {
        _ if value.calls().next().is_none() => {
            Some(("an interval needs a value with an aggregate in it".into(), "remove `interval`"))
        }
        Method::Percentile | Method::Basic | Method::Bca => None,
        Method::Delong => {
            let fits = match value {
                Node::Apply(Operator::Arithmetic(Arithmetic::Subtract), pair) => {
                    pair.iter().all(|side| is(side, Trait::AreaUnderCurve))
                }
                _ => is(value, Trait::AreaUnderCurve),
            };
            (!fits)
                .then(|| ("`delong` is for one `roc_auc` or a difference of two".into(), BOOTSTRAP))
        }
        _ => (!is(value.unscaled().0, Trait::PlainMean))
            .then(|| ("this method is for a value that is one `avg`".into(), BOOTSTRAP)),
    }
}
