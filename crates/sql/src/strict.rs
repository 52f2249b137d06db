//! Arithmetic and conversions, for claims and tables alike. Text is never read as 0.

use retally_base::value::{Scalar, Value};

use crate::function::{CallError, misuse};
use crate::operators::{Arithmetic, Cast, Parameter};

/// The value as a number, or `None` if it is missing. Text and vectors are errors.
#[inline]
pub fn number(value: &Value) -> Result<Option<f64>, CallError> {
    match value {
        Value::Text(_) | Value::Vector(_) => {
            Err(misuse(format!("{} is used as a number", value.kind())))
        }
        _ => Ok(value.number()),
    }
}

/// An integer if the text is one of 64 bits, or else a finite real.
pub fn parse_number(text: &str) -> Option<Value<'static>> {
    let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real);
    text.parse().ok().map(Value::Integer).or_else(real)
}

impl Arithmetic {
    /// Integers stay exact while they fit, and `/` is real division.
    #[inline]
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value<'static>, CallError> {
        use Arithmetic::*;
        if let (Value::Integer(a), Value::Integer(b)) = (left, right) {
            let exact = match self {
                Add => a.checked_add(*b),
                Subtract => a.checked_sub(*b),
                Multiply => a.checked_mul(*b),
                Remainder => a.checked_rem(*b),
                Divide => None,
            };
            if let Some(exact) = exact {
                return Ok(Value::Integer(exact));
            }
        }
        let (Some(a), Some(b)) = (number(left)?, number(right)?) else { return Ok(Value::Null) };
        let result = match self {
            Divide | Remainder if b == 0.0 => {
                return Err(CallError::Undefined("division by zero".into()));
            }
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder => libm::fmod(a, b),
        };
        if result.is_finite() {
            Ok(Value::Real(result))
        } else {
            Err(misuse("the result is infinite"))
        }
    }
}

impl Cast {
    /// Converts a value. Text becomes a number only if all of it spells one.
    pub fn apply<'a>(self, value: Value<'a>) -> Result<Value<'a>, CallError> {
        Ok(match (self, value) {
            (_, Value::Null) => Value::Null,
            (Cast::Text, value) => match Parameter::Json.admit(value)? {
                Value::Integer(integer) => Value::Text(integer.to_string().into()),
                Value::Real(real) => Value::Text(format!("{real:?}").into()),
                text => text,
            },
            (_, Value::Text(text)) => {
                let parsed = parse_number(text.trim());
                self.apply(
                    parsed.ok_or_else(|| misuse("text that is not a number is cast to one"))?,
                )?
            }
            (_, Value::Vector(_)) => return Err(misuse("a vector is cast to a number")),
            (Cast::Real, Value::Integer(integer)) => Value::Real(integer as f64),
            (Cast::Integer, Value::Real(real)) if real.abs() < 2f64.powi(63) => {
                Value::Integer(real as i64)
            }
            (Cast::Integer, Value::Real(_)) => {
                return Err(misuse("a number is too large for an integer"));
            }
            (_, number) => number,
        })
    }
}

impl Parameter {
    /// Checks an argument of one of SQLite's own functions, and converts it if it is a vector.
    pub fn admit<'a>(self, value: Value<'a>) -> Result<Value<'a>, CallError> {
        match (self, value) {
            (Parameter::Number, value) => number(&value).map(|_| value),
            (Parameter::Plain, Value::Vector(_)) => Err(misuse("a vector is used as text")),
            (Parameter::Json, Value::Vector(vector)) => {
                let elements: Vec<_> =
                    vector.iter().map(|&real| Scalar::Real(real).to_string()).collect();
                Ok(Value::Text(format!("[{}]", elements.join(",")).into()))
            }
            (_, value) => Ok(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Value::{Integer, Real, Text};

    #[test]
    fn sqlites_silent_answers_are_right_or_refused() {
        assert_eq!(Arithmetic::Divide.apply(&Integer(1), &Integer(2)), Ok(Real(0.5)));
        assert_eq!(Arithmetic::Remainder.apply(&Real(5.5), &Integer(2)), Ok(Real(1.5)));
        assert_eq!(Arithmetic::Add.apply(&Integer(i64::MAX), &Integer(1)), Ok(Real(2f64.powi(63))));
        assert!(matches!(
            Arithmetic::Remainder.apply(&Integer(5), &Integer(0)),
            Err(CallError::Undefined(_))
        ));
        assert!(Arithmetic::Multiply.apply(&Text("3x".into()), &Integer(2)).is_err());
        assert!(Arithmetic::Multiply.apply(&Real(1e300), &Real(1e300)).is_err());
        assert_eq!(Cast::Integer.apply(Text(" 007 ".into())), Ok(Integer(7)));
        for text in ["x", "", "nan", "inf", "1_0"] {
            assert!(Cast::Real.apply(Text(text.into())).is_err(), "{text}");
        }
    }
}
