//! Markdown: what it shows, what it includes, and its tables.

use retally_base::error::Result;

use super::{bold, finds, grids, listed, open};
use crate::Writeup;

#[test]
fn markdown_is_matched_as_it_is_seen_or_as_it_is_typed() {
    finds(
        "a.md",
        &[
            ("is **12**,863, is _5_, is `6`, is [7](http://a.org/1)", "is {}", "12863 5 6 7"),
            ("is [7](http://a.org) now", "is [{}](http://a.org) now", "7"),
            (
                "is 1 <!-- is 2 -->\n\n<!--\n\nis 3\n-->\n\n[//]: # (is 4)\n\n<script>is 5</script>\n\n```\nis 6\n```",
                "is {}",
                "1 6",
            ),
            ("is 0.91<sup>2</sup>, is 3[^1].\n\n[^1]: is 4", "is {}", "RunsOn(0.91²) 3 4"),
            (r"so $p \leq 2 \times 10^{-3}$", "so p {}", "AtMost(0.002)"),
            ("is $-$5, is $<$0.5", "is {}", "-5 Less(0.5)"),
            ("costs $5-$10", "costs ${low}-${high}", "5 10"),
            ("“it’s” 5", "\"it's\" {}", "5"),
        ],
    );
}

#[test]
fn a_tag_that_is_left_open_in_markdown_ends_with_its_block() {
    let case = |source, expected| (source, "is {}", expected);
    finds(
        "a.md",
        &[
            case("It is 1 <template> is 2\n\nIt is 3", "1 3"),
            case("# A <sup>\n\n- is 1 <span hidden>\n- is 2", "1 2"),
            case("|a|b|\n|-|-|\n| <script> is 1 | is 2 |", "2"),
            case("<metadata>\n\nIt is 1 <math><annotation>is 2</annotation></math>", "1"),
            case("<div hidden>\n\nIt <b>is</b> 1\n\nIt is 2\n\n</div>\n\nIt is 3", "3"),
        ],
    );
    let anchored = open("a.md", "<a name='a'>\n\n77 games, <a href='b'>part 2</a>").unwrap();
    assert_eq!(anchored.figures().len(), 1);
}

/// Reads the first of some files.
fn including(files: &[(&str, &str)]) -> Result<Writeup> {
    let mut include = |path: &str| {
        Ok(files.iter().find(|(own, _)| *own == path).map(|(_, text)| text.as_bytes().to_vec()))
    };
    Writeup::read(files[0].0, files[0].1.as_bytes(), '.', &mut include)
}

#[test]
fn included_files_are_read_in_their_place() {
    for directive in [
        "{{< include _b_.qmd >}}",
        "{{<include \"/p/_b_.qmd\">}}",
        "{{< include /_b_.qmd >}}",
        "{% include_relative _b_.qmd %}",
        "{{#include _b_.qmd}}",
        "--8<-- \"p/_b_.qmd\"",
        "```{include} _b_.qmd\n```",
        "```{r a, child=\"_b_.qmd\", echo=FALSE}\n```",
        "```{r child = c('_b_.qmd')}\n```",
        "```{r}\n#| child: _b_.qmd\n```",
        "```{r}\nres <- knitr::knit_child('_b_.qmd', quiet = TRUE)\n```",
        "`r knitr::knit_child('_b_.qmd')`",
    ] {
        let main = format!("It is 1.\n{directive}\n\nIt is 3.");
        let writeup = including(&[("p/a.qmd", &main), ("p/_b_.qmd", "\nIt is **2**.")]).unwrap();
        assert_eq!(listed(&writeup), ["1", "2", "3"], "{directive}");
        let places = writeup.figures().into_iter().map(|parts| writeup.locate(parts[0].start));
        let places: Vec<_> = places.map(|place| (place.file, place.line.unwrap())).collect();
        let last = 4 + directive.matches('\n').count();
        assert_eq!(places, [("p/a.qmd", 1), ("p/_b_.qmd", 2), ("p/a.qmd", last)]);
    }
}

#[test]
fn a_nested_include_starts_from_where_its_program_starts() {
    let main = "{{< include s/b.qmd >}}\n\n\\input{t}";
    let inner = "{{< include c.qmd >}}\n\n```{r child='c.qmd'}\n```";
    let files = [
        ("a.qmd", main),
        ("s/b.qmd", inner),
        ("c.qmd", "1"),
        ("s/c.qmd", "2"),
        ("t.tex", "\\textbf{3} % 4"),
    ];
    assert_eq!(listed(&including(&files).unwrap()), ["1", "2", "3"]);
}

#[test]
fn an_include_that_is_only_shown_or_not_run_is_not_followed() {
    for source in [
        "```\n{{< include b.qmd >}}\n```",
        "<!--\n{{< include b.qmd >}}\n-->",
        "Write `{{< include b.qmd >}}`.",
        "```{r child='b.Rmd', eval=FALSE}\n```",
        "```{r}\nchild = 'b.Rmd'\n```",
        "{{< include setup.py >}}",
    ] {
        assert_eq!(including(&[("a.qmd", source)]).unwrap().includes().count(), 0);
    }
}

#[test]
fn an_include_that_cannot_be_followed_says_why() {
    for (source, words) in [
        ("\n{{< include b.qmd >}}", "a.qmd:2 includes b.qmd, which is absent"),
        ("{{< include a.qmd >}}", "includes itself"),
        ("```{r child=parts}\n```", "only R can work out"),
    ] {
        let error = including(&[("a.qmd", source)]).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn links_and_captions_hold_figures_and_attributes_do_not() {
    let source = "It [reaches 65.9%](a) [[12]](#r) [3][].\n\n[3]: b\n\n![Loss falls to 1.5.](a.png){#fig-a width=80%}\n\n\
        ::: {.column width=\"50%\"}\nWe ran 7.\n:::\n\n```{r, fig.cap=\"Up by 8.\", fig.width=9}\nplot(10)\n```\n\n\
        ```{python}\n#| tbl-cap: |\n#|   Of\n#|   11 runs\n```";
    assert_eq!(listed(&open("a.qmd", source).unwrap()), ["65.9", "1.5", "7", "8", "11"]);
}

#[test]
fn a_pipe_table_keeps_escaped_pipes_html_and_short_rows() {
    let source = "a | b \\| c | d\n--|--|--\nx | **1** <br/>(2) | <b>3</b>\ny |\n| z | `4` | $\\pm 5$ | 6 |\n";
    let writeup = open("a.md", source).unwrap();
    assert_eq!(grids(&writeup), ["a|b | c|d / x|1 (2)|3 / y|| / z|4|±5"]);
    assert_eq!(bold(&writeup), ["1", "3"]);
    let markup = |figure: usize| {
        let markup = writeup.bold_markup(&writeup.figures()[figure][0]).unwrap();
        (&source[markup.open.clone()], &source[markup.close.clone()])
    };
    assert_eq!([markup(0), markup(2)], [("**", "**"), ("<b>", "</b>")]);
}

#[test]
fn html_tables_are_read_inside_markdown() {
    let source = "<table>\n<tr><td>a</td><td>\n\n**1**\n\n</td></tr>\n\n    <tr><td>b</td><td>2</td></tr>\n\n</table>";
    assert_eq!(grids(&open("a.md", source).unwrap()), ["a|1 / b|2"]);
}

#[test]
fn pandocs_tables_are_cut_where_their_columns_start() {
    for (source, expected) in [
        (
            "      模型    b\n  -------- ------\n  x y      **1**\n           > 0.9\n",
            "模型|b / x y|1 / |> 0.9",
        ),
        (
            "+---+------+\n| a | b    |\n+===+=====:+\n| x | - 1\\ |\n|   | (2)  |\n+---+------+\n| wide     |\n+----------+\n",
            "a|b / x|- 1 (2) / wide|wide",
        ),
        ("--- ---\nx   1\ny   -2\n--- ---\n", "x|1 / y|-2"),
        (
            "---------\nlong  b\nname\n----- ---\nx     **1\n      (2)**\n\ny     3\n---------\n",
            "long name|b / x|1 (2) / y|3",
        ),
    ] {
        let writeup = open("a.md", format!("Above.\n\n{source}\nBelow 5.")).unwrap();
        assert_eq!(grids(&writeup), [expected]);
        assert!(writeup.text().ends_with("\nBelow 5."));
    }
    for source in
        ["Title\n--- ---\n\nText", "---\ntitle: a\n---\n", "a   b\n--- ---\nseveral words"]
    {
        assert_eq!(grids(&open("a.md", source).unwrap()), [""; 0], "{source}");
    }
    assert_eq!(open("a.md", "+-5 points").unwrap().text(), "+-5 points");
}

#[test]
fn a_caption_goes_to_the_table_that_it_names() {
    const TABLE: &str = "|a|\n|-|\n|1|";
    for (blocks, expected) in [
        ("Table 1: A;T;Table 2. B;T", ["Table 1: A", "Table 2. B"]),
        ("T;Table: A;T;: B", ["Table: A", "B"]),
        ("T;Table 2: B;T", ["", "Table 2: B"]),
        ("**Table 1**;*A*;T;Table 1 shows it.;T", ["Table 1 A", ""]),
    ] {
        let blocks = blocks.split(';').map(|block| if block == "T" { TABLE } else { block });
        let writeup = open("a.md", blocks.collect::<Vec<_>>().join("\n\n")).unwrap();
        let caption =
            |table: &crate::Table| writeup.excerpt(table.caption.clone().unwrap_or_default());
        assert_eq!(writeup.tables().iter().map(caption).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_repeated_heading_is_told_apart_by_those_before_it() {
    let part = |name: &str| format!("## {name}\n\n### Speed\n\n|a|\n|-|\n\n|b|\n|-|\n\n");
    let source = format!("# News\n\n{}{}# Law\n\n{}", part("Raw"), part("Relative"), part("Raw"));
    let writeup = open("a.md", &source).unwrap();
    let called = |phrase| {
        let tables = writeup.tables().iter().zip(0..);
        Vec::from_iter(tables.filter(|it| writeup.is_called(it.0, phrase)).map(|it| it.1))
    };
    assert_eq!(called("news | speed"), [0, 1]);
    assert_eq!(called("News | Relative | Speed"), [2, 3]);
    assert_eq!(called("Raw | Speed"), [0, 1, 4, 5]);
    assert_eq!(called("Law | Relative | Speed"), [0; 0]);
    assert_eq!(called("a.md | Law | Speed"), [4, 5]);
    assert_eq!(called("b.md | Speed"), [0; 0]);
    assert_eq!(called("Speed | #4"), [3]);
    assert_eq!(called("a.md | #1"), [0]);
    assert_eq!(called("Law | Speed | #2"), [5]);
    assert_eq!([called("Speed | #0"), called("Speed | #7")], [[0; 0]; 2]);
}

#[test]
fn a_heading_that_looks_like_a_place_is_taken_as_a_heading() {
    let table = "|a|\n|-|\n\n";
    let source = format!("# Runs\n\n{table}{table}## Run #2\n\n{table}");
    let writeup = open("a.md", &source).unwrap();
    let called = writeup.tables().iter().map(|it| writeup.is_called(it, "Runs | #2"));
    assert_eq!(Vec::from_iter(called), [false, false, true]);
}

#[test]
fn a_table_is_called_by_what_is_above_it_but_not_by_anothers_caption() {
    let source = "Old words.\n\n# Main\n\n|a|\n|-|\n\n: Table 10 first {#tbl-one}\n\n|b|\n|-|";
    let writeup = open("a.md", source).unwrap();
    let called = |phrase| {
        writeup.tables().iter().map(|table| writeup.is_called(table, phrase)).collect::<Vec<_>>()
    };
    assert_eq!(called("main"), [true, true]);
    assert_eq!(called("first"), [true, false]);
    assert_eq!(called("tbl-one"), [true, false]);
    assert_eq!([called("Table 1"), called("Old words")], [[false, false]; 2]);
}
