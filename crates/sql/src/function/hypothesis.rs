//! P-values of exact and everyday tests.

use retally_base::text::thousands;
use retally_base::value::Value;
use retally_stats::{
    self as stats, Alternative, EXACT_ASSIGNMENTS, EXACT_ROWS, MannWhitney, Statistic, TooLarge,
    Wilcoxon,
};

use super::arguments::{Argument, argument};
use super::{
    Aggregate, Arguments, CallError, Computed, Family, Manual, Notes, OUT_OF_RANGE, PerRow, Trait,
    finite, observed,
};

pub static EXACT: Family = Family {
    title: "Exact tests",
    about: "`alternative` is `'less'`, `'greater'`, `'two-sided'` (twice the smaller \
        tail, at most 1) or `'absolute'` (as far from zero). The observed \
        assignment counts, and so does any whose statistic is within 1e-12 × the \
        largest absolute value of the observed one. Any values can be tested on \
        50 rows, or with 10⁹ assignments if that allows more. Whole numbers can \
        be tested on any number of rows, with far tails accurate down to about \
        1e-290, unless their possible sums would fill 512 MiB or take minutes to \
        tabulate. Past either limit the run stops with exit status 2.",
    aggregates: &[
        Aggregate {
            name: "permutation_p",
            signature: "permutation_p(x, in_group, alternative)",
            arity: 3..=3,
            data: 2,
            compute: permutation_p,
            statistic: None,
            fit: None,
            traits: &[Trait::Enumerates],
            manual: Manual {
                about: "Tests the mean in the group less the mean outside it, over every way to \
                    choose a group of that size.",
                twin: "`scipy.stats.permutation_test((inside, outside), difference_of_means, \
                    n_resamples=numpy.inf, alternative=alternative).pvalue`",
                hard_cases: "1 on constant data. Undefined if either side is empty.",
            },
        },
        Aggregate {
            name: "sign_flip_p",
            signature: "sign_flip_p(d, alternative)",
            arity: 2..=2,
            data: 1,
            compute: sign_flip_p,
            statistic: None,
            fit: None,
            traits: &[Trait::Enumerates],
            manual: Manual {
                about: "Tests the mean of paired differences, over every choice of their signs.",
                twin: "`scipy.stats.permutation_test((d,), numpy.mean, \
                    permutation_type='samples', n_resamples=numpy.inf, \
                    alternative=alternative).pvalue`",
                hard_cases: "Zeros do not count towards the limit. 1 if all are zero.",
            },
        },
        Aggregate {
            name: "fisher_p",
            signature: "fisher_p(a, b, alternative)",
            arity: 3..=3,
            data: 2,
            compute: fisher_p,
            statistic: None,
            fit: None,
            traits: &[],
            manual: Manual {
                about: "Fisher's test of two columns of 0 and 1. `'greater'` means that they \
                    tend to be equal. As in SciPy and R, `'two-sided'` here adds up every \
                    table that is no likelier than the observed one.",
                twin: "`scipy.stats.fisher_exact(table, alternative=alternative).pvalue`",
                hard_cases: "1 if a column is constant. There is no limit on rows.",
            },
        },
    ],
    per_row: &[PerRow {
        name: "choose",
        signature: "choose(n, k)",
        arity: 2..=2,
        call: choose,
        traits: &[],
        manual: Manual {
            about: "The ways to choose `k` of `n`.",
            twin: "`math.comb(n, k)`",
            hard_cases: "0 if `k` > `n` or `k` < 0. Exact while it fits 64 bits, and a real after \
                    that.",
        },
    }],
};

pub static EVERYDAY: Family = Family {
    title: "Other tests",
    about: "`alternative` is `'less'`, `'greater'` or `'two-sided'`, and speaks of \
        the rows in the group. `'absolute'` is the same as `'two-sided'`. For a \
        paired or one-sample t test, write `2 * t_sf(abs(avg(d) / sem(d)), \
        count(*) - 1)`.",
    aggregates: &[
        Aggregate {
            name: "welch_p",
            signature: "welch_p(x, in_group, alternative)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| {
                observed(call, welch(call)?, "it needs two rows on each side, and some spread")
            },
            statistic: Some(welch),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The t test of two means, with unequal variances.",
                twin: "`scipy.stats.ttest_ind(inside, outside, equal_var=False, \
                    alternative=alternative).pvalue`",
                hard_cases: "Undefined if a side has one row, or both are constant.",
            },
        },
        Aggregate {
            name: "mann_whitney_p",
            signature: "mann_whitney_p(x, in_group, alternative)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| observed(call, mann_whitney(call)?, OUT_OF_RANGE),
            statistic: Some(mann_whitney),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The rank-sum test.",
                twin: "`scipy.stats.mannwhitneyu(inside, outside, \
                    alternative=alternative).pvalue`",
                hard_cases: "Exact if a side has at most 8 rows and nothing ties. Otherwise normal, \
                    with corrections for ties and continuity. 1 on constant data.",
            },
        },
        Aggregate {
            name: "wilcoxon_p",
            signature: "wilcoxon_p(d, alternative)",
            arity: 2..=2,
            data: 1,
            compute: |call, _| observed(call, wilcoxon(call)?, "every difference is 0"),
            statistic: Some(wilcoxon),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The signed-rank test of paired differences.",
                twin: "`scipy.stats.wilcoxon(d, alternative=alternative).pvalue`",
                hard_cases: "Zeros take no rank. Exact on up to 50 rows, or 13 if there are ties or \
                    zeros. Otherwise normal, with a correction for ties and none for \
                    continuity. Undefined if all are zero.",
            },
        },
    ],
    per_row: &[PerRow {
        name: "sprt_llr",
        signature: "sprt_llr(p0, p1, p2, p3, p4, elo0, elo1)",
        arity: 7..=7,
        call: sprt_llr,
        traits: &[],
        manual: Manual {
            about: "The generalized log likelihood ratio of a sequential test, from counts \
                    of game pairs that scored 0, ¼, …, 1 and two bounds in normalized Elo. \
                    It compares the likeliest distributions whose (mean − ½) / deviation is \
                    elo × √2 × ln 10 / 800.",
            twin: "The LLR that Fishtest prints",
            hard_cases: "An empty cell counts as 0.001.",
        },
    }],
};

fn alternative(name: Argument) -> Result<Alternative, CallError> {
    name.choice(&[
        ("less", Alternative::Less),
        ("greater", Alternative::Greater),
        ("two-sided", Alternative::TwoSided),
        ("absolute", Alternative::Absolute),
    ])
}

fn permutation_p(call: &Arguments, _: &Notes) -> Computed {
    let (values, alternative) = (call.numbers(0)?, alternative(call.constant(2))?);
    exact(stats::permutation_p(&values, &call.group(1)?, alternative))
}

fn sign_flip_p(call: &Arguments, _: &Notes) -> Computed {
    exact(stats::sign_flip_p(&call.numbers(0)?, alternative(call.constant(1))?))
}

fn exact(p: Result<f64, TooLarge>) -> Computed {
    let limit = format!("{EXACT_ROWS} rows or {} assignments", thousands(EXACT_ASSIGNMENTS));
    match p {
        Ok(p) => finite(p, OUT_OF_RANGE),
        Err(TooLarge::Assignments) => Err(CallError::Limit(format!(
            "an exact test on values that are not whole numbers has a limit of {limit}; \
             scale them to whole numbers, as with round(100 * x)"
        ))),
        Err(TooLarge::Sums) => Err(CallError::Limit(format!(
            "an exact test is past the limit of {limit}, and its whole numbers have too many \
             possible sums to tabulate; use a coarser unit, as with round(x / 100)"
        ))),
    }
}

fn fisher_p(call: &Arguments, _: &Notes) -> Computed {
    let p = stats::fisher_p(&call.flags(0)?, &call.flags(1)?, alternative(call.constant(2))?);
    finite(p, OUT_OF_RANGE)
}

fn choose(values: &[Value], _: &Notes) -> Computed {
    let (n, k) = (argument(values, 0).whole()?, argument(values, 1).whole()?);
    let n = u64::try_from(n).map_err(|_| CallError::undefined("n is negative"))?;
    let Ok(k) = u64::try_from(k) else { return Ok(Value::Integer(0)) };
    match stats::choose_exactly(n, k).and_then(|ways| ways.try_into().ok()) {
        Some(ways) => Ok(Value::Integer(ways)),
        None => finite(stats::choose_roughly(n, k), OUT_OF_RANGE),
    }
}

fn welch(call: &Arguments) -> Result<Statistic, CallError> {
    let (values, alternative) = (call.relative_numbers(0)?, alternative(call.constant(2))?);
    Ok(stats::welch(&values, &call.group(1)?, alternative))
}

fn mann_whitney(call: &Arguments) -> Result<Statistic, CallError> {
    let (values, alternative) = (call.relative_numbers(0)?, alternative(call.constant(2))?);
    Ok(Statistic::other(MannWhitney::new(&values, call.group(1)?, alternative)))
}

fn wilcoxon(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(Wilcoxon::new(&call.numbers(0)?, alternative(call.constant(1))?)))
}

fn sprt_llr(values: &[Value], _: &Notes) -> Computed {
    let mut counts = [0.0; 5];
    for (place, count) in counts.iter_mut().enumerate() {
        *count = argument(values, place).number()?;
        if *count < 0.0 {
            return Err(argument(values, place).must_be("0 or more"));
        }
    }
    let llr = stats::sprt_llr(counts, argument(values, 5).number()?, argument(values, 6).number()?);
    finite(llr, "no likeliest distribution was found for a bound so far from 0")
}
