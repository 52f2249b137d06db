//! Regressions and tests, on the Palmer penguins. The figures are R 4.2's.

use super::{Project, assert_has, figures, init, penguins};

#[test]
fn a_regression_is_found_with_the_control_that_it_does_not_print() {
    // lm(body_mass_g ~ flipper_length_mm + bill_depth_mm + species)
    let project = penguins(
        "| | (1) |\n|---|---|\n| Flipper length | 25.700 |\n| | (3.098) |\n| Bill depth | 182.364 |\n| | (18.358) |\n\
         | Observations | 342 |\n| R² | 0.832 |\n",
    );
    assert_eq!(
        figures(&init(&project), "found"),
        ["25.700", "3.098", "182.364", "18.358", "342", "0.832"]
    );
    assert_has(&project, &["body_mass_g ~ flipper_length_mm + bill_depth_mm | species"]);
}

#[test]
fn tests_in_sentences_are_found_by_their_statistics() {
    // t.test(body_mass_g ~ sex), and anova(lm(bill_depth_mm ~ species))
    let project = penguins(
        "Males are heavier, t(323.9) = 8.55, p < .001. Bills differ, F(2, 339) = 359.79, MSE = 1.26, p < .001. \
         Nothing gives this one, t(331) = 4.44.\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), ["331", "4.44"]);
    assert_has(&project, &["method = \"welch\"", "bill_depth_mm ~ species", "from = \"anova."]);
}

#[test]
fn a_correlation_or_a_difference_is_found_with_its_interval() {
    // cor.test(bill_length_mm, bill_depth_mm), with method = "spearman" for the Gentoos' length and
    // mass, and t.test(body_mass_g ~ sex)
    let project = penguins(
        "Bill length falls with bill depth, r = -0.24, 95% CI [-0.33, -0.13], t(340) = -4.46, p < .001. \
         In Gentoos, bill length rises with body mass, ρ(121) = .685. \
         Males are heavier, ΔM = 683.41, 95% CI [526.25, 840.58], t(323.9) = 8.55. \
         Nothing gives this one, r(340) = .412.\n",
    );
    let draft = init(&project);
    let found = figures(&draft, "found");
    for figure in ["-0.24", "-0.33", "-0.13", "-4.46", ".685", "683.41", "526.25", "840.58"] {
        assert!(found.contains(&figure), "no {figure} in {found:?}");
    }
    assert!(figures(&draft, "unexplained").contains(&".412"));
    assert_has(&project, &["method = \"pearson\"", "method = \"spearman\""]);
}

#[test]
fn terms_are_found_by_their_figures_where_the_rows_do_not_name_them() {
    // By least squares in NumPy: body_mass_g on flipper_length_mm, and then on bill_depth_mm too.
    let table = |[first, second, third]: [&str; 3], note: &str| {
        format!(
            "| | (1) | (2) |\n|---|---|---|\n| Wing | 49.686 | 51.541 |\n| | {first} | {second} |\n\
             | Beak | | 22.634 |\n| | | {third} |\n| Observations | 342 | 342 |\n\n{note}\n"
        )
    };
    for writeup in [
        table(["(1.518)", "(1.865)", "(13.280)"], ""),
        table(["1.518", "1.865", "13.280"], ""),
        table(["(32.72)", "(27.64)", "(1.70)"], "t statistics in parentheses"),
    ] {
        let project = penguins(&writeup);
        assert_eq!(figures(&init(&project), "found").len(), 8, "{writeup}");
        assert_has(&project, &["body_mass_g ~ flipper_length_mm + bill_depth_mm"]);
    }
}

#[test]
fn clustered_errors_of_an_instrument_may_have_no_small_sample_factor() {
    // By the sandwich formula in NumPy, summed over the 30 villages.
    let row = |i: i32| {
        let (village, offered) = (i / 8, i / 8 % 2);
        let took = offered * i32::from(i % 4 != 0);
        let y = |a: i32, m: i32, effect: i32| {
            f64::from(i * a % m) / 10.0 + f64::from(effect * took + village % 5)
        };
        format!(
            "{village},{offered},{took},{:.1},{:.1},{:.1}\n",
            y(37, 101, 3),
            y(53, 89, 2),
            y(29, 97, -4)
        )
    };
    let project = Project::new();
    let rows: String = (0..240).map(row).collect();
    project.write("trial.csv", format!("village_id,treated,took,wage,hours,debt\n{rows}"));
    project.write(
        "paper.md",
        "| Outcome | IV |\n|---|---|\n| Wage | 3.1889 (0.7805) |\n| Hours | 1.9689 (0.7748) |\n\
         | Debt | -3.7833 (0.6991) |\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 6);
    assert_has(
        &project,
        &["took ~ treated", "cluster = \"village_id\"", "(clusters - 1) / clusters"],
    );
}
