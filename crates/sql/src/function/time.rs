//! ISO 8601 times. Neither the clock nor the machine's time zones are ever read.

use jiff::SignedDuration;
use retally_base::value::Value;

use super::arguments::{Argument, argument};
use super::{CallError, Computed, Family, Manual, Notes, PerRow};
use crate::text::{NotATime, instant};

pub static FAMILY: Family = Family {
    title: "Times",
    about: "A time is ISO 8601 text, such as `2024-03-01`, `2024-03-01 14:30` or \
        `2024-03-01T14:30:05.25+02:00`. It is in UTC unless it carries an \
        offset.",
    aggregates: &[],
    per_row: &[
        PerRow {
            name: "epoch",
            signature: "epoch(t)",
            arity: 1..=1,
            call: epoch,
            traits: &[],
            manual: Manual {
                about: "Seconds since the start of 1970.",
                twin: "`datetime.fromisoformat(t).timestamp()`, for a time with an offset",
                hard_cases: "A date alone means its midnight.",
            },
        },
        PerRow {
            name: "hours",
            signature: "hours(start, end)",
            arity: 2..=2,
            call: hours,
            traits: &[],
            manual: Manual {
                about: "The hours from `start` to `end`.",
                twin: "`(end - start).total_seconds() / 3600`",
                hard_cases: "Subtracts to the nanosecond before it divides. Negative if `end` is \
                    earlier.",
            },
        },
    ],
};

fn epoch(values: &[Value], _: &Notes) -> Computed {
    Ok(match since_1970(argument(values, 0))? {
        time if time.subsec_nanos() == 0 => Value::Integer(time.as_secs()),
        time => Value::Real(time.as_secs_f64()),
    })
}

fn hours(values: &[Value], _: &Notes) -> Computed {
    let (start, end) = (since_1970(argument(values, 0))?, since_1970(argument(values, 1))?);
    Ok(Value::Real((end - start).as_secs_f64() / 3600.0))
}

fn since_1970(time: Argument) -> Result<SignedDuration, CallError> {
    instant(time.text()?).map_err(|why| {
        time.must_be(match why {
            NotATime::Malformed => "an ISO 8601 time, such as 2024-03-01T14:30:00Z",
            NotATime::NoOffset => "a time with an offset, such as +02:00, if it names a zone",
        })
    })
}
