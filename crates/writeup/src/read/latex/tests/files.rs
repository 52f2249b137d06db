//! Included files and local packages.

use super::{open_all, stated};
use crate::{Writeup, spliced};

fn included(writeup: &Writeup) -> Vec<&str> {
    writeup.includes().map(|(path, _)| path).collect()
}

#[test]
fn each_included_file_is_read_and_pinned() {
    let main = r"\InputIfFileExists{a}{is 1,}{is 0} \InputIfFileExists{absent}{is 0}{is 3}
        \IfFileExists{b.tex}{\input{b}}{} \import{part/}{c} \input \jobname.aux \verbatiminput{run.log}
        \CatchFileDef\n{n.txt}{} is \n";
    let files = [
        ("p/main.tex", r"\input{body}"),
        ("p/body.tex", &main.replace(r"\input \jobname.aux", r"\input{\jobname_x}")),
        ("p/a.tex", "is 2"),
        ("p/b.tex", "is 4"),
        ("p/part/c.tex", r"\input{d}"),
        ("p/part/d.tex", "is 5"),
        ("p/main_x.tex", "is 6"),
        ("p/run.log", "is 7"),
        ("p/n.txt", "8"),
    ];
    let writeup = open_all(&files).unwrap();
    assert_eq!(stated(&writeup), "1 2 3 4 5 6 7 8");
    assert_eq!(included(&writeup), files[1..].iter().map(|(path, _)| *path).collect::<Vec<_>>());
}

#[test]
fn a_path_may_start_at_the_top_of_the_project_if_nothing_is_beside_the_main_file() {
    let files = [
        ("paper/main.tex", r"\input{tables/a} \input{tables/b}"),
        ("paper/tables/a.tex", "is 1"),
        ("tables/a.tex", "is 0"),
        ("tables/b.tex", "is 2"),
    ];
    assert_eq!(stated(&open_all(&files).unwrap()), "1 2");
    assert!(open_all(&[("paper/main.tex", r"\input{b}"), ("b.tex", "is 0")]).is_err());
}

#[test]
fn a_local_package_gives_its_macros_and_prints_nothing() {
    let package = r"\ProvidesPackage{numbers}[2024/01/02] is 0 \RequirePackage{more}
        \newif\if@final \DeclareOption{final}{\@finaltrue} \ProcessOptions\relax
        \if@final \def\my@total{525} \else \def\my@total{523} \fi \newcommand\total{\my@total}
        \renewcommand\cite[1]{9} \renewcommand\section{\@startsection{section}{1}}
        \newcommand\boxed[1]{\vbox{\hrule height 4pt \@strut 9 #1}} \begin{document}";
    let main = |options| {
        format!(
            r"\documentclass{{own}}\usepackage[{options}]{{booktabs, numbers}}\usepackage{{numbers}}
            \begin{{document}} is \total, is \result{{a}}, is \size, is \cite{{b}} \boxed{{is 3}}"
        )
    };
    let more = r"\newcommand\result[1]{\@nameuse{r@#1}} \@namedef{r@a}{1}";
    for (options, expected) in [("final", "525 1 2 3"), ("", "523 1 2 3")] {
        let main = main(options);
        let files = [
            ("a.tex", &*main),
            ("own.cls", r"\def\size{2}"),
            ("numbers.sty", package),
            ("more.sty", more),
        ];
        let writeup = open_all(&files).unwrap();
        assert_eq!(stated(&writeup), expected);
        assert_eq!(included(&writeup), ["own.cls", "numbers.sty", "more.sty"]);
        assert_eq!(writeup.figures().len(), 4);
    }
}

#[test]
fn a_switch_that_a_package_sets_out_of_sight_is_undecided() {
    let package = r"\newif\iffinal \def\finalcopy{\@setup \finaltrue}";
    let main = r"\usepackage{b} \finalcopy \iffinal is 1 \else is 2 \fi";
    assert_eq!(stated(&open_all(&[("a.tex", main), ("b.sty", package)]).unwrap()), "1? 2?");
}

#[test]
fn what_a_class_keeps_for_its_title_page_is_read() {
    let class = r"\newcommand\keypoints[1]{\gdef\thepoints{#1}} \def\summary#1{}";
    let main = r"\documentclass{b}\begin{document}\keypoints{It is 1} \summary{It is 2}";
    assert_eq!(stated(&open_all(&[("a.tex", main), ("b.cls", class)]).unwrap()), "1 2");
}

#[test]
fn a_sign_from_a_package_is_kept_or_put_in_doubt() {
    let package = r"\newcommand\m[1]{\hbox{--}#1\@} \newcommand\n[1]{\hbox to 1em{$-$}#1}";
    let main = r"\usepackage{b} is \m{1}, is \n{2}";
    assert_eq!(stated(&open_all(&[("a.tex", main), ("b.sty", package)]).unwrap()), "-1 2?");
}

#[test]
fn a_figure_from_a_package_is_rewritten_there() {
    let package = "% Caf\u{e9}\n\\newcommand{\\total}{525}";
    let latin: Vec<u8> = package.chars().map(|c| c as u8).collect();
    let mut include = |path: &str| Ok((path == "b.sty").then(|| latin.clone()));
    let writeup = Writeup::read("a.tex", br"\usepackage{b} \total", '.', &mut include).unwrap();
    let figure = &writeup.figures()[0][0];
    assert_eq!(writeup.editable(figure).unwrap().0.path, "b.sty");
    assert_eq!(
        spliced(package, writeup.rewrite(figure, 61.0).unwrap()),
        package.replace("525", "61")
    );
}
