//! Finds what may be cells: phrases between wide gaps, with the lines of a wrapped cell together.

use std::ops::Range;

use super::sheet::Sheet;
use crate::numeral::is_minus;
use crate::read::pdf::page::{Direction, Glyph, WORD_GAP, words};
use crate::read::pdf::phrases::{Gap, Phrase, phrases};

/// The most lines in a cell, and the widest spacing between them as a share of the type's size.
const MOST_LINES: usize = 12;
const LINE_SPACING: f32 = 1.55;

/// The text of what may be one cell.
#[derive(Clone, Debug)]
pub struct Entry {
    pub glyphs: Range<usize>,
    pub left: f32,
    pub right: f32,
    /// The baselines of its first and its last line.
    pub top: f32,
    pub bottom: f32,
    pub size: f32,
    /// How many words are in its longest line.
    pub words: usize,
    pub is_figure: bool,
    /// Whether it reads upwards, as the label of several rows or of a narrow column may.
    pub is_turned: bool,
}

impl Entry {
    pub fn centre(&self) -> f32 {
        self.left.midpoint(self.right)
    }

    pub fn height(&self) -> f32 {
        self.top.midpoint(self.bottom)
    }

    pub fn overlaps(&self, places: &Range<f32>) -> bool {
        self.left < places.end && places.start < self.right
    }

    pub fn places(&self) -> Range<f32> {
        self.left..self.right
    }

    /// How far apart their nearest baselines are, as a share of the type's size.
    pub fn offset_from(&self, other: &Entry) -> f32 {
        (self.bottom - other.top).max(other.bottom - self.top).max(0.0) / self.size.max(other.size)
    }

    /// Whether one of its lines lies between two baselines, or nearly.
    pub fn is_at(&self, top: f32, bottom: f32) -> bool {
        self.top > bottom - 0.35 * self.size && self.bottom < top + 0.35 * self.size
    }

    /// Takes in the entry that is drawn next.
    pub fn absorb(&mut self, next: &Entry) {
        self.glyphs.end = next.glyphs.end;
        self.words = self.words.max(next.words);
        (self.left, self.right) = (self.left.min(next.left), self.right.max(next.right));
        (self.top, self.bottom) = (self.top.max(next.top), self.bottom.min(next.bottom));
    }

    /// Whether it has the same left edge, centre or right edge as some other text.
    pub fn is_aligned_with(&self, other: &Range<f32>) -> bool {
        let (left, right) = (self.left - other.start, self.right - other.end);
        [left, left.midpoint(right), right].iter().any(|shift| shift.abs() < 0.16 * self.size)
    }

    /// Whether `lower` stands where the next line of the same cell would.
    pub fn wraps_onto(&self, lower: &Entry, sheet: &Sheet) -> bool {
        // An underline lies closer under its baseline than a rule does.
        let between = lower.top + 0.5 * lower.size..self.bottom - 0.28 * self.size;
        (0.6..LINE_SPACING).contains(&((self.bottom - lower.top) / self.size.max(lower.size)))
            && self.overlaps(&lower.places())
            && !(self.is_turned || lower.is_turned)
            && sheet.rules.level_at(lower.centre(), between).next().is_none()
    }

    fn is_left_of(&self, other: &Entry) -> bool {
        self.right < other.left + 0.1 * self.size
    }
}

/// The page's entries in the order in which they are drawn, as seen with `sheet` upright.
pub fn entries(sheet: &Sheet) -> Vec<Entry> {
    let spacing = Spacing::of(sheet.glyphs);
    let parts = |gap: &Gap| {
        let y = gap.after.y + 0.3 * gap.after.size;
        let is_ruled = || sheet.rules.upright_at(y, gap.before.end..gap.after.x).next().is_some();
        spacing.parts_cells(gap) || (gap.width > WORD_GAP * gap.smaller_size && is_ruled())
    };
    let lines: Vec<Entry> =
        phrases(sheet.glyphs, parts).iter().filter_map(|phrase| upright(phrase, sheet)).collect();
    let lines = rejoin_spaced_capitals(lines, sheet);
    let (mut entries, mut at) = (Vec::<Entry>::new(), 0);
    while at < lines.len() {
        let count = phrases_in_justified_cell(&lines[at..])
            .unwrap_or_else(|| lines_in_cell(entries.last(), &lines[at..], sheet));
        let mut entry = lines[at].clone();
        lines[at + 1..at + count].iter().for_each(|line| entry.absorb(line));
        entries.push(entry);
        at += count;
    }
    entries
}

/// How the program that made a page writes its spaces.
struct Spacing {
    /// Whether they are glyphs, as they are everywhere but in TeX.
    are_typed: bool,
    /// Whether it types one after each cell, as Word does.
    end_cells: bool,
}

impl Spacing {
    fn of(glyphs: &[Glyph]) -> Self {
        let count = |is_typed: bool, widths: Range<f32>| {
            let is_such = |pair: &&[Glyph]| {
                let width = (pair[1].x - pair[0].end) / pair[0].size;
                pair[0].is_ink() != is_typed
                    && pair[1].c.is_alphanumeric()
                    && pair[0].shares_line_with(&pair[1])
                    && widths.contains(&width)
            };
            glyphs.windows(2).filter(is_such).count()
        };
        Self {
            are_typed: count(true, -1.0..0.45) > count(false, 0.2..0.45),
            end_cells: 2 * count(true, 0.6..f32::MAX) >= count(false, 0.6..f32::MAX),
        }
    }

    /// Whether a gap is too wide to be a space within a cell.
    fn parts_cells(&self, gap: &Gap) -> bool {
        let size = gap.before.size.max(gap.after.size);
        let (before, after) = (gap.before.c, gap.after.c);
        let is_operator = |c: char| "±=×·/<>≤≥≈→".contains(c);
        let is_one_advance = |glyph: &Glyph| (glyph.end - glyph.x - gap.width).abs() < 0.01 * size;
        let is_between_figures = (before.is_ascii_digit() || ")]%*∗".contains(before))
            && (after.is_ascii_digit() || is_minus(after));
        let least = match gap.spaces {
            1 if gap.untyped_width < 0.1 * size => return false,
            // Justifying has stretched it.
            1 if !self.end_cells && before.is_alphabetic() && after.is_lowercase() => 2.5,
            // A footnote's mark.
            _ if gap.after.size < 0.85 * size && gap.after.y > gap.before.y + 0.15 * size => 0.8,
            1.. => 0.62,
            _ if is_operator(before) || is_operator(after) || ".,:;".contains(before) => 0.62,
            _ if is_between_figures && !self.are_typed => 0.38,
            // A typewriter font's space.
            _ if is_one_advance(gap.before) && is_one_advance(gap.after) => 0.62,
            _ if self.are_typed && !is_minus(before) && before != '+' => 0.24,
            _ => 0.46,
        };
        gap.width >= least * size
    }
}

/// A phrase's box with the sheet upright, unless it is a typed rule or runs at another angle.
/// Only words may read upwards. Figures that do are of a table that is set sideways.
fn upright(phrase: &Phrase, sheet: &Sheet) -> Option<Entry> {
    let &Phrase { left, right, baseline, size, .. } = phrase;
    let (glyphs, is_figure) = (phrase.glyphs.clone(), phrase.is_figure(sheet.glyphs));
    let (top, bottom) = (baseline, baseline);
    let printed = &sheet.glyphs[glyphs.clone()];
    let words = words(printed).count();
    let entry =
        Entry { glyphs, left, right, top, bottom, size, words, is_figure, is_turned: false };
    if printed.len() > 5 && printed.iter().all(|glyph| " .…_-=─".contains(glyph.c)) {
        return None;
    }
    match (sheet.direction, phrase.direction) {
        (ours, its) if ours == its => Some(entry),
        (Direction::Right, Direction::Up) | (Direction::Up, Direction::Left) if !is_figure => {
            Some(Entry {
                left: -baseline - 0.7 * size,
                right: -baseline + 0.2 * size,
                top: (right - 0.6 * size).max(left),
                bottom: left,
                is_turned: true,
                ..entry
            })
        }
        _ => None,
    }
}

/// Capitals have wide spaces. Joins those of a wrapped cell, where the line above or below runs
/// over their gap.
fn rejoin_spaced_capitals(lines: Vec<Entry>, sheet: &Sheet) -> Vec<Entry> {
    let is_capitals = |entry: &Entry| {
        sheet.glyphs[entry.glyphs.clone()].iter().all(|it| it.c.is_uppercase() || !it.is_ink())
    };
    let mut joined = Vec::<Entry>::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        if let [.., last] = &joined[..] {
            let covers_gap = |other: &Entry| {
                (0.6..1.3).contains(&other.offset_from(line))
                    && other.left < last.right
                    && line.left < other.right
            };
            let above = joined.len().checked_sub(2).map(|at| &joined[at]);
            let is_loose = last.offset_from(line) < 0.1
                && (0.0..0.75 * line.size).contains(&(line.left - last.right))
                && above.into_iter().chain(lines.get(index + 1)).any(covers_gap)
                && is_capitals(last)
                && is_capitals(line);
            if let Some(last) = joined.last_mut().filter(|_| is_loose) {
                last.absorb(line);
                continue;
            }
        }
        joined.push(line.clone());
    }
    joined
}

/// How many of `phrases` make up a wrapped cell whose lines justifying has drawn apart, if they
/// start with one. Its lines share a left edge, and then the row goes on beside them.
fn phrases_in_justified_cell(phrases: &[Entry]) -> Option<usize> {
    let first = phrases.first().filter(|first| !first.is_figure && !first.is_turned)?;
    let (mut cell, mut lines) = (first.clone(), 1);
    for (count, pair) in (1..).zip(phrases.windows(2).take(MOST_LINES)) {
        let (drop, next) = ((pair[0].bottom - pair[1].top) / first.size, &pair[1]);
        let is_next_word =
            drop.abs() < 0.1 && (0.0..3.0 * first.size).contains(&(next.left - pair[0].right));
        let is_next_line = (0.6..1.35).contains(&drop) && (next.left - first.left).abs() < 0.5;
        if !is_next_word && !is_next_line {
            let heights = cell.height() - 0.25 * first.size..first.top + 0.8 * first.size;
            let figures = phrases[..count].iter().filter(|phrase| phrase.is_figure).count();
            let is_cell = lines > 1
                && count > lines
                && figures <= 1
                && cell.right - cell.left < 16.0 * first.size;
            return (is_cell && cell.is_left_of(next) && heights.contains(&next.top))
                .then_some(count);
        }
        cell.absorb(next);
        lines += usize::from(is_next_line);
    }
    None
}

/// How many of `lines` make up the cell that they start with.
///
/// Lines that are drawn one under another may be a wrapped cell, or the end of one row and the start
/// of the next. They are a cell only if a neighbour shows that the row goes on beside them.
fn lines_in_cell(previous: Option<&Entry>, lines: &[Entry], sheet: &Sheet) -> usize {
    let is_stacked = |pair: &&[Entry]| pair[0].wraps_onto(&pair[1], sheet);
    let stacked = 1 + lines.windows(2).take(MOST_LINES).take_while(is_stacked).count();
    let is_cell = |&count: &usize| {
        let (cell, first, last) = (&lines[..count], &lines[0], &lines[count - 1]);
        let heights = last.bottom - 0.8 * last.size..first.top + 0.8 * first.size;
        let is_beside = |other: &&Entry| other.top > heights.start && other.bottom < heights.end;
        let before =
            previous.filter(is_beside).filter(|it| cell.iter().all(|line| it.is_left_of(line)));
        let following = lines.get(count);
        let after =
            following.filter(is_beside).filter(|it| cell.iter().all(|line| line.is_left_of(it)));
        let ends_row =
            following.is_none_or(|next| !last.is_left_of(next) || next.top < heights.start);
        // Typst draws a label that spans rows after some of them.
        let is_late = |row: &Entry| {
            row.bottom < first.top + 0.2 * first.size
                && cell.iter().all(|line| line.is_left_of(row) && line.words <= 3)
        };
        previous.is_some_and(is_late) && count <= 4
            || after
                .is_some_and(|after| after.top > first.top.midpoint(last.bottom) - 0.25 * last.size)
            || before.is_some_and(|before| {
                (ends_row && !first.is_figure) || before.bottom < first.top - 0.2 * first.size
            })
    };
    (2..=stacked.min(MOST_LINES)).rev().find(is_cell).unwrap_or(1)
}
