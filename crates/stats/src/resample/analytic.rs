//! Intervals that come from a formula and need no resampling.

use super::bounds::tail_probabilities;
use super::kernel::SortedAuc;
use super::{Aggregate, Bounds, Method, SamplingPlan};
use crate::{Distribution, Statistic, Sum, mean, sum, variance};

/// The interval of one mean, or for DeLong's method of one ROC-AUC or the first less the second.
/// The `estimate` is `factor` times the mean.
pub fn analytic(
    method: Method,
    level: f64,
    (estimate, factor): (f64, f64),
    plan: &SamplingPlan,
    aggregates: &[Aggregate],
    notes: &mut Vec<String>,
) -> Result<Bounds, String> {
    let tail = tail_probabilities(level)[0];
    let around = |se: f64, distribution: Distribution| {
        let se = factor * se;
        let margin = -distribution.ppf(tail) * se;
        ([estimate - margin, estimate + margin], se)
    };
    let (ends, se) = match (method, aggregates) {
        (Method::Delong, [_] | [_, _]) => {
            let (ends, se) = around(delong(plan, aggregates)?, Distribution::Normal);
            let is_cut = aggregates.len() == 1 && (ends[0] < 0.0 || ends[1] > 1.0);
            if is_cut {
                notes.push("the interval is cut to lie between 0 and 1, as pROC cuts it".into());
            }
            (if is_cut { ends.map(|end| end.clamp(0.0, 1.0)) } else { ends }, se)
        }
        (_, [only @ Aggregate { statistic: Statistic::Sums { terms, .. }, .. }])
            if terms.len() == 1 =>
        {
            let values = &terms[0];
            match method {
                Method::Wilson | Method::ClopperPearson => {
                    let (ends, se) = share(method, tail, values)?;
                    (ends.map(|end| factor * end), factor * se)
                }
                Method::Normal => around(clustered_se(plan, only, values)?, Distribution::Normal),
                _ if values.len() < 2 => return Err("an interval needs at least two rows".into()),
                _ => {
                    let rows = values.len() as f64;
                    around((variance(values) / rows).sqrt(), Distribution::T { df: rows - 1.0 })
                }
            }
        }
        _ => return Err("this method does not apply to the claim's value".into()),
    };
    Bounds::new(ends, se, level)
}

/// The ends and standard error of a share.
fn share(method: Method, tail: f64, values: &[f64]) -> Result<([f64; 2], f64), String> {
    if values.iter().any(|&value| value != 0.0 && value != 1.0) {
        return Err("this method needs values that are all 0 or 1; for others, use \"t\"".into());
    }
    let (rows, ones) = (values.len() as f64, sum(values.iter().copied()));
    // The upper end for the ones mirrors the lower end for the zeros.
    let lower_end = |count: f64| match method {
        _ if count == 0.0 => 0.0,
        Method::Wilson => {
            let z = -Distribution::Normal.ppf(tail);
            let reach = z * (count * (rows - count) / rows + z * z / 4.0).sqrt();
            (count + z * z / 2.0 - reach) / (rows + z * z)
        }
        _ => Distribution::Beta { a: count, b: rows - count + 1.0 }.ppf(tail),
    };
    let share = ones / rows;
    Ok(([lower_end(ones), 1.0 - lower_end(rows - ones)], (share * (1.0 - share) / rows).sqrt()))
}

/// The cluster-robust standard error of a mean, with the usual factor G / (G − 1). When every row
/// is a cluster, this is the standard error of the mean.
fn clustered_se(plan: &SamplingPlan, aggregate: &Aggregate, values: &[f64]) -> Result<f64, String> {
    let (centre, mut deviations) = (mean(values), vec![None::<Sum>; plan.clusters()]);
    for (&unit, value) in aggregate.select(plan.unit_of_row()).iter().zip(values) {
        deviations[plan.holder(0, unit) as usize].get_or_insert_default().add(value - centre);
    }
    let totals: Vec<f64> = deviations.iter().flatten().map(|sum| sum.total()).collect();
    if totals.len() < 2 {
        return Err("an interval needs at least two rows or clusters".into());
    }
    Ok((variance(&totals) * totals.len() as f64).sqrt() / values.len() as f64)
}

/// The standard error of DeLong, DeLong and Clarke-Pearson (1988), from each row's share of the
/// pairs that it wins. Areas on the same rows are paired, and on different rows independent.
fn delong(plan: &SamplingPlan, aggregates: &[Aggregate]) -> Result<f64, String> {
    let mut influence = vec![0.0; plan.units()];
    for (aggregate, sign) in aggregates.iter().zip([1.0, -1.0]) {
        let Statistic::RocAuc { labels, scores } = aggregate.statistic else {
            return Err("DeLong's method applies only to `roc_auc`".into());
        };
        let positives = labels.iter().filter(|&&label| label).count();
        let sizes = [labels.len() - positives, positives].map(|size| size as f64);
        if sizes.iter().any(|&size| size < 2.0) {
            return Err("DeLong's method needs at least two rows of each class".into());
        }
        let units = aggregate.select(plan.unit_of_row());
        let staircase = SortedAuc::new(&units, labels, scores);
        let (all, each) = staircase.pairs(|unit| unit as usize, plan.units());
        let pairs = (all.steps * all.negatives) as f64;
        for (&unit, &label) in units.iter().zip(labels) {
            let size = sizes[usize::from(label)];
            let deviation = (each[unit as usize].won as f64 * size - all.won as f64) / pairs;
            influence[unit as usize] += sign * deviation / (size * (size - 1.0)).sqrt();
        }
    }
    Ok(sum(influence.iter().map(|u| u * u)).sqrt())
}
