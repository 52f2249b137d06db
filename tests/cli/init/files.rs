//! Which files are taken, and which are left.

use super::sentences::study;
use super::{Project, TABLE, assert_has, figures, init, runs};

#[test]
fn ignored_files_are_read_only_if_they_are_named() {
    let project = runs(TABLE);
    project.write(".gitignore", "runs/\n");
    project.run(&["init"]).exits(2).says("no data was found").says("retally scan README.md");
    assert!(!project.path("retally.toml").exists());
    project.run(&["init", "README.md", "runs"]).exits(0).says("16 of 16");
}

#[test]
fn results_that_were_committed_against_a_gitignore_are_read() {
    let project = runs(TABLE);
    project.write(".gitignore", "runs/\n").git(&["init", "--quiet"]);
    project.run(&["init"]).exits(2).says("no data was found");
    project.git(&["add", "--force", "runs"]);
    project.run(&["init"]).exits(0).says("16 of 16");
}

#[test]
fn a_database_of_several_tables_is_read_and_an_empty_one_is_left() {
    let project = Project::new();
    project.copy("fixtures/formats/tools/study.db", "study.db");
    project.run(&["init", "study.db"]).exits(0);
    assert_has(&project, &[r#"object = "people""#]);
    assert!(!project.read("retally.toml").contains("sites"));
}

#[test]
fn a_pattern_takes_no_sibling_that_is_ignored_or_was_not_named() {
    let stray = r#"{"name": "x", "tasks": {"algebra": {"accuracy": 0.99}}}"#;
    let project = runs(TABLE);
    project.write(".gitignore", "secret/\n").write("runs/secret/seed0/eval.json", stray);
    project.run(&["init"]).exits(0).says("16 of 16");
    assert_has(&project, &[r#"exclude = ["secret/seed0/eval.json"]"#]);
    // The pin holds without the file, so it never covered it.
    std::fs::remove_file(project.path("runs/secret/seed0/eval.json")).unwrap();
    project.verify().exits(3);

    let project = Project::new();
    for name in ["a", "b", "c", "patients"] {
        project.write(&format!("data/{name}.csv"), "id,score\n1,2.5\n2,3.5\n");
    }
    project.run(&["init", "data/a.csv", "data/b.csv", "data/c.csv"]).exits(0);
    assert_has(&project, &[r#"exclude = ["patients.csv"]"#]);
}

#[test]
fn a_file_that_cannot_be_read_stops_no_other() {
    let project = runs(TABLE);
    project.write("runs/wren/seed3/eval.json", r#"{"name": "x", "tasks": {"#);
    project.write("old.csv", b"city,n\nK\xf6ln,1\nBern,2\n").write("old.md", b"K\xf6ln 3.25");
    let run = project.run(&["init"]).exits(0).says("16 of 16");
    run.says("left out: old.csv")
        .says("left out: old.md")
        .says("left out: runs/wren/seed3/eval.json");
    assert_has(&project, &[r#"exclude = ["wren/seed3/eval.json"]"#]);
    project.verify().exits(3);
}

#[test]
fn a_rendering_is_checked_beside_its_source_and_other_pages_are_left() {
    let project = runs(TABLE);
    let row = |line: &str| {
        format!("<tr><td>{}</td></tr>", line.trim_matches('|').replace('|', "</td><td>"))
    };
    let rows: String = TABLE.lines().filter(|it| it.starts_with("| ")).map(row).collect();
    let stale = format!("<h2>Main results</h2><table>{rows}</table>").replace("62.59", "61.02");
    project.write("README.html", stale).write("docs/install.md", "It needs 16 GB.");
    let draft = init(&project);
    assert_eq!(draft["writeups"], serde_json::json!(["README.md", "README.html"]));
    assert_eq!(super::figures(&draft, "near_miss"), ["61.02"]);
    assert_eq!(draft["left"][0]["path"], "docs/install.md");
}

#[test]
fn named_files_are_pinned_and_a_contract_is_never_overwritten() {
    let project = study("");
    project
        .write("model.bin", [0, 159])
        .write("ragged.csv", "a,b\n1,2\n3\n")
        .write("notes.txt", "We made 128 runs, and 32.81% of them passed.\n");
    let files = ["init", "model.bin", "ragged.csv", "./data/my runs.csv", "notes.txt"];
    project.run(&files).exits(0).says("left out: ragged.csv").says("2 of 2 figures in notes.txt");
    let written = project.read("retally.toml");
    assert_eq!(written.matches("sha256").count(), 3);
    project.verify().exits(3);
    project.run(&files).exits(2).says("never overwrites");
    assert_eq!(project.read("retally.toml"), written);
    Project::new().run(&["init"]).exits(2).says("name the files");
    Project::new().run(&["init", "gone.csv"]).exits(2).says("gone.csv");
}

#[test]
fn sheets_are_searched_and_totals_are_dropped_in_plain_sight() {
    let project = Project::new();
    project.copy("fixtures/formats/awkward.xlsx", "book.xlsx");
    project.write("sites.csv", "site,visits\nA,1013\nB,2240\nTotal,3253\n");
    project.write("post.md", "The total of visits is 3253.");
    project.run(&["init", "book.xlsx", "sites.csv", "post.md"]).exits(0).says("hidden_rows");
    assert_has(&project, &["path = \"book.xlsx\"\nsheet = ", "\ntotals = \"drop\"", "sum(visits)"]);
}

#[test]
fn a_decimal_comma_is_asked_for_and_then_read() {
    let project = runs(&TABLE.replace('.', ","));
    project.run(&["init"]).exits(0).says("--decimal-comma");
    let project = runs(&TABLE.replace('.', ","));
    project.run(&["init", "--decimal-comma"]).exits(0).says("16 of 16");
}

#[test]
fn write_ups_past_the_limit_of_figures_are_left_unless_they_are_named() {
    let project = runs(TABLE);
    project.write("notes/log.md", format!("{TABLE}\n{}", "It took 7 days.\n\n".repeat(5000)));
    project
        .run(&["init"])
        .exits(0)
        .says("notes/log.md: the likelier write-ups have enough figures");
    std::fs::remove_file(project.path("retally.toml")).unwrap();
    project.run(&["init", ".", "notes/log.md"]).exits(0).says("figures in notes/log.md");
}

/// The means are 31.75 / 3, 52.6 / 3 and 74.15 / 3.
#[test]
fn the_questions_under_a_surveys_header_are_skipped_in_plain_sight() {
    let project = Project::new();
    project.write(
        "survey.csv",
        "arm,score\nWhich arm?,How do you feel?\n\"{\"\"ImportId\"\":\"\"QID1\"\"}\",\"{\"\"ImportId\"\":\"\"QID2\"\"}\"\n\
         wren,9.5\nwren,10.25\nwren,12\navocet,16.1\navocet,17.5\navocet,19\nswift,22.15\nswift,25\nswift,27\n",
    );
    project.write(
        "README.md",
        "| Arm | Score |\n|---|---|\n| Wren | 10.583 |\n| Avocet | 17.533 |\n| Swift | 24.717 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 3);
    assert_has(&project, &["skip_rows = 2"]);
}

#[test]
fn statas_labels_are_read_where_a_table_prints_them() {
    // pandas: groupby(['species', 'island']).body_mass_g.mean()
    let project = Project::new();
    project.copy("fixtures/penguins/penguins.dta", "penguins.dta").write(
        "paper.md",
        "| Body mass | Biscoe | Dream | Torgersen |\n|---|---|---|---|\n| Adelie | 3709.7 | 3688.4 | 3706.4 |\n\
         | Chinstrap | | 3733.1 | |\n| Gentoo | 5076.0 | | |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 5);
    assert_has(&project, &["labels = true"]);
}

#[test]
fn a_notebook_beside_a_paper_and_a_lock_file_are_not_searched() {
    let project = runs("");
    let paper: String = (0..120).map(|it| format!("It took {it}.5 hours.\n\n")).collect();
    let cells = serde_json::json!([{"cell_type": "markdown", "source": TABLE}]);
    project.write("paper.tex", paper).write("~$paper.docx", "lock");
    project.write("eda.ipynb", serde_json::json!({"nbformat": 4, "cells": cells}).to_string());
    let left = init(&project)["left"].to_string();
    assert!(left.contains("notebooks are searched only") && !left.contains("~$"), "{left}");
}

#[test]
fn a_knitted_page_is_searched_for_the_figures_that_its_source_computes() {
    let row = |(model, task, mean, spread): (&str, &str, f64, f64)| {
        format!("<tr><td>{model}<td>{task}<td>{:.2}<td>{:.2}", 100.0 * mean, 100.0 * spread)
    };
    let settings = "The rates were 0.315, 0.725, 0.935, 1.145, 1.355 and 1.565.";
    let project = super::runs("");
    project.write("paper.Rmd", format!("{settings}\n\n```{{r}}\nkable(scores)\n```\n")).write(
        "paper.html",
        format!(
            "<p>{settings}<table><tr><th>Model<th>Task<th>Mean<th>SD{}</table>",
            super::RUNS.map(row).concat()
        ),
    );
    assert_eq!(figures(&init(&project), "found").len(), 16);
}

#[test]
fn a_run_that_was_cut_off_leaves_the_other_runs_readable() {
    let project = Project::new();
    for (model, rows) in [
        ("wren", "41.3712,3.27418"),
        ("avocet", "53.8207,4.81633"),
        ("swift", "67.1794,1.33871"),
        ("kite", "1.5,2.5\n3.5"),
    ] {
        project.write(&format!("runs/{model}/scores.csv"), format!("score,wait\n{rows}\n"));
    }
    project.write(
        "README.md",
        "| Model | Score | Wait |\n|---|---|---|\n| wren | 41.37 | 3.274 |\n\
         | avocet | 53.82 | 4.816 |\n| swift | 67.18 | 1.339 |\n",
    );
    let draft = init(&project);
    assert_eq!(figures(&draft, "found").len(), 6);
    assert_eq!(draft["left"][0]["path"], "runs/kite/scores.csv");
}
