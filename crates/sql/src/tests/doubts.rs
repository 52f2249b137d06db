//! What a reader could not decide or could not read, as queries meet it.

use retally_base::doubts::{DoubtfulRows, FloatWidth};

use super::{Database, table};

fn sites(column: Option<&str>) -> Database {
    let mut d = table("site,n; A,10; B,20; Total,30");
    let column = column.map(String::from);
    d.doubts.rows.push(DoubtfulRows { rows: vec![2], column, message: "it's a total".into() });
    Database::of([("d", d), ("names", table("site,name; A,Aberdeen; B,Bath"))])
}

#[test]
fn a_doubtful_row_is_an_error_where_it_counts_among_others() {
    sites(None).refuses(
        "it's a total",
        &[
            "select sum(n) from d",
            "select site from d order by n desc limit 1",
            "select count(*) from d where n > 15",
            "select n / sum(n) over () from d",
            "select name from d left join names using (site)",
            "select name from names where 25 < (select max(n) from d)",
        ],
    );
    sites(None).gives(&[
        ("select sum(n) from d where site <> 'Total'", "30"),
        ("select sum(n) from d join names using (site)", "30"),
        ("select n / (select n from d where site = 'Total') > 0.5 from d where n < 30", "0; 1"),
    ]);
    sites(Some("n")).gives(&[("select count(site) from d", "3")]);
    sites(Some("n")).refuses("it's a total", &["select n + 1 from d where site = 'Total'"]);
}

#[test]
fn a_doubtful_row_that_is_only_copied_stays_doubtful() {
    let doubtful = |sites: Database, sql| {
        let table = sites.run(sql).unwrap().table;
        (table.names.len(), Vec::from_iter(table.doubts.rows.into_iter().map(|it| it.rows)))
    };
    assert_eq!(
        doubtful(sites(None), "select n * 2 from d where n > 15 order by n desc"),
        (1, vec![vec![0]])
    );
    assert_eq!(doubtful(sites(None), "select * from d where n < 30"), (2, vec![]));
    assert_eq!(doubtful(sites(Some("n")), "select * from d"), (2, vec![vec![2]]));
    assert_eq!(doubtful(sites(Some("n")), "select site from d"), (1, vec![]));
}

#[test]
fn a_narrow_float_is_not_the_literal_that_it_was_rounded_from() {
    // numpy.float32(0.1) is 0.10000000149011612.
    let mut narrow = table("rate,v; 0.10000000149011612,1; 0.5,2");
    narrow.doubts.narrow_floats.insert("rate".into(), FloatWidth::Float32);
    let rates = Database::of([("d", narrow), ("wide", table("rate; 0.1; 0.5"))]);
    rates.refuses(
        "write `float32(0.1)`",
        &[
            "select v from d where rate = 0.1",
            "select 0.1 < rate from d",
            "select v from d where rate in (0.5, 0.1)",
            "select v from d where rate between -1 and +0.1",
            "select min(rate) <= 0.1 from d",
            "select v from (select coalesce(rate, 0) as r, v from d) where r = 0.1",
        ],
    );
    rates.refuses(
        "a float32 key",
        &[
            "select v from d join wide using (rate)",
            "select v from d where rate in wide",
            "select rate from wide where rate in (select rate from d)",
        ],
    );
    rates.gives(&[
        ("select v from d where rate = float32(0.1)", "1"),
        ("select v from d where rate = 0.5 or rate < 0.1", "2"),
        ("select v from d where rate >= 0.1 and max(rate, 0.1) < 0.4", "1"),
        ("select v from d join wide on d.rate = float32(wide.rate)", "1; 2"),
        ("select v from d join wide using (rate) where wide.rate > 0.2", "2"),
    ]);
    let carried = rates.run("select rate as r, rate * 2 as twice from d").unwrap().table.doubts;
    assert_eq!(Vec::from_iter(carried.narrow_floats), [("r".to_string(), FloatWidth::Float32)]);
}

#[test]
fn merged_labels_are_numbers_but_no_labels() {
    let mut d = table("version,n; 3.1,1; 3.1,2");
    d.doubts.merged_labels.insert("version".into(), "3.1 and 3.10".into());
    let versions = Database::of([("d", d)]);
    versions.refuses(
        "3.1 and 3.10",
        &[
            "select sum(n) from d group by version",
            "select distinct version from d",
            "select count(distinct version) from d",
            "select overlap(version, n) from d",
            "select sum(n) over (partition by version) from d",
            "select n from d where version = 3.1",
            "select 1 from d a join d b using (version)",
            "select n from d where 3.1 in (select version from d)",
        ],
    );
    versions.gives(&[("select max(version), sum(version > 3) from d", "3.1,2")]);
    let carried = versions.run("select version as v from d").unwrap().table.doubts;
    assert_eq!(Vec::from_iter(carried.merged_labels.keys()), ["v"]);
}

#[test]
fn a_column_that_could_not_be_read_decides_nothing() {
    let mut d = table("id,seconds; 1,_; 2,_");
    d.columns.insert("seconds".into(), Err("row 2 has `timeout`".into()));
    let runs = Database::of([("d", d)]);
    runs.refuses(
        "timeout",
        &[
            "select id from d where seconds is null",
            "select id from (select * from d order by 2 limit 1)",
            "select id from (select * from d group by 2)",
            "select id from (select distinct * from d)",
            "select a.id from d a join d b using (seconds)",
        ],
    );
    runs.gives(&[("select id from (select * from d order by 1 desc)", "2; 1")]);
}
