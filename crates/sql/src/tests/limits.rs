//! Checking a query must not make it quadratic. Work is counted in SQLite's steps, not in time.

use retally_base::column::Column;
use retally_base::value::Value;

use super::{Database, from_columns};

const ROWS: i64 = 2000;

/// Two tables that match on `id`, `name` and `at`. In each, `gap` is missing in every other row.
fn large() -> Database {
    let table = |separator: char| {
        let column = |cell: &dyn Fn(i64) -> Value<'static>| (0..ROWS).map(cell).collect::<Column>();
        let time = |row: i64| format!("2025-03-04{separator}10:{:02}:{:02}", row / 60, row % 60);
        from_columns([
            ("id", column(&Value::Integer)),
            ("gap", column(&|row| if row % 2 == 0 { Value::Integer(row) } else { Value::Null })),
            ("name", column(&|row| Value::Text(format!("N{row}").into()))),
            ("at", column(&|row| Value::Text(time(row).into()))),
        ])
    };
    Database {
        max_steps: 200 * ROWS as u64,
        ..Database::of([("a", table('T')), ("b", table(' '))])
    }
}

#[test]
fn joins_and_correlated_subqueries_stay_linear() {
    large().gives(&[
        ("select count(*) from a join b using (id)", "2000"),
        ("select count(*) from a join b using (at)", "2000"),
        ("select count(*) from a join b using (gap) where gap is not null", "1000"),
        ("select count(*) from a, b where a.id = b.id and (a.gap is null or a.gap >= b.gap)", "2000"),
        ("select count(*) from a left join b on a.gap = b.gap and b.gap >= 0", "2000"),
        ("select count(*) from a where exists (select 1 from b where b.at = a.at)", "2000"),
        ("select count(*) from a where not exists (select 1 from b where b.gap = a.id and b.gap is not null)", "1000"),
        ("select count((select gap from b where b.name = a.name)) from a", "1000"),
        ("select count(*) from a where id not in (select gap from b where gap is not null)", "1000"),
        ("select count(*) from a where json_array(id) ->> 0 in (select id from b)", "2000"),
        ("select count(*) from b, a, json_each(json_array(a.id)) j where j.value = b.id", "2000"),
        ("select count(*) from a join b using (id) join a c on c.id = coalesce(a.gap, b.gap) where a.gap is not null", "1000"),
    ]);
}

#[test]
fn a_query_stops_at_its_limits() {
    large().refuses(
        "limit: the query is past the limit of 400,000 steps",
        &[
            "select count(*) from a join b on a.id < b.id",
            "select median(id) over (order by id) from a",
        ],
    );
    large().refuses("at most 64 tables", &[&format!("select 1 from a{}", ", b".repeat(64))]);
}

#[test]
fn a_query_whose_audit_would_be_huge_is_refused() {
    let nest = |inner, _| format!("(select id from a where gap > {inner})");
    let queries = [(0..25).fold("1".to_string(), nest), format!("1{}", " + 1".repeat(1000))];
    let check = move || {
        for query in queries {
            large().refuses("too deeply nested to be checked", &[&format!("select {query}")]);
        }
    };
    // Deep trees need more stack than a test's thread has, as the executable gives them.
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}
