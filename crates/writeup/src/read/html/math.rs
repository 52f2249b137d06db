//! Formulas in HTML: MathML, what KaTeX and MathJax render, and the TeX that they start from.

use std::ops::Range;
use std::sync::Arc;

use super::{Element, Tag};
use crate::prose::{Script, UNKNOWN};
use crate::read::{latex, plain};
use crate::scribe::Scribe;

/// KaTeX's classes for parts that it stacks by style alone, in another order than they are read.
const STACKED: [&str; 3] = ["msupsub", "mfrac", "sqrt"];

/// Whether an element is the picture of a formula that its parent also gives as MathML.
pub fn is_second_copy(tag: &Tag, parent: Option<&Element>) -> bool {
    let follows_sibling = parent.is_some_and(|parent| parent.children > 1);
    let is_in_mathjax = parent.is_some_and(|parent| parent.tag.name == "mjx-container");
    let has_mathml = parent.is_some_and(|parent| parent.tag.attribute("data-mathml").is_some());
    (tag.has_class("katex-html") && follows_sibling)
        || (has_mathml && tag.attribute("aria-hidden") == Some("true"))
        || tag.has_class("MathJax_Preview")
        || (is_in_mathjax && tag.name != "mjx-assistive-mml")
}

/// Whether an element holds TeX that a script would render.
pub fn holds_tex(tag: &Tag) -> bool {
    tag.has_class("math") || tag.has_class("arithmatex")
}

/// Whether an element is a `<script>` of TeX that MathJax has not rendered, and so given no id.
pub fn is_tex_script(tag: &Tag) -> bool {
    tag.attribute("type").is_some_and(|kind| kind.starts_with("math/tex"))
        && tag.attribute("id").is_none()
}

/// The sign that an image stands for, as on journals' older pages.
pub fn pictured_sign(tag: &Tag) -> Option<&str> {
    let alt = tag.attribute("alt")?.trim();
    let is_sign = alt.chars().count() == 1 && !alt.contains(char::is_alphanumeric);
    if alt.eq_ignore_ascii_case("minus") { Some("−") } else { is_sign.then_some(alt) }
}

/// Writes TeX in which `<` and `&` are entities.
pub fn write_tex(scribe: &mut Scribe, source: &Arc<str>, span: Range<usize>) {
    let mut at = span.start;
    while at < span.end {
        let entity = source[at..span.end].find('&').map_or(span.end, |offset| at + offset);
        let after =
            source[entity..span.end].find(';').map_or(span.end, |offset| entity + offset + 1);
        latex::read_formula(scribe, source, at..entity);
        plain::inline(scribe, source, entity..after);
        at = after;
    }
}

/// Where its parent's structure puts the latest child.
pub fn script_of_child(parent: &Element) -> Option<Script> {
    match (parent.tag.name.as_str(), parent.children) {
        ("msup", 2) | ("msubsup" | "munderover", 3) | ("mroot", 2) => Some(Script::Raised),
        ("msub" | "msubsup" | "munder" | "munderover", 2) => Some(Script::Lowered),
        ("mmultiscripts", index @ 2..) if index % 2 == 0 => Some(Script::Lowered),
        ("mmultiscripts", 2..) => Some(Script::Raised),
        _ => None,
    }
}

/// What its parent prints before the latest child.
pub fn before_child(parent: &Element) -> &str {
    match (parent.tag.name.as_str(), parent.children) {
        ("mfrac", 2) => "/",
        ("mfenced", 2..) => parent.tag.attribute("separators").unwrap_or(","),
        _ => "",
    }
}

/// What an element prints before its content.
pub fn opening(tag: &Tag) -> &str {
    match tag.name.as_str() {
        "msqrt" | "mroot" => "√",
        "mfenced" => tag.attribute("open").unwrap_or("("),
        // The space keeps the 2 of 2⅓ out of the numerator.
        "mfrac" | "mspace" => " ",
        _ => "",
    }
}

/// Writes what an element prints after its content, which began at `start`.
pub fn close(scribe: &mut Scribe, tag: &Tag, start: usize, origin: Range<usize>) {
    match tag.name.as_str() {
        "mfenced" => scribe.push_str(tag.attribute("close").unwrap_or(")"), origin),
        "mfrac" => scribe.push(' ', origin),
        // Without its MathML, what MathJax draws has no text.
        "mjx-container" if scribe.position() == start => scribe.push(UNKNOWN, origin),
        "mtd" => scribe.wide_gap(origin),
        _ => {}
    }
}

/// Whether an element is a part of KaTeX's picture that cannot be read in order.
pub fn is_stacked(tag: &Tag) -> bool {
    STACKED.iter().any(|class| tag.has_class(class))
}
