//! Turns a claim's quotes into statements to judge.
//!
//! - Every match in every write-up becomes a statement, so a stale copy cannot hide.
//! - A quote, or a group, that is found nowhere is an error.

use super::corpus::Corpus;
use super::names::{GroupIndex, GroupNames, LongerNames, texts_of};
use super::statement::{About, Said, Statement};
use crate::evaluate::Outcome;
use retally_base::value::Scalar;
use retally_contract::Claim;
use retally_writeup::{Names, Quote, Reading, Vocabulary};

pub fn statements(corpus: &mut Corpus, claim: &Claim, outcome: &Outcome) -> Vec<Statement> {
    let Some(first) = claim.quotes.first() else { return Vec::new() };
    let groups = match &outcome.groups {
        Ok(groups) if !groups.is_empty() => groups,
        _ => return claim.quotes.iter().flat_map(|quote| unjudged(corpus, quote)).collect(),
    };
    let keys: Vec<&[Scalar]> = groups.iter().map(|group| &group.key[..]).collect();
    let (index, labels) = (GroupIndex::new(&keys, claim.by.len()), &corpus.contract.labels);
    let (mut names, texts) = (GroupNames::new(&index, labels, false), texts_of([outcome]));
    names.vocabulary.texts = (!texts.is_empty()).then(|| Names::new(texts.iter().copied()));
    let longer = LongerNames::new(&outcome.meaning, &index, labels);
    let (mut statements, mut errors) = (Vec::new(), Vec::new());
    let mut is_found = vec![false; groups.len()];
    for quote in &claim.quotes {
        if !texts.is_empty() && !quote.frames_its_value() {
            let why = "the value is text, so `{}` needs words of the sentence on both sides";
            errors.push((About::Claim, why.into(), quote));
            continue;
        }
        let before = statements.len();
        for (listed, found) in corpus.search(quote, &names.vocabulary) {
            if longer.cut_by(listed.writeup, &found) {
                continue;
            }
            let named = names.groups_of(&found);
            for &group in &named {
                is_found[group] = true;
                found.names.iter().for_each(|(.., span)| corpus.excuse(listed, span));
                for (slot, span, reading) in &found.figures {
                    if !corpus.is_set_aside(listed, span) {
                        corpus.record(listed, (span, reading), outcome.basis, &groups[group]);
                        let said = listed.said(span, reading, &texts);
                        let statement = listed.statement(About::Group(group), *slot, said, span);
                        statements.push_mut(statement).demand_one_group(&named, &keys);
                    }
                }
            }
        }
        if statements.len() == before {
            errors.push((About::Claim, corpus.matches_nowhere(quote), quote));
        }
    }
    if errors.is_empty() {
        let why = "no quote finds this group; if the write-up leaves it out, \
                   narrow the claim with `where`";
        let lost = (0..groups.len()).filter(|&group| !is_found[group]);
        errors.extend(lost.map(|group| (About::Group(group), why.into(), first)));
    }
    for (about, why, quote) in errors {
        statements.push(Statement::error(about, why, corpus.contract_place(&quote.span)));
    }
    statements
}

/// The figures of a claim with no result. They share its status, and are not also unchecked.
fn unjudged(corpus: &mut Corpus, quote: &Quote) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (listed, found) in corpus.search(quote, &Vocabulary::default()) {
        found.names.iter().for_each(|(.., span)| corpus.excuse(listed, span));
        for (slot, span, reading) in found.figures {
            if corpus.is_set_aside(listed, &span) {
                continue;
            }
            corpus.excuse(listed, &span);
            if let Reading::Figure(figure) = reading {
                statements.push(listed.statement(About::Claim, slot, Said::Printed(figure), &span));
            }
        }
    }
    statements
}
