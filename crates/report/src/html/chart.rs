//! An interval's picture: the resampled values, the recomputed interval and the reported one.

use serde_json::{Value as Json, json};

use retally_verify::judge::{Slot, Status};
use retally_verify::report::Claim;

/// The plot's part of the template's `viewBox`.
const LEFT: f64 = 86.0;
const WIDTH: f64 = 300.0;
const BARS_HEIGHT: f64 = 50.0;

/// Positions for the template, or `None` where there is no interval to draw.
pub fn of(claim: &Claim) -> Option<Json> {
    let ([low, high], value) = (claim.interval?, claim.value.as_ref()?.number()?);
    let reported_value = reported(claim, Slot::Value, value);
    let ends = reported(claim, Slot::Low, low).zip(reported(claim, Slot::High, high));
    let margin = reported(claim, Slot::Margin, (high - low) / 2.0).map(|(margin, status)| {
        let centre = reported_value.map_or(value, |(centre, _)| centre);
        ((centre - margin, status), (centre + margin, status))
    });
    let ends = ends.or(margin);

    let mut shown = vec![low, high, value];
    shown.extend(reported_value.map(|(value, _)| value));
    shown.extend(ends.iter().flat_map(|(low, high)| [low.0, high.0]));
    shown.extend(claim.histogram.iter().flat_map(|histogram| [histogram.from, histogram.to]));
    let from = shown.iter().copied().fold(f64::INFINITY, f64::min);
    let to = shown.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if !(to - from).is_normal() {
        return None;
    }
    let x = |number: f64| tenths(LEFT + WIDTH * (number - from) / (to - from));

    let bars = claim.histogram.as_ref().map(|histogram| {
        let step = (histogram.to - histogram.from) / histogram.counts.len() as f64;
        let tallest = f64::from(histogram.counts.iter().copied().fold(1, u32::max));
        let bar = |(bin, &count): (usize, &u32)| {
            let height = tenths(BARS_HEIGHT * f64::from(count) / tallest);
            format!("V-{height}H{}", x(histogram.from + step * (bin + 1) as f64))
        };
        let outline: String = histogram.counts.iter().enumerate().map(bar).collect();
        format!("M{} 0{outline}V0Z", x(histogram.from))
    });
    Some(json!({
        "bars": bars,
        "low": x(low), "high": x(high), "value": x(value),
        "bands": claim.bands.map(|bands| [bands.low.map(x), bands.high.map(x)]),
        "reported_value": reported_value.map(|(at, status)| json!({ "x": x(at), "status": status })),
        "reported": ends.map(|(low, high)| {
            json!({ "low": x(low.0), "high": x(high.0), "status": low.1.max(high.1) })
        }),
        "from": claim.shown(from), "to": claim.shown(to),
        "description": format!("recomputed {}", claim.result()),
    }))
}

/// The worst figure that states a part, in the value's own units.
fn reported(claim: &Claim, part: Slot, result: f64) -> Option<(f64, Status)> {
    let checks = claim.figures.iter().filter(|check| check.states == part);
    let check =
        checks.filter(|check| check.difference.is_some()).max_by_key(|check| check.status)?;
    let in_hundredths = claim.definition.percent || check.exact != Some(result);
    let difference = check.difference? / if in_hundredths { 100.0 } else { 1.0 };
    Some((result + difference, check.status))
}

fn tenths(position: f64) -> f64 {
    (position * 10.0).round() / 10.0
}
