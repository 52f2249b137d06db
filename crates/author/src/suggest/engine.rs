//! Reads and computes tables with the verifier's own engine, so that the search sees what
//! `verify` will see.

use std::path::Path;
use std::sync::Arc;

use super::data::Loaded;
use super::draft::{self, Section, Source};
use retally_base::digest::Sha256;
use retally_base::error::{Error, Result};
use retally_base::limits::Budget;
use retally_base::progress::Silent;
use retally_base::table::Table;
use retally_base::value::Scalar;
use retally_contract::Contract;
use retally_contract::plan::Plan;
use retally_store::snapshot::{Root, Snapshot, hash_listing};
use retally_verify::evaluate::{Evaluator, Halt};
use retally_verify::{Setting, evaluate_part};

#[derive(Clone, Copy)]
pub struct Engine<'a> {
    /// Where the contract is, or will be.
    pub contract: &'a Path,
    pub budget: &'a Budget,
}

fn parse(body: &str) -> Result<Contract> {
    Contract::parse("retally.toml", format!("format = 1\n{body}").as_bytes())
}

fn halted((Halt::Error(why) | Halt::Skipped(why)): Halt) -> Error {
    Error::does_not_hold(why)
}

impl Engine<'_> {
    /// Reads an input from the disk.
    pub fn read(&self, input: &Section) -> Result<Arc<Table>> {
        let contract = parse(&input.to_string())?;
        let plan = Plan::new(&contract)?;
        let target = contract.relation(&input.name).expect("it has just been declared");
        let mut snapshot = Snapshot::of_draft(self.contract, contract.source.text.as_bytes())?;
        let setting = Setting::new(self.budget);
        let (evaluator, _) = evaluate_part(&plan, &mut snapshot, &[target], &[], setting)?;
        evaluator.rows_of(&input.name).map_err(halted)
    }

    /// The hash of an input's files.
    pub fn pin(&self, input: &Section) -> Result<Sha256> {
        let contract = parse(&input.to_string())?;
        let listing = Root::of_contract(self.contract)?.listing(&contract.inputs[0])?;
        let listing = listing
            .ok_or_else(|| Error::could_not_run(format!("input `{}` has gone", input.name)))?;
        Ok(hash_listing(&listing, true, &Silent)?.sha256.expect("it was asked for"))
    }

    /// Computes the last of `steps`, which make tables and models from `parents` and each other.
    pub fn compute(&self, parents: &[&Loaded], steps: &[&Source]) -> Result<Arc<Table>> {
        let sections = steps.iter().flat_map(|step| &step.section);
        let body: String = sections.map(|section| section.to_string()).collect();
        let last = &steps.last().expect("there is something to compute").relation;
        self.over(parents, &body, |evaluator| evaluator.rows_of(last).map_err(halted))?
    }

    /// The same as a table to search, whose rows these columns lay out. `cost` is [`Loaded::cost`].
    pub fn load(
        &self,
        parents: &[&Loaded],
        steps: &[&Source],
        path_columns: Vec<String>,
        cost: f64,
    ) -> Option<Loaded> {
        let table = self.compute(parents, steps).ok()?;
        Some(Loaded { source: Source::clone(steps.last()?), table, path_columns, cost })
    }

    /// For each group of `by` and each formula: the formula's place, the group and the value.
    pub fn aggregates(
        &self,
        parent: &Loaded,
        by: &[&str],
        formulas: &[&str],
    ) -> Vec<(usize, Vec<Scalar>, f64)> {
        let values = |(place, formula): (usize, &&str)| {
            let mut claim = Section::new("claims", "metric");
            claim.set("from", &parent.source.relation).set("value", formula).set("missing", "drop");
            claim.set_list("by", by);
            let outcome = self.over(&[parent], &claim.to_string(), |it| it.outcomes().pop());
            let groups = outcome.ok().flatten().and_then(|(_, outcome)| outcome.groups.ok());
            groups.into_iter().flatten().filter_map(move |group| {
                Some((place, group.key, group.estimate.ok()?.value.number()?))
            })
        };
        formulas.iter().enumerate().flat_map(values).collect()
    }

    /// Evaluates `body` with the parents standing in as inputs, so that no file is read again.
    fn over<T>(
        &self,
        parents: &[&Loaded],
        body: &str,
        take: impl FnOnce(&Evaluator) -> T,
    ) -> Result<T> {
        let input = |it: &&Loaded| {
            format!("[inputs.{}]\npath = \"unread\"\n", draft::key(&it.source.relation))
        };
        let contract = parse(&(parents.iter().map(input).collect::<String>() + body))?;
        let plan = Plan::new(&contract)?;
        let mut evaluator = Evaluator::new(&plan, self.budget, &Silent);
        parents.iter().for_each(|it| evaluator.supply(&it.source.relation, Ok(it.table.clone())));
        evaluator.run(&plan.everything())?;
        Ok(take(&evaluator))
    }
}
