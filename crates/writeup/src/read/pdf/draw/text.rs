//! The commands that place and show text (ISO 32000-1, 9.3 and 9.4).

use hayro_font::kurbo::{Affine, Point, Vec2};
use hayro_syntax::object::Object;

use super::State;
use super::fonts::{FontId, Fonts, Meaning};
use crate::prose::Script;
use crate::read::pdf::Refusal;
use crate::read::pdf::page::{Direction, Glyph, Visibility};

/// Some hundreds of times what the densest real page holds.
pub const MOST_GLYPHS_ON_A_PAGE: usize = 1 << 20;

/// The part of the graphics state that shapes text.
#[derive(Clone)]
pub struct TextStyle {
    pub font: Option<FontId>,
    pub size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    render_mode: u8,
}

/// Where the next glyph goes, and where its line began.
#[derive(Default)]
pub struct Pen {
    matrix: Affine,
    line_matrix: Affine,
}

impl Default for TextStyle {
    fn default() -> Self {
        Self {
            font: None,
            size: 0.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
            render_mode: 0,
        }
    }
}

impl Pen {
    /// Obeys all of a text command except for showing its string.
    pub fn obey(&mut self, operator: &[u8], numbers: &[f64], style: &mut TextStyle) {
        match (operator, numbers) {
            (b"BT", _) => *self = Pen::default(),
            (b"Tc", &[spacing]) => style.letter_spacing = spacing,
            (b"Tw", &[spacing]) => style.word_spacing = spacing,
            (b"Tz", &[percent]) => style.stretch = percent / 100.0,
            (b"TL", &[leading]) => style.leading = leading,
            (b"Ts", &[rise]) => style.rise = rise,
            (b"Tr", &[mode]) => style.render_mode = mode as u8,
            (b"Tm", &[a, b, c, d, e, f]) => self.start_line(Affine::new([a, b, c, d, e, f])),
            (b"Td", &[x, y]) => self.next_line(x, y),
            (b"TD", &[x, y]) => {
                style.leading = -y;
                self.next_line(x, y);
            }
            (b"T*" | b"'", _) => self.next_line(0.0, -style.leading),
            (b"\"", &[word, letter]) => {
                (style.word_spacing, style.letter_spacing) = (word, letter);
                self.next_line(0.0, -style.leading);
            }
            _ => {}
        }
    }

    fn next_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_matrix.pre_translate(Vec2::new(x, y)));
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.matrix, self.line_matrix) = (matrix, matrix);
    }

    /// Shows a string, or an array of strings and the shifts between them.
    pub fn show(
        &mut self,
        shown: &Object,
        state: &State,
        fonts: &mut Fonts,
        glyphs: &mut Vec<Glyph>,
    ) -> Result<(), Refusal> {
        let style = &state.text;
        let font = fonts.get(style.font.ok_or(Refusal::Damaged)?);
        let (size, is_bold) = (style.size, font.is_bold || style.render_mode % 4 == 2);
        let placement = Placement::new(state, self.matrix, size * font.em, is_bold);
        let mut offset = Vec2::ZERO;
        let mut show_part = |part: &Object| {
            let mut rest = match part {
                Object::String(string) => string.as_bytes(),
                Object::Number(shift) => {
                    offset.x -= shift.as_f64() / 1000.0 * size * style.stretch;
                    &[]
                }
                _ => &[],
            };
            let tracking = style.tracking(rest.len(), size * font.em);
            while !rest.is_empty() {
                let (length, meaning) = font.next(rest);
                let is_space = rest[..length] == *b" ";
                let spacing =
                    style.letter_spacing + if is_space { style.word_spacing } else { 0.0 };
                let width = meaning.advance.x * size;
                placement.place(meaning, offset, (width + tracking) * style.stretch, glyphs);
                offset += Vec2::new((width + spacing) * style.stretch, meaning.advance.y * size);
                rest = &rest[length..];
                if glyphs.len() > MOST_GLYPHS_ON_A_PAGE {
                    return Err(Refusal::CrowdedPage);
                }
            }
            Ok(())
        };
        match shown {
            Object::Array(parts) => parts.iter().try_for_each(|part| show_part(&part))?,
            string => show_part(string)?,
        }
        self.matrix = self.matrix.pre_translate(offset);
        Ok(())
    }
}

impl TextStyle {
    /// How much of the letter spacing belongs to a word. Some programs also use it to jump from
    /// the last digit of one cell to the first digit of the next.
    fn tracking(&self, string_bytes: usize, size: f64) -> f64 {
        let widest = if string_bytes > 4 { 0.5 } else { 0.18 };
        if self.letter_spacing < widest * size.abs() { self.letter_spacing } else { 0.0 }
    }
}

/// What the glyphs of one command share.
struct Placement<'s> {
    state: &'s State,
    /// From text space to the page.
    to_page: Affine,
    /// The unit vector along the baseline.
    along: Vec2,
    /// The type's size in text space.
    em: f64,
    model: Glyph,
}

impl<'s> Placement<'s> {
    fn new(state: &'s State, text_matrix: Affine, em: f64, is_bold: bool) -> Self {
        let to_page = state.transform * text_matrix;
        let [a, b, c, d, ..] = to_page.as_coeffs();
        let along = (Vec2::new(a, b) * (em * state.text.stretch).signum()).normalize();
        let (direction, along) = match (along.x, along.y) {
            (0.9999.., _) => (Direction::Right, Vec2::new(1.0, 0.0)),
            (_, 0.9999..) => (Direction::Up, Vec2::new(0.0, 1.0)),
            (..=-0.9999, _) => (Direction::Left, Vec2::new(-1.0, 0.0)),
            (_, ..=-0.9999) => (Direction::Down, Vec2::new(0.0, -1.0)),
            _ => (Direction::Slanted, along),
        };
        let size = (em * along.cross(Vec2::new(c, d))).abs() as f32;
        let visibility =
            if state.text.render_mode == 3 { Visibility::Inkless } else { Visibility::Shown };
        let model =
            Glyph { c: ' ', x: 0.0, end: 0.0, y: 0.0, size, direction, is_bold, visibility };
        Self { state, to_page, along, em, model }
    }

    fn place(&self, meaning: &Meaning, offset: Vec2, width: f64, glyphs: &mut Vec<Glyph>) {
        // A superscript that the font draws high is put where a shifted one would be.
        let (lift, scale) = match meaning.script {
            Script::Level => (0.0, 1.0),
            Script::Raised => (0.35, 0.7),
            Script::Lowered => (-0.15, 0.7),
        };
        let origin = Point::new(offset.x, offset.y + self.state.text.rise);
        let (start, end) = (self.to_page * origin, self.to_page * (origin + Vec2::new(width, 0.0)));
        let middle = self.to_page * (origin + Vec2::new(width / 2.0, 0.3 * self.em));
        let mut glyph = self.model;
        let (x, last) = (self.along.dot(start.to_vec2()), self.along.dot(end.to_vec2()));
        glyph.y = self.along.cross(start.to_vec2()) as f32 + lift * glyph.size;
        glyph.size *= scale;
        glyph.is_bold |= meaning.is_bold;
        if !(glyph.size > 0.0 && (glyph.size + glyph.y + (x + last) as f32).is_finite()) {
            return;
        }
        let slack = f64::from(glyph.size) / 4.0;
        let clip = self.state.clip;
        if clip.is_zero_area() || !clip.inflate(slack, slack).contains(middle) {
            glyph.visibility = Visibility::Clipped;
        }
        // The letters of a ligature share its width.
        let share = (last - x) / meaning.text.len() as f64;
        for (&c, index) in meaning.text.iter().zip(0..) {
            let x = x + share * f64::from(index);
            glyphs.push(Glyph { c, x: x as f32, end: (x + share) as f32, ..glyph });
        }
    }
}
