//! What the manual says of the code. `.ci/checks/manual` runs its commands.

use crate::project::Project;

#[test]
fn help_has_an_example_and_completions_know_the_commands() {
    let project = Project::new();
    project.run(&["--help"]).exits(0).says("retally demo").says("Exit status");
    project.run(&["verify", "--help"]).exits(0).says("Examples:");
    project.run(&["verify", "--no-such-flag"]).exits(2);
    project.run(&["completions", "bash"]).exits(0).says("--allow-partial");
}

#[test]
fn watch_verifies_again_after_a_change() {
    use std::io::{BufRead, BufReader};

    let project =
        Project::with_csv("x\n1\n2\n", "[claims.c]\nfrom = 'd'\nvalue = 'sum(x)'\nreported = 40");
    let mut command = project.command(&["verify", "--watch"]);
    let mut child = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut verdicts = lines.filter(|line| line.starts_with("verdict"));
    let first = verdicts.next();
    project.replace("retally.toml", "reported = 40", "reported = 3");
    let second = verdicts.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(first.unwrap().contains("failed") && second.unwrap().contains("confirmed"));
}
