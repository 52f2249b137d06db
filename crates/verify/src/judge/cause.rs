//! Why a figure may have come out wrong. A cause changes no status.

use super::finding::{Check, Origin};
use super::numbers::shifted;
use super::stated::{HUNDREDTH, Stated};
use super::statement::Statement;
use retally_writeup::Figure;

const LACKS_PERCENT: &str =
    "it is a factor of 100 too large: if it is in per cent, set `percent = true`";
const STRAY_PERCENT: &str = "it is a factor of 100 too small: it was read as per cent";

impl Check {
    /// Whether the figure would hold with, or without, `percent = true`.
    pub fn mistakes_percent(&self) -> bool {
        let says = |cause| self.message.as_ref().is_some_and(|message| message.contains(cause));
        says(LACKS_PERCENT) || says(STRAY_PERCENT)
    }
}

/// `other_end` is the opposite end of the interval, in the figure's units.
pub fn likely(statement: &Statement, stated: &Stated, other_end: Option<f64>) -> Option<String> {
    if stated.figure.is_some_and(Figure::is_placeholder) {
        return Some("it has yet to be filled in, which `retally update` does".into());
    } else if stated.is_bound() {
        return None;
    }
    let text = statement.text.as_deref()?;
    let printed = stated.figure.cloned().or_else(|| Figure::parse(text, '.'));
    let half_unit = printed.map_or(0.0, |figure| figure.half_unit);
    let near = |result: f64| (stated.value - result).abs() <= half_unit * (1.0 + 1e-9);
    // A figure of zero is near every small result, so it points to no cause.
    let explains = |result: f64| stated.value != 0.0 && (stated.holds(result) || near(result));
    let result = stated.result;
    // How far the figure falls short of the result, in units of its last digit.
    let shortfall = (result.abs() - stated.value.abs()) / (2.0 * half_unit);
    let same_sign = stated.value * result >= 0.0;

    let cause = if stated.figure.is_none() && near(result) {
        return Some(match statement.place.origin {
            Origin::Contract => {
                format!("it would hold as printed: write a rounded figure as a string, \"{text}\"")
            }
            _ => "it would hold as printed: give a rounded stored number a `tolerance`".into(),
        });
    } else if explains(-result) {
        "it has the other sign"
    } else if other_end.is_some_and(explains) {
        "it is the other end of the interval"
    } else if stated.unit == 1.0 && explains(shifted(result, 2)) {
        LACKS_PERCENT
    } else if explains(shifted(result, 2)) {
        "it is a factor of 100 too large"
    } else if stated.unit == HUNDREDTH && explains(shifted(result, -2)) {
        STRAY_PERCENT
    } else if explains(shifted(result, -2)) {
        "it is a factor of 100 too small"
    } else if same_sign && (0.5..1.0 - 1e-6).contains(&shortfall) {
        "it looks truncated, not rounded"
    } else if same_sign && (-0.55..-0.5).contains(&shortfall) {
        "it looks rounded twice"
    } else {
        return None;
    };
    Some(cause.into())
}
