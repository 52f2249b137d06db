//! Finds the groups that an author's keys name, one `by` column at a time.

use std::cmp::Ordering;
use std::ops::Range;

use super::statement::About;
use retally_base::value::Scalar;

/// The groups whose keys start with `prefix`. There are none if the data lacks that prefix.
#[derive(Clone, Debug)]
pub struct Scope<'a> {
    /// Every group's key, in sorted order.
    keys: &'a [&'a [Scalar]],
    pub prefix: Vec<Scalar>,
    pub groups: Range<usize>,
}

impl<'a> Scope<'a> {
    pub fn all(keys: &'a [&'a [Scalar]]) -> Self {
        Self { keys, prefix: Vec::new(), groups: 0..keys.len() }
    }

    /// Narrows by the next column. Text matches exactly, and numbers match by value.
    pub fn narrow(&self, written: &str) -> Self {
        let as_text = self.with(Scalar::Text(written.into()));
        let numeric =
            |key: &&[Scalar]| key.get(self.prefix.len()).and_then(Scalar::number).is_some();
        match number(written) {
            Some(number) if as_text.groups.is_empty() && self.keys.iter().any(numeric) => {
                self.with(number)
            }
            _ => as_text,
        }
    }

    /// One scope for each distinct key of `columns` columns.
    pub fn split(&self, columns: usize) -> Vec<Self> {
        let mut start = self.groups.start;
        let runs = self.keys[self.groups.clone()].chunk_by(|a, b| a[..columns] == b[..columns]);
        runs.map(|run| {
            let groups = start..start + run.len();
            start = groups.end;
            Self { keys: self.keys, prefix: run[0][..columns].to_vec(), groups }
        })
        .collect()
    }

    /// Each group in the scope, or the one that the data lacks.
    pub fn subjects(&self) -> Vec<About> {
        if self.groups.is_empty() {
            return vec![About::Absent(self.prefix.clone())];
        }
        self.groups.clone().map(About::Group).collect()
    }

    fn with(&self, part: Scalar) -> Self {
        let (column, within) = (self.prefix.len(), &self.keys[self.groups.clone()]);
        let order = |key: &&[Scalar]| key.get(column).map(|own| own.value().order(&part.value()));
        let start = within.partition_point(|key| order(key).is_none_or(|order| order.is_lt()));
        let end = within.partition_point(|key| order(key).is_none_or(|order| order.is_le()));
        let part = within[start..end].first().map_or(part, |key| key[column].clone());
        let prefix = self.prefix.iter().cloned().chain([part]).collect();
        Self { keys: self.keys, prefix, groups: self.groups.start + start..self.groups.start + end }
    }
}

/// The order of a claim's groups. A key comes before the longer keys that start with it.
pub fn key_order(a: &[Scalar], b: &[Scalar]) -> Ordering {
    let mut orders = a.iter().zip(b).map(|(a, b)| a.value().order(&b.value()));
    orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
}

/// Whether a written key names one part of a group's key.
pub fn names(written: &str, part: &Scalar) -> bool {
    match part {
        Scalar::Text(text) => written == text,
        _ => number(written).is_some_and(|key| key.value().order(&part.value()).is_eq()),
    }
}

/// A key as a number. `true` and `false` are 1 and 0, as they are in the data.
fn number(written: &str) -> Option<Scalar> {
    let real = || written.parse().ok().filter(|real: &f64| real.is_finite()).map(Scalar::Real);
    let whole = truth(written).map(i64::from).or_else(|| written.parse().ok());
    whole.map(Scalar::Integer).or_else(real)
}

/// `true` or `false`, in any case.
pub fn truth(written: &str) -> Option<bool> {
    written.to_ascii_lowercase().parse().ok()
}
