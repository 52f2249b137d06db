//! The simple statistics that are searched, and the SQL of each.

use super::dataset::Dataset;
use retally_base::value::Scalar;
use retally_sql::{self as sql, Expression, Node};

/// One value of a grouping column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Level {
    pub field: usize,
    pub code: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Summary {
    Sum,
    Mean,
    Median,
    Deviation,
    Min,
    Max,
}

/// A `usize` is a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Rows,
    Count(Level),
    Share(Level),
    Distinct(usize),
    Of(Summary, usize),
    Pearson(usize, usize),
    Spearman(usize, usize),
    /// Of a label and a score.
    Auc(usize, usize),
    /// The mean of one column less that of another.
    ColumnGap(usize, usize),
    /// A column's summary in one group less that in another.
    GroupGap(Summary, usize, Level, Level),
}

pub struct Statistic {
    pub kind: Kind,
    /// `None` for the whole table.
    pub within: Option<Level>,
    pub value: f64,
}

impl Summary {
    fn function(self) -> &'static str {
        match self {
            Summary::Sum => "sum",
            Summary::Mean => "avg",
            Summary::Median => "median",
            Summary::Deviation => "stddev",
            Summary::Min => "min",
            Summary::Max => "max",
        }
    }
}

impl Statistic {
    /// The columns that it measures.
    pub fn measures(&self) -> impl Iterator<Item = usize> {
        let (first, second) = match self.kind {
            Kind::Rows | Kind::Count(_) | Kind::Share(_) => (None, None),
            Kind::Distinct(field) | Kind::Of(_, field) | Kind::GroupGap(_, field, ..) => {
                (Some(field), None)
            }
            Kind::Pearson(a, b)
            | Kind::Spearman(a, b)
            | Kind::Auc(a, b)
            | Kind::ColumnGap(a, b) => (Some(a), Some(b)),
        };
        first.into_iter().chain(second)
    }

    /// The groups that it is about.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        let (first, second) = match self.kind {
            Kind::Count(level) | Kind::Share(level) => (Some(level), None),
            Kind::GroupGap(.., a, b) => (Some(a), Some(b)),
            _ => (None, None),
        };
        self.within.into_iter().chain(first).chain(second)
    }

    pub fn drops_missing(&self, data: &Dataset) -> bool {
        self.measures()
            .chain(self.levels().map(|level| level.field))
            .any(|field| data.fields[field].has_missing)
    }

    pub fn sql(&self, data: &Dataset) -> String {
        let column = |field: usize| identifier(&data.fields[field].name);
        match self.kind {
            Kind::Rows => "count(*)".into(),
            Kind::Count(level) => format!("sum({})", level.sql(data)),
            Kind::Share(level) => format!("avg({})", level.sql(data)),
            Kind::Distinct(field) => format!("count(distinct {})", column(field)),
            Kind::Of(summary, field) => format!("{}({})", summary.function(), column(field)),
            Kind::Pearson(a, b) => format!("pearson({}, {})", column(a), column(b)),
            Kind::Spearman(a, b) => format!("spearman({}, {})", column(a), column(b)),
            Kind::Auc(label, score) => format!("roc_auc({}, {})", column(label), column(score)),
            Kind::ColumnGap(a, b) => format!("avg({}) - avg({})", column(a), column(b)),
            Kind::GroupGap(summary, field, a, b) => {
                let within = |level: Level| {
                    format!(
                        "{}({}) filter (where {})",
                        summary.function(),
                        column(field),
                        level.sql(data)
                    )
                };
                format!("{} - {}", within(a), within(b))
            }
        }
    }

    /// Words for a claim's name.
    pub fn name(&self, data: &Dataset) -> String {
        let head = match self.kind {
            Kind::Rows | Kind::Count(_) => "count",
            Kind::Share(_) => "share",
            Kind::Distinct(_) => "distinct",
            Kind::Of(Summary::Mean, _) => "mean",
            Kind::Of(summary, _) => summary.function(),
            Kind::Pearson(..) | Kind::Spearman(..) => "correlation",
            Kind::Auc(..) => "auc",
            Kind::ColumnGap(..) | Kind::GroupGap(..) => "gap",
        };
        let level = |Level { field, code }| match &data.fields[field].levels[code] {
            Scalar::Text(text) => text.clone(),
            number => format!("{} {number}", data.fields[field].name),
        };
        let parts = self
            .measures()
            .map(|field| data.fields[field].name.clone())
            .chain(self.levels().map(level));
        parts.fold(head.into(), |name, part| format!("{name} {part}"))
    }
}

impl Level {
    pub fn sql(self, data: &Dataset) -> String {
        let field = &data.fields[self.field];
        match &field.levels[self.code] {
            Scalar::Text(text) => {
                format!("{} = '{}'", identifier(&field.name), text.replace('\'', "''"))
            }
            number => format!("{} = {number}", identifier(&field.name)),
        }
    }
}

/// Bare, if SQL would read it back as that column.
fn identifier(name: &str) -> String {
    let reads_back = |sql: &str| {
        let mut columns = Expression::parse(sql).map(|parsed| parsed.node).into_iter();
        columns.any(|node| {
            matches!(&node, Node::Aggregate(_)) && node.columns().eq([sql::key(name).as_str()])
        })
    };
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word && reads_back(&format!("avg({name} = 1)")) { name.into() } else { sql::quoted(name) }
}
