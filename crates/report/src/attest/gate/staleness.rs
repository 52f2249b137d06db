//! How a file on disk differs from its entry in a report.
//!
//! Each fault is the end of a sentence that starts with the file's name: "is absent".

use indexmap::{IndexMap, IndexSet};

use retally_base::digest::Sha256;
use retally_verify::report::{Input, InputStatus, Writeup};

/// An extraction's code, as it is today.
pub struct Code {
    /// Its files and folders.
    pub paths: Vec<String>,
    /// Their digest, or why they could not be read.
    pub digest: Result<Sha256, String>,
}

/// `signed` says that the results rest on signatures, and are not recomputed.
pub fn input_fault(then: &Input, now: &Input, code: Option<&Code>, signed: bool) -> Option<String> {
    use InputStatus::{Absent, Changed, Ok};
    Some(match (then.status, now.status) {
        (_, Changed) => explained("is stale", &now.message),
        (_, Absent) if !now.private => "is absent".into(),
        _ if then.pins != now.pins => "is pinned to other bytes than reported".into(),
        (Ok, Absent) if signed => return code.and_then(|code| code_fault(then, code)),
        (Ok, Absent) => "is absent: bring it, or trust a checker who had it with --signers".into(),
        (Absent, Ok) if !signed => "was absent when the report was written, and is here now".into(),
        (Ok, Ok) if (then.sha256, then.blake3) != (now.sha256, now.blake3) => {
            "does not hash as reported".into()
        }
        (Ok, Ok) if made_by(then, "run").is_some_and(|run| Some(run) != made_by(now, "run")) => {
            "comes from another run of its extraction than reported".into()
        }
        _ => return None,
    })
}

/// Checks the code of an extraction whose output is absent. The contract's hash covers the rest.
fn code_fault(then: &Input, Code { paths, digest }: &Code) -> Option<String> {
    Some(match (made_by(then, "code"), digest) {
        (_, Err(why)) => format!("cannot be held to its extraction's code: {why}"),
        (None, _) => "is absent, and the report does not say what code extracted it".into(),
        (Some(reported), Ok(digest)) if reported == digest.to_string() => return None,
        _ => format!("is stale: its extraction's code ({}) has changed", paths.join(", ")),
    })
}

fn made_by<'a>(input: &'a Input, field: &str) -> Option<&'a str> {
    input.extraction.as_ref()?[field].as_str()
}

/// `may_omit` lets the report lack an included file, which an older reader did not follow.
pub fn writeup_faults(then: &Writeup, now: &Writeup, may_omit: bool) -> Vec<String> {
    let (Some(reported), Some(found)) = (then.sha256, now.sha256) else {
        let when = if now.sha256.is_none() { "is absent" } else { "was absent from the report" };
        return vec![explained(when, &now.message)];
    };
    let own = (reported != found).then(|| moved(reported, found));
    let unreadable = now.message.as_ref().map(|why| format!("cannot be read: {why}"));
    let included = paired(&then.includes, &now.includes).filter_map(|entry| match entry {
        (file, Some(then), Some(now)) => {
            (then != now).then(|| format!("includes {file}, which {}", moved(*then, *now)))
        }
        (file, None, _) => {
            (!may_omit).then(|| format!("includes {file}, which is not in the report"))
        }
        (file, _, None) => Some(format!("no longer includes {file}")),
    });
    own.into_iter().chain(unreadable).chain(included).collect()
}

/// Every key of either map, with its entry in each.
pub fn paired<'a, T>(
    then: &'a IndexMap<String, T>,
    now: &'a IndexMap<String, T>,
) -> impl Iterator<Item = (&'a String, Option<&'a T>, Option<&'a T>)> {
    let keys: IndexSet<&String> = now.keys().chain(then.keys()).collect();
    keys.into_iter().map(|key| (key, then.get(key), now.get(key)))
}

pub fn moved(reported: Sha256, found: Sha256) -> String {
    format!("has changed: it hashes to {}, not {} as reported", found.short(), reported.short())
}

pub fn explained(fault: &str, why: &Option<String>) -> String {
    why.as_ref().map_or_else(|| fault.into(), |why| format!("{fault}: {why}"))
}
