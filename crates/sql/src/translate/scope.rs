//! What the names in one `select` stand for. The rules are SQLite's.

use retally_base::doubts::DoubtfulRows;
use sqlparser::ast::Expr;

use super::objection::Objection;
use super::term::{Form, Profile, Term};
use super::translator::{Demand, Translator};
use crate::kinds::Kinds;
use crate::names::key;
use crate::syntax;

/// Some of the items of one `from`, as a bit for each.
pub type ItemSet = u64;

/// One `select` that is being translated.
#[derive(Default)]
pub struct Frame<'a> {
    pub items: Vec<FromItem<'a>>,
    pub columns: Vec<ScopeColumn>,
    /// Whether a `using` was turned into an `on`, so that SQLite no longer merges its columns.
    pub spells_out_using: bool,
    /// The result columns that have names, by their keys.
    pub aliases: Vec<(String, Expr)>,
    /// False in the list of result columns, where one cannot name another.
    pub sees_aliases: bool,
    /// Whether names are being translated for use in a subquery, and so need their tables.
    pub qualifies_names: bool,
    pub grouping: Grouping,
    /// Whether the current expression has one value for each group, and not for each row.
    pub is_per_group: bool,
    /// To each row of the result. A window sees rows that the `case` around it does not.
    pub window_objections: Vec<Objection>,
    /// Of all rows of the result together.
    pub demands: Vec<Demand>,
}

#[derive(Default)]
pub struct Grouping {
    pub keys: Vec<Term>,
    /// Whether the one `min` or `max` of the `select` chooses the row for its bare columns.
    pub picks_a_row: bool,
    /// The SQL of the `min` or `max` that was translated last.
    pub extreme: Option<String>,
}

/// A table, subquery or table function in a `from`, and how it is joined to those before it.
#[derive(Default)]
pub struct FromItem<'a> {
    /// With its alias.
    pub sql: String,
    pub join: Join,
    /// The quoted names under `using` or of a natural join, each with the items that it is from.
    pub using: Vec<(String, ItemSet)>,
    /// The SQL of its `conditions`, if they cannot move to the `where`.
    pub on: String,
    /// The parts of its `on` or `using`.
    pub conditions: Vec<Condition>,
    /// Those of a table function, which may read the items before it.
    pub arguments: Vec<Term>,
    pub stored: Option<Stored<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Join {
    #[default]
    Inner,
    Left,
    Right,
    Full,
}

/// An item that is one of the loaded tables.
pub struct Stored<'a> {
    /// SQL for the current row's number, counted from 1.
    pub row: String,
    /// The last two arguments of `Probe::Blame`.
    pub place: String,
    pub doubtful_rows: Vec<&'a DoubtfulRows>,
}

/// One of the parts that `and` joins in a `where` or an `on`.
pub struct Condition {
    pub term: Term,
    /// To the rows in which it is neither true nor false.
    pub undecided: Objection,
    pub key: Option<JoinKey>,
}

/// The two sides of an equality that SQLite can answer with an index.
pub struct JoinKey {
    pub sides: [Term; 2],
    /// True for `is`, under which a missing value is a value like any other.
    pub matches_missing: bool,
}

#[derive(Clone)]
pub struct ScopeColumn {
    /// The key of its table's alias. `None` for the column that `using` makes of two.
    pub qualifier: Option<String>,
    pub name: String,
    /// A reference that no other column can be taken for.
    pub sql: String,
    pub profile: Profile,
    /// The items of which any one gives its value.
    pub items: ItemSet,
    /// Whether `using` merged it with another, so that it needs its qualifier.
    pub is_merged: bool,
    /// Whether `*` leaves it out, as it does a table function's arguments.
    pub is_hidden: bool,
}

/// One use of a column.
pub struct Read {
    /// The index of the column's frame.
    pub frame: usize,
    pub column: ScopeColumn,
}

pub enum Meaning {
    Column(usize, ScopeColumn),
    /// A result column of the frame with this index.
    Alias(usize, Expr),
    /// `rowid`, or a mistake that SQLite will report.
    Unknown,
}

impl Frame<'_> {
    /// The index of the column that a name with no qualifier stands for.
    pub fn unqualified(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|it| !it.is_merged && it.name.eq_ignore_ascii_case(name))
    }

    fn qualified(&self, table: &str, name: &str) -> Option<usize> {
        let is_it = |it: &ScopeColumn| {
            it.qualifier.as_deref() == Some(table) && it.name.eq_ignore_ascii_case(name)
        };
        self.columns.iter().position(is_it)
    }

    pub fn alias(&self, name: &str) -> Option<&Expr> {
        self.aliases.iter().find(|(alias, _)| *alias == key(name)).map(|(_, expr)| expr)
    }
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
