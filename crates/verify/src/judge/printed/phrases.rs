//! Finds which of many names a cell's headings spell, in time that does not grow with the names.

use std::collections::HashMap;

use super::spelling::{Likeness, ends_raised, loose, trimmed};
use retally_writeup::{Figure, plainly};

/// A set of phrases. A phrase is one or more terms, and each term has to be one of the headings.
#[derive(Default)]
pub struct Phrases {
    exact: HashMap<String, usize>,
    loose: HashMap<String, Vec<usize>>,
    /// Terms by what is left of them without a trailing bracket or mark.
    trimmed: HashMap<String, Vec<usize>>,
    numbers: HashMap<u64, usize>,
    /// Each phrase's terms, and what it stands for.
    phrases: Vec<(Vec<usize>, usize)>,
    /// For each term, the phrases that are looked up by it.
    by_term: Vec<Vec<usize>>,
}

/// The terms that one heading spells.
#[derive(Clone, Debug)]
pub struct Spelled {
    terms: Vec<usize>,
    likeness: Likeness,
}

/// A phrase that a cell's headings spell.
#[derive(Clone, Copy, Debug)]
pub struct PhraseMatch {
    /// What the phrase stands for.
    pub meaning: usize,
    /// A bit for each heading that it takes, by its place among the cell's.
    pub headings: u64,
    /// That of its worst-spelled term.
    pub likeness: Likeness,
}

impl Phrases {
    /// Phrases that stand for their places in a list.
    pub fn of<'a>(phrases: impl IntoIterator<Item = &'a Vec<String>>) -> Self {
        let mut all = Self::default();
        phrases.into_iter().enumerate().for_each(|(index, terms)| all.add(terms, index));
        all
    }

    pub fn add(&mut self, terms: &[String], meaning: usize) {
        let terms: Vec<usize> = terms.iter().map(|term| self.term(term)).collect();
        // Under its least used term, so that `Wren | small` does not share a list with every Wren.
        if let Some(&term) = terms.iter().min_by_key(|&&term| self.by_term[term].len()) {
            self.by_term[term].push(self.phrases.len());
            self.phrases.push((terms, meaning));
        }
    }

    /// Adds a number, which a heading spells by its value: `1,000` and `1e3` alike.
    pub fn add_number(&mut self, number: f64, spelling: String, meaning: usize) {
        let term = self.term(&spelling);
        self.numbers.insert((number + 0.0).to_bits(), term);
        self.add(&[spelling], meaning);
    }

    /// Makes a term known. A heading that spells it is then not taken for a shorter one.
    pub fn term(&mut self, written: &str) -> usize {
        if let Some(&term) = self.exact.get(written) {
            return term;
        }
        let (term, printed) = (self.by_term.len(), plainly(written));
        self.by_term.push(Vec::new());
        self.exact.insert(written.into(), term);
        self.loose.entry(loose(&printed)).or_default().push(term);
        trimmed(&printed).for_each(|stem| self.trimmed.entry(loose(stem)).or_default().push(term));
        term
    }

    /// The terms that a heading spells best. A bracket is never dropped from both sides, since
    /// `Wren (base)` is not `Wren (tuned)`.
    pub fn spelled_by(&self, heading: &str, decimal: char) -> Option<Spelled> {
        if self.by_term.is_empty() {
            return None;
        }
        let as_number = || {
            let figure = Figure::parse(heading, decimal)?;
            let is_plain = !figure.is_word() && figure.comparison.is_none();
            self.numbers.get(&(figure.value + 0.0).to_bits()).filter(|_| is_plain)
        };
        if let Some(&term) = self.exact.get(heading).or_else(as_number) {
            return Some(Spelled { terms: vec![term], likeness: Likeness::Exact });
        }
        let key = Some(loose(heading)).filter(|key| !key.is_empty())?;
        let without_marks = || trimmed(heading).find_map(|stem| self.loose.get(&loose(stem)));
        if let Some(terms) = self.loose.get(&key) {
            // `Kestrel²` is `Kestrel 2` no more than it is `Kestrel` with a footnote.
            let rivals = without_marks().filter(|_| ends_raised(heading)).into_iter().flatten();
            let terms = terms.iter().chain(rivals).copied().collect();
            return Some(Spelled { terms, likeness: Likeness::Loose });
        }
        let terms = without_marks().or_else(|| self.trimmed.get(&key))?.clone();
        Some(Spelled { terms, likeness: Likeness::Trimmed })
    }

    /// Every phrase that these headings spell. Only a cell's first 64 headings count.
    pub fn found_in(&self, headings: &[Option<&Spelled>]) -> Vec<PhraseMatch> {
        let spelled =
            || headings.iter().zip(0..u64::BITS).filter_map(|(it, at)| Some((at, (*it)?)));
        let mut all = Vec::new();
        for (at, first) in spelled() {
            for &term in &first.terms {
                for &phrase in &self.by_term[term] {
                    let (terms, meaning) = &self.phrases[phrase];
                    let start = PhraseMatch {
                        meaning: *meaning,
                        headings: 1 << at,
                        likeness: first.likeness,
                    };
                    let own = terms.iter().position(|other| *other == term);
                    let mut others = terms.iter().enumerate().filter(|(it, _)| Some(*it) != own);
                    all.extend(others.try_fold(start, |found, (_, other)| {
                        let (at, next) = spelled().find(|(at, next)| {
                            found.headings >> at & 1 == 0 && next.terms.contains(other)
                        })?;
                        let likeness = found.likeness.max(next.likeness);
                        Some(PhraseMatch { headings: found.headings | 1 << at, likeness, ..found })
                    }));
                }
            }
        }
        all
    }
}
