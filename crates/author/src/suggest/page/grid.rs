//! A printed table's cells, with their headings as the judge reads them and their figures.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::slot::Slot;
use super::slots_in;
use crate::suggest::words::{CAPTION, Context, NEARBY, words};
use retally_verify::judge::{Side, headed_cells};
use retally_writeup::{Table, Writeup};

pub struct Grid {
    pub cells: Vec<GridCell>,
    /// Its caption, and the heading and paragraph above it.
    pub context: Context,
    /// Its first cell, which may say what its rows are.
    pub corner: Option<String>,
    /// If its own heading recurs: the last before it that does not, and any between the two.
    pub headings_above: Vec<Range<usize>>,
}

pub struct GridCell {
    pub row: usize,
    pub column: usize,
    pub spans: Vec<Range<usize>>,
    pub headings: Vec<(Side, String)>,
    /// Its figures, by their places among the page's.
    pub slots: Vec<usize>,
}

impl GridCell {
    pub fn heading(&self, side: Side) -> Option<&str> {
        self.headings.iter().find(|(own, _)| *own == side).map(|(_, text)| text.as_str())
    }

    /// The label of the row that its own row only adds a detail to.
    pub fn inherited(&self) -> Option<&str> {
        self.headings.iter().find(|it| matches!(it.0, Side::Inherited(_))).map(|it| it.1.as_str())
    }

    pub fn has_heading(&self, text: &str) -> bool {
        self.headings.iter().any(|(_, own)| own == text)
    }

    /// The headings above it, or else the others.
    pub fn headings_on(&self, is_above: bool) -> Vec<&str> {
        let own =
            self.headings.iter().filter(|(side, _)| matches!(side, Side::Above(_)) == is_above);
        own.map(|(_, text)| text.as_str()).collect()
    }

    /// Its text before each figure, and after the last.
    pub fn words_between(&self, writeup: &Writeup, slots: &[Slot]) -> Vec<String> {
        let mut pieces = vec![String::new()];
        for (part, span) in self.spans.iter().enumerate() {
            let mut at = span.start;
            *pieces.last_mut().expect("it starts with one") += if part > 0 { " " } else { "" };
            for slot in &slots[slots_in(slots, span)] {
                let before = writeup.excerpt(at..slot.span.start.max(at));
                *pieces.last_mut().expect("it starts with one") += &before;
                pieces.push(String::new());
                at = slot.end.min(span.end);
            }
            *pieces.last_mut().expect("it starts with one") += &writeup.excerpt(at..span.end);
        }
        pieces.into_iter().map(|piece| piece.replace(['*', '∗'], "")).collect()
    }
}

/// See [`Grid::headings_above`]. `all` are the write-up's headings.
fn headings_above(writeup: &Writeup, all: &[Range<usize>], table: &Table) -> Vec<Range<usize>> {
    const MOST: usize = 12;
    let text = |span: &Range<usize>| writeup.text()[span.clone()].trim();
    let above = &all[..all.partition_point(|it| it.start < table.span.start)];
    let is_lone = |own| all.iter().filter(|other| text(other) == text(own)).count() == 1;
    match above.iter().rev().take(MOST).position(is_lone) {
        Some(back @ 1..) => above[above.len() - 1 - back..above.len() - 1].into(),
        _ => Vec::new(),
    }
}

impl Grid {
    /// Also tells each of its slots where it stands, and what a match with it is worth there.
    pub(super) fn of(
        writeup: &Writeup,
        headings: &[Range<usize>],
        number: usize,
        slots: &mut [Slot],
    ) -> Self {
        let table = &writeup.tables()[number];
        let text = |cell: usize| writeup.excerpt(table.cells[cell].span.clone());
        let cells = headed_cells(writeup, table).into_iter().map(|cell| GridCell {
            row: cell.row,
            column: cell.column,
            headings: cell.headings.iter().map(|it| (it.side, text(it.cell))).collect(),
            slots: cell.spans.iter().flat_map(|span| slots_in(slots, span)).collect(),
            spans: cell.spans,
        });
        let headings_above = headings_above(writeup, headings, table);
        let corner = (!table.cells.is_empty()).then(|| text(0));
        let mut grid =
            Self { cells: cells.collect(), corner, context: Context::default(), headings_above };
        grid.take_row_numbers_as_labels(writeup, table);
        grid.take_settings_as_labels(writeup, slots);
        for cell in &table.cells {
            let own = slots_in(slots, &cell.span);
            // A heading's numbers are part of its name, but for a size, as in `Drug (n = 53)`.
            for slot in &mut slots[own] {
                let before = writeup.text()[cell.span.start.min(slot.span.start)..slot.span.start]
                    .trim_end();
                slot.is_wanted = before
                    .strip_suffix('=')
                    .is_some_and(|it| words(it).pop().is_some_and(|it| it == "n"));
            }
        }
        for (place, cell) in grid.cells.iter().enumerate() {
            for &slot in &cell.slots {
                slots[slot].cell = Some((number, place));
                slots[slot].is_wanted = slots[slot].value.is_finite();
            }
        }
        grid.weigh(slots);
        let has_caption = table.caption.is_some();
        let around = [
            (&table.caption, CAPTION),
            (&table.outer_caption, CAPTION),
            (&table.heading, if has_caption { NEARBY } else { CAPTION }),
            (&table.paragraph, NEARBY),
            (&grid.headings_above.first().cloned(), CAPTION),
        ];
        for (span, weight) in around {
            let Some(span) = span else { continue };
            grid.context.add_text(&writeup.excerpt(span.clone()), weight);
        }
        grid
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> + Clone {
        self.cells.iter().flat_map(|cell| cell.slots.iter().copied())
    }

    /// Where rows share their labels, the numbers that lead them are no mere ranks.
    fn take_row_numbers_as_labels(&mut self, writeup: &Writeup, table: &Table) {
        let mut rows: HashMap<Vec<&str>, HashSet<usize>> = HashMap::new();
        for cell in &self.cells {
            let own = cell.headings.iter().filter(|it| matches!(it.0, Side::Left(_) | Side::Panel));
            rows.entry(own.map(|it| &*it.1).collect()).or_default().insert(cell.row);
        }
        let is_passed_over = |it: &GridCell| it.column > 0 && it.heading(Side::Left(0)).is_none();
        if rows.values().all(|it| it.len() > 1) && self.cells.iter().all(is_passed_over) {
            for cell in &mut self.cells {
                let number = table.cell_at(cell.row, 0).map(|it| writeup.excerpt(it.span.clone()));
                cell.headings.retain(|(side, _)| !matches!(side, Side::Inherited(_)));
                cell.headings
                    .extend(number.filter(|it| !it.is_empty()).map(|it| (Side::Left(0), it)));
            }
        }
    }

    /// Where rows share their labels, a column of numbers such as a batch size tells them apart.
    fn take_settings_as_labels(&mut self, writeup: &Writeup, slots: &[Slot]) {
        for _ in 0..3 {
            let Some(column) = self.cells.iter().map(|cell| cell.column).min() else { return };
            let own: Vec<&GridCell> = self.cells.iter().filter(|it| it.column == column).collect();
            let labels = |cell: &GridCell| -> Vec<String> {
                let own = cell.headings.iter().filter(|it| !matches!(it.0, Side::Inherited(_)));
                own.map(|(_, text)| text.clone()).collect()
            };
            let texts: HashMap<usize, String> =
                own.iter().map(|it| (it.row, writeup.excerpt(it.spans[0].clone()))).collect();
            let distinct = own.iter().map(|cell| labels(cell)).collect::<HashSet<_>>().len();
            let settings = texts.values().collect::<HashSet<_>>().len();
            let is_setting = |cell: &&GridCell| match cell.slots[..] {
                [slot] => slots[slot].figure.half_unit == 0.5 || 2 * settings <= own.len(),
                _ => cell.slots.is_empty(),
            };
            let is_last = own.len() == self.cells.len();
            if is_last || 3 * distinct > 2 * own.len() || !own.iter().all(is_setting) {
                return;
            }
            self.cells.retain(|cell| cell.column != column);
            for cell in &mut self.cells {
                cell.headings.retain(|(side, _)| !matches!(side, Side::Inherited(_)));
                let label = texts.get(&cell.row).map(|text| (Side::Left(column), text.clone()));
                cell.headings.extend(label);
            }
        }
    }

    /// Figures that lie close together or repeat each other are easier to match by chance.
    fn weigh(&self, slots: &mut [Slot]) {
        let mut lines: BTreeMap<(bool, usize, usize), Vec<usize>> = BTreeMap::new();
        for cell in &self.cells {
            for (hole, &slot) in cell.slots.iter().enumerate() {
                lines.entry((true, cell.column, hole)).or_default().push(slot);
                lines.entry((false, cell.row, hole)).or_default().push(slot);
            }
        }
        for line in lines.values() {
            let values: Vec<f64> = line.iter().map(|&slot| slots[slot].value).collect();
            let count = values.len() as f64;
            let mean = values.iter().sum::<f64>() / count;
            let spread = values.iter().map(|value| (value - mean).abs()).sum::<f64>() / count;
            let width = if count > 2.0 && spread > 0.0 { 5.0 * spread } else { f64::INFINITY };
            let counts_up = count > 3.0 && values.windows(2).all(|it| it[1] - it[0] == 1.0);
            let mut seen: HashMap<u64, f64> = HashMap::new();
            for (place, &slot) in line.iter().enumerate() {
                let repeats = seen.entry(values[place].to_bits()).or_default();
                let if_repeated = libm::log2((place as f64 + 0.5) / *repeats);
                let slot = &mut slots[slot];
                slot.bits = slot.bits.min(slot.bits_among(width)).min(if_repeated);
                slot.bits *= f64::from(!counts_up);
                *repeats += 1.0;
            }
        }
    }
}

/// The fewest sides whose headings decide each cell's value, and among those, with the fewest names.
pub fn naming_sides<T: PartialEq>(cells: &[(&GridCell, T)]) -> Option<Vec<Side>> {
    let mut sides: Vec<Side> = Vec::new();
    for (side, _) in cells.iter().flat_map(|(cell, _)| &cell.headings) {
        if !sides.contains(side) {
            sides.push(*side);
        }
    }
    sides.truncate(7);
    let choice = |mask: u32| {
        let chosen: Vec<Side> =
            (0..sides.len()).filter(|at| mask >> at & 1 == 1).map(|at| sides[at]).collect();
        let mut meanings: BTreeMap<Vec<&str>, &T> = BTreeMap::new();
        for (cell, value) in cells {
            let name: Vec<&str> = chosen.iter().filter_map(|&side| cell.heading(side)).collect();
            if name.is_empty() || *meanings.entry(name).or_insert(value) != value {
                return None;
            }
        }
        // `(1)` only numbers a column, and a name in words is kinder to read.
        let texts: BTreeSet<&str> = meanings.keys().flatten().copied().collect();
        let is_wordless =
            texts.iter().any(|it| it.starts_with('(') && !it.contains(char::is_alphabetic));
        let is_inherited = chosen.iter().any(|side| matches!(side, Side::Inherited(_)));
        Some(((meanings.len(), is_wordless, chosen.len(), is_inherited), chosen))
    };
    (1..1 << sides.len()).filter_map(choice).min_by_key(|(rank, _)| *rank).map(|(_, sides)| sides)
}
