//! Computes every simple statistic of a table, overall and within each group.

use rayon::prelude::*;

use super::dataset::{Dataset, Field, MISSING};
use super::statistic::{Level, Statistic, StatisticKind, Summary};
use retally_stats::{self as stats, QuantileMethod, Spearman};

/// Differences are tried for every pair of groups, so only in a column with at most this many.
const MOST_COMPARED: usize = 12;

pub fn statistics(data: &Dataset) -> Vec<Statistic> {
    let mut scopes = vec![(None, (0..data.rows).collect::<Vec<_>>())];
    for field in data.indices(Field::is_grouping) {
        let mut members = vec![Vec::new(); data.fields[field].levels.len()];
        let present =
            data.fields[field].codes.iter().enumerate().filter(|(_, code)| **code != MISSING);
        present.for_each(|(row, &code)| members[code as usize].push(row));
        scopes.extend(
            members.into_iter().enumerate().map(|(code, rows)| (Some(Level { field, code }), rows)),
        );
    }
    let by_scope: Vec<Vec<Statistic>> = scopes
        .par_iter()
        .map(|(within, rows)| Subset { data, within: *within, rows }.statistics())
        .collect();
    let gaps = group_gaps(data, &by_scope);
    by_scope.into_iter().flatten().chain(gaps).collect()
}

struct Subset<'a> {
    data: &'a Dataset,
    within: Option<Level>,
    rows: &'a [usize],
}

type Found = Vec<(StatisticKind, f64)>;

impl Subset<'_> {
    fn statistics(&self) -> Vec<Statistic> {
        let others = |wanted| {
            self.data
                .indices(wanted)
                .filter(|&field| self.within.is_none_or(|within| within.field != field))
        };
        let measures: Vec<(usize, Vec<f64>)> = others(Field::is_measure)
            .map(|field| {
                (field, self.rows.iter().map(|&row| self.data.fields[field].numbers[row]).collect())
            })
            .collect();
        let mut found = vec![(StatisticKind::Rows, self.rows.len() as f64)];
        found.extend(others(|field| !field.codes.is_empty()).flat_map(|field| self.counts(field)));
        for (index, (field, numbers)) in measures.iter().enumerate() {
            found.extend(self.summaries(*field, numbers));
            let pairs = measures[..index]
                .par_iter()
                .flat_map_iter(|(other, theirs)| self.pair((*other, theirs), (*field, numbers)));
            found.par_extend(pairs);
        }
        let finite = found.into_iter().filter(|(_, value)| value.is_finite());
        finite.map(|(kind, value)| Statistic { kind, within: self.within, value }).collect()
    }

    fn counts(&self, field: usize) -> Found {
        let Field { codes, levels, is_flag, .. } = &self.data.fields[field];
        let mut present: Vec<u32> =
            self.rows.iter().map(|&row| codes[row]).filter(|&code| code != MISSING).collect();
        present.sort_unstable();
        let runs = || present.chunk_by(|a, b| a == b);
        let mut found = Vec::from_iter(
            (!is_flag).then(|| (StatisticKind::Distinct(field), runs().count() as f64)),
        );
        for run in runs().filter(|_| !levels.is_empty()) {
            let level = Level { field, code: run[0] as usize };
            // The share of a flag's ones is listed as its mean.
            let share = run.len() as f64 / present.len() as f64;
            found.extend(
                (!*is_flag || level.code == 0).then_some((StatisticKind::Share(level), share)),
            );
            // Over the whole table this count is listed as the group's `Rows`. A count by two columns
            // would be found twice, so it is kept in one order only.
            let order = |field: usize| (self.data.fields[field].is_flag, field);
            let is_new = self.within.is_some_and(|within| order(within.field) < order(field));
            found.extend(is_new.then_some((StatisticKind::Count(level), run.len() as f64)));
        }
        found.retain(|_| !present.is_empty());
        found
    }

    fn summaries(&self, field: usize, numbers: &[f64]) -> Found {
        let mut values: Vec<f64> =
            numbers.iter().copied().filter(|number| !number.is_nan()).collect();
        let mut found = Vec::new();
        if !values.is_empty() {
            found.push((Summary::Mean, stats::mean(&values)));
        }
        if values.len() > 1 && !self.data.fields[field].is_flag {
            found.extend([
                (Summary::Sum, stats::sum(values.iter().copied())),
                (Summary::Deviation, stats::variance(&values).sqrt()),
                (Summary::Min, values.iter().copied().fold(f64::MAX, f64::min)),
                (Summary::Max, values.iter().copied().fold(f64::MIN, f64::max)),
                (Summary::Median, QuantileMethod::Linear.select(&mut values, 0.5)),
            ]);
        }
        found
            .into_iter()
            .map(|(summary, value)| (StatisticKind::Of(summary, field), value))
            .collect()
    }

    /// On the rows where both are present, as under `missing = "drop"`.
    fn pair(&self, (a, all_a): (usize, &[f64]), (b, all_b): (usize, &[f64])) -> Found {
        let both = all_a.iter().zip(all_b).filter(|(x, y)| !x.is_nan() && !y.is_nan());
        let (x, y): (Vec<f64>, Vec<f64>) = both.unzip();
        if x.is_empty() {
            return Vec::new();
        }
        let (gap, rows) = (stats::mean(&x) - stats::mean(&y), x.len());
        let mut found = vec![
            (StatisticKind::ColumnGap(a, b), Some(gap)),
            (StatisticKind::ColumnGap(b, a), Some(-gap)),
        ];
        let auc = |labels: &[f64], scores| {
            stats::roc_auc(&labels.iter().map(|&label| label == 1.0).collect::<Vec<_>>(), scores)
        };
        match (self.data.fields[a].is_flag, self.data.fields[b].is_flag) {
            (true, false) => found = vec![(StatisticKind::Auc(a, b), auc(&x, &y))],
            (false, true) => found = vec![(StatisticKind::Auc(b, a), auc(&y, &x))],
            _ if self.within.is_none() => {
                found.push((
                    StatisticKind::Spearman(a, b),
                    stats::Statistic::other(Spearman::new(&x, &y)).observed(rows),
                ));
            }
            _ => {}
        }
        found.push((
            StatisticKind::Pearson(a, b),
            stats::pearson(x, y).observed(rows).filter(|_| rows > 2),
        ));
        found.into_iter().filter_map(|(kind, value)| Some((kind, value?))).collect()
    }
}

fn group_gaps(data: &Dataset, by_scope: &[Vec<Statistic>]) -> Vec<Statistic> {
    let mut centres: Vec<(usize, Summary, Level, f64)> = Vec::new();
    for statistic in by_scope.iter().flatten() {
        if let (StatisticKind::Of(summary @ (Summary::Mean | Summary::Median), field), Some(level)) =
            (statistic.kind, statistic.within)
            && data.fields[level.field].levels.len() <= MOST_COMPARED
        {
            centres.push((field, summary, level, statistic.value));
        }
    }
    let family = |(field, summary, level, _): &(usize, Summary, Level, f64)| {
        (*field, *summary == Summary::Mean, level.field)
    };
    centres.sort_by_key(family);
    let mut gaps = Vec::new();
    for groups in centres.chunk_by(|a, b| family(a) == family(b)) {
        for &(field, summary, a, first) in groups {
            let gap = |&(.., b, second): &(_, _, Level, f64)| Statistic {
                kind: StatisticKind::GroupGap(summary, field, a, b),
                within: None,
                value: first - second,
            };
            gaps.extend(groups.iter().filter(|(.., b, _)| *b != a).map(gap));
        }
    }
    gaps
}
