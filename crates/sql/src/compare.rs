//! How two values compare, in claims and tables alike.

use std::cmp::Ordering;

use retally_base::doubts::FloatWidth;
use retally_base::value::{Scalar, Value};

use crate::function::{CallError, misuse};
use crate::kinds::{Kinds, MISORDERED_NUMERALS, UNORDERED_VECTORS};
use crate::operators::Comparison;
use crate::text::{letter_order, numeral_order, text_order};

/// What a comparison needs to know about where its operands came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origins {
    /// An operand is under `cast(… as text)`, so it is neither a time nor a number.
    pub is_plain_text: bool,
    /// One operand is a column of this width, and the other is a literal.
    pub narrow_beside_literal: Option<FloatWidth>,
}

impl Comparison {
    pub(crate) const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];

    /// Whether the comparison is true of two values in this order.
    #[inline]
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// Whether this is `=` or `<>`.
    #[inline]
    pub fn tests_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    /// `None` if a value is missing. It is an error if the answer depends on how one is read.
    #[inline]
    pub(crate) fn apply(
        self,
        left: &Value,
        right: &Value,
        origins: Origins,
    ) -> Result<Option<bool>, CallError> {
        use Value::{Integer, Null, Real, Text, Vector};
        match (left, right) {
            (Null, _) | (_, Null) => Ok(None),
            (Integer(_) | Real(_), Integer(_) | Real(_)) => {
                let answer = self.holds(left.order(right));
                match origins.narrow_beside_literal {
                    Some(width) => self.at_width(left, right, width, answer).map(Some),
                    None => Ok(Some(answer)),
                }
            }
            (Text(left), Text(right)) if origins.is_plain_text => {
                Ok(Some(self.holds(letter_order(left, right))))
            }
            (Text(left), Text(right)) => {
                let answer = self.holds(text_order(left, right));
                match !self.tests_equality() && self.on_numerals(left, right) == Some(!answer) {
                    true => Err(misuse(MISORDERED_NUMERALS)),
                    false => Ok(Some(answer)),
                }
            }
            (Vector(_), Vector(_)) if self.tests_equality() => {
                Ok(Some(self.holds(left.order(right))))
            }
            _ => Err(misuse(Kinds::of(left).clash(Kinds::of(right)).unwrap_or(UNORDERED_VECTORS))),
        }
    }

    /// The answer for the numbers that two texts spell. `3.1` and `3.10` are told apart as text.
    fn on_numerals(self, left: &str, right: &str) -> Option<bool> {
        numeral_order(left, right).filter(|order| order.is_ne()).map(|order| self.holds(order))
    }

    /// Passes `answer` on, unless narrowing the literal to the column's width would change it.
    fn at_width(
        self,
        left: &Value,
        right: &Value,
        width: FloatWidth,
        answer: bool,
    ) -> Result<bool, CallError> {
        let [left, right] = [left, right].map(|side| side.number().unwrap_or_default());
        let nearest = width.nearest(left);
        if nearest != width.nearest(right)
            || nearest.is_infinite()
            || answer == self.holds(Ordering::Equal)
        {
            return Ok(answer);
        }
        let literal = Scalar::Real(if left == nearest { right } else { left });
        let remedy = match width {
            FloatWidth::Float32 => format!("float32({literal})"),
            _ => Scalar::Real(nearest).to_string(),
        };
        Err(misuse(format!(
            "a {} column is compared with {literal}, which it cannot hold exactly (write \
             `{remedy}` for the value that it does hold)",
            width.name()
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;

    #[test]
    fn a_narrow_cell_is_refused_only_where_the_literals_width_decides() {
        // numpy.float32(0.1) is 0.10000000149011612, and numpy.float16(0.1) is 0.0999755859375.
        let compare = |comparison: Comparison, cell, literal, width| {
            let origins = Origins { narrow_beside_literal: Some(width), ..Origins::default() };
            comparison.apply(&Value::Real(cell), &Value::Real(literal), origins)
        };
        let float32 = |comparison, cell, literal| {
            compare(comparison, cell, literal, FloatWidth::Float32).ok().flatten()
        };
        let answers = Comparison::ALL.map(|it| float32(it, 0.10000000149011612, 0.1));
        assert_eq!(answers, [None, None, Some(false), None, None, Some(true)]);
        assert_eq!(float32(Equal, 0.5, 0.5), Some(true));
        assert_eq!(float32(Less, 0.10000000149011612, 0.4), Some(true));
        assert_eq!(float32(Greater, f64::INFINITY, 1e300), Some(true));
        let refusal = compare(Less, 0.0999755859375, 0.1, FloatWidth::Float16).unwrap_err();
        let message = refusal.into_message().unwrap();
        assert!(
            message.contains("with 0.1,") && message.contains("`0.0999755859375`"),
            "{message}"
        );
    }

    #[test]
    fn numerals_have_an_order_only_if_both_readings_agree_or_a_cast_chooses() {
        let compare = |comparison: Comparison, left: &str, right: &str, is_plain_text| {
            let origins = Origins { is_plain_text, ..Origins::default() };
            comparison.apply(&Value::Text(left.into()), &Value::Text(right.into()), origins).ok()
        };
        assert_eq!(compare(Greater, "9.5", "31.2", false), None);
        assert_eq!(compare(Greater, "9.5", "31.2", true), Some(Some(true)));
        assert_eq!(compare(Greater, "9.5", "3.2", false), Some(Some(true)));
        assert_eq!(compare(Equal, "3.1", "3.10", false), Some(Some(false)));
        assert_eq!(compare(Less, "3.1", "3.10", false), Some(Some(true)));
        assert_eq!(compare(Equal, "2025-03-04", "2025-03-04 00:00", false), Some(Some(true)));
        assert_eq!(compare(Equal, "2025-03-04", "2025-03-04 00:00", true), Some(Some(false)));
    }
}
