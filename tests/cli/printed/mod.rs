//! `[printed]` entries through the binary. The data is made up, and small enough to check by hand.

mod advice;
mod headings;
mod holes;
mod workflow;

use crate::project::{Project, Run};

/// The means are 11 and 21 for Wren, 31 and 41 for Avocet. Each standard deviation is √2.
const RUNS: &str = "model,task,score\n\
    Wren,Algebra,10\nWren,Algebra,12\nWren,Reading,20\nWren,Reading,22\n\
    Avocet,Algebra,30\nAvocet,Algebra,32\nAvocet,Reading,40\nAvocet,Reading,42\n";
const TABLE: &str = "Model | Algebra | Reading\nWren | 11.0 | 21.0\nAvocet | 31.0 | 41.0";
const MEANS: &str = "by = ['model', 'task']\ncell = '{avg(score)}'";

/// A Markdown table of rows whose cells are parted by bars. The first row is its header.
fn markdown(rows: &str) -> String {
    let mut lines: Vec<String> = rows.lines().map(|row| format!("| {row} |\n")).collect();
    let columns = rows.lines().next().unwrap().split('|').count();
    lines.insert(1, format!("|{}\n", "---|".repeat(columns)));
    lines.concat()
}

/// The input `d`, one write-up, and the entry `main` with these keys and whatever follows them.
fn with_file(csv: &str, (name, text): (&str, &str), keys: &str) -> Project {
    let project = Project::new();
    project.write("d.csv", csv).write(name, text).contract(&format!(
        "writeups = '{name}'\n[inputs.d]\npath = 'd.csv'\nPIN\n[printed.main]\nfrom = 'd'\n{keys}"
    ));
    project
}

fn with_table(csv: &str, rows: &str, keys: &str) -> Project {
    with_file(csv, ("post.md", &markdown(rows)), keys)
}

/// "main.1/Wren/Algebra refuted" for each entry that is not confirmed, and how many are.
fn exceptions(run: &Run) -> (Vec<String>, usize) {
    let report = run.json();
    let line = |claim: &serde_json::Value| {
        let parts = [&claim["name"]].into_iter().chain(claim["group"].as_array().unwrap());
        let parts: Vec<_> = parts.map(|it| it.to_string().replace('"', "")).collect();
        format!("{} {}", parts.join("/"), claim["status"].as_str().unwrap())
    };
    let lines = report["claims"].as_array().unwrap().iter().map(line);
    let (confirmed, others): (Vec<_>, Vec<_>) = lines.partition(|it| it.ends_with(" confirmed"));
    (others, confirmed.len())
}

#[track_caller]
fn assert_judged(project: &Project, confirmed: usize, others: &[&str]) -> Run {
    let run = project.verify();
    let (found, count) = exceptions(&run);
    let shown = || project.run(&["verify"]).stdout;
    assert_eq!(
        (found.iter().map(String::as_str).collect(), count),
        (others.to_vec(), confirmed),
        "{}",
        shown()
    );
    run
}

#[test]
fn a_table_is_checked_whole_whichever_way_it_is_turned() {
    let turned = "Task | Avocet | Wren\nReading | 41.0 | 21.0\nAlgebra | 31.0 | 11.0";
    let long = "Model | Task | Score\nWren | Algebra | 11\n | Reading | 21\n\
                Avocet | Algebra | 31\n | Reading | 41";
    for rows in [TABLE, turned, long] {
        assert_judged(&with_table(RUNS, rows, MEANS), 4, &[]).exits(0);
        let wrong = with_table(RUNS, &rows.replace("21", "22"), MEANS);
        assert_judged(&wrong, 3, &["main.1/Wren/Reading refuted"]).exits(1);
    }
    let figure =
        &with_table(RUNS, TABLE, MEANS).verify().claim("main.1/Avocet/Algebra")["figures"][0];
    assert_eq!(figure["headings"], serde_json::json!(["Avocet", "Algebra"]));
    assert_eq!((&figure["line"], &figure["exact"]), (&4.into(), &31.0.into()));
}

#[test]
fn a_row_that_the_data_lacks_is_refuted_unless_it_is_skipped_or_another_entry_checks_it() {
    let rows = format!("{TABLE}\nAverage | 21.0 | 31.0");
    let strays = ["main.1/Average/Algebra refuted", "main.1/Average/Reading refuted"];
    assert_judged(&with_table(RUNS, &rows, MEANS), 4, &strays).says("no `model` called");
    for key in ["skip = 'average'", "complete = false"] {
        let run = assert_judged(&with_table(RUNS, &rows, &format!("{MEANS}\n{key}")), 4, &[]);
        assert_eq!(run.exits(0).json()["summary"]["unchecked"], 2);
    }
    let other = "[printed.all]\nfrom = 'd'\nby = 'task'\ncell.Average = '{avg(score)}'";
    assert_judged(&with_table(RUNS, &rows, &format!("{MEANS}\n{other}")), 6, &[]).exits(0);
}

#[test]
fn gaps_are_passed_over_and_a_word_in_place_of_a_figure_is_not() {
    // One run has no standard deviation, which is why its cell is blank.
    let csv = RUNS.replace("Wren,Reading,22\n", "");
    let rows = "Model | Algebra | Reading\nWren | 1.41 | –\nAvocet | N/A | 1.41";
    let keys = MEANS.replace("avg", "stddev");
    let unprinted = ["main.1/Avocet/Algebra computed", "main.1/Wren/Reading computed"];
    assert_judged(&with_table(&csv, rows, &keys), 2, &unprinted)
        .exits(0)
        .says("2 of 4 groups are not printed");

    let failed = with_table(RUNS, &TABLE.replace("21.0", "OOM"), MEANS);
    assert_judged(&failed, 3, &["main.1/Wren/Reading error"]).says("does not fit its template");
}

#[test]
fn every_table_that_has_the_name_is_checked_and_no_other() {
    let stale = markdown(&TABLE.replace("11.0", "12.0"));
    let post = format!("## Pilot\n\n{stale}\n## Main results\n\n{}", markdown(TABLE));
    let keys = format!("table = 'main results'\n{MEANS}");
    assert_judged(&with_file(RUNS, ("post.md", &post), &keys), 4, &[]);
    let copied = with_file(RUNS, ("post.md", &post.replace("Pilot", "Main results, again")), &keys);
    assert_judged(&copied, 3, &["main.1/Wren/Algebra refuted"]);
}

#[test]
fn the_best_must_be_bold_and_nothing_worse() {
    let judged = |rows: &str, bold: &str, wrong: &[&str]| {
        let rows = format!("Model | Algebra | Reading\n{rows}");
        assert_judged(
            &with_table(RUNS, &rows, &format!("{MEANS}\n{bold}")),
            4 - wrong.len(),
            wrong,
        );
    };
    judged("Wren | 11 | 21\nAvocet | **31** | **41**", "bold = 'max'", &[]);
    judged("Wren | 11 | **21**\nAvocet | 31 | **41**", "bold = 'max'\nbold_within = 'row'", &[]);
    judged("Wren | **11** | **21**\nAvocet | 31 | 41", "bold.Algebra = 'min'", &[]);
    let wrong = ["main.1/Avocet/Algebra refuted", "main.1/Wren/Reading refuted"];
    judged("Wren | 11 | **21**\nAvocet | 31 | **41**", "bold = 'max'", &wrong);
}

#[test]
fn a_cell_that_prints_the_same_figure_as_the_best_may_be_bold_too() {
    let csv = "model,score\na,9.52\nb,9.48\nc,9.1\n";
    let keys = "by = 'model'\ncell = '{score}'\nbold = 'max'";
    for (a, b, wrong) in [("**9.5**", "**9.5**", 0), ("**9.5**", "9.5", 0), ("9.5", "**9.5**", 1)] {
        let project = with_table(csv, &format!("Model | Score\na | {a}\nb | {b}\nc | 9.1"), keys);
        assert_judged(&project, 3 - wrong, &["main.1/a refuted"][..wrong]);
    }
}

#[test]
fn an_erratum_covers_a_cell_whichever_of_its_figures_is_wrong() {
    let rows = "Model | Algebra\nWren | 11.0 ± 1.9\nAvocet | 31.0 ± 1.4";
    let keys = "where = \"task = 'Algebra'\"\nby = 'model'\n\
                cell = '{avg(score)} ± {stddev(score)}'\nknown.Wren = 'A typo.'";
    assert_judged(&with_table(RUNS, rows, keys), 3, &["main.2/Wren refuted"]).exits(3);
    with_table(RUNS, &rows.replace("1.9", "1.4"), keys).verify().exits(1).says("no longer applies");
}

#[test]
fn the_cells_of_an_absent_private_input_are_skipped_and_not_strays() {
    let rows = format!("{TABLE}\nPlover | 5.0 | 6.0");
    let other = "[inputs.secret]\npath = 's.csv'\nPIN\nprivate = true\n\
                 [printed.private]\nfrom = 'secret'\nby = 'task'\ncell.Plover = '{score}'";
    let project = Project::new();
    project.write("d.csv", RUNS).write("s.csv", "task,score\nAlgebra,5\nReading,6\n");
    project.write("post.md", markdown(&rows)).contract(&format!(
        "writeups = 'post.md'\ncoverage = 'all'\n[inputs.d]\npath = 'd.csv'\nPIN\n\
         [printed.main]\nfrom = 'd'\n{MEANS}\n{other}"
    ));
    assert_judged(&project, 6, &[]).exits(0);
    std::fs::remove_file(project.path("s.csv")).unwrap();
    assert_judged(&project, 4, &["private.1 skipped"]).exits(3);
    project.run(&["verify"]).says("4 of 6 figures checked");
}
