//! Files that can be read only with a key that `init` has to add.

use super::{Project, assert_has, figures, init};

const TABLE: &str = "| Depth | Score | Wait |\n|---|---|---|\n| 1 | 41.37 | 3.274 |\n\
    | 5 | 53.82 | 4.816 |\n| 10 | 67.18 | 1.339 |\n";

/// The contract for one file, which must explain the whole table.
#[track_caller]
fn explained(name: &str, bytes: &[u8]) -> Project {
    let project = Project::new();
    project.write(name, bytes).write("README.md", TABLE);
    let draft = init(&project);
    let found = figures(&draft, "found");
    assert!(
        ["41.37", "3.274", "53.82", "4.816", "67.18", "1.339"].iter().all(|it| found.contains(it)),
        "{found:?}"
    );
    project.run(&["verify"]).exits(3);
    project
}

#[test]
fn a_file_with_no_header_gets_names_and_keeps_its_first_row() {
    let project =
        explained("runs.csv", b"1,41.3712,3.27418\n5,53.8207,4.81633\n10,67.1794,1.33871\n");
    assert_has(&project, &["columns = [\"column_1\", \"column_2\", \"column_3\"]"]);
}

#[test]
fn only_the_mixed_columns_that_are_used_get_a_type() {
    let project = explained(
        "runs.csv",
        b"depth,score,wait,tries\n1,41.3712,3.27418,2\n5,53.8207,4.81633,2\n10,67.1794,1.33871,2\nall,70.0,9.0,some\n",
    );
    assert_has(&project, &["types = { depth = \"text\" }\n"]);
}
