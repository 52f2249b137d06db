//! Finds the claims behind a write-up's figures, for `init` and `suggest`.
//!
//! - A search over many statistics always finds something that prints as a short figure. So every
//!   match is weighed against the size of the search, and is marked for review.
//! - Nothing is written that the verifier has not borne out.
//! - The same files give the same contract, on any number of threads.

mod cues;
mod data;
mod draft;
mod engine;
mod existing;
mod files;
mod models;
mod origins;
mod outcome;
mod page;
mod prior;
mod relevance;
mod scripts;
mod search;
mod sentences;
mod tables;
mod words;

use std::path::{Path, PathBuf};

pub use existing::suggest;
pub use files::Left;
pub use outcome::{Checked, Finding, Outcome, Proposal, Suggestion};

use draft::Base;
use engine::Engine;
use files::{Listed, Writeups};
use retally_base::error::{Error, Result};
use retally_base::limits::Budget;
use retally_base::progress::Progress;
use retally_store::snapshot::Root;
use retally_writeup::{Figure, Writeup};
use words::{Aliases, Vocabulary};

/// What the figures that are explained teach about the rest.
#[derive(Default)]
struct Knowledge {
    habits: prior::Habits,
    aliases: Aliases,
}

/// Drafts a contract for the files and folders at `paths`. `contract` is where it will be saved.
pub fn init(
    contract: &Path,
    paths: &[PathBuf],
    decimal: char,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<Suggestion> {
    let (root, engine, mut left) =
        (Root::of_contract(contract)?, Engine { contract, budget }, Vec::new());
    let all = files::walk(contract, paths, progress)?;
    let mut data = files::sample_all(&root, &all, budget, &mut left, progress);
    let is_data = |file: &Listed| data.binary_search_by(|it| it.file.path.cmp(&file.path)).is_ok();
    let others: Vec<&Listed> = all.iter().filter(|file| !is_data(file)).collect();
    let Writeups { mut pages, renderings } =
        files::read_writeups(&root, &others, decimal, &mut left, progress);
    let mut vocabulary = Vocabulary::default();
    pages.iter().for_each(|page| page.add_to(&mut vocabulary));
    files::drop_copies(&root, &mut data, budget, &mut left);
    let texts = files::files_of_lines(&root, &others, &vocabulary);
    let is_log =
        |file: &&Listed| !file.is_named && texts.iter().all(|it| it.file.path != file.path);
    data.extend(files::logs(&Vec::from_iter(others.iter().copied().filter(is_log))));
    data.extend(texts);
    let mut base = Base { decimal, renderings, ..Base::default() };
    let mut inputs = files::read_inputs(
        (&data, &all),
        (&root, &engine),
        (&vocabulary, &mut base.names),
        &mut left,
        progress,
    );
    for file in others
        .iter()
        .filter(|file| file.is_named && data.iter().all(|it| it.file.path != file.path))
    {
        match Writeup::reads(&file.path) && file.path.contains('.') {
            true => base.writeups.push(file.path.clone()),
            false => inputs.pin_only(file, &mut base.names, &mut left),
        }
    }
    if inputs.pinned.is_empty() {
        left.iter().for_each(|it| progress.warn(&it.to_string()));
        return Err(no_data(pages.first().map(|page| &*page.writeup.path)));
    }
    base.inputs = inputs.pinned;
    let scripts = files::read_scripts(&root, &all, &pages);
    let named = Vec::from_iter(base.inputs.iter().filter(|it| it.1).map(|it| it.0.clone()));
    let search = search::Search {
        engine,
        vocabulary: &vocabulary,
        scripts: &scripts,
        named: &named,
        progress,
    };
    let frames =
        search.run(&mut pages, inputs.tables, (&mut base.names, &mut left), Knowledge::default());
    let read: Vec<String> = pages.iter().map(|page| page.writeup.path.clone()).collect();
    let rehearsed = draft::rehearse(&mut pages, &frames, &base, &engine)?;
    let mut suggestion = Suggestion::of(rehearsed, left);
    suggestion.note_unlisted(&read, &base.renderings);
    let needs_comma = |it: &&Finding| {
        [decimal, ','].map(|mark| Figure::parse(&it.text, mark).is_some()) == [false, true]
    };
    if let Some(finding) =
        suggestion.figures.iter().find(needs_comma).filter(|_| suggestion.entries.is_empty())
    {
        let advice = "if that is a decimal comma, remove retally.toml and add --decimal-comma";
        progress.warn(&format!("{} prints {}: {advice}", finding.place(), finding.text));
    }
    Ok(suggestion)
}

fn no_data(writeup: Option<&str>) -> Error {
    let error = Error::could_not_run("no data was found, so no contract was written");
    match writeup {
        Some(path) => error.hint(format!(
            "`retally scan {path}` checks the write-up against itself; data that git ignores is read if you name it"
        )),
        None => error.hint("name the files or their folder: retally init results.csv post.md"),
    }
}
