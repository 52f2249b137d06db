//! Explains one saved value as a figure would be: the names of its column and row are its words.

use std::collections::BTreeMap;

use libm::log2;

use super::stored::{LONGER, Rounded};
use crate::suggest::cues::Cues;
use crate::suggest::data::{Fact, Term};
use crate::suggest::prior::{Habits, Prior, unrivalled};
use crate::suggest::words::{Aliases, Context, EXACT, OWN};

/// A value of fewer half units of its last digit than this cannot rule out chance.
const FEWEST_STEPS: f64 = 60.0;
/// The least evidence, from all its columns, that a table summarises another.
const SUMMARY_BITS: f64 = 10.0;

impl Rounded<'_> {
    /// The statistic of some rows that a fact's value is, and the evidence for that.
    pub fn named_source(&self, fact: &Fact) -> Option<(Term, f64)> {
        self.source_in(*self.frames[self.id].rows(&fact.scope).first()?)
    }

    fn source_in(&self, row: u32) -> Option<(Term, f64)> {
        let summary = &self.frames[self.id];
        let (column, mut words) = (summary.measure(self.measure), Context::default());
        let stored =
            Some(summary.cell(column, row)).filter(|it| it.abs() > FEWEST_STEPS * self.half)?;
        words.add_text(&column.name, OWN);
        for dimension in summary.dims.iter().filter(|it| it.name != column.name) {
            let level = dimension.levels.get(usize::from(dimension.codes[row as usize]));
            level.into_iter().for_each(|it| words.add_heading(&it.to_string(), OWN));
        }
        let is_longer =
            |id: usize| self.frames[id].loaded.table.rows >= LONGER * self.values.len().max(2);
        let choice = log2((0..self.frames.len()).filter(|&it| is_longer(it)).count() as f64);
        let (cues, mut priors) = (Cues::new(&words), BTreeMap::new());
        let weighed = |(term, value): (Term, f64)| {
            let (rows, fact) = (&self.frames[term.frame], term.quantity.fact);
            let prior = priors.entry(term.frame).or_insert_with(|| {
                Prior::new(self.frames, term.frame, (&words, &cues), &Aliases::default())
            });
            let bits = log2(stored.abs() / self.half) + prior.fact(&fact, &Habits::default())
                - choice * f64::from(!summary.has_files_of(rows))
                - f64::from(term.scale != 1.0);
            (bits > -6.0 && !prior.contradicts(fact.subject(), EXACT) && rows.is_recomputed(&fact))
                .then_some((term, value, bits))
        };
        let all: Vec<_> =
            self.matches(stored).filter(|it| is_longer(it.0.frame)).filter_map(weighed).collect();
        unrivalled(&all, |it| (it.2, it.1)).map(|it| (it.0, it.2))
    }
}

/// The frame of whose rows some of these columns hold statistics, beyond chance.
pub fn rows_of(columns: &[Rounded]) -> Option<usize> {
    let mut evidence: BTreeMap<usize, f64> = BTreeMap::new();
    for column in columns {
        let last = column.frames[column.id].loaded.table.rows as u32 - 1;
        let own = [0, last / 2, last].into_iter().take(column.values.len());
        for (term, bits) in own.filter_map(|row| column.source_in(row)) {
            *evidence.entry(term.frame).or_default() += bits.max(0.0);
        }
    }
    let best = evidence.iter().rev().max_by(|a, b| a.1.total_cmp(b.1))?;
    (evidence.values().sum::<f64>() >= SUMMARY_BITS).then_some(*best.0)
}
