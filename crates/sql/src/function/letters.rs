//! Letter case for all of Unicode. SQLite's own functions know only ASCII.

use std::borrow::Cow;

use retally_base::value::Value;

use super::arguments::argument;
use super::{CallError, Computed, Family, Manual, Notes, PerRow, Trait, misuse};
use crate::operators::Cast;
use crate::text::composed;

pub static FAMILY: Family = Family {
    title: "Letter case",
    about: "These know all of Unicode, and no language's special rules. A number is read as its \
        text.",
    aggregates: &[],
    per_row: &[
        PerRow {
            name: "lower",
            signature: "lower(s)",
            arity: 1..=1,
            call: |values, _| Ok(Value::Text(text(values, 0)?.to_lowercase().into())),
            traits: &[Trait::GivesText],
            manual: Manual { about: "In lower case.", twin: "`s.lower()`", hard_cases: "" },
        },
        PerRow {
            name: "upper",
            signature: "upper(s)",
            arity: 1..=1,
            call: |values, _| Ok(Value::Text(text(values, 0)?.to_uppercase().into())),
            traits: &[Trait::GivesText],
            manual: Manual {
                about: "In upper case.",
                twin: "`s.upper()`",
                hard_cases: "`ß` becomes `SS`.",
            },
        },
        LIKE,
    ],
};

/// What the operator `s like pattern` calls.
pub const LIKE: PerRow = PerRow {
    name: "like",
    signature: "like(pattern, s[, escape])",
    arity: 2..=3,
    call: like,
    traits: &[Trait::GivesTruth],
    manual: Manual {
        about: "The same as `s like pattern`: 1 if it matches, whatever the case. `%` is any text \
            and `_` any one character, unless `escape` comes before it.",
        twin: "`re.fullmatch(pattern, s, re.I + re.S)`, with `.*` for `%` and `.` for `_`",
        hard_cases: "A letter and its combining accent are one character, if Unicode has one.",
    },
};

/// As in SQLite. Matching can take the text's length times the pattern's.
const PATTERN_BYTES: usize = 50_000;

fn text<'a>(values: &'a [Value], place: usize) -> Result<Cow<'a, str>, CallError> {
    match Cast::Text.apply(argument(values, place).name()?.borrowed())? {
        Value::Text(text) => Ok(text),
        _ => unreachable!("text and numbers are cast to text"),
    }
}

fn like(values: &[Value], _: &Notes) -> Computed {
    let (pattern, subject) = (composed(text(values, 0)?), composed(text(values, 1)?));
    if pattern.len() > PATTERN_BYTES {
        return Err(misuse("the pattern is past the limit of 50,000 bytes"));
    }
    let escape = (values.len() > 2).then(|| {
        text(values, 2)?.parse().map_err(|_| argument(values, 2).must_be("one character"))
    });
    Ok(matches(&pattern, &subject, escape.transpose()?).into())
}

/// On a mismatch only the latest `%` takes one more character, which is enough for these patterns.
fn matches(pattern: &str, subject: &str, escape: Option<char>) -> bool {
    let (mut pattern, mut subject) = (pattern.chars(), subject.chars());
    let mut after_percent = None;
    loop {
        let fits = match pattern.next() {
            Some(mark) if Some(mark) == escape => same_letter(pattern.next(), subject.next()),
            Some('%') if pattern.as_str().is_empty() => return true,
            Some('%') => {
                after_percent = Some((pattern.clone(), subject.clone()));
                true
            }
            Some('_') => subject.next().is_some(),
            None if subject.as_str().is_empty() => return true,
            letter => same_letter(letter, subject.next()),
        };
        if !fits {
            let Some((rest, untaken)) = &mut after_percent else { return false };
            if untaken.next().is_none() {
                return false;
            }
            (pattern, subject) = (rest.clone(), untaken.clone());
        }
    }
}

fn same_letter(left: Option<char>, right: Option<char>) -> bool {
    match left.zip(right) {
        Some((left, right)) if left.is_ascii() && right.is_ascii() => {
            left.eq_ignore_ascii_case(&right)
        }
        // `σ` and `ς` meet only in upper case, and `ẞ` and `ß` only in lower.
        Some((left, right)) => {
            left.to_lowercase().eq(right.to_lowercase())
                || left.to_uppercase().eq(right.to_uppercase())
        }
        None => false,
    }
}
