//! A marker is planted in private data, and looked for in all that retally writes for others.
//!
//! Every person and value here is made up.

mod exports;
mod modes;
mod released;

use std::fs;

use serde_json::{Value, json};

use crate::bundles::unzip;
use crate::project::{Project, sha256};

/// A name, in cells, group names, headers and file names, and a number. Case is ignored.
const MARKERS: [&str; 2] = ["zebulon", "987654"];
const PEOPLE: &str = "subject,arm,dose,Zebulon_notes,_row\n\
    Zebulon-1,drug,987654,,x\nZebulon-2,drug,10,,x\nZebulon-3,placebo,20,,x\nZebulon-4,placebo,30,,x\n";
const RENDERINGS: [&str; 6] = ["json", "md", "html", "xml", "sarif", "tex"];

/// Copies each row's subject into its output.
const WORKER: &str = r#"echo '{"identity": {}}'
while read -r job; do
    rows=${job#*'"input":'}; rows=${rows#*'"'}; out=${job#*'"output":'}; out=${out#*'"'}
    while read -r row; do
        number=${row#*:}; who=${row#*'"subject":'}
        echo "{\"_row\": ${number%%,*}, \"who\": ${who%%,*}}"
    done < "${rows%%'"'*}" > "${out%%'"'*}"
    echo '{"ok": true}'
done"#;

const EXTRACTION: &str = "
    [tables.subjects]
    sql = 'select subject, arm from people'
    [extractions.copy]
    command = ['sh', 'worker.sh']
    code = ['worker.sh']
    splits = { all = 'subjects' }
    chunk_rows = 8
    output = 'out'
    columns = { who = 'text' }
    [inputs.copied]
    path = 'out/all.jsonl'
    extraction = 'copy'
    [claims.copies]
    from = 'copied'
    value = 'count(*)'
    reported = 4
    [claims.each_copy]
    from = 'copied'
    by = 'who'
    value = 'count(*)'";

/// A pinned study of the private folder `people`, with these further lines in its contract.
fn study(toml: &str) -> Project {
    let project = Project::new();
    project.write("people/zebulon.csv", PEOPLE).write("worker.sh", WORKER);
    project.write("post.md", "On placebo the dose was 25.\n").contract(&format!(
        "writeups = ['post.md']
        [inputs.people]
        path = 'people'
        files = '*.csv'
        private = true
        [claims.placebo]
        from = 'people'
        where = \"arm = 'placebo'\"
        value = 'avg(dose)'
        quote = 'the dose was {{}}'
        {toml}"
    ));
    if toml.contains("[extractions.") {
        project.run(&["extract"]).exits(0);
    }
    project.run(&["pin"]).exits(0);
    project
}

/// The files at or under `path` that hold a marker, in their names or in their bytes.
fn marked_files(project: &Project, path: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(project.path(path)).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).flat_map(|entry| {
        let name = entry.path().strip_prefix(project.path("")).unwrap().display().to_string();
        let bytes = fs::read(entry.path()).unwrap();
        if name.ends_with(".zip") { unzip(&bytes) } else { [(name, bytes)].into() }
    });
    let has_marker = |(name, bytes): &(String, Vec<u8>)| {
        let text = format!("{name} {}", String::from_utf8_lossy(bytes)).to_lowercase();
        MARKERS.iter().any(|marker| text.contains(marker))
    };
    files.filter(has_marker).map(|(name, _)| name).collect()
}

/// Runs every command that writes for others, each with the exit status that it must have, and
/// demands that no marker is in what they wrote. `exit` is that of `verify`. Gives the report.
#[track_caller]
fn hand_everything_on(project: &Project, exit: i32) -> Value {
    for rendering in RENDERINGS {
        project.run(&["verify", "--report", &format!("sent/report.{rendering}")]).exits(exit);
    }
    let save = |name: &str, arguments: &[&str], exit| {
        let run = project.run(arguments).exits(exit);
        project.write(&format!("sent/{name}"), &run.stdout);
        run
    };
    let report = save("stdout.json", &["verify", "--json"], exit).json();
    let id = report["snapshot"].as_str().unwrap();
    save("gate.json", &["gate", "--report", "sent/report.json", "--json"], exit);
    save("bundle.txt", &["bundle", "--output", "sent/study.zip"], 0);
    save("push.txt", &["store", "push", "sent/remote"], 0).says("1 snapshot, 1 report");
    save("checkout.txt", &["store", "checkout", id, "sent/checkout"], 0);
    save("list.txt", &["store", "list"], 0);
    save("register.txt", &["register", "--output", "sent/registration.toml"], 0);
    let checkers = ["verify", "sent/study.zip", "--store", "sent/store"];
    save("checker.txt", &[&checkers[..], &["--report", "sent/checker.json"]].concat(), 3);
    save("erratum.md", &["diff", "sent/checker.json", "sent/report.json", "--markdown"], 0);
    assert_eq!(marked_files(project, "sent"), [""; 0]);
    assert_eq!(marked_files(project, ".retally"), [""; 0]);
    assert_ne!(marked_files(project, "people"), [""; 0], "the search finds nothing at all");
    report
}

fn entries<'a>(report: &'a Value, claim: &str) -> Vec<&'a Value> {
    report["claims"].as_array().unwrap().iter().filter(|entry| entry["name"] == claim).collect()
}

const HELPERS: &str = "
    [claims.each]
    from = 'people'
    by = 'subject'
    value = 'avg(dose)'
    [claims.files]
    from = 'people'
    by = '_file'
    value = 'count(*)'
    [claims.last]
    from = 'people'
    value = 'max(subject)'
    [claims.top]
    from = 'claims.each'
    value = 'max(value)'
    [claims.formula]
    value = ':top + 0'
    [tables.all]
    sql = 'select * from people'
    [claims.arms]
    from = 'all'
    by = 'arm'
    value = 'max(dose)'
    reported = { placebo = 30 }
    [intervals.boot]
    resamples = 200
    [claims.median]
    from = 'people'
    value = 'median(dose)'
    interval = 'boot'";

#[test]
fn no_result_leaves_unless_a_figure_states_it() {
    let project = study(&format!("{HELPERS}{EXTRACTION}"));
    let report = hand_everything_on(&project, 0);
    let [placebo] = entries(&report, "arms")[..] else { panic!("{report}") };
    assert_eq!(
        [&placebo["group"], &placebo["value"], &placebo["rows"]],
        [&json!(["placebo"]), &json!(30), &json!(2)]
    );
    for claim in ["each", "files", "last", "top", "formula", "median", "each_copy"] {
        let [entry] = entries(&report, claim)[..] else { panic!("{report}") };
        assert_eq!([&entry["status"], &entry["group"]], [&json!("computed"), &json!([])]);
        assert!(["value", "rows", "interval"].iter().all(|key| entry[key].is_null()), "{entry}");
    }
    let digest = report["results_digest"].as_str().unwrap();
    project.run(&["verify"]).exits(0).says("each/Zebulon-1").says("987654").says(digest);
    project.run(&["explain", "each"]).exits(0).says("Zebulon-2");
    project.run(&["explain", "files", "--json"]).exits(0).says("zebulon.csv");
    let given = ["--input", "people=people", "--input", "copied=out/all.jsonl"];
    project
        .run(&[&["verify", "sent/study.zip"], &given[..]].concat())
        .exits(0)
        .says("same as the author's");
}

#[test]
fn the_owner_can_update_a_figure_on_private_data() {
    let project = study(HELPERS);
    project.replace("people/zebulon.csv", "placebo,30", "placebo,40").run(&["update"]).exits(0);
    assert_eq!(project.read("post.md"), "On placebo the dose was 30.\n");
    project.replace("people/zebulon.csv", "placebo,40", "placebo,none");
    project.run(&["update"]).exits(1).never_says("retally explain");
}

#[test]
fn no_message_or_note_leaves() {
    let project = study(
        "[claims.undefined]
        from = 'people'
        by = 'subject'
        value = 'stddev(dose)'
        [inputs.mixed]
        path = 'people'
        files = '*.csv'
        types = { subject = 'real' }
        private = true
        [claims.typed]
        from = 'mixed'
        value = 'avg(subject)'",
    );
    let report = hand_everything_on(&project, 1);
    for claim in ["undefined", "typed"] {
        let [entry] = entries(&report, claim)[..] else { panic!("{report}") };
        assert_eq!(entry["status"], "error");
        assert!(entry["message"].as_str().unwrap().contains("retally explain"), "{entry}");
    }
    project.run(&["verify"]).exits(1).says("people/zebulon.csv");
}

#[test]
fn a_printed_table_shows_only_the_groups_that_it_prints() {
    let printed = "[printed.doses]\nfrom = 'people'\nby = 'subject'\ncell = '{sum(dose)}'";
    let project = study(printed);
    project.replace("people/zebulon.csv", "Zebulon-4", "Fourth").run(&["pin"]).exits(0);
    // A row that names no group is answered with the nearest names, which are private.
    let table =
        "\n| Person | Dose |\n|---|---|\n| Zebra-3 | 20 |\n| Fourth | 30 |\n| Other | 11 |\n";
    project.write("post.md", project.read("post.md") + table);
    let report = hand_everything_on(&project, 1);
    let is_fourth = |entry: &&Value| entry["group"] == json!(["Fourth"]) && entry["value"] == 30;
    assert!(entries(&report, "doses.1").iter().any(is_fourth), "{report}");
    project.run(&["verify"]).exits(1).says("Zebulon");
}

#[test]
fn a_private_table_of_results_names_no_group() {
    let project = study("");
    project
        .write("results.json", r#"{"Zebulon-1": 987654, "Zebulon-9": 1, "a": 1}"#)
        .write("open.csv", "k,v\na,1\n");
    let more = "[inputs.results]\npath = 'results.json'\nprivate = true\n[inputs.open]\npath = 'open.csv'
        [claims.hidden]\nfrom = 'people'\nby = 'subject'\nvalue = 'sum(dose)'\nreported = { input = 'results', pointer = '' }
        [claims.public]\nfrom = 'open'\nby = 'k'\nvalue = 'sum(v)'\nreported = { input = 'results', pointer = '' }\n";
    project.write("retally.toml", project.read("retally.toml") + more).run(&["pin"]).exits(0);
    let report = hand_everything_on(&project, 1);
    let statuses = |claim| {
        entries(&report, claim)
            .iter()
            .map(|entry| json!([entry["group"], entry["status"]]))
            .collect::<Value>()
    };
    assert_eq!(statuses("hidden"), json!([[[], "refuted"]]));
    assert_eq!(statuses("public"), json!([[[], "refuted"], [["a"], "confirmed"]]));
}

#[test]
fn nothing_in_a_report_changes_with_a_private_value_that_it_does_not_state() {
    let report = |dose: &str| {
        let project = study(HELPERS);
        project.replace("people/zebulon.csv", "987654", dose).run(&["pin"]).exits(0);
        let mut report = project.verify().exits(0).json();
        // The pin is in the contract, and the three hashes below cover that.
        report["inputs"]["people"]["pins"]["sha256"] = sha256("").into();
        report["inputs"]["people"]["sha256"] = sha256("").into();
        let parsed =
            retally_verify::report::Report::parse(project.verify().stdout.as_bytes(), "").unwrap();
        let digest = retally_verify::report::results_digest(&parsed.inputs, &parsed.claims);
        assert_eq!(report["results_digest"], digest.to_string(), "it covers only what is shown");
        ["results_digest", "snapshot", "contract"]
            .iter()
            .for_each(|key| report[*key] = Value::Null);
        report
    };
    assert_eq!(report("987654"), report("123456"));
}

#[test]
fn the_resamples_of_a_stated_result_are_not_drawn() {
    let toml = "[intervals.boot]\nresamples = 200\n[claims.m]\nfrom = 'd'\nvalue = 'median(x)'\ninterval = 'boot'\nreported = 3";
    let has_bars = |private: &str| {
        let project = Project::with_csv("x\n1\n2\n3\n4\n50\n", &format!("{private}\n{toml}"));
        project.run(&["verify", "--report", "r.html"]).exits(0);
        assert!(project.verify().exits(0).claim("m")["interval"].is_array());
        project.read("r.html").contains(r#"class="bars""#)
    };
    assert_eq!([has_bars(""), has_bars("private = true")], [true, false]);
}

#[test]
fn the_hash_of_a_changed_private_file_is_not_given() {
    let project = Project::with_csv("x\n1\n", "private = true");
    let changed = project.write("d.csv", "x\n2\n").verify().exits(1);
    assert_eq!(
        changed.never_says(&sha256("x\n2\n")[..8]).json()["inputs"]["d"]["status"],
        "changed"
    );
}

#[test]
fn private_false_lets_a_claim_or_an_output_out_and_private_true_keeps_a_claim_in() {
    let project = study(&format!(
        "{EXTRACTION}\n[claims.each]\nfrom = 'people'\nby = 'subject'\nvalue = 'sum(dose)'\nprivate = false"
    ));
    let run = project.verify().exits(0);
    assert_eq!(run.claim("each/Zebulon-1")["value"], 987654);
    assert_eq!(entries(&run.json(), "each_copy").len(), 1);
    project.replace("retally.toml", "extraction = 'copy'", "extraction = 'copy'\nprivate = false");
    assert_eq!(project.verify().exits(0).claim("each_copy/Zebulon-1")["value"], 1);
    project.run(&["bundle", "--output", "b.zip"]).exits(0);
    assert!(marked_files(&project, "b.zip").contains(&"retally-bundle/data/out/all.jsonl".into()));
    assert_eq!(
        project.run(&["verify", "b.zip", "--json"]).exits(3).claim("copies")["status"],
        "confirmed"
    );
    project.replace("retally.toml", "by = 'who'", "by = 'who'\nprivate = true");
    assert_eq!(entries(&project.verify().exits(0).json(), "each_copy").len(), 1);
}

#[test]
fn a_write_up_that_is_a_private_file_is_not_quoted() {
    let project = Project::new();
    project.write("notes.md", "Zebulon took 987654 mg, and 2 more.\n").write("d.csv", "x\n1\n1\n");
    fs::copy(project.path("notes.md"), project.path("copy.md")).unwrap();
    for writeup in ["notes.md", "copy.md"] {
        project.contract(&format!(
            "writeups = ['{writeup}']\n[inputs.notes]\npath = 'notes.md'\nPIN\nprivate = true
            [inputs.d]\npath = 'd.csv'\nPIN\n[claims.n]\nfrom = 'd'\nvalue = 'count(*)'\nquote = 'and {{}} more'"
        ));
        for rendering in RENDERINGS {
            project.run(&["verify", "--report", &format!("sent/{writeup}.{rendering}")]).exits(0);
        }
    }
    assert_eq!(
        [marked_files(&project, "sent"), marked_files(&project, ".retally")].concat(),
        [""; 0]
    );
}
