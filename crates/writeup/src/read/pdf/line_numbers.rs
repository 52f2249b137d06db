//! Removes the line numbers that a manuscript has in its margins.
//!
//! They are whole numbers that stand alone, one under another, counting up evenly, in a strip of
//! the page that other text keeps out of. A table's first column may count up too, but it has a
//! heading over it or figures beside it.

use super::page::{Direction, Glyph};
use super::phrases::{Phrase, phrases};

/// The most strips on a page that are looked at.
const MOST_STRIPS: usize = 16;

/// Remembers how the pages so far were numbered, since the last page may have too few lines to tell.
#[derive(Default)]
pub struct LineNumbers {
    last: Option<u32>,
}

struct Counter<'p> {
    value: u32,
    phrase: &'p Phrase,
}

impl LineNumbers {
    pub fn remove_from(&mut self, glyphs: &mut Vec<Glyph>) {
        let mut phrases = phrases(glyphs, |gap| gap.width > 0.6 * gap.smaller_size);
        phrases.retain(|phrase| phrase.direction == Direction::Right);
        let (mut counters, mut others) = (Vec::new(), Vec::new());
        for phrase in &phrases {
            match whole_number(&glyphs[phrase.glyphs.clone()]) {
                Some(value) => counters.push(Counter { value, phrase }),
                None => others.push(phrase),
            }
        }
        counters.sort_by(|a, b| a.phrase.left.total_cmp(&b.phrase.left));
        let mut strips: Vec<&mut [Counter]> = counters
            .chunk_by_mut(|a, b| b.phrase.left < a.phrase.right + 0.1 * a.phrase.size)
            .collect();
        strips.sort_by_key(|strip| std::cmp::Reverse(strip.len()));
        let mut runs: Vec<&[Counter]> = Vec::new();
        for strip in strips.into_iter().take(MOST_STRIPS) {
            strip.sort_by(|a, b| b.phrase.baseline.total_cmp(&a.phrase.baseline));
            let follows = |a: &Counter, b: &Counter| {
                [1, 2, 5, 10].contains(&b.value.wrapping_sub(a.value))
                    && (a.phrase.size - b.phrase.size).abs() < 0.1
            };
            runs.extend(strip.chunk_by(follows).filter(|run| self.counts_lines(run)));
        }
        runs.truncate(MOST_STRIPS);
        let is_counter = |phrase: &Phrase| {
            runs.iter().any(|run| {
                run[0].phrase.overlaps(phrase) || run[run.len() - 1].phrase.overlaps(phrase)
            })
        };
        let is_figure = |phrase: &&Phrase| phrase.is_figure(glyphs) && !is_counter(phrase);
        let mut figures: Vec<f32> =
            phrases.iter().filter(is_figure).map(|it| it.baseline).collect();
        figures.sort_by(f32::total_cmp);
        runs.retain(|run| is_in_margin(run, &others) && !is_beside_figures(run, &figures));
        self.last = runs.iter().map(|run| run[run.len() - 1].value).max().or(self.last);
        let mut is_kept = vec![true; glyphs.len()];
        for counter in runs.into_iter().flatten() {
            is_kept[counter.phrase.glyphs.clone()].fill(false);
        }
        let mut is_kept = is_kept.into_iter();
        glyphs.retain(|_| is_kept.next().unwrap_or(true));
    }

    fn counts_lines(&self, run: &[Counter]) -> bool {
        let goes_on = |last: u32| [1, 5].contains(&run[0].value.wrapping_sub(last));
        let step = |pair: &[Counter]| pair[1].value - pair[0].value;
        let is_even = run.windows(2).all(|pair| step(pair) == step(run));
        is_even && (run.len() >= 3 || self.last.is_some_and(goes_on))
    }
}

fn whole_number(glyphs: &[Glyph]) -> Option<u32> {
    let digits = Some(glyphs).filter(|glyphs| glyphs.len() <= 5)?;
    digits.iter().try_fold(0, |value, glyph| Some(value * 10 + glyph.c.to_digit(10)?))
}

/// Whether the run has text beside it, and hardly any in its own strip of the page.
fn is_in_margin(run: &[Counter], others: &[&Phrase]) -> bool {
    let (first, widest) = (run[0].phrase, run[run.len() - 1].phrase);
    let crossing = || others.iter().filter(|other| other.overlaps(widest));
    let is_heading = |other: &&&Phrase| {
        (0.0..3.0 * first.size).contains(&(other.baseline - first.baseline))
            && other.right - other.left < 8.0 * other.size
    };
    let is_text_beside = |other: &&Phrase| {
        other.right - other.left > 8.0 * other.size
            && (widest.baseline - other.size..first.baseline + other.size).contains(&other.baseline)
    };
    // A title or a wide caption may cross the numbers that stand between two columns.
    crossing().count() <= run.len() / 4
        && !crossing().any(|other| is_heading(&other))
        && others.iter().any(is_text_beside)
}

/// Whether most of the run shares its baselines with other figures, as in a table. `figures` are
/// their baselines, sorted.
fn is_beside_figures(run: &[Counter], figures: &[f32]) -> bool {
    let has_figure = |counter: &&Counter| {
        let next = figures.partition_point(|y| *y < counter.phrase.baseline - 0.1);
        figures.get(next).is_some_and(|y| *y < counter.phrase.baseline + 0.1)
    };
    4 * run.iter().filter(has_figure).count() > 3 * run.len()
}
