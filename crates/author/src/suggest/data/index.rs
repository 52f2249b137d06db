//! A frame's commonest facts, sorted by value, so that a figure finds those that print as it.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::derive::is_repeat;
use super::dimension::{Dimension, NO_LEVEL};
use super::fact::{Fact, Stat};
use super::frame::{Frame, MeasureKind, ROWS};
use super::metrics;
use super::scope::{Level, Scope};
use super::summary::Summary;
use crate::suggest::engine::Engine;

/// Correlations are tried among this many measures.
const MOST_CORRELATED: usize = 40;
/// A table of up to so many numbers has each of them indexed, whatever its share of the work.
const MOST_STORED: usize = 300_000;

#[derive(Default)]
pub struct Index {
    scopes: Vec<Scope>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub value: f64,
    scope: u32,
    measure: u16,
    stat: Stat,
}

/// How much work one frame's index may take.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Cells to visit.
    pub cells: usize,
    /// Facts to keep.
    pub facts: usize,
}

/// The groups that some dimensions make.
struct Grouping {
    dims: u64,
    groups: Vec<(Scope, Vec<u32>)>,
}

impl Index {
    /// The entries from `low` to `high`.
    pub fn between(&self, low: f64, high: f64) -> &[Entry] {
        let start = self.entries.partition_point(|entry| entry.value < low);
        &self.entries[start..start.max(self.entries.partition_point(|entry| entry.value <= high))]
    }

    /// The centres of groups within a scope, with their values.
    pub fn centres_in(&self, scope: &Scope) -> impl Iterator<Item = (Fact, f64)> {
        let is_inside: Vec<bool> = self.scopes.iter().map(|it| it.has_all(scope)).collect();
        let own = self.entries.iter().filter(move |it| is_inside[it.scope as usize]);
        let centres = own.filter(|it| matches!(it.stat, Stat::Only | Stat::Mean | Stat::Median));
        centres.map(|entry| (self.fact(entry), entry.value))
    }

    /// How many groups some dimensions make.
    pub fn groups(&self, dims: u64) -> usize {
        self.scopes.iter().filter(|it| it.dims() == dims).count()
    }

    pub fn fact(&self, entry: &Entry) -> Fact {
        Fact { scope: self.scopes[entry.scope as usize], measure: entry.measure, stat: entry.stat }
    }
}

impl Frame {
    /// Adds the field's metrics, and indexes the likeliest groupings that `effort` allows.
    pub fn indexed(mut self, effort: Effort, engine: &Engine) -> Self {
        let settings = self.settings();
        let first: Vec<u64> = settings.iter().map(|it| it.dims).collect();
        let groupings = self.groupings(effort, settings);
        let mut dims: Vec<u64> = groupings.iter().map(|grouping| grouping.dims).collect();
        dims.sort_by_key(|dims| *dims != 0 && !first.contains(dims));
        let metrics = metrics::of(&self, &dims, engine);
        self.measures.extend(metrics);
        self.name_everything();
        let (mut scopes, mut jobs, mut pair_cells) = (Vec::new(), Vec::new(), effort.cells / 2);
        let correlated = self.correlated();
        for Grouping { groups, .. } in &groupings {
            let are_single = groups.iter().all(|(_, rows)| rows.len() == 1);
            // Each pair is visited for Pearson's, and sorted for Spearman's.
            let cost = 8 * correlated.len().pow(2) * self.loaded.table.rows;
            let has_pairs = groups.len() <= 4 && scopes.len() < 12 && cost <= pair_cells;
            pair_cells -= if has_pairs { cost } else { 0 };
            for (scope, rows) in groups {
                jobs.push((scopes.len() as u32, rows, are_single, has_pairs));
                scopes.push(*scope);
            }
        }
        let facts = jobs.into_par_iter().flat_map_iter(|(scope, rows, is_single, has_pairs)| {
            let mut facts = self.facts_of(&scopes[scope as usize], rows, is_single);
            facts.extend(has_pairs.then(|| self.pairs_of(&correlated, rows)).into_iter().flatten());
            facts.into_iter().map(move |(measure, stat, value)| Entry {
                value,
                scope,
                measure,
                stat,
            })
        });
        let mut entries: Vec<Entry> = facts.filter(|entry| entry.value.is_finite()).collect();
        entries.par_sort_by(|a, b| a.value.total_cmp(&b.value));
        self.index = Index { scopes, entries };
        self
    }

    /// Whether no other frame has the groups that these dimensions make.
    fn is_new(&self, dims: u64) -> bool {
        self.new_dims == 0 || dims & self.new_dims != 0
    }

    /// Sets of dimensions, the likeliest first.
    fn dimension_sets(&self) -> Vec<u64> {
        let cost = |dims: u64| -> f64 {
            let own = self.dims.iter().enumerate().filter(|(dim, _)| dims >> dim & 1 == 1);
            own.map(|(_, dimension)| (5.0 - dimension.interest).max(0.5)).sum()
        };
        let (mut all, mut last) = (vec![0u64], vec![0u64]);
        for among in [40, 24, 14, 9, 7] {
            let longer = |&dims: &u64| {
                let next = (u64::BITS - dims.leading_zeros()) as usize;
                (next..self.dims.len().min(among)).map(move |dim| dims | 1 << dim)
            };
            last = last.iter().flat_map(longer).collect();
            all.extend(&last);
        }
        all.retain(|&dims| self.is_new(dims));
        all.sort_by_cached_key(|&dims| (100.0 * cost(dims)) as u32);
        all
    }

    fn groupings(&self, mut effort: Effort, settings: Vec<Grouping>) -> Vec<Grouping> {
        let (rows, measures) = (self.loaded.table.rows, self.measures.len());
        // Runs that log different things leave most cells empty.
        let gaps = self.measures.iter().flat_map(|it| &it.values).filter(|it| it.is_nan()).count();
        let filled = measures - gaps / rows.max(1);
        let (mut kept, mut sizes) = (Vec::new(), HashMap::<u64, (usize, usize)>::new());
        for dims in self.dimension_sets() {
            let subsets = (0..u64::BITS).map(|dim| dims & !(1 << dim)).filter(|&it| it != dims);
            let known: Vec<(usize, usize)> =
                subsets.filter_map(|it| sizes.get(&it).copied()).collect();
            if let Some(&size) = known.iter().find(|(groups, _)| *groups == rows) {
                sizes.insert(dims, size);
                continue;
            } else if kept.len() > 2 && effort.cells < rows * measures {
                break;
            }
            let groups = self.groups(dims);
            effort.cells = effort.cells.saturating_sub(4 * rows);
            let size = (groups.len(), groups.iter().map(|(_, rows)| rows.len()).sum());
            sizes.insert(dims, size);
            let facts = size.0 * filled * if size.0 == size.1 { 1 } else { 5 };
            // A dimension that splits no group adds nothing.
            if known.contains(&size) || (dims != 0 && facts > effort.facts * 2 / 3) {
                continue;
            }
            effort.facts = effort.facts.saturating_sub(facts);
            effort.cells = effort.cells.saturating_sub(size.1 * measures);
            kept.push(Grouping { dims, groups });
        }
        if let Some(finest) = (rows * filled <= MOST_STORED).then(|| self.finest()).flatten() {
            let is_kept = kept.iter().any(|it| it.dims == finest.dims);
            kept.extend((!is_kept).then_some(finest));
        }
        for settings in settings {
            let is_affordable = 6 * settings.groups.len() * filled <= MOST_STORED;
            let is_new = kept.iter().all(|it| it.dims != settings.dims);
            kept.extend((is_affordable && is_new).then_some(settings));
        }
        kept
    }

    /// Groupings by all that was set, so that only repeats or items are left to average over: by the
    /// parts of the paths, and by those and the likeliest other columns.
    fn settings(&self) -> Vec<Grouping> {
        let (rows, mut dims, mut count, mut all) = (self.loaded.table.rows, 0u64, 1, Vec::new());
        for is_structural in [true, false] {
            let is_setting = |it: &Dimension| {
                it.is_structural == is_structural
                    && it.interest >= 1.0
                    && !it.has_missing
                    && !is_repeat(&it.name)
            };
            let before = dims;
            for (dim, _) in self.dims.iter().enumerate().filter(|it| is_setting(it.1)).take(8) {
                let has_room =
                    (dims.count_ones() as usize) < Scope::MOST_LEVELS && rows <= MOST_STORED;
                let finer = if has_room { self.groups(dims | 1 << dim).len() } else { 0 };
                if finer > count && 2 * finer <= rows {
                    (dims, count) = (dims | 1 << dim, finer);
                }
            }
            all.extend(
                (dims != before && self.is_new(dims))
                    .then(|| Grouping { dims, groups: self.groups(dims) }),
            );
        }
        all
    }

    /// The likeliest dimensions that tell most rows apart, since write-ups copy many results.
    fn finest(&self) -> Option<Grouping> {
        let (rows, mut dims, mut count) = (self.loaded.table.rows, 0u64, 1);
        let names = self.dims.iter().enumerate().filter(|(_, it)| it.interest >= 0.5);
        for (dim, _) in names.take(12) {
            let finer = if count < rows { self.groups(dims | 1 << dim).len() } else { 0 };
            (dims, count) = if finer > count { (dims | 1 << dim, finer) } else { (dims, count) };
        }
        for dim in 0..self.dims.len() {
            let without = dims & !(1 << dim);
            dims =
                if without != dims && self.groups(without).len() == count { without } else { dims };
        }
        (2 * count > rows).then(|| Grouping { dims, groups: self.groups(dims) })
    }

    fn groups(&self, dims: u64) -> Vec<(Scope, Vec<u32>)> {
        let own: Vec<u8> = (0..self.dims.len() as u8).filter(|dim| dims >> dim & 1 == 1).collect();
        let mut groups: IndexMap<u128, Vec<u32>, foldhash::fast::FixedState> = IndexMap::default();
        for row in 0..self.loaded.table.rows {
            let mut codes = own.iter().map(|&dim| self.dim(dim).codes[row]);
            let key = codes
                .try_fold(0, |key, code| (code != NO_LEVEL).then(|| key << 16 | u128::from(code)));
            key.into_iter().for_each(|key| groups.entry(key).or_default().push(row as u32));
        }
        let scope = |row: u32| {
            let level = |dim| Level { dim, code: self.dim(dim).codes[row as usize] };
            own.iter().try_fold(Scope::WHOLE, |scope, &dim| scope.with(level(dim)))
        };
        groups.into_values().filter_map(|rows| Some((scope(rows[0])?, rows))).collect()
    }

    fn facts_of(&self, scope: &Scope, rows: &[u32], is_single: bool) -> Vec<(u16, Stat, f64)> {
        let mut facts = Vec::new();
        let is_grouped_by = |dim: u8| scope.level_of(dim).is_some();
        for (id, measure) in (0..).zip(&self.measures) {
            let stats: &[Stat] = match &measure.kind {
                MeasureKind::Metric(values) => {
                    facts.extend(values.get(scope).map(|&value| (id, Stat::Only, value)));
                    continue;
                }
                _ if self.is_circular(&Fact { scope: *scope, measure: id, stat: Stat::Only }) => {
                    continue;
                }
                MeasureKind::Column | MeasureKind::Expression if is_single => {
                    facts.push((id, Stat::Only, self.cell(measure, rows[0])));
                    continue;
                }
                _ if is_single => continue,
                MeasureKind::Rows => {
                    facts.push((ROWS, Stat::Count, rows.len() as f64));
                    continue;
                }
                MeasureKind::Distinct(dim) => {
                    let count = self.distinct(id, rows).filter(|_| !is_grouped_by(*dim));
                    facts.extend(count.map(|count| (id, Stat::Distinct, count)));
                    continue;
                }
                _ if measure.is_flag => &[Stat::Mean, Stat::Sum],
                _ => &[Stat::Mean, Stat::Sum, Stat::Median, Stat::Sd, Stat::Min, Stat::Max],
            };
            let Some(summary) = Summary::quick(&mut self.values(id, rows)) else { continue };
            let is_flat = summary.is_constant() && !measure.is_flag;
            // Nobody adds up a model's coefficients.
            if self.loaded.is_model() && !is_flat {
                continue;
            }
            let stats = if is_flat { &stats[..1] } else { stats };
            facts.extend(stats.iter().filter_map(|&stat| Some((id, stat, summary.get(stat)?))));
            if summary.count < rows.len() as f64 && measure.is_numeric() {
                facts.push((id, Stat::Count, summary.count));
            }
        }
        facts
    }

    fn correlated(&self) -> Vec<u16> {
        let numeric = (0..).zip(&self.measures).filter(|(_, measure)| measure.is_numeric());
        let room =
            if self.loaded.table.rows < 8 || self.loaded.is_model() { 0 } else { MOST_CORRELATED };
        let affordable = (3_000_000 / self.loaded.table.rows.max(1)).isqrt();
        numeric.map(|(id, _)| id).take(room.min(affordable)).collect()
    }

    fn pairs_of(&self, measures: &[u16], rows: &[u32]) -> Vec<(u16, Stat, f64)> {
        let mut facts = Vec::new();
        for (place, &a) in measures.iter().enumerate() {
            for &b in &measures[place + 1..] {
                let flags = [a, b].map(|it| self.measure(it).is_flag);
                let kinds: &[fn(u16) -> Stat] = match flags {
                    [false, false] => &[Stat::Pearson, Stat::Spearman],
                    _ => &[Stat::Pearson],
                };
                for kind in kinds {
                    let value = self.of_pair(a, kind(b), rows);
                    facts.extend(value.iter().flat_map(|&it| [(a, kind(b), it), (b, kind(a), it)]));
                }
                if flags[0] != flags[1] {
                    let (label, score) = if flags[0] { (a, b) } else { (b, a) };
                    let auc = self.of_pair(score, Stat::Auc(label), rows);
                    facts.extend(auc.map(|auc| (score, Stat::Auc(label), auc)));
                }
            }
        }
        facts
    }
}
