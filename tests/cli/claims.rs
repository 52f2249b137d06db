//! Claims, tables and the SQL traps. Expected values are worked by hand from these five rows.

use serde_json::{Value, json};

use crate::project::{Project, Run};

const ROWS: &str = "\
id,team,score,weight,note
1,red,2,1,ok
2,blue,,0,late
3,red,6,2,ok
4,blue,4,1,ok
5,red,1,4,
";

fn run(keys: &str) -> Run {
    Project::with_csv(ROWS, &format!("[claims.c]\n{keys}")).verify()
}

fn claim(value: &str, more: &str) -> Value {
    run(&format!("from = 'd'\nvalue = '''{value} '''\n{more}")).claim("c")
}

/// The value of a claim on a table.
fn on_table(sql: &str, value: &str) -> Value {
    run(&format!("from = 't'\nvalue = '''{value} '''\n[tables.t]\nsql = \"{sql}\"")).claim("c")
}

#[track_caller]
fn is(claim: Value, expected: impl Into<Value>) {
    let (found, expected) = (&claim["value"], expected.into());
    assert!(
        *found == expected || found.is_number() && found.as_f64() == expected.as_f64(),
        "{claim:#}"
    );
}

#[track_caller]
fn fails(claim: Value, cause: &str) {
    assert_eq!(claim["status"], "error", "{claim:#}");
    assert!(claim["message"].as_str().unwrap().contains(cause), "{claim:#}");
}

#[test]
fn expressions_mean_what_they_say() {
    for (value, expected) in [
        ("count(*) filter (where team = 'red') / count(*)", json!(0.6)),
        ("sum(id / 2)", json!(7.5)),
        ("sum(id % 2)", json!(3)),
        ("count(distinct team)", json!(2)),
        ("count(*) filter (where id > 9) + sum(id) filter (where id > 9)", json!(0)),
        ("sum(case when weight <> 0 then id / weight else 0 end)", json!(7.75)),
        ("sum(case team when 'red' then 1 else 10 end)", json!(23)),
        ("sum(id between 2 and 4) + sum(id in (1, 5, 7))", json!(5)),
        ("sum(max(id, 3)) - sum(iif(id = 1, 1, 0))", json!(17)),
        ("sum(team like 'R%') + sum(length(team || '!'))", json!(25)),
        ("sum(team not glob 'r*' and id > 2) + sum(not glob('b*', team))", json!(4)),
        ("max(upper(substr(team, 1, 1)))", json!("R")),
        ("sum(cast('1' || id as integer))", json!(65)),
        ("round(avg(id) / 7, 2)", json!(0.43)),
        ("avg(id) > 2 and min(id) = 1", json!(true)),
        (
            "case when count(*) filter (where id > 9) > 0 then avg(id) filter (where id > 9) else -1 end",
            json!(-1),
        ),
        ("max(_row)", json!(5)),
    ] {
        is(claim(value, ""), expected);
    }
}

#[test]
fn what_sql_would_answer_in_silence_is_an_error() {
    for (value, more, cause) in [
        ("avg(score)", "", "`score` is missing in row 2"),
        ("sum(case when score > 3 then 1 else 0 end)", "", "`score` is missing in row 2"),
        ("sum(coalesce(score > 3, 0))", "", "`score` is missing in row 2"),
        ("count(score + 1)", "", "`score` is missing in row 2"),
        ("count(*)", "where = 'score > 3'", "`score` is missing in row 2"),
        ("count(*)", "where = 'id > 0 or score > 3'", "`score` is missing in row 2"),
        ("count(*) filter (where score > 3)", "", "`score` is missing in row 2"),
        ("count(*)", "by = 'note'", "`note` is missing in row 5"),
        ("avg(case when id > 2 then id end)", "", "NULL"),
        ("sum(case when nullif(id, 3) > 1 then 1 else 0 end)", "", "row 3"),
        ("sum(team)", "", "text"),
        ("sum(team * 2)", "", "text is used as a number"),
        ("sum(round(team))", "", "text is used as a number"),
        ("sum(cast(team as real))", "", "not a number"),
        ("count(*) filter (where team)", "", "text is used as a number"),
        ("count(*) filter (where team > 5)", "", "text is compared with a number"),
        ("count(*) filter (where id in (1, '2'))", "", "compared with a number"),
        ("sum(id / weight)", "", "division by zero, in row 2"),
        ("sum(id) / min(weight)", "", "division by zero"),
        ("avg(ln(weight))", "", "row 2"),
        ("sum(id * 1e308)", "", "infinite"),
        ("count(*)", "where = \"team = 'rde'\"", "`where` keeps no row"),
        ("avg(id) filter (where id > 9)", "", "no rows"),
        ("quantile(id, weight / 10)", "", "one value for the whole group"),
        ("id", "where = 'id > 3'", "needs one row"),
    ] {
        fails(claim(value, more), cause);
    }
}

#[test]
fn a_missing_value_is_allowed_where_the_claim_provides_for_it() {
    is(claim("count(score)", ""), 4);
    is(claim("count(distinct note)", ""), 2);
    is(claim("sum(score is null)", ""), 1);
    is(claim("sum(coalesce(score, 7))", ""), 20);
    is(claim("avg(score)", "where = \"team = 'red'\""), 3);
    is(claim("sum(score)", "where = 'score > 1 and id <> 2'"), 12);
    is(claim("sum(score) filter (where score is not null)", ""), 13);
}

#[test]
fn dropped_rows_leave_every_aggregate_and_are_counted_in_their_group() {
    let dropped = claim("sum(score) + count(*) + sum(id)", "missing = 'drop'");
    assert_eq!((&dropped["rows"], &dropped["dropped"]), (&json!(4), &json!(1)));
    is(dropped, 13 + 4 + 13);
    is(claim("sum(coalesce(score, nullif(weight, 0)))", "missing = 'drop'"), 13);

    let grouped = run("from = 'd'\nvalue = 'avg(score)'\nby = 'team'\nmissing = 'drop'");
    assert_eq!(
        (&grouped.claim("c/blue")["dropped"], &grouped.claim("c/red")["dropped"]),
        (&json!(1), &json!(0))
    );
}

#[test]
fn groups_are_sorted_and_fail_alone() {
    let report = run("from = 'd'\nvalue = 'stddev(id)'\nby = ['team', 'weight']").json();
    let groups: Vec<_> =
        report["claims"].as_array().unwrap().iter().map(|claim| &claim["group"]).collect();
    assert_eq!(
        json!(groups),
        json!([["blue", 0], ["blue", 1], ["red", 1], ["red", 2], ["red", 4]])
    );

    let shares = run("from = 'd'\nvalue = 'sum(id) / weight'\nby = 'weight'");
    fails(shares.claim("c/0"), "division by zero");
    is(shares.claim("c/1"), 5);
}

#[test]
fn a_group_of_one_row_needs_no_aggregate_and_is_copied() {
    let copied = run("from = 'd'\nvalue = 'weight * 2'\nby = 'id'").claim("c/5");
    assert_eq!(copied["basis"], "copied");
    is(copied, 8);
}

#[test]
fn claims_build_on_each_other_in_any_order_and_share_a_failure() {
    let contract = "
        [claims.spread]
        from = 'claims.totals'
        value = 'max(value) - min(value) + :above'
        [claims.above]
        from = 'd'
        value = 'count(*) filter (where id > :mean)'
        [claims.totals]
        from = 'd'
        value = 'sum(id)'
        by = 'team'
        [claims.mean]
        from = 'd'
        value = 'avg(id)'";
    let spread = Project::with_csv(ROWS, contract).verify().claim("spread");
    assert_eq!(spread["basis"], "recomputed");
    is(spread, 9 - 6 + 2);
    let broken = Project::with_csv(ROWS, &contract.replace("avg(id)", "avg(score)")).verify();
    fails(broken.claim("spread"), "built on claim `above`");
    is(broken.claim("totals/red"), 9);
}

#[test]
fn tables_divide_exactly_and_follow_sql_when_told_to_drop() {
    is(on_table("select id / 2 as half from d", "sum(half)"), 7.5);
    is(on_table("select id / nullif(weight, 0) as q from d", "count(q)"), 4);
    is(
        on_table(
            "with c as materialized (select id from d) select c.id from c cross join d b on b.weight = c.id",
            "sum(id)",
        ),
        8,
    );
    is(on_table("select id from d where team not glob 'b' || '*' and id > 1", "sum(id)"), 8);
    is(on_table("select json_array('[[1]]' -> 0) as j", "max(j)"), "[[1]]");
    is(on_table("select 'it''s ''''' as t", "max(t)"), "it's ''");
    is(on_table("select max(id), team from d where id < 5", "max(team)"), "blue");
    is(on_table("select sum(id) over (order by id) as s from d", "sum(s)"), 35);
    is(on_table("select median(id) over (order by id rows 1 preceding) as m from d", "sum(m)"), 13);
    is(
        on_table(
            "select * from d a where not exists (select 1 from d b where b.weight = a.id)",
            "sum(id)",
        ),
        8,
    );
    is(on_table("select value from generate_series(1, 6 / 2), (select 1)", "sum(value)"), 6);
    is(on_table("select j.value from json_each(vector(1, 2.5)) j", "sum(value)"), 3.5);
    is(on_table("select distinct vector(weight, 1) as v from d", "sum(element(v, 0))"), 7);
    is(
        on_table(
            "with recursive n(i) as (select 1 union all select i + 1 from n where i < 4) select i from n",
            "sum(i)",
        ),
        10,
    );

    let table = "[tables.t]\nsql = 'select avg(score) as mean from d'\nmissing = 'drop'";
    let mean = run(&format!("from = 't'\nvalue = 'max(mean)'\n{table}")).claim("c");
    assert_eq!(mean["notes"], json!(["in table `t`, aggregates passed over 1 missing value"]));
    is(mean, 3.25);
}

#[test]
fn tables_never_read_text_as_zero() {
    for sql in [
        "select team + 1 as x from d",
        "select -team as x from d",
        "select sum(team) as x from d",
        "select abs(team) as x from d",
        "select round(team) as x from d",
        "select cast(team as integer) as x from d",
        "select id as x from d where team",
        "select id as x from d where not team",
        "select case when team then 1 else 0 end as x from d",
    ] {
        fails(on_table(sql, "sum(x)"), "text");
    }
    fails(on_table("select value as x from generate_series(3, 1, -1)", "sum(x)"), "step above 0");
    fails(on_table("select id from d where team > 5", "count(*)"), "compared with a number");
}

#[test]
fn a_column_called_true_is_never_taken_for_one() {
    let verify = |from: &str, value: &str| {
        let table = "[tables.t]\nsql = 'select true = guess as hit from d'";
        let contract = format!("{table}\n[claims.c]\nfrom = '{from}'\nvalue = '{value}'");
        Project::with_csv("True,guess\n0,0\n1,1\n0,0\n1,0\n", &contract).verify()
    };
    verify("d", "avg(true = guess)").exits(2).says("both a value and a column");
    is(verify("d", "avg(\"true\" = guess)").claim("c"), 0.75);
    is(verify("t", "avg(hit)").claim("c"), 0.75);
}

#[test]
fn an_unreadable_column_harms_only_what_uses_it() {
    let csv = "id,v\n1,1\n2,2\n3,oops\n";
    let value = |sql: &str, value: &str| {
        Project::with_csv(
            csv,
            &format!("[tables.t]\nsql = '{sql}'\n[claims.c]\nfrom = 't'\nvalue = '{value}'"),
        )
        .verify()
        .claim("c")
    };
    is(value("select * from d", "sum(id)"), 6);
    fails(value("select * from d", "sum(v)"), "oops");
    fails(value("select id from d where v is not null", "sum(id)"), "oops");
    fails(value("select distinct * from d", "sum(id)"), "oops");
    fails(value("select * from d a, d b", "sum(id)"), "two columns called `id`");
}

#[test]
fn rounding_explains_a_figure_only_within_its_range() {
    // The mean of 1.2 and 1.4 lies in [1.25, 1.35], and 1 / 1.2 + 1 / 1.4 in [1.4897, 1.6103].
    let judged = |keys: &str| {
        let contract = format!(
            "rounded = {{ Hours = 1 }}\n[tables.t]\nsql = 'select hours from d'\n[claims.c]\n{keys}
            [claims.mean]\nfrom = 'd'\nvalue = 'avg(hours)'"
        );
        Project::with_csv("hours\n1.2\n1.4\n", &contract).verify().claim("c")
    };
    for (from, value, reported, status) in [
        ("d", "avg(hours)", "1.30", "confirmed"),
        ("d", "avg(hours)", "1.34", "consistent"),
        ("d", "avg(hours)", "1.36", "refuted"),
        ("d", "sum(1 / hours)", "1.61", "consistent"),
        ("d", "sum(1 / hours)", "1.62", "refuted"),
        // The deviation of two values is their gap over √2, and the gap is at most 0.3.
        ("d", "stddev(hours)", "0.21", "consistent"),
        ("d", "stddev(hours)", "0.22", "refuted"),
        ("d", "count(*) + :mean", "3.34", "consistent"),
        ("d", "count(*) filter (where hours > 1.3)", "2", "refuted"),
    ] {
        let claim = judged(&format!("from = '{from}'\nvalue = '{value}'\nreported = '{reported}'"));
        assert_eq!(claim["status"], status, "{claim:#}");
    }
    for (keys, why) in [
        ("from = 't'\nvalue = 'avg(hours)'", "passes through table `t`"),
        ("from = 'd'\nvalue = 'avg(hours)'\nwhere = 'hours > 1.21'", "whether row 1"),
        ("from = 'd'\nvalue = 'pearson(hours, _row)'", "no known bound"),
    ] {
        let claim = judged(&format!("{keys}\nreported = '1.34'"));
        assert!(claim["status"] == "refuted" && claim.to_string().contains(why), "{claim:#}");
    }
}

#[test]
fn the_report_and_its_first_error_are_the_same_on_any_number_of_threads() {
    let rows: String =
        (1..=30_000).map(|id| format!("{},{}\n", id % 7, 1.0 / f64::from(id))).collect();
    let contract =
        "[claims.a]\nfrom = 'd'\nvalue = 'avg(ln(x)) - median(x)'\nby = 'g'\nwhere = 'x < 0.5'
        [claims.b]\nfrom = 'd'\nvalue = 'sum(x / (_row % 9000))'";
    let project = Project::with_csv(&format!("g,x\n{rows}"), contract);
    let [one, many] =
        ["1", "5"].map(|threads| project.run(&["verify", "--json", "--threads", threads]));
    assert_eq!(one.stdout, many.stdout);
    fails(many.claim("b"), "row 9000");
}

#[test]
fn query_and_explain_show_the_tables_and_a_claim() {
    let project =
        Project::with_csv(ROWS, "[claims.total]\nfrom = 'd'\nvalue = 'sum(id)'\nreported = 15");
    let sql = "select team, sum(score) / :total as share from d where id <> 2 group by team";
    let shown = project.run(&["query", "retally.toml", sql]).exits(0).stdout;
    assert_eq!(
        shown,
        "team                share\nblue  0.26666666666666666\nred                   0.6\n(2 rows)\n"
    );
    let answer = project.run(&["query", "--json", "select value from claims.total"]).json();
    assert_eq!(answer, json!({ "columns": ["value"], "rows": [[15]] }));
    project.run(&["query", "select scoer from d"]).exits(2).says("did you mean `score`?");
    project.run(&["explain", "retally.toml", "total"]).exits(0).says("sum(id)").says("d.csv");
    project.run(&["explain", "totl"]).exits(2).says("did you mean `total`?");
    assert!(!project.path(".retally").exists());
}

#[test]
fn an_object_is_not_missing_where_other_rows_have_null() {
    let project = Project::new();
    project.write("d.jsonl", "{\"error\": null}\n{\"error\": {\"code\": 500}}\n{\"error\": {}}\n");
    for from in ["d", "t"] {
        let claim = format!("[claims.c]\nfrom = '{from}'\nvalue = 'sum(error is null)'");
        project.contract(&format!(
            "[inputs.d]\npath = 'd.jsonl'\nPIN\n[tables.t]\nsql = 'select * from d'\n{claim}"
        ));
        is(project.verify().claim("c"), 1);
    }
}

#[test]
fn what_a_real_or_a_spelling_would_get_wrong_is_an_error() {
    let largest = Project::with_csv(
        "x\n5\n30000000000000000000\n9\n",
        "[claims.c]\nfrom = 'd'\nvalue = 'max(x)'",
    );
    fails(largest.verify().claim("c"), "text that spells numbers");
    let contract =
        "[intervals.i]\n[claims.span]\nfrom = 'd'\nvalue = 'max(t) - min(t)'\ninterval = 'i'
        [claims.mean]\nfrom = 'd'\nvalue = 'avg(_row)'\ninterval = 'i'";
    let run = Project::with_csv("t\n1700000000000000000\n1700000000000000004\n", contract).verify();
    fails(run.claim("span"), "2⁵³");
    is(run.claim("mean"), 1.5);
}

#[test]
fn a_published_row_joins_text_groups_by_its_spelling() {
    let project = Project::new();
    project.write("d.csv", "k,w\n1.1,2\n1.10,1\n").write("board.csv", "k,w\n1.10,2\n").contract(
        "[inputs.d]\npath = 'd.csv'\nPIN\ntypes.k = 'text'\nencoding = 'latin-1'\n[inputs.board]\npath = 'board.csv'\nPIN
        [claims.c]\nfrom = 'd'\nby = 'k'\nvalue = 'w'\nreported = { input = 'board', column = 'w' }",
    );
    let run = project.verify().exits(1);
    assert_eq!(
        (&run.claim("c/1.1")["status"], &run.claim("c/1.10")["status"]),
        (&json!("computed"), &json!("refuted"))
    );
}

#[test]
fn no_row_is_made_up_or_taken_for_a_title() {
    let rows = |name: &str, bytes: &str, keys: &str| {
        let contract = format!(
            "[inputs.d]\npath = '{name}'\nPIN\n{keys}\n[claims.c]\nfrom = 'd'\nvalue = 'count(*)'"
        );
        Project::new().write(name, bytes).contract(&contract).verify().claim("c")
    };
    is(
        rows(
            "d.json",
            r#"{"m": {"r": [{"s": 1}]}, "n": {"r": null}}"#,
            "pointer = '/*/r'\nabsent = 'drop'",
        ),
        1,
    );
    is(rows("d.csv", "t\nfine\nok\nc|d\ne|f\n", ""), 4);
}
