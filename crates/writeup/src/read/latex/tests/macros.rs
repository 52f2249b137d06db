//! What a macro prints where it is used.

use super::{open, states};

#[test]
fn a_macro_means_what_it_does_where_it_is_used() {
    states(
        "a.tex",
        &[
            (r"\def\n{1}\def\m{2}\let\n=\m \def\m{3} is \n", "2"),
            (r"\def\n{1}\edef\n{2} is \n, \edef\m{\n}\def\n{3} is \m", "2 2"),
            (r"\def\n{1}{\def\n{2}\def\n{3} is \n,} is \n", "3 1"),
            (r"\def\n{1}{\global\parskip=1pt \def\n{2}} is \n", "1"),
            (r"\def\n{1}\begingroup\def\n{2}\endgroup is \n", "1"),
            (r"\def\n{1}\begin{table}\renewcommand\n{2} is \n\end{table} is \n", "2 1"),
            (r"\def\n{1}{\def\n{2}{\gdef\n{3}}} is \n, {\global\def\n{4}} is \n", "3 4"),
            (r"\def\n{1} So\footnote{It is \n.} \def\n{2} it is \n", "2 1"),
            (r"\def\n{1}\def\n@old{2}\let\n@new\relax, is \n", "1"),
            (r"\def\n{1}\providecommand\n{2}{\def\m{3}}\providecommand\m{4} is \n, is \m", "1 4"),
            (r"\def\n{1}\AtBeginDocument{\def\n{2}}\def\n{3}\begin{document} is \n", "2"),
        ],
    );
}

#[test]
fn every_way_of_defining_one_is_followed() {
    states(
        "a.tex",
        &[
            (
                r"\newcommand{\n}{12\,863} \def\gone#1{} \newcommand\two[2][x]{#2} is \n \gone{is 2} is \two{3}",
                "12863 3",
            ),
            (r"\def\n{1}\RenewDocumentCommand{\n}{}{2} is \n", "2"),
            (
                r"\NewDocumentCommand\n{s O{1} m}{\IfBooleanTF{#1}{#3}{#2}} is \n{2}, is \n[3]{4}, is \n*{5}",
                "1 3 5",
            ),
            (r"\NewDocumentCommand\n{m o}{#1\IfValueT{#2}{#2}} is \n{1}, is \n{2}[3]", "1 23"),
            (r"\def\n(#1/#2){#2} is \n(1/2)", "2"),
            (
                r"\def\set#1#2{\expandafter\def\csname r@#1\endcsname{#2}} \set{a}{1} is \csname r@a\endcsname",
                "1",
            ),
            (r"\def\n{1}\ExplSyntaxOn \cs_set:Npn \n {2} \tl_const:Nn \m {3} is \n, is \m", "2 3"),
            (r"\csdef{a b}{1}\@namedef{c}{2} is \csuse{a b}, is \@nameuse{c}", "1 2"),
            (r"\def\n{1}\expandafter\renewcommand\csname n\endcsname{2} is \n", "2"),
            (r"\newcommand\make[2]{\newcommand#1[1]{#2##1}} \make\n{1} is \n{2}", "12"),
            (r"\newcommand\hide{\phantom} \let\gone\label is \hide{1}\gone{2}3", "3"),
            (r"\newenvironment{result}[1]{is #1,}{is 2} \begin{result}{1} \end{result}", "1 2"),
            (r"\newcounter{n}\setcounter{n}{525} is \arabic{n}, is \then", "525 525"),
        ],
    );
}

#[test]
fn a_macro_that_only_tex_can_work_out_confirms_nothing() {
    states(
        "a.tex",
        &[
            (r"\def\n{1}\edef\n{\the\value{runs}} is \n", ""),
            (r"\def\m{1}\edef\n{\m.5}\def\m{2} is \n", "2.5?"),
            (r"\def\n{1}\pgfmathsetmacro\n{2} is \n", "2?"),
            (r"\def\n{1}\def\m{2}\FPset\n{3}\renewcommandx{\m}{4} is \n, is \m", "1? 2?"),
            (r"\def\n{1}\appto\n{2} is \n", "1?"),
            (r"\def\n{1}\RenewDocumentCommand\n{v}{2} is \n|a|", ""),
            (r"\newcounter{n}\setcounter{n}{1}\stepcounter{n} is \arabic{n}", ""),
        ],
    );
}

#[test]
fn thousands_of_footnotes_each_see_the_macros_of_their_place() {
    let source: String =
        (0..3000).map(|n| format!(r"\csdef{{m{n}}}{{}}\def\n{{{n}}}\footnote{{n\n}}")).collect();
    let expected: Vec<String> = (0..3000).map(|n| format!("n{n}")).collect();
    assert_eq!(open("a.tex", source).unwrap().text(), expected.join("\n"));
}
