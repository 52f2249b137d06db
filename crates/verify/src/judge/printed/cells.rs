//! Turns the cells of an entry's tables into statements.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::advice::{self, LabelGuess, listed};
use super::bold::{WrongBold, wrong_bold};
use super::layout::Side;
use super::matching::{ReadCell, ReadTable};
use super::recorder::Recorder;
use super::results::EntryResults;
use crate::evaluate::Halt;
use crate::judge::finding::CellPlace;
use crate::judge::statement::{About, Said, Statement};
use retally_base::value::Scalar;
use retally_writeup::{Reading, Slot};

/// Records each cell that names a group, and each that is wrongly bold or plain.
pub fn check_groups(recorder: &mut Recorder, results: &EntryResults, table: &ReadTable) {
    for cell in table.cells.iter().filter(|cell| !cell.groups.is_empty()) {
        for heading in table.heading_spans(cell) {
            recorder.corpus.excuse(table.listed, heading);
        }
        for &group in &cell.groups {
            check_cell(recorder, results, table, cell, results.keys[group]);
        }
    }
    for WrongBold { rival, why } in wrong_bold(results, table) {
        if !recorder.corpus.is_set_aside(table.listed, rival.span) {
            let (about, _) = rival.hole.find(results.keys[rival.cell.groups[0]]);
            let said = Said::WrongBold { wanted: !rival.is_bold, why };
            let statement = table.listed.statement(about, Slot::Value, said, rival.span);
            CellContext::of(table, rival.cell).add_to(recorder.add(rival.hole, statement));
        }
    }
}

fn check_cell(
    recorder: &mut Recorder,
    results: &EntryResults,
    table: &ReadTable,
    cell: &ReadCell,
    key: &[Scalar],
) {
    let (listed_in, templates) = (table.listed, &results.printed.cells);
    let template = &templates[cell.templates[0]].setting;
    let Some(hole) = template.claims.first().map(|name| results.hole(name)) else { return };
    let context = CellContext::of(table, cell);
    let finish = |statement: &mut Statement| {
        context.add_to(statement);
        statement.demand_one_group(&cell.groups, &results.keys);
    };
    let is_text =
        template.is_lone_hole() && hole.value(key).is_some_and(|it| it.number().is_none());
    // A comma may be a decimal mark, which the error for a figure that runs on explains.
    let runs_on = |(_, span, reading): &(Slot, Range<usize>, Reading)| {
        *reading == Reading::RunsOn && !listed_in.writeup.text()[span.clone()].contains(',')
    };
    let fit = cell.fit.as_ref().filter(|found| !found.figures.iter().any(runs_on));
    let said = match (fit, &cell.templates[..]) {
        (_, [_]) if is_text => Said::Exact(Scalar::Text(table.text(cell))),
        (Some(found), [_]) => {
            return recorder.figures(results, (listed_in, template, found), key, &[], finish);
        }
        (None, [_]) => Said::Halted(Halt::Error(format!(
            "the cell \"{}\" does not fit its template, \"{}\"",
            table.text(cell),
            template.quote.text
        ))),
        (_, rivals) => {
            let keys = listed(
                rivals.iter().map(|&it| format!("\"{}\"", templates[it].headings.join(" | "))),
            );
            let why = format!(
                "the cell has the headings of several templates: {keys}; give it one under \"A | B\""
            );
            Said::Halted(Halt::Error(why))
        }
    };
    let (span, (about, group)) = (&cell.headed.spans[0], hole.find(key));
    if recorder.corpus.is_set_aside(listed_in, span) {
        return;
    }
    cell.headed.spans.iter().for_each(|span| recorder.corpus.excuse(listed_in, span));
    if let (Said::Exact(_), Some(group)) = (&said, group) {
        recorder.corpus.record(listed_in, (span, &Reading::Text(None)), hole.outcome.basis, group);
    }
    finish(recorder.add(hole, listed_in.statement(about, Slot::Value, said, span)));
}

/// For an entry with no result: the cells that fit share its status, unless another checks them.
pub fn leave_unjudged(recorder: &mut Recorder, results: &EntryResults, table: &ReadTable) {
    for cell in &table.cells {
        if let Some(found) =
            cell.fit.as_ref().filter(|_| !open_figures(recorder, table, cell).is_empty())
        {
            let (template, context) =
                (&results.printed.cells[cell.templates[0]].setting, CellContext::of(table, cell));
            recorder.figures(results, (table.listed, template, found), &[], &[], |it| {
                context.add_to(it)
            });
        }
    }
}

/// Refutes the figures of each cell that names no group, unless something else checks the cell.
pub fn refute_strays(
    recorder: &mut Recorder,
    results: &EntryResults,
    table: &ReadTable,
    guesses: &[LabelGuess],
) {
    let guesses: HashMap<&str, &String> =
        guesses.iter().map(|it| (&*it.heading, &it.line)).collect();
    let sides = usual_sides(table, results.printed.by.len());
    for cell in table.cells.iter().filter(|cell| cell.groups.is_empty()) {
        let template = &results.printed.cells[cell.templates[0]].setting;
        let Some(hole) = template.claims.first().map(|name| results.hole(name)) else { continue };
        let figures = open_figures(recorder, table, cell);
        if figures.is_empty() {
            continue;
        }
        let (key, mut why) = stray_key(results, table, cell, &sides);
        let lines = advice::unused_headings(table, cell).filter_map(|it| guesses.get(it));
        let labels: Vec<String> = lines.map(|&line| line.clone()).collect();
        why += &match &labels[..] {
            [] => "; if it is not this data's, add its heading to `skip`".into(),
            lines => format!("; if that is a printed name, {}", advice::add_labels(lines)),
        };
        let context = CellContext::of(table, cell);
        for (span, reading) in figures {
            recorder.corpus.record_stray(table.listed, &span, &reading);
            let (about, said) = (About::Absent(key.clone()), Said::Stray(why.clone()));
            let statement =
                recorder.add(hole, table.listed.statement(about, Slot::Value, said, &span));
            context.add_to(statement);
            statement.labels.clone_from(&labels);
        }
    }
}

/// A cell's figures, or none if a claim has reached any of them or they are set aside.
fn open_figures(
    recorder: &Recorder,
    table: &ReadTable,
    cell: &ReadCell,
) -> Vec<(Range<usize>, Reading)> {
    let figures = cell.headed.spans.iter().flat_map(|span| table.listed.writeup.figures_in(span));
    let figures: Vec<_> = figures.collect();
    if figures.iter().any(|(span, _)| recorder.corpus.is_reached(table.listed, span)) {
        Vec::new()
    } else {
        figures
    }
}

/// Where the table's other cells have the value of each `by` column.
fn usual_sides(table: &ReadTable, columns: usize) -> Vec<Option<Side>> {
    let side = |column: usize| {
        let cell = table.cells.iter().find(|cell| !cell.groups.is_empty())?;
        Some(
            cell.headed.headings[cell.values[column].first()?.headings.trailing_zeros() as usize]
                .side,
        )
    };
    (0..columns).map(side).collect()
}

/// The key that a stray cell's headings would make, and what is wrong with it.
fn stray_key(
    results: &EntryResults,
    table: &ReadTable,
    cell: &ReadCell,
    sides: &[Option<Side>],
) -> (Vec<Scalar>, String) {
    let mut unused = advice::unused_headings(table, cell);
    let (mut key, mut unknown) = (Vec::new(), Vec::new());
    for (column, found) in cell.values.iter().enumerate() {
        if let Some(found) = found.first() {
            key.push(results.index.columns[column][found.meaning].clone());
            continue;
        }
        let usual = table.headings(cell).find(|(side, _)| Some(*side) == sides[column]);
        let heading = usual.map(|(_, text)| text).or_else(|| unused.next()).unwrap_or("?");
        unknown.push(format!("no `{}` called \"{heading}\"", results.printed.by[column]));
        key.push(Scalar::Text(heading.into()));
    }
    let why = if unknown.is_empty() { "no such group".into() } else { unknown.join(", and ") };
    (key, format!("the data has {why}"))
}

/// What a statement keeps of its cell.
struct CellContext {
    headings: Vec<String>,
    place: Arc<CellPlace>,
}

impl CellContext {
    fn of(table: &ReadTable, cell: &ReadCell) -> Self {
        let label = |is_above: bool| {
            let headings =
                table.headings(cell).filter(|(side, _)| matches!(side, Side::Above(_)) == is_above);
            headings.map(|(_, text)| text).collect::<Vec<_>>().join(" | ")
        };
        let place = CellPlace {
            table: (table.listed.index, table.number),
            row: cell.headed.row,
            column: cell.headed.column,
            row_label: label(false),
            column_label: label(true),
            text: table.text(cell),
        };
        Self {
            headings: table.headings(cell).map(|(_, text)| text.into()).collect(),
            place: Arc::new(place),
        }
    }

    fn add_to(&self, statement: &mut Statement) {
        statement.place.headings.clone_from(&self.headings);
        statement.place.cell = Some(self.place.clone());
    }
}
