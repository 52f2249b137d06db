//! No copy of a file is readable by more users than the file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::{EXTRACTION, PEOPLE, marked_files, study};
use crate::project::{Project, Run};

/// Runs under a umask that leaves new files readable by everybody.
fn run(project: &Project, arguments: &[&str]) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", "umask 022; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_retally")]);
    Run::of(shell.args(arguments).current_dir(project.path("")))
}

fn set_mode(project: &Project, path: &str, mode: u32) {
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

fn is_for_others(project: &Project, path: &str) -> bool {
    project.path(path).metadata().unwrap().permissions().mode() & 0o077 != 0
}

#[track_caller]
fn assert_owners_alone(project: &Project, folder: &str) {
    let copies = marked_files(project, folder);
    assert!(!copies.is_empty(), "{folder} has no copy");
    assert_eq!(copies.iter().find(|copy| is_for_others(project, copy)), None);
}

/// A public input whose files have a marker: one small, one large, and one in a pack.
fn open_study() -> Project {
    let project = Project::new();
    project
        .write("data/d.csv", PEOPLE)
        .write("data/large", PEOPLE.repeat(3000))
        .write("open.csv", "x\n1\n");
    (0..40).for_each(|number| _ = project.write(&format!("data/{number}"), number.to_string()));
    project.contract(
        "[inputs.open]\npath = 'open.csv'\n[inputs.d]\npath = 'data'\nfiles = '*.csv'
        [claims.each]\nfrom = 'd'\nby = 'subject'\nvalue = 'count(*)'
        [claims.n]\nfrom = 'd'\nvalue = 'count(*)'\nreported = 4",
    );
    project.run(&["pin"]).exits(0);
    for entry in walkdir::WalkDir::new(project.path("")).into_iter().flatten() {
        set_mode(&project, entry.path().to_str().unwrap(), 0o755);
    }
    project
}

#[test]
fn a_store_a_checkout_a_remote_and_a_bundle_are_no_wider_than_the_input() {
    let narrowings: [&[(&str, u32)]; 2] =
        [&[("data/d.csv", 0o600), ("data/large", 0o600)], &[("data", 0o700)]];
    for (narrowing, is_stored_first) in
        narrowings.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let project = open_study();
        if is_stored_first {
            run(&project, &["bundle", "--output", "b.zip"]).exits(0);
            assert!(is_for_others(&project, "b.zip"));
        }
        narrowing.iter().for_each(|&(path, mode)| set_mode(&project, path, mode));
        let report = run(&project, &["verify", "--json"]).exits(0).json();
        run(&project, &["store", "checkout", report["snapshot"].as_str().unwrap(), "out"]).exits(0);
        run(&project, &["store", "push", "remote"]).exits(0);
        run(&project, &["store", "pull", "remote", "--store", "pulled"]).exits(0);
        run(&project, &["bundle", "--output", "b.zip"]).exits(0);
        assert!(!is_for_others(&project, "b.zip"));
        // The entries keep their modes, though the archive was sent and lost its own.
        set_mode(&project, "b.zip", 0o644);
        run(&project, &["verify", "b.zip", "--store", "checkers"]).exits(0);
        for folder in [".retally", "out", "remote", "pulled", "checkers"] {
            assert_owners_alone(&project, folder);
        }
        assert!(is_for_others(&project, "out/open.csv"));
    }
}

#[test]
fn a_bundle_that_is_its_owners_alone_is_stored_so() {
    let project = open_study();
    run(&project, &["bundle", "--output", "b.zip"]).exits(0);
    set_mode(&project, "b.zip", 0o600);
    run(&project, &["verify", "b.zip", "--store", "checkers"]).exits(0);
    assert_owners_alone(&project, "checkers");
}

#[test]
fn an_extractions_output_is_no_wider_than_its_rows() {
    let project = study(EXTRACTION);
    set_mode(&project, "people/zebulon.csv", 0o600);
    run(&project, &["extract", "--output", "again"]).exits(0);
    assert_owners_alone(&project, "again");
}
