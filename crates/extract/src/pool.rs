//! Shares unfinished chunks among workers.
//!
//! A worker gets its next chunk only when its last one has a receipt, so a crash loses at most
//! one chunk for each worker.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::busy::refuse_while;
use super::job::Job;
use super::rows::Split;
use super::worker::{Launch, Worker};
use super::writer::{Drafted, Writer};
use crate::receipt::Content;
use retally_base::error::{Error, Result};
use retally_base::progress::Unit;

/// The workers of one run.
pub struct WorkerPool<'a> {
    pub job: &'a Job<'a>,
    pub launch: &'a Launch<'a>,
    pub writer: &'a Writer<'a>,
}

/// A chunk to compute, and where to put what its receipt says.
pub struct PendingChunk<'a> {
    pub split: &'a Split,
    pub chunk: usize,
    pub content: &'a mut Option<Content>,
}

impl<'a> WorkerPool<'a> {
    /// Computes every pending chunk with up to `jobs` workers. `first` is already running.
    pub fn compute_all(
        &self,
        pending: Vec<PendingChunk>,
        first: Worker<'a>,
        jobs: usize,
    ) -> Result<()> {
        let (label, total) = (format!("extracting {}", self.job.name), pending.len());
        let task = self.launch.progress.start(&label, Some(total as u64), Unit::Items("chunks"));
        let (pending, failure) = (Mutex::new(pending.into_iter()), Mutex::new(None));
        let fail = |error| {
            failure.lock().expect("no holder panics").get_or_insert(error);
        };
        let next = || {
            let has_failed = failure.lock().expect("no holder panics").is_some();
            if has_failed { None } else { pending.lock().expect("no holder panics").next() }
        };
        let work = &|job: usize, mut worker: Option<Worker<'a>>| {
            while let Some(PendingChunk { split, chunk, content }) = next() {
                // A refusal lets the chunks in flight finish. A failure does not wait for them.
                if let Err(refusal) = refuse_while(&self.launch.extraction.refuse_while) {
                    fail(refusal);
                    break;
                }
                match self.finish_chunk(job, &mut worker, split, chunk) {
                    Ok(made) => *content = Some(made),
                    Err(error) => {
                        fail(error);
                        self.launch.abandoned.store(true, Relaxed);
                        return;
                    }
                }
                task.advance(1);
            }
            worker.into_iter().for_each(Worker::dismiss);
        };
        std::thread::scope(|scope| {
            for job in 1..jobs.min(total) {
                let another = move || work(job, None);
                if let Err(cause) = std::thread::Builder::new().spawn_scoped(scope, another) {
                    fail(Error::could_not_run(format!("cannot start {jobs} jobs: {cause}")));
                    break;
                }
            }
            work(0, Some(first));
        });
        failure.into_inner().expect("no holder panics").map_or(Ok(()), Err)
    }

    fn finish_chunk(
        &self,
        job: usize,
        worker: &mut Option<Worker<'a>>,
        split: &Split,
        chunk: usize,
    ) -> Result<Content> {
        let place = format!("split `{}`, chunk {chunk:06}", split.name());
        let mut retries = self.launch.extraction.retries;
        let drafted = loop {
            let error = match self.attempt(job, worker, split, chunk)? {
                Ok(drafted) => break drafted,
                Err(error) => Error { message: format!("{place}: {}", error.message), ..error },
            };
            // A worker that has failed once may be in any state, so a retry gets a new one.
            *worker = None;
            if retries == 0 || self.launch.abandoned.load(Relaxed) {
                let hint = "finished chunks are kept, and the same command resumes from them";
                return Err(if error.hint.is_some() { error } else { error.hint(hint) });
            }
            retries -= 1;
            self.launch.progress.warn(&format!("trying again after {}", error.message));
            refuse_while(&self.launch.extraction.refuse_while)?;
        };
        self.job.check_unmoved()?;
        let content = drafted.content;
        self.writer.commit(&split.layout, chunk, drafted).map(|()| content)
    }

    /// The inner error is one that another try might cure.
    fn attempt(
        &self,
        job: usize,
        slot: &mut Option<Worker<'a>>,
        split: &Split,
        chunk: usize,
    ) -> Result<Result<Drafted>> {
        let worker = match slot {
            Some(worker) => worker,
            None => match Worker::start(self.launch, job) {
                Ok(worker) => {
                    self.writer.folder.demand_worker(self.writer.run, &worker.identity)?;
                    slot.insert(worker)
                }
                Err(error) => return Ok(Err(error)),
            },
        };
        let written = worker.compute(split, chunk, self.writer.folder.extension);
        let drafted = written.and_then(|file| self.writer.accept(split, chunk, file));
        Ok(drafted.map_err(|error| worker.with_log(error)))
    }
}
