//! A split's rows: their digests, and the JSON Lines that a worker reads.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::receipt::Layout;
use retally_base::column::Column;
use retally_base::digest::{Blake3, Blake3Hasher};
use retally_base::error::{Error, Result};
use retally_base::table::Table;
use retally_base::value::Value;

pub const ROW: &str = "_row";

/// The rows of one split, cut into chunks.
pub struct Split {
    pub layout: Layout,
    /// The table's own `_row`, which a query may have carried over from its input.
    numbers: Option<Arc<Column>>,
    columns: Vec<(String, Arc<Column>)>,
}

impl Split {
    /// `table` must have kept all of its columns.
    pub fn new(name: &str, table: &Table, chunk_rows: usize) -> Result<Self> {
        let fault = |cause: &str| Error::does_not_hold(format!("split `{name}`: {cause}"));
        let mut columns = Vec::new();
        for name in &table.names {
            let column = table.columns.get(&name.trim().to_ascii_lowercase());
            let column = column.ok_or_else(|| fault(&format!("column `{name}` was not read")))?;
            columns.push((name.clone(), column.clone().map_err(|cause| fault(&cause))?));
        }
        let own = columns.iter().position(|(name, _)| name.eq_ignore_ascii_case(ROW));
        let numbers = own.map(|position| columns.remove(position).1);
        let layout =
            Layout { split: name.into(), rows: table.rows, chunk_rows, chunks: Vec::new() };
        let mut split = Self { layout, numbers, columns };
        let digests: Vec<_> = (0..table.rows.div_ceil(chunk_rows))
            .into_par_iter()
            .map(|chunk| split.digest(split.layout.span(chunk)))
            .collect();
        split.layout.chunks =
            digests.into_iter().collect::<Result<_, _>>().map_err(|it| fault(&it))?;
        Ok(split)
    }

    pub fn name(&self) -> &str {
        &self.layout.split
    }

    /// Each `_row` of a chunk.
    pub fn row_numbers(&self, chunk: usize) -> Vec<i64> {
        self.layout.span(chunk).filter_map(|row| self.number(row)).collect()
    }

    fn number(&self, row: usize) -> Option<i64> {
        match self.numbers.as_ref().map(|numbers| numbers.get(row)) {
            None => Some(row as i64 + 1),
            Some(Value::Integer(number)) => Some(number),
            Some(_) => None,
        }
    }

    /// A chunk as its worker reads it.
    pub fn json_lines(&self, chunk: usize) -> Vec<u8> {
        let mut lines = Vec::new();
        for (row, number) in self.layout.span(chunk).zip(self.row_numbers(chunk)) {
            self.write_row(row, number, &mut lines).expect("writing to memory cannot fail");
        }
        lines
    }

    fn write_row(&self, row: usize, number: i64, out: &mut Vec<u8>) -> std::io::Result<()> {
        write!(out, r#"{{"{ROW}":{number}"#)?;
        for (name, column) in &self.columns {
            out.push(b',');
            serde_json::to_writer(&mut *out, name)?;
            out.push(b':');
            match column.get(row) {
                Value::Null => serde_json::to_writer(&mut *out, &()),
                Value::Integer(integer) => serde_json::to_writer(&mut *out, &integer),
                Value::Real(real) => serde_json::to_writer(&mut *out, &real),
                Value::Text(text) => serde_json::to_writer(&mut *out, &text),
                Value::Vector(vector) => serde_json::to_writer(&mut *out, &vector),
            }?;
        }
        out.write_all(b"}\n")
    }

    /// Hashes values and not their JSON, whose spelling a library may change. `docs/extraction.md`
    /// defines the bytes.
    fn digest(&self, rows: Range<usize>) -> Result<Blake3, String> {
        const FLUSH_BYTES: usize = 64 << 10;
        let (mut hasher, mut bytes) = (Blake3Hasher::default(), Vec::new());
        encode(&Value::Integer(self.columns.len() as i64), &mut bytes);
        self.columns.iter().for_each(|(name, _)| encode(&Value::Text(name.into()), &mut bytes));
        for row in rows {
            let number = self.number(row).ok_or_else(|| {
                format!("`_row` is not an integer in row {}: rename that column", row + 1)
            })?;
            encode(&Value::Integer(number), &mut bytes);
            for (name, column) in &self.columns {
                let value = column.get(row);
                if is_infinite(&value) {
                    return Err(format!(
                        "column `{name}` is infinite at `_row` {number}, which JSON cannot carry"
                    ));
                }
                encode(&value, &mut bytes);
            }
            if bytes.len() > FLUSH_BYTES {
                hasher.update(&bytes);
                bytes.clear();
            }
        }
        hasher.update(&bytes);
        Ok(hasher.finish())
    }
}

fn is_infinite(value: &Value) -> bool {
    match value {
        Value::Real(real) => real.is_infinite(),
        Value::Vector(vector) => vector.iter().any(|real| real.is_infinite()),
        _ => false,
    }
}

fn encode(value: &Value, bytes: &mut Vec<u8>) {
    let mut tagged = |tag: u8, word: u64| {
        bytes.push(tag);
        bytes.extend(word.to_le_bytes());
    };
    match value {
        Value::Null => tagged(b'n', 0),
        Value::Integer(integer) => tagged(b'i', *integer as u64),
        // A NaN's bits depend on the machine, and the worker is given null for it.
        Value::Real(real) if real.is_nan() => tagged(b'n', 0),
        Value::Real(real) => tagged(b'r', real.to_bits()),
        Value::Text(text) => {
            tagged(b't', text.len() as u64);
            bytes.extend(text.as_bytes());
        }
        Value::Vector(vector) => {
            tagged(b'v', vector.len() as u64);
            vector.iter().for_each(|&real| encode(&Value::Real(real), bytes));
        }
    }
}

/// What a worker was given for a chunk.
pub struct ChunkRows<'a> {
    /// Each `_row`, in order.
    pub rows: &'a [i64],
    pub private: bool,
}

impl ChunkRows<'_> {
    /// Says that the worker wrote an undeclared name. The name is left out if it could be a private
    /// cell.
    pub fn undeclared(&self, noun: &str, name: &str) -> String {
        if self.private {
            return format!("it has one {noun} that is not declared");
        }
        format!("it has the {noun} `{name}`, which is not declared")
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn table(columns: &[(&str, &[Value])]) -> Table {
        let column = |values: &[Value]| Ok(Arc::new(values.iter().cloned().collect()));
        Table {
            rows: columns[0].1.len(),
            names: columns.iter().map(|(name, _)| name.to_string()).collect(),
            columns: columns.iter().map(|(name, it)| (name.to_lowercase(), column(it))).collect(),
            ..Table::default()
        }
    }

    fn split(columns: &[(&str, &[Value])]) -> Result<Split> {
        Split::new("s", &table(columns), 2)
    }

    #[test]
    fn a_row_of_every_type_has_its_documented_digest_and_json() {
        let split = split(&[
            ("Id", &[Value::Integer(-7)]),
            ("x", &[Value::Real(0.5)]),
            ("t", &[Value::Text("é\"".into())]),
            ("v", &[Value::Vector(vec![1.0, f64::NAN].into())]),
            ("m", &[Value::Null]),
        ])
        .unwrap();
        let json = r#"{"_row":1,"Id":-7,"x":0.5,"t":"é\"","v":[1.0,null],"m":null}"#;
        assert_eq!(split.name(), "s");
        assert_eq!(split.json_lines(0), format!("{json}\n").as_bytes());
        // Python: struct.pack("<cq", …) for each tag and word, piped to b3sum.
        assert_eq!(
            split.layout.chunks[0].to_string(),
            "e7796d593a2c6fecd3b27d4372a35286e80672ebde960bcd6b469940bda0a62e"
        );
    }

    #[test]
    fn a_table_keeps_its_own_row_numbers_and_otherwise_counts_from_one() {
        let values = [7, 3, 9].map(Value::Integer);
        let counted = split(&[("a", &values)]).unwrap();
        assert_eq!((counted.row_numbers(0), counted.row_numbers(1)), (vec![1, 2], vec![3]));
        let own = split(&[("a", &values), ("_row", &values)]).unwrap();
        assert_eq!(own.json_lines(1), b"{\"_row\":9,\"a\":9}\n");
    }

    #[test]
    fn what_a_worker_cannot_be_given_is_refused_by_row() {
        let cause = |name, value| split(&[(name, &[value])]).err().unwrap().message;
        assert!(cause("_row", Value::Null).contains("not an integer in row 1"));
        assert!(cause("x", Value::Real(f64::INFINITY)).contains("`x` is infinite at `_row` 1"));
        assert!(cause("x", Value::Vector(vec![f64::NEG_INFINITY].into())).contains("infinite"));
    }
}
