//! What each kind of hole reads, in a cell and in a sentence.

use super::*;

/// The statuses of the holes of a template, for one cell and one row of data.
fn statuses(row: &str, template: &str, cell: &str) -> String {
    let keys = format!("cell.Result = \"{template}\"");
    let run = with_table(&format!("x,p\n{row}\n"), &format!("Run | Result\nOurs | {cell}"), &keys)
        .verify();
    let entries = run.json()["claims"].as_array().unwrap().clone();
    entries.iter().map(|it| it["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_printed_unit_is_part_of_the_figure() {
    for (x, template, right, wrong) in [
        ("0.462", "{x}%", "46.2%", "0.462%"),
        ("0.0125", "{seconds(x)}", "12.5ms", "12.5 µs"),
        ("90", "{seconds(x)}", "1.5 min", "1.5 h"),
        ("1572864", "{bytes(x)}", "1.50 MiB", "1.50 MB"),
        ("3100000", "{scaled(x)}", "3.1 million", "3.1k"),
        ("415", "{scaled(x)}", "415", "415M"),
    ] {
        let row = format!("{x},0");
        assert_eq!(statuses(&row, template, right), "confirmed", "{right}");
        assert_eq!(statuses(&row, template, wrong), "refuted", "{wrong}");
    }
    for cell in ["12.5%", "12.5k", "12.5 ± 1"] {
        assert_eq!(statuses("12.5,0", "{x}", cell), "error", "{cell}");
    }
}

#[test]
fn stars_are_counted_against_their_levels() {
    for (p, levels, stars) in
        [(0.05, "", 0), (0.049, "", 1), (0.0009, "", 3), (0.049, ", 0.1, 0.05, 0.01", 2)]
    {
        for count in 0..=3 {
            let cell = format!("0.25{}", "\\*".repeat(count));
            let found =
                statuses(&format!("0.25,{p}"), &format!("{{x}}{{stars(p{levels})}}"), &cell);
            let expected = if count == stars { "confirmed confirmed" } else { "confirmed refuted" };
            assert_eq!(found, expected, "{cell} for {p}");
        }
    }
    assert_eq!(statuses("0.25,7", "{x}{stars(p)}", "0.25"), "confirmed error");
}

#[test]
fn a_bound_must_be_true_and_a_placeholder_is_never() {
    assert_eq!(statuses("0,0.0004", "p = {p} [{_}]", "p < .001 [0.9]"), "confirmed");
    assert_eq!(statuses("0,0.004", "p = {p} [{_}]", "p < .001 [0.9]"), "refuted");
    assert_eq!(statuses("2.5,0", "{x}", "?.?"), "refuted");
}

#[test]
fn a_cell_may_hold_text() {
    let (csv, keys) =
        ("task,best\nAlgebra,Wren\nReading,Avocet\n", "by = 'task'\ncell.Best = '{best}'");
    let project = with_table(csv, "Task | Best\nAlgebra | Wren\nReading | Wren", keys);
    assert_judged(&project, 1, &["main.1/Reading refuted"]);
}

#[test]
fn the_parts_of_an_interval_are_holes() {
    // For 10 and 12 the standard error is 1, and t(0.975, 1) is 12.7062.
    let rows = "Model | Mean | Interval | SE\nWren | 11 ± 12.7 | [−1.71, 23.71] | 1.00";
    let keys = "where = \"model = 'Wren' and task = 'Algebra'\"\nby = 'model'\ninterval = 't'\n\
        cell.Mean = '{avg(score)} ± {margin(avg(score))}'\n\
        cell.Interval = '[{low(avg(score))}, {high(avg(score))}]'\ncell.SE = '{se(avg(score))}'\n\
        [intervals.t]\nmethod = 't'";
    let run = assert_judged(&with_table(RUNS, rows, keys), 5, &[]);
    assert!(run.claim("main.1/Wren")["interval"].is_null(), "only a part of one takes an interval");
    assert_judged(
        &with_table(RUNS, &rows.replace("23.71", "23.81"), keys),
        4,
        &["main.4/Wren refuted"],
    );
}

#[test]
fn both_ends_come_from_one_set_of_draws_when_a_generator_runs_on() {
    // rng = numpy.random.default_rng(3); for x in (arange(10) ** 2, arange(10) ** 3):
    //     percentile([x[rng.integers(0, 10, 10)].mean() for _ in range(200)], [2.5, 97.5])
    let rows =
        (0..10).flat_map(|x: i32| [format!("a,{}\n", x.pow(2)), format!("b,{}\n", x.pow(3))]);
    let csv = format!("g,x\n{}", rows.collect::<String>());
    let keys = "by = 'g'\ninterval = 'i'\ncell = '[{low(avg(x))}, {high(avg(x))}]'\n\
                [intervals.i]\nresamples = 200\nrng = 'numpy'\nseed = 3\nreseed = false";
    let table = "Group | Interval\na | [12.5750, 42.5000]\nb | [64.4700, 344.9550]";
    assert_judged(&with_table(&csv, table, keys), 4, &[]);
}

#[test]
fn a_sentence_has_the_same_holes_and_names_its_group() {
    let csv =
        "outcome,t,p,best\nrecall,5.44,0.00001,Wren\nspeed,-1.26,0.214,Wren\nmood,1,0.3,Avocet\n";
    let post = "Recall gave *t* = 5.44, *p* < .001, with Wren ahead.\n\n\
                Reaction time gave *t* = −1.26, *p* = .241, with Avocet ahead.\n";
    let keys = "by = 'outcome'\nquote = '{outcome} gave t = {t}, p = {p}, with {best} ahead'\n\
                [labels]\nspeed = 'reaction time'";
    let others = [
        "main.1/mood computed",
        "main.2/mood computed",
        "main.2/speed refuted",
        "main.3/mood computed",
        "main.3/speed refuted",
    ];
    assert_judged(&with_file(csv, ("post.md", post), keys), 4, &others)
        .says("1 of 3 groups is not printed");
    with_file(csv, ("post.md", "Nothing."), keys).verify().exits(1).says("matches nowhere");
}
