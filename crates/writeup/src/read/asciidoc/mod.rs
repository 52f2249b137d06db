//! AsciiDoc, as Asciidoctor reads it.
//!
//! Includes and conditionals work on lines, whatever blocks those belong to, so they are resolved
//! first. The lines that remain are then written block by block.

mod attributes;
mod inline;
mod preprocess;
mod table;

use retally_base::error::Result;

use super::Draft;
use super::files::too_long;
use super::plain::{self, Borders, Joined, Passage};
use crate::prose::BlockKind;
use crate::scribe::Scribe;
use attributes::{AttributeList, Attributes};
use inline::Inline;

/// Reads a document whose main file is the first of `draft.files`.
pub fn read(draft: &mut Draft) -> Result<()> {
    let lines = preprocess::lines(&mut draft.files)?;
    let (mut writer, mut rest) = (Writer::default(), &lines[..]);
    while !rest.is_empty() {
        rest = &rest[writer.block(&mut draft.scribe, rest)..];
    }
    writer.inline.write_footnotes(&mut draft.scribe);
    if writer.attributes.is_spent() { Err(too_long(draft.path)) } else { Ok(()) }
}

/// Reads a quote that was copied from the source.
pub fn read_quote(scribe: &mut Scribe, quote: &str) {
    Inline::default().write(scribe, Joined::of(&Passage::over(0, quote.into()).lines()));
}

#[derive(Default)]
struct Writer {
    attributes: Attributes,
    inline: Inline,
    /// What the lines above the next block say of it.
    list: AttributeList,
    title: Option<std::ops::Range<usize>>,
}

impl Writer {
    /// Writes the block that starts at the first line, and returns how many lines it has.
    fn block(&mut self, scribe: &mut Scribe, lines: &[Passage]) -> usize {
        let (line, text) = (&lines[0], lines[0].text().trim_end());
        if text.is_empty() || text == "+" {
            return 1;
        } else if let Some(count) = self.attributes.apply(lines) {
            return count;
        } else if is_attribute_list(text) {
            self.list.extend(&text[1..text.len() - 1]);
            return 1;
        } else if let Some(title) = text
            .strip_prefix('.')
            .filter(|title| !title.starts_with([' ', '.', '\t']) && !title.is_empty())
        {
            let start = scribe.position();
            self.text(scribe, BlockKind::Paragraph, &[line.locate(title)]);
            self.title = Some(start..scribe.position());
            return 1;
        }
        let (list, title) = (std::mem::take(&mut self.list), self.title.take());
        let is_table = table::is_fence(text);
        if is_table || is_verbatim_fence(text) || (is_fence(text) && list.style() == "comment") {
            let fence = if text.starts_with("```") { "```" } else { text };
            let inside = &lines[1..]
                [..lines[1..].iter().take_while(|line| line.text().trim_end() != fence).count()];
            if is_table {
                let rows = table::rows(inside, text, &list);
                let write = |scribe: &mut Scribe, lines: &[Passage]| {
                    self.inline.write(scribe, self.attributes.expand(lines))
                };
                let mut table = plain::write_table(scribe, &rows, Borders::Bars, write);
                (table.caption, table.label) = (title, list.id());
                scribe.add_table(table);
            } else {
                self.verbatim(scribe, inside, &list, text.starts_with('+'));
            }
            return lines.len().min(inside.len() + 2);
        } else if is_fence(text) || ["'''", "<<<"].contains(&text) || is_block_macro(text) {
            return 1;
        }
        let heading = text.trim_start_matches(['=', '#']);
        if heading.len() < text.len() && heading.starts_with(' ') {
            self.text(scribe, BlockKind::Heading, &[line.locate(heading)]);
            return 1;
        }
        self.paragraph(scribe, lines, &list)
    }

    fn paragraph(&mut self, scribe: &mut Scribe, lines: &[Passage], list: &AttributeList) -> usize {
        let continues = |line: &&Passage| {
            let text = line.words();
            let is_block = is_fence(text) || table::is_fence(text) || is_attribute_list(text);
            let is_entry = Attributes::is_entry(text);
            !(text.is_empty()
                || text == "+"
                || text.starts_with('|')
                || is_block
                || is_entry
                || item(text).is_some())
        };
        let count = 1 + lines[1..].iter().take_while(continues).count();
        let (mut own, words) = (lines[..count].to_vec(), lines[0].words());
        let is_styled = ["source", "listing", "literal", "comment", "stem", "latexmath"]
            .contains(&list.style());
        match item(words) {
            _ if is_styled => self.verbatim(scribe, &own, list, false),
            Some(text) => {
                own[0] = lines[0].locate(text);
                self.text(scribe, BlockKind::Item, &own);
            }
            None if words.starts_with('|') => self.text(scribe, BlockKind::Row, &own),
            None => self.text(scribe, BlockKind::Paragraph, &own),
        }
        count
    }

    fn text(&mut self, scribe: &mut Scribe, kind: BlockKind, lines: &[Passage]) {
        scribe.block(kind);
        self.inline.write(scribe, self.attributes.expand(lines));
    }

    fn verbatim(
        &mut self,
        scribe: &mut Scribe,
        lines: &[Passage],
        list: &AttributeList,
        is_passed: bool,
    ) {
        let joined = Joined::of(lines);
        scribe.block(BlockKind::Paragraph);
        match list.style() {
            "comment" => {}
            "stem" | "latexmath" => joined.write_formula(scribe, 0..joined.text.len()),
            _ if is_passed => joined.write_all(scribe),
            _ => lines.iter().for_each(|line| line.write_code(scribe)),
        }
    }
}

/// The text of a list's item. A dash or a number stays in it, as in plain text.
fn item(words: &str) -> Option<&str> {
    let text = words.trim_start_matches(['*', '.']);
    let is_marked = text.len() < words.len() && text.starts_with(' ');
    is_marked.then_some(text).or(plain::starts_item(words).then_some(words))
}

/// Whether a line opens or closes a block.
fn is_fence(text: &str) -> bool {
    text == "--" || is_verbatim_fence(text) || is_repeated(text, b"=*_")
}

/// Whether a line opens or closes a block whose content is not markup.
fn is_verbatim_fence(text: &str) -> bool {
    text.starts_with("```") || is_repeated(text, b"-.+")
}

fn is_repeated(text: &str, marks: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() >= 4 && marks.contains(&bytes[0]) && bytes.iter().all(|&byte| byte == bytes[0])
}

/// Whether a line is like `[cols="1,2"]` or `[[results]]`. An interval on a line of its own is
/// kept as text, so that no figure goes unseen.
fn is_attribute_list(text: &str) -> bool {
    let inside = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    inside.is_some_and(|inside| {
        inside.starts_with(|c: char| c.is_alphabetic() || "[#.%,\"".contains(c))
            && (inside.starts_with('[') || !inside.contains(']'))
    })
}

/// Whether a line is like `image::plot.png[width=400]`.
fn is_block_macro(text: &str) -> bool {
    text.ends_with(']')
        && ["image::", "video::", "audio::", "toc::"].iter().any(|name| text.starts_with(name))
}

#[cfg(test)]
mod tests;
