//! Tables whose headings repeat, or could mean something else in the data.

use super::{Project, RUNS, assert_has, figures, init};

fn project(data: &str, writeup: &str) -> Project {
    let project = Project::new();
    project.write("results.csv", data).write("README.md", writeup);
    project
}

/// A table of each task's scores, under its heading.
fn table_per_task(headings: [&str; 2]) -> Project {
    let rows = RUNS.map(|(model, task, mean, spread)| format!("{model},{task},{mean},{spread}\n"));
    let table = |(task, heading): (&str, &str)| {
        let own = RUNS.iter().filter(|it| it.1 == task);
        let rows = own.map(|(model, _, mean, spread)| format!("| {model} | {mean} | {spread} |\n"));
        format!(
            "## {heading}\n\n| Model | Score | Drift |\n|---|---|---|\n{}\n",
            String::from_iter(rows)
        )
    };
    let tables = ["algebra", "reading"].into_iter().zip(headings).map(table);
    project(&format!("model,task,score,drift\n{}", rows.concat()), &String::from_iter(tables))
}

#[test]
fn tables_under_the_same_heading_are_named_by_their_places() {
    let project = table_per_task(["Scores", "Scores"]);
    assert_eq!(figures(&init(&project), "found").len(), 16);
    assert_has(&project, &["table = \"Scores | #1\"", "table = \"Scores | #2\""]);
    project.write("README.md", project.read("README.md").replace("0.7146", "0.5382"));
    project.run(&["verify"]).exits(1);
}

#[test]
fn headings_that_differ_in_a_leading_number_keep_it() {
    let project = table_per_task(["4 threads", "16 threads"]);
    assert_eq!(figures(&init(&project), "found").len(), 16);
    assert_has(&project, &["table = \"4 threads\"", "table = \"16 threads\""]);
}

#[test]
fn rows_are_told_apart_by_their_numbers_if_their_words_are_the_same() {
    let project = project(
        "phase,t,d\n1,1.28413,0.13742\n2,4.89127,0.52341\n3,3.32458,0.33186\n",
        "| Phase | Tail | T | d |\n|---|---|---|---|\n| 1 | both | 1.284 | 0.137 |\n\
         | 2 | both | 4.891 | 0.523 |\n| 3 | both | 3.325 | 0.332 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
    assert_has(&project, &["by = \"phase\""]);
}

/// Each count is so many rows.
fn confusion(rows: [&str; 3]) -> Project {
    let (kinds, mut data) = (["ash", "elm", "oak"], String::from("actual,chosen\n"));
    for (actual, counts) in kinds.iter().zip([[219, 53, 27], [37, 183, 71], [19, 46, 307]]) {
        data.extend(kinds.iter().zip(counts).map(|(it, n)| format!("{actual},{it}\n").repeat(n)));
    }
    let rows = kinds.iter().zip(rows).map(|(kind, row)| format!("| {kind} | {row} |\n"));
    project(
        &data,
        &format!("| Actual | ash | elm | oak |\n|---|---|---|---|\n{}", String::from_iter(rows)),
    )
}

#[test]
fn a_confusion_matrix_is_found_but_not_with_two_rows_exchanged() {
    let [ash, elm, oak] = ["219 | 53 | 27", "37 | 183 | 71", "19 | 46 | 307"];
    assert_eq!(figures(&init(&confusion([ash, elm, oak])), "found").len(), 9);
    let exchanged = init(&confusion([elm, ash, oak]));
    let found = figures(&exchanged, "found");
    assert!(found.iter().all(|it| ["19", "46", "307"].contains(it)), "{found:?}");
}

/// Seven scores for each prompt and task, whose offsets from the mean add up to 0.
fn prompts(writeup: &str) -> Project {
    let mut data = String::from("task,prompt,reply,score\n");
    for (task, prompt, mean, spread) in [
        ("algebra", "plain", 41.37, 1.0),
        ("algebra", "steps", 43.82, 1.5),
        ("algebra", "terse", 39.64, 2.0),
        ("reading", "plain", 62.59, 2.0),
        ("reading", "steps", 66.46, 1.0),
        ("reading", "terse", 61.73, 3.0),
    ] {
        for offset in [-2.1, -1.3, -0.4, 0.0, 0.6, 1.5, 1.7] {
            let reply = if offset < 0.0 { "N" } else { "Y" };
            data += &format!("{task},{prompt},{reply},{:.3}\n", mean + spread * offset);
        }
    }
    project(&data, writeup)
}

#[test]
fn each_row_is_tested_against_its_baseline_and_n_is_no_level() {
    // scipy.stats.ttest_ind(row, plain, equal_var=False).pvalue
    let project = prompts(
        "| Task | Prompt | N | Score | p |\n|---|---|---|---|---|\n\
         | Algebra | Plain | 7 | 41.37 | — |\n| Algebra | Steps | 7 | 43.82 | 0.0271 |\n\
         | Algebra | Terse | 7 | 39.64 | 0.1784 |\n| Reading | Plain | 7 | 62.59 | — |\n\
         | Reading | Steps | 7 | 66.46 | 0.0099 |\n| Reading | Terse | 7 | 61.73 | 0.6614 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 16);
    assert_has(&project, &["welch_p(", "{count(*)}"]);
}

#[test]
fn a_heading_may_be_spelled_like_the_column_that_the_rows_name() {
    let project = project(
        "d,dem,rep\nNorth,0.54127,0.21384\nSouth,0.38452,0.47219\nWest,0.61873,0.17546\n",
        "| | D | R |\n|---|---|---|\n| North | 0.541 | 0.214 |\n| South | 0.385 | 0.472 |\n\
         | West | 0.619 | 0.175 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
}

#[test]
fn a_heading_that_is_part_of_a_columns_name_still_names_its_group() {
    let splits = "split,test_acc\ntest,0.413712\ndev,0.538207\nhard,0.671794\neasy,0.712345\n";
    let shots = "shots,f1\n1,0.413712\n5,0.538207\n10,0.671794\n20,0.712345\n";
    // Each gives the first group the second's value.
    for (data, writeup) in [
        (
            splits,
            "| Split | Acc |\n|---|---|\n| test | 0.53821 |\n| hard | 0.67179 |\n| easy | 0.71235 |\n",
        ),
        (
            splits,
            "The accuracy is 0.53821 on test. The accuracy is 0.67179 on hard. The accuracy is 0.71235 on easy.\n",
        ),
        (
            shots,
            "| Shots | 1 | 10 | 20 |\n|---|---|---|---|\n| F1 | 0.53821 | 0.67179 | 0.71235 |\n",
        ),
    ] {
        assert_eq!(
            figures(&init(&project(data, writeup)), "found"),
            ["0.67179", "0.71235"],
            "{writeup}"
        );
    }
}
