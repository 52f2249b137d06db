//! What each command prints.

use retally_base::error::Result;

use super::Reader;
use super::builtin::{self, Builtin};
use super::cursor::Cursor;
use super::define::{counter_value, environment_start};
use super::macros::Meaning;
use crate::prose::{BlockKind, HOLE, STRUCK_OUT, Script};
use crate::read::{plain, symbols};

impl Reader<'_, '_> {
    /// Reads the command that the input starts with.
    pub(super) fn command(&mut self) -> Result<()> {
        let mut name = self.input.top().clone().name();
        // In `\recall@5` the `@` is text. In a package's `\recall@old` it is part of the name.
        if let Some((short, _)) = name.split_once('@').filter(|_| !self.is_taken(&name)) {
            let is_text = self.definitions.get(short).is_some() || symbols::named(short).is_some();
            if is_text && !self.inclusion.is_in_package() {
                name.truncate(short.len());
            }
        }
        let site = self.input.top().split_off(name.len() + 1);
        self.run(&name, &site)
    }

    fn is_taken(&self, name: &str) -> bool {
        self.definitions.get(name).is_some() || self.switch_set_by(name).is_some()
    }

    /// Does what a command does. `site` is where its name stands.
    fn run(&mut self, name: &str, site: &Cursor) -> Result<()> {
        let is_fixed =
            matches!(
                builtin::find(name),
                Some(Builtin::Structure | Builtin::Heading | Builtin::Table)
            ) || ["input", "include", "subfile", "footnote", "footnotetext", "thanks", "abstract"]
                .contains(&name);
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
            Builtin::Other => self.other(name, site)?,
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
                    "numexpr" => self.input.current_mut().until(r"\relax").unwrap_or(site.end()),
                    _ => self.input.argument(),
                };
                formula.doubt =
                    Some(format!("is part of a \\{name} that only TeX can work out").into());
                self.read_group(formula)?;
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
            _ if self.inclusion.is_in_package() || self.output.is_captured() => {}
            "documentclass" => {
                self.scribe.muted = true;
                self.package_command(name, site)?;
            }
            "begin" => self.begin(site)?,
            "end" => self.end(site)?,
            "\\" | "tabularnewline" => self.line_end(name, site)?,
            "newline" | "linebreak" => self.arguments("ow", site)?,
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
    fn set_apart(&mut self, kind: BlockKind, is_front_matter: bool) -> Result<()> {
        self.input.eat("*");
        self.input.skip_options();
        let text = self.input.argument();
        let was_muted = self.scribe.muted;
        self.scribe.muted &= !is_front_matter || self.inclusion.is_in_package();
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

    fn other(&mut self, name: &str, site: &Cursor) -> Result<()> {
        match name {
            "begingroup" | "bgroup" => self.open_group(),
            "endgroup" | "egroup" => self.close_group(),
            "global" => self.definitions.next_is_global = true,
            "unless" => {
                let test = self.defined_name()?;
                self.conditional(&test, site, true)?;
            }
            "csname" | "csuse" | "@nameuse" | "arabic" | "value" => {
                let built = match name {
                    "csname" => self.csname()?,
                    "arabic" | "value" => counter_value(&self.spelled_argument()?),
                    _ => self.spelled_argument()?,
                };
                // A name that means nothing prints nothing.
                if self.is_taken(&built)
                    || builtin::find(&built) != Some(Builtin::Other) && builtin::is_known(&built)
                {
                    self.run(&built, site)?;
                }
            }
            "@ifstar" | "@ifnextchar" => {
                let wanted = if name == "@ifstar" { None } else { Some(self.input.argument()) };
                let (yes, no) = (self.input.argument(), self.input.argument());
                let is_next = match wanted {
                    Some(wanted) => self.input.top().rest().trim_start().starts_with(wanted.rest()),
                    None => self.input.eat("*"),
                };
                self.input.push(if is_next { yes } else { no });
            }
            "excludecomment" | "includecomment" => {
                let environment = environment_start(&self.spelled_argument()?);
                let meaning =
                    if name == "excludecomment" { Meaning::Hidden } else { Meaning::Opaque };
                self.assign(&environment, meaning, None);
            }
            "xspace" => self.forget_last(),
            "ensuremath" => {
                let formula = self.input.argument();
                self.in_group(|reader| {
                    reader.set_math(true);
                    reader.read(formula)
                })?;
            }
            "textsuperscript" | "tnote" => self.scripted(Script::Raised)?,
            "textsubscript" => self.scripted(Script::Lowered)?,
            "sqrt" => self.put("√", site),
            "iff" => self.put("⇔", site),
            "," => {
                // A thin space does not part a sign from its figure.
                let symbol = self.output.unknown_symbol.take();
                if !self.output.after_sign {
                    self.put(" ", site);
                }
                self.output.unknown_symbol = symbol;
            }
            "verb" | "lstinline" => self.inline_code(),
            "char" | "symbol" | "mathchar" | "ding" => self.character_by_code(name, site),
            "jobname" | "currfiledir" => self.put(&self.file_name(name == "jobname", site), site),
            "abstract" => {
                while self.input.peek() == Some('{') {
                    self.set_apart(BlockKind::Paragraph, true)?;
                }
            }
            "twocolumn" => {
                if let Some(banner) = self.input.option() {
                    self.read_group(banner)?;
                }
            }
            // `\-` marks where a word may be broken, and `\!` is a negative space.
            _ => {}
        }
        Ok(())
    }

    fn inline_code(&mut self) {
        self.input.eat("*");
        let cursor = self.input.current_mut();
        if cursor.clone().option().is_some_and(|option| option.rest().contains('=')) {
            cursor.option();
        }
        let code = match cursor.rest().chars().next() {
            Some('{') | None => cursor.argument(),
            Some(fence) => {
                let fence = cursor.split_off(fence.len_utf8());
                cursor.take_until(fence.rest())
            }
        };
        self.scribe.file = code.file;
        plain::inline(self.scribe, code.source(), code.span());
    }

    /// `\char45`, `\symbol{"2212}`. Codes outside ASCII's and Unicode's depend on the font.
    fn character_by_code(&mut self, name: &str, site: &Cursor) {
        let code = if name.ends_with("char") {
            let top = self.input.top();
            top.skip_while(|c| c == ' ');
            let start = top.at();
            let is_hex = top.eat("\"");
            if !is_hex && top.eat("`") {
                top.argument();
            } else {
                top.skip_while(|c| c.is_ascii_digit() || (is_hex && ('A'..='F').contains(&c)));
            }
            let code = top.part(start..top.at());
            top.eat(" ");
            code
        } else {
            self.input.argument()
        };
        let number = match code.rest().split_at_checked(1) {
            Some(("\"", digits)) => u32::from_str_radix(digits, 16).ok(),
            Some(("`", typed)) => typed.chars().next_back().map(u32::from),
            _ => code.word().parse().ok(),
        };
        let printed = match (name, number) {
            ("ding", Some(51 | 52)) => Some('✓'),
            ("ding", Some(53..=56)) => Some('✗'),
            ("ding", _) => Some('•'),
            ("mathchar", Some(0x2D)) => Some('-'),
            ("char" | "symbol", Some(code @ (32..=122 | 256..))) => char::from_u32(code),
            _ => None,
        };
        self.put(&printed.unwrap_or(char::REPLACEMENT_CHARACTER).to_string(), site);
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

    /// An unknown command prints its arguments, or else its name.
    fn unknown(&mut self, name: &str, site: &Cursor) -> Result<()> {
        let mut ahead = self.input.top().clone();
        ahead.eat("*");
        // Options are short, and looking no further keeps an unclosed bracket cheap.
        let near = &ahead.rest()[..ahead.rest().floor_char_boundary(400)];
        let mut arguments = Vec::new();
        if near.starts_with('[') && near.contains("]{") {
            let options: Vec<_> = std::iter::from_fn(|| ahead.option()).collect();
            arguments.extend(options.into_iter().filter(is_prose));
        }
        ahead.skip_while(|c| c == ' ');
        if !ahead.rest().starts_with('{') || ahead.rest().starts_with("{}") {
            self.unknown_symbol(name, site);
            return Ok(());
        }
        *self.input.top() = ahead;
        let is_font = name.starts_with("text") || name.starts_with("math");
        let is_test = name.starts_with("If") || name.trim_start_matches('@').starts_with("if");
        arguments.push(self.input.argument());
        while !is_font
            && self.input.peek() == Some('{')
            && !self.input.top().rest().starts_with("{,}")
        {
            arguments.push(self.input.argument());
        }
        if self.scribe.muted && name.to_lowercase().ends_with("abstract") {
            self.scribe.muted = self.inclusion.is_in_package();
            self.block(BlockKind::Paragraph);
            arguments.into_iter().try_for_each(|text| self.read_group(text))?;
            self.block(BlockKind::Paragraph);
            self.scribe.muted = true;
            return Ok(());
        } else if is_test || (self.scribe.muted && !self.output.is_captured()) {
            // What such a command's arguments define may never take effect.
            arguments.extend(std::iter::from_fn(|| self.input.group().filter(|_| is_test)));
            return self.read_undecided(name, site, arguments);
        } else if ["neg", "minus"].iter().any(|sign| name.to_lowercase().contains(sign)) {
            self.suspect_sign(name);
        }
        for (index, argument) in arguments.into_iter().enumerate() {
            if index > 0 {
                self.wide_gap(site);
            }
            self.read_argument(argument)?;
        }
        Ok(())
    }

    fn unknown_symbol(&mut self, name: &str, site: &Cursor) {
        let next = self.input.top().rest().trim_start_matches([' ', '$', '{', '}']);
        let next = next.strip_prefix('.').unwrap_or(next);
        // Without the name in between, a quote finds the figure and can say what is wrong.
        if self.output.is_captured() || !next.starts_with(|c: char| c.is_ascii_digit() || c == HOLE)
        {
            self.put(&format!("\\{name} "), site);
        }
        self.input.skip_spaces();
        self.suspect_sign(name);
    }

    fn suspect_sign(&mut self, name: &str) {
        let why = format!(
            "follows \\{name}, an unknown command that may print a sign: say what it prints with \
             \\providecommand{{\\{name}}}{{…}} in the preamble"
        );
        self.output.unknown_symbol = Some(why.into());
    }
}

/// Whether an option is words or a result, as a caption is, and not settings.
fn is_prose(option: &Cursor) -> bool {
    let text = option.rest().trim();
    text.contains(r"\%") || text.contains('$') || (text.contains(' ') && !text.contains(['=', ',']))
}
