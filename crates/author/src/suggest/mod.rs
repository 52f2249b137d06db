//! Finds the claims behind a write-up's figures, for `init`.
//!
//! A search over many statistics always finds something that prints as a short figure. So a
//! match is kept only if the words around the figure and its digits together rule out chance,
//! and even then it is marked for review.

mod catalogue;
mod context;
mod dataset;
mod draft;
mod files;
mod names;
mod quote;
mod statistic;
mod weigh;

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use self::context::Surroundings;
use self::dataset::Dataset;
use self::weigh::Explanation;
use retally_base::error::Result;
use retally_base::limits::Budget;
use retally_base::progress::{Progress, Unit};
use retally_verify::judge::Place;
use retally_writeup::Figure;

/// A drafted contract, and what went into it.
pub struct Suggestion {
    /// Its TOML.
    pub contract: String,
    pub inputs: Vec<String>,
    pub writeups: Vec<String>,
    pub figures: Vec<Finding>,
}

/// One figure of a write-up, and what the search made of it.
#[derive(Serialize)]
pub struct Finding {
    pub file: String,
    pub line: Option<usize>,
    pub page: Option<usize>,
    pub text: String,
    /// `None` if every run of words around it also occurs elsewhere.
    pub quote: Option<String>,
    pub outcome: Outcome,
    /// For all but an unexplained figure.
    pub claim: Option<Proposal>,
}

/// How well a statistic explains a figure.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A statistic prints as the figure, and that is unlikely to be chance.
    Found,
    /// A statistic prints as the figure, which could well be chance.
    Doubtful,
    /// The words clearly mean a statistic that prints otherwise.
    NearMiss,
    Unexplained,
}

/// The keys of the claim that would check a figure.
#[derive(Serialize)]
pub struct Proposal {
    pub name: String,
    pub from: String,
    #[serde(rename = "where")]
    pub condition: Option<String>,
    pub value: String,
    pub drops_missing: bool,
    pub percent: bool,
    /// The statistic, in the figure's style.
    pub prints_as: String,
}

/// Drafts a contract for the files at `paths`. `contract` is where it will be saved.
pub fn suggest(
    contract: &Path,
    paths: &[PathBuf],
    decimal: char,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<Suggestion> {
    let files::Files { inputs, writeups } =
        files::read(contract, paths, decimal, budget, progress)?;
    let prose: String = writeups.iter().map(|writeup| writeup.text().to_lowercase()).collect();
    let datasets: Vec<Dataset> = inputs
        .iter()
        .filter_map(|input| {
            Some(Dataset::new(&input.name, input.contents.table.as_ref().ok()?, &prose))
        })
        .collect();
    let task = progress.start("Searching the data", None, Unit::Items("figures"));
    let catalogue: Vec<_> =
        datasets.iter().map(|dataset| (dataset, catalogue::statistics(dataset))).collect();

    let mut figures = Vec::new();
    for writeup in &writeups {
        let layout = context::FigureIndex::of(writeup);
        let find = |span: &Range<usize>| {
            let text = writeup.excerpt(span.clone());
            let figure = Figure::parse(&text, decimal).filter(|figure| figure.comparison.is_none());
            let quote = quote::unique(&layout, span, &writeups);
            let explained = figure.and_then(|figure| {
                weigh::explain(&figure, &Surroundings::of(&layout, span), &catalogue)
            });
            let (outcome, claim) = match explained {
                Some(Explanation { outcome: Outcome::Found, proposal }) if quote.is_none() => {
                    (Outcome::Doubtful, Some(proposal))
                }
                Some(Explanation { outcome, proposal }) => (outcome, Some(proposal)),
                None => (Outcome::Unexplained, None),
            };
            let at = writeup.locate(span.start);
            task.advance(1);
            Finding {
                file: at.file.into(),
                line: at.line,
                page: at.page,
                text,
                quote,
                outcome,
                claim,
            }
        };
        figures.par_extend(layout.figures.par_iter().map(find));
    }
    let needs_comma = |finding: &&Finding| {
        [decimal, ','].map(|mark| Figure::parse(&finding.text, mark).is_some()) == [false, true]
    };
    if let Some(finding) = figures.iter().find(needs_comma) {
        let advice = "if that is a decimal comma, remove retally.toml and add --decimal-comma";
        progress.warn(&format!("{} prints {}: {advice}", finding.place(), finding.text));
    }
    let mut names = names::FreshNames::default();
    figures
        .iter_mut()
        .filter_map(|finding| finding.claim.as_mut())
        .for_each(|claim| claim.name = names.fresh(&claim.name));
    let writeups: Vec<String> = writeups.into_iter().map(|writeup| writeup.path).collect();
    let contract = draft::contract(&inputs, &writeups, decimal, &figures);
    let mut inputs: Vec<String> = inputs.into_iter().map(|input| input.path).collect();
    // The sheets of one workbook are several inputs of one file.
    inputs.dedup();
    Ok(Suggestion { contract, inputs, writeups, figures })
}

impl Finding {
    /// Its file, with its line or page.
    pub fn place(&self) -> String {
        let (file, line, page) = (self.file.clone(), self.line, self.page);
        Place { file, line, page, ..Place::default() }.to_string()
    }
}

impl Proposal {
    /// The claim in one line, such as `avg(score) where model = 'a'`.
    pub fn describe(&self) -> String {
        self.condition
            .iter()
            .fold(self.value.clone(), |value, condition| format!("{value} where {condition}"))
    }
}
