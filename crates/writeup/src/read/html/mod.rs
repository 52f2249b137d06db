//! HTML, whole or as the pieces of it that Markdown holds.

mod math;
mod style;
mod table;
mod tag;

use std::ops::Range;
use std::sync::Arc;

use html5gum::{DefaultEmitter, Token, Tokenizer};
use style::{Style, StyleSheet};
use table::Tables;
use tag::{Tag, UNSEEN, UNSEEN_IN_XML, VOID};

use super::{latex, plain};
use crate::prose::{BlockKind, BoldMarkup, STRUCK_OUT, Script};
use crate::scribe::{Glyphs, Scribe};

/// Browsers stop nesting at about this depth too.
const DEEPEST: usize = 512;

/// Writes a whole page.
pub fn read(scribe: &mut Scribe, source: &Arc<str>) {
    let mut html = Html::default();
    html.read(scribe, source, 0..source.len());
    html.finish(scribe, source.len());
}

/// A page as far as it has been read.
#[derive(Default)]
pub struct Html {
    open: Vec<Element>,
    sheet: StyleSheet,
    tables: Tables,
}

/// An open element.
struct Element {
    tag: Tag,
    style: Style,
    /// Its start tag in the source.
    origin: Range<usize>,
    /// Where its text starts.
    start: usize,
    children: usize,
    /// Whether it takes room on the page, and so is part of a table's grid.
    is_laid_out: bool,
    /// Whether it is a formula whose parts cannot be read in order.
    is_scrambled: bool,
    outer: Surroundings,
}

/// The scribe's state outside an element, which its end restores.
struct Surroundings {
    muted: bool,
    in_row: bool,
    script: Option<Script>,
    glyphs: Option<Glyphs>,
}

impl Html {
    pub fn read(&mut self, scribe: &mut Scribe, source: &Arc<str>, span: Range<usize>) {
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
                Token::StartTag(tag) => self.start(scribe, Tag::of(&tag), tag.self_closing, markup),
                Token::EndTag(tag) => {
                    let is_named = |open: &Element| open.tag.name.as_bytes() == &tag.name[..];
                    if let Some(index) = self.open.iter().rposition(is_named) {
                        self.close_from(scribe, index + 1, markup.start..markup.start);
                        self.close_from(scribe, index, markup);
                    }
                }
                _ => {}
            }
        }
        self.text(scribe, source, at..span.end);
    }

    /// Closes whatever is still open at the source's end.
    pub fn finish(&mut self, scribe: &mut Scribe, end: usize) {
        self.close_from(scribe, 0, end..end);
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn is_in_table(&self) -> bool {
        self.tables.is_open()
    }

    /// Closes the elements past `depth` that cannot outlast a paragraph.
    pub fn close_inline(&mut self, scribe: &mut Scribe, depth: usize, origin: Range<usize>) {
        let lasts = |open: &Element| {
            open.tag.block_kind().is_some() || matches!(open.tag.name.as_str(), "tr" | "td" | "th")
        };
        let first = self.open.iter().rposition(lasts).map_or(0, |index| index + 1);
        self.close_from(scribe, first.max(depth).min(self.open.len()), origin);
    }

    fn is_inside(&self, name: &str) -> bool {
        self.open.iter().any(|open| open.tag.name == name)
    }

    fn text(&mut self, scribe: &mut Scribe, source: &Arc<str>, span: Range<usize>) {
        let text = &source[span.clone()];
        match self.open.last().map(|parent| &parent.tag) {
            _ if text.is_empty() => {}
            Some(tag) if tag.name == "style" => self.sheet.add(text),
            Some(tag) if math::is_tex_script(tag) => latex::read_formula(scribe, source, span),
            Some(tag) if math::holds_tex(tag) && text.contains('\\') => {
                math::write_tex(scribe, source, span)
            }
            // MathML is often laid out on many lines, and only its text elements show white space.
            Some(tag) if tag.name != "mtext" && self.is_inside("math") => {
                plain::inline(scribe, source, crate::letters::trimmed(source, &span));
            }
            _ if self.is_inside("pre") => {
                let first = plain::lines(source, span.clone()).next().unwrap_or(span.clone());
                plain::inline(scribe, source, first.clone());
                plain::code(scribe, source, first.end..span.end);
                if text.ends_with('\n') {
                    scribe.block(BlockKind::Code);
                }
            }
            _ => plain::inline(scribe, source, span),
        }
    }

    fn start(&mut self, scribe: &mut Scribe, tag: Tag, self_closing: bool, origin: Range<usize>) {
        self.close_implied(scribe, &tag, origin.start);
        let (name, style) = (tag.name.as_str(), self.sheet.style_of(&tag));
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            scribe.push_str(math::before_child(parent), origin.clone());
        }
        if math::is_stacked(&tag)
            && let Some(formula) =
                self.open.iter_mut().rfind(|open| open.tag.has_class("katex-html"))
        {
            formula.is_scrambled = true;
        }
        let script = style.script.or_else(|| math::script_of_child(self.open.last()?));
        let outer = Surroundings {
            muted: scribe.muted,
            in_row: scribe.in_row,
            script: script.map(|script| scribe.set_script(script)),
            glyphs: scribe.glyphs,
        };
        scribe.muted |= style.is_removed
            || (UNSEEN.contains(&name) && !math::is_tex_script(&tag))
            || (UNSEEN_IN_XML.contains(&name) && (self.is_inside("math") || self.is_inside("svg")))
            || math::is_second_copy(&tag, self.open.last());
        let is_laid_out = !scribe.muted;
        if is_laid_out {
            self.tables.start(&tag);
        }
        scribe.glyphs = None;
        match name {
            "tr" => {
                scribe.block(BlockKind::Row);
                scribe.in_row = true;
            }
            "td" | "th" => scribe.cell_border(origin.clone()),
            "br" | "img" => match math::pictured_sign(&tag) {
                Some(sign) => scribe.push_str(sign, origin.clone()),
                None => scribe.wide_gap(origin.clone()),
            },
            _ => tag.block_kind().into_iter().for_each(|kind| scribe.block(kind)),
        }
        let start = scribe.position();
        scribe.push_str(math::opening(&tag), origin.clone());
        scribe.muted |= style.is_blank;
        scribe.glyphs = style.glyphs.unwrap_or(outer.glyphs);
        let is_over = VOID.contains(&name) || self_closing || self.open.len() >= DEEPEST;
        let end = origin.end..origin.end;
        let (children, is_scrambled) = (0, false);
        self.open.push(Element {
            tag,
            style,
            origin,
            start,
            children,
            is_laid_out,
            is_scrambled,
            outer,
        });
        if is_over {
            self.close_from(scribe, self.open.len() - 1, end);
        }
    }

    fn close_implied(&mut self, scribe: &mut Scribe, tag: &Tag, at: usize) {
        let (ended, fences) = tag.implied_ends();
        let is_among = |names: &[&str], open: &Element| names.contains(&open.tag.name.as_str());
        if !ended.is_empty() {
            let floor =
                self.open.iter().rposition(|open| is_among(fences, open)).map_or(0, |at| at + 1);
            if let Some(index) = self.open[floor..].iter().position(|open| is_among(ended, open)) {
                self.close_from(scribe, floor + index, at..at);
            }
        }
    }

    /// Closes the open elements from `index` on. `origin` is the end tag, or empty if there is none.
    fn close_from(&mut self, scribe: &mut Scribe, index: usize, origin: Range<usize>) {
        for element in self.open.drain(index..).rev() {
            if element.is_laid_out {
                self.tables.end(scribe, &element.tag, element.start..scribe.position());
            }
            element.close(scribe, origin.clone());
        }
    }
}

impl Element {
    fn close(self, scribe: &mut Scribe, origin: Range<usize>) {
        let Self { tag, style, start, outer, .. } = self;
        scribe.glyphs = outer.glyphs;
        if let Some(script) = outer.script {
            scribe.set_script(script);
        }
        math::close(scribe, &tag, start, origin.clone());
        if style.bold == Some(true) {
            let markup = BoldMarkup { file: scribe.file, open: self.origin, close: origin.clone() };
            let is_tag = matches!(tag.name.as_str(), "b" | "strong") && !origin.is_empty();
            scribe.bold(start, is_tag.then_some(markup));
        }
        if self.is_scrambled {
            let why = "is in a formula that KaTeX drew without its MathML; render it with both";
            scribe.doubt(start, why);
        }
        if style.struck == Some(true) {
            scribe.doubt(start, STRUCK_OUT);
            // A struck-out figure must not join the one that replaces it.
            scribe.wide_gap(origin.clone());
        }
        match (tag.name.as_str(), tag.attribute("href")) {
            ("tr", _) => scribe.cell_border(origin),
            ("a", Some(target)) => scribe.end_link(start, target.starts_with('#')),
            ("svg" | "time", _) => scribe.set_aside(start),
            _ => {}
        }
        scribe.in_row = outer.in_row;
        if tag.name == "tr" || tag.block_kind().is_some() {
            scribe.block(BlockKind::Paragraph);
        }
        scribe.muted = outer.muted;
    }
}
