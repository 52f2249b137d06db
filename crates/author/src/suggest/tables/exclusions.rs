//! Finds the one row that an author left out: one group's means fit, and its neighbour's would fit
//! without that row.

use std::collections::BTreeMap;

use libm::log2;

use crate::suggest::data::{Derived, Fact, Frame, Level, Stat, Term, comparison};
use crate::suggest::page::{Page, Slot};
use retally_base::value::Scalar;

/// A few means that some exclusion would mend are more likely slips.
const FEWEST_MEANS: usize = 4;
const CHANCE_BITS: f64 = 8.0;
const GROUP_ROWS: std::ops::RangeInclusive<usize> = 8..=2000;
const MOST_GROUPS: usize = 8;

/// The frame that a table was partly found in, and the same without that row.
pub fn exclusion(page: &Page, grid: usize, frames: &[Frame]) -> Option<(usize, Derived)> {
    // By frame and row: the bits of each measure whose mean its exclusion mends.
    let mut mended: BTreeMap<(usize, u32), BTreeMap<u16, f64>> = BTreeMap::new();
    let place = |slot: usize| {
        page.slots[slot].cell.map(|it| &page.grids[grid].cells[it.1]).map(|it| (it.row, it.column))
    };
    let all = Vec::from_iter(page.grids[grid].slots());
    let means =
        all.iter().filter_map(|&slot| Some((place(slot)?, page.found[slot].as_ref()?.term)));
    let means = Vec::from_iter(
        means.filter(|it| it.1.quantity.fact.stat == Stat::Mean && it.1.quantity.versus.is_none()),
    );
    for &slot in all.iter().filter(|&&it| page.is_open(it) && !page.slots[it].is_bound()).take(200)
    {
        let (row, column) = place(slot)?;
        let beside = means.iter().filter(|it| it.0.0 == row || it.0.1 == column).take(12);
        for term in beside.flat_map(|it| neighbours(it.1, &frames[it.1.frame])) {
            let (rows, bits) = mending(&page.slots[slot], &term, &frames[term.frame]);
            rows.into_iter().for_each(|row| {
                _ = mended
                    .entry((term.frame, row))
                    .or_default()
                    .insert(term.quantity.fact.measure, bits)
            });
        }
    }
    mended.retain(|_, figures| figures.len() >= FEWEST_MEANS);
    let evidence = |((frame, row), figures): ((usize, u32), BTreeMap<u16, f64>)| {
        (figures.values().sum::<f64>() - log2(frames[frame].loaded.table.rows as f64), frame, row)
    };
    let mut all = Vec::from_iter(mended.into_iter().map(evidence));
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (&(bits, frame, row), others) = all.split_first()?;
    let is_rivalled = others.iter().any(|it| it.1 == frame && it.0 > bits - super::block::MARGIN);
    (bits >= CHANCE_BITS && !is_rivalled)
        .then(|| Some((frame, without(&frames[frame], row as usize)?)))?
}

/// The same mean of each group that differs in one level.
fn neighbours(term: Term, frame: &Frame) -> Vec<Term> {
    let (fact, mut all) = (term.quantity.fact, Vec::new());
    for own in fact.scope.levels().iter().filter(|it| frame.dim(it.dim).levels.len() <= MOST_GROUPS)
    {
        let codes = (0..frame.dim(own.dim).levels.len() as u16).filter(|&code| code != own.code);
        let scopes = codes.filter_map(|code| fact.scope.with(Level { code, ..*own }));
        all.extend(scopes.map(|scope| Term { quantity: Fact { scope, ..fact }.into(), ..term }));
    }
    all
}

/// The rows without one of which a mean would print as a figure, and how rare such rows are, in bits.
fn mending(slot: &Slot, term: &Term, frame: &Frame) -> (Vec<u32>, f64) {
    let (measure, rows) =
        (frame.measure(term.quantity.fact.measure), frame.rows(&term.quantity.fact.scope));
    let cells = rows
        .iter()
        .take(GROUP_ROWS.end() + 1)
        .map(|&row| (row, frame.cell(measure, row) * term.scale));
    let cells = Vec::from_iter(cells.filter(|it| it.1.is_finite()));
    let (count, sum) = (cells.len() as f64, cells.iter().map(|it| it.1).sum::<f64>());
    let mends = |it: &&(u32, f64)| slot.fits((sum - it.1) / (count - 1.0));
    let is_off = GROUP_ROWS.contains(&cells.len()) && !slot.fits(sum / count);
    let own = Vec::from_iter(cells.iter().filter(|it| is_off && mends(it)).map(|it| it.0));
    let bits = log2(count / own.len() as f64);
    (own, bits)
}

/// The row is named by its number. An identifier could be a person's, and contracts are shared.
fn without(frame: &Frame, row: usize) -> Option<Derived> {
    let numbers = frame.loaded.table.columns.get("_row")?.as_ref().ok()?;
    ((0..numbers.len()).filter(|&it| numbers.get(it) == numbers.get(row)).count() == 1)
        .then_some(())?;
    let is_other = comparison("_row", "!=", &Scalar::of(&numbers.get(row))?);
    Some(Derived::new(
        "kept",
        format!("select * from {} where {is_other}", frame.loaded.source.relation),
    ))
}
