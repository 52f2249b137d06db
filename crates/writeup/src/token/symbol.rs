//! Symbols beside a figure that may be a minus sign in disguise.
//!
//! Publishers' fonts print a minus under many other codes, so only symbols that are known to
//! leave a figure's sign alone are passed over.

use crate::letters::{char_before, in_word};
use crate::numeral::is_minus;
use crate::prose::UNKNOWN;

const HARMLESS: &str =
    "±∓×÷·⋅∙≈≃≅∼≡≲≳∝≤≥⩽⩾≦≧∈∞°′″‰§¶©®™†‡•…—‘’‚“”„«»‹›⟨⟩⌊⌋⌈⌉‖∣¿¡№¢£¤¥⁄∕✓✔✗✘✅❌★☆⭐⚡⚠";

/// Whether nothing at all is known of how a character looks.
pub fn is_unnamed(c: char) -> bool {
    matches!(c, UNKNOWN | '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// Whether a character is no letter, digit or space, nor known to be harmless beside a figure.
pub fn is_unknown(c: char) -> bool {
    let is_harmless = match c {
        // Triangles that point down mark a fall.
        '🔻' | '🔽' => false,
        // Accents, currencies, arrows, the borders of drawn tables, CJK punctuation and emoji.
        '\u{300}'..='\u{36f}' | '₠'..='\u{20cf}' | '←'..='⇿' | '│' | '┃' | '║' => true,
        '\u{3001}'..='\u{303f}' | '！'..='･' | '\u{1f000}'..='\u{1faff}' => true,
        _ => c.is_ascii() || c.is_alphanumeric() || is_minus(c) || HARMLESS.contains(c),
    };
    !is_harmless
}

/// Where the unknown symbol before a figure starts, if there is one. `digits` is its magnitude.
pub fn unknown_before(text: &str, at: usize, digits: &str) -> Option<usize> {
    // This selects an emoji's look, and follows it.
    let head = text[..at].strip_suffix('\u{fe0f}').unwrap_or(&text[..at]);
    let c = head.chars().next_back()?;
    let start = head.len() - c.len_utf8();
    let previous = char_before(text, start);
    let stands_alone = previous.is_none_or(|c| c.is_whitespace() || "([=<>|".contains(c));
    match c {
        ' ' => {
            let start = start - previous.filter(|&c| is_unnamed(c))?.len_utf8();
            // At the start of a line it is a bullet.
            char_before(text, start).is_some_and(|c| c != '\n').then_some(start)
        }
        // What a minus sign becomes when it is saved in an encoding that lacks it.
        '?' => stands_alone.then_some(start),
        // What a minus sign or an en dash becomes when UTF-8 is read as Windows-1252.
        '’' | '“' => {
            ["âˆ’", "â€“"].iter().find_map(|typed| head.strip_suffix(typed)).map(str::len)
        }
        'Α'..='ω' | 'µ' | 'Ѐ'..='ӿ' => None,
        // One odd letter before a decimal, as in `Ϫ0.12`, makes no name.
        _ if in_word(c) => (!c.is_ascii() && stands_alone && digits.contains('.')).then_some(start),
        _ => is_unknown(c).then_some(start),
    }
}
