//! Markdown. The source itself is the text, less what the parser says is markup or unseen, so
//! list markers and every cell of a row are there for a quote to name.

mod aligned;
mod directive;
mod elements;
mod include;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use directive::Directive;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use retally_base::error::{Error, Result};

use super::html::Html;
use super::plain::Passage;
use super::{Draft, Files, latex, plain};
use crate::numeral::past;
use crate::prose::BlockKind;
use crate::scribe::Scribe;
use crate::table::TableBuilder;

const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES).union(Options::ENABLE_MATH);

/// Reads a Markdown file, and the files that it includes.
pub fn read_file(Draft { scribe, files, decimal, .. }: &mut Draft, _: &[u8]) -> Result<()> {
    let source = files.sources[0].text.clone();
    Reader::new(scribe, &source, Some((files, *decimal))).document()
}

/// Reads Markdown that is no file of its own, and so includes none.
pub fn read(scribe: &mut Scribe, source: &Arc<str>) {
    _ = Reader::new(scribe, source, None).document();
}

struct Reader<'a, 'f> {
    scribe: &'a mut Scribe,
    source: &'a Arc<str>,
    /// Its files and the contract's decimal mark, which included LaTeX needs.
    files: Option<(&'a mut Files<'f>, char)>,
    /// The first include that could not be read.
    error: Option<Error>,
    /// What is still to come of the syntax that the parser does not know, in order.
    directives: VecDeque<(Range<usize>, Directive)>,
    /// The pieces of the source that may be written: all of it, or the lines of one cell.
    pieces: Vec<Range<usize>>,
    /// How much of the source is written or skipped.
    at: usize,
    depth: usize,
    quotations: usize,
    item_is_new: bool,
    /// Where the last event ended. At the end of a link, that is the end of its text.
    last_end: usize,
    /// Where each open link, bold passage or cell starts in the text.
    starts: Vec<usize>,
    /// Whether each open link leads to a place in this document.
    links: Vec<bool>,
    table: TableBuilder,
    html: Html,
    /// How many of the open elements are older than this block's own tags, if it has any.
    outer_html: Option<usize>,
}

impl<'a, 'f> Reader<'a, 'f> {
    fn new(
        scribe: &'a mut Scribe,
        source: &'a Arc<str>,
        files: Option<(&'a mut Files<'f>, char)>,
    ) -> Self {
        Self {
            scribe,
            source,
            files,
            error: None,
            directives: VecDeque::new(),
            pieces: std::iter::once(0..source.len()).collect(),
            at: 0,
            depth: 0,
            quotations: 0,
            item_is_new: false,
            last_end: 0,
            starts: Vec::new(),
            links: Vec::new(),
            table: TableBuilder::default(),
            html: Html::default(),
            outer_html: None,
        }
    }

    fn document(mut self) -> Result<()> {
        self.directives =
            directive::find(&Passage::over(self.scribe.file, self.source.clone())).into();
        let parsed = directive::blanked(self.source, &self.directives);
        for (event, span) in Parser::new_ext(&parsed, OPTIONS).into_offset_iter() {
            // Between top-level blocks lie only link definitions, which also serve as comments.
            if self.depth == 0 {
                self.obey_directives(span.start, Self::skip_to);
                self.skip_to(span.start);
            }
            self.event(event, span);
        }
        self.obey_directives(self.source.len(), Self::skip_to);
        self.html.finish(self.scribe, self.source.len());
        self.error.map_or(Ok(()), Err)
    }

    /// Reads the lines of a cell that the parser did not find, as running text.
    fn cell(mut self, lines: &[Range<usize>]) {
        // After a word, `> 0.9` or `- 1` starts no quotation or list.
        let mut text = String::from("a");
        let mut offsets = Vec::new();
        for line in lines {
            text.push(' ');
            offsets.push(text.len());
            text += &self.source[line.clone()];
        }
        let in_source = |at: usize| {
            let line = offsets.partition_point(|&offset| offset <= at).saturating_sub(1);
            (lines[line].start + at.saturating_sub(offsets[line])).min(lines[line].end)
        };
        let Some(first) = lines.first() else { return };
        (self.pieces, self.at) = (lines.to_vec(), first.start);
        for (event, span) in Parser::new_ext(&text, OPTIONS).into_offset_iter() {
            if !matches!(event, Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph)) {
                self.event(event, in_source(span.start)..in_source(span.end));
            }
        }
        self.write_to(in_source(text.len()));
        self.html.finish(self.scribe, self.at);
    }

    fn event(&mut self, event: Event, span: Range<usize>) {
        let follows_marker = std::mem::take(&mut self.item_is_new);
        let is_digit = |c: char| c.is_ascii_digit();
        let last_end = std::mem::replace(&mut self.last_end, span.end);
        match event {
            Event::Start(tag) => {
                self.depth += 1;
                self.write_to(span.start);
                self.open(&tag, span, follows_marker);
            }
            Event::End(tag) => {
                self.depth -= 1;
                // A tag that prose only mentions, such as <template>, must not hide all that follows.
                let ends_block = matches!(
                    tag,
                    TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell
                );
                self.close(tag, span.clone(), last_end);
                if let Some(depth) = self.outer_html.take_if(|_| ends_block) {
                    self.html.close_inline(self.scribe, depth, span.end..span.end);
                    if tag != TagEnd::TableCell {
                        self.scribe.block(BlockKind::Paragraph);
                    }
                }
            }
            Event::InlineHtml(_) if self.is_in_one_piece(&span) => {
                let depth = self.html.depth();
                self.outer_html = Some(self.outer_html.map_or(depth, |outer| outer.min(depth)));
                self.write_to(span.start);
                self.html.read(self.scribe, self.source, span.clone());
                self.skip_to(span.end);
            }
            // In "$5-$10" the dollars are money.
            Event::InlineMath(formula) | Event::DisplayMath(formula)
                if !(formula.starts_with(is_digit)
                    && self.source[span.end..].starts_with(is_digit)) =>
            {
                self.write_to(span.start);
                for piece in self.pieces_of(&span) {
                    latex::read_formula(self.scribe, self.source, piece);
                }
                self.skip_to(span.end);
            }
            Event::Code(code) if code.starts_with("r ") && code.contains("knit_child(") => {
                self.write_to(span.start);
                self.knitted_children(span.clone());
                self.skip_to(span.end);
            }
            Event::FootnoteReference(_) | Event::Rule => {
                self.write_to(span.start);
                self.skip_to(span.end);
            }
            _ => {}
        }
    }

    fn pieces_of(&self, span: &Range<usize>) -> Vec<Range<usize>> {
        let first = self.pieces.partition_point(|piece| piece.end <= span.start);
        let touched = self.pieces[first..].iter().take_while(|piece| piece.start < span.end);
        touched.map(|piece| piece.start.max(span.start)..piece.end.min(span.end)).collect()
    }

    fn is_in_one_piece(&self, span: &Range<usize>) -> bool {
        self.pieces_of(span).len() == 1
    }

    fn skip_to(&mut self, end: usize) {
        self.at = self.at.max(self.source.ceil_char_boundary(end));
    }

    fn write_to(&mut self, end: usize) {
        self.obey_directives(end, Self::write_text_to);
        self.write_text_to(end);
    }

    fn write_text_to(&mut self, end: usize) {
        let end = self.source.ceil_char_boundary(end).max(self.at);
        for piece in self.pieces_of(&(self.at..end)) {
            for mut line in plain::lines(self.source, piece.clone()) {
                let is_margin = |c: char| "> \t".contains(c);
                let head = || self.source[..line.start].trim_end_matches(is_margin);
                if self.quotations > 0 && (head().is_empty() || head().ends_with(['\n', '\r'])) {
                    line.start = past(&self.source[..line.end], line.start, is_margin);
                }
                plain::inline(self.scribe, self.source, line);
            }
            if piece.end < end {
                self.scribe.wide_gap(piece.end..piece.end);
            }
        }
        self.at = end;
    }
}
