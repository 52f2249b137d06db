//! How a run of text is set, by its own properties and by its styles.

use std::collections::HashMap;

use super::xml::Element;
use crate::prose::Script;
use crate::read::symbol_font::glyphs_of;
use crate::scribe::Glyphs;

/// The most styles that are followed through `basedOn`, which may form a cycle.
const LONGEST_CHAIN: usize = 32;

/// What some properties say. Each is `None` where they leave it to a style.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub script: Option<Script>,
    pub hidden: Option<bool>,
    pub bold: Option<bool>,
    pub struck: Option<bool>,
    /// The font, as [`glyphs_of`] gives it.
    pub glyphs: Option<Option<Glyphs>>,
    pub is_heading: Option<bool>,
}

impl Look {
    /// What a run's `rPr` says.
    pub fn of_run(properties: &Element) -> Self {
        let aligned = properties.value("vertAlign").map(|value| match value {
            "superscript" => Script::Raised,
            "subscript" => Script::Lowered,
            _ => Script::Level,
        });
        // In half points. Less than two points is a nudge.
        let moved = match properties.value("position").and_then(|rise| rise.parse::<i32>().ok()) {
            Some(4..) => Some(Script::Raised),
            Some(..=-4) => Some(Script::Lowered),
            _ => None,
        };
        let font = properties.child("rFonts").and_then(|fonts| fonts.attribute("ascii"));
        Self {
            script: aligned.filter(|&script| script != Script::Level).or(moved).or(aligned),
            hidden: properties.switch("vanish"),
            bold: properties.switch("b"),
            struck: properties.switch("strike").max(properties.switch("dstrike")),
            glyphs: font.map(glyphs_of),
            is_heading: None,
        }
    }

    /// This look, and `base` where it says nothing.
    pub fn over(self, base: Look) -> Look {
        Look {
            script: self.script.or(base.script),
            hidden: self.hidden.or(base.hidden),
            bold: self.bold.or(base.bold),
            struck: self.struck.or(base.struck),
            glyphs: self.glyphs.or(base.glyphs),
            is_heading: self.is_heading.or(base.is_heading),
        }
    }

    /// A character style inside a paragraph style. A switch that both turn on is off.
    pub fn within(self, paragraph: Look) -> Look {
        let toggled = |own: Option<bool>, outer| Some((own == Some(true)) != (outer == Some(true)));
        Look {
            hidden: toggled(self.hidden, paragraph.hidden),
            bold: toggled(self.bold, paragraph.bold),
            struck: toggled(self.struck, paragraph.struck),
            ..self.over(paragraph)
        }
    }
}

#[derive(Default)]
pub struct Styles {
    /// Each style's own look, and the style that it is based on.
    by_id: HashMap<String, (Look, Option<String>)>,
    /// The style of a paragraph that names none.
    default_paragraph: Option<String>,
}

impl Styles {
    pub fn define(&mut self, style: &Element) {
        let Some(id) = style.attribute("styleId") else { return };
        // The id is in the author's language, and the name is not.
        let is_heading = style.value("name").is_some_and(names_heading);
        let look = style.child("rPr").map(Look::of_run).unwrap_or_default();
        let look = Look { is_heading: is_heading.then_some(true), ..look };
        self.by_id.insert(id.into(), (look, style.value("basedOn").map(Into::into)));
        if style.attribute("type") == Some("paragraph") && style.attribute("default") == Some("1") {
            self.default_paragraph = Some(id.into());
        }
    }

    /// What a paragraph's `pPr` gives its runs.
    pub fn of_paragraph(&self, properties: &Element) -> Look {
        let id = properties.value("pStyle").or(self.default_paragraph.as_deref());
        let by_id = Look { is_heading: id.map(names_heading), ..Look::default() };
        self.look(id).over(by_id)
    }

    pub fn look(&self, id: Option<&str>) -> Look {
        let first = id.and_then(|id| self.by_id.get(id));
        let chain = std::iter::successors(first, |(_, base)| self.by_id.get(base.as_ref()?));
        chain.take(LONGEST_CHAIN).fold(Look::default(), |look, (base, _)| look.over(*base))
    }
}

fn names_heading(name: &str) -> bool {
    name.starts_with("heading") || name.starts_with("Heading") || name == "Title"
}
