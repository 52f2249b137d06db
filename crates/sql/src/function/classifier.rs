//! How well a classifier's scores and probabilities fit the labels.

use retally_base::value::Value;
use retally_stats::{self as stats, AveragePrecision, CalibrationError, Standing, Statistic, Ties};

use super::arguments::argument;
use super::vector::ties;
use super::{
    Aggregate, Arguments, CallError, Computed, Family, Manual, Notes, OUT_OF_RANGE, PerRow, Trait,
    Yields, finite, observed,
};

pub static FAMILY: Family = Family {
    title: "Scores and probabilities",
    about: "A binary `label` is 0 or 1, and `p` is the probability of 1. Nothing is \
        clipped unless you ask.",
    aggregates: &[
        Aggregate {
            name: "roc_auc",
            signature: "roc_auc(label, score)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, roc_auc(call)?, "the labels are all of one class"),
            statistic: Some(roc_auc),
            fit: None,
            traits: &[Trait::AreaUnderCurve, Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The chance that a positive outscores a negative.",
                twin: "`sklearn.metrics.roc_auc_score(label, score)`",
                hard_cases: "A tie counts half, and only equal scores tie. Undefined with one class.",
            },
        },
        Aggregate {
            name: "average_precision",
            signature: "average_precision(label, score)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, average_precision(call)?, "no label is 1"),
            statistic: Some(average_precision),
            fit: None,
            traits: &[Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The mean, over positives, of the precision at their score, with no \
                    interpolation.",
                twin: "`sklearn.metrics.average_precision_score(label, score)`",
                hard_cases: "Tied scores are one threshold. Undefined with no positive, where the \
                    twin warns and gives 0.",
            },
        },
        Aggregate {
            name: "log_loss",
            signature: "log_loss(label, p[, clip])",
            arity: 2..=3,
            data: 2,
            compute: |call, _| observed(call, log_loss(call)?, OUT_OF_RANGE),
            statistic: Some(log_loss),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The mean of −ln P(label), after `p` is clipped to [`clip`, 1 − `clip`].",
                twin: "`sklearn.metrics.log_loss(label, numpy.clip(p, clip, 1 - clip))`",
                hard_cases: "Undefined if a label has probability 0. The twin always clips by \
                    2.220446049250313e-16.",
            },
        },
        Aggregate {
            name: "brier",
            signature: "brier(label, p)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| observed(call, brier(call)?, OUT_OF_RANGE),
            statistic: Some(brier),
            fit: None,
            traits: &[],
            manual: Manual {
                about: "The mean of (`p` − `label`)².",
                twin: "`sklearn.metrics.brier_score_loss(label, p)`",
                hard_cases: "",
            },
        },
        Aggregate {
            name: "ece",
            signature: "ece(label, p, bins)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| observed(call, calibration_error(call)?, OUT_OF_RANGE),
            statistic: Some(calibration_error),
            fit: None,
            traits: &[Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The expected calibration error: the gap between mean `label` and mean \
                    `p` in equally wide bins, weighted by their rows. For top-label \
                    calibration, pass `predicted = truth` and the confidence.",
                twin: "The gaps of `sklearn.calibration.calibration_curve(label, p, \
                    n_bins=bins)`, weighted by rows",
                hard_cases: "A `p` on an edge falls in the lower bin.",
            },
        },
        Aggregate {
            name: "top_k",
            signature: "top_k(scores, label, k[, ties])",
            arity: 3..=4,
            data: 2,
            compute: |call, notes| observed(call, top_k(call, notes)?, OUT_OF_RANGE),
            statistic: Some(|call| top_k(call, &Notes::default())),
            fit: None,
            traits: &[Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The share of rows whose `rank_of(scores, label, ties)` is `k` or better.",
                twin: "`sklearn.metrics.top_k_accuracy_score(label, scores, k=k)`, with `ties` \
                    = `'last'`",
                hard_cases: "The report counts the rows that another rule for ties would judge \
                    differently.",
            },
        },
    ],
    per_row: &[PerRow {
        name: "pass_at_k",
        signature: "pass_at_k(n, correct, k)",
        arity: 3..=3,
        call: pass_at_k,
        traits: &[],
        manual: Manual {
            about: "The chance that `k` of `n` attempts, of which `correct` pass, include \
                    one that passes.",
            twin: "`scipy.stats.hypergeom.sf(0, n, correct, k)`",
            hard_cases: "Undefined if `k` > `n`.",
        },
    }],
};

fn roc_auc(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::RocAuc { labels: call.flags(0)?, scores: call.relative_numbers(1)? })
}

fn average_precision(call: &Arguments) -> Result<Statistic, CallError> {
    Ok(Statistic::other(AveragePrecision::new(call.flags(0)?, call.relative_numbers(1)?)))
}

fn log_loss(call: &Arguments) -> Result<Statistic, CallError> {
    let (labels, probabilities) = (call.flags(0)?, call.probabilities(1)?);
    let clip = call.optional(2).map_or(Ok(0.0), |clip| clip.between(0.0, 0.5))?;
    let loss = |(label, p): (bool, f64)| match p.clamp(clip, 1.0 - clip) {
        p if label => -libm::log(p),
        // For a clip below 2⁻⁵³, 1 − clip would round to 1.
        1.0 => -libm::log(clip),
        p => -libm::log1p(-p),
    };
    let losses: Vec<f64> = labels.into_iter().zip(probabilities).map(loss).collect();
    if losses.contains(&f64::INFINITY) {
        return Err(CallError::undefined(
            "a label has probability 0, so the loss is infinite; a third argument clips it",
        ));
    }
    Ok(stats::mean_of(losses))
}

fn brier(call: &Arguments) -> Result<Statistic, CallError> {
    let errors =
        call.flags(0)?.into_iter().zip(call.probabilities(1)?).map(|(y, p)| p - f64::from(y));
    Ok(stats::mean_of(errors.map(|error| error * error).collect()))
}

fn calibration_error(call: &Arguments) -> Result<Statistic, CallError> {
    let (labels, probabilities) = (call.flags(0)?, call.probabilities(1)?);
    let bins = call.constant(2).at_least(1)? as f64;
    Ok(Statistic::other(CalibrationError::new(&labels, &probabilities, bins)))
}

fn top_k(call: &Arguments, notes: &Notes) -> Result<Statistic, CallError> {
    call.series(0)?;
    let (k, ties) = (call.constant(2).at_least(1)?, ties(call.optional(3))?);
    let mut moved = 0;
    let hits = call.each(0, |index, scores| {
        let scores = scores.scores()?;
        let label = call.cell(1, index, |label| label.index(scores.len(), "a class"))?;
        let standing = Standing::of(scores, label);
        moved += usize::from(standing.rank(Ties::Best) <= k && standing.rank(Ties::Worst) > k);
        Ok(f64::from(standing.rank(ties) <= k))
    })?;
    notes.add("top_k: the rule for ties decides {} of the rows", moved);
    Ok(stats::mean_of(hits))
}

fn pass_at_k(values: &[Value], _: &Notes) -> Computed {
    let count = |place, least| {
        let count = argument(values, place);
        u32::try_from(count.at_least(least)?).map_err(|_| count.must_be("below 2³²"))
    };
    let (n, correct, k) = (count(0, 0)?, count(1, 0)?, count(2, 1)?);
    if correct > n {
        return Err(argument(values, 1).must_be("no more than the number of attempts"));
    }
    finite((k <= n).then(|| stats::pass_at_k(n, correct, k)), "there are fewer than k attempts")
}
