//! Agreement between true and predicted classes.

use retally_base::value::Value;
use retally_stats::{Agreement, Average, Confusion, Rate};

use super::arguments::Argument;
use super::{
    Aggregate, Arguments, CallError, Computed, Family, Manual, Notes, Trait, Yields, observed,
};

pub static FAMILY: Family = Family {
    title: "Predicted classes",
    about: "Classes are text or whole numbers, matched by value. `average` is \
        `'binary'` (the default: classes must be 0 or 1, and 1 is scored), \
        `'macro'`, `'micro'` or `'weighted'`. Averages run over every class that \
        is true or predicted. A ratio with no denominator counts 0, and the \
        report notes it.",
    aggregates: &[
        Aggregate {
            name: "precision",
            signature: "precision(label, predicted[, average])",
            arity: 2..=3,
            data: 2,
            compute: |call, notes| value(call, averaged(call, Rate::Precision)?, notes),
            statistic: Some(|call| Ok(averaged(call, Rate::Precision)?.into_statistic())),
            fit: None,
            traits: &[Trait::TakesLabels, Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The share of predictions of a class that are right.",
                twin: "`sklearn.metrics.precision_score(label, predicted, average=average, \
                    zero_division=0)`",
                hard_cases: "0 for a class that is never predicted.",
            },
        },
        Aggregate {
            name: "recall",
            signature: "recall(label, predicted[, average])",
            arity: 2..=3,
            data: 2,
            compute: |call, notes| value(call, averaged(call, Rate::Recall)?, notes),
            statistic: Some(|call| Ok(averaged(call, Rate::Recall)?.into_statistic())),
            fit: None,
            traits: &[Trait::TakesLabels, Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The share of a class's rows that are found.",
                twin: "`sklearn.metrics.recall_score(label, predicted, average=average, \
                    zero_division=0)`",
                hard_cases: "0 for a class that is never true.",
            },
        },
        Aggregate {
            name: "f1",
            signature: "f1(label, predicted[, average])",
            arity: 2..=3,
            data: 2,
            compute: |call, notes| value(call, averaged(call, Rate::F1)?, notes),
            statistic: Some(|call| Ok(averaged(call, Rate::F1)?.into_statistic())),
            fit: None,
            traits: &[Trait::TakesLabels, Trait::Yields(Yields::Share)],
            manual: Manual {
                about: "The harmonic mean of precision and recall.",
                twin: "`sklearn.metrics.f1_score(label, predicted, average=average, \
                    zero_division=0)`",
                hard_cases: "0 for a class that is never predicted rightly.",
            },
        },
        Aggregate {
            name: "mcc",
            signature: "mcc(label, predicted)",
            arity: 2..=2,
            data: 2,
            compute: |call, notes| value(call, classes(call, Agreement::Matthews)?, notes),
            statistic: Some(|call| Ok(classes(call, Agreement::Matthews)?.into_statistic())),
            fit: None,
            traits: &[Trait::TakesLabels],
            manual: Manual {
                about: "Matthews' correlation, for any number of classes.",
                twin: "`sklearn.metrics.matthews_corrcoef(label, predicted)`",
                hard_cases: "0 if either column has only one class.",
            },
        },
        Aggregate {
            name: "cohen_kappa",
            signature: "cohen_kappa(a, b)",
            arity: 2..=2,
            data: 2,
            compute: |call, notes| value(call, classes(call, Agreement::Kappa)?, notes),
            statistic: Some(|call| Ok(classes(call, Agreement::Kappa)?.into_statistic())),
            fit: None,
            traits: &[Trait::TakesLabels],
            manual: Manual {
                about: "Two raters' agreement beyond chance, unweighted. Ratings may be \
                    fractions too.",
                twin: "`sklearn.metrics.cohen_kappa_score(a, b)`",
                hard_cases: "Undefined if both give one and the same class throughout.",
            },
        },
    ],
    per_row: &[],
};

const AVERAGES: &[(&str, Average)] = &[
    ("binary", Average::Binary),
    ("macro", Average::Macro),
    ("micro", Average::Micro),
    ("weighted", Average::Weighted),
];

fn value(call: &Arguments, confusion: Confusion, notes: &Notes) -> Computed {
    let remark = match confusion.measure {
        Agreement::Averaged(Rate::Precision, _) => {
            "precision counts 0 for classes never predicted: {}"
        }
        Agreement::Averaged(..) => "recall and f1 count 0 for classes that are never true: {}",
        _ => "mcc counts 0 where a column has only one class",
    };
    notes.add(remark, confusion.empty_ratios());
    observed(call, confusion.into_statistic(), "both columns hold one and the same class")
}

fn averaged(call: &Arguments, rate: Rate) -> Result<Confusion, CallError> {
    call.series(0)?;
    let average = call.optional(2).map_or(Ok(Average::Binary), |name| name.choice(AVERAGES))?;
    let measure = Agreement::Averaged(rate, average);
    if average != Average::Binary {
        return classes(call, measure);
    }
    let codes = |place| match call.flags(place) {
        Ok(flags) => Ok(flags.into_iter().map(u32::from).collect()),
        Err(CallError::Misuse { message, index }) => {
            let message = message + "; for other classes, add 'macro', 'micro' or 'weighted'";
            Err(CallError::Misuse { message, index })
        }
        Err(other) => Err(other),
    };
    Ok(Confusion { truth: codes(0)?, predicted: codes(1)?, classes: 2, measure })
}

fn classes(call: &Arguments, measure: Agreement) -> Result<Confusion, CallError> {
    // A probability passed for a prediction would match no label, and score 0 with no error.
    let check = |cell: Argument, class: &Value| match class {
        Value::Real(real) if real.fract() != 0.0 && measure != Agreement::Kappa => {
            Err(cell.must_be("a class: text or a whole number"))
        }
        _ => Ok(()),
    };
    let shared = call.shared_classes(check)?;
    let [truth, predicted] = shared.codes;
    Ok(Confusion { truth, predicted, classes: shared.names.len(), measure })
}
