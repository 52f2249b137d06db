//! Files that must not reach a bundle or a remote, by whatever road they came into a snapshot.

use std::fs;

use super::{EXTRACTION, PEOPLE, marked_files, study};
use crate::project::{Project, Run};

/// Pins and verifies this contract.
fn verify(project: &Project, contract: &str, toml: &str) -> Run {
    project.write(contract, format!("format = 1\n{toml}")).run(&["pin", contract]).exits(0);
    project.run(&["verify", contract]).exits(0)
}

/// Pushes to a new folder, and demands that no marker gets there.
#[track_caller]
fn push(project: &Project, exit: i32) -> Run {
    _ = fs::remove_dir_all(project.path("remote"));
    let run = project.run(&["store", "push", "remote"]).exits(exit);
    assert_eq!(marked_files(project, "remote"), [""; 0]);
    run
}

#[track_caller]
fn refuse_bundle(project: &Project, contract: &str) -> Run {
    let run = project.run(&["bundle", contract, "--output", "b.zip"]).exits(2);
    assert!(!project.path("b.zip").exists());
    run
}

#[test]
fn an_earlier_snapshot_stays_behind_whatever_the_contract_is_called() {
    let (public, private) =
        ("[inputs.d]\npath = 'd.csv'", "[inputs.d]\npath = 'd.csv'\nprivate = true");
    // Whether the file was edited since, and whether the store has seen it as private.
    for (is_edited, is_verified) in [(false, true), (true, true), (false, false), (true, false)] {
        let project = Project::new();
        verify(project.write("d.csv", PEOPLE), "trial.toml", public);
        if is_edited {
            project.replace("d.csv", "drug", "pill");
        }
        project.write("trial.toml", format!("format = 1\n{private}"));
        if is_verified {
            verify(&project, "trial.toml", private);
            fs::remove_file(project.path("trial.toml")).unwrap();
        }
        push(&project, 0).says("stays here").says("`d`").never_says("up to date");
        assert_ne!(marked_files(&project, ".retally"), [""; 0]);
    }
}

#[test]
fn another_contracts_private_file_is_known_in_a_pack_until_it_is_published() {
    let project = Project::new();
    (0..40).for_each(|number| _ = project.write(&format!("all/{number}"), number.to_string()));
    project.write("all/renamed.txt", PEOPLE).write("d.csv", PEOPLE);
    verify(&project, "open.toml", "[inputs.all]\npath = 'all'");
    verify(&project, "trial.toml", "[inputs.d]\npath = 'd.csv'\nprivate = true");
    push(&project, 0).says("all/renamed.txt").says("1 snapshot,");
    refuse_bundle(&project, "open.toml").says("all/renamed.txt").says("private = false");
    verify(&project, "trial.toml", "[inputs.d]\npath = 'd.csv'\nprivate = false");
    project.run(&["bundle", "open.toml", "--output", "b.zip"]).exits(0);
    project.run(&["store", "push", "remote"]).exits(0).never_says("stays here");
}

#[test]
fn a_copy_of_a_private_file_is_private_under_any_name() {
    for path in ["open/copy.csv", "open"] {
        let project = study("");
        project.write("open/copy.csv", PEOPLE).write("open/empty", "").write("people/empty", "");
        let files = if path == "open" { "files = '*.csv'" } else { "" };
        let more = format!(
            "[inputs.open]\npath = '{path}'\n{files}\n\
             [claims.each]\nfrom = 'open'\nby = 'subject'\nvalue = 'sum(dose)'\n"
        );
        project.write("retally.toml", project.read("retally.toml") + &more).run(&["pin"]).exits(0);
        project.run(&["verify", "--report", "r.json"]).exits(0).says("open/copy.csv is a copy");
        refuse_bundle(&project, "retally.toml").says("`open`");
        push(&project, 0).says("1 snapshot,");
        assert_eq!(
            [marked_files(&project, "r.json"), marked_files(&project, ".retally")].concat(),
            [""; 0]
        );
        // An empty file is no copy of another empty one.
        project.write("open/copy.csv", "subject,dose\nnobody,1\n").run(&["pin"]).exits(0);
        project.run(&["bundle", "--output", "b.zip"]).exits(0);
    }
}

#[test]
fn an_extractions_folder_is_private_though_no_input_names_the_extraction() {
    for path in ["out/all.jsonl", "out/all", "out"] {
        let project = study(EXTRACTION);
        let text = project.read("retally.toml");
        let (head, _) = text.split_once("[inputs.copied]").unwrap();
        project.write("retally.toml", format!("{head}[inputs.made]\npath = '{path}'\n"));
        project.run(&["pin"]).exits(0);
        refuse_bundle(&project, "retally.toml").says("the extraction `copy`");
        push(&project, 0);
    }
}

#[test]
fn a_sealed_file_and_its_salt_stay_before_they_are_declared() {
    for (sealed, keys) in [
        ("data/outcomes.csv", "path = 'data'"),
        ("data/outcomes.csv", "path = 'data'\nexclude = ['*.salt']"),
        ("data/outcomes.csv", "path = 'data'\nexclude = ['outcomes.csv']"),
        ("data/outcomes.csv", "path = 'data/outcomes.csv'"),
        ("data", "path = 'data/outcomes.csv'"),
    ] {
        let (project, toml) = (Project::new(), format!("[inputs.d]\n{keys}"));
        project.write("data/outcomes.csv", PEOPLE).write("data/design.csv", "arm\ndrug\n");
        verify(&project, "retally.toml", &toml);
        project.run(&["seal", sealed]).exits(0);
        push(&project, 0);
        verify(&project, "retally.toml", &toml).says("is sealed, or is a salt");
        refuse_bundle(&project, "retally.toml").says("`d`");
        push(&project, 0);
        let salt = project.read(&format!("{sealed}.salt"));
        let objects = fs::read_dir(project.path(".retally/objects")).unwrap();
        assert!(
            objects.flatten().all(|object| fs::read(object.path()).unwrap() != salt.as_bytes())
        );
        verify(&project, "retally.toml", &format!("{toml}\nprivate = false"));
        project.run(&["bundle", "--output", "b.zip"]).exits(0);
    }
}

#[test]
fn credentials_and_git_history_are_refused_and_each_is_named() {
    let project = Project::new();
    project
        .write("data/d.csv", "x\n1\n")
        .write("data/.env", "KEY=zebulon")
        .write("data/.env.example", "KEY=");
    project
        .write("data/.git/config", "zebulon")
        .write("data/.git/HEAD", "")
        .write("e.csv", "y\n2\n");
    let toml = "[inputs.data]\npath = 'data'\n# exclude\n\
        [inputs.a]\npath = 'e.csv'\nurl = 'https://me:zebulon@example.org/e.csv'\n\
        [inputs.b]\npath = 'e.csv'\nurl = 'https://example.org/e.csv?access_token=zebulon'";
    verify(&project, "retally.toml", toml);
    for run in [refuse_bundle(&project, "retally.toml"), push(&project, 2)] {
        let run =
            run.says("data/.env ").says("input `a`").says("`access_token`").never_says("zebulon");
        assert_eq!(run.never_says(".env.example").stderr.matches("data/.git ").count(), 1);
    }
    let mended =
        toml.replace("# exclude", "exclude = ['.env', '.git/**']").replace("me:zebulon@", "");
    verify(&project, "retally.toml", &mended.replace("access_token=zebulon", "raw=1"));
    project.run(&["bundle", "--output", "b.zip"]).exits(0);
    assert_eq!(marked_files(&project, "b.zip"), [""; 0]);
    push(&project, 2).says("1 snapshot,");
}
