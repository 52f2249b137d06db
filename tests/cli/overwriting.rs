//! Which files a command may replace, and what it leaves behind when it is stopped.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::project::{Project, Run};

const FORMS: [&str; 6] = ["json", "md", "html", "xml", "sarif", "tex"];

fn study() -> Project {
    Project::with_csv("x\n1\n2\n", "[claims.total]\nfrom = 'd'\nvalue = 'sum(x)'\nreported = 3")
}

#[test]
fn a_report_replaces_an_earlier_one_of_its_contract_and_keeps_its_mode() {
    let project = study();
    fs::create_dir(project.path("out")).unwrap();
    let names = FORMS.map(|form| [format!("r.{form}"), format!("out/r.{form}")]).concat();
    let flags = names.iter().flat_map(|name| ["--report", name]);
    let verify: Vec<&str> = ["verify"].into_iter().chain(flags).collect();
    project.write("r.json", "").run(&verify).exits(0);
    fs::set_permissions(project.path("r.md"), PermissionsExt::from_mode(0o600)).unwrap();
    project.replace("retally.toml", "reported = 3", "reported = 4").run(&verify).exits(1);
    assert!(names.iter().all(|name| project.read(name).contains("fail")));
    assert_eq!(project.path("r.md").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_report_replaces_no_other_file() {
    let project = study();
    project.run(&["verify", "--report", "r.md"]).exits(0);
    let report = project.read("r.md");
    for (name, text) in [
        ("README.md", "# Mine\n"),
        ("before.md", &format!("# Mine\n\nWe found:\n\n{report}")),
        ("after.md", &format!("{report}\nMy notes.\n")),
        ("package.json", r#"{"name": "retally", "format": 1}"#),
        ("index.html", "<p>Checked with retally.</p>"),
        ("pom.xml", "<?xml version=\"1.0\"?>\n<testsuites name=\"pytest\">"),
        ("lint.sarif", r#"{"runs": [{"tool": {"driver": {"name": "lint"}}}]}"#),
        ("paper.tex", "\\documentclass{article}"),
    ] {
        project
            .write(name, text)
            .run(&["verify", "--report", "new.md", "--report", name])
            .exits(2)
            .says(name);
        assert_eq!(project.read(name), text);
    }
    symlink("README.md", project.path("link.md")).unwrap();
    project.run(&["verify", "--report", "link.md"]).exits(2);
    fs::set_permissions(project.path("r.md"), PermissionsExt::from_mode(0o444)).unwrap();
    project.run(&["verify", "--report", "r.md"]).exits(2).says("read-only");
    assert!(project.path("link.md").is_symlink() && !project.path("new.md").exists());
}

#[test]
fn a_report_of_another_contract_is_not_replaced() {
    let (project, original) = (Project::new(), study());
    let contract = original.read("retally.toml");
    for (path, title) in [("a/retally.toml", "a"), ("b/retally.toml", "b"), ("a/other.toml", "c")] {
        project.write(path, format!("title = '{title}'\n{contract}"));
        project.write(&format!("{}/d.csv", &path[..1]), original.read("d.csv"));
    }
    for (report, other) in [
        ("r.json", "b/retally.toml"),
        ("r.md", "b/retally.toml"),
        ("r.html", "b/retally.toml"),
        ("a/r.tex", "b/retally.toml"),
        ("a/r.json", "a/other.toml"),
    ] {
        project.run(&["verify", "a/retally.toml", "--report", report]).exits(0);
        let old = project.read(report);
        project.run(&["verify", other, "--report", report]).exits(2).says("a/retally.toml");
        assert_eq!(project.read(report), old);
    }
    // The first contract has changed since, so no hash says whose these are.
    project.replace("a/retally.toml", "'a'", "'edited'");
    for other in ["b/retally.toml", "a/other.toml"] {
        project.run(&["verify", other, "--report", "a/r.json"]).exits(2).says("a/retally.toml");
    }
    project
        .run(&["verify", "a/retally.toml", "--report", "a/r.json", "--report", "r.json"])
        .exits(0);
}

#[test]
fn a_registration_is_not_written_over_a_link() {
    let project = study();
    symlink("elsewhere", project.path("plan.toml")).unwrap();
    project.run(&["register", "--output", "plan.toml"]).exits(2).says("already there");
    assert!(project.path("plan.toml").is_symlink());
}

#[test]
fn a_signal_removes_the_drafts_and_still_ends_the_process() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let project = study();
        project.verify().exits(0);
        project.replace("retally.toml", "reported = 3", "reported = 4");
        // While the store is locked, `update` waits with its drafts written.
        let lock = fs::File::open(project.path(".retally/lock")).unwrap();
        lock.lock().unwrap();
        let mut child = project.command(&["update"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = [0];
        std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut said).unwrap();
        assert_eq!(drafts(&project), 1);
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        // A shell ignores Ctrl-C in its background jobs, and then so does retally.
        let is_ignored = Command::new("sh")
            .args(["-c", &format!("kill -{signal} $$")])
            .status()
            .unwrap()
            .success();
        if is_ignored {
            lock.unlock().unwrap();
        }
        assert_eq!(child.wait().unwrap().signal(), (!is_ignored).then_some(signal));
        assert_eq!(drafts(&project), 0);
    }
}

#[test]
fn a_paragraph_that_is_saved_during_an_update_is_kept() {
    let claim = "[claims.total]\nfrom = 'd'\nvalue = 'sum(x)'\nquote = 'total is {}'";
    let project = crate::writeups::study("x\n1\n2\n", ("a.md", "The total is 4.\n"), "", claim);
    project.verify().exits(1);
    let lock = fs::File::open(project.path(".retally/lock")).unwrap();
    lock.lock().unwrap();
    let mut child = project.command(&["update"]).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    let mut paper = fs::File::options().append(true).open(project.path("a.md")).unwrap();
    paper.write_all(b"More.\n").unwrap();
    lock.unlock().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(2));
    assert_eq!((project.read("a.md").as_str(), drafts(&project)), ("The total is 4.\nMore.\n", 0));
}

fn drafts(project: &Project) -> usize {
    let entries = walkdir::WalkDir::new(project.path("")).into_iter().map(Result::unwrap);
    entries.filter(|entry| retally_store::durable::is_draft(entry.file_name())).count()
}

#[test]
fn no_text_of_a_users_starts_a_line_that_ci_would_obey() {
    let project = Project::new();
    project
        .write("d.csv", "x\n1\n2\n")
        .write("a\n::error::x.md", "::error::y\nThe total is 4. ##[error]z\n");
    project.contract(
        r#"writeups = ["a\n::error::x.md"]
        [inputs.d]
        path = 'd.csv'
        PIN
        [claims.total]
        from = 'd'
        value = 'sum(x)'
        quote = 'total is {}'
        [claims.known]
        from = 'd'
        value = 'sum(x)'
        reported = 9
        known = "a\n::error::x""#,
    );
    for (arguments, exit) in [
        (&["verify"][..], 1),
        (&["explain", "known"], 0),
        (&["update", "--dry-run"], 3),
        (&["verify", "b\n::error::x.toml"], 2),
    ] {
        let Run { stdout, stderr, .. } =
            project.run(arguments).exits(exit).says("::error::x").never_says("##[");
        let mut lines = stdout.lines().chain(stderr.lines());
        assert_eq!(lines.find(|line| line.trim_start().starts_with("::")), None);
    }
}
