//! Which files of a folder are read, and the columns that their paths give.

use super::{assert_says, folder, sample_bytes};

#[test]
fn hidden_files_are_read_only_if_they_are_spelled_out() {
    let members = [
        (".ipynb_checkpoints/a-checkpoint.csv", "v\n2\n"),
        ("__MACOSX/._a.csv", "\0"),
        ("_temporary/0/a.csv", "v\n3\n"),
        ("a.csv", "v\n1\n"),
        ("b/.c.csv", "v\n4\n"),
    ];
    let files = |glob: &str| folder(&members).with(|it| it.files = Some(glob.into()));
    assert_eq!(files("**/*.csv").column("v"), "1");
    assert_says(&files("**/*.csv").reading().notes[0], &["4 hidden or temporary files"]);
    assert_eq!(files(".ipynb_checkpoints/*").column("v"), "2");
    assert_eq!(files("b/.*").column("v"), "4");
    assert_says(&files("b/*").refusal(), &["no file", "spelled out"]);
}

#[test]
fn folders_named_for_a_value_give_a_column_unless_the_file_has_it() {
    let case = folder(&[
        ("arm=a%2Fb/seed=1/x=9.csv", "v\n1\n2\n"),
        ("arm=__HIVE_DEFAULT_PARTITION__/seed=2/p.csv", "v\n3\n"),
        ("arm=c/seed=3/p.csv", "v,seed\n4,30\n"),
    ]);
    assert_eq!(case.column("arm"), "'a/b' 'a/b' - 'c'");
    assert_eq!(case.column("seed"), "1 1 2 30");
    assert_eq!(case.read().unwrap().0.names, ["v", "arm", "seed", "_file", "_row"]);
}

#[test]
fn a_binary_file_is_read_again_with_the_text_files_beside_it() {
    let members =
        [("a.csv", b"zstd\n7\n008\n".into()), ("b.parquet", sample_bytes("codecs.parquet"))];
    assert_eq!(folder(&members).column("zstd"), "'7' '008' '1' '2'");
}

#[test]
fn a_stray_line_is_not_a_file_with_no_rows() {
    let with = |text| folder(&[("a.csv", "v\n1\n"), ("b.csv", text)]);
    assert_says(&with("../shared/b.csv").refusal(), &["runs/b.csv", "single line"]);
    assert_eq!(with("v\n").column("v"), "1");
}

#[test]
fn a_delta_table_has_only_the_files_that_its_log_keeps() {
    // The actions are those of the Delta Lake protocol, cut to the fields that matter here.
    let table = |version: u8, commit: &str| {
        let name = format!("t/_delta_log/{version:020}.json");
        folder(&[
            ("t/_delta_log/00000000000000000000.json", r#"{"add": {"path": "a.csv"}}"#),
            (&name, commit),
            ("t/a.csv", "v\n1\n"),
            ("t/b c.csv", "v\n2\n"),
            ("t/never-committed.csv", "v\n3\n"),
        ])
    };
    let replace = "{\"add\": {\"path\": \"b%20c.csv\"}}\n{\"remove\": {\"path\": \"a.csv\"}}\n";
    assert_eq!(table(1, replace).column("v"), "2");
    assert_eq!(table(1, r#"{"commitInfo": {}}"#).column("v"), "1");
    for (case, cause) in [
        (table(2, replace), "lacks some commits"),
        (table(1, &replace[..20]), "cut short"),
        (table(1, r#"{"add": {"path": "gone.csv"}}"#), "not there"),
        (table(1, r#"{"add": {"path": "a.csv", "deletionVector": {}}}"#), "single rows"),
    ] {
        assert_says(&case.refusal(), &["runs: its Delta log", cause]);
    }
}

#[test]
fn a_table_whose_log_is_not_read_is_refused() {
    for (log, kind) in
        [("metadata/v2.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")]
    {
        let case = folder(&[(log, r#"{"last-column-id": 1}"#), ("data/a.csv", "v\n1\n")]);
        assert_says(&case.with(|it| it.files = Some("**/*.csv".into())).refusal(), &[kind]);
    }
}
