//! A difference for the terminal, and as an erratum in Markdown.

use std::fmt::Write;

use super::compare::{Change, Difference, Pair, Side};
use crate::markdown::{code, table, text};
use crate::style::{BOLD, DIM};
use crate::written;
use retally_base::text::printable;

impl Difference {
    /// The changes, section by section, for the terminal.
    pub fn terminal(&self) -> String {
        written(|out| {
            for (heading, changes) in self.sections().iter().filter(|(_, all)| !all.is_empty()) {
                writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
                for Change { name, what, old, new } in *changes {
                    let what = if what.is_empty() { String::new() } else { format!(" ({what})") };
                    let sides = match (old, new) {
                        (Some(old), Some(new)) => format!("{} → {}", old.words, new.words),
                        (Some(old), None) => format!("was {}", old.words),
                        (None, Some(new)) => format!("now {}", new.words),
                        (None, None) => "private".into(),
                    };
                    let [name, what, sides] = [name, &what, &sides].map(|part| printable(part));
                    writeln!(out, "  {name}{DIM}{what}{DIM:#}: {sides}")?;
                }
                writeln!(out)?;
            }
            writeln!(out, "{}", self.conclusion())
        })
    }

    /// The changes as an erratum to paste into a write-up.
    pub fn markdown(&self) -> String {
        let words =
            |side: &Option<Side>| side.as_ref().map_or("–".into(), |own| text(&own.words));
        written(|out| {
            writeln!(out, "# Erratum\n\n{}", self.conclusion())?;
            for (heading, changes) in self.sections() {
                let rows = changes.iter().map(|Change { name, what, old, new }| {
                    let subject = format!("{} {}", code(name), text(what));
                    [subject.trim_end().into(), words(old), words(new)]
                });
                table(out, heading, ["What", "Before", "After"], rows)?;
            }
            let Pair { old, new } = self.results_digest;
            writeln!(out, "\nThe results digest was `{old}`, and is `{new}`.")
        })
    }

    fn conclusion(&self) -> String {
        match self.verdict {
            Pair { new, .. } if self.same => format!("Nothing moved. The verdict is {new}."),
            Pair { old, new } if old == new => format!("The verdict is still {new}."),
            Pair { old, new } => format!("The verdict was {old}, and is now {new}."),
        }
    }
}
