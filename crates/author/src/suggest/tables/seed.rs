//! Finds lines whose figures are the same formula's, for different keys.

use foldhash::HashMap;

use super::series::{Key, Series, Shape};
use super::view::Search;
use crate::suggest::data::{Fact, Scope};

/// So many lines are tried, each by so many of its figures.
const LINES: usize = 14;
const FIGURES: usize = 6;
/// A line gives up to so many seeds, of more than this score.
const SEEDS: usize = 2;
const LEAST_SCORE: f64 = -12.0;
/// The facts that print as one figure are split between row and line in at most so many ways.
const MOST_SPLITS: f64 = 2500.0;

pub struct Seed {
    pub line: usize,
    pub shape: Shape,
    pub series: Series,
    pub score: f64,
}

#[derive(Default)]
struct Votes {
    /// The best key of each figure.
    bits: [f32; FIGURES],
    voters: u8,
}

impl Search<'_> {
    pub fn seeds(&self) -> Vec<Seed> {
        let worth = |line: &usize| -> f64 {
            let telling = self.view.lines[*line].telling.iter().take(FIGURES);
            telling.map(|(_, slot)| self.page.slots[*slot].bits).sum()
        };
        let mut lines: Vec<usize> = (0..self.view.lines.len())
            .filter(|&it| self.view.lines[it].telling.len() > 1)
            .collect();
        lines.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let mut seeds: Vec<Seed> =
            lines.into_iter().take(LINES).flat_map(|it| self.seeds_in(it)).collect();
        seeds.sort_by(|a, b| b.score.total_cmp(&a.score));
        // Other frames, and the table turned, get their chance too.
        seeds.truncate(6);
        seeds
    }

    /// The facts that print as a figure. If they can be split in more ways than there is room
    /// for, those of the most conditions are left out.
    fn plainest_matches(&self, slot: usize, scale: f64, room: usize) -> Vec<Fact> {
        let depth = |fact: &Fact| fact.scope.levels().len();
        let (mut facts, mut splits) =
            (Vec::from_iter(self.matches(slot, scale)), [0; Scope::MOST_LEVELS + 1]);
        facts.iter().for_each(|fact| splits[depth(fact)] += 2 << depth(fact));
        let deepest =
            (0..splits.len()).take_while(|&it| splits[..=it].iter().sum::<usize>() <= room).last();
        facts.retain(|fact| Some(depth(fact)) <= deepest);
        facts
    }

    fn seeds_in(&self, line: usize) -> Vec<Seed> {
        let telling = &self.view.lines[line].telling;
        // From all along the line, since a panel may be another frame's.
        let step = (telling.len() / (2 * FIGURES)).max(1);
        let figures: Vec<_> = telling.iter().step_by(step).take(FIGURES).collect();
        let mut votes: HashMap<(Shape, Series), Votes> = HashMap::default();
        for &(scale, share) in self.page.slots[telling[0].1].unit.scales() {
            let room = (MOST_SPLITS * share.sqrt()) as usize;
            let matches = |(_, slot): &&(usize, usize)| self.plainest_matches(*slot, scale, room);
            let matches: Vec<_> = figures.iter().map(matches).collect();
            if matches.iter().filter(|found| !found.is_empty()).count()
                < figures.len().div_ceil(2).max(2)
            {
                continue;
            }
            for (voter, (&&(row, slot), found)) in figures.iter().zip(matches).enumerate() {
                let mut weights: HashMap<Key, Option<f64>> = HashMap::default();
                for fact in found {
                    for shape in shapes(fact.scope.dims()) {
                        let Some((key, formula)) = shape.split(fact) else { continue };
                        let weight =
                            *weights.entry(key).or_insert_with(|| self.key_weight(row, &key));
                        let bits = weight.map(|it| (self.page.slots[slot].bits + it + 2.0) as f32);
                        let Some(bits) = bits.filter(|&bits| bits > 0.0) else { continue };
                        let own =
                            votes.entry((shape, Series::new(formula, None, scale))).or_default();
                        own.bits[voter] = own.bits[voter].max(bits);
                        own.voters |= 1 << voter;
                    }
                }
            }
        }
        let frame = self.known.habits.frame(self.frames, self.id);
        let bound = |(reading, votes): ((Shape, Series), Votes)| {
            let voters = Some(votes.voters.count_ones()).filter(|&voters| voters > 1)?;
            let misses = f64::from(figures.len() as u32 - voters);
            Some((f64::from(votes.bits.iter().sum::<f32>()) - misses + frame, reading))
        };
        let mut bounds: Vec<_> = votes.into_iter().filter_map(bound).collect();
        bounds.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let mut seeds: Vec<Seed> = Vec::new();
        // A series' weight is slow to find, and can only lower its score.
        for (bound, (shape, series)) in bounds {
            let least = seeds.get(SEEDS - 1).map_or(LEAST_SCORE, |it| it.score);
            if bound <= least {
                break;
            }
            let weight = self.series_weight((line, shape), &series, (&self.known.habits, &[]));
            let score = weight.map(|it| bound + it).filter(|&it| it > least);
            seeds.extend(score.map(|score| Seed { line, shape, series, score }));
            seeds.sort_by(|a, b| b.score.total_cmp(&a.score));
            seeds.truncate(SEEDS);
        }
        seeds
    }
}

/// Each way to give the rows some of these dimensions, and perhaps the measure.
fn shapes(dims: u64) -> impl Iterator<Item = Shape> {
    let subsets =
        std::iter::successors(Some(dims), move |&own| own.checked_sub(1).map(|it| it & dims));
    let both =
        subsets.flat_map(|dims| [false, true].map(|has_measure| Shape { dims, has_measure }));
    both.filter(|shape| shape.dims != 0 || shape.has_measure)
}
