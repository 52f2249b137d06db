//! Holds a contract's `rounded` against the column's own cells, so that it cannot excuse any figure.

use retally_base::column::Column;

/// How far a float32 can be from the decimal that was saved in it, as a share of that decimal.
const FLOAT32_ERROR: f64 = f32::EPSILON as f64;

/// What a column's cells say of the claim that they were rounded.
#[derive(Debug, PartialEq)]
pub enum Declared {
    Plausible,
    /// Every cell is 0 or 1. Such a column holds outcomes, which are exact.
    Flags,
    /// A cell has digits that the rounding would have removed.
    Contradicted,
}

/// Examines a column that is said to be rounded to `decimals`.
pub fn examine(column: &Column, decimals: i32) -> Declared {
    let numbers = || (0..column.len()).filter_map(|row| column.get(row).number());
    let scale = libm::exp10(decimals.into());
    let has_more_digits = |number: f64| {
        let units = number * scale;
        (units - units.round()).abs() > FLOAT32_ERROR * units.abs()
    };
    if numbers().all(|number| number == 0.0 || number == 1.0) {
        Declared::Flags
    } else if numbers().any(has_more_digits) {
        Declared::Contradicted
    } else {
        Declared::Plausible
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use retally_base::column::Data;

    #[test]
    fn cells_must_bear_out_the_decimals() {
        let examined =
            |cells: &[f64], decimals| examine(&Data::Real(cells.into()).into(), decimals);
        assert_eq!(examined(&[0.0, 1.0, 1.0], 0), Declared::Flags);
        assert_eq!(examined(&[0.0, 1.0, 2.0], 0), Declared::Plausible);
        assert_eq!(examined(&[0.07, 1.1, f64::from(0.29_f32)], 2), Declared::Plausible);
        assert_eq!(examined(&[300.0, -1200.0], -2), Declared::Plausible);
        assert_eq!(examined(&[21.0, 25.0], -2), Declared::Contradicted);
        assert_eq!(examined(&[1.2, 1.25], 1), Declared::Contradicted);
    }
}
