//! Workers, chunks and consolidation. The only module that starts a process.
//!
//! - A chunk is skipped only if its receipt ties its bytes to today's run, split, position and rows.
//! - Everything that can refuse a folder is checked before anything in it changes.
//! - Stopping at any moment loses at most the chunks in flight, and leaves no worker behind.

mod arrays;
mod busy;
mod crew;
mod elements;
mod job;
mod process;
mod provenance;
pub mod receipt;
mod records;
mod reuse;
mod rows;
pub mod slurm;
mod summary;
mod worker;
mod writer;

use std::path::PathBuf;
use std::str::FromStr;

pub use job::{Job, Site};
pub use provenance::{Checked, Provenance, code_digest, provenance};
pub use rows::Split;
pub use summary::{SplitSummary, Summary};

use crate::receipt::{Damage, Folder, Layout, RUN, Run, Survey};
use crew::{Crew, Order};
use retally_base::error::{Error, IoContext, Result};
use retally_base::progress::Progress;
use retally_base::text::{counted, thousands};
use retally_store::durable;
use reuse::{Offer, Source};
use worker::{Echo, Launch, Worker};
use writer::Writer;

pub struct Options<'a> {
    pub jobs: usize,
    pub repair: bool,
    pub reuse: &'a [PathBuf],
    pub shard: Option<Shard>,
    /// Whether the worker reads a private input, whose cells no message may quote.
    pub private: bool,
    pub echo: Option<Echo<'a>>,
    pub progress: &'a dyn Progress,
}

/// Brings a folder up to date: resumes, reuses, computes and, unless it is a shard, consolidates.
pub fn extract(job: &Job, splits: &[Split], folder: &Folder, options: &Options) -> Result<Summary> {
    let Options { progress, private, echo, .. } = *options;
    job.check_apart_from(folder)?;
    // Once before the lock too, so that a stranger's folder does not even gain a lock file.
    folder.bound_run(&job.recipe)?;
    let sources = reuse::sources(job, options.reuse, progress)?;
    let _lock = writer::lock(folder)?;
    let bound = folder.bound_run(&job.recipe)?;
    let mut works = Work::find_all(splits, folder, bound.as_ref(), &sources, options)?;
    if works.iter().any(|work| work.offers.len() < work.wanted) {
        busy::refuse_while(&job.extraction.refuse_while)?;
    }

    // The worker starts even if nothing is left to do, as only it can tell that it has changed.
    let (extraction, home) = (job.extraction, &contract_folder(job)?);
    let abandoned = false.into();
    let launch = Launch { extraction, folder: home, private, echo, progress, abandoned };
    let worker = Worker::start(&launch, 0)?;
    bound.iter().try_for_each(|run| folder.demand_worker(run, &worker.identity))?;
    for Source { folder, run } in &sources {
        folder.demand_worker(run, &worker.identity).map_err(reuse::leave_out)?;
    }
    job.check_unmoved()?;

    let run = match bound {
        Some(run) => run,
        None => {
            let (run, document) = Run::new(job.recipe.clone(), worker.identity.clone());
            durable::publish(&folder.path.join(RUN), document.as_bytes()).map(|()| run)?
        }
    };
    let writer = Writer { folder, run: &run, product: &extraction.product, private };
    writer.sweep("")?;
    works.iter_mut().try_for_each(|work| work.prepare(&writer, progress))?;
    let orders = works.iter_mut().flat_map(|work| work.orders(options.shard)).collect();
    Crew { job, launch: &launch, writer: &writer }.fill(orders, worker, options.jobs)?;
    let finish = |work: Work| work.finish(&writer, options);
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

/// One split, and what there is to do for it.
struct Work<'a> {
    split: &'a Split,
    survey: Survey,
    /// How many chunks were lacking, whether they are then reused or computed.
    wanted: usize,
    offers: Vec<Offer<'a>>,
}

impl<'a> Work<'a> {
    /// Refuses corrupt work, naming that of every split, unless it is to be repaired.
    fn find_all(
        splits: &'a [Split],
        folder: &Folder,
        run: Option<&Run>,
        sources: &'a [Source],
        options: &Options,
    ) -> Result<Vec<Self>> {
        let find = |split| Self::find(split, folder, run, sources, options);
        let works = splits.iter().map(find).collect::<Result<Vec<_>>>()?;
        if !options.repair {
            demand_sound(works.iter().flat_map(|work| &work.survey.damage))?;
        }
        Ok(works)
    }

    fn find(
        split: &'a Split,
        folder: &Folder,
        run: Option<&Run>,
        sources: &'a [Source],
        options: &Options,
    ) -> Result<Self> {
        let survey = match run {
            Some(run) => folder.survey(run, &split.layout, options.progress)?,
            None => Survey::unstarted(&split.layout),
        };
        let mut is_wanted = vec![false; survey.chunks.len()];
        lacking(&survey, options.shard).for_each(|chunk| is_wanted[chunk] = true);
        let wanted = lacking(&survey, options.shard).count();
        let offers = reuse::offers(sources, &split.layout, is_wanted, options)?;
        Ok(Self { split, survey, wanted, offers })
    }

    /// Everything short of computing: repairs, binds the rows, and copies what can be reused.
    fn prepare(&mut self, writer: &Writer, progress: &dyn Progress) -> Result<()> {
        let layout = &self.split.layout;
        writer.sweep(&layout.split)?;
        if !self.survey.damage.is_empty() {
            let place = writer.folder.shown.join(writer.set_aside(&self.survey.damage)?);
            let causes = listed(&self.survey.damage);
            progress.warn(&format!("set aside in {}: {causes}", place.display()));
        }
        if !self.survey.bound {
            writer.bind(layout)?;
        }
        if self.wanted > 0 {
            writer.reopen(&layout.split)?;
        }
        reuse::take_over(writer, layout, &self.offers, progress)?;
        for &(chunk, _, content) in &self.offers {
            self.survey.chunks[chunk] = Some(content);
        }
        Ok(())
    }

    fn orders(&mut self, shard: Option<Shard>) -> impl Iterator<Item = Order<'_>> {
        let split = self.split;
        let chunks = self.survey.chunks.iter_mut().enumerate();
        chunks
            .filter(move |(chunk, content)| content.is_none() && Shard::takes(shard, *chunk))
            .map(move |(chunk, content)| Order { split, chunk, content })
    }

    fn finish(mut self, writer: &Writer, options: &Options) -> Result<SplitSummary> {
        let layout = &self.split.layout;
        let is_due = self.survey.whole.is_none() && options.shard.is_none();
        if let Some(chunks) = self.survey.finished().filter(|_| is_due) {
            self.survey.whole = Some(writer.consolidate(layout, &chunks, options.progress)?);
        }
        let summary = SplitSummary::new(writer.folder, layout, &self.survey);
        let (kept, reused) = (summary.kept - self.wanted, self.offers.len());
        Ok(SplitSummary { kept, reused, computed: self.wanted - reused, ..summary })
    }
}

/// `K/N`: of each split, the chunks whose position leaves K when divided by N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    fn takes(shard: Option<Shard>, chunk: usize) -> bool {
        shard.is_none_or(|shard| chunk % shard.count == shard.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or("give K/N, with K from 0 to N - 1, such as 0/4")
    }
}

/// What a worker was given for a chunk.
struct Given<'a> {
    /// Each `_row`, in order.
    rows: &'a [i64],
    private: bool,
}

impl Given<'_> {
    /// A name that the worker made up could be a private cell.
    fn undeclared(&self, noun: &str, name: &str) -> String {
        if self.private {
            return format!("it has one {noun} that is not declared");
        }
        format!("it has the {noun} `{name}`, which is not declared")
    }
}

fn contract_folder(job: &Job) -> Result<PathBuf> {
    let folder = job.site.root.locate(".");
    folder.canonicalize().cannot("read", &folder)
}

fn lacking(survey: &Survey, shard: Option<Shard>) -> impl Iterator<Item = usize> {
    let is_lacking =
        move |&chunk: &usize| survey.chunks[chunk].is_none() && Shard::takes(shard, chunk);
    (0..survey.chunks.len()).filter(is_lacking)
}

fn unbound(folder: &Folder) -> Error {
    Error::does_not_hold(format!("nothing has been extracted to {}", folder.shown.display()))
        .hint("run `retally extract`")
}

fn demand_sound<'a>(damage: impl IntoIterator<Item = &'a Damage>) -> Result<()> {
    let causes = listed(damage);
    if causes.is_empty() {
        return Ok(());
    }
    Err(Error::does_not_hold(format!("corrupt work: {causes}"))
        .hint("`retally extract --repair` sets it aside and computes it again"))
}

fn listed<'a>(damage: impl IntoIterator<Item = &'a Damage>) -> String {
    const SHOWN: usize = 10;
    let mut damage = damage.into_iter();
    let mut causes: Vec<_> = damage.by_ref().take(SHOWN).map(|it| it.cause.clone()).collect();
    if let more @ 1.. = damage.count() {
        causes.push(format!("and {} more", thousands(more as u64)));
    }
    causes.join(";\n")
}

fn demand_complete(
    folder: &Folder,
    layout: &Layout,
    survey: &Survey,
    shard: Option<Shard>,
) -> Result<()> {
    let cause = match lacking(survey, shard).next() {
        Some(first) => {
            let count = counted(lacking(survey, shard).count(), "chunk");
            format!("it lacks {count}, from {first:06} on")
        }
        None if shard.is_none() && survey.whole.is_none() => "it is not consolidated".into(),
        None => return Ok(()),
    };
    let split = folder.shown.join(&layout.split);
    Err(Error::does_not_hold(format!("{} is incomplete: {cause}", split.display()))
        .hint("run `retally extract` to finish it"))
}
