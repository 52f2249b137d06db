//! Grids, captions and bold. A spanning cell shows at each position that it covers.

use super::{finds, open, open_all};
use crate::tests::{bold, grids};

fn tabular(columns: &str, rows: &str) -> String {
    format!("\\begin{{tabular}}{{{columns}}}{rows}\\end{{tabular}}")
}

#[test]
fn each_cell_has_its_place() {
    for (source, expected) in [
        (tabular("ll", r"\toprule a & b \\ \midrule c\&d & \\[2pt] \\ \bottomrule"), r"a|b / c&d|"),
        (
            tabular("lll", r"& \multicolumn{2}{c}{a} \\ \cmidrule(lr){2-3} b & 1 & 2"),
            "|a|a / b|1|2",
        ),
        (tabular("ll", r"\multirow{2}{*}{a} & 1 \\ & 2 \\ & 3"), "a|1 / a|2 / |3"),
        (tabular("ll", r"& 1 \\ \multirow{-2}{*}{\raggedright a} & 2"), "a|1 / a|2"),
        (tabular("ll", r"\multirow[t]{3.5}{*}[2pt]{a} & 1 \\ b & 2 \\ & 3"), "a|1 / b|2 / |3"),
        (tabular("lll", r"\multicolumn{2}{c}{\multirow{2}{*}{a}} & 1 \\ && 2"), "a|a|1 / a|a|2"),
        (
            tabular("ll", r"\makecell[l]{a\\b} & {\bf c \\ d} \tabularnewline 1 & 2"),
            "a b|c d / 1|2",
        ),
        (tabular("ll", &format!(r"{} & c \\ 1 & 2", tabular("@{}c@{}", r"a\\b"))), "a b|c / 1|2"),
        (
            tabular(
                "ll",
                r"\begin{minipage}[b]{2cm}a\par b\end{minipage} & $\begin{matrix}c&d\end{matrix}$",
            ),
            "a b|c&d",
        ),
        (
            tabular("lr@{.}lr@{$\\pm$}l", r"a & 52 & 3 & 1 & 2 \\ b & \multicolumn{2}{c}{c} & &"),
            "a|52.3|52.3|1 ± 2|1 ± 2 / b|c|c||",
        ),
        (
            r"\newcolumntype{H}{>{\setbox0=\hbox\bgroup}c<{\egroup}@{}}".to_owned()
                + &tabular("lH*{1}{r<{\\%}}", r"a & 1 & 2"),
            "a||2%",
        ),
        (
            r"\def\row#1#2{#1 & #2\\}\let\mc\multicolumn".to_owned()
                + &tabular("ll", r"\mc{2}{c}{a}\\\row{b}{1}"),
            "a|a / b|1",
        ),
        (
            format!(
                r"\resizebox{{\linewidth}}{{!}}{{{}}}",
                tabular("ll", r"a & 1\tnote{b} \\ c & 2")
            ),
            "a|1^b / c|2",
        ),
        (r"\begin{tabularx}{\linewidth}{lX} a & 1 \end{tabularx}".into(), "a|1"),
        (r"\begin{tabular*}{5cm}[t]{@{\extracolsep{\fill}}ll} a & 1 \end{tabular*}".into(), "a|1"),
        (
            r"\begin{tblr}{colspec={ll}, hlines} \SetCell[c=2]{c} a & \\ b & 1 \end{tblr}".into(),
            "a|a / b|1",
        ),
        (
            r"\newenvironment{t}{\begin{tabular}{ll}}{\end{tabular}}\begin{t}a & 1\end{t}".into(),
            "a|1",
        ),
    ] {
        assert_eq!(grids(&open("a.tex", &source).unwrap()), [expected], "{source}");
    }
}

#[test]
fn an_authors_own_rules_and_colours_leave_nothing_in_a_cell() {
    let preamble = r"\def\thickhline{\noalign{\ifnum0=`}\fi\hrule height 1pt \futurelet\reserved@a\@xhline}
        \newcommand\shline{\noalign{\global\savewidth\arrayrulewidth}\hline}
        \newcommand\heat[1]{\pgfmathparse{100*#1}\xdef\c{\pgfmathresult}\cellcolor{red!\c}#1}";
    let rows =
        r"\thickhline a & \heat{0.5} \\ \shline \rowcolor{gray}[0pt][0pt] b & 1\newline[0, 2]";
    let writeup = open("a.tex", preamble.to_owned() + &tabular("ll", rows)).unwrap();
    assert_eq!(grids(&writeup), ["a|0.5 / b|1 [0, 2]"]);
}

#[test]
fn rows_may_come_from_other_files() {
    let main = tabular("ll", r"a & b \\ \input{rows} \bottomrule") + r"\csvautotabular{c.csv}";
    let writeup = open_all(&[
        ("a.tex", &main),
        ("rows.tex", "c & 1 \\\\\nd & 2 \\\\\n"),
        ("c.csv", "e,f\n3,4\n"),
    ])
    .unwrap();
    assert_eq!(grids(&writeup), ["a|b / c|1 / d|2", "e|f / 3|4"]);
    let place = writeup.locate(writeup.tables()[0].cell_at(2, 1).unwrap().span.start);
    assert_eq!((place.file, place.line), ("rows.tex", Some(2)));
}

#[test]
fn a_table_inside_a_table_is_its_own() {
    let inner = tabular("ll", r"a & 1 \\ b & 2");
    let writeup = open("a.tex", tabular("cc", &format!("{inner} & {inner}"))).unwrap();
    assert_eq!(grids(&writeup), ["a|1 / b|2"; 2]);
}

#[test]
fn a_longtable_has_one_head_and_its_last_foot() {
    let source = r"\begin{longtable}[]{@{}ll@{}} \caption{Long}\label{t}\tabularnewline a & b \\ \endfirsthead
        \caption[]{Again}\\ a & b \\ \endhead \multicolumn{2}{r}{More}\\ \endfoot Sum & 3 \\ \endlastfoot c & 1 \\ d & 2 \\ \end{longtable}";
    let writeup = open("a.tex", source).unwrap();
    assert_eq!(grids(&writeup), ["a|b / c|1 / d|2 / Sum|3"]);
    assert!(["Long", "t"].iter().all(|name| writeup.is_called(&writeup.tables()[0], name)));
}

#[test]
fn rows_that_an_unknown_command_makes_are_not_guessed_at() {
    let writeup = open("a.tex", tabular("ll", r"a & b \\ \loop{c & 1 \\}")).unwrap();
    assert!(writeup.tables()[0].unrecovered.is_some());
}

#[test]
fn a_caption_and_its_label_go_with_their_own_tables() {
    for (float, expected) in [
        (r"\caption{A\label{a}} T T", "A a, A a"),
        (r"T \caption{A}\label{a} T \caption{B}\label{b}", "A a, B b"),
        (r"\caption{A}\label{a} T \caption{B} T", "A a, B"),
        (r"\label{a}\begin{center} T \end{center}\begin{center}\caption{A}\end{center}", "A a"),
        (
            r"\begin{minipage}{1cm}\caption{A} T\end{minipage}\begin{minipage}{1cm}T\caption{B}\end{minipage}",
            "A, B",
        ),
        (
            r"\subfloat[A\label{a}]{T}\begin{subtable}{1cm}T\caption{B}\end{subtable}\caption{C}\label{c}",
            "A C a c, B C c",
        ),
        (
            r"\begin{threeparttable}\caption{A} T\begin{tablenotes}\item b\end{tablenotes}\end{threeparttable}\label{a}",
            "A a",
        ),
    ] {
        let source =
            format!("\\begin{{table}}{float}\\end{{table}}").replace('T', &tabular("ll", "x & 1"));
        let writeup = open("a.tex", &source).unwrap();
        let names = writeup.tables().iter().map(|table| {
            let captions = table
                .caption
                .iter()
                .chain(&table.outer_caption)
                .map(|span| writeup.excerpt(span.clone()));
            captions
                .chain(table.label.iter().chain(&table.other_labels).cloned())
                .collect::<Vec<_>>()
                .join(" ")
        });
        assert_eq!(names.collect::<Vec<_>>().join(", "), expected, "{float}");
    }
}

#[test]
fn bold_knows_the_markup_that_makes_it() {
    let preamble = r"\newcommand\best[1]{\textcolor{red}{\textbf{#1}}}\newcommand\B{\bfseries}\let\b\textbf
        \newcommand\pc[1]{\textbf{#1}\%}\newcommand\acc{\textbf{7.5}}\def\top{{\bf 7.5}}";
    for (cell, expected) in [
        (r"\textbf{1.5}", Some([r"\textbf{", "}"])),
        (r"$\mathbf{1.5}$", Some([r"\mathbf{", "}"])),
        (r"{\bf 1.5} x", Some([r"\bf ", ""])),
        (r"\bfseries 1.5", Some([r"\bfseries ", ""])),
        (r"\best{1.5}", Some([r"\best{", "}"])),
        (r"\B 1.5", Some([r"\B ", ""])),
        (r"\b{1.5}", Some([r"\b{", "}"])),
        (r"\acc", Some([r"\textbf{", "}"])),
        (r"\top", None),
        (r"\pc{1.5}", None),
        (r"\textbf{\bm{1.5}}", None),
    ] {
        let source = preamble.to_owned() + &tabular("ll", &format!(r"{cell} & 2.5 \\ 3.5"));
        let writeup = open("a.tex", &source).unwrap();
        assert_eq!(bold(&writeup).len(), 1, "{cell}");
        let markup = writeup.bold_markup(&writeup.figures()[0][0]);
        assert_eq!(
            markup.map(|it| [&source[it.open.clone()], &source[it.close.clone()]]),
            expected,
            "{cell}"
        );
    }
    let source = tabular(
        r">{\bfseries}ll",
        r"1 & $\bf 2$, 3 \\ \multicolumn{1}{l}{4} & \textbf{5, \textmd{6}}",
    );
    assert_eq!(bold(&open("a.tex", source).unwrap()), ["1", "2", "5"]);
}

#[test]
fn a_row_is_quoted_as_it_is_typed() {
    let source = r"\def\sym#1{\ifmmode^{#1}\else\(^{#1}\)\fi}".to_owned()
        + &tabular("ll", r"\makecell{a\\b} & 0.5\sym{**} \\ c & 2 \\");
    assert_eq!(grids(&open("a.tex", &source).unwrap()), ["a b|0.5** / c|2"]);
    finds("a.tex", &[(&source, r"\makecell{a\\b} & {}", "0.5"), (&source, r"c & {} \\", "2")]);
}
