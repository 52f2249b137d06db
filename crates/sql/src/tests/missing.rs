//! Missing values, and results that do not exist.

use super::Database;

const MISSING: &str = "meets a missing value";

fn runs() -> Database {
    Database::new(&[
        ("d", "id,team,score,weight; 1,red,2,1; 2,blue,_,0; 3,red,6,2; 4,blue,4,1"),
        ("keys", "id,label; 1,a; _,b; 3,c"),
        ("few", "id,size; 1,10; 4,40"),
    ])
}

#[test]
fn a_missing_value_decides_nothing_in_silence() {
    runs().refuses(MISSING, &[
        "select avg(score) from d",
        "select total(score + 1) from d",
        "select team, max(score) from d group by team",
        "select median(score) from d",
        "select group_concat(score) from d",
        "select group_concat(id order by score) from d",
        "select sum(case when team = 'red' then id end) from d",
        "select count(*) filter (where score > 3) from d",
        "select sum(score) over (partition by team) from d",
        "select case when score is null then 0 else avg(score) over () end from d",
        "select score > 3 from d",
        "select not score from d",
        "select (score > 3) + 1 from d",
        "select case when score > 3 then 1 else 0 end from d",
        "select case when id = 1 then 0 when score then 1 end from d",
        "select case when id = 2 then score = 1 else 0 end from d",
        "select case when id = 1 then 0 else score = 1 end from d",
        "select case score when 2 then 1 else 0 end from d",
        "select case 2 when score then 1 else 0 end from d",
        "select iif(score between 1 and 3, 1, 0) from d",
        "select id from d where score <> 2",
        "select id from d where score",
        "select id from d where score like '2%'",
        "select id from d where id > 0 and (score > 3 or id = 1)",
        "select id from d where score in (2, 6)",
        "select id from d where id not in (select id from keys)",
        "select id from d where id not in (1, null)",
        "select id from d where (id, team) not in (select id, team from keys, (select 'blue' team))",
        "select id, score * 2 as twice from d where twice > 5",
        "select id from d order by score limit 1",
        "select id, score from d order by 2 desc",
        "select rank() over (order by score) from d",
        "select rank() over w from d window w as (order by score)",
        "select score from d union all select 1 order by score",
        "select count(*) from d group by score > 3",
        "select team from d group by team having avg(score) > 1",
        "select id from d group by id having stddev(weight) > 1",
        "select * from (select id from d where score > 3)",
        "with high as (select id from d where score > 3) select count(*) from high",
        "select id from few where exists (select 1 from d where d.score > few.id)",
        "select (select sum(score) from d where d.id > few.id) from few",
        "select id - lag(id) over (order by id) > 0 from d",
        "select d.id from d left join few using (id) where size > 10",
        "select sum(size) from d left join few on few.id = d.id",
        "select avg(weight) from few right join d using (id) order by sum(size)",
        "select sum(size) from few full join d using (id)",
        "select few.id from few left join d on d.id = 2 * few.id and d.score > 1",
        "select value from d, json_each(iif(score > 3, '[1]', '[2]'))",
        "values (1), (null = 1)",
    ]);
}

#[test]
fn an_inner_join_needs_its_keys() {
    runs().refuses(
        MISSING,
        &[
            "select label from d join keys using (id)",
            "select label from keys natural join d",
            "select label from d, keys where d.id = keys.id",
            "select label from d join keys on (d.id, 1) = (keys.id + 0, 1)",
            "select label from few left join (d join keys using (id)) using (id)",
            "select id from d where not exists (select 1 from keys where keys.id = d.id)",
            "select id from keys where exists (select 1 from d where keys.id = d.id)",
            "select d.id from d left join few using (id) join few other on other.size = few.size",
            "select label from d join keys using (id) right join few using (id)",
        ],
    );
    runs().gives(&[
        ("select label from d join keys using (id) where id is not null", "a; c"),
        ("select label from keys join d on d.id = keys.id and label <> 'b'", "a; c"),
        ("select label from d join keys on d.id is keys.id", "a; c"),
        ("select label, team from keys left join d using (id)", "a,red; b,_; c,red"),
        ("select id, label from few left join keys using (id)", "1,a; 4,_"),
        ("select count(*) from keys full join few using (id)", "4"),
        ("select id from few where exists (select 1 from keys k where k.id = few.id and k.id is not null)", "1"),
    ]);
}

#[test]
fn a_missing_value_that_is_provided_for_is_no_fault() {
    runs().gives(&[
        ("select score + 1, -score, score || 'x' from d where id = 2", "_,_,_"),
        ("select count(score), count(distinct score), count(score > 3), count(*) from d", "3,3,3,4"),
        ("select sum(coalesce(score, 8)), sum(ifnull(score > 3, 1)) from d", "20,3"),
        ("select sum(score is null), sum(score is 2), sum(score is not 2) from d", "1,1,3"),
        ("select sum(score is distinct from 2), sum(score is not distinct from null) from d", "3,1"),
        ("select sum((score > 3) is true), sum(score is not true), sum(score is false) from d", "2,1,0"),
        ("select sum(score is not false) from d", "4"),
        ("select avg(score) from d where score is not null", "4"),
        ("select avg(score) filter (where team = 'red') from d", "4"),
        ("select id from d where score > 3 and id <> 2", "3; 4"),
        ("select id from d where score is null or score > 5", "2; 3"),
        ("select id from d where score > 5 or id = 2", "2; 3"),
        ("select case when score is null then 0 when score > 3 then 2 else 1 end from d", "1; 0; 2; 2"),
        ("select coalesce(id, (score > 3) + 1) from d", "1; 2; 3; 4"),
        ("select avg(score) from d group by team having team = 'red'", "4"),
        ("select id from (select * from d where score is not null) where score > 3", "3; 4"),
        ("select d.id from d join few using (id) where score > 3", "4"),
        ("select few.id, team from few left join d on d.id = 2 * few.id and score > 1 where size > 10", "4,_"),
        ("select id from d where id in (select id from keys) and id in (1, 3)", "1; 3"),
        ("select (select size from few where few.id = d.id) from d", "10; _; _; 40"),
        ("select avg(id), stddev(id) from d where id > 9", "_,_"),
        ("select id from d order by score desc nulls first", "2; 3; 4; 1"),
        ("select id from d order by score is null, score", "1; 4; 3; 2"),
        ("select score, count(*) from d where id < 3 group by score", "_,1; 2,1"),
        ("select json_group_array(score) from d", "[2,null,6,4]"),
    ]);
}

#[test]
fn dropping_follows_sql_and_sorts_missing_values_last() {
    let runs = runs().dropping();
    runs.gives(&[
        ("select avg(score), median(score) from d", "4,4"),
        ("select id from d where score <> 2", "3; 4"),
        ("select id from d where id not in (select id from keys)", ""),
        ("select case when score > 3 then 1 else 0 end from d", "0; 0; 1; 1"),
        ("select label from d join keys using (id)", "a; c"),
        ("select id from d order by score", "1; 4; 3; 2"),
        ("select id from d order by score desc", "3; 4; 1; 2"),
        ("select id from d order by score nulls first", "2; 1; 4; 3"),
        ("select rank() over (order by score) from d order by id", "1; 4; 3; 2"),
        ("select group_concat(id, '' order by score) from d", "1432"),
        ("select score from d union select 3 order by 1", "2; 3; 4; 6; _"),
    ]);
    let notes =
        runs.run("select avg(score), stddev(id) filter (where id = 1) from d").unwrap().notes;
    assert_eq!(
        notes,
        ["aggregates passed over 1 missing value", "1 aggregate had no value, and became missing"]
    );
}

#[test]
fn a_message_names_the_expression_its_row_and_the_way_on() {
    let message = runs().rows("select size from few, d x where x.score > size").unwrap_err();
    assert_eq!(
        message,
        "in the query, at `x.score > size` in row 2 of `d`, it meets a missing value; leave such \
         rows out with `is not null`, fill them in with `coalesce`, or add `missing = \"drop\"` to \
         the table"
    );
    let long = format!("select 1 from d where score{} > 0", " + 1".repeat(30));
    runs().refuses(" + 1 + …` in row 2", &[&long]);
}

#[test]
fn a_result_that_does_not_exist_needs_a_guard() {
    for runs in [runs(), runs().dropping()] {
        runs.refuses(
            "at `id / weight` in row 2 of `d`, division by zero",
            &[
                "select id / weight from d",
                "select count(id / weight) from d",
                "select coalesce(id / weight, 0) from d",
                "select id from d where id / weight > 1",
                "select id from d where coalesce(id / weight, 0) > 1",
                "select id / weight > 1 and weight <> 0 from d",
                "select id = 2 and id / weight > 1 from d",
                "select id <> 2 or id / weight > 1 from d",
                "select size from d join (select size from few) on size = id / weight",
            ],
        );
        runs.refuses("division by zero", &["select 5 % 0", "select sum(id) / min(weight) from d"]);
        runs.refuses(
            "at `ln(weight)` in row 2 of `d`, it has no finite value",
            &["select avg(ln(weight)) from d"],
        );
        runs.gives(&[
            ("select id / weight from d where weight <> 0", "1; 1.5; 4"),
            ("select id / nullif(weight, 0) from d", "1; _; 1.5; 4"),
            ("select id from d where id / weight > 1 and weight <> 0", "3; 4"),
            ("select weight <> 0 and id / weight > 1 from d", "0; 0; 1; 1"),
            ("select weight = 0 or id / weight > 1 from d", "0; 1; 1; 1"),
            ("select sum(ln(weight)) filter (where weight = 1) from d", "0"),
            ("select d.id from d join few using (id) where d.id / weight > 1", "4"),
            ("select q from (select 4 / weight as q, id from d where weight) where q > 2", "4; 4"),
        ]);
    }
}
