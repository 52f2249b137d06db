//! `update` on printed tables: blanks, digits, signs, stars and bold.

use crate::project::Project;
use crate::writeups::study;

/// `a` was the best and had one star. Now `b` is the best, and has two.
const DATA: &str = "model,score,se,p\na,-3.26,0.5,0.2\nb,12.04,0.25,0.004\n";
const ENTRY: &str =
    "[printed.t]\nfrom = 'd'\nby = 'model'\ncell = '{score}{stars(p)} ({se})'\nbold = 'max'";

#[track_caller]
fn check(name: &str, table: &str, before: [&str; 2], after: [&str; 2]) -> Project {
    let with = |[a, b]: [&str; 2]| table.replace("AAA", a).replace("BBB", b);
    let project = study(DATA, (name, &with(before)), "", ENTRY);
    project.run(&["update"]).exits(0);
    assert_eq!(project.read(name), with(after));
    project.verify().exits(0);
    project.run(&["update", "--undo"]).exits(0);
    assert_eq!(project.read(name), with(before));
    project
}

#[test]
fn markdown_cells_are_rewritten_in_their_own_style() {
    let table = "| Model | Score |\r\n|---|--:|\r\n| a |  AAA |\r\n| b | BBB |\r\n";
    check(
        "a.md",
        table,
        [r"**9.1**\* (0.40)", "8.0 (0.25)"],
        ["-3.3 (0.50)", r"**12.0**\*\* (0.25)"],
    );
    check("a.md", table, ["??.? (?.??)", "??.?? (?.??)"], ["-3.3 (0.50)", r"**12.04**\*\* (0.25)"]);
    let html = "<table>\n<tr><th>Model<th>Score\n<tr><td>a<td>AAA\n<tr><td>b<td>BBB\n</table>\n";
    let after = ["-3.3 (0.50)", "<b>12.0</b><sup>**</sup> (0.25)"];
    check("a.md", html, ["<b>9.1</b><sup>*</sup> (0.40)", "8.0 (0.25)"], after);
}

#[test]
fn latex_cells_are_rewritten_in_their_own_style() {
    let table = "\\newcommand{\\best}[1]{\\textbf{#1}}\n\\begin{tabular}{lc}\nModel & Score \\\\\na & AAA \\\\ % 9.1\nb & BBB \\\\\n\\end{tabular}\n";
    for (before, after) in [
        (
            [r"\textbf{9.1}$^{*}$ (0.40)", "8.0 (0.25)"],
            ["$-$3.3 (0.50)", r"\textbf{12.0}$^{**}$ (0.25)"],
        ),
        (
            [r"$\mathbf{9.1}^{*}$ (0.40)", "$8.0$ (0.25)"],
            ["$-3.3$ (0.50)", r"$\mathbf{12.0}^{**}$ (0.25)"],
        ),
        ([r"\best{9.1} (0.40)", "??.? (?.??)"], ["$-$3.3 (0.50)", r"\best{12.0}$^{**}$ (0.25)"]),
    ] {
        check("a.tex", table, before, after);
    }
}

#[test]
fn restructured_text_stays_aligned_and_asciidoc_keeps_its_marks() {
    let rule = "+-------+---------------------+\n";
    let head = format!("{rule}| Model | Score               |\n{}", rule.replace('-', "="));
    let grid = format!("{head}| a     | AAA |\n{rule}| b     | BBB |\n{rule}");
    let after = ["-3.3 (0.50)        ", r"**12.0**\*\* (0.25)"];
    check("a.rst", &grid, [r"**9.1**\* (0.40)   ", "8.0 (0.25)         "], after);
    let table = "|===\n|Model |Score\n\n|a |AAA\n|b |BBB\n|===\n";
    check(
        "a.adoc",
        table,
        ["*9.1* (0.40)", "8.0^**^ (0.25)"],
        ["-3.3 (0.50)", "*12.0*^**^ (0.25)"],
    );
}

#[test]
fn a_table_whose_figures_are_in_doubt_keeps_its_stars_and_bold() {
    let table =
        |a: &str, b: &str| format!("| Model | Score |\n|---|---|\n| a | {a} |\n| b | {b} |\n\n");
    let paper =
        table("-3.3 (0.50)", r"**12.0**\*\* (0.25)") + &table(r"**9.1**\* (0.50)", "8.0 (0.25)");
    let project = study(DATA, ("a.md", &paper), "", ENTRY);
    project
        .run(&["update"])
        .exits(1)
        .says("its figures disagree")
        .says("other figures of its table");
    assert_eq!(project.read("a.md"), paper);
}

#[test]
fn stars_may_follow_a_bracket() {
    let table = |a: &str, b: &str| {
        format!("| Model | Score |\n|---|---|\n| a | -3.3 (0.50){a} |\n| b | 12.0 (0.25){b} |\n")
    };
    let entry = "[printed.t]\nfrom = 'd'\nby = 'model'\ncell = '{score} ({se}){stars(p)}'";
    let project = study(DATA, ("a.md", &table("<sup>*</sup>", "")), "", entry);
    project.run(&["update"]).exits(0);
    assert_eq!(project.read("a.md"), table("", "<sup>**</sup>"));
}

#[test]
fn a_cells_p_becomes_a_bound_and_back() {
    let entry = "[printed.t]\nfrom = 'd'\nby = 'model'\ncell = '{p}'";
    let markdown = "| Model | p |\n|---|---|\n| a | AAA |\n| b | BBB |\n";
    let latex =
        "\\begin{tabular}{lc}\nModel & $p$ \\\\\na & AAA \\\\\nb & BBB \\\\\n\\end{tabular}\n";
    for (name, table, before, after) in [
        ("a.md", markdown, ["&lt; .01", ".30"], [".20", "< .01"]),
        ("a.tex", latex, ["$<$0.01", "$0.30$"], ["0.20", "$< 0.01$"]),
    ] {
        let with = |[a, b]: [&str; 2]| table.replace("AAA", a).replace("BBB", b);
        let project = study(DATA, (name, &with(before)), "", entry);
        project.run(&["update"]).exits(0);
        assert_eq!(project.read(name), with(after));
    }
}
