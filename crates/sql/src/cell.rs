//! Values on their way into and out of SQLite.

use std::borrow::Cow;
use std::sync::Arc;

use retally_base::column::{Column, ColumnBuilder, Data, Vectors};
use retally_base::value::Value;
use rusqlite::types::{Assign, ToSql, ValueRef};

/// A value as SQLite holds it.
#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Plain(Value<'a>),
    /// SQLite sees only the token, as a blob.
    Held(Token, Held),
}

/// A hash of the content, so that equal vectors are equal in SQL without being copied into it.
pub type Token = [u8; 16];

/// What a token stands for.
#[derive(Clone, Debug)]
pub enum Held {
    Vector(Arc<dyn Vectors>, usize),
    /// A cell of a column that could not be read, with the reason.
    Unusable(Arc<str>),
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Cell::Plain(value) => Cell::Plain(value.into_owned()),
            Cell::Held(token, held) => Cell::Held(token, held),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Cell::Plain(Value::Null))
    }

    pub fn value(&self) -> Result<Value<'_>, String> {
        match self {
            Cell::Plain(value) => Ok(value.borrowed()),
            Cell::Held(_, Held::Vector(vectors, row)) => Ok(Value::Vector(vectors.row(*row))),
            Cell::Held(_, Held::Unusable(cause)) => Err(cause.to_string()),
        }
    }

    /// An upper bound on the memory that the cell takes in a column, whose capacity doubles.
    pub fn bytes(&self) -> u64 {
        match self {
            Cell::Plain(Value::Text(text)) => 48 + 2 * text.len() as u64,
            Cell::Plain(_) => 16,
            Cell::Held(..) => 48,
        }
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Cell::Plain(Value::Null) => ValueRef::Null,
            Cell::Plain(Value::Integer(integer)) => ValueRef::Integer(*integer),
            Cell::Plain(Value::Real(real)) => ValueRef::Real(*real),
            Cell::Plain(Value::Text(text)) => ValueRef::Text(text.as_bytes()),
            Cell::Plain(Value::Vector(_)) => unreachable!("a vector is held, and never plain"),
            Cell::Held(token, _) => ValueRef::Blob(token),
        };
        value.to_sql(assign)
    }
}

/// `None` for a blob.
pub fn plain(value: ValueRef<'_>) -> Option<Value<'_>> {
    Some(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text)),
        ValueRef::Blob(_) => return None,
    })
}

/// Gathers cells into a column. Vectors are referred to, and not copied.
#[derive(Default)]
pub struct Collector {
    rows: usize,
    plain: ColumnBuilder,
    vectors: VectorRefs,
    unusable: Option<Arc<str>>,
}

impl Collector {
    pub fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Plain(value) => self.plain.push(value),
            Cell::Held(_, held) => {
                self.plain.push(Value::Null);
                match held {
                    Held::Unusable(cause) => self.unusable = Some(cause),
                    Held::Vector(vectors, row) => {
                        self.vectors.0.resize(self.rows, None);
                        self.vectors.0.push(Some((vectors, row)));
                    }
                }
            }
        }
        self.rows += 1;
    }

    pub fn finish(mut self) -> Result<Column, String> {
        let plain = self.plain.finish();
        if let Some(cause) = self.unusable {
            return Err(cause.to_string());
        } else if self.vectors.0.is_empty() {
            return Ok(plain);
        } else if plain.missing.contains(&false) {
            return Err("a column mixes vectors with other values".into());
        }
        self.vectors.0.resize(self.rows, None);
        let missing: Vec<bool> = self.vectors.0.iter().map(Option::is_none).collect();
        let missing = if missing.contains(&true) { missing } else { Vec::new() };
        Ok(Column { data: Data::Vector(Arc::new(self.vectors)), missing })
    }
}

/// For each row, the vector that it refers to.
#[derive(Debug, Default)]
struct VectorRefs(Vec<Option<(Arc<dyn Vectors>, usize)>>);

impl Vectors for VectorRefs {
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        self.0[row].as_ref().map_or(Cow::Borrowed(&[]), |(vectors, row)| vectors.row(*row))
    }
}
