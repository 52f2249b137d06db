//! What a claim's rows show about it besides its results, for reading its figures rightly.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::Evaluator;
use retally_base::column::{Column, Data};
use retally_base::table::Table;
use retally_contract::Relation;
use retally_sql as sql;

/// A name of more words than this is a text, and no group's name.
const MOST_WORDS: usize = 8;

/// What judging needs to know of a claim's data.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    /// Names that only rows outside the claim have, and that hold a name of its own rows among
    /// their words: `Code Llama`, if the claim keeps `Llama`.
    pub left_out: BTreeSet<String>,
}

impl<'a> Evaluator<'a> {
    /// `kept` are the rows of `table` that the claim counts.
    pub(super) fn meaning(&self, name: &'a str, table: &Table, kept: &[u32]) -> Meaning {
        let (claim, mut meaning) = (&self.plan.contract.claims[name], Meaning::default());
        if claim.quotes.is_empty() && claim.hole.is_none() {
            return meaning;
        }
        let beneath = self.plan.beneath([Relation::Claim(name)]);
        let tables: Vec<&Table> =
            beneath.iter().filter_map(|node| self.rows.get(node)?.as_deref().ok()).collect();
        if kept.len() < table.rows || tables.len() > 1 {
            let filtered =
                claim.condition.iter().flat_map(|it| it.node.columns()).map(String::from);
            for key in
                claim.by.iter().map(|it| sql::key(it)).chain(filtered).collect::<BTreeSet<_>>()
            {
                let Some(own) = column(table, &key) else { continue };
                meaning.add_left_out(
                    own,
                    kept,
                    tables.iter().filter_map(|table| column(table, &key)),
                );
            }
        }
        meaning
    }

    /// Completes the outcome that has just been recorded.
    pub(super) fn add_meaning(&mut self, name: &str, meaning: Meaning) {
        self.outcomes.get_mut(name).expect("the claim has an outcome").meaning = meaning;
    }
}

impl Meaning {
    /// Each shorter run of a name's words: `Code` and `Llama` for `Code Llama`.
    pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
        let mut words: Vec<Range<usize>> = Vec::new();
        if name.contains([' ', '-', '_', '/']) {
            let mut start = 0;
            for word in name.split([' ', '-', '_', '/']).take(MOST_WORDS + 1) {
                words.push(start..start + word.len());
                start += word.len() + 1;
            }
        }
        let count = if words.len() > MOST_WORDS { 0 } else { words.len() };
        let runs = (0..count).flat_map(move |first| (first..count).map(move |last| (first, last)));
        runs.map(move |(first, last)| &name[words[first].start..words[last].end])
            .filter(move |part| !part.is_empty() && part.len() < name.len())
    }

    fn add_left_out<'c>(
        &mut self,
        own: &Column,
        kept: &[u32],
        all: impl Iterator<Item = &'c Column>,
    ) {
        let Data::Text { codes, words } = &own.data else { return };
        let mut is_kept = vec![false; words.iter().len()];
        for row in kept.iter().map(|&row| row as usize).filter(|&row| !own.is_missing(row)) {
            is_kept[codes[row] as usize] = true;
        }
        let kept: HashSet<&str> =
            words.iter().zip(is_kept).filter(|it| it.1).map(|it| it.0).collect();
        for column in all {
            let Data::Text { words, .. } = &column.data else { continue };
            let holds_kept = |name: &&str| Self::parts_of(name).any(|part| kept.contains(part));
            let longer = words.iter().filter(holds_kept).filter(|name| !kept.contains(name));
            self.left_out.extend(longer.map(String::from));
        }
    }
}

fn column<'t>(table: &'t Table, key: &str) -> Option<&'t Column> {
    table.columns.get(key)?.as_deref().ok()
}
