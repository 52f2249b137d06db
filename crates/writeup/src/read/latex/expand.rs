//! Replaces the use of a macro with its body.

use std::sync::Arc;

use retally_base::error::Result;
use retally_base::limits::NESTING;

use super::Reader;
use super::builtin;
use super::cursor::{Call, Cursor, Doubt};
use super::macros::{Certainty, Macro, Meaning, Parameter};

/// Commands of which a package's macro builds boxes and rules. Their lengths are not figures.
const LAYOUT: [&str; 11] = [
    "vbox",
    "vtop",
    "setbox",
    "hrule",
    "vrule",
    "advance",
    "catcode",
    "futurelet",
    "halign",
    "write",
    "penalty",
];

impl Reader<'_, '_> {
    /// Has a macro's body read next, and says whether `name` is a macro that can be followed.
    pub(super) fn expand(&mut self, name: &str, site: &Cursor) -> Result<bool> {
        let Some(body) = self.called(name, site)? else { return Ok(false) };
        self.input.push(body);
        Ok(true)
    }

    /// Takes a macro's arguments, and gives its body with them. `None` if `name` is no macro that
    /// can be followed, or would be calling itself.
    pub(super) fn called(&mut self, name: &str, site: &Cursor) -> Result<Option<Cursor>> {
        let Some(binding) = self.definitions.latest(name) else { return Ok(None) };
        let Meaning::Macro(definition) = binding.meaning.clone() else { return Ok(None) };
        let doubt = match &binding.certainty {
            Certainty::Expired if builtin::is_known(name) => return Ok(None),
            Certainty::Contested(why) => Some(why.clone()),
            _ => site.doubt.clone(),
        };
        let mut callers =
            std::iter::successors(site.call.as_deref(), |call| call.site.call.as_deref());
        if callers.any(|call| call.name == name) {
            return Ok(None);
        } else if definition.is_from_package && !self.can_follow(&definition) {
            self.contest_effects(name, &definition.body);
            return Ok(None);
        }
        let arguments: Vec<_> =
            definition.parameters.iter().filter_map(|parameter| self.take(parameter)).collect();
        let referred = arguments.iter().flatten().chain([site, &definition.body]);
        let depth = referred.filter_map(|cursor| Some(cursor.call.as_ref()?.depth)).max();
        let depth = depth.unwrap_or(0) + 1;
        if depth > NESTING {
            return Err(self.too_deep(site));
        }
        let mut body = definition.body.clone();
        let (name, site) = (name.to_string(), site.clone());
        body.call = Some(Arc::new(Call { name, site, body: body.clone(), arguments, depth }));
        body.doubt = doubt.or(body.doubt);
        // A rule such as `\thickhline` hides a brace from TeX in this way, and prints no text.
        if body.rest().trim_start_matches(['%', ' ', '\n', '\r']).starts_with(r"\noalign")
            && body.near().rest().contains("=`}")
        {
            body = body.end();
        }
        Ok(Some(body))
    }

    /// `None` for what is no argument, and `Some(None)` for an argument that is left out.
    fn take(&mut self, parameter: &Parameter) -> Option<Option<Cursor>> {
        let input = &mut self.input;
        Some(match parameter {
            Parameter::Required => Some(input.argument()),
            Parameter::Optional(open, close, default) => {
                input.delimited(open, close).or_else(|| default.clone())
            }
            Parameter::Flag(flag) => input.eat(flag).then(|| input.current().end()),
            Parameter::Until(delimiter) => input.delimited("", delimiter),
            Parameter::Literal(text) => {
                input.skip_spaces();
                input.eat(text.trim());
                return None;
            }
        })
    }

    /// A package's macro that uses TeX's internals would print their debris, or put its arguments
    /// away for a title page. It is better taken as an unknown command, which prints them.
    fn can_follow(&mut self, definition: &Macro) -> bool {
        self.input.bytes += definition.body.rest().len();
        // What a class takes and does not print at once, it prints later, as on its title page.
        let source = self.files.as_ref().map(|files| &files.sources[definition.body.file]);
        let keeps_arguments = source.is_some_and(|source| source.path.ends_with(".cls"))
            && !definition.parameters.is_empty()
            && (!definition.body.rest().contains('#')
                || definition.body.names().any(|name| builtin::defines(&name)));
        let mut is_being_defined = false;
        let can_follow = |name: String| {
            let is_internal = name.contains('@') && name != "@" && !builtin::is_known(&name);
            let is_stored = std::mem::replace(&mut is_being_defined, builtin::defines(&name));
            match is_internal {
                true if is_stored => definition.parameters.is_empty(),
                true => self.definitions.get(&name).is_some(),
                false => !LAYOUT.contains(&name.as_str()),
            }
        };
        !keeps_arguments
            && !definition.body.rest().contains(r"\hbox to")
            && definition.body.names().all(can_follow)
    }

    /// Puts in doubt what a body that is not read may do: set switches and macros, or print a sign.
    fn contest_effects(&mut self, name: &str, body: &Cursor) {
        if ["$-", "{-}", "{--}", "-#", r"\textminus"].iter().any(|sign| body.rest().contains(sign))
        {
            self.suspect_sign(name);
        }
        let why: Doubt = format!("depends on \\{name}, which only TeX can follow").into();
        let mut is_being_defined = false;
        for name in body.names() {
            if is_being_defined {
                self.definitions.contest(&name, &why);
            } else if let Some((switch, _)) = self.switch_set_by(&name) {
                self.definitions.contest(&switch, &why);
            }
            is_being_defined = builtin::defines(&name);
        }
    }
}
