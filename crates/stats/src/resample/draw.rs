//! Turns a stream's draws into resamples, in the order in which the author's code did.

use std::ops::Range;

use super::{Discard, Draws, Replay, Rng, SamplingPlan, Stream};

/// The counts held at once when no resample is whole until the last draw is made.
const WINDOW_BYTES: usize = 64 << 20;

/// Gives one resample after another, whatever the order of the draws.
#[derive(Clone)]
pub struct Resampler<'a> {
    plan: &'a SamplingPlan,
    replay: Replay,
    stream: Stream,
    drawn_so_far: usize,
    layout: Layout,
    /// The sizes of the shuffles that come before each resample.
    tie_breaks: Vec<u32>,
}

#[derive(Clone)]
enum Layout {
    OneByOne,
    /// The stream at the place where each stratum's draws have got to.
    ByStratum(Vec<Stream>),
    ByColumn(Window),
}

/// The counts of a run of resamples, found by replaying the draws of all of them.
#[derive(Clone)]
struct Window {
    start: Stream,
    resamples: usize,
    capacity: usize,
    counts: Vec<u8>,
}

impl<'a> Resampler<'a> {
    /// If the draws do not go resample by resample, the plan must not be nested, and the caller
    /// must take exactly `resamples`.
    pub fn new(
        plan: &'a SamplingPlan,
        replay: Replay,
        mut stream: Stream,
        resamples: usize,
    ) -> Self {
        let layout = match replay.draws {
            Draws::ByResample | Draws::SeedEach | Draws::Shuffled | Draws::ShuffledSeedEach => {
                Layout::OneByOne
            }
            Draws::ByStratum => {
                let pass_over = |stratum: Range<u32>| {
                    let start = stream.clone();
                    skip(&mut stream, replay.rng, stratum.len() as u32, resamples);
                    start
                };
                Layout::ByStratum(plan.strata().map(pass_over).collect())
            }
            Draws::ByColumn => {
                let capacity = (WINDOW_BYTES / plan.units()).clamp(1, resamples);
                let start = stream.clone();
                Layout::ByColumn(Window { start, resamples, capacity, counts: Vec::new() })
            }
        };
        let sizes: Vec<u32> = plan.strata().map(|stratum| stratum.len() as u32).collect();
        Self {
            plan,
            replay,
            stream,
            drawn_so_far: 0,
            layout,
            tie_breaks: tie_breaks(replay.draws, &sizes),
        }
    }

    /// Replaces `drawn` with the units of the next resample.
    pub fn draw_next(&mut self, drawn: &mut Vec<u32>) {
        let Self { plan, replay: Replay { rng, seed, draws }, .. } = *self;
        if draws.seeds_each() {
            self.stream = Stream::new(rng, seed + self.drawn_so_far as i128);
        }
        self.tie_breaks.iter().for_each(|&strata| shuffle(&mut self.stream, strata));
        match &mut self.layout {
            Layout::OneByOne if plan.depth() > 1 => {
                drawn.clear();
                plan.strata().for_each(|stratum| self.draw_nested(0, stratum, drawn));
            }
            Layout::OneByOne => {
                drawn.resize(plan.units(), 0);
                for stratum in plan.strata() {
                    draw(&mut self.stream, rng, stratum.clone(), &mut drawn[span(stratum)]);
                }
            }
            Layout::ByStratum(streams) => {
                drawn.resize(plan.units(), 0);
                for (stream, stratum) in streams.iter_mut().zip(plan.strata()) {
                    draw(stream, rng, stratum.clone(), &mut drawn[span(stratum)]);
                }
            }
            Layout::ByColumn(window) => {
                let place = self.drawn_so_far % window.capacity;
                if place == 0 {
                    self.stream = window.advance_to(self.drawn_so_far, plan, rng);
                }
                drawn.clear();
                for (unit, &count) in
                    (0..).zip(&window.counts[place * plan.units()..][..plan.units()])
                {
                    drawn.extend(std::iter::repeat_n(unit, count.into()));
                }
            }
        }
        if draws.is_shuffled() {
            shuffle(&mut self.stream, drawn.len() as u32);
        }
        self.drawn_so_far += 1;
    }

    /// The stream, where the author's code left it.
    pub fn into_stream(self) -> Stream {
        self.stream
    }

    /// Draws all the clusters of one level, and then within each in the order drawn.
    fn draw_nested(&mut self, level: usize, clusters: Range<u32>, drawn: &mut Vec<u32>) {
        let mut select_values = vec![0; clusters.len()];
        draw(&mut self.stream, self.replay.rng, clusters, &mut select_values);
        for cluster in select_values {
            match self.plan.inside(level, cluster) {
                Some(inside) => self.draw_nested(level + 1, inside, drawn),
                None => drawn.push(cluster),
            }
        }
    }
}

impl Window {
    /// Counts the resamples from `first` on. Returns the stream after every resample's draws.
    fn advance_to(&mut self, first: usize, plan: &SamplingPlan, rng: Rng) -> Stream {
        self.counts.clear();
        self.counts.resize(self.capacity * plan.units(), 0);
        let (mut stream, mut column) = (self.start.clone(), vec![0; self.resamples]);
        for stratum in plan.strata() {
            for _ in stratum.clone() {
                draw(&mut stream, rng, stratum.clone(), &mut column);
                for (counts, &unit) in self.counts.chunks_mut(plan.units()).zip(&column[first..]) {
                    counts[unit as usize] = counts[unit as usize].saturating_add(1);
                }
            }
        }
        stream
    }
}

impl Discard {
    /// Moves the stream past these draws.
    pub fn pass_over(&self, replay: Replay, stream: &mut Stream) {
        if !replay.draws.is_one_by_one() {
            return (self.sizes.iter())
                .for_each(|&size| skip(stream, replay.rng, size, self.resamples));
        }
        let tie_breaks = tie_breaks(replay.draws, &self.sizes);
        for _ in 0..self.resamples {
            tie_breaks.iter().for_each(|&strata| shuffle(stream, strata));
            self.sizes.iter().for_each(|&size| skip(stream, replay.rng, size, 1));
            if replay.draws.is_shuffled() {
                shuffle(stream, self.sizes.iter().copied().fold(0, u32::saturating_add));
            }
        }
    }
}

fn draw(stream: &mut Stream, rng: Rng, from: Range<u32>, drawn: &mut [u32]) {
    let size = from.len() as u32;
    if !consults_the_stream(rng, size) {
        return drawn.fill(from.start);
    }
    stream.fill(size, drawn);
    if from.start > 0 {
        drawn.iter_mut().for_each(|index| *index += from.start);
    }
}

/// Passes over one stratum's draws for some resamples.
fn skip(stream: &mut Stream, rng: Rng, size: u32, resamples: usize) {
    if consults_the_stream(rng, size) {
        stream.skip(size, u64::from(size) * resamples as u64);
    }
}

/// R's `boot` makes no draw for a stratum of one row, where `sample` makes one.
fn consults_the_stream(rng: Rng, size: u32) -> bool {
    size > 1 || rng != Rng::RBoot
}

/// The sizes of the shuffles that scikit-learn makes before it draws a stratified resample.
///
/// It takes each stratum's size as `floor(size / n * n)`, which rounding can leave one short. It
/// then gives those rows back, largest remainder first, and shuffles strata whose remainders tie.
fn tie_breaks(draws: Draws, sizes: &[u32]) -> Vec<u32> {
    if !draws.is_shuffled() {
        return Vec::new();
    }
    let total: f64 = sizes.iter().copied().map(f64::from).sum();
    let remainder_if_short = |&size: &u32| {
        let share = f64::from(size) / total * total;
        (share < f64::from(size)).then(|| share - share.floor())
    };
    let mut remainders: Vec<f64> = sizes.iter().filter_map(remainder_if_short).collect();
    remainders.sort_unstable_by(|a, b| b.total_cmp(a));
    remainders.chunk_by(|a, b| a == b).map(|tied| tied.len() as u32).collect()
}

/// Makes the draws of a Fisher–Yates shuffle. The order that they give changes no statistic.
fn shuffle(stream: &mut Stream, items: u32) {
    (2..=items).rev().for_each(|size| stream.fill(size, &mut [0]));
}

fn span(units: Range<u32>) -> Range<usize> {
    units.start as usize..units.end as usize
}

#[cfg(test)]
mod tests {
    use super::super::Order;
    use super::super::plan::tests::classes;
    use super::*;

    fn stratified() -> SamplingPlan {
        SamplingPlan::new(6, Some(&classes(&[2, 1, 1, 3, 2, 1])), &[], Order::Sorted).unwrap()
    }

    fn resampler(plan: &SamplingPlan, rng: Rng, draws: Draws, resamples: usize) -> Resampler<'_> {
        Resampler::new(plan, Replay { rng, seed: 11, draws }, Stream::new(rng, 11), resamples)
    }

    /// How often each row occurs in each of three resamples.
    fn frequencies(resampler: &mut Resampler) -> [Vec<usize>; 3] {
        [(); 3].map(|()| {
            let mut drawn = Vec::new();
            resampler.draw_next(&mut drawn);
            let count = |unit| drawn.iter().filter(|&drawn| drawn == unit).count();
            resampler.plan.unit_of_row().iter().map(count).collect()
        })
    }

    /// R 4.2, boot 1.3-28: `set.seed(11)`, then
    /// `boot(1:6, function(d, i) tabulate(i, 6), 3, strata = c(2, 1, 1, 3, 2, 1))$t`,
    /// and the same with `simple = TRUE`.
    #[test]
    fn boot_is_replayed_however_few_resamples_fit_in_memory() {
        let plan = stratified();
        for capacity in 1..=3 {
            let mut resampler = resampler(&plan, Rng::RBoot, Draws::ByColumn, 3);
            let Layout::ByColumn(window) = &mut resampler.layout else { unreachable!() };
            window.capacity = capacity;
            assert_eq!(
                frequencies(&mut resampler),
                [[1, 2, 1, 1, 1, 0], [2, 1, 2, 1, 0, 0], [1, 1, 2, 1, 1, 0]]
            );
        }
        let simple = frequencies(&mut resampler(&plan, Rng::RBoot, Draws::ByResample, 3));
        assert_eq!(simple, [[1, 1, 2, 1, 1, 0], [0, 2, 1, 1, 2, 0], [2, 0, 2, 1, 0, 1]]);
    }

    #[test]
    fn discarding_leaves_the_stream_where_dealing_would() {
        let plan = stratified();
        let next = |mut stream: Stream| {
            let mut drawn = [0; 4];
            stream.fill(1 << 20, &mut drawn);
            drawn
        };
        for &(name, rng) in Rng::NAMES {
            for draws in [Draws::ByResample, Draws::ByStratum, Draws::ByColumn, Draws::Shuffled] {
                let mut resampler = resampler(&plan, rng, draws, 3);
                frequencies(&mut resampler);
                let mut stream = Stream::new(rng, 11);
                let discard = Discard { resamples: 3, sizes: vec![3, 2, 1] };
                discard.pass_over(resampler.replay, &mut stream);
                assert_eq!(next(stream), next(resampler.into_stream()), "{name}, {draws:?}");
            }
        }
    }
}
