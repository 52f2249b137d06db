//! Finds a `select`'s aggregates, and holds its other columns to one value in each group.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr, Visit, Visitor};

use super::objection::blame_all;
use super::scope::Meaning;
use super::term::{Form, Term};
use super::translator::{Translated, Translator};
use crate::checks::Probe;
use crate::names::literal;
use crate::resolve::aggregate_call;

const VARIES: &str = "it is neither grouped nor aggregated, and has several values in one group; \
    add it to `group by`, or put it under an aggregate";

impl Translator<'_> {
    /// Translates what has a value in each row, such as an aggregate's arguments.
    pub fn per_row<T>(
        &mut self,
        translate: impl FnOnce(&mut Self) -> Translated<T>,
    ) -> Translated<T> {
        let was_per_group = std::mem::replace(&mut self.frame_mut().is_per_group, false);
        let translated = translate(self)?;
        self.frame_mut().is_per_group = was_per_group;
        Ok(translated)
    }

    pub fn has_aggregate_or_window(&self, expr: &Expr) -> bool {
        let is_one = |expr: &Expr| {
            aggregate_call(expr).is_some()
                || matches!(expr, Expr::Function(call) if call.over.is_some())
        };
        any_outside_subqueries(expr, |expr| match self.meaning(expr) {
            Meaning::Alias(frame, aliased) if frame + 1 == self.frames.len() => {
                any_outside_subqueries(&aliased, is_one)
            }
            _ => is_one(expr),
        })
    }

    /// A per-row term that stands for its whole group. SQLite would take any row's value.
    pub fn one_per_group(&self, mut term: Term) -> Term {
        let grouping = &self.frame().grouping;
        let key_columns = || {
            let columns = grouping.keys.iter().filter(|key| key.form == Form::Column);
            columns.flat_map(|key| self.own_reads(key))
        };
        let is_grouped = grouping.keys.iter().any(|key| key.sql == term.sql)
            || self.own_reads(&term).all(|read| key_columns().any(|key| key.sql == read.sql));
        if is_grouped {
            return term;
        }
        // With no `group by` there is one group, even of no rows.
        term.profile = term.profile.or_missing(grouping.keys.is_empty());
        if !grouping.picks_a_row {
            let varies = format!("{}({})", Probe::Varies, term.sql);
            term.objection =
                blame_all(&term.text, &literal(VARIES)).when(&varies).or(term.objection);
        }
        term
    }
}

/// Whether `test` is true of an expression in this part of a query. Subqueries are passed over.
pub fn any_outside_subqueries(part: &impl Visit, test: impl FnMut(&Expr) -> bool) -> bool {
    struct Search<Test> {
        test: Test,
        subqueries: usize,
    }

    impl<Test: FnMut(&Expr) -> bool> Visitor for Search<Test> {
        type Break = ();

        fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
            self.subqueries += 1;
            ControlFlow::Continue(())
        }

        fn post_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
            self.subqueries -= 1;
            ControlFlow::Continue(())
        }

        fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
            match self.subqueries == 0 && (self.test)(expr) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        }
    }

    part.visit(&mut Search { test, subqueries: 0 }).is_break()
}
