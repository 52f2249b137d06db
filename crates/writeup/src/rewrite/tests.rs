use super::*;

fn open(path: &str, source: &str) -> Writeup {
    Writeup::read(path, source.as_bytes(), '.', &mut |_| Ok(None)).unwrap()
}

/// The source after an edit of the figure that prints as `figure`.
#[track_caller]
fn edited(
    path: &str,
    source: &str,
    figure: &str,
    edit: impl Fn(&Writeup, &Range<usize>) -> Option<Vec<Splice>>,
) -> Option<String> {
    let writeup = open(path, source);
    let start =
        writeup.text().find(figure).unwrap_or_else(|| panic!("{figure} in {}", writeup.text()));
    let mut splices = edit(&writeup, &(start..start + figure.len()))?;
    let padding = writeup.sources()[0].padding(&splices);
    splices.extend(padding.splices);
    padding.cramped.is_empty().then(|| spliced(source, splices))
}

/// A table of one column of results, in the format of `path`.
fn table(path: &str, cells: [&str; 2]) -> String {
    let [a, b] = cells;
    match path {
        "a.md" => format!("| M | S |\n|---|---|\n| a | {a} |\n| b | {b} |\n"),
        _ => format!(
            "\\def\\sym#1{{$^{{#1}}$}}\n\\begin{{tabular}}{{lc}}\nM & S \\\\\na & {a} \\\\\nb & {b} \\\\\n\\end{{tabular}}\n"
        ),
    }
}

#[test]
fn a_sign_is_typed_as_its_neighbours_are() {
    for (path, source, figure, value, expected) in [
        ("a.md", "It is 0.5 here.", "0.5", -12.0, "It is -12.0 here."),
        ("a.md", "From &minus;2 to +0.5.", "+0.5", -1.0, "From &minus;2 to &minus;1.0."),
        ("a.md", "It is **−0.5**.", "−0.5", 0.25, "It is **0.2**."),
        ("a.tex", "It is 0.5.", "0.5", -1.0, "It is $-$1.0."),
        ("a.tex", "From -2 to 0.5.", "0.5", -1.0, "From -2 to -1.0."),
        ("a.tex", r"At 5\$ it is $x = 0.5$.", "0.5", -1.0, r"At 5\$ it is $x = -1.0$."),
        ("a.tex", r"\[ x = 0.5 \]", "0.5", -1.0, r"\[ x = -1.0 \]"),
        ("a.tex", "$$x$$ is $-$0.5.", "-0.5", 1.0, "$$x$$ is 1.0."),
        ("a.tex", r"It is \num{0.5}.", "0.5", -1.0, r"It is \num{-1.0}."),
        ("a.md", "It is ??.? now.", "??.?", -7.26, "It is -7.3 now."),
    ] {
        let figure = if open(path, source).text().contains(figure) { figure } else { "−0.5" };
        assert_eq!(
            edited(path, source, figure, |w, span| w.rewrite(span, value)).unwrap(),
            expected
        );
    }
}

#[test]
fn a_bound_takes_the_place_of_the_equals_sign() {
    for (path, source, expected) in [
        ("a.md", "(*p* = 0.03)", Some("(*p* < 0.01)")),
        ("a.md", "| x | 0.03 |", Some("| x | < 0.01 |")),
        ("a.tex", "($p=0.03$)", Some("($p<0.01$)")),
        ("a.tex", "($p$ = 0.03)", Some("($p$ $<$ 0.01)")),
        ("a.tex", r"\def\p{0.03} $p = \p$", None),
    ] {
        let found = edited(path, source, "0.03", |w, span| w.rewrite_as_bound(span, 0.01));
        assert_eq!(found.as_deref(), expected);
    }
}

#[test]
fn stars_come_and_go_with_their_markup() {
    for (path, model, old, count, new) in [
        ("a.md", "0.1", "0.5", 2, r"0.5\*\*"),
        ("a.md", r"0.1\*", r"0.5\*\*\*", 1, r"0.5\*"),
        ("a.md", "0.1*", "0.5 (0.2)", 3, "0.5*** (0.2)"),
        ("a.md", "0.1<sup>*</sup>", "0.5", 2, "0.5<sup>**</sup>"),
        ("a.md", "0.1", "0.5<sup>*</sup>", 0, "0.5"),
        ("a.md", "0.1%*", "0.5%", 1, "0.5%*"),
        ("a.tex", "0.1", "0.5", 1, "0.5$^{*}$"),
        ("a.tex", "0.1$^{*}$", "$0.5$", 2, "$0.5^{**}$"),
        ("a.tex", "0.1", "0.5$^{***}$", 0, "0.5"),
        ("a.tex", "0.1", "$0.5^{**}$", 0, "$0.5$"),
        ("a.tex", "0.1", "$0.5^*$", 2, "$0.5^{**}$"),
        ("a.tex", r"0.1\sym{*}", "0.5", 3, r"0.5\sym{***}"),
        ("a.tex", "0.1", r"0.5\sym{**}", 0, "0.5"),
        ("a.tex", "0.1", r"\num{0.5}", 1, r"\num{0.5}$^{*}$"),
    ] {
        let found =
            edited(path, &table(path, [model, old]), "0.5", |w, span| w.restar(span, count));
        assert_eq!(found, Some(table(path, [model, new])));
    }
}

#[test]
fn bold_moves_in_the_tables_own_style() {
    for (path, bold, plain) in [
        ("a.md", "**X ± 0.2**", "X ± 0.2"),
        ("a.md", "__X__ ± 0.2", "X ± 0.2"),
        ("a.md", "<b>X%</b> (3)", "X% (3)"),
        ("a.md", "**X &plusmn; 0.2**", "X &plusmn; 0.2"),
        ("a.tex", r"\textbf{X $\pm$ 0.2}", r"X $\pm$ 0.2"),
        ("a.tex", r"\textbf{X}$_{\pm 0.2}$", r"X$_{\pm 0.2}$"),
        ("a.tex", r"\textbf{X$_{\pm 0.2}$}", r"X$_{\pm 0.2}$"),
        ("a.tex", r"$\mathbf{X} \pm 0.2$", r"$X \pm 0.2$"),
        ("a.tex", r"$\mathbf{X \pm 0.2}$", r"$X \pm 0.2$"),
        ("a.tex", r"\bfseries X", "X"),
        ("a.tex", r"\textbf{\num{X}}", r"\num{X}"),
        ("a.tex", r"\textbf{X\%}", r"X\%"),
    ] {
        let with = |first: &str, second: &str| {
            table(path, [&first.replace('X', "1.5"), &second.replace('X', "7.5")])
        };
        let source = with(bold, plain);
        assert_eq!(edited(path, &source, "7.5", Writeup::embolden), Some(with(bold, bold)));
        assert_eq!(edited(path, &source, "1.5", Writeup::unembolden), Some(with(plain, plain)));
    }
    for (path, plain, bold) in [("a.md", "7.5", "**7.5**"), ("a.tex", "$7.5$", r"$\mathbf{7.5}$")] {
        let found = edited(path, &table(path, ["1.5", plain]), "7.5", Writeup::embolden);
        assert_eq!(found, Some(table(path, ["1.5", bold])));
    }
}

#[test]
fn columns_stay_aligned_where_alignment_is_syntax() {
    let grid = |cell: &str| format!("+---+------+\n| a |{cell}|\n+---+------+\n");
    let simple = |cell: &str| {
        format!(
            "=== ===== ===\nm   s     n\n=== ===== ===\na   {cell} 2\n=== ===== ===\n\nb   7.5 x\n"
        )
    };
    let check = |source: String, value: f64, expected: Option<String>| {
        assert_eq!(edited("a.rst", &source, "17.5", |w, span| w.rewrite(span, value)), expected);
    };
    check(grid(" 17.5 "), 9.0, Some(grid(" 9.0  ")));
    check(grid(" 17.5 "), 100.0, Some(grid(" 100.0")));
    check(grid(" 17.5 "), 10_000.0, None);
    check(simple(" 17.5"), 100.0, Some(simple("100.0")));
    check(simple("17.5 "), 1.0, Some(simple("1.0  ")));
    check(simple("17.5 "), 1000.0, None);

    let pandoc = |cell: &str, prose: &str| {
        format!("m    s       n\n---  ------  --\na    {cell}  2\n\nThen {prose} came.\n")
    };
    let grown =
        |figure| edited("a.md", &pandoc("17.5  ", "3.5"), figure, |w, span| w.rewrite(span, 100.0));
    assert_eq!(grown("17.5"), Some(pandoc("100.0 ", "3.5")));
    assert_eq!(grown("3.5"), Some(pandoc("17.5  ", "100.0")));
}
