//! Which branch of a conditional is read.

use super::{open, states};

/// Holds each test to its truth, through the figure that a macro defined in its branches prints.
#[track_caller]
fn decides(form: &str, cases: &[(&str, Option<bool>)]) {
    for (test, truth) in cases {
        let source =
            form.replace("TEST", test).replace("YES", r"\def\r{1}").replace("NO", r"\def\r{2}");
        let expected = truth.map_or("2?", |truth| if truth { "1" } else { "2" });
        states("a.tex", &[(&format!(r"\def\v{{1}}\def\w{{1}}\def\e{{}}{source} is \r"), expected)]);
    }
}

#[test]
fn the_conditionals_of_tex_are_decided_or_put_in_doubt() {
    let (yes, no) = (Some(true), Some(false));
    decides(
        r"TEST YES\else NO\fi",
        &[
            (r"\ifnum\v=1", yes),
            (r"\ifnum 1\v < -\w", no),
            (r"\unless\ifnum\v>0", no),
            (r"\ifodd\v", yes),
            (r"\ifdim\v.5pt>1mm", no),
            (r"\newcounter{c}\setcounter{c}{3}\ifnum\value{c}=3", yes),
            (r"\ifx\v\w", yes),
            (r"\ifx\v\e", no),
            (r"\ifx\e\empty", yes),
            (r"\ifx\final\undefined", yes),
            (r"\expandafter\ifx\csname final\endcsname\relax", yes),
            (r"\ifdefined\v", yes),
            (r"\ifdefined\final", no),
            (r"\ifcsname v\endcsname", yes),
            (r"\if\v1", yes),
            (r"\if0", no),
            (r"\if\relax\detokenize{a}\relax", no),
            (r"\ifmmode", no),
            (r"\newif\ifdraft \let\ifdraft\iftrue \ifdraft", yes),
            (r"\newif\ifdraft {\drafttrue} \ifdraft", no),
            (r"\newif\if@draft \@drafttrue \if@draft", yes),
            (r"\ifnum\year>2020", None),
            (r"\ifnum\value{page}=1", None),
            (r"\ifnum 0\ifxetex 1\fi=0", None),
            (r"\ifdim\textwidth>1pt", None),
            (r"\ifdefined\pdfoutput", None),
            (r"\ifanonymous", None),
            (r"\newif\ifdraft \ifpdf\drafttrue\fi \ifdraft", None),
            (r"\ifpdf\def\v{2}\fi \ifnum\v=2", None),
        ],
    );
}

#[test]
fn the_conditionals_of_packages_are_decided_or_put_in_doubt() {
    let (yes, no) = (Some(true), Some(false));
    decides(
        "TEST{YES}{NO}",
        &[
            (r"\ifthenelse{\equal{\v}{1}}", yes),
            (r"\ifthenelse{\v>1 \or \not\isundefined{\w}}", yes),
            (r"\newboolean{b}\setboolean{b}{true}\ifthenelse{\boolean{b} \and \v=2}", no),
            (r"\newtoggle{t}\toggletrue{t}\iftoggle{t}", yes),
            (r"\newbool{b}\notbool{b}", yes),
            (r"\ifnumcomp{\v}{>}{1}", no),
            (r"\ifstrempty{}", yes),
            (r"\@ifundefined{v}", no),
            (r"\IfFileExists{absent.tex}", no),
            (r"\IfFileExists{plot.png}", None),
            (r"\ifthenelse{\lengthtest{1pt>2pt}}", None),
            (r"\@ifpackageloaded{a}", None),
            (r"\IfSubStr{ab}{b}", None),
        ],
    );
}

#[test]
fn text_in_a_branch_is_read_only_if_it_may_be_printed() {
    states(
        "a.tex",
        &[
            (r"\iffalse is 3 \ifx a \else \fi \newif\ifa is 4 \else is 5 \fi", "5"),
            (
                r"\ifcase 1 is 1 \or is 2 \or is 3 \else is 4 \fi \ifcase 5 is 5 \else is 6 \fi",
                "2 6",
            ),
            (r"\ifpdf is 1 \else is 2\footnote{is 3} \fi is 4", "1? 2? 4 3?"),
            (r"\ifpdf it is three\fi, is four", "three? 4"),
            (r"\def\s#1{\ifnum#1<0 is 1\else is 2\fi} \s{-5}, \s{5}", "1 2"),
            (r"\def\s#1{\ifx\relax#1\relax is 1\else is 2\fi} \s{}, \s{a}", "1 2"),
            // Whichever branch is taken, these print the same.
            (r"\ifpdf\def\n{1}\else\def\n{1}\fi \ifpdf\def\m{2}\fi is \n, is \m", "1 2"),
            (r"\ifpdf\def\b#1{\textbf{#1}}\else\def\b#1{}\fi is \b{1}", "1"),
            (r"\ifpdf\def\n{1}\fi \providecommand\n{2} is \n", "1?"),
            (r"\ifpdf\def\s{-}\else\def\s{}\fi is \s5", "-5?"),
        ],
    );
    let error = open("a.tex", "\n\\iffalse is 1").unwrap_err();
    assert_eq!(error.message, r"a.tex:2 starts a branch with no \fi");
}
