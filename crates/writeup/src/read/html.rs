//! HTML, whole or as the pieces of it that Markdown holds.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::plain;
use crate::prose::{BlockKind, Scribe, Script};

/// Browsers stop nesting at about this depth too.
const DEEPEST: usize = 512;
const VOID: [&str; 13] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
];
const UNSEEN: [&str; 6] = ["script", "style", "template", "noscript", "iframe", "datalist"];
/// Outside a formula or a drawing, these are unknown elements, and their text is shown.
const UNSEEN_IN_XML: [&str; 3] = ["annotation", "annotation-xml", "metadata"];
const BLOCKS: [&str; 24] = [
    "p",
    "div",
    "section",
    "article",
    "aside",
    "header",
    "footer",
    "main",
    "nav",
    "blockquote",
    "ul",
    "ol",
    "dl",
    "dt",
    "dd",
    "table",
    "caption",
    "figure",
    "figcaption",
    "details",
    "summary",
    "hr",
    "body",
    "text",
];

pub fn read(scribe: &mut Scribe, source: &str) {
    let mut html = Html::default();
    html.read(scribe, source, 0..source.len());
    html.close_from(scribe, 0, source.len()..source.len());
}

/// The elements that are open.
#[derive(Default)]
pub struct Html {
    open: Vec<Element>,
}

/// An element, and what to restore when it closes.
struct Element {
    name: String,
    start: usize,
    /// Whether its digits are no figures.
    is_aside: bool,
    was_muted: bool,
    was_in_row: bool,
    script: Option<Script>,
    children: usize,
}

impl Html {
    pub fn read(&mut self, scribe: &mut Scribe, source: &str, span: Range<usize>) {
        let mut emitter = DefaultEmitter::<usize>::new_with_span();
        emitter.naively_switch_states(true);
        let mut at = span.start;
        for Ok(token) in Tokenizer::new_with_emitter(&source[span.clone()], emitter) {
            let markup = match &token {
                Token::StartTag(tag) => tag.span,
                Token::EndTag(tag) => tag.span,
                Token::Comment(comment) => comment.span,
                Token::Doctype(doctype) => doctype.span,
                Token::ProcessingInstruction(instruction) => instruction.span,
                Token::String(_) | Token::Error(_) => continue,
            };
            let within =
                |offset: usize| source.floor_char_boundary(span.start + offset).clamp(at, span.end);
            let markup = within(markup.start)..within(markup.end);
            self.text(scribe, source, at..markup.start);
            at = markup.end;
            match token {
                Token::StartTag(tag) => self.start(scribe, &tag, markup),
                Token::EndTag(tag) => {
                    if let Some(index) =
                        self.open.iter().rposition(|open| open.name.as_bytes() == &tag.name[..])
                    {
                        self.close_from(scribe, index, markup);
                    }
                }
                _ => {}
            }
        }
        self.text(scribe, source, at..span.end);
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Closes the elements past `depth` that cannot outlast a paragraph.
    pub fn close_inline(&mut self, scribe: &mut Scribe, depth: usize, origin: Range<usize>) {
        let lasts = |open: &Element| {
            block_kind(&open.name).is_some() || matches!(open.name.as_str(), "tr" | "td" | "th")
        };
        let first = self.open.iter().rposition(lasts).map_or(0, |index| index + 1);
        self.close_from(scribe, first.max(depth).min(self.open.len()), origin);
    }

    fn text(&self, scribe: &mut Scribe, source: &str, span: Range<usize>) {
        if !self.open.iter().any(|open| open.name == "pre") {
            return plain::inline(scribe, source, span);
        }
        let first = plain::lines(source, span.clone()).next().unwrap_or(span.clone());
        plain::inline(scribe, source, first.clone());
        plain::code(scribe, source, first.end..span.end);
        if source[span].ends_with('\n') {
            scribe.block(BlockKind::Code);
        }
    }

    fn start(&mut self, scribe: &mut Scribe, tag: &StartTag<usize>, origin: Range<usize>) {
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        self.close_implied(scribe, &name, origin.clone());
        let mut element = Element {
            start: scribe.position(),
            is_aside: match name.as_str() {
                "a" => attribute(tag, "href").is_some(),
                other => matches!(other, "svg" | "time"),
            },
            was_muted: scribe.muted,
            was_in_row: scribe.in_row,
            script: None,
            children: 0,
            name,
        };
        let name = element.name.as_str();
        let style = attribute(tag, "style").unwrap_or_default().to_lowercase().replace(' ', "");
        let is_styled = |rule: &str| style.split([';', '!']).any(|declared| declared == rule);
        let in_xml = || self.open.iter().any(|open| matches!(open.name.as_str(), "math" | "svg"));
        scribe.muted |= UNSEEN.contains(&name)
            || (UNSEEN_IN_XML.contains(&name) && in_xml())
            || attribute(tag, "hidden").is_some()
            || is_styled("display:none")
            || is_styled("visibility:hidden");
        let sibling = self.open.last_mut().map(|parent| {
            parent.children += 1;
            (parent.name.as_str(), parent.children)
        });
        if name == "sup"
            || is_styled("vertical-align:super")
            || matches!(sibling, Some(("msup", 2) | ("msubsup", 3)))
        {
            element.script = Some(scribe.set_script(Script::Raised));
        } else if name == "sub"
            || is_styled("vertical-align:sub")
            || matches!(sibling, Some(("msub" | "msubsup", 2)))
        {
            element.script = Some(scribe.set_script(Script::Lowered));
        } else if sibling == Some(("mfrac", 2)) {
            scribe.push('/', origin.clone());
        }
        match name {
            "tr" => {
                scribe.block(BlockKind::Row);
                scribe.in_row = true;
            }
            "td" | "th" => scribe.cell_border(origin.clone()),
            "br" | "img" => scribe.wide_gap(origin.clone()),
            _ => block_kind(name).into_iter().for_each(|kind| scribe.block(kind)),
        }
        let is_over = VOID.contains(&name) || tag.self_closing || self.open.len() >= DEEPEST;
        self.open.push(element);
        if is_over {
            self.close_from(scribe, self.open.len() - 1, origin);
        }
    }

    /// Closes what a new element ends without saying so, as `<td>` does the cell before it.
    fn close_implied(&mut self, scribe: &mut Scribe, name: &str, origin: Range<usize>) {
        let (ended, fences): (&[&str], &[&str]) = match name {
            "td" | "th" => (&["td", "th"], &["tr", "table"]),
            "tr" | "tbody" | "tfoot" => (&["tr"], &["table"]),
            "li" => (&["li"], &["ul", "ol"]),
            "dt" | "dd" => (&["dt", "dd"], &["dl"]),
            "a" => (&["a"], &[]),
            _ if block_kind(name).is_some() => (&["p"], &["td", "th", "svg"]),
            _ => return,
        };
        let nearest = self
            .open
            .iter()
            .rposition(|open| ended.iter().chain(fences).any(|name| *name == open.name));
        if let Some(index) =
            nearest.filter(|&index| ended.contains(&self.open[index].name.as_str()))
        {
            self.close_from(scribe, index, origin);
        }
    }

    fn close_from(&mut self, scribe: &mut Scribe, index: usize, origin: Range<usize>) {
        for element in self.open.drain(index..).rev() {
            if let Some(script) = element.script {
                scribe.set_script(script);
            }
            let name = element.name.as_str();
            match name {
                "tr" => scribe.cell_border(origin.clone()),
                // A struck-out figure must not join the one that replaces it.
                "del" | "s" | "strike" => scribe.wide_gap(origin.clone()),
                _ if element.is_aside => scribe.set_aside(element.start),
                _ => {}
            }
            scribe.in_row = element.was_in_row;
            if name == "tr" || block_kind(name).is_some() {
                scribe.block(BlockKind::Paragraph);
            }
            scribe.muted = element.was_muted;
        }
    }
}

fn block_kind(name: &str) -> Option<BlockKind> {
    match name {
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "title" => Some(BlockKind::Heading),
        "li" => Some(BlockKind::Item),
        "pre" => Some(BlockKind::Code),
        _ => BLOCKS.contains(&name).then_some(BlockKind::Paragraph),
    }
}

fn attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes
        .get(name.as_bytes())
        .map(|value| String::from_utf8_lossy(&value.value).into_owned())
}
