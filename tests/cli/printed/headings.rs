//! Which headings a cell has, and which group they name.

use super::*;

/// An HTML table of rows whose cells are parted by bars. `2>` before a cell makes it span two
/// columns, and `2v` two rows.
fn html(rows: &str) -> String {
    let cell = |text: &str| match text.trim().split_at_checked(2) {
        Some((span, text)) if span.ends_with('>') => {
            format!("<td colspan={}>{text}</td>", &span[..1])
        }
        Some(("2v", text)) => format!("<td rowspan=2>{text}</td>"),
        _ => format!("<td>{}</td>", text.trim()),
    };
    let row = |row: &str| format!("<tr>{}</tr>\n", row.split('|').map(cell).collect::<String>());
    format!("<table>\n{}</table>\n", rows.lines().map(row).collect::<String>())
}

fn with_html(csv: &str, rows: &str, keys: &str) -> Project {
    with_file(csv, ("post.html", &html(rows)), keys)
}

#[test]
fn spans_panels_and_stacked_headers_all_label_their_cells() {
    for rows in [
        " | 2>Score\nModel | Algebra | Reading\n | (1) | (2)\nWren | 11 | 21\nAvocet | 31 | 41",
        " | Model | Algebra | Reading\n0 | Wren | 11 | 21\n1 | Avocet | 31 | 41",
        "Model | Algebra | Reading | Model | Algebra | Reading\nWren | 11 | 21 | Avocet | 31 | 41",
        "2vWren | Algebra | 11\nReading | 21\n2vAvocet | Algebra | 31\nReading | 41",
        "Model | Score\n2>Algebra\nWren | 11\nAvocet | 31\n2>Reading\nWren | 21\nAvocet | 41",
        "Model | Score\nAlgebra | \nWren | 11\nAvocet | 31\nReading | \nWren | 21\nAvocet | 41",
        "2>Algebra\nModel | Score\nWren | 11\nAvocet | 31\n2>Reading\nModel | Score\nWren | 21\nAvocet | 41",
        "Model | Algebra\nWren | 11\nAvocet | 31\nModel | Reading\nWren | 21\nAvocet | 41",
        " | Wren | Avocet\n | 2>Algebra\nMean | 11 | 31\n | 2>Reading\nMean | 21 | 41",
        "Model | Algebra | Reading\nWren | 11 | 21\nModel | Reading | Algebra\nAvocet | 41 | 31",
    ] {
        let run = assert_judged(&with_html(RUNS, rows, MEANS), 4, &[]).exits(0);
        let row_numbers = if rows.contains("\n0 |") { 2 } else { 0 };
        assert_eq!(run.json()["summary"]["unchecked"], row_numbers, "{rows}");
        let wrong = with_html(RUNS, &rows.replace("41", "21"), MEANS);
        assert_judged(&wrong, 3, &["main.1/Avocet/Reading refuted"]);
    }
}

#[test]
fn a_row_with_no_results_is_not_the_panel_of_the_rows_below() {
    let csv = format!("{RUNS}Plover,Algebra,1\n");
    for blank in ["Plover | | ", "Plover | – | –"] {
        let rows = TABLE.replace("Wren", &format!("{blank}\nWren"));
        assert_judged(&with_table(&csv, &rows, MEANS), 4, &["main.1/Plover/Algebra computed"]);
    }
}

#[test]
fn a_number_is_a_label_only_in_the_column_or_header_that_holds_the_groups() {
    // Every result is also a number of shots, and so is every rank.
    let csv = "shots,errors\n1,5\n2,1\n5,2\n";
    let keys = "by = 'shots'\ncell.Errors = '{errors}'";
    for rows in [
        "Shots | Errors\n1 | 5\n2 | 1\n5 | 2",
        "k | Errors\n1.0 | 5\n2.0 | 1\n5.0 | 2",
        "Rank | Shots | Errors\n1 | 2 | 1\n2 | 5 | 2\n3 | 1 | 5",
        "Measure | 1 | 2 | 5\nErrors | 5 | 1 | 2",
    ] {
        assert_judged(&with_table(csv, rows, keys), 3, &[]).exits(0);
    }
    let invented = with_table(csv, "Shots | Errors\n1 | 5\n2 | 1\n5 | 2\n50 | 2", keys);
    assert_judged(&invented, 3, &["main.1/50 refuted"]);
}

#[test]
fn a_table_of_pairs_needs_its_first_column_named_as_the_data_names_it() {
    let csv = "truth,guess,n\ncat,cat,8\ncat,dog,2\ndog,cat,3\ndog,dog,7\n";
    let keys = "by = ['guess', 'truth']\ncell = '{n}'";
    let rows = "Truth | cat | dog\ncat | 8 | 2\ndog | 3 | 7";
    assert_judged(&with_table(csv, rows, keys), 4, &[]);
    let unnamed = with_table(csv, &rows.replace("Truth", "Animal"), keys);
    assert_judged(&unnamed, 2, &["main.1/cat/dog error", "main.1/dog/cat error"]);
}

#[test]
fn headings_match_loosely_but_whole_and_an_exact_match_wins() {
    let csv = "model,score\nheron_base,1\nheron_base_v2,2\nWren,3\nWren (tuned),4\n";
    let keys = "by = 'model'\ncell.Loss = '{score}'";
    let rows =
        "Model | LOSS (↓)\n*Heron*-Base [12] | 1\nHeron Base v2† | 2\nWren | 3\nWren (tuned) | 4";
    assert_judged(&with_table(csv, rows, keys), 4, &[]);

    // A bracket that says something else is not dropped, though the figure would hold.
    let other = with_table(
        &csv.replace("Wren,3\n", ""),
        "Model | Loss\nheron_base | 1\nWren (base) | 4",
        keys,
    );
    let run = other.verify().exits(1);
    assert_eq!(run.claim("main.1/Wren (tuned)")["status"], "computed");
    // Nor is one that sets a row apart from its namesake, or from a row that `where` leaves out.
    let twice =
        with_table("model,score\nWren,3\n", "Model | Loss\nWren | 3\nWren (large) | 3", keys);
    assert_judged(&twice, 1, &["main.1/Wren (large) refuted"]);
    let narrowed = format!("{keys}\nwhere = \"model <> 'Wren (tuned)'\"\ncomplete = false");
    let run = with_table(csv, "Model | Loss\nheron_base | 1\nWren (tuned) | 3", &narrowed).verify();
    assert_eq!(run.claim("main.1/Wren")["status"], "computed");
}

#[test]
fn a_cell_that_fits_two_groups_is_held_against_neither() {
    let csv = "model,score\nwren_base,1\nwren-base,1\n";
    let project = with_table(csv, "Model | Score\nWren Base | 1", "by = 'model'\ncell = '{score}'");
    assert_judged(&project, 0, &["main.1/wren-base error", "main.1/wren_base error"])
        .says("`[labels]`");
}

#[test]
fn labels_give_names_to_values_and_come_before_the_values_own() {
    let csv = "model,score\na,1\nb,2\nw_s,3\nw,4\n";
    let keys = "by = 'model'\ncell = '{score}'\n\
                [labels]\na = ['Heron', 'b']\nb = 'a'\nw_s = 'Wren | small'\nw = 'Wren'";
    let rows = "Model | Size | Score\nb | any | 1\na | any | 2\nWren | small | 3\n | large | 4";
    assert_judged(&with_table(csv, rows, keys), 4, &[]);
}

#[test]
fn a_row_with_no_label_continues_and_one_whose_label_recurs_inherits() {
    let csv = "term,b,se\nAge,0.5,0.1\nDose,-1.5,0.2\n";
    let continued = "Term | Effect\nAge | 0.50\n | (0.10)\nDose | −1.50\n | (0.20)";
    assert_judged(&with_table(csv, continued, "by = 'term'\ncell = '{b} ({se})'"), 4, &[]);
    let keys = "by = 'term'\ncell.Effect = '{b}'\ncell.'Effect | SE' = '({se})'";
    assert_judged(&with_table(csv, &continued.replace("\n |", "\nSE |"), keys), 4, &[]);
}
