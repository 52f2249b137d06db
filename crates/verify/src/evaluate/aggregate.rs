//! One aggregate on the groups of one selection.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use retally_base::column::{Column, Series};
use retally_base::value::Value;
use retally_sql::Call;
use retally_sql::function::{Aggregate, Arguments, CallError, Fit, Notes, misuse};
use retally_sql::program::{Program, RowContext};
use retally_stats::Statistic;

use super::outcome::Stop;
use super::regroup::Regrouped;
use super::scope::Scope;
use super::select::Selection;

/// The arguments that vary by row, and the rows that pass the filter. Aggregates share them.
pub struct Operands {
    pub selection: Arc<Selection>,
    pub data: Vec<Arc<Column>>,
    /// Each group's rows, unless they are all of the selection's.
    filtered: Option<Vec<Vec<u32>>>,
    regrouped: Option<Regrouped>,
    pub notes: Vec<String>,
}

/// A fitted model for each group, from which several claims can read.
pub type Fits = Arc<Vec<Result<Arc<dyn Fit>, CallError>>>;

/// One aggregate, bound to its operands.
pub struct Aggregated {
    pub function: &'static Aggregate,
    pub operands: Arc<Operands>,
    /// The arguments after the data, and whether each reads a column.
    constants: Vec<(Program, bool)>,
    fits: Option<Fits>,
    results: OnceLock<Vec<Computed>>,
}

/// An aggregate's result for one group.
pub struct Computed {
    pub value: Result<Value<'static>, CallError>,
    pub notes: Vec<String>,
}

impl Operands {
    pub fn new(scope: Scope, selection: &Arc<Selection>, call: &Call) -> Result<Self, Stop> {
        let notes = Notes::default();
        let filter = call.filter.as_ref().map(|filter| scope.program(filter)).transpose()?;
        let passing =
            filter.map(|filter| passing(scope, &filter, &selection.kept, &notes)).transpose()?;
        let rows = passing.as_ref().unwrap_or(&selection.kept);
        let data = call
            .arguments
            .iter()
            .take(call.function.data)
            .map(|node| scope.compute(node, rows, call.counts(), &notes));
        let data: Vec<Arc<Column>> = data.collect::<Result<_, _>>()?;
        let uncounted = data.first().filter(|column| call.counts() && !column.missing.is_empty());
        let filtered = (passing.is_some() || uncounted.is_some()).then(|| {
            let mut counts = vec![false; scope.table.rows];
            for &row in rows {
                counts[row as usize] =
                    uncounted.is_none_or(|column| !column.is_missing(row as usize));
            }
            let of_group = |group| {
                selection.rows(group).iter().copied().filter(|&row| counts[row as usize]).collect()
            };
            (0..selection.groups.len()).map(of_group).collect()
        });
        let (selection, notes) = (selection.clone(), notes.take());
        let operands = Self { selection, data, filtered, regrouped: None, notes };
        let groups = Vec::from_iter((0..operands.selection.groups.len()).map(|g| operands.rows(g)));
        Ok(Self { regrouped: Regrouped::new(&operands.data, &groups), ..operands })
    }

    /// The rows of a group that the aggregate sees, in the table's order.
    pub fn rows(&self, group: usize) -> &[u32] {
        self.filtered
            .as_ref()
            .map_or_else(|| self.selection.rows(group), |filtered| &filtered[group])
    }

    fn arguments<'a>(&'a self, group: usize, constants: Vec<Value<'a>>) -> Arguments<'a> {
        let rows = self.rows(group);
        let data = match &self.regrouped {
            Some(regrouped) => regrouped.series(group),
            None => self.data.iter().map(|column| Series { column, rows }).collect(),
        };
        Arguments { rows: rows.len(), data, constants }
    }

    pub fn fit(&self, function: &Aggregate) -> Option<Fits> {
        let (fit, groups) = (function.fit?, 0..self.selection.groups.len());
        Some(Arc::new(
            groups.into_par_iter().map(|group| fit(&self.arguments(group, Vec::new()))).collect(),
        ))
    }
}

fn passing(scope: Scope, filter: &Program, rows: &[u32], notes: &Notes) -> Result<Vec<u32>, Stop> {
    let of_block = |block: &[u32]| {
        let passes = |&row: &u32| match filter.decide(RowContext::row(row, notes)) {
            Ok(passes) => passes.then_some(Ok(row)),
            Err(fault) => Some(Err(scope.fault(fault, row))),
        };
        block.iter().filter_map(passes).collect::<Result<Vec<u32>, Stop>>()
    };
    let blocks: Vec<_> = rows.par_chunks(4096).map(of_block).collect();
    Ok(blocks.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

impl Aggregated {
    pub fn new(
        scope: Scope,
        call: &Call,
        operands: Arc<Operands>,
        fits: Option<Fits>,
    ) -> Result<Self, Stop> {
        let constants = call.arguments.iter().skip(call.function.data);
        let constants =
            constants.map(|node| Ok((scope.program(node)?, node.columns().next().is_some())));
        let constants = constants.collect::<Result<_, Stop>>()?;
        Ok(Self { function: call.function, operands, constants, fits, results: OnceLock::new() })
    }

    /// Each group's value, computed on the first call. Do not make that call from two threads at
    /// once: rayon could give the waiting thread part of the work that it waits for, and deadlock.
    pub fn results(&self) -> &[Computed] {
        let compute = |group: usize| {
            let notes = Notes::default();
            let value = self.arguments(group).and_then(|arguments| match &self.fits {
                Some(fits) => fits[group].clone()?.value(&arguments),
                None => (self.function.compute)(&arguments, &notes),
            });
            Computed {
                value: value.map_err(|fault| fault.within(self.function.name)),
                notes: notes.take(),
            }
        };
        self.results.get_or_init(|| {
            (0..self.operands.selection.groups.len()).into_par_iter().map(compute).collect()
        })
    }

    /// The aggregate bound to [`Operands::rows`] of a group, for resampling.
    pub fn statistic(&self, group: usize) -> Result<Statistic, CallError> {
        let arguments = self.arguments(group)?;
        match (&self.fits, self.function.statistic) {
            (Some(fits), _) => fits[group].clone()?.statistic(&arguments),
            (None, Some(bind)) => bind(&arguments),
            (None, None) => Err(misuse(format!("`{}` cannot be resampled", self.function.name))),
        }
    }

    pub fn arguments(&self, group: usize) -> Result<Arguments<'_>, CallError> {
        let (rows, unreported) = (self.operands.rows(group), Notes::default());
        let mut constants = Vec::new();
        for (program, reads_columns) in self.constants.iter().take_while(|_| !rows.is_empty()) {
            let place = self.function.data + constants.len() + 1;
            let value = program.run(RowContext::row(rows[0], &unreported))?;
            let is_same = |&row: &u32| {
                program
                    .run(RowContext::row(row, &unreported))
                    .is_ok_and(|other| other.order(&value).is_eq())
            };
            if value.is_null() || *reads_columns && !rows.iter().all(is_same) {
                return Err(misuse(format!(
                    "argument {place} must be one value for the whole group"
                )));
            }
            constants.push(value);
        }
        Ok(self.operands.arguments(group, constants))
    }
}
