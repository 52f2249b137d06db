//! What each code of a font prints, how wide it is, and whether it is bold.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use hayro_font::hayro_cmap::BfString;
use hayro_font::kurbo::{BezPath, Rect, Shape, Vec2};
use hayro_font::{
    CMapResolverFn, CharCode, Font, FontCache, FontGlyph, FontQuery, FontResolverFn, GlyphId,
    Type3Glyph,
};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, ObjRef, Object};
use hayro_syntax::page::Resources;
use regex::Regex;
use unicode_normalization::char::decompose_compatible;

use super::outlines;
use crate::numeral::is_minus;
use crate::prose::{SOFT_HYPHEN, Script, UNKNOWN};
use crate::read::pdf::Refusal;
use crate::read::pdf::page::median;
use crate::read::symbol_font::glyphs_of;

/// Stands in for a font that the file does not embed.
static SUBSTITUTE: LazyLock<FontResolverFn> = LazyLock::new(|| {
    Arc::new(|query| match query {
        FontQuery::Standard(font) => Some(font.get_font_data()),
        FontQuery::Fallback(font) => Some(font.pick_standard_font().get_font_data()),
    })
});
/// Adobe's predefined maps for Chinese, Japanese and Korean are not built in.
static NO_PREDEFINED_MAPS: LazyLock<CMapResolverFn> = LazyLock::new(|| Arc::new(|_| None));

/// How type founders, TeX and publishers name their bold fonts.
static BOLD_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let words = "(?i-u:bold|demi|black|heavy)|-Medi(?:Ital)?(?:$|[-_])|-Bd|-Hv|[.-]BI?(?:$|[+-])";
    let tex = "(?i-u:^(?:cm|sf|ec|tc)(?:bx|b[0-9i]|mib|bsy|ssbx|sx|rb)|^r?(?:t1x|n?[tp]x)b)";
    Regex::new(&format!("{words}|{tex}|^Lin(?:Libertine|Biolinum)[OT]?[BZ]")).expect("it is fixed")
});

#[derive(Clone, Copy)]
pub struct FontId(usize);

/// A document's fonts, each loaded once.
#[derive(Default)]
pub struct Fonts<'a> {
    programs: FontCache<'a>,
    ids: HashMap<FontKey, FontId>,
    loaded: Vec<Typeface<'a>>,
}

#[derive(PartialEq, Eq, Hash)]
enum FontKey {
    Object(ObjRef),
    /// A font written out inside a list of fonts: the list's address, and the font's name in it.
    Inline(usize, Vec<u8>),
}

pub struct Typeface<'a> {
    /// `None` if it cannot be read. Each of its bytes is then an unknown glyph.
    font: Option<Font<'a>>,
    pub is_bold: bool,
    /// The size of its type when it is set at size 1. Only a bitmap font's differs from 1.
    pub em: f64,
    /// Whether its outlines are those that a reader sees, not a substitute's by number.
    has_true_outlines: bool,
    /// The key to a font that Word maps into Unicode's private area, as it does Symbol.
    private_codes: Option<fn(char) -> char>,
    meanings: HashMap<CharCode, Meaning>,
}

/// What one code prints.
pub struct Meaning {
    pub text: Vec<char>,
    /// When the font is set at size 1.
    pub advance: Vec2,
    pub script: Script,
    pub is_bold: bool,
}

impl<'a> Fonts<'a> {
    pub fn named(&mut self, name: &Name, resources: &Resources<'a>) -> Result<FontId, Refusal> {
        let inline = || FontKey::Inline(resources.fonts.data().as_ptr().addr(), name.to_vec());
        match self.ids.entry(resources.fonts.get_ref(name).map_or_else(inline, FontKey::Object)) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(slot) => {
                let keys = resources.get_font(name).ok_or(Refusal::Damaged)?;
                self.loaded.push(Typeface::load(&keys, &self.programs));
                Ok(*slot.insert(FontId(self.loaded.len() - 1)))
            }
        }
    }

    pub fn get(&mut self, id: FontId) -> &mut Typeface<'a> {
        &mut self.loaded[id.0]
    }
}

impl<'a> Typeface<'a> {
    fn load(keys: &Dict<'a>, programs: &FontCache<'a>) -> Self {
        let descendant = keys.get::<Array>("DescendantFonts").and_then(|all| all.iter().next());
        let descriptor: Dict =
            descendant.as_ref().unwrap_or(keys).get("FontDescriptor").unwrap_or_default();
        let name = keys.get::<Name>("BaseFont").or_else(|| descriptor.get("FontName"));
        let name = name.as_ref().map_or("", |name| name.as_str());
        let name = name.split_once('+').filter(|(tag, _)| tag.len() == 6).map_or(name, |it| it.1);
        let is_embedded =
            ["FontFile", "FontFile2", "FontFile3"].iter().any(|key| descriptor.contains_key(key));

        let mut typeface = Self {
            font: programs.font(keys, &SUBSTITUTE, &NO_PREDEFINED_MAPS),
            is_bold: BOLD_NAME.is_match(name)
                || descriptor.get::<u32>("FontWeight").is_some_and(|weight| weight >= 600),
            em: 1.0,
            has_true_outlines: is_embedded || descendant.is_none(),
            private_codes: name.split(['-', ',']).next().and_then(glyphs_of),
            meanings: HashMap::new(),
        };
        if name.is_empty() {
            typeface.measure_bitmap_font();
        }
        typeface
    }

    /// TeX's bitmap fonts state neither their weight nor, after `dvips`, their size.
    fn measure_bitmap_font(&mut self) {
        let drawn = |value: u8| match glyph(self.font.as_ref()?, one_byte(value)) {
            FontGlyph::Type3(glyph) if glyph.advance_width() > 0.0 => Some(glyph),
            _ => None,
        };
        let width = |value: u8| drawn(value).map(|glyph| glyph.advance_width() / 1000.0);
        let usual = f64::from(median((0..=u8::MAX).filter_map(width)));
        let em = if usual == 0.0 || (0.2..1.2).contains(&usual) { 1.0 } else { usual / 0.53 };
        // In ems, Computer Modern's point is 0.11 across and its digits 0.5; in bold, 0.16 and 0.58.
        let is_bold = match drawn(b'.').as_ref().and_then(declared_box) {
            Some(point) => (0.138..0.2).contains(&(point.height() / 1000.0 / em)),
            None => {
                (b'0'..=b'9').find_map(width).is_some_and(|digit| (0.555..0.62).contains(&digit))
            }
        };
        (self.em, self.is_bold) = (em, is_bold);
    }

    /// The length of the code that `bytes` start with, and what it prints.
    pub fn next(&mut self, bytes: &[u8]) -> (usize, &Meaning) {
        let code = self.font.as_ref().map_or(one_byte(bytes[0]), |font| font.read_code(bytes, 0));
        if !self.meanings.contains_key(&code) {
            self.meanings.insert(code, self.meaning(code));
        }
        (usize::from(code.len).clamp(1, bytes.len()), &self.meanings[&code])
    }

    fn meaning(&self, code: CharCode) -> Meaning {
        let (text, advance) = (vec![UNKNOWN], Vec2::new(0.5, 0.0));
        let mut meaning = Meaning { text, advance, script: Script::Level, is_bold: false };
        let Some(font) = &self.font else { return meaning };
        meaning.advance = font.code_advance(code) / 1000.0;
        let (mut stated, outline) = match glyph(font, code) {
            FontGlyph::Outline(glyph) => {
                let is_true = self.has_true_outlines && glyph.glyph_id() != GlyphId::NOTDEF;
                (characters(glyph.as_unicode()), is_true.then(|| glyph.outline()))
            }
            FontGlyph::Type3(glyph) => {
                let stated = characters(glyph.as_unicode().or_else(|| in_tex_encoding(code)));
                let ink = declared_box(&glyph).map(|ink| ink.scale_from_origin(1.0 / self.em));
                (stated, ink.filter(|ink| outlines::is_bar(*ink)).map(|bar| bar.to_path(1.0)))
            }
        };
        // macOS states every character that shares the glyph: a tab, a return and two spaces.
        if stated.len() > 1 && stated.iter().all(|c| c.is_whitespace()) {
            stated = vec![' '];
        } else if stated.iter().all(|&c| is_minus(c) || c == SOFT_HYPHEN) {
            stated.truncate(1);
        }
        if !stated.is_empty() {
            meaning.text.clear();
            stated.into_iter().for_each(|c| self.spell(c, &mut meaning));
        }
        if let [c] = &mut meaning.text[..] {
            let is_wide = meaning.advance.x > 0.1 * self.em;
            *c = match outline.as_ref().map(BezPath::is_empty) {
                Some(true) if *c == UNKNOWN => ' ',
                // The scribe would drop these, and they take room, so something is printed.
                None | Some(false)
                    if is_wide && matches!(*c, '\u{200b}'..='\u{200f}' | '\u{feff}') =>
                {
                    UNKNOWN
                }
                None | Some(false) if is_wide && *c == SOFT_HYPHEN => '-',
                _ => *c,
            };
            if let Some(outline) = outline.filter(|outline| !outline.is_empty()) {
                (*c, meaning.script) = outlines::as_drawn(*c, &outline);
            }
        }
        meaning
    }

    /// Adds the plain form of a character that the font states.
    fn spell(&self, c: char, meaning: &mut Meaning) {
        match (c, self.private_codes) {
            ('\u{f020}', Some(_)) => meaning.text.push(' '),
            ('\u{f021}'..='\u{f0ff}', Some(printed)) => meaning.text.push(printed(c)),
            // Adobe's old-style digits and small capitals.
            ('\u{f730}'..='\u{f739}' | '\u{f761}'..='\u{f77a}', _) => {
                meaning.text.push((c as u8).into());
            }
            // Unicode's bold mathematical digits.
            ('\u{1d7ce}'..='\u{1d7d7}' | '\u{1d7ec}'..='\u{1d7f5}', _) => {
                meaning.is_bold = true;
                decompose_compatible(c, |digit| meaning.text.push(digit));
            }
            ('\t', _) => meaning.text.push(' '),
            _ if c.is_control() || is_private(c) => meaning.text.push(UNKNOWN),
            _ => meaning.text.push(c),
        }
    }
}

fn is_private(c: char) -> bool {
    matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fdd0}'..='\u{fdef}' | '\u{fffe}' | '\u{ffff}' | '\u{f0000}'..)
}

fn one_byte(value: u8) -> CharCode {
    CharCode { value: value.into(), len: 1 }
}

fn glyph<'a>(font: &Font<'a>, code: CharCode) -> FontGlyph<'a> {
    font.glyph(font.map_code(code), code)
}

fn characters(text: Option<BfString>) -> Vec<char> {
    match text {
        Some(BfString::Char(c)) => vec![c],
        Some(BfString::String(text)) => text.chars().collect(),
        None => Vec::new(),
    }
}

/// A bitmap font names its glyphs only by their codes, which are usually those of TeX's T1.
fn in_tex_encoding(code: CharCode) -> Option<BfString> {
    let c = match code.value as u8 {
        16 => '“',
        17 => '”',
        21 => '–',
        22 => '—',
        ligature @ 27..=31 => ['ﬀ', 'ﬁ', 'ﬂ', 'ﬃ', 'ﬄ'][usize::from(ligature - 27)],
        byte @ (32..=126 | 161..) => byte.into(),
        _ => return None,
    };
    Some(BfString::Char(c))
}

/// The box that a Type 3 glyph declares for its ink, in thousandths of the font's size.
fn declared_box(glyph: &Type3Glyph) -> Option<Rect> {
    let commands = glyph.program()?.decoded_data().ok()?;
    let mut instructions = UntypedIter::new(&commands);
    let first = instructions.next().filter(|first| **first.operator == *b"d1")?;
    let numbers: Vec<f64> =
        first.operands().cloned().filter_map(Object::into_number).map(|n| n.as_f64()).collect();
    let [_, _, x0, y0, x1, y1] = numbers[..] else { return None };
    let [across, _, _, up, ..] = glyph.font().matrix().as_coeffs().map(|scale| scale * 1000.0);
    let ink = Rect::new(x0 * across, y0 * up, x1 * across, y1 * up).abs();
    // Some programs draw such a font upside down, and turn it back where they show it.
    Some(if ink.y1 <= 0.0 && up < 0.0 { Rect::new(ink.x0, -ink.y1, ink.x1, -ink.y0) } else { ink })
}
