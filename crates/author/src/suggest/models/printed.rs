//! Whether the write-ups print any of a fit's results, wherever that may be.

use crate::suggest::data::number_in;
use crate::suggest::page::{Page, Slot};
use retally_base::table::Table;

/// The least evidence in an estimate and the figures beside it. The search weighs it again.
const ROW_BITS: f64 = 7.0;
const LEAD_BITS: f64 = 4.0;
/// So many figures after an estimate may be its error, its interval and its test.
const REACH: usize = 6;

/// The figures of all pages, by value.
pub struct Printed<'a> {
    figures: Vec<(&'a Page, usize)>,
    /// Whether some sentence reports an F test.
    pub has_f: bool,
}

impl<'a> Printed<'a> {
    pub fn of(pages: impl Iterator<Item = &'a Page>) -> Self {
        let slots = pages.flat_map(|page| (0..page.slots.len()).map(move |slot| (page, slot)));
        let is_exact = |(page, slot): &(&Page, usize)| {
            page.slots[*slot].is_wanted && !page.slots[*slot].is_bound()
        };
        let mut figures: Vec<_> = slots.filter(is_exact).collect();
        figures.sort_by(|a, b| a.0.slots[a.1].value.total_cmp(&b.0.slots[b.1].value));
        let follows_f = |(page, slot): &(&Page, usize)| {
            let before = &page.writeup.text()[..page.slots[*slot].span.start];
            before.trim_end_matches(['(', '*', ' ']).ends_with('F')
        };
        Self { has_f: figures.iter().any(follows_f), figures }
    }

    /// Each figure that prints as a value, with the figures around it.
    fn like(&self, value: f64) -> impl Iterator<Item = (&'a Slot, Vec<&'a Slot>)> {
        let printed = |(page, slot): &(&Page, usize)| page.slots[*slot].value;
        let from = &self.figures[self.figures.partition_point(|it| printed(it) < value - 0.5)..];
        let near = from.iter().take_while(move |it| printed(it) <= value + 0.5);
        near.filter(move |(page, slot)| page.slots[*slot].fits(value)).map(|&(page, slot)| {
            let cell =
                page.slots[slot].cell.map(|(grid, cell)| &page.grids[grid].cells[cell].slots);
            let beside = slot.saturating_sub(1)..page.slots.len().min(slot + REACH);
            let around = beside.chain(cell.into_iter().flatten().copied()).filter(|&it| it != slot);
            (&page.slots[slot], around.map(|it| &page.slots[it]).collect())
        })
    }

    /// Whether some estimate is printed beside about its error, so that other errors are worth a try.
    pub fn has_estimates(&self, results: &Table, has_ratios: bool) -> bool {
        rows(results, has_ratios).any(|(_, lead, others)| {
            let is_alike =
                |slot: &&Slot| others.iter().any(|it| (0.6..1.7).contains(&(slot.value / it)));
            self.like(lead)
                .any(|(slot, around)| slot.bits >= LEAD_BITS && around.iter().any(is_alike))
        })
    }

    /// The bits of each row whose estimate is printed beside another of its results.
    pub fn evidence(&self, results: &Table, has_ratios: bool) -> f64 {
        let mut best = vec![0.0; results.rows];
        for (row, lead, others) in rows(results, has_ratios) {
            for (slot, around) in self.like(lead) {
                let bits = |&value: &f64| {
                    around
                        .iter()
                        .filter(|it| it.fits(value))
                        .map(|it| it.bits - 1.0)
                        .fold(0.0, f64::max)
                };
                let beside: f64 = others.iter().map(bits).sum();
                if beside > 1.0 && slot.bits + beside >= ROW_BITS {
                    best[row] = f64::max(best[row], slot.bits + beside);
                }
            }
        }
        best.into_iter().sum()
    }
}

/// Each row with its estimate or its F, and its other results. If it has ratios, it comes twice.
fn rows(results: &Table, has_ratios: bool) -> impl Iterator<Item = (usize, f64, Vec<f64>)> {
    let scales = [|it| it, libm::exp].into_iter().take(1 + usize::from(has_ratios));
    scales.flat_map(move |scale: fn(f64) -> f64| {
        (0..results.rows).filter_map(move |row| {
            let scaled = |name| number_in(results, name, row).map(scale);
            let tests =
                ["se", "statistic", "p", "df_residual"].map(|it| number_in(results, it, row));
            let others = tests.into_iter().chain(["low", "high"].map(scaled)).flatten().collect();
            Some((row, scaled("estimate").or(number_in(results, "f", row))?, others))
        })
    })
}
