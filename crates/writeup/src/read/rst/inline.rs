//! The markup inside a paragraph or a cell: emphasis, roles, links and substitutions.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use retally_base::limits::TEXT_BYTES;

use crate::numeral::past;
use crate::prose::{STRUCK_OUT, Script, UNKNOWN};
use crate::read::plain::{self, Joined};
use crate::scribe::Scribe;

/// Roles whose text, unless it has a title, is a key or the number of something else.
const REFERENCES: [&str; 14] = [
    "ref", "doc", "numref", "eq", "cite", "footcite", "pep", "rfc", "issue", "pr", "doi", "arxiv",
    "download", "commit",
];
/// How deep substitutions may stand in each other, which also ends a cycle of them.
const DEEPEST_SUBSTITUTION: usize = 8;

/// What `|name|` stands for.
pub enum Substitution {
    Text(Joined),
    /// With whether the white space around them is dropped.
    Characters(String, bool),
    Unknown,
}

#[derive(Default)]
pub struct Inline {
    substitutions: HashMap<String, Substitution>,
    /// The size of the substitutions that have been written.
    substituted: Cell<usize>,
    depth: Cell<usize>,
}

impl Inline {
    pub fn define(&mut self, name: &str, substitution: Substitution) {
        self.substitutions.insert(name.to_string(), substitution);
    }

    /// Whether substitutions have multiplied past the limit on a write-up's text.
    pub fn is_spent(&self) -> bool {
        self.substituted.get() > 2 * TEXT_BYTES
    }

    pub fn write(&self, scribe: &mut Scribe, joined: &Joined) {
        let (text, mut written, mut at) = (&joined.text, 0, 0);
        while let Some(found) = text[at..].bytes().position(may_start_markup) {
            at += found;
            match Span::at(joined, at) {
                Some(span) => {
                    let trims = span.mark == "|"
                        && matches!(
                            self.find(&text[span.inside.clone()]),
                            Some(Substitution::Characters(_, true))
                        );
                    let before =
                        if trims { text[written..at].trim_end() } else { &text[written..at] };
                    joined.write(scribe, written..written + before.len());
                    self.write_span(scribe, joined, &span);
                    at = if trims {
                        past(text, span.whole.end, char::is_whitespace)
                    } else {
                        span.whole.end
                    };
                    written = at;
                }
                None if text[at..].starts_with('\\') => at = text.ceil_char_boundary(at + 2),
                None => at += 1,
            }
        }
        joined.write(scribe, written..text.len());
    }

    fn write_span(&self, scribe: &mut Scribe, joined: &Joined, span: &Span) {
        let Span { whole, inside, mark, role } = span;
        let (start, text) = (scribe.position(), &joined.text[inside.clone()]);
        let role = role.split(':').next().unwrap_or_default();
        match (*mark, role) {
            ("|", _) => self.substitute(scribe, joined, span),
            ("]_", _) => {
                joined.write(scribe, whole.start..whole.end - 1);
                scribe.set_aside(start);
            }
            (_, "math") => joined.write_formula(scribe, inside.clone()),
            (_, "sup" | "superscript") => {
                joined.write_scripted(scribe, Script::Raised, inside.clone())
            }
            (_, "sub" | "subscript") => {
                joined.write_scripted(scribe, Script::Lowered, inside.clone())
            }
            ("**", _) | (_, "strong") => {
                joined.write(scribe, inside.clone());
                scribe.bold(
                    start,
                    joined.bold_markup(whole.start..inside.start, inside.end..whole.end),
                );
            }
            (_, "strike" | "del") => {
                joined.write(scribe, inside.clone());
                scribe.doubt(start, STRUCK_OUT);
            }
            ("`", _) => {
                let title = text.strip_suffix('>').and_then(|text| text.rsplit_once('<'));
                let title =
                    title.map(|(title, _)| title.trim_end()).filter(|title| !title.is_empty());
                joined.write(scribe, inside.start..inside.start + title.unwrap_or(text).len());
                if title.is_none() && REFERENCES.contains(&role) {
                    scribe.set_aside(start);
                } else if title.is_some() || joined.text[..whole.end].ends_with('_') {
                    scribe.end_link(start, false);
                }
            }
            _ => joined.write(scribe, inside.clone()),
        }
    }

    fn find(&self, name: &str) -> Option<&Substitution> {
        self.substitutions.get(name).or_else(|| self.substitutions.get(&name.to_lowercase()))
    }

    fn substitute(&self, scribe: &mut Scribe, joined: &Joined, span: &Span) {
        // Each costs something, even if it prints nothing.
        self.substituted.set(self.substituted.get().saturating_add(100));
        let (name, whole) = (&joined.text[span.inside.clone()], span.whole.clone());
        match self.find(name) {
            _ if self.is_spent() || self.depth.get() > DEEPEST_SUBSTITUTION => {
                self.substituted.set(usize::MAX)
            }
            Some(Substitution::Text(text)) => {
                self.substituted.set(self.substituted.get() + text.size());
                self.depth.set(self.depth.get() + 1);
                self.write(scribe, text);
                self.depth.set(self.depth.get() - 1);
            }
            Some(Substitution::Characters(text, _)) => joined.replace(scribe, whole, text),
            None if let Some((printed, _)) = plain::entity(&format!("&{name};")) => {
                joined.replace(scribe, whole, &printed)
            }
            _ => {
                joined.write(scribe, whole.clone());
                // It may be a sign for the figure that it touches.
                let after = joined.text[whole.end..].strip_prefix(r"\ ").unwrap_or_default();
                if after.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
                    joined.replace(scribe, whole, &UNKNOWN.to_string());
                }
            }
        }
    }
}

fn may_start_markup(byte: u8) -> bool {
    matches!(byte, b'*' | b'`' | b'|' | b':' | b'[' | b'\\')
}

/// A piece of markup, as ranges of a joined text.
struct Span<'a> {
    whole: Range<usize>,
    inside: Range<usize>,
    /// What closes it.
    mark: &'static str,
    role: &'a str,
}

impl<'a> Span<'a> {
    fn at(joined: &'a Joined, start: usize) -> Option<Self> {
        let (text, rest) = (&joined.text, &joined.text[start..]);
        if rest
            .strip_prefix('\\')
            .is_some_and(|next| !next.starts_with(|c: char| !c.is_whitespace()))
        {
            // An escaped space lets markup touch a word, and prints nothing.
            let whole = start..text.ceil_char_boundary(start + 2);
            return Some(Self { whole, inside: start..start, mark: "", role: "" });
        }
        let before = text[..start].chars().next_back();
        if before.is_some_and(|c| c.is_alphanumeric() || ")]}>.,;!?%*+=\\".contains(c)) {
            return None;
        }
        let near = &rest[..rest.floor_char_boundary(60)];
        let role = near.strip_prefix(':').and_then(|name| Some(name.split_once(":`")?.0));
        let role = role
            .filter(|role| role.chars().all(|c| c.is_ascii_alphanumeric() || ":-_+.".contains(c)));
        let (open, mark) = match role {
            Some(role) => (role.len() + 3, "`"),
            None if rest.starts_with('[') => {
                let length = near.find("]_").filter(|&end| !near[..end].contains(' '))?;
                let whole = start..start + length + 2;
                return Some(Self { whole, inside: start..start, mark: "]_", role: "" });
            }
            None => ["**", "``", "*", "`", "|"]
                .into_iter()
                .find(|mark| rest.starts_with(mark))
                .map(|mark| (mark.len(), mark))?,
        };
        rest[open..]
            .chars()
            .next()
            .filter(|&c| !c.is_whitespace() && (mark == "``" || !mark.contains(c)))?;
        let closes = |before: char, after: Option<char>| {
            !before.is_whitespace()
                && before != '\\'
                && after.is_none_or(|c| !c.is_alphanumeric() && !"*`([{<".contains(c))
        };
        // docutils refuses `**3**k`, but the stars must not hide that the figure runs on.
        let ends_bold =
            |before: char, after| !before.is_whitespace() && before != '\\' && after != Some('*');
        let close = joined.closing(
            mark,
            start + open..text.len(),
            if mark == "**" { ends_bold } else { closes },
        )?;
        let end = close + mark.len();
        let end = if mark == "`" || mark == "|" { past(text, end, |c| c == '_') } else { end };
        Some(Self {
            whole: start..end,
            inside: start + open..close,
            mark,
            role: role.unwrap_or_default(),
        })
    }
}
