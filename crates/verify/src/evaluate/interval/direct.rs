//! Intervals from a claim's own rows, with no table recomputed.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::super::aggregate::Aggregated;
use super::{Cohort, Member, MemberBounds, bootstrap, plan};
use retally_base::error::{Error, Result};
use retally_base::progress::Task;
use retally_stats::resample::{Aggregate, Engine, Formula, Stream, analytic};
use retally_stats::{Statistic, Weighted};

/// The members of the cohort are on the same rows.
pub fn run(cohort: &Cohort, stream: &mut Stream, task: &dyn Task) -> Result<Vec<MemberBounds>> {
    let Cohort { interval, members, .. } = cohort;
    let first = &members[0].job.prepared;
    let rows = first.selection.rows(members[0].group);
    let plan = plan(interval, &first.units, rows)?;

    let mut distinct = IndexMap::new();
    let formulas: Vec<Formula> =
        members.iter().map(|member| formula(member, &mut distinct)).collect();
    let distinct: Vec<_> = distinct.into_values().collect();
    let bind = |&(aggregated, group): &(&Aggregated, usize)| {
        Ok((statistic(aggregated, group)?, places(aggregated.operands.rows(group), rows)))
    };
    let bound: Vec<Result<_>> = distinct.par_iter().map(bind).collect();
    let bound = bound.into_iter().collect::<Result<Vec<_>>>()?;
    let aggregates: Vec<_> = bound
        .iter()
        .map(|(statistic, rows)| Aggregate { statistic, rows: rows.as_deref() })
        .collect();

    if interval.method.is_bootstrap() {
        let engine = Engine::new(&plan, &aggregates, formulas);
        return bootstrap(interval, members, &plan, &engine, stream, task);
    }
    let by_formula = |(member, formula): (&Member, Formula)| {
        // An area less itself is two calls and one aggregate.
        let (value, factor) = member.job.prepared.claim.value.node.unscaled();
        let calls = value.calls().zip(formula.aggregates.iter().cycle());
        let own: Vec<_> = calls.map(|(_, &place)| aggregates[place]).collect();
        let mut notes = Vec::new();
        let bounds = analytic(
            interval.method,
            interval.level,
            (member.estimate, factor),
            &plan,
            &own,
            &mut notes,
        );
        MemberBounds { bounds, notes }
    };
    Ok(members.iter().zip(formulas).map(by_formula).collect())
}

/// Adds the member's aggregates to those that are known already.
fn formula<'j>(
    member: &Member<'j>,
    distinct: &mut IndexMap<*const Aggregated, (&'j Aggregated, usize)>,
) -> Formula<'j> {
    let (prepared, group) = (&member.job.prepared, member.group);
    let place = |aggregated: &'j Arc<Aggregated>| {
        distinct.insert_full(Arc::as_ptr(aggregated), (aggregated, group)).0
    };
    Formula {
        aggregates: prepared.aggregates.iter().map(place).collect(),
        combine: Box::new(move |values| prepared.resampled(group, values)),
    }
}

fn statistic(aggregated: &Aggregated, group: usize) -> Result<Statistic> {
    struct Nowhere;

    impl Weighted for Nowhere {
        fn value(&self, _: &[u32]) -> Option<f64> {
            None
        }
    }

    match aggregated.statistic(group) {
        Ok(statistic) => Ok(statistic),
        // The claim has a value, so a `case` guards this aggregate, and will on resamples too.
        Err(_) if aggregated.results()[group].value.is_err() => {
            Ok(Statistic::Other(Box::new(Nowhere)))
        }
        Err(fault) => Err(Error::does_not_hold(fault.into_message()?)),
    }
}

/// Where some of the rows stand among them all, unless they are all there. Both are in order.
fn places(some: &[u32], all: &[u32]) -> Option<Vec<u32>> {
    let mut wanted = some.iter().peekable();
    let passing = (0..).zip(all).filter(|(_, row)| wanted.next_if_eq(row).is_some());
    (some.len() < all.len()).then(|| passing.map(|(place, _)| place).collect())
}
