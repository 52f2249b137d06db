//! `query` and `explain`. Both only look: they write nothing and sign nothing.

use std::path::PathBuf;

use anstyle::Style;
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

use super::verify::{StudyFiles, parse_override};
use super::{ContractPath, Exit, Global, console};
use retally_base::error::{Error, Result};
use retally_base::table::Table;
use retally_base::text::{counted, printable, suggest};
use retally_base::value::{Scalar, Value};
use retally_contract::plan::{self, Plan};
use retally_contract::{Contract, ContractText};
use retally_sql as sql;
use retally_sql::query::{Answer, QueryError};
use retally_verify as verify;
use retally_verify::evaluate::Halt;

/// An optional contract, and then what to look at in it.
#[derive(clap::Args)]
struct Subject {
    #[arg(required = true, num_args = 1..=2, hide = true)]
    words: Vec<String>,
    /// Read an input from another path; repeatable
    #[arg(long = "input", value_name = "NAME=PATH", value_parser = parse_override)]
    overrides: Vec<(String, PathBuf)>,
    /// Read the contract and its files from a snapshot in the store
    #[arg(long, value_name = "ID")]
    snapshot: Option<String>,
}

impl Subject {
    fn split(mut self) -> (StudyFiles, String) {
        let last = self.words.pop().expect("clap demands one");
        let path = self.words.pop().unwrap_or("retally.toml".into()).into();
        (
            StudyFiles {
                contract: ContractPath { path },
                overrides: self.overrides,
                snapshot: self.snapshot,
            },
            last,
        )
    }
}

/// Run a read-only SQL query over the contract's inputs, tables and claims
#[derive(clap::Args)]
#[command(
    override_usage = "retally query [OPTIONS] [CONTRACT] <SQL>",
    after_help = "Example:\n  retally query retally.toml \"select model, count(*) from games group by model\""
)]
pub struct Query {
    #[command(flatten)]
    subject: Subject,
}

impl Query {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let ((source, text), budget) = (self.subject.split(), global.budget());
        let (mut snapshot, _bundle) = source.open(global, &budget)?;
        let contract = Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
        let query = sql::Query::parse(&text).map_err(|mistakes| invalid(&text, mistakes))?;
        if let Some(unknown) = query.tables.iter().find(|name| contract.relation(name).is_none()) {
            let known = contract.inputs.keys().chain(contract.tables.keys()).map(String::as_str);
            let (message, hint) =
                (format!("there is no table `{unknown}`"), suggest(unknown, known));
            return Err(invalid(
                &text,
                vec![sql::Mistake { message, hint, word: Some(unknown.clone()) }],
            ));
        }
        let plan = Plan::new(&contract)?;
        let reads = plan::query_reads(&contract, &query);
        let (evaluator, found) =
            verify::evaluate_part(&plan, &mut snapshot, &reads, &[], source.setting(&budget))?;
        let Answer { table, notes, .. } = match evaluator.query("the query", &query) {
            Ok(Ok(answer)) => answer,
            Err(Halt::Skipped(cause) | Halt::Error(cause)) | Ok(Err(QueryError::Data(cause))) => {
                return Err(Error::does_not_hold(cause));
            }
            Ok(Err(QueryError::Invalid(mistake))) => return Err(invalid(&text, vec![mistake])),
            Ok(Err(QueryError::Limit(error))) => return Err(error),
        };
        let readings = found.inputs.values().filter_map(|input| input.read.as_ref());
        readings
            .flat_map(|reading| &reading.notes)
            .chain(&notes)
            .for_each(|note| console::warn(note));
        let (names, rows) = cells(&table);
        match global.json {
            true => console::json(&json!({ "columns": names, "rows": rows }))?,
            false => console::print(&aligned(&names, &rows))?,
        }
        Ok(Exit::Holds)
    }
}

fn invalid(sql: &str, mistakes: Vec<sql::Mistake>) -> Error {
    let text = ContractText::new("the query", sql);
    let locate = |sql::Mistake { message, hint, word }| {
        text.problem(&text.word(&(0..sql.len()), &word.unwrap_or_default()), message).hint(hint)
    };
    text.invalid(mistakes.into_iter().map(locate).collect())
}

/// The columns that can be shown, row by row. The others get a warning.
fn cells(table: &Table) -> (Vec<&str>, Vec<Vec<Json>>) {
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for name in &table.names {
        match &table.columns[&sql::key(name)] {
            Ok(column) => {
                names.push(name.as_str());
                columns.push(column);
            }
            Err(cause) => console::warn(&format!("`{name}` is left out: {cause}")),
        }
    }
    let cell = |value: Value| match value {
        Value::Vector(vector) => json!(vector),
        Value::Real(real) if real.is_infinite() => json!(real.to_string()),
        other => json!(Scalar::of(&other)),
    };
    (
        names,
        (0..table.rows)
            .map(|row| columns.iter().map(|column| cell(column.get(row))).collect())
            .collect(),
    )
}

/// Text to the left and numbers to the right, with a missing value as `NULL`.
fn aligned(names: &[&str], rows: &[Vec<Json>]) -> String {
    let shown = |cell: &Json| match cell {
        Json::Null => "NULL".into(),
        Json::String(text) => printable(text).into_owned(),
        other => other.to_string(),
    };
    let header: Vec<String> = names.iter().map(|name| printable(name).into_owned()).collect();
    let body: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(shown).collect()).collect();
    let layout = |column: usize| {
        let width = body.iter().chain([&header]).map(|row| row[column].width()).max().unwrap_or(0);
        (width, rows.iter().any(|row| row[column].is_number()))
    };
    let layouts: Vec<_> = (0..names.len()).map(layout).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&layouts).map(|(cell, (width, is_number))| {
            let gap = " ".repeat(width - cell.width());
            if *is_number { gap + cell } else { format!("{cell}{gap}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let lines: String = body.iter().map(|row| line(row) + "\n").collect();
    format!(
        "{bold}{}{bold:#}\n{lines}{dim}({}){dim:#}\n",
        line(&header),
        counted(rows.len(), "row")
    )
}

/// Show one claim, or each of a printed entry: its definition, inputs, row counts and result
#[derive(clap::Args)]
#[command(
    override_usage = "retally explain [OPTIONS] [CONTRACT] <CLAIM>",
    after_help = "Example:\n  retally explain retally.toml accuracy"
)]
pub struct Explain {
    #[command(flatten)]
    subject: Subject,
}

impl Explain {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let ((source, name), budget) = (self.subject.split(), global.budget());
        let (snapshot, _bundle) = source.open(global, &budget)?;
        let mut project = verify::Project::of(snapshot, source.setting(&budget))?;
        let contract = project.contract();
        let claims = match contract.printed.get(&name) {
            _ if contract.claims.contains_key(&name) => std::slice::from_ref(&name),
            Some(printed) => &printed.claims,
            None => &[],
        };
        let with_interval = claims.iter().find(|name| contract.claims[*name].interval.is_some());
        let Some(first) = with_interval.or(claims.first()) else {
            let names = contract.printed.keys().chain(contract.claims.keys());
            let hint = suggest(&name, names.map(String::as_str));
            return Err(Error {
                hint,
                ..Error::could_not_run(format!("there is no claim `{name}`"))
            });
        };
        let (first, claims) = (first.clone(), claims.to_vec());
        let results = project.hold()?.evaluate()?;
        let mut report = results.judge().into_owners();
        let reproduced_by = results.reproducing_changes(&report, &first)?;
        if !global.json {
            let hint = reproduced_by.as_deref().map(hint).unwrap_or_default();
            let each: Vec<String> =
                claims.iter().map(|name| retally_report::explain(&report, name)).collect();
            return console::print(&(each.join("\n") + &hint)).map(|()| Exit::Holds);
        }
        report.claims.retain(|claim| claims.contains(&claim.name));
        report
            .inputs
            .retain(|input, _| report.claims.iter().any(|claim| claim.inputs.contains(input)));
        let (claims, inputs) = (report.claims, report.inputs);
        console::json(
            &json!({ "claims": claims, "inputs": inputs, "reproduced_by": reproduced_by }),
        )
        .map(|()| Exit::Holds)
    }
}

/// What came of trying the conventions next to a refuted interval's.
fn hint(changes: &[String]) -> String {
    let bold = Style::new().bold();
    let finding = match changes {
        [] => "no neighbouring convention reproduces the reported interval".into(),
        [only] => format!("the reported interval is reproduced by {only}"),
        _ => format!("the reported interval is reproduced by each of:\n  {}", changes.join("\n  ")),
    };
    format!("\n{bold}hint:{bold:#} {finding}\n")
}
