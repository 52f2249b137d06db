//! Finds the cells and sentences of each `[printed]` entry, and makes ordinary statements of them.
//!
//! - A cell is held against a group only if its headings name that group and no other.
//! - A figure in an entry's table is judged, refuted as a stray, or left among the unchecked.
//! - Time grows in step with the cells.

mod advice;
mod bold;
mod cells;
mod choice;
mod layout;
mod lexicon;
mod look;
mod matching;
mod phrases;
mod recorder;
mod results;
mod sentences;
mod sheet;
mod spelling;
mod swaps;

use indexmap::IndexMap;
use rayon::prelude::*;

pub use layout::{HeadedCell, Heading, Side, headed_cells};
pub use spelling::{loose, trimmed};

use super::corpus::{Corpus, Listed};
use super::entry::Judged;
use super::finding::Status;
use super::known;
use super::scope::key_order;
use super::statement::Statement;
use crate::evaluate::Outcome;
use lexicon::Lexicon;
use matching::ReadTable;
use recorder::Recorder;
use results::EntryResults;
use retally_base::text::{counted, suggest, thousands};
use retally_base::value::Scalar;
use retally_contract::printed::{ByHeading, Printed};

/// What is left to say of an entry once its figures are judged.
#[derive(Default)]
pub struct Remarks {
    /// The keys of the groups that are printed nowhere, in order, and how many groups there are.
    unprinted: Vec<Vec<Scalar>>,
    groups: usize,
    /// One for each of its tables whose grid could not be recovered.
    unrecovered: Vec<String>,
}

/// An entry with the tables in which it has found cells.
struct EntryReading<'a> {
    results: EntryResults<'a>,
    tables: Vec<ReadTable<'a>>,
    is_printed: Vec<bool>,
    unrecovered: Vec<String>,
}

/// Adds each entry's statements to those of the contract's claims, which are in contract order.
pub fn add_statements<'a>(
    corpus: &mut Corpus<'a>,
    outcomes: &'a IndexMap<String, Outcome>,
    statements: &mut [Vec<Statement>],
) -> Vec<Remarks> {
    let contract = corpus.contract;
    let (entries, writeups) =
        (Vec::from_iter(contract.printed.values()), Vec::from_iter(corpus.readable()));
    let read =
        |printed| EntryReading::new(EntryResults::new(contract, printed, outcomes), &writeups);
    let mut readings: Vec<EntryReading> = entries.into_par_iter().map(read).collect();
    let recorder = &mut Recorder { corpus, statements };
    readings.iter_mut().for_each(|reading| reading.check(recorder));
    // What one entry cannot place may be another's, so these wait until all have been read.
    for EntryReading { results, tables, .. } in
        readings.iter().filter(|it| it.results.keys.is_empty())
    {
        tables.iter().for_each(|table| cells::leave_unjudged(recorder, results, table));
    }
    let strict =
        readings.iter().filter(|it| it.results.printed.complete && !it.results.keys.is_empty());
    for EntryReading { results, tables, is_printed, .. } in strict {
        for table in tables {
            let guesses = advice::guess_labels(results, table, is_printed);
            cells::refute_strays(recorder, results, table, &guesses);
        }
    }
    readings.into_iter().map(EntryReading::into_remarks).collect()
}

impl<'a> EntryReading<'a> {
    fn new(results: EntryResults<'a>, writeups: &[Listed<'a>]) -> Self {
        let is_printed = vec![false; results.keys.len()];
        let mut reading = Self { results, tables: Vec::new(), is_printed, unrecovered: Vec::new() };
        if !reading.results.printed.cells.is_empty() {
            reading.find_tables(writeups);
        }
        reading
    }

    fn check(&mut self, recorder: &mut Recorder<'_, 'a>) {
        match self.results.printed.cells.is_empty() {
            true => sentences::check(recorder, &self.results, &mut self.is_printed),
            false => self.check_tables(recorder),
        }
    }

    /// Reads the tables that `table` names, or else all.
    fn find_tables(&mut self, writeups: &[Listed<'a>]) {
        let (phrases, lexicon) = (&self.results.printed.tables, Lexicon::new(&self.results));
        for &listed in writeups {
            for (number, table) in listed.writeup.tables().iter().enumerate() {
                if !phrases.is_empty()
                    && !phrases.iter().any(|it| listed.writeup.is_called(table, it))
                {
                    continue;
                } else if let Some(why) = &table.unrecovered {
                    let place = listed.place(table.span.start);
                    self.unrecovered.push(format!("the table at {place} is left unchecked: {why}"));
                } else {
                    self.tables.push(ReadTable::new(&self.results, &lexicon, listed, number));
                }
            }
        }
    }

    fn check_tables(&mut self, recorder: &mut Recorder) {
        let (results, printed) = (&self.results, self.results.printed);
        if results.keys.is_empty() {
            return;
        } else if !self.tables.iter().any(ReadTable::finds_a_cell) {
            self.report_no_cell(recorder);
            return self.tables.clear();
        }
        self.tables.retain(|table| !printed.tables.is_empty() || table.finds_a_cell());
        for table in &self.tables {
            table
                .cells
                .iter()
                .flat_map(|cell| &cell.groups)
                .for_each(|&it| self.is_printed[it] = true);
            cells::check_groups(recorder, results, table);
        }
        self.demand_headings(recorder, "cell", &printed.cells, |table| &table.has_template);
        self.demand_headings(recorder, "bold", &printed.bold, |table| &table.has_bold);
    }

    fn report_no_cell(&self, recorder: &mut Recorder) {
        let (results, printed) = (&self.results, self.results.printed);
        let guessed =
            self.tables.iter().map(|it| (it, advice::guess_labels(results, it, &self.is_printed)));
        let closest = guessed.rev().max_by_key(|(table, guesses)| {
            let named =
                table.cells.iter().flat_map(|cell| &cell.values).filter(|it| !it.is_empty());
            (guesses.len(), named.count(), !table.cells.is_empty())
        });
        let (mut why, guesses) = match (closest, self.unrecovered.first()) {
            (Some((table, guesses)), _) => (advice::no_cell(results, table), guesses),
            (None, Some(why)) => (why.clone(), Vec::new()),
            (None, None) => (advice::no_table(recorder.corpus, results), Vec::new()),
        };
        let labels: Vec<String> = guesses.into_iter().map(|guess| guess.line).collect();
        if !labels.is_empty() {
            why += &format!("; {}", advice::add_labels(&labels));
        }
        let span = printed.tables.first().map_or(&printed.span, |phrase| &phrase.span);
        recorder.entry_error(results, why, span).labels = labels;
    }

    /// A heading of `cell` or `bold` that no table has would check nothing, so it is an error.
    fn demand_headings<T>(
        &self,
        recorder: &mut Recorder,
        key: &str,
        settings: &[ByHeading<T>],
        found: impl for<'t> Fn(&'t ReadTable) -> &'t [bool],
    ) {
        for (index, ByHeading { headings, .. }) in settings.iter().enumerate() {
            if self.tables.iter().any(|table| found(table)[index]) {
                continue;
            }
            let (wanted, known) =
                (headings.join(" | "), self.tables.iter().flat_map(ReadTable::all_headings));
            let known: Vec<&str> = known.collect();
            let lacking = headings.iter().find(|it| !known.contains(&it.as_str()));
            let hint = lacking.and_then(|it| suggest(it, known.iter().copied()));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            let why = format!(
                "`{key}` names the heading \"{wanted}\", which no cell of its tables has{hint}"
            );
            recorder.entry_error(&self.results, why, &headings.span);
        }
    }

    fn into_remarks(self) -> Remarks {
        let is_unprinted =
            self.results.keys.iter().zip(&self.is_printed).filter(|(_, is_printed)| !**is_printed);
        // An entry that has found nothing is an error already.
        let unprinted = is_unprinted.filter(|_| self.is_printed.contains(&true));
        let unprinted = unprinted.map(|(key, _)| key.to_vec()).collect();
        Remarks { unprinted, groups: self.is_printed.len(), unrecovered: self.unrecovered }
    }
}

/// Does what concerns all of an entry's claims at once. `claims` are their entries, in order.
pub fn conclude(printed: &Printed, remarks: &Remarks, claims: &mut [&mut Vec<Judged>]) {
    let Remarks { unprinted, groups, unrecovered } = remarks;
    let verb = if unprinted.len() == 1 { "is" } else { "are" };
    let note = format!(
        "{} of {} {verb} not printed",
        thousands(unprinted.len() as u64),
        counted(*groups, "group")
    );
    for (number, entries) in claims.iter_mut().enumerate() {
        for entry in entries.iter_mut().filter(|it| it.checks.is_empty() && it.group.is_some()) {
            // A result that does not exist is often why its cell is blank.
            entry.status = Status::Computed;
            let is_unprinted = unprinted.binary_search_by(|key| key_order(key, &entry.key)).is_ok();
            entry.notes.extend((number == 0 && is_unprinted).then(|| note.clone()));
        }
    }
    claims[0][0].notes.extend(unrecovered.iter().cloned());
    swaps::explain_swaps(&mut claims.iter_mut().flat_map(|own| own.iter_mut()).collect::<Vec<_>>());
    if let Some(known) = &printed.known {
        known::admit(known, claims);
    }
}
