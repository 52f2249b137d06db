//! Bundles.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::gate::study;
use crate::project::{Project, Run, sha256};

const TOP: &str = "retally-bundle/";

/// An archive's files, by their whole names.
type Entries = BTreeMap<String, Vec<u8>>;

fn bundle(project: &Project) -> Vec<u8> {
    project.run(&["bundle", "--output", "b.zip"]).exits(0);
    fs::read(project.path("b.zip")).unwrap()
}

pub fn unzip(archive: &[u8]) -> Entries {
    let mut zip = ZipArchive::new(Cursor::new(archive)).unwrap();
    let read = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    };
    (0..ZipArchive::new(Cursor::new(archive)).unwrap().len()).map(read).collect()
}

fn zipping(entries: &Entries) -> ZipWriter<Cursor<Vec<u8>>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip
}

fn zip(entries: &Entries) -> Vec<u8> {
    zipping(entries).finish().unwrap().into_inner()
}

fn with(entries: &Entries, name: &str, bytes: impl Into<Vec<u8>>) -> Entries {
    let mut entries = entries.clone();
    entries.insert(format!("{TOP}{name}"), bytes.into());
    entries
}

/// Rewrites the bag's manifests to match, as a forger would.
fn mended(entries: Entries) -> Entries {
    let listing = |entries: &Entries, of_payload: bool| -> String {
        let files = entries.iter().map(|(name, bytes)| (&name[TOP.len()..], bytes));
        files
            .filter(|(name, _)| name.starts_with("data/") == of_payload && !name.starts_with("tag"))
            .map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes)))
            .collect()
    };
    let entries = with(&entries, "manifest-sha256.txt", listing(&entries, true));
    with(&entries, "tagmanifest-sha256.txt", listing(&entries, false))
}

/// Verifies in an empty folder, and demands that nothing but a store is left anywhere near.
fn verify_elsewhere(archive: &[u8], flags: &[&str]) -> Run {
    let checker = Project::new();
    checker.write("work/b.zip", archive).write("tmp/.keep", "");
    let mut command = checker.command(&[&["verify", "b.zip", "--allow-partial"], flags].concat());
    let run = Run::of(command.current_dir(checker.path("work")).env("TMPDIR", checker.path("tmp")));
    _ = fs::remove_dir_all(checker.path("work/.retally"));
    assert_eq!(walkdir::WalkDir::new(checker.path("")).min_depth(1).into_iter().count(), 4);
    run
}

#[test]
fn a_bundle_holds_real_names_and_the_report_and_nothing_private() {
    let project = study();
    let entries = unzip(&bundle(&project));
    let payload = entries.keys().filter_map(|name| name.strip_prefix("retally-bundle/data/"));
    assert_eq!(
        payload.collect::<Vec<_>>(),
        ["data/scores.csv", "model.bin", "paper.tex", "post.md", "results.tex", "retally.toml"]
    );
    assert_eq!(entries["retally-bundle/report.json"], project.verify().stdout.as_bytes());
    assert!(entries.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("PATIENT-A")));
    assert_eq!(mended(entries.clone()), entries);
}

#[test]
fn the_same_files_give_the_same_bundle_anywhere() {
    let second = study();
    second.run(&["bundle", "--output", "out/other.zip", "--threads", "1", "--store", "s"]).exits(0);
    assert!(bundle(&study()) == fs::read(second.path("out/other.zip")).unwrap());
}

#[test]
fn a_checker_without_the_private_input_gets_a_partial_verdict() {
    let run = verify_elsewhere(&bundle(&study()), &["--json"]).exits(0).says("author");
    assert_eq!(run.json()["verdict"], "partial");
    assert_eq!(
        [&run.claim("mean")["status"], &run.claim("age")["status"]],
        ["confirmed", "skipped"]
    );
}

#[test]
fn folders_and_paths_that_climb_or_are_absolute_give_the_authors_very_report() {
    let (project, outside) = (Project::new(), Project::new());
    let far = outside.write("far.csv", "x\n5\n").path("far.csv");
    project.write("parts/50%.csv", "x\n1\n").write("parts/é/b.csv", "x\n3\n").write("empty/x", "");
    fs::remove_file(project.path("empty/x")).unwrap();
    let contract = format!(
        "format = 1\ninputs.parts = {{ path = '../parts', files = '**/*.csv', sha256 = '{}' }}\n\
         inputs.empty = {{ path = '../empty', sha256 = '{}' }}\n\
         inputs.far = {{ path = '{}', sha256 = '{}' }}\n\
         claims.mean = {{ from = 'parts', value = 'avg(x)', reported = 2 }}\n\
         claims.far = {{ from = 'far', value = 'sum(x)', reported = 5 }}\n",
        sha256(format!("{}  50%.csv\n{}  é/b.csv\n", sha256("x\n1\n"), sha256("x\n3\n"))),
        sha256(""),
        far.display(),
        sha256("x\n5\n"),
    );
    project.write("study/c.toml", contract);
    let authors = project.run(&["verify", "study/c.toml", "--json"]).exits(0);
    project.run(&["bundle", "study/c.toml", "--output", "b.zip"]).exits(0);
    drop(outside);
    let checkers = verify_elsewhere(&fs::read(project.path("b.zip")).unwrap(), &["--json"]);
    assert_eq!(checkers.exits(0).stdout, authors.stdout);
}

#[test]
fn a_checker_is_told_how_their_results_stand_to_the_authors() {
    let archive =
        bundle(&Project::with_csv("x\n1\n", "[claims.n]\nfrom = 'd'\nvalue = 'count(*)'"));
    verify_elsewhere(&archive, &[]).exits(0).says("same as the author's");
    let entries = unzip(&archive);
    let report: serde_json::Value =
        serde_json::from_slice(&entries["retally-bundle/report.json"]).unwrap();
    for (field, words) in
        [("results_digest", "differ from the author's"), ("snapshot", "other files")]
    {
        let mut report = report.clone();
        report[field] = sha256("other").into();
        let forged = zip(&mended(with(&entries, "report.json", report.to_string())));
        verify_elsewhere(&forged, &[]).exits(0).says(words);
    }
}

#[test]
fn a_refutation_can_be_bundled_and_a_changed_input_cannot() {
    let project = study();
    project.write("post.md", "The mean score is 4.0 in all.\n");
    verify_elsewhere(&bundle(&project), &[]).exits(1).says("refuted");
    project
        .write("model.bin", "other")
        .run(&["bundle", "--output", "c.zip"])
        .exits(1)
        .says("model");
    fs::remove_file(project.write("model.bin", "weights").path("post.md")).unwrap();
    project.run(&["bundle", "--output", "c.zip"]).exits(1).says("post.md");
    assert!(!project.path("c.zip").exists());
}

#[test]
fn a_bundle_replaces_nothing_but_a_bundle() {
    let project = study();
    assert!(bundle(&project) == bundle(&project));
    project.run(&["bundle", "--output", "model.bin"]).exits(2).says("model.bin");
    assert_eq!(project.read("model.bin"), "weights");
    // Another zip archive, and a bag that some other program made.
    for name in ["raw.csv", "bag/bagit.txt"] {
        let mine = zip(&[(name.into(), b"mine".to_vec())].into());
        project
            .write("mine.zip", &mine)
            .run(&["bundle", "--output", "mine.zip"])
            .exits(2)
            .says("mine.zip");
        assert_eq!(fs::read(project.path("mine.zip")).unwrap(), mine);
    }
}

#[test]
fn a_bundle_that_was_zipped_again_still_opens() {
    let entries = unzip(&bundle(&study()));
    for top in ["", "renamed/"] {
        let moved = entries.iter().map(|(name, bytes)| (name.replace(TOP, top), bytes.clone()));
        let mut archive = zipping(&moved.chain([("__MACOSX/._x".into(), Vec::new())]).collect());
        archive.add_directory(format!("{top}data"), SimpleFileOptions::default()).unwrap();
        verify_elsewhere(&archive.finish().unwrap().into_inner(), &[]).exits(0);
    }
}

#[test]
fn a_damaged_bundle_is_refused() {
    let archive = bundle(&study());
    let entries = unzip(&archive);
    verify_elsewhere(&archive[..archive.len() / 2], &[]).exits(1).says("not a whole zip");
    for name in entries.keys().map(|name| &name[TOP.len()..]) {
        let mut fewer = entries.clone();
        let mut longer = fewer.remove(&format!("{TOP}{name}")).unwrap();
        longer.push(b'#');
        verify_elsewhere(&zip(&fewer), &[]).exits(1).says(name);
        verify_elsewhere(&zip(&with(&entries, name, longer)), &[]).exits(1).says(name);
    }
    let extra = with(&entries, "data/errata.md", "");
    verify_elsewhere(&zip(&extra), &[]).exits(1).says("does not list data/errata.md");
    verify_elsewhere(&zip(&mended(extra)), &[]).exits(1).says("no part of its snapshot");
}

#[test]
fn nothing_in_a_forged_bundle_is_believed() {
    let entries = unzip(&bundle(&study()));
    let forged = |name, bytes: &str| zip(&mended(with(&entries, name, bytes)));
    verify_elsewhere(&forged("data/data/scores.csv", "score\n3\n"), &[]).exits(1).says("scores");
    verify_elsewhere(&forged("data/post.md", "The mean score is 9."), &[]).exits(1).says("refuted");
}

#[test]
fn an_entry_that_would_leave_its_folder_is_refused() {
    let (entries, outside) = (unzip(&bundle(&study())), Project::new());
    let absolute = outside.path("x").display().to_string();
    for name in ["../x", "retally-bundle/data/../../../x", "..\\x", "../\x1b[2J", &absolute] {
        let mut entries = entries.clone();
        entries.insert(name.into(), Vec::new());
        verify_elsewhere(&zip(&entries), &[]).exits(1).says("could leave").never_says("\x1b");
    }
    let mut linked = zipping(&entries);
    linked.add_symlink("retally-bundle/data/link", "..", SimpleFileOptions::default()).unwrap();
    verify_elsewhere(&linked.finish().unwrap().into_inner(), &[]).exits(1).says("could leave");
    assert!(!outside.path("x").exists());
}

#[test]
fn a_bundled_contract_reaches_no_file_of_the_checkers() {
    let (entries, outside) = (unzip(&bundle(&study())), Project::new());
    let diary = outside.write("diary.md", "I weigh 12345 kg").path("diary.md");
    let store = outside.path("store");
    let (diary, store) = (diary.display(), store.display());
    let up = "../".repeat(20);
    let contract = format!(
        "format = 1\nstore = '{store}'\nwriteups = ['{up}{diary}']\n\
         inputs.scores = {{ path = '{diary}', sha256 = '{}' }}\n",
        sha256("I weigh 12345 kg")
    );
    let forged = zip(&mended(with(&entries, "data/retally.toml", contract)));
    let run = verify_elsewhere(&forged, &["--json"]).exits(1).never_says("12345");
    assert_eq!(run.json()["inputs"]["scores"]["status"], "absent");
    assert!(!outside.path("store").exists());
}

#[test]
fn a_small_archive_cannot_expand_past_the_memory_limit() {
    let project = Project::new();
    project.write("zeros.bin", vec![0; 4 << 20]).contract("[inputs.z]\npath = 'zeros.bin'\nPIN");
    verify_elsewhere(&bundle(&project), &["--max-memory", "1M"]).exits(2).says("--max-memory");
    // A file that is as large in the archive as out of it is only streamed.
    fs::rename(project.path("zeros.bin"), project.path("zeros.gguf")).unwrap();
    project.replace("retally.toml", ".bin", ".gguf");
    verify_elsewhere(&bundle(&project), &["--max-memory", "1M"]).exits(0);
}
