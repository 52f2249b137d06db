//! Fitted models. A call's data makes the fit, and its constant picks one of the fit's values.

use std::sync::Arc;

use retally_base::value::Value;
use retally_stats::{BradleyTerry, Estimate, LeastSquares, Logistic, Model, NoFit, Statistic};

use super::{Aggregate, Arguments, CallError, Computed, Family, Fit, Manual, finite};

pub static FAMILY: Family = Family {
    title: "Fitted models",
    about: "`x` is a number or a vector of predictors, such as `vector(age, dose)`. \
        An intercept is always added: it is coefficient 0, and the predictors \
        count from 1. A fit is undefined, and says why, if a predictor is \
        constant or collinear (the others explain all but 1e-10 of it), if the \
        predictors separate the labels, or if it does not converge.",
    aggregates: &[
        Aggregate {
            name: "ols",
            signature: "ols(y, x, i)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| ols(call)?.value(call),
            statistic: Some(|call| ols(call)?.statistic(call)),
            fit: Some(ols),
            traits: &[],
            manual: Manual {
                about: "Coefficient `i` by least squares.",
                twin: "`statsmodels.api.OLS(y, add_constant(x)).fit().params[i]`",
                hard_cases: "Solved by QR on shifted columns, so NIST's Longley data holds to nine \
                    digits and more.",
            },
        },
        Aggregate {
            name: "ols_se",
            signature: "ols_se(y, x, i)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| ols_se(call)?.value(call),
            statistic: Some(|call| ols_se(call)?.statistic(call)),
            fit: Some(ols_se),
            traits: &[],
            manual: Manual {
                about: "Its classical standard error.",
                twin: "`statsmodels.api.OLS(y, add_constant(x)).fit().bse[i]`",
                hard_cases: "Undefined unless there are more rows than coefficients.",
            },
        },
        Aggregate {
            name: "r_squared",
            signature: "r_squared(y, x)",
            arity: 2..=2,
            data: 2,
            compute: |call, _| r_squared(call)?.value(call),
            statistic: Some(|call| r_squared(call)?.statistic(call)),
            fit: Some(r_squared),
            traits: &[],
            manual: Manual {
                about: "The share of the variance of `y` that the fit explains.",
                twin: "`statsmodels.api.OLS(y, add_constant(x)).fit().rsquared`",
                hard_cases: "Undefined if `y` is constant.",
            },
        },
        Aggregate {
            name: "logit",
            signature: "logit(label, x, i)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| logit(call)?.value(call),
            statistic: Some(|call| logit(call)?.statistic(call)),
            fit: Some(logit),
            traits: &[],
            manual: Manual {
                about: "Coefficient `i` of a logistic regression, with no penalty.",
                twin: "`statsmodels.api.Logit(label, add_constant(x)).fit(tol=1e-12).params[i]`",
                hard_cases: "Undefined with one class, and under complete or partial separation.",
            },
        },
        Aggregate {
            name: "logit_se",
            signature: "logit_se(label, x, i)",
            arity: 3..=3,
            data: 2,
            compute: |call, _| logit_se(call)?.value(call),
            statistic: Some(|call| logit_se(call)?.statistic(call)),
            fit: Some(logit_se),
            traits: &[],
            manual: Manual {
                about: "Its standard error, from the observed information.",
                twin: "`statsmodels.api.Logit(label, add_constant(x)).fit(tol=1e-12).bse[i]`",
                hard_cases: "",
            },
        },
        Aggregate {
            name: "bradley_terry",
            signature: "bradley_terry(a, b, score, player)",
            arity: 4..=4,
            data: 3,
            compute: |call, _| bradley_terry(call)?.value(call),
            statistic: Some(|call| bradley_terry(call)?.statistic(call)),
            fit: Some(bradley_terry),
            traits: &[],
            manual: Manual {
                about: "The player's log strength by maximum likelihood, centred so that the \
                    players' mean is 0. `score` is `a`'s: 1 for a win, 0.5 for a draw and 0 \
                    for a loss. Multiply by `400 / ln(10)` for Elo. Claims about different \
                    players on the same rows share one fit.",
                twin: "`statsmodels.api.GLM(score, design, \
                    family=Binomial()).fit(tol=1e-12).params`, centred, where `design` is +1 \
                    for `a` and −1 for `b`",
                hard_cases: "Undefined if the player has no row, if some players never meet the rest, \
                    or if some win or lose every game against the rest.",
            },
        },
    ],
    per_row: &[],
};

type Shared = Result<Arc<dyn Fit>, CallError>;

/// Finds the index of the model's value that a call asks for.
type Locate = Box<dyn Fn(&Arguments) -> Result<usize, CallError> + Send + Sync>;

struct Fitted {
    model: Arc<dyn Model>,
    values: Vec<Option<f64>>,
    locate: Locate,
}

impl Fit for Fitted {
    fn value(&self, call: &Arguments) -> Computed {
        let index = (self.locate)(call)?;
        let reason = match Estimate::RSquared.index() {
            r_squared if index == r_squared => "the response has only one value",
            _ => "it needs more rows than coefficients",
        };
        finite(self.values[index], reason)
    }

    fn statistic(&self, call: &Arguments) -> Result<Statistic, CallError> {
        Ok(Statistic::Fitted { model: self.model.clone(), index: (self.locate)(call)? })
    }
}

fn fitted(call: &Arguments, model: impl Model + 'static, locate: Locate) -> Shared {
    let values = model.fit(&vec![1; call.rows]).map_err(|failure| {
        CallError::undefined(match failure {
            NoFit::Collinear => {
                "the predictors are collinear: one is constant or a combination of the others, \
                 or there are fewer rows than coefficients"
            }
            NoFit::Separated => {
                "separation: the predictors tell some labels for certain, so a coefficient is \
                 infinite"
            }
            NoFit::Disconnected => {
                "the players are not connected: some never meet the rest, even through common \
                 opponents"
            }
            NoFit::Unbeaten => {
                "separation: some players win or lose every game against the rest, so a strength \
                 is infinite"
            }
            NoFit::NoConvergence => "no convergence: the fit did not settle on finite values",
        })
    })?;
    Ok(Arc::new(Fitted { model: Arc::new(model), values, locate }))
}

fn ols(call: &Arguments) -> Shared {
    least_squares(call, Estimate::Coefficient)
}

fn ols_se(call: &Arguments) -> Shared {
    least_squares(call, Estimate::StandardError)
}

fn r_squared(call: &Arguments) -> Shared {
    let model = LeastSquares::new(call.numbers(0)?, predictors(call)?);
    fitted(call, model, Box::new(|_| Ok(Estimate::RSquared.index())))
}

fn logit(call: &Arguments) -> Shared {
    logistic(call, Estimate::Coefficient)
}

fn logit_se(call: &Arguments) -> Shared {
    logistic(call, Estimate::StandardError)
}

fn least_squares(call: &Arguments, estimate: fn(usize) -> Estimate) -> Shared {
    let (response, predictors) = (call.numbers(0)?, predictors(call)?);
    let locate = by_coefficient(predictors.len(), estimate);
    fitted(call, LeastSquares::new(response, predictors), locate)
}

fn logistic(call: &Arguments, estimate: fn(usize) -> Estimate) -> Shared {
    let (labels, predictors) = (call.flags(0)?, predictors(call)?);
    let locate = by_coefficient(predictors.len(), estimate);
    fitted(call, Logistic::new(&labels, predictors), locate)
}

fn by_coefficient(predictors: usize, estimate: fn(usize) -> Estimate) -> Locate {
    Box::new(move |call| {
        Ok(estimate(call.constant(2).index(1 + predictors, "a coefficient")?).index())
    })
}

/// The second argument, as one column for each predictor.
fn predictors(call: &Arguments) -> Result<Vec<Vec<f64>>, CallError> {
    let Value::Vector(first) = call.series(1)?.get(0) else { return Ok(vec![call.numbers(1)?]) };
    let mut columns = vec![Vec::new(); first.len()];
    call.each(1, |_, cell| {
        let row = cell.vector()?;
        if row.len() != columns.len() || !row.iter().all(|value| value.is_finite()) {
            return Err(cell.must_be("a vector of finite numbers, equally long in every row"));
        }
        columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
        Ok(())
    })?;
    Ok(columns)
}

fn bradley_terry(call: &Arguments) -> Shared {
    let players = call.shared_classes(|_, _| Ok(()))?;
    let [a, b] = &players.codes;
    let model = BradleyTerry::new(a, b, &call.probabilities(2)?, players.names.len());
    let names: Vec<Value> = players.names.into_iter().map(Value::into_owned).collect();
    let locate = move |call: &Arguments| {
        let (wanted, kind) = (call.constant(3).name()?, names[0].kind());
        if wanted.kind() != kind {
            return Err(call.constant(3).must_be(&format!("{kind}, as the players are")));
        }
        let found = names.binary_search_by(|name| name.order(wanted));
        found.map_err(|_| CallError::undefined("the player is in none of the rows"))
    };
    fitted(call, model, Box::new(locate))
}
