//! Figures that were found only in a rounded summary, although its rows were saved too.

use std::collections::BTreeMap;

use super::{PROBES, Search, grids};
use crate::suggest::data::Frame;
use crate::suggest::draft::shown;
use crate::suggest::files::Left;
use crate::suggest::origins::Origins;
use crate::suggest::page::{Found, Page};
use crate::suggest::relevance::{likeliest, nearest};
use crate::suggest::{Knowledge, tables};
use retally_base::text::counted;

/// So many tables are sought again, each in so many frames.
const MOST_RETRIED: usize = 12;
const MOST_FRAMES: usize = 12;

impl Search<'_> {
    /// Explains each table that has such figures once more, without their summaries.
    pub(super) fn past_summaries(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        origins: &Origins,
        known: &mut Knowledge,
    ) {
        let is_untraced = |it: &Found| origins.unrounded(&it.term).is_none();
        let is_second_hand =
            |it: &&Found| self.rows_behind(it, frames, origins).is_some() && is_untraced(it);
        let summaries = |(page, grid): (usize, usize)| {
            let found =
                pages[page].grids[grid].slots().filter_map(|it| pages[page].found[it].as_ref());
            let own = Vec::from_iter(found.filter(is_second_hand).map(|it| it.term.frame));
            (!own.is_empty()).then_some((page, grid, own))
        };
        let retried =
            Vec::from_iter(grids(pages).into_iter().filter_map(summaries).take(MOST_RETRIED));
        for (page, grid, summaries) in retried {
            let page = &mut pages[page];
            let mut among = nearest(page, frames, known, usize::MAX);
            among.retain(|id| !summaries.contains(id));
            let figures = page.grids[grid].slots().map(|it| &page.slots[it]);
            let among = likeliest(figures, (frames, &among), (MOST_FRAMES, PROBES));
            let stays = |it: &Found| !is_second_hand(&it) && is_untraced(it);
            tables::explain_again((page, grid), (frames, &among), known, stays);
        }
    }

    /// Gives up those that are left, and says so.
    pub(super) fn drop_second_hand(
        &self,
        pages: &mut [Page],
        frames: &[Frame],
        origins: &Origins,
    ) -> Vec<Left> {
        let files =
            |id: usize| frames[id].loaded.files().map(|it| shown(it.0, it.1)).unwrap_or_default();
        let mut dropped: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        for found in pages.iter_mut().flat_map(|page| &mut page.found) {
            let Some(own) = found.as_ref() else { continue };
            if let Some(rows) = self.rows_behind(own, frames, origins) {
                dropped.entry(files(own.term.frame)).or_insert((rows, 0)).1 += 1;
                *found = None;
            }
        }
        let note = |(path, (rows, count)): (String, (usize, usize))| {
            let rows = Some(files(rows)).filter(|it| *it != path).unwrap_or("its own rows".into());
            let why = format!(
                "it seems to round results of {rows}, so a match with it proves little; name it to \
                 check {} against it",
                counted(count, "figure")
            );
            Left { path, why }
        };
        let mut left = Vec::from_iter(dropped.into_iter().map(note));
        if !left.is_empty() {
            left.extend(self.drop_typeset(pages, frames, origins));
        }
        left
    }

    /// Gives up the figures that a rounded summary holds digit for digit. Where rows are known to
    /// be saved, such a file is most likely the write-up's own table.
    fn drop_typeset(&self, pages: &mut [Page], frames: &[Frame], origins: &Origins) -> Vec<Left> {
        let mut dropped: BTreeMap<String, usize> = BTreeMap::new();
        for page in pages {
            for (slot, found) in page.slots.iter().zip(&mut page.found) {
                let Some(term) = found.as_ref().map(|it| it.term) else { continue };
                let files = self.unnamed_files(&frames[term.frame]);
                if let Some((path, pattern)) = files.filter(|_| origins.is_copy(&term, slot)) {
                    *dropped.entry(shown(path, pattern)).or_default() += 1;
                    *found = None;
                }
            }
        }
        let note = |(path, count)| {
            let why = format!(
                "it holds figures just as they are printed, so a match with it proves little; name it to \
                 check {} against it",
                counted(count, "figure")
            );
            Left { path, why }
        };
        dropped.into_iter().map(note).collect()
    }

    /// The frame of those rows, unless the user chose the summary.
    fn rows_behind(&self, found: &Found, frames: &[Frame], origins: &Origins) -> Option<usize> {
        self.unnamed_files(frames.get(found.term.frame)?)?;
        origins.rows_behind(&found.term)
    }

    /// A frame's path and pattern, unless the user chose those.
    fn unnamed_files<'a>(&self, frame: &'a Frame) -> Option<(&'a str, Option<&'a str>)> {
        frame.loaded.files().filter(|&own| self.named.iter().all(|it| it.files() != Some(own)))
    }
}
