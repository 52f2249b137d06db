//! A claim's SQL as a checked tree, and its split into aggregates and an outer formula.

use std::fmt;

use retally_base::value::Value;

use crate::function::{Aggregate, PerRow, Trait, Yields};
use crate::names::{literal, quoted};
use crate::operators::{Arithmetic, Cast, Comparison, Parameter};

/// A checked expression. It prints in one canonical form, so equal text means an equal definition.
#[derive(Clone, PartialEq)]
pub enum Node {
    Literal(Value<'static>),
    Boolean(bool),
    /// A column, by its [`key`](crate::key).
    Column(String),
    /// `:name`, another claim's value.
    Claim(String),
    Apply(Operator, Vec<Node>),
    Aggregate(Box<Call>),
    /// In a split formula, the value of the aggregate with this index.
    Slot(usize),
}

/// A call of an aggregate.
#[derive(Clone, PartialEq)]
pub struct Call {
    pub function: &'static Aggregate,
    pub arguments: Vec<Node>,
    pub filter: Option<Node>,
}

/// What a [`Node::Apply`] does with its operands.
#[derive(Clone, PartialEq)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Compare(Comparison),
    /// Equality under which a missing value equals itself.
    Is,
    IsNull,
    /// `is true` or `is false`. A missing value is neither.
    IsTruth(bool),
    /// Whether the first operand equals one of the others.
    In,
    Between,
    And,
    Or,
    Not,
    /// Conditions and results in turn, then the `else`.
    Case,
    /// An operand, then candidates and results in turn, then the `else`.
    CaseOf,
    Coalesce,
    NullIf,
    Least,
    Greatest,
    Cast(Cast),
    Function(&'static PerRow),
    /// SQL over `?1`, `?2`, … that SQLite evaluates.
    Sqlite {
        sql: String,
        parameters: &'static [Parameter],
        traits: &'static [Trait],
    },
}

/// `avg(a) - avg(b)` as the calls `avg(a)`, `avg(b)` and the formula `?0 - ?1`.
#[derive(Clone, Debug)]
pub struct Split {
    pub formula: Node,
    /// Each distinct aggregate, once.
    pub calls: Vec<Call>,
}

impl Node {
    /// Takes the aggregates out, and leaves the formula that combines them.
    pub fn split(&self) -> Split {
        let (mut formula, mut calls) = (self.clone(), Vec::new());
        formula.extract_calls(&mut calls, &mut Vec::new());
        Split { formula, calls }
    }

    fn extract_calls(&mut self, calls: &mut Vec<Call>, spellings: &mut Vec<String>) {
        match self {
            Node::Aggregate(call) => {
                let spelling = call.to_string();
                let known = spellings.iter().position(|other| *other == spelling);
                *self = Node::Slot(known.unwrap_or_else(|| {
                    calls.push((**call).clone());
                    spellings.push(spelling);
                    calls.len() - 1
                }));
            }
            Node::Apply(_, operands) => {
                operands.iter_mut().for_each(|operand| operand.extract_calls(calls, spellings));
            }
            _ => {}
        }
    }

    /// What is left of `100 * x` or `x / 60` without its positive constant, and the factor that
    /// this stood for.
    pub fn unscaled(&self) -> (&Node, f64) {
        let constant = |node: &Node| match node {
            Node::Literal(value) => value.number().filter(|it| it.is_normal() && *it > 0.0),
            _ => None,
        };
        let scaled = match self {
            Node::Apply(Operator::Arithmetic(operator), pair) => match (operator, &pair[..]) {
                (Arithmetic::Multiply, [a, b]) => {
                    constant(a).map(|it| (b, it)).or_else(|| constant(b).map(|it| (a, it)))
                }
                (Arithmetic::Divide, [a, b]) => constant(b).map(|it| (a, 1.0 / it)),
                _ => None,
            },
            _ => None,
        };
        scaled.unwrap_or((self, 1.0))
    }

    /// This node and all under it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            match node {
                Node::Apply(_, operands) => pending.extend(operands.iter().rev()),
                Node::Aggregate(call) => pending.extend(call.nodes().rev()),
                _ => {}
            }
            Some(node)
        })
    }

    /// The key of each column that it reads, once for each use.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.walk()
            .filter_map(|node| if let Node::Column(name) = node { Some(&**name) } else { None })
    }

    /// The name of each claim that it uses as `:name`.
    pub fn claims(&self) -> impl Iterator<Item = &str> {
        self.walk()
            .filter_map(|node| if let Node::Claim(name) = node { Some(&**name) } else { None })
    }

    /// Its aggregates.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.walk()
            .filter_map(|node| if let Node::Aggregate(call) = node { Some(&**call) } else { None })
    }

    /// Adds the columns that must not be missing: all but those that `is` or `coalesce` provide for.
    pub fn required_columns<'a>(&'a self, found: &mut Vec<&'a str>) {
        match self {
            Node::Column(name) => found.push(name),
            Node::Apply(Operator::IsTruth(_), _) => {}
            Node::Apply(operator, operands) => {
                let tolerant =
                    matches!(operator, Operator::Is | Operator::IsNull | Operator::Coalesce);
                let checked = operands.iter().filter(|operand| !(tolerant && operand.is_column()));
                checked.for_each(|operand| operand.required_columns(found));
            }
            _ => {}
        }
    }

    /// The columns that are used as labels: tested for equality, or told apart by an aggregate.
    pub fn label_columns(&self) -> impl Iterator<Item = &str> {
        let labels = self.walk().flat_map(|node| match node {
            Node::Apply(Operator::Compare(comparison), operands) if comparison.tests_equality() => {
                &operands[..]
            }
            Node::Apply(Operator::Is | Operator::In | Operator::NullIf, operands) => operands,
            Node::Apply(Operator::CaseOf, operands) => &operands[..1],
            Node::Aggregate(call) if call.function.has(Trait::TakesLabels) => call.data(),
            _ => &[],
        });
        labels.filter_map(|node| if let Node::Column(name) = node { Some(&**name) } else { None })
    }

    /// Whether this is a bare column.
    pub fn is_column(&self) -> bool {
        matches!(self, Node::Column(_))
    }

    /// Whether the result reads as true or false, given which claims do.
    pub fn is_boolean(&self, claim_is_boolean: &dyn Fn(&str) -> bool) -> bool {
        use Operator::*;
        let boolean = |node: &Node| node.is_boolean(claim_is_boolean);
        match self {
            Node::Boolean(_) => true,
            Node::Claim(name) => claim_is_boolean(name),
            Node::Apply(
                Compare(_) | Is | IsNull | IsTruth(_) | In | Between | And | Or | Not,
                _,
            ) => true,
            Node::Apply(Function(function), _) => function.has(Trait::GivesTruth),
            Node::Apply(Sqlite { traits, .. }, _) => traits.contains(&Trait::GivesTruth),
            Node::Apply(Case, operands) => operands.chunks(2).filter_map(<[_]>::last).all(boolean),
            _ => false,
        }
    }
}

impl Call {
    /// The arguments, then the filter.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.arguments.iter().chain(&self.filter)
    }

    /// Whether this is `count(x)` or `count(distinct x)`, which are meant to skip missing values.
    pub fn counts(&self) -> bool {
        self.function.has(Trait::Counts)
    }

    /// The arguments that vary by row.
    pub fn data(&self) -> &[Node] {
        &self.arguments[..self.function.data.min(self.arguments.len())]
    }

    /// What kind of quantity the result is.
    pub fn yields(&self) -> Yields {
        self.function.yields()
    }
}

fn write_call(out: &mut fmt::Formatter<'_>, name: &str, operands: &[Node]) -> fmt::Result {
    write!(out, "{name}(")?;
    for (index, operand) in operands.iter().enumerate() {
        write!(out, "{}{operand}", if index == 0 { "" } else { ", " })?;
    }
    out.write_str(")")
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_call(out, self.function.name, &self.arguments)?;
        self.filter.iter().try_for_each(|filter| write!(out, " filter {filter}"))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Node::Literal(Value::Integer(integer)) => write!(out, "{integer}"),
            Node::Literal(Value::Real(real)) => write!(out, "{real:e}"),
            Node::Literal(Value::Text(text)) => out.write_str(&literal(text)),
            Node::Literal(Value::Null | Value::Vector(_)) => out.write_str("null"),
            Node::Boolean(truth) => write!(out, "{truth}"),
            Node::Column(name) => out.write_str(&quoted(name)),
            Node::Claim(name) => write!(out, ":{name}"),
            Node::Aggregate(call) => write!(out, "({call})"),
            Node::Slot(index) => write!(out, "?{index}"),
            Node::Apply(operator, operands) => write_call(out, operator.name(), operands),
        }
    }
}

impl Operator {
    fn name(&self) -> &str {
        match self {
            Operator::Function(function) => function.name,
            Operator::Sqlite { sql, .. } => sql,
            Operator::Arithmetic(Arithmetic::Add) => "Add",
            Operator::Arithmetic(Arithmetic::Subtract) => "Subtract",
            Operator::Arithmetic(Arithmetic::Multiply) => "Multiply",
            Operator::Arithmetic(Arithmetic::Divide) => "Divide",
            Operator::Arithmetic(Arithmetic::Remainder) => "Remainder",
            Operator::Compare(Comparison::Equal) => "Equal",
            Operator::Compare(Comparison::Unequal) => "Unequal",
            Operator::Compare(Comparison::Less) => "Less",
            Operator::Compare(Comparison::AtMost) => "AtMost",
            Operator::Compare(Comparison::Greater) => "Greater",
            Operator::Compare(Comparison::AtLeast) => "AtLeast",
            Operator::Cast(Cast::Integer) => "AsInteger",
            Operator::Cast(Cast::Real) => "AsReal",
            Operator::Cast(Cast::Numeric) => "AsNumeric",
            Operator::Cast(Cast::Text) => "AsText",
            Operator::IsTruth(true) => "IsTrue",
            Operator::IsTruth(false) => "IsFalse",
            Operator::Is => "Is",
            Operator::IsNull => "IsNull",
            Operator::In => "In",
            Operator::Between => "Between",
            Operator::And => "And",
            Operator::Or => "Or",
            Operator::Not => "Not",
            Operator::Case => "Case",
            Operator::CaseOf => "CaseOf",
            Operator::Coalesce => "Coalesce",
            Operator::NullIf => "NullIf",
            Operator::Least => "Least",
            Operator::Greatest => "Greatest",
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
