//! Tails and inverses of the normal, t, chi-square and F distributions.

use retally_base::value::Value;
use retally_stats::Distribution;

use super::arguments::argument;
use super::{CallError, Computed, Family, Manual, PerRow, Trait, finite};

pub static FAMILY: Family = Family {
    title: "Distributions",
    about: "Each tail is computed for itself, never as 1 less the other, so it keeps \
        its digits down to 1e-300. Degrees of freedom are positive, and need not \
        be whole. An inverse is undefined outside [0, 1], and where it would be \
        infinite.",
    aggregates: &[],
    per_row: &[
        PerRow {
            name: "normal_cdf",
            signature: "normal_cdf(z)",
            arity: 1..=1,
            call: |values, _| evaluate(values, normal, Distribution::cdf),
            traits: &[Trait::Monotone],
            manual: Manual {
                about: "P(X ≤ `z`).",
                twin: "`scipy.stats.norm.cdf(z)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "normal_sf",
            signature: "normal_sf(z)",
            arity: 1..=1,
            call: |values, _| evaluate(values, normal, Distribution::sf),
            traits: &[Trait::Monotone],
            manual: Manual {
                about: "P(X > `z`).",
                twin: "`scipy.stats.norm.sf(z)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "normal_ppf",
            signature: "normal_ppf(p)",
            arity: 1..=1,
            call: |values, _| evaluate(values, normal, Distribution::ppf),
            traits: &[Trait::Monotone],
            manual: Manual {
                about: "The inverse of `normal_cdf`.",
                twin: "`scipy.stats.norm.ppf(p)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "t_cdf",
            signature: "t_cdf(t, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, t, Distribution::cdf),
            traits: &[],
            manual: Manual {
                about: "P(X ≤ `t`).",
                twin: "`scipy.stats.t.cdf(t, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "t_sf",
            signature: "t_sf(t, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, t, Distribution::sf),
            traits: &[],
            manual: Manual {
                about: "P(X > `t`).",
                twin: "`scipy.stats.t.sf(t, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "t_ppf",
            signature: "t_ppf(p, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, t, Distribution::ppf),
            traits: &[],
            manual: Manual {
                about: "The inverse of `t_cdf`.",
                twin: "`scipy.stats.t.ppf(p, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "chi2_cdf",
            signature: "chi2_cdf(x, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, chi2, Distribution::cdf),
            traits: &[],
            manual: Manual {
                about: "P(X ≤ `x`).",
                twin: "`scipy.stats.chi2.cdf(x, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "chi2_sf",
            signature: "chi2_sf(x, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, chi2, Distribution::sf),
            traits: &[],
            manual: Manual {
                about: "P(X > `x`).",
                twin: "`scipy.stats.chi2.sf(x, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "chi2_ppf",
            signature: "chi2_ppf(p, df)",
            arity: 2..=2,
            call: |values, _| evaluate(values, chi2, Distribution::ppf),
            traits: &[],
            manual: Manual {
                about: "The inverse of `chi2_cdf`.",
                twin: "`scipy.stats.chi2.ppf(p, df)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "f_cdf",
            signature: "f_cdf(x, df1, df2)",
            arity: 3..=3,
            call: |values, _| evaluate(values, f, Distribution::cdf),
            traits: &[],
            manual: Manual {
                about: "P(X ≤ `x`).",
                twin: "`scipy.stats.f.cdf(x, df1, df2)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "f_sf",
            signature: "f_sf(x, df1, df2)",
            arity: 3..=3,
            call: |values, _| evaluate(values, f, Distribution::sf),
            traits: &[],
            manual: Manual {
                about: "P(X > `x`).",
                twin: "`scipy.stats.f.sf(x, df1, df2)`",
                hard_cases: "",
            },
        },
        PerRow {
            name: "f_ppf",
            signature: "f_ppf(p, df1, df2)",
            arity: 3..=3,
            call: |values, _| evaluate(values, f, Distribution::ppf),
            traits: &[],
            manual: Manual {
                about: "The inverse of `f_cdf`.",
                twin: "`scipy.stats.f.ppf(p, df1, df2)`",
                hard_cases: "",
            },
        },
    ],
};

fn normal(_: &[Value]) -> Result<Distribution, CallError> {
    Ok(Distribution::Normal)
}

fn t(values: &[Value]) -> Result<Distribution, CallError> {
    Ok(Distribution::T { df: degrees_of_freedom(values, 1)? })
}

fn chi2(values: &[Value]) -> Result<Distribution, CallError> {
    Ok(Distribution::Chi2 { df: degrees_of_freedom(values, 1)? })
}

fn f(values: &[Value]) -> Result<Distribution, CallError> {
    Ok(Distribution::F { df1: degrees_of_freedom(values, 1)?, df2: degrees_of_freedom(values, 2)? })
}

fn degrees_of_freedom(values: &[Value], place: usize) -> Result<f64, CallError> {
    let df = Some(argument(values, place).number()?).filter(|&df| df > 0.0);
    df.ok_or_else(|| CallError::undefined("degrees of freedom must be positive"))
}

fn evaluate(
    values: &[Value],
    distribution: fn(&[Value]) -> Result<Distribution, CallError>,
    function: fn(Distribution, f64) -> f64,
) -> Computed {
    let at = argument(values, 0).number()?;
    finite(function(distribution(values)?, at), "the distribution has no finite value there")
}
