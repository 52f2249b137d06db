//! Verifies a contract, and then looks for what would make one claim's refuted interval hold.

use super::{Setting, Verified, run_then};
use crate::evaluate::Group;
use crate::judge::{self, Check, Slot, Status};
use crate::report::Report;
use retally_base::error::Result;
use retally_contract::Contract;
use retally_store::snapshot::Snapshot;

pub struct Explained {
    pub report: Report,
    /// If a replayed interval is refuted: the changes to it under which all its figures hold.
    pub reproduced_by: Option<Vec<String>>,
}

pub fn explain(
    contract: &Contract,
    snapshot: Snapshot,
    setting: Setting,
    name: &str,
) -> Result<Explained> {
    run_then(contract, snapshot, setting, |Verified { report, writeups }, evaluator, references| {
        let report = report.into_owners();
        let is_of_the_interval = |check: &&Check| check.states != Slot::Value;
        let figures = report
            .claims
            .iter()
            .filter(|claim| claim.name == name)
            .flat_map(|claim| &claim.figures);
        let is_refuted =
            figures.filter(is_of_the_interval).any(|check| check.status == Status::Refuted);
        let interval = contract.interval_of(&contract.claims[name]);
        if !is_refuted || interval.is_none_or(|interval| interval.replay.is_none()) {
            return Ok(Explained { report, reproduced_by: None });
        }
        let readable: Vec<_> = writeups.iter().map(|read| read.as_ref().ok()).collect();
        let accepts = |groups: &[Group]| {
            let mut outcomes = evaluator.outcomes();
            outcomes[name].groups = Ok(groups.to_vec());
            let judged = judge::judge(evaluator.plan, &outcomes, references, &readable).claims;
            let checks = judged[name].iter().flat_map(|entry| &entry.checks);
            let mut checks = checks.filter(is_of_the_interval).peekable();
            checks.peek().is_some() && checks.all(|check| check.status.holds())
        };
        let reproduced_by = Some(evaluator.alternatives(name, &accepts)?);
        Ok(Explained { report, reproduced_by })
    })
}
