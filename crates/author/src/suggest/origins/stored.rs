//! A saved column of results, and how far rounding may have moved them.

use std::collections::BTreeSet;

use super::{MILLISECONDS, SCALES};
use crate::suggest::data::{Fact, Frame, MOST_DECIMALS, Term, decimals, rounding_error};
use crate::suggest::words::{has_word, is_among, words};

/// Fewer short values than this may be so by chance.
const FEWEST_ROUNDED: usize = 4;
/// So many of a frame's columns are traced, to tell whether it is a summary.
const MOST_PROBED: usize = 24;
/// A value that more facts than this round to says nothing.
const MOST_MATCHES: usize = 2000;
/// The rows behind a summary are at least so many times as many as its values.
pub const LONGER: usize = 4;
/// Words that say how a column summarises, and not what.
const STATISTICS: &str = "mean avg average median std error err margin low high lower upper beta coef estimate \
    value pval stat pct percent share rate ratio diff delta drop gap gain total overall score";

pub struct Rounded<'a> {
    pub frames: &'a [Frame],
    pub id: usize,
    pub measure: u16,
    /// The most that rounding moved a value.
    pub half: f64,
    /// Its distinct values but for 0, from its first rows.
    pub values: Vec<f64>,
}

impl<'a> Rounded<'a> {
    /// The column from which a fact is copied, if that was rounded.
    pub fn of(frames: &'a [Frame], id: usize, fact: &Fact) -> Option<Self> {
        let frame = &frames[id];
        let is_copied = !frame.is_recomputed(fact) && !frame.loaded.is_model();
        let column = is_copied.then(|| Self::column(frames, id, fact.measure)).flatten()?;
        // Whoever saves some results with all their digits does not round the others.
        let is_exact = || {
            let mut firsts = frame.measures.iter().flat_map(|it| it.values.iter().take(4));
            firsts.any(|it| decimals(it) > 2 * MOST_DECIMALS)
        };
        let has_fractions = column.values.iter().any(|it| it.fract() != 0.0);
        (has_fractions && (column.values.len() >= FEWEST_ROUNDED || !is_exact())).then_some(column)
    }

    fn column(frames: &'a [Frame], id: usize, measure: u16) -> Option<Self> {
        let values = frames[id].measure(measure).values.iter().filter(|it| it.is_normal());
        let step = frames[id].loaded.table.rows.div_ceil(1000);
        let distinct: BTreeSet<u64> = values.step_by(step.max(1)).map(|it| it.to_bits()).collect();
        let values: Vec<f64> = distinct.into_iter().map(f64::from_bits).collect();

        Some(Self { frames, id, measure, half: rounding_error(&values)?, values })
    }

    /// Whether some rows could give it: they are many more, and its name asks for nothing else. One
    /// file may hold both a score with its items, and a latency with none.
    pub fn may_be_of(&self, rows: &Frame) -> bool {
        let mut named = words(&self.frames[self.id].measure(self.measure).name);
        named.retain(|it| {
            it.len() > 2 && it.starts_with(char::is_alphabetic) && !is_among(it, STATISTICS)
        });
        let is_longer =
            rows.loaded.is_model() || rows.loaded.table.rows >= LONGER * self.values.len().max(2);
        is_longer
            && (named.is_empty()
                || rows.loaded.is_model()
                || named.iter().any(|it| rows.lexicon.has_word(it)))
    }

    /// The facts of other frames that round to a value, each on the scale on which it does.
    pub fn matches(&self, stored: f64) -> impl Iterator<Item = (Term, f64)> {
        let others = self.frames.iter().enumerate().filter(|it| it.0 != self.id);
        let is_time =
            has_word(&self.frames[self.id].measure(self.measure).name, "ms millis milliseconds");
        let scales = SCALES.into_iter().filter(move |&it| is_time || it != MILLISECONDS);
        others.flat_map(move |it| scales.clone().map(move |scale| (it, scale))).flat_map(
            move |((frame, own), scale)| {
                let [low, high] = [stored - self.half, stored + self.half].map(|it| it / scale);
                let entries =
                    Some(own.index.between(low, high)).filter(|it| it.len() <= MOST_MATCHES);
                entries.into_iter().flatten().map(move |entry| {
                    (
                        Term { frame, quantity: own.index.fact(entry).into(), scale },
                        entry.value * scale,
                    )
                })
            },
        )
    }
}

/// Columns of few decimals or none, from all along a frame.
pub fn probed_columns(frames: &[Frame], id: usize) -> Vec<Rounded<'_>> {
    let measures = 1..frames[id].measures.len() as u16;
    let all: Vec<Rounded> = measures.filter_map(|it| Rounded::column(frames, id, it)).collect();
    let step = all.len().div_ceil(MOST_PROBED);
    all.into_iter().step_by(step.max(1)).collect()
}
