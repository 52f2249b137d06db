//! A store, a bundle, a report and a signature of format 1, as version 0.1.0 wrote them.

use serde_json::Value;

use crate::project::Project;

/// A copy of the samples, and the frozen report.
fn samples() -> (Project, Value) {
    let project = Project::new();
    let report = serde_json::from_str(&project.copy("fixtures/format-1", ".").read("report.json"));
    (project, report.unwrap())
}

#[test]
fn the_store_and_the_bundle_give_the_frozen_digests() {
    let (project, frozen) = samples();
    project.run(&["store", "check", "--store", "store"]).exits(0);
    let stored = ["--store", "store", "--snapshot", frozen["snapshot"].as_str().unwrap()];
    for source in [&stored[..], &["bundle.zip"]] {
        let verify = [&["verify", "--json", "--input", "people=people.csv"], source].concat();
        let today = project.run(&verify).exits(0).json();
        assert_eq!(today["snapshot"], frozen["snapshot"]);
        assert_eq!(today["results_digest"], frozen["results_digest"]);
    }
}

#[test]
fn the_signed_report_passes_the_gate() {
    let (project, frozen) = samples();
    let id = frozen["snapshot"].as_str().unwrap();
    project.run(&["store", "checkout", id, "study", "--store", "store"]).exits(0);
    let gate =
        ["gate", "study/retally.toml", "--report", "report.json", "--signers", "allowed_signers"];
    project.run(&gate).exits(0).says("signed by checker@example.org");
    project.write("study/rounds/2.csv", "team,score\n").run(&gate).exits(1).says("`rounds`");
}

#[test]
fn the_report_passes_the_recomputing_gate_until_a_status_is_edited() {
    let (project, frozen) = samples();
    let id = frozen["snapshot"].as_str().unwrap();
    project.run(&["store", "checkout", id, "study", "--store", "store"]).exits(0);
    let gate =
        ["gate", "study/retally.toml", "--report", "report.json", "--input", "people=people.csv"];
    project.run(&gate).exits(0);
    let mut edited = frozen.clone();
    edited["claims"][2]["figures"][0]["status"] = "consistent".into();
    project.write("report.json", edited.to_string());
    project.run(&gate).exits(1).says("claims.age.figures.0.status");
}
