//! What a quote finds: its matches, and what stands where a figure is expected.

use std::ops::Range;

use crate::token::Token;
use crate::unit::Unit;
use crate::{Figure, Slot, Writeup};

/// One place where a quote matches.
#[derive(Clone, Debug, Default)]
pub struct Match {
    pub span: Range<usize>,
    /// What stands in each placeholder that is checked, in order.
    pub figures: Vec<(Slot, Range<usize>, Reading)>,
    /// Each group name: its column, its place among that column's names, and its span.
    pub names: Vec<(usize, usize, Range<usize>)>,
}

/// What stands in a placeholder.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Figure(Figure),
    /// For a claim whose value is text: its place among the vocabulary's texts, if it is one.
    Text(Option<usize>),
    /// This many stars of significance.
    Stars(usize),
    /// A dash stands apart from it, and the quote does not say what the dash is.
    LooseDash,
    /// It runs on into something that the quote does not spell out.
    RunsOn,
    /// It is past the range of a real.
    TooLarge,
    /// It may not be what is printed. The reason follows the figure, as "is struck out" does.
    Doubtful(String),
}

impl Writeup {
    /// The figures in digits that lie in a span, other than those in names. One that runs on
    /// comes once, as its whole run.
    pub fn figures_in(&self, span: &Range<usize>) -> Vec<(Range<usize>, Reading)> {
        let tokens =
            self.tokens().from(span.start).iter().take_while(|token| token.end <= span.end);
        let read = |token: &Token| {
            let run = token.run.start.max(span.start)..token.run.end.min(span.end);
            let own = token.start.max(span.start)..token.end;
            match run == own {
                true => (own.clone(), self.read_digits(&own)),
                false if token.loose_dash => (run, Reading::LooseDash),
                false => (run, Reading::RunsOn),
            }
        };
        let mut all: Vec<_> =
            tokens.filter(|token| !token.is_word && !token.in_name).map(read).collect();
        all.dedup();
        all
    }

    /// Reads a span that is one whole figure.
    pub(crate) fn read_digits(&self, span: &Range<usize>) -> Reading {
        let Some(mut figure) = Figure::parse(&self.text()[span.clone()], self.decimal) else {
            return Reading::TooLarge;
        };
        figure.unit = Unit::after(self.text(), span.end);
        self.unless_doubted(span, Reading::Figure(figure))
    }

    /// The reading, unless the write-up's reader had a doubt about the span.
    pub(crate) fn unless_doubted(&self, span: &Range<usize>, reading: Reading) -> Reading {
        self.prose.doubts.touching(span).cloned().map_or(reading, Reading::Doubtful)
    }
}
