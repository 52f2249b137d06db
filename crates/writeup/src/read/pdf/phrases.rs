//! Runs of glyphs on one line with no wide gap in them, and the boxes that they fill.

use std::ops::Range;

use super::page::{Direction, Glyph, size_and_baseline};
use crate::numeral::is_minus;
use crate::prose::UNKNOWN;

#[derive(Clone, Debug)]
pub struct Phrase {
    /// Indices into the page's glyphs. The first and the last are not spaces.
    pub glyphs: Range<usize>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub direction: Direction,
}

/// The room between two glyphs of ink on one line.
pub struct Gap<'g> {
    pub before: &'g Glyph,
    pub after: &'g Glyph,
    pub width: f32,
    /// How many spaces are typed in it, and how much of it is left over after them.
    pub spaces: usize,
    pub untyped_width: f32,
    pub smaller_size: f32,
}

/// Splits the page's glyphs at the ends of lines, and at each gap that `parts` them.
pub fn phrases(glyphs: &[Glyph], parts: impl Fn(&Gap) -> bool) -> Vec<Phrase> {
    let (mut found, mut open) = (Vec::new(), None::<Range<usize>>);
    // After a subscript, a superscript steps back, so a gap is measured from the furthest ink.
    let mut reach = f32::MIN;
    for (index, after) in glyphs.iter().enumerate().filter(|(_, glyph)| glyph.is_ink()) {
        let ends = |range: &mut Range<usize>| {
            let before = &glyphs[range.end - 1];
            let gap = Gap {
                before,
                after,
                width: after.x - reach,
                spaces: index - range.end,
                untyped_width: after.x - reach.max(glyphs[index - 1].end),
                smaller_size: before.size.min(after.size),
            };
            !before.shares_line_with(after)
                || after.end < glyphs[range.start].x
                || (gap.width > 0.0 && parts(&gap))
        };
        if let Some(range) = open.take_if(ends) {
            found.push(Phrase::of(glyphs, range));
            reach = f32::MIN;
        }
        open.get_or_insert(index..index).end = index + 1;
        reach = reach.max(after.end);
    }
    found.extend(open.map(|range| Phrase::of(glyphs, range)));
    found
}

impl Phrase {
    fn of(page: &[Glyph], range: Range<usize>) -> Self {
        let glyphs = &page[range.clone()];
        let (mut size, mut baseline) = size_and_baseline(glyphs);
        // In `7***` most of the glyphs are raised.
        if let Some(larger) =
            glyphs.iter().find(|it| it.c.is_alphanumeric() && it.size > 1.2 * size)
            && glyphs.len() < 24
        {
            (size, baseline) = (larger.size, larger.y);
        }
        let right = glyphs.iter().map(|glyph| glyph.end).fold(f32::MIN, f32::max);
        let (left, direction) = (glyphs[0].x, glyphs[0].direction);
        Self { glyphs: range, left, right, baseline, size, direction }
    }

    /// Whether one of the two stands over the other, at any distance.
    pub fn overlaps(&self, other: &Phrase) -> bool {
        self.left < other.right && other.left < self.right
    }

    pub fn is_figure(&self, page: &[Glyph]) -> bool {
        is_figure(&page[self.glyphs.clone()])
    }
}

/// Whether some glyphs print a result such as `−0.39***`, `(12.5%)` or `< 3 ms`, and not words.
pub fn is_figure(glyphs: &[Glyph]) -> bool {
    let may_lead = |c: char| is_minus(c) || c == UNKNOWN || " +±([{<>≤≥≈∼~$€£¥.*∗†?".contains(c);
    let letters = glyphs.iter().filter(|glyph| glyph.c.is_alphabetic()).count();
    let digits = glyphs.iter().filter(|glyph| glyph.c.is_ascii_digit()).count();
    // The heading "95% CI".
    let names_interval = digits <= 3 && letters >= 2 && glyphs.iter().any(|glyph| glyph.c == '%');
    let first = glyphs.iter().find(|glyph| !may_lead(glyph.c));
    first.map_or(glyphs.iter().any(|glyph| glyph.c == '?'), |first| first.c.is_ascii_digit())
        && letters <= digits.max(3)
        && !names_interval
        && !glyphs.last().is_some_and(|last| matches!(last.c, '.' | ',' | ':' | ';'))
}
