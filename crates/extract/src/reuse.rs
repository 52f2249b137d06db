//! `--reuse`: finished chunks of other folders, found by the same survey as a resume.
//!
//! The other folders are only read. They need no lock, because a receipt follows its data.

use std::path::PathBuf;

use rayon::prelude::*;

use super::health::demand_sound;
use super::job::Job;
use super::options::Options;
use super::writer::{ReusableChunk, Writer};
use crate::receipt::{Folder, Layout, Run};
use retally_base::error::{Error, Result};
use retally_base::progress::{Progress, Unit};

/// Chunks that are synced together.
const BATCH: usize = 128;

/// A folder given to `--reuse`, made with the same code and settings as today's.
pub struct ReusedFolder {
    pub folder: Folder,
    pub run: Run,
}

pub fn sources(job: &Job, paths: &[PathBuf], progress: &dyn Progress) -> Result<Vec<ReusedFolder>> {
    let mut sources = Vec::new();
    for folder in paths.iter().map(|path| job.folder_at(path)) {
        match folder.bound_run(&job.recipe).map_err(with_reuse_hint)? {
            Some(run) => sources.push(ReusedFolder { folder, run }),
            None => progress.warn(&format!(
                "there is no extraction at {} to reuse, so its chunks will be computed",
                folder.shown.display()
            )),
        }
    }
    Ok(sources)
}

/// Adds the hint for an error in a folder given to `--reuse`.
pub fn with_reuse_hint(error: Error) -> Error {
    error.hint("leave that folder out of --reuse")
}

/// The chunks of a split that are `wanted` and that some source made from the same rows.
pub fn reusable<'a>(
    sources: &'a [ReusedFolder],
    layout: &Layout,
    mut wanted: Vec<bool>,
    options: &Options,
) -> Result<Vec<ReusableChunk<'a>>> {
    let mut reusable = Vec::new();
    for ReusedFolder { folder, run } in sources {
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
                reusable.push((chunk, folder, content));
            }
        }
    }
    Ok(reusable)
}

pub fn copy_in(
    writer: &Writer,
    layout: &Layout,
    reusable: &[ReusableChunk],
    progress: &dyn Progress,
) -> Result<()> {
    let label = format!("copying into {}", writer.folder.shown.join(&layout.split).display());
    let task = progress.start(&label, Some(reusable.len() as u64), Unit::Items("chunks"));
    reusable.par_chunks(BATCH).try_for_each(|batch| {
        writer.copy_in(layout, batch).map(|()| task.advance(batch.len() as u64))
    })
}
