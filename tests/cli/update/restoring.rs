//! `--undo` gives back the old text, and `--at` the true digits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{corrected, mean};
use crate::project::Project;
use crate::writeups::study;

fn texts(project: &Project) -> [String; 2] {
    ["a.md", "retally.toml"].map(|name| project.read(name))
}

#[test]
fn undo_puts_back_every_file_of_the_last_update_once() {
    let project = corrected(("a.md", "\u{feff}Mean 2.00.\r\n"), &mean("quote = 'Mean {}'"));
    let before = texts(&project);
    project.run(&["update", "--undo"]).exits(2).says("no `update`");
    project.run(&["update"]).exits(0);
    let after = texts(&project);
    project.run(&["update"]).exits(0).says("Changed nothing");
    project
        .run(&["update", "--undo", "--dry-run"])
        .exits(0)
        .says("Would restore a.md, retally.toml");
    assert_eq!(texts(&project), after);
    project.run(&["update", "--undo"]).exits(0);
    assert_eq!(texts(&project), before);
    project.run(&["update", "--undo"]).exits(2);
    project.run(&["pin"]).exits(0).says("1 change");
    project.run(&["pin", "--undo"]).exits(0);
    assert_eq!(texts(&project), before);
}

#[test]
fn undo_leaves_a_file_that_was_edited_since_and_says_where_its_old_text_is() {
    let project = corrected(("a.md", "Mean 2.00."), &mean("quote = 'Mean {}'"));
    let [_, contract] = texts(&project);
    project.run(&["update"]).exits(0);
    let undone = project
        .write("a.md", "Mean 2.75. More.")
        .run(&["update", "--undo", "--json"])
        .exits(1)
        .json();
    assert_eq!(texts(&project), ["Mean 2.75. More.".into(), contract]);
    let copy = undone["left"][0]["why"].as_str().unwrap().rsplit(' ').next().unwrap();
    assert_eq!(project.read(copy), "Mean 2.00.");
}

/// Each editable format, and a sentence in it with markup around the figure.
const FORMATS: [(&str, &str); 6] = [
    ("a.md", "The mean is **FIGURE** here."),
    ("a.qmd", "The mean is FIGURE here."),
    ("a.txt", "The mean is FIGURE here."),
    ("a.rst", "The mean is *FIGURE* here."),
    ("a.adoc", "The mean is FIGURE here."),
    ("a.tex", "The mean is $FIGURE$ here."),
];

/// A number of hundredths in one of several styles. The true digits come from this alone.
fn styled(hundredths: i64, style: usize) -> String {
    let (sign, size) = (if hundredths < 0 { "-" } else { "" }, hundredths.abs());
    let (whole, part) = (size / 100, size % 100);
    match style {
        0 => format!("{sign}{whole}.{part:02}"),
        1 => format!("{sign}{},{:03}.{part:02}", whole / 1000, whole % 1000),
        _ => format!("{:.6e}", hundredths as f64 / 100.0),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(18),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn at_gives_back_the_true_digits_in_every_editable_format(
        sizes in [100_000..10_000_000i64, 100_000..10_000_000i64],
        signs in any::<[bool; 2]>(),
        style in 0..3usize,
    ) {
        let [right, wrong] = [0, 1].map(|side| if signs[side] { sizes[side] } else { -sizes[side] });
        for (name, sentence) in FORMATS {
            // The right copy makes the two disagree, so that only `--at` rewrites the wrong one.
            let paper = |first| [first, right].map(|value| sentence.replace("FIGURE", &styled(value, style))).join("\n\n");
            let data = format!("x\n{}\n", styled(right, 0));
            let project = study(&data, (name, &paper(wrong)), "", &mean("quote = 'mean is {} here'"));
            project.run(&["update", "--at", &format!("{name}:1")]).exits(0);
            prop_assert_eq!(project.read(name), paper(right));
        }
    }
}
