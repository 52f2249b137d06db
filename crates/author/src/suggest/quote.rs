//! Drafts a quote: the shortest run of words around a figure that occurs only once.

use std::ops::Range;

use super::context::FigureIndex;
use retally_writeup::{Quote, Reading, Vocabulary, Writeup};

/// Words before and after the figure. A few are kept even if fewer would do, to stay legible.
const WINDOWS: &[(usize, usize)] = &[(3, 1), (4, 2), (6, 3), (10, 5), (40, 40)];
/// Words before the sentence or row, for when all of that is repeated elsewhere.
const LEAD_INS: &[usize] = &[4, 16, 64, 256];

pub fn unique(layout: &FigureIndex, span: &Range<usize>, writeups: &[Writeup]) -> Option<String> {
    let (text, row) = (layout.writeup.text(), layout.row_of(span));
    let whole = row.clone().unwrap_or_else(|| layout.writeup.sentence(span));
    let back = |from: usize, floor: usize, words: usize| {
        text[floor..from]
            .rmatch_indices(char::is_whitespace)
            .nth(words)
            .map_or(floor, |(at, _)| floor + at)
    };
    let on = |words: usize| {
        text[span.end..whole.end]
            .match_indices(char::is_whitespace)
            .nth(words)
            .map_or(whole.end, |(at, _)| span.end + at)
    };
    let start = |words: usize| {
        if row.is_some() { whole.start } else { back(span.start, whole.start, words) }
    };
    let inside = WINDOWS.iter().map(|&(before, after)| start(before)..on(after));
    let beyond = LEAD_INS.iter().map(|&words| back(whole.start, 0, words)..whole.end);
    inside
        .chain(beyond)
        .map(|window| with_holes(layout, window, span))
        .find(|quote| finds_only(quote, layout, span, writeups))
}

/// Other figures are passed over, so that correcting one does not break the quote of another.
fn with_holes(layout: &FigureIndex, window: Range<usize>, own: &Range<usize>) -> String {
    let (mut quote, mut at) = (String::new(), window.start);
    for figure in layout.figures_in(&window) {
        quote += &layout.writeup.excerpt(at..figure.start);
        quote += if figure == own { "{}" } else { "{_}" };
        at = figure.end;
    }
    quote += &layout.writeup.excerpt(at..window.end);
    quote.trim().trim_end_matches(['.', ',', ';']).to_string()
}

fn finds_only(
    quote: &str,
    layout: &FigureIndex,
    span: &Range<usize>,
    writeups: &[Writeup],
) -> bool {
    let Ok(quote) = Quote::parse(quote, &[]) else { return false };
    writeups.iter().all(|writeup| {
        match (
            &writeup.search(&quote, &Vocabulary::default())[..],
            std::ptr::eq(writeup, layout.writeup),
        ) {
            ([], false) => true,
            ([found], true) => {
                matches!(&found.figures[..], [(_, at, Reading::Figure(_))] if at == span)
            }
            _ => false,
        }
    })
}
