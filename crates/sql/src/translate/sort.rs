//! Translates `order by`, in a query, a window or an aggregate.

use sqlparser::ast::{self, Expr, OrderByExpr, UnaryOperator};

use super::demand::Demand;
use super::objection::{Objection, RowSet, VALUE, blame_all};
use super::term::{Term, replace};
use super::translator::{Translated, Translator};
use crate::checks::Probe;
use crate::kinds::Kinds;
use crate::names::literal;
use crate::syntax;

/// What an `order by` needs of the rows that it sorts.
#[derive(Default)]
pub struct Sorted {
    pub each_row: Objection,
    pub demands: Vec<Demand>,
    pub keys: Vec<Term>,
}

/// The result columns that a query's own `order by` can refer to.
pub struct Outputs<'o> {
    pub terms: &'o [Term],
    /// Finds the column that a key names, if it names one.
    pub named: &'o dyn Fn(&Expr) -> Option<usize>,
}

impl Translator<'_> {
    /// Translates the keys in place.
    pub fn sort_keys(
        &mut self,
        keys: &mut [OrderByExpr],
        outputs: Option<Outputs>,
    ) -> Translated<Sorted> {
        let mut sorted = Sorted::default();
        for key in keys {
            let (bare, collate) = syntax::without_collation(&key.expr);
            let output = outputs.as_ref().and_then(|outputs| {
                let index = position(bare).or_else(|| (outputs.named)(bare))?;
                Some((index, outputs.terms.get(index)?))
            });
            let (mut sql, term) = match (output, collate) {
                (None, _) => self.value(&key.expr).map(|term| (term.sql.clone(), term))?,
                (Some((index, term)), None) => ((index + 1).to_string(), term.clone()),
                (Some((index, term)), Some(collation)) => {
                    let mut term = term.clone();
                    term.profile.kinds = term.kinds().without(Kinds::READINGS | Kinds::DECOMPOSED);
                    (format!("{} collate {collation}", index + 1), term)
                }
            };
            if let Some(collation) = term.profile.collation(&term.profile) {
                sql += &format!(" collate {collation}");
            }
            replace(&mut key.expr, &sql);

            // `nulls last` says where missing values go, and so does `order by x is null, x`.
            let tests = ["is null", "is not null"].map(|test| format!("({} {test})", term.sql));
            let is_placed = key.options.nulls_first.is_some()
                || sorted.keys.iter().any(|earlier| tests.contains(&earlier.sql));
            if !is_placed && term.may_be_missing() && self.inputs.query.drop_missing {
                key.options.nulls_first = Some(false);
            }
            let unplaced = if is_placed { Objection::NONE } else { self.if_missing(&term) };
            sorted.demands.extend(self.must_sort(&term));
            sorted.each_row = Objection::first([sorted.each_row, term.objection.clone(), unplaced]);
            sorted.keys.push(term);
        }
        Ok(sorted)
    }
}

/// The index of the result column that an integer in `order by` or `group by` stands for.
pub fn position(expr: &Expr) -> Option<usize> {
    match syntax::unnested(expr) {
        Expr::UnaryOp { op: UnaryOperator::Plus, expr } => position(expr),
        Expr::Value(literal) => match &literal.value {
            ast::Value::Number(digits, _) => {
                digits.replace('_', "").parse::<usize>().ok()?.checked_sub(1)
            }
            _ => None,
        },
        _ => None,
    }
}

/// An objection if `select distinct` merges rows that differ in a sort key. SQLite would sort by
/// any one of them, and so let chance decide what a `limit` keeps.
pub fn merges_sort_keys(columns: &[Term], keys: &[Term], rows: &RowSet) -> Objection {
    const SEVERAL: &str = "the sort key has several values among rows that `distinct` merges; use \
        `group by`, and sort by an aggregate";
    let is_apart = |key: &&Term| columns.iter().all(|column| column.sql != key.sql);
    Objection::first(keys.iter().filter(is_apart).map(|key| {
        let named = columns
            .iter()
            .enumerate()
            .map(|(index, it)| format!(", {} as {}", it.sql, RowSet::column(index)));
        let values = RowSet(format!("{} {}", named.collect::<String>(), rows.0)).values(&key.sql);
        let groups = Vec::from_iter((0..columns.len()).map(RowSet::column)).join(", ");
        let varies = format!(
            "exists (select 1 from {values} group by {groups} having {}({VALUE}))",
            Probe::Varies
        );
        blame_all(&key.text, &literal(SEVERAL)).when(&varies)
    }))
}
