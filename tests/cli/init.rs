//! `init`. The figures are worked by hand from these rows.

use serde_json::Value;

use crate::project::Project;

/// Scores are `7.31 × id` for odd ids, in `north`, and `3.17 × id` for even ones, in `south's`.
fn study(writeup: &str) -> Project {
    let row = |id: u32| match id % 2 {
        1 => format!("{id},north,{:.2},{}\n", 7.31 * f64::from(id), u8::from(id.is_multiple_of(3))),
        _ => {
            format!("{id},south's,{:.2},{}\n", 3.17 * f64::from(id), u8::from(id.is_multiple_of(3)))
        }
    };
    let project = Project::new();
    project.write(
        "data/my runs.csv",
        format!("id,site,Test Score,passed\n{}", (1..=128).map(row).collect::<String>()),
    );
    project.write("post.md", writeup);
    project
}

fn init(project: &Project) -> Vec<Value> {
    let run = project.run(&["init", "data/my runs.csv", "post.md", "--json"]).exits(0);
    run.json()["figures"].as_array().unwrap().clone()
}

#[test]
fn proposed_claims_verify_and_wait_for_review() {
    // The odd ids average 64 and the even ones 65, and 42 of the 128 are multiples of 3.
    let project = study(
        "We made 128 runs, and 32.8% of them passed.\n\n\
         | site | mean test score | highest score |\n|---|---|---|\n| north | 467.84 | 928.4 |\n| south's | 206.05 | 405.8 |\n\n\
         On test score, north leads south's by 261.8.\n",
    );
    let figures = init(&project);
    let values: Vec<_> =
        figures.iter().map(|figure| figure["claim"]["value"].as_str().unwrap()).collect();
    let (mean, max) = (r#"avg("Test Score")"#, r#"max("Test Score")"#);
    let gap =
        format!("{mean} filter (where site = 'north') - {mean} filter (where site = 'south''s')");
    assert_eq!(values, ["count(*)", "avg(passed)", mean, max, mean, max, &gap]);
    assert_eq!(project.verify().exits(3).json()["summary"]["confirmed"], 7);
    project.replace("retally.toml", "review = true\n", "").verify().exits(0);
}

#[test]
fn a_wrong_figure_is_named_as_a_near_miss_and_its_stub_refutes_it() {
    let project = study("The mean test score in the north was 476.8.\n");
    project
        .run(&["init", "data/my runs.csv", "post.md"])
        .exits(0)
        .says("post.md:1 says 476.8")
        .says("is 467.8");
    let contract = project.read("retally.toml");
    let (head, stub) = contract.split_once("# [claims.").unwrap();
    project.write("retally.toml", format!("{head}[claims.{}", stub.replace("\n# ", "\n")));
    assert_eq!(project.verify().exits(1).claim("mean_test_score_north")["status"], "refuted");
}

#[test]
fn a_short_figure_that_matches_by_chance_is_only_a_stub() {
    // There are 2 sites, and 64 runs at each.
    let project = study("We trained for 2 epochs with a batch of 64.\n");
    assert!(init(&project).iter().all(|figure| figure["outcome"] != "found"));
    assert_eq!(project.verify().json()["claims"], serde_json::json!([]));
    assert_eq!(project.read("retally.toml").matches("# [claims.").count(), 2);
}

#[test]
fn a_repeated_sentence_gets_a_quote_of_its_own() {
    let project = study(
        "# North\n\nThe mean test score was 467.84.\n\n# All\n\nThe mean test score was 336.945.\n",
    );
    let figures = init(&project);
    assert_eq!(figures[1]["claim"]["where"], Value::Null);
    assert_ne!(figures[0]["quote"], figures[1]["quote"]);
    assert_eq!(project.verify().exits(3).json()["summary"]["refuted"], 0);
}

#[test]
fn other_files_are_pinned_and_a_contract_is_never_overwritten() {
    let project = study("");
    project
        .write("model.bin", [0, 159])
        .write("ragged.csv", "a,b\n1,2\n3\n")
        .write("notes.txt", "We made 128 runs.\n");
    let files = ["init", "model.bin", "ragged.csv", "data", "./data/my runs.csv", "notes.txt"];
    project
        .run(&files)
        .exits(0)
        .says("ragged.csv is pinned but not searched")
        .says("4 inputs pinned, 1 figure in 1 write-up");
    let written = project.read("retally.toml");
    project.verify().exits(3);
    project.run(&files).exits(2).says("never overwrites");
    assert_eq!(project.read("retally.toml"), written);
    Project::new().run(&["init", "."]).exits(2).says("name the files");
    Project::new().run(&["init", "gone.csv"]).exits(2).says("gone.csv");
}

#[test]
fn a_file_that_cannot_be_read_stops_no_other() {
    let project = Project::new();
    project.write("good.csv", "score\n1\n5\n").write("post.md", "The mean score is 3.00.");
    for name in ["old.csv", "old.txt", "old.md"] {
        project.write(name, b"city,n\nK\xf6ln,1\nBern,2\n");
    }
    let run =
        project.run(&["init", "old.csv", "old.txt", "old.md", "good.csv", "post.md"]).exits(0);
    run.says("old.txt is pinned but not searched").says("old.md is left out").says("`encoding`");
    assert!(project.read("retally.toml").contains("avg(score)"));
}

#[test]
fn each_sheet_is_an_input_and_totals_are_dropped_in_plain_sight() {
    let project = Project::new();
    project.copy("fixtures/formats/awkward.xlsx", "book.xlsx");
    project.write("sites.csv", "site,visits\nA,1013\nB,2240\nTotal,3253\n");
    project.write("post.md", "The total of visits is 3253.");
    project.run(&["init", "book.xlsx", "sites.csv", "post.md"]).exits(0).says("hidden_rows");
    let contract = project.read("retally.toml");
    for line in ["[inputs.book_runs]", "sheet = \"Runs\"", "\ntotals = \"drop\"", "sum(visits)"] {
        assert!(contract.contains(line), "no {line} in {contract}");
    }
    assert!(!contract.contains("Notes"), "{contract}");
}
