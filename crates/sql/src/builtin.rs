//! Which functions SQL may call: retally's own, and a list of SQLite's deterministic ones.

use std::ops::RangeInclusive;

use retally_base::text::nearest;
use sqlparser::ast::{BinaryOperator, DataType, Expr, Ident, ObjectName};

use crate::checks::Check;
use crate::function::{self, Aggregate, PerRow, Trait};
use crate::kinds::Kinds;
use crate::mistake::Mistake;
use crate::names::key;
use crate::node::Cast;
use crate::node::Parameter::{self, Json, Number, Plain};
use crate::syntax;

pub enum Function {
    Aggregate(&'static Aggregate),
    PerRow(&'static PerRow),
    Builtin(&'static Builtin),
    Choice(Choice),
    TablesOnly(&'static str, TableFunction),
}

impl Function {
    pub fn has(&self, wanted: Trait) -> bool {
        match self {
            Function::Aggregate(aggregate) => aggregate.has(wanted),
            Function::TablesOnly(_, TableFunction::Total) => wanted == Trait::Sums,
            _ => false,
        }
    }

    /// Whether it is an aggregate that would leave out a row with a missing argument.
    pub fn skips_missing(&self) -> bool {
        match self {
            Function::Aggregate(aggregate) => !aggregate.has(Trait::Counts),
            Function::TablesOnly(_, role) => {
                matches!(role, TableFunction::Total | TableFunction::JoinsText)
            }
            _ => false,
        }
    }
}

/// One of SQLite's own per-row functions.
pub struct Builtin {
    pub name: &'static str,
    arity: RangeInclusive<usize>,
    /// What each argument must be. The last holds for any further ones.
    pub parameters: &'static [Parameter],
    /// What it gives when no argument is missing.
    pub gives: Kinds,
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
    pub checks: &'static [Check],
    pub columns: &'static [(&'static str, Kinds)],
    /// Columns that `*` leaves out.
    pub hidden: &'static [(&'static str, Kinds)],
}

const MANY: usize = 127;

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
    Builtin { name, arity, parameters, gives }
}

static BUILTINS: &[Builtin] = &[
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
    builtin("round", 1..=2, &[Number], NUMBER),
    builtin("rtrim", 1..=2, &[Plain], TEXT),
    builtin("substr", 2..=3, &[Plain, Number], TEXT),
    builtin("substring", 2..=3, &[Plain, Number], TEXT),
    builtin("trim", 1..=2, &[Plain], TEXT),
    builtin("typeof", 1..=1, &[Plain], Kinds::TEXT),
    builtin("unicode", 1..=1, &[Plain], NUMBER_OR_NONE),
    builtin("unistr", 1..=1, &[Plain], NEW_LETTERS),
];

const CHOICES: &[(&str, RangeInclusive<usize>, Choice)] = &[
    ("coalesce", 2..=MANY, Choice::Coalesce),
    ("if", 2..=MANY, Choice::If),
    ("ifnull", 2..=2, Choice::Coalesce),
    ("iif", 2..=MANY, Choice::If),
    ("max", 2..=MANY, Choice::Greatest),
    ("min", 2..=MANY, Choice::Least),
    ("nullif", 2..=2, Choice::NullIf),
];

const TABLES_ONLY: &[(&str, TableFunction)] = &[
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
    checks: &[Check::Argument(Json)],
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
        checks: &[Check::Whole, Check::Whole, Check::Step],
        columns: &[("value", NUMBER)],
        hidden: &[("start", NUMBER), ("stop", NUMBER), ("step", NUMBER)],
    },
    JSON_ROWS,
    RowSource { name: "json_tree", ..JSON_ROWS },
];

const CLOCKS: &[&str] = &[
    "current_date",
    "current_time",
    "current_timestamp",
    "date",
    "datetime",
    "julianday",
    "now",
    "strftime",
    "time",
    "timediff",
    "unixepoch",
];

/// What other tools call our functions.
const SYNONYMS: &[(&str, &str)] = &[
    ("auc", "roc_auc"),
    ("average", "avg"),
    ("corr", "pearson"),
    ("greatest", "max"),
    ("least", "min"),
    ("len", "length"),
    ("mean", "avg"),
    ("percentile", "quantile"),
    ("sd", "stddev"),
    ("std", "stddev"),
    ("var", "variance"),
];

pub fn resolve(written: &str, arguments: usize) -> Result<Function, Mistake> {
    let name = written.to_ascii_lowercase();
    let refused = |message: String, hint: &str| Err(Mistake::new(message).hint(hint).at(written));
    let taking = |arity: &RangeInclusive<usize>, usage: Option<&str>, found: Function| {
        if arity.contains(&arguments) {
            return Ok(found);
        }
        let wanted = match (*arity.start(), *arity.end()) {
            (1, 1) => "1 argument".into(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) if most >= MANY => format!("{least} or more arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        let mistake = Mistake::new(format!("`{name}` takes {wanted}, not {arguments}")).at(written);
        Err(Mistake { hint: usage.map(|usage| format!("write `{usage}`")), ..mistake })
    };
    if name == "log" && arguments == 1 {
        return refused("`log` with one argument is ambiguous".into(), "use `ln` or `log10`");
    }
    if name.starts_with("random") {
        return refused(
            format!("`{name}` would give another result each time"),
            "pin the draws as an input",
        );
    }
    if CLOCKS.contains(&name.as_str()) {
        return Err(reads_the_clock(written));
    }
    let aggregate = function::aggregates().find(|known| known.name == name);
    let choice = CHOICES.iter().find(|(known, ..)| *known == name);
    if let Some((_, arity, choice)) = choice.filter(|_| aggregate.is_none() || arguments > 1) {
        return taking(arity, None, Function::Choice(*choice));
    }
    if let Some(known) = aggregate {
        return taking(&known.arity, Some(known.signature), Function::Aggregate(known));
    }
    if let Some(known) = function::per_row().find(|known| known.name == name) {
        return taking(&known.arity, Some(known.signature), Function::PerRow(known));
    }
    if let Some(known) = BUILTINS.iter().find(|known| known.name == name) {
        return taking(&known.arity, None, Function::Builtin(known));
    }
    if let Some(&(known, role)) = TABLES_ONLY.iter().find(|(known, _)| *known == name) {
        return Ok(Function::TablesOnly(known, role));
    }
    let synonym = SYNONYMS.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours);
    let hint = synonym.or_else(|| nearest(&name, names()));
    let unknown = Mistake::new(format!("there is no function `{written}`")).at(written);
    Err(Mistake { hint: hint.map(|name| format!("did you mean `{name}`?")), ..unknown })
}

fn names() -> impl Iterator<Item = &'static str> {
    let ours = function::aggregates().map(|known| known.name);
    ours.chain(function::per_row().map(|known| known.name))
        .chain(BUILTINS.iter().map(|known| known.name))
        .chain(CHOICES.iter().map(|known| known.0))
        .chain(TABLES_ONLY.iter().map(|known| known.0))
}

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

/// Whether translated SQL may call this function. SQLite's authorizer asks, as a second check.
pub fn is_allowed(name: &str) -> bool {
    name.starts_with('_') || matches!(name, "->" | "->>") || names().any(|known| known == name)
}

/// SQLite reads the clock for a bare `current_timestamp`, which parses as a column.
pub fn not_a_clock(column: &Ident) -> Result<(), Mistake> {
    let name = column.value.to_ascii_lowercase();
    let bare_clock = column.quote_style.is_none() && name.starts_with("current_");
    match bare_clock && CLOCKS.contains(&name.as_str()) {
        true => Err(reads_the_clock(&column.value)),
        false => Ok(()),
    }
}

fn reads_the_clock(written: &str) -> Mistake {
    Mistake::new(format!(
        "`{written}` is not allowed, as SQLite's date functions can read the clock"
    ))
    .hint("use `epoch`, `hours` and `substr` on ISO 8601 times")
    .at(written)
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

/// The function of a call that makes one value of a group's rows.
pub fn aggregate_call(expr: &Expr) -> Option<Function> {
    let Expr::Function(call) = expr else { return None };
    let arguments = syntax::arguments(call).ok()?.0.len();
    let function = resolve(&call.name.to_string(), arguments).ok()?;
    let is_aggregate = matches!(function, Function::Aggregate(_) | Function::TablesOnly(..));
    (is_aggregate && call.over.is_none()).then_some(function)
}
