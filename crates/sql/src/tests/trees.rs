//! What a claim's tree tells its callers.

use retally_base::doubts::FloatWidth;
use retally_base::value::Value;

use super::table;
use crate::function::{Notes, Yields};
use crate::program::{Program, RowContext};
use crate::{Expression, Node};

fn node(text: &str) -> Node {
    Expression::parse(text).unwrap().node
}

#[test]
fn only_is_and_coalesce_provide_for_a_missing_column() {
    let tree =
        node("(a is null) + coalesce(b, c + 1) + (d is 1) + ((e > f) is true) + (g = 1) + :h");
    let mut required = Vec::new();
    tree.required_columns(&mut required);
    assert_eq!(required, ["c", "g"]);
    assert_eq!(Vec::from_iter(tree.claims()), ["h"]);
}

#[test]
fn labels_are_the_columns_that_are_told_apart() {
    let tree = node(
        "sum((a = 1) + (x < 1) + (b in (1, c)) + (x + 1 = 2) + case d when 1 then x end)
         + count(distinct e) + count(x) + f1(f, g, x) filter (where h is 1)",
    );
    assert_eq!(Vec::from_iter(tree.label_columns()), ["a", "b", "c", "d", "e", "f", "g", "h"]);
}

#[test]
fn tests_are_boolean_and_other_results_are_not() {
    let is_boolean = |text| node(text).is_boolean(&|claim| claim == "yes");
    let tests =
        ["true", ":yes", "a < 1", "a is true", "a like b", "a glob b", "iif(a, true, b > 1)"];
    assert_eq!(tests.map(is_boolean), [true; 7]);
    let others = ["1", ":no", "a", "abs(a < 1)", "a || b", "iif(a, true, 1)", "iif(a, 1, true)"];
    assert_eq!(others.map(is_boolean), [false; 7]);
}

#[test]
fn different_expressions_print_differently() {
    #[rustfmt::skip]
    let texts = [
        "1", "1.0", "'1'", "\"1\"", ":a", "a", "true", "null", "'null'", "-1", "-1.0", "-a", "a + b",
        "a - b", "a * b", "a / b", "a % b", "a = b", "a <> b", "a < b", "a <= b", "a > b", "a >= b",
        "a is b", "a is not b", "a is null", "a is true", "a is false", "a in (b)", "a and b",
        "a or b", "not a", "a || b", "a like b", "min(a, b)", "max(a, b)", "coalesce(a, b)",
        "nullif(a, b)", "cast(a as int)", "cast(a as real)", "cast(a as numeric)", "cast(a as text)",
        "count(a)", "count(distinct a)", "count(a) filter (where b)", "max(a)", "vector('a', 'b')",
        "vector('a'', ''b')",
    ];
    let printed = std::collections::BTreeSet::from_iter(texts.map(|text| node(text).to_string()));
    assert_eq!(printed.len(), texts.len());
    assert!(node("avg(ABS(a))") == node("AVG( abs(\"a\") )"));
    assert!(node("avg(abs(a))") != node("sum(abs(a))") && node("abs(a)") != node("ln(a)"));
}

#[test]
fn a_call_says_what_it_yields() {
    let tree = node("count(*) + sum(a) + avg(a) + quantile(a, 0.5) + roc_auc(a, b) + sem(a)");
    let yields =
        [Yields::Count, Yields::Sum, Yields::Mean, Yields::Typical, Yields::Share, Yields::Other];
    assert!(tree.calls().map(|call| call.yields()).eq(yields));
    assert!(tree.calls().map(|call| call.data().len()).eq([0, 1, 1, 1, 2, 1]));
    let divisor = |text| Some(node(text).calls().next()?.function.spread()?.divisor.of(5.0));
    let divisors = ["stddev(a)", "variance_pop(a)", "sem(a)", "avg(a)"].map(divisor);
    assert_eq!(divisors, [Some(4.0), Some(5.0), Some(20.0), None]);
}

#[test]
fn a_narrow_float_stays_narrow_through_whatever_only_picks_it() {
    // numpy.float32(0.1). Every aggregate has this value too.
    const CELL: f64 = 0.10000000149011612;
    let mut rates = table(&format!("rate,wide; {CELL},{CELL}"));
    rates.doubts.narrow_floats.insert("rate".into(), FloatWidth::Float32);
    let is_refused = |text: &str| {
        let split = node(&format!("{text} = 0.1")).split();
        let program = Program::bind(&split.formula, &split.calls, &rates, &|_| None).unwrap();
        let slots = |_| Ok(Value::Real(CELL));
        program.run(RowContext { row: 0, slots: &slots, notes: &Notes::default() }).is_err()
    };
    for text in [
        "max(rate)",
        "min(rate, 1)",
        "nullif(rate, 0)",
        "iif(1, rate, 0)",
        "iif(0, 0, rate)",
        "case 1 when 1 then rate end",
        "case 1 when 2 then 0 else rate end",
    ] {
        assert!(is_refused(text), "{text}");
    }
    for text in [
        "max(wide)",
        "avg(rate)",
        "rate + 0",
        "nullif(wide, rate * 2)",
        "iif(rate, wide, 0)",
        "case rate when 1 then 0 else wide end",
        "case 1 when rate then 0 else wide end",
    ] {
        assert!(!is_refused(text), "{text}");
    }
}
