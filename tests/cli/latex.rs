//! The files that LaTeX, reST and AsciiDoc include: checked, pinned, rewritten and confined.

use crate::project::{Project, sha256};
use crate::writeups::study;

/// Its mean is 2.5.
const SCORES: &str = "x\n1\n4\n";
const MEAN: &str = "[claims.mean]\nfrom = 'd'\nvalue = 'avg(x)'\nquote = 'mean is {}'";

/// A write-up, and the file that holds its stale figure.
const STALE: [[(&str, &str); 2]; 4] = [
    [("a.tex", r"\usepackage{b} The mean is \mean."), ("b.sty", r"\newcommand{\mean}{9.9}")],
    [("a.tex", r"\InputIfFileExists{b.tex}{}{}"), ("b.tex", r"The mean is \num{9.9}.")],
    [("a.rst", "The mean is |mean|.\n\n.. include:: b.rst"), ("b.rst", ".. |mean| replace:: 9.9")],
    [("a.adoc", "include::b.adoc[]\n\nThe mean is {mean}."), ("b.adoc", ":mean: 9.9")],
];

#[test]
fn an_included_figure_is_refuted_and_then_rewritten_in_its_own_file() {
    for [main, (name, text)] in STALE {
        let project = study(SCORES, main, "coverage = 'all'", MEAN);
        project.write(name, text);
        project.run(&["verify"]).exits(1).says(&format!("{name}:1"));
        project.run(&["update"]).exits(0);
        let mended = text.replace("9.9", "2.5");
        assert_eq!((project.read(main.0), project.read(name)), (main.1.into(), mended.clone()));
        let report = project.verify().exits(0).json();
        assert_eq!(report["writeups"][main.0]["includes"][name], sha256(mended));
    }
}

#[test]
fn no_include_reaches_outside_the_root() {
    for (name, text) in [
        ("a.tex", r"\usepackage{../b}"),
        ("a.tex", r"\InputIfFileExists{../b.sty}{}{}"),
        ("a.rst", ".. include:: ../b.sty"),
        ("a.rst", ".. csv-table::\n   :file: ../b.sty"),
        ("a.adoc", "include::../b.sty[opts=optional]"),
    ] {
        let project = Project::new();
        let contract = format!("format = 1\nwriteups = ['{name}']\n[claims.c]\nvalue = '1'\n");
        project.write("b.sty", "Outside.").write("inside/retally.toml", contract);
        project.write(&format!("inside/{name}"), text);
        let mut command = project.command(&["verify"]);
        crate::project::Run::of(command.current_dir(project.path("inside")))
            .exits(2)
            .says("leads outside the contract's root");
    }
}

#[test]
fn a_figure_that_only_tex_can_decide_is_an_error_that_names_the_conditional() {
    let text = "\n\\ifpdf \\def\\mean{9.9} \\else \\def\\mean{2.5} \\fi\nThe mean is \\mean.";
    let project = study(SCORES, ("a.tex", text), "", MEAN);
    project.run(&["verify"]).exits(1).says(r"depends on the \ifpdf at a.tex:2");
}
