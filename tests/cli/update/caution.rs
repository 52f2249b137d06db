//! The figures that `update` must not rewrite on its own.

use super::{corrected, mean};
use crate::project::Project;

fn claim(value: &str, rest: &str) -> String {
    format!("[claims.c]\nfrom = 'd'\nvalue = '{value}'\n{rest}\n")
}

#[track_caller]
fn leaves(project: &Project, name: &str, why: &str) {
    let before = project.read(name);
    project.run(&["update"]).exits(1).says(why);
    assert_eq!(project.read(name), before);
}

#[test]
fn a_figure_in_another_unit_is_left_until_it_is_named() {
    for (words, value, quote, why, forced) in [
        ("We won 51.3%.", "avg(x) / 5", "won {}%", "`percent = true`", "We won 0.6%."),
        (
            "We had 3.1 million.",
            "avg(x) * 1e6",
            "had {} million",
            "/ 1000000",
            "We had 2750000.0 million.",
        ),
        ("It took 2.4 ms.", "avg(x) / 1000", "took {} ms", "* 1000", "It took 0.0 ms."),
    ] {
        let project = corrected(("a.md", words), &claim(value, &format!("quote = '{quote}'")));
        leaves(&project, "a.md", why);
        project.run(&["update", "--at", "a.md:1"]).says("→");
        assert_eq!(project.read("a.md"), forced);
    }
}

#[test]
fn figures_that_cannot_round_from_one_value_are_all_left() {
    for (words, rest) in [
        ("It is 2.00.\n\nWe first said it is 1.90.", ""),
        ("It is 2.75.\n\nWe first said it is 2.00.", ""),
        ("It is 2.0.\n\nWe first said it is 2.1.", ""),
        ("It is 2.00.", "reported = 2.75"),
    ] {
        let project = corrected(("a.md", words), &mean(&format!("quote = 'is {{}}'\n{rest}")));
        leaves(&project, "a.md", "its figures disagree");
    }
    let words = "It is 2.04.\n\nSo it is 2.0.\n\nRoughly, it is 2.\n\nIt is < 5.";
    let project = corrected(("a.md", words), &mean("quote = 'is {}'\nreported = '2.0'"));
    project.run(&["update"]).exits(0);
    assert_eq!(
        project.read("a.md"),
        "It is 2.75.\n\nSo it is 2.8.\n\nRoughly, it is 3.\n\nIt is < 5."
    );
}

#[test]
fn at_rewrites_its_line_and_no_other() {
    let project =
        corrected(("a.md", "It is 2.00.\n\nWe first said it is 1.90."), &mean("quote = 'is {}'"));
    project.run(&["update", "--at", "a.md:2"]).exits(2).says("no claim checks a figure at a.md:2");
    project.run(&["update", "--at", "a.md"]).exits(2).says("FILE:LINE");
    project.run(&["update", "--at", "./a.md:1"]).exits(1).says("--at a.md:3");
    assert_eq!(project.read("a.md"), "It is 2.75.\n\nWe first said it is 1.90.");
}

#[test]
fn a_guess_is_never_written() {
    let project = corrected(("a.md", "Mean 2.00."), &mean("quote = 'Mean {}'\nreview = true"));
    leaves(&project, "a.md", "`review = true`");
    project.run(&["update", "--at", "a.md:1"]).exits(1);
    assert_eq!(project.read("a.md"), "Mean 2.00.");
}

#[test]
fn a_vanishing_p_becomes_a_bound() {
    for (name, old, quote, new) in [
        ("a.md", "It held (p = 0.03).", "p = {}", "It held (p < 0.01)."),
        ("a.md", "It held (*P*=.031).", "P={}", "It held (*P*<.001)."),
        ("a.tex", "It held ($p = 0.03$).", "p = {}", "It held ($p < 0.01$)."),
        ("a.md", "A p-value of 0.03.", "value of {}", "A p-value of < 0.01."),
        ("a.md", "A gap of 0.03.", "gap of {}", "A gap of 0.00."),
    ] {
        let project = corrected((name, old), &claim("avg(x) / 1e5", &format!("quote = '{quote}'")));
        project.run(&["update"]).exits(0);
        assert_eq!(project.read(name), new);
        project.verify().exits(0);
    }
}

#[test]
fn a_read_only_file_stops_the_whole_update() {
    use std::os::unix::fs::PermissionsExt;

    let project = corrected(("a.md", "Mean 2.00."), &mean("quote = 'Mean {}'"));
    let contract = project.read("retally.toml");
    std::fs::set_permissions(project.path("a.md"), PermissionsExt::from_mode(0o440)).unwrap();
    project.run(&["update"]).exits(2).says("a.md is read-only");
    assert_eq!(
        (project.read("a.md").as_str(), project.read("retally.toml")),
        ("Mean 2.00.", contract)
    );
}

#[test]
fn a_figure_that_siunitx_works_out_is_rewritten_only_if_it_then_holds() {
    for (options, old, new) in [
        ("round-mode=places,round-precision=2", "2", "2.75"),
        ("round-mode=places,round-precision=1", "2.04", "2.8"),
        ("exponent-mode=scientific", "0.99", "0.99"),
        ("exponent-mode=fixed,fixed-exponent=1,drop-exponent", "20.0", "20.0"),
    ] {
        let paper = |typed: &str| format!("Mean \\num[{options}]{{{typed}}} here.");
        let project = corrected(("a.tex", &paper(old)), &mean("quote = 'Mean {}'"));
        project.run(&["update"]).exits(i32::from(old == new));
        assert_eq!(project.read("a.tex"), paper(new));
    }
}
