//! Looks for what would make one claim's refuted interval hold.

use crate::evaluate::Group;
use crate::judge::{self, Check, Slot, Status};
use crate::project::Results;
use crate::report::Report;
use retally_base::error::Result;

impl Results<'_> {
    /// The changes to a claim's replayed interval under which all its figures hold.
    /// `None` unless `report` refutes that interval.
    pub fn reproducing_changes(&self, report: &Report, name: &str) -> Result<Option<Vec<String>>> {
        let (evaluator, contract) = (&self.evaluator, self.evaluator.plan.contract);
        let is_of_the_interval = |check: &&Check| check.states != Slot::Value;
        let entries = report.claims.iter().filter(|claim| claim.name == name);
        let is_refuted = (entries.flat_map(|claim| &claim.figures).filter(is_of_the_interval))
            .any(|check| check.status == Status::Refuted);
        let interval = contract.claims.get(name).and_then(|claim| contract.interval_of(claim));
        if !is_refuted || interval.is_none_or(|interval| interval.replay.is_none()) {
            return Ok(None);
        }
        let readable: Vec<_> = self.files.writeups.iter().map(|read| read.as_ref().ok()).collect();
        let references = &self.files.found.references;
        let accepts = |groups: &[Group]| {
            let mut outcomes = evaluator.outcomes();
            outcomes[name].groups = Ok(groups.to_vec());
            let judged = judge::judge(evaluator.plan, &outcomes, references, &readable).claims;
            let checks = judged[name].iter().flat_map(|entry| &entry.checks);
            let mut checks = checks.filter(is_of_the_interval).peekable();
            checks.peek().is_some() && checks.all(|check| check.status.holds())
        };
        evaluator.alternatives(name, &accepts).map(Some)
    }
}
