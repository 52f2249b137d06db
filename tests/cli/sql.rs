//! One meaning for SQL, from files to statuses. Expected values are worked by hand.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::project::Project;

/// The same aggregate as a claim, and as a table that a second claim reads.
fn both_ways(name: &str, value: &str, condition: &str, keys: &str) -> String {
    format!(
        "[claims.{name}]\nfrom = 'd'\nvalue = \"{value}\"\nwhere = \"{condition}\"\n{keys}
        [tables.{name}_table]\nsql = \"select {value} as v from d where {condition}\"\n{keys}
        [claims.{name}_copy]\nfrom = '{name}_table'\nvalue = 'v'\n"
    )
}

fn outcomes(csv: &str, value: &str, condition: &str, keys: &str) -> [Value; 2] {
    let run = Project::with_csv(csv, &both_ways("c", value, condition, keys)).verify();
    [run.claim("c"), run.claim("c_copy")]
}

const RUNS: &str = "\
name,ok,loss,at
Été,1,0.5,2025-03-04T09:00:00Z
été,,,2025-03-04 13:00
Мир,0,1.5,2025-03-04T13:00+02:00
";

#[test]
fn a_claim_and_a_table_give_the_right_value() {
    for (value, condition, keys, expected) in [
        ("avg(loss)", "1", "missing = 'drop'", Value::from(1.0)),
        ("count(*)", "ok is not true", "", 2.into()),
        ("count(*)", "(loss > 1) is not false", "", 2.into()),
        ("sum(ok is 0) + sum(ok is not 0)", "1", "missing = 'drop'", 3.into()),
        ("count(distinct lower(name))", "name like 'ÉTÉ'", "", 1.into()),
        ("count(*)", "at >= '2025-03-04 12:00'", "", 1.into()),
        ("max(at)", "1", "", "2025-03-04 13:00".into()),
        ("max(cast(at as text))", "1", "", "2025-03-04T13:00+02:00".into()),
        ("max(cast(8 + _row as text))", "1", "", "9".into()),
    ] {
        for claim in outcomes(RUNS, value, condition, keys) {
            assert_eq!(claim["value"], expected, "{claim:#}");
        }
    }
}

#[test]
fn a_claim_and_a_table_refuse_two_readings() {
    for (value, condition, cause) in [
        ("avg(loss)", "1", "missing = \"drop\""),
        ("count(*)", "ok <> 1", "row 2"),
        ("avg(1 / ok)", "ok is not null", "division by zero"),
        ("count(*)", "name > -1", "text is compared with a number"),
        ("max((8 + _row) || '')", "1", "text that spells numbers"),
    ] {
        for claim in outcomes(RUNS, value, condition, "") {
            assert_eq!(claim["status"], "error", "{claim:#}");
            assert!(claim["message"].as_str().unwrap().contains(cause), "{claim:#}");
        }
    }
    let project = Project::with_csv(RUNS, "");
    project.run(&["query", "select name from d order by loss"]).exits(1).says("row 2 of `d`");
}

#[test]
fn a_total_is_an_error_only_where_it_is_counted_among_other_rows() {
    let claim = |keys: &str| {
        let contract = format!(
            "[tables.copy]\nsql = 'select * from d'\n[tables.sum]\nsql = 'select sum(n) as n from d'
            [intervals.rows]\n[intervals.input]\nresample = 'd'\n[claims.c]\n{keys}"
        );
        Project::with_csv("site,n\nA,10\nB,20\nC,30\nTotal,60\n", &contract).verify().claim("c")
    };
    for keys in [
        "from = 'd'\nvalue = 'sum(n)'\nwhere = \"site <> 'Total'\"",
        "from = 'd'\nvalue = 'sum(n) filter (where n < 60)'",
        "from = 'd'\nvalue = 'n'\nwhere = \"site = 'Total'\"",
        "from = 'copy'\nvalue = 'sum(n)'\nwhere = 'n < 60'",
    ] {
        assert_eq!(claim(keys)["value"], 60, "{keys}");
    }
    for keys in [
        "from = 'd'\nvalue = 'sum(n) filter (where n < 60) / count(*)'",
        "from = 'd'\nvalue = 'n'\nby = 'site'",
        "from = 'copy'\nvalue = 'sum(n)'",
        "from = 'sum'\nvalue = 'n'",
        "from = 'd'\nvalue = 'avg(n) filter (where n < 60)'\ninterval = 'rows'",
        "from = 'copy'\nvalue = 'avg(n)'\nwhere = 'n < 60'\ninterval = 'input'",
    ] {
        let claim = claim(keys);
        assert!(claim["message"].as_str().is_some_and(|it| it.contains("totals =")), "{claim:#}");
    }
}

fn number() -> impl Strategy<Value = String> {
    let leaf = select(&["a", "b", "c", "0", "1", "2.5"][..]).prop_map(String::from);
    leaf.prop_recursive(3, 8, 3, |inner| {
        let operator = select(&["+", "-", "*", "/", "<", "=", "and", "or", "is"][..]);
        prop_oneof![
            3 => (inner.clone(), operator, inner.clone()).prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("coalesce({a}, {b})")),
            1 => (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| format!("iif({a}, {b}, {c})")),
        ]
    })
}

/// An aggregate, with or without a filter, and a `where`.
fn statistic() -> impl Strategy<Value = (String, String)> {
    let function = select(&["avg", "count", "max", "median", "min"][..]);
    let filter = proptest::option::of(number().prop_map(|it| format!(" filter (where {it})")));
    let value = (function, number(), filter).prop_map(|(function, of, filter)| {
        format!("{function}({of}){}", filter.unwrap_or_default())
    });
    (value, prop_oneof![Just("1".to_string()), number()])
}

/// Column `c` has gaps, and the others have none.
fn csv() -> impl Strategy<Value = String> {
    let row = (-1..3, select(&["0.5", "2", "-1.5"][..]), select(&["", "0", "1", "2"][..]));
    let rows = proptest::collection::vec(row.prop_map(|(a, b, c)| format!("{a},{b},{c}\n")), 2..7);
    rows.prop_map(|rows| format!("a,b,c\n1,0.25,1\n{}", rows.concat()))
}

proptest! {
    #![proptest_config(Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    /// Whatever a claim answers, a table answers alike. A claim refuses more, but only for the
    /// reasons that `docs/sql.md` lists.
    #[test]
    fn aggregates_agree_on_generated_data(csv in csv(), statistics in proptest::collection::vec(statistic(), 40)) {
        let entry = |(index, (value, condition)): (usize, &(String, String))| {
            both_ways(&format!("c{index}"), value, condition, "")
        };
        let contract: String = statistics.iter().enumerate().map(entry).collect();
        let report = Project::with_csv(&csv, &contract).verify().json();
        let claims = report["claims"].as_array().unwrap();
        prop_assert_eq!(claims.len(), 2 * statistics.len());
        let mut answered = 0;
        for (pair, (_, condition)) in claims.chunks(2).zip(&statistics) {
            let shown = format!("{csv}{:#}{:#}", pair[0], pair[1]);
            match (pair[0]["value"].as_f64(), pair[1]["value"].as_f64()) {
                (Some(claim), table) => {
                    prop_assert!(table.is_some_and(|it| (it - claim).abs() < 1e-12), "{shown}");
                    answered += 1;
                }
                (None, Some(_)) => {
                    let says = |cause| pair[0]["message"].as_str().unwrap().contains(cause);
                    let has_later_guard = says("division by zero") && condition.contains(" and ");
                    prop_assert!(says("`c` is missing") || says("keeps no row") || has_later_guard, "{shown}");
                }
                (None, None) => {}
            }
        }
        prop_assert!(answered >= 10, "{answered}");
    }
}
