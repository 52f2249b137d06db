//! Which figures share a sentence, and the words around each.

use std::ops::Range;

use crate::suggest::cues::Cues;
use crate::suggest::page::Page;
use crate::suggest::words::{CAPTION, Context, NEARBY, OWN, SENTENCE, is_filler, words};

/// The words and marks that part one figure's clause from the next.
const JOINTS: [&str; 12] = [
    ", ",
    "; ",
    " and ",
    " but ",
    " while ",
    " whereas ",
    " against ",
    " versus ",
    " vs",
    " compared ",
    " (",
    " → ",
];
/// A longer run of figures is a listing, and no sentence.
const MOST_FIGURES: usize = 40;

pub struct Surroundings {
    pub context: Context,
    pub cues: Cues,
    /// Whether it is a level of confidence.
    pub is_level: bool,
}

/// The figures of each sentence or cell that still has one to explain.
pub fn sentences(page: &Page) -> Vec<Vec<usize>> {
    let slots: Vec<usize> = (0..page.slots.len()).filter(|&it| page.slots[it].is_wanted).collect();
    let are_together = |&a: &usize, &b: &usize| match (page.slots[a].cell, page.slots[b].cell) {
        (None, None) => page.slots[b].span.start < page.writeup.sentence(&page.slots[a].span).end,
        _ => false,
    };
    let prose = slots.chunk_by(are_together).filter(|it| page.slots[it[0]].cell.is_none());
    let cells = page.grids.iter().flat_map(|grid| &grid.cells).map(|cell| &cell.slots[..]);
    let all = prose.chain(cells).filter(|own| own.iter().any(|&slot| page.is_open(slot)));
    all.filter(|own| own.len() <= MOST_FIGURES).map(<[usize]>::to_vec).collect()
}

pub fn of(page: &Page, sentence: &[usize], at: usize) -> Surroundings {
    let (slot, text) = (&page.slots[sentence[at]], page.writeup.text());
    let mut context = Context::default();
    let (before, after) = match slot.cell {
        Some((grid, cell)) => {
            let (grid, cell) = (&page.grids[grid], &page.grids[grid].cells[cell]);
            cell.headings.iter().for_each(|(_, heading)| context.add_heading(heading, OWN));
            context.marks.retain(|mark| *mark != "±");
            context.extend(&grid.context);
            let between = cell.words_between(&page.writeup, &page.slots);
            context.add_text(&format!("{} {}", between[at], between[at + 1]), OWN);
            (between[at].clone(), between[at + 1].clone())
        }
        None => {
            let whole = page.writeup.sentence(&slot.span);
            let previous =
                at.checked_sub(1).map(|it| page.slots[sentence[it]].end.max(whole.start));
            let next = sentence.get(at + 1).map(|&it| page.slots[it].span.start.min(whole.end));
            let before = previous.unwrap_or(whole.start).min(slot.span.start)..slot.span.start;
            let after = slot.end..next.unwrap_or(whole.end).max(slot.end);
            let start = previous.and_then(|_| joint(text, &before)).unwrap_or(before.start);
            let end = next.and_then(|_| joint(text, &after)).unwrap_or(after.end);
            context.add_text(
                &format!("{} {}", &text[start..before.end], &text[after.start..end]),
                OWN,
            );
            context.add_text(
                &format!(
                    "{} {}",
                    &text[whole.start..before.end],
                    &text[after.start..whole.end.max(after.start)]
                ),
                SENTENCE,
            );
            add_lead(page, whole.start, &mut context);
            (text[before].replace('*', ""), text[after].replace('*', ""))
        }
    };
    context.marks.extend(slot.marks(&before, &after, at > 0));
    let next_word = words(&after).into_iter().next().unwrap_or_default();
    let is_whole = slot.figure.half_unit == 0.5;
    if is_whole && names_items(&after) {
        context.marks.push("counted");
    }
    let is_level = is_whole
        && ["ci", "cis", "confidence", "credible", "interval"].contains(&next_word.as_str());
    Surroundings { cues: Cues::new(&context), context, is_level }
}

/// Where the clause of one figure ends and the next one's begins. A bracket with no figure in it
/// names the figure before it, as in `0.71 (Wren) and 0.64 (Swift)`.
fn joint(text: &str, between: &Range<usize>) -> Option<usize> {
    let own = &text[between.clone()];
    let at = JOINTS.iter().filter_map(|joint| own.find(joint)).min()?;
    let close = own[at..].find(')').filter(|_| own[at..].starts_with(" ("));
    Some(between.start + at + close.map_or(0, |it| it + 1))
}

/// Whether the words after a figure say what it counts, as in `158 monolingual infants`.
fn names_items(after: &str) -> bool {
    let phrase = after.split([',', '.', ';', '(', ')']).next().unwrap_or_default();
    let is_plural = |word: &String| {
        word.len() > 3 && word.ends_with('s')
            || ["people", "men", "women", "children"].contains(&word.as_str())
    };
    after.starts_with(char::is_whitespace)
        && words(phrase).iter().take_while(|it| !is_filler(it)).take(3).any(is_plural)
}

/// Adds the sentence before, the section's heading, and that of its study.
fn add_lead(page: &Page, start: usize, context: &mut Context) {
    let text = page.writeup.text();
    if let Some((end, _)) = text[..start].trim_end().char_indices().next_back() {
        let before = &text[page.writeup.sentence(&(end..end))];
        context.add_text(before, if before.ends_with(':') { CAPTION } else { NEARBY });
    }
    let above = page.headings.partition_point(|heading| heading.start < start);
    if let Some(heading) = page.headings[..above].last() {
        context.add_text(&text[heading.clone()], 0.4);
    }
    page.study_at(start).iter().for_each(|study| context.add_text(study, OWN));
}
