//! One cell, and one result.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A cell of a table, or what an expression makes of one. A real is never NaN.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Vector(Cow<'a, [f64]>),
}

impl Value<'_> {
    /// Whether the value is missing.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// The value as a real, if it is a number.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Integer(integer) => Some(integer as f64),
            Value::Real(real) => Some(real),
            _ => None,
        }
    }

    /// The text, if the value is text.
    #[inline]
    pub fn text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Names the type for a message. Messages never quote the value, which may be private.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Null => "a missing value",
            Value::Integer(_) | Value::Real(_) => "a number",
            Value::Text(_) => "text",
            Value::Vector(_) => "a vector",
        }
    }

    /// The same value, without copying its text or vector.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Value::Text(text) => Value::Text(Cow::Borrowed(text)),
            Value::Vector(vector) => Value::Vector(Cow::Borrowed(vector)),
            plain => plain.clone(),
        }
    }

    /// The same value, owning its text or vector.
    #[inline]
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::Integer(integer) => Value::Integer(integer),
            Value::Real(real) => Value::Real(real),
            Value::Text(text) => Value::Text(text.into_owned().into()),
            Value::Vector(vector) => Value::Vector(vector.into_owned().into()),
        }
    }

    /// SQL's sort order: missing, numbers by exact value, text by code point, vectors.
    #[inline]
    pub fn order(&self, other: &Value) -> Ordering {
        let rank = |value: &Value| match value {
            Value::Null => 0,
            Value::Integer(_) | Value::Real(_) => 1,
            Value::Text(_) => 2,
            Value::Vector(_) => 3,
        };
        match (self, other) {
            (Value::Integer(a), Value::Integer(b)) => a.cmp(b),
            (Value::Real(a), Value::Real(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            (Value::Integer(a), Value::Real(b)) => integer_against_real(*a, *b),
            (Value::Real(a), Value::Integer(b)) => integer_against_real(*b, *a).reverse(),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Vector(a), Value::Vector(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

/// Past 2⁵³ an integer is rounded on its way to a real, so a tie is compared again as integers.
fn integer_against_real(integer: i64, real: f64) -> Ordering {
    match (integer as f64).partial_cmp(&real) {
        Some(Ordering::Equal) | None => i128::from(integer).cmp(&(real as i128)),
        Some(order) => order,
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Value::Integer(truth.into())
    }
}

/// A claim's result or a group's name, as a report holds it. A real is always finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Scalar {
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl Scalar {
    /// `None` for what a report cannot hold: a missing value, an infinity or a vector.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Integer(integer) => Some(Scalar::Integer(*integer)),
            Value::Real(real) if real.is_finite() => Some(Scalar::Real(real + 0.0)),
            Value::Text(text) => Some(Scalar::Text(text.to_string())),
            _ => None,
        }
    }

    /// The scalar as a cell. A boolean is 1 or 0.
    pub fn value(&self) -> Value<'_> {
        match self {
            Scalar::Boolean(truth) => Value::from(*truth),
            Scalar::Integer(integer) => Value::Integer(*integer),
            Scalar::Real(real) => Value::Real(*real),
            Scalar::Text(text) => Value::Text(text.into()),
        }
    }

    /// A boolean counts as 1 or 0.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        self.value().number()
    }
}

/// Reals print with the fewest digits that read back exactly.
impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Boolean(truth) => write!(out, "{truth}"),
            Scalar::Integer(integer) => write!(out, "{integer}"),
            Scalar::Real(real) if *real == 0.0 || (1e-5..1e16).contains(&real.abs()) => {
                write!(out, "{real}")
            }
            Scalar::Real(real) => write!(out, "{real:e}"),
            Scalar::Text(text) => out.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_past_two_to_the_53_compare_exactly_with_reals() {
        let real = Value::Real(9_007_199_254_740_992.0);
        assert_eq!(Value::Integer(9_007_199_254_740_993).order(&real), Ordering::Greater);
        assert_eq!(real.order(&Value::Integer(9_007_199_254_740_992)), Ordering::Equal);
        assert_eq!(Value::Integer(i64::MAX).order(&Value::Real(2f64.powi(63))), Ordering::Less);
    }
}
