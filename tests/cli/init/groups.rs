//! Tables that describe groups of subjects. The figures are R 4.2's.

use super::{Project, assert_has, figures, init, penguins};

#[test]
fn rows_that_are_ranges_sort_a_column_into_bins() {
    // aggregate(body_mass_g ~ cut(flipper_length_mm, c(0, 190, 200, 215, 999), right = FALSE))
    let project = penguins(
        "| Flipper length | n | Body mass |\n|---|---|---|\n| under 190 | 77 | 3469.8 |\n\
         | 190–200 | 113 | 3780.1 |\n| 200–215 | 73 | 4442.1 |\n| 215+ | 79 | 5296.2 |\n",
    );
    let all = ["77", "3469.8", "113", "3780.1", "73", "4442.1", "79", "5296.2"];
    assert_eq!(figures(&init(&project), "found"), all);
    assert_has(&project, &["when flipper_length_mm >= 190 and flipper_length_mm < 200 then"]);
}

#[test]
fn a_column_may_be_the_t_statistic_of_the_two_beside_it() {
    // t.test(x ~ sex)
    let project = penguins(
        "| | Female | Male | t |\n|---|---|---|---|\n| Bill length | 42.10 | 45.85 | -6.672 |\n\
         | Bill depth | 16.43 | 17.89 | -7.309 |\n| Flipper length | 197.36 | 204.51 | -4.808 |\n\
         | Body mass | 3862.27 | 4545.68 | -8.555 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 12);
}

#[test]
fn a_column_of_p_values_may_test_means_and_shares_each_in_their_way() {
    // t.test for age and bmi, and chisq.test for the rest, on these synthetic rows
    let row = |i: usize| {
        let (arm, older, smokers, women) = if i < 60 { ("a", 0, 3, 7) } else { ("b", 3, 5, 5) };
        let (age, bmi) = (30 + i * 37 % 41 + older, 20.0 + (i * 53 % 97) as f64 / 10.0);
        let [smoker, female] = [i * 7 % 10 < smokers, i * 5 % 11 < women].map(u8::from);
        format!("{arm},{age},{bmi:.1},{smoker},{female}\n")
    };
    let project = Project::new();
    project.write(
        "trial.csv",
        format!("arm,age,bmi,smoker,female\n{}", (0..130).map(row).collect::<String>()),
    );
    project.write(
        "paper.md",
        "| | A | B | p |\n|---|---|---|---|\n| Age | 50.033 | 53.286 | 0.1231 |\n| BMI | 24.545 | 24.903 | 0.4721 |\n\
         | Smoker | 0.300 | 0.500 | 0.0328 |\n| Female | 0.633 | 0.457 | 0.0669 |\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
    assert_has(&project, &["welch_p(age", "chi2_sf("]);
}

#[test]
fn a_kruskal_wallis_test_is_known_by_its_letter_or_its_subscript() {
    // kruskal.test(body_mass_g ~ species), and kruskal.test(bill_depth_mm ~ island)
    let project = penguins(
        "Body mass differs, H(2) = 217.60. So does bill depth, $\\chi^2_{Kruskal-Wallis}$(2) = 131.01.\n",
    );
    assert_eq!(figures(&init(&project), "found"), ["2", "217.60", "2", "131.01"]);
}

#[test]
fn a_stray_minus_is_not_explained_by_turning_the_column() {
    let project = Project::new();
    project
        .write("delays.csv", "port,peak_reduction\nORD,31.2735\nATL,29.1780\nDEN,38.1138\nDFW,19.6429\nCLT,23.2177\n")
        .write("README.md", "| Port | Peak reduction |\n|---|---|\n| ORD | 31.27 |\n| ATL | −29.18 |\n| DEN | 38.11 |\n| DFW | 19.64 |\n| CLT | 23.22 |\n");
    let draft = init(&project);
    assert_eq!(figures(&draft, "found"), ["31.27", "38.11", "19.64", "23.22"]);
    assert_eq!(figures(&draft, "near_miss"), ["−29.18"]);
}

#[test]
fn an_interval_may_be_printed_in_per_cent() {
    // 100 times SciPy's ttest_1samp(f1, 0).confidence_interval()
    let project = Project::new();
    project
        .write("runs.csv", "model,f1\nwren,0.8712\nwren,0.8741\nwren,0.8497\nkite,0.9433\nkite,0.9597\nkite,0.9203\ntern,0.7121\ntern,0.7345\ntern,0.7058\n")
        .write("README.md", "| Model | F1 [CI] |\n|---|---|\n| Wren | 86.50 [83.19, 89.81] |\n| Kite | 94.11 [89.19, 99.03] |\n| Tern | 71.75 [68.00, 75.49] |\n");
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
    assert_has(&project, &["low(100 * avg(f1))"]);
}

/// pandas' means of the penguins. `gentoo` is the last column.
fn means_by_species(gentoo: [&str; 4]) -> Project {
    let rows = [
        "Bill length | 38.791 | 48.834",
        "Bill depth | 18.346 | 18.421",
        "Flipper length | 189.954 | 195.824",
        "Body mass | 3700.66 | 3733.09",
    ];
    let rows: String =
        rows.iter().zip(gentoo).map(|(row, last)| format!("| {row} | {last} |\n")).collect();
    penguins(&format!("| | Adelie | Chinstrap | Gentoo |\n|---|---|---|---|\n{rows}"))
}

#[test]
fn the_one_row_that_was_left_out_is_found() {
    // Without the 170th row, which is the heaviest bird
    let project = means_by_species(["47.491", "14.980", "217.156", "5065.98"]);
    assert_eq!(figures(&init(&project), "found").len(), 12);
    assert_has(&project, &["from penguins where _row != 170"]);
}

#[test]
fn the_row_that_was_left_out_is_not_named_by_its_identifier() {
    let project = means_by_species(["47.491", "14.980", "217.156", "5065.98"]);
    let name = |(row, line): (usize, &str)| match row {
        0 => format!("bird_id,{line}\n"),
        _ => format!("ring{row},{line}\n"),
    };
    let rows: String = project.read("penguins.csv").lines().enumerate().map(name).collect();
    project.write("penguins.csv", rows);
    assert_eq!(figures(&init(&project), "found").len(), 12);
    assert!(!project.read("retally.toml").contains("ring170"));
}

#[test]
fn a_slip_is_not_explained_by_leaving_a_row_out() {
    let project = means_by_species(["47.505", "14.982", "217.187", "5065.98"]);
    let found = figures(&init(&project), "found").join(" ");
    assert!(found.contains("217.187") && !found.contains("5065.98"), "{found}");
}

#[test]
fn rows_may_list_the_levels_of_one_factor_after_another() {
    // pandas: groupby(factor).body_mass_g.mean()
    let project = penguins(
        "| Subgroup | Body mass |\n|---|---|\n| Adelie | 3701 |\n| Chinstrap | 3733 |\n| Gentoo | 5076 |\n\
         | Biscoe | 4716 |\n| Dream | 3713 |\n| Torgersen | 3706 |\n| Female | 3862 |\n| Male | 4546 |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 8);
    assert_has(&project, &["stack = ["]);
}

#[test]
fn a_size_in_a_heading_is_checked() {
    // pandas: value_counts() and mean()
    let project = penguins(
        "| | Adelie (n = 152) | Chinstrap (n = 68) | Gentoo (n = 124) |\n|---|---|---|---|\n\
         | Bill length | 38.791 | 48.834 | 47.505 |\n| Body mass | 3700.66 | 3733.09 | 5076.02 |\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
}
