//! The tests that conditionals make. Each gives `None` unless the document's own text decides it.

use std::cmp::Ordering;

use retally_base::error::Result;

use super::Reader;
use super::builtin;
use super::cursor::Cursor;
use super::macros::{Certainty, Meaning};
use super::operand::{holds, relation};

/// How the names start by which a document asks for its engine or class.
const FOREIGN_NAMES: [&str; 12] = [
    "pdf",
    "XeTeX",
    "xetex",
    "lua",
    "directlua",
    "Umath",
    "eTeX",
    "HCode",
    "KOMA",
    "chapter",
    "beamer",
    "latexml",
];

impl Reader<'_, '_> {
    /// Takes the operands of a conditional that ends in `\fi`.
    pub(super) fn primitive_test(&mut self, name: &str) -> Result<Option<bool>> {
        Ok(match name {
            "iftrue" | "iffalse" => Some(name == "iftrue"),
            "ifmmode" => Some(self.style.is_math),
            "ifnum" | "ifdim" => self.comparison(name == "ifdim")?,
            "ifodd" => self.integer()?.map(|number| number % 2 != 0),
            "ifdefined" | "ifcsname" => {
                let name = if name == "ifcsname" { self.csname()? } else { self.defined_name()? };
                self.is_defined(&name)
            }
            "ifx" | "if" => self.tokens_are_alike(name == "if")?,
            _ => self.switch(name),
        })
    }

    /// Reads a command whose last arguments are its branches, such as `\ifthenelse`.
    pub(super) fn choose(&mut self, name: &str, site: &Cursor) -> Result<()> {
        let stem = name.trim_end_matches(['T', 'F']);
        let truth = self.test(stem)?;
        let (has_yes, has_no) = (&name[stem.len()..] != "F", &name[stem.len()..] != "T");
        let [yes, no] = [has_yes, has_no].map(|is_there| is_there.then(|| self.input.argument()));
        match truth.map(|truth| if truth { &yes } else { &no }) {
            Some(Some(chosen)) => self.input.push(chosen.clone()),
            Some(None) => {}
            None => self.read_undecided(name, site, yes.into_iter().chain(no).collect())?,
        }
        Ok(())
    }

    /// Reads branches of which TeX may take any, or none.
    pub(super) fn read_undecided(
        &mut self,
        name: &str,
        site: &Cursor,
        branches: Vec<Cursor>,
    ) -> Result<()> {
        let open = self.conditionals.len();
        for (index, branch) in branches.into_iter().enumerate() {
            if index > 0 {
                self.wide_gap(site);
            }
            self.open_undecided(name, site);
            self.read(branch)?;
            self.conditionals.truncate(open);
        }
        Ok(())
    }

    /// `\setboolean{draft}{true}`, `\toggletrue{draft}` and their kin.
    pub(super) fn set_switch(&mut self, command: &str) -> Result<()> {
        let name = switch_name(command, &self.spelled_argument()?);
        let is_on = match command.starts_with("set") {
            true => self.spelled_argument()?.eq_ignore_ascii_case("true"),
            false => command.ends_with("true"),
        };
        if !command.starts_with("provide") || !self.definitions.is_switch(&name) {
            self.assign(&name, Meaning::Switch(is_on), None);
        }
        Ok(())
    }

    /// Takes the operands of a command that [`Reader::choose`] reads.
    fn test(&mut self, name: &str) -> Result<Option<bool>> {
        let not = |truth: Option<bool>| truth.map(|truth| !truth);
        Ok(match name {
            "ifthenelse" => {
                let test = self.input.argument();
                self.within(test, Self::ifthen_test)?
            }
            "iftoggle" | "ifbool" | "boolean" | "nottoggle" | "notbool" => {
                let switch = switch_name(name, &self.spelled_argument()?);
                self.switch(&switch).map(|is_on| is_on != name.starts_with("not"))
            }
            "ifdef" | "ifundef" | "isundefined" => {
                let command = self.defined_name()?;
                self.is_defined(&command).map(|is_defined| is_defined == (name == "ifdef"))
            }
            "ifcsdef" | "ifcsundef" | "@ifundefined" => {
                let command = self.spelled_argument()?;
                self.is_defined(&command).map(|is_defined| is_defined == (name == "ifcsdef"))
            }
            "equal" | "ifstrequal" | "ifdefstring" | "IfStrEq" => {
                let (left, right) = (self.certain_text()?, self.certain_text()?);
                left.zip(right).map(|(left, right)| left == right)
            }
            "isempty" | "ifstrempty" | "ifblank" | "ifdefempty" | "IfBlank" => self.is_blank(),
            "notblank" => not(self.is_blank()),
            "IfNoValue" => Some(self.input.argument().is_left_out()),
            "IfValue" | "IfBoolean" => Some(!self.input.argument().is_left_out()),
            "IfFileExists" => self.file_exists()?,
            "ifnumcomp" | "ifnumequal" | "ifnumgreater" | "ifnumless" => {
                let left = self.number_argument()?;
                let relation = match name {
                    "ifnumcomp" => relation(self.input.argument().word().chars().next()),
                    "ifnumequal" => Some(Ordering::Equal),
                    "ifnumless" => Some(Ordering::Less),
                    _ => Some(Ordering::Greater),
                };
                holds(left, relation, self.number_argument()?)
            }
            _ => {
                self.input.argument();
                None
            }
        })
    }

    /// Reads a whole stretch with `read`. What leaves some of it over is not understood.
    pub(super) fn within<T>(
        &mut self,
        cursor: Cursor,
        read: fn(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let outer = self.input.enter(cursor);
        let outcome = read(self);
        self.input.skip_blanks();
        let is_whole = self.input.peek().is_none();
        self.input.leave(outer);
        Ok(outcome?.filter(|_| is_whole))
    }

    /// The first argument of `\ifthenelse`, whose `\and` and `\or` apply from left to right.
    fn ifthen_test(&mut self) -> Result<Option<bool>> {
        let (mut truth, mut is_or) = (true, false);
        loop {
            let mut is_negated = false;
            while self.eat_command(&["not", "NOT"]).is_some() {
                is_negated = !is_negated;
            }
            let term = match self.eat_command(&["equal", "boolean", "isundefined", "isempty"]) {
                Some(name) => self.test(&name)?,
                None => self.comparison(false)?,
            };
            let Some(term) = term.map(|term| term != is_negated) else { return Ok(None) };
            truth = if is_or { truth || term } else { truth && term };
            match self.eat_command(&["and", "AND", "or", "OR"]) {
                Some(name) => is_or = name.eq_ignore_ascii_case("or"),
                None => return Ok(Some(truth)),
            }
        }
    }

    /// Takes the next command, if it has one of these names.
    pub(super) fn eat_command(&mut self, names: &[&str]) -> Option<String> {
        self.input.skip_blanks();
        let name = self.next_command().filter(|name| names.contains(&name.as_str()))?;
        self.input.top().name();
        Some(name)
    }

    pub(super) fn next_command(&mut self) -> Option<String> {
        (self.input.peek() == Some('\\')).then(|| self.input.top().clone().name())
    }

    /// Takes an argument, and gives the text that it expands to.
    fn certain_text(&mut self) -> Result<Option<String>> {
        let argument = self.input.argument();
        let letters = self.capture(argument)?;
        let is_certain = letters.iter().all(|letter| letter.doubt.is_none() && letter.c != '\\');
        Ok(is_certain.then(|| letters.iter().map(|letter| letter.c).collect()))
    }

    /// Takes an argument, and says whether it is blank. One that is only commands may be either.
    fn is_blank(&mut self) -> Option<bool> {
        let argument = self.input.argument();
        let outer = self.input.enter(argument);
        self.input.skip_blanks();
        let first = self.input.peek();
        let only =
            self.next_command().filter(|name| self.input.top().word().len() == name.len() + 1);
        self.input.leave(outer);
        match only.and_then(|name| self.definitions.get(&name)) {
            Some(binding) => match (&binding.meaning, &binding.certainty) {
                (Meaning::Macro(only), Certainty::Certain) if !only.body.is_empty() => Some(false),
                _ => None,
            },
            None => Some(first.is_none()),
        }
    }

    /// A name that the document does not define may still be LaTeX's, an engine's or a class's.
    pub(super) fn is_defined(&self, name: &str) -> Option<bool> {
        match self.definitions.get(name) {
            Some(binding) if !matches!(binding.certainty, Certainty::Certain) => None,
            Some(binding) => match &binding.meaning {
                Meaning::Alias(old) if &**old == "relax" => None,
                Meaning::Alias(old) => Some(!old.ends_with("undefined")),
                _ => Some(true),
            },
            None if name.ends_with("undefined") => Some(false),
            None => {
                let is_foreign = name.is_empty()
                    || builtin::is_known(name)
                    || (name.contains('@') && self.packages.is_reading())
                    || FOREIGN_NAMES.iter().any(|start| name.starts_with(start));
                (!is_foreign).then_some(false)
            }
        }
    }
}

/// etoolbox keeps toggles apart from the switches of `\newif`, which its booleans are.
fn switch_name(command: &str, name: &str) -> String {
    if command.contains("toggle") { format!("toggle {name}") } else { format!("if{name}") }
}
