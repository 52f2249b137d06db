//! Intervals through the binary. `tests/differential/intervals.py` covers many more combinations.

use crate::project::{Project, Run};

/// Synthetic. The recipes below call its columns `x`, `g` and `y`.
const DATA: &str = "x,g,y\n2.31,2,1\n0.57,1,0\n1.93,1,0\n7.12,2,1\n0.89,3,0\n3.41,1,0\n\
                    1.07,2,1\n5.63,1,1\n0.29,2,0\n2.77,1,1\n11.3,2,0\n1.51,1,0\n";
const NUMPY: &str = "rng = 'numpy'\nseed = 7\nresamples = 199";

/// A claim with the interval `i`, which further keys may follow.
fn claim(name: &str, from: &str, value: &str) -> String {
    format!("[claims.{name}]\nfrom = '{from}'\nvalue = \"{value}\"\ninterval = 'i'\n")
}

/// The interval `i`, and the claim `c` with it.
fn project(interval: &str, value: &str, rest: &str) -> Project {
    Project::with_csv(DATA, &format!("[intervals.i]\n{interval}\n{}{rest}", claim("c", "d", value)))
}

fn verify(interval: &str, value: &str) -> Run {
    project(interval, value, "").verify()
}

/// The references print fifteen digits or more, and add in another order.
#[track_caller]
fn assert_close(found: &serde_json::Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-11),
        "{found} is not {expected}"
    );
}

#[track_caller]
fn assert_ends(run: &Run, key: &str, [low, high]: [f64; 2]) {
    let claim = run.claim(key);
    assert!(claim["interval"].is_array(), "{claim}");
    assert_close(&claim["interval"][0], low);
    assert_close(&claim["interval"][1], high);
}

#[track_caller]
fn assert_error(run: &Run, key: &str, words: &str) {
    let claim = run.claim(key);
    let says_so = claim["message"].as_str().is_some_and(|message| message.contains(words));
    assert!(claim["status"] == "error" && says_so, "{claim}");
}

/// R 4.2, boot 1.3-28. Each `boot(d, function(d, i) sd(d$x[i]), R)` follows `set.seed(7)`.
#[test]
fn boot_and_boot_ci_are_replayed() {
    let boot = |keys: &str| verify(&format!("rng = 'r-boot'\nseed = 7\n{keys}"), "stddev(x)");
    // R = 499, then `boot.ci(b, type = c("perc", "basic", "bca"))` and `sd(b$t)`.
    let percentile = boot("resamples = 499");
    assert_ends(&percentile, "c", [1.06365540165013, 4.42367460814094]);
    assert_close(&percentile.claim("c")["se"], 0.888243630607433);
    assert_ends(
        &boot("resamples = 499\nmethod = 'basic'"),
        "c",
        [2.1161632176678, 5.47618242415861],
    );
    assert_ends(
        &boot("resamples = 499\nmethod = 'bca'"),
        "c",
        [1.77450186920104, 5.14194839854829],
    );
    // With `strata = d$g`.
    assert_ends(
        &boot("resamples = 499\nmethod = 'bca'\nstrata = 'g'"),
        "c",
        [1.77614727854659, 4.69137225711573],
    );
    // R = 11, then `boot.ci(b, 0.5, "bca", L = empinf(b, type = "jack"))`.
    let few = boot("resamples = 11\nmethod = 'bca'\nlevel = 0.5").says("from the jackknife");
    assert_ends(&few, "c", [2.70197480166896, 3.56390086554185]);
}

/// R 4.2: `set.seed(7)`, then the `quantile` of 499 replicates of
/// `sd(unlist(lapply(split(d$x, d$g), function(x) x[sample.int(length(x), replace = TRUE)])))`.
#[test]
fn a_loop_in_r_spends_a_draw_on_a_stratum_of_one() {
    let run = verify("rng = 'r'\nseed = 7\nresamples = 499\nstrata = 'g'", "stddev(x)");
    assert_ends(&run, "c", [1.50286895640186, 4.37871917725166]);
}

/// SciPy 1.17: `bootstrap(samples, statistic, n_resamples=199, rng=7)`, or `random_state=7`.
#[test]
fn scipys_bca_is_replayed_on_one_sample_and_on_two() {
    let bca = format!("{NUMPY}\nmethod = 'bca'");
    assert_ends(&verify(&bca, "avg(x)"), "c", [1.8654678274289733, 5.368969959076335]);
    assert_ends(
        &verify(&bca.replace("numpy", "numpy-legacy"), "quantile(x, 0.4)"),
        "c",
        [0.735016111414878, 2.77],
    );
    let independent = format!("{bca}\nstrata = 'y'\ndraws = 'by-stratum'");
    let run = verify(&independent, "avg(x) filter (where y) - avg(x) filter (where not y)");
    assert_ends(&run, "c", [-2.595599060622615, 3.831262866582054]);
}

/// One `default_rng(7)` makes `choice(x, (199, 12))`, `integers(0, 5, (3, 5))`, and then the
/// resamples of `x[y == 0]` and of `x[y == 1]`.
#[test]
fn one_generator_runs_on_through_claims_discards_and_groups() {
    let later =
        claim("later", "d", "avg(x)") + "by = 'y'\ndiscard = [{ resamples = 3, sizes = [5] }]";
    let run = project(&format!("{NUMPY}\nreseed = false"), "avg(x)", &later).verify();
    assert_ends(&run, "c", [1.6426666666666667, 5.2331666666666665]);
    assert_ends(&run, "later/0", [0.9225714285714286, 6.123999999999996]);
    assert_ends(&run, "later/1", [2.223, 5.86]);
}

#[test]
fn a_failed_group_takes_the_rest_of_its_generator_with_it() {
    let rest = format!("by = 'g'\n{}", claim("later", "d", "avg(x)"));
    let run =
        project(&format!("{NUMPY}\nreseed = false"), "avg(x) / (g - 1)", &rest).verify().exits(1);
    assert_error(&run, "c/2", "earlier group");
    assert_error(&run, "later", "follow those of claim `c`");
}

#[test]
fn undefined_resamples_are_an_error_until_the_contract_says_what_became_of_them() {
    let with = |keys: &str| verify(&format!("{NUMPY}\n{keys}"), "avg(x) filter (where g = 3)");
    // `(default_rng(7).integers(0, 12, (199, 12)) != 4).all(axis=1).sum()`.
    assert_error(&with(""), "c", "undefined on 77 of 199 resamples");
    assert_eq!(with("undefined = 'skip'").claim("c")["undefined"], 77);
    assert!(with("undefined = 'redraw'").claim("c")["undefined"].as_u64().unwrap() > 77);
    assert_error(&with("undefined = 'skip'\npositions = [4, 194]"), "c", "place 194");
}

#[test]
fn what_cannot_have_an_interval_is_an_error_that_says_why() {
    let check = |keys: &str, value: &str, words: &str| {
        assert_error(&verify(keys, value).exits(1), "c", words);
    };
    check(&format!("{NUMPY}\ncluster = 'g > 0'"), "avg(x)", "at least two clusters");
    check(&format!("{NUMPY}\ncluster = 'g'\nstrata = 'y'"), "avg(x)", "spans two strata");
    check(&format!("{NUMPY}\nmethod = 'bca'"), "avg(0.1 + 0 * x)", "the same value");
    check(NUMPY, "iif(avg(x) > 1, 'high', 'low')", "text");
    check("method = 'wilson'", "avg(x)", "0 or 1");
    check("method = 't'", "avg(x) filter (where g = 3)", "two rows");
    check("method = 'delong'", "roc_auc(g = 3, x)", "two rows of each class");
}

/// SciPy's `ttest_1samp`, and statsmodels' clustered `OLS` and `proportion_confint`.
#[test]
fn analytic_methods_agree_with_their_twins() {
    assert_ends(&verify("method = 't'", "avg(x)"), "c", [1.1557259760447383, 5.310940690621928]);
    assert_ends(
        &verify("method = 'normal'\ncluster = 'g'", "avg(x)"),
        "c",
        [1.7716387942371854, 4.695027872429482],
    );
    assert_ends(
        &verify("method = 'wilson'", "avg(y)"),
        "c",
        [0.1932603136587565, 0.6804886874504502],
    );
    assert_ends(
        &verify("method = 'clopper-pearson'", "avg(x < 0)"),
        "c",
        [0.0, 0.2646484693970512],
    );
}

/// The ends above, scaled by hand.
#[test]
fn a_scaled_mean_has_its_interval_scaled() {
    let run = verify("method = 't'", "avg(x) / 4");
    assert_ends(&run, "c", [1.1557259760447383 / 4.0, 5.310940690621928 / 4.0]);
    for value in ["100 * avg(y)", "avg(y) * 100"] {
        assert_ends(
            &verify("method = 'wilson'", value),
            "c",
            [19.32603136587565, 68.04886874504502],
        );
    }
    for value in ["-2 * avg(x)", "0 * avg(x)", "4 / avg(x)", "1 + avg(x)", "2 * sum(x)"] {
        verify("method = 't'", value).exits(2).says("one `avg`");
    }
}

/// By hand. The positives beat 1 and 2 of the two negatives, and the negatives lose to 2 and 1 of
/// the two positives, so each class adds a variance of 0.125 / 2.
#[test]
fn delongs_interval_is_cut_at_one() {
    let toml = format!("[intervals.i]\nmethod = 'delong'\n{}", claim("c", "d", "roc_auc(y, s)"));
    let run = Project::with_csv("y,s\n0,1\n1,2\n0,3\n1,4\n", &toml).verify().says("cut to lie");
    assert_ends(&run, "c", [0.75 - 1.959963984540054 * 0.125f64.sqrt(), 1.0]);
    assert_ends(&verify("method = 'delong'", "roc_auc(y, x) - roc_auc(y, x)"), "c", [0.0, 0.0]);
}

/// The honest ends are the percentiles of `default_rng(7).choice(x, (1000, 12)).mean(axis=1)`.
#[test]
fn without_a_seed_an_interval_is_consistent_at_best() {
    let status = |reported: [f64; 2]| {
        let run = project("", "avg(x)", &format!("reported_interval = {reported:?}")).verify();
        run.says("assumed to have drawn 1,000").claim("c")["status"].clone()
    };
    assert_eq!(status([1.6644583333333334, 5.286291666666666]), "consistent");
    assert_eq!(status([2.4, 4.1]), "refuted");
}

#[test]
fn resampling_an_input_agrees_with_resampling_its_rows_on_any_number_of_threads() {
    let value = "median(x) + avg(x * y) / sum(x)";
    for design in
        ["", "strata = 'y'", "cluster = ['g', 'y']", "method = 'bca'", "draws = 'by-column'"]
    {
        let direct = verify(&format!("{NUMPY}\n{design}"), value).claim("c");
        let through = project(&format!("{NUMPY}\n{design}\nresample = 'd'"), value, "");
        let [one, three] =
            ["1", "3"].map(|threads| through.run(&["verify", "--json", "--threads", threads]));
        assert_ends(&one, "c", [0, 1].map(|end| direct["interval"][end].as_f64().unwrap()));
        assert_eq!(one.stdout, three.stdout);
    }
}

/// Resamples the values of `g`, through a table `t`.
fn through_table(sql: &str, value: &str) -> Run {
    let project = Project::new();
    project.write("d.csv", DATA).write("weights.csv", "g,w\n3,2\n1,5\n2,1\n9,100\n");
    project.contract(&format!(
        "[inputs.d]\npath = 'd.csv'\nPIN\n[inputs.weights]\npath = 'weights.csv'\nPIN\n\
         [tables.t]\nsql = '{sql}'\n[intervals.i]\n{NUMPY}\nresample = 'd'\ncluster = 'g'\n{}",
        claim("c", "t", value)
    ));
    project.verify()
}

/// With `m` the three means and `i = default_rng(7).integers(0, 3, (199, 3))`, the deviation of
/// `m[i].mean(1)`, and of `(m * w)[i].sum(1) / w[i].sum(1)`.
#[test]
fn a_cluster_drawn_twice_is_two_clusters_even_in_a_joined_input() {
    let means = through_table("select avg(x) as m from d group by g", "avg(m)");
    assert_close(&means.claim("c")["se"], 0.8491384119181142);
    let joined = "select avg(x) as m, w from d join weights using (g) group by g";
    assert_close(&through_table(joined, "weighted_avg(m, w)").claim("c")["se"], 0.700035178756322);
}

#[test]
fn copies_of_a_cluster_are_distinct_to_the_claim_itself() {
    let run = verify(&format!("{NUMPY}\nresample = 'd'\ncluster = 'g'"), "count(distinct g)");
    assert_ends(&run, "c", [3.0, 3.0]);
}

#[test]
fn resampled_values_past_the_memory_limit_stop_the_run_at_once() {
    let project = project(&NUMPY.replace("199", "10000000"), "avg(x)", "");
    project
        .run(&["verify", "--max-memory", "50M"])
        .exits(2)
        .says("interval `i`")
        .says("--max-memory");
}

#[test]
fn labels_that_mean_something_are_kept_or_refused_but_never_changed() {
    let kept = through_table("select x * g as m from d", "avg(m)").claim("c");
    let direct = verify(&format!("{NUMPY}\ncluster = 'g'"), "avg(x * g)").claim("c");
    assert_close(&kept["se"], direct["se"].as_f64().unwrap());
    let grouped = through_table("select avg(x) * g as m from d group by g", "avg(m)");
    assert_error(&grouped, "c", "depends on the values of `g`");
}

#[test]
fn explain_names_the_convention_that_gives_a_refuted_interval() {
    let explain = |interval: &str, value: &str, reported: [f64; 2]| {
        let figures = format!("reported_interval = {reported:?}\ntolerance = 1e-9");
        let project = project(interval, value, &figures);
        assert_eq!(project.verify().claim("c")["status"], "refuted");
        project.run(&["explain", "retally.toml", "c"])
    };
    let by_rows = [1.6426666666666667, 5.2331666666666665];
    let legacy = NUMPY.replace("numpy", "numpy-legacy");
    explain(&legacy, "avg(x)", by_rows).says("`rng = \"numpy\"`");
    explain(&format!("{NUMPY}\ncluster = 'g'"), "avg(x)", by_rows)
        .says("rows in place of `cluster`");
    explain(&format!("{legacy}\nstrata = 'y'"), "avg(x)", by_rows)
        .says("`rng = \"numpy\"` with no `strata`");
    explain(NUMPY, "avg(x)", [1.0, 2.0]).never_says("rng = \"python\"");
}

/// scikit-learn 1.9: `np.percentile(means, [2.5, 97.5])` of 199 `resample(x, stratify=y)`, with one
/// `RandomState(7)` or with `random_state=7 + i`. In floats 13 / 45 × 45 is under 13, so two strata
/// tie for a row, and it spends a draw on that.
#[test]
fn scikit_learns_stratified_draws_are_replayed_where_it_breaks_ties() {
    let row = |number: u32| format!("{},{}\n", number * number % 17, ((number - 1) / 13).min(2));
    let data = format!("x,y\n{}", (1..=45).map(row).collect::<String>());
    for (draws, ends) in [
        ("shuffled", [6.685555555555556, 9.979999999999999]),
        ("shuffled-seed-each", [6.463333333333334, 9.513333333333332]),
    ] {
        let interval = format!(
            "[intervals.i]\nrng = 'numpy-legacy'\nseed = 7\nresamples = 199\nstrata = 'y'\ndraws = '{draws}'"
        );
        let contract = format!("{interval}\n{}", claim("c", "d", "avg(x)"));
        assert_ends(&Project::with_csv(&data, &contract).verify(), "c", ends);
    }
}

#[test]
fn a_rounding_that_the_cells_belie_excuses_nothing() {
    for (rounded, value, reported, status) in [
        // The mean of `x` is 3.2333, and `y` has five 1s in 12.
        ("x = 2", "avg(x)", "3.237", "consistent"),
        ("x = 0", "avg(x)", "3.6", "refuted"),
        ("y = 0", "avg(y)", "0.75", "refuted"),
        ("x = 2, y = 0", "avg(x) filter (where y = 1)", "3.784", "consistent"),
    ] {
        let claim = format!("[claims.c]\nfrom = 'd'\nvalue = '{value}'\nreported = '{reported}'");
        let run = Project::with_csv(DATA, &format!("rounded = {{ {rounded} }}\n{claim}")).verify();
        assert_eq!(run.claim("c")["status"], status, "{rounded}: {value}");
    }
}

/// NumPy 2.4, from 400,000 resamples of the mean: 99.9% of runs put the upper end within 4.87 to
/// 5.48 if they draw 1,000, and within 4.31 to 6.14 if they draw 100.
#[test]
fn an_assumed_count_refutes_no_interval_that_a_shorter_run_could_give() {
    let judged = |keys: &str, high: f64| {
        project(keys, "avg(x)", &format!("reported_interval = [1.66, {high}]")).verify()
    };
    assert_eq!(judged("", 5.2).claim("c")["status"], "consistent");
    assert_error(&judged("", 4.6), "c", "`resamples");
    assert_eq!(judged("", 3.9).claim("c")["status"], "refuted");
    assert_eq!(judged("resamples = 100", 4.6).claim("c")["status"], "consistent");
    assert_eq!(judged("resamples = 1000", 4.6).claim("c")["status"], "refuted");
}
