//! Unless a test says otherwise, an expected figure is what pdfLaTeX prints for the same source,
//! given the packages that it uses. One with a `?` must be in doubt.

mod branches;
mod files;
mod macros;
mod numbers;
mod tables;

use retally_base::error::{Kind, Result};

use crate::tests::{finds, listed, open, readings};
use crate::{Vocabulary, Writeup};

/// Reads the first of some files, which may include the others.
pub(in crate::read) fn open_all(files: &[(&str, &str)]) -> Result<Writeup> {
    let mut include = |path: &str| {
        Ok(files.iter().find(|(own, _)| *own == path).map(|(_, text)| text.as_bytes().to_vec()))
    };
    Writeup::read(files[0].0, files[0].1.as_bytes(), '.', &mut include)
}

/// The figures after the word "is", with a `?` for each that is in doubt.
pub(in crate::read) fn stated(writeup: &Writeup) -> String {
    let found = readings(writeup, "is {}", &Vocabulary::default());
    let doubt = regex::Regex::new(r#"Doubtful\(".*?"\)\(([^)]*)\)"#).unwrap();
    doubt.replace_all(&found, "$1?").into()
}

#[track_caller]
pub(in crate::read) fn states(path: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(source, expected)| {
        let writeup = open(path, source).unwrap_or_else(|error| panic!("{source}: {error}"));
        let found = stated(&writeup);
        (found != *expected)
            .then(|| format!("\n{source}\n  reads {:?}: {found}, not {expected}", writeup.text()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn only_what_is_printed_is_read() {
    states(
        "a.tex",
        &[
            ("is 1 % is 2\n\\begin{comment} is 3 \\end{comment}", "1"),
            (
                r"\documentclass[11pt]{a} \title{It is 1} is 2 \begin{document} is 3 \end{document} is 4",
                "1 3",
            ),
            (
                r"\documentclass{a} \abstract{It is 1}{It is 2} \myabstract{It is 3} \date{is 4}",
                "1 2 3",
            ),
            (
                r"is $-$\textbf{1.5}, is {\bf 2}, is \textcolor{red}{3}, is~\mystery{4}",
                "-1.5 2 3 4",
            ),
            (
                r"is $0.91^2$, is $8^{**}$, is $\frac{1}{3}$, is $52_{4}$",
                "RunsOn(0.91²) 8 RunsOn(1/3) RunsOn(52_4)",
            ),
            (
                r"is \texorpdfstring{1}{2}, is \phantom{-}3, is \replaced{4}{5}, is \sout{6}",
                "1 3 4 6?",
            ),
            (r"\excludecomment{old} \begin{old} is 1 \end{old} is 2", "2"),
            (r"\NewEnviron{old}{} \begin{old} is 1 \end{old} is 2", "2"),
            ("is 1 \\endinput is 2\nis 3", "1 2"),
            (r"is \fpeval{100*0.5}, is \the\numexpr 2\relax", "RunsOn(100*0.5)"),
        ],
    );
    finds(
        "a.tex",
        &[
            (r"\newcommand{\ours}{Net} \ours{} gets 5\% now", r"\ours gets {}% now", "5"),
            (r"is $\mathbf{5}$\%", r"is \textbf{{}}\%", "5"),
            (r"is $52.3_{\pm 0.4}$", "is {} ± {margin}", "52.3 0.4"),
            (
                r"In Table~\ref{t:1} it\footnote{It is 9.} is 2--6",
                "Table {_} it is {low}–{high}",
                "2 6",
            ),
            (r#"na\"ive is 5"#, "naïve is {}", "5"),
            (r"\newcommand\recall{Recall} \recall@5 is 2", "Recall@5 is {}", "2"),
        ],
    );
}

#[test]
fn a_minus_stays_with_its_figure() {
    states(
        "a.tex",
        &[
            (
                r"is \textminus 1, is $- 2$, is $-\,3$, is \char45 4, is \symbol{45}5",
                "-1 -2 -3 -4 -5",
            ),
            (r"\newcommand\minus{\scalebox{0.75}[1.0]{$-$}} is \minus 1, is \minus{}2", "-1 -2"),
            (r"is \llap{$-$}1, is \mbox{-}2, is \makebox[0pt][r]{--}3", "-1 -2 -3"),
            // What these print is not known.
            (r"is \minus 1, is $\shortminus$2, is \textneg{}3, is \negative{4}", "1? 2? 3? 4?"),
            (r"is {\dash}.5, is \centering 6", ".5? 6"),
        ],
    );
}

#[test]
fn a_power_of_ten_is_read_however_it_is_spaced() {
    let bound = "Less(0.0000000001)";
    for power in [
        r"10^{-10}",
        r"10 ^ {- 10}",
        r"10^{\text{-}10}",
        r"{10}^{-\!10}",
        r"1\mathrm{e}{-10}",
        r"\num{e-10}",
    ] {
        finds("a.tex", &[(&format!("so $p < {power}$ here"), "so p {} here", bound)]);
    }
}

#[test]
fn every_printed_figure_is_counted_and_no_length_is() {
    for (source, expected) in [
        (r"\href{a.org/1}{reaches 65.9\%} \hyperref[s:2]{Section 3} \url{a.org/4}", "65.9"),
        (r"\subfloat[Top 65.9\%]{\includegraphics[width=2cm]{a}} \subfigure[1.5]{}", "65.9 1.5"),
        (
            r"\subcaptionbox{At 1.5}[3cm]{} \captionof{table}{At 2.5} \caption[3]{At 4.5}",
            "1.5 2.5 4.5",
        ),
        (
            "\\begin{tabular}{l}\\midrule [65.9, 70.9] \\\\[2pt] \\midrule[0.8pt] [1.5] \\\\\n[1em] a\\end{tabular}",
            "65.9 70.9 1.5",
        ),
        (r"\citep[at 52\%;][p.~7]{a1} \mybox[a gain of 3]{x} \mybox[width=4]{x}", "52 3"),
        (
            r"\begin{box}[title={At 1.5}, width=0.5] \end{box} \begin{theorem}[mean = 2.5] \end{theorem}",
            "1.5 2.5",
        ),
        ("\\begin{lstlisting}[caption=At 1.5]\n2\n\\end{lstlisting} a\\marginpar{3}", "1.5 3"),
        (
            r"\vskip 2mm plus 1fil \hrule height 1pt \tabcolsep=4pt \rowcolors{2}{a!5}{b} \ding{51} 7",
            "7",
        ),
        (
            r"\begin{wraptable}[9]{r}{0.5\textwidth} \makebox[2cm]{1} \raisebox{1pt}[2pt]{3}\end{wraptable}",
            "1 3",
        ),
    ] {
        assert_eq!(listed(&open("a.tex", source).unwrap()).join(" "), expected, "{source}");
    }
}

#[test]
fn what_would_take_for_ever_is_refused() {
    let wide = format!(r"\def\d{{}}\def\c{{{}}}\def\b{{{}}}", r"\d".repeat(400), r"\c".repeat(400));
    for source in [
        format!(r"{wide}\input{{{}}}", r"\b".repeat(400)),
        format!(r"{wide}\ifnum{}=1\fi", r"\b".repeat(400)),
        r"\def\a#1{#1#1}\a\a".into(),
        r"\def\a#1#2{#1{#1}{#2x}}\a\a y".into(),
        "{".repeat(20_000),
        r"\let\a\csuse \a".to_owned() + &"{a}".repeat(100_000),
        r"\begin{tabular}{*{999}{*{999}{*{999}{|}}}}".into(),
    ] {
        assert_eq!(open("a.tex", &source).unwrap_err().kind, Kind::CouldNotRun, "{source:.40}");
    }
}

#[test]
fn no_jumble_of_commands_makes_a_reader_panic() {
    use proptest::prelude::*;
    let latex = r"1 2,5 e3 . - é { } [ ] ( ) $ & # #1 ##1 % ^ _ \\ \ \def \a \b \let \newcommand \csname \endcsname \ifnum \ifx \if \ifcase \or \else \fi = \ifthenelse \equal \value \begin{tabular} \end{tabular} {lS} @{.} >{\bf} \multicolumn \multirow {-2} {*} \endhead \caption \label \begin{table} \end{table} \subfloat \textbf \bf \num \SI \sisetup{round-mode=figures} \per \footnote \input \usepackage \endinput \char \verb \NewDocumentCommand {som} \IfValueT \newenvironment{e} \begin{e} \end{e} \expandafter \unless \end{document}";
    let rst = r"1 a é 表 * ** ` `` | |a| _ :: : :math: :sup: \ [1]_ <a> .. replace:: list-table:: csv-table:: table:: include:: :header: - + +-+ +--+--+ |a|b| === == , ''";
    let adoc = r"1 a é * ** _ # + ^ ~ | |=== ,=== 2+| .2+| 3*| s| [ ] [[ ]] << >> , { } {a} :a: \ link: footnote: stem: ifdef::a[] endif::[] ifeval::[ ---- //// . = [cols=2] [.x]";
    for (path, scraps) in [("a.tex", latex), ("a.rst", rst), ("a.adoc", adoc)] {
        let blanks = [" ", " ", " ", "\n", "\n", "\n", "\n\n", "\n   ", "\t", "\r", "\""];
        let scraps: Vec<&str> = scraps.split(' ').chain(blanks).collect();
        let jumble = prop::collection::vec(prop::sample::select(scraps), 1..50);
        let config =
            ProptestConfig { cases: 1000, failure_persistence: None, ..ProptestConfig::default() };
        let random = proptest::test_runner::TestRng::deterministic_rng(config.rng_algorithm);
        let outcome =
            proptest::test_runner::TestRunner::new_with_rng(config, random).run(&jumble, |parts| {
                if let Ok(writeup) = open(path, parts.concat()) {
                    for span in writeup.figures().into_iter().flatten() {
                        prop_assert!(writeup.locate(span.start).line.is_some());
                        writeup.rewrite(&span, 12.5);
                    }
                }
                Ok(())
            });
        outcome.unwrap();
    }
}
