//! What a figure may be: a fact, or a comparison of two, on some scale. Its value and its SQL.

use super::fact::{Fact, Stat};
use super::frame::{Frame, MeasureKind};
use super::scope::Scope;
use super::two_groups::{self, Test};
use retally_base::value::Scalar;
use retally_sql::{self as sql, Expression, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// Its place among the frames.
    pub frame: usize,
    pub quantity: Quantity,
    /// What the quantity is multiplied by.
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    pub fact: Fact,
    pub versus: Option<Versus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Versus {
    pub op: Op,
    pub other: Fact,
    /// Whether many figures are held against this one fact, which then gets a claim of its own.
    pub is_baseline: bool,
}

/// How a fact `a` is compared with another, `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// `a - b`
    Minus,
    /// `b - a`
    Short,
    /// `a / b`
    Ratio,
    /// `b / a`
    Speedup,
    /// `a / b - 1`
    Gain,
    /// `1 - a / b`
    Drop,
    /// The two are groups.
    Test(Test),
}

/// What the entry around a hole has settled already.
#[derive(Clone, Copy, Default)]
pub struct Wording<'a> {
    /// A bit for each dimension that its `where` or `by` fixes.
    pub given: u64,
    /// Whether the measure is the `value` of a stacked table.
    pub is_stacked: bool,
    /// The name of the baseline's claim.
    pub baseline: Option<&'a str>,
}

impl Op {
    pub const ARITHMETIC: [Op; 6] =
        [Op::Minus, Op::Short, Op::Ratio, Op::Speedup, Op::Gain, Op::Drop];
    /// Those, less the ones that another gives with its two values exchanged.
    pub const ONE_WAY: [Op; 4] = [Op::Minus, Op::Ratio, Op::Gain, Op::Drop];

    pub fn all() -> impl Iterator<Item = Op> {
        Self::ARITHMETIC.into_iter().chain(Test::ALL.map(Op::Test))
    }

    /// The ways to compare two facts, with the tests if they are of two groups.
    pub fn between(a: &Fact, b: &Fact) -> impl Iterator<Item = Op> + use<> {
        let are_groups = (a.measure, a.stat) == (b.measure, b.stat)
            && a.stat != Stat::Only
            && a.scope.lone_difference(&b.scope).is_some();
        let tests = Test::ALL.into_iter().filter(move |_| are_groups).map(Op::Test);
        Self::ONE_WAY.into_iter().chain(tests)
    }

    /// NaN for a test, which needs more than the two values.
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Op::Minus => a - b,
            Op::Short => b - a,
            Op::Ratio => a / b,
            Op::Speedup => b / a,
            Op::Gain => a / b - 1.0,
            Op::Drop => 1.0 - a / b,
            Op::Test(_) => f64::NAN,
        }
    }

    pub fn is_test(self) -> bool {
        matches!(self, Op::Test(_))
    }
}

impl From<Fact> for Quantity {
    fn from(fact: Fact) -> Self {
        Self { fact, versus: None }
    }
}

impl Quantity {
    /// The rows within which all of it is computed.
    pub fn scope(&self) -> Scope {
        match self.versus {
            Some(it) if !it.is_baseline => self.fact.scope.shared_with(&it.other.scope),
            _ => self.fact.scope,
        }
    }

    pub fn facts(&self) -> impl Iterator<Item = Fact> {
        [self.fact].into_iter().chain(self.versus.map(|versus| versus.other))
    }

    pub fn value(&self, frame: &Frame) -> Option<f64> {
        let Some(Versus { op, other, .. }) = self.versus else { return frame.value(&self.fact) };
        let (a, b) = (frame.value(&self.fact)?, frame.value(&other)?);
        let value = match op {
            Op::Test(test) => two_groups::value(frame, test, [self.fact, other])?,
            _ => op.of(a, b),
        };
        value.is_finite().then_some(value)
    }

    /// Whether it meets missing values, so that its entry needs `missing = "drop"`.
    pub fn meets_missing(&self, frame: &Frame) -> bool {
        let members = |fact| frame.pool(&fact).map_or(vec![fact], |pool| pool.members.clone());
        self.facts().flat_map(members).any(|fact| {
            let mut measures = [fact.measure].into_iter().chain(fact.stat.partner());
            measures.any(|it| frame.measure(it).has_missing)
                || fact.scope.levels().iter().any(|level| frame.dim(level.dim).has_missing)
        })
    }

    pub fn sql(&self, frame: &Frame, wording: Wording) -> String {
        let a = fact_sql(frame, &self.fact, wording);
        let Some(Versus { op, other, .. }) = self.versus else { return a };
        let b = match wording.baseline {
            Some(claim) => format!(":{claim}"),
            None => fact_sql(frame, &other, wording),
        };
        let (a, b) = (operand(&a), operand(&b));
        match op {
            Op::Minus => format!("{a} - {b}"),
            Op::Short => format!("{b} - {a}"),
            Op::Ratio => format!("{a} / {b}"),
            Op::Speedup => format!("{b} / {a}"),
            Op::Gain => format!("{a} / {b} - 1"),
            Op::Drop => format!("1 - {a} / {b}"),
            Op::Test(test) => two_groups::sql(frame, test, [self.fact, other], wording),
        }
    }
}

impl Term {
    pub fn value(&self, frames: &[Frame]) -> Option<f64> {
        Some(self.quantity.value(&frames[self.frame])? * self.scale)
    }

    pub fn sql(&self, frames: &[Frame], wording: Wording) -> String {
        let sql = self.quantity.sql(&frames[self.frame], wording);
        match self.scale {
            1.0 => sql,
            -1.0 => format!("-{}", operand(&sql)),
            scale if scale > 1.0 => format!("{scale} * {}", operand(&sql)),
            scale => format!("{} / {}", operand(&sql), (1.0 / scale).round()),
        }
    }
}

pub(super) fn measure_sql<'a>(frame: &'a Frame, measure: u16, wording: Wording) -> &'a str {
    let measure = frame.measure(measure);
    if wording.is_stacked && measure.is_numeric() { "value" } else { &measure.sql }
}

pub(super) fn fact_sql(frame: &Frame, fact: &Fact, wording: Wording) -> String {
    if let Some(pool) = frame.pool(fact) {
        let members = pool.members.iter().map(|it| operand(&fact_sql(frame, it, wording)));
        let sum = members.collect::<Vec<_>>().join(" + ");
        return if pool.is_sum { sum } else { format!("({sum}) / {}", pool.members.len()) };
    }
    let filter = filter(&frame.conditions(&fact.scope.within(!wording.given)));
    let (measure, x) = (frame.measure(fact.measure), measure_sql(frame, fact.measure, wording));
    let partner = fact.stat.partner().map_or("", |partner| &frame.measure(partner).sql);
    match (fact.stat, &measure.kind) {
        (_, MeasureKind::Metric(_)) => format!("{x}{filter}"),
        (Stat::Only, _) if filter.is_empty() => x.into(),
        (Stat::Count, _) if !measure.has_missing && !wording.is_stacked => {
            format!("count(*){filter}")
        }
        (stat, _) => stat.sql(x, partner, &filter),
    }
}

pub(super) fn filter(conditions: &[String]) -> String {
    match conditions {
        [] => String::new(),
        all => format!(" filter (where {})", all.join(" and ")),
    }
}

fn operand(sql: &str) -> String {
    grouped(sql, |c| "+-*/".contains(c))
}

/// In brackets, if it has an operator outside all brackets and quotes.
pub fn grouped(sql: &str, is_sign: fn(char) -> bool) -> String {
    let (mut depth, mut quote) = (0, None);
    let is_operator = |c: char| {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            (None, _) if is_sign(c) => return depth == 0,
            _ => {}
        }
        false
    };
    if sql.contains(is_operator) { format!("({sql})") } else { sql.into() }
}

impl Frame {
    /// The SQL for each level of a scope.
    pub fn conditions(&self, scope: &Scope) -> Vec<String> {
        let levels = scope.levels().iter();
        levels.map(|&level| condition(&self.dim(level.dim).name, self.level(level))).collect()
    }
}

/// `column = value`, in SQL.
pub fn condition(column: &str, value: &Scalar) -> String {
    comparison(column, "=", value)
}

pub fn comparison(column: &str, sign: &str, value: &Scalar) -> String {
    match value {
        Scalar::Text(text) => format!("{} {sign} {}", identifier(column), sql::literal(text)),
        number => format!("{} {sign} {number}", identifier(column)),
    }
}

/// Bare, if SQL would read it back as that column.
pub fn identifier(name: &str) -> String {
    let reads_back = |sql: &str| {
        let mut columns = Expression::parse(sql).map(|parsed| parsed.node).into_iter();
        columns.any(|node| {
            matches!(&node, Node::Aggregate(_)) && node.columns().eq([sql::key(name).as_str()])
        })
    };
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    // These are fine in an expression, and not in a query's list of columns.
    let is_keyword = ["group", "order", "from", "table", "index", "select", "where", "limit"]
        .iter()
        .any(|keyword| keyword.eq_ignore_ascii_case(name));
    match is_word && !is_keyword && reads_back(&format!("avg({name} = 1)")) {
        true => name.into(),
        false => sql::quoted(name),
    }
}
