//! `refuse_while`: whether another process's command line matches.

use std::collections::HashMap;
use std::io;

use regex::Regex;

use retally_base::error::{Error, Result};

struct Running {
    parent: u32,
    command: String,
}

/// Our own workers and the processes that started us do not count as other processes.
pub fn refuse_while(patterns: &[Regex]) -> Result<()> {
    if patterns.is_empty() {
        return Ok(());
    }
    let all = running().map_err(|cause| {
        Error::could_not_run(format!("cannot list processes for `refuse_while`: {cause}"))
    })?;
    let Some((id, pattern)) = first_match(&all, std::process::id(), patterns) else {
        return Ok(());
    };
    // The command line itself is somebody else's, and may hold a secret.
    Err(Error::could_not_run(format!("process {id} matches `{pattern}` in `refuse_while`"))
        .hint("finished chunks are kept: run the command again when that process has ended"))
}

fn first_match<'a>(
    all: &HashMap<u32, Running>,
    us: u32,
    patterns: &'a [Regex],
) -> Option<(u32, &'a Regex)> {
    // The listing is not of one moment, so a chain of parents could be a loop.
    let lineage =
        |id| std::iter::successors(Some(id), |id| Some(all.get(id)?.parent)).take(all.len());
    let is_ours = |id| lineage(id).any(|it| it == us) || lineage(us).any(|it| it == id);
    let matches = all.iter().filter(|(_, it)| !it.command.is_empty()).filter_map(|(&id, it)| {
        Some((id, patterns.iter().find(|pattern| pattern.is_match(&it.command))?))
    });
    matches.filter(|&(id, _)| !is_ours(id)).min_by_key(|&(id, _)| id)
}

#[cfg(target_os = "linux")]
fn running() -> io::Result<HashMap<u32, Running>> {
    use std::fs;
    // A process can end at any point in this.
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let id = entry.file_name().to_str()?.parse().ok()?;
        let read = |name| {
            Some(String::from_utf8_lossy(&fs::read(entry.path().join(name)).ok()?).into_owned())
        };
        // `ID (NAME) STATE PARENT …`, where the name can hold anything.
        let parent = read("stat")?.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        let command = read("cmdline")?.trim_end_matches('\0').replace('\0', " ");
        Some((id, Running { parent, command }))
    };
    Ok(fs::read_dir("/proc")?.filter_map(describe).collect())
}

#[cfg(not(target_os = "linux"))]
fn running() -> io::Result<HashMap<u32, Running>> {
    let arguments = ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="];
    let listing = std::process::Command::new("/bin/ps").args(arguments).output()?;
    if !listing.status.success() {
        return Err(io::Error::other("`ps` failed"));
    }
    let describe = |line: &str| {
        let (id, rest) = line.trim_start().split_once(' ')?;
        let (parent, command) = rest.trim_start().split_once(' ')?;
        Some((id.parse().ok()?, Running { parent: parent.parse().ok()?, command: command.into() }))
    };
    Ok(String::from_utf8_lossy(&listing.stdout).lines().filter_map(describe).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_outside_our_own_line_counts() {
        let mut all: HashMap<_, _> = [
            (1, 0, "sh engine"),
            (5, 1, "retally"),
            (6, 5, "worker"),
            (7, 6, "engine"),
            (8, 1, ""),
        ]
        .map(|(id, parent, command)| (id, Running { parent, command: command.into() }))
        .into();
        let patterns = [Regex::new("^$").unwrap(), Regex::new("engine").unwrap()];
        assert!(first_match(&all, 5, &patterns).is_none());
        all.insert(9, Running { parent: 1, command: "an engine".into() });
        let (id, pattern) = first_match(&all, 5, &patterns).unwrap();
        assert_eq!((id, pattern.as_str()), (9, "engine"));
    }
}
