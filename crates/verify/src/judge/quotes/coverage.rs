//! Which of a write-up's figures the claims reach.

use std::collections::HashSet;
use std::ops::Range;

use crate::judge::{Coverage, Unchecked, shown_path};
use retally_contract::Spanned;
use retally_writeup::{Match, Quote, Reading, Vocabulary, Writeup};

#[derive(Default)]
pub struct Reach {
    /// Where each checked figure ends.
    checked: HashSet<usize>,
    /// Digits that are no figure to check: names, texts, and what is already an error or skipped.
    excused: Vec<Range<usize>>,
}

impl Reach {
    pub fn record(&mut self, found: &Match, rests_on_input: bool) {
        self.excused.extend(found.names.iter().map(|(.., span)| span.clone()));
        for (_, span, reading) in found.figures.iter().filter(|_| rests_on_input) {
            match reading {
                Reading::Figure(_) | Reading::Text(_) => _ = self.checked.insert(span.end),
                _ => {}
            }
            self.excused.push(span.clone());
        }
    }

    pub fn excuse(&mut self, found: &Match) {
        let names = found.names.iter().map(|(.., span)| span);
        self.excused.extend(names.chain(found.figures.iter().map(|(_, span, _)| span)).cloned());
    }

    pub fn coverage(self, writeup: &Writeup, ignore: &[Spanned<Quote>]) -> Coverage {
        let matches = ignore.iter().flat_map(|quote| writeup.search(quote, &Vocabulary::default()));
        let (ignored, excused) =
            (Marks::of(matches.map(|found| found.span), writeup), Marks::of(self.excused, writeup));
        let mut coverage = Coverage { checked: self.checked.len(), ..Coverage::default() };
        for mut parts in writeup.figures() {
            let whole = parts[0].start..parts[parts.len() - 1].end;
            let count = parts.len();
            parts.retain(|part| !excused.cover(part));
            let open = parts.len();
            parts.retain(|part| !ignored.cover(part));
            coverage.ignored += open - parts.len();
            let spans = if parts.len() == count { vec![whole] } else { parts };
            coverage.unchecked.extend(spans.into_iter().map(|span| unchecked(writeup, span)));
        }
        coverage.figures = coverage.checked + coverage.ignored + coverage.unchecked.len();
        coverage
    }
}

/// For each byte of a write-up's text, whether some span holds it.
struct Marks(Vec<bool>);

impl Marks {
    fn of(spans: impl IntoIterator<Item = Range<usize>>, writeup: &Writeup) -> Self {
        let mut marks = vec![false; writeup.text().len()];
        spans.into_iter().for_each(|span| marks[span].fill(true));
        Self(marks)
    }

    /// By its last digit, since a quote need not take in a figure's sign.
    fn cover(&self, figure: &Range<usize>) -> bool {
        self.0[figure.end - 1]
    }
}

fn unchecked(writeup: &Writeup, span: Range<usize>) -> Unchecked {
    let location = writeup.locate(span.start);
    let file = (location.file != writeup.path).then(|| shown_path(location.file).to_string());
    Unchecked {
        file,
        line: location.line,
        page: location.page,
        text: writeup.excerpt(span.clone()),
        span,
    }
}
