//! The document's own commands, and what each means at the place that is being read.
//!
//! A name that is redefined in a way that is not followed becomes unknown. Its old figure would
//! be confirmed while the page prints another.

use std::collections::HashMap;
use std::sync::Arc;

use super::Reader;
use super::cursor::{Call, Cursor};
use retally_base::error::Result;

/// Shared, since every quote and footnote is read with them.
#[derive(Clone, Debug, Default)]
pub struct Macros(Arc<HashMap<Arc<str>, Binding>>);

#[derive(Clone, Debug)]
struct Binding {
    meaning: Meaning,
    is_global: bool,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Macro(Macro),
    /// A conditional such as `\ifdraft`, and whether it is on.
    Switch(bool),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Macro {
    parameters: usize,
    /// What the first argument is when it is optional and left out.
    default: Option<Cursor>,
    body: Cursor,
}

/// The open groups and environments.
#[derive(Default)]
pub struct Groups {
    depth: usize,
    /// What each redefinition inside them replaced, and how deep it stands.
    replaced: Vec<(usize, Arc<str>, Binding)>,
}

impl Macros {
    fn meaning(&self, name: &str) -> &Meaning {
        match name {
            "iftrue" => &Meaning::Switch(true),
            "iffalse" => &Meaning::Switch(false),
            _ => self.0.get(name).map_or(&Meaning::Unknown, |binding| &binding.meaning),
        }
    }

    fn command(&self, name: &str) -> Option<&Macro> {
        if let Meaning::Macro(command) = self.meaning(name) { Some(command) } else { None }
    }

    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        if let Meaning::Switch(is_on) = self.meaning(name) { Some(*is_on) } else { None }
    }
}

impl Reader<'_> {
    /// Reads a definition, if `definer` starts one. `before` is the source that leads up to it.
    pub(super) fn define(&mut self, definer: &str, before: &str, cursor: &mut Cursor) -> bool {
        let read: fn(&Macros, &mut Cursor) -> Meaning = match definer {
            "newcommand" | "renewcommand" | "providecommand" | "DeclareRobustCommand" => newcommand,
            "def" | "gdef" => def,
            "edef" | "xdef" => |macros, cursor| match def(macros, cursor) {
                // Commands in it would have to mean what they do now, whenever it is used.
                Meaning::Macro(new) if new.body.rest().contains('\\') => Meaning::Unknown,
                meaning => meaning,
            },
            "let" => |macros, cursor| {
                cursor.skip_while(|c| c == '=' || c == ' ');
                defined_name(cursor).map_or(Meaning::Unknown, |old| macros.meaning(&old).clone())
            },
            "newif" => |_, _| Meaning::Switch(false),
            "RenewDocumentCommand" | "DeclareDocumentCommand" => |_, cursor| {
                _ = (cursor.argument(), cursor.argument());
                Meaning::Unknown
            },
            _ => return false,
        };
        cursor.eat("*");
        let (name, meaning) = (defined_name(cursor), read(&self.macros, cursor));
        let is_taken =
            |name: &str| definer == "providecommand" && self.macros.command(name).is_some();
        if let Some(name) = name.filter(|name| !is_taken(name)) {
            self.bind(
                name.into(),
                meaning,
                matches!(definer, "gdef" | "xdef") || ends_in_global(before),
            );
        }
        true
    }

    pub(super) fn bind(&mut self, name: Arc<str>, meaning: Meaning, is_global: bool) {
        let old = self.bindings().insert(name.clone(), Binding { meaning, is_global });
        // A first definition outlives its group, since the document's quotes may use it.
        if let Some(old) = old.filter(|_| self.groups.depth > 0) {
            self.groups.replaced.push((self.groups.depth, name, old));
        }
    }

    pub(super) fn open_group(&mut self) {
        self.groups.depth += 1;
    }

    pub(super) fn close_group(&mut self) {
        let depth = self.groups.depth.saturating_sub(1);
        self.groups.depth = depth;
        while let Some((_, name, old)) = self.groups.replaced.pop_if(|(own, ..)| *own > depth) {
            if let Some(binding) = self.bindings().get_mut(&name).filter(|now| !now.is_global) {
                *binding = old;
            }
        }
    }

    /// Copies them if a footnote holds them as they were, which counts as that much reading.
    fn bindings(&mut self) -> &mut HashMap<Arc<str>, Binding> {
        if Arc::strong_count(&self.macros.0) > 1 {
            self.bytes += self.macros.0.len() * size_of::<(Arc<str>, Binding)>();
        }
        Arc::make_mut(&mut self.macros.0)
    }

    /// Expands a macro, unless `name` is none or would be calling itself.
    pub(super) fn expand(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let mut callers =
            std::iter::successors(cursor.call.as_deref(), |call| call.caller.as_deref());
        let found = self.macros.command(name).filter(|_| !callers.any(|call| call.name == name));
        let Some(Macro { parameters, default, mut body }) = found.cloned() else {
            return Ok(false);
        };
        let mut arguments =
            Vec::from_iter(default.map(|default| cursor.option().unwrap_or(default)));
        while arguments.len() < parameters {
            arguments.push(cursor.argument());
        }
        body.call =
            Some(Arc::new(Call { name: name.to_string(), arguments, caller: cursor.call.clone() }));
        self.read(body).map(|()| true)
    }

    /// A file's name, with the parameters and the simple macros in it replaced.
    pub(super) fn spell(&self, mut cursor: Cursor, depth: usize) -> String {
        let mut name = String::new();
        while !cursor.rest().is_empty() && depth < 4 && name.len() < 4096 {
            let plain = cursor.skip_while(|c| c != '\\' && c != '#');
            name += &cursor.source()[plain].replace(['{', '}'], "");
            let inner = match cursor.eat("#") {
                true => cursor.parameter(),
                false => self.macros.command(&cursor.name()).map(|known| known.body.clone()),
            };
            name.extend(inner.map(|inner| self.spell(inner, depth + 1)));
        }
        name
    }
}

/// `None` for an internal name such as `\acc@old`, which is not `\acc`.
fn defined_name(cursor: &mut Cursor) -> Option<String> {
    let name = cursor.argument().rest().trim().strip_prefix('\\')?.to_string();
    (!cursor.rest().starts_with('@')).then_some(name)
}

/// What follows the name in `\newcommand{\name}[2][default]{body}`.
fn newcommand(_: &Macros, cursor: &mut Cursor) -> Meaning {
    let parameters = cursor.option().and_then(|count| count.rest().trim().parse().ok());
    let (parameters, default, body) = (parameters.unwrap_or(0), cursor.option(), cursor.argument());
    if parameters <= 9 {
        Meaning::Macro(Macro { parameters, default, body })
    } else {
        Meaning::Unknown
    }
}

/// What follows the name in `\def\name#1#2{body}`.
fn def(_: &Macros, cursor: &mut Cursor) -> Meaning {
    let pattern = cursor.skip_while(|c| c != '{');
    let body = cursor.argument();
    let pattern = cursor.source()[pattern].trim();
    let parameters = pattern.matches('#').count();
    match parameters <= 9 && pattern.chars().all(|c| c == '#' || c.is_ascii_digit()) {
        true => Meaning::Macro(Macro { parameters, default: None, body }),
        false => Meaning::Unknown,
    }
}

pub fn ends_in_global(source: &str) -> bool {
    let source = source.trim_end();
    source.strip_suffix(r"\long").unwrap_or(source).ends_with(r"\global")
}
