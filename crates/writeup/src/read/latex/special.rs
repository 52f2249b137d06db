//! The built-in commands that are each one of a kind.

use retally_base::error::Result;

use super::Reader;
use super::builtin::{self, Builtin};
use super::cursor::Cursor;
use super::define::{counter_value, environment_start};
use super::macros::Meaning;
use crate::prose::{BlockKind, Script};
use crate::read::plain;

impl Reader<'_, '_> {
    pub(super) fn special(&mut self, name: &str, site: &Cursor) -> Result<()> {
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
                    || builtin::find(&built) != Some(Builtin::Special) && builtin::is_known(&built)
                {
                    self.deeper(site, |reader| reader.run(&built, site))?;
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
            "noalign" => {
                let between_rows = self.input.argument();
                let layout = ["skip", "rule", "space", "global", "kern", "break", "penalty"];
                if !layout.iter().any(|part| between_rows.names().any(|name| name.contains(part))) {
                    self.read_group(between_rows)?;
                }
            }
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
        if cursor.near().option().is_some_and(|option| option.rest().contains('=')) {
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
}
