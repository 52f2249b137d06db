//! Which rows a claim counts, and their groups. Missing values are dealt with here, once.

use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;
use retally_base::column::{Classes, Column, Data, Series};
use retally_base::text::counted;
use retally_base::value::{Scalar, Value};
use retally_sql::function::{CallError, Notes};
use retally_sql::program::{RowContext, undecided};

use super::outcome::Stop;
use super::scope::{RowExpression, Scope, first_missing};

/// What decides whether a row counts.
pub struct Criteria {
    pub condition: Option<RowExpression>,
    /// Only the requirements that read a column with gaps.
    pub needs: Vec<Requirement>,
    pub drop_missing: bool,
}

/// Expressions that must have a value in each row that a filter does not reject outright.
pub struct Requirement {
    pub filter: Option<RowExpression>,
    pub expressions: Vec<RowExpression>,
    /// For `count`, to which a missing result is no fault.
    pub result_may_be_missing: bool,
}

/// The rows that a claim counts, in groups.
pub struct Selection {
    /// In the table's order.
    pub kept: Vec<u32>,
    /// The kept rows, one group after another. Empty if there is only one group.
    grouped: Vec<u32>,
    pub groups: Vec<Members>,
    pub notes: Vec<String>,
}

/// One group of a selection.
pub struct Members {
    pub key: Vec<Scalar>,
    pub dropped: usize,
    range: Range<usize>,
}

enum RowStatus<'a> {
    Kept,
    Rejected,
    /// It would count, but this column is missing in it.
    Missing(&'a str),
}

impl Selection {
    pub fn new(scope: Scope, criteria: &Criteria, by: &[String]) -> Result<Self, Stop> {
        let notes = Notes::default();
        let (kept, dropped) = criteria.admit(scope, &notes)?;
        if kept.is_empty()
            && (criteria.condition.is_some() || !dropped.is_empty() || !by.is_empty())
        {
            return Err(Stop::error(match (dropped.len(), scope.table.rows) {
                (_, 0) => "the table has no rows".into(),
                (0, rows) => format!("`where` keeps no row, of {}", counted(rows, "row")),
                (dropped, _) => format!(
                    "no row is left, with {} dropped for a missing value",
                    counted(dropped, "row")
                ),
            }));
        }
        let whole = Members { key: Vec::new(), dropped: dropped.len(), range: 0..kept.len() };
        let mut selection =
            Self { kept, grouped: Vec::new(), groups: vec![whole], notes: notes.take() };
        if !by.is_empty() {
            selection.group(scope, by, &dropped)?;
        }
        Ok(selection)
    }

    pub fn rows(&self, group: usize) -> &[u32] {
        let all = if self.grouped.is_empty() { &self.kept } else { &self.grouped };
        &all[self.groups[group].range.clone()]
    }

    fn group(&mut self, scope: Scope, by: &[String], dropped: &[u32]) -> Result<(), Stop> {
        let columns = by.iter().map(|key| scope.column(key)).collect::<Result<Vec<_>, _>>()?;
        let columns: Vec<&Column> = columns.iter().map(|column| &**column).collect();
        let Classes { codes, first } = classes(&columns, &self.kept);
        let mut starts = vec![0; first.len() + 1];
        codes.iter().for_each(|&code| starts[code as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let key = |row: u32| columns.iter().map(move |column| column.get(row as usize));
        let members = |(group, &first): (usize, &u32)| {
            let row = self.kept[first as usize];
            let unnamed = || {
                scope.fault(
                    CallError::Undefined("a group's name must be text or a finite number".into()),
                    row,
                )
            };
            let key = key(row)
                .map(|value| Scalar::of(&value).ok_or_else(unnamed))
                .collect::<Result<_, _>>()?;
            Ok(Members { key, dropped: 0, range: starts[group]..starts[group + 1] })
        };
        self.groups = first.iter().enumerate().map(members).collect::<Result<_, Stop>>()?;
        self.grouped = vec![0; self.kept.len()];
        for (&row, &code) in self.kept.iter().zip(&codes) {
            self.grouped[starts[code as usize]] = row;
            starts[code as usize] += 1;
        }
        let mut groupless = 0;
        for &row in dropped {
            match self.groups.binary_search_by(|members| key_order(&members.key, key(row))) {
                Ok(group) => self.groups[group].dropped += 1,
                Err(_) => groupless += 1,
            }
        }
        if groupless > 0 {
            self.notes.push(format!(
                "{} dropped for a missing value, outside the groups shown",
                counted(groupless, "row")
            ));
        }
        Ok(())
    }
}

/// How a group's key sorts against these values of its columns.
pub fn key_order<'v>(key: &[Scalar], values: impl Iterator<Item = Value<'v>>) -> Ordering {
    let orders = key.iter().zip(values).map(|(name, value)| name.value().order(&value));
    orders.fold(Ordering::Equal, Ordering::then)
}

/// Numbers the distinct combinations of values, in sorted order.
fn classes(columns: &[&Column], rows: &[u32]) -> Classes {
    let each = columns.iter().map(|column| Series { column, rows }.classes());
    let combine = |outer: Classes, inner: Classes| {
        // The offset keeps the order of unsigned pairs among signed integers.
        let pair = |(&a, &b): (&u32, &u32)| {
            ((u64::from(a) << 32 | u64::from(b)) as i64).wrapping_add(i64::MIN)
        };
        let column =
            Column::from(Data::Integer(outer.codes.iter().zip(&inner.codes).map(pair).collect()));
        Series { column: &column, rows: &(0..rows.len() as u32).collect::<Vec<_>>() }.classes()
    };
    each.reduce(combine).expect("there is a column to group by")
}

impl Criteria {
    /// The rows that are kept, and those that are dropped for a missing value.
    fn admit(&self, scope: Scope, notes: &Notes) -> Result<(Vec<u32>, Vec<u32>), Stop> {
        const BLOCK: u32 = 4096;
        let rows = scope.table.rows as u32;
        if self.condition.is_none() && self.needs.is_empty() {
            return Ok(((0..rows).collect(), Vec::new()));
        }
        let sort_block = |block: u32| {
            let (mut kept, mut dropped) = (Vec::new(), Vec::new());
            for row in block * BLOCK..rows.min((block * BLOCK).saturating_add(BLOCK)) {
                match self.status(row, notes).map_err(|fault| scope.fault(fault, row))? {
                    RowStatus::Kept => kept.push(row),
                    RowStatus::Rejected => {}
                    RowStatus::Missing(_) if self.drop_missing => dropped.push(row),
                    RowStatus::Missing(column) => {
                        let hint = "to leave such rows out, add `missing = \"drop\"`; \
                                    to keep them, put the column under `coalesce`";
                        return Err(Stop::error(format!(
                            "`{column}` is missing in {}; {hint}",
                            scope.place(row)
                        )));
                    }
                }
            }
            Ok((kept, dropped))
        };
        // Collected whole, so that the error is the first row's on any number of threads.
        let blocks: Vec<_> = (0..rows.div_ceil(BLOCK)).into_par_iter().map(sort_block).collect();
        let (kept, dropped): (Vec<_>, Vec<_>) = blocks.into_iter().collect::<Result<_, Stop>>()?;
        Ok((kept.concat(), dropped.concat()))
    }

    /// Whether a row is sure not to count.
    pub fn leaves_out(&self, row: u32) -> bool {
        match self.status(row, &Notes::default()) {
            Ok(RowStatus::Rejected) => true,
            Ok(RowStatus::Missing(_)) => self.drop_missing,
            Ok(RowStatus::Kept) | Err(_) => false,
        }
    }

    fn status(&self, row: u32, notes: &Notes) -> Result<RowStatus<'_>, CallError> {
        let passes = self.condition.as_ref().map_or(Ok(Some(true)), |condition| {
            condition.program.truth(RowContext::row(row, notes))
        });
        if passes == Ok(Some(false)) {
            return Ok(RowStatus::Rejected);
        }
        let in_condition = self
            .condition
            .iter()
            .find_map(|condition| condition.missing(row, passes != Ok(Some(true))));
        match in_condition.or_else(|| self.needs.iter().find_map(|need| need.missing(row))) {
            Some(column) => Ok(RowStatus::Missing(column)),
            None => passes?.map(|_| RowStatus::Kept).ok_or_else(undecided),
        }
    }
}

impl Requirement {
    pub fn has_gaps(&self) -> bool {
        self.filter.iter().chain(&self.expressions).any(|expression| !expression.all.is_empty())
    }

    /// The missing column that keeps this row from meeting the requirement, if there is one.
    /// Other errors are reported later, when the expressions are computed.
    fn missing(&self, row: u32) -> Option<&str> {
        let mut expressions = self.filter.iter().chain(&self.expressions);
        expressions.find_map(|expression| first_missing(&expression.all, row))?;
        let unreported = Notes::default();
        let at = RowContext::row(row, &unreported);
        if let Some(filter) = &self.filter {
            match filter.program.truth(at) {
                Ok(Some(false)) => return None,
                passes => {
                    if let Some(column) = filter.missing(row, passes != Ok(Some(true))) {
                        return Some(column);
                    }
                }
            }
        }
        self.expressions.iter().find_map(|expression| {
            let has_no_value = match expression.program.run(at) {
                Ok(value) => value.is_null() && !self.result_may_be_missing,
                Err(fault) => fault == undecided(),
            };
            expression.missing(row, has_no_value)
        })
    }
}

impl RowExpression {
    /// The missing column to blame. One under `coalesce` is blamed only if the result is missing too.
    fn missing(&self, row: u32, has_no_value: bool) -> Option<&str> {
        first_missing(if has_no_value { &self.all } else { &self.required }, row)
    }
}
