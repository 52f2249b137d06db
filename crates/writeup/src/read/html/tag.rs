//! What the names of HTML's elements mean for the text.

use html5gum::StartTag;

use crate::prose::BlockKind;

pub const VOID: [&str; 13] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
];
pub const UNSEEN: [&str; 6] = ["script", "style", "template", "noscript", "iframe", "datalist"];
/// Outside a formula or a drawing, these are unknown elements, and their text is shown.
pub const UNSEEN_IN_XML: [&str; 3] = ["annotation", "annotation-xml", "metadata"];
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

/// A start tag.
pub struct Tag {
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    pub fn of(tag: &StartTag<usize>) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes =
            tag.attributes.iter().map(|(name, value)| (text(name), text(&value.value)));
        Self { name: text(&tag.name), attributes: attributes.collect() }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").unwrap_or_default().split_whitespace()
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.classes().any(|own| own == class)
    }

    /// The kind of block that it starts, if it starts one.
    pub fn block_kind(&self) -> Option<BlockKind> {
        match self.name.as_str() {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "title" => Some(BlockKind::Heading),
            "li" => Some(BlockKind::Item),
            "pre" => Some(BlockKind::Code),
            name => BLOCKS.contains(&name).then_some(BlockKind::Paragraph),
        }
    }

    /// The open elements that it ends without saying so, as `<td>` does the cell before it, and
    /// those past which it ends nothing.
    pub fn implied_ends(&self) -> (&'static [&'static str], &'static [&'static str]) {
        match self.name.as_str() {
            "td" | "th" => (&["td", "th"], &["tr", "table"]),
            "tr" => (&["tr", "caption"], &["table"]),
            "thead" | "tbody" | "tfoot" => {
                (&["tr", "caption", "thead", "tbody", "tfoot"], &["table"])
            }
            "li" => (&["li"], &["ul", "ol"]),
            "dt" | "dd" => (&["dt", "dd"], &["dl"]),
            "a" => (&["a"], &[]),
            _ if self.block_kind().is_some() => (&["p"], &["td", "th", "svg"]),
            _ => (&[], &[]),
        }
    }
}
