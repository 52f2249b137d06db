//! Fonts that print symbols under the codes of letters, as Word's Symbol font does.

use crate::prose::UNKNOWN;
use crate::scribe::Glyphs;

/// Adobe's Symbol encoding, from the codes 0x20 and 0xA0 on.
const SYMBOL: [&str; 2] = [
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    " ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
];
const PICTORIAL: [&str; 6] =
    ["wingdings", "webdings", "zapfdingbats", "zapf dingbats", "mt extra", "marlett"];

/// What a font prints for each character, unless it is an ordinary font.
pub fn glyphs_of(font: &str) -> Option<Glyphs> {
    let font = font.to_lowercase();
    if matches!(font.as_str(), "symbol" | "symbolmt" | "symbol mt") {
        Some(symbol)
    } else {
        PICTORIAL.iter().any(|name| font.starts_with(name)).then_some(picture)
    }
}

fn symbol(c: char) -> char {
    let Some(code) = code_of(c) else { return c };
    let (glyphs, first) = if code < 0xa0 { (SYMBOL[0], 0x20) } else { (SYMBOL[1], 0xa0) };
    glyphs.chars().nth(code - first).unwrap_or(UNKNOWN)
}

fn picture(c: char) -> char {
    code_of(c).map_or(c, |_| UNKNOWN)
}

/// A character's code in such a font. Word stores it as it is, or after 0xF000.
fn code_of(c: char) -> Option<usize> {
    let is_coded = matches!(c, '!'..='\u{ff}' | '\u{f020}'..='\u{f0ff}') && !c.is_whitespace();
    is_coded.then_some(c as usize & 0xff)
}
