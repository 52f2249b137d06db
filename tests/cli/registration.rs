//! Registration and seals.

use crate::project::{Project, Run, sha256};

const PLAN: &str = "
    [tables.cohort]
    sql = 'select * from d where id < 4 order by id'
    [intervals.boot]
    rng = 'numpy'
    seed = 7
    resamples = 200
    [claims.mean]
    from = 'cohort'
    value = 'avg(x)'
    where = 'x > 0'
    interval = 'boot'
    tolerance = 0.01
    [claims.double]
    value = '2 * :mean'
    [claims.rows]
    from = 'd'
    value = 'count(*)'";

fn registered(plan: &str) -> Project {
    let project = Project::with_csv("id,x\n1,1\n2,2\n3,6\n4,9\n", plan);
    register(&project);
    project.replace("retally.toml", "count(*)'", "count(*)'\nreported = 4");
    project
}

fn register(project: &Project) {
    project
        .run(&["register", "--output", "plan.toml"])
        .exits(0)
        .says(&sha256(project.read("plan.toml")));
    let line = format!(
        "registration = {{ path = 'plan.toml', sha256 = '{}' }}",
        sha256(project.read("plan.toml"))
    );
    project.replace("retally.toml", "format = 1", &format!("format = 1\n{line}"));
}

fn standings(run: &Run) -> [String; 3] {
    ["mean", "double", "rows"]
        .map(|name| run.claim(name)["registration"].as_str().unwrap().to_string())
}

fn append(project: &Project, text: &str) {
    project.write("retally.toml", project.read("retally.toml") + text);
}

#[test]
fn reformatting_reordering_and_moving_are_no_amendment() {
    let project = registered(PLAN);
    project
        .replace(
            "retally.toml",
            "'select * from d where id < 4 order by id'",
            "'''SELECT *\n  FROM D -- all\n  WHERE (\"id\" < 4) ORDER BY id ASC'''",
        )
        .replace("retally.toml", "'avg(x)'", "'AVG( X )'\npercent = true")
        .replace("retally.toml", "boot", "games")
        .replace("retally.toml", "seed = 7", "seed = 7\nlevel = 0.95\nmethod = 'percentile'")
        .replace("retally.toml", "[claims.double]\nvalue = '2 * :mean'\n", "")
        .write("data/moved.csv", project.read("d.csv"))
        .replace("retally.toml", "'d.csv'", "'data/moved.csv'");
    append(&project, "[claims.double]\nvalue = '(2*:mean)'\n[claims.later]\nvalue = ':rows'\n");
    let run = project.verify().exits(0);
    assert_eq!(standings(&run), ["preregistered"; 3]);
    assert_eq!(run.claim("later")["registration"], "post_hoc");
}

#[test]
fn each_change_of_definition_amends_the_claims_that_it_reaches() {
    let (kept, amended) = ("preregistered", "amended");
    for (old, new, part, expected) in [
        ("x > 0", "x > 1", "`where`", [amended, amended, kept]),
        ("id < 4", "id < 5", "table `cohort`", [amended, amended, kept]),
        ("seed = 7", "seed = 8", "`interval`", [amended, amended, kept]),
        ("tolerance = 0.01", "tolerance = 0.1", "`tolerance`", [amended, kept, kept]),
        ("format = 1", "format = 1\ntolerance = 0.5", "`tolerance`", [kept, amended, amended]),
        ("'d.csv'", "'d.csv'\nmissing = ['9']", "how input `d` is read", [amended; 3]),
    ] {
        let run = registered(PLAN).replace("retally.toml", old, new).verify().exits(1).says(part);
        assert_eq!(standings(&run), expected, "{new}");
    }
}

#[test]
fn a_departure_fails_until_it_is_declared() {
    let project = registered(PLAN);
    let old_pin = sha256(project.read("d.csv"));
    project.replace("d.csv", "4,9", "4,8").replace(
        "retally.toml",
        "[claims.double]\nvalue = '2 * :mean'\n",
        "",
    );
    project.run(&["pin"]);
    project.replace("retally.toml", &old_pin, &sha256(project.read("d.csv")));
    project.run(&["verify"]).exits(1).says("claims.double").says("inputs.d");
    append(&project, "[deviations]\nclaims.double = 'It adds nothing.'\n");
    project.run(&["verify"]).exits(1).says("its pin moved");
    append(&project, "inputs.d = 'A typing error was corrected.'\n");
    project.run(&["verify"]).exits(0).says("A typing error was corrected.");
}

#[test]
fn a_registration_that_is_edited_or_gone_fails_the_verdict() {
    let project = registered(PLAN);
    project
        .replace("retally.toml", "x > 0", "x > 1")
        .run(&["register", "-o", "plan.toml"])
        .exits(2)
        .says("never overwritten");
    project.replace("plan.toml", "x > 0", "x > 1").run(&["verify"]).exits(1).says("does not match");
    std::fs::remove_file(project.path("plan.toml")).unwrap();
    project.run(&["verify"]).exits(1).says("absent");
}

#[test]
fn registering_needs_no_data_and_records_nothing_reported() {
    let project = Project::new();
    project.contract("[inputs.d]\npath = 'later.csv'\n[claims.n]\nfrom = 'd'\nvalue = 'count(*)'\nreported = 12345");
    project.run(&["register", "--output", "plan.toml"]).exits(0);
    assert!(
        project.read("plan.toml").contains("count(*)")
            && !project.read("plan.toml").contains("12345")
    );
}

#[test]
fn a_sealed_input_is_skipped_while_absent_and_must_open_its_commitment() {
    let project = Project::new();
    project.write("kept/outcomes.csv", "passed\n1\n0\n");
    let sealed = project.run(&["seal", "kept/outcomes.csv"]).exits(0).stdout;
    project.contract(&format!(
        "[inputs.o]\npath = 'outcomes.csv'\nsealed = '{}'\n[claims.n]\nfrom = 'o'\nvalue = 'sum(passed)'\nreported = 1",
        sealed.trim()
    ));
    assert_eq!(project.verify().exits(3).claim("n")["status"], "skipped");
    for name in ["outcomes.csv", "outcomes.csv.salt"] {
        std::fs::rename(project.path(&format!("kept/{name}")), project.path(name)).unwrap();
    }
    project.run(&["verify", "--report", "report.json"]).exits(0);
    project.run(&["gate", "--report", "report.json", "--artifact", "outcomes.csv"]).exits(0);
    assert_eq!(
        project.write("outcomes.csv", "passed\n0\n1\n").verify().exits(1).json()["inputs"]["o"]["status"],
        "changed"
    );
}

#[test]
fn a_registration_of_format_1_still_opens() {
    let run = Project::new().copy("fixtures/format-1/registration", ".").verify().exits(0);
    assert_eq!(standings(&run), ["preregistered", "amended", "preregistered"]);
}

#[test]
fn a_column_that_becomes_a_number_is_an_amendment() {
    for plan in [
        "[tables.t]\nsql = 'select * from d where \"2020\" > 1'\n[claims.c]\nfrom = 't'\nvalue = 'count(*)'",
        "[claims.c]\nfrom = 'd'\nwhere = '\"2020\" > 1'\nvalue = 'count(*)'",
    ] {
        let project = Project::with_csv("2020\n1\n2\n", plan);
        register(&project);
        assert_eq!(project.verify().claim("c")["registration"], "preregistered");
        project.replace("retally.toml", "\"2020\"", "2020");
        assert_eq!(project.verify().exits(1).claim("c")["registration"], "amended");
    }
}
