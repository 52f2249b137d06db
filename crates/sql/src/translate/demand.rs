//! What sorting or grouping needs of all the values of an expression together.

use super::objection::{Objection, RowSet, blame_all};
use super::term::Term;
use crate::checks::Probe;
use crate::kinds::Kinds;

/// A test of all the values of a term together, such as that they have one order.
pub struct Demand {
    probe: Probe,
    pub sql: String,
    text: String,
    possible: Kinds,
}

impl Demand {
    pub fn new(probe: Probe, term: &Term) -> Self {
        Self { probe, sql: term.sql.clone(), text: term.text.clone(), possible: term.kinds() }
    }

    pub fn over_rows(&self, rows: &RowSet) -> Objection {
        self.on(&rows.kinds(&self.sql, self.possible))
    }

    /// As an aggregate of the current group. `filter` is a whole clause, or empty.
    pub fn over_group(&self, filter: &str) -> Objection {
        self.on(&format!("{}({}) {filter} & {}", Probe::ColumnSurvey, self.sql, self.possible.0))
    }

    fn on(&self, kinds: &str) -> Objection {
        blame_all(&self.text, &format!("{}({kinds})", self.probe))
    }
}
