use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{assert_says, file};

const CLEAN: &str = "city: 'Köln' 'Bern'; score: 1234.5 7.0";

#[test]
fn a_file_as_people_save_it_gives_the_clean_table() {
    for text in [
        "city,score\nKöln,1234.5\nBern,7",
        "\u{feff}city,score\r\nKöln,1234.5\r\nBern,7\r\n",
        "city,score\rKöln,1234.5\rBern,7\r",
        "city\tscore\nKöln\t1234.5\nBern\t7\n",
        "city|score\nKöln|1234.5\nBern|7\n",
        "city;score\nKöln;1.234,5\nBern;7,0\n",
        "sep=;\ncity;score\nKöln;1 234,5\nBern;7\n",
        "\"city\", \"score\"\n\"Köln\", \"1,234.5\"\n\"Bern\" , 7\n\"\",\"\"\n",
        " city , score ,\n Köln ,1234.5,\n\n  \nBern,7,\n,,\n",
        "Scores,\n,\ncity,score\nKöln,1234.5\nBern,7\n",
        "Scores, by city\ncity;score\nKöln;1234,5\nBern;7,0\n",
        "# exported: Monday, 9:00\n# by: hand\ncity,score\nKöln,1234.5\nBern,7\n",
        "# made on Monday\n# city score\nKöln 1234.5\nBern 7\n",
        "  city   score \n  Köln  1234.5\n  Bern       7 \n",
    ] {
        assert_eq!(file("d.txt", text).table(), CLEAN, "{text}");
    }
}

#[test]
fn options_override_what_would_be_detected() {
    let names = || Some(vec!["city".to_owned(), "score".to_owned()]);
    let utf16 = "\u{feff}city\tscore\nKöln\t1234.5\nBern\t7".encode_utf16();
    for case in [
        file("d.csv", "Köln;1234,5\nBern;7\n").with(|it| it.columns = names()),
        file("d.csv", "a,b\nKöln,1234.5\nBern,7")
            .with(|it| (it.columns, it.header_row) = (names(), Some(1))),
        file("d.csv", "a,b\n\ncity,score\nKöln,1234.5\nBern,7").with(|it| it.header_row = Some(3)),
        file("d.csv", "cityÖscore\nKölnÖ1234.5\nBernÖ7").with(|it| it.delimiter = Some('Ö')),
        file("d.csv", b"city,score\nK\xf6ln,1234.5\nBern,7")
            .with(|it| it.encoding = Some("latin1".into())),
        file("d.csv", utf16.flat_map(u16::to_be_bytes).collect::<Vec<_>>()),
    ] {
        assert_eq!(case.table(), CLEAN);
    }
}

#[test]
fn a_delimiter_inside_cells_is_not_taken_for_the_files() {
    assert_eq!(file("d.csv", "id,tags\n1,a;b\n2,c;d\n").table(), "id: 1 2; tags: 'a;b' 'c;d'");
    assert_eq!(file("d.tsv", "text\na, b\nc, d\n").table(), "text: 'a, b' 'c, d'");
    assert_eq!(file("d.txt", "the name\nan owl\n").table(), "the name: 'an owl'");
}

#[test]
fn one_column_keeps_a_quoted_empty_cell_and_never_guesses_at_a_comma() {
    assert_eq!(file("d.csv", "v\n1\n\"\"\n\n2\n").table(), "v: 1 - 2");
    assert_says(&file("d.csv", "v\n1,5\n2,5\n").refusal(), &["ragged", "decimal"]);
    assert_eq!(
        file("d.csv", "v\n1,5\n2,5\n").with(|it| it.decimal = Some(',')).table(),
        "v: 1.5 2.5"
    );
}

#[test]
fn a_broken_file_is_refused_at_its_first_flaw() {
    let long = format!("v,w\n\n{}3\n{}1,2,3\n", "1,2\n".repeat(500), "1,2\n".repeat(500));
    for (text, words) in [
        (&*long, &["d.csv, row 501 (line 503)", "1 cell,"][..]),
        ("v,w\n1,2,3\n4,5,6\n", &["row 1 ", "ragged"]),
        ("v,w\n1,\"a\n3,b\n", &["row 1 ", "never closes", "quoting = false"]),
        ("v,w\n1,\"a\n3,\"b\"\n", &["row 1 ", "unclosed"]),
        ("\"v,w\n1,2\n", &["line 1", "never closes"]),
        ("v, V\n1,2\n", &["same name `V`"]),
        ("1,2\n3,4\n", &["`columns", "header_row"]),
        ("\n\n", &["empty"]),
    ] {
        assert_says(&file("d.csv", text).refusal(), words);
    }
}

#[test]
fn the_reading_tells_what_was_detected_and_what_deserves_a_look() {
    let reading = file("d.csv", "Title\n\nk;v\n\"a\nb\";1,5\nTotal;1,5\n").reading();
    assert_eq!(
        (reading.delimiter, reading.decimal, reading.header_row),
        (Some(';'), Some(','), Some(3))
    );
    assert_eq!((&*reading.columns["k"], &*reading.columns["v"]), ("text", "real"));
    assert_says(
        &reading.notes.join("\n"),
        &["1 row above", "sum of the others", "1 quoted cell spans"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Pieces are 48 bytes here, so many cuts fall inside quotes.
    #[test]
    fn quoted_cells_read_back(
        rows in prop::collection::vec((any::<i64>(), "[é1\"][a1,;\"\n\r ]{0,60}x|[1-9]"), 1..20),
    ) {
        // RFC 4180: a cell in quotes, with each of its own quotes doubled.
        let line = |(n, t): &(i64, String)| format!("{n},\"{}\"\n", t.replace('"', "\"\""));
        let case = file("d.csv", format!("n,t\n0,x\n{}", rows.iter().map(line).collect::<String>()))
            .with(|it| _ = it.types.insert("t".into(), crate::ColumnType::Text));
        let numbers: String = rows.iter().map(|(n, _)| format!(" {n}")).collect();
        let texts: String = rows.iter().map(|(_, t)| format!(" '{t}'")).collect();
        prop_assert_eq!(case.table(), format!("n: 0{numbers}; t: 'x'{texts}"));
    }

    #[test]
    fn any_text_gives_a_table_or_a_message_that_names_the_file(text in "[aé1.,;\t\"\n\r #%/-]{0,120}") {
        match file("d.txt", text).read() {
            Ok((table, _)) => {
                prop_assert!(table.columns.values().flatten().all(|it| it.len() == table.rows));
            }
            Err(error) => prop_assert!(error.message.starts_with("d.txt")),
        }
    }
}
