//! `extract` and `extract --check`, from start to finish.

use std::path::PathBuf;

use super::busy;
use super::health::{demand_complete, demand_sound, unbound};
use super::job::Job;
use super::options::Options;
use super::pool::WorkerPool;
use super::reuse::{self, ReusedFolder};
use super::rows::Split;
use super::summary::{SplitSummary, Summary};
use super::work::SplitWork;
use super::worker::{Launch, Worker};
use super::writer::{self, Writer};
use crate::receipt::{Folder, RUN, Run, Survey};
use retally_base::error::{IoContext, Result};
use retally_store::durable;

/// Brings a folder up to date: resumes, reuses, computes and, unless it is a shard, consolidates.
pub fn extract(job: &Job, splits: &[Split], folder: &Folder, options: &Options) -> Result<Summary> {
    let Options { progress, private, readers, echo, .. } = *options;
    job.check_apart_from(folder)?;
    // Once before the lock too, so that a stranger's folder does not even gain a lock file.
    folder.bound_run(&job.recipe)?;
    let sources = reuse::sources(job, options.reuse, progress)?;
    let _lock = writer::lock(folder)?;
    let bound = folder.bound_run(&job.recipe)?;
    let mut works = SplitWork::find_all(splits, folder, bound.as_ref(), &sources, options)?;
    if works.iter().any(|work| work.reusable.len() < work.wanted) {
        busy::refuse_while(&job.extraction.refuse_while)?;
    }

    // The worker starts even if nothing is left to do, as only it can tell that it has changed.
    let (extraction, home) = (job.extraction, &contract_folder(job)?);
    let abandoned = false.into();
    let launch = Launch { extraction, folder: home, private, echo, progress, abandoned };
    let worker = Worker::start(&launch, 0)?;
    bound.iter().try_for_each(|run| folder.demand_worker(run, &worker.identity))?;
    for ReusedFolder { folder, run } in &sources {
        folder.demand_worker(run, &worker.identity).map_err(reuse::with_reuse_hint)?;
    }
    job.check_unmoved()?;

    let run = match bound {
        Some(run) => run,
        None => {
            let (run, document) = Run::new(job.recipe.clone(), worker.identity.clone());
            durable::publish(&folder.path.join(RUN), document.as_bytes()).map(|()| run)?
        }
    };
    let writer = Writer { folder, run: &run, product: &extraction.product, private, readers };
    writer.sweep("")?;
    works.iter_mut().try_for_each(|work| work.prepare(&writer, progress))?;
    let pending = works.iter_mut().flat_map(|work| work.pending(options.shard)).collect();
    WorkerPool { job, launch: &launch, writer: &writer }.compute_all(
        pending,
        worker,
        options.jobs,
    )?;
    let finish = |work: SplitWork| work.finish(&writer, options);
    Ok(Summary::new(job, folder, &run, works.into_iter().map(finish).collect::<Result<_>>()?))
}

/// `--check`: demands that a folder is sound and complete. It starts nothing and writes nothing.
pub fn check(job: &Job, splits: &[Split], folder: &Folder, options: &Options) -> Result<Summary> {
    let run = folder.bound_run(&job.recipe)?.ok_or_else(|| unbound(folder))?;
    let survey = |split: &Split| folder.survey(&run, &split.layout, options.progress);
    let surveys = splits.iter().map(survey).collect::<Result<Vec<_>>>()?;
    demand_sound(surveys.iter().flat_map(|survey| &survey.damage))?;
    let summarize = |(split, survey): (&Split, &Survey)| {
        demand_complete(folder, &split.layout, survey, options.shard)?;
        Ok(SplitSummary::new(folder, &split.layout, survey))
    };
    let summaries = splits.iter().zip(&surveys).map(summarize).collect::<Result<_>>()?;
    Ok(Summary::new(job, folder, &run, summaries))
}

fn contract_folder(job: &Job) -> Result<PathBuf> {
    let folder = job.site.root.locate(".");
    folder.canonicalize().cannot("read", &folder)
}
