//! What an entry says when it is wrong, or finds nothing.

use super::*;

#[test]
fn the_labels_that_it_proposes_are_those_that_fix_the_contract() {
    let csv = RUNS.replace("Wren", "w_01").replace("Algebra", "gsm").replace("Reading", "rc");
    let some = csv.replace("gsm", "Algebra");
    for (csv, words) in
        [(&csv.replace("Avocet", "a2"), "no cell names a group"), (&some, "do not hold")]
    {
        let project = with_table(csv, TABLE, MEANS);
        let run = project.run(&["verify"]).exits(1).says(words).says("\"w_01\" = \"Wren\"");
        let proposed = run.stdout.lines().skip_while(|line| line.trim() != "[labels]");
        let lines: Vec<&str> = proposed.take_while(|line| !line.is_empty()).collect();
        assert_judged(&with_table(csv, TABLE, &format!("{MEANS}\n{}", lines.join("\n"))), 4, &[]);
    }
}

#[test]
fn a_name_that_no_table_has_is_an_error_with_the_nearest() {
    let post = format!("## Main results\n\n{}", markdown(TABLE));
    for (keys, words) in [
        (format!("{MEANS}\ntable = 'Main result table'"), "did you mean `Main results`?"),
        (format!("{MEANS}\nbold.Algebre = 'max'"), "did you mean `Algebra`?"),
        ("by = 'model'\ncell.Readings = '{avg(score)}'".into(), "has \"Algebra\", \"Reading\""),
        (
            "by = 'model'\ncell.Reading = '{max(score) - 1}'\ncell.Algebre = '{1}'".into(),
            "did you mean `Algebra`?",
        ),
    ] {
        with_file(RUNS, ("post.md", &post), &keys).run(&["verify"]).exits(1).says(words);
    }
    with_file(RUNS, ("post.md", "No table."), MEANS)
        .verify()
        .exits(1)
        .says("no write-up has a table");
}

#[test]
fn wrong_cells_are_drawn_in_one_grid_and_a_swap_is_named() {
    let rows = "Model | Algebra | Reading\nWren | 31.0 | 41.0\nAvocet | 11.0 | 21.0";
    let run = with_table(RUNS, rows, MEANS).run(&["verify"]).exits(1);
    let grid: Vec<&str> = run.stdout.lines().take(5).collect();
    let expected = [
        "refuted: main at post.md:3: 4 of 4 cells do not hold",
        "             Algebra        Reading",
        "  3  Wren    ✗ 31.0 → 11.0  ✗ 41.0 → 21.0",
        "  4  Avocet  ✗ 11.0 → 31.0  ✗ 21.0 → 41.0",
        "  = 4 figures: the rows \"Wren\" and \"Avocet\" seem swapped",
    ];
    assert_eq!(grid, expected);
    run.never_says("refuted: main.1");
    let turned = with_table(RUNS, &TABLE.replace("Algebra | Reading", "Reading | Algebra"), MEANS);
    turned.verify().says(r#"the columns \"Reading\" and \"Algebra\" seem swapped"#);
}

#[test]
fn a_table_of_many_wrong_cells_stays_short() {
    let cells =
        (0..40).flat_map(|row| (0..30).map(move |it| format!("m{row},t{it},{}\n", row + it)));
    let csv = format!("model,task,score\n{}", cells.collect::<String>());
    let header: String = (0..30).map(|column| format!(" | t{column}")).collect();
    let body: String = (0..40).map(|row| format!("\nm{row}{}", " | 999".repeat(30))).collect();
    let run = with_table(&csv, &format!("Model{header}{body}"), MEANS).run(&["verify"]).exits(1);
    assert!(run.stdout.lines().count() < 30, "{}", run.stdout);
    run.says("1,200 of 1,200 cells do not hold").says("28 more rows");
}

#[test]
fn a_mistake_in_an_entry_is_shown_where_it_is_written() {
    for (keys, words) in [
        ("by = 'model'", "needs either `cell` or `quote`"),
        ("cell = '{avg(score)}'\nquote = 'is {avg(score)}'", "needs either `cell` or `quote`"),
        ("cell = '{}'", "a hole holds SQL"),
        ("cell = '{_}'", "no hole to check"),
        ("cell = '{avg(scor)}'", "did you mean `score`?"),
        ("cell = '{low(avg(score))}'", "needs `interval`"),
        (
            "cell = '{avg(score)}'\ninterval = 't'\n[intervals.t]\nmethod = 't'",
            "`interval` has no effect",
        ),
        ("cell = '{stars(avg(score), 0.01, 0.05)}'", "falling numbers"),
        ("quote = 'is {avg(score)}'\nby = 'model'", "does not say which `model`"),
        ("quote = 'is {avg(score)}'\nbold = 'max'", "`bold` has no effect without `cell`"),
        ("cell = '{avg(score)}'\n[claims.'main.1']\nvalue = '1'", "and so is a claim"),
    ] {
        with_table(RUNS, TABLE, keys).run(&["verify"]).exits(2).says(words);
    }
    let unlisted = Project::with_csv(RUNS, &format!("[printed.main]\nfrom = 'd'\n{MEANS}"));
    unlisted.run(&["verify"]).exits(2).says("needs `writeups`");
}
