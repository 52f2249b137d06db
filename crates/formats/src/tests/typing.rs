use super::{Case, assert_says, file};
use crate::ColumnType::{self, Integer, Real, Text};
use crate::parallel::PIECE_BYTES;

/// A file whose column `v` has these cells, parted by `|`.
fn cells(cells: &str) -> Case {
    file("d.tsv", cells.split('|').fold("id\tv".to_owned(), |text, cell| text + "\nk\t" + cell))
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
        assert!(cells(text).column("id").starts_with("'k'"));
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
fn a_point_may_part_thousands_where_commas_may_be_decimal_marks() {
    for text in ["k;v\na;1.200\nb;950\n", "k\tv\n0,5\t1.200\n0,7\t950\n"] {
        assert_says(&file("d.csv", text).column("v"), &["`1.200`", "`decimal`"]);
        assert_eq!(file("d.csv", text).with(|it| it.decimal = Some(',')).column("v"), "1200 950");
    }
    assert_eq!(file("d.csv", "k;v\n0.5;1.200\n2;950\n").column("v"), "1.2 950.0");
    assert_eq!(file("d.csv", "k,v\na,1.200\nb,950\n").column("v"), "1.2 950.0");
}

#[test]
fn a_late_cell_changes_the_type_of_all_before_it() {
    // Each row fills an eighth of a piece, so the last cell is parsed apart from the first.
    let after_many = |cell: &str, last: &str| {
        let rows = format!("{}\t{cell}\n", "k".repeat(PIECE_BYTES / 8)).repeat(10);
        file("d.tsv", format!("id\tv\n{rows}k\t{last}")).using(&["v"]).column("v")
    };
    assert_eq!(after_many("1.50", "007"), "'1.50' ".repeat(10) + "'007'");
    assert_eq!(after_many("1", "0.5"), "1.0 ".repeat(10) + "0.5");
    assert_eq!(after_many("", "a"), "- ".repeat(10) + "'a'");
    assert_says(&after_many("1.50", "oops"), &["row 11"]);
}

#[test]
fn a_hash_that_would_overflow_is_text() {
    assert_eq!(cells("52e9104|81e7730").column("v"), "'52e9104' '81e7730'");
    assert_says(&cells("1|2|52e9104").column("v"), &["row 3", "`types"]);
}

#[test]
fn two_labels_that_are_one_number_are_in_doubt_until_typed() {
    let merged = |case: Case| case.read().unwrap().0.doubts.merged_labels.remove("v");
    for text in ["3.9|3.1|3.10", "2|3,10|3,1", "1.5|2.50|2.500"] {
        assert_says(&merged(cells(text)).unwrap(), &["row 3", "types = { v = \"text\" }"]);
    }
    assert_eq!(cells("3.9|3.1|3.10").column("v"), "3.9 3.1 3.1");
    for text in ["1|1.0|1.00|0.5", "3.10|3.25|3.10", "3.1|3.20", "0.5|5e-1|1e-10"] {
        assert_eq!(merged(cells(text)), None, "{text}");
    }
    assert_eq!(merged(cells("3.1|3.10").with(|it| _ = it.types.insert("v".into(), Real))), None);
}

#[test]
fn two_unicode_forms_of_one_label_become_one_and_a_single_form_keeps_its_bytes() {
    let text = "cafe\u{301}|caf\u{e9}|nai\u{308}ve";
    assert_eq!(cells(text).column("v"), "'caf\u{e9}' 'caf\u{e9}' 'nai\u{308}ve'");
}

#[test]
fn a_bare_na_among_quoted_text_is_in_doubt() {
    let case = || cells("\"a\"|NA|\"NA\"");
    let doubt = case().read().unwrap().0.doubts.rows.remove(0);
    assert_eq!((doubt.rows, doubt.column.as_deref()), (vec![1], Some("v")));
    assert_says(&doubt.message, &["row 2", "missing = [\"NA\"]"]);
    assert_eq!(case().with(|it| it.missing = vec!["NA".into()]).doubts().0, [0; 0]);
    assert_eq!(case().with(|it| _ = it.types.insert("v".into(), Text)).doubts().0, [0; 0]);
    assert_eq!(cells("EU|NA").doubts().0, [0; 0]);
}
