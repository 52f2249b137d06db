//! Columns of vectors: lists of any length, and several such columns joined without copying.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::Arc;

use retally_base::column::Vectors;

/// Lists in one allocation. Their items keep the file's own type.
#[derive(Debug, Default)]
pub struct Lists<T> {
    pub items: Vec<T>,
    pub ends: Vec<usize>,
}

impl<T> Lists<T> {
    pub fn weight(&self) -> usize {
        size_of_val(&self.items[..])
    }
}

impl<T: Copy + Debug + Into<f64> + Send + Sync> Vectors for Lists<T> {
    fn rows(&self) -> usize {
        self.ends.len()
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.items[start..self.ends[row]].iter().map(|&item| item.into()).collect()
    }
}

/// Runs of vectors, each with its first row. Rows between runs are missing, and read as empty.
#[derive(Debug, Default)]
pub struct Stack {
    pub runs: Vec<(usize, Arc<dyn Vectors>)>,
    pub rows: usize,
    pub weight: usize,
}

impl Vectors for Stack {
    fn rows(&self) -> usize {
        self.rows
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        let begun = &self.runs[..self.runs.partition_point(|(first, _)| *first <= row)];
        match begun.last() {
            Some((first, run)) if row - first < run.rows() => run.row(row - first),
            _ => Cow::Borrowed(&[]),
        }
    }
}
