//! The shapes of query that translation must leave meaning what they meant.

use super::Database;

fn rows() -> Database {
    Database::new(&[
        ("d", "id,team,a \"b\"; 1,red,5; 2,blue,6; 3,red,7"),
        ("e", "id,true; 1,0; 3,1"),
        ("claims.total", "value; 6"),
    ])
}

#[test]
fn queries_mean_what_they_say() {
    rows().gives(&[
        ("select 1 / 2, 5.5 % 2, -7 % 2, - -1, 2 * 3 - 1, 1 << 2, ~1, +'a'", "0.5,1.5,-1,1,5,4,-2,a"),
        ("select 9223372036854775807 + 1 > 0, 1_000, 'it''s ''''', :two", "1,1000,it's '',2"),
        ("select cast('7' as int), cast(2.9 as integer), cast(1 as real) || '', cast(1.0 as text)", "7,2,1.0,1.0"),
        ("select round(2.5), substr('abc', 2), 'ab' not glob 'a*', 2 not between 1 and 3", "3,bc,0,0"),
        ("select json_array('[[1]]' -> 0), json_array(json('[2]')), json_array('[3]')", "[[1]],[[2]],[\"[3]\"]"),
        ("select iif(0, 1), iif(0, 1, 1, 2, 3), min(3, 1, 2), nullif(1, 1), 1 not in (2)", "_,2,1,_,1"),
        ("select \"a \"\"b\"\"\" from d where rowid = 2", "6"),
        ("select id from e where true", "3"),
        ("select claims.total.value - total.value from claims.total", "0"),
        ("select id from d limit 4 / 2 offset 1", "2; 3"),
        ("select id from d limit 2, :two", "3"),
        ("select sum(id) over (order by id rows between 1 preceding and 0 following) from d", "1; 3; 5"),
        ("select median(id) over (order by id rows 1 preceding) from d", "1; 1.5; 2.5"),
        ("select lag(team, 1, 'none') over (order by id) = 'red' from d", "0; 1; 0"),
        ("select value as start from generate_series(1, 6 / 2) where start = 1", "1; 2; 3"),
        ("select column2 from (values (1, 'a'), (2, 'b')) where column1 = 2", "b"),
        ("select \"id:1\" from (select d.id, e.id + 1 as id from d join e using (id))", "2; 4"),
        ("select j.id from (d join e using (id)) j", "1; 3"),
        ("select d.id + 1 from d union select e.id from e order by d.id + 1 desc", "4; 3; 2; 1"),
        ("select id from d except select id as n from e order by n", "2"),
        ("select id + 1 as next from d where exists (select 1 from e where e.id = next)", "3"),
        ("with c as materialized (select id from d) select c.id from c cross join e on e.id = c.id", "1; 3"),
        ("with late as (select n from early), early(n) as (select 4) select n from late", "4"),
        ("with recursive n(i) as (select 1 union select i + 1 from n where i < 4) select sum(i) from n", "10"),
        ("with recursive n(i) as (select 1 union all select i + 1 from n) select i from n where i % 2 = 0 limit 2", "2; 4"),
    ]);
    let named = rows().run("select ID, id / 2, (id), d.team, 1 as \"x y\" from d").unwrap();
    assert_eq!(named.table.names, ["id", "id / 2", "(id)", "team", "x y"]);
}

#[test]
fn a_recursive_table_is_audited_for_what_later_rounds_hold() {
    let shifting = "with recursive n(i, a, b) as
        (select 1, 0, 0 union all select i + 1, b, null from n where i < 3)";
    rows().refuses("meets a missing value", &[&format!("{shifting} select sum(a) from n")]);
}

#[test]
fn mistakes_are_named() {
    for (cause, sql) in [
        ("no column `taem` Some(\"did you mean `team`?\")", "select taem from d"),
        ("not in every table", "select 1 from d join e using (team)"),
        ("ambiguous column name", "select id from d, e"),
        ("no table function `pragma_table_info`", "select * from pragma_table_info('d')"),
        ("no function `_add`", "select _add(1, 2)"),
        ("did you mean `avg`?", "select mean(id) from d"),
        ("takes 1 to 2 arguments, not 3", "select round(1, 2, 3)"),
        ("takes 2 or more arguments, not 1", "select coalesce(1)"),
        ("takes 1 argument, not 2", "select length(1, 2)"),
        ("takes 2 arguments, not 1", "select nullif(1)"),
        ("`log` with one argument", "select log(2)"),
        ("another result each time", "select random()"),
        ("the clock", "select date('now')"),
        ("cast to `integer`", "select cast(1 as blob)"),
        ("written `:name`", "select ?1"),
        ("read-only", "delete from d"),
        ("only one statement", "select 1; select 2"),
        ("different ways", "select id is null * 100 from d"),
        ("must have one column", "select (select * from d)"),
        ("not a column of the result", "select id from d union select id from e order by id + 1"),
    ] {
        rows().refuses(cause, &[sql]);
    }
    rows().refuses("two columns called `id`", &["select * from d, e"]);
}

/// Every chain of two operators, against SQLite's own grouping.
#[test]
fn operators_group_as_in_sqlite_or_are_refused() {
    const STEPS: &[&str] = &[
        "* 2",
        "+ 1",
        "|| 0",
        "& 2",
        "<< 1",
        "< 2",
        "= 0",
        "<> 1",
        "is 1",
        "is not 0",
        "is null",
        "is not null",
        "is true",
        "is not false",
        "is distinct from 1",
        "in (0, 2)",
        "between 0 and 1",
        "like 1",
        "not glob 0",
        "and 2",
        "or 0",
    ];
    let (sqlite, empty) = (rusqlite::Connection::open_in_memory().unwrap(), Default::default());
    let mut compared = 0;
    for (start, [first, second]) in ["2", "0", "not 1", "- 1"].into_iter().flat_map(|start| {
        STEPS.iter().flat_map(move |first| STEPS.iter().map(move |second| (start, [first, second])))
    }) {
        let sql = format!("{start} {first} {second}");
        let Some(ours) = super::agreement::as_claim(&sql, &empty, 0).ok() else { continue };
        let theirs: String =
            sqlite.query_one(&format!("select ({sql}) || ''"), [], |row| row.get(0)).unwrap();
        assert_eq!(ours, theirs, "{sql}");
        compared += 1;
    }
    assert!(compared > 1400, "{compared}");
}

#[test]
fn an_alias_in_a_subquery_is_never_taken_for_the_subquerys_own_columns() {
    let same_name = "select id + 1 as n from d where exists (select 1 from d where id = n)";
    let count =
        "select count(*) as n from d group by team having exists (select 1 from e where id = n)";
    rows().dropping().gives(&[(same_name, "2; 3"), (count, "1")]);
}

#[test]
fn a_named_join_in_brackets_has_its_shared_column_once() {
    let database = Database::new(&[("a", "id,x; 1,10; 2,20"), ("b", "id,y; 2,5; 3,6")]);
    database.gives(&[("select * from (a join b using (id)) as j", "2,20,5")]);
}

#[test]
fn a_hint_to_the_planner_changes_no_answer() {
    let database = Database::new(&[("a", "id,x; 1,10; 2,20"), ("b", "id,y; 2,5; 3,6")]);
    database.gives(&[
        ("with c as materialized (select x from a) select sum(x) from c", "30"),
        ("with c as not materialized (select x from a) select sum(x) from c", "30"),
        ("select x, y from a cross join b on a.id = b.id", "20,5"),
        ("select x, y from a cross join b using (id)", "20,5"),
    ]);
}

#[test]
fn a_function_is_held_to_the_edge_of_its_domain() {
    let database = Database::new(&[("d", "days,died; 1,1; 2,1; 3,0")]);
    database.refuses("no finite value", &["select t_cdf(1, 0)"]);
    database.refuses("no earlier than the start", &["select hazard(days, died, 2, 1) from d"]);
    // Nobody dies in a span of no length.
    database.gives(&[("select hazard(days, died, 1, 1) = 0 from d", "1")]);
}
