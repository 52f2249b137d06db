//! The pipeline from a contract to its report: snapshot, tables, values, judgement.
//!
//! It writes to a store only if the snapshot was told to be kept in one.

mod documents;
pub mod evaluate;
mod explain;
mod inputs;
pub mod judge;
pub mod privacy;
pub mod registration;
pub mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexMap;

pub use documents::{Writeups, writeups};
pub use explain::{Explained, explain};
pub use inputs::Found;

use crate::evaluate::Evaluator;
use crate::judge::References;
use crate::report::{Evidence, Report};
use retally_base::digest::Sha256;
use retally_base::error::{IoContext, Result};
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Silent};
use retally_contract::plan::Plan;
use retally_contract::{Contract, Draft, Relation};
use retally_store::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// `--input NAME=PATH`.
    pub overrides: &'a [(String, PathBuf)],
    pub budget: &'a Budget,
    pub progress: &'a dyn Progress,
}

pub struct Verified {
    /// Fit to hand on. [`Report::for_owner`] gives what it withholds.
    pub report: Report,
    pub writeups: Writeups,
}

/// A snapshot's contract, fit to verify. If it is not, the error lists every mistake in it,
/// down to the columns that its inputs lack.
pub fn contract(snapshot: &mut Snapshot, setting: Setting) -> Result<Contract> {
    let Draft { contract, mut problems } =
        Draft::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
    let (plan, cycles) = Plan::draft(&contract);
    problems.extend(contract.unpinned(contract.inputs.keys().map(String::as_str)));
    problems.extend(cycles);
    if problems.is_empty() {
        problems = contract.nothing_to_verify();
    }
    if problems.is_empty() {
        return Ok(contract);
    }
    let setting = Setting { progress: &Silent, ..setting };
    let mut evaluator = Evaluator::new(&plan, setting.budget, setting.progress);
    // Whatever else stops this will show once the contract is mended.
    _ = inputs::supply_unchecked(&mut evaluator, snapshot, setting)
        .and_then(|()| evaluator.check_names());
    problems.append(&mut evaluator.problems);
    Err(contract.source.invalid(problems))
}

pub fn run(contract: &Contract, snapshot: Snapshot, setting: Setting) -> Result<Verified> {
    run_then(contract, snapshot, setting, |verified, _, _| Ok(verified))
}

/// Like [`run`], for a caller that goes on to ask more of the tables.
fn run_then<T>(
    contract: &Contract,
    mut snapshot: Snapshot,
    setting: Setting,
    then: impl FnOnce(Verified, &Evaluator, &References) -> Result<T>,
) -> Result<T> {
    static VERIFIER: LazyLock<Result<Sha256>> = LazyLock::new(own_hash);
    std::thread::spawn(|| LazyLock::force(&VERIFIER));

    let plan = Plan::new(contract)?;
    let everything = plan.everything();
    let writeups = documents::writeups(contract, &snapshot)?;
    let (registration, standings) = registration::check(&plan, &snapshot)?;
    let mut evaluator = Evaluator::new(&plan, setting.budget, setting.progress);
    let Found { inputs, references, .. } = inputs::supply(
        &mut evaluator,
        &mut snapshot,
        &everything,
        plan.usage(&everything),
        setting,
    )?;
    evaluator.run(&everything)?;
    let snapshot = snapshot.finish()?;
    let whole = report::assemble(Evidence {
        plan: &plan,
        outcomes: &evaluator.outcomes(),
        inputs,
        writeups: &writeups,
        references: &references,
        registration,
        standings,
        snapshot: snapshot.id.to_string(),
        verifier: VERIFIER.clone()?,
    });
    let report = privacy::for_others(whole, contract, &snapshot);
    then(Verified { report, writeups }, &evaluator, &references)
}

/// What a report would say of today's files, with no claim recomputed.
pub struct Survey {
    pub inputs: IndexMap<String, report::Input>,
    pub writeups: Writeups,
    pub registration: Option<report::Registration>,
}

pub fn survey(contract: &Contract, mut snapshot: Snapshot, setting: Setting) -> Result<Survey> {
    let plan = Plan::new(contract)?;
    let all = contract.inputs.keys().map(|name| Relation::Input(name)).collect();
    let mut evaluator = Evaluator::new(&plan, setting.budget, setting.progress);
    Ok(Survey {
        inputs: inputs::supply(&mut evaluator, &mut snapshot, &all, Default::default(), setting)?
            .inputs,
        writeups: documents::writeups(contract, &snapshot)?,
        registration: registration::check(&plan, &snapshot)?.0,
    })
}

/// Evaluates some tables and claims, with every column of the inputs among them, and holds the
/// `unread` inputs to their pins. No other input is touched. One with no pin is taken as it is.
pub fn evaluate<'a>(
    plan: &'a Plan<'a>,
    snapshot: &mut Snapshot,
    targets: &[Relation<'a>],
    unread: &[Relation<'a>],
    setting: Setting<'a>,
) -> Result<(Evaluator<'a>, Found)> {
    let needed: BTreeSet<_> = plan.needed_for(targets.iter().chain(unread).copied());
    let mut usage = plan.usage(&needed);
    targets.iter().for_each(|&target| plan.add_whole(target, &mut usage));
    let mut evaluator = Evaluator::new(plan, setting.budget, setting.progress);
    let found = inputs::supply(&mut evaluator, snapshot, &needed, usage, setting)?;
    evaluator.run(&needed)?;
    Ok((evaluator, found))
}

fn own_hash() -> Result<Sha256> {
    // On Linux this names the running file even after another has taken its path.
    let path = match cfg!(target_os = "linux") {
        true => PathBuf::from("/proc/self/exe"),
        false => std::env::current_exe().cannot("find", "the executable".as_ref())?,
    };
    Sha256::of_file(&path)
}
