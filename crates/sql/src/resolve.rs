//! Finds the function that a name stands for, or says why SQL may not call it.

use std::ops::RangeInclusive;

use retally_base::text::nearest;
use sqlparser::ast::{Expr, Ident};

use crate::builtin::{BUILTINS, Builtin, CHOICES, Choice, MANY, TABLES_ONLY, TableFunction};
use crate::function::{self, Aggregate, PerRow, Trait};
use crate::mistake::Mistake;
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

/// The function of a call that makes one value of a group's rows.
pub fn aggregate_call(expr: &Expr) -> Option<Function> {
    let Expr::Function(call) = expr else { return None };
    let arguments = syntax::arguments(call).ok()?.0.len();
    let function = resolve(&call.name.to_string(), arguments).ok()?;
    let is_aggregate = matches!(function, Function::Aggregate(_) | Function::TablesOnly(..));
    (is_aggregate && call.over.is_none()).then_some(function)
}

fn names() -> impl Iterator<Item = &'static str> {
    let ours = function::aggregates().map(|known| known.name);
    ours.chain(function::per_row().map(|known| known.name))
        .chain(BUILTINS.iter().map(|known| known.name))
        .chain(CHOICES.iter().map(|known| known.0))
        .chain(TABLES_ONLY.iter().map(|known| known.0))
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
