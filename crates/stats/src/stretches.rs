//! Jackknifes a statistic that runs along sorted levels, such as a survival curve.
//!
//! Between two of a cluster's rows, its absence changes every level in the same way: by how many
//! of its rows lie on one side. So one pass for each such count serves all the clusters.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Clusters;
use super::levels::Levels;

/// Which of a cluster's rows a level depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Earlier,
    Later,
}

/// Levels at which a cluster has no rows. There may be none.
pub struct Stretch<'a> {
    pub cluster: usize,
    pub levels: Range<usize>,
    /// The cluster's rows on the side that counts: without the flag, and with it.
    pub absent: [f64; 2],
    /// Its rows at the level that follows, unless this stretch is its last.
    pub next_rows: &'a [u32],
}

/// Visits each cluster's stretches in order, with what `pass` gives for their `absent`.
/// `None` if that would take more passes than leaving out each cluster would.
pub fn walk<Pass>(
    levels: &Levels,
    flag: impl Fn(usize) -> bool,
    side: Side,
    clusters: Clusters,
    pass: impl Fn([f64; 2]) -> Pass,
    mut visit: impl FnMut(&Pass, Stretch),
) -> Option<()> {
    let level_of = |row: &u32| levels.of(*row as usize) as u32;
    // Later rows count as negative, so that on either side a cluster's keys rise.
    let mut stretches = BTreeMap::<[i32; 2], Vec<(u32, Range<u32>, Range<u32>)>>::new();
    let mut sorted: Vec<u32> = Vec::new();
    for (cluster, rows) in (0..).zip(clusters) {
        let (mut key, mut first_level, mut at) = ([0; 2], 0, sorted.len() as u32);
        let count = |key: &mut [i32; 2], rows: &[u32], step: i32| {
            rows.iter().for_each(|&row| key[usize::from(flag(row as usize))] += step);
        };
        count(&mut key, rows, -i32::from(side == Side::Later));
        sorted.extend(*rows);
        sorted[at as usize..].sort_unstable_by_key(level_of);
        for tied in sorted[at as usize..].chunk_by(|a, b| level_of(a) == level_of(b)) {
            let (level, end) = (level_of(&tied[0]), at + tied.len() as u32);
            stretches.entry(key).or_default().push((cluster, first_level..level, at..end));
            count(&mut key, tied, 1);
            (first_level, at) = (level + 1, end);
        }
        let rest = first_level..levels.values.len() as u32;
        stretches.entry(key).or_default().push((cluster, rest, at..at));
    }
    if stretches.len() > 2 * clusters.len() {
        return None;
    }
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    for (key, stretches) in stretches {
        let absent = key.map(|rows| f64::from(rows.abs()));
        let pass = pass(absent);
        for (cluster, levels, rows) in stretches {
            let (cluster, next_rows) = (cluster as usize, &sorted[widen(rows)]);
            visit(&pass, Stretch { cluster, levels: widen(levels), absent, next_rows });
        }
    }
    Some(())
}
