//! The names that an entry looks for among a table's headings.

use super::phrases::{Phrases, Spelled};
use super::results::EntryResults;
use super::sheet::Role;

/// The names that an entry can find among headings.
pub struct Lexicon {
    /// For each `by` column. A phrase stands for a value's place in the column.
    pub values: Vec<Phrases>,
    titles: Phrases,
    pub templates: Phrases,
    pub skip: Phrases,
    pub bold: Phrases,
}

impl Lexicon {
    pub fn new(results: &EntryResults) -> Self {
        let (printed, labels) = (results.printed, &results.contract.labels);
        let values = results.index.columns.iter().map(|column| {
            let mut phrases = Phrases::default();
            let is_taken = labels.names_of(column.values().copied());
            for (index, (spelling, value)) in column.iter().enumerate() {
                labels.of(value).iter().for_each(|name| phrases.add(name, index));
                match value.number() {
                    _ if is_taken.contains(spelling) => {}
                    Some(number) => phrases.add_number(number, spelling.clone(), index),
                    None => phrases.add(std::slice::from_ref(spelling), index),
                }
            }
            results
                .first_hole()
                .outcome
                .meaning
                .left_out
                .iter()
                .for_each(|it| _ = phrases.term(it));
            phrases
        });
        let titles: Vec<_> = printed.by.iter().map(|column| vec![column.clone()]).collect();
        Self {
            values: values.collect(),
            titles: Phrases::of(&titles),
            templates: Phrases::of(printed.cells.iter().map(|cell| &*cell.headings)),
            skip: Phrases::of(&printed.skip),
            bold: Phrases::of(printed.bold.iter().map(|bold| &*bold.headings)),
        }
    }
}

/// What one cell's text spells in each part of a [`Lexicon`].
pub struct Spellings {
    pub values: Vec<Option<Spelled>>,
    pub template: Option<Spelled>,
    pub skip: Option<Spelled>,
    pub bold: Option<Spelled>,
    /// A bit for each `by` column whose name it is.
    title: u64,
}

impl Spellings {
    pub fn of(text: &str, lexicon: &Lexicon, decimal: char) -> Self {
        let spell = |phrases: &Phrases| phrases.spelled_by(text, decimal);
        let titles = lexicon.titles.found_in(&[spell(&lexicon.titles).as_ref()]);
        Self {
            values: lexicon.values.iter().map(spell).collect(),
            template: spell(&lexicon.templates),
            skip: spell(&lexicon.skip),
            bold: spell(&lexicon.bold),
            title: titles.iter().fold(0, |all, found| all | 1 << found.meaning),
        }
    }

    pub fn role(&self, fits: bool) -> Role {
        let values = self.values.iter().rev().fold(0, |all, it| all << 1 | u64::from(it.is_some()));
        Role {
            values,
            title: self.title,
            is_key: self.template.is_some() || self.skip.is_some(),
            fits,
        }
    }
}
