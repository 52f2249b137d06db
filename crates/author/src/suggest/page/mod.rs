//! A write-up as the search sees it: its figures, the tables that hold some, and what is known of each.

mod bins;
mod grid;
mod slot;

use std::ops::Range;

pub use bins::Bins;
pub use grid::{Grid, GridCell, naming_sides};
pub use slot::{Slot, Unit};

use super::data::Term;
use super::words::{Vocabulary, words};
use retally_writeup::{Cell, Writeup};

/// A knitted notebook may print whole tables of data.
const MOST_IN_CONSOLE: usize = 400;

pub struct Page {
    pub writeup: Writeup,
    /// In order.
    pub slots: Vec<Slot>,
    /// How many of those count in coverage.
    pub counted: usize,
    /// One for each of its tables.
    pub grids: Vec<Grid>,
    /// The headings of its sections, in order.
    pub headings: Vec<Range<usize>>,
    /// For each slot.
    pub found: Vec<Option<Found>>,
}

/// What a figure was found to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub term: Term,
    /// False for a figure that its table or sentence explains, and that is wrong.
    pub holds: bool,
    /// The p-value that its stars stand for, and their levels as a hole gives them.
    pub stars: Option<(Term, &'static str)>,
    /// Whether its entry was seen to meet cells that name no group.
    pub has_strays: bool,
    /// Whether its entry was seen to meet another table that it cannot read.
    pub is_local: bool,
    pub form: Form,
}

/// How a cell is checked. Each is longer than the last, and is tried only if that fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Its headings name its group.
    Grouped,
    /// Its own template picks its rows.
    Filtered,
    /// Its row is quoted.
    Quoted,
}

impl Found {
    pub fn new(term: Term, holds: bool) -> Self {
        Self { term, holds, stars: None, has_strays: false, is_local: false, form: Form::Grouped }
    }
}

impl Page {
    pub fn new(writeup: Writeup, decimal: char) -> Self {
        let mut spans: Vec<_> = writeup.figures().into_iter().flatten().collect();
        let counted = spans.len();
        spans.extend(writeup.console_figures().take(MOST_IN_CONSOLE));
        spans.sort_by_key(|it| it.start);
        let mut slots: Vec<Slot> =
            spans.into_iter().filter_map(|span| Slot::of(&writeup, span, decimal)).collect();
        let headings: Vec<_> = writeup.headings().collect();
        let grid = |number| Grid::of(&writeup, &headings, number, &mut slots);
        let grids = (0..writeup.tables().len()).map(grid).collect();
        Self { found: vec![None; slots.len()], writeup, slots, counted, grids, headings }
    }

    /// Whether a figure is still to be explained.
    pub fn is_open(&self, slot: usize) -> bool {
        self.slots[slot].is_wanted && self.found[slot].is_none()
    }

    /// Those of some figures that are.
    pub fn open_among(&self, slots: impl Iterator<Item = usize>) -> impl Iterator<Item = &Slot> {
        slots.filter(|&it| self.is_open(it)).map(|it| &self.slots[it])
    }

    /// What a figure is, if a table's entry is to check it.
    pub fn tabled(&self, slot: usize) -> Option<&Found> {
        self.found[slot]
            .as_ref()
            .filter(|it| self.slots[slot].cell.is_some() && it.form != Form::Quoted)
    }

    /// The heading, such as `Experiment 2`, of the study whose sections a place lies in.
    pub fn study_at(&self, place: usize) -> Option<String> {
        let above = &self.headings[..self.headings.partition_point(|it| it.start < place)];
        let study = |heading: &Range<usize>| match &words(&self.writeup.text()[heading.clone()])[..]
        {
            [first, ..] if first == "general" => Some(None),
            all => {
                let is_study = |it: &&[String]| {
                    ["experiment", "study"].contains(&&*it[0])
                        && it[1].starts_with(char::is_numeric)
                };
                all.windows(2).find(is_study).map(|it| Some(it.join(" ")))
            }
        };
        above.iter().rev().find_map(study)?
    }

    /// The slots that lie in a span.
    pub fn slots_in(&self, span: &Range<usize>) -> Range<usize> {
        slots_in(&self.slots, span)
    }

    pub fn add_to(&self, vocabulary: &mut Vocabulary) {
        vocabulary.add_text(self.writeup.text());
        let counts = self.slots.iter().filter(|it| it.is_wanted && it.is_whole());
        counts.for_each(|it| vocabulary.add_count(it.value as usize));
        let headings = self.grids.iter().flat_map(|it| &it.cells).flat_map(|it| &it.headings);
        headings.for_each(|(_, heading)| vocabulary.add_setting(heading));
        for grid in &self.grids {
            vocabulary.add_labels(grid.cells.iter().flat_map(|it| it.headings_on(false)));
        }
        let text = |cell: &Cell| self.writeup.excerpt(cell.span.clone());
        for table in self.writeup.tables() {
            for cell in &table.cells {
                let title = table.cell_at(0, cell.column).filter(|_| cell.row > 0).map(text);
                vocabulary.add_heading(&text(cell), title.as_deref());
            }
        }
    }
}

fn slots_in(slots: &[Slot], span: &Range<usize>) -> Range<usize> {
    let start = slots.partition_point(|slot| slot.span.end <= span.start);
    start..start.max(slots.partition_point(|slot| slot.span.start < span.end))
}
