//! Which functions SQL may call: retally's own, and a list of SQLite's deterministic ones.

use std::ops::RangeInclusive;

use sqlparser::ast::{DataType, Ident};

use super::{Arithmetic, Cast, Mistake, syntax};
use crate::function::{self, Aggregate, PerRow};
use retally_base::text::nearest;

pub enum Function {
    Aggregate(&'static Aggregate),
    PerRow(&'static PerRow),
    /// One of SQLite's, with what each argument must be. The last holds for any further ones.
    Builtin(&'static str, &'static [Parameter]),
    /// Chooses among its arguments, which claims do by their own strict rules.
    Choice(&'static str),
    /// A window function or a text aggregate.
    TablesOnly(&'static str),
}

/// SQLite reads anything as anything, so arguments are checked on their way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Number,
    /// Text or a number.
    Plain,
    /// A vector becomes its JSON text.
    Json,
}

use Parameter::{Json, Number, Plain};

const MANY: usize = 127;

const BUILTINS: &[(&str, RangeInclusive<usize>, &[Parameter])] = &[
    ("char", 1..=MANY, &[Number]),
    ("concat", 1..=MANY, &[Plain]),
    ("concat_ws", 2..=MANY, &[Plain]),
    ("format", 1..=MANY, &[Plain]),
    ("glob", 2..=2, &[Plain]),
    ("hex", 1..=1, &[Plain]),
    ("instr", 2..=2, &[Plain]),
    ("json", 1..=1, &[Json]),
    ("json_array", 0..=MANY, &[Json]),
    ("json_array_length", 1..=2, &[Json]),
    ("json_error_position", 1..=1, &[Json]),
    ("json_extract", 2..=MANY, &[Json]),
    ("json_insert", 3..=MANY, &[Json]),
    ("json_object", 0..=MANY, &[Json]),
    ("json_patch", 2..=2, &[Json]),
    ("json_pretty", 1..=2, &[Json]),
    ("json_quote", 1..=1, &[Json]),
    ("json_remove", 1..=MANY, &[Json]),
    ("json_replace", 3..=MANY, &[Json]),
    ("json_set", 3..=MANY, &[Json]),
    ("json_type", 1..=2, &[Json]),
    ("json_valid", 1..=1, &[Json]),
    ("length", 1..=1, &[Plain]),
    ("like", 2..=3, &[Plain]),
    ("lower", 1..=1, &[Plain]),
    ("ltrim", 1..=2, &[Plain]),
    ("octet_length", 1..=1, &[Plain]),
    ("printf", 1..=MANY, &[Plain]),
    ("quote", 1..=1, &[Plain]),
    ("replace", 3..=3, &[Plain]),
    ("round", 1..=2, &[Number]),
    ("rtrim", 1..=2, &[Plain]),
    ("substr", 2..=3, &[Plain, Number]),
    ("substring", 2..=3, &[Plain, Number]),
    ("trim", 1..=2, &[Plain]),
    ("typeof", 1..=1, &[Plain]),
    ("unicode", 1..=1, &[Plain]),
    ("unistr", 1..=1, &[Plain]),
    ("upper", 1..=1, &[Plain]),
];

const CHOICES: &[(&str, RangeInclusive<usize>)] = &[
    ("coalesce", 2..=MANY),
    ("if", 2..=MANY),
    ("ifnull", 2..=2),
    ("iif", 2..=MANY),
    ("max", 2..=MANY),
    ("min", 2..=MANY),
    ("nullif", 2..=2),
];

const TABLES_ONLY: &[&str] = &[
    "cume_dist",
    "dense_rank",
    "first_value",
    "group_concat",
    "json_group_array",
    "json_group_object",
    "lag",
    "last_value",
    "lead",
    "nth_value",
    "ntile",
    "percent_rank",
    "rank",
    "row_number",
    "string_agg",
    "total",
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
    let choice = CHOICES.iter().find(|(known, _)| *known == name);
    if let Some((known, arity)) = choice.filter(|_| aggregate.is_none() || arguments > 1) {
        return taking(arity, None, Function::Choice(known));
    }
    if let Some(known) = aggregate {
        return taking(&known.arity, Some(known.signature), Function::Aggregate(known));
    }
    if let Some(known) = function::per_row().find(|known| known.name == name) {
        return taking(&known.arity, Some(known.signature), Function::PerRow(known));
    }
    if let Some((known, arity, parameters)) = BUILTINS.iter().find(|(known, ..)| *known == name) {
        return taking(arity, None, Function::Builtin(known, parameters));
    }
    if let Some(known) = TABLES_ONLY.iter().find(|known| **known == name) {
        return Ok(Function::TablesOnly(known));
    }
    let synonym = SYNONYMS.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours);
    let hint = synonym.or_else(|| nearest(&name, names()));
    let unknown = Mistake::new(format!("there is no function `{written}`")).at(written);
    Err(Mistake { hint: hint.map(|name| format!("did you mean `{name}`?")), ..unknown })
}

fn names() -> impl Iterator<Item = &'static str> {
    let ours = function::aggregates().map(|known| known.name);
    ours.chain(function::per_row().map(|known| known.name))
        .chain(BUILTINS.iter().map(|known| known.0))
        .chain(CHOICES.iter().map(|known| known.0))
        .chain(TABLES_ONLY.iter().copied())
}

/// The authorizer's second opinion on a function that a printed query calls.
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

/// The strict functions that a printed query calls where SQLite's own rules would be silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Arithmetic(Arithmetic),
    Cast(Cast),
    Argument(Parameter),
    /// A number for SQLite's own `sum` or `avg`, which pass over missing values.
    Summand,
    /// A value for SQLite's own `min` or `max`, likewise.
    Extreme,
    /// What is compared with a literal number, or with literal text.
    BesideNumber,
    BesideText,
    /// A bound of `generate_series`, and its step.
    Whole,
    Step,
}

impl Check {
    pub const ALL: &[(&str, Check)] = &[
        ("_add", Check::Arithmetic(Arithmetic::Add)),
        ("_subtract", Check::Arithmetic(Arithmetic::Subtract)),
        ("_multiply", Check::Arithmetic(Arithmetic::Multiply)),
        ("_divide", Check::Arithmetic(Arithmetic::Divide)),
        ("_remainder", Check::Arithmetic(Arithmetic::Remainder)),
        ("_as_integer", Check::Cast(Cast::Integer)),
        ("_as_real", Check::Cast(Cast::Real)),
        ("_as_numeric", Check::Cast(Cast::Numeric)),
        ("_as_text", Check::Cast(Cast::Text)),
        ("_number", Check::Argument(Number)),
        ("_plain", Check::Argument(Plain)),
        ("_json", Check::Argument(Json)),
        ("_summand", Check::Summand),
        ("_extreme", Check::Extreme),
        ("_beside_number", Check::BesideNumber),
        ("_beside_text", Check::BesideText),
        ("_whole", Check::Whole),
        ("_step", Check::Step),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, check)| *check == self).expect("every check is listed").0
    }
}
