//! What a quote's placeholders take.

use retally_base::value::Scalar;

use super::{finds, open, readings};
use crate::{Names, Vocabulary};

#[test]
fn a_figure_is_read_whole() {
    finds(
        "a.md",
        &[
            ("13 models, 2.3 models, 1,003 models", "{} models", "13 2.3 1003"),
            ("is 12 863 or\nis 12\u{2009}863, is 12{,}863", "is {}", "12863 12863 12863"),
            ("is .5, is -.5, is –5, is +5.", "is {}", "0.5 -0.5 -5 5"),
            ("is 2e-3, is 2 × 10⁻³, is 2x10^-3, is 2*10^{-3}", "is {}", "0.002 0.002 0.002 0.002"),
            ("2–6 rounds, 5%-7 rounds, mid-8 rounds", "{} rounds", "6 7 8"),
            ("GPT-4 models, v2 models, someone models, NONE models", "{} models", "0"),
            ("top-5 of GPT-4", "top-{low} of GPT-{high}", "5 4"),
            ("F1 100 times", "{} times", "100"),
            ("from 2--6 and from -3--1", "from {low}--{high} and", "2 6"),
            ("from -3--1.", "from {low}-{high}.", "-3 -1"),
            ("is 5 +/- 2, is 5 +/-2", "is {} +/- {margin}", "5 2 5 2"),
            ("3 of 40.5, 4 of 400, 5 of 40², 6 of 40.", "{} of 40", "5 6"),
            ("mean = 3, n = 4", "n = {}", "4"),
            ("准确率为-0.5分", "为{}分", "-0.5"),
        ],
    );
}

#[test]
fn a_comparison_belongs_to_its_figure_even_if_the_quote_has_it() {
    finds(
        "a.md",
        &[
            ("p<.001, p &le; 0.05, p >= 2", "p {}", "Less(0.001) AtMost(0.05) AtLeast(2)"),
            ("p < 0.05", "p < {}", "Less(0.05)"),
            ("so 61.1 > 52.3", "so {low} > {high}", "61.1 52.3"),
            ("so F1 > 0.9", "F1 {}", "Greater(0.9)"),
            ("52 -> 61 now", "{} now", "61"),
            ("> 52 models\n> and\n> 53 models", "{} models", "52 53"),
        ],
    );
}

#[test]
fn a_figure_that_runs_on_must_be_spelled_out() {
    for run in [
        "1,25",
        "1/3",
        "twenty-three",
        "3 million",
        "3k",
        "0.91²",
        "2⁻⁵",
        "1½",
        "2*3",
        "3:1",
        "two thirds",
        "thirty-one",
        "minus 3",
        "≪ 3",
        "no one",
    ] {
        let (source, expected) = (format!("We had {run} runs."), format!("RunsOn({run})"));
        finds("a.txt", &[(&source, "had {} runs", &expected), (&source, "{} runs", &expected)]);
    }
    finds(
        "a.md",
        &[
            ("had 1/3 runs", "had {}", "RunsOn(1/3)"),
            ("had 1/3 runs", "had {}/", "RunsOn(1/3)"),
            ("had 1/3 runs", "had {}/{_}", "1"),
            ("had 1/3 runs", "1/{} runs", "3"),
            ("had 3 million, 4k", "had {low} million, {high}k", "3 4"),
            ("in [0.1,0.2]", "[{low},{high}]", "0.1 0.2"),
            ("is 0.91²", "is {}²", "0.91"),
            ("by - 1.5 points", "by {} points", "LooseDash(- 1.5)"),
            ("by -$5 each", "${} each", "LooseDash(-$5)"),
            ("gap – 1.5 points", "gap – {} points", "1.5"),
            ("List:\n\n- 1.5 points\n- 2 points\n\nTitle\n-----\n3 points", "{} points", "1.5 2 3"),
        ],
    );
    finds(
        "a.txt",
        &[("List:\n- 1.5 points\n-----\n3 points\na   100   200 points", "{} points", "1.5 3 200")],
    );
}

#[test]
fn a_saved_log_reads_without_its_colours() {
    finds("a.log", &[("is \x1b[1;31m-52\x1b[0m now", "is {} now", "-52")]);
}

#[test]
fn a_skip_takes_one_figure_word_or_cell() {
    finds(
        "a.md",
        &[
            ("a 1,000 b 1, a large-v2 b 2, a two words b 3", "a {_} b {}", "1 2"),
            (
                "|a|b|c|\n|-|-|-|\n| x | two words | 1 |\n| x | | 2 |\n| x | y | z | 3 |",
                "| x | {_} | {} |",
                "1 2",
            ),
            ("a 52% b 1", "a {_} b {}", "1"),
            ("a 12,863", "a {_} {}", ""),
        ],
    );
    finds(
        "a.tex",
        &[(
            r"\begin{tabular}{ll} my model & 1 \\ other & 2 \\ \end{tabular}",
            r"{_} & {} \\",
            "1 2",
        )],
    );
}

#[test]
fn group_names_match_whole() {
    let texts = ["large", "very large", "C", "gpt_4"].map(|name| Scalar::Text(name.into()));
    let names =
        texts.into_iter().chain([Scalar::Real(0.1), Scalar::Integer(7)]).collect::<Vec<_>>();
    let vocabulary = Vocabulary { groups: vec![Names::new(&names)], texts: None };
    for (path, source, quote, expected) in [
        (
            "a.md",
            "x-large: 1, large-v2: 2, enlarge: 3, very large: 4, **large**: 5",
            "{g}: {}",
            "#1 4 #0 5",
        ),
        ("a.md", "1 for C++, 2 for C, 3 for large.v2, 4 for large.", "{} for {g}", "#2 2 #0 4"),
        (
            "a.md",
            "at 0.10 is 1, at 0.15 is 2, at 17 is 3, at seven is 4",
            "at {g} is {}",
            "#4 1 #5 4",
        ),
        ("a.md", "7B gets 1, 2.7B gets 2", "{g}B gets {}", "#5 1"),
        (
            "a.tex",
            "\\begin{tabular}{ll}BERT large & 1 \\\\ gpt\\_4 & 2\\end{tabular}",
            "{g} & {}",
            "#3 2",
        ),
    ] {
        assert_eq!(
            readings(&open(path, source).unwrap(), quote, &vocabulary),
            expected,
            "{source}"
        );
    }
}

#[test]
fn a_text_is_all_that_lies_between_the_words_around_it() {
    let texts = Some(Names::new(&[Scalar::Text("significant".into())]));
    let writeup =
        open("a.md", "It is significant here. It is not significant here. It is over. Not here.")
            .unwrap();
    let found = readings(&writeup, "is {} here", &Vocabulary { groups: Vec::new(), texts });
    assert_eq!(found, "Text(Some(0))(significant) Text(None)(not significant)");
}
