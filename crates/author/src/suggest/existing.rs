//! `suggest`: the search, over the inputs, tables and models of a contract that is there already.

use std::path::Path;

use super::data::Loaded;
use super::draft::{self, Base, Source};
use super::engine::Engine;
use super::page::Page;
use super::search::Search;
use super::words::Vocabulary;
use super::{Knowledge, Left, Suggestion, files};
use retally_base::error::{Error, Result};
use retally_contract::Contract;
use retally_contract::plan::Plan;
use retally_store::snapshot::{Root, Snapshot};
use retally_verify::evaluate::Halt;
use retally_verify::report::Report;
use retally_verify::{Project, Setting, Verified, evaluate_part};

/// The contract at `path`, and the same with entries for its unchecked figures after it.
pub fn suggest(path: &Path, setting: Setting) -> Result<(String, Suggestion)> {
    let mut project = Project::open(path, setting)?;
    let Verified { report, writeups } = project.verify()?;
    let (contract, report) = (project.into_contract(), report.for_owner());
    if contract.writeups.is_empty() {
        let hint = "add one at the top, as in `writeups = [\"paper.md\"]`";
        return Err(Error::could_not_run("the contract lists no write-up to search").hint(hint));
    }
    let (mut vocabulary, mut pages, mut left) = (Vocabulary::default(), Vec::new(), Vec::new());
    for writeup in writeups.into_iter().flatten() {
        let unchecked =
            report.writeups.get(&writeup.path).map_or(&[][..], |it| &it.coverage.unchecked);
        let mut page = Page::new(writeup, contract.decimal);
        let mut is_unchecked = vec![false; page.slots.len()];
        unchecked.iter().for_each(|it| is_unchecked[page.slots_in(&it.span)].fill(true));
        page.slots.iter_mut().zip(is_unchecked).for_each(|(slot, it)| slot.is_wanted &= it);
        page.add_to(&mut vocabulary);
        pages.push(page);
    }
    let mut known = Knowledge::default();
    for (value, names) in &contract.labels.0 {
        names.iter().for_each(|name| known.aliases.add(value, &name.join(" ")));
    }
    let (engine, mut base) =
        (Engine { contract: path, budget: setting.budget }, base(&contract, report));
    let tables = tables(path, &contract, report, setting, &mut left)?;
    let root = Root::of_contract(path)?;
    let scripts = files::read_scripts(
        &root,
        &files::walk(path, &[root.locate(".")], setting.progress)?,
        &pages,
    );
    let search = Search {
        engine,
        vocabulary: &vocabulary,
        scripts: &scripts,
        named: &[],
        progress: setting.progress,
    };
    let frames = search.run(&mut pages, tables, (&mut base.names, &mut left), known);
    let mut suggestion =
        Suggestion::of(draft::rehearse(&mut pages, &frames, &base, &engine)?, left);
    let text = &*contract.source.text;
    if text.contains("\r\n") {
        suggestion.contract =
            format!("{text}{}", suggestion.contract[text.len()..].replace('\n', "\r\n"));
    }
    Ok((text.into(), suggestion))
}

fn base<'a>(contract: &'a Contract, report: &Report) -> Base<'a> {
    let text = &*contract.source.text;
    // TOML itself says whether a section can be added, or else a line to the last one.
    let with = |lines: &str| {
        Contract::parse(&contract.source.name, format!("{text}\n{lines}\n").as_bytes())
    };
    let probe = "a label that only asks whether one can be added";
    let mut base = Base {
        text: Some(text),
        decimal: contract.decimal,
        labels: contract.labels.0.clone(),
        has_labels: with("[labels]").is_err(),
        ends_in_labels: with(&format!("'{probe}' = 'x'"))
            .is_ok_and(|it| it.labels.0.contains_key(probe)),
        statuses: report.claims.iter().map(|claim| claim.status).collect(),
        ..Base::default()
    };
    relations(contract)
        .for_each(|name| base.names.reserve(name.rsplit('.').next().unwrap_or_default()));
    let entries =
        contract.claims.keys().chain(contract.printed.keys()).chain(contract.intervals.keys());
    entries.for_each(|name| base.entry_names.reserve(name));
    base
}

fn relations(contract: &Contract) -> impl Iterator<Item = String> {
    let of_models = contract
        .models
        .iter()
        .flat_map(|(name, model)| model.outputs().map(move |it| format!("{}.{name}", it.prefix())));
    contract.inputs.keys().chain(contract.tables.keys()).cloned().chain(of_models)
}

/// Every table that can be had, but for private ones, whose cells a contract must not quote.
fn tables(
    path: &Path,
    contract: &Contract,
    report: &Report,
    setting: Setting,
    left: &mut Vec<Left>,
) -> Result<Vec<Loaded>> {
    let (plan, mut tables) = (Plan::new(contract)?, Vec::new());
    let is_private = |input: &&str| report.inputs.get(*input).is_some_and(|input| input.private);
    let mut wanted = Vec::new();
    for (name, node) in
        relations(contract).filter_map(|name| contract.relation(&name).map(|node| (name, node)))
    {
        let is_table = contract.inputs.get(&name).is_none_or(|it| {
            it.read.format.is_some()
                || it.read.member_glob().is_some()
                || it.extraction.is_some()
                || retally_formats::format_of(&it.path).is_some()
        });
        match plan.inputs_of(node).iter().any(is_private) {
            true => left.push(Left {
                path: name.clone(),
                why: "it is private, and a contract is not".into(),
            }),
            false => wanted.extend(is_table.then_some((name, node))),
        }
    }
    let nodes: Vec<_> = wanted.iter().map(|(_, node)| *node).collect();
    let (evaluator, _) =
        evaluate_part(&plan, &mut Snapshot::of_contract(path)?, &nodes, &[], setting)?;
    for (name, _) in wanted {
        let pattern = contract.inputs.get(&name).and_then(|input| input.read.pattern.as_ref());
        let model = name.split_once('.').and_then(|(_, model)| contract.models.get(model));
        let groups = model.iter().flat_map(|model| &model.rows.by).map(|column| &column.value);
        let path_columns =
            pattern.iter().flat_map(|it| it.names()).chain(groups).cloned().collect();
        let source = Source { relation: name.clone(), section: None };
        match evaluator.rows_of(&name) {
            Ok(table) => tables.push(Loaded { source, table, path_columns, cost: 0.0 }),
            Err(Halt::Error(why) | Halt::Skipped(why)) => {
                left.push(Left { path: name.clone(), why })
            }
        }
    }
    // What the author has shaped is likelier than what it was shaped from.
    tables.reverse();
    Ok(tables)
}
