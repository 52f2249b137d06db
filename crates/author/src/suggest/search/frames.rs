//! The tables that are searched: those that were read, and what authors commonly make of them.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Search, grids};
use crate::suggest::data::{
    Derived, Effort, Frame, Loaded, Recipe, Scripted, derived_tables, joins, scripted,
};
use crate::suggest::draft::{FreshNames, Source};
use crate::suggest::page::{Bins, Page};
use crate::suggest::{Knowledge, tables};
use retally_base::progress::Unit;

/// The work that all frames' indexes share, and the least and most that one gets.
const ALL_FACTS: usize = 3_000_000;
const FACTS: (usize, usize) = (10_000, 400_000);
const ALL_CELLS: usize = 150_000_000;
const CELLS: (usize, usize) = (1_000_000, 25_000_000);
/// A larger table is searched only as it is.
const MOST_ROWS_TO_DERIVE: usize = 200_000;
const MOST_DERIVED: usize = 40;

impl Search<'_> {
    pub(super) fn built(
        &self,
        pages: &[Page],
        tables: &[Loaded],
        names: &mut FreshNames,
    ) -> Vec<Scripted> {
        let _task = self.progress.start("Building variables", None, Unit::Items("tables"));
        let bins: Vec<Bins> =
            pages.iter().flat_map(|it| &it.grids).flat_map(Bins::in_grid).collect();
        scripted((self.scripts, &bins, tables), (&self.engine, self.vocabulary), names)
    }

    pub(super) fn frames(&self, tables: Vec<Loaded>, names: &mut FreshNames) -> Vec<Frame> {
        let mut frames: Vec<Frame> =
            tables.into_par_iter().map(|it| Frame::new(it, self.vocabulary)).collect();
        let is_small = |frame: &&Frame| {
            frame.loaded.table.rows <= MOST_ROWS_TO_DERIVE && !frame.loaded.is_model()
        };
        let shaped = |frame| {
            derived_tables(frame, self.vocabulary)
                .into_iter()
                .map(move |table| (vec![&frame.loaded], table))
        };
        let shaped: Vec<_> = frames.par_iter().filter(is_small).flat_map_iter(shaped).collect();
        let joined = joins(&frames.iter().map(|frame| &frame.loaded).collect::<Vec<_>>());
        let joined = joined.into_iter().map(|(parents, table)| (parents.to_vec(), table));
        let named = joined
            .chain(shaped)
            .take(MOST_DERIVED)
            .map(|(parents, table)| (table.source(&parents, names), parents, table));
        let sources = Vec::from_iter(named);
        let derive =
            |(source, parents, table): (_, Vec<_>, _)| self.derived(&parents, source, &table);
        let derived: Vec<Frame> = sources.into_par_iter().filter_map(derive).collect();
        frames.extend(derived);
        let share = |all: usize, (least, most)| (all / frames.len().max(1)).clamp(least, most);
        let effort = Effort { facts: share(ALL_FACTS, FACTS), cells: share(ALL_CELLS, CELLS) };
        let task = self.progress.start(
            "Summarising data",
            Some(frames.len() as u64),
            Unit::Items("tables"),
        );
        let index = |frame: Frame| {
            let frame = frame.indexed(effort, &self.engine);
            task.advance(1);
            frame
        };
        frames.into_par_iter().map(index).collect()
    }

    /// Explains once more each table that fits but for one row of its data. Returns those.
    pub(super) fn without_a_row(
        &self,
        pages: &mut [Page],
        frames: &mut Vec<Frame>,
        (names, known): (&mut FreshNames, &mut Knowledge),
    ) -> Vec<(usize, usize)> {
        let (all, mut made) = (grids(pages), Vec::<(Recipe, usize)>::new());
        let retry = |&(page, grid): &(usize, usize)| {
            let (parent, kept) = tables::exclusion(&pages[page], grid, frames)?;
            if made.iter().all(|it| it.0 != kept.recipe) {
                let parents = [&frames[parent].loaded];
                let frame = self.derived(&parents, kept.source(&parents, names), &kept)?;
                made.push((kept.recipe.clone(), frames.len()));
                frames.push(frame.indexed(Effort { facts: FACTS.1, cells: CELLS.1 }, &self.engine));
            }
            let &(_, id) = made.iter().find(|it| it.0 == kept.recipe)?;
            tables::explain_again((&mut pages[page], grid), (frames, &[id]), known, |_| false);
            Some((page, grid))
        };
        all.iter().filter_map(retry).collect()
    }

    fn derived(&self, parents: &[&Loaded], source: Source, derived: &Derived) -> Option<Frame> {
        let path_columns = [&parents[0].path_columns[..], &derived.settings].concat();
        let mut loaded = self.engine.load(parents, &[&source], path_columns, 2.0)?;
        if let Some(needless) = &derived.replaces {
            Arc::make_mut(&mut loaded.table).names.retain(|name| name != needless);
        }
        Some(Frame::new(loaded, self.vocabulary).only_by(&derived.settings))
    }
}
