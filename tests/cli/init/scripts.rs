//! What the analysis scripts add, on the Palmer penguins. The figures are R 4.2's.

use super::{Project, assert_has, figures, init, penguins};

const R_SCRIPT: &str = r#"
penguins <- read.csv("penguins.csv")
later <- penguins %>%
  mutate(kg = body_mass_g / 1000,  # in "kilograms
         shape = bill_length_mm / bill_depth_mm,
         unused = flipper_length_mm^2) %>%
  filter(year >= 2008, !is.na(sex))
later$species <- relevel(factor(later$species), ref = "Gentoo")
fit <- lm(log(kg) ~ shape + species + sex, data = later)
"#;

/// The output of [`R_SCRIPT`], with `aggregate` and `confint`.
const R_PAPER: &str = "We kept 230 birds.\n\n\
    | Species | Mass (kg) | Shape |\n|---|---|---|\n| Adelie | 3.703 ± 0.465 | 2.141 ± 0.152 |\n\
    | Chinstrap | 3.757 ± 0.418 | 2.663 ± 0.132 |\n| Gentoo | 5.090 ± 0.478 | 3.165 ± 0.173 |\n\n\
    Males are heavier, b = 0.163, 95% CI [0.143, 0.183], t = 15.91. \
    So are Gentoos than Adelies (b = -0.322, SE = 0.035).\n";

fn with_script(writeup: &str, path: &str, script: &str) -> Project {
    let project = penguins(writeup);
    project.write(path, script);
    project
}

#[test]
fn an_r_script_gives_its_variables_its_sample_and_its_model() {
    let project = with_script(R_PAPER, "analysis.R", R_SCRIPT);
    assert_eq!(figures(&init(&project), "unexplained"), ["95"]);
    assert_has(
        &project,
        &[
            "body_mass_g / 1000 as kg",
            "year >= 2008 and not (sex is null)",
            "log(kg) ~ shape + factor(species) + sex",
            "reference = { species = \"Gentoo\" }",
        ],
    );
    assert!(!project.read("retally.toml").contains("unused"));
}

#[test]
fn suggest_reads_the_scripts_too() {
    let project = with_script(R_PAPER, "code/analysis.R", R_SCRIPT);
    let own = "format = 1\nwriteups = [\"paper.md\"]\n\n[inputs.birds]\npath = \"penguins.csv\"\nmissing = [\"NA\"]\n";
    project.write("retally.toml", own).run(&["pin"]).exits(0);
    project.run(&["suggest"]).exits(0);
    assert_has(&project, &["from birds", "body_mass_g / 1000 as kg", "log(kg) ~ shape"]);
}

#[test]
fn a_script_that_gives_other_figures_is_not_believed() {
    let project = with_script(R_PAPER, "analysis.R", &R_SCRIPT.replace(">= 2008", "<= 2008"));
    assert_eq!(figures(&init(&project), "found"), [""; 0]);
}

#[test]
fn a_notebook_gives_a_formula_that_it_puts_together() {
    // exp(cbind(coef(g), confint.default(g))), for glm(male ~ kg + bill_depth_mm, binomial)
    let code = [
        "df['kg'] = df.body_mass_g / 1000\n",
        "df['male'] = df['sex'].map({'male': 1, 'female': 0})\n",
        "terms = ['kg', 'bill_depth_mm']\n",
        "for outcome in outcomes:\n",
        "    fit = smf.logit(f\"{outcome} ~ {' + '.join(terms)}\", data=df).fit()\n",
    ];
    let notebook = serde_json::json!({"cells": [{"cell_type": "code", "source": code}]});
    let project = with_script(
        "A deeper bill marks a male (OR = 7.58, 95% CI 4.76–12.08).\n",
        "analysis.ipynb",
        &notebook.to_string(),
    );
    assert_eq!(figures(&init(&project), "found"), ["7.58", "4.76", "12.08"]);
    assert_has(
        &project,
        &["male ~ kg + bill_depth_mm", "method = \"logistic\"", "{exp(estimate)}"],
    );
}

#[test]
fn a_do_file_gives_the_columns_of_a_regression_table() {
    // lm, with sandwich's vcovHC(m, "HC1"), without Torgersen
    let project = with_script(
        "| | (1) | (2) |\n|---|---|---|\n| Wing | 0.0546 | 0.0248 |\n| | (0.0025) | (0.0032) |\n\
         | Depth | 0.0275 | 0.1313 |\n| | (0.0139) | (0.0200) |\n| Observations | 291 | 291 |\n| R² | 0.786 | 0.860 |\n",
        "tables.do",
        "* Table 1\nglobal bills bill_*\ngen kg = body_mass_g / 1000\ndrop if island == \"Torgersen\"\n\
         eststo: reg kg flipper_length_mm ///\n  $bills i.year, robust\n\
         quietly areg kg flipper_length_mm ${bills} i.year, absorb(species) robust // the second\n",
    );
    assert_eq!(figures(&init(&project), "found").len(), 12);
    assert_has(
        &project,
        &["bill_length_mm + bill_depth_mm + factor(year) | species", "\"robust\""],
    );
}

#[test]
fn a_damaged_or_endless_script_changes_nothing() {
    // aggregate(body_mass_g ~ sex, mean)
    let project = penguins("Mean body mass is 3862.27 g for females and 4545.68 g for males.\n");
    let doubling = "a <- c(a, a)\nt <- paste(t, t)\nd$year <- d$year + d$year\n".repeat(200);
    project
        .write("deep.R", "f(".repeat(20_000) + &"]".repeat(30_000))
        .write("doubling.R", format!("a <- c(1, 2)\nt <- 'y ~ x'\n{doubling}"))
        .write("doubling.do", format!("local a x\n{}", "local a `a' `a'\n".repeat(200)))
        .write("cut.py", b"x = '\xff{\nlm(~, data=)\nd[] = \nmutate(a=)".as_slice());
    assert_eq!(figures(&init(&project), "found"), ["3862.27", "4545.68"]);
}
