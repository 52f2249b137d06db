//! Conditionals.

use super::Reader;
use super::cursor::Cursor;
use super::macros::{Meaning, ends_in_global};

impl Reader<'_> {
    /// Follows `\iffalse`, `\iftrue` and declared switches. Both branches of any other are read.
    pub(super) fn branch(&mut self, name: &str, before: &str, cursor: &mut Cursor) -> bool {
        let setting = [("true", true), ("false", false)].into_iter().find_map(|(suffix, is_on)| {
            let switch = format!("if{}", name.strip_suffix(suffix)?);
            self.macros.switch(&switch).map(|_| (switch, is_on))
        });
        match (name, setting) {
            (_, Some((switch, is_on))) => {
                self.bind(switch.into(), Meaning::Switch(is_on), ends_in_global(before));
            }
            ("else", _) if self.conditionals.last() == Some(&true) => {
                self.skip_branch(cursor);
                self.conditionals.pop();
            }
            ("else", _) => {}
            ("fi", _) => _ = self.conditionals.pop(),
            _ if self.is_conditional(name) => {
                let is_never = name == "if" && cursor.rest().starts_with('0');
                let truth = if is_never { Some(false) } else { self.macros.switch(name) };
                if truth != Some(false) || self.skip_branch(cursor) {
                    self.conditionals.push(truth == Some(true));
                }
            }
            _ => return false,
        }
        true
    }

    fn is_conditional(&self, name: &str) -> bool {
        const TEX: [&str; 13] = [
            "", "x", "num", "dim", "odd", "case", "cat", "defined", "csname", "mmode", "vmode",
            "hmode", "pdf",
        ];
        name.strip_prefix("if").is_some_and(|test| TEX.contains(&test))
            || self.macros.switch(name).is_some()
    }

    /// Skips past this conditional's `\else` or `\fi`, and says whether it was `\else`.
    fn skip_branch(&self, cursor: &mut Cursor) -> bool {
        let mut depth = 0;
        loop {
            cursor.skip_while(|c| c != '\\' && c != '%');
            if cursor.rest().is_empty() {
                return false;
            } else if cursor.eat("%") {
                cursor.skip_line();
                continue;
            }
            match cursor.name().as_str() {
                "else" if depth == 0 => return true,
                "fi" if depth == 0 => return false,
                "fi" => depth -= 1,
                name => depth += usize::from(self.is_conditional(name)),
            }
        }
    }
}
