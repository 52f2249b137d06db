//! What an element's tag, classes and style say of how its text is set.

use std::collections::HashMap;

use super::Tag;
use crate::prose::Script;
use crate::read::symbol_font::glyphs_of;
use crate::scribe::Glyphs;

/// Each is `None` where nothing says.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub bold: Option<bool>,
    pub script: Option<Script>,
    pub struck: Option<bool>,
    /// The font, as [`glyphs_of`] gives it.
    pub glyphs: Option<Option<Glyphs>>,
    /// `display: none`: it takes no room.
    pub is_removed: bool,
    /// `visibility: hidden`: it leaves a blank.
    pub is_blank: bool,
}

/// The rules of a page's `<style>` elements whose selector is one class or one id.
#[derive(Default)]
pub struct StyleSheet(HashMap<String, Style>);

impl Style {
    fn of_tag(tag: &Tag) -> Self {
        let name = tag.name.as_str();
        let says_bold = |word: &str| word.split(['-', '_']).any(|part| part == "bold");
        let is_bold = matches!(name, "b" | "strong")
            || tag.classes().any(says_bold)
            || tag.attribute("mathvariant").is_some_and(says_bold);
        Self {
            bold: is_bold.then_some(true),
            script: match name {
                "sup" => Some(Script::Raised),
                "sub" => Some(Script::Lowered),
                _ => None,
            },
            struck: matches!(name, "del" | "s" | "strike").then_some(true),
            glyphs: tag.attribute("face").map(glyphs_of),
            is_removed: tag.attribute("hidden").is_some(),
            is_blank: name == "mphantom",
        }
    }

    /// Obeys CSS declarations, such as `font-weight: bold; color: red`.
    fn declare(&mut self, declarations: &str) {
        let declarations = declarations.to_lowercase();
        for (property, value) in declarations.split(';').filter_map(|one| one.split_once(':')) {
            let value = value.split(['!', ',']).next().unwrap_or_default().trim();
            match (property.trim(), value) {
                ("font-weight", _) => {
                    let is_heavy = value.parse().is_ok_and(|weight: u32| weight >= 600);
                    self.bold = Some(is_heavy || value.starts_with("bold"));
                }
                ("vertical-align", "super") => self.script = Some(Script::Raised),
                ("vertical-align", "sub") => self.script = Some(Script::Lowered),
                ("text-decoration" | "text-decoration-line", _) => {
                    self.struck = Some(value.contains("line-through"));
                }
                ("font-family", _) => {
                    self.glyphs = Some(glyphs_of(value.trim_matches(['"', '\''])))
                }
                ("display", _) => self.is_removed = value == "none",
                ("visibility", _) => self.is_blank = value == "hidden",
                _ => {}
            }
        }
    }
}

impl StyleSheet {
    /// Takes in the text of a `<style>` element.
    pub fn add(&mut self, css: &str) {
        let pieces =
            css.split("/*").map(|piece| piece.split_once("*/").map_or(piece, |(_, rest)| rest));
        let css: String = pieces.collect();
        for (selectors, declarations) in css.split('}').filter_map(|rule| rule.split_once('{')) {
            let mut declared = Style::default();
            declared.declare(declarations);
            for selector in selectors.split(',') {
                // `td.best` counts as `.best`. Any longer selector never equals a class or an id.
                let name = selector.trim().trim_start_matches(|c: char| c.is_ascii_alphanumeric());
                overlay(self.0.entry(name.into()).or_default(), &declared);
            }
        }
    }

    /// An element's style: by its tag, then its classes, its id and its own `style`.
    pub fn style_of(&self, tag: &Tag) -> Style {
        let mut style = Style::of_tag(tag);
        if !self.0.is_empty() {
            let classes = tag.classes().map(|class| format!(".{class}"));
            let selectors = classes.chain(tag.attribute("id").map(|id| format!("#{id}")));
            selectors
                .filter_map(|name| self.0.get(&name))
                .for_each(|rule| overlay(&mut style, rule));
        }
        style.declare(tag.attribute("style").unwrap_or_default());
        style
    }
}

/// What a sheet hides is still read, since a script may show it, as it does a page's other tabs.
fn overlay(style: &mut Style, rule: &Style) {
    style.bold = rule.bold.or(style.bold);
    style.script = rule.script.or(style.script);
    style.struck = rule.struck.or(style.struck);
    style.glyphs = rule.glyphs.or(style.glyphs);
}
