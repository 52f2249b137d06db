//! Whether all the figures of one result could once have been right together.

use retally_verify::judge::Check;
use retally_writeup::{Comparison, Figure};

/// Whether one value could round to every figure. A check with no number in it has no say.
pub fn could_share_a_value<'a>(checks: impl IntoIterator<Item = &'a Check>, decimal: char) -> bool {
    let (mut lowest, mut highest, mut reference) = (f64::NEG_INFINITY, f64::INFINITY, None);
    for check in checks {
        let (Some(figure), Some(exact)) = (figure_of(check, decimal), check.exact) else {
            continue;
        };
        // `exact` is one result in each figure's own units, so its ratios convert between them.
        let reference = *reference.get_or_insert(exact);
        let scale = if exact == 0.0 { 1.0 } else { reference / exact };
        let [from, to] = values_that_print_as(&figure);
        (lowest, highest) = (lowest.max(from * scale), highest.min(to * scale));
    }
    lowest <= highest
}

/// A check's figure. A bare number of the contract counts as rounded to its digits.
pub fn figure_of(check: &Check, decimal: char) -> Option<Figure> {
    let text = check.text.as_deref()?;
    Figure::parse(text, decimal).or_else(|| Figure::parse(&text.replace('_', ""), '.'))
}

/// A little narrow, so that neighbours such as 2 and 3, which share only 2.5, disagree.
fn values_that_print_as(figure: &Figure) -> [f64; 2] {
    let half_unit = if figure.is_word() { 0.5 } else { figure.half_unit };
    let room = (half_unit * 0.999).max(figure.value.abs() * 1e-14);
    match figure.comparison {
        Some(Comparison::Less | Comparison::AtMost) => [f64::NEG_INFINITY, figure.value],
        Some(Comparison::Greater | Comparison::AtLeast) => [figure.value, f64::INFINITY],
        None => [figure.value - room, figure.value + room],
    }
}
