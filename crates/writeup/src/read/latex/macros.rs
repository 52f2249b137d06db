//! The document's own commands, and what each means at the place that is being read.

use std::collections::HashMap;
use std::sync::Arc;

use super::cursor::{Cursor, Doubt};

/// The commands that a LaTeX document defines. Its quotes may use them too.
#[derive(Clone, Debug, Default)]
pub struct Macros(Arc<HashMap<Arc<str>, Binding>>);

#[derive(Clone, Debug)]
pub struct Binding {
    pub meaning: Meaning,
    pub certainty: Certainty,
    is_global: bool,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Macro(Arc<Macro>),
    /// A conditional such as `\ifdraft`, and whether it is on.
    Switch(bool),
    /// Another name for a command that the document does not define, as after `\let\best\textbf`.
    Alias(Arc<str>),
    /// An environment whose content is not printed.
    Hidden,
    /// Defined in a way that is not followed.
    Opaque,
}

#[derive(Clone, Debug)]
pub enum Certainty {
    Certain,
    /// Defined in a branch that TeX may not take. If the name is used, it still means this.
    Tentative(Doubt),
    /// TeX may give the name another meaning.
    Contested(Doubt),
    /// Its group has ended. It is kept since the document's quotes may use it.
    Expired,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub parameters: Vec<Parameter>,
    pub body: Cursor,
    pub is_from_package: bool,
}

#[derive(Clone, Debug)]
pub enum Parameter {
    Required,
    /// Between two brackets, with what it is when left out.
    Optional(String, String, Option<Cursor>),
    /// A character that may follow, such as a star.
    Flag(String),
    /// Everything up to a delimiter.
    Until(String),
    /// Text that must follow, and is no argument.
    Literal(String),
}

impl Meaning {
    /// Whether two meanings are known to be the same.
    pub fn equals(&self, other: &Meaning) -> bool {
        match (self, other) {
            (Meaning::Macro(one), Meaning::Macro(other)) => {
                one.body.rest() == other.body.rest()
                    && (one.body.call.is_none() || !one.body.rest().contains('#'))
                    && one.parameters.len() == other.parameters.len()
            }
            (Meaning::Switch(one), Meaning::Switch(other)) => one == other,
            (Meaning::Alias(one), Meaning::Alias(other)) => one == other,
            _ => false,
        }
    }
}

/// The macros as they change from place to place.
pub struct Definitions {
    macros: Macros,
    /// How many groups are open.
    depth: usize,
    /// What each definition inside those groups replaced, and how deep it stands.
    replaced: Vec<(usize, Arc<str>, Option<Binding>)>,
    /// Every change so far. Footnotes are read last, and replay these in place of holding copies.
    journal: Vec<(Arc<str>, Binding)>,
    /// Set by `\global`, for the next definition.
    pub next_is_global: bool,
}

impl Definitions {
    pub fn starting_from(macros: Macros) -> Self {
        Self { macros, depth: 0, replaced: Vec::new(), journal: Vec::new(), next_is_global: false }
    }

    pub fn macros(&self) -> Macros {
        self.macros.clone()
    }

    /// What a name means, or meant until its group ended.
    pub fn latest(&self, name: &str) -> Option<&Binding> {
        self.macros.0.get(name)
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.latest(name).filter(|binding| !matches!(binding.certainty, Certainty::Expired))
    }

    pub fn is_switch(&self, name: &str) -> bool {
        self.latest(name).is_some_and(|binding| matches!(binding.meaning, Meaning::Switch(_)))
    }

    pub fn bind(&mut self, name: &str, meaning: Meaning, certainty: Certainty) {
        let (name, is_global) = (Arc::<str>::from(name), std::mem::take(&mut self.next_is_global));
        let old = self.set(name.clone(), Binding { meaning, certainty, is_global });
        if self.depth > 0 {
            self.replaced.push((self.depth, name, old));
        }
    }

    /// Notes that TeX may have changed what a name means.
    pub fn contest(&mut self, name: &str, why: &Doubt) {
        if let Some(old) = self.get(name).cloned() {
            self.set(name.into(), Binding { certainty: Certainty::Contested(why.clone()), ..old });
        }
    }

    pub fn open_group(&mut self) {
        self.depth += 1;
    }

    pub fn close_group(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        while let Some((_, name, old)) = self.replaced.pop_if(|(own, ..)| *own > self.depth) {
            if let Some(now) = self.latest(&name).filter(|now| !now.is_global).cloned() {
                self.set(name, old.unwrap_or(Binding { certainty: Certainty::Expired, ..now }));
            }
        }
    }

    pub fn changes(&self) -> usize {
        self.journal.len()
    }

    /// Forgets every definition, and returns the changes that made them.
    pub fn rewind(&mut self) -> std::vec::IntoIter<(Arc<str>, Binding)> {
        std::mem::replace(self, Self::starting_from(Macros::default())).journal.into_iter()
    }

    pub fn replay(&mut self, changes: impl Iterator<Item = (Arc<str>, Binding)>) {
        Arc::make_mut(&mut self.macros.0).extend(changes);
    }

    fn set(&mut self, name: Arc<str>, binding: Binding) -> Option<Binding> {
        self.journal.push((name.clone(), binding.clone()));
        Arc::make_mut(&mut self.macros.0).insert(name, binding)
    }
}
