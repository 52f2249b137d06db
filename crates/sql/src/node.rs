//! A claim's SQL as a checked tree, and its split into aggregates and an outer formula.

use std::fmt;

use super::{Parameter, quoted};
use crate::function::{Aggregate, PerRow};
use retally_base::value::Value;

/// Prints in one canonical form, so equal text means an equal definition.
#[derive(Clone)]
pub enum Node {
    Literal(Value<'static>),
    Boolean(bool),
    /// By its lookup key.
    Column(String),
    Claim(String),
    Apply(Operator, Vec<Node>),
    Aggregate(Box<Call>),
    /// In a split formula, the value of the aggregate with this index.
    Slot(usize),
}

#[derive(Clone)]
pub struct Call {
    pub function: &'static Aggregate,
    pub arguments: Vec<Node>,
    pub filter: Option<Node>,
}

#[derive(Clone)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Compare(Comparison),
    /// Equality under which a missing value equals itself.
    Is,
    IsNull,
    /// The first operand against the rest.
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
        boolean: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Integer,
    Real,
    Numeric,
    Text,
}

/// `avg(a) - avg(b)` as the calls `avg(a)`, `avg(b)` and the formula `?0 - ?1`.
#[derive(Clone, Debug)]
pub struct Split {
    pub formula: Node,
    /// Each distinct aggregate, once.
    pub calls: Vec<Call>,
}

impl Node {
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

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.walk()
            .filter_map(|node| if let Node::Column(name) = node { Some(&**name) } else { None })
    }

    pub fn claims(&self) -> impl Iterator<Item = &str> {
        self.walk()
            .filter_map(|node| if let Node::Claim(name) = node { Some(&**name) } else { None })
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.walk()
            .filter_map(|node| if let Node::Aggregate(call) = node { Some(&**call) } else { None })
    }

    /// The columns that may not be missing: all but those directly under a test for that.
    pub fn required_columns<'a>(&'a self, found: &mut Vec<&'a str>) {
        match self {
            Node::Column(name) => found.push(name),
            Node::Apply(operator, operands) => {
                let tolerant = matches!(operator, Operator::IsNull | Operator::Coalesce);
                let checked = operands.iter().filter(|operand| !(tolerant && operand.is_column()));
                checked.for_each(|operand| operand.required_columns(found));
            }
            _ => {}
        }
    }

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
            Node::Apply(Compare(_) | Is | IsNull | In | Between | And | Or | Not, _) => true,
            Node::Apply(Sqlite { boolean, .. }, _) => *boolean,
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

    /// `count(x)` and `count(distinct x)` exist to pass over missing values.
    pub fn counts(&self) -> bool {
        matches!(self.function.name, "count" | "count_distinct")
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
            Node::Literal(value) => write!(out, "{value:?}"),
            Node::Boolean(truth) => write!(out, "{truth}"),
            Node::Column(name) => out.write_str(&quoted(name)),
            Node::Claim(name) => write!(out, ":{name}"),
            Node::Aggregate(call) => write!(out, "({call})"),
            Node::Slot(index) => write!(out, "?{index}"),
            Node::Apply(operator, operands) => write_call(out, &operator.name(), operands),
        }
    }
}

impl Operator {
    fn name(&self) -> String {
        match self {
            Operator::Arithmetic(operation) => format!("{operation:?}"),
            Operator::Compare(comparison) => format!("{comparison:?}"),
            Operator::Cast(to) => format!("As{to:?}"),
            Operator::Function(function) => function.name.into(),
            Operator::Sqlite { sql, .. } => format!("[{sql}]"),
            Operator::Is => "Is".into(),
            Operator::IsNull => "IsNull".into(),
            Operator::In => "In".into(),
            Operator::Between => "Between".into(),
            Operator::And => "And".into(),
            Operator::Or => "Or".into(),
            Operator::Not => "Not".into(),
            Operator::Case => "Case".into(),
            Operator::CaseOf => "CaseOf".into(),
            Operator::Coalesce => "Coalesce".into(),
            Operator::NullIf => "NullIf".into(),
            Operator::Least => "Least".into(),
            Operator::Greatest => "Greatest".into(),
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
