//! Copies large numeric columns into one short column for each group.
//!
//! A group's rows may lie all over the table, and an aggregate that fetched them would miss the
//! cache on each. Here all groups take their rows from one stretch of the table at a time.

use std::sync::Arc;

use rayon::prelude::*;
use retally_base::column::{Column, Data, Series};

/// This many rows of a column fit in one core's cache.
const STRETCH: usize = 1 << 15;
/// The numbers of groups for which copying is faster. With fewer, each group uses most of every
/// cache line anyway. With more, a stretch holds too few rows of each.
const GROUPS: std::ops::RangeInclusive<usize> = 8..=STRETCH / 8;

/// Some columns, copied group by group.
pub struct Regrouped {
    /// For each column, each group's values.
    columns: Vec<Vec<Column>>,
    /// 0, 1, 2… for as many rows as the largest group has.
    places: Vec<u32>,
}

impl Regrouped {
    /// Each group's rows are in the table's order. `None` where copying would not pay.
    pub fn new(columns: &[Arc<Column>], groups: &[&[u32]]) -> Option<Self> {
        let rows: usize = groups.iter().map(|rows| rows.len()).sum();
        let is_plain = |column: &Arc<Column>| {
            column.missing.is_empty() && matches!(column.data, Data::Integer(_) | Data::Real(_))
        };
        if !GROUPS.contains(&groups.len()) || rows < 8 * STRETCH || !columns.iter().all(is_plain) {
            return None;
        }
        let split = |column: &Arc<Column>| match &column.data {
            Data::Integer(integers) => Some(split(integers, groups, Data::Integer)),
            Data::Real(reals) => Some(split(reals, groups, Data::Real)),
            _ => None,
        };
        let largest = groups.iter().map(|rows| rows.len()).max()? as u32;
        let columns = columns.iter().map(split).collect::<Option<_>>()?;
        Some(Self { columns, places: (0..largest).collect() })
    }

    pub fn series(&self, group: usize) -> Vec<Series<'_>> {
        let columns = self.columns.iter().map(|groups| &groups[group]);
        columns.map(|column| Series { column, rows: &self.places[..column.len()] }).collect()
    }
}

fn split<T: Copy + Sync>(values: &[T], groups: &[&[u32]], data: fn(Vec<T>) -> Data) -> Vec<Column> {
    let shares = groups.par_chunks(groups.len().div_ceil(rayon::current_num_threads()));
    let columns = shares.flat_map_iter(|groups| {
        let mut copies: Vec<_> = groups.iter().map(|rows| Vec::with_capacity(rows.len())).collect();
        for end in (STRETCH..values.len() + STRETCH).step_by(STRETCH) {
            for (copy, rows) in copies.iter_mut().zip(groups) {
                let rest = &rows[copy.len()..];
                let near = rest.iter().take_while(|&&row| (row as usize) < end).count();
                copy.extend(rest[..near].iter().map(|&row| values[row as usize]));
            }
        }
        copies.into_iter().map(data).map(Column::from)
    });
    columns.collect()
}

#[test]
fn each_group_keeps_its_own_values_in_order() {
    // Row i holds −i. Group g has the rows with i % 9 = g, and one more group has none.
    let rows = 8 * STRETCH as u32 + 1;
    let column = Column::from(Data::Integer((0..rows).map(|row| -i64::from(row)).collect()));
    let members: Vec<Vec<u32>> = (0..9).map(|first| (first..rows).step_by(9).collect()).collect();
    let groups: Vec<&[u32]> = members.iter().map(Vec::as_slice).chain([&[][..]]).collect();
    let regrouped = Regrouped::new(&[Arc::new(column)], &groups).unwrap();
    for (group, rows) in groups.iter().enumerate() {
        let series = regrouped.series(group)[0];
        let found = (0..series.len()).map(|place| series.get(place).number().unwrap());
        assert!(found.eq(rows.iter().map(|&row| -f64::from(row))), "group {group}");
    }
}
