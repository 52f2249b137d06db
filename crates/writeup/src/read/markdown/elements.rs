//! What the start and the end of each of Markdown's elements write.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, LinkType, Tag, TagEnd};

use super::Reader;
use crate::prose::{BlockKind, BoldMarkup};
use crate::read::plain;

const LONGEST_ATTRIBUTES: usize = 1000;

impl Reader<'_, '_> {
    pub(super) fn open(&mut self, tag: &Tag, span: Range<usize>, follows_marker: bool) {
        let past_mark = |mark: &str| {
            self.source[span.clone()].find(mark).map_or(0, |at| span.start + at + mark.len())
        };
        match tag {
            Tag::Paragraph if !follows_marker => self.scribe.block(BlockKind::Paragraph),
            Tag::Heading { .. } => self.scribe.block(BlockKind::Heading),
            Tag::Item => {
                self.scribe.block(BlockKind::Item);
                self.item_is_new = true;
            }
            Tag::FootnoteDefinition(_) => self.skip_to(past_mark("]:")),
            Tag::BlockQuote(_) => {
                self.quotations += 1;
                self.skip_to(past_mark(">"));
            }
            Tag::TableHead | Tag::TableRow => {
                self.scribe.block(BlockKind::Row);
                self.table.next_row();
            }
            Tag::TableCell => self.starts.push(self.scribe.position()),
            // R writes HTML tables with blank lines and indented rows, which are no code.
            Tag::CodeBlock(CodeBlockKind::Indented) if self.html.is_in_table() => {
                self.html_block(span)
            }
            Tag::HtmlBlock => self.html_block(span),
            Tag::CodeBlock(kind) => {
                plain::code(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
                if matches!(kind, CodeBlockKind::Fenced(info) if info.starts_with('{')) {
                    self.chunk(span);
                }
            }
            Tag::Emphasis => self.skip_to(span.start + 1),
            Tag::Strong => {
                self.skip_to(span.start + 2);
                self.starts.push(self.scribe.position());
            }
            Tag::Link { dest_url, link_type, .. } | Tag::Image { dest_url, link_type, .. } => {
                self.skip_to(span.start + if matches!(tag, Tag::Image { .. }) { 2 } else { 1 });
                self.starts.push(self.scribe.position());
                self.links.push(
                    dest_url.starts_with('#')
                        || matches!(link_type, LinkType::Shortcut | LinkType::Collapsed),
                );
                self.last_end = self.at;
            }
            _ => {}
        }
    }

    /// `last_end` is where the last thing inside the element ends.
    pub(super) fn close(&mut self, tag: TagEnd, span: Range<usize>, last_end: usize) {
        match tag {
            TagEnd::Emphasis => self.write_to(span.end - 1),
            TagEnd::Strong => {
                let (open, close) = (span.start..span.start + 2, span.end - 2..span.end);
                let start = self.text_to(close.start).start;
                self.scribe.bold(start, Some(BoldMarkup { file: self.scribe.file, open, close }));
            }
            TagEnd::Link | TagEnd::Image => {
                let start = self.text_to(last_end).start;
                self.scribe.end_link(start, self.links.pop().unwrap_or_default());
                let own =
                    self.pieces_of(&(span.end..span.end + LONGEST_ATTRIBUTES)).into_iter().next();
                let after = own.map_or("", |own| {
                    &self.source[own.start..self.source.floor_char_boundary(own.end)]
                });
                self.skip_to(span.end + attributes(after).unwrap_or(0));
            }
            TagEnd::TableCell => {
                let text = self.text_to(span.end);
                self.table.cell(text, 1, 1);
            }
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
                if tag == TagEnd::Table {
                    self.scribe.add_table(std::mem::take(&mut self.table));
                }
            }
        }
        self.skip_to(span.end);
    }

    /// Writes up to `end` of the source, and gives the text of the element that ends there.
    fn text_to(&mut self, end: usize) -> Range<usize> {
        self.write_to(end);
        self.starts.pop().unwrap_or(self.scribe.position())..self.scribe.position()
    }

    fn html_block(&mut self, span: Range<usize>) {
        self.scribe.block(BlockKind::Paragraph);
        self.html.read(self.scribe, self.source, span.clone());
        self.skip_to(span.end);
    }
}

/// The length of pandoc's attributes, as in `{#fig-loss width=80%}`, if a text starts with them.
fn attributes(text: &str) -> Option<usize> {
    let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
    (inside.starts_with(['#', '.', ':']) || inside.contains('=')).then_some(inside.len() + 2)
}
