//! PDFs with text. Glyphs are read in the order they are drawn, which typesetters keep column by
//! column, and their sizes and places give back the words, superscripts and paragraphs.

mod glyphs;
mod prepare;

use super::too_long;
use crate::numeral::{is_minus, word_value};
use crate::prose::{BlockKind, SOFT_HYPHEN, Scribe, Script};
use glyphs::{Failure, Glyph};
use retally_base::error::{Error, Result, contain};

// Distances, as shares of the size of a line's type.
const WORD_GAP: f64 = 0.12;
const COLUMN_GAP: f64 = 0.9;
const SCRIPT_SHIFT: f64 = 0.12;
const LINE_SHIFT: f64 = 0.7;
const PARAGRAPH_SHIFT: f64 = 2.6;

pub fn read(scribe: &mut Scribe, path: &str, bytes: &[u8]) -> Result<()> {
    let unreadable = |cause: &str, hint: &str| {
        Error::does_not_hold(format!("cannot read {path}: {cause}")).hint(hint)
    };
    let pages = match contain(|| glyphs::read(bytes)).unwrap_or(Err(Failure::Damaged)) {
        Ok(pages) => pages,
        Err(Failure::TooLong) => return Err(too_long(path)),
        Err(Failure::Locked) => {
            return Err(unreadable("the PDF needs a password", "save a copy without one"));
        }
        Err(Failure::Damaged) => {
            return Err(unreadable(
                "it is damaged, or not a kind of PDF that can be read",
                "export it again, or check the file that it was made from",
            ));
        }
    };
    let lines =
        in_reading_order(pages.iter().zip(1..).map(|(glyphs, page)| lines(glyphs, page)).collect());
    if lines.is_empty() {
        return Err(unreadable("the PDF has no text", "if it is a scan, run it through OCR first"));
    }
    for (index, line) in lines.iter().enumerate() {
        line.write(scribe, lines.get(index + 1));
    }
    Ok(())
}

struct Line<'a> {
    /// Never empty, and with no space at either end.
    glyphs: &'a [Glyph],
    page: usize,
    /// The size and the baseline of its ordinary type.
    size: f64,
    baseline: f64,
    /// A page number, a running head or a footnote, which is no part of the sentence it breaks.
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Body,
    Footnote,
    Margin,
}

fn lines(glyphs: &[Glyph], page: usize) -> Vec<Line<'_>> {
    let continues = |left: &Glyph, right: &Glyph| {
        let size = left.size.max(right.size);
        (right.y - left.y).abs() < LINE_SHIFT * size && right.x > left.x - 2.0 * size
    };
    let line = |glyphs: &'_ [Glyph]| {
        let is_ink = |glyph: &Glyph| !glyph.c.is_whitespace();
        Some(glyphs.iter().position(is_ink)?..glyphs.iter().rposition(is_ink)? + 1)
    };
    let trimmed = glyphs.chunk_by(continues).filter_map(|glyphs| Some(&glyphs[line(glyphs)?]));
    trimmed
        .map(|glyphs| {
            let size = median(glyphs.iter().map(|glyph| glyph.size));
            let baseline =
                median(glyphs.iter().filter(|glyph| glyph.size >= size).map(|glyph| glyph.y));
            Line { glyphs, page, size, baseline, role: Role::Body }
        })
        .collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or_default()
}

/// Moves what lies in the margins to the end, so that sentences run on over pages and columns.
fn in_reading_order(mut pages: Vec<Vec<Line>>) -> Vec<Line> {
    let outermost = |lines: &[Line]| {
        let heights = || lines.iter().map(|line| line.baseline);
        let (top, bottom) =
            (heights().fold(f64::MIN, f64::max), heights().fold(f64::MAX, f64::min));
        let stands_apart = |edge: f64, size: f64| {
            heights().all(|other| (other - edge).abs() < 1.0 || (other - edge).abs() > 1.7 * size)
        };
        let is_outer = |line: &Line| {
            [top, bottom]
                .iter()
                .any(|&edge| (line.baseline - edge).abs() < 1.0 && stands_apart(edge, line.size))
        };
        (0..lines.len()).filter(|&index| is_outer(&lines[index])).collect::<Vec<_>>()
    };
    let mut repeats = std::collections::HashMap::<String, usize>::new();
    for lines in &pages {
        outermost(lines)
            .into_iter()
            .for_each(|index| *repeats.entry(lines[index].without_page_number()).or_default() += 1);
    }
    let body_size =
        median(pages.iter().flatten().flat_map(|line| line.glyphs).map(|glyph| glyph.size));
    for lines in &mut pages {
        for index in outermost(lines) {
            let words = lines[index].without_page_number();
            if words.is_empty() || repeats[&words] > 1 {
                lines[index].role = Role::Margin;
            }
        }
        let mut in_footnote = false;
        for line in lines.iter_mut().filter(|line| line.role == Role::Body) {
            in_footnote = line.size < 0.95 * body_size
                && (in_footnote || line.glyphs[0].y > line.baseline + SCRIPT_SHIFT * line.size);
            line.role = if in_footnote { Role::Footnote } else { Role::Body };
        }
    }
    let mut lines: Vec<Line> = pages.into_iter().flatten().collect();
    lines.sort_by_key(|line| line.role);
    lines
}

impl Line<'_> {
    fn without_page_number(&self) -> String {
        let text: String = self.glyphs.iter().map(|glyph| glyph.c).collect();
        text.replacen(&self.page.to_string(), "", 1).trim_matches([' ', '-', '–']).to_string()
    }

    fn write(&self, scribe: &mut Scribe, next: Option<&Line>) {
        let (origin, start) = (self.page..self.page, scribe.position());
        let ending = next.map_or(Ending::Block, |next| self.ending(next));
        let hyphens = usize::from(matches!(ending, Ending::Hyphen | Ending::InNumberWord));
        self.write_glyphs(scribe, &self.glyphs[..self.glyphs.len() - hyphens]);
        match ending {
            Ending::Block => scribe.block(BlockKind::Paragraph),
            Ending::Space => scribe.push(' ', origin),
            Ending::Hyphen => scribe.soft_hyphen(origin),
            Ending::Dash | Ending::InNumberWord => {}
        }
        if self.role == Role::Margin {
            scribe.set_aside(start);
        }
    }

    fn write_glyphs(&self, scribe: &mut Scribe, glyphs: &[Glyph]) {
        let origin = self.page..self.page;
        let (mut level, mut accent) = ((self.size, self.baseline), None);
        for (gap, glyph) in self.spaced(glyphs) {
            match gap {
                Gap::None => {}
                Gap::Word => scribe.push(' ', origin.clone()),
                Gap::Column => {
                    scribe.wide_gap(origin.clone());
                    level = (self.size, self.baseline);
                }
            }
            // TeX draws an accent, and then the letter under it, with no dot if it is an i.
            if let Some(mark) = combining(glyph.c) {
                accent = Some(mark);
                continue;
            }
            let script = script_of(glyph, level);
            // A sunken letter, as in TeX's logo, must not make the rest of the line look raised.
            let is_sunken = glyph.size <= level.0 && level.1 - glyph.y > SCRIPT_SHIFT * level.0;
            if script == Script::Level && !is_sunken {
                level = (glyph.size, glyph.y);
            }
            scribe.set_script(script);
            let letter = if accent.is_some() && glyph.c == 'ı' { 'i' } else { glyph.c };
            [letter].into_iter().chain(accent.take()).for_each(|c| scribe.push(c, origin.clone()));
        }
        scribe.set_script(Script::Level);
    }

    /// Each visible glyph, and the gap before it.
    fn spaced<'g>(&self, glyphs: &'g [Glyph]) -> impl Iterator<Item = (Gap, &'g Glyph)> {
        let (mut previous, mut spaces) = (None::<&Glyph>, 0);
        glyphs.iter().filter_map(move |glyph| {
            if glyph.c.is_whitespace() {
                spaces += 1;
                return None;
            }
            let width =
                previous.replace(glyph).map_or(0.0, |previous| glyph.x - previous.end) / self.size;
            // Justifying stretches a typed space, even one that parts thousands.
            let gap = match std::mem::take(&mut spaces) {
                1 if width < 2.0 * COLUMN_GAP => Gap::Word,
                _ if width > COLUMN_GAP => Gap::Column,
                0 if width < WORD_GAP => Gap::None,
                _ => Gap::Word,
            };
            Some((gap, glyph))
        })
    }

    fn ending(&self, next: &Line) -> Ending {
        let dash = match self.glyphs {
            [.., letter, dash]
                if letter.c.is_alphanumeric() && dash.x - letter.end < WORD_GAP * self.size =>
            {
                Some((letter.c, dash.c)).filter(|&(_, dash)| is_minus(dash) || dash == SOFT_HYPHEN)
            }
            _ => None,
        };
        match dash {
            _ if !self.runs_into(next) => Ending::Block,
            Some((letter, dash))
                if dash != '–' && letter.is_alphabetic() && next.glyphs[0].c.is_alphabetic() =>
            {
                let word = broken_word(&self.glyphs[..self.glyphs.len() - 1], next.glyphs);
                if word_value(&word).is_some() { Ending::InNumberWord } else { Ending::Hyphen }
            }
            Some(_) => Ending::Dash,
            None if self.is_row() || next.is_row() => Ending::Block,
            None => Ending::Space,
        }
    }

    /// Whether the next line goes on with this one's paragraph.
    fn runs_into(&self, next: &Line) -> bool {
        let ends_clause = self.glyphs.last().is_some_and(|last| ".:;".contains(last.c));
        let starts_item = match next.spaced(next.glyphs).take(2).collect::<Vec<_>>()[..] {
            [_, (Gap::None, _)] => false,
            [(_, mark), _] => "•◦▪-".contains(mark.c) || (mark.c == '–' && ends_clause),
            _ => false,
        };
        let is_far =
            next.page == self.page && self.baseline - next.baseline > PARAGRAPH_SHIFT * self.size;
        let is_alike = self.role == next.role && (self.size - next.size).abs() < 0.1 * self.size;
        self.role != Role::Margin && is_alike && !is_far && !starts_item
    }

    /// Whether it is a table's: its gaps are mostly wide, and it does not end in a word.
    fn is_row(&self) -> bool {
        let count = |kind: Gap| self.spaced(self.glyphs).filter(|(gap, _)| *gap == kind).count();
        count(Gap::Column) > count(Gap::Word) / 2
            && self.glyphs.last().is_some_and(|last| !last.c.is_alphabetic())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Word,
    Column,
}

/// How a line joins the next.
#[derive(Clone, Copy)]
enum Ending {
    Block,
    Space,
    /// With a hyphen that may be the word's own.
    Hyphen,
    /// With a hyphen that cannot be, as in `seven-teen`.
    InNumberWord,
    /// With a dash that stays, as in `top-5` or `2–6`.
    Dash,
}

/// Judges a glyph against the size and the baseline of the last one that was level.
fn script_of(glyph: &Glyph, (size, baseline): (f64, f64)) -> Script {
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

fn broken_word(before: &[Glyph], after: &[Glyph]) -> String {
    let in_one_word = |left: &Glyph, right: &Glyph| {
        left.c.is_alphabetic()
            && right.c.is_alphabetic()
            && right.x - left.end < WORD_GAP * left.size
    };
    let (head, tail) =
        (before.chunk_by(in_one_word).next_back(), after.chunk_by(in_one_word).next());
    head.into_iter().chain(tail).flatten().map(|glyph| glyph.c).collect()
}

fn combining(accent: char) -> Option<char> {
    let marks = [
        ('´', '\u{301}'),
        ('`', '\u{300}'),
        ('ˆ', '\u{302}'),
        ('¨', '\u{308}'),
        ('˜', '\u{303}'),
        ('ˇ', '\u{30c}'),
    ];
    marks.into_iter().find(|(spacing, _)| *spacing == accent).map(|(_, mark)| mark)
}
