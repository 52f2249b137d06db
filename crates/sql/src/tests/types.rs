//! Text against numbers, and text that spells numbers.

use super::Database;

fn splits() -> Database {
    Database::new(&[
        ("train", "id,x; 9,1; 10,2; 11,3"),
        ("test", "id,score,name; '9','9.5',ash; '10','31.2',birch; '12','4.0',cedar"),
        ("mixed", "k; 9; '9'"),
        ("empty", "id; _"),
    ])
}

#[test]
fn text_is_never_compared_with_a_number() {
    for splits in [splits(), splits().dropping()] {
        splits.refuses("text is compared with a number", &[
            "select id from test where score > 5",
            "select sum(score > -1) from test",
            "select x from train where id = '9'",
            "select x from train where id is not '9'",
            "select x from train where id in (9, '10')",
            "select x from train where id between 1 and '9'",
            "select x from train where :two < '9'",
            "select case id when '9' then 1 end from train",
            "select nullif(id, '9') from train",
            "select max(id, x, '9') from train",
            "select x from train join test using (id)",
            "select x from train natural join test",
            "select x from train left join test on train.id = test.id",
            "select x from train, test where train.id = test.id",
            "select x from train join test on train.id < test.id",
            "select x from train join (select id as k from test) on k = id",
            "select x from train join json_each('[\"9\"]') on value = train.id",
            "select x from train where id in (select id from test)",
            "select x from train where id not in mixed",
            "select x from train where (id, x) in (select id, 1 from test)",
            "select x from train where (x, id) = (select 1, id from test limit 1)",
            "select (x, id) > (1, '9') from train",
            "select x from train where not exists (select 1 from test where test.id = train.id)",
            "select id from train intersect select id from test",
            "select id from train except select id from test",
            "select id from train union select id from test",
            "select id from train union all select name from test order by 1",
            "select distinct k from mixed",
            "select count(*) from mixed group by k",
            "select count(distinct k) from mixed",
            "select count(*) over (partition by k) from mixed",
            "select max(k) from mixed",
            "with recursive n(i) as (select 1 union all select 'x' from n where i = 1) select 1 from n",
        ]);
    }
    splits().gives(&[
        ("select x from train join test on train.id = cast(test.id as integer)", "1; 2"),
        ("select x from train where cast(id as text) in (select id from test)", "1; 2"),
        ("select x from train join json_each('[9, 11]') on value = train.id", "1; 3"),
        ("select x from train join mixed on k = id where typeof(k) = 'integer'", "1"),
        ("select typeof(k) = 'text' and k = '9' from mixed", "0; 1"),
        ("select x from train left join empty using (id)", "1; 2; 3"),
        ("select id from train where x = 1 union select 'all'", "9; all"),
        ("select '{\"a\": 3}' ->> 'a' > 2", "1"),
    ]);
}

#[test]
fn text_that_spells_numbers_is_not_ordered_by_its_spelling() {
    splits().refuses(
        "text that spells numbers",
        &[
            "select name from test order by score desc limit 1",
            "select * from test order by 2",
            "select substr(score, 1) as s from test order by s",
            "select max(score) from test",
            "select min(score) filter (where name <> 'cedar') over () from test",
            "select rank() over (order by score) from test",
            "select group_concat(name order by score) from test",
            "select name from test where score > '10'",
            "select max(score, '10') from test",
            "select score from test union all select '1' order by score",
        ],
    );
    splits().gives(&[
        ("select name from test order by cast(score as real) desc limit 1", "birch"),
        ("select name from test order by cast(score as text) desc limit 1", "ash"),
        (
            "select name from (select name, cast(score as text) s from test) order by s limit 1",
            "birch",
        ),
        ("select score from test order by 1 collate binary limit 1", "31.2"),
        ("select name from test where cast(score as text) > '5'", "ash"),
        ("select name from test where name <> 'birch' order by score", "cedar; ash"),
        ("select max(score) filter (where name <> 'birch') from test", "9.5"),
        ("select max(score) filter (where name <> 'birch') over () from test limit 1", "9.5"),
        ("select name from test where id = '10'", "birch"),
    ]);
}

#[test]
fn vectors_are_equal_or_not_and_have_no_order() {
    splits().refuses(
        "vectors have no order",
        &[
            "select x from train order by vector(x)",
            "select max(vector(x)) from train",
            "select vector(x) < vector(2) from train",
        ],
    );
    splits().refuses("a vector is compared with", &["select x from train where vector(x) = 1"]);
    splits().gives(&[
        ("select x from train where vector(x, 0) = vector(2, -0.0)", "2"),
        ("select distinct vector(x > 1, 2) from train", "[0.0, 2.0]; [1.0, 2.0]"),
        ("select sum(value) from json_each(vector(1, 2.5))", "3.5"),
    ]);
}

#[test]
fn text_is_never_read_as_a_number() {
    splits().refuses(
        "text is used as a number",
        &[
            "select name + 1 from test",
            "select -name from test",
            "select -'1'",
            "select ~name from test",
            "select name & 1 from test",
            "select sum(name) from test",
            "select round(name) from test",
            "select 1 from test where name",
            "select 1 from test where name || 'x'",
            "select 1 from test where case when 1 then name end",
            "select 1 from train join test on name",
            "select not name from test",
            "select name is true from test",
            "select iif(name, 1, 0) from test",
        ],
    );
    splits().refuses("is not a number is cast", &["select cast(name as real) from test"]);
    splits().refuses(
        "whole numbers, and a step above 0",
        &["select * from generate_series(1.5, 3)", "select * from generate_series(3, 1, -1)"],
    );
}
