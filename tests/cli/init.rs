//! `init` and `suggest`. Unless a test says otherwise, its figures are worked by hand from its rows.

mod files;
mod groups;
mod headings;
mod joins;
mod layouts;
mod logs;
mod models;
mod remedies;
mod scripts;
mod sentences;
mod shapes;
mod sources;
mod suggest;
mod tables;

use serde_json::Value;

use crate::project::Project;

/// Each model's three seeds score `mean - spread`, `mean` and `mean + spread`, so `spread` is their SD.
const RUNS: [(&str, &str, f64, f64); 8] = [
    ("wren", "algebra", 0.4137, 0.0113),
    ("wren", "reading", 0.6259, 0.0241),
    ("avocet", "algebra", 0.5382, 0.0157),
    ("avocet", "reading", 0.7146, 0.0069),
    ("k2_final", "algebra", 0.6718, 0.0192),
    ("k2_final", "reading", 0.8473, 0.0138),
    ("swift", "algebra", 0.2964, 0.0316),
    ("swift", "reading", 0.3591, 0.0274),
];

const TABLE: &str = "## Main results\n\n\
    | Model | Algebra | Reading |\n|---|---|---|\n\
    | Wren | 41.37 ± 1.13 | 62.59 ± 2.41 |\n\
    | Avocet | 53.82 ± 1.57 | 71.46 ± 0.69 |\n\
    | Kestrel (ours) | 67.18 ± 1.92 | 84.73 ± 1.38 |\n\
    | Swift | 29.64 ± 3.16 | 35.91 ± 2.74 |\n";

/// A folder for each model and seed, with nested JSON in it.
fn runs(writeup: &str) -> Project {
    let project = Project::new();
    for (own, seed) in RUNS.chunks(2).flat_map(|own| [0, 1, 2].map(|seed| (own, seed))) {
        let task = |&(_, task, mean, spread): &(&str, &str, f64, f64)| {
            format!(r#""{task}": {{"accuracy": {:.4}}}"#, mean + spread * f64::from(seed - 1))
        };
        let json = format!(r#"{{"name": "x", "tasks": {{{}, {}}}}}"#, task(&own[0]), task(&own[1]));
        project.write(&format!("runs/{}/seed{seed}/eval.json", own[0].0), json);
    }
    project.write("README.md", writeup);
    project
}

fn penguins(writeup: &str) -> Project {
    let project = Project::new();
    project.copy("fixtures/penguins/penguins.csv", "penguins.csv").write("paper.md", writeup);
    project
}

fn init(project: &Project) -> Value {
    project.run(&["init", "--json"]).exits(0).json()
}

/// The text of each figure that has this outcome.
fn figures<'a>(draft: &'a Value, outcome: &str) -> Vec<&'a str> {
    let all = draft["figures"].as_array().unwrap().iter();
    all.filter(|it| it["outcome"] == outcome).map(|it| it["text"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(project: &Project, lines: &[&str]) {
    let contract = project.read("retally.toml");
    lines.iter().for_each(|line| assert!(contract.contains(line), "no {line} in\n{contract}"));
}
