//! Collects what the write-ups say of the holes' claims.

use std::ops::Range;

use super::results::{EntryResults, HoleClaim};
use crate::judge::corpus::{Corpus, Listed};
use crate::judge::finding::Anchor;
use crate::judge::statement::{About, Said, Statement};
use retally_base::value::Scalar;
use retally_contract::printed::Template;
use retally_writeup::{Match, Reading, Slot};

pub struct Recorder<'r, 'a> {
    pub corpus: &'r mut Corpus<'a>,
    /// For each of the contract's claims, in order.
    pub statements: &'r mut [Vec<Statement>],
}

impl Recorder<'_, '_> {
    pub fn add(&mut self, hole: HoleClaim, statement: Statement) -> &mut Statement {
        self.statements[hole.position].push_mut(statement)
    }

    /// An error that concerns a whole entry, placed where the contract asks for what is lacking.
    pub fn entry_error(
        &mut self,
        results: &EntryResults,
        why: String,
        span: &Range<usize>,
    ) -> &mut Statement {
        let place = self.corpus.contract_place(span);
        self.add(results.first_hole(), Statement::error(results.about_entry(), why, place))
    }

    /// Records each figure of a match against the group with this key. `finish` sees each statement.
    pub fn figures(
        &mut self,
        results: &EntryResults,
        (listed, template, found): (Listed, &Template, &Match),
        key: &[Scalar],
        texts: &[&Scalar],
        finish: impl Fn(&mut Statement),
    ) {
        let mut previous: Option<&Range<usize>> = None;
        for (name, (_, span, reading)) in template.claims.iter().zip(&found.figures) {
            let starred = previous.replace(span);
            if self.corpus.is_set_aside(listed, span) {
                continue;
            }
            let hole = results.hole(name);
            let (about, group) = hole.find(key);
            match group {
                Some(group) => {
                    self.corpus.record(listed, (span, reading), hole.outcome.basis, group)
                }
                None => self.corpus.excuse(listed, span),
            }
            let said = listed.said(span, reading, texts);
            let statement = match reading {
                Reading::Stars(_) => stars(listed, about, said, starred, span),
                _ => listed.statement(about, hole.hole.slot, said, span),
            };
            finish(self.add(hole, statement));
        }
    }
}

/// Stars are shown with the figure that they follow, since there may be none.
fn stars(
    listed: Listed,
    about: About,
    said: Said,
    figure: Option<&Range<usize>>,
    stars: &Range<usize>,
) -> Statement {
    let text = listed.writeup.text();
    let touches = |figure: &&Range<usize>| {
        let between = text.get(figure.end..stars.start);
        between.is_some_and(|between| between.chars().all(|c| " %^".contains(c)))
    };
    let figure = figure.filter(touches).unwrap_or(stars);
    let mut statement = listed.statement(about, Slot::Value, said, &(figure.start..stars.end));
    statement.place.anchor = Some(Anchor::Writeup(listed.index, figure.clone()));
    statement
}
