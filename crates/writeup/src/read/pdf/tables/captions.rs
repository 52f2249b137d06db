//! Gives each table on a page the caption that stands above or below it.

use std::ops::Range;

use super::bands::{Band, BandKind};
use super::regions::Region;

const MOST_LINES: usize = 12;
/// The furthest that a caption lies from its table, as a share of the type's size.
const REACH: f32 = 6.0;

pub struct Caption {
    /// Indices into the page's bands.
    pub bands: Range<usize>,
    pub is_below: bool,
}

/// One for each region. A caption between two tables goes to the one that has no other, or else to
/// the nearer.
pub fn captions(bands: &[Band], regions: &[Region]) -> Vec<Option<Caption>> {
    let room_before = |index: usize| {
        let start = index.checked_sub(1).map_or(0, |before| regions[before].body.end);
        start..regions.get(index).map_or(bands.len(), |region| region.header.start)
    };
    let below = |index: usize| below(bands, room_before(index + 1));
    let above = |index: usize| regions.get(index).and_then(|_| above(bands, room_before(index)));
    // A caption in another column is further than any in the same one.
    let distance = |upper: usize| {
        Some(bands[upper + 1].drop_from(&bands[upper])).filter(|drop| *drop > -0.5).unwrap_or(REACH)
    };
    let mut taken = None;
    let choose = |index: usize| {
        let is_next_ones = |lines: &Range<usize>| {
            let (over, under) = (distance(lines.start - 1), || distance(lines.end - 1));
            above(index + 1).as_ref() == Some(lines)
                && over > under() * if below(index + 1).is_none() { 1.0 } else { 2.5 }
        };
        let is_much_nearer = |under: &Range<usize>, over: &Range<usize>| {
            above(index + 1).as_ref() != Some(under)
                && 1.2 * distance(under.start - 1) < distance(over.end - 1)
        };
        let over = above(index).filter(|lines| Some(lines.start) != taken);
        let caption = match (over, below(index).filter(|lines| !is_next_ones(lines))) {
            (Some(over), Some(bands)) if is_much_nearer(&bands, &over) => {
                Caption { bands, is_below: true }
            }
            (Some(bands), _) => Caption { bands, is_below: false },
            (None, under) => Caption { bands: under?, is_below: true },
        };
        taken = Some(caption.bands.start);
        Some(caption)
    };
    (0..regions.len()).map(choose).collect()
}

/// A caption that ends the page, but for a footer. Its table starts on the next.
pub fn at_foot(bands: &[Band], room: Range<usize>) -> Option<Range<usize>> {
    let Range { start, end } = last_caption(bands, &room)?;
    let is_footer =
        |band: &Band| band.drop_from(&bands[end - 1]) > 2.0 && band.kind != BandKind::Sentence;
    (!bands[start].entries[0].is_turned
        && room.end - end <= 1
        && bands[end..room.end].iter().all(is_footer))
    .then_some(start..end)
}

/// The caption that ends `room`. Its title may be a paragraph of its own, as in APA style.
fn above(bands: &[Band], room: Range<usize>) -> Option<Range<usize>> {
    let Range { start, end } = last_caption(bands, &room)?;
    let is_near = |index: usize| (-0.5..REACH).contains(&bands[index + 1].drop_from(&bands[index]));
    let ends_column = end == room.end && bands[end].is_in_column_after(&bands[end - 1]);
    (ends_column || (room.end - end <= 2 && (start..room.end).all(is_near))).then_some(start..end)
}

/// The caption that starts `room`, perhaps after a few notes.
fn below(bands: &[Band], room: Range<usize>) -> Option<Range<usize>> {
    let start = room.clone().take(4).find(|&index| bands[index].kind == BandKind::Caption)?;
    let is_near =
        |index: usize| (-REACH..REACH).contains(&bands[index].drop_from(&bands[index - 1]));
    let is_note = |band: &Band| band.kind == BandKind::Note || band.size < 0.97 * bands[start].size;
    let has_only_notes = bands[room.start..start].iter().all(is_note);
    (has_only_notes && (room.start..=start).all(is_near))
        .then(|| start..paragraph_end(bands, start, room.end))
}

fn last_caption(bands: &[Band], room: &Range<usize>) -> Option<Range<usize>> {
    let is_caption = |&index: &usize| bands[index].kind == BandKind::Caption;
    let start = room.clone().rev().take(MOST_LINES).find(is_caption)?;
    Some(start..paragraph_end(bands, start, room.end))
}

fn paragraph_end(bands: &[Band], start: usize, limit: usize) -> usize {
    let is_bare_number = bands[start].glyphs().len() <= 12;
    let goes_on = |&index: &usize| {
        let (band, above) = (&bands[index], &bands[index - 1]);
        let is_title = is_bare_number && index == start + 1;
        // A line that is much shorter than the next has ended its paragraph.
        let width = |band: &Band| band.places().end - band.places().start;
        let is_wrapped = width(above) > width(band) - 6.0 * band.size;
        let reach = if is_title {
            3.0
        } else if is_wrapped {
            1.55
        } else {
            0.0
        };
        band.kind != BandKind::Caption && (0.5..reach).contains(&band.drop_from(above))
    };
    start + 1 + (start + 1..limit).take(MOST_LINES).take_while(goes_on).count()
}
