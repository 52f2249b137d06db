//! A part of a Word file as small trees, one paragraph or table at a time.

use std::io::{BufReader, Read};

use quick_xml::events::{BytesStart, Event};

use super::Cause;

/// Trees are walked by recursion.
const DEEPEST: usize = 200;
/// The most elements that are held at once: enough for a table of 100,000 cells.
const MOST_ELEMENTS: usize = 2_000_000;
/// The attributes that bear on what is printed.
const ATTRIBUTES: [&str; 9] =
    ["val", "styleId", "default", "type", "ascii", "font", "char", "anchor", "cy"];

/// An element. Names have no namespace prefix.
#[derive(Default)]
pub struct Element {
    pub name: String,
    attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    fn of(tag: &BytesStart) -> Self {
        let attributes = tag
            .attributes()
            .with_checks(false)
            .flatten()
            .filter_map(|attribute| {
                let name = attribute.key.local_name().into_inner();
                let known = ATTRIBUTES.into_iter().find(|known| *known == name)?;
                Some((known, quick_xml::escape::unescape(&attribute.value).ok()?.into_owned()))
            })
            .collect();
        Self { name: tag.local_name().into_inner().into(), attributes, ..Self::default() }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|(_, value)| value.as_str())
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The `val` of a child.
    pub fn value(&self, child: &str) -> Option<&str> {
        self.child(child)?.attribute("val")
    }

    /// Whether a child that is a switch is on, if it is there.
    pub fn switch(&self, child: &str) -> Option<bool> {
        Some(!matches!(self.child(child)?.attribute("val"), Some("0" | "false" | "off")))
    }

    /// The child that holds its properties, such as a paragraph's `pPr`.
    pub fn properties(&self) -> &Element {
        static NONE: Element = Element {
            name: String::new(),
            attributes: Vec::new(),
            children: Vec::new(),
            text: String::new(),
        };
        let is_own = |child: &&Element| child.name.strip_suffix("Pr") == Some(&self.name);
        // A run in an equation has two: the equation's, then the usual one.
        self.children.iter().take(3).rfind(is_own).unwrap_or(&NONE)
    }
}

/// Calls `visit` with each child of the root, or of the root's `body`.
pub fn for_each_block(
    part: impl Read,
    mut visit: impl FnMut(&Element) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
    xml.config_mut().expand_empty_elements = true;
    let (mut open, mut containers, mut held) = (Vec::<Element>::new(), 0, 0);
    loop {
        let event = xml.read_event_into(&mut buffer)?;
        let text = open.last_mut().filter(|last| last.name == "t").map(|last| &mut last.text);
        match (event, text) {
            (Event::Text(piece), Some(text)) => text.push_str(&piece),
            (Event::CData(piece), Some(text)) => text.push_str(&piece),
            (Event::GeneralRef(entity), Some(text)) => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*entity))?);
            }
            (Event::Start(tag), _) => {
                let element = Element::of(&tag);
                held += 1;
                if open.len() >= DEEPEST {
                    return Err("it nests too deeply".into());
                } else if held > MOST_ELEMENTS {
                    return Err("one of its paragraphs or tables is too large".into());
                } else if open.is_empty() && (containers == 0 || element.name == "body") {
                    containers += 1;
                } else {
                    open.push(element);
                }
            }
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (Some(element), Some(parent)) => parent.children.push(element),
                (Some(block), None) => {
                    held = 0;
                    visit(&block)?;
                }
                (None, _) => containers -= 1,
            },
            (Event::Eof, _) if containers == 0 => return Ok(()),
            (Event::Eof, _) => return Err("it is cut short".into()),
            _ => {}
        }
        buffer.clear();
    }
}
