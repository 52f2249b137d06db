//! SQLite's math functions, on `libm` so that every machine gives the same bits.

use std::f64::consts::PI;

use retally_base::value::Value;

use super::arguments::argument;
use super::{Computed, Family, Manual, Notes, OUT_OF_RANGE, PerRow, Trait, finite, misuse};

/// A row for a function of named numbers: `math!(name(x, y), body, about, twin, traits…)`.
macro_rules! math {
    ($name:ident($($parameter:ident),*), $call:expr, $about:literal, $twin:literal $(, $trait:ident)*) => {{
        let arity = <[&str]>::len(&[$(stringify!($parameter)),*]);
        PerRow {
            name: stringify!($name),
            signature: concat!(stringify!($name), "(", stringify!($($parameter),*), ")"),
            arity: arity..=arity,
            call: $call,
            traits: &[$(Trait::$trait),*],
            manual: Manual { about: $about, twin: concat!("`", $twin, "`"), hard_cases: "" },
        }
    }};
}

#[rustfmt::skip]
pub static FAMILY: Family = Family {
    title: "Mathematics",
    about: "Each is undefined outside its domain, and where the result is too large for a real. \
        Angles are in radians. `log` with one argument is refused, because tools disagree on its \
        base.",
    aggregates: &[],
    per_row: &[
        math!(abs(x), abs, "The absolute value.", "abs(x)", Magnitude),
        math!(sign(x), sign, "−1, 0 or 1.", "numpy.sign(x)", Monotone),
        math!(floor(x), |v, _| rounded(v, f64::floor), "Rounds down.", "numpy.floor(x)", Monotone),
        math!(ceil(x), |v, _| rounded(v, f64::ceil), "Rounds up.", "numpy.ceil(x)", Monotone),
        math!(ceiling(x), |v, _| rounded(v, f64::ceil), "The same as `ceil`.", "numpy.ceil(x)", Monotone),
        math!(trunc(x), |v, _| rounded(v, f64::trunc), "Rounds towards 0.", "numpy.trunc(x)", Monotone),
        math!(float32(x), |v, _| unary(v, |x| (x as f32).into()), "The nearest 32-bit float.", "numpy.float32(x)", Monotone),
        math!(mod(x, y), remainder, "The remainder, with the sign of `x`.", "numpy.fmod(x, y)"),
        math!(sqrt(x), |v, _| unary(v, f64::sqrt), "The square root.", "numpy.sqrt(x)", Monotone),
        math!(pow(x, y), |v, _| binary(v, libm::pow), "`x` to the power `y`.", "math.pow(x, y)", Power),
        math!(power(x, y), |v, _| binary(v, libm::pow), "The same as `pow`.", "math.pow(x, y)", Power),
        math!(exp(x), |v, _| unary(v, libm::exp), "e to the power `x`.", "numpy.exp(x)", Monotone),
        math!(ln(x), |v, _| unary(v, libm::log), "The natural logarithm.", "numpy.log(x)", Monotone),
        math!(log10(x), |v, _| unary(v, libm::log10), "The logarithm to base 10.", "numpy.log10(x)", Monotone),
        math!(log2(x), |v, _| unary(v, libm::log2), "The logarithm to base 2.", "numpy.log2(x)", Monotone),
        math!(log(base, x), |v, _| binary(v, log), "The logarithm to any base.", "math.log(x, base)"),
        math!(pi(), |_, _| Ok(Value::Real(PI)), "π.", "numpy.pi"),
        math!(degrees(x), |v, _| unary(v, f64::to_degrees), "From radians.", "numpy.degrees(x)", Monotone),
        math!(radians(x), |v, _| unary(v, f64::to_radians), "From degrees.", "numpy.radians(x)", Monotone),
        math!(sin(x), |v, _| unary(v, libm::sin), "The sine.", "numpy.sin(x)"),
        math!(cos(x), |v, _| unary(v, libm::cos), "The cosine.", "numpy.cos(x)"),
        math!(tan(x), |v, _| unary(v, libm::tan), "The tangent.", "numpy.tan(x)"),
        math!(asin(x), |v, _| unary(v, libm::asin), "The inverse of `sin`.", "numpy.arcsin(x)", Monotone),
        math!(acos(x), |v, _| unary(v, libm::acos), "The inverse of `cos`.", "numpy.arccos(x)", Monotone),
        math!(atan(x), |v, _| unary(v, libm::atan), "The inverse of `tan`.", "numpy.arctan(x)", Monotone),
        math!(atan2(y, x), |v, _| binary(v, libm::atan2), "A point's angle.", "numpy.arctan2(y, x)"),
        math!(sinh(x), |v, _| unary(v, libm::sinh), "The hyperbolic sine.", "numpy.sinh(x)", Monotone),
        math!(cosh(x), |v, _| unary(v, libm::cosh), "The hyperbolic cosine.", "numpy.cosh(x)"),
        math!(tanh(x), |v, _| unary(v, libm::tanh), "The hyperbolic tangent.", "numpy.tanh(x)", Monotone),
        math!(asinh(x), |v, _| unary(v, libm::asinh), "The inverse of `sinh`.", "numpy.arcsinh(x)", Monotone),
        math!(acosh(x), |v, _| unary(v, libm::acosh), "The inverse of `cosh`.", "numpy.arccosh(x)"),
        math!(atanh(x), |v, _| unary(v, libm::atanh), "The inverse of `tanh`.", "numpy.arctanh(x)", Monotone),
    ],
};

const NO_VALUE: &str = "it has no finite value at this argument";

fn unary(values: &[Value], function: fn(f64) -> f64) -> Computed {
    finite(function(argument(values, 0).number()?), NO_VALUE)
}

fn binary(values: &[Value], function: fn(f64, f64) -> f64) -> Computed {
    finite(function(argument(values, 0).number()?, argument(values, 1).number()?), NO_VALUE)
}

/// An integer stays as it is, so that it loses no digit.
fn rounded(values: &[Value], function: fn(f64) -> f64) -> Computed {
    match values[0] {
        Value::Integer(integer) => Ok(Value::Integer(integer)),
        _ => unary(values, function),
    }
}

fn abs(values: &[Value], _: &Notes) -> Computed {
    match values[0] {
        Value::Integer(integer) => {
            integer.checked_abs().map(Value::Integer).ok_or_else(|| misuse(OUT_OF_RANGE))
        }
        _ => unary(values, f64::abs),
    }
}

fn sign(values: &[Value], _: &Notes) -> Computed {
    let number = argument(values, 0).number()?;
    Ok(Value::Integer(i64::from(number > 0.0) - i64::from(number < 0.0)))
}

fn remainder(values: &[Value], _: &Notes) -> Computed {
    match values {
        [Value::Integer(x), Value::Integer(y)] if *y != 0 => Ok(Value::Integer(x.wrapping_rem(*y))),
        _ => binary(values, libm::fmod),
    }
}

/// Bases 2 and 10 are exact at their powers, which a ratio of logarithms is not.
fn log(base: f64, x: f64) -> f64 {
    match base {
        ..=0.0 => f64::NAN,
        2.0 => libm::log2(x),
        10.0 => libm::log10(x),
        _ => libm::log(x) / libm::log(base),
    }
}
