//! Counts, averages and spreads of one column.

use std::cmp::Ordering;

use super::{
    Aggregate, Arguments, Computed, Divisor, Family, Fault, Manual, Notes, OUT_OF_RANGE, Spread,
    Trait, Yields, finite, misuse, observed, whole,
};
use crate::kinds::Survey;
use crate::text::{letter_order, numeral, text_order};
use retally_base::column::Data;
use retally_base::value::Value;
use retally_stats::{self as stats, QuantileMethod, Statistic, Sum, TrimmedMean};

pub static COUNTS: Family = Family {
    title: "Counts, sums and extremes",
    about: "",
    aggregates: &[
        COUNT,
        COUNT_DISTINCT,
        Aggregate {
            name: "overlap",
            signature: "overlap(id, split)",
            arity: 2..=2,
            data: 2,
            compute: overlap,
            statistic: None,
            fit: None,
            traits: &[Trait::TakesLabels, Trait::Yields(Yields::Count)],
            manual: Manual {
                about: "The ids that occur under more than one split.",
                twin: "pandas: `(split.groupby(id).nunique() > 1).sum()`",
                hard_cases: "Ids and splits may be text or numbers.",
            },
        },
        Aggregate {
            name: "sum",
            signature: "sum(x)",
            arity: 1..=1,
            data: 1,
            compute: sum,
            statistic: Some(resampled_sum),
            fit: None,
            traits: &[Trait::Sums, Trait::Monotone, Trait::Yields(Yields::Sum)],
            manual: Manual {
                about: "The total.",
                twin: "`math.fsum(x)`",
                hard_cases: "Exact for integers, where passing 64 bits is an error. Reals are added \
                    in twice their precision. 0 over no rows.",
            },
        },
        Aggregate {
            name: "min",
            signature: "min(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| extreme(call, Ordering::Less),
            statistic: Some(|call| quantile_at(call, 0.0, QuantileMethod::Lower)),
            fit: None,
            traits: &[Trait::Extreme, Trait::Monotone, Trait::Yields(Yields::Typical)],
            manual: Manual {
                about: "The smallest number, the earliest time, or the first text by code point.",
                twin: "`min(x)`",
                hard_cases: "An error on text that spells numbers in another order.",
            },
        },
        Aggregate {
            name: "max",
            signature: "max(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| extreme(call, Ordering::Greater),
            statistic: Some(|call| quantile_at(call, 1.0, QuantileMethod::Lower)),
            fit: None,
            traits: &[Trait::Extreme, Trait::Monotone, Trait::Yields(Yields::Typical)],
            manual: Manual {
                about: "The largest number, the latest time, or the last text by code point.",
                twin: "`max(x)`",
                hard_cases: "As for `min`.",
            },
        },
    ],
    per_row: &[],
};

/// The one function that takes `*`.
pub const COUNT: Aggregate = Aggregate {
    name: "count",
    signature: "count(*), count(x)",
    arity: 0..=1,
    data: 1,
    compute: |call, _| whole(call.rows),
    statistic: Some(|call| Ok(Statistic::sums([vec![1.0; call.rows]], |[rows], _| Some(rows)))),
    fit: None,
    traits: &[Trait::Counts, Trait::Yields(Yields::Count)],
    manual: Manual {
        about: "The rows, or those where `x` is not missing.",
        twin: "`len(x)`",
        hard_cases: "0 over no rows.",
    },
};

/// What `count(distinct x)` calls.
pub const COUNT_DISTINCT: Aggregate = Aggregate {
    name: "count_distinct",
    signature: "count(distinct x)",
    arity: 1..=1,
    data: 1,
    compute: count_distinct,
    statistic: None,
    fit: None,
    traits: &[Trait::Counts, Trait::TakesLabels, Trait::Yields(Yields::Count)],
    manual: Manual {
        about: "The different values.",
        twin: "`len(set(x))`",
        hard_cases: "1 and 1.0 are one value, and integers are exact to 64 bits. 0 over no \
                    rows.",
    },
};

pub static AVERAGES: Family = Family {
    title: "Averages and quantiles",
    about: "",
    aggregates: &[
        Aggregate {
            name: "avg",
            signature: "avg(x)",
            arity: 1..=1,
            data: 1,
            compute: average,
            statistic: Some(|call| Ok(stats::mean_of(call.numbers(0)?))),
            fit: None,
            traits: &[Trait::Sums, Trait::PlainMean, Trait::Monotone, Trait::Yields(Yields::Mean)],
            manual: Manual {
                about: "The mean.",
                twin: "`numpy.mean(x)`",
                hard_cases: "The mean of equal values is that value, to the last bit.",
            },
        },
        Aggregate {
            name: "weighted_avg",
            signature: "weighted_avg(x, w)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, weighted_average(call)?, "the weights add up to 0"),
            statistic: Some(weighted_average),
            fit: None,
            traits: &[Trait::Yields(Yields::Mean)],
            manual: Manual {
                about: "Σwx / Σw.",
                twin: "`numpy.average(x, weights=w)`",
                hard_cases: "Undefined if the weights add up to 0.",
            },
        },
        Aggregate {
            name: "geomean",
            signature: "geomean(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, geometric_mean(call)?, OUT_OF_RANGE),
            statistic: Some(geometric_mean),
            fit: None,
            traits: &[Trait::Monotone],
            manual: Manual {
                about: "The geometric mean.",
                twin: "`scipy.stats.gmean(x)`",
                hard_cases: "0 if a value is 0, and undefined if one is negative.",
            },
        },
        Aggregate {
            name: "trimmed_mean",
            signature: "trimmed_mean(x, share)",
            arity: 2..=2,
            data: 1,
            compute: |call, _| observed(call, trimmed_mean(call)?, "trimming leaves no row"),
            statistic: Some(trimmed_mean),
            fit: None,
            traits: &[Trait::Monotone, Trait::Yields(Yields::Mean)],
            manual: Manual {
                about: "The mean without floor(`share` × n) rows at each end. `share` is from 0 \
                    to 0.5.",
                twin: "`scipy.stats.trim_mean(x, share)`",
                hard_cases: "Undefined if no row is left.",
            },
        },
        Aggregate {
            name: "median",
            signature: "median(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, median(call)?, OUT_OF_RANGE),
            statistic: Some(median),
            fit: None,
            traits: &[Trait::Monotone, Trait::Yields(Yields::Typical)],
            manual: Manual {
                about: "The middle value, or the mean of the middle two.",
                twin: "`numpy.median(x)`",
                hard_cases: "",
            },
        },
        Aggregate {
            name: "quantile",
            signature: "quantile(x, q[, method])",
            arity: 2..=3,
            data: 1,
            compute: |call, _| observed(call, quantile(call)?, OUT_OF_RANGE),
            statistic: Some(quantile),
            fit: None,
            traits: &[Trait::Monotone, Trait::Yields(Yields::Typical)],
            manual: Manual {
                about: "`q` is from 0 to 1. `method` is `'linear'` (the default, R's type 7) or \
                    any other of NumPy's 13 names.",
                twin: "`numpy.quantile(x, q, method=method)`",
                hard_cases: "The same bits as NumPy's, at the jumps of the discontinuous methods too.",
            },
        },
    ],
    per_row: &[],
};

pub static SPREADS: Family = Family {
    title: "Spread",
    about: "A large offset costs no digits, and constant data gives exactly 0.",
    aggregates: &[
        Aggregate {
            name: "variance",
            signature: "variance(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, variance(call)?, ONE_ROW),
            statistic: Some(variance),
            fit: None,
            traits: &[Trait::Spread(Spread { divisor: Divisor::Sample, is_squared: true })],
            manual: Manual {
                about: "Divides by n − 1.",
                twin: "`numpy.var(x, ddof=1)`",
                hard_cases: "Undefined on one row.",
            },
        },
        Aggregate {
            name: "stddev",
            signature: "stddev(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, stddev(call)?, ONE_ROW),
            statistic: Some(stddev),
            fit: None,
            traits: &[Trait::Spread(Spread { divisor: Divisor::Sample, is_squared: false })],
            manual: Manual {
                about: "The root of `variance`.",
                twin: "`numpy.std(x, ddof=1)`",
                hard_cases: "Undefined on one row.",
            },
        },
        Aggregate {
            name: "sem",
            signature: "sem(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, sem(call)?, ONE_ROW),
            statistic: Some(sem),
            fit: None,
            traits: &[Trait::Spread(Spread { divisor: Divisor::OfTheMean, is_squared: false })],
            manual: Manual {
                about: "The standard error of the mean: `stddev` / √n.",
                twin: "`scipy.stats.sem(x)`",
                hard_cases: "Undefined on one row.",
            },
        },
        Aggregate {
            name: "variance_pop",
            signature: "variance_pop(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, variance_pop(call)?, OUT_OF_RANGE),
            statistic: Some(variance_pop),
            fit: None,
            traits: &[Trait::Spread(Spread { divisor: Divisor::Population, is_squared: true })],
            manual: Manual {
                about: "Divides by n.",
                twin: "`numpy.var(x)`",
                hard_cases: "0 on one row.",
            },
        },
        Aggregate {
            name: "stddev_pop",
            signature: "stddev_pop(x)",
            arity: 1..=1,
            data: 1,
            compute: |call, _| observed(call, stddev_pop(call)?, OUT_OF_RANGE),
            statistic: Some(stddev_pop),
            fit: None,
            traits: &[Trait::Spread(Spread { divisor: Divisor::Population, is_squared: false })],
            manual: Manual {
                about: "The root of `variance_pop`.",
                twin: "`numpy.std(x)`",
                hard_cases: "0 on one row.",
            },
        },
    ],
    per_row: &[],
};

const ONE_ROW: &str = "it needs two rows or more, whose squares are within range";

fn count_distinct(call: &Arguments, _: &Notes) -> Computed {
    whole(call.series(0).map_or(0, |series| series.classes().first.len()))
}

fn overlap(call: &Arguments, _: &Notes) -> Computed {
    let (ids, splits) = (call.series(0)?.classes(), call.series(1)?.classes());
    let mut has_leaked = vec![false; ids.first.len()];
    for (&id, &split) in ids.codes.iter().zip(&splits.codes) {
        has_leaked[id as usize] |= split != splits.codes[ids.first[id as usize] as usize];
    }
    whole(has_leaked.into_iter().filter(|&has| has).count())
}

fn exact_total(call: &Arguments) -> Option<i128> {
    Some(call.integers(0)?.into_iter().map(i128::from).sum())
}

fn sum(call: &Arguments, _: &Notes) -> Computed {
    match exact_total(call) {
        _ if call.rows == 0 => whole(0),
        Some(total) => total
            .try_into()
            .map(Value::Integer)
            .map_err(|_| misuse("the sum does not fit 64 bits; multiply by 1.0 to add reals")),
        None => finite(stats::sum(call.numbers(0)?), OUT_OF_RANGE),
    }
}

fn resampled_sum(call: &Arguments) -> Result<Statistic, Fault> {
    let terms = if call.rows == 0 { Vec::new() } else { call.numbers(0)? };
    Ok(Statistic::sums([terms], |[total], _| Some(total)))
}

fn average(call: &Arguments, _: &Notes) -> Computed {
    let total = match exact_total(call) {
        Some(total) => Sum::of([total as f64, (total - total as f64 as i128) as f64]),
        None => Sum::of(call.numbers(0)?),
    };
    finite(total.over(call.rows as f64), OUT_OF_RANGE)
}

fn extreme(call: &Arguments, wanted: Ordering) -> Computed {
    let series = call.series(0)?;
    if let Data::Real(_) = series.column.data {
        let pick = if wanted.is_lt() { f64::min } else { f64::max };
        return finite(call.numbers(0)?.into_iter().reduce(pick), OUT_OF_RANGE);
    }
    // The parser adds a second argument to `min(cast(x as text))`.
    let is_plain_text = call.optional(1).is_some();
    let order = if is_plain_text { letter_order } else { text_order };
    let (mut best, mut has_numeral) = (series.get(0), false);
    call.each(0, |index, cell| {
        let value = cell.name()?;
        if best.text().is_some() { cell.text().map(drop) } else { cell.number().map(drop) }?;
        has_numeral = has_numeral || value.text().and_then(numeral).is_some();
        let as_text = value.text().zip(best.text()).map(|(value, best)| order(value, best));
        if as_text.unwrap_or_else(|| value.order(&best)) == wanted {
            best = series.get(index);
        }
        Ok(())
    })?;
    if has_numeral && !is_plain_text {
        let mut survey = Survey::default();
        (0..series.len()).for_each(|index| _ = survey.add(&series.get(index)));
        survey.finish().why_unsortable().map_or(Ok(()), |cause| Err(misuse(cause)))?;
    }
    Ok(best.into_owned())
}

fn weighted_average(call: &Arguments) -> Result<Statistic, Fault> {
    Ok(stats::weighted_mean(&call.numbers(0)?, call.numbers(1)?))
}

fn geometric_mean(call: &Arguments) -> Result<Statistic, Fault> {
    let values = call.numbers(0)?;
    if values.iter().any(|&value| value < 0.0) {
        return Err(Fault::undefined("a value is negative"));
    }
    Ok(stats::geometric_mean(&values))
}

fn trimmed_mean(call: &Arguments) -> Result<Statistic, Fault> {
    Ok(Statistic::other(TrimmedMean::new(&call.numbers(0)?, call.constant(1).between(0.0, 0.5)?)))
}

fn median(call: &Arguments) -> Result<Statistic, Fault> {
    quantile_at(call, 0.5, QuantileMethod::Linear)
}

fn quantile(call: &Arguments) -> Result<Statistic, Fault> {
    let values = call.numbers(0)?;
    let q = call.constant(1).between(0.0, 1.0)?;
    let method = call.optional(2).map(|name| name.choice(QuantileMethod::NAMES)).transpose()?;
    Ok(Statistic::Quantile { values, q, method: method.unwrap_or_default() })
}

fn quantile_at(call: &Arguments, q: f64, method: QuantileMethod) -> Result<Statistic, Fault> {
    Ok(Statistic::Quantile { values: call.numbers(0)?, q, method })
}

fn variance(call: &Arguments) -> Result<Statistic, Fault> {
    spread(call, |squares, n| squares / (n - 1.0))
}

fn stddev(call: &Arguments) -> Result<Statistic, Fault> {
    spread(call, |squares, n| (squares / (n - 1.0)).sqrt())
}

fn sem(call: &Arguments) -> Result<Statistic, Fault> {
    spread(call, |squares, n| (squares / (n - 1.0) / n).sqrt())
}

fn variance_pop(call: &Arguments) -> Result<Statistic, Fault> {
    spread(call, |squares, n| squares / n)
}

fn stddev_pop(call: &Arguments) -> Result<Statistic, Fault> {
    spread(call, |squares, n| (squares / n).sqrt())
}

fn spread(call: &Arguments, finish: fn(f64, f64) -> f64) -> Result<Statistic, Fault> {
    Ok(stats::spread(call.relative_numbers(0)?, finish))
}
