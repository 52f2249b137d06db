//! `refuse_while`: whether another process's command line matches.

use std::collections::HashMap;

use regex::Regex;
use sysinfo::{Pid, Process, ProcessRefreshKind, RefreshKind, System, UpdateKind};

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
    let all = running().filter(|all| all.contains_key(&std::process::id()));
    let all =
        all.ok_or_else(|| Error::could_not_run("cannot list processes for `refuse_while`"))?;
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

fn running() -> Option<HashMap<u32, Running>> {
    let command_lines = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_processes(command_lines)).ok()?;
    let describe = |(id, process): (&Pid, &Process)| {
        let command = process.cmd().join(" ".as_ref()).to_string_lossy().into_owned();
        (id.as_u32(), Running { parent: process.parent().map_or(0, Pid::as_u32), command })
    };
    Some(system.processes().iter().map(describe).collect())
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
