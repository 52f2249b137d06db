//! Edits a write-up's source: a figure's digits, its stars, or its bold.
//!
//! Each edit is a list of splices in the source's own style, and changes no other byte.

mod bold;
mod columns;
mod digits;
mod latex;
mod splice;
mod stars;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use columns::Padding;
pub use splice::{Splice, spliced};

use crate::{SourceFile, Table, Writeup};

impl Writeup {
    /// The file that holds a span, and the bytes of it that print the span. `None` unless it is
    /// Markdown, text or LaTeX, and the span is written in one place.
    pub fn editable(&self, span: &Range<usize>) -> Option<(&SourceFile, Range<usize>)> {
        let shown = self.text()[span.clone()].char_indices().filter(|(_, c)| !c.is_whitespace());
        let origins: Vec<_> = shown.map(|(at, _)| self.prose.origin(span.start + at)).collect();
        let ((file, first), (_, last)) = (origins.first()?, origins.last()?);
        let in_order = origins.iter().all(|(other, _)| other == file)
            && origins.is_sorted_by_key(|(_, origin)| origin.start);
        (self.format.is_editable() && in_order)
            .then(|| (&self.sources[*file], first.start..last.end))
    }

    /// Whether the write-up's format is the one whose usual extension this is.
    fn is_format(&self, extension: &str) -> bool {
        self.format.extensions[0] == extension
    }

    fn table_at(&self, at: usize) -> Option<&Table> {
        self.tables().iter().rfind(|table| table.span.contains(&at))
    }

    /// The place nearest to `at` that passes `test`, in its table or else in the text around it.
    fn nearest_place(&self, at: usize, test: impl Fn(usize, char) -> bool) -> Option<usize> {
        const REACH: usize = 4000;
        let text = self.text();
        let whole = self.table_at(at).map_or(0..text.len(), |table| table.span.clone());
        let from = text.ceil_char_boundary(at.saturating_sub(REACH)).max(whole.start);
        let to = text.floor_char_boundary(at + REACH).min(whole.end);
        let before = text[from..at].char_indices().rev().map(|(place, c)| (from + place, c));
        let after = text[at..to].char_indices().map(|(place, c)| (at + place, c));
        let passes = |(place, c)| test(place, c).then_some(place);
        let found = [{ before }.find_map(passes), { after }.find_map(passes)];
        found.into_iter().flatten().min_by_key(|place| place.abs_diff(at))
    }
}
