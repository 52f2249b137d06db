//! Which of several files a figure is held against, and which write-up an entry is about.

use super::{Project, TABLE, assert_has, figures, init, runs};

/// A summary, and in another file the values that it rounds.
fn rounded(writeup: &str) -> Project {
    let summary = "model,wer\nwren,0.6065\navocet,0.6402\nswift,0.7131\nkite,0.5528\ntern,0.4873\n";
    let whole = "name,error\nwren,0.60645120\navocet,0.64021377\nswift,0.71308214\n\
        kite,0.55283561\ntern,0.48731902\n";
    let project = Project::new();
    project.write("table.csv", summary).write("raw/metrics.csv", whole).write("README.md", writeup);
    project
}

#[test]
fn a_figure_that_was_rounded_twice_is_held_against_the_unrounded_file() {
    let draft = init(&rounded(
        "| Model | WER |\n|---|---|\n| Wren | 0.607 |\n| Avocet | 0.640 |\n| Swift | 0.713 |\n\
         | Kite | 0.553 |\n| Tern | 0.487 |\n",
    ));
    assert_eq!(figures(&draft, "near_miss"), ["0.607"]);
    assert_eq!(draft["inputs"], serde_json::json!(["raw/metrics.csv"]));
}

#[test]
fn a_sentence_that_names_a_rounded_column_is_held_against_its_origin() {
    let draft = init(&rounded("Swift has a WER of 0.7131, and Kite a WER of 0.5528.\n"));
    assert_eq!(figures(&draft, "found"), ["0.7131", "0.5528"]);
    assert_eq!(draft["inputs"], serde_json::json!(["raw/metrics.csv"]));
}

#[test]
fn a_rate_may_be_one_sum_over_another() {
    // 18 / 230, 41 / 310 and 9 / 170. The means of the clips' own rates are other numbers.
    let project = Project::new();
    project
        .write("clips.csv", "model,errors,words,seconds\nwren,5,100,4.13\nwren,13,130,5.31\navocet,30,110,7.77\navocet,11,200,9.15\nswift,2,90,2.41\nswift,7,80,3.87\n")
        .write("README.md", "| Model | Seconds | Error rate |\n|---|---|---|\n| Wren | 4.72 | 7.826% |\n| Avocet | 8.46 | 13.226% |\n| Swift | 3.14 | 5.294% |\n");
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
    assert_has(&project, &["avg(errors) / avg(words)"]);
}

#[test]
fn a_copy_of_a_file_is_not_read_beside_it() {
    let project = Project::new();
    let rows: String = (0..3000).map(|it| format!("{it},{}\n", 100 + it % 7)).collect();
    for folder in ["data", "paper"] {
        project.write(&format!("{folder}/survey.csv"), format!("id,score\n{rows}"));
    }
    // 428 whole cycles of 0 to 6, and then 0 to 3.
    project.write("README.md", "The mean score was 102.998.\n");
    let draft = init(&project);
    assert_eq!(draft["inputs"], serde_json::json!(["data/survey.csv"]));
    assert_eq!(draft["left"][0]["why"], "it is a copy of data/survey.csv");
}

#[test]
fn a_table_is_named_within_its_write_up_if_another_has_its_heading() {
    let other = "\n## Other results\n\n| Model | Algebra |\n|---|---|\n| Wren | 12.5 |\n| Avocet | 13.5 |\n";
    let project = runs(&format!("{TABLE}{other}"));
    let earlier = "## Main results\n\n| Model | Algebra | Reading |\n|---|---|---|\n| Wren | 17.25 ± 4.10 | 19.75 ± 4.20 |\n";
    project.write("notes.md", format!("{earlier}\nLater, Avocet reached 71.46% on reading.\n"));
    assert_eq!(figures(&init(&project), "found").len(), 17);
    assert_has(&project, &["table = \"README.md | Main results\""]);
}

#[test]
fn runs_with_the_same_metrics_on_two_splits_are_one_input() {
    let project = Project::new();
    let runs = [("wren", [0.8112, 0.8234]), ("kite", [0.7418, 0.7532]), ("tern", [0.6671, 0.6903])];
    for (model, scores) in runs {
        for (seed, f1) in scores.into_iter().enumerate() {
            let splits = format!(r#""val": {{"f1": {}}}, "test": {{"f1": {f1}}}"#, f1 + 0.02);
            let run = format!(r#"{{"batch": 32, "epochs": 30, "rate": 0.1, {splits}}}"#);
            project.write(&format!("runs/{model}_seed{seed}.json"), run);
        }
    }
    project.write(
        "README.md",
        "| Model | Test F1 |\n|---|---|\n| Wren | 0.8173 |\n| Kite | 0.7475 |\n| Tern | 0.6787 |\n",
    );
    let draft = init(&project);
    assert_eq!(figures(&draft, "unexplained"), [""; 0]);
    assert_eq!(draft["inputs"], serde_json::json!(["runs/{model}_seed{seed}.json"]));
}

/// Each model's 20 clips have 100 words, and clip `i` has `errors + i` errors. So its mean number
/// of errors is `errors + 9.5`. The summary also has a score that no statistic gives.
fn with_unexplained_score() -> Project {
    let models = [
        ("wren", 104.113, 61.73),
        ("avocet", 217.287, 48.29),
        ("swift", 331.571, 77.41),
        ("kite", 462.849, 35.87),
    ];
    let (mut clips, mut summary) =
        ("model,clip,errors\n".to_owned(), "model,errors,error_score\n".to_owned());
    let mut table = "| Model | Errors | Error score |\n|---|---|---|\n".to_owned();
    for (model, errors, score) in models {
        (0..20).for_each(|clip| clips += &format!("{model},{clip},{}\n", errors + f64::from(clip)));
        summary += &format!("{model},{:.2},{score}\n", errors + 9.5);
        table += &format!("| {model} | {:.2} | {score} |\n", errors + 9.5);
    }
    let project = Project::new();
    project.write("clips.csv", clips).write("summary.csv", summary).write("README.md", table);
    project
}

#[test]
fn a_figure_that_only_a_rounded_summary_of_saved_rows_gives_is_left_with_a_note() {
    let draft = init(&with_unexplained_score());
    assert_eq!(figures(&draft, "found"), ["113.61", "226.79", "341.07", "472.35"]);
    assert_eq!(draft["inputs"], serde_json::json!(["clips.csv"]));
    assert_eq!(draft["left"][0]["path"], "summary.csv");
    assert!(draft["left"][0]["why"].as_str().unwrap().ends_with("check 4 figures against it"));
}

#[test]
fn a_rounded_summary_is_read_if_it_is_named_or_has_no_rows() {
    let named =
        with_unexplained_score().run(&["init", "--json", ".", "summary.csv"]).exits(0).json();
    let alone = with_unexplained_score();
    alone.write("clips.csv", "");
    for draft in [named, init(&alone)] {
        assert_eq!(figures(&draft, "found").len(), 8);
    }
}

#[test]
fn a_lone_saved_result_is_traced_to_its_rows_by_its_name() {
    // pandas: the mean body_mass_g of the Gentoos is 5076.016260.
    let project = super::penguins("Gentoos have a mean body mass of 5076.02 g.\n");
    project.write("out/headline.json", r#"{"gentoo_mean_body_mass": 5076.02}"#);
    let exact = init(&project)["figures"][0]["claim"]["exact"].as_f64().unwrap();
    assert!((exact - 5076.016260).abs() < 1e-6, "{exact}");
}

#[test]
fn a_second_download_is_no_further_run() {
    let project = runs(TABLE);
    project.write("runs/wren/seed0/eval(1).json", project.read("runs/wren/seed2/eval.json"));
    let draft = init(&project);
    assert_eq!(figures(&draft, "found").len(), 16);
    assert_eq!(draft["left"][0]["path"], "runs/wren/seed0/eval(1).json");
}

/// Each model's three runs are its mean, and that less and plus 7.5 or 2.25.
#[test]
fn downloads_that_are_numbered_further_are_all_runs() {
    let project = Project::new();
    for (name, step) in [("run", 0.0), ("run (1)", 1.0), ("run (2)", -1.0)] {
        let [wren, swift] = [41.372 + 7.5 * step, 73.819 + 2.25 * step];
        let [avocet, kite] = [58.264 - 7.5 * step, 26.947 - 2.25 * step];
        let rows = format!("wren,{wren}\nswift,{swift}\navocet,{avocet}\nkite,{kite}\n");
        project.write(&format!("results/{name}.csv"), format!("model,accuracy\n{rows}"));
    }
    project.write(
        "README.md",
        "| Model | Mean accuracy | SD |\n|---|---|---|\n| Wren | 41.372 | 7.500 |\n| Swift | 73.819 | 2.250 |\n\
         | Avocet | 58.264 | 7.500 |\n| Kite | 26.947 | 2.250 |\n",
    );
    let draft = init(&project);
    assert_eq!(figures(&draft, "found").len(), 8);
    assert_eq!(draft["left"], serde_json::json!([]));
}

#[test]
fn a_typeset_table_beside_saved_rows_is_left_unless_it_is_named() {
    let study = || {
        let project = with_unexplained_score();
        let table = "\n## Paths\n\n| Path | Beta |\n|---|---|\n| age | 0.417 |\n| dose | 0.283 |\n\
                     | diet | 0.659 |\n| sleep | 0.138 |\n";
        project
            .write("out/table2.csv", "path,beta\nage,0.417\ndose,0.283\ndiet,0.659\nsleep,0.138\n")
            .write("README.md", project.read("README.md") + table);
        project
    };
    let draft = init(&study());
    assert_eq!(draft["inputs"], serde_json::json!(["clips.csv"]));
    assert!(draft["left"][1]["why"].as_str().unwrap().starts_with("it holds figures just as"));
    let named = study().run(&["init", "--json", ".", "out/table2.csv"]).exits(0).json();
    assert!(figures(&named, "found").contains(&"0.659"));
}

#[test]
fn a_rounded_rate_is_worked_out_from_the_counts_beside_it() {
    let project = Project::new();
    // 1493 / 2099 is 0.711291, 457 / 1303 is 0.350729, 811 / 1409 is 0.575586, and 1237 / 1999
    // is 0.618809. 523 / 1181 is 0.442845, which prints as 0.443.
    project.write(
        "sizes.csv",
        "codec,packed,whole,ratio\nwren,1493,2099,0.7113\navocet,457,1303,0.3507\n\
         swift,811,1409,0.5756\nkite,1237,1999,0.6188\ntern,523,1181,0.4428\n",
    );
    project.write(
        "README.md",
        "| Codec | Ratio |\n|---|---|\n| wren | 0.711 |\n| avocet | 0.351 |\n| swift | 0.576 |\n\
         | kite | 0.619 |\n| tern | 0.443 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 5);
    assert_has(&project, &["packed / whole"]);
}

#[test]
fn a_summary_in_milliseconds_is_traced_to_rows_in_seconds() {
    let (mut runs, mut summary) = ("model,elapsed\n".to_owned(), "model,mean_ms\n".to_owned());
    let mut page = String::new();
    // The offsets add up to 0, so each mean is the one listed.
    for (model, mean) in
        [("wren", 1.204_137), ("avocet", 2.317_283), ("swift", 3.431_579), ("kite", 4.562_841)]
    {
        runs.extend([-0.05, -0.03, 0.01, 0.07].map(|it| format!("{model},{:.6}\n", mean + it)));
        summary += &format!("{model},{:.1}\n", 1000.0 * mean);
        page += &format!("The mean for {model} in ms was {:.1}.\n\n", 1000.0 * mean);
    }
    let project = Project::new();
    project.write("runs.csv", runs).write("summary.csv", summary).write("README.md", page);
    let draft = init(&project);
    assert_eq!(figures(&draft, "found").len(), 4);
    assert_eq!(draft["inputs"], serde_json::json!(["runs.csv"]));
}
