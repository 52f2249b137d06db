//! Translates a whole query: its `union`s and the like, and its `limit`.

use sqlparser::ast::{
    self, Expr, LimitClause, OrderByExpr, OrderByKind, SelectItem, SetExpr, SetOperator,
    SetQuantifier,
};

use super::frame::Frame;
use super::objection::Objection;
use super::sort::{Outputs, position};
use super::subquery::rows_of;
use super::term::{Profile, Term, excerpt, list, replace};
use super::translator::{OutputColumn, ResultSet, Translated, Translator, either};
use crate::mistake::Mistake;
use crate::names::{key, quoted};
use crate::syntax;

impl Translator<'_> {
    /// Translates a query in place.
    pub fn query(&mut self, query: &mut ast::Query) -> Translated<ResultSet> {
        let outer_tables = self.common_tables.len();
        let of_common = match &mut query.with {
            Some(with) => self.common(&mut with.cte_tables)?,
            None => Objection::NONE,
        };
        let order = match query.order_by.as_mut().map(|order| &mut order.kind) {
            Some(OrderByKind::Expressions(keys)) => &mut keys[..],
            _ => &mut [],
        };
        let mut relation = match &mut *query.body {
            SetExpr::Select(select) => self.select(select, order, query.limit_clause.is_some())?,
            body => self.sorted_compound(body, order)?,
        };
        self.common_tables.truncate(outer_tables);
        if let Some(clause) = &mut query.limit_clause {
            let (limit, offset) = match clause {
                LimitClause::LimitOffset { limit, offset, .. } => {
                    (limit.as_mut(), offset.as_mut().map(|offset| &mut offset.value))
                }
                LimitClause::OffsetCommaLimit { limit, offset } => (Some(limit), Some(offset)),
            };
            relation.has_at_most_one_row |= limit.as_deref().and_then(position) == Some(0);
            let bounds = self.constants(limit.into_iter().chain(offset))?;
            relation.objection = Objection::first(
                bounds.into_iter().map(|it| it.objection).chain([relation.objection]),
            );
        }
        relation.objection = of_common.or(relation.objection);
        if let Some(with) = &query.with {
            relation.objection = relation.objection.map(|sql| format!("({with} select {sql})"));
        }
        self.spend(&query.to_string(), &relation.objection)?;
        Ok(relation)
    }

    /// Translates in place expressions that have no `from`.
    fn constants<'e>(
        &mut self,
        exprs: impl Iterator<Item = &'e mut Expr>,
    ) -> Translated<Vec<Term>> {
        self.frames.push(Frame::default());
        let terms =
            exprs.map(|expr| self.value(expr).inspect(|term| replace(expr, &term.sql))).collect();
        self.frames.pop();
        terms
    }

    /// A body that is not one `select`. Its `order by` can only refer to its columns.
    fn sorted_compound(
        &mut self,
        body: &mut SetExpr,
        order: &mut [OrderByExpr],
    ) -> Translated<ResultSet> {
        let spellings = spellings(body);
        let mut relation = self.compound(body)?;
        let (rows, terms) = rows_of(&body.to_string(), &relation);
        let named = |expr: &Expr| {
            let spelling = key(&syntax::column_name(expr).unwrap_or_else(|| expr.to_string()));
            (relation.columns.iter().position(|column| key(&column.name) == spelling)).or_else(
                || spellings.iter().find(|(_, known)| *known == spelling).map(|(index, _)| *index),
            )
        };
        for key in order.iter() {
            let (bare, _) = syntax::without_collation(&key.expr);
            if position(bare).or_else(|| named(bare)).is_none() {
                let message = format!("`{}` is not a column of the result", excerpt(bare));
                return Err(Mistake::new(message).hint("sort by a column's name or position"));
            }
        }
        self.frames.push(Frame::default());
        let sorted = self.sort_keys(order, Some(Outputs { terms: &terms, named: &named }))?;
        self.frames.pop();
        let demands = sorted.demands.iter().map(|demand| demand.over_rows(&rows));
        relation.objection = Objection::first(
            [relation.objection, sorted.each_row.in_any(&rows)].into_iter().chain(demands),
        );
        Ok(relation)
    }

    fn compound(&mut self, body: &mut SetExpr) -> Translated<ResultSet> {
        match body {
            SetExpr::Select(select) => self.select(select, &mut [], false),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => {
                let (mut columns, mut objections) = (Vec::new(), Vec::new());
                for row in &mut values.rows {
                    let terms = self.constants(row.content.iter_mut())?;
                    let column = |(index, term): (usize, &Term)| OutputColumn {
                        name: format!("column{}", index + 1),
                        profile: term.profile.clone(),
                    };
                    columns = either(terms.iter().enumerate().map(column).collect(), &columns);
                    objections.extend(terms.into_iter().map(|term| term.objection));
                }
                Ok(ResultSet {
                    columns,
                    objection: Objection::first(objections),
                    has_at_most_one_row: false,
                })
            }
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let keeps_all = *op == SetOperator::Union && *set_quantifier == SetQuantifier::All;
                let sides = [self.compound(left)?, self.compound(right)?];
                let of_matching = match keeps_all {
                    true => Objection::NONE,
                    false => self.matched(*op, [left.to_string(), right.to_string()], &sides)?,
                };
                if *op != SetOperator::Union {
                    collate_columns(left, &sides)?;
                }
                let [left, right] = sides;
                Ok(ResultSet {
                    columns: either(left.columns, &right.columns),
                    objection: Objection::first([left.objection, right.objection, of_matching]),
                    has_at_most_one_row: false,
                })
            }
            _ => Err(syntax::unsupported(body)),
        }
    }

    /// The objections to `union`, `intersect` and `except`, which look for equal rows.
    fn matched(
        &mut self,
        op: SetOperator,
        sql: [String; 2],
        sides: &[ResultSet; 2],
    ) -> Translated<Objection> {
        let [(left_rows, left), (right_rows, right)] =
            [0, 1].map(|side| rows_of(&sql[side], &sides[side]));
        let mut objections = Vec::new();
        for (left, right) in left.iter().zip(&right) {
            objections.extend(match op {
                // A label such as 'mean' may stand among numbers, since it can equal none of them.
                SetOperator::Union => {
                    let both = Term { profile: Profile::any_of([left, right]), ..left.clone() };
                    let rows = rows_of(&sql.join(" union all "), &sides[0]).0;
                    self.must_group(&both).map(|demand| demand.over_rows(&rows))
                }
                _ => Some(self.unmatchable(
                    [(left, Some(&left_rows)), (right, Some(&right_rows))],
                    &left.text,
                )),
            });
        }
        let objection = Objection::first(objections);
        self.spend(&sql[0], &objection)?;
        Ok(objection)
    }
}

/// Gives the left side of `intersect` or `except` the collations that its columns need.
fn collate_columns(left: &mut SetExpr, sides: &[ResultSet; 2]) -> Translated<()> {
    let (rows, mut terms) = rows_of(&left.to_string(), &sides[0]);
    let mut is_needed = false;
    for ((term, own), other) in terms.iter_mut().zip(&sides[0].columns).zip(&sides[1].columns) {
        let collation = term.profile.collation(&other.profile);
        is_needed |= collation.is_some();
        term.collate(collation);
        term.sql += &format!(" as {}", quoted(&own.name));
    }
    if is_needed {
        let mut select = syntax::parse("select 1", |parser| parser.parse_select())?;
        let rest = Expr::Identifier(ast::Ident::new(format!("{} {}", list(&terms), rows.0)));
        select.projection = vec![SelectItem::UnnamedExpr(rest)];
        *left = SetExpr::Select(Box::new(select));
    }
    Ok(())
}

/// Each way in which a compound's `select`s spell or name a column, with that column's index.
fn spellings(body: &SetExpr) -> Vec<(usize, String)> {
    match body {
        SetExpr::SetOperation { left, right, .. } => [spellings(left), spellings(right)].concat(),
        SetExpr::Select(select) => {
            let spelled =
                |expr: &Expr| syntax::column_name(expr).unwrap_or_else(|| expr.to_string());
            let names = select.projection.iter().map_while(|item| match item {
                SelectItem::UnnamedExpr(expr) => Some(vec![spelled(expr)]),
                SelectItem::ExprWithAlias { expr, alias } => {
                    Some(vec![syntax::name(alias), spelled(expr)])
                }
                _ => None,
            });
            let indexed = |(index, names): (usize, Vec<String>)| {
                names.into_iter().map(move |name| (index, key(&name)))
            };
            names.enumerate().flat_map(indexed).collect()
        }
        _ => Vec::new(),
    }
}
