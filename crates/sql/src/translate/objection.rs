//! The pieces that an audit is built from.

use crate::checks::Probe;
use crate::kinds::Kinds;
use crate::names::literal;

/// SQL that gives an error message if a query's answer is in doubt, and NULL if it is not.
/// It is empty where the kinds of the data rule that out, and then costs nothing.
#[derive(Clone, Default)]
pub struct Objection(Option<String>);

impl Objection {
    pub const NONE: Self = Self(None);

    pub fn new(sql: String) -> Self {
        Self(Some(sql))
    }

    /// The first of these that has a message.
    pub fn first(objections: impl IntoIterator<Item = Self>) -> Self {
        /// Fewer than any SQLite function may take.
        const AT_ONCE: usize = 100;
        let mut parts: Vec<String> = objections.into_iter().filter_map(|it| it.0).collect();
        parts.dedup();
        while parts.len() > 1 {
            let join = |chunk: &[String]| format!("coalesce({}, null)", chunk.join(", "));
            parts = parts.chunks(AT_ONCE).map(join).collect();
        }
        Self(parts.pop())
    }

    pub fn or(self, later: Self) -> Self {
        Self::first([self, later])
    }

    pub fn sql(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn map(self, wrap: impl FnOnce(String) -> String) -> Self {
        Self(self.0.map(wrap))
    }

    /// The objection, looked at only where the condition is true.
    pub fn when(self, condition: &str) -> Self {
        self.map(|sql| format!("case when {condition} then {sql} end"))
    }

    /// The objection of the first row that has one.
    pub fn in_any(self, rows: &RowSet) -> Self {
        self.map(|sql| {
            format!("(select {VALUE} from {} where {VALUE} is not null limit 1)", rows.values(&sql))
        })
    }
}

/// The name of the column of [`RowSet::values`].
pub const VALUE: &str = "\" value\"";

/// Some rows, as all of a `select` that follows its first column.
#[derive(Clone)]
pub struct RowSet(pub String);

impl RowSet {
    /// The rows of a whole query, whose columns are [`Self::column`].
    pub fn of_query(sql: &str, width: usize) -> Self {
        let columns = Vec::from_iter((0..width).map(Self::column)).join(", ");
        Self(format!("from (with \" rows\"({columns}) as ({sql}) select * from \" rows\")"))
    }

    pub fn column(index: usize) -> String {
        format!("\" {index}\"")
    }

    /// A table of this value in each row. The `offset` keeps SQLite from merging it into the
    /// query around it, which could compute the value for rows that a later condition rejects.
    pub fn values(&self, value: &str) -> String {
        format!("(select {value} as {VALUE} {} limit -1 offset 0)", self.0)
    }

    /// SQL for the [`Kinds`] that this value has in these rows, within those that are `possible`.
    pub fn kinds(&self, value: &str, possible: Kinds) -> String {
        format!(
            "((select {}({VALUE}) from {}) & {})",
            Probe::ColumnSurvey,
            self.values(value),
            possible.0
        )
    }
}

/// An objection that no single row is to blame for. `cause` is SQL for what is wrong, or for
/// NULL if nothing is.
pub fn blame_all(text: &str, cause: &str) -> Objection {
    Objection::new(format!("{}({cause}, {}, null, null)", Probe::Blame, literal(text)))
}
