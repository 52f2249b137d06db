//! What the names in one `select` stand for. The rules are SQLite's.

use sqlparser::ast::Expr;

use super::frame::{Frame, ItemSet, Read, ScopeColumn};
use super::objection::Objection;
use super::term::{Form, Term};
use super::translator::Translator;
use crate::kinds::Kinds;
use crate::names::key;
use crate::syntax;

pub enum Meaning {
    Column(usize, ScopeColumn),
    /// A result column of the frame with this index.
    Alias(usize, Expr),
    /// `rowid`, or a mistake that SQLite will report.
    Unknown,
}

impl<'a> Translator<'a> {
    pub fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("expressions are translated inside a frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("expressions are translated inside a frame")
    }

    /// Looks a name up from the innermost `select` outwards. A column hides an alias.
    pub fn resolve(&self, table: Option<&str>, name: &str) -> Meaning {
        for (index, frame) in self.frames.iter().enumerate().rev() {
            let found =
                table.map_or_else(|| frame.unqualified(name), |it| frame.qualified(it, name));
            if let Some(found) = found {
                return Meaning::Column(index, frame.columns[found].clone());
            }
            if let Some(expr) = frame.alias(name).filter(|_| frame.sees_aliases && table.is_none())
            {
                return Meaning::Alias(index, expr.clone());
            }
        }
        Meaning::Unknown
    }

    /// What an expression stands for, if it is a name.
    pub fn meaning(&self, expr: &Expr) -> Meaning {
        match expr {
            Expr::Identifier(name) => self.resolve(None, &syntax::name(name)),
            Expr::CompoundIdentifier(parts) => match &parts[..] {
                [.., table, name] => {
                    self.resolve(Some(&key(&syntax::name(table))), &syntax::name(name))
                }
                _ => Meaning::Unknown,
            },
            _ => Meaning::Unknown,
        }
    }

    /// A term for a column of the frame with this index.
    pub fn read(&mut self, frame: usize, column: ScopeColumn) -> Term {
        let term = Term {
            sql: column.sql.clone(),
            text: column.name.clone(),
            form: Form::Column,
            profile: column.profile.clone(),
            objection: Objection::NONE,
            reads: self.reads.len()..self.reads.len() + 1,
        };
        self.reads.push(Read { frame, column });
        term
    }

    /// The columns of the current `select` that a term reads.
    pub fn own_reads(&self, term: &Term) -> impl Iterator<Item = &ScopeColumn> + Clone {
        let reads = self.reads[term.reads.clone()].iter();
        reads.filter(|read| read.frame + 1 == self.frames.len()).map(|read| &read.column)
    }

    /// Whether a term reads a column of a `select` around the current one.
    pub fn is_correlated(&self, term: &Term) -> bool {
        self.reads[term.reads.clone()].iter().any(|read| read.frame + 1 < self.frames.len())
    }

    /// Items that are enough to evaluate a term.
    pub fn items_read(&self, term: &Term) -> ItemSet {
        self.own_reads(term).fold(0, |items, it| items | 1 << it.items.trailing_zeros())
    }

    /// Where a message says that a term's value is from: a column with gaps, if it reads one.
    pub fn row_of(&self, term: &Term) -> Option<&str> {
        let frame = self.frames.last().filter(|frame| !frame.is_per_group)?;
        let column = self.own_reads(term).min_by_key(|it| !it.profile.kinds.has(Kinds::MISSING))?;
        Some(&frame.items.get(column.items.trailing_zeros() as usize)?.stored.as_ref()?.place)
    }
}
