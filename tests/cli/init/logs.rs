//! Results that a program printed: in the logs of runs, and in a knitted report.

use super::{Project, assert_has, figures, init, penguins};

/// Each server's synthetic log has a warm-up, and then the run that counts.
fn logs(table: &str) -> Project {
    let project = Project::new();
    for (server, warm, rate, wait) in [
        ("wren", "903.11", "12,417.38", "3.274"),
        ("avocet", "871.52", "9,206.71", "4.816"),
        ("swift", "955.07", "31,882.94", "1.339"),
    ] {
        let log = format!(
            "http2 load test\nReqs/sec   {warm}\n\nReqs/sec   {rate}\np99 latency: {wait}ms\n"
        );
        project.write(&format!("results/{server}.txt"), log);
    }
    project.write(
        "README.md",
        format!("| Server | Reqs/sec | Latency (ms) |\n|---|---|---|\n{table}"),
    );
    project
}

#[test]
fn the_numbers_of_each_runs_log_are_found_by_their_lines() {
    let project =
        logs("| Wren | 12417.4 | 3.27 |\n| Avocet | 9206.7 | 4.82 |\n| Swift | 31882.9 | 1.34 |\n");
    assert_eq!(figures(&init(&project), "found").len(), 6);
    assert_has(&project, &["format = \"lines\"", "Reqs/sec #", "p99 latency: #ms"]);
}

#[test]
fn a_slip_in_a_figure_from_a_log_is_not_confirmed() {
    let project =
        logs("| Wren | 12417.4 | 3.27 |\n| Avocet | 9260.7 | 4.82 |\n| Swift | 31882.9 | 1.34 |\n");
    assert!(!figures(&init(&project), "found").contains(&"9260.7"));
}

#[test]
fn a_knitted_summary_is_checked_by_the_formula_that_it_prints() {
    // numpy.linalg.lstsq, on the 342 penguins that were measured
    let project = penguins(
        "```r\nsummary(step(full))\n```\n\n```\n## Call:\n## lm(formula = body_mass_g ~ flipper_length_mm +\n\
         ##     bill_depth_mm, data = birds)\n##\n##                    Estimate Std. Error t value\n\
         ## (Intercept)       -6541.907    540.751 -12.098\n## flipper_length_mm    51.541      1.865  27.635\n\
         ## bill_depth_mm        22.634     13.280   1.704\n```\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 9);
    project.write("paper.md", project.read("paper.md").replace("51.541", "51.451"));
    project.run(&["verify"]).exits(1);
}

#[test]
fn a_wide_table_in_a_log_is_read() {
    let project = Project::new();
    for (server, scan, join) in
        [("wren", 12.417, 903.11), ("avocet", 9.2067, 871.52), ("swift", 31.882, 955.07)]
    {
        project
            .write(&format!("results/{server}.txt"), format!("scan{scan:>190}\njoin{join:>190}\n"));
    }
    project.write(
        "README.md",
        "| Server | Scan | Join |\n|---|---|---|\n| Wren | 12.42 | 903.1 |\n| Avocet | 9.21 | 871.5 |\n\
         | Swift | 31.88 | 955.1 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
}
