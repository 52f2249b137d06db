//! Signing and gating.

use std::fs;

use serde_json::{Value, json};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use crate::project::{Project, Run, sha256};

const SIGNED: &[&str] = &["--signers", "signers"];
const BOTH_WAYS: [&[&str]; 2] = [&[], SIGNED];

/// A public table, a private one, a model that is only pinned, and two write-ups.
pub fn study() -> Project {
    let project = Project::new();
    project
        .write("data/scores.csv", "score\n1\n2\n6\n")
        .write("patients.csv", "name,age\nPATIENT-A,30\nPATIENT-B,50\n")
        .write("model.bin", "weights")
        .write("post.md", "The mean score is 3.0 in all.\n")
        .write("paper.tex", "\\input{results}\n")
        .write("results.tex", "The mean score is 3.0 here too.\n")
        .contract(
            "writeups = ['post.md', 'paper.tex']
            [inputs.scores]
            path = 'data/scores.csv'
            PIN
            [inputs.patients]
            path = 'patients.csv'
            PIN
            private = true
            [inputs.model]
            path = 'model.bin'
            PIN
            [claims.mean]
            from = 'scores'
            value = 'avg(score)'
            quote = 'mean score is {}'
            [claims.age]
            from = 'patients'
            value = 'avg(age)'
            reported = 40",
        );
    project
}

/// Writes a fresh private key to the file `name`, and returns its public half.
fn new_key(project: &Project, name: &str) -> String {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).unwrap();
    let key = PrivateKey::from(Ed25519Keypair::from_seed(&seed));
    project.write(name, key.to_openssh(LineEnding::LF).unwrap().as_bytes());
    key.public_key().to_openssh().unwrap()
}

/// Verifies into `r.json`, signed by `key`, which `signers` allows.
fn sign_off(project: &Project) -> Run {
    project.write("signers", format!("checker@example.org {}\n", new_key(project, "key")));
    project.run(&["verify", "--report", "r.json", "--sign", "key"])
}

fn signed_study() -> Project {
    let project = study();
    sign_off(&project).exits(0);
    project
}

fn gate(project: &Project, flags: &[&str]) -> Run {
    project.run(&[&["gate", "--report", "r.json"], flags].concat())
}

/// Runs `check` while a file holds other bytes, or is gone.
fn while_changed(project: &Project, name: &str, bytes: Option<&str>, check: impl FnOnce()) {
    let before = project.read(name);
    match bytes {
        Some(bytes) => _ = project.write(name, bytes),
        None => fs::remove_file(project.path(name)).unwrap(),
    }
    check();
    project.write(name, before);
}

#[test]
fn an_author_bundles_a_checker_signs_and_the_gate_refuses_each_single_change() {
    let author = study();
    let digest = author.verify().exits(0).json()["results_digest"].take();
    author.run(&["bundle", "--output", "study.zip"]).exits(0);

    // The checker gets the bundle and, by another road, the private table.
    let checker = Project::new();
    checker.write("study.zip", fs::read(author.path("study.zip")).unwrap());
    checker.write("vault/p.csv", author.read("patients.csv"));
    let public = new_key(&checker, "key");
    let verify = ["verify", "study.zip", "--input", "patients=vault/p.csv", "--report", "r.json"];
    let checked = checker.run(&[&verify[..], &["--json"]].concat()).exits(0);
    assert_eq!(checked.json()["results_digest"], digest);
    let signed = checker.run(&["sign", "r.json", "--key", "key", "--json"]).exits(0).json();
    let signature = signed["signature"].as_str().unwrap();

    author.write("r.json", checker.read("r.json")).write(signature, checker.read(signature));
    author.write("signers", format!("checker@example.org {public}\n"));
    author.write("dist/model.bin", "weights");
    let release = || gate(&author, &[SIGNED, &["--artifact", "dist/model.bin"]].concat());
    gate(&author, &[]).exits(0);
    fs::remove_file(author.path("patients.csv")).unwrap();
    release().exits(0).says("checker@example.org");

    let names = ["retally.toml", "data/scores.csv", "model.bin", "post.md", "paper.tex"];
    for name in names.into_iter().chain(["results.tex", "dist/model.bin", "r.json"]) {
        let longer = author.read(name) + "\n";
        while_changed(&author, name, Some(&longer), || _ = release().exits(1).says(name));
    }
    for name in ["data/scores.csv", "post.md", "results.tex"] {
        while_changed(&author, name, None, || _ = release().exits(1).says(name));
    }
    while_changed(&author, signature, None, || _ = release().exits(1).says("signature"));
    let stranger = format!("checker@example.org {}\n", new_key(&author, "stranger"));
    while_changed(&author, "signers", Some(&stranger), || {
        release().exits(1).says("not an allowed signer's");
    });
    // Every file has been written again by now, with the bytes that it had.
    release().exits(0);
}

#[test]
fn one_refusal_lists_everything_stale_and_writes_nothing() {
    let project = signed_study();
    fs::remove_dir_all(project.path(".retally")).unwrap();
    project.write("patients.csv", "name,age\nPATIENT-C,1\n").write("results.tex", "None.\n");
    project.replace("retally.toml", "reported = 40", "reported = 40.0");
    for flags in BOTH_WAYS {
        let refusal = gate(&project, &[flags, &["--json"]].concat()).exits(1);
        let refusal = refusal.never_says("PATIENT").json();
        let objections = refusal["objections"].as_array().unwrap();
        let about: Vec<&Value> = objections.iter().map(|objection| &objection["about"]).collect();
        assert_eq!(about, ["contract", "input", "writeup"]);
        assert_eq!(refusal["passed"], false);
    }
    assert!(!project.path(".retally").exists());
}

#[test]
fn an_edited_report_is_refused_both_ways() {
    let project = signed_study();
    let original: Value = serde_json::from_str(&project.read("r.json")).unwrap();
    for (pointer, value) in [
        ("/claims/0/value", json!(3.5)),
        ("/claims/0/definition/value", json!("max(score)")),
        ("/claims/0/rows", json!(3000)),
        ("/claims", json!([])),
        ("/snapshot", json!(sha256("other"))),
        ("/results_digest", json!("not a hash")),
        ("/inputs", json!({})),
        ("/writeups/paper.tex/includes", json!({})),
    ] {
        let mut edited = original.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        project.write("r.json", edited.to_string());
        BOTH_WAYS.iter().for_each(|flags| _ = gate(&project, flags).exits(1));
    }
    project.write("r.json", original.to_string());
    gate(&project, &[]).exits(0);
}

#[test]
fn a_failed_report_stays_failed_whoever_edits_and_signs_it() {
    let project = study();
    project.replace("retally.toml", "reported = 40", "reported = 41");
    sign_off(&project).exits(1);
    for flags in BOTH_WAYS {
        gate(&project, &[flags, &["--allow-partial"]].concat()).exits(1).says("verdict is failed");
    }
    project.replace("r.json", r#""verdict": "failed""#, r#""verdict": "confirmed""#);
    project.run(&["sign", "r.json", "--key", "key"]).exits(0);
    BOTH_WAYS.iter().for_each(|flags| _ = gate(&project, flags).exits(1).says("verdict"));
}

#[test]
fn a_report_of_another_contract_is_refused() {
    let project = signed_study();
    project.write("other.toml", project.read("retally.toml").replace("= 40", "= 41"));
    for flags in BOTH_WAYS {
        gate(&project, &[&["other.toml"], flags].concat()).exits(1).says("other.toml");
    }
}

#[test]
fn a_partial_report_needs_to_be_allowed() {
    let project = study();
    fs::remove_file(project.path("patients.csv")).unwrap();
    sign_off(&project).exits(3);
    for flags in BOTH_WAYS {
        gate(&project, flags).exits(3).says("--allow-partial");
        gate(&project, &[flags, &["--allow-partial"]].concat()).exits(0);
        gate(&project, &[flags, &["--artifact", "key"]].concat()).exits(1);
    }
}

#[test]
fn two_signers_are_two_people_and_a_stray_signature_spoils_nothing() {
    let project = signed_study();
    let (first, second) = (project.read("signers"), new_key(&project, "second"));
    project.run(&["sign", "r.json", "--key", "second"]).exits(0);
    project.write("r.json.sig", "torn");
    for (line, exit) in [
        (format!("editor@example.org {second}"), 0),
        (format!("checker@example.org {second}"), 1),
        (format!("*@example.org {second}"), 1),
        (format!("editor@example.org valid-before=\"20200101\" {second}"), 1),
        (format!("editor@example.org namespaces=\"git\" {second}"), 1),
        (first.replace("checker@", "editor@"), 1),
    ] {
        project.write("signers", format!("{first}{line}\n"));
        gate(&project, &[SIGNED, &["--min-signers", "2"]].concat()).exits(exit).says("r.json.sig");
    }
    gate(&project, SIGNED).exits(0);
}

#[test]
fn a_signature_is_named_after_its_key() {
    let project = signed_study();
    let key = PrivateKey::from_openssh(project.read("key")).unwrap();
    let id = sha256(key.public_key().to_bytes().unwrap());
    let signature = project.read(&format!("r.json.{}.sig", &id[..16])).parse().unwrap();
    key.public_key().verify("retally", project.read("r.json").as_bytes(), &signature).unwrap();
    gate(&project, SIGNED).says(&key.fingerprint(HashAlg::Sha256).to_string());
}

#[test]
fn a_verifier_and_a_registration_can_be_demanded() {
    let project = study();
    project.run(&["register", "retally.toml", "--output", "plan.txt"]).exits(0);
    let (plan, other) = (sha256(project.read("plan.txt")), sha256("other"));
    let key = format!("registration = {{ path = 'plan.txt', sha256 = '{plan}' }}\nwriteups");
    project.replace("retally.toml", "writeups", &key);
    sign_off(&project).exits(0);
    let binary = sha256(fs::read(env!("CARGO_BIN_EXE_retally")).unwrap());
    gate(&project, &[SIGNED, &["--verifier", &binary.to_uppercase()]].concat()).exits(0);
    gate(&project, &[SIGNED, &["--verifier", &other]].concat()).exits(1).says("verifier");
    for flags in BOTH_WAYS {
        gate(&project, &[flags, &["--registration", &plan]].concat()).exits(0);
        gate(&project, &[flags, &["--registration", &other]].concat()).exits(1).says(&plan);
        while_changed(&project, "plan.txt", Some("other"), || {
            gate(&project, flags).exits(1).says("plan.txt");
        });
    }
}

#[test]
fn a_stale_extraction_is_refused_even_where_its_private_output_is_absent() {
    let project = Project::new();
    let worker = r#"echo '{"identity": {}}'
        while read -r job; do
            out=${job#*'"output":'}; out=${out#*'"'}
            echo '{"_row": 1, "n": 7}' > "${out%%'"'*}"; echo '{"ok": true}'
        done"#;
    project.write("worker.sh", worker).write("lib/helper.sh", "").write("d.csv", "x\n1\n");
    project.contract(
        "[inputs.d]
        path = 'd.csv'
        PIN
        private = true
        [extractions.count]
        command = ['sh', 'worker.sh']
        code = ['worker.sh', 'lib']
        splits = { all = 'd' }
        chunk_rows = 8
        output = 'out'
        columns = { n = 'integer' }
        [inputs.counts]
        path = 'out/all.jsonl'
        extraction = 'count'
        private = true
        [claims.total]
        from = 'counts'
        value = 'sum(n)'
        reported = 7",
    );
    project.run(&["extract"]).exits(0);
    project.run(&["pin"]).exits(0);
    sign_off(&project).exits(0);
    let refuses_new_code = |flags| {
        gate(&project, flags).exits(0);
        while_changed(&project, "lib/helper.sh", Some("# edited"), || {
            gate(&project, flags).exits(1).says("lib");
        });
    };
    BOTH_WAYS.into_iter().for_each(refuses_new_code);
    fs::remove_file(project.path("d.csv")).unwrap();
    refuses_new_code(SIGNED);
    fs::remove_dir_all(project.path("out")).unwrap();
    refuses_new_code(SIGNED);
}

#[test]
fn what_cannot_be_signed_or_gated_says_why() {
    let project = signed_study();
    project.write("key.pub", new_key(&project, "key")).write("b.zip", "PK\x03\x04");
    for (arguments, words) in [
        ("sign post.md --key key", "not a retally report"),
        ("sign r.json --key post.md", "not an OpenSSH private key"),
        ("sign r.json --key key.pub", "ssh-keygen -Y sign -n retally -f key.pub"),
        ("verify --report r.md --sign key", "json"),
        ("gate b.zip --report r.json", "not to a bundle"),
        ("gate --report gone.json", "gone.json"),
        ("gate --report r.json --signers gone", "gone"),
        ("gate --report r.json --artifact gone", "gone"),
        ("gate --report r.json --min-signers 2", "--signers"),
        ("gate --report r.json --signers signers --min-signers 0", "--min-signers"),
        ("gate --report r.json --registration abc", "64 hexadecimal digits"),
    ] {
        project.run(&arguments.split(' ').collect::<Vec<_>>()).exits(2).says(words);
    }
}

#[test]
fn the_advice_names_the_contract_and_its_inputs() {
    let project = study();
    project.write("my study.toml", project.read("retally.toml"));
    project.run(&["verify", "my study.toml", "--report", "r.json"]).exits(0);
    project.write("post.md", "Edited.");
    gate(&project, &["my study.toml", "--input", "patients=patients.csv"])
        .exits(1)
        .says("retally verify 'my study.toml' --input 'patients=patients.csv' --report r.json");
}

#[test]
fn a_signature_replaces_no_other_file() {
    let project = signed_study();
    let signed = project.run(&["sign", "r.json", "--key", "key", "--json"]).exits(0).json();
    let path = signed["signature"].as_str().unwrap();
    project
        .write(path, "mine")
        .run(&["sign", "r.json", "--key", "key"])
        .exits(2)
        .says("no signature");
    assert_eq!(project.read(path), "mine");
}

#[test]
fn a_stale_export_is_refused_and_another_studys_is_not() {
    let project = study();
    let export = || project.run(&["verify", "--report", "numbers.tex"]).exits(0);
    export();
    project.write("other.tex", "% Written by retally.\n\\newcommand{\\retallyOther}{1} % other\n");
    project.write("paper.tex", "\\input{numbers}\\input{other}\\input{results} Age \\retallyAge.");
    sign_off(&project).exits(0);
    BOTH_WAYS.iter().for_each(|flags| _ = gate(&project, flags).exits(0));

    project.replace("retally.toml", "avg(age)", "max(age)").replace("retally.toml", "= 40", "= 50");
    sign_off(&project).exits(0);
    for flags in BOTH_WAYS {
        gate(&project, flags)
            .exits(1)
            .says("numbers.tex is stale: \\retallyAge is 40")
            .says("--report numbers.tex");
    }
    export();
    sign_off(&project).exits(0);
    project.run(&["verify", "--report", "copy.tex"]).exits(0);
    gate(&project, &["--artifact", "copy.tex"]).exits(0);
}
