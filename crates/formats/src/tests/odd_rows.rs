//! Rows that may be no data. Each sum here can be checked by hand.

use super::{Case, assert_says, file, folder, sample};
use crate::RowChoice::{Drop, Keep};
use crate::parallel::PIECE_BYTES;

/// A CSV file whose lines are parted by `|`, read for no column, as `count(*)` reads it.
fn counted(lines: &str) -> Case {
    file("d.csv", lines.replace('|', "\n")).using(&[])
}

fn whole(lines: &str) -> Case {
    file("d.csv", lines.replace('|', "\n"))
}

#[test]
fn rows_that_total_the_others_are_in_doubt_whichever_columns_are_used() {
    for (lines, rows) in [
        ("site,n|A,10|B,20|Total,30", &[3][..]),
        ("site,n|A,10|Total,10", &[2]),
        ("site,n,mean|All sites,30,1.5|A,10,1|B,20,2", &[1]),
        ("state,n|Texas,10|TOTAL:,30|Utah,20", &[2]),
        ("id,site,n|0,A,10|1,B,20|2,Sum,30", &[3]),
        ("year,n|2020,10|2021,20|2022,5|Total,35", &[4]),
        ("site;n|A;1.200|B;950|Total;2.150", &[3]),
        ("site,share|A,33.3|B,33.3|C,33.3|Total,100.0", &[4]),
        ("site,n,m|A,10,1|B,20,-2|C,30,4|Gesamt,60,3", &[4]),
        (",site,n|0,A,10|1,B,20|2,C,30|3,,60", &[4]),
        ("g,k,n|x,a,1|x,b,2|x Total,,3|y,a,5|y,b,7|y Total,,12|Grand Total,,15", &[3, 6, 7]),
        (
            "g,k,n|x,a,1|x,b,2|x,All,3|y,a,5|y,b,7|y,All,12|All,a,6|All,b,9|All,All,15",
            &[3, 6, 7, 8, 9],
        ),
        ("site,n|A,10|B,20|C,5|World,35|Source: made up,", &[4, 5]),
    ] {
        for case in [counted(lines), whole(lines)] {
            let (found, message) = case.doubts();
            assert_eq!(found, rows, "{lines}");
            assert_says(&message, &["d.csv, row ", "totals the other rows", "totals = \"drop\""]);
        }
    }
}

#[test]
fn a_row_that_only_looks_like_a_total_is_data() {
    for lines in [
        "company,n|Shell,10|BP,25|Total,31",
        "features,seed,n|all,1,100|all,2,100|few,1,100|few,2,100",
        "id,layers|1,one|2,two|3,all",
        "k,n|a,1|b,2|c,3",
        "k,n|a,0|b,1|c,0|d,0|e,1",
        "k,n|a,0|b,0|c,0|all,0",
        "k,n,m|a,1,5|b,2,5|c,4,5|d,7,5",
        "k,v|a,0.1|b,0.2|c,0.4|d,0.8",
        "id,x|1,1|2,2|3,6|4,9",
    ] {
        assert_eq!(
            (counted(lines).doubts().0, whole(lines).doubts().0),
            (vec![], vec![]),
            "{lines}"
        );
    }
}

#[test]
fn a_total_is_found_in_a_file_of_many_pieces() {
    let rows = format!("{},2\n", "k".repeat(PIECE_BYTES / 30)).repeat(40);
    for (text, row) in [(format!("{rows}Total,160\n{rows}"), 41), (format!("{rows}{rows},160"), 81)]
    {
        assert_eq!(file("d.tsv", format!("site,n\n{text}").replace(',', "\t")).doubts().0, [row]);
    }
}

#[test]
fn json_and_parquet_have_totals_too() {
    let keyed = r#"{"a": {"n": 4}, "b": {"n": 5}, "total": {"n": 9}}"#;
    assert_eq!(file("d.json", keyed).using(&[]).doubts().0, [3]);
    assert_eq!(sample("margins.parquet").using(&["x"]).doubts().0, [3]);
    assert_eq!(sample("margins.parquet").with(|it| it.totals = Some(Drop)).column("x"), "1 2");
}

#[test]
fn a_label_harms_no_column_of_numbers_and_totals_drops_or_keeps_its_row() {
    let case = || whole("site,year,n|A,2020,10|site,year,n|B,2021,20|All,Total,30");
    assert_eq!(case().table(), "site: 'A' 'site' 'B' 'All'; year: 2020 - 2021 -; n: 10 - 20 30");
    assert_says(&case().doubts().1, &["row 2: it repeats the header", "row 4: it totals"]);
    let dropped = case().with(|it| it.totals = Some(Drop));
    assert_eq!(dropped.table(), "site: 'A' 'B'; year: 2020 2021; n: 10 20");
    assert_eq!((dropped.column("_row"), dropped.doubts().0), ("1 2".into(), vec![]));
    let kept = case().with(|it| it.totals = Some(Keep));
    assert_eq!((kept.reading().rows, kept.doubts().0), (4, vec![]));
}

#[test]
fn a_header_is_recognized_when_it_comes_again() {
    for lines in ["a,b|x,y|a,b|p,q", "\"a\",\"b\"|x,1|\u{feff}\"a\",\"b\"|p,2", ",v|0,5|,V|0,6"] {
        assert_eq!(counted(lines).doubts().0, [2], "{lines}");
    }
    let numbered = counted("0,1|5,6|0,1").with(|it| it.header_row = Some(1));
    assert_eq!(numbered.doubts().0, [0; 0]);
}

#[test]
fn each_file_of_a_folder_has_its_own_total() {
    let case = folder(&[("a.csv", "k,n\nx,1\ny,5\n"), ("b.csv", "k,n\nx,2\ny,7\nAll,9\n")]);
    assert_eq!(case.doubts().0, [5]);
    assert_says(&case.doubts().1, &["runs/b.csv, row 3"]);
}

#[test]
fn more_headings_under_the_header_are_in_doubt_until_skipped() {
    let data = "r1,1,24|r2,0,26|r3,1,30";
    for (headings, count) in [
        (
            r#"Id,Done,Hours?|"{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}""#,
            2,
        ),
        ("Response ID,Finished,How long did you sleep?", 1),
        (",,(h)", 1),
        (",-,-", 1),
    ] {
        let case =
            |skip| whole(&format!("id,done,q1|{headings}|{data}")).with(|it| it.skip_rows = skip);
        assert_eq!(case(None).doubts().0, Vec::from_iter(1..=count as u32));
        assert_says(&case(None).doubts().1, &[&format!("`skip_rows = {count}`")]);
        assert_eq!(case(Some(count)).table(), "id: 'r1' 'r2' 'r3'; done: 1 0 1; q1: 24 26 30");
        assert_eq!((case(Some(count)).doubts().0, case(Some(0)).doubts().0), (vec![], vec![]));
    }
    assert_eq!(counted(&format!("id,done,q1|r0,timeout,timeout|{data}")).doubts().0, [0; 0]);
    assert_eq!(whole("a,b||ragged|1,2").with(|it| it.skip_rows = Some(2)).table(), "a: 1; b: 2");
}
