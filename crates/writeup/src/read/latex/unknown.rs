//! Commands that neither the document nor this reader defines.

use retally_base::error::Result;

use super::Reader;
use super::builtin::Definer;
use super::cursor::Cursor;
use crate::prose::{BlockKind, HOLE};

impl Reader<'_, '_> {
    /// An unknown command prints its arguments, or else its name.
    pub(super) fn unknown(&mut self, name: &str, site: &Cursor) -> Result<()> {
        if self.may_redefine(name, site)? {
            return Ok(());
        }
        let mut ahead = self.input.top().clone();
        ahead.eat("*");
        let mut near = ahead.near();
        let options: Vec<_> = std::iter::from_fn(|| near.option()).collect();
        let mut arguments = Vec::new();
        if ahead.rest().starts_with('[') && near.rest().starts_with('{') {
            ahead.take(near.at() - ahead.at());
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
            self.scribe.muted = self.packages.is_reading();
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

    /// Follows expl3's plain definitions, and puts in doubt a macro that another unknown command,
    /// such as `\FPset\total{5}`, seems to define. Returns whether the command has been read.
    fn may_redefine(&mut self, name: &str, site: &Cursor) -> Result<bool> {
        let mut ahead = self.input.top().clone();
        let suffix = ahead.skip_while(|c| c.is_ascii_alphabetic() || c == '_' || c == ':');
        let name = format!("{name}{}", &ahead.source()[suffix]);
        let verbs = ["def", "new", "let", "set", "get", "const", "command", "FP"];
        if !verbs.iter().any(|verb| name.contains(verb) || name.to_lowercase().contains(verb)) {
            return Ok(false);
        }
        let mut target = ahead.clone();
        target.skip_blanks();
        target.eat("{");
        let defined = if target.rest().starts_with('\\') { target.name() } else { String::new() };
        let is_expl3 = name.starts_with("cs_") && name.ends_with(":Npn")
            || name.starts_with("tl_") && name.ends_with(":Nn");
        if is_expl3 && !target.rest().starts_with(['_', ':']) {
            *self.input.top() = ahead;
            self.define(Definer::Def, if name.contains("_set") { "def" } else { "gdef" }, site)?;
            return Ok(true);
        }
        if target
            .rest()
            .strip_prefix('}')
            .unwrap_or(target.rest())
            .trim_start()
            .starts_with(['{', '['])
        {
            let why = format!("is printed by \\{defined}, which \\{name} may have changed");
            self.definitions.contest(&defined, &why.into());
        }
        Ok(false)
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

    /// Puts in doubt a figure that comes next with nothing in between.
    pub(super) fn suspect_sign(&mut self, name: &str) {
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
    text.contains(r"\%") || text.contains('$') || (text.contains(' ') && !text.contains('='))
}
