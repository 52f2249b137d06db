//! Typed columns: what readers and queries make, and what functions consume.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

use crate::value::Value;

/// A table has fewer than 2³² rows, so a row is a `u32` wherever many are listed.
#[derive(Clone, Debug)]
pub struct Column {
    pub data: Data,
    /// One flag a row, or empty when nothing is missing. A missing row's data is arbitrary.
    pub missing: Vec<bool>,
}

/// A column's cells, stored by their type.
#[derive(Clone, Debug)]
pub enum Data {
    Integer(Vec<i64>),
    /// Never NaN, which is missing. Infinities stay, and are refused where they are used.
    Real(Vec<f64>),
    /// Each row's index in `words`, which may hold a word twice.
    Text {
        codes: Vec<u32>,
        words: Words,
    },
    Vector(Arc<dyn Vectors>),
    /// A query's column in which types differ from row to row.
    Mixed(Vec<Value<'static>>),
}

/// Rows of numbers. They stay in their file's own width, and widen one row at a time.
pub trait Vectors: fmt::Debug + Send + Sync {
    fn rows(&self) -> usize;
    fn row(&self, row: usize) -> Cow<'_, [f64]>;
}

impl Vectors for Vec<Vec<f64>> {
    fn rows(&self) -> usize {
        self.len()
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        Cow::Borrowed(&self[row])
    }
}

/// Many strings in one allocation.
#[derive(Clone, Debug, Default)]
pub struct Words {
    text: String,
    ends: Vec<usize>,
}

impl Words {
    /// Appends a word and returns its code.
    #[inline]
    pub fn push(&mut self, word: &str) -> u32 {
        self.text.push_str(word);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, code: u32) -> &str {
        let code = code as usize;
        &self.text[code.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[code]]
    }

    /// Every word, in the order of their codes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len() as u32).map(|code| self.get(code))
    }
}

impl From<Data> for Column {
    fn from(data: Data) -> Self {
        Self { data, missing: Vec::new() }
    }
}

impl Column {
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn len(&self) -> usize {
        match &self.data {
            Data::Integer(integers) => integers.len(),
            Data::Real(reals) => reals.len(),
            Data::Text { codes, .. } => codes.len(),
            Data::Vector(vectors) => vectors.rows(),
            Data::Mixed(values) => values.len(),
        }
    }

    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        self.missing.get(row).is_some_and(|&missing| missing)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        if self.is_missing(row) {
            return Value::Null;
        }
        match &self.data {
            Data::Integer(integers) => Value::Integer(integers[row]),
            Data::Real(reals) => Value::Real(reals[row]),
            Data::Text { codes, words } => Value::Text(words.get(codes[row]).into()),
            Data::Vector(vectors) => Value::Vector(vectors.row(row)),
            Data::Mixed(values) => values[row].borrowed(),
        }
    }

    /// A column of these rows, in this order.
    pub fn pick(&self, rows: &[u32]) -> Column {
        fn gather<T: Clone>(all: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| all[row as usize].clone()).collect()
        }
        let data = match &self.data {
            Data::Integer(integers) => Data::Integer(gather(integers, rows)),
            Data::Real(reals) => Data::Real(gather(reals, rows)),
            Data::Text { codes, words } => {
                Data::Text { codes: gather(codes, rows), words: words.clone() }
            }
            Data::Vector(all) => {
                Data::Vector(Arc::new(PickedVectors { all: all.clone(), rows: rows.into() }))
            }
            Data::Mixed(values) => Data::Mixed(gather(values, rows)),
        };
        let missing =
            if self.missing.is_empty() { Vec::new() } else { gather(&self.missing, rows) };
        Column { data, missing }
    }
}

/// Some rows of a column of vectors, which are not copied.
#[derive(Debug)]
struct PickedVectors {
    all: Arc<dyn Vectors>,
    rows: Vec<u32>,
}

impl Vectors for PickedVectors {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        self.all.row(self.rows[row] as usize)
    }
}

/// Collects values into the narrowest column that holds them all exactly.
#[derive(Debug, Default)]
pub struct ColumnBuilder {
    /// `None` while every value so far is missing.
    data: Option<Data>,
    missing: Vec<bool>,
    known_words: HashMap<Box<str>, u32>,
}

impl ColumnBuilder {
    #[inline]
    pub fn push(&mut self, value: Value) {
        let rows = self.missing.len();
        self.missing.push(value.is_null());
        let fits_a_real = |integer: i64| integer.unsigned_abs() <= 1 << 53;
        match (&mut self.data, value) {
            (None, Value::Null) => {}
            (None, value) => {
                self.data = Some(match value {
                    Value::Integer(_) => Data::Integer(vec![0; rows]),
                    Value::Real(_) => Data::Real(vec![0.0; rows]),
                    Value::Text(_) => Data::Text { codes: vec![0; rows], words: Words::default() },
                    _ => Data::Mixed(vec![Value::Null; rows]),
                });
                self.missing.pop();
                self.push(value);
            }
            (Some(Data::Integer(integers)), Value::Integer(integer)) => integers.push(integer),
            (Some(Data::Integer(integers)), Value::Null) => integers.push(0),
            (Some(Data::Integer(integers)), Value::Real(real))
                if integers.iter().copied().all(fits_a_real) =>
            {
                let reals = integers.iter().map(|&integer| integer as f64).chain([real]);
                self.data = Some(Data::Real(reals.collect()));
            }
            (Some(Data::Real(reals)), Value::Real(real)) => reals.push(real),
            (Some(Data::Real(reals)), Value::Null) => reals.push(0.0),
            (Some(Data::Real(reals)), Value::Integer(integer)) if fits_a_real(integer) => {
                reals.push(integer as f64);
            }
            (Some(Data::Text { codes, .. }), Value::Null) => codes.push(0),
            (Some(Data::Text { codes, words }), Value::Text(text)) => {
                let known = self.known_words.get(&*text).copied();
                codes.push(known.unwrap_or_else(|| {
                    *self.known_words.entry((*text).into()).or_insert(words.push(&text))
                }));
            }
            (Some(Data::Mixed(values)), value) => values.push(value.into_owned()),
            (typed @ Some(_), value) => {
                let data = typed.take().expect("the pattern matched `Some`");
                let so_far = Column { data, missing: self.missing.clone() };
                let values = (0..rows).map(|row| so_far.get(row)).chain([value]);
                *typed = Some(Data::Mixed(values.map(Value::into_owned).collect()));
            }
        }
    }

    pub fn finish(self) -> Column {
        let data = self.data.unwrap_or_else(|| Data::Real(vec![0.0; self.missing.len()]));
        let missing = if self.missing.contains(&true) { self.missing } else { Vec::new() };
        Column { data, missing }
    }
}

impl<'a> FromIterator<Value<'a>> for Column {
    fn from_iter<Values: IntoIterator<Item = Value<'a>>>(values: Values) -> Self {
        let mut builder = ColumnBuilder::default();
        values.into_iter().for_each(|value| builder.push(value));
        builder.finish()
    }
}

/// Some rows of a column, in a given order.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    pub column: &'a Column,
    pub rows: &'a [u32],
}

/// Equal values under one number.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// Each value's class. Classes are numbered from 0 in sorted order, and none is empty.
    pub codes: Vec<u32>,
    /// Where in the series each class first occurs.
    pub first: Vec<u32>,
}

impl<'a> Series<'a> {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Value<'a> {
        self.column.get(self.rows[index] as usize)
    }

    /// Numbers the distinct values. Integers stay exact, and 1 and 1.0 are one value.
    pub fn classes(&self) -> Classes {
        let (mut codes, first) = match &self.column.data {
            _ if self.has_missing() => self.by_sorting(),
            Data::Integer(integers) => self.by_hashing(|row| integers[row] as u64),
            Data::Real(reals) => self.by_hashing(|row| reals[row].to_bits()),
            Data::Text { codes, words } if words.ends.len() <= self.len() => {
                self.by_code(codes, words.ends.len())
            }
            Data::Text { codes, .. } => self.by_hashing(|row| codes[row].into()),
            Data::Vector(_) | Data::Mixed(_) => self.by_sorting(),
        };
        // Provisional classes may be equal in value (a word held twice, 0.0 and -0.0).
        let value_of = |class: u32| self.get(first[class as usize] as usize);
        let mut sorted: Vec<u32> = (0..first.len() as u32).collect();
        sorted.sort_by(|&a, &b| value_of(a).order(&value_of(b)));
        let mut renumbered = vec![0; first.len()];
        let mut merged_first = Vec::new();
        for equal in sorted.chunk_by(|&a, &b| value_of(a).order(&value_of(b)).is_eq()) {
            equal.iter().for_each(|&class| renumbered[class as usize] = merged_first.len() as u32);
            merged_first.push(first[equal[0] as usize]);
        }
        codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
        Classes { codes, first: merged_first }
    }

    fn has_missing(&self) -> bool {
        let missing = &self.column.missing;
        !missing.is_empty() && self.rows.iter().any(|&row| missing[row as usize])
    }

    /// Provisional classes in order of appearance, so that only distinct keys need sorting.
    fn by_hashing(&self, key: impl Fn(usize) -> u64) -> (Vec<u32>, Vec<u32>) {
        let (mut known, mut first) = (HashMap::default(), Vec::new());
        let classify = |(index, &row): (usize, &u32)| {
            *known.entry(key(row as usize)).or_insert_with(|| {
                first.push(index as u32);
                first.len() as u32 - 1
            })
        };
        (self.rows.iter().enumerate().map(classify).collect(), first)
    }

    /// As [`Self::by_hashing`], for keys so few that they can index a table.
    fn by_code(&self, codes: &[u32], words: usize) -> (Vec<u32>, Vec<u32>) {
        let (mut known, mut first) = (vec![None; words], Vec::new());
        let classify = |(index, &row): (usize, &u32)| {
            *known[codes[row as usize] as usize].get_or_insert_with(|| {
                first.push(index as u32);
                first.len() as u32 - 1
            })
        };
        (self.rows.iter().enumerate().map(classify).collect(), first)
    }

    /// Every row is its own provisional class.
    fn by_sorting(&self) -> (Vec<u32>, Vec<u32>) {
        let each: Vec<u32> = (0..self.len() as u32).collect();
        (each.clone(), each)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(values: &[Value<'static>]) -> Vec<Value<'static>> {
        let column: Column = values.iter().cloned().collect();
        (0..column.len()).map(|row| column.get(row).into_owned()).collect()
    }

    #[test]
    fn a_column_widens_without_losing_a_value() {
        use Value::*;
        assert_eq!(round_trip(&[Null, Integer(1), Real(0.5)]), [Null, Real(1.0), Real(0.5)]);
        let exact = [Integer((1 << 53) + 1), Null, Real(0.5), Text("a".into())];
        assert_eq!(round_trip(&exact), exact);
    }

    #[test]
    fn classes_are_sorted_and_merge_a_word_held_twice() {
        let mut words = Words::default();
        let codes = ["b", "a", "b", "B"].map(|word| words.push(word)).to_vec();
        let column = Column::from(Data::Text { codes, words });
        let classes = Series { column: &column, rows: &[0, 1, 2, 3] }.classes();
        assert_eq!(classes, Classes { codes: vec![2, 1, 2, 0], first: vec![3, 1, 0] });
    }
}
