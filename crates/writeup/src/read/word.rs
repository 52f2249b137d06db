//! Word's `.docx`: the body, then its footnotes, endnotes, headers and footers.

use std::collections::HashMap;
use std::io::{BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::too_long;
use crate::prose::{BlockKind, Scribe, Script};
use retally_base::error::{Error, Result, contain};
use retally_base::limits::TEXT_BYTES;

/// Word spends tens of bytes of markup on each byte of text.
const MARKUP_BYTES: u64 = 16 * TEXT_BYTES as u64;
/// Tracked deletions, field codes, earlier formatting, and the second copy of a text box.
const UNSEEN: [&str; 8] =
    ["del", "moveFrom", "instrText", "delText", "rPrChange", "pPrChange", "Fallback", "tabs"];

type Failure = Box<dyn std::error::Error>;

pub fn read(scribe: &mut Scribe, path: &str, bytes: &[u8]) -> Result<()> {
    let mut reader = Reader {
        scribe,
        allowance: MARKUP_BYTES,
        styles: HashMap::new(),
        open: Vec::new(),
        look: Look::default(),
        style: None,
    };
    let outcome = contain(|| reader.archive(bytes)).unwrap_or_else(|| Err("it is damaged".into()));
    if reader.allowance == 0 {
        return Err(too_long(path));
    }
    outcome.map_err(|cause| {
        Error::does_not_hold(format!("cannot read {path} as a Word file: {cause}"))
            .hint("save it again as .docx, without a password")
    })
}

/// How a run of text is set.
#[derive(Clone, Copy, Default)]
struct Look {
    script: Script,
    hidden: bool,
}

/// An open element, and the scribe's state before it.
struct Element {
    name: String,
    start: usize,
    was_muted: bool,
    was_in_row: bool,
}

struct Reader<'a> {
    scribe: &'a mut Scribe,
    allowance: u64,
    styles: HashMap<String, Look>,
    open: Vec<Element>,
    look: Look,
    /// The style that is being defined.
    style: Option<String>,
}

impl Reader<'_> {
    fn archive(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        let mut names = Vec::new();
        for name in archive.file_names() {
            names.push(name?.to_string());
        }
        names.sort();
        for kind in ["styles", "document", "footnotes", "endnotes", "header", "footer"] {
            let is_part = |name: &&String| {
                let stem = name.strip_prefix("word/").and_then(|name| name.strip_suffix(".xml"));
                stem.is_some_and(|stem| stem.trim_end_matches(|c: char| c.is_ascii_digit()) == kind)
            };
            if kind == "document" && !names.iter().any(|name| is_part(&name)) {
                return Err("it holds no word/document.xml".into());
            }
            for name in names.iter().filter(is_part) {
                let mut part = archive.by_name(name)?.take(self.allowance);
                let outcome = self.part(&mut part);
                self.allowance = part.limit();
                outcome?;
            }
        }
        Ok(())
    }

    fn part(&mut self, part: impl Read) -> Result<(), Failure> {
        let (mut xml, mut buffer) =
            (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
        while !self.scribe.is_full() {
            match xml.read_event_into(&mut buffer)? {
                Event::Start(_) if self.open.len() > 1000 => {
                    return Err("it nests too deeply".into());
                }
                Event::Start(tag) => self.start(&tag),
                Event::Empty(tag) => {
                    self.start(&tag);
                    self.end();
                }
                Event::End(_) => self.end(),
                Event::Text(text) => self.text(&text),
                Event::CData(text) => self.text(&text),
                Event::GeneralRef(entity) => {
                    self.text(&quick_xml::escape::unescape(&format!("&{};", &*entity))?)
                }
                Event::Eof if self.open.is_empty() => break,
                Event::Eof => return Err("it is cut short".into()),
                _ => {}
            }
            buffer.clear();
        }
        Ok(())
    }

    fn start(&mut self, tag: &BytesStart) {
        let name = tag.local_name().into_inner();
        let value = || attribute(tag, "val").unwrap_or_default();
        let (start, was_muted, was_in_row) =
            (self.scribe.position(), self.scribe.muted, self.scribe.in_row);
        self.scribe.muted |= UNSEEN.contains(&name);
        match name {
            // A deleted row says so among its properties, and stays muted until it ends.
            "del" if self.is_inside("trPr") => {
                self.open.last_mut().into_iter().for_each(|properties| properties.was_muted = true)
            }
            _ if self.scribe.muted => {}
            "style" => (self.style, self.look) = (attribute(tag, "styleId"), Look::default()),
            "r" => self.look = Look::default(),
            "rStyle" | "basedOn" => {
                self.look = self.styles.get(&value()).copied().unwrap_or_default()
            }
            "vanish" => self.look.hidden = !["0", "false", "off"].contains(&value().as_str()),
            "vertAlign" => {
                self.look.script = match value().as_str() {
                    "superscript" => Script::Raised,
                    "subscript" => Script::Lowered,
                    _ => Script::Level,
                }
            }
            // In half points. Less than two points up is a nudge, not a superscript.
            "position" if value().parse().is_ok_and(|rise: i32| rise >= 4) => {
                self.look.script = Script::Raised
            }
            "pStyle" if value().starts_with("Heading") || value() == "Title" => {
                self.scribe.block(BlockKind::Heading)
            }
            "numPr" => self.scribe.block(BlockKind::Item),
            "tr" => {
                self.scribe.block(BlockKind::Row);
                self.scribe.in_row = true;
            }
            "tc" => self.scribe.cell_border(0..0),
            "tab" | "br" | "cr" | "txbxContent" => self.scribe.wide_gap(0..0),
            "noBreakHyphen" => self.write("-"),
            "sym" => self.write(symbol(tag)),
            "den" => self.write("/"),
            _ => {}
        }
        self.open.push(Element { name: name.to_string(), start, was_muted, was_in_row });
    }

    fn end(&mut self) {
        let Some(element) = self.open.pop() else { return };
        match element.name.as_str() {
            "style" => self.styles.extend(self.style.take().map(|style| (style, self.look))),
            "hyperlink" | "hdr" | "ftr" => self.scribe.set_aside(element.start),
            "tr" => self.scribe.cell_border(0..0),
            _ => {}
        }
        self.scribe.in_row = element.was_in_row;

        // What a row's properties muted, only the row's end restores.
        if UNSEEN.contains(&element.name.as_str())
            || ["trPr", "tr"].contains(&element.name.as_str())
        {
            self.scribe.muted = element.was_muted;
        }
        if ["p", "tr"].contains(&element.name.as_str()) {
            self.scribe.block(BlockKind::Paragraph);
        }
    }

    fn is_inside(&self, name: &str) -> bool {
        self.open.last().is_some_and(|element| element.name == name)
    }

    fn text(&mut self, text: &str) {
        if self.is_inside("t") {
            self.write(text);
        }
    }

    fn write(&mut self, text: &str) {
        // An equation raises and lowers by its structure, and other text by its run's look.
        let structural = self.open.iter().rev().find_map(|element| match element.name.as_str() {
            "sup" => Some(Script::Raised),
            "sub" => Some(Script::Lowered),
            _ => None,
        });
        if !self.look.hidden {
            self.scribe.set_script(structural.unwrap_or(self.look.script));
            self.scribe.push_str(text, 0..0);
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag
        .attributes()
        .flatten()
        .find(|attribute| attribute.key.local_name().into_inner() == name);
    found.map(|attribute| attribute.value.into_owned())
}

/// The characters of the Symbol font that bear on a figure.
fn symbol(tag: &BytesStart) -> &'static str {
    let code = attribute(tag, "char")
        .filter(|_| attribute(tag, "font").is_some_and(|font| font == "Symbol"));
    match code.and_then(|code| u16::from_str_radix(&code, 16).ok()).map(|code| code & 0xff) {
        Some(0x2d) => "−",
        Some(0x3c) => "<",
        Some(0x3e) => ">",
        Some(0xa3) => "≤",
        Some(0xb1) => "±",
        Some(0xb3) => "≥",
        Some(0xb4) => "×",
        _ => "\u{fffd}",
    }
}
