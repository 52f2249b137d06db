//! Values that SQLite would take from an arbitrary row.

use super::Database;

fn runs() -> Database {
    Database::new(&[(
        "d",
        "model,size,seed,score; a,1,1,10; a,1,2,20; b,7,1,70; b,7,2,40; B,_,3,5",
    )])
}

#[test]
fn an_ungrouped_column_must_have_one_value_in_its_group() {
    runs().refuses(
        "neither grouped nor aggregated",
        &[
            "select model, score from d group by model",
            "select * from d group by 1",
            "select model, count(*) from d",
            "select sum(score) / seed from d group by model",
            "select seed, min(score), max(score) from d group by model",
            "select model from d group by model having score > 15",
            "select model from d group by model order by score",
            "select rank() over (order by score) from d group by model",
            "select size from d group by lower(model)",
            "select (select count(*) from d e where e.score > d.score) from d group by model",
            "select model as seed from d group by seed",
        ],
    );
    runs().gives(&[
        ("select model, size, avg(score) from d group by model", "B,_,5; a,1,15; b,7,55"),
        ("select d.model, score > 30 from d group by model", "B,0; a,0; b,1"),
        ("select upper(model) || '!' as m, count(*) from d group by upper(model)", "A!,2; B!,3"),
        ("select seed % 2 as odd, count(*) as n from d group by odd having n > 2", "1,3"),
        ("select 2 as two, count(*) from d group by two order by +two", "2,5"),
        (
            "select model, seed, max(score), count(*) from d group by 1 order by MAX(score)",
            "B,3,5,1; a,2,20,2; b,1,70,2",
        ),
        ("select model, count(*) from d where size is 7", "b,2"),
        ("select model, score from d group by model having count(*) = 1", "B,5"),
        ("select sum(count(*)) over (order by model) from d group by model", "1; 3; 5"),
        // The row that `min` picks has no missing value, though another in its group does.
        ("select size > 1, min(-score) from d group by lower(model)", "0,-20; 1,-70"),
    ]);
    runs().refuses(
        "meets a missing value",
        &[
            "select size > 1, max(-score) from d group by lower(model)",
            "select seed > 1, count(*) from d where 0",
        ],
    );
}

#[test]
fn a_limit_on_distinct_rows_needs_one_sort_key_for_each() {
    runs().refuses(
        "that `distinct` merges",
        &["select distinct model from d order by score limit 1"],
    );
    runs().gives(&[
        ("select distinct model from d order by size nulls last limit 1", "a"),
        ("select distinct model from d order by model limit 1", "B"),
        ("select distinct model from d order by rowid", "a; b; B"),
        ("select model from d order by score desc limit 1", "b"),
    ]);
}

#[test]
fn a_subquery_that_stands_for_a_value_has_one_row() {
    runs().refuses(
        "several rows",
        &[
            "select (select score from d where model = 'a')",
            "select (select score from d order by score limit 2)",
            "select (select avg(score) from d group by model)",
            "select (select score from d e where e.model = d.model) from d",
            "select 1 from d join d e on e.score = (select score from d f where f.seed = d.seed)",
            "select 1 from d where (seed, score) = (select seed, score from d)",
            "select 1 from d limit (select seed from d)",
        ],
    );
    runs().gives(&[
        ("select (select score from d where seed = 3), (select max(score) from d)", "5,70"),
        ("select (select score from d order by score desc limit 1)", "70"),
        ("select (select score from d where 0)", "_"),
        ("select (select score from d e where e.seed = d.seed) from d where seed = 3", "5"),
        (
            "select model from d where (seed, score) = (select seed, score from d where seed = 3)",
            "B",
        ),
    ]);
}
