//! Lines that compare two explained figures of each row, such as a gain over a baseline. Unlike a
//! block's, their rows need nothing in common.

use std::collections::BTreeMap;

use libm::log2;

use super::view::{Line, View};
use crate::suggest::data::{Frame, Op, Quantity, Term, Versus};
use crate::suggest::page::{Found, Page};

const CHANCE_BITS: f64 = 3.0;
/// The share of a line that must fit.
const MOSTLY: f64 = 0.7;
const MOST_OPERANDS: usize = 24;

/// Explained figures by their column and their place in its cell.
type Operands = BTreeMap<(usize, usize), Term>;

pub fn explain_arithmetic(page: &mut Page, grid: usize, frames: &[Frame]) {
    for is_turned in [false, true] {
        let mut rows: BTreeMap<usize, Operands> = BTreeMap::new();
        let place = |slot: usize| {
            let cell = &page.grids[grid].cells[page.slots[slot].cell?.1];
            let hole = cell.slots.iter().position(|&it| it == slot)?;
            Some(if is_turned {
                (cell.column, (cell.row, hole))
            } else {
                (cell.row, (cell.column, hole))
            })
        };
        for slot in page.grids[grid].slots() {
            let is_plain = |it: &&Found| {
                it.holds
                    && it.term.quantity.versus.is_none()
                    && it.term.quantity.fact.stat.is_centre()
            };
            if let Some((found, (row, column))) =
                page.found[slot].as_ref().filter(is_plain).zip(place(slot))
            {
                rows.entry(row).or_default().insert(column, found.term);
            }
        }
        let view = View::of(page, grid, is_turned);
        let explain = |line: &Line| {
            let own =
                line.slots.iter().filter_map(|&(_, slot)| Some((slot, rows.get(&place(slot)?.0)?)));
            best(page, frames, line, &own.collect::<Vec<_>>())
        };
        let found: Vec<(usize, Term)> = view.lines.iter().filter_map(explain).flatten().collect();
        found.into_iter().for_each(|(slot, term)| page.found[slot] = Some(Found::new(term, true)));
    }
}

/// The figures that fit the likeliest comparison, if that is beyond chance and has no rival.
fn best(
    page: &Page,
    frames: &[Frame],
    line: &Line,
    rows: &[(usize, &Operands)],
) -> Option<Vec<(usize, Term)>> {
    let (first, operands) = rows.iter().max_by_key(|it| it.1.len())?;
    let columns = || operands.keys().take(MOST_OPERANDS);
    let pairs: Vec<_> =
        columns().flat_map(|a| columns().map(move |b| (a, b))).filter(|it| it.0 != it.1).collect();
    let mut all = Vec::new();
    for ((a, b), op) in pairs.iter().flat_map(|pair| Op::ONE_WAY.map(|op| (pair, op))) {
        for &(scale, share) in page.slots[*first].unit.scales().iter().take(2) {
            let trial = |&(slot, own): &(usize, &Operands)| {
                let (a, b) = own
                    .get(a)
                    .zip(own.get(b))
                    .filter(|(a, b)| (a.frame, a.scale) == (b.frame, b.scale))?;
                let versus = Some(Versus { op, other: b.quantity.fact, is_baseline: false });
                let term = Term { quantity: Quantity { versus, ..a.quantity }, scale, ..*a };
                Some((slot, term, term.value(frames)?))
            };
            let mut trials: Vec<_> = rows.iter().filter_map(trial).collect();
            let count = trials.len() as f64;
            trials.retain(|it| page.slots[it.0].fits(it.2));
            let bits = trials.iter().map(|it| page.slots[it.0].bits).sum::<f64>()
                - 3.0 * (count - trials.len() as f64)
                + log2(line.cues.op(op).max(0.02) * share / pairs.len() as f64);
            all.extend((trials.len() as f64 >= MOSTLY * count.max(1.0)).then_some((bits, trials)));
        }
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ((bits, trials), others) = all.split_first().filter(|it| it.0.0 >= CHANCE_BITS)?;
    let rivals =
        others.iter().take_while(|it| it.0 > bits - super::block::MARGIN).flat_map(|it| &it.1);
    let is_sure = |own: &&(usize, Term, f64)| {
        rivals.clone().all(|it| it.0 != own.0 || (it.2 - own.2).abs() <= 1e-7 * own.2.abs())
    };
    Some(trials.iter().filter(is_sure).map(|it| (it.0, it.1)).collect())
}
