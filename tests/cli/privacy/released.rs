//! What version 0.1.0 wrote of a study with private rows, before reports withheld anything.

use serde_json::Value;

use super::marked_files;
use crate::project::Project;

/// The study with its extraction's folder, and the `report.json`, `bundle.zip` and `store` of
/// `retally verify --report report.json` and `retally bundle`. Never write them again.
fn study() -> (Project, Value) {
    let project = Project::new();
    project.copy("tests/cli/privacy/version-0.1.0", ".");
    let report = serde_json::from_str(&project.read("report.json")).unwrap();
    (project, report)
}

#[test]
fn its_reports_pass_the_gate_only_while_every_private_result_is_true() {
    let (project, report) = study();
    project.run(&["gate", "--report", "report.json"]).exits(0);
    project.run(&["gate", "rows.toml", "--report", "rows.json"]).exits(0);
    for (pointer, named) in [("/claims/1/value", "each/Zebulon-1"), ("/snapshot", "snapshot")] {
        let mut edited = report.clone();
        *edited.pointer_mut(pointer).unwrap() = "0".repeat(64).into();
        project.write("report.json", edited.to_string());
        project.run(&["gate", "--report", "report.json"]).exits(1).says(named);
    }
}

#[test]
fn its_bundle_and_its_store_open_whole() {
    let (project, report) = study();
    let id = report["snapshot"].as_str().unwrap();
    for source in [&["bundle.zip"][..], &["--snapshot", id]] {
        let run =
            project.run(&[&["verify", "--json", "--input", "people=people.csv"], source].concat());
        let run = run.exits(0).never_says("Zebulon");
        assert_eq!([&run.json()["snapshot"], &run.claim("copies")["status"]], [id, "confirmed"]);
    }
    project
        .run(&["verify", "bundle.zip", "--input", "people=people.csv"])
        .exits(0)
        .says("same as the author's");
    project.run(&["store", "check"]).exits(0);
}

#[test]
fn its_private_outputs_and_reports_are_not_pushed() {
    let (project, report) = study();
    ["retally.toml", "rows.toml"]
        .iter()
        .for_each(|name| std::fs::remove_file(project.path(name)).unwrap());
    let run = project.run(&["store", "push", "remote", "--store", "store", "--json"]).exits(0);
    let pushed = run.says("`copied`").says("holds private results").json();
    assert_eq!([&pushed["snapshots"], &pushed["reports"], &pushed["held_back"]], [1, 0, 2]);
    assert_eq!(marked_files(&project, "remote"), [""; 0]);
    let id = report["snapshot"].as_str().unwrap();
    project
        .run(&["bundle", "--snapshot", id, "--store", "store", "--output", "b.zip"])
        .exits(2)
        .says("`copied`");
}
