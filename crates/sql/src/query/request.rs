//! What goes into a query, and what comes out.

use retally_base::error::Error;
use retally_base::limits::Budget;
use retally_base::table::Table;
use retally_base::value::Scalar;

use crate::mistake::Mistake;
use crate::statement::Query;

/// A query with all that it reads, and its limits.
pub struct Request<'a> {
    /// What messages call the query, as in "table `cohort`".
    pub label: &'a str,
    /// Whether a hint may list the columns. If a private file has no header, they are cells.
    pub may_list_columns: bool,
    pub query: &'a Query,
    /// Each of the query's `tables`, by the name that it uses.
    pub tables: Vec<(&'a str, &'a Table)>,
    /// Each of the query's `claims`.
    pub claims: Vec<(&'a str, &'a Scalar)>,
    pub budget: &'a Budget,
    /// For the query, and as many again for its audit.
    pub max_steps: u64,
}

/// The result of a query.
pub struct Answer {
    pub table: Table,
    pub notes: Vec<String>,
    /// Roughly what the table holds in memory.
    pub bytes: u64,
}

/// Why a query has no result.
#[derive(Debug)]
pub enum QueryError {
    /// The query is wrong whatever the rows are.
    Invalid(Mistake),
    /// These rows give it no answer, or more than one.
    Data(String),
    /// It is past a limit, which ends the run.
    Limit(Error),
}
