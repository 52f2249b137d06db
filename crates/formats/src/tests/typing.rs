use super::{Case, assert_says, file};
use crate::ColumnType::{self, Integer, Real, Text};

/// A file whose column `v` has these cells, parted by `|`.
fn cells(cells: &str) -> Case {
    file("d.tsv", cells.split('|').fold("k\tv".to_owned(), |text, cell| text + "\nk\t" + cell))
}

fn typed(text: &str, kind: ColumnType) -> String {
    cells(text).with(|it| _ = it.types.insert("v".into(), kind)).column("v")
}

#[test]
fn a_column_takes_the_type_of_its_cells() {
    for (text, expected) in [
        ("1|-2|+3", "1 -2 3"),
        ("1|2.5|1e3|.5|inf", "1.0 2.5 1000.0 0.5 inf"),
        ("TRUE|false", "1 0"),
        ("1||NA|n/a|nan|NULL", "1 - - - - -"),
        ("NA|DE||null", "'NA' 'DE' - 'null'"),
        ("NA|", "- -"),
        ("1.50|007|12", "'1.50' '007' '12'"),
        ("1|a", "'1' 'a'"),
        ("9223372036854775807|9007199254740993", "9223372036854775807 9007199254740993"),
        (
            "18446744073709551616|18446744073709551617",
            "'18446744073709551616' '18446744073709551617'",
        ),
        ("1,234|1,234,567", "1234 1234567"),
        ("1,234|0,5", "1.234 0.5"),
        ("1.234|5.678", "1.234 5.678"),
        ("52%|1.1%|0", "0.52 0.011 0.0"),
        ("03/04/2026|31/01/2026|NA", "'2026-04-03' '2026-01-31' -"),
        ("3/4/2026|1/31/2026 9:30", "'2026-03-04' '2026-01-31T09:30:00'"),
    ] {
        assert_eq!(cells(text).column("v"), expected, "{text}");
    }
}

#[test]
fn a_doubtful_column_names_its_row_and_the_key_that_settles_it() {
    for (text, words) in [
        ("1|2|timeout|3|late", &["d.tsv, row 3", "`timeout`", "`missing`", "`types"][..]),
        ("5|1,234", &["row 2", "`1,234`", "`decimal`"]),
        ("1.5|2.5|3,5", &["row 3", "`decimal`"]),
        ("5%|6%|7", &["row 3", "`%`"]),
        ("0.5|9007199254740993", &["row 2", "exactly"]),
        ("01/01/2026|03/04/2026", &["row 2", "`dates`"]),
        ("1/31/26", &["row 1", "`dates`"]),
        ("31/01/2026|01/31/2026", &["row 2", "other way round"]),
        ("31/01/2026|30/01/2026|soon", &["row 3", "`soon`"]),
    ] {
        assert_says(&cells(text).column("v"), words);
        assert!(cells(text).column("k").starts_with("'k'"));
    }
}

#[test]
fn each_key_settles_what_it_should() {
    let decimal = |text, mark| cells(text).with(|it| it.decimal = Some(mark)).column("v");
    assert_eq!((decimal("1,234", '.'), decimal("1,234", ',')), ("1234".into(), "1.234".into()));
    assert_eq!(decimal("1.234|5", ','), "1234 5");
    let dates =
        |order: &str| cells("03/04/26").with(|it| it.dates = Some(order.into())).column("v");
    assert_eq!((dates("dmy"), dates("mdy")), ("'2026-04-03'".into(), "'2026-03-04'".into()));
    let missing =
        |text| cells(text).with(|it| it.missing = vec!["?".into(), "-999".into()]).column("v");
    assert_eq!(missing("1|?|-999.0"), "1.0 - -");
    assert_eq!(missing("a|?|-999"), "'a' - -");

    assert_eq!(typed("1.0|NA|03/04/2026", Text), "'1.0' 'NA' '03/04/2026'");
    assert_eq!(typed("007|2.0", Integer), "7 2");
    assert_eq!(typed("1|18446744073709551616", Real), "1.0 1.8446744073709552e19");
    assert_says(&typed("1|2.5", Integer), &["row 2", "`2.5`"]);
    assert_says(&typed("a|b|1", Real), &["row 1", "`a`"]);
}

#[test]
fn decimal_commas_in_one_column_speak_for_the_others() {
    let case = file("d.csv", "a;b;c\n0,5;1,234;1.234\n");
    assert_eq!(case.column("b"), "1.234");
    assert_says(&case.column("c"), &["ambiguous", "`decimal`"]);
}

#[test]
fn a_late_cell_changes_the_type_of_all_before_it() {
    let after_many = |last: &str| cells(&("1.50|".repeat(200) + last)).column("v");
    assert_eq!(after_many("007"), "'1.50' ".repeat(200) + "'007'");
    assert_eq!(cells(&("1|".repeat(200) + "0.5")).column("v"), "1.0 ".repeat(200) + "0.5");
    assert_eq!(cells(&("|".repeat(200) + "a")).column("v"), "- ".repeat(200) + "'a'");
    assert_says(&after_many("oops"), &["row 201"]);
}
