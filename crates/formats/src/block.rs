//! A run of rows while it is being read. Blocks line up by column name, so the pieces of a file
//! and the files of a folder are joined in the same way.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::Wanted;
use super::cells::{Cells, Store};
use super::context::{Context, Lease};
use crate::{ColumnType, ReadOptions};
use retally_base::error::{Error, Result};
use retally_base::limits::Budget;
use retally_base::lines::line_starts;

/// What holds for every block of one input.
pub struct Rules<'a> {
    /// The file or folder, for messages.
    pub path: &'a str,
    pub options: &'a ReadOptions,
    /// Whether messages must not quote a cell.
    pub private: bool,
    pub wanted: &'a Wanted,
    pub budget: &'a Budget,
    /// Columns whose spellings must be kept, by lower-case name.
    pub as_words: BTreeSet<String>,
    pub likely_decimal: LikelyDecimal,
}

/// What the files show of their decimal mark, for a column whose own cells leave it open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LikelyDecimal {
    Point,
    /// The first rows hold numbers such as `12,5`, in whichever column.
    Comma,
    /// Numbers that a spreadsheet holds as text were typed in a locale that we do not know.
    Unknown,
}

impl<'a> Rules<'a> {
    pub fn new(
        path: &'a str,
        options: &'a ReadOptions,
        private: bool,
        wanted: &'a Wanted,
        budget: &'a Budget,
    ) -> Self {
        let text = options.types.iter().filter(|(_, kind)| **kind == ColumnType::Text);
        let as_words = text.map(|(name, _)| name).chain(&wanted.printed).cloned().collect();
        Self {
            path,
            options,
            private,
            wanted,
            budget,
            as_words,
            likely_decimal: LikelyDecimal::Point,
        }
    }

    pub fn wants(&self, key: &str) -> bool {
        self.wanted.all || self.wanted.columns.contains(key) || self.wanted.printed.contains(key)
    }

    /// Whether `1.234` can only be a fraction.
    #[inline]
    pub fn trusts_points(&self) -> bool {
        self.options
            .decimal
            .map_or(self.likely_decimal == LikelyDecimal::Point, |decimal| decimal == '.')
    }

    pub fn declares_missing(&self, text: &str) -> bool {
        self.options.missing.iter().any(|spelling| spelling.trim() == text.trim())
    }
}

pub struct Block<'a> {
    pub rules: &'a Rules<'a>,
    pub rows: usize,
    /// By lower-case name. A column may have fewer rows than the block: the rest are missing.
    pub columns: IndexMap<String, Slot, foldhash::fast::RandomState>,
    kept: usize,
    names_weight: usize,
    lease: Lease<'a>,
}

pub struct Slot {
    pub name: String,
    /// `None` if the column is not wanted.
    pub cells: Option<Cells>,
}

impl<'a> Block<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Self {
        let (columns, lease) = (IndexMap::default(), Lease::new(rules.budget));
        Self { rules, rows: 0, columns, kept: 0, names_weight: 0, lease }
    }

    /// A block with these columns, at the same indices.
    pub fn with_names(rules: &'a Rules<'a>, names: &[String], context: &Context) -> Result<Self> {
        let mut block = Self::new(rules);
        for (index, name) in names.iter().enumerate() {
            let found = if name.trim().is_empty() {
                block.column(&unnamed(index))
            } else {
                block.column(name)
            };
            if found != index {
                let (name, first, second) = (context.quote(name.trim()), found + 1, index + 1);
                let cause = format!("columns {first} and {second} have the same name{name}");
                return Err(context.unreadable(cause));
            }
        }
        Ok(block)
    }

    /// The index of the column with this name, which is added if it is new.
    pub fn column(&mut self, name: &str) -> usize {
        let mut name = name.trim().replace("\r\n", "\n");
        let in_folder = self.rules.options.files.is_some();
        if name.eq_ignore_ascii_case("_row") || in_folder && name.eq_ignore_ascii_case("_file") {
            name += DISPLACED;
        }
        self.index_of(name.to_ascii_lowercase(), name)
    }

    fn index_of(&mut self, key: String, name: String) -> usize {
        self.columns.get_index_of(&key).unwrap_or_else(|| {
            let as_words = self.rules.as_words.contains(&key);
            let cells = self.rules.wants(&key).then(|| Cells::new(as_words));
            self.kept += usize::from(cells.is_some());
            self.names_weight += 2 * name.len() + size_of::<Slot>();
            self.columns.insert_full(key, Slot { name, cells }).0
        })
    }

    /// Each wanted column, with its index.
    pub fn wanted(&mut self) -> impl Iterator<Item = (usize, &mut Cells)> {
        let slots = self.columns.values_mut().enumerate();
        slots.filter_map(|(index, slot)| Some((index, slot.cells.as_mut()?)))
    }

    /// Sets the number of rows, after reserving the memory that they will take.
    pub fn grow_to(&mut self, rows: usize, context: &Context) -> Result<()> {
        if u32::try_from(rows).is_err() {
            let path = &context.path;
            return Err(Error::could_not_run(format!("{path} is past the limit of 2³² − 1 rows")));
        }
        self.rows = rows;
        self.lease.grow_to(self.fixed_weight(), &context.path)
    }

    fn fixed_weight(&self) -> usize {
        // Even a claim that reads no column lists its rows.
        let row = (self.kept * size_of::<f64>()).max(size_of::<u32>());
        row.saturating_mul(self.rows).saturating_add(self.names_weight)
    }

    /// Reserves what the columns have grown to.
    pub fn account(&mut self, context: &Context) -> Result<()> {
        self.lease.grow_to(self.weight(), &context.path)
    }

    pub fn weight(&self) -> usize {
        let kept = self.columns.values().filter_map(|slot| slot.cells.as_ref());
        self.fixed_weight() + kept.map(Cells::extra_weight).sum::<usize>()
    }

    pub fn append(&mut self, later: Block, context: &Context) -> Result<()> {
        let Block { columns, rows, lease, .. } = later;
        drop(lease);
        let placed = |(key, slot): (String, Slot)| (self.index_of(key, slot.name), slot.cells);
        let columns: Vec<_> = columns.into_iter().map(placed).collect();
        let first_row = self.rows;
        self.grow_to(first_row + rows, context)?;
        for (index, more) in columns {
            if let (Some(cells), Some(more)) = (&mut self.columns[index].cells, more) {
                cells.skip_to(first_row);
                cells.append(more);
            }
        }
        self.account(context)
    }

    /// The columns that must be read again as words.
    pub fn spoiled(&self) -> Vec<String> {
        let is_spoiled = |cells: &Cells| matches!(cells.store, Store::Spoiled);
        let spoiled = self.columns.iter().filter(|(_, slot)| slot.cells.iter().any(is_spoiled));
        spoiled.map(|(key, _)| key.clone()).collect()
    }
}

/// Added to the name of a file's own `_row` or `_file`, to make way for ours.
pub const DISPLACED: &str = "_in_file";

/// The name of a column whose header is empty.
pub fn unnamed(index: usize) -> String {
    format!("_column{}", index + 1)
}

/// Cuts text into pieces of whole lines. The cuts do not depend on the number of threads.
pub fn pieces(text: &str, mut start: usize) -> Vec<Range<usize>> {
    // Unit tests cut small, so that small tables have many seams.
    const PIECE_BYTES: usize = if cfg!(test) { 48 } else { 1 << 19 };
    let mut pieces = Vec::new();
    while start < text.len() {
        let least = text.len().min(start + PIECE_BYTES);
        let end = line_starts(&text.as_bytes()[least..]).next().map_or(text.len(), |at| least + at);
        pieces.push(start..end);
        start = end;
    }
    pieces
}

/// Parses pieces on every thread and hands the results to `take` in order. Only a few results
/// exist at a time, so the table is never held twice.
pub fn in_order<Piece: Sync, Parsed: Send>(
    pieces: &[Piece],
    parse: impl Fn(&Piece) -> Parsed + Sync,
    mut take: impl FnMut(&Piece, Parsed) -> Result<()> + Send,
) -> Result<()> {
    if let [only] = pieces {
        return take(only, parse(only));
    }
    let mut take_all = |ready: Vec<(&Piece, Parsed)>| {
        ready.into_iter().try_for_each(|(piece, parsed)| take(piece, parsed))
    };
    let mut ready = Vec::new();
    for batch in pieces.chunks(8 * rayon::current_num_threads()) {
        let parse_batch =
            || batch.par_iter().with_max_len(1).map(|piece| (piece, parse(piece))).collect();
        let (taken, parsed) = rayon::join(|| take_all(ready), parse_batch);
        taken?;
        ready = parsed;
    }
    take_all(ready)
}
