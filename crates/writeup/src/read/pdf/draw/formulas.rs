//! Brings fractions and roots down onto one line, so that no part of one is read as a figure.

use std::ops::Range;

use hayro_font::kurbo::Line;

use crate::read::pdf::page::{Direction, Glyph, Page};

/// The most glyphs in a numerator or a denominator, and the most rules tried for one fraction.
const MOST_GLYPHS: usize = 40;
const MOST_BARS: usize = 64;

/// A level rule: its height, and where it starts and ends.
type Bar = (f32, Range<f32>);

/// Writes each fraction as `1⁄3`, and sets each root's sign level with what is under it.
pub fn flatten(page: &mut Page) {
    for at in 1..page.glyphs.len() {
        let (sign, next) = (page.glyphs[at - 1], page.glyphs[at]);
        if sign.c == '√'
            && (next.x - sign.end).abs() < sign.size
            && (next.y - sign.y).abs() < 2.0 * sign.size
        {
            page.glyphs[at - 1] = Glyph { y: next.y, size: next.size, end: next.x, ..sign };
        }
    }
    let is_level = |rule: &&Line| (rule.p1.y - rule.p0.y).abs() < (rule.p1.x - rule.p0.x).abs();
    let as_bar =
        |Line { p0, p1 }: &Line| (p0.y as f32, p0.x.min(p1.x) as f32..p0.x.max(p1.x) as f32);
    let mut bars: Vec<Bar> = page.rules.iter().filter(is_level).map(as_bar).collect();
    if bars.is_empty() {
        return;
    }
    bars.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut flat, mut rest) = (Vec::with_capacity(page.glyphs.len()), &page.glyphs[..]);
    while let Some(next) = rest.first() {
        let Some((bar, above, below)) = fraction(&flat, rest, &bars) else {
            flat.push(*next);
            rest = &rest[1..];
            continue;
        };
        let start = flat.len() - above;
        flat.push(Glyph { c: '⁄', ..*next });
        flat.extend_from_slice(&rest[..below]);
        rest = &rest[below..];
        set_in_line(&mut flat[start..], above, bar);
        // The whole part of 2½ must not join the numerator.
        if start > 0 && flat[start - 1].c.is_ascii_digit() {
            flat.insert(start, Glyph { c: ' ', end: flat[start].x, ..flat[start] });
        }
    }
    page.glyphs = flat;
}

/// If `before` ends with a numerator and `after` starts with its denominator: their bar, and how
/// many glyphs each has.
fn fraction<'b>(
    before: &[Glyph],
    after: &[Glyph],
    bars: &'b [Bar],
) -> Option<(&'b Bar, usize, usize)> {
    let (last, next) = (before.last()?, after.first()?);
    let is_under = next.x < last.end && (0.5..2.0).contains(&((last.y - next.y) / next.size));
    if !is_under || [last.direction, next.direction] != [Direction::Right; 2] {
        return None;
    }
    // An underline is further above the next line than a fraction's bar is above its denominator.
    let between = bars[bars.partition_point(|bar| bar.0 < next.y + 0.4 * next.size)..].iter();
    between
        .take_while(|bar| bar.0 < last.y.min(next.y + 0.99 * next.size))
        .take(MOST_BARS)
        .find_map(|bar| {
            let (y, places) = bar;
            let is_on = |glyph: &Glyph, side: f32| {
                places.contains(&glyph.x.midpoint(glyph.end))
                    && (0.0..1.2 * next.size).contains(&(side * (glyph.y - y)))
            };
            let above =
                before.iter().rev().take(MOST_GLYPHS).take_while(|it| is_on(it, 1.0)).count();
            let below = after.iter().take(MOST_GLYPHS).take_while(|it| is_on(it, -1.0)).count();
            let margins = |part: &[Glyph]| {
                Some([part.first()?.x - places.start, places.end - part.last()?.end])
            };
            let (upper, lower) =
                (margins(&before[before.len() - above..])?, margins(&after[..below])?);
            let slack = 0.25 * next.size;
            let is_centred =
                [upper, lower].iter().all(|[left, right]| (left - right).abs() < slack);
            // A table's top rule may be just as wide as the caption above it, but it is longer.
            let is_short = places.end - places.start < 8.0 * next.size;
            (is_short && is_centred && upper[0].min(lower[0]).abs() < slack)
                .then_some((bar, above, below))
        })
}

/// Sets a numerator of `above` glyphs, a slash and a denominator side by side along their bar.
fn set_in_line(glyphs: &mut [Glyph], above: usize, (y, places): &Bar) {
    let width = (places.end - places.start) / glyphs.len() as f32;
    let (upper, lower, size) = (glyphs[0].y, glyphs[above].y, glyphs[above].size);
    for (index, glyph) in glyphs.iter_mut().enumerate() {
        glyph.y += y - 0.3 * size - if index < above { upper } else { lower };
        glyph.x = places.start + width * index as f32;
        glyph.end = glyph.x + width;
    }
}
