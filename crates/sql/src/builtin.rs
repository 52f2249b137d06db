//! The functions and types of SQLite's own that SQL may use. All of them are deterministic.

use std::ops::RangeInclusive;

use sqlparser::ast::{BinaryOperator, DataType, Expr, ObjectName};

use crate::checks::StrictCall;
use crate::function::Trait;
use crate::kinds::Kinds;
use crate::mistake::Mistake;
use crate::names::key;
use crate::operators::Cast;
use crate::operators::Parameter::{self, Json, Number, Plain};
use crate::syntax;

/// One of SQLite's own per-row functions.
pub struct Builtin {
    pub name: &'static str,
    pub arity: RangeInclusive<usize>,
    /// What each argument must be. The last holds for any further ones.
    pub parameters: &'static [Parameter],
    /// What it gives when no argument is missing.
    pub gives: Kinds,
    pub traits: &'static [Trait],
}

/// A function whose result is one of its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Coalesce,
    If,
    NullIf,
    Least,
    Greatest,
}

/// One of SQLite's window functions and aggregates, which a claim cannot use.
#[derive(Clone, Copy)]
pub enum TableFunction {
    Ranks,
    ReadsAnotherRow,
    JoinsText,
    CollectsJson,
    Total,
}

/// A function that stands in a `from`.
pub struct RowSource {
    name: &'static str,
    /// For its first arguments.
    pub checks: &'static [StrictCall],
    pub columns: &'static [(&'static str, Kinds)],
    /// Columns that `*` leaves out.
    pub hidden: &'static [(&'static str, Kinds)],
}

pub const MANY: usize = 127;

const NUMBER: Kinds = Kinds::NUMBER;
const TEXT: Kinds = Kinds::ANY_TEXT;
const NUMBER_OR_NONE: Kinds = NUMBER.with(Kinds::MISSING);
const TEXT_OR_NONE: Kinds = TEXT.with(Kinds::MISSING);
const NEW_LETTERS: Kinds = TEXT.with(Kinds::DECOMPOSED);

const fn builtin(
    name: &'static str,
    arity: RangeInclusive<usize>,
    parameters: &'static [Parameter],
    gives: Kinds,
) -> Builtin {
    Builtin { name, arity, parameters, gives, traits: &[] }
}

pub static BUILTINS: &[Builtin] = &[
    builtin("char", 1..=MANY, &[Number], NEW_LETTERS),
    builtin("concat", 1..=MANY, &[Plain], TEXT),
    builtin("concat_ws", 2..=MANY, &[Plain], TEXT),
    builtin("format", 1..=MANY, &[Plain], TEXT_OR_NONE),
    builtin("glob", 2..=2, &[Plain], NUMBER),
    builtin("hex", 1..=1, &[Plain], TEXT),
    builtin("instr", 2..=2, &[Plain], NUMBER),
    builtin("json", 1..=1, &[Json], TEXT),
    builtin("json_array", 0..=MANY, &[Json], TEXT),
    builtin("json_array_length", 1..=2, &[Json], NUMBER_OR_NONE),
    builtin("json_error_position", 1..=1, &[Json], NUMBER),
    builtin("json_extract", 2..=MANY, &[Json], Kinds::ANY_JSON),
    builtin("json_insert", 3..=MANY, &[Json], TEXT),
    builtin("json_object", 0..=MANY, &[Json], TEXT),
    builtin("json_patch", 2..=2, &[Json], TEXT),
    builtin("json_pretty", 1..=2, &[Json], TEXT),
    builtin("json_quote", 1..=1, &[Json], TEXT),
    builtin("json_remove", 1..=MANY, &[Json], TEXT_OR_NONE),
    builtin("json_replace", 3..=MANY, &[Json], TEXT),
    builtin("json_set", 3..=MANY, &[Json], TEXT),
    builtin("json_type", 1..=2, &[Json], TEXT_OR_NONE),
    builtin("json_valid", 1..=1, &[Json], NUMBER),
    builtin("length", 1..=1, &[Plain], NUMBER),
    builtin("ltrim", 1..=2, &[Plain], TEXT),
    builtin("octet_length", 1..=1, &[Plain], NUMBER),
    builtin("printf", 1..=MANY, &[Plain], TEXT_OR_NONE),
    builtin("quote", 1..=1, &[Plain], TEXT),
    builtin("replace", 3..=3, &[Plain], TEXT),
    Builtin { traits: &[Trait::Rounds], ..builtin("round", 1..=2, &[Number], NUMBER) },
    builtin("rtrim", 1..=2, &[Plain], TEXT),
    builtin("substr", 2..=3, &[Plain, Number], TEXT),
    builtin("substring", 2..=3, &[Plain, Number], TEXT),
    builtin("trim", 1..=2, &[Plain], TEXT),
    builtin("typeof", 1..=1, &[Plain], Kinds::TEXT),
    builtin("unicode", 1..=1, &[Plain], NUMBER_OR_NONE),
    builtin("unistr", 1..=1, &[Plain], NEW_LETTERS),
];

pub const CHOICES: &[(&str, RangeInclusive<usize>, Choice)] = &[
    ("coalesce", 2..=MANY, Choice::Coalesce),
    ("if", 2..=MANY, Choice::If),
    ("ifnull", 2..=2, Choice::Coalesce),
    ("iif", 2..=MANY, Choice::If),
    ("max", 2..=MANY, Choice::Greatest),
    ("min", 2..=MANY, Choice::Least),
    ("nullif", 2..=2, Choice::NullIf),
];

pub const TABLES_ONLY: &[(&str, TableFunction)] = &[
    ("cume_dist", TableFunction::Ranks),
    ("dense_rank", TableFunction::Ranks),
    ("first_value", TableFunction::ReadsAnotherRow),
    ("group_concat", TableFunction::JoinsText),
    ("json_group_array", TableFunction::CollectsJson),
    ("json_group_object", TableFunction::CollectsJson),
    ("lag", TableFunction::ReadsAnotherRow),
    ("last_value", TableFunction::ReadsAnotherRow),
    ("lead", TableFunction::ReadsAnotherRow),
    ("nth_value", TableFunction::ReadsAnotherRow),
    ("ntile", TableFunction::Ranks),
    ("percent_rank", TableFunction::Ranks),
    ("rank", TableFunction::Ranks),
    ("row_number", TableFunction::Ranks),
    ("string_agg", TableFunction::JoinsText),
    ("total", TableFunction::Total),
];

const JSON_ROWS: RowSource = RowSource {
    name: "json_each",
    checks: &[StrictCall::Argument(Json)],
    columns: &[
        ("key", Kinds::ANY_JSON),
        ("value", Kinds::ANY_JSON),
        ("type", Kinds::TEXT),
        ("atom", Kinds::ANY_JSON),
        ("id", NUMBER),
        ("parent", NUMBER_OR_NONE),
        ("fullkey", Kinds::TEXT),
        ("path", Kinds::TEXT),
    ],
    hidden: &[("json", Kinds::ANY_JSON), ("root", Kinds::ANY_JSON)],
};

static ROW_SOURCES: &[RowSource] = &[
    RowSource {
        name: "generate_series",
        checks: &[StrictCall::Whole, StrictCall::Whole, StrictCall::Step],
        columns: &[("value", NUMBER)],
        hidden: &[("start", NUMBER), ("stop", NUMBER), ("step", NUMBER)],
    },
    JSON_ROWS,
    RowSource { name: "json_tree", ..JSON_ROWS },
];

pub fn row_source(name: &ObjectName) -> Result<&'static RowSource, Mistake> {
    ROW_SOURCES.iter().find(|known| known.name == key(&syntax::dotted(name))).ok_or_else(|| {
        let known = Vec::from_iter(ROW_SOURCES.iter().map(|known| format!("`{}`", known.name)));
        Mistake::new(format!("there is no table function `{name}`"))
            .hint(format!("choose from {}", known.join(", ")))
            .at(name.to_string())
    })
}

/// Whether SQLite marks this expression's text as JSON.
pub fn gives_json(expr: &Expr) -> bool {
    match expr {
        Expr::Function(call) => key(&call.name.to_string()).starts_with("json"),
        _ => matches!(expr, Expr::BinaryOp { op: BinaryOperator::Arrow, .. }),
    }
}

pub fn cast(to: &DataType) -> Result<Cast, Mistake> {
    match to.to_string().to_ascii_lowercase().as_str() {
        "integer" | "int" | "bigint" => Ok(Cast::Integer),
        "real" | "float" | "double" => Ok(Cast::Real),
        "numeric" => Ok(Cast::Numeric),
        "text" | "varchar" => Ok(Cast::Text),
        _ => Err(syntax::unsupported(to)
            .hint("cast to `integer`, `real` or `text`")
            .at(to.to_string())),
    }
}
