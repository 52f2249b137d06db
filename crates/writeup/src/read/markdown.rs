//! Markdown. The source itself is the text, less what the parser says is markup or unseen, so
//! list markers and every cell of a row are there for a quote to name.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::html::Html;
use super::{latex, plain};
use crate::numeral::past;
use crate::prose::{BlockKind, Scribe};

pub fn read(scribe: &mut Scribe, source: &Arc<str>) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    let mut reader = Reader {
        scribe,
        source,
        at: 0,
        depth: 0,
        quotations: 0,
        item_is_new: false,
        seen: 0,
        links: Vec::new(),
        html: Html::default(),
        outer_html: None,
    };
    for (event, span) in Parser::new_ext(source, options).into_offset_iter() {
        reader.event(event, span);
    }
}

struct Reader<'a> {
    scribe: &'a mut Scribe,
    source: &'a Arc<str>,
    /// How much of the source is written or skipped.
    at: usize,
    depth: usize,
    quotations: usize,
    item_is_new: bool,
    /// The end of the last thing inside the open link.
    seen: usize,
    /// Where each open link starts in the text.
    links: Vec<usize>,
    html: Html,
    /// How many of the open elements are older than this block's own tags, if it has any.
    outer_html: Option<usize>,
}

impl Reader<'_> {
    fn event(&mut self, event: Event, span: Range<usize>) {
        // Between top-level blocks lie only link definitions, which also serve as comments.
        if self.depth == 0 {
            self.skip_to(span.start);
        }
        let follows_marker = std::mem::take(&mut self.item_is_new);
        let seen = std::mem::replace(&mut self.seen, span.end);
        match event {
            Event::Start(tag) => {
                self.depth += 1;
                self.write_to(span.start);
                self.open(&tag, span, follows_marker);
            }
            Event::End(tag) => {
                self.depth -= 1;
                self.close(tag, span.clone(), seen);
                // A tag that prose only mentions, such as <template>, must not hide all that follows.
                let ends_block = matches!(
                    tag,
                    TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell
                );
                if let Some(depth) = self.outer_html.take_if(|_| ends_block) {
                    self.write_to(span.end);
                    self.html.close_inline(self.scribe, depth, span.end..span.end);
                }
            }
            Event::InlineHtml(_) => {
                let depth = self.html.depth();
                self.outer_html = Some(self.outer_html.map_or(depth, |outer| outer.min(depth)));
                self.write_to(span.start);
                self.html.read(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
            }
            // In "$5-$10" the dollars are money.
            Event::InlineMath(_) | Event::DisplayMath(_)
                if !self.source[span.end..].starts_with(|c: char| c.is_ascii_digit()) =>
            {
                self.write_to(span.start);
                latex::read_formula(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
            }
            Event::FootnoteReference(_) | Event::Rule => {
                self.write_to(span.start);
                self.skip_to(span.end);
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: &Tag, span: Range<usize>, follows_marker: bool) {
        match tag {
            Tag::Paragraph if !follows_marker => self.scribe.block(BlockKind::Paragraph),
            Tag::Heading { .. } => self.scribe.block(BlockKind::Heading),
            Tag::Item => {
                self.scribe.block(BlockKind::Item);
                self.item_is_new = true;
            }
            Tag::FootnoteDefinition(_) => {
                self.skip_to(
                    self.source[span.clone()].find("]:").map_or(0, |end| span.start + end + 2),
                );
            }
            Tag::BlockQuote(_) => {
                self.quotations += 1;
                self.skip_to(
                    self.source[span.clone()].find('>').map_or(0, |mark| span.start + mark + 1),
                );
            }
            Tag::TableHead | Tag::TableRow => self.scribe.block(BlockKind::Row),
            Tag::CodeBlock(_) => {
                plain::code(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
            }
            Tag::HtmlBlock => {
                self.scribe.block(BlockKind::Paragraph);
                self.html.read(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
            }
            Tag::Emphasis => self.skip_to(span.start + 1),
            Tag::Strong => self.skip_to(span.start + 2),
            Tag::Link { .. } | Tag::Image { .. } => {
                self.skip_to(span.start + if matches!(tag, Tag::Image { .. }) { 2 } else { 1 });
                self.links.push(self.scribe.position());
                self.seen = self.at;
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, span: Range<usize>, seen: usize) {
        match tag {
            TagEnd::Emphasis => self.write_to(span.end - 1),
            TagEnd::Strong => self.write_to(span.end - 2),
            TagEnd::Link | TagEnd::Image => {
                self.write_to(seen);
                self.scribe.set_aside(self.links.pop().unwrap_or(self.scribe.position()));
            }
            TagEnd::TableCell => return,
            TagEnd::Heading(_) => {
                // An underline of dashes would read as a dash before the next figure.
                let lines = self.source[span.clone()].trim_end();
                self.write_to(lines.rfind(['\n', '\r']).map_or(span.end, |end| span.start + end));
                self.scribe.block(BlockKind::Paragraph);
            }
            TagEnd::TableHead => {
                self.write_to(span.end);
                let rule = plain::lines(self.source, span.end..self.source.len()).next();
                self.skip_to(rule.map_or(span.end, |rule| rule.end));
            }
            _ => {
                self.write_to(span.end);
                self.quotations -= usize::from(matches!(tag, TagEnd::BlockQuote(_)));
                self.scribe.block(BlockKind::Paragraph);
            }
        }
        self.skip_to(span.end);
    }

    fn skip_to(&mut self, end: usize) {
        self.at = self.at.max(self.source.ceil_char_boundary(end));
    }

    fn write_to(&mut self, end: usize) {
        let end = self.source.ceil_char_boundary(end).max(self.at);
        for mut line in plain::lines(self.source, self.at..end) {
            let is_margin = |c: char| "> \t".contains(c);
            let head = self.source[..line.start].trim_end_matches(is_margin);
            if self.quotations > 0 && (head.is_empty() || head.ends_with(['\n', '\r'])) {
                line.start = past(&self.source[..line.end], line.start, is_margin);
            }
            plain::inline(self.scribe, self.source, line);
        }
        self.at = end;
    }
}
