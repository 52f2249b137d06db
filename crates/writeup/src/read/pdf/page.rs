//! What one page prints: its glyphs in the order in which they are drawn, and its straight lines.

use hayro_font::kurbo::{Affine, Line};

/// A gap narrower than this share of the type's size does not part two words.
pub const WORD_GAP: f32 = 0.12;
/// A glyph that is further than this share of the type's size above or below is on another line.
const LINE_SHIFT: f32 = 0.7;

#[derive(Default)]
pub struct Page {
    pub glyphs: Vec<Glyph>,
    /// Horizontal and vertical lines, in points from the page's lower left corner.
    pub rules: Vec<Line>,
}

/// Places are along and across the glyph's own baseline, so a table set sideways reads as any.
#[derive(Clone, Copy, Debug)]
pub struct Glyph {
    pub c: char,
    pub x: f32,
    pub end: f32,
    /// The baseline. It grows upwards.
    pub y: f32,
    pub size: f32,
    pub direction: Direction,
    pub is_bold: bool,
    pub visibility: Visibility,
}

/// Which way the text runs on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Right,
    Up,
    Left,
    Down,
    Slanted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Shown,
    /// Outside the page, or outside the frame of a cropped figure.
    Clipped,
    /// Drawn with no ink, as OCR draws its text over a scan.
    Inkless,
}

impl Glyph {
    pub fn is_ink(&self) -> bool {
        !self.c.is_whitespace()
    }

    /// Whether `next`, which is drawn straight after this glyph, is on the same line.
    pub fn shares_line_with(&self, next: &Glyph) -> bool {
        let size = self.size.max(next.size);
        self.direction == next.direction
            && (next.y - self.y).abs() < LINE_SHIFT * size
            && next.x > self.x - 2.0 * size
    }

    /// Whether `next`, which is drawn straight after this glyph, is in the same word.
    pub fn touches(&self, next: &Glyph) -> bool {
        self.is_ink()
            && next.is_ink()
            && self.shares_line_with(next)
            && next.x - self.end < WORD_GAP * self.size
    }
}

impl Direction {
    /// Turns the page's coordinates into those of glyphs that run this way.
    pub fn frame(self) -> Option<Affine> {
        let (cosine, sine) = match self {
            Direction::Right => (1.0, 0.0),
            Direction::Up => (0.0, 1.0),
            Direction::Left => (-1.0, 0.0),
            Direction::Down => (0.0, -1.0),
            Direction::Slanted => return None,
        };
        Some(Affine::new([cosine, -sine, sine, cosine, 0.0, 0.0]))
    }
}

/// The runs of glyphs that touch.
pub fn words(glyphs: &[Glyph]) -> impl Iterator<Item = &[Glyph]> {
    glyphs.chunk_by(Glyph::touches).filter(|word| word[0].is_ink())
}

/// The size and the baseline of a run's ordinary type, leaving out its superscripts.
pub fn size_and_baseline(glyphs: &[Glyph]) -> (f32, f32) {
    let first = &glyphs[0];
    if glyphs.iter().all(|glyph| (glyph.size, glyph.y) == (first.size, first.y)) {
        return (first.size, first.y);
    }
    let size = median(glyphs.iter().map(|glyph| glyph.size));
    (size, median(glyphs.iter().filter(|glyph| glyph.size >= size).map(|glyph| glyph.y)))
}

/// The upper median, or 0 if there are no values.
pub fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
