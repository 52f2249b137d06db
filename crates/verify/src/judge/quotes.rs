//! Turns a claim's quotes into statements to judge.
//!
//! - Every match in every write-up becomes a statement, so a stale copy cannot hide.
//! - A quote, or a group, that is found nowhere is an error.

use super::corpus::Corpus;
use super::names::GroupNames;
use super::statement::{About, Said, Statement};
use crate::evaluate::Outcome;
use retally_contract::Claim;
use retally_writeup::{Quote, Reading, Vocabulary};

pub fn statements(corpus: &mut Corpus, claim: &Claim, outcome: &Outcome) -> Vec<Statement> {
    let Some(first) = claim.quotes.first() else { return Vec::new() };
    let groups = match &outcome.groups {
        Ok(groups) if !groups.is_empty() => groups,
        _ => return claim.quotes.iter().flat_map(|quote| unjudged(corpus, quote)).collect(),
    };
    let names = GroupNames::new(groups);
    let (mut statements, mut errors) = (Vec::new(), Vec::new());
    let mut is_found = vec![false; groups.len()];
    for quote in &claim.quotes {
        if !names.texts.is_empty() && !quote.frames_its_value() {
            let why = "the value is text, so `{}` needs words of the sentence on both sides";
            errors.push((About::Claim, why.into(), quote));
            continue;
        }
        let before = statements.len();
        for (listed, found) in corpus.search(quote, &names.vocabulary) {
            let Some(group) = names.group_of(&found) else { continue };
            is_found[group] = true;
            found.names.iter().for_each(|(.., span)| corpus.excuse(listed, span));
            for (slot, span, reading) in &found.figures {
                if !corpus.is_set_aside(listed, span) {
                    corpus.record(listed, (span, reading), outcome.basis, &groups[group]);
                    let said = listed.said(span, reading, &names.texts);
                    statements.push(listed.statement(About::Group(group), *slot, said, span));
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
