//! Times to an event, with censoring. A row censored at a time is still at risk at that time.

use std::ops::Range;

use super::levels::{Levels, running_totals};
use super::stretches::{Side, Stretch, walk};
use super::{Clusters, Weighted, first_past, sum};

/// What is read off a Kaplan–Meier curve.
#[derive(Clone, Copy)]
pub enum Reading {
    SurvivalAt(f64),
    /// The first time at which survival is a half or less.
    Median,
}

/// A product that is exactly a half may round to just above it.
const HALF: f64 = 0.5 + 1e-11;

/// The Kaplan–Meier estimate of survival, read at a time or at its median.
pub struct KaplanMeier {
    times: Levels,
    events: Vec<bool>,
    reading: Reading,
}

/// The rows that last until a time, and the events among them at that time.
#[derive(Clone, Copy, Default)]
struct Step {
    at_risk: f64,
    events: f64,
}

impl Step {
    fn surviving(self) -> f64 {
        if self.events > 0.0 && self.at_risk > 0.0 { 1.0 - self.events / self.at_risk } else { 1.0 }
    }

    fn without(self, at_risk: f64, events: f64) -> Self {
        Self { at_risk: self.at_risk - at_risk, events: self.events - events }
    }
}

fn steps(times: &Levels, events: &[bool], counts: &[u32]) -> Vec<Step> {
    let totals = times.split_totals(events, counts);
    let mut remaining: f64 = totals.as_flattened().iter().sum();
    let step = |[censored, events]: [f64; 2]| {
        let at_risk = remaining;
        remaining -= censored + events;
        Step { at_risk, events }
    };
    totals.into_iter().map(step).collect()
}

/// Entry `i` is the share that survives the first `i` steps.
fn curve(steps: impl Iterator<Item = Step>) -> Vec<f64> {
    let shares = steps.scan(1.0, |share, step| {
        *share *= step.surviving();
        Some(*share)
    });
    [1.0].into_iter().chain(shares).collect()
}

impl KaplanMeier {
    pub fn new(times: &[f64], events: Vec<bool>, reading: Reading) -> Self {
        Self { times: Levels::new(times), events, reading }
    }

    /// The reading, if it falls at one of these times or just before the first. `after(i)` is the
    /// share that survives the first `i` of all the times.
    fn read(&self, among: Range<usize>, after: impl Fn(usize) -> f64) -> Option<f64> {
        let times = &self.times.values;
        let passed = match self.reading {
            Reading::SurvivalAt(time) => times.partition_point(|&other| other <= time),
            Reading::Median => first_past(among.start, among.end + 1, |i| after(i) <= HALF),
        };
        (among.start..=among.end).contains(&passed).then(|| match self.reading {
            Reading::SurvivalAt(_) => after(passed),
            Reading::Median => times[passed - 1],
        })
    }
}

impl Weighted for KaplanMeier {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        let steps = steps(&self.times, &self.events, counts);
        let curve = curve(steps.iter().copied());
        self.read(0..steps.len(), |passed| curve[passed]).filter(|_| steps[0].at_risk > 0.0)
    }

    /// A step changes only by the cluster's rows that were still at risk.
    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let steps = steps(&self.times, &self.events, &self.times.once());
        let pass = |[absent, _]: [f64; 2]| curve(steps.iter().map(|at| at.without(absent, 0.0)));
        let (mut shares, mut found) = (vec![1.0; clusters.len()], vec![None; clusters.len()]);
        walk(
            &self.times,
            |_| false,
            Side::Later,
            clusters,
            pass,
            |curve, at| {
                let Stretch { cluster, levels, absent: [absent, _], next_rows } = at;
                let (share, start) = (shares[cluster], curve[levels.start]);
                // Once this curve is at 0, only the cluster's own rows are left.
                let after =
                    |passed: usize| share * if start > 0.0 { curve[passed] / start } else { 1.0 };
                found[cluster] = found[cluster].or_else(|| self.read(levels.clone(), after));
                if let Some(next) = steps.get(levels.end) {
                    let events = sum(next_rows.iter().map(|&row| self.events[row as usize].into()));
                    shares[cluster] = after(levels.end) * next.without(absent, events).surviving();
                }
            },
        )?;
        let leaves_rows = |rows: &[u32]| rows.len() < self.events.len();
        Some(
            found.iter().zip(clusters).map(|(at, rows)| at.filter(|_| leaves_rows(rows))).collect(),
        )
    }
}

/// The chi-square of the log-rank test between two groups.
pub struct LogRank {
    times: Levels,
    events: Vec<bool>,
    in_group: Vec<bool>,
}

impl LogRank {
    pub fn new(times: &[f64], events: Vec<bool>, in_group: Vec<bool>) -> Self {
        Self { times: Levels::new(times), events, in_group }
    }

    /// At each time, the step of the rows outside the group and of those in it.
    fn steps(&self, counts: &[u32]) -> Vec<[Step; 2]> {
        let [outside, inside] = [false, true].map(|side| {
            let own = self.in_group.iter().zip(counts).map(|(&g, &n)| n * u32::from(g == side));
            steps(&self.times, &self.events, &own.collect::<Vec<_>>())
        });
        outside.into_iter().zip(inside).map(Into::into).collect()
    }
}

/// At one time, the group's events beyond those expected, and the variance of that number.
fn surprise([outside, inside]: [Step; 2]) -> [f64; 2] {
    let (rows, events) = (outside.at_risk + inside.at_risk, outside.events + inside.events);
    if outside.at_risk <= 0.0 || inside.at_risk <= 0.0 {
        return [0.0; 2];
    }
    let balance = outside.at_risk * inside.at_risk / (rows * rows);
    let excess = (inside.events * outside.at_risk - outside.events * inside.at_risk) / rows;
    [excess, balance * events * (rows - events) / (rows - 1.0)]
}

fn chi_square([excess, variance]: [f64; 2]) -> Option<f64> {
    (variance > 0.0).then(|| excess * excess / variance)
}

impl Weighted for LogRank {
    fn value(&self, counts: &[u32]) -> Option<f64> {
        let surprises: Vec<_> = self.steps(counts).into_iter().map(surprise).collect();
        chi_square([0, 1].map(|part| sum(surprises.iter().map(|at| at[part]))))
    }

    fn jackknife(&self, clusters: Clusters) -> Option<Vec<Option<f64>>> {
        let steps = self.steps(&self.times.once());
        let reduced = |step: &[Step; 2], absent: [f64; 2], events: [f64; 2]| {
            surprise([0, 1].map(|side| step[side].without(absent[side], events[side])))
        };
        let pass = |absent| {
            let surprises = || steps.iter().map(|step| reduced(step, absent, [0.0; 2]));
            [0, 1].map(|part| running_totals(surprises().map(|at| at[part])))
        };
        let mut totals = vec![[0.0; 2]; clusters.len()];
        walk(
            &self.times,
            |row| self.in_group[row],
            Side::Later,
            clusters,
            pass,
            |before, at| {
                let (Stretch { cluster, levels, absent, next_rows }, mut events) = (at, [0.0; 2]);
                for row in next_rows.iter().map(|&row| row as usize) {
                    events[usize::from(self.in_group[row])] += f64::from(self.events[row]);
                }
                let next =
                    steps.get(levels.end).map_or([0.0; 2], |step| reduced(step, absent, events));
                for ((total, before), next) in totals[cluster].iter_mut().zip(before).zip(next) {
                    *total = *total + (before[levels.end] - before[levels.start]) + next;
                }
            },
        )?;
        Some(totals.into_iter().map(chi_square).collect())
    }
}
