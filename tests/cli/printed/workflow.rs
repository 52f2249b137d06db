//! A printed entry is claims to every other command.

use super::*;

#[test]
fn explain_takes_an_entry_or_one_of_its_holes() {
    let keys = "by = 'model'\ncell.Reading = '{max(score) - 1}'\ncell.Algebra = '{min(score) + 1}'";
    let project = with_table(RUNS, TABLE, keys);
    project.run(&["explain", "main"]).exits(0).says("claim main.1").says("claim main.2");
    project.run(&["explain", "main.2"]).exits(0).says("min(score) + 1").never_says("main.1");
}

#[test]
fn a_registration_fixes_each_hole() {
    let keys = "by = 'model'\ncell.Reading = '{max(score) - 1}'\ncell.Algebra = '{min(score) + 1}'";
    let project = with_table(RUNS, TABLE, keys);
    let registered = project.run(&["register", "--output", "plan.toml", "--json"]).exits(0).json();
    let entry = format!(
        "[registration]\npath = {}\nsha256 = {}\n",
        registered["path"], registered["sha256"]
    );
    project.write("retally.toml", project.read("retally.toml") + &entry);
    let standing = |run: &Run, key| run.claim(key)["registration"].clone();
    let run = project.verify().exits(0);
    assert_eq!(
        [standing(&run, "main.1/Wren"), standing(&run, "main.2/Wren")],
        ["preregistered"; 2]
    );

    project.replace("retally.toml", "min(score) + 1", "1 + min(score) * 1");
    let run = project.verify().exits(1);
    assert_eq!(
        [standing(&run, "main.1/Wren"), standing(&run, "main.2/Wren")],
        ["preregistered", "amended"]
    );
}

#[test]
fn the_gate_diff_and_sarif_see_its_cells() {
    let project = with_table(RUNS, TABLE, &format!("{MEANS}\nbold.Reading = 'min'"));
    project.replace("post.md", "21.0", "**21.0**");
    project.run(&["verify", "--report", "old.json"]).exits(0);
    project.run(&["gate", "--report", "old.json"]).exits(0);

    project.replace("d.csv", "Avocet,Algebra,30", "Avocet,Algebra,34").run(&["pin"]).exits(0);
    project.run(&["gate", "--report", "old.json"]).exits(1);
    project.run(&["verify", "--report", "new.json", "--report", "new.sarif"]).exits(1);
    project.run(&["diff", "old.json", "new.json"]).says("main.1/Avocet/Algebra");
    let sarif: serde_json::Value = serde_json::from_str(&project.read("new.sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&"post.md".into(), &4.into())
    );
}

#[test]
fn mending_bold_loses_no_figure_in_a_diff() {
    let project = with_table(RUNS, TABLE, &format!("{MEANS}\nbold.Reading = 'min'"));
    project.run(&["verify", "--report", "old.json"]).exits(1);
    project
        .replace("post.md", "21.0", "**21.0**")
        .run(&["verify", "--report", "new.json"])
        .exits(0);
    let moved = project.run(&["diff", "old.json", "new.json", "--json"]).json();
    assert_eq!(moved["no_longer_checked"], serde_json::json!([]));
}

#[test]
fn a_saved_report_names_no_private_group_that_is_not_printed() {
    let csv = format!("{RUNS}MARKER,Algebra,5\nMARKER,Reading,6\n");
    // The stray row has the hidden group's figures, so the terminal proposes its label.
    let project = with_table(&csv, &format!("{TABLE}\nPlover | 5.0 | 6.0"), MEANS);
    project.replace("retally.toml", "[printed", "private = true\n[printed");
    for post in [project.read("post.md"), markdown("Model | Algebra\nPlover | 5.0")] {
        project.write("post.md", post);
        for report in ["o.json", "o.md", "o.html", "o.xml", "o.sarif", "o.tex"] {
            project.run(&["verify", "--report", report]).exits(1).says("\"MARKER\" = \"Plover\"");
            assert!(!project.read(report).contains("MARKER"), "{report}");
        }
    }
}
