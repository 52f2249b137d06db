//! Holds one figure against one result.

use super::cause;
use super::finding::{Check, Mark, Status};
use super::numbers::{beside, in_units, within};
use super::stated::{Rules, Stated};
use super::statement::{Said, Statement};
use crate::evaluate::{Bounds, Estimate, Halt};
use retally_base::text::counted;
use retally_base::value::Scalar;
use retally_writeup::Slot;

const OWN_DATA: &str = "the value is read from this very figure, so this checks nothing";

pub fn check(statement: &Statement, estimate: &Estimate, rules: Rules) -> Check {
    let failed = |message: &str| unjudged(statement, Status::Error, Some(message.into()));
    let (said, target) = match (&statement.said, Target::of(estimate, statement.part)) {
        (Said::Halted(halt), _) => return halted(statement, halt),
        (Said::WrongBold { wanted, why }, _) => {
            let check = unjudged(statement, Status::Refuted, Some(why.clone()));
            return Check { wanted: Some(Mark::Bold(*wanted)), ..check };
        }
        (_, Err(message)) => return failed(message),
        (said, Ok(target)) => (said, target),
    };
    let mut check = match (said, &target.result) {
        (Said::Exact(said @ Scalar::Text(_)), Scalar::Text(_))
        | (Said::Exact(said @ Scalar::Boolean(_)), Scalar::Integer(_) | Scalar::Real(_))
        | (Said::Exact(said @ (Scalar::Boolean(_) | Scalar::Integer(_))), Scalar::Boolean(_)) => {
            conclusion(statement, said, &target)
        }
        (_, Scalar::Text(_)) => return failed("the value is text, and this is not"),
        (Said::Stars(count), _) => stars(statement, *count, &target, rules),
        _ => match Stated::of(statement, &target.result, rules) {
            Some(stated) => number(statement, &stated, &target),
            None => return failed("the value is a number, and this is not a finite number"),
        },
    };
    if statement.text.is_none() {
        // The difference, the range and the cause would each give away a private cell.
        let recomputed = Some(target.result.to_string());
        check = Check { recomputed, ..unjudged(statement, check.status, None) };
    }
    if statement.is_own_data && check.status.holds() {
        (check.status, check.message) = (Status::Computed, Some(OWN_DATA.into()));
    }
    check
}

pub fn halted(statement: &Statement, halt: &Halt) -> Check {
    match halt {
        Halt::Skipped(why) => unjudged(statement, Status::Skipped, Some(why.clone())),
        Halt::Error(why) => unjudged(statement, Status::Error, Some(why.clone())),
    }
}

/// A figure that has no result to be held against.
pub fn unjudged(statement: &Statement, status: Status, message: Option<String>) -> Check {
    Check {
        states: statement.part,
        text: statement.text.clone(),
        place: statement.place.clone(),
        status,
        recomputed: None,
        exact: None,
        difference: None,
        range: None,
        by_tolerance: false,
        wanted: None,
        labels: statement.labels.clone(),
        message,
    }
}

/// A p-value earns one star for each level that it is below.
fn stars(statement: &Statement, count: usize, target: &Target, rules: Rules) -> Check {
    let levels = rules.claim.hole.as_ref().map_or(&[][..], |hole| &hole.levels);
    let Some(p) = target.result.number().filter(|p| within(*p, [0.0, 1.0])) else {
        let why = format!("stars need a p-value, and the value is {}", target.result);
        return unjudged(statement, Status::Error, Some(why));
    };
    let earned = |p: f64| levels.iter().filter(|&&level| p < level).count();
    let status = match target.leeway {
        _ if count == earned(p) => Status::Confirmed,
        Leeway::Doubt([low, high], _) if (earned(high)..=earned(low)).contains(&count) => {
            Status::Consistent
        }
        _ => Status::Refuted,
    };
    let figure = statement.text.as_deref().unwrap_or_default().trim_end_matches(['*', ' ']);
    let why = format!("p is {}, which earns {}", beside(p, p), counted(earned(p), "star"));
    Check {
        recomputed: Some(format!("{figure}{}", "*".repeat(earned(p)))),
        wanted: Some(Mark::Stars(earned(p))),
        ..unjudged(statement, status, (status != Status::Confirmed).then_some(why))
    }
}

/// Text and booleans are right or wrong, whatever the tolerance.
fn conclusion(statement: &Statement, said: &Scalar, target: &Target) -> Check {
    let status = match (said.value().order(&target.result.value()).is_eq(), &target.leeway) {
        (true, Leeway::Chance(..)) => Status::Consistent,
        (true, _) => Status::Confirmed,
        (false, Leeway::Doubt(range, why)) if said.number().is_some_and(|n| within(n, *range)) => {
            let check = unjudged(statement, Status::Consistent, Some(format!("within {why}")));
            return Check {
                recomputed: Some(target.result.to_string()),
                range: Some(*range),
                ..check
            };
        }
        (false, _) => Status::Refuted,
    };
    Check { recomputed: Some(target.result.to_string()), ..unjudged(statement, status, None) }
}

fn number(statement: &Statement, stated: &Stated, target: &Target) -> Check {
    let in_units = |value: f64| in_units(value, stated.unit);
    let exact = stated.result;
    let range = match target.leeway {
        Leeway::Chance(range, _) | Leeway::Doubt(range, _) => Some(range.map(in_units)),
        Leeway::None | Leeway::Unknown(_) => None,
    };
    let judge = |stated: &Stated| {
        let reaches = range.is_some_and(|range| stated.reaches(range));
        match (stated.holds(exact), &target.leeway) {
            (true, Leeway::Chance(..)) => Status::Consistent,
            (true, _) => Status::Confirmed,
            (false, _) if reaches => Status::Consistent,
            (false, _) => Status::Refuted,
        }
    };
    let status = judge(stated);
    let range = range.filter(|_| status != Status::Confirmed);
    let leeway = match (&target.leeway, range) {
        (Leeway::Chance(_, why) | Leeway::Doubt(_, why), Some(range)) => {
            let side = if status.holds() { "within" } else { "outside" };
            let [from, to] = range.map(|end| beside(end, range[1] - range[0]));
            Some(format!("{side} {from} to {to}, {why}"))
        }
        (Leeway::Unknown(why), _) if !status.holds() => {
            Some(format!("the inputs are rounded, and no sound range can be had: {why}"))
        }
        _ => None,
    };
    let cause = match status {
        Status::Refuted => cause::likely(statement, stated, target.other_end.map(in_units)),
        _ => None,
    };
    let remarks: Vec<String> = leeway.into_iter().chain(cause).collect();
    let strict = Stated { tolerance: None, ..*stated };
    let recomputed = match (stated.figure, &target.result) {
        (Some(figure), _) => figure.restyle(exact),
        (None, result) if stated.unit == 1.0 => result.to_string(),
        (None, _) => Scalar::Real(exact).to_string(),
    };
    Check {
        recomputed: Some(recomputed),
        exact: Some(exact),
        difference: Some(stated.gap(exact)).filter(|gap| gap.is_finite() && !stated.is_bound()),
        range,
        by_tolerance: stated.figure.is_some() && status.holds() && !judge(&strict).holds(),
        ..unjudged(statement, status, (!remarks.is_empty()).then(|| remarks.join("; ")))
    }
}

/// The result that a figure states.
struct Target {
    result: Scalar,
    leeway: Leeway,
    /// The other end of the interval, if this is one.
    other_end: Option<f64>,
}

/// How far from the result an honest figure may lie. Each range comes with its description.
enum Leeway {
    None,
    /// The author drew at random, so even a figure that equals the result is only consistent.
    Chance([f64; 2], &'static str),
    /// The result is the best guess, and the range holds the others.
    Doubt([f64; 2], &'static str),
    /// The inputs were rounded, with an effect that cannot be bounded.
    Unknown(String),
}

impl Target {
    fn of(estimate: &Estimate, part: Slot) -> Result<Self, &'static str> {
        let leeway = match (estimate.sampled, &estimate.rounding) {
            (Some(band), _) => Leeway::Chance(band, "where 99.9% of sampled tests would put it"),
            (_, Some(Ok(range))) => Leeway::Doubt(*range, "what the inputs' rounding allows"),
            (_, Some(Err(why))) => Leeway::Unknown(why.clone()),
            (None, None) => Leeway::None,
        };
        let target = match (part, &estimate.interval) {
            (Slot::Value, _) => Self { result: estimate.value.clone(), leeway, other_end: None },
            (_, None) => return Err("the claim has no interval"),
            (_, Some(bounds)) => Self::in_interval(bounds, part, estimate.rounding.is_some()),
        };
        let range = match target.leeway {
            Leeway::Chance(range, _) | Leeway::Doubt(range, _) => range,
            Leeway::None | Leeway::Unknown(_) => [0.0; 2],
        };
        let finite = range.into_iter().chain(target.result.number()).all(f64::is_finite);
        if finite { Ok(target) } else { Err("the result is infinite or undefined") }
    }

    fn in_interval(bounds: &Bounds, part: Slot, rounded: bool) -> Self {
        let Bounds { low, high, se, level, bands, ties, .. } = *bounds;
        let (result, other_end, band, tied) = match part {
            Slot::Low => (low, Some(high), bands.map(|b| b.low), ties.map(|ties| ties[0])),
            Slot::High => (high, Some(low), bands.map(|b| b.high), ties.map(|ties| ties[1])),
            Slot::Se => (se, None, bands.map(|bands| bands.se), None),
            Slot::Margin => {
                let tied = ties.map(|[low, high]| [high[0] - low[1], high[1] - low[0]]);
                let band = bands.map(|bands| margin_band(bands.low, bands.high));
                ((high - low) / 2.0, None, band, tied.map(|widths| widths.map(|w| w / 2.0)))
            }
            Slot::Level | Slot::Value => (level, None, None, None),
        };
        let leeway = match (band, tied) {
            (Some(band), _) => Leeway::Chance(band, "where 99.9% of runs would put it"),
            (_, Some(range)) => Leeway::Doubt(range, "what ties among the resamples leave open"),
            _ if rounded && part != Slot::Level => Leeway::Unknown("it is an interval's".into()),
            _ => Leeway::None,
        };
        Self { result: Scalar::Real(result), leeway, other_end }
    }
}

/// Opposite tails vary almost independently from run to run, so their spreads add in quadrature.
fn margin_band(low: [f64; 2], high: [f64; 2]) -> [f64; 2] {
    let centre = (high[0].midpoint(high[1]) - low[0].midpoint(low[1])) / 2.0;
    let radius = libm::hypot(low[1] - low[0], high[1] - high[0]) / 4.0;
    [centre - radius, centre + radius]
}
