//! The limits that keep a stranger's files from exhausting the machine. A contract raises none.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::text::thousands;

/// Bytes in a contract, or in a write-up's text.
pub const TEXT_BYTES: usize = 16 << 20;
/// The limit above is on a write-up's text. A PDF or Word file is mostly pictures.
pub const WRITEUP_FILE_BYTES: u64 = 1 << 30;
/// Levels of TOML, SQL or JSON.
pub const NESTING: usize = 64;
pub const SQL_TOKENS: usize = 10_000;
pub const RESAMPLES: usize = 10_000_000;

/// The limits that a flag can move.
#[derive(Debug)]
pub struct Budget {
    max_memory: u64,
    max_steps: Option<u64>,
    used: AtomicU64,
}

impl Budget {
    pub fn new(max_memory: Option<u64>, max_steps: Option<u64>) -> Self {
        let max_memory = max_memory.unwrap_or_else(|| machine_memory() / 2);
        Self { max_memory, max_steps, used: AtomicU64::new(0) }
    }

    /// Accounts for memory before it is allocated. `what` names the file or table that wants it.
    pub fn reserve(&self, bytes: u64, what: &str) -> Result<()> {
        let within = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= self.max_memory);
        self.used.fetch_update(Relaxed, Relaxed, within).map(drop).map_err(|_| self.exceeded(what))
    }

    pub fn release(&self, bytes: u64) {
        _ = self.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(bytes)));
    }

    pub fn remaining(&self) -> u64 {
        self.max_memory - self.used.load(Relaxed)
    }

    pub fn exceeded(&self, what: &str) -> Error {
        let limit = thousands(self.max_memory);
        Error::could_not_run(format!("{what} needs more than the memory limit of {limit} bytes"))
            .hint("raise the limit with --max-memory")
    }

    /// The steps that one SQL query may take.
    pub fn steps(&self, input_rows: u64) -> u64 {
        self.max_steps.unwrap_or(1_000_000_000 + 1_000 * input_rows)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(None, None)
    }
}

/// Physical memory, or the tightest limit of the control groups that hold this process.
fn machine_memory() -> u64 {
    // SAFETY: `sysconf` takes no pointers and only reads system settings.
    let physical = unsafe {
        libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64
    };
    let memberships = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = memberships.lines().flat_map(|line| {
        let (mount, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return Vec::new(),
        };
        let limit_of = |folder: &std::path::Path| {
            let path = format!("{mount}{}/{file}", folder.display());
            std::fs::read_to_string(path).ok()?.trim().parse::<u64>().ok()
        };
        std::path::Path::new(group).ancestors().filter_map(limit_of).collect()
    });
    limits.fold(physical, u64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_reservation_takes_nothing_and_names_the_flag() {
        let budget = Budget::new(Some(100), None);
        budget.reserve(60, "a").unwrap();
        let refusal = budget.reserve(u64::MAX, "b.csv").unwrap_err().to_string();
        assert!(refusal.contains("b.csv") && refusal.contains("--max-memory"), "{refusal}");
        assert_eq!(budget.remaining(), 40);
        budget.release(60);
        budget.reserve(100, "c").unwrap();
    }
}
