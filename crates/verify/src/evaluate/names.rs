//! The mistakes in a claim that show only once its table is at hand.

use std::ops::Range;

use retally_base::error::Problem;
use retally_base::table::Table;
use retally_base::text::counted;
use retally_contract::{Claim, Contract, Spanned};
use retally_sql::{self as sql, Expression, Node};

use super::claim::Prepared;
use super::{Evaluator, Stop};

/// Checks that every column that the claim names exists, and that `true` or `false` is not one.
pub fn check(evaluator: &Evaluator, claim: &Claim, table: &Table) -> Result<(), Stop> {
    let contract = evaluator.plan.contract;
    let from = claim.from.as_ref().map_or("", |from| from);
    let by =
        claim.by.iter().filter_map(|column| unknown(contract, from, table, column, &column.span));
    let mut problems: Vec<Problem> = by.collect();
    problems.extend(misnamed_in(contract, from, table, claim.expressions()));
    if let Some(interval) = contract.interval_of(claim) {
        match interval.resample.as_ref().map(|input| (input, evaluator.rows_of(input))) {
            None => problems.extend(misnamed_in(contract, from, table, interval.expressions())),
            Some((input, Ok(drawn))) => {
                problems.extend(misnamed_in(contract, input, &drawn, interval.expressions()))
            }
            Some((_, Err(_))) => {}
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Stop::Invalid(problems)) }
}

fn misnamed_in<'a>(
    contract: &Contract,
    name: &str,
    table: &Table,
    expressions: impl Iterator<Item = &'a Spanned<Expression>>,
) -> Vec<Problem> {
    let problem = |(node, span): (&Node, _)| match node {
        Node::Column(column) => unknown(contract, name, table, column, span),
        Node::Boolean(truth) if has_column(table, &truth.to_string()) => {
            let message = format!("`{truth}` is both a value and a column of `{name}`");
            let hint = format!("write `\"{truth}\"` for the column, or {}", u8::from(*truth));
            let span = contract.source.word(span, &truth.to_string());
            Some(contract.source.problem(&span, message).hint(hint))
        }
        _ => None,
    };
    let nodes = expressions
        .flat_map(|expression| expression.node.walk().map(|node| (node, &expression.span)));
    nodes.filter_map(problem).collect()
}

fn has_column(table: &Table, key: &str) -> bool {
    // The lookup spares a scan of a wide table's names for each claim.
    table.columns.contains_key(key) || table.names.iter().any(|known| sql::key(known) == key)
}

/// The mistake to report if the table lacks this column.
pub fn unknown(
    contract: &Contract,
    name: &str,
    table: &Table,
    column: &str,
    span: &Range<usize>,
) -> Option<Problem> {
    let key = sql::key(column);
    if has_column(table, &key) {
        return None;
    }
    let unqualified = key.strip_prefix(&format!("{}.", sql::key(name))).unwrap_or(&key);
    let source = &contract.source;
    let hint = retally_base::text::suggest_or_list(
        unqualified,
        table.names.iter().map(String::as_str),
        contract.may_list_columns(),
    );
    Some(
        source
            .problem(&source.word(span, column), format!("`{name}` has no column `{column}`"))
            .hint(hint),
    )
}

/// A bare column over a whole table of several rows is a forgotten aggregate. That is a mistake in
/// the contract, and not an error in the data.
pub fn check_single_row(contract: &Contract, prepared: &Prepared) -> Result<(), Stop> {
    let (claim, rows) = (prepared.claim, prepared.selection.kept.len());
    let is_whole_table = claim.by.is_empty() && claim.condition.is_none();
    match claim.value.node.columns().next() {
        Some(column) if prepared.reads_one_row && is_whole_table && rows > 1 => {
            let message = format!(
                "the column `{column}` is outside every aggregate, and has {}",
                counted(rows, "row")
            );
            let problem =
                contract.source.problem(&contract.source.word(&claim.value.span, column), message);
            Err(Stop::Invalid(vec![
                problem.hint(format!("put it under one, as in `avg({column})`")),
            ]))
        }
        _ => Ok(()),
    }
}
