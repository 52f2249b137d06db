//! The commands that define others.

use std::sync::Arc;

use retally_base::error::Result;

use super::Reader;
use super::builtin::{self, Definer};
use super::cursor::{Cursor, Doubt};
use super::macros::{Certainty, Macro, Meaning, Parameter};

impl Reader<'_, '_> {
    /// Reads what follows `command`, which is a definer of the given kind.
    pub(super) fn define(&mut self, definer: Definer, command: &str, site: &Cursor) -> Result<()> {
        let is_global = std::mem::take(&mut self.definitions.next_is_global)
            || ["gdef", "xdef", "csgdef", "csxdef"].contains(&command);
        self.input.eat("*");
        while self.input.option().is_some() {}
        let name = match definer {
            Definer::DefByName => self.spelled_argument()?,
            Definer::Environment | Definer::DocumentEnvironment | Definer::Environ => {
                return self.define_environment(definer, site);
            }
            Definer::ColumnType => column_type(&self.spelled_argument()?),
            _ => self.defined_name()?,
        };
        let mut doubt = None;
        let meaning = match definer {
            Definer::Let => {
                self.input.top().skip_while(|c| c == '=' || c == ' ');
                let old = self.defined_name()?;
                self.copy_of(&old, &mut doubt)
            }
            Definer::Switch => Meaning::Switch(false),
            Definer::Register => Meaning::Opaque,
            Definer::Undefine => Meaning::Alias("undefined".into()),
            Definer::Patch => {
                while self.input.group().is_some() {}
                let why = format!("is printed by \\{name}, which \\{command} changes");
                self.definitions.contest(&name, &why.into());
                return Ok(());
            }
            _ => {
                let parameters = match definer {
                    Definer::Def | Definer::DefByName => self.def_parameters(),
                    Definer::DocumentCommand => document_parameters(self.input.argument()),
                    _ => self.newcommand_parameters(),
                };
                let body = self.input.argument();
                let is_expanded_now = command.ends_with("edef") || command.ends_with("xdef");
                let mut macros = body.names().filter(|name| self.definitions.get(name).is_some());
                match macros.next().filter(|_| is_expanded_now) {
                    Some(only)
                        if body.rest().trim().len() == only.len() + 1 && self.is_text(&only) =>
                    {
                        self.copy_of(&only, &mut doubt)
                    }
                    inner => {
                        doubt = (inner.is_some() || definer == Definer::Computed).then(|| {
                            format!("is part of \\{name}, whose \\{command} only TeX can work out")
                                .into()
                        });
                        self.macro_of(parameters, body, site)
                    }
                }
            }
        };
        let only_if_new = command.to_lowercase().starts_with("provide");
        if self.may_define(&name, &meaning, only_if_new, site) {
            self.definitions.next_is_global = is_global;
            self.assign(&name, meaning, doubt);
        }
        Ok(())
    }

    /// Gives a name a meaning, which is in doubt if TeX may have kept another.
    pub(super) fn assign(&mut self, name: &str, mut meaning: Meaning, doubt: Option<Doubt>) {
        let certainty = match (doubt, self.undecided(), self.definitions.get(name)) {
            (Some(why), ..) => Certainty::Contested(why),
            (None, None, _) => Certainty::Certain,
            (None, Some(why), None) => Certainty::Tentative(why.clone()),
            (None, Some(_), Some(old)) if old.meaning.equals(&meaning) => old.certainty.clone(),
            (None, Some(why), Some(old)) => {
                // Of the two, one that prints something leaves nothing unseen.
                if matches!(&meaning, Meaning::Macro(new) if new.body.is_empty()) {
                    meaning = old.meaning.clone();
                }
                Certainty::Contested(why.clone())
            }
        };
        self.definitions.bind(name, meaning, certainty);
    }

    /// A package that defines `\cite` or `\toprule` is only providing what is already understood.
    fn may_define(&mut self, name: &str, new: &Meaning, only_if_new: bool, site: &Cursor) -> bool {
        if let Some(old) = self.definitions.get(name).filter(|_| only_if_new) {
            if let Certainty::Tentative(why) = old.certainty.clone() {
                self.definitions.contest(name, &why);
            }
            return false;
        }
        let is_figure = matches!(new, Meaning::Macro(new)
            if new.parameters.is_empty() && new.body.has_digit() && new.body.names().all(|name| builtin::is_harmless(&name)));
        let provides = only_if_new || self.is_package(site);
        !name.is_empty() && (!provides || is_figure || !builtin::is_known(name))
    }

    fn is_text(&self, name: &str) -> bool {
        self.definitions.get(name).is_some_and(|binding| {
            matches!(&binding.meaning, Meaning::Macro(old) if old.body.names().next().is_none())
        })
    }

    fn copy_of(&self, old: &str, doubt: &mut Option<Doubt>) -> Meaning {
        match (old, self.definitions.get(old)) {
            ("iftrue" | "iffalse", _) => Meaning::Switch(old == "iftrue"),
            (_, Some(binding)) => {
                if let Certainty::Contested(why) = &binding.certainty {
                    *doubt = Some(why.clone());
                }
                binding.meaning.clone()
            }
            ("", None) => Meaning::Opaque,
            (_, None) => Meaning::Alias(old.into()),
        }
    }

    pub(super) fn macro_of(
        &self,
        parameters: Option<Vec<Parameter>>,
        body: Cursor,
        site: &Cursor,
    ) -> Meaning {
        let is_from_package = self.is_package(site);
        parameters.map_or(Meaning::Opaque, |parameters| {
            Meaning::Macro(Arc::new(Macro { parameters, body, is_from_package }))
        })
    }

    /// Takes `\name`, `{\name}` or `\csname name\endcsname`. Anything else has an empty name.
    pub(super) fn defined_name(&mut self) -> Result<String> {
        let mut token = self.input.argument();
        while token.rest() == r"\expandafter" {
            token = self.input.argument();
        }
        if token.rest() == r"\csname" {
            return self.csname();
        }
        token.skip_blanks();
        while let Some(Some(argument)) = token.parameter() {
            token = argument;
        }
        Ok(if token.rest().starts_with('\\') { token.name() } else { String::new() })
    }

    /// Takes what follows `\csname`.
    pub(super) fn csname(&mut self) -> Result<String> {
        let name = self.input.current_mut().take_until(r"\endcsname");
        self.spell(name)
    }

    /// Takes the `[2][default]` of `\newcommand`.
    fn newcommand_parameters(&mut self) -> Option<Vec<Parameter>> {
        let count = self.input.leading_option().map_or(Ok(0), |count| count.word().parse());
        let default = self.input.leading_option();
        let mut parameters = vec![Parameter::Required; count.ok().filter(|&count| count <= 9)?];
        if let (Some(first), Some(_)) = (parameters.first_mut(), &default) {
            *first = Parameter::Optional("[".into(), "]".into(), default);
        }
        Some(parameters)
    }

    /// Takes the `#1#2` or `(#1/#2)` of `\def`.
    fn def_parameters(&mut self) -> Option<Vec<Parameter>> {
        self.input.skip_blanks();
        let top = self.input.top();
        let pattern = top.skip_while(|c| c != '{');
        let pattern = top.source()[pattern].split('%').next().unwrap_or_default();
        let mut parts = pattern.split('#');
        let literal = parts.next().filter(|text| !text.is_empty());
        let mut parameters = Vec::from_iter(literal.map(|text| Parameter::Literal(text.into())));
        for part in parts.filter(|part| !part.is_empty()) {
            parameters.push(match part.strip_prefix(|c: char| c.is_ascii_digit())?.trim() {
                "" => Parameter::Required,
                delimiter => Parameter::Until(delimiter.into()),
            });
        }
        (parameters.len() <= 10).then_some(parameters)
    }

    fn define_environment(&mut self, definer: Definer, site: &Cursor) -> Result<()> {
        let name = self.spelled_argument()?;
        let (parameters, holds_content) = if definer == Definer::DocumentEnvironment {
            let letters = self.input.argument();
            (document_parameters(letters.clone()), letters.word().ends_with('b'))
        } else {
            (self.newcommand_parameters(), definer == Definer::Environ)
        };
        let begin = self.input.argument();
        let end = if definer == Definer::Environ { begin.end() } else { self.input.argument() };
        let prints_content = begin.rest().contains('#') || begin.rest().contains(r"\BODY");
        let meaning = match begin.names().any(|name| name == "comment") {
            true => Meaning::Hidden,
            false if holds_content && !prints_content => Meaning::Hidden,
            false if holds_content => Meaning::Opaque,
            false => self.macro_of(parameters, begin, site),
        };
        self.assign(&environment_start(&name), meaning, None);
        let end = self.macro_of(Some(Vec::new()), end, site);
        self.assign(&environment_end(&name), end, None);
        Ok(())
    }

    /// `\newcounter`, `\setcounter` and the commands that step a counter. Only a value that is
    /// set outright is kept, as the macros that print it.
    pub(super) fn counter(&mut self, command: &str, site: &Cursor) -> Result<()> {
        let name = self.spelled_argument()?;
        let value = matches!(command, "setcounter" | "addtocounter").then(|| self.input.argument());
        let known = self.definitions.latest(&counter_value(&name)).is_some();
        if command == "newcounter" {
            self.input.option();
        } else if !known {
            return Ok(());
        }
        let is_set = |value: &Cursor| command == "setcounter" && value.names().next().is_none();
        let meaning = value
            .filter(is_set)
            .map_or(Meaning::Opaque, |value| self.macro_of(Some(Vec::new()), value, site));
        for name in [counter_value(&name), format!("the{name}")] {
            self.definitions.next_is_global = true;
            self.assign(&name, meaning.clone(), None);
        }
        Ok(())
    }
}

/// Reads the letters of `\NewDocumentCommand`, such as `s O{1} m`. `None` for the rare ones.
fn document_parameters(mut letters: Cursor) -> Option<Vec<Parameter>> {
    let mut parameters = Vec::new();
    loop {
        let letter = letters.argument();
        let mut next = || letters.argument().rest().to_string();
        let (open, close) = match letter.rest() {
            "o" | "O" => ("[".into(), "]".into()),
            "d" | "D" | "r" | "R" => (next(), next()),
            other => {
                match other {
                    "" => return Some(parameters),
                    "+" | "!" => {}
                    "m" => parameters.push(Parameter::Required),
                    "s" => parameters.push(Parameter::Flag("*".into())),
                    "t" => parameters.push(Parameter::Flag(next())),
                    _ => return None,
                }
                continue;
            }
        };
        let default = letter.rest().starts_with(char::is_uppercase).then(|| letters.argument());
        parameters.push(Parameter::Optional(open, close, default));
    }
}

// These things are kept among the macros, under names that no command can have.

pub fn environment_start(name: &str) -> String {
    format!("begin {name}")
}

pub fn environment_end(name: &str) -> String {
    format!("end {name}")
}

pub fn column_type(letter: &str) -> String {
    format!("column {letter}")
}

pub fn counter_value(name: &str) -> String {
    format!("counter {name}")
}
