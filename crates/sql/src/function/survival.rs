//! Times to an event, with censoring.

use retally_stats::{self as stats, KaplanMeier, LogRank, Reading, Statistic};

use super::{Aggregate, Arguments, CallError, Family, Manual, OUT_OF_RANGE, observed, whole};

pub static FAMILY: Family = Family {
    title: "Time to event",
    about: "`event` is 1 if the event happened at `time`, and 0 if the row was \
        censored then. A row censored at the time of an event was still at risk \
        of it.",
    aggregates: &[
        Aggregate {
            name: "survival",
            signature: "survival(time, event, t)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| observed(call, survival(call)?, OUT_OF_RANGE),
            statistic: Some(survival),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The Kaplan–Meier share with no event up to and including `t`.",
                twin: "`scipy.stats.ecdf(CensoredData.right_censored(time, event == \
                    0)).sf.evaluate(t)`",
                hard_cases: "1 before the first event. After the last time it keeps its last value.",
            },
        },
        Aggregate {
            name: "median_survival",
            signature: "median_survival(time, event)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| {
                observed(call, median_survival(call)?, "survival never falls to 0.5")
            },
            statistic: Some(median_survival),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The first time at which `survival` is 0.5 or less.",
                twin: "lifelines: `KaplanMeierFitter().fit(time, event).median_survival_time_`",
                hard_cases: "Where the curve rests on exactly 0.5, the start of that stretch; R gives \
                    its middle. Undefined if the curve never gets there.",
            },
        },
        Aggregate {
            name: "at_risk",
            signature: "at_risk(time, start)",
            arity: 2..=2,
            data: 1,
            compute: |call, _| whole(stats::sum(at_risk(call, 1)?) as usize),
            statistic: Some(|call| {
                Ok(Statistic::sums([at_risk(call, 1)?], |[rows], _| Some(rows)))
            }),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The rows with `time` > `start`.",
                twin: "`numpy.sum(time > start)`",
                hard_cases: "",
            },
        },
        Aggregate {
            name: "hazard",
            signature: "hazard(time, event, start, end)",
            arity: 4..=4,
            data: 2,
            compute: |call, _| observed(call, hazard(call)?, "no row is at risk at the start"),
            statistic: Some(hazard),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The events in (`start`, `end`], over `at_risk(time, start)`.",
                twin: "`numpy.mean((event & (time <= end))[time > start])`",
                hard_cases: "Undefined if no row is at risk.",
            },
        },
        Aggregate {
            name: "logrank",
            signature: "logrank(time, event, in_group)",
            arity: 3..=3,
            data: 3,
            compute: |call, _| {
                observed(call, log_rank(call)?, "no event tells the two sides apart")
            },
            statistic: Some(log_rank),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The chi-square of the log-rank test. Its p-value is `chi2_sf(…, 1)`.",
                twin: "`scipy.stats.logrank(inside, outside).statistic ** 2`",
                hard_cases: "Tied events take the hypergeometric variance. Undefined if that is 0 \
                    throughout.",
            },
        },
    ],
    per_row: &[],
};

fn survival(call: &Arguments) -> Result<Statistic, CallError> {
    let (times, events) = (call.numbers(0)?, call.flags(1)?);
    let reading = Reading::SurvivalAt(call.constant(2).number()?);
    Ok(Statistic::other(KaplanMeier::new(&times, events, reading)))
}

fn median_survival(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(KaplanMeier::new(&call.numbers(0)?, call.flags(1)?, Reading::Median)))
}

/// 1 for each row whose time is after the constant at `place`.
fn at_risk(call: &Arguments, place: usize) -> Result<Vec<f64>, CallError> {
    let (times, start) = (call.numbers(0)?, call.constant(place).number()?);
    Ok(times.into_iter().map(|time| f64::from(time > start)).collect())
}

fn hazard(call: &Arguments) -> Result<Statistic, CallError> {
    let (at_start, at_end) = (at_risk(call, 2)?, at_risk(call, 3)?);
    if call.constant(3).number()? < call.constant(2).number()? {
        return Err(call.constant(3).must_be("no earlier than the start"));
    }
    let leaving = at_start.iter().zip(at_end).map(|(start, end)| start - end);
    let events = leaving.zip(call.flags(1)?).map(|(left, event)| left * f64::from(event)).collect();
    Ok(Statistic::sums([events, at_start], |[events, at_risk], _| Some(events / at_risk)))
}

fn log_rank(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(LogRank::new(&call.relative_numbers(0)?, call.flags(1)?, call.group(2)?)))
}
