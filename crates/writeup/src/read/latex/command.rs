//! What each command prints.

use retally_base::error::Result;

use super::Reader;
use super::builtin::{self, Builtin};
use super::cursor::Cursor;
use super::macros::Meaning;
use crate::prose::{BlockKind, STRUCK_OUT};
use crate::read::symbols;

/// Like the structural commands, these keep their meaning even if the document redefines them.
const FIXED: [&str; 9] = [
    "input",
    "include",
    "subfile",
    "footnote",
    "footnotetext",
    "thanks",
    "abstract",
    "multicolumn",
    "multirow",
];

impl Reader<'_, '_> {
    /// Reads the command that the input starts with.
    pub(super) fn command(&mut self) -> Result<()> {
        let mut name = self.input.top().clone().name();
        // In `\recall@5` the `@` is text. In a package's `\recall@old` it is part of the name.
        if let Some((short, _)) = name.split_once('@').filter(|_| !self.is_taken(&name)) {
            let is_text = self.definitions.get(short).is_some() || symbols::named(short).is_some();
            if is_text && !self.packages.is_reading() {
                name.truncate(short.len());
            }
        }
        let site = self.input.top().split_off(name.len() + 1);
        self.run(&name, &site)?;
        // `\global` also goes before assignments that are not definitions.
        self.definitions.next_is_global &=
            ["global", "long", "protected", "expandafter"].contains(&&*name);
        Ok(())
    }

    /// Whether the document has given a name a meaning.
    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.definitions.get(name).is_some() || self.switch_set_by(name).is_some()
    }

    /// Does what a command does. `site` is where its name stands.
    pub(super) fn run(&mut self, name: &str, site: &Cursor) -> Result<()> {
        let is_fixed = FIXED.contains(&name)
            || matches!(builtin::find(name), Some(Builtin::Structure | Builtin::Heading));
        if is_fixed {
            return self.run_builtin(name, site);
        } else if self.expand(name, site)? {
            return Ok(());
        }
        match self.definitions.get(name).map(|binding| binding.meaning.clone()) {
            Some(Meaning::Alias(old)) => self.run_builtin(&old, site),
            Some(Meaning::Switch(_)) => self.conditional(name, site, false),
            Some(Meaning::Opaque) => self.unknown(name, site),
            _ => self.run_builtin(name, site),
        }
    }

    fn run_builtin(&mut self, name: &str, site: &Cursor) -> Result<()> {
        let Some(kind) = builtin::find(name) else { return self.symbol_or_unknown(name, site) };
        match kind {
            Builtin::Arguments(letters) => self.arguments(letters, site)?,
            Builtin::Define(definer) => self.define(definer, name, site)?,
            Builtin::Counter => self.counter(name, site)?,
            Builtin::SetSwitch => self.set_switch(name)?,
            Builtin::Conditional => self.conditional(name, site, false)?,
            Builtin::Choice => self.choose(name, site)?,
            Builtin::Structure => self.structure(name, site)?,
            Builtin::Heading => self.set_apart(BlockKind::Heading, name.ends_with("title"))?,
            Builtin::Include => self.include(name, site)?,
            Builtin::Package => self.package_command(name, site)?,
            Builtin::Font => self.font(name, site)?,
            Builtin::Number => self.siunitx(name, site)?,
            Builtin::Table => self.table_command(name, site)?,
            Builtin::Subfloat => self.subfloat(name)?,
            Builtin::Reference => self.reference(name)?,
            Builtin::Link => self.link(name)?,
            Builtin::Special => self.special(name, site)?,
            Builtin::Footnote => {
                self.input.skip_options();
                let text = self.input.argument();
                self.defer(text);
            }
            Builtin::Accent(accent) => {
                let letter = self.input.argument();
                // Over nothing, as in `\~{}5`, an accent is a character of its own.
                let mark = if letter.is_empty() { name.to_string() } else { accent.to_string() };
                self.read(letter)?;
                self.put(&mark, site);
            }
            Builtin::Fraction => {
                if self.output.last.is_some_and(|c| c.is_ascii_digit()) {
                    self.put(" ", site);
                }
                self.arguments("p", site)?;
                self.put("/", &site.end());
                self.arguments("p", site)?;
            }
            Builtin::Glue if name.ends_with("rule") => {
                while [" width", " height", " depth"].iter().any(|key| self.input.eat(key)) {
                    self.input.skip_length();
                }
            }
            Builtin::Register if !self.input.is_at_length() => {}
            Builtin::Glue | Builtin::Register => self.input.skip_length(),
            Builtin::Struck => {
                let mut text = self.input.argument();
                text.doubt = Some(STRUCK_OUT.into());
                self.read_group(text)?;
            }
            Builtin::Computed => {
                let mut formula = match name {
                    "numexpr" => self.input.delimited("", r"\relax").unwrap_or(site.end()),
                    _ => self.input.argument(),
                };
                formula.doubt =
                    Some(format!("is part of a \\{name} that only TeX can work out").into());
                if name == "pgfmathparse" {
                    let result = self.macro_of(Some(Vec::new()), formula, site);
                    self.assign("pgfmathresult", result, None);
                } else {
                    self.read_group(formula)?;
                }
            }
        }
        Ok(())
    }

    /// Takes the arguments that `letters` describe, as in the table of built-in commands.
    pub(super) fn arguments(&mut self, letters: &str, site: &Cursor) -> Result<()> {
        for (index, letter) in letters.char_indices() {
            match letter {
                's' => _ = self.input.eat("*"),
                'o' if letters[index..].contains(['m', 'p', 't']) => self.input.skip_options(),
                'o' => while self.input.option().is_some() {},
                'l' => self.input.skip_length_option(),
                'r' => _ = self.input.delimited("(", ")"),
                'm' => _ = self.input.argument(),
                'w' => self.wide_gap(site),
                '_' => self.input.skip_spaces(),
                _ => {
                    let argument = self.input.argument();
                    self.in_group(|reader| {
                        reader.style.is_math &= letter != 't';
                        reader.read(argument)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn structure(&mut self, name: &str, site: &Cursor) -> Result<()> {
        match name {
            "else" | "or" => self.next_branch(site)?,
            "fi" => _ = self.conditionals.pop(),
            "endinput" => self.end_file(true),
            _ if self.packages.is_reading() || self.output.is_captured() => {}
            "documentclass" => {
                self.scribe.muted = true;
                self.package_command(name, site)?;
            }
            "begin" => self.begin(site)?,
            "end" => self.end(site)?,
            "\\" | "tabularnewline" => self.line_end(name, site)?,
            "newline" => self.wide_gap(site),
            "linebreak" => self.arguments("ow", site)?,
            "(" | ")" => self.set_math(name == "("),
            "[" | "]" => {
                self.put(" ", site);
                self.set_math(name == "[");
            }
            "par" => self.block(BlockKind::Paragraph),
            "item" => self.block(BlockKind::Item),
            "label" => self.label()?,
            _ => {
                self.arguments(if name == "captionof" { "sm" } else { "s" }, site)?;
                self.input.skip_options();
                let text = self.input.argument();
                self.caption(text)?;
            }
        }
        Ok(())
    }

    /// Reads an argument as a block of its own. Front matter is printed even from the preamble.
    pub(super) fn set_apart(&mut self, kind: BlockKind, is_front_matter: bool) -> Result<()> {
        self.input.eat("*");
        self.input.skip_options();
        let text = self.input.argument();
        let was_muted = self.scribe.muted;
        self.scribe.muted &= !is_front_matter || self.packages.is_reading();
        self.block(kind);
        self.read_group(text)?;
        self.block(BlockKind::Paragraph);
        self.scribe.muted = was_muted;
        Ok(())
    }

    /// The key stands in for a number that only typesetting gives.
    fn reference(&mut self, name: &str) -> Result<()> {
        self.input.eat("*");
        let notes: Vec<_> = std::iter::from_fn(|| self.input.leading_option()).collect();
        // A note is mostly a page or a section, but may state a result.
        for note in notes.into_iter().filter(|note| note.rest().contains(['%', '='])) {
            if name != "bibitem" {
                self.read_group(note.clone())?;
                self.put(" ", &note.end());
            }
        }
        let (key, start) = (self.input.argument(), self.scribe.position());
        self.put(&format!("[{}]", key.rest().replace(' ', "")), &key);
        self.scribe.set_aside(start);
        Ok(())
    }

    fn link(&mut self, name: &str) -> Result<()> {
        if name != "hyperref" {
            self.input.skip_options();
            self.input.argument();
        }
        self.input.skip_options();
        let (text, start) = (self.input.argument(), self.scribe.position());
        self.read_group(text)?;
        self.scribe.end_link(start, name != "href");
        Ok(())
    }

    fn symbol_or_unknown(&mut self, name: &str, site: &Cursor) -> Result<()> {
        if let Some((switch, is_on)) = self.switch_set_by(name) {
            self.assign(&switch, Meaning::Switch(is_on), None);
        } else if let Some(printed) = symbols::named(name) {
            // TeX drops the space after a name, so `\textminus 1` is a negative figure.
            let cursor = self.input.current_mut();
            let has_space = cursor.at() == site.span().end
                && !printed.starts_with(char::is_alphabetic)
                && cursor.eat(" ");
            self.put(printed, &site.part(site.at()..site.span().end + usize::from(has_space)));
        } else if let Some((printed, _)) = symbols::escape(&format!("\\{name}")) {
            self.put(if name.starts_with(['\n', '\r']) { " " } else { printed }, site);
        } else if self.is_conditional(name) {
            self.conditional(name, site, false)?;
        } else {
            self.unknown(name, site)?;
        }
        Ok(())
    }
}
