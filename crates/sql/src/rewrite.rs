//! Checks a query's tree, notes what it reads, and makes SQLite's silent conversions strict.

use std::convert::Infallible;
use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArgExpr, Ident, InTarget, JoinConstraint, JoinOperator,
    ObjectName, SelectItem, SetExpr, TableFactor, UnaryOperator as Unary, VisitorMut,
};

use super::builtin::{self, Function};
use super::syntax::{self, take, unsupported};
use super::{Arithmetic, Check, Comparison, Mistake, Operator, Parameter, Query, key, lower};

#[derive(Default)]
pub struct Rewriter {
    facts: Query,
    mistakes: Vec<Mistake>,
    /// The common tables of each enclosing query.
    scopes: Vec<Vec<String>>,
}

type Flow = ControlFlow<Infallible>;
const ONWARD: Flow = ControlFlow::Continue(());

impl VisitorMut for Rewriter {
    type Break = Infallible;

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> Flow {
        let common = || query.with.iter().flat_map(|with| &with.cte_tables);
        self.scopes.push(common().map(|table| key(&syntax::name(&table.alias.name))).collect());
        self.facts.compares_rows |= common().any(|table| !table.alias.columns.is_empty())
            || matches!(*query.body, SetExpr::SetOperation { .. });
        self.facts.relates_rows |= self.scopes.len() > 1 || query.body.as_select().is_none();
        ONWARD
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> Flow {
        self.scopes.pop();
        ONWARD
    }

    fn pre_visit_select(&mut self, select: &mut ast::Select) -> Flow {
        self.facts.relates_rows |= select.distinct.is_some()
            || select.from.iter().map(|from| 1 + from.joins.len()).sum::<usize>() > 1
            || !matches!(&select.group_by, ast::GroupByExpr::Expressions(keys, _) if keys.is_empty());
        for item in &mut select.projection {
            match item {
                SelectItem::UnnamedExpr(Expr::Identifier(_) | Expr::CompoundIdentifier(_)) => {}
                // SQLite names a column by its text, which is about to change.
                SelectItem::UnnamedExpr(expr) => {
                    *item = SelectItem::ExprWithAlias {
                        alias: quoted(&expr.to_string()),
                        expr: take(expr),
                    };
                }
                SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..) => {
                    self.facts.reads_all = true;
                    self.facts.compares_rows |= select.distinct.is_some();
                }
                _ => {}
            }
        }
        select
            .from
            .iter()
            .flat_map(|from| &from.joins)
            .for_each(|join| self.join(&join.join_operator));
        ONWARD
    }

    fn post_visit_select(&mut self, select: &mut ast::Select) -> Flow {
        select.selection.iter_mut().chain(&mut select.having).for_each(condition);
        ONWARD
    }

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> Flow {
        let checked = self.table(factor);
        self.mistakes.extend(checked.err());
        ONWARD
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> Flow {
        self.mistakes.extend(syntax::unambiguous(expr).err());
        ONWARD
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> Flow {
        let checked = self.expression(expr);
        self.mistakes.extend(checked.err());
        ONWARD
    }
}

impl Rewriter {
    pub fn finish(self) -> Result<Query, Vec<Mistake>> {
        if self.mistakes.is_empty() { Ok(self.facts) } else { Err(self.mistakes) }
    }

    fn join(&mut self, operator: &JoinOperator) {
        use JoinOperator::*;
        let (Join(how) | Inner(how) | Left(how) | LeftOuter(how) | Right(how) | RightOuter(how)
        | FullOuter(how) | CrossJoin(how)) = operator
        else {
            return;
        };
        match how {
            JoinConstraint::Using(columns) => {
                let keys = || columns.iter().map(|column| key(&dotted(column)));
                self.facts.names.extend(keys());
                self.facts.join_keys.extend(keys());
            }
            JoinConstraint::Natural => {
                (self.facts.reads_all, self.facts.compares_rows) = (true, true)
            }
            _ => {}
        }
    }

    fn table(&mut self, factor: &mut TableFactor) -> Result<(), Mistake> {
        match factor {
            TableFactor::Table { name, args: None, alias, .. } => {
                if let Some(claim) = self.relation(name) {
                    let named = ast::TableAlias {
                        explicit: true,
                        name: claim,
                        columns: Vec::new(),
                        at: None,
                    };
                    alias.get_or_insert(named);
                }
            }
            TableFactor::Table { name, args: Some(list), .. } => {
                let checks: &[Check] = match key(&dotted(name)).as_str() {
                    "generate_series" => &[Check::Whole, Check::Whole, Check::Step],
                    "json_each" | "json_tree" => &[Check::Argument(Parameter::Json)],
                    _ => {
                        let unknown = Mistake::new(format!("there is no table function `{name}`"));
                        let hint = "choose from `generate_series`, `json_each`, `json_tree`";
                        return Err(unknown.hint(hint).at(name.to_string()));
                    }
                };
                plain_arguments(&mut list.args)
                    .zip(checks)
                    .for_each(|(argument, check)| wrap(argument, *check));
            }
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } => {}
            _ => return Err(unsupported(factor)),
        }
        Ok(())
    }

    /// Notes a table that is read. `claims.NAME` becomes one name, and gives back `NAME`.
    fn relation(&mut self, name: &mut ObjectName) -> Option<Ident> {
        let written = dotted(name);
        let is_common = self.scopes.iter().flatten().any(|common| *common == key(&written));
        if !is_common && !self.facts.tables.iter().any(|known| key(known) == key(&written)) {
            self.facts.tables.push(written.clone());
        }
        let last = name.0.last().filter(|_| name.0.len() > 1)?.as_ident()?.clone();
        *name = ObjectName::from(vec![quoted(&written)]);
        Some(last)
    }

    /// Operands are already rewritten. Whatever is not a name or a call leaves in parentheses.
    fn expression(&mut self, expr: &mut Expr) -> Result<(), Mistake> {
        match expr {
            Expr::Identifier(column) => {
                self.facts.names.insert(key(&syntax::name(column)));
                return builtin::not_a_clock(column);
            }
            Expr::CompoundIdentifier(parts) => {
                if parts.len() == 3 && key(&parts[0].value) == "claims" {
                    parts.remove(0);
                }
                self.facts.names.extend(column_key(expr));
                return Ok(());
            }
            Expr::Value(literal) => return self.literal(&literal.value),
            Expr::Function(call) => {
                let (_, has_distinct) = syntax::arguments(call)?;
                self.facts.relates_rows |= has_distinct || call.over.is_some();
                return function(call);
            }
            Expr::Tuple(_) | Expr::Subquery(_) => return Ok(()),
            Expr::Nested(inner) => {
                *expr = take(inner);
                return Ok(());
            }
            Expr::Cast { kind: ast::CastKind::Cast, expr: inner, data_type, format: None } => {
                *expr = call(Check::Cast(builtin::cast(data_type)?), vec![take(inner)]);
                return Ok(());
            }
            Expr::UnaryOp { op: Unary::Minus, expr: inner } if !is_number(inner) => {
                let zero = Expr::value(ast::Value::Number("0".into(), false));
                *expr = call(Check::Arithmetic(Arithmetic::Subtract), vec![zero, take(inner)]);
                return Ok(());
            }
            Expr::BinaryOp { left, op, right } => {
                match lower::binary(op).ok_or_else(|| unsupported(op).at(op.to_string()))? {
                    Operator::Arithmetic(operation) => {
                        *expr = call(Check::Arithmetic(operation), vec![take(left), take(right)]);
                        return Ok(());
                    }
                    Operator::Compare(comparison) => self.comparison(comparison, left, right),
                    Operator::And | Operator::Or => {
                        [left, right].into_iter().for_each(|side| condition(side))
                    }
                    Operator::Sqlite { parameters, .. } => {
                        [left, right].into_iter().for_each(|side| argument(side, parameters[0]));
                    }
                    _ => {}
                }
            }
            Expr::UnaryOp { op: Unary::Minus | Unary::Plus, .. } => {}
            Expr::UnaryOp { op: Unary::Not | Unary::BitwiseNot, expr: operand }
            | Expr::IsTrue(operand)
            | Expr::IsNotTrue(operand)
            | Expr::IsFalse(operand)
            | Expr::IsNotFalse(operand) => condition(operand),
            Expr::Case { operand: None, conditions, .. } => {
                conditions.iter_mut().for_each(|arm| condition(&mut arm.condition));
            }
            Expr::Between { expr: operand, low, .. } => beside_literal(operand, low),
            Expr::In { expr: operand, target: InTarget::List(list), .. } => {
                list.iter().take(1).for_each(|first| beside_literal(operand, first));
            }
            Expr::In { target: InTarget::Table { name, args: None }, .. } => {
                self.relation(name);
                (self.facts.reads_all, self.facts.compares_rows) = (true, true);
            }
            Expr::In { target: InTarget::Subquery(_), .. }
            | Expr::Case { .. }
            | Expr::Collate { .. }
            | Expr::Exists { .. }
            | Expr::Like { any: false, .. }
            | Expr::IsNull(_)
            | Expr::IsNotNull(_)
            | Expr::IsDistinctFrom(..)
            | Expr::IsNotDistinctFrom(..) => {}
            _ => return Err(unsupported(expr)),
        }
        *expr = Expr::Nested(Box::new(take(expr)));
        Ok(())
    }

    fn literal(&mut self, value: &ast::Value) -> Result<(), Mistake> {
        match value {
            ast::Value::Number(digits, false) => drop(lower::number(digits)?),
            ast::Value::Placeholder(name) => {
                self.facts.claims.push(syntax::claim_name(name)?.into())
            }
            // To SQLite, `true` and `false` are columns wherever there are such.
            ast::Value::Boolean(truth) => drop(self.facts.names.insert(truth.to_string())),
            ast::Value::SingleQuotedString(_) | ast::Value::Null => {}
            _ => return Err(unsupported(value)),
        }
        Ok(())
    }

    /// A function around both sides would make a join quadratic, so only literals are watched.
    fn comparison(&mut self, comparison: Comparison, left: &mut Expr, right: &mut Expr) {
        beside_literal(left, right);
        beside_literal(right, left);
        if comparison == Comparison::Equal && self.scopes.len() > 1 {
            self.facts.lookup_keys.extend(column_key(left).into_iter().chain(column_key(right)));
        }
    }
}

fn function(call: &mut ast::Function) -> Result<(), Mistake> {
    let name = call.name.to_string().to_ascii_lowercase();
    let function = builtin::resolve(&call.name.to_string(), syntax::arguments(call)?.0.len())?;
    call.filter.iter_mut().for_each(|filter| condition(filter));
    let ast::FunctionArguments::List(list) = &mut call.args else { return Ok(()) };
    let count = list.args.len();
    for (index, expr) in plain_arguments(&mut list.args).enumerate() {
        match (&function, name.as_str()) {
            (Function::Builtin(_, parameters), _) => {
                argument(expr, parameters[index.min(parameters.len() - 1)])
            }
            (Function::Choice(_), "if" | "iif") if index % 2 == 0 && index + 1 < count => {
                condition(expr)
            }
            (Function::Aggregate(_), "min" | "max") => wrap(expr, Check::Extreme),
            (_, "sum" | "avg" | "total") => wrap(expr, Check::Summand),
            (_, "group_concat" | "string_agg") => argument(expr, Parameter::Plain),
            (_, "json_group_array" | "json_group_object") => argument(expr, Parameter::Json),
            _ => {}
        }
    }
    Ok(())
}

fn argument(expr: &mut Expr, parameter: Parameter) {
    // A check between two JSON functions would turn the inner one's result into a string.
    let is_json = match &*expr {
        Expr::Function(inner) => key(&inner.name.to_string()).starts_with("json"),
        Expr::Nested(inner) => {
            matches!(**inner, Expr::BinaryOp { op: ast::BinaryOperator::Arrow, .. })
        }
        _ => false,
    };
    if !(is_json && parameter == Parameter::Json) {
        wrap(expr, Check::Argument(parameter));
    }
}

/// SQLite takes text for false. An operator's result, which is in parentheses, is left to SQLite.
fn condition(expr: &mut Expr) {
    if !matches!(expr, Expr::Nested(_)) {
        wrap(expr, Check::Argument(Parameter::Number));
    }
}

fn beside_literal(operand: &mut Expr, other: &Expr) {
    match other {
        _ if column_key(operand).is_none() => {}
        _ if is_number(other) => wrap(operand, Check::BesideNumber),
        Expr::Value(literal) if matches!(literal.value, ast::Value::SingleQuotedString(_)) => {
            wrap(operand, Check::BesideText);
        }
        _ => {}
    }
}

fn is_number(expr: &Expr) -> bool {
    matches!(expr, Expr::Value(literal) if matches!(literal.value, ast::Value::Number(..)))
}

fn column_key(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Identifier(column) => Some(key(&syntax::name(column))),
        Expr::CompoundIdentifier(parts) => Some(key(&syntax::name(parts.last()?))),
        _ => None,
    }
}

fn dotted(name: &ObjectName) -> String {
    let parts: Vec<_> =
        name.0.iter().filter_map(|part| part.as_ident()).map(syntax::name).collect();
    parts.join(".")
}

fn quoted(name: &str) -> Ident {
    Ident::new(super::quoted(name))
}

fn plain_arguments(list: &mut [FunctionArg]) -> impl Iterator<Item = &mut Expr> {
    list.iter_mut().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    })
}

fn wrap(expr: &mut Expr, check: Check) {
    *expr = call(check, vec![take(expr)]);
}

fn call(check: Check, arguments: Vec<Expr>) -> Expr {
    let args = arguments.into_iter().map(|expr| FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)));
    let list = ast::FunctionArgumentList {
        duplicate_treatment: None,
        args: args.collect(),
        clauses: Vec::new(),
    };
    Expr::Function(ast::Function {
        name: ObjectName::from(vec![Ident::new(check.name())]),
        uses_odbc_syntax: false,
        parameters: ast::FunctionArguments::None,
        args: ast::FunctionArguments::List(list),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}
