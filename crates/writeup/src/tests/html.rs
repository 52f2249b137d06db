//! HTML: what it shows, its formulas and its tables.

use super::{bold, finds, grids, listed, open};

#[test]
fn html_is_read_as_it_shows() {
    finds(
        "a.html",
        &[
            (
                "<p title='is 1'>is 2<script>a<b is 3</script><p hidden>is 4<p>is 5<i style='display: none'>is 6</i>",
                "is {}",
                "2 5",
            ),
            (
                "is 1<span>2</span>, is 0.91<sup>2</sup>, is 2&times;10<sup>&minus;3</sup>",
                "is {}",
                "12 RunsOn(0.91²) 0.002",
            ),
            ("<table><tr><td>a<td><p>1</p><tr><th>a</th><td>2</td></table>", "| a | {} |", "1 2"),
            ("<p>12</p><p>863 runs</p>", "{} runs", "863"),
            ("<del>4</del><ins>567</ins> runs", "{} runs", "567"),
        ],
    );
}

#[test]
fn a_struck_out_figure_is_in_doubt() {
    let doubt = r#"Doubtful("is struck out; pass over it with `{_}`")(4)"#;
    finds(
        "a.html",
        &[
            ("is <del>4</del> 5", "is {}", doubt),
            ("is <span style='text-decoration: line-through'>4</span> 5", "is {}", doubt),
            ("is <s>4</s> 5", "is {_} {}", "5"),
        ],
    );
}

#[test]
fn a_style_sheet_raises_and_a_symbol_font_prints_signs() {
    let sheet = "<style>/* a */ .c1, span.c2 { vertical-align: super } .c3 { font-family: 'Symbol' }</style>";
    finds(
        "a.html",
        &[
            (&format!("{sheet} is 10<span class='c2'>3</span>"), "is {}", "1000"),
            (&format!("{sheet} is 2<span class=c3>&#180;</span>10<sup>2</sup>"), "is {}", "200"),
            ("is <font face=Symbol>&#xf02d;</font>5", "is {}", "-5"),
        ],
    );
}

#[test]
fn a_formula_is_read_once_and_with_its_structure() {
    let katex = |mathml: &str, picture: &str| {
        format!(
            "is <span class=katex>{mathml}<span class=katex-html aria-hidden=true>{picture}</span></span> now"
        )
    };
    let mathml =
        "<span><math><semantics><mn>1</mn><annotation>1</annotation></semantics></math></span>";
    let math = |body: &str| format!("is <math>{body}</math> now");
    for (source, expected) in [
        (katex(mathml, "1"), "1"),
        (katex("", "63.5"), "63.5"),
        (
            format!(
                "is <mjx-container><mjx-math>1</mjx-math><mjx-assistive-mml>{mathml}</mjx-assistive-mml></mjx-container> now"
            ),
            "1",
        ),
        ("is <mjx-container><svg></svg></mjx-container>5 now".into(), "RunsOn(\u{fffd}5)"),
        ("is <script type=math/tex>< 10^{-2}</script> now".into(), "Less(0.01)"),
        ("is <img src=a.gif alt=minus>5 now".into(), "-5"),
        (math("\n <mo>&minus;</mo>\n <mn> 5 </mn>\n"), "-5"),
        (math("<msup><mn>10</mn><mrow><mo>−</mo><mn>3</mn></mrow></msup>"), "0.001"),
        (math("<mn>2</mn><msqrt><mn>3</mn></msqrt>"), "RunsOn(2√3)"),
        (math("<mn>2</mn><mfrac><mn>1</mn><mn>3</mn></mfrac>"), "RunsOn(2 1/3)"),
        (math("<mphantom><mn>1</mn></mphantom><mn>2</mn>"), "2"),
        (r"is <span class='math inline'>\(&lt; \mathbf{0.5}\)</span> now".into(), "Less(0.5)"),
    ] {
        finds("a.html", &[(&source, "is {} now", expected)]);
    }
    finds(
        "a.html",
        &[("<math><mfenced><mn>1</mn><mn>2</mn></mfenced></math>", "({low},{high})", "1 2")],
    );
    let stacked = open("a.html", katex("", "2<span class=msupsub>3</span>")).unwrap();
    assert!(super::readings(&stacked, "is {}", &Default::default()).starts_with("Doubtful"));
}

#[test]
fn a_links_text_counts_unless_it_only_points() {
    let source = "<a href=a>reaches 65.9%</a> <a href=a>77</a> <a href=#r>12</a> <a href=a>[13]</a> \
                  <a href=a>Table 2</a> <a href=a>runs/3.csv</a> <a href=a>20/28</a> <a href=a>p=0.03</a> \
                  <a href=#m>2.1 Methods</a> <a href=a>Lee et al., 2019</a>";
    assert_eq!(listed(&open("a.html", source).unwrap()), ["65.9", "77", "20/28", "0.03"]);
}

#[test]
fn a_table_follows_its_spans_and_implied_ends() {
    let source = "<h2>Results</h2><p>Means.<table id=main><caption>By size\
        <thead><tr><th rowspan=5>a<th colspan=2>b\
        <tbody><tr><td rowspan=0>c<td hidden>9<td><b>1</b><td style='font-weight:700'>2\
        <tr style='display:none'><td>9<tr><td style='visibility:hidden'>9<td>3<br>(4)</table>";
    let writeup = open("a.html", source).unwrap();
    assert_eq!(grids(&writeup), ["a|b|b / c|1|2 / c||3 (4)"]);
    assert_eq!(bold(&writeup), ["1", "2"]);
    let is_called = |phrase| writeup.is_called(&writeup.tables()[0], phrase);
    assert!(["main", "by SIZE", "Results", "Means"].into_iter().all(is_called));
    assert!(!["Result", "a", ""].into_iter().any(is_called));
}

#[test]
fn a_figure_element_names_its_tables_and_a_wrapper_is_no_table() {
    let inner = "<td><table><tr><td>a<td>1</table>";
    let source = format!(
        "<figure id=t1><table><tr>{inner}{inner}</table><figcaption>Both</figcaption></figure>"
    );
    let writeup = open("a.html", source).unwrap();
    assert_eq!(grids(&writeup), ["a|1", "a|1"]);
    assert!(
        writeup
            .tables()
            .iter()
            .all(|table| writeup.is_called(table, "Both") && writeup.is_called(table, "t1"))
    );
}
