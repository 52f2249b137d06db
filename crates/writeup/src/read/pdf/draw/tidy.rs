//! Turns the glyphs that a page draws into those that a reader sees.

use hayro_font::kurbo::{Point, Rect};

use crate::numeral::is_minus;
use crate::prose::UNKNOWN;
use crate::read::pdf::page::{Direction, Glyph, Page, Visibility};

/// How many glyphs back a second printing may start. It covers a line.
const REPRINT_REACH: usize = 200;
/// The most glyphs, and the most characters, in a span that is read by its `/ActualText`.
const LONGEST_RESPELLING: usize = 1000;

/// `images` is the box around the page's images.
pub fn tidy(page: &mut Page, images: Option<Rect>) {
    drop_unseen(&mut page.glyphs, images);
    drop_reprints(&mut page.glyphs);
    mark_drawn_dashes(page);
}

/// Text with no ink counts only where it stands for a picture of text, as on a scanned page.
/// A word that is partly cut off stays whole, so that no figure loses its sign or a digit.
fn drop_unseen(glyphs: &mut Vec<Glyph>, images: Option<Rect>) {
    let is_shown = |glyph: &Glyph| glyph.visibility == Visibility::Shown;
    if glyphs.iter().all(is_shown) {
        return;
    }
    let has_ink = glyphs.iter().any(is_shown);
    let is_on_image = |glyph: &Glyph| {
        let place = Point::new(glyph.x.into(), glyph.y.into());
        let frame = glyph.direction.frame();
        images.zip(frame).is_some_and(|(images, frame)| images.contains(frame.inverse() * place))
    };
    glyphs
        .retain(|glyph| glyph.visibility != Visibility::Inkless || !has_ink || is_on_image(glyph));
    let is_in_view = |word: &&[Glyph]| word.iter().any(|it| it.visibility != Visibility::Clipped);
    *glyphs = glyphs.chunk_by(Glyph::touches).filter(is_in_view).flatten().copied().collect();
}

/// Printing a glyph or a phrase again, a hair to one side, makes it bold. It counts once.
fn drop_reprints(glyphs: &mut Vec<Glyph>) {
    let repeats = |first: &Glyph, again: &Glyph| {
        let reach = (0.1 * first.size).min(0.4 * (first.end - first.x));
        (first.c, first.direction) == (again.c, again.direction)
            && (again.x - first.x).abs() < reach
            && (again.y - first.y).abs() < 0.1 * first.size
    };
    let (mut kept, mut last_repeated) = (0, None::<usize>);
    for index in 0..glyphs.len() {
        let (glyph, earlier) = (glyphs[index], &glyphs[..kept]);
        let steps_back = earlier.last().is_some_and(|last| {
            glyph.x < last.x.midpoint(last.end) && (glyph.y - last.y).abs() < 0.5 * last.size
        });
        let is_repeated = |&at: &usize| at < kept && repeats(&earlier[at], &glyph);
        let search = || (kept.saturating_sub(REPRINT_REACH)..kept).rfind(is_repeated);
        let next_in_turn = last_repeated.map(|at| at + 1).filter(is_repeated);
        last_repeated = next_in_turn.or_else(|| steps_back.then(search).flatten());
        match last_repeated {
            Some(at) => glyphs[at].is_bold |= (glyphs[at].x, glyphs[at].y) != (glyph.x, glyph.y),
            None => (glyphs[kept], kept) = (glyph, kept + 1),
        }
    }
    glyphs.truncate(kept);
}

/// A short line just before a figure may be a minus sign that was drawn, not typed.
fn mark_drawn_dashes(page: &mut Page) {
    let short = page.rules.iter().filter(|rule| (2.0..16.0).contains(&(rule.p1 - rule.p0).x.abs()));
    let mut dashes: Vec<[f32; 3]> = short
        .map(|rule| {
            [rule.p0.x.max(rule.p1.x), rule.p0.x.min(rule.p1.x), rule.p0.y].map(|v| v as f32)
        })
        .collect();
    if dashes.is_empty() {
        return;
    }
    dashes.sort_by(|left, right| left[0].total_cmp(&right[0]));
    let dash_before = |glyph: &Glyph| {
        let first = dashes.partition_point(|[end, ..]| *end < glyph.x - 0.2 * glyph.size);
        let near =
            dashes[first..].iter().take_while(|[end, ..]| *end < glyph.x + 0.05 * glyph.size);
        let [_, start, _] = near.take(REPRINT_REACH).find(|[end, start, y]| {
            (0.3..0.9).contains(&((end - start) / glyph.size))
                && (0.18..0.42).contains(&((y - glyph.y) / glyph.size))
        })?;
        Some(Glyph { c: UNKNOWN, x: *start, end: glyph.x, ..*glyph })
    };
    let mut marked = Vec::with_capacity(page.glyphs.len());
    for word in page.glyphs.chunk_by(Glyph::touches) {
        if word[0].direction == Direction::Right && matches!(word[0].c, '0'..='9' | '.') {
            marked.extend(dash_before(&word[0]));
        }
        marked.extend_from_slice(word);
    }
    page.glyphs = marked;
}

/// Reads the glyphs from `first` on as the text that their span states. That text cannot be seen,
/// so it never overrules a digit or a sign that the font itself names, and never brings in a digit
/// where all glyphs are known.
pub fn respell(glyphs: &mut Vec<Glyph>, first: usize, text: &str) {
    let mut text: Vec<char> = text.chars().take(LONGEST_RESPELLING + 1).collect();
    let Some(span) = glyphs.get(first..) else { return };
    if span.len().max(text.len()) > LONGEST_RESPELLING {
        return;
    }
    let agrees = |(glyph, c): &(&Glyph, &char)| glyph.c == **c;
    let head = span.iter().zip(&text).take_while(agrees).count();
    let tail = span[head..].iter().rev().zip(text[head..].iter().rev()).take_while(agrees).count();
    let differing = &span[head..span.len() - tail];
    text = text[head..text.len() - tail].to_vec();
    let is_arithmetic = |c: char| c.is_ascii_digit() || is_minus(c);
    let is_unknown = differing.iter().any(|glyph| glyph.c == UNKNOWN);
    let may_replace = !differing.iter().any(|glyph| is_arithmetic(glyph.c))
        && text.iter().any(|c| !c.is_whitespace())
        && !text.iter().any(|c| c.is_control())
        && (is_unknown || text.iter().all(|c| c.is_alphabetic()));
    if let (true, Some(&start), Some(last)) = (may_replace, differing.first(), differing.last()) {
        let share = (last.end - start.x).max(0.0) / text.len() as f32;
        let spelled = text.iter().zip(0u16..).map(|(&c, index)| {
            let x = start.x + share * f32::from(index);
            Glyph { c, x, end: x + share, ..start }
        });
        glyphs.splice(first + head..glyphs.len() - tail, spelled);
    }
}
