//! The markup inside a paragraph or a cell: emphasis, scripts, links, formulas and footnotes.

use std::ops::Range;
use std::rc::Rc;

use crate::numeral::past;
use crate::prose::{BlockKind, STRUCK_OUT, Script};
use crate::read::plain::Joined;
use crate::scribe::Scribe;

/// The macros of the form `name:target[text]` that are understood.
const MACROS: [&str; 13] = [
    "link",
    "xref",
    "mailto",
    "https",
    "http",
    "footnote",
    "stem",
    "latexmath",
    "pass",
    "image",
    "icon",
    "kbd",
    "cite",
];
/// Marks in pairs. One of a single character, but for a script's, stands at a word's edge.
const MARKS: [&str; 12] = ["+++", "**", "__", "##", "++", "*", "_", "#", "+", "`", "^", "~"];
/// How deep markup may stand in other markup.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct Inline {
    /// Written last, or they would interrupt their sentences.
    footnotes: Vec<(Rc<Joined>, Range<usize>)>,
    depth: usize,
}

/// A piece of markup, as ranges of a joined text.
struct Span {
    whole: Range<usize>,
    inside: Range<usize>,
    /// Its mark, or its macro's name.
    kind: &'static str,
}

impl Inline {
    pub fn write(&mut self, scribe: &mut Scribe, joined: Joined) {
        let whole = 0..joined.text.len();
        self.write_range(scribe, &Rc::new(joined), whole);
    }

    pub fn write_footnotes(&mut self, scribe: &mut Scribe) {
        while !self.footnotes.is_empty() {
            for (joined, range) in std::mem::take(&mut self.footnotes) {
                scribe.block(BlockKind::Paragraph);
                self.write_range(scribe, &joined, range);
            }
        }
    }

    fn write_range(&mut self, scribe: &mut Scribe, joined: &Rc<Joined>, range: Range<usize>) {
        let (text, mut written, mut at) = (&joined.text[..range.end], range.start, range.start);
        self.depth += 1;
        while let Some(found) =
            text[at..].bytes().position(may_start_markup).filter(|_| self.depth < DEEPEST)
        {
            at += found;
            match Span::at(joined, written..range.end, at) {
                Some(span) => {
                    joined.write(scribe, written..span.whole.start);
                    (written, at) = (span.whole.end, span.whole.end);
                    self.write_span(scribe, joined, span);
                }
                None if text[at..].starts_with('\\') => at = text.ceil_char_boundary(at + 2),
                None => at += 1,
            }
        }
        self.depth -= 1;
        joined.write(scribe, written..range.end);
    }

    fn write_span(&mut self, scribe: &mut Scribe, joined: &Rc<Joined>, span: Span) {
        let (Span { whole, inside, kind }, start) = (span, scribe.position());
        let (open, text) = (&joined.text[whole.start..inside.start], &joined.text[inside.clone()]);
        match kind {
            "image" | "icon" | "[[" => {}
            "footnote" => self.footnotes.push((joined.clone(), inside)),
            "stem" | "latexmath" => joined.write_formula(scribe, inside),
            "+++" | "++" | "+" | "pass" => joined.write(scribe, inside),
            "^" => joined.write_scripted(scribe, Script::Raised, inside),
            "~" => joined.write_scripted(scribe, Script::Lowered, inside),
            "*" | "**" => {
                self.write_range(scribe, joined, inside.clone());
                scribe.bold(
                    start,
                    joined.bold_markup(whole.start..inside.start, inside.end..whole.end),
                );
            }
            "<<" if let Some((id, _)) = text.split_once(',') => {
                self.write_range(scribe, joined, inside.start + id.len() + 1..inside.end);
                scribe.end_link(start, true);
            }
            "<<" | "cite" => {
                joined.write(scribe, inside);
                scribe.set_aside(start);
            }
            "link" | "xref" | "mailto" | "http" | "https" if text.is_empty() => {
                let scheme = if kind.starts_with("http") { 0 } else { kind.len() + 1 };
                joined.write(scribe, whole.start + scheme..inside.start - 1);
                scribe.set_aside(start);
            }
            "link" | "xref" | "mailto" | "http" | "https" => {
                // A `^` at the end opens the link in a new window.
                self.write_range(
                    scribe,
                    joined,
                    inside.start..inside.start + text.trim_end_matches('^').len(),
                );
                scribe.end_link(start, kind == "xref");
            }
            _ => self.write_range(scribe, joined, inside),
        }
        if open.contains("line-through") {
            scribe.doubt(start, STRUCK_OUT);
        }
    }
}

fn may_start_markup(byte: u8) -> bool {
    matches!(byte, b'*' | b'_' | b'#' | b'+' | b'`' | b'^' | b'~' | b':' | b'<' | b'[' | b'\\')
}

impl Span {
    /// The markup that the character at `at` belongs to, within the text that is not yet written.
    fn at(joined: &Joined, unwritten: Range<usize>, at: usize) -> Option<Self> {
        let (text, anywhere) = (&joined.text[..unwritten.end], |_, _| true);
        let (before, rest) = (&text[unwritten.start..at], &text[at..]);
        let near = &rest[..rest.floor_char_boundary(2000)];
        if rest.starts_with(':') {
            let name = MACROS.into_iter().find(|name| before.ends_with(name))?;
            let open = at + past(near, 0, |c| c != '[' && !c.is_whitespace());
            text[open..].strip_prefix('[')?;
            let close = joined.closing("]", open..text.len(), |before, _| before != '\\')?;
            return Some(Self {
                whole: at - name.len()..close + 1,
                inside: open + 1..close,
                kind: name,
            });
        }
        for (open, mark) in [("<<", ">>"), ("[[", "]]")] {
            if rest
                .strip_prefix(open)
                .is_some_and(|id| id.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            {
                let close = joined.closing(mark, at + 2..text.len(), anywhere)?;
                return Some(Self { whole: at..close + 2, inside: at + 2..close, kind: open });
            }
        }
        // A role, as in `[.small]#text#`.
        let role = match rest.starts_with('[') {
            true => 1 + past(near, 1, |c| c.is_ascii_alphabetic() || ".-_".contains(c)),
            false => 0,
        };
        let marked = rest.get(role..).filter(|_| role == 0 || rest[..role].ends_with(']'))?;
        let kind = MARKS.into_iter().find(|mark| marked.starts_with(mark))?;
        let start = at + role + kind.len();
        let first = text[start..].chars().next()?;
        let close = match kind {
            "^" | "~" => {
                let word = near.get(role + 1..)?;
                let length = word.find(|c: char| c.is_whitespace() || kind.contains(c))?;
                Some(start + length).filter(|_| length > 0 && word[length..].starts_with(kind))
            }
            // Stars of significance, as in `0.31**`, open nothing.
            "**" if before.ends_with(|c: char| c.is_ascii_digit() || c == '*') => None,
            _ if kind.len() > 1 => joined.closing(kind, start..text.len(), anywhere),
            _ if first.is_whitespace()
                || text[..at].ends_with(|c: char| c.is_alphanumeric() || "_*;:}".contains(c)) =>
            {
                None
            }
            _ => joined.closing(kind, start..text.len(), |before, after| {
                !before.is_whitespace() && after.is_none_or(|c| !c.is_alphanumeric() && c != '_')
            }),
        }?;
        Some(Self { whole: at..close + kind.len(), inside: start..close, kind })
    }
}
