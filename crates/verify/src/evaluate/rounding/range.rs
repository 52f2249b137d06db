//! Interval arithmetic on a claim's expressions. True is `[1, 1]`, and undecided `[0, 1]`.

use std::sync::Arc;

use super::Rounded;
use retally_base::column::Column;
use retally_base::value::Value;
use retally_sql::function::{Notes, PerRow, Trait};
use retally_sql::program::{Program, RowContext};
use retally_sql::{Arithmetic, Cast, Comparison, Node, Operator};

pub type Range = [f64; 2];
/// Why there is no sound range. It completes "the rounding cannot be bounded, as …".
pub type Unbounded = String;

pub enum Ranged {
    /// Untouched by rounding.
    Exact(Program),
    /// With half a unit of its last decimal.
    Column(Arc<Column>, f64),
    Claim(Range),
    Slot(usize),
    Apply(Operator, Vec<Ranged>),
}

impl Ranged {
    pub fn new(node: &Node, rounded: &Rounded) -> Result<Self, Unbounded> {
        let unusable = |_| "a column cannot be read".to_string();
        let has_slot = node.walk().any(|node| matches!(node, Node::Slot(_)));
        Ok(match node {
            Node::Slot(slot) => Ranged::Slot(*slot),
            Node::Column(key) if rounded.reaches(node) => Ranged::Column(
                rounded.scope.column(key).map_err(unusable)?,
                rounded.columns[key.as_str()],
            ),
            Node::Claim(name) if rounded.reaches(node) => {
                Ranged::Claim(rounded.claims[name.as_str()].clone()?)
            }
            Node::Apply(operator, operands)
                if has_slot || rounded.reaches(node) && !matches!(operator, Operator::IsNull) =>
            {
                let operands = operands.iter().map(|operand| Ranged::new(operand, rounded));
                Ranged::Apply(operator.clone(), operands.collect::<Result<_, _>>()?)
            }
            _ => Ranged::Exact(rounded.scope.program(node).map_err(unusable)?),
        })
    }

    pub fn at(&self, row: u32, slots: &[Range]) -> Result<Range, Unbounded> {
        let range = match self {
            Ranged::Exact(program) => program
                .run(RowContext::row(row, &Notes::default()))
                .ok()
                .and_then(|value| value.number())
                .map(|exact| [exact; 2]),
            Ranged::Column(column, half) => {
                column.get(row as usize).number().map(|cell| [cell - half, cell + half])
            }
            Ranged::Claim(range) => Some(*range),
            Ranged::Slot(slot) => Some(slots[*slot]),
            Ranged::Apply(Operator::Case, arms) => Some(case(arms, row, slots)?),
            Ranged::Apply(Operator::Coalesce, operands) => {
                let is_missing = |operand: &Ranged| match operand {
                    Ranged::Column(column, _) => column.is_missing(row as usize),
                    _ => false,
                };
                operands
                    .iter()
                    .find(|operand| !is_missing(operand))
                    .map(|operand| operand.at(row, slots))
                    .transpose()?
            }
            Ranged::Apply(operator, operands) => {
                let operands = operands.iter().map(|operand| operand.at(row, slots));
                apply(operator, &operands.collect::<Result<Vec<_>, _>>()?)
            }
        };
        let finite = range.filter(|range| range.iter().all(|end| end.is_finite()));
        finite.ok_or_else(|| {
            "the expression is not bounded over all that the rounded values could have been".into()
        })
    }
}

pub fn truth([low, high]: Range) -> Option<bool> {
    match (low, high) {
        (0.0, 0.0) => Some(false),
        _ => (low > 0.0 || high < 0.0).then_some(true),
    }
}

fn logical(truth: Option<bool>) -> Range {
    truth.map_or([0.0, 1.0], |truth| [f64::from(truth); 2])
}

fn hull(ends: impl IntoIterator<Item = f64>) -> Range {
    ends.into_iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], end| [low.min(end), high.max(end)])
}

fn case(arms: &[Ranged], row: u32, slots: &[Range]) -> Result<Range, Unbounded> {
    let [condition, result, rest @ ..] = arms else { return arms[0].at(row, slots) };
    match truth(condition.at(row, slots)?) {
        Some(true) => result.at(row, slots),
        Some(false) => case(rest, row, slots),
        None => Ok(hull([result.at(row, slots)?, case(rest, row, slots)?].concat())),
    }
}

fn apply(operator: &Operator, operands: &[Range]) -> Option<Range> {
    let ends = |pick: fn(f64, f64) -> f64, ranges: &mut dyn Iterator<Item = Range>| {
        ranges.reduce(|a, b| [pick(a[0], b[0]), pick(a[1], b[1])])
    };
    let mut truths = operands.iter().map(|operand| logical(truth(*operand)));
    match (operator, operands) {
        (Operator::Arithmetic(Arithmetic::Remainder), _) => None,
        (Operator::Arithmetic(Arithmetic::Divide), [_, divisor])
            if truth(*divisor) != Some(true) =>
        {
            None
        }
        (Operator::Arithmetic(operation), _) => {
            corners(operands, |corner| operation.apply(&corner[0], &corner[1]).ok())
        }
        (Operator::Compare(comparison), [left, right]) => Some(compare(*comparison, *left, *right)),
        (Operator::Between, [value, low, high]) => apply(
            &Operator::And,
            &[
                compare(Comparison::AtLeast, *value, *low),
                compare(Comparison::AtMost, *value, *high),
            ],
        ),
        (Operator::Not, [operand]) => Some(logical(truth(*operand).map(|truth| !truth))),
        (Operator::IsTruth(wanted), [operand]) => {
            Some(logical(truth(*operand).map(|it| it == *wanted)))
        }
        (Operator::And, _) => ends(f64::min, &mut truths),
        (Operator::Or, _) => ends(f64::max, &mut truths),
        (Operator::Least, _) => ends(f64::min, &mut operands.iter().copied()),
        (Operator::Greatest, _) => ends(f64::max, &mut operands.iter().copied()),
        (Operator::Cast(Cast::Real | Cast::Numeric), [operand]) => Some(*operand),
        (Operator::Function(function), _) => function_range(function, operands),
        (Operator::Sqlite { sql, traits, .. }, [_, digits @ ..])
            if traits.contains(&Trait::Rounds) && digits.iter().all(|[low, high]| low == high) =>
        {
            corners(operands, |corner| retally_sql::query::call_builtin(sql, corner.to_vec()).ok())
        }
        _ => None,
    }
}

fn function_range(function: &PerRow, operands: &[Range]) -> Option<Range> {
    let at_corners = || corners(operands, |corner| (function.call)(corner, &Notes::default()).ok());
    let with_zero = |[low, high]: Range, range: Range| {
        if low < 0.0 && 0.0 < high { hull([0.0, range[0], range[1]]) } else { range }
    };
    match operands {
        _ if operands.iter().all(|[low, high]| low == high) => at_corners(),
        [operand] if function.has(Trait::Magnitude) => Some(with_zero(*operand, at_corners()?)),
        [base, [low, high]]
            if function.has(Trait::Power) && (base[0] > 0.0 || low == high && *low > 0.0) =>
        {
            Some(with_zero(*base, at_corners()?))
        }
        _ if function.has(Trait::Monotone) => at_corners(),
        _ => None,
    }
}

/// The range of a function whose extremes lie where each operand is at an end.
fn corners(
    operands: &[Range],
    function: impl Fn(&[Value]) -> Option<Value<'static>>,
) -> Option<Range> {
    let count =
        if operands.iter().all(|[low, high]| low == high) { 1 } else { 1usize << operands.len() };
    let at = |corner: usize| {
        let ends = operands
            .iter()
            .enumerate()
            .map(|(index, range)| Value::Real(range[corner >> index.min(31) & 1]));
        function(&ends.collect::<Vec<_>>())?.number()
    };
    Some(hull((0..count).map(at).collect::<Option<Vec<_>>>()?))
}

fn compare(comparison: Comparison, left: Range, right: Range) -> Range {
    use std::cmp::Ordering::*;
    let possible = [
        (Less, left[0] < right[1]),
        (Equal, left[0] <= right[1] && right[0] <= left[1]),
        (Greater, left[1] > right[0]),
    ];
    hull(
        possible
            .into_iter()
            .filter(|(_, can)| *can)
            .map(|(order, _)| f64::from(comparison.holds(order))),
    )
}
