//! TeX's own conditionals, from `\if…` to `\fi`.
//!
//! One that the document's text decides is obeyed. Of any other, both branches are read, and the
//! figures in them, and in the macros that they define differently, are in doubt.

use retally_base::error::{Error, Result};

use super::Reader;
use super::builtin::{self, Builtin};
use super::cursor::{Cursor, Doubt};
use super::macros::{Certainty, Meaning};

/// A conditional whose `\fi` is yet to come.
pub struct Conditional {
    /// Whether its next `\else` or `\or` starts text that is not printed.
    skips_rest: bool,
    is_decided: bool,
    /// Set if this conditional, or one around it, is undecided.
    doubt: Option<Doubt>,
}

/// What ended a branch that was skipped.
#[derive(PartialEq)]
enum BranchEnd {
    Or,
    Else,
    Fi,
}

impl Reader<'_, '_> {
    /// Why what is being read may not be printed, if so.
    pub(super) fn undecided(&self) -> Option<&Doubt> {
        self.conditionals.last()?.doubt.as_ref()
    }

    /// Starts a conditional in which both branches are read.
    pub(super) fn open_undecided(&mut self, name: &str, site: &Cursor) {
        let why = format!(
            "depends on the \\{name} at {}, which only TeX can decide: use a switch from \\newif \
             there, or check the PDF in place of the source",
            self.place(site)
        );
        let doubt = Some(why.into());
        self.conditionals.push(Conditional { skips_rest: false, is_decided: false, doubt });
    }

    /// Reads the test of `\ifNAME`, and goes on in the branch that it chooses.
    pub(super) fn conditional(&mut self, name: &str, site: &Cursor, negated: bool) -> Result<()> {
        let case = match name {
            "ifcase" => self.integer()?,
            _ => self.primitive_test(name)?.map(|truth| if truth != negated { 0 } else { -1 }),
        };
        let Some(mut case) = case else {
            self.open_undecided(name, site);
            return Ok(());
        };
        let mut skips_rest = true;
        while case != 0 && skips_rest {
            match self.skip_branch(site)? {
                BranchEnd::Or => case = case.saturating_sub(1),
                BranchEnd::Else => skips_rest = false,
                BranchEnd::Fi => return Ok(()),
            }
        }
        self.input.skip_spaces();
        let doubt = self.undecided().cloned();
        self.conditionals.push(Conditional { skips_rest, is_decided: true, doubt });
        Ok(())
    }

    /// `\else` or `\or`.
    pub(super) fn next_branch(&mut self, site: &Cursor) -> Result<()> {
        match self.conditionals.last() {
            Some(open) if open.skips_rest => {
                while self.skip_branch(site)? != BranchEnd::Fi {}
                self.conditionals.pop();
            }
            Some(open) if !open.is_decided => self.wide_gap(site),
            _ => {}
        }
        Ok(())
    }

    /// The switch that `\drafttrue` or `\draftfalse` sets, and to what.
    pub(super) fn switch_set_by(&self, name: &str) -> Option<(String, bool)> {
        [("true", true), ("false", false)].into_iter().find_map(|(suffix, is_on)| {
            let switch = format!("if{}", name.strip_suffix(suffix)?);
            self.definitions.is_switch(&switch).then_some((switch, is_on))
        })
    }

    /// Whether a switch is on. `None` if that is not known.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        let binding = self.definitions.latest(name)?;
        match (&binding.meaning, &binding.certainty) {
            (_, Certainty::Contested(_)) => None,
            (Meaning::Switch(is_on), _) => Some(*is_on),
            _ => None,
        }
    }

    /// Whether the command that was just taken will be closed by a `\fi`. A package's own, such as
    /// `\ifxetex`, is told from a command like `\ifoddpageoroneside{…}` by the brace.
    pub(super) fn is_conditional(&self, name: &str) -> bool {
        match self.definitions.latest(name) {
            _ if !name.starts_with("if") => false,
            Some(binding) => match &binding.meaning {
                Meaning::Alias(old) => old.starts_with("if"),
                meaning => matches!(meaning, Meaning::Switch(_)),
            },
            None if builtin::is_known(name) => builtin::find(name) == Some(Builtin::Conditional),
            None => !self.input.current().rest().starts_with('{'),
        }
    }

    fn skip_branch(&mut self, site: &Cursor) -> Result<BranchEnd> {
        let (mut depth, must_close) = (0, self.is_reading_document_file());
        loop {
            self.check_limits()?;
            let top = self.input.top();
            match top.rest().chars().next() {
                None if must_close => {
                    let message = format!("{} starts a branch with no \\fi", self.place(site));
                    return Err(Error::does_not_hold(message).hint("close it with \\fi"));
                }
                None => return Ok(BranchEnd::Fi),
                Some('%') if self.has_comments => top.skip_line(),
                Some('\\') => match top.name().as_str() {
                    "or" if depth == 0 => return Ok(BranchEnd::Or),
                    "else" if depth == 0 => return Ok(BranchEnd::Else),
                    "fi" if depth == 0 => return Ok(BranchEnd::Fi),
                    "fi" => depth -= 1,
                    // The name that follows is not a conditional yet.
                    "newif" | "let" | "def" | "newcommand" => _ = top.argument(),
                    name => depth += usize::from(self.is_conditional(name)),
                },
                Some(c) => {
                    top.take(c.len_utf8());
                    top.skip_while(|c| c != '\\' && c != '%');
                }
            }
        }
    }
}
