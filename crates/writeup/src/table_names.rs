//! The phrases by which a contract names a table.

use std::ops::Range;

use crate::letters::{Literal, is_blank, splits_word};
use crate::{BlockKind, Table, Writeup, read};

impl Writeup {
    /// Whether `phrase` is a table's label or this write-up's path, or is in its caption or in the
    /// heading or paragraph above it. It matches whole words, in any case.
    ///
    /// Where sections repeat, `News | Results` is the first `Results` after the heading `News`.
    /// And `paper.md | Results` is `Results` in that write-up alone. `Results | #2` is the second
    /// table that `Results` fits, unless some table is called just that.
    pub fn is_called(&self, table: &Table, phrase: &str) -> bool {
        let is_counted = |(rest, place): (&str, &str)| {
            let mut fitting = self.tables().iter().filter(|it| self.fits(it, rest));
            let place = place.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
            place.and_then(|it| fitting.nth(it)).is_some_and(|it| std::ptr::eq(it, table))
                && !self.tables().iter().any(|it| self.fits(it, phrase))
        };
        self.fits(table, phrase) || phrase.rsplit_once(" | #").is_some_and(is_counted)
    }

    fn fits(&self, table: &Table, phrase: &str) -> bool {
        let within = phrase.strip_prefix(&self.path).and_then(|rest| rest.strip_prefix(" | "));
        let phrase = within.unwrap_or(phrase);
        let is_first_after = |(headings, own): (&str, &str)| {
            let is_first = |start: usize| {
                let mut later = self.tables().iter().filter(|other| other.span.start >= start);
                let first = later.find(|other| self.has_name(other, own));
                first.is_some_and(|first| {
                    first.heading == table.heading && start <= table.span.start
                })
            };
            self.has_name(table, own) && self.headings_called(headings).into_iter().any(is_first)
        };
        self.has_name(table, phrase) || phrase.rsplit_once(" | ").is_some_and(is_first_after)
    }

    /// Its headings, in order.
    pub fn headings(&self) -> impl Iterator<Item = Range<usize>> {
        self.blocks().filter(|it| it.1 == BlockKind::Heading).map(|it| it.0)
    }

    /// Where the headings end that a phrase, or a chain of phrases, leads to.
    fn headings_called(&self, phrases: &str) -> Vec<usize> {
        let ends = |phrase: &str| {
            let holds = self.test_for(phrase);
            Vec::from_iter(self.headings().filter(|it| holds(it)).map(|it| it.end))
        };
        let step = |earlier: Vec<usize>, later: Vec<usize>| {
            earlier
                .iter()
                .filter_map(|start| later.iter().copied().find(|end| end > start))
                .collect()
        };
        phrases.split(" | ").map(ends).reduce(step).unwrap_or_default()
    }

    fn has_name(&self, table: &Table, phrase: &str) -> bool {
        let spans = [&table.caption, &table.outer_caption, &table.heading, &table.paragraph];
        let mut names = table.label.iter().chain(&table.other_labels).chain([&self.path]);
        names.any(|name| name == phrase.trim())
            || spans.into_iter().flatten().any(self.test_for(phrase))
    }

    /// Tells whether a span holds a phrase.
    fn test_for(&self, phrase: &str) -> impl Fn(&Range<usize>) -> bool {
        let words = Literal::new(&read::plainly(phrase).to_lowercase());
        move |span| {
            let text = self.text()[span.clone()].to_lowercase();
            let starts =
                text.char_indices().filter(|&(at, c)| !is_blank(c) && !splits_word(&text, at));
            let mut ends = starts.filter_map(|(at, _)| words.end_in(&text, at));
            !words.is_empty() && ends.any(|end| !splits_word(&text, end))
        }
    }
}
