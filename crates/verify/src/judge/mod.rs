//! Values and figures in, statuses and a verdict out. Touches no file and no clock.
//!
//! - Every figure that an author gives is judged, or is an error that says why it cannot be.
//! - Nothing is confirmed that chance or rounding had to explain.
//! - No cell of a private input comes out.

mod cause;
mod claim;
mod compare;
mod finding;
mod quotes;
mod reported;
mod scope;
mod statement;
#[cfg(test)]
mod tests;
mod verdict;

use std::path::Path;

use indexmap::IndexMap;

pub use claim::Judged;
pub use compare::shifted;
pub use finding::{Anchor, Check, Coverage, Origin, Place, Sentence, Status, Unchecked, Verdict};
pub use quotes::Quotes;
pub use reported::{Published, References};
pub use retally_writeup::Slot;
pub use verdict::{ClaimFacts, Facts, verdict};

use crate::evaluate::{Halt, Outcome};
use compare::Rules;
use retally_base::value::Scalar;
use retally_contract::plan::Plan;
use retally_contract::{Claim, Relation};
use statement::Statement;

/// Judges every claim, in contract order. `quoted` finds a claim's figures in the write-ups.
pub fn claims<'a>(
    plan: &Plan,
    outcomes: &'a IndexMap<String, Outcome>,
    references: &References,
    mut quoted: impl FnMut(&Claim, &Outcome) -> Vec<Statement>,
) -> IndexMap<&'a str, Vec<Judged<'a>>> {
    let contract = plan.contract;
    let reader = reported::Context::new(contract, references);
    let mut judged = IndexMap::new();
    for (name, claim) in &contract.claims {
        let (name, outcome) = outcomes.get_key_value(name).expect("every claim has an outcome");
        let quoted = quoted(claim, outcome);
        let entries = match &outcome.groups {
            Err(halt) => vec![claim::halted(halt, &quoted)],
            Ok(groups) if groups.is_empty() => {
                vec![claim::halted(&Halt::Error("its table has no rows".into()), &quoted)]
            }
            Ok(groups) => {
                let mut statements = reader.statements(claim, groups);
                statements.extend(quoted);
                let rules = Rules {
                    percent: claim.percent,
                    claim_tolerance: claim.tolerance,
                    contract_tolerance: contract.tolerance,
                };
                let mut entries = claim::groups(groups, &statements, rules);
                claim.known.iter().for_each(|known| claim::admit(known, &mut entries));
                entries
            }
        };
        judged.insert(name.as_str(), entries);
    }
    share_halts(plan, &mut judged);
    judged
}

/// A claim built on one that is skipped or in error shares that status, whatever caused it.
fn share_halts(plan: &Plan, judged: &mut IndexMap<&str, Vec<Judged>>) {
    let halt = |entries: &Vec<Judged>| {
        let statuses = entries.iter().map(|entry| entry.status);
        statuses.filter(|status| matches!(status, Status::Skipped | Status::Error)).max()
    };
    let halts: IndexMap<&str, Status> =
        judged.iter().filter_map(|(name, entries)| Some((*name, halt(entries)?))).collect();
    for (name, entries) in plan.contract.claims.keys().zip(judged.values_mut()) {
        for base in plan.beneath([Relation::Claim(name)]) {
            let Relation::Claim(base) = base else { continue };
            let Some(&status) = halts.get(base).filter(|_| base != name) else { continue };
            let state = if status == Status::Error { "in error" } else { "skipped" };
            let message = format!("it is built on claim `{base}`, which is {state}");
            entries.iter_mut().for_each(|entry| entry.worsen(status, &message));
        }
    }
}

/// A path for a report, which holds no absolute one.
pub fn shown_path(path: &str) -> &str {
    let name = Path::new(path).file_name().and_then(|name| name.to_str());
    if Path::new(path).is_absolute() { name.unwrap_or_default() } else { path }
}

/// Rounds `value` for a reader, to the third significant digit of `scale`.
pub fn beside(value: f64, scale: f64) -> String {
    let power = |number: f64| libm::log10(number.abs()).floor();
    let digits = (power(value) - power(scale) + 2.0).clamp(0.0, 16.0);
    let digits = if digits.is_nan() { 16 } else { digits as usize };
    Scalar::Real(format!("{value:.digits$e}").parse().unwrap_or(value)).to_string()
}
