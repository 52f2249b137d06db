//! Finds the write-ups and the data in a folder, and says what it leaves.

mod family;
mod inputs;
mod lines;
mod logs;
mod pattern;
mod pointers;
mod remedies;
mod sample;
mod scripts;
mod walk;
mod writeups;

use serde::Serialize;

use retally_base::text::counted;

pub use inputs::read_inputs;
pub use lines::files_of_lines;
pub use logs::logs;
pub use sample::{drop_copies, sample_all};
pub use scripts::read_scripts;
pub use walk::walk;
pub use writeups::{Writeups, read_writeups};

/// A file or a set of files that is not searched.
#[derive(Serialize)]
pub struct Left {
    pub path: String,
    pub why: String,
}

impl Left {
    /// One note for several write-ups, which names the first few. `None` if there are none.
    pub fn of_writeups(paths: &[&str], why: &str) -> Option<Self> {
        let path = match paths.len() {
            0 => return None,
            1..=3 => paths.join(", "),
            count => {
                format!("{} and {}", paths[..2].join(", "), counted(count - 2, "other write-up"))
            }
        };
        Some(Self { path, why: why.into() })
    }
}

/// A file that was found or named.
#[derive(Clone)]
pub struct Listed {
    /// From the contract's folder.
    pub path: String,
    pub size: u64,
    /// Whether it was named on the command line, and is not merely in a folder.
    pub is_named: bool,
}

impl Listed {
    /// Whether their paths differ only in digits.
    fn is_renumbering_of(&self, other: &Self) -> bool {
        let is_kept = |c: &char| !c.is_ascii_digit();
        self.path.chars().filter(is_kept).eq(other.path.chars().filter(is_kept))
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// In lower case, and without the dot.
    fn extension(&self) -> String {
        self.name().rsplit_once('.').map(|(_, it)| it.to_ascii_lowercase()).unwrap_or_default()
    }

    fn depth(&self) -> usize {
        self.path.matches('/').count()
    }

    fn left(&self, why: impl ToString) -> Left {
        Left { path: self.path.clone(), why: why.to_string() }
    }
}
