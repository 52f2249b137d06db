//! Checks the sentences of an entry that has `quote`.

use super::recorder::Recorder;
use super::results::EntryResults;
use crate::judge::names::{GroupNames, LongerNames, texts_of};
use crate::judge::statement::Statement;
use retally_base::value::Scalar;
use retally_contract::printed::Template;
use retally_writeup::{Names, Part, Quote, Slot, Vocabulary};

/// Records every match of the entry's quotes, and marks the groups that they name as printed.
pub fn check(recorder: &mut Recorder, results: &EntryResults, is_printed: &mut [bool]) {
    let labels = &results.contract.labels;
    let (mut names, meaning) =
        (GroupNames::new(&results.index, labels, true), &results.first_hole().outcome.meaning);
    let longer = LongerNames::new(meaning, &results.index, labels);
    for template in &results.printed.quotes {
        let texts = texts_of(template.claims.iter().map(|name| results.hole(name).outcome));
        let quote = with_text_holes(results, template, &texts);
        names.vocabulary.texts = (!texts.is_empty()).then(|| Names::new(texts.iter().copied()));
        if !texts.is_empty() && !quote.frames_its_value() {
            let why = "a hole whose value is text needs words of the sentence on both sides";
            error(recorder, results, template, why.into());
            continue;
        } else if results.keys.is_empty() {
            for (listed, found) in recorder.corpus.search(&quote, &Vocabulary::default()) {
                recorder.figures(results, (listed, template, &found), &[], &[], |_| {});
            }
            continue;
        }
        let mut is_found = false;
        for (listed, found) in recorder.corpus.search(&quote, &names.vocabulary) {
            if longer.cut_by(listed.writeup, &found) {
                continue;
            }
            let groups = names.groups_of(&found);
            for &group in &groups {
                (is_found, is_printed[group]) = (true, true);
                found.names.iter().for_each(|(.., span)| recorder.corpus.excuse(listed, span));
                let finish =
                    |statement: &mut Statement| statement.demand_one_group(&groups, &results.keys);
                recorder.figures(
                    results,
                    (listed, template, &found),
                    results.keys[group],
                    &texts,
                    finish,
                );
            }
        }
        if !is_found {
            error(recorder, results, template, recorder.corpus.matches_nowhere(&quote));
        }
    }
}

fn error(recorder: &mut Recorder, results: &EntryResults, template: &Template, why: String) {
    let place = recorder.corpus.contract_place(&template.quote.span);
    recorder.add(
        results.hole(&template.claims[0]),
        Statement::error(results.about_entry(), why, place),
    );
}

/// A search takes each `Slot::Value` for text once it knows of texts, so numbers get another slot.
fn with_text_holes(results: &EntryResults, template: &Template, texts: &[&Scalar]) -> Quote {
    if texts.is_empty() {
        return template.quote.value.clone();
    }
    let mut claims = template.claims.iter();
    let retyped = |part: &Part| {
        let is_hole = matches!(part, Part::Figure(_) | Part::Measure(_) | Part::Stars);
        let hole = is_hole.then(|| claims.next()).flatten().map(|name| results.hole(name));
        match (part, hole) {
            (Part::Figure(_), Some(hole)) if texts_of([hole.outcome]).is_empty() => {
                Part::Figure(Slot::Low)
            }
            _ => part.clone(),
        }
    };
    Quote::of_parts(&template.quote.text, template.parts.iter().map(retyped).collect())
}
