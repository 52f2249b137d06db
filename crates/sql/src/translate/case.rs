//! Translates `case` and `iif`, in which an arm counts only for the rows that reach it.

use sqlparser::ast::Expr;

use super::objection::Objection;
use super::term::{Profile, Term};
use super::translator::{Translated, Translator};
use crate::kinds::Kinds;
use crate::operators::Comparison;

impl Translator<'_> {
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
