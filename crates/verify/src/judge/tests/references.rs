//! Figures by group, in stored results and in published tables.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::*;
use retally_base::column::Column;
use retally_base::table::Table;
use retally_base::value::Value;

fn letters(claim: &str) -> Case {
    Case::by(&[(text("a"), 1.0), (text("b/~{g}"), 2.0)], claim)
}

fn numbers(claim: &str) -> Case {
    Case::by(&[(Scalar::Integer(1), 10.0), (Scalar::Real(2.5), 20.0), (text("7"), 30.0)], claim)
}

/// The groups a/x, a/y and b/x, worth 1, 2 and 3.
fn nested(claim: &str) -> Case {
    let each = |(g, h, value)| group(vec![text(g), text(h)], estimate(Scalar::Integer(value)));
    let groups = [("a", "x", 1), ("a", "y", 2), ("b", "x", 3)].map(each);
    Case::on(groups.into(), &format!("by = ['g', 'h']\n{claim}"))
}

fn stored(input: &str, pointer: &str) -> String {
    format!("{{ input = '{input}', pointer = '{pointer}' }}")
}

fn reported(pointer: &str) -> String {
    format!("reported = {}", stored("r", pointer))
}

const BOARD: &str = "reported = { input = 'board', column = 'Score' }";

impl Case {
    fn storing(mut self, document: Json) -> Self {
        for input in ["r", "secret"] {
            self.references.documents.insert(input.into(), Ok(document.clone()));
        }
        self
    }

    /// An empty cell is missing.
    fn publishing(mut self, columns: &[(&str, &[&str])]) -> Self {
        let mut table = Table { rows: columns[0].1.len(), ..Table::default() };
        for (name, cells) in columns {
            let cell = |cell: &&str| match *cell {
                "" => Value::Null,
                text => Value::Text(text.to_owned().into()),
            };
            let column: Arc<Column> = Arc::new(cells.iter().map(cell).collect());
            table.names.push(name.to_string());
            table.printed.insert(name.to_string(), column.clone());
            table.columns.insert(name.to_string(), Ok(column));
        }
        self.references.published.insert("board".into(), Ok(Published { table, decimal: None }));
        self
    }
}

#[test]
fn a_reported_group_that_the_data_lacks_is_refuted_in_its_sorted_place() {
    let case = nested("reported = { b = { x = 3, z = 3 }, aa = { x = 'one' }, a = { y = 9 } }");
    assert_eq!(
        case.statuses(),
        "a/x computed, a/y refuted, aa/x refuted, b/x confirmed, b/z refuted"
    );
    let absent = &letters("reported = { c = 1 }").entries()[2];
    assert_eq!(absent.message, "c.toml:12: reported 1; the data has no such group");
}

#[test]
fn numeric_keys_match_by_value_and_text_keys_exactly() {
    let case = numbers("reported = { '1.0' = 10, '2.50' = 20, 7 = 30, '7.0' = 30, inf = 0 }");
    assert_eq!(case.statuses(), "1 confirmed, 2.5 confirmed, 7 refuted, 7 confirmed, inf refuted");
    assert_eq!(numbers("reported = { True = 10 }").entries()[0].status, Confirmed);
    assert_eq!(letters("reported = { '007' = 1 }").entries()[0].key, "007");
}

#[test]
fn a_group_given_twice_must_agree_both_times() {
    let case = numbers("reported = { 1 = 11, true = 10 }");
    let entry = &case.entries()[0];
    assert_eq!((entry.status, entry.checks.len()), (Refuted, 2));
}

#[test]
fn a_stored_number_string_boolean_or_pair_is_judged() {
    let document = json!({ "a/b": [0.125, "0.13", 0.13, false, 1], "ci": [1, 3], "~": 0.125 });
    let at = |pointer| Case::real(0.125, &reported(pointer)).storing(document.clone()).entry();
    let statuses =
        ["/a~1b/0", "/a~1b/1", "/a~1b/2", "/a~1b/3", "/a~1b/4", "/~0"].map(|p| at(p).status);
    assert_eq!(statuses, [Confirmed, Confirmed, Refuted, Refuted, Refuted, Confirmed]);
    let rounded =
        "r.json at /a~1b/2: reported 0.13, recomputed 0.125; it would hold as printed: give";
    assert!(at("/a~1b/2").message.starts_with(rounded));
    assert_eq!(at("/~0").checks[0].place.origin, Origin::Stored);

    let interval = |pointer| {
        let claim = format!("reported_interval = {}", stored("r", pointer));
        Case::within(bounds(1.0, 4.0), &claim).storing(document.clone()).entry()
    };
    assert_eq!(interval("/ci").message, "r.json at /ci/1: upper end reported 3, recomputed 4");
    assert_eq!(interval("/a~1b").message, "r.json at /a~1b: expected a pair, [low, high]");
    assert_eq!(interval("/~0").status, Error);
    assert_eq!(at("/ci").message, "r.json at /ci: expected one figure");
}

#[test]
fn a_stored_result_that_is_not_there_is_an_error() {
    let document = json!({ "mean": null, "all": { "a": 1 } });
    let at = |pointer| Case::real(1.0, &reported(pointer)).storing(document.clone()).entry();
    assert_eq!(["/mean", "/all", "/all/a/b", ""].map(|pointer| at(pointer).status), [Error; 4]);
    assert!(at("/maen").message.ends_with("nothing is stored under `maen`; did you mean `mean`?"));
    assert_eq!(Case::real(1.0, &reported("/a")).status(), Error);
    let mut absent = Case::real(1.0, &reported("/a"));
    absent.references.documents.insert("r".into(), Err(Halt::Skipped("absent".into())));
    assert_eq!(absent.status(), Skipped);
}

#[test]
fn a_pointer_names_groups_or_ends_at_an_object_of_them() {
    let flat = json!({ "m": { "a": 1, "b/~{g}": 3, "c": 3 }, "a_n": 1, "none": {} });
    let case = |pointer| letters(&reported(pointer)).storing(flat.clone());
    assert_eq!(case("/m/{G}").statuses(), "a confirmed, b/~{g} refuted");
    assert_eq!(case("/m/{g}").entries()[1].checks[0].place.to_string(), "r.json at /m/b~1~0{g}");
    assert_eq!(case("/m").statuses(), "a confirmed, b/~{g} refuted, c refuted");
    assert_eq!(case("/{g}_n").statuses(), "a confirmed, b/~{g} error");
    assert_eq!(
        case("/a_n").entries()[0].message,
        "r.json at /a_n: expected one entry for each `g`"
    );
    assert_eq!(case("/none").statuses(), "a error, b/~{g} error");

    let by_value = numbers(&reported("/{g}")).storing(json!({ "1.0": 10, "2.50": 20, "7.0": 30 }));
    assert_eq!(by_value.statuses(), "1 confirmed, 2.5 confirmed, 7 error");

    let deep = json!({ "a": { "x": 1, "y": 2 }, "b": { "x": 3, "z": 0 }, "x-a": 1, "y-a": 2 });
    let case = |claim: &str| nested(claim).storing(deep.clone()).statuses();
    assert_eq!(case(&reported("/{g}")), "a/x confirmed, a/y confirmed, b/x confirmed, b/z refuted");
    assert_eq!(case(&reported("/{h}-{g}")), "a/x confirmed, a/y confirmed, b/x error");
    let under = format!("reported = {{ b = {0}, c = {0} }}", stored("r", "/b/{h}"));
    assert_eq!(case(&under), "a/x computed, a/y computed, b/x confirmed, c error");
}

#[test]
fn a_private_cell_is_judged_and_never_shown() {
    let secret = |pointer| format!("reported = {}", stored("secret", pointer));
    let mut shared = Case::real(0.5, &reported("/score"));
    shared.references.private.insert("r".into());
    for case in [Case::real(0.5, &secret("/score")), shared] {
        let entry = case.storing(json!({ "score": -0.5 })).entry();
        let Check { text, difference, message, recomputed, .. } = entry.checks[0].clone();
        assert_eq!((entry.status, text, difference, message), (Refuted, None, None, None));
        assert_eq!(recomputed.as_deref(), Some("0.5"));
    }
    let lost = Case::real(0.5, &secret("/patient")).storing(json!({ "patients": 1 })).entry();
    assert!(lost.message.ends_with("nothing is stored under `patient`"));
}

#[test]
fn a_published_cell_is_judged_as_printed_and_cites_its_row() {
    let cells: &[&str] = &["1,000%", "20.4", "–", "5", "", "tbd"];
    let case =
        numbers(BOARD).publishing(&[("g", &["1", "2.5", "7", "9", "8", "6"]), ("score", cells)]);
    let entries = case.entries();
    let statuses: Vec<_> = entries.iter().map(|entry| (&*entry.key, entry.status)).collect();
    assert_eq!(statuses, [("1", Confirmed), ("2.5", Refuted), ("9", Refuted), ("7", Computed)]);
    assert_eq!(entries[1].message, "board.csv, row 2: reported 20.4, recomputed 20.0");

    let columns: &[(&str, &[&str])] =
        &[("g", &["a", "b"]), ("h", &["x", "x"]), ("score", &["1", "9"])];
    assert_eq!(
        nested(BOARD).publishing(columns).statuses(),
        "a/x confirmed, a/y computed, b/x refuted"
    );
    let under = nested("reported.a = { input = 'board', column = 'score' }").publishing(columns);
    assert_eq!(under.statuses(), "a/x confirmed, a/y computed, b/x computed");
}

#[test]
fn a_published_key_names_a_text_group_by_its_spelling_and_a_numeric_one_by_its_value() {
    let statuses = |groups: [Scalar; 2], printed, typed| {
        let [first, second] = groups;
        let mut case = Case::by(&[(first, 1.0), (second, 2.0)], BOARD)
            .publishing(&[("g", &[printed]), ("score", &["2"])]);
        let table = &mut case.references.published["board"].as_mut().unwrap().table;
        table.columns.insert("g".into(), Ok(Arc::new([typed].into_iter().collect())));
        case.statuses()
    };
    let versions = statuses([text("3.1"), text("3.10")], "3.10", Value::Real(3.1));
    assert_eq!(versions, "3.1 computed, 3.10 confirmed");
    let sizes = statuses([1, 1000].map(Scalar::Integer), "1,000", Value::Integer(1000));
    assert_eq!(sizes, "1 computed, 1000 confirmed");
}

#[test]
fn a_published_table_that_cannot_be_joined_is_an_error() {
    let message = |case: Case, columns| case.publishing(columns).entries().remove(0).message;
    for (case, columns, words) in [
        (
            Case::real(1.0, BOARD),
            &[("score", &["1", "1"][..])][..],
            "has 2 rows, and the claim has no `by`",
        ),
        (
            Case::real(1.0, BOARD),
            &[("scores", &["1"])],
            "no column `Score`; did you mean `scores`?",
        ),
        (Case::real(1.0, BOARD), &[("score", &["NA"])], "no figure for this claim"),
        (Case::real(1.0, BOARD), &[("score", &["1 ± 2"])], "this is not one figure"),
        (letters(BOARD), &[("score", &["1"])], "no column `g`"),
        (letters(BOARD), &[("g", &["a", ""]), ("score", &["1", "2"])], "row 2 has no group"),
    ] {
        let message = message(case, columns);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_published_columns_decimal_mark_is_a_comma_only_on_evidence() {
    // The values are 1 and 2, so `1,000` holds only with a decimal comma.
    for (second, read_with, status) in [
        ("2", None, Refuted),
        ("2,0", None, Confirmed),
        ("2", Some(','), Confirmed),
        ("2.0", Some(','), Refuted),
    ] {
        let mut case =
            letters(BOARD).publishing(&[("g", &["a", "c"]), ("score", &["1,000", second])]);
        case.references.published["board"].as_mut().unwrap().decimal = read_with;
        assert_eq!(case.entries()[0].status, status, "{second}");
    }
}
