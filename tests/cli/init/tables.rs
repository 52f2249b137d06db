//! Whole tables.

use super::{Project, TABLE, assert_has, figures, init, runs};

#[test]
fn run_folders_become_one_input_and_a_table_one_entry() {
    let project = runs(TABLE);
    project.run(&["init"]).exits(0).says("16 of 16 figures in README.md").says("retally verify");
    let pattern = r#"pattern = "{model}/seed{seed}/eval.json""#;
    let cell = r#"cell = "{100 * avg(accuracy)} ± {100 * stddev(accuracy)}""#;
    assert_has(&project, &[pattern, cell, r#"k2_final = "Kestrel (ours)""#]);
    assert_eq!(project.read("retally.toml").matches("[printed.").count(), 1);
    project.verify().exits(3);
    project.replace("retally.toml", "review = true\n", "").verify().exits(0);
}

#[test]
fn a_wrong_cell_is_named_and_refuted() {
    let project = runs(&TABLE.replace("53.82", "58.32"));
    project
        .run(&["init"])
        .exits(0)
        .says("README.md:6 says 58.32 for Avocet, Algebra")
        .says("is 53.82");
    assert_eq!(project.verify().exits(1).json()["summary"]["refuted"], 1);
}

#[test]
fn swapped_names_are_never_explained_by_labels() {
    let project =
        runs(&TABLE.replace("Wren", "W").replace("Swift", "Wren").replace("| W ", "| Swift "));
    let draft = init(&project);
    assert!(!figures(&draft, "found").iter().any(|it| ["41.37", "29.64"].contains(it)), "{draft}");
}

#[test]
fn a_row_from_elsewhere_stays_unchecked() {
    let project = runs(&format!("{TABLE}| Heron (Lee et al.) | 55.55 ± 1.00 | 66.66 ± 2.00 |\n"));
    let draft = init(&project);
    assert_eq!(figures(&draft, "unexplained"), ["55.55", "1.00", "66.66", "2.00"]);
    project.verify().exits(3);
}

#[test]
fn random_figures_under_the_right_headings_get_no_claims() {
    let mut state = 7u32;
    for _ in 0..5 {
        let scramble = |c: char| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if c.is_ascii_digit() { char::from(b'1' + (state >> 24) as u8 % 9) } else { c }
        };
        let prose = "\nWren scores 41.4 on algebra, and Avocet 71 on reading.\n".repeat(20);
        let project = runs(&format!("{TABLE}{prose}").chars().map(scramble).collect::<String>());
        assert_eq!(init(&project)["entries"], serde_json::json!([]));
    }
}

#[test]
fn units_and_a_baseline_row_are_inferred() {
    let project = Project::new();
    let rows =
        "lib,size,ms\nnone,400000,163.2\nargh,438912,4210\nbpaf,662144,831.4\nclap,987776,3390\n";
    project.write("bench.csv", rows).write(
        "README.md",
        "| Name | Overhead | Build |\n|---|---|---|\n| none | 0 KiB | 163ms |\n| argh | 38 KiB | 4.21s |\n\
         | bpaf | 256 KiB | 831ms |\n| clap | 574 KiB | 3.39s |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 8);
    assert_has(&project, &["{seconds(ms / 1000)}", "{bytes(size - :baseline_size)}"]);
}

#[test]
fn the_last_and_the_best_step_of_each_curve_are_found() {
    let project = Project::new();
    // Each seed is 0.01 off the curve, one up and one down. A curve peaks at its third epoch.
    for (name, peak, last) in
        [("adam", 0.9134, 0.8871), ("sgd", 0.8457, 0.8329), ("lion", 0.9382, 0.7918)]
    {
        for (seed, shift) in [(1, 0.01), (2, -0.01)] {
            let curve = [0.3, 0.6, peak, last].map(|value| value + shift);
            let rows: String =
                (1..).zip(curve).map(|(epoch, it)| format!("{epoch},{it:.4}\n")).collect();
            project.write(&format!("logs/{name}_seed{seed}.csv"), format!("epoch,val_acc\n{rows}"));
        }
    }
    project.write(
        "paper.md",
        "| Optimizer | Final |\n|---|---|\n| Adam | 88.71 |\n| SGD | 83.29 |\n| Lion | 79.18 |\n\n## Best\n\n\
         | Optimizer | Best |\n|---|---|\n| Adam | 91.34 |\n| SGD | 84.57 |\n| Lion | 93.82 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
}

#[test]
fn metrics_are_computed_from_predictions() {
    let project = Project::new();
    // True and false positives, then false and true negatives. F1 is 2tp / (2tp + fp + fn).
    for (name, counts) in
        [("forest", [41, 7, 12, 57]), ("linear", [33, 19, 20, 45]), ("boosted", [47, 4, 6, 60])]
    {
        let rows =
            ["1,1\n", "0,1\n", "1,0\n", "0,0\n"].iter().zip(counts).map(|(row, n)| row.repeat(n));
        project.write(
            &format!("predictions/{name}.csv"),
            format!("label,pred\n{}", rows.collect::<String>()),
        );
    }
    project.write(
        "README.md",
        "| Model | Accuracy | F1 |\n|---|---|---|\n| Forest | 0.838 | 0.812 |\n| Linear | 0.667 | 0.629 |\n\
         | Boosted | 0.915 | 0.904 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
    assert_has(&project, &["{avg(label = pred)}", "{f1(label, pred)}"]);
}

#[test]
fn the_contract_is_the_same_on_any_number_of_threads() {
    let contract = |threads| {
        let project = runs(&format!("Kestrel reaches 84.73 on reading.\n\n{TABLE}"));
        project.run(&["init", "--threads", threads]).exits(0);
        project.read("retally.toml")
    };
    assert_eq!(contract("1"), contract("5"));
}

#[test]
fn an_average_column_is_the_mean_of_the_cells_beside_it() {
    let project = Project::new();
    project.write(
        "scores.csv",
        "model,law,maths,music,art\nwren,41.37,62.59,55.10,12.5\navocet,53.82,71.46,60.33,14.5\n\
         swift,29.64,35.91,48.20,19.5\nkestrel,67.18,84.73,71.02,11.5\n",
    );
    // `art` is not printed, and is not in the average.
    project.write(
        "README.md",
        "| Model | Law | Maths | Music | Average |\n|---|---|---|---|---|\n\
         | Wren | 41.37 | 62.59 | 55.10 | 53.02 |\n| Avocet | 53.82 | 71.46 | 60.33 | 61.87 |\n\
         | Swift | 29.64 | 35.91 | 48.20 | 39.72 |\n| Kestrel | 67.18 | 84.73 | 71.02 | 74.31 |\n",
    );
    let draft = init(&project);
    assert_eq!(figures(&draft, "found").len(), 15);
    // Swift's is 37.92.
    assert_eq!(figures(&draft, "near_miss"), ["39.72"]);
}

#[test]
fn numbers_that_were_saved_as_text_are_searched() {
    let project = Project::new();
    project.write(
        "summary.csv",
        "model,accuracy,power\nwren,0.4137 ± 0.0113,12.91 W\navocet,0.5382 ± 0.0157,17.46 W\n\
         swift,0.2964 ± 0.0316,9.37 W\nkestrel,0.6718 ± 0.0192,23.58 W\n",
    );
    project.write(
        "README.md",
        "| Model | Accuracy | Power |\n|---|---|---|\n| Wren | 41.37 | 12.91 |\n\
         | Avocet | 53.82 | 17.46 |\n| Swift | 29.64 | 9.37 |\n| Kestrel | 67.18 | 23.58 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 8);
    assert_has(&project, &["regexp_extract(power"]);
}

#[test]
fn a_piece_of_a_number_in_text_explains_no_figure() {
    let rows = [("wren", "41.37"), ("avocet", "53.82"), ("swift", "29.64"), ("kestrel", "17.18")];
    // The table prints only what stands for `#`, which is right in the first two alone.
    let whole = ["# ± 0.5 W", "0.5 (#)"].map(|it| (it, 4));
    let pieces = ["1,0# W", "1 0# W", "#e-4 W", "#e+01 W", "# x 10^3", "2:#", "2m #s"];
    for (cell, found) in whole.into_iter().chain(pieces.map(|it| (it, 0))) {
        let (mut data, mut page) = ("model,power\n".to_owned(), String::new());
        for (model, figure) in rows {
            data += &format!("{model},\"{}\"\n", cell.replace('#', figure));
            page += &format!("| {model} | {figure} |\n");
        }
        let project = Project::new();
        project.write("summary.csv", data);
        project.write("README.md", format!("| Model | Power |\n|---|---|\n{page}"));
        assert_eq!(figures(&init(&project), "found").len(), found, "{cell}");
    }
}

#[test]
fn reports_with_the_same_headings_are_told_apart_by_their_files() {
    let project = Project::new();
    for (task, scores) in [("law", [41.37, 53.82, 29.64]), ("music", [62.59, 71.46, 35.91])] {
        let (mut data, mut page) = ("model,accuracy,loss\n".to_owned(), String::new());
        for (model, score) in ["wren", "avocet", "swift"].iter().zip(scores) {
            data += &format!("{model},{score},{:.3}\n", 90.0 / score);
            page += &format!("| {model} | {score} | {:.3} |\n", 90.0 / score);
        }
        let head = "# Results\n\n| Model | Accuracy | Loss |\n|---|---|---|\n";
        project
            .write(&format!("{task}.csv"), data)
            .write(&format!("{task}.md"), [head, &page].concat());
    }
    assert_eq!(figures(&init(&project), "found").len(), 12);
    assert_has(&project, &[r#"table = "law.md""#, r#"table = "music.md""#]);
    project.replace("music.md", "71.46", "53.82").verify().exits(1);
}

#[test]
fn a_gain_may_compare_other_runs_in_each_row() {
    let draft = |last: &str| {
        let project = Project::new();
        project.write("runs.csv", "run,accuracy\nr1,0.71342\nr2,0.76218\nr3,0.52871\nr4,0.60934\nr5,0.88416\nr6,0.90157\nr7,0.33729\nr8,0.36481\n");
        project.write(
            "README.md",
            format!(
                "| Task | Baseline accuracy | Best accuracy | Gain |\n|---|---|---|---|\n| Sorting | 0.71342 | 0.76218 | 0.04876 |\n\
                 | Copying | 0.52871 | 0.60934 | 0.08063 |\n| Adding | 0.88416 | 0.90157 | 0.01741 |\n| Parsing | 0.33729 | 0.36481 | {last} |\n"
            ),
        );
        init(&project)
    };
    assert_eq!(figures(&draft("0.02752"), "unexplained"), [""; 0]);
    assert_eq!(figures(&draft("0.02725"), "unexplained"), ["0.02725"]);
}

#[test]
fn a_spread_may_be_printed_as_a_share_of_its_mean() {
    // Each SD over its mean, as in 1.13 / 41.37
    let project = runs(
        "| Model | Algebra | CV |\n|---|---|---|\n| Wren | 41.37 | 2.731% |\n| Avocet | 53.82 | 2.917% |\n| Swift | 29.64 | 10.661% |\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
}

#[test]
fn a_row_that_is_quoted_keeps_its_last_per_cent_sign() {
    let project = Project::new();
    project.write("load.csv", "site,bin_before,bin_after,hour_before,hour_after\nord,60.13,41.37,173.21,160.64\natl,59.31,42.02,171.73,159.78\nden,71.77,44.49,182.35,161.11\n");
    project.write(
        "README.md",
        "| Site | Bin before | Bin after | Δ | Hour before | Hour after | Δ |\n|---|---|---|---|---|---|---|\n\
         | ORD | 60.13 | 41.37 | -31.20% | 173.21 | 160.64 | -7.26% |\n| ATL | 59.31 | 42.02 | -29.15% | 171.73 | 159.78 | -6.96% |\n\
         | DEN | 71.77 | 44.49 | -38.01% | 182.35 | 161.11 | -11.65% |\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
}
