//! What is left to do for one split, and the steps before and after computing it.

use super::health::{demand_sound, lacking, listed};
use super::options::{Options, Shard};
use super::pool::PendingChunk;
use super::reuse::{self, ReusedFolder};
use super::rows::Split;
use super::summary::SplitSummary;
use super::writer::{ReusableChunk, Writer};
use crate::receipt::{Folder, Run, Survey};
use retally_base::error::Result;
use retally_base::progress::Progress;

/// One split, and what there is to do for it.
pub struct SplitWork<'a> {
    pub split: &'a Split,
    pub survey: Survey,
    /// How many chunks were lacking, whether they are then reused or computed.
    pub wanted: usize,
    pub reusable: Vec<ReusableChunk<'a>>,
}

impl<'a> SplitWork<'a> {
    /// Refuses corrupt work, naming that of every split, unless it is to be repaired.
    pub fn find_all(
        splits: &'a [Split],
        folder: &Folder,
        run: Option<&Run>,
        sources: &'a [ReusedFolder],
        options: &Options,
    ) -> Result<Vec<Self>> {
        let find = |split| Self::find(split, folder, run, sources, options);
        let works = splits.iter().map(find).collect::<Result<Vec<_>>>()?;
        if !options.repair {
            demand_sound(works.iter().flat_map(|work| &work.survey.damage))?;
        }
        Ok(works)
    }

    pub fn find(
        split: &'a Split,
        folder: &Folder,
        run: Option<&Run>,
        sources: &'a [ReusedFolder],
        options: &Options,
    ) -> Result<Self> {
        let survey = match run {
            Some(run) => folder.survey(run, &split.layout, options.progress)?,
            None => Survey::unstarted(&split.layout),
        };
        let mut is_wanted = vec![false; survey.chunks.len()];
        lacking(&survey, options.shard).for_each(|chunk| is_wanted[chunk] = true);
        let wanted = lacking(&survey, options.shard).count();
        let reusable = reuse::reusable(sources, &split.layout, is_wanted, options)?;
        Ok(Self { split, survey, wanted, reusable })
    }

    /// Everything short of computing: repairs, binds the rows, and copies what can be reused.
    pub fn prepare(&mut self, writer: &Writer, progress: &dyn Progress) -> Result<()> {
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
        reuse::copy_in(writer, layout, &self.reusable, progress)?;
        for &(chunk, _, content) in &self.reusable {
            self.survey.chunks[chunk] = Some(content);
        }
        Ok(())
    }

    pub fn pending(&mut self, shard: Option<Shard>) -> impl Iterator<Item = PendingChunk<'_>> {
        let split = self.split;
        let chunks = self.survey.chunks.iter_mut().enumerate();
        chunks
            .filter(move |(chunk, content)| content.is_none() && Shard::takes(shard, *chunk))
            .map(move |(chunk, content)| PendingChunk { split, chunk, content })
    }

    pub fn finish(mut self, writer: &Writer, options: &Options) -> Result<SplitSummary> {
        let layout = &self.split.layout;
        let is_due = self.survey.whole.is_none() && options.shard.is_none();
        if let Some(chunks) = self.survey.finished().filter(|_| is_due) {
            self.survey.whole = Some(writer.consolidate(layout, &chunks, options.progress)?);
        }
        let summary = SplitSummary::new(writer.folder, layout, &self.survey);
        let (kept, reused) = (summary.kept - self.wanted, self.reusable.len());
        Ok(SplitSummary { kept, reused, computed: self.wanted - reused, ..summary })
    }
}
