//! What a resample draws: rows or clusters, within strata, and clusters within clusters.
//!
//! The *units* are the innermost things drawn. They are numbered so that every stratum and every
//! cluster holds one range of the level below it, in the order in which the author indexed them.

use std::ops::Range;

use foldhash::HashMap;

use super::Order;
use retally_base::column::Classes;

/// Which rows or clusters a resample draws, and within which strata.
#[derive(Debug)]
pub struct SamplingPlan {
    unit_of_row: Vec<u32>,
    /// For the strata and then each level of clusters but the innermost: where each member's
    /// range starts in the next level, and where the last ends.
    levels: Vec<Vec<u32>>,
}

impl SamplingPlan {
    /// `clusters` runs from the outermost level in. With none, rows are drawn.
    pub fn new(
        rows: usize,
        strata: Option<&Classes>,
        clusters: &[Classes],
        order: Order,
    ) -> Result<Self, String> {
        let mut level = Level { of_row: vec![0; rows], starts: vec![0, 1] };
        if let Some(strata) = strata {
            level = level.split(strata, order);
        }
        let mut levels = Vec::new();
        for classes in clusters {
            level = level.split(classes, order);
            levels.push(level.starts.clone());
        }
        if clusters.is_empty() {
            level = level.split_into_rows();
            levels.push(level.starts);
        }
        let plan = Self { unit_of_row: level.of_row, levels };
        if clusters.first().is_some_and(|outer| outer.first.len() < plan.clusters()) {
            return Err("a cluster spans two strata, and each must lie within one".into());
        }
        Ok(plan)
    }

    pub fn unit_of_row(&self) -> &[u32] {
        &self.unit_of_row
    }

    pub fn units(&self) -> usize {
        self.members(self.depth() - 1)
    }

    /// The outermost clusters, or the rows if there are none.
    pub fn clusters(&self) -> usize {
        self.members(0)
    }

    /// The levels of clusters: 1 unless they are nested.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Each stratum's outermost clusters. Without strata there is one range.
    pub fn strata(&self) -> impl Iterator<Item = Range<u32>> {
        self.levels[0].windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The clusters inside a cluster of `level`, unless that level is the innermost.
    pub fn inside(&self, level: usize, cluster: u32) -> Option<Range<u32>> {
        let starts = self.levels.get(level + 1)?;
        Some(starts[cluster as usize]..starts[cluster as usize + 1])
    }

    /// The cluster of `level` that holds a unit.
    pub fn holder(&self, level: usize, unit: u32) -> u32 {
        let outward = self.levels[level + 1..].iter().rev();
        outward.fold(unit, |inner, starts| starts.partition_point(|&at| at <= inner) as u32 - 1)
    }

    /// For each level and each unit of a resample, how many times its cluster of that level had
    /// been drawn before, within the same copy of the cluster around it.
    pub fn copies(&self, drawn: &[u32]) -> Vec<Vec<u32>> {
        let mut copies = vec![Vec::with_capacity(drawn.len()); self.depth()];
        let mut seen: Vec<_> =
            (0..self.depth()).map(|level| vec![0; self.members(level)]).collect();
        // The clusters that the next unit lies in: which copy each is, and the draws left in it.
        let mut open: Vec<(u32, usize)> = Vec::new();
        for &unit in drawn {
            for level in open.len()..self.depth() {
                let cluster = self.holder(level, unit);
                let inside = self.inside(level, cluster).unwrap_or_default();
                if let Some((_, left)) = open.last_mut() {
                    *left -= 1;
                }
                open.push((seen[level][cluster as usize], inside.len()));
                seen[level][cluster as usize] += 1;
                inside.for_each(|inner| seen[level + 1][inner as usize] = 0);
            }
            copies.iter_mut().zip(&open).for_each(|(copies, &(copy, _))| copies.push(copy));
            while open.pop_if(|(_, left)| *left == 0).is_some() {}
        }
        copies
    }

    fn members(&self, level: usize) -> usize {
        self.levels[level].last().map_or(0, |&end| end as usize)
    }
}

/// A partition of the rows that refines another.
struct Level {
    of_row: Vec<u32>,
    /// Where the parts of each part of the coarser partition start, and where the last ends.
    starts: Vec<u32>,
}

impl Level {
    fn split(&self, classes: &Classes, order: Order) -> Self {
        let (mut known, mut parts) = (HashMap::default(), Vec::new());
        let by_appearance = |(&parent, &class): (&u32, &u32)| {
            *known.entry((parent, class)).or_insert_with(|| {
                let appearance = parts.len() as u32;
                parts.push((parent, if order == Order::Sorted { class } else { 0 }, appearance));
                appearance
            })
        };
        let mut of_row: Vec<u32> =
            self.of_row.iter().zip(&classes.codes).map(by_appearance).collect();
        parts.sort_unstable();
        let mut numbers = vec![0; parts.len()];
        for (number, &(.., appearance)) in (0..).zip(&parts) {
            numbers[appearance as usize] = number;
        }
        of_row.iter_mut().for_each(|part| *part = numbers[*part as usize]);
        Self { of_row, starts: self.starts_of(parts.iter().map(|&(parent, ..)| parent)) }
    }

    fn split_into_rows(mut self) -> Self {
        let starts = self.starts_of(self.of_row.iter().copied());
        let mut next = starts.clone();
        for part in &mut self.of_row {
            let number = &mut next[*part as usize];
            (*part, *number) = (*number, *number + 1);
        }
        Self { starts, ..self }
    }

    /// Lays out new parts, given the part of this level that holds each.
    fn starts_of(&self, parents: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut starts = vec![0; self.starts[self.starts.len() - 1] as usize + 1];
        parents.for_each(|parent| starts[parent as usize + 1] += 1);
        (1..starts.len()).for_each(|part| starts[part] += starts[part - 1]);
        starts
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use retally_base::column::{Column, Data, Series};

    pub fn classes(labels: &[i64]) -> Classes {
        let rows: Vec<u32> = (0..labels.len() as u32).collect();
        Series { column: &Column::from(Data::Integer(labels.to_vec())), rows: &rows }.classes()
    }

    #[test]
    fn rows_keep_their_order_within_a_stratum() {
        let strata = classes(&[9, 2, 9, 2, 5]);
        let sorted = SamplingPlan::new(5, Some(&strata), &[], Order::Sorted).unwrap();
        assert_eq!(sorted.unit_of_row(), [3, 0, 4, 1, 2]);
        assert_eq!(sorted.strata().collect::<Vec<_>>(), [0..2, 2..3, 3..5]);
        let appearing = SamplingPlan::new(5, Some(&strata), &[], Order::Appearance).unwrap();
        assert_eq!(appearing.unit_of_row(), [0, 2, 1, 3, 4]);
    }

    #[test]
    fn an_inner_label_names_a_different_cluster_in_each_outer_one() {
        let levels = [classes(&[7, 3, 7, 3, 7]), classes(&[2, 2, 1, 2, 2])];
        let plan = SamplingPlan::new(5, None, &levels, Order::Sorted).unwrap();
        assert_eq!(plan.unit_of_row(), [2, 0, 1, 0, 2]);
        assert_eq!((plan.clusters(), plan.units()), (2, 3));
        assert_eq!((plan.inside(0, 1), plan.inside(1, 1)), (Some(1..3), None));
        assert_eq!([0, 1, 2].map(|unit| plan.holder(0, unit)), [0, 1, 1]);
    }

    #[test]
    fn a_cluster_in_two_strata_is_refused() {
        let plan =
            SamplingPlan::new(3, Some(&classes(&[0, 0, 1])), &[classes(&[1, 2, 2])], Order::Sorted);
        assert!(plan.unwrap_err().contains("spans"));
    }

    #[test]
    fn copies_are_counted_afresh_within_each_copy_of_an_outer_cluster() {
        let levels = [classes(&[0, 0, 1, 1]), classes(&[0, 1, 0, 1])];
        let plan = SamplingPlan::new(4, None, &levels, Order::Sorted).unwrap();
        assert_eq!(plan.copies(&[3, 3, 2, 3]), [[0, 0, 1, 1], [0, 1, 0, 0]]);
    }
}
