//! Turns each claim's quotes into statements to judge.
//!
//! - Every match in every write-up becomes a statement, so a stale copy cannot hide.
//! - A quote, or a group, that is found nowhere is an error.

mod coverage;

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;

use super::statement::{About, Said, Statement};
use super::{Anchor, Coverage, Origin, Place, Sentence, shown_path};
use crate::evaluate::{Basis, Group, Halt, Outcome};
use coverage::Reach;
use retally_base::value::Scalar;
use retally_contract::{Claim, Contract, Spanned};
use retally_writeup::{Match, Names, Quote, Reading, Slot, Vocabulary, Writeup};

pub struct Quotes<'a> {
    contract: &'a Contract,
    /// In contract order. `None` is absent or unreadable.
    writeups: &'a [Option<&'a Writeup>],
    reach: Vec<Reach>,
}

impl<'a> Quotes<'a> {
    pub fn new(contract: &'a Contract, writeups: &'a [Option<&'a Writeup>]) -> Self {
        Self { contract, writeups, reach: writeups.iter().map(|_| Reach::default()).collect() }
    }

    pub fn statements(&mut self, claim: &Claim, outcome: &Outcome) -> Vec<Statement> {
        if claim.quotes.is_empty() {
            return Vec::new();
        }
        let groups = match &outcome.groups {
            Ok(groups) if !groups.is_empty() => groups,
            _ => return self.unjudged(claim),
        };
        let subject = Subject::new(groups);
        let (mut statements, mut is_found) = (Vec::new(), vec![false; groups.len()]);
        let mut has_failed = false;
        for quote in &claim.quotes {
            if subject.vocabulary.texts.is_some() && !quote.frames_its_value() {
                let why = "the value is text, so `{}` needs words of the sentence on both sides";
                statements.push(error(About::Claim, why.into(), self.place_of(quote)));
                has_failed = true;
                continue;
            }
            let before = statements.len();
            for (index, writeup, found) in self.search(quote, &subject.vocabulary) {
                let Some(group) = subject.group_of(&found) else { continue };
                is_found[group] = true;
                self.reach[index].record(&found, outcome.basis != Basis::Constant);
                for (slot, span, reading) in &found.figures {
                    let said = subject.said(reading, &writeup.excerpt(span.clone()));
                    statements.push(stated(
                        About::Group(group),
                        *slot,
                        said,
                        (index, writeup, span),
                    ));
                }
            }
            if statements.len() == before {
                statements.push(error(About::Claim, self.nowhere(quote), self.place_of(quote)));
                has_failed = true;
            }
        }
        let place = self.place_of(&claim.quotes[0]);
        for group in (0..groups.len()).filter(|&group| !is_found[group] && !has_failed) {
            let why = "no quote finds this group; if the write-up leaves it out, \
                       narrow the claim with `where`";
            statements.push(error(About::Group(group), why.into(), place.clone()));
        }
        statements
    }

    /// One for each write-up, in contract order.
    pub fn coverage(self) -> Vec<Coverage> {
        let of = |(writeup, reach): (&Option<&Writeup>, Reach)| {
            writeup
                .map(|writeup| reach.coverage(writeup, &self.contract.ignore))
                .unwrap_or_default()
        };
        self.writeups.iter().zip(self.reach).map(of).collect()
    }

    /// The figures of a claim with no result. They share its status, and are not also unchecked.
    fn unjudged(&mut self, claim: &Claim) -> Vec<Statement> {
        let mut statements = Vec::new();
        for quote in &claim.quotes {
            for (index, writeup, found) in self.search(quote, &Vocabulary::default()) {
                self.reach[index].excuse(&found);
                for (slot, span, reading) in found.figures {
                    if let Reading::Figure(figure) = reading {
                        statements.push(stated(
                            About::Claim,
                            slot,
                            Said::Printed(figure),
                            (index, writeup, &span),
                        ));
                    }
                }
            }
        }
        statements
    }

    fn search(&self, quote: &Quote, vocabulary: &Vocabulary) -> Vec<(usize, &'a Writeup, Match)> {
        let mut all = Vec::new();
        for (index, writeup) in self.writeups.iter().enumerate() {
            let Some(writeup) = *writeup else { continue };
            all.extend(
                writeup.search(quote, vocabulary).into_iter().map(|found| (index, writeup, found)),
            );
        }
        all
    }

    fn nowhere(&self, quote: &Quote) -> String {
        let candidates = self
            .writeups
            .iter()
            .flatten()
            .filter_map(|writeup| Some((writeup, writeup.nearest(quote)?)));
        let nearest = candidates.rev().max_by(|(_, (_, a)), (_, (_, b))| a.total_cmp(b));
        let clue = match nearest {
            _ if self.writeups.iter().any(Option::is_none) => {
                ", and a write-up could not be read".into()
            }
            Some((writeup, (span, _))) => {
                format!(
                    "; the nearest sentence is at {}: \"{}\"",
                    place_in(writeup, span.start),
                    writeup.excerpt(span)
                )
            }
            None => String::new(),
        };
        format!("the quote \"{}\" matches nowhere{clue}", quote.text)
    }

    fn place_of(&self, quote: &Spanned<Quote>) -> Place {
        let source = &self.contract.source;
        let line = Some(source.line(&quote.span));
        Place { origin: Origin::Quote, file: source.name.clone(), line, ..Place::default() }
    }
}

/// A claim's results, as its quotes can name them.
struct Subject<'a> {
    vocabulary: Vocabulary,
    /// Each group, by the places of its names in the vocabulary.
    groups: HashMap<Vec<usize>, usize>,
    texts: Vec<&'a Scalar>,
}

impl<'a> Subject<'a> {
    fn new(groups: &'a [Group]) -> Self {
        let mut columns = vec![IndexMap::<String, &Scalar>::new(); groups[0].key.len()];
        let mut places = HashMap::new();
        for (index, group) in groups.iter().enumerate() {
            let names = columns.iter_mut().zip(&group.key);
            let key = names.map(|(column, name)| column.insert_full(name.to_string(), name).0);
            places.insert(key.collect(), index);
        }
        let values = groups.iter().filter_map(|group| group.estimate.as_ref().ok());
        let texts = values.map(|estimate| &estimate.value).filter(|value| value.number().is_none());
        let texts: IndexMap<String, &Scalar> = texts.map(|text| (text.to_string(), text)).collect();
        let vocabulary = Vocabulary {
            groups: columns.iter().map(|column| Names::new(column.values().copied())).collect(),
            texts: (!texts.is_empty()).then(|| Names::new(texts.values().copied())),
        };
        Self { vocabulary, groups: places, texts: texts.into_values().collect() }
    }

    /// `None` if the names make no group, or one column is given two names.
    fn group_of(&self, found: &Match) -> Option<usize> {
        let mut key = vec![None; self.vocabulary.groups.len()];
        let agrees =
            found.names.iter().all(|&(column, name, _)| *key[column].get_or_insert(name) == name);
        let key: Vec<usize> = key.into_iter().collect::<Option<_>>().filter(|_| agrees)?;
        self.groups.get(&key).copied()
    }

    fn said(&self, reading: &Reading, text: &str) -> Said {
        let unclear = |why: String| Said::Halted(Halt::Error(why));
        match reading {
            Reading::Figure(figure) => Said::Printed(figure.clone()),
            Reading::Text(Some(known)) => Said::Exact(self.texts[*known].clone()),
            Reading::Text(None) => Said::Exact(Scalar::Text(text.into())),
            Reading::LooseDash => unclear(format!(
                "the dash in \"{text}\" may be a minus sign; close the gap if it is, \
                 or put the dash in the quote"
            )),
            Reading::RunsOn => {
                unclear(format!("\"{text}\" is more than one plain figure; {}", remedy(text)))
            }
            Reading::Stars(count) => Said::Exact(Scalar::Text("*".repeat(*count).into())),
            Reading::Doubtful(why) => unclear(format!("\"{text}\" {why}")),
            Reading::TooLarge => unclear(format!("\"{text}\" is too large for a number")),
        }
    }
}

fn remedy(run: &str) -> &'static str {
    let marks: String =
        run.chars().filter(|c| !c.is_ascii_digit() && !"+-−–<>≤≥ ".contains(*c)).collect();
    match marks.as_str() {
        "," | ".," => {
            "set `decimal = \",\"` if that is a decimal comma, or spell out the rest in the quote"
        }
        "." => "remove `decimal` if that is a decimal point, or spell out the rest in the quote",
        _ => "spell out the rest in the quote",
    }
}

fn stated(
    about: About,
    slot: Slot,
    said: Said,
    (index, writeup, span): (usize, &Writeup, &Range<usize>),
) -> Statement {
    let around = writeup.sentence(span);
    let sentence = Sentence {
        before: writeup.excerpt(around.start..span.start),
        after: writeup.excerpt(span.end..around.end),
    };
    let place = Place {
        sentence: Some(sentence),
        anchor: Some(Anchor::Writeup(index, span.clone())),
        ..place_in(writeup, span.start)
    };
    Statement { about, part: slot, said, text: Some(writeup.excerpt(span.clone())), place }
}

fn error(about: About, why: String, place: Place) -> Statement {
    Statement { about, part: Slot::Value, said: Said::Halted(Halt::Error(why)), text: None, place }
}

fn place_in(writeup: &Writeup, at: usize) -> Place {
    let location = writeup.locate(at);
    let file = shown_path(location.file).to_string();
    Place {
        origin: Origin::Quote,
        file,
        line: location.line,
        page: location.page,
        ..Place::default()
    }
}
