//! What each step of a quote could take at one place of the text.

use std::ops::Range;

use super::{Matcher, Step, Taken, WIDEST_HOLE};
use crate::BlockKind;
use crate::letters::{char_at, in_word, is_blank, splits_word};
use crate::names::{self, Names};
use crate::numeral::{before, past};
use crate::token::Token;
use crate::unit::Unit;

impl Matcher<'_> {
    /// What a step could take when the one before it ends at `from`, best first.
    pub(super) fn choices(&self, step: &Step, from: usize) -> Vec<Taken> {
        let (writeup, text) = (self.writeup, self.writeup.text());
        let at = past(text, from, is_blank);
        let unnamed = |end: usize| (at..end, None);
        let named = |names: &Names| {
            let found = names.longest_at(writeup, at).filter(|_| names::parts_names(writeup, at));
            found.map(|(name, end)| (at..end, Some(name)))
        };
        match (step, self.names(step)) {
            (Step::Words(words), _) => words.end_in(text, at).map(unnamed).into_iter().collect(),
            (Step::EqualsOrBound, _) if text[at..].starts_with('=') => vec![unnamed(at + 1)],
            (Step::EqualsOrBound, _) => {
                let bound = self.token(at).filter(|token| token.start == at && at < token.sign);
                bound.map(|_| unnamed(at)).into_iter().collect()
            }
            (Step::Unit(units), _) => {
                let taken = |(unit, end)| (from..end, Some(unit));
                let mut all: Vec<Taken> = Unit::among(units, text, from).map(taken).collect();
                all.sort_by_key(|(span, _)| std::cmp::Reverse(span.end));
                all
            }
            (Step::Stars, _) => vec![(stars_after(text, from), None)],
            (Step::Figure(_), Some(texts)) if texts.has_stars() => {
                let stars = stars_after(text, from);
                let known = texts.of_stars(text[stars.clone()].matches('*').count());
                // Beside stars there may be a word, such as `ns`.
                let word = named(texts).filter(|_| stars.is_empty());
                word.into_iter().chain([(stars, known)]).collect()
            }
            (Step::Group(_), Some(names)) => named(names).into_iter().collect(),
            (Step::Figure(_), Some(_)) if splits_word(text, at) => Vec::new(),
            (Step::Figure(_), Some(texts)) => {
                let sentence = writeup.sentence_end(at, WIDEST_HOLE);
                named(texts).into_iter().chain(self.edges(at..sentence).map(unnamed)).collect()
            }
            (Step::Figure(_), None) => self.figure_ends(at).map(unnamed).collect(),
            _ => {
                let near = &text[..text.floor_char_boundary(at + WIDEST_HOLE)];
                let word = at..past(near, at, |c| !c.is_whitespace() && c != '|' && c != '&');
                let whole = !splits_word(text, at) && !self.tokens.split_at(at);
                let words =
                    self.edges(word).filter(|&end| whole && text[at..end].contains(in_word));
                let mut ends: Vec<usize> = words.collect();
                ends.reverse();
                self.figure_ends(at).chain(ends).chain(self.cell_end(at)).map(unnamed).collect()
            }
        }
    }

    /// The places in a stretch, after its start, that are inside no word and no figure.
    fn edges(&self, span: Range<usize>) -> impl Iterator<Item = usize> {
        let (text, tokens) = (self.writeup.text(), self.tokens);
        let ends = text[span.clone()].char_indices().filter(|(_, c)| !is_blank(*c));
        let ends = ends.map(move |(at, c)| span.start + at + c.len_utf8());
        ends.filter(|&end| !splits_word(text, end) && !tokens.split_at(end))
    }

    /// A figure that runs on still matches, so that it can be reported and not overlooked.
    fn figure_ends(&self, at: usize) -> impl Iterator<Item = usize> {
        let ends =
            |token: &Token| [Some(token.end), Some(token.run.end).filter(|&end| end > token.end)];
        self.token(at).into_iter().flat_map(ends).flatten()
    }

    /// The end of the table cell that starts at `at`. An empty cell ends where it starts.
    fn cell_end(&self, at: usize) -> Option<usize> {
        let text = self.writeup.text();
        char_at(text, at)?;
        let (block, kind) = self.writeup.prose.block_at(at);
        let (head, tail) = (text[block.start..at].trim_end_matches(is_blank), &text[at..block.end]);
        let tail = &tail[..tail.floor_char_boundary(WIDEST_HOLE)];
        let borders = self.writeup.format.cell_borders();
        let opens = (head.is_empty() && kind == BlockKind::Row && !tail.starts_with('|'))
            || borders.iter().any(|border| head.ends_with(border));
        let length = borders.iter().filter(|_| opens).filter_map(|border| tail.find(border)).min();
        let closes_row = opens && kind == BlockKind::Row && !tail.is_empty();
        length.or(closes_row.then_some(tail.len())).map(|length| at + length)
    }
}

/// The stars that come next in the line, or an empty span at `from`.
fn stars_after(text: &str, from: usize) -> Range<usize> {
    let start = past(text, from, |c| matches!(c, ' ' | '\t' | '^'));
    let end = before(text, past(text, start, |c| c == '*' || c == ' '), |c| c == ' ');
    // Stars that stand apart and touch a word are its own, as in a note's `*p < .05`.
    let opens_word = start > from && char_at(text, end).is_some_and(in_word);
    if end > start && !opens_word { start..end } else { from..from }
}
