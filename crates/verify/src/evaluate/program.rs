//! Interprets a claim's expression on one row, under rules that leave no silent 0 or NULL.
//!
//! `case`, `coalesce`, `and` and `or` evaluate left to right and only as far as they must.

use std::cmp::Ordering;
use std::sync::Arc;

use retally_base::column::Column;
use retally_base::value::Value;
use retally_sql::function::{Fault, Notes, misuse};
use retally_sql::query;
use retally_sql::{self as sql, Comparison, Operator};

/// An expression whose columns and claims have been looked up.
#[derive(Clone)]
pub enum Program {
    Constant(Value<'static>),
    Column(Arc<Column>),
    Slot(usize),
    Apply(Operator, Vec<Program>),
}

/// Where a program is run.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub row: usize,
    /// The value of each aggregate of an outer formula.
    pub slots: &'a dyn Fn(usize) -> Result<Value<'static>, Fault>,
    pub notes: &'a Notes,
}

impl<'a> At<'a> {
    pub fn row(row: u32, notes: &'a Notes) -> Self {
        Self {
            row: row as usize,
            slots: &|_| unreachable!("a row expression has no aggregate"),
            notes,
        }
    }
}

type Outcome<'a> = Result<Value<'a>, Fault>;

impl Program {
    pub fn run(&self, at: At) -> Outcome<'_> {
        match self {
            Program::Constant(value) => Ok(value.borrowed()),
            Program::Column(column) => Ok(column.get(at.row)),
            Program::Slot(slot) => (at.slots)(*slot),
            Program::Apply(operator, operands) => apply(operator, operands, at),
        }
    }

    /// `None` when it turns on a missing value.
    pub fn truth(&self, at: At) -> Result<Option<bool>, Fault> {
        Ok(sql::number(&self.run(at)?)?.map(|number| number != 0.0))
    }

    /// Like [`Self::truth`], where SQL would take a missing value for false.
    pub fn decide(&self, at: At) -> Result<bool, Fault> {
        self.truth(at)?.ok_or_else(undecided)
    }
}

pub fn undecided() -> Fault {
    Fault::Undefined("a condition is neither true nor false, as it turns on a missing value".into())
}

fn apply<'a>(operator: &Operator, operands: &'a [Program], at: At) -> Outcome<'a> {
    let operand = |index: usize| operands[index].run(at);
    let all = || operands.iter().map(|operand| operand.run(at));
    let logical = |truth: Option<bool>| truth.map_or(Value::Null, Value::from);
    Ok(match operator {
        Operator::Arithmetic(operation) => operation.apply(&operand(0)?, &operand(1)?)?,
        Operator::Compare(comparison) => logical(compare(*comparison, &operand(0)?, &operand(1)?)?),
        Operator::Is => {
            let (left, right) = (operand(0)?, operand(1)?);
            compare(Comparison::Equal, &left, &right)?
                .unwrap_or(left.is_null() && right.is_null())
                .into()
        }
        Operator::IsNull => operand(0)?.is_null().into(),
        Operator::In => {
            let sought = operand(0)?;
            // Every candidate is compared, so that one of the wrong type is never overlooked.
            let matches =
                all().skip(1).map(|candidate| compare(Comparison::Equal, &sought, &candidate?));
            logical(settle(true, matches.collect::<Result<Vec<_>, _>>()?.into_iter().map(Ok))?)
        }
        Operator::Between => {
            let value = operand(0)?;
            let above = compare(Comparison::AtLeast, &value, &operand(1)?)?;
            let below = compare(Comparison::AtMost, &value, &operand(2)?)?;
            logical(settle(false, [Ok(above), Ok(below)].into_iter())?)
        }
        Operator::And => logical(settle(false, operands.iter().map(|side| side.truth(at)))?),
        Operator::Or => logical(settle(true, operands.iter().map(|side| side.truth(at)))?),
        Operator::Not => logical(operands[0].truth(at)?.map(|truth| !truth)),
        Operator::Case => choose(operands, at, |condition| condition.decide(at))?,
        Operator::CaseOf => {
            let subject = operand(0)?;
            let matches = |candidate: &Program| {
                compare(Comparison::Equal, &subject, &candidate.run(at)?)?.ok_or_else(undecided)
            };
            choose(&operands[1..], at, matches)?
        }
        Operator::Coalesce => {
            all().find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))?
        }
        Operator::NullIf => {
            let value = operand(0)?;
            if compare(Comparison::Equal, &value, &operand(1)?)? == Some(true) {
                Value::Null
            } else {
                value
            }
        }
        Operator::Least => extreme(Comparison::Less, all())?,
        Operator::Greatest => extreme(Comparison::Greater, all())?,
        Operator::Cast(to) => to.apply(operand(0)?)?,
        Operator::Function(function) => {
            let call = |arguments: &[Value]| match arguments.iter().any(Value::is_null) {
                true => Ok(Value::Null),
                false => (function.call)(arguments, at.notes)
                    .map_err(|fault| fault.within(function.name)),
            };
            match operands.len() {
                1 => call(&[operand(0)?])?,
                _ => call(&all().collect::<Result<Vec<_>, _>>()?)?,
            }
        }
        Operator::Sqlite { sql, parameters, .. } => {
            let admitted = all()
                .enumerate()
                .map(|(index, value)| parameters[index.min(parameters.len() - 1)].admit(value?));
            query::call_builtin(sql, admitted.collect::<Result<_, _>>()?)?
        }
    })
}

/// Three-valued `or` when `decisive` is true, and `and` when it is false.
fn settle(
    decisive: bool,
    sides: impl Iterator<Item = Result<Option<bool>, Fault>>,
) -> Result<Option<bool>, Fault> {
    let mut verdict = Some(!decisive);
    for side in sides {
        match side? {
            Some(truth) if truth == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => verdict = None,
        }
    }
    Ok(verdict)
}

/// `arms` holds tests and results in turn, then the `else`.
fn choose<'a>(
    arms: &'a [Program],
    at: At,
    holds: impl Fn(&Program) -> Result<bool, Fault>,
) -> Outcome<'a> {
    for arm in arms.chunks_exact(2) {
        if holds(&arm[0])? {
            return arm[1].run(at);
        }
    }
    arms[arms.len() - 1].run(at)
}

fn extreme<'a>(beats: Comparison, mut values: impl Iterator<Item = Outcome<'a>>) -> Outcome<'a> {
    let first = values.next().unwrap_or(Ok(Value::Null))?;
    values.try_fold(first, |best, value| {
        let value = value?;
        Ok(compare(beats, &value, &best)?
            .map_or(Value::Null, |wins| if wins { value } else { best }))
    })
}

#[inline]
fn compare(comparison: Comparison, left: &Value, right: &Value) -> Result<Option<bool>, Fault> {
    use Value::*;
    let order = match (left, right) {
        (Null, _) | (_, Null) => return Ok(None),
        (Integer(_) | Real(_), Integer(_) | Real(_)) | (Text(_), Text(_)) => left.order(right),
        (Vector(_), Vector(_)) if matches!(comparison, Comparison::Equal | Comparison::Unequal) => {
            left.order(right)
        }
        _ => return Err(misuse(format!("{} is compared with {}", left.kind(), right.kind()))),
    };
    Ok(Some(holds(comparison, order)))
}

pub fn holds(comparison: Comparison, order: Ordering) -> bool {
    match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::Unequal => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::AtMost => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::AtLeast => order.is_ge(),
    }
}
