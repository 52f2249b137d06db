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

/// What a statistic measures. Each `usize` is the index of a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatisticKind {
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
    pub kind: StatisticKind,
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
            StatisticKind::Rows | StatisticKind::Count(_) | StatisticKind::Share(_) => (None, None),
            StatisticKind::Distinct(field)
            | StatisticKind::Of(_, field)
            | StatisticKind::GroupGap(_, field, ..) => (Some(field), None),
            StatisticKind::Pearson(a, b)
            | StatisticKind::Spearman(a, b)
            | StatisticKind::Auc(a, b)
            | StatisticKind::ColumnGap(a, b) => (Some(a), Some(b)),
        };
        first.into_iter().chain(second)
    }

    /// The groups that it is about.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        let (first, second) = match self.kind {
            StatisticKind::Count(level) | StatisticKind::Share(level) => (Some(level), None),
            StatisticKind::GroupGap(.., a, b) => (Some(a), Some(b)),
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
            StatisticKind::Rows => "count(*)".into(),
            StatisticKind::Count(level) => format!("sum({})", level.sql(data)),
            StatisticKind::Share(level) => format!("avg({})", level.sql(data)),
            StatisticKind::Distinct(field) => format!("count(distinct {})", column(field)),
            StatisticKind::Of(summary, field) => {
                format!("{}({})", summary.function(), column(field))
            }
            StatisticKind::Pearson(a, b) => format!("pearson({}, {})", column(a), column(b)),
            StatisticKind::Spearman(a, b) => format!("spearman({}, {})", column(a), column(b)),
            StatisticKind::Auc(label, score) => {
                format!("roc_auc({}, {})", column(label), column(score))
            }
            StatisticKind::ColumnGap(a, b) => format!("avg({}) - avg({})", column(a), column(b)),
            StatisticKind::GroupGap(summary, field, a, b) => {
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
            StatisticKind::Rows | StatisticKind::Count(_) => "count",
            StatisticKind::Share(_) => "share",
            StatisticKind::Distinct(_) => "distinct",
            StatisticKind::Of(Summary::Mean, _) => "mean",
            StatisticKind::Of(summary, _) => summary.function(),
            StatisticKind::Pearson(..) | StatisticKind::Spearman(..) => "correlation",
            StatisticKind::Auc(..) => "auc",
            StatisticKind::ColumnGap(..) | StatisticKind::GroupGap(..) => "gap",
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
