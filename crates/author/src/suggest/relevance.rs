//! Which of many frames are worth searching for some figures.

use libm::{exp, log2};
use rayon::prelude::*;

use super::Knowledge;
use super::data::Frame;
use super::page::{Page, Slot};

/// The chance of a match is judged from a stretch that reaches so many last digits to either side.
const REACH: f64 = 20.0;

/// The `most` frames that hold most of these figures beyond chance. Ties keep their order.
pub fn likeliest<'a>(
    slots: impl Iterator<Item = &'a Slot>,
    (frames, among): (&[Frame], &[usize]),
    (most, probes): (usize, usize),
) -> Vec<usize> {
    if among.len() <= most {
        return among.to_vec();
    }
    let mut open: Vec<&Slot> = slots.filter(|it| !it.is_bound()).collect();
    open.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    // From all along the better half, since the longest figures may all be of one column.
    let step = (open.len() / (2 * probes)).max(1);
    let open: Vec<&Slot> = open.into_iter().step_by(step).take(probes).collect();
    let weigh = |&id: &usize| (id, open.iter().map(|it| surprise(it, &frames[id])).sum::<f64>());
    let mut ranked: Vec<(usize, f64)> = among.par_iter().map(weigh).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(most);
    among.iter().copied().filter(|id| ranked.iter().any(|it| it.0 == *id)).collect()
}

/// The evidence, in bits, that one figure gives for a frame.
pub fn surprise(slot: &Slot, frame: &Frame) -> f64 {
    let odds = |&(scale, share): &(f64, f64)| {
        let (low, high) = slot.range(scale);
        let own = Some(frame.index.between(low, high).len()).filter(|&count| count > 0)?;
        let reach = REACH * (high - low);
        let around = frame.index.between(low - reach, high + reach).len() - own;
        Some(share.max(0.03) / (1.0 - exp(-(around as f64 + 1.0) / (2.0 * REACH))))
    };
    log2(0.6 + 0.4 * slot.unit.scales().iter().filter_map(odds).sum::<f64>())
}

/// The frames whose files lie nearest to a page, and some of the others that are in use.
pub fn nearest(page: &Page, frames: &[Frame], known: &Knowledge, most: usize) -> Vec<usize> {
    let shared = |frame: &Frame| {
        let (path, _) = frame.loaded.files().unwrap_or_default();
        path.split('/').zip(page.writeup.path.split('/')).take_while(|(a, b)| a == b).count()
    };
    let mut all: Vec<usize> = (0..frames.len()).collect();
    all.sort_by_cached_key(|&id| std::cmp::Reverse((shared(&frames[id]), known.habits.uses(id))));
    with_used(all.iter().copied().take(most).collect(), &all, known)
}

/// The chosen frames, and up to half as many more of the others that are in use.
pub fn with_used(mut chosen: Vec<usize>, all: &[usize], known: &Knowledge) -> Vec<usize> {
    let used = all.iter().filter(|&id| known.habits.uses(*id) && !chosen.contains(id));
    let used: Vec<usize> = used.copied().take(chosen.len() / 2).collect();
    chosen.extend(used);
    chosen
}
