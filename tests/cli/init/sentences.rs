//! Figures in prose.

use super::{Project, TABLE, figures, init, penguins, runs};

/// Scores are `7.31 × id` for odd ids, in `north`, and `3.17 × id` for even ones, in `south's`.
pub fn study(writeup: &str) -> Project {
    let row = |id: u32| {
        let (site, factor) = if id % 2 == 1 { ("north", 7.31) } else { ("south's", 3.17) };
        format!("{id},{site},{:.2},{}\n", factor * f64::from(id), u8::from(id.is_multiple_of(3)))
    };
    let project = Project::new();
    let rows: String = (1..=128).map(row).collect();
    project.write("data/my runs.csv", format!("id,site,Test Score,passed\n{rows}"));
    project.write("post.md", writeup);
    project
}

#[test]
fn counts_shares_means_and_gaps_are_found_by_their_words() {
    // The odd ids average 64 and the even ones 65, and 42 of the 128 are multiples of 3.
    let project = study(
        "We made 128 runs, and 32.8% of them passed.\n\n\
         | site | mean test score | highest score |\n|---|---|---|\n| north | 467.84 | 928.4 |\n| south's | 206.05 | 405.8 |\n\n\
         On test score, north leads south's by 261.8.\n",
    );
    let draft = init(&project);
    let values =
        draft["figures"].as_array().unwrap().iter().map(|it| it["claim"]["value"].as_str());
    let (mean, max) = (r#"avg("Test Score")"#, r#"max("Test Score")"#);
    let gap =
        format!("{mean} filter (where site = 'north') - {mean} filter (where site = 'south''s')");
    assert_eq!(
        values.collect::<Vec<_>>(),
        ["count(*)", "avg(passed)", mean, max, mean, max, &gap].map(Some)
    );
    project.replace("retally.toml", "review = true\n", "").verify().exits(0);
}

#[test]
fn an_abstract_repeats_and_compares_the_cells() {
    // 84.73 - 71.46 = 13.27.
    let project = runs(&format!(
        "Kestrel reaches 84.7% on reading, 13.27 points more than Avocet.\n\n{TABLE}"
    ));
    assert_eq!(figures(&init(&project), "found")[..2], ["84.7", "13.27"]);
}

#[test]
fn a_sentence_is_not_explained_by_a_group_that_it_does_not_name() {
    let project = runs(&format!("Wren reaches 84.73% on reading.\n\n{TABLE}"));
    assert_eq!(figures(&init(&project), "unexplained"), ["84.73"]);
}

#[test]
fn a_near_miss_is_named_only_beside_figures_that_fit() {
    let project = study("The mean test score in the north was 476.8.\n");
    assert_eq!(figures(&init(&project), "unexplained"), ["476.8"]);
    // The odd numbers to 127 have an SD of 2 × √(64 × 65 / 12) = 37.238, which times 7.31 is 272.21.
    let project = study("The mean test score in the north was 467.84 (SD = 274.21).\n");
    project.run(&["init"]).exits(0).says("post.md:1 says 274.21").says("is 272.21");
    project.verify().exits(1);
}

#[test]
fn a_short_figure_that_matches_by_chance_is_only_counted() {
    // There are 2 sites, and 64 runs at each.
    let project = study("We trained for 2 epochs with a batch of 64.\n");
    project.run(&["init"]).exits(0).says("0 of 2 figures").says("retally suggest");
    assert!(project.read("retally.toml").lines().count() < 8);
}

#[test]
fn a_repeated_sentence_gets_a_quote_of_its_own() {
    let project = study(
        "# North\n\nThe mean test score was 467.84.\n\n# All\n\nThe mean test score was 336.945.\n",
    );
    assert_eq!(figures(&init(&project), "found"), ["467.84", "336.945"]);
    project.verify().exits(3);
}

#[test]
fn a_figure_is_about_the_study_that_its_section_or_its_clause_names() {
    // The ages of experiment 1 are 19.37 ± 1, and those of experiment 2 are 19.41 ± 3.
    let row = |id: i32| {
        let (experiment, centre, step) = if id < 30 { (1, 19.37, 1) } else { (2, 19.41, 3) };
        format!("{experiment},{:.2},{}\n", centre + f64::from(step * (id % 3 - 1)), id * 37 % 101)
    };
    let rows: String = (0..60).map(row).collect();
    // So the SDs are √(20 / 29) and three times that.
    let sentence = "mean age was 19.4 (SD = 2.491), and ranged from 16.41 to 22.41";
    for writeup in [
        format!("# Study 2\n\n## Method\n\n### Participants\n\nTheir {sentence}.\n"),
        format!("In Study 2 the {sentence}.\n"),
    ] {
        let project = Project::new();
        project
            .write("people.csv", format!("experiment,age_years,score\n{rows}"))
            .write("paper.md", &writeup);
        let draft = init(&project);
        let mean =
            draft["figures"].as_array().unwrap().iter().find(|it| it["text"] == "19.4").unwrap();
        assert!((mean["claim"]["exact"].as_f64().unwrap() - 19.41).abs() < 1e-9, "{draft}");
    }
}

#[test]
fn a_bracket_after_a_figure_names_its_group() {
    // pandas: groupby('island').body_mass_g.mean()
    let found = |text: &str| figures(&init(&penguins(text)), "found").len();
    assert_eq!(
        found("Mean body mass was 4716.0 (Biscoe), 3712.9 (Dream) and 3706.4 (Torgersen).\n"),
        3
    );
    assert_eq!(
        found("Mean body mass was 3712.9 (Biscoe), 3706.4 (Dream) and 4716.0 (Torgersen).\n"),
        0
    );
}

#[test]
fn a_test_beside_a_difference_is_of_the_same_two_groups() {
    // scipy.stats.ttest_ind(chinstrap, adelie, equal_var=False)
    let project = penguins(
        "Mean flipper length was 195.82 for Chinstraps and 189.95 for Adelies, a difference of 5.870 (t = 5.780).\n",
    );
    assert_eq!(figures(&init(&project), "unexplained"), [""; 0]);
}

#[test]
fn a_size_may_be_saved_in_the_unit_that_is_printed() {
    let project = Project::new();
    project.write("runs.csv", "model,memory\nwren,5.2534\navocet,17.8712\nswift,9.4468\n").write(
        "README.md",
        "Wren needs 5.253 MB of memory, and Avocet needs 17.871 MB of memory.\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 2);
}
