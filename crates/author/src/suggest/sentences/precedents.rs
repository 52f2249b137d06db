//! What has been explained already, which a sentence is likely to repeat or to compare.

use std::collections::HashMap;

use libm::exp2;

use crate::suggest::data::{Frame, Term};
use crate::suggest::page::Page;
use crate::suggest::words::{Aliases, Context, Lexicon};

/// In bytes: the length of a short section, and how far off another write-up counts as.
const SECTION: f64 = 1500.0;
const ELSEWHERE: f64 = 200_000.0;

#[derive(Default)]
pub struct Precedents {
    pub all: Vec<Precedent>,
    headings: Lexicon,
}

pub struct Precedent {
    pub term: Term,
    /// Before its scale is applied.
    pub value: f64,
    headings: Vec<usize>,
    /// The page and the place of each figure that states it.
    places: Vec<(usize, usize)>,
    /// How many of those are in sentences.
    quoted: usize,
}

impl Precedents {
    pub fn of(pages: &[Page], frames: &[Frame]) -> Self {
        let (mut precedents, mut ids, mut places) =
            (Self::default(), HashMap::new(), HashMap::new());
        for (number, page) in pages.iter().enumerate() {
            for (slot, found) in page.slots.iter().zip(&page.found) {
                let Some(term) = found.as_ref().map(|found| found.term) else { continue };
                let Some(value) = term.quantity.value(&frames[term.frame]) else { continue };
                let place = *places.entry((term.frame, term.quantity)).or_insert_with(|| {
                    let (headings, places) = Default::default();
                    precedents.all.push(Precedent { term, value, headings, places, quoted: 0 });
                    precedents.all.len() - 1
                });
                precedents.all[place].places.push((number, slot.span.start));
                precedents.all[place].quoted += usize::from(slot.cell.is_none());
                let cell = slot.cell.map(|(grid, cell)| &page.grids[grid].cells[cell]);
                for (_, heading) in cell.iter().flat_map(|cell| &cell.headings) {
                    let id =
                        *ids.entry(heading).or_insert_with(|| precedents.headings.add(heading));
                    let own = &mut precedents.all[place].headings;
                    own.extend((!own.contains(&id)).then_some(id));
                }
            }
        }
        precedents
    }

    /// For each, the probability that it is the one that the words at a place mean, if any is.
    pub fn shares(&self, context: &Context, (page, place): (usize, usize)) -> Vec<f64> {
        let mentions = self.headings.mentions(context, &Aliases::default());
        let weight = |it: &Precedent| {
            let bits =
                it.headings.iter().filter_map(|id| mentions.get(id)).map(|bits| bits.min(5.0));
            let own = it.places.iter().filter(|it| it.0 == page);
            let distance = own.map(|it| it.1.abs_diff(place) as f64).fold(ELSEWHERE, f64::min);
            // Text mostly speaks of the table beside it, and comes back to a few figures.
            let nearness = 0.3 + 8.0 * SECTION / (SECTION + distance);
            exp2(bits.sum::<f64>().min(12.0)) * nearness * (1.0 + 2.0 * it.quoted.min(4) as f64)
        };
        let weights: Vec<f64> = self.all.iter().map(weight).collect();
        // A handful of precedents must not be likely merely because they are few.
        let (total, count) = (weights.iter().sum::<f64>() + 6.0, weights.len() as f64 + 6.0);
        weights.into_iter().map(|weight| 0.8 * weight / total + 0.2 / count).collect()
    }
}
