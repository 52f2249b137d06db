//! Paragraphs, and the runs of text in them.

use std::collections::VecDeque;

use super::Cause;
use super::styles::{Look, Styles};
use super::xml::Element;
use crate::prose::{BlockKind, STRUCK_OUT, Script, UNKNOWN};
use crate::read::symbol_font::glyphs_of;
use crate::scribe::Scribe;

/// Tracked deletions, the second copy of a text box, and the reading aids above Japanese text.
const UNSEEN: [&str; 4] = ["del", "moveFrom", "Fallback", "rt"];

/// 16 points, in Word's units for drawings.
const TALLEST_LETTER: u64 = 16 * 12_700;

/// Reads the blocks of every part in turn.
pub struct Reader<'a> {
    pub scribe: &'a mut Scribe,
    styles: Styles,
}

/// Walks the tree of one block.
pub struct Walker<'a> {
    pub scribe: &'a mut Scribe,
    styles: &'a Styles,
    /// What the open paragraph's style gives its runs.
    paragraph: Look,
    /// Where an equation's structure puts the text, whatever its run says.
    pub script: Option<Script>,
    /// Text boxes, which wait for the end of the block so that they interrupt no sentence.
    boxes: VecDeque<&'a Element>,
    has_foreign_text: bool,
}

impl<'a> Reader<'a> {
    pub fn new(scribe: &'a mut Scribe) -> Self {
        Self { scribe, styles: Styles::default() }
    }

    pub fn block(&mut self, block: &Element) -> Result<(), Cause> {
        if block.name == "style" {
            self.styles.define(block);
            return Ok(());
        }
        let mut walker = Walker {
            scribe: self.scribe,
            styles: &self.styles,
            paragraph: Look::default(),
            script: None,
            boxes: VecDeque::new(),
            has_foreign_text: false,
        };
        walker.element(block);
        while let Some(text_box) = walker.boxes.pop_front() {
            walker.children(text_box);
        }
        if walker.has_foreign_text {
            return Err("some of its text is an embedded file that Word has not yet merged".into());
        }
        if self.scribe.is_full() { Err("it is too long".into()) } else { Ok(()) }
    }
}

impl<'a> Walker<'a> {
    pub fn children(&mut self, parent: &'a Element) {
        parent.children.iter().for_each(|child| self.element(child));
    }

    pub fn element(&mut self, element: &'a Element) {
        let start = self.scribe.position();
        match element.name.as_str() {
            name if name.ends_with("Pr") || UNSEEN.contains(&name) => {}
            "p" => self.paragraph(element),
            "r" => self.run(element),
            "tbl" => self.table(element),
            "txbxContent" => self.boxes.push_back(element),
            "altChunk" => self.has_foreign_text = true,
            "hyperlink" => {
                self.children(element);
                match element.attribute("anchor") {
                    // An entry of the table of contents: a heading again, and its page.
                    Some(anchor) if anchor.starts_with("_Toc") => self.scribe.set_aside(start),
                    anchor => self.scribe.end_link(start, anchor.is_some()),
                }
            }
            "inline" => {
                // A picture no taller than a letter may be a sign. Any other keeps figures apart.
                let height =
                    element.child("extent").and_then(|size| size.attribute("cy")?.parse().ok());
                match height.is_some_and(|height: u64| height <= TALLEST_LETTER) {
                    true => self.write(&UNKNOWN.to_string(), Look::default()),
                    false => self.scribe.wide_gap(0..0),
                }
                self.children(element);
            }
            _ => self.equation_or_children(element),
        }
    }

    fn paragraph(&mut self, paragraph: &'a Element) {
        let properties = paragraph.properties();
        self.paragraph = self.styles.of_paragraph(properties);
        self.scribe.block(match properties.child("numPr") {
            _ if self.paragraph.is_heading == Some(true) => BlockKind::Heading,
            Some(_) => BlockKind::Item,
            None => BlockKind::Paragraph,
        });
        self.children(paragraph);
        self.scribe.block(BlockKind::Paragraph);
    }

    fn run(&mut self, run: &'a Element) {
        let properties = run.properties();
        let styled = self.styles.look(properties.value("rStyle")).within(self.paragraph);
        let look = Look::of_run(properties).over(styled);
        if look.hidden == Some(true) {
            return;
        }
        let start = self.scribe.position();
        // In an equation, a tracked insertion lies inside its run.
        for child in &run.child("ins").unwrap_or(run).children {
            match child.name.as_str() {
                "t" => self.write(&child.text, look),
                "noBreakHyphen" => self.write("-", look),
                "sym" => self.write(&symbol(child).to_string(), Look { glyphs: None, ..look }),
                "tab" | "ptab" | "br" | "cr" => self.scribe.wide_gap(0..0),
                // An equation of MathType's is a picture, and may be no more than a minus sign.
                "object" => self.write(&UNKNOWN.to_string(), look),
                _ => self.element(child),
            }
        }
        let is_bold_formula = run
            .child("rPr")
            .and_then(|own| own.value("sty"))
            .is_some_and(|style| style.starts_with('b'));
        if look.bold == Some(true) || is_bold_formula {
            self.scribe.bold(start, None);
        }
        if look.struck == Some(true) {
            self.scribe.doubt(start, STRUCK_OUT);
        }
    }

    pub fn write(&mut self, text: &str, look: Look) {
        if !text.is_empty() {
            self.scribe.set_script(self.script.or(look.script).unwrap_or_default());
            self.scribe.glyphs = look.glyphs.flatten();
            self.scribe.push_str(text, 0..0);
            self.scribe.glyphs = None;
        }
    }
}

/// The character that a `sym` element names by its font and its code.
fn symbol(element: &Element) -> char {
    let code = element.attribute("char").and_then(|code| u32::from_str_radix(code, 16).ok());
    let c = code.and_then(char::from_u32).unwrap_or(UNKNOWN);
    element.attribute("font").and_then(glyphs_of).map_or(c, |glyphs| glyphs(c))
}
