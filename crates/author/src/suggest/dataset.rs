//! Sorts a table's columns into measures and groupings. A column may be both.

use retally_base::column::{Column, Data, Series};
use retally_base::table::Table;
use retally_base::value::Scalar;
use retally_sql as sql;

/// A column with more distinct texts than this holds ids, which are only counted.
const MOST_LEVELS: usize = 50;
/// A column with more distinct whole numbers than this is a measure, and no grouping.
const MOST_NUMBERED_LEVELS: usize = 12;
/// Pairs of columns are searched, so a wide table is cut to this many.
const MOST_FIELDS: usize = 48;

pub const MISSING: u32 = u32::MAX;

pub struct Dataset {
    pub name: String,
    pub rows: usize,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub has_missing: bool,
    /// NaN where missing. Empty for text, and for a numbering of the rows.
    pub numbers: Vec<f64>,
    /// Whether it holds both 0 and 1, and nothing else.
    pub is_flag: bool,
    /// Each row's distinct value, or [`MISSING`]. Empty for reals.
    pub codes: Vec<u32>,
    /// The values behind the codes. Empty unless it is a grouping.
    pub levels: Vec<Scalar>,
}

impl Dataset {
    /// `prose` is the write-ups' text in lower case. The columns that it names are kept first.
    pub fn new(name: &str, table: &Table, prose: &str) -> Self {
        let mut names: Vec<&String> =
            table.names.iter().filter(|name| !matches!(name.trim(), "_row" | "")).collect();
        names.sort_by_cached_key(|name| {
            !super::context::words(name).iter().all(|word| prose.contains(&word.to_lowercase()))
        });
        let field = |name: &String| {
            let key = sql::key(name);
            // A claim that read a doubtful cell would be in error.
            let is_doubted = table.doubts.rows.iter().any(|it| it.column.as_ref() == Some(&key));
            Field::new(name, table.columns.get(&key).filter(|_| !is_doubted)?.as_ref().ok()?)
        };
        Self {
            name: name.into(),
            rows: table.rows,
            fields: names.into_iter().filter_map(field).take(MOST_FIELDS).collect(),
        }
    }

    pub fn indices(&self, wanted: fn(&Field) -> bool) -> impl Iterator<Item = usize> + Clone {
        (0..self.fields.len()).filter(move |&index| wanted(&self.fields[index]))
    }
}

impl Field {
    fn new(name: &str, column: &Column) -> Option<Self> {
        let present: Vec<u32> =
            (0..column.len() as u32).filter(|&row| !column.is_missing(row as usize)).collect();
        let numbers: Vec<f64> = match column.data {
            Data::Integer(_) | Data::Real(_) => {
                (0..column.len()).map(|row| column.get(row).number().unwrap_or(f64::NAN)).collect()
            }
            Data::Text { .. } => Vec::new(),
            _ => return None,
        };
        if present.is_empty() || numbers.iter().any(|number| number.is_infinite()) {
            return None;
        }
        let (mut codes, mut levels, mut is_numbering) = (Vec::new(), Vec::new(), false);
        if numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0) {
            let series = Series { column, rows: &present };
            let classes = series.classes();
            codes = vec![MISSING; column.len()];
            present.iter().zip(&classes.codes).for_each(|(&row, &code)| codes[row as usize] = code);
            // Row numbers are no measure: their mean is a round figure that would match by chance.
            let span =
                |pick: fn(f64, f64) -> f64| numbers.iter().copied().reduce(pick).unwrap_or(0.0);
            is_numbering = classes.first.len() == column.len()
                && span(f64::max) - span(f64::min) + 1.0 == column.len() as f64;
            let most = if numbers.is_empty() {
                MOST_LEVELS
            } else {
                MOST_NUMBERED_LEVELS.min(present.len() / 2)
            };
            if (2..=most).contains(&classes.first.len()) {
                levels = classes
                    .first
                    .iter()
                    .filter_map(|&first| Scalar::of(&series.get(first as usize)))
                    .collect();
            }
        }
        let is_flag = levels.iter().map(Scalar::number).eq([Some(0.0), Some(1.0)]);
        Some(Self {
            name: name.trim().into(),
            has_missing: present.len() < column.len(),
            numbers: if is_numbering { Vec::new() } else { numbers },
            is_flag,
            codes,
            levels,
        })
    }

    pub fn is_measure(&self) -> bool {
        !self.numbers.is_empty()
    }

    pub fn is_grouping(&self) -> bool {
        !self.levels.is_empty()
    }
}
