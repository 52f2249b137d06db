//! Rescales and rounds numbers by their decimal digits, which arithmetic on doubles would disturb.

use retally_base::value::Scalar;

/// Moves the decimal point to the right. Multiplying would make 0.07 into 7.000000000000001.
pub fn shifted(value: f64, places: i32) -> f64 {
    if places == 0 {
        return value;
    }
    let scientific = format!("{value:e}");
    let moved = scientific.split_once('e').and_then(|(digits, power)| {
        format!("{digits}e{}", power.parse::<i32>().ok()? + places).parse().ok()
    });
    moved.unwrap_or(value)
}

/// Counts a value in a unit of this size: 0.07 is 7 units of 0.01, and 2048 is 2 units of 1024.
pub fn in_units(value: f64, unit: f64) -> f64 {
    let power = libm::log10(unit).round() as i32;
    if shifted(1.0, power) == unit { shifted(value, -power) } else { value / unit }
}

/// Rounds `value` for a reader, to the third significant digit of `scale`.
pub fn beside(value: f64, scale: f64) -> String {
    let power = |number: f64| libm::log10(number.abs()).floor();
    let digits = (power(value) - power(scale) + 2.0).clamp(0.0, 16.0);
    let digits = if digits.is_nan() { 16 } else { digits as usize };
    Scalar::Real(format!("{value:.digits$e}").parse().unwrap_or(value)).to_string()
}

/// Whether a number lies in a range, ends included.
pub fn within(number: f64, [from, to]: [f64; 2]) -> bool {
    (from..=to).contains(&number)
}
