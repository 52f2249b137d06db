//! Puts a document's lines in reading order, and joins them into paragraphs.

use std::collections::HashMap;
use std::ops::Range;

use super::line::{self, Line};
use crate::numeral::word_value;
use crate::prose::{BlockKind, Script};
use crate::scribe::Scribe;

/// A drop of more than this share of the type's size starts a new paragraph.
const PARAGRAPH_SHIFT: f32 = 2.6;

/// A footnote, a page number or a running head is no part of the sentence that it breaks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Body,
    Footnote,
    Margin,
}

/// How a line joins the next.
#[derive(Clone, Copy, PartialEq, Eq)]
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

/// Writes the body, then the footnotes, then the margins, so that sentences run on over pages and
/// columns. Returns where each of the lines' passages fell in the text, in order.
pub fn write(lines: Vec<Line>, scribe: &mut Scribe) -> Vec<Range<usize>> {
    let (roles, mut passages) = (roles(&lines), Vec::new());
    for role in [Role::Body, Role::Footnote, Role::Margin] {
        let has_role = lines.iter().zip(&roles).filter(|(_, its)| **its == role);
        let mut lines = has_role.map(|(line, _)| line).peekable();
        let mut ending = Ending::Block;
        while let Some(line) = lines.next() {
            if ending == Ending::Block {
                scribe.block(if line.has_cell { BlockKind::Row } else { BlockKind::Paragraph });
            }
            let (start, next) = (scribe.position(), lines.peek().filter(|_| role != Role::Margin));
            ending = next.map_or(Ending::Block, |next| ending_of(line, next));
            write_line(line, ending, scribe, &mut passages);
            if role == Role::Margin {
                scribe.set_aside(start);
            }
        }
    }
    passages
}

fn write_line(line: &Line, ending: Ending, scribe: &mut Scribe, passages: &mut Vec<Range<usize>>) {
    let (origin, mut bold_start) = (line.page..line.page, 0);
    let drops_hyphen = matches!(ending, Ending::Hyphen | Ending::InNumberWord);
    let hyphen = line.text.rfind(|c: char| !c.is_control()).filter(|_| drops_hyphen);
    for (at, c) in line.text.char_indices() {
        match c {
            line::LEVEL => _ = scribe.set_script(Script::Level),
            line::RAISED => _ = scribe.set_script(Script::Raised),
            line::LOWERED => _ = scribe.set_script(Script::Lowered),
            line::BOLD => bold_start = scribe.position(),
            line::END_BOLD => scribe.bold(bold_start, None),
            line::PASSAGE => passages.push(scribe.position()..scribe.position()),
            line::END_PASSAGE => {
                passages.last_mut().into_iter().for_each(|it| it.end = scribe.position())
            }
            line::WIDE_GAP => scribe.wide_gap(origin.clone()),
            _ if hyphen == Some(at) => {}
            _ => scribe.push(c, origin.clone()),
        }
    }
    scribe.set_script(Script::Level);
    match ending {
        Ending::Space if line.has_cell => scribe.wide_gap(origin),
        Ending::Space => scribe.push(' ', origin),
        Ending::Hyphen => scribe.soft_hyphen(origin),
        Ending::Block | Ending::Dash | Ending::InNumberWord => {}
    }
}

fn roles(lines: &[Line]) -> Vec<Role> {
    let pages = || lines.chunk_by(|a, b| a.page == b.page);
    let mut repeats = HashMap::<String, usize>::new();
    for page in pages() {
        let outer = page.iter().zip(outermost(page)).filter(|(_, is_outer)| *is_outer);
        outer.for_each(|(line, _)| *repeats.entry(without_page_number(line)).or_default() += 1);
    }
    let body_size = usual_size(lines);
    let mut roles = Vec::with_capacity(lines.len());
    for page in pages() {
        let mut in_footnote = false;
        for (line, is_outer) in page.iter().zip(outermost(page)) {
            let recurs = |words: String| words.is_empty() || repeats[&words] > 1;
            if !line.has_passage && is_outer && recurs(without_page_number(line)) {
                roles.push(Role::Margin);
            } else {
                let is_small = !line.has_passage && line.size < 0.95 * body_size;
                in_footnote = is_small && (in_footnote || line.starts_raised);
                roles.push(if in_footnote { Role::Footnote } else { Role::Body });
            }
        }
    }
    roles
}

/// The size in which the middle character is set, when all are ranked by size.
fn usual_size(lines: &[Line]) -> f32 {
    let mut sizes: Vec<_> = lines.iter().map(|line| (line.size, line.text.len())).collect();
    sizes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = sizes.iter().map(|(_, length)| length).sum::<usize>() as isize / 2;
    let is_middle = |(_, length): &&(f32, usize)| {
        left -= *length as isize;
        left < 0
    };
    sizes.iter().find(is_middle).map_or(0.0, |(size, _)| *size)
}

/// For each of a page's lines, whether it stands apart at the top or the bottom.
fn outermost(page: &[Line]) -> impl Iterator<Item = bool> {
    let heights = || page.iter().map(|line| line.baseline);
    let edges =
        [heights().fold(f32::MIN, f32::max), heights().fold(f32::MAX, f32::min)].map(|edge| {
            let distances = heights().map(|other| (other - edge).abs());
            (edge, distances.filter(|distance| *distance >= 1.0).fold(f32::MAX, f32::min))
        });
    page.iter().map(move |line| {
        edges
            .iter()
            .any(|(edge, room)| (line.baseline - edge).abs() < 1.0 && *room > 1.7 * line.size)
    })
}

fn without_page_number(line: &Line) -> String {
    let text: String = line.printed().filter(|c| !c.is_whitespace()).collect();
    text.replacen(&line.page.to_string(), "", 1).trim_matches(['-', '–']).to_string()
}

fn ending_of(line: &Line, next: &Line) -> Ending {
    let starts_with_letter = next.printed().next().is_some_and(char::is_alphabetic);
    match line.final_dash {
        None if line.has_cell && !line.ends_inside_cell => Ending::Block,
        _ if !line.ends_inside_cell && !runs_into(line, next) => Ending::Block,
        Some((letter, dash)) if dash != '–' && letter.is_alphabetic() && starts_with_letter => {
            let is_number = word_value(&broken_word(line, next)).is_some();
            if is_number { Ending::InNumberWord } else { Ending::Hyphen }
        }
        Some(_) => Ending::Dash,
        None if !line.ends_inside_cell && (line.looks_like_row || next.looks_like_row) => {
            Ending::Block
        }
        None => Ending::Space,
    }
}

/// Whether the next line goes on with this one's paragraph.
fn runs_into(line: &Line, next: &Line) -> bool {
    let ends_clause = line.printed().next_back().is_some_and(|last| ".:;".contains(last));
    let starts_item =
        next.lone_initial.is_some_and(|mark| "•◦▪-".contains(mark) || (mark == '–' && ends_clause));
    let is_far =
        next.page == line.page && line.baseline - next.baseline > PARAGRAPH_SHIFT * line.size;
    let is_alike = (line.size - next.size).abs() < 0.1 * line.size;
    is_alike && !is_far && !starts_item && !next.has_cell
}

/// The word that a hyphen at the end of `line` splits.
fn broken_word(line: &Line, next: &Line) -> String {
    let head: Vec<char> = line.printed().rev().skip(1).take_while(|c| c.is_alphabetic()).collect();
    head.into_iter().rev().chain(next.printed().take_while(|c| c.is_alphabetic())).collect()
}
