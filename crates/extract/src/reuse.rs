//! `--reuse`: finished chunks of other folders, found by the same survey as a resume.
//!
//! The other folders are only read. They need no lock, because a receipt follows its data.

use std::path::PathBuf;

use rayon::prelude::*;

use super::job::Job;
use super::writer::Writer;
use super::{Options, demand_sound};
use crate::receipt::{Content, Folder, Layout, Run};
use retally_base::error::{Error, Result};
use retally_base::progress::{Progress, Unit};

/// Chunks that are synced together.
const BATCH: usize = 128;

/// A folder that is bound to today's recipe.
pub struct Source {
    pub folder: Folder,
    pub run: Run,
}

/// A chunk's position, the folder that has it, and its receipt's word on it.
pub type Offer<'a> = (usize, &'a Folder, Content);

pub fn sources(job: &Job, paths: &[PathBuf], progress: &dyn Progress) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for folder in paths.iter().map(|path| job.folder_at(path)) {
        match folder.bound_run(&job.recipe).map_err(leave_out)? {
            Some(run) => sources.push(Source { folder, run }),
            None => progress.warn(&format!(
                "there is no extraction at {} to reuse, so its chunks will be computed",
                folder.shown.display()
            )),
        }
    }
    Ok(sources)
}

/// Gives an error about a source the way on that suits one.
pub fn leave_out(error: Error) -> Error {
    error.hint("leave that folder out of --reuse")
}

/// The chunks of a split that are `wanted` and that some source made from the same rows.
pub fn offers<'a>(
    sources: &'a [Source],
    layout: &Layout,
    mut wanted: Vec<bool>,
    options: &Options,
) -> Result<Vec<Offer<'a>>> {
    let mut offers = Vec::new();
    for Source { folder, run } in sources {
        if !wanted.contains(&true) {
            break;
        }
        // If its own `split.json` is missing or damaged, the survey says so.
        let bound = folder.layout(run, &layout.split).ok().flatten();
        let theirs = bound.as_ref().unwrap_or(layout);
        let survey = folder.survey(run, theirs, options.progress)?;
        match demand_sound(&survey.damage) {
            Err(error) if options.repair => {
                options.progress.warn(&format!("passing over {}", error.message));
            }
            sound => sound?,
        }
        if let Some(change) = theirs.difference(layout) {
            let split = folder.shown.join(&layout.split);
            options.progress.warn(&format!(
                "only chunks with the same rows are taken from {}: {change}",
                split.display()
            ));
        }
        for (chunk, (content, is_wanted)) in survey.chunks.into_iter().zip(&mut wanted).enumerate()
        {
            let is_same = theirs.chunks[chunk] == layout.chunks[chunk];
            if let Some(content) = content.filter(|_| *is_wanted && is_same) {
                *is_wanted = false;
                offers.push((chunk, folder, content));
            }
        }
    }
    Ok(offers)
}

pub fn take_over(
    writer: &Writer,
    layout: &Layout,
    offers: &[Offer],
    progress: &dyn Progress,
) -> Result<()> {
    let label = format!("copying into {}", writer.folder.shown.join(&layout.split).display());
    let task = progress.start(&label, Some(offers.len() as u64), Unit::Items("chunks"));
    offers.par_chunks(BATCH).try_for_each(|batch| {
        writer.take_over(layout, batch).map(|()| task.advance(batch.len() as u64))
    })
}
