//! An expression means the same to the interpreter, which runs claims, and to a table's query.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use retally_base::column::Column;
use retally_base::doubts::FloatWidth;
use retally_base::table::Table;
use retally_base::value::Scalar;

use super::{Database, cell, from_columns, shown};
use crate::Expression;
use crate::function::Notes;
use crate::program::{Program, RowContext};

/// The value of an expression in one row, or why it has none.
pub fn as_claim(sql: &str, table: &Table, row: u32) -> Result<String, String> {
    let expression = Expression::parse(sql).map_err(|mistakes| mistakes[0].message.clone())?;
    let two = Scalar::Integer(2);
    let program = Program::bind(&expression.node, &[], table, &|_| Some(&two))?;
    let value = program.run(RowContext::row(row, &Notes::default())).map(|value| shown(&value));
    value.map_err(|fault| fault.into_message().unwrap())
}

/// Each column with the cells that it draws from. `rate` is float32, and its first cell is 0.1.
const COLUMNS: [(&str, &[&str]); 6] = [
    ("i", &["-1", "0", "1", "2"]),
    ("x", &["-0.5", "0.0", "1.0", "2.5"]),
    ("rate", &["0.10000000149011612", "0.5"]),
    ("word", &["a", "B", "\u{c9}t\u{e9}", "e\u{301}te\u{301}"]),
    ("digits", &["'9'", "'10'", "'2.5'"]),
    ("at", &["2025-03-04", "2025-03-04T00:00:00Z", "2025-03-04 01:00+02:00", "2025-03-04T00:30"]),
];

fn one_row() -> impl Strategy<Value = Vec<&'static str>> {
    let cell = |cells: &'static [&'static str]| prop_oneof![7 => select(cells), 1 => Just("_")];
    Vec::from_iter(COLUMNS.iter().map(|(_, cells)| cell(cells)))
}

/// Fills each `#` of a template with a number, and each `$` with text.
fn filled(templates: &'static [&'static str], depth: u32) -> BoxedStrategy<String> {
    let fill = move |template: &'static str| {
        let holes = template.matches(['#', '$']).map(|hole| expression(hole == "$", depth - 1));
        Vec::from_iter(holes).prop_map(move |parts| {
            let mut parts = parts.into_iter();
            let pieces = template.split(['#', '$']);
            format!(
                "({})",
                pieces
                    .map(|it| it.to_string() + &parts.next().unwrap_or_default())
                    .collect::<String>()
            )
        })
    };
    select(templates).prop_flat_map(fill).boxed()
}

fn expression(is_text: bool, depth: u32) -> BoxedStrategy<String> {
    const NUMBERS: &[&str] = &["i", "i", "x", "x", "rate", "0", "1", "(-1)", "0.1", "2.5", ":two"];
    const TEXTS: &[&str] =
        &["word", "digits", "at", "at", "'\u{e9}t\u{e9}'", "'10'", "'2025-03-04 00:00'"];
    #[rustfmt::skip]
    const GIVE_NUMBERS: &[&str] = &[
        "# + #", "# - #", "# * #", "# / #", "# % #", "-#", "ln(#)", "abs(#)", "round(#)",
        "float32(#)", "cast(# as integer)", "length($)", "# = #", "# < #", "# >= #", "# <> #",
        "$ = $", "$ < $", "$ >= $", "$ is $", "# is not #", "# = $", "$ > #", "$ like $",
        "cast($ as text) < $", "# in (#, #)", "$ not in ($, $)", "# between # and #",
        "$ between $ and $", "# and #", "# or #", "not #", "# is null", "$ is not null",
        "# is true", "# is not false", "coalesce(#, #)", "nullif(#, #)", "min(#, #)", "iif(#, #, #)",
        "case # when # then # else # end", "case $ when $ then # end",
        "case when # then # when # then # else # end",
    ];
    const GIVE_TEXTS: &[&str] = &[
        "lower($)",
        "upper($)",
        "coalesce($, $)",
        "nullif($, $)",
        "iif(#, $, $)",
        "substr($, 1, 10)",
    ];
    let leaf = select(if is_text { TEXTS } else { NUMBERS }).prop_map(String::from);
    match depth {
        0 => leaf.boxed(),
        _ => prop_oneof![1 => leaf, 3 => filled(if is_text { GIVE_TEXTS } else { GIVE_NUMBERS }, depth)].boxed(),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_claim_and_a_table_agree(sql in (1..4u32).prop_flat_map(|depth| expression(false, depth)), row in one_row()) {
        let columns = COLUMNS.iter().zip(&row).map(|((name, _), it)| (*name, Column::from_iter([cell(it)])));
        let mut table = from_columns(columns);
        table.doubts.narrow_floats.insert("rate".into(), FloatWidth::Float32);
        let claim = as_claim(&sql, &table, 0);
        let database = Database::of([("d", table)]);
        let strict = database.rows(&format!("select {sql} from d"));
        let is_about_missing = |it: &Result<_, String>| it.as_ref().is_err_and(|it| it.contains("missing value"));
        match (&claim, &strict) {
            (Ok(_), Ok(_)) => prop_assert_eq!(&claim, &strict),
            (Err(_), _) => prop_assert!(strict.is_err(), "{claim:?} {strict:?}"),
            // The interpreter leaves missing values to its caller, and follows SQL meanwhile.
            (Ok(_), Err(_)) => {
                prop_assert!(is_about_missing(&strict), "{claim:?} {strict:?}");
                prop_assert!(row.contains(&"_") || sql.contains("nullif") || sql.contains(" end"));
                prop_assert_eq!(&claim, &database.dropping().rows(&format!("select {sql} from d")));
            }
        }
    }
}
