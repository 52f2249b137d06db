//! Translates names, literals, operators and `case`.

use retally_base::value::Value;
use sqlparser::ast::{self, BinaryOperator as Binary, Expr, Ident, UnaryOperator as Unary};

use super::objection::Objection;
use super::scope::{Meaning, Read};
use super::term::{Form, Profile, Term, list};
use super::translator::{Translated, Translator, too_intricate};
use crate::checks::Check;
use crate::kinds::Kinds;
use crate::names::literal;
use crate::node::{Arithmetic, Cast, Comparison, Operator, Parameter};
use crate::{builtin, function, lower, syntax};

/// SQLite's own limit on the depth of an expression.
const MOST_LEVELS: usize = 1000;

/// Puts translated SQL in an expression's place. An unquoted name prints as it is.
pub fn replace(expr: &mut Expr, sql: &str) {
    *expr = Expr::Identifier(Ident::new(sql));
}

/// The start of some SQL on one line, for a message.
pub fn excerpt(sql: &impl ToString) -> String {
    const SHOWN: usize = 60;
    let text = sql.to_string();
    let mut shown: String = text.chars().take(SHOWN).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    shown.replace(['\n', '\r'], " ")
}

impl Translator<'_> {
    /// An expression whose value is used. If it is a test, it must be true or false.
    pub fn value(&mut self, expr: &Expr) -> Translated<Term> {
        let term = self.term(expr)?;
        let undecided =
            if term.form == Form::Test { self.if_missing(&term) } else { Objection::NONE };
        Ok(term.objecting(undecided))
    }

    pub fn values<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Translated<Vec<Term>> {
        all.into_iter().map(|expr| self.value(expr)).collect()
    }

    /// An expression that is read as true, false or undecided.
    pub fn truth(&mut self, expr: &Expr) -> Translated<Term> {
        let term = self.term(expr)?;
        // SQLite would take text for false.
        Ok(match term.form {
            Form::Test => term,
            _ => term.checked(Check::Argument(Parameter::Number)),
        })
    }

    /// An expression that must be true or false.
    pub fn decision(&mut self, expr: &Expr) -> Translated<Term> {
        let term = self.truth(expr)?;
        let undecided = self.if_missing(&term);
        Ok(term.objecting(undecided))
    }

    /// An expression in a place that provides for a missing value, as `coalesce` does.
    pub fn term(&mut self, expr: &Expr) -> Translated<Term> {
        if self.frame().is_per_group && !self.has_aggregate_or_window(expr) {
            let term = self.per_row(|this| this.term(expr))?;
            return Ok(self.one_per_group(term));
        }
        if self.depth == MOST_LEVELS {
            return Err(too_intricate());
        }
        let first_read = self.reads.len();
        self.depth += 1;
        let term = self.node(expr, first_read)?;
        self.depth -= 1;
        self.spend(&term.sql, &term.objection)?;
        Ok(self.written_as(term, expr, first_read))
    }

    /// Gives a term its text, and the columns that were read since `first_read`.
    pub fn written_as(&self, term: Term, expr: &Expr, first_read: usize) -> Term {
        Term { text: excerpt(expr), reads: first_read..self.reads.len(), ..term }
    }

    fn node(&mut self, expr: &Expr, first_read: usize) -> Translated<Term> {
        // What an objection to this very expression names.
        let whole = |this: &Self| this.written_as(Term::default(), expr, first_read);
        Ok(match expr {
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
                self.name(expr, self.meaning(expr))?
            }
            Expr::Value(value) => self.constant(expr, &value.value)?,
            Expr::Nested(inner) => self.term(inner)?,
            Expr::UnaryOp { op, expr: operand } => self.unary(*op, operand)?,
            Expr::BinaryOp { left, op: op @ (Binary::And | Binary::Or), right } => {
                self.logical(left, op, right)?
            }
            Expr::BinaryOp { left, op, right } => match lower::binary(op) {
                Some(Operator::Arithmetic(operation)) => {
                    let operands = self.values([&**left, right])?;
                    self.arithmetic(operation, &operands, &whole(self))
                }
                Some(Operator::Sqlite { parameters, .. }) => {
                    self.infix(left, op, right, parameters[0])?
                }
                _ => self.comparison(expr)?,
            },
            Expr::IsDistinctFrom(..) | Expr::IsNotDistinctFrom(..) => self.comparison(expr)?,
            Expr::Between { .. } => self.between(expr)?,
            Expr::In { .. } => self.membership(expr)?,
            Expr::IsNull(operand) => decided(self.term(operand)?, "is null"),
            Expr::IsNotNull(operand) => decided(self.term(operand)?, "is not null"),
            Expr::IsTrue(operand) => decided(self.truth(operand)?, "is true"),
            Expr::IsNotTrue(operand) => decided(self.truth(operand)?, "is not true"),
            Expr::IsFalse(operand) => decided(self.truth(operand)?, "is false"),
            Expr::IsNotFalse(operand) => decided(self.truth(operand)?, "is not false"),
            Expr::Like { negated, expr: subject, pattern, escape_char, .. } => {
                let written = [&**pattern, subject].into_iter().chain(escape_char.as_deref());
                let operands = self.values(written)?;
                let not = if *negated { "not " } else { "" };
                Term::test(
                    format!("({not}{}({}))", function::LIKE.name, list(&operands)),
                    &operands,
                )
            }
            Expr::Cast { expr: operand, data_type, .. } => {
                let (to, operand) = (builtin::cast(data_type)?, self.value(operand)?);
                let kinds = if to == Cast::Text { Kinds::TEXT } else { Kinds::NUMBER };
                Term::strict(format!("{}({})", Check::Cast(to), operand.sql), kinds, &[operand])
            }
            Expr::Collate { expr: operand, collation } => {
                let mut term = self.value(operand)?;
                term.profile.kinds = term.kinds().without(Kinds::READINGS | Kinds::DECOMPOSED);
                Term {
                    sql: format!("({} collate {collation})", term.sql),
                    form: Form::Other,
                    ..term
                }
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let arms = conditions.iter().map(|arm| [&arm.condition, &arm.result]);
                self.case(operand.as_deref(), arms, else_result.as_deref())?
            }
            Expr::Function(call) => self.call(call, expr)?,
            Expr::Exists { subquery, negated } => self.exists(subquery, *negated)?,
            Expr::Subquery(subquery) => self.scalar_subquery(subquery)?,
            _ => return Err(syntax::unsupported(expr)),
        })
    }

    fn name(&mut self, expr: &Expr, meaning: Meaning) -> Translated<Term> {
        Ok(match meaning {
            Meaning::Column(frame, column) => {
                let must_spell_out = column.qualifier.is_none()
                    && self.frames[frame].spells_out_using
                    || self.frames.iter().any(|it| it.qualifies_names);
                let term = self.read(frame, column);
                if must_spell_out { term } else { Term { sql: expr.to_string(), ..term } }
            }
            // An audit has other result columns, so it needs what the alias stands for.
            Meaning::Alias(frame, aliased) if frame + 1 == self.frames.len() => {
                self.result_column(&aliased)?
            }
            Meaning::Alias(frame, aliased) => self.outer_alias(frame, &aliased, expr)?,
            Meaning::Unknown => Term::over(expr.to_string(), Kinds::ANY_JSON, &[]),
        })
    }

    /// A result column of an outer `select`. Its name stays if the expression would mean something
    /// else in the subquery. An audit that needs it then fails, which is an error and no guess.
    fn outer_alias(&mut self, frame: usize, aliased: &Expr, name: &Expr) -> Translated<Term> {
        let inner = self.frames.split_off(frame + 1);
        let qualified = std::mem::replace(&mut self.frame_mut().qualifies_names, true);
        let term = self.result_column(aliased)?;
        self.frame_mut().qualifies_names = qualified;
        let is_hidden = |read: &Read| {
            inner.iter().flat_map(|it| &it.columns).any(|it| it.sql == read.column.sql)
        };
        let would_change = self.has_aggregate_or_window(aliased)
            || self.reads[term.reads.clone()].iter().any(is_hidden);
        self.frames.extend(inner);
        Ok(match would_change {
            true => Term { sql: name.to_string(), objection: Objection::NONE, ..term },
            false => term,
        })
    }

    /// A result column's expression, for another clause that refers to it.
    pub fn result_column(&mut self, expr: &Expr) -> Translated<Term> {
        let saw_aliases = std::mem::replace(&mut self.frame_mut().sees_aliases, false);
        let mut term = self.term(expr)?;
        self.frame_mut().sees_aliases = saw_aliases;
        // In `group by` and `order by`, an integer would be a position.
        if term.is_literal() {
            term.conceal();
        }
        Ok(term)
    }

    fn constant(&mut self, expr: &Expr, value: &ast::Value) -> Translated<Term> {
        let (kinds, form) = match value {
            ast::Value::Number(..) => (Kinds::NUMBER, Form::Literal),
            ast::Value::SingleQuotedString(text) => {
                (Kinds::of(&Value::Text(text.into())), Form::Literal)
            }
            // To SQLite, `true` and `false` are columns wherever there are such.
            ast::Value::Boolean(truth) => match self.resolve(None, &truth.to_string()) {
                Meaning::Unknown => (Kinds::NUMBER, Form::Other),
                meaning => return self.name(expr, meaning),
            },
            ast::Value::Placeholder(name) => {
                let name = syntax::claim_name(name)?;
                let claim = self.setting.claims.iter().find(|(known, _)| *known == name);
                (claim.map_or(Kinds::MISSING, |(_, value)| Kinds::of(&value.value())), Form::Other)
            }
            _ => (Kinds::MISSING, Form::Other),
        };
        Ok(Term { form, ..Term::over(expr.to_string(), kinds, &[]) })
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> Translated<Term> {
        if op == Unary::Not {
            let operand = self.truth(operand)?;
            return Ok(Term::test(format!("(not {})", operand.sql), &[operand]));
        }
        let operand = self.value(operand)?;
        Ok(match op {
            Unary::Plus => {
                let form = if operand.is_literal() { operand.form } else { Form::Other };
                Term { sql: format!("(+{})", operand.sql), form, ..operand }
            }
            Unary::Minus if operand.form == Form::Literal && operand.kinds() == Kinds::NUMBER => {
                Term { sql: format!("(-{})", operand.sql), form: Form::NegativeLiteral, ..operand }
            }
            Unary::Minus => {
                let sql =
                    format!("{}(0, {})", Check::Arithmetic(Arithmetic::Subtract), operand.sql);
                Term::strict(sql, Kinds::NUMBER, &[operand])
            }
            _ => {
                let operand = operand.checked(Check::Argument(Parameter::Number));
                Term::strict(format!("({op}{})", operand.sql), Kinds::NUMBER, &[operand])
            }
        })
    }

    /// As in a claim, the right side counts only if the left one does not decide.
    fn logical(&mut self, left: &Expr, op: &Binary, right: &Expr) -> Translated<Term> {
        let (left, mut right) = (self.truth(left)?, self.truth(right)?);
        right.objection = right.objection.when(&match op {
            Binary::And => format!("ifnull({}, 1)", left.sql),
            _ => format!("not ifnull({}, 0)", left.sql),
        });
        Ok(Term::test(format!("({} {op} {})", left.sql, right.sql), &[left, right]))
    }

    fn arithmetic(&self, operation: Arithmetic, operands: &[Term], whole: &Term) -> Term {
        let sql = format!("{}({})", Check::Arithmetic(operation), list(operands));
        let term = Term::strict(sql, Kinds::NUMBER, operands);
        match operation {
            Arithmetic::Divide | Arithmetic::Remainder => {
                self.may_be_undefined(term, operands, whole, "division by zero")
            }
            _ => term,
        }
    }

    /// While a query runs, a result that does not exist is NULL, because SQLite may compute it
    /// before its guard. This objects to it in the rows that no guard keeps it from.
    pub fn may_be_undefined(
        &self,
        term: Term,
        operands: &[Term],
        whole: &Term,
        cause: &str,
    ) -> Term {
        if !self.setting.met_undefined {
            return term;
        }
        let cause = format!("{cause}; guard it with `case` or `where`");
        let present = operands.iter().map(|operand| format!(" and {} is not null", operand.sql));
        let undefined = format!("{} is null{}", term.sql, present.collect::<String>());
        let term = term.objecting(self.blame(whole, &literal(&cause)).when(&undefined));
        Term { profile: term.profile.or_missing(true), ..term }
    }

    /// An operator that SQLite evaluates by its own rules.
    fn infix(
        &mut self,
        left: &Expr,
        op: &Binary,
        right: &Expr,
        takes: Parameter,
    ) -> Translated<Term> {
        let operands = [self.argument(left, takes)?, self.argument(right, takes)?];
        let sql = format!("({} {op} {})", operands[0].sql, operands[1].sql);
        Ok(match (op, takes) {
            (Binary::Glob, _) => Term::test(sql, &operands),
            (_, Parameter::Number) => Term::strict(sql, Kinds::NUMBER, &operands),
            (_, Parameter::Plain) => Term::strict(sql, Kinds::ANY_TEXT, &operands),
            (_, Parameter::Json) => Term::over(sql, Kinds::ANY_JSON, &operands),
        })
    }

    /// `case`, with or without a subject. Each arm is a condition or candidate, and its result.
    pub fn case<'e>(
        &mut self,
        subject: Option<&Expr>,
        arms: impl Iterator<Item = [&'e Expr; 2]>,
        otherwise: Option<&Expr>,
    ) -> Translated<Term> {
        let mut subject = subject.map(|subject| self.value(subject)).transpose()?;
        let mut translated = Vec::new();
        for [condition, result] in arms {
            let condition =
                if subject.is_some() { self.value(condition)? } else { self.decision(condition)? };
            translated.push([condition, self.value(result)?]);
        }
        let otherwise = match otherwise {
            Some(result) => self.value(result)?,
            None => Term::over("null".into(), Kinds::MISSING, &[]),
        };
        if let Some(subject) = &mut subject {
            self.collate_against(subject, translated.iter().map(|[candidate, _]| candidate));
        }
        let mut sql = format!("(case {}", subject.as_ref().map_or("", |it| &it.sql));
        let (mut audit, mut needs_audit) =
            (String::from("case"), otherwise.objection.sql().is_some());
        for [condition, result] in &translated {
            sql += &format!(" when {} then {}", condition.sql, result.sql);
            let test = match &subject {
                Some(subject) => self.case_match(subject, condition),
                None => condition.clone(),
            };
            if let Some(objection) = test.objection.sql() {
                audit += &format!(" when {objection} is not null then {objection}");
            }
            audit +=
                &format!(" when {} then {}", test.sql, result.objection.sql().unwrap_or("null"));
            needs_audit |= test.objection.sql().or(result.objection.sql()).is_some();
            self.spend(&test.sql, &test.objection)?;
        }
        audit += &format!(" else {} end", otherwise.objection.sql().unwrap_or("null"));
        let of_arms = if needs_audit { Objection::new(audit) } else { Objection::NONE };
        Ok(Term {
            sql: format!("{sql} else {} end)", otherwise.sql),
            profile: Profile::any_of(
                translated.iter().map(|[_, result]| result).chain([&otherwise]),
            ),
            objection: subject.map_or(Objection::NONE, |it| it.objection).or(of_arms),
            ..Term::default()
        })
    }

    /// The test that `case subject when candidate` makes, without the subject's own objections.
    fn case_match(&mut self, subject: &Term, candidate: &Term) -> Term {
        let objections = [
            candidate.objection.clone(),
            self.incomparable(Comparison::Equal, subject, candidate, subject),
            self.if_missing(subject),
            self.if_missing(candidate),
        ];
        let sql = format!("({} = {})", subject.sql, candidate.sql);
        Term { sql, objection: Objection::first(objections), ..Term::default() }
    }
}

/// A test that is true or false even of a missing value.
fn decided(operand: Term, test: &str) -> Term {
    let sql = format!("({} {test})", operand.sql);
    Term { form: Form::Test, ..Term::over(sql, Kinds::NUMBER, &[operand]) }
}
