//! What each format reads as, and what quotes find in it. Expected values are read off by eye.

mod figures;
mod html;
mod markdown;
mod notebook;
mod quotes;
mod word;

use super::*;
use retally_base::error::Kind;
use retally_base::value::Scalar;

pub(crate) fn open(path: &str, source: impl AsRef<[u8]>) -> Result<Writeup> {
    Writeup::read(path, source.as_ref(), '.', &mut |_| Ok(None))
}

/// What a quote's placeholders hold, in all its matches.
pub(crate) fn readings(writeup: &Writeup, quote: &str, vocabulary: &Vocabulary) -> String {
    let quote = Quote::parse(quote, &["g".into()]).unwrap();
    let mut all = Vec::new();
    for found in writeup.search(&quote, vocabulary) {
        all.extend(found.names.iter().map(|(_, name, _)| format!("#{name}")));
        all.extend(found.figures.into_iter().map(|(_, span, reading)| match reading {
            Reading::Figure(Figure { comparison: Some(sign), value, .. }) => {
                format!("{sign:?}({value})")
            }
            Reading::Figure(figure) => figure.value.to_string(),
            other => format!("{other:?}({})", writeup.excerpt(span)),
        }));
    }
    all.join(" ")
}

/// The figures that coverage counts.
pub(crate) fn listed(writeup: &Writeup) -> Vec<String> {
    let whole =
        |parts: Vec<Range<usize>>| writeup.excerpt(parts[0].start..parts[parts.len() - 1].end);
    writeup.figures().into_iter().map(whole).collect()
}

/// The text at each position of a table, as in `a|b / c|d`.
pub(crate) fn grid(text: &str, table: &Table) -> String {
    let at = |row, column| table.cell_at(row, column).map_or("", |cell| &text[cell.span.clone()]);
    let row = |row| (0..table.columns).map(|column| at(row, column)).collect::<Vec<_>>().join("|");
    (0..table.rows).map(row).collect::<Vec<_>>().join(" / ").replace('\t', " ")
}

/// Each table's grid.
pub(crate) fn grids(writeup: &Writeup) -> Vec<String> {
    writeup.tables().iter().map(|table| grid(writeup.text(), table)).collect()
}

/// The figures that are bold.
pub(crate) fn bold(writeup: &Writeup) -> Vec<String> {
    let figures = writeup.figures().into_iter().flatten();
    figures.filter(|span| writeup.is_bold(span)).map(|span| writeup.excerpt(span)).collect()
}

#[track_caller]
pub(crate) fn finds(path: &str, cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(source, quote, expected)| {
        let writeup = open(path, source).unwrap();
        let found = readings(&writeup, quote, &Vocabulary::default());
        (found != *expected)
            .then(|| format!("\n{quote:?} in {:?}: {found:?}, not {expected:?}", writeup.text()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn names_dates_list_numbers_links_and_code_are_not_figures() {
    let source = "## 2.1 Methods\n\n1. T-0129, F1, top-5, llama-3.1-8b, v1.2.3, 9f2c and #12 on 2026-03-04T10:30Z,\n\
        2) March 4, 2026, 4 March 2026, 03/04/2026, Lee (2019), in 2020.\n\n\
        [part 3](a/4) https://a.org/5 <http://a.org/6>\n\n```\n7\n```\n\n\
        We ran 2024 games, `8` times, three of them 3k or 1/3, at -0.5% and < 9.";
    assert_eq!(listed(&open("a.md", source).unwrap()), ["2024", "8", "3", "1/3", "-0.5", "< 9"]);
}

#[test]
fn a_figure_knows_its_line_and_its_sentence_however_the_file_was_saved() {
    let text = "Title\n\nOne. We scored\n12 games, e.g. Go. Two.\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let saved = [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").into(),
        utf16.collect(),
    ];
    for (path, bytes) in ["a.md", "a.txt", "a.tex"]
        .into_iter()
        .flat_map(|path| saved.iter().map(move |bytes| (path, bytes)))
    {
        let writeup = open(path, bytes).unwrap();
        let figure = &writeup.figures()[0][0];
        assert_eq!(writeup.locate(figure.start).line, Some(4));
        assert_eq!(writeup.excerpt(writeup.sentence(figure)), "We scored 12 games, e.g. Go.");
        assert_eq!(&writeup.sources()[0].encode(&writeup.sources()[0].text), bytes);
    }
}

#[test]
fn rewriting_leaves_markup_where_it_is() {
    for (path, source, value, expected) in [
        ("a.md", "12,**863**", 1_012_836.0, "1,012,**836**"),
        ("a.md", "&minus;1&nbsp;002.5", -999.0, "&minus;999.0"),
        ("a.md", "2 × 10<sup>&minus;9</sup>", 3e-12, "3 × 10<sup>&minus;12</sup>"),
        ("a.txt", "2 × 10⁻⁹", 3e-12, "3 × 10⁻¹²"),
        ("a.tex", r"$12{,}863$", 4_000_000.0, r"$4{,}000{,}000$"),
        ("a.tex", r"$2\times10^9$", 3e12, r"$3\times10^{12}$"),
        ("a.tex", r"$2\times10^{-1}$", 30.0, r"$3\times10^{1}$"),
        ("a.tex", r"\def\n{52.3} \n", 61.0, r"\def\n{61.0} \n"),
    ] {
        let writeup = open(path, source).unwrap();
        assert_eq!(
            spliced(source, writeup.rewrite(&writeup.figures()[0][0], value).unwrap()),
            expected
        );
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let doubling: String =
        ('a'..='y').map(|c| format!("\\def\\{c}{{\\{0}\\{0}}}", (c as u8 + 1) as char)).collect();
    for (path, source, kind, words) in [
        ("a.odt", &b""[..], Kind::DoesNotHold, ".odt is not a format"),
        ("/home/a.pdf", b"", Kind::DoesNotHold, "cannot read a.pdf"),
        ("a.md", b"one\ncaf\xe9", Kind::DoesNotHold, "a.md:2 is not UTF-8"),
        ("a.pdf", b"%PDF-1.4", Kind::DoesNotHold, "damaged"),
        ("a.docx", b"PK", Kind::DoesNotHold, "as a Word file"),
        ("a.tex", b"\n\\input{b}", Kind::DoesNotHold, "a.tex:2 includes b, which is absent"),
        ("a.tex", b"\\input{a}", Kind::DoesNotHold, "includes itself"),
        ("a.tex", "\\textbf{".repeat(100).as_bytes(), Kind::CouldNotRun, "64 levels"),
        ("a.tex", format!("{doubling}\\def\\z{{}}\\a").as_bytes(), Kind::CouldNotRun, "limit"),
        ("a.txt", &vec![b' '; retally_base::limits::TEXT_BYTES + 1], Kind::CouldNotRun, "16 MiB"),
    ] {
        let error = open(path, source).unwrap_err();
        assert!(error.kind == kind && error.message.contains(words), "{error:?}");
    }
}

const MEMO_DOCX: &[u8] = include_bytes!("../../../fixtures/writeups/memo.docx");
const MEMO_PDF: &[u8] = include_bytes!("../../../fixtures/writeups/memo.pdf");
const PAPER_PDF: &[u8] = include_bytes!("../../../fixtures/writeups/paper.pdf");

#[test]
fn files_from_real_programs_read_as_their_sources_do() {
    let shared = [
        ("We scored {} positions with {low} models", "12863 3"),
        ("first coefficient of efficiency is {}", "-0.031"),
        ("smallest effect is {}, so p {low}.", "0.000012 AtMost(0.05)"),
        ("Recall reaches {} at", "RunsOn(0.91²)"),
        ("over {low}-{high} rounds, and R² = {}.", "2 6 0.64"),
        ("Naïve play wins {} games", "18"),
    ];
    let paper = [
        (
            "the misclassification characteristics of unrepresentative configurations affect {}% of a well-known benchmark",
            "41.5",
        ),
        ("footnote counts {} games", "77"),
        (
            "Every sentence from here on is only there to push the next one over the foot of a column, as happens in papers, where the median latency of the slowest of all the configurations that were ever measured by anyone at any time came to {} milliseconds",
            "250",
        ),
        (
            "one last long sentence has to start on the first page and then go on past the number at the foot of that page until at last it says that the longest game of the whole tournament took {} moves",
            "312",
        ),
    ];
    let row = |quote| [(quote, "100 523")];
    for (path, bytes, own) in [
        (
            "paper.tex",
            &include_bytes!("../../../fixtures/writeups/paper.tex")[..],
            [&paper[..], &row("base & {low} & {}")].concat(),
        ),
        (
            "bitmap.pdf",
            include_bytes!("../../../fixtures/writeups/bitmap.pdf"),
            [&paper[..], &row("base {low} {}")].concat(),
        ),
        ("paper.pdf", PAPER_PDF, [&paper[..], &row("base {low} {}")].concat()),
        (
            "memo.html",
            include_bytes!("../../../fixtures/writeups/memo.html"),
            row("| base | {low} | {} |").into(),
        ),
        ("memo.docx", MEMO_DOCX, row("| base | {low} | {} |").into()),
        ("memo.pdf", MEMO_PDF, row("base {low} {}").into()),
    ] {
        let writeup = open(path, bytes).unwrap();
        for (quote, expected) in shared.iter().chain(&own) {
            assert_eq!(
                readings(&writeup, quote, &Vocabulary::default()),
                *expected,
                "{path}: {quote}\n{}",
                writeup.text()
            );
        }
    }
    let paper = open("paper.pdf", PAPER_PDF).unwrap();
    assert_eq!(paper.locate(paper.text().find("312").unwrap()).page, Some(2));
}

#[test]
fn formulas_and_tables_survive_conversion() {
    let files: [(&str, &[u8]); 5] = [
        ("a.md", include_bytes!("../../../fixtures/writeups/results.md")),
        ("simple.md", include_bytes!("../../../fixtures/writeups/results-simple.md")),
        ("a.html", include_bytes!("../../../fixtures/writeups/results.html")),
        ("a.docx", include_bytes!("../../../fixtures/writeups/results.docx")),
        ("resaved.docx", include_bytes!("../../../fixtures/writeups/results-resaved.docx")),
    ];
    let quote = "is {} units, at p {} and F({}, {}) = {}. The slope is β = {}, at a rate of {} per step, with R² = {}";
    for (path, bytes) in files {
        let writeup = open(path, bytes).unwrap();
        assert_eq!(
            readings(&writeup, quote, &Vocabulary::default()),
            "RunsOn(2√3) Less(0.0000000001) 2 117 4.1 -0.12 0.000035 0.64",
            "{path}: {}",
            writeup.text()
        );
        let expected =
            "Model|Reading|Algebra / Avocet XL|88.7 ± 0.8|−0.22** / Wren|36.6 ± 0.9|> 0.99";
        assert_eq!(
            (grids(&writeup), bold(&writeup)),
            (vec![expected.into()], vec!["88.7".into()]),
            "{path}"
        );
        assert!(writeup.is_called(&writeup.tables()[0], "Scores by task"), "{path}");
    }
}

#[test]
fn no_jumble_of_markup_makes_a_reader_or_a_search_panic() {
    use proptest::prelude::*;
    let scraps = "1 0 2,000 . , - − < > = / ^ _ * ` ² ⁻ é \u{301} a e x10 one million is | & # $ % { } [ ] ( ) ! \\ \\\\ \n \n\n \r \t \
        &lt; <sup> </sup> <td> <tr> <pre> <a> <!-- --> ``` \\def \\a #1 \\iffalse \\fi \\verb \\frac \\begin{tabular} \\footnote {} {_} {g} \
        ? ??.? · F( 10 √ ⫺ ** --- ----- ::: +---+ \n|-|-|\n <table> </table> <b> <math> <mfrac> <caption> Table: ![ ](a) {#a}";
    let scraps: Vec<&str> = scraps.split(' ').chain([" "; 8]).collect();
    let jumble = |most| {
        prop::collection::vec(prop::sample::select(scraps.clone()), 1..most)
            .prop_map(|parts| parts.concat())
    };
    let names = [Scalar::Text("a-é".into()), Scalar::Text(String::new()), Scalar::Integer(1)];
    let outcome = proptest::test_runner::TestRunner::deterministic().run(
        &(jumble(60), jumble(3), any::<bool>()),
        |(source, words, is_text)| {
            let vocabulary = Vocabulary {
                groups: vec![Names::new(&names)],
                texts: is_text.then(|| Names::new(&names)),
            };
            for writeup in ["a.md", "a.txt", "a.tex", "a.html"]
                .into_iter()
                .flat_map(|path| open(path, &source))
            {
                for quote in [
                    "{}".to_string(),
                    format!("{words}{{}}"),
                    format!("{{_}}{{}}{words}"),
                    "{g}{_}{}".into(),
                ] {
                    let quote = Quote::parse(&quote, &["g".into()]).unwrap();
                    writeup.nearest(&quote);
                    for (_, span, _) in writeup
                        .search(&quote, &vocabulary)
                        .into_iter()
                        .flat_map(|found| found.figures)
                    {
                        let sentence = writeup.sentence(&span);
                        prop_assert!(sentence.start <= span.start && span.end <= sentence.end);
                        writeup.locate(span.start);
                        writeup.rewrite(&span, 12345.678).map(|splices| spliced(&source, splices));
                    }
                }
                writeup.figures();
                let template = writeup
                    .template(&Quote::of_parts("", vec![Part::Figure(Slot::Value), Part::Stars]));
                for cell in writeup.tables().iter().flat_map(|table| &table.cells) {
                    writeup.figures_in(&cell.span);
                    template.fit(&[cell.span.clone(), cell.span.clone()]);
                }
            }
            Ok(())
        },
    );
    outcome.unwrap();
}
