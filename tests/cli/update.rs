//! `pin` and `update`.

mod caution;
mod restoring;
mod tables;

use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, sha256};
use crate::writeups::study;

const BEFORE: &str = "x\n1\n2\n3\n";
/// Its mean is 2.75, and its sum 11.
const AFTER: &str = "x\n1\n2\n3\n5\n";

/// A study whose data has since been corrected.
fn corrected(writeup: (&str, &str), claims: &str) -> Project {
    let project = study(BEFORE, writeup, "", claims);
    project.write("d.csv", AFTER);
    project
}

fn mean(rest: &str) -> String {
    format!("[claims.mean]\nfrom = 'd'\nvalue = 'avg(x)'\n{rest}\n")
}

#[test]
fn pin_adds_a_hash_in_the_manner_of_the_path() {
    for (before, after) in [
        (
            "[inputs.d] # a\r\n  path    = 'd.csv' # b\r\n# c\r\n",
            "[inputs.d] # a\r\n  path    = 'd.csv' # b\r\n  sha256  = \"HASH\"\r\n# c\r\n",
        ),
        ("[inputs.d]\npath='d.csv'", "[inputs.d]\npath='d.csv'\nsha256=\"HASH\""),
        (
            "[inputs]\n\"d\".path = 'd.csv'\n",
            "[inputs]\n\"d\".path = 'd.csv'\n\"d\".sha256 = \"HASH\"\n",
        ),
        (
            "inputs.d = { path = 'd.csv' } # a\n",
            "inputs.d = { path = 'd.csv', sha256 = \"HASH\" } # a\n",
        ),
        (
            "inputs = { d.path = 'd.csv', d.private = true }",
            "inputs = { d.path = 'd.csv', d.sha256 = \"HASH\", d.private = true }",
        ),
    ] {
        let project = Project::new();
        project
            .write("d.csv", BEFORE)
            .write("retally.toml", format!("\u{feff}format = 1\n{before}"));
        project.run(&["pin"]).exits(0);
        assert_eq!(
            project.read("retally.toml"),
            format!("\u{feff}format = 1\n{}", after.replace("HASH", &sha256(BEFORE)))
        );
        project.verify().exits(0);
        project.run(&["pin"]).exits(0).says("Changed nothing");
    }
}

#[test]
fn pin_keeps_the_kind_and_the_case_of_a_hash_and_names_an_absent_input() {
    let project = Project::new();
    let contract = |hash: &str| {
        format!(
            "format = 1\n[inputs.d]\npath = 'd.csv'\nblake3 = '{hash}' # a\n[inputs.e]\npath = 'e.csv'\n"
        )
    };
    project.write("d.csv", BEFORE).write("retally.toml", contract(&"A".repeat(64)));
    project.run(&["pin"]).exits(1).says("e.csv is absent");
    assert_eq!(
        project.read("retally.toml"),
        contract(&blake3::hash(BEFORE.as_bytes()).to_hex().to_uppercase())
    );
}

fn registered() -> Project {
    let registered = Project::with_csv(BEFORE, &mean("reported = 2"));
    registered.run(&["register", "retally.toml", "--output", "plan.toml"]).exits(0);
    let pin = format!(
        "format = 1\nregistration = {{ path = 'plan.toml', sha256 = '{}' }}",
        sha256(registered.read("plan.toml"))
    );
    registered.replace("retally.toml", "format = 1", &pin);
    registered
}

#[test]
fn a_registered_pin_that_was_moved_by_hand_leaves_pin_nothing_to_do() {
    let project = registered();
    project.write("d.csv", AFTER).run(&["pin"]).exits(1).says("write the new hash yourself");
    project.replace("retally.toml", &sha256(BEFORE), &sha256(AFTER));
    project.run(&["pin"]).exits(0).says("Changed nothing");
    project.verify().exits(1).says("[deviations]");
}

#[test]
fn a_registered_or_sealed_pin_never_moves() {
    let sealed = Project::with_csv(BEFORE, &mean("reported = 2"));
    sealed.replace("retally.toml", "sha256 =", "sealed =");
    for project in [registered(), sealed] {
        let contract = project.write("d.csv", AFTER).read("retally.toml");
        project.run(&["pin"]);
        project.run(&["update"]).exits(1);
        assert_eq!(project.read("retally.toml"), contract);
    }
}

#[test]
fn the_pins_of_code_and_of_a_stale_extraction_never_move() {
    let project = Project::new();
    project.write("w.sh", "old").write("out/all.npz", "old").write("d.csv", BEFORE);
    project.contract(&format!(
        "[inputs.d]\npath = 'd.csv'\nPIN\n[inputs.made]\npath = 'out/all.npz'\nPIN\nextraction = 'e'\n\
         [extractions.e]\ncommand = ['sh', 'w.sh']\ncode = [{{ path = 'w.sh', sha256 = '{}' }}]\n\
         splits = {{ all = 'd' }}\nchunk_rows = 2\noutput = 'out'\narrays.v = {{ dtype = 'float32', shape = [1] }}",
        sha256("old")
    ));
    let expected = project.read("retally.toml").replace(&sha256(BEFORE), &sha256(AFTER));
    project.write("w.sh", "new").write("out/all.npz", "new").write("d.csv", AFTER);
    project.run(&["pin"]).exits(1).says("input `made`: its pin stays");
    project.run(&["update"]).exits(1);
    assert_eq!(project.read("retally.toml"), expected);
}

#[test]
fn update_rewrites_the_contract_in_its_own_style() {
    for (old, new) in [
        ("2", "2.75"),
        ("2.000", "2.750"),
        ("'+2.0'", "'+2.8'"),
        ("\"200%\"", "\"275%\""),
        ("2.0\ntolerance = 0.1", "2.8\ntolerance = 0.1"),
    ] {
        let project = corrected(("a.md", ""), &mean(&format!("reported = {old} # kept")));
        let expected = project
            .read("retally.toml")
            .replace(&sha256(BEFORE), &sha256(AFTER))
            .replace(&format!("reported = {old}"), &format!("reported = {new}"));
        project.run(&["update"]).exits(0);
        assert_eq!(project.read("retally.toml"), expected);
    }
}

#[test]
fn a_dry_run_prints_the_diff_and_writes_nothing() {
    let project = corrected(
        ("a.md", "Three rows.\n"),
        "[claims.n]\nfrom = 'd'\nvalue = 'count(*)'\nquote = '{} rows'",
    );
    let contract = project.read("retally.toml");
    project
        .run(&["update", "--dry-run"])
        .exits(0)
        .says("-Three rows.\n+Four rows.")
        .says(&sha256(AFTER));
    assert_eq!(
        (project.read("a.md").as_str(), project.read("retally.toml")),
        ("Three rows.\n", contract)
    );
    assert!(!project.path(".retally").exists());
}

#[test]
fn what_needs_a_person_is_left_and_the_rest_is_rewritten() {
    let claim = |value: &str, rest: &str| format!("from = 'd'\nvalue = \"{value}\"\n{rest}");
    for (words, claim, why) in [
        ("", claim("avg(x) < 2.5", "reported = true"), "a conclusion"),
        (
            "It is low.",
            claim("iif(avg(x) < 2.5, 'low', 'high')", "quote = 'It is {}.'"),
            "a conclusion",
        ),
        ("It is < 2.5.", claim("avg(x)", "quote = 'It is {}.'"), "an inequality"),
        ("It is -0.50.", claim("avg(x) - 2.5", "quote = 'It is {}.'"), "its sign"),
        ("", claim("2.5 - avg(x)", "reported = 0.5"), "its sign"),
        ("It is two.", claim("avg(x)", "quote = 'It is {}.'"), "a number word"),
        (
            "To 9.00.",
            claim(
                "avg(x)",
                "quote = 'To {high}.'\ninterval = 'i'\n[intervals.i]\nresamples = 1000",
            ),
            "no seed",
        ),
        (
            "",
            claim(
                "avg(x)",
                "reported = { input = 'r', pointer = '/m' }\n[inputs.r]\npath = 'r.json'",
            ),
            "a stored result",
        ),
        (
            "It is 3.",
            claim(
                "count(*)",
                "quote = 'It is {}.'\n[claims.three]\nvalue = '3'\nquote = 'It is {}.'",
            ),
            "another claim",
        ),
    ] {
        let project = corrected(
            ("a.md", &format!("Mean 2.00. {words}")),
            &format!("{}[claims.c]\n{claim}", mean("quote = 'Mean {}'")),
        );
        project.write("r.json", r#"{"m": 2}"#).run(&["update"]).exits(1).says(why);
        assert_eq!(project.read("a.md"), format!("Mean 2.75. {words}"));
        assert_eq!(project.verify().exits(1).claim("c")["status"], "refuted", "{why}");
    }
    let project = corrected(("a.html", "Mean 2.00."), &mean("quote = 'Mean {}'"));
    project.run(&["update"]).exits(1).says("only Markdown, text and LaTeX");
    assert_eq!(project.read("a.html"), "Mean 2.00.");
}

#[test]
fn nothing_is_written_while_a_claim_is_in_error() {
    let project = corrected(("a.md", "Mean 2.00."), &mean("quote = ['Mean {}', 'Median {}']"));
    let contract = project.read("retally.toml");
    project.run(&["update"]).exits(1).says("nothing was written").says("Median");
    assert_eq!(
        (project.read("a.md").as_str(), project.read("retally.toml")),
        ("Mean 2.00.", contract)
    );
}

#[test]
fn a_macro_is_rewritten_once_where_it_is_defined() {
    let project =
        corrected(("a.tex", "\\input{m}\nMean \\m. Mean \\m."), &mean("quote = 'Mean {}'"));
    project.write("m.tex", "\\newcommand{\\m}{2.00} % 2.00\n");
    std::fs::set_permissions(project.path("m.tex"), PermissionsExt::from_mode(0o640)).unwrap();
    project.run(&["update"]).exits(0).says("m.tex:1: mean: 2.00 → 2.75");
    assert_eq!(project.read("m.tex"), "\\newcommand{\\m}{2.75} % 2.00\n");
    assert_eq!(project.path("m.tex").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_diff_has_the_files_own_line_ends_and_mark() {
    let project =
        corrected(("a b.md", "\u{feff}Title\r\nMean 2.00.\r\n"), &mean("quote = 'Mean {}'"));
    let diff = "--- \"a b.md\"\n+++ \"a b.md\"\n@@ -1,2 +1,2 @@\n \u{feff}Title\r\n-Mean 2.00.\r\n+Mean 2.75.\r\n";
    project.run(&["update", "--dry-run"]).exits(0).says(diff);
}

#[test]
fn an_input_outside_the_root_is_pinned_only_by_name() {
    let project = Project::new();
    project.write("secret", "key").write("study/.git", "").write("study/all/own", "");
    std::os::unix::fs::symlink("../../secret", project.path("study/all/link")).unwrap();
    let wrong = format!("path = '../secret'\nsha256 = '{}'", sha256("guess"));
    for input in ["path = '../secret'", "path = 'all'", &wrong] {
        let contract = format!("format = 1\n[inputs.d]\n{input}\n");
        project.write("study/retally.toml", &contract);
        let refusal = project.run(&["pin", "study/retally.toml"]).exits(1).says("--outside d");
        refusal.never_says(&sha256("key")[..12]);
        assert_eq!(project.read("study/retally.toml"), contract);
        project.run(&["pin", "study/retally.toml", "--outside", "d"]).exits(0);
        project.run(&["pin", "study/retally.toml"]).exits(0).says("Changed nothing");
    }
}
