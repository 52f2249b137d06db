//! A line of glyphs, spelled out as text. It is small, so a whole document's lines can be held.

use std::ops::Range;

use super::page::{Glyph, WORD_GAP, size_and_baseline, words};
use crate::numeral::is_minus;
use crate::prose::{SOFT_HYPHEN, Script};

// Distances, as shares of the size of a line's type.
const COLUMN_GAP: f32 = 0.9;
const SCRIPT_SHIFT: f32 = 0.12;

// Marks in a line's text. No glyph is read as a control character, so none can be taken for one.
pub const LEVEL: char = '\u{1}';
pub const RAISED: char = '\u{2}';
pub const LOWERED: char = '\u{3}';
pub const BOLD: char = '\u{4}';
pub const END_BOLD: char = '\u{5}';
pub const PASSAGE: char = '\u{6}';
pub const END_PASSAGE: char = '\u{7}';
pub const WIDE_GAP: char = '\t';

/// Glyphs whose place in the text a table has to know: a cell, a caption, or a whole table whose
/// grid is in doubt. Those of a page are sorted and never overlap.
pub struct Passage {
    pub glyphs: Range<usize>,
    pub is_cell: bool,
}

pub struct Line {
    /// What it prints, with the marks above. There is no space at either end.
    pub text: Box<str>,
    pub page: usize,
    /// The size and the baseline of its ordinary type.
    pub size: f32,
    pub baseline: f32,
    /// Whether it starts with a superscript, as a footnote does.
    pub starts_raised: bool,
    /// Its first character, if a gap follows it, as one follows a bullet.
    pub lone_initial: Option<char>,
    /// The letter or digit and the dash that it ends in, if they touch.
    pub final_dash: Option<(char, char)>,
    /// Whether its gaps are mostly wide and it does not end in a word, like a table's row.
    pub looks_like_row: bool,
    pub has_passage: bool,
    pub has_cell: bool,
    /// Whether its last cell goes on in the next line.
    pub ends_inside_cell: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Word,
    Column,
}

/// The page's lines, in the order in which they are drawn.
pub fn lines(glyphs: &[Glyph], page: usize, passages: &[Passage]) -> Vec<Line> {
    let mut start = 0;
    let trimmed = |run: &[Glyph]| {
        let offset = start;
        start += run.len();
        let (first, last) =
            (run.iter().position(Glyph::is_ink)?, run.iter().rposition(Glyph::is_ink)?);
        Some(offset + first..offset + last + 1)
    };
    let runs = glyphs.chunk_by(Glyph::shares_line_with).filter_map(trimmed);
    runs.map(|run| Line::new(glyphs, run, page, passages)).collect()
}

impl Line {
    fn new(all: &[Glyph], run: Range<usize>, page: usize, passages: &[Passage]) -> Self {
        let passages = &passages[passages.partition_point(|it| it.glyphs.end <= run.start)..];
        let passages = &passages[..passages.partition_point(|it| it.glyphs.start < run.end)];
        let glyphs = &all[run.clone()];
        let (size, baseline) = size_and_baseline(glyphs);
        let spaced = spaced(all, run.clone(), size);
        let count = |kind: Gap| spaced.iter().filter(|(gap, _)| *gap == kind).count();
        let final_dash = match glyphs {
            [.., letter, dash] if letter.c.is_alphanumeric() && letter.touches(dash) => {
                Some((letter.c, dash.c)).filter(|&(_, dash)| is_minus(dash) || dash == SOFT_HYPHEN)
            }
            _ => None,
        };
        Self {
            text: spell(all, &spaced, (size, baseline), passages).into(),
            page,
            size,
            baseline,
            starts_raised: glyphs[0].y > baseline + SCRIPT_SHIFT * size,
            lone_initial: spaced.get(1).filter(|(gap, _)| *gap != Gap::None).map(|_| glyphs[0].c),
            final_dash,
            looks_like_row: count(Gap::Column) > count(Gap::Word) / 2
                && !glyphs[glyphs.len() - 1].c.is_alphabetic(),
            has_passage: !passages.is_empty(),
            has_cell: passages.iter().any(|passage| passage.is_cell),
            ends_inside_cell: passages
                .last()
                .is_some_and(|it| it.is_cell && it.glyphs.end > run.end),
        }
    }

    /// Its characters and its gaps, without the other marks.
    pub fn printed(&self) -> impl DoubleEndedIterator<Item = char> {
        self.text.chars().filter(|&c| c >= WIDE_GAP)
    }
}

/// The index of each glyph of ink, and the gap before it.
fn spaced(glyphs: &[Glyph], run: Range<usize>, size: f32) -> Vec<(Gap, usize)> {
    let mut previous = None::<usize>;
    let gap_before = |index: usize| {
        let Some(previous) = previous.replace(index) else { return (Gap::None, index) };
        let width = (glyphs[index].x - glyphs[previous].end) / size;
        // Justifying stretches a typed space, even one that parts thousands.
        let gap = match index - previous - 1 {
            1 if width < 2.0 * COLUMN_GAP => Gap::Word,
            _ if width > COLUMN_GAP => Gap::Column,
            0 if width < WORD_GAP => Gap::None,
            _ => Gap::Word,
        };
        (gap, index)
    };
    run.filter(|&index| glyphs[index].is_ink()).map(gap_before).collect()
}

/// `ordinary` is the size and the baseline of the line's ordinary type.
fn spell(
    glyphs: &[Glyph],
    spaced: &[(Gap, usize)],
    ordinary: (f32, f32),
    mut passages: &[Passage],
) -> String {
    let mut text = String::with_capacity(spaced.len() + spaced.len() / 4);
    let first_word = level_of_word(&glyphs[spaced[0].1..]);
    let mut level = first_word.filter(|(size, _)| *size > 0.95 * ordinary.0).unwrap_or(ordinary);
    let (mut script, mut is_bold, mut accent) = (Script::Level, false, None);
    for (position, &(gap, index)) in spaced.iter().enumerate() {
        let glyph = &glyphs[index];
        let opening = passages.first().filter(|passage| passage.glyphs.start == index);
        let opens_cell = position > 0 && opening.is_some_and(|passage| passage.is_cell);
        let gap = if opens_cell { Gap::Column } else { gap };
        if is_bold && (!glyph.is_bold || gap == Gap::Column) {
            text.push(END_BOLD);
            is_bold = false;
        }
        match gap {
            Gap::None => {}
            Gap::Word => text.push(' '),
            Gap::Column => {
                text.push(WIDE_GAP);
                level = level_of_word(&glyphs[index..]).unwrap_or(ordinary);
            }
        }
        text.extend(opening.map(|_| PASSAGE));
        if glyph.is_bold && !std::mem::replace(&mut is_bold, true) {
            text.push(BOLD);
        }
        // TeX draws an accent, and then the letter under it, with no dot if it is an i.
        let is_over_next = |next: &Glyph| next.x < glyph.x.midpoint(glyph.end);
        let mark = combining(glyph.c);
        if mark.is_some() && glyphs.get(index + 1).is_some_and(is_over_next) {
            accent = mark;
        } else {
            let now = script_of(glyph, level);
            // A sunken letter, as in TeX's logo, must not make the rest of the line look raised.
            let is_sunken = glyph.size <= level.0 && level.1 - glyph.y > SCRIPT_SHIFT * level.0;
            if now == Script::Level && !is_sunken {
                level = (glyph.size, glyph.y);
            }
            if std::mem::replace(&mut script, now) != now {
                text.push(mark_of(now));
            }
            let is_over_previous = gap == Gap::None
                && position > 0
                && glyph.x < glyphs[index - 1].end - 0.2 * glyph.size;
            text.push(match mark {
                Some(mark) if is_over_previous => mark,
                _ if accent.is_some() && glyph.c == 'ı' => 'i',
                _ => glyph.c,
            });
            text.extend(accent.take());
        }
        if passages.first().is_some_and(|passage| passage.glyphs.end == index + 1) {
            text.push(END_PASSAGE);
            passages = &passages[1..];
        }
    }
    text.extend(is_bold.then_some(END_BOLD));
    text
}

/// The size and the baseline of the word that `glyphs` start with, if it has a letter or a digit.
/// A cell may sit higher or lower than its neighbours, and yet be no superscript.
fn level_of_word(glyphs: &[Glyph]) -> Option<(f32, f32)> {
    let word = words(&glyphs[..glyphs.len().min(8)]).next()?;
    let larger = |a: &Glyph, b: &Glyph| b.size > 1.1 * a.size;
    let letters = word.iter().filter(|glyph| glyph.c.is_alphanumeric());
    letters.reduce(|a, b| if larger(a, b) { b } else { a }).map(|glyph| (glyph.size, glyph.y))
}

/// Judges a glyph against the size and the baseline of the last one that was level.
fn script_of(glyph: &Glyph, (size, baseline): (f32, f32)) -> Script {
    let rise = (glyph.y - baseline) / size;
    let is_smaller = glyph.size < 0.95 * size;
    if rise > SCRIPT_SHIFT && (is_smaller || (glyph.size <= size && rise > 2.0 * SCRIPT_SHIFT)) {
        Script::Raised
    } else if rise < -0.05 && is_smaller {
        Script::Lowered
    } else {
        Script::Level
    }
}

fn mark_of(script: Script) -> char {
    match script {
        Script::Level => LEVEL,
        Script::Raised => RAISED,
        Script::Lowered => LOWERED,
    }
}

fn combining(accent: char) -> Option<char> {
    Some(match accent {
        '´' => '\u{301}',
        '`' => '\u{300}',
        'ˆ' => '\u{302}',
        '¨' => '\u{308}',
        '˜' => '\u{303}',
        'ˇ' => '\u{30c}',
        _ => return None,
    })
}
