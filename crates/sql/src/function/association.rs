//! Correlations between two columns.

use retally_stats::{self as stats, Kendall, Spearman, Statistic};

use super::{Aggregate, Arguments, CallError, Family, Manual, observed};

pub static FAMILY: Family = Family {
    title: "Association",
    about: "Each is undefined if either column is constant, and so on one row.",
    aggregates: &[
        Aggregate {
            name: "pearson",
            signature: "pearson(x, y)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, pearson(call)?, CONSTANT),
            statistic: Some(pearson),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The product-moment correlation.",
                twin: "`scipy.stats.pearsonr(x, y).statistic`",
                hard_cases: "Neither a large offset nor an extreme scale costs digits.",
            },
        },
        Aggregate {
            name: "spearman",
            signature: "spearman(x, y)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, spearman(call)?, CONSTANT),
            statistic: Some(spearman),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The correlation of ranks.",
                twin: "`scipy.stats.spearmanr(x, y).statistic`",
                hard_cases: "Ties share their mean rank.",
            },
        },
        Aggregate {
            name: "kendall",
            signature: "kendall(x, y)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, kendall(call)?, CONSTANT),
            statistic: Some(kendall),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "Tau-b.",
                twin: "`scipy.stats.kendalltau(x, y).statistic`",
                hard_cases: "Corrects for ties in both columns.",
            },
        },
    ],
    per_row: &[],
};

const CONSTANT: &str = "a column has only one value";

fn pearson(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(stats::pearson(call.relative_numbers(0)?, call.relative_numbers(1)?))
}

fn spearman(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(Spearman::new(&call.relative_numbers(0)?, &call.relative_numbers(1)?)))
}

fn kendall(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(Kendall::new(&call.relative_numbers(0)?, &call.relative_numbers(1)?)))
}
