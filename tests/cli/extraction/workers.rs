//! Workers that fail, hang, flood or outlive their welcome.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use super::*;

#[test]
fn a_failure_names_its_chunk_and_ends_with_the_log() {
    for (fault, exit, words) in [
        ("exit 3", 2, "ended (exit status: 3)"),
        ("sleep 60 & exit 0", 2, "ended (exit status: 0)"),
        ("exec >&-; sleep 60", 2, "closed its stdout"),
        ("exec <&-; sleep 60", 2, "closed its stdin"),
        (r#"echo '{"error": "no memory"}'; continue"#, 2, "reported an error: no memory"),
        (r#"rm "$output""#, 1, "wrote no `output`"),
        (r#"echo '{"_row": 1, "y": 2}' >>"$output""#, 1, "line 3: its `_row` is not"),
    ] {
        let lab = Lab::new();
        let after = format!("if [ $chunk = 1 ]; then echo last words >&2; {fault}; fi");
        let run = lab.steered(&[("AFTER", &after)], &[]).exits(exit);
        run.says("split `train`, chunk 000001").says(words).says("| last words");
        let names: Vec<_> = lab.files("out/train").into_keys().collect();
        assert_eq!(names, ["000000.jsonl", "000000.receipt.json", "split.json"], "{fault}");
    }
}

#[test]
fn a_worker_that_never_says_what_it_is_binds_nothing() {
    let lab = Lab::new();
    lab.steered(&[("START", "printf 'no module'; exit 1")], &[]).exits(2).says("| no module");
    for first in [r#"{"ok": true}"#, r#"{"identity": "cpu"}"#] {
        let start = format!("echo '{first}'");
        lab.steered(&[("START", &start)], &[]).exits(2).says("must first print");
    }
    lab.add("timeout = 0.02").steered(&[("START", "sleep 60")], &[]).exits(2).says("timed out");
    lab.edit(r#""sh""#, r#""no-such-program""#).extract(&[]).exits(2).says("no-such-program");
    assert!(!lab.path("out/run.json").exists());
}

#[test]
fn floods_on_either_stream_are_log_and_cannot_outlast_the_timeout() {
    let lab = Lab::new();
    let flood = r#"dd if=/dev/zero bs=65536 count=40; echo; dd if=/dev/zero bs=65536 count=40 >&2
        echo '{"loss": 1}'; echo '{"ok": true}' >&2; printf '\033[2J\377 50%%\r'"#;
    lab.steered(&[("START", flood), ("BEFORE", flood)], &[]).exits(0);
    assert_eq!(lab.read("out/train.jsonl"), DOUBLED);
    let endless = r"while :; do printf '\033[2Jmore\n'; done";
    let run = lab.add("timeout = 1").steered(&[("BEFORE", endless)], &["--output", "again"]);
    let run = run.exits(2).says("timed out after 1 s").says("more").never_says("\x1b");
    assert!(run.stderr.lines().count() < 30);
}

#[test]
fn a_request_that_the_worker_never_reads_cannot_block() {
    let lab = Lab::new();
    lab.edit("128", &format!("'{}'", "x".repeat(300_000))).add("timeout = 1");
    let deaf = r#"echo '{"identity": {}}'; sleep 60"#;
    lab.steered(&[("START", deaf)], &[]).exits(2).says("chunk 000000: the worker timed out");
}

#[test]
fn a_spare_answer_is_not_taken_for_the_next_chunks() {
    let lab = Lab::new();
    let twice = r#"printf '{"ok": true}\n{"ok": true}\n'; continue"#;
    lab.steered(&[("AFTER", twice)], &[]).exits(2).says("answered before it was asked");
}

#[test]
fn retries_are_counted_for_each_chunk() {
    let lab = Lab::new();
    let once_each = "[ -e failed$chunk ] || { : >failed$chunk; exit 1; }";
    lab.add("retries = 1").steered(&[("BEFORE", once_each)], &[]).exits(0).says("trying again");
    assert_eq!(lab.asked(), "train/0 train/0 train/1 train/1 train/2 train/2");
    lab.steered(&[("BEFORE", "exit 1")], &["--output", "again"]).exits(2);
    assert_eq!(lab.asked(), "train/0 train/0");
}

#[test]
fn jobs_run_side_by_side_and_give_the_same_bytes() {
    let lab = Lab::new();
    let meet = ": >job$RETALLY_JOB; until [ -e job0 ] && [ -e job1 ] && [ -e job2 ]; do :; done";
    lab.add("timeout = 60").steered(&[("BEFORE", meet)], &["--jobs", "8"]).exits(0);
    assert_eq!(lab.files("out"), Lab::finished().files("out"));
    let one_fails = "[ $chunk = 1 ] && exit 9; sleep 600";
    let run = lab.steered(&[("BEFORE", one_fails)], &["--jobs", "2", "--output", "again"]);
    run.exits(2).says("exit status: 9");
}

#[test]
fn no_worker_or_child_of_one_outlives_the_run() {
    for ending in ["INT", "TERM", "KILL", "timeout"] {
        let lab = Lab::new();
        lab.shell("mkfifo alive; mkdir tmp");
        if ending == "timeout" {
            lab.add("timeout = 1");
        }
        let linger = "trap '' INT TERM; exec 9>alive; { sleep 30; echo survived >&9; } &
            echo started >&9; wait";
        let mut command = lab.extraction(&[("BEFORE", linger)], &[]);
        let mut child =
            command.env("TMPDIR", lab.path("tmp")).stderr(Stdio::null()).spawn().unwrap();
        let (mut alive, mut said) =
            (BufReader::new(fs::File::open(lab.path("alive")).unwrap()), String::new());
        alive.read_line(&mut said).unwrap();
        if ending != "timeout" {
            lab.shell(&format!("kill -s {ending} {}", child.id()));
        }
        // The pipe ends when the last process that holds it does.
        alive.read_to_string(&mut said).unwrap();
        assert_eq!(said, "started\n", "{ending}");
        assert!(!child.wait().unwrap().success());
        assert!(lab.files("tmp").is_empty(), "{ending} left rows behind");
        lab.extract(&[]).exits(0);
    }
}

/// A process that a failing test does not leave behind.
struct Rival(Child);

impl Drop for Rival {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn refuse_while_yields_to_other_processes_but_not_to_our_own() {
    let lab = Lab::new();
    let mark = format!("rival-{}", std::process::id());
    lab.add(&format!("refuse_while = ['read line {mark}$', 'sh worker[.]sh {mark}']"));
    lab.edit(r#""worker.sh"]"#, &format!(r#""worker.sh", "{mark}"]"#)).shell("mkfifo go ready");
    // The rival takes on its name while chunk 0 is in flight.
    let script = format!("read _ <go; exec sh -c 'echo >ready; read line' {mark}");
    let mut rival = Command::new("sh");
    let rival = rival.args(["-c", &script]).current_dir(lab.path("")).stdin(Stdio::piped());
    let rival = Rival(rival.spawn().unwrap());
    let words = format!("process {} matches", rival.0.id());
    lab.steered(&[("AFTER", "echo >go; read _ <ready")], &[]).exits(2).says(&words);
    lab.extract(&[]).exits(2).says(&words);
    assert_eq!(lab.asked(), "train/0");
    drop(rival);
    lab.extract(&[]).exits(0);
    assert_eq!(lab.asked(), "train/1 train/2");
}

#[test]
fn private_rows_reach_no_file_and_no_message_unless_the_log_is_asked_for() {
    let lab = Lab::new();
    lab.edit(r#""docs.csv""#, "\"docs.csv\"\nprivate = true");
    let blab = r#"cat "$input"; echo '{"error": "bad beech"}'"#;
    lab.steered(&[("BEFORE", blab)], &[]).exits(2).never_says("beech").says("--worker-log");
    lab.steered(&[("BEFORE", blab)], &["--worker-log"]).exits(2).says("bad beech").says("ash");
    lab.extract(&[]).exits(0);
    for (name, bytes) in lab.files("out") {
        assert!(!String::from_utf8_lossy(&bytes).contains("beech"), "{name}");
    }
}
