//! How likely each meaning of a figure is before its digits are seen.
//!
//! All weights are in bits: the base-2 logarithm of a probability. Each choice is normalised over
//! all that could have been chosen, so a wider search makes each candidate less likely.

mod conflicts;

use std::collections::{BTreeMap, BTreeSet};

use libm::{exp2, log2};

use super::cues::Cues;
use super::data::{Dimension, Fact, Frame, Level, MeasureKind, ROWS, Scope, Stat, Term, is_repeat};
use super::page::{Slot, Unit};
use super::words::{Aliases, Context};

/// The most that the odds of all columns that are not named add up to.
const UNNAMED_ODDS: f64 = 1.0;
/// The least probability that no other value is meant.
const UNRIVALLED: f64 = 0.85;

/// What has explained figures so far. Authors repeat themselves.
#[derive(Clone, Default)]
pub struct Habits {
    frames: BTreeSet<usize>,
    measures: BTreeSet<(usize, u16)>,
    levels: BTreeSet<(usize, Level)>,
    stats: BTreeSet<Stat>,
    scales: BTreeSet<(usize, u16, u64)>,
}

/// How likely a figure is to fix one dimension. The logarithms are taken once, since every
/// candidate needs them.
struct Fixing {
    /// The code and the weight of each level that is mentioned, in order.
    mentioned: Vec<(u16, f64)>,
    /// The strongest of those mentions.
    strongest: f64,
    /// The weight of a level that is not mentioned.
    unmentioned: f64,
    /// The logarithms of the odds that it is fixed, and of 1 more than those.
    odds: f64,
    openness: f64,
}

impl Fixing {
    /// `total` is the sum of all levels' odds.
    fn new(
        mentions: impl Iterator<Item = (u16, f64)> + Clone,
        total: f64,
        levels: usize,
        odds: f64,
    ) -> Self {
        let weight = |bits: f64| log2(0.95 * exp2(bits) / total + 0.05 / levels as f64);
        Self {
            strongest: mentions.clone().map(|it| it.1).fold(0.0, f64::max),
            mentioned: mentions.map(|(code, bits)| (code, weight(bits))).collect(),
            unmentioned: weight(0.0),
            odds: log2(odds),
            openness: log2(1.0 + odds),
        }
    }
}

/// The weights of one frame's names, given the words around a figure.
pub struct Prior<'a> {
    frame: &'a Frame,
    id: usize,
    mentions: BTreeMap<usize, f64>,
    measure_total: f64,
    dims: Vec<Fixing>,
    /// The cost of leaving every dimension open.
    openness: f64,
    pub cues: &'a Cues,
}

impl Habits {
    pub fn add(&mut self, term: &Term) {
        let fact = term.quantity.fact;
        self.add_parts(term.frame, &fact.scope, Some(fact.measure), fact.stat);
        self.scales.insert((term.frame, fact.measure, term.scale.to_bits()));
    }

    pub fn add_parts(&mut self, frame: usize, scope: &Scope, measure: Option<u16>, stat: Stat) {
        self.frames.insert(frame);
        self.measures.extend(measure.map(|measure| (frame, measure)));
        self.levels.extend(scope.levels().iter().map(|&level| (frame, level)));
        self.stats.insert(stat);
    }

    pub fn uses(&self, frame: usize) -> bool {
        self.frames.contains(&frame)
    }

    pub fn uses_measure(&self, frame: usize, measure: u16) -> bool {
        self.measures.contains(&(frame, measure))
    }

    pub fn uses_level(&self, frame: usize, level: Level) -> bool {
        self.levels.contains(&(frame, level))
    }

    /// The weight of a frame among all.
    pub fn frame(&self, frames: &[Frame], id: usize) -> f64 {
        let share = mixed(1.0 / frames.len() as f64, self.uses(id), self.frames.len());
        log2(share) - frames[id].loaded.cost.min(if self.uses(id) { 0.0 } else { f64::MAX })
    }

    fn measures_of(&self, frame: usize) -> impl Iterator<Item = u16> {
        self.measures.range((frame, 0)..=(frame, u16::MAX)).map(|(_, measure)| *measure)
    }
}

/// Half of the probability goes to the `habits` choices that were made before.
fn mixed(share: f64, is_habit: bool, habits: usize) -> f64 {
    match habits {
        0 => share,
        _ => share / 2.0 + f64::from(is_habit) / (2.0 * habits as f64),
    }
}

impl<'a> Prior<'a> {
    pub fn new(
        frames: &'a [Frame],
        id: usize,
        (context, cues): (&Context, &'a Cues),
        aliases: &Aliases,
    ) -> Self {
        let frame = &frames[id];
        let mut mentions = frame.lexicon.mentions(context, aliases);
        let negation = context.cue("no not non never without control placebo baseline");
        let mut dims = Vec::new();
        // However many columns could pick rows, most figures use none that is not named.
        let unnamed = |it: &Dimension| 0.02 + 0.04 * it.interest;
        let crowding = (frame.dims.iter().map(unnamed).sum::<f64>() / UNNAMED_ODDS).max(1.0);
        for dimension in &frame.dims {
            let (own, levels) = (dimension.lexicon_id, dimension.levels.len());
            let named = mentions.get(&own).copied().unwrap_or(0.0);
            if dimension.is_numeric() {
                // A number names a level only as a heading, or beside the name of its column.
                let vague = mentions.range_mut(own + 1..=own + levels).filter(|it| *it.1 < 8.0);
                vague.for_each(|(_, bits)| *bits *= (named / 3.0).min(1.5));
            }
            for (place, level) in dimension.levels.iter().enumerate().filter(|_| levels == 2) {
                let bits = match level.number() {
                    Some(1.0) if dimension.levels[1 - place].number() == Some(0.0) => 0.6 * named,
                    Some(0.0) => negation * (2.0 + 0.6 * named),
                    _ => continue,
                };
                let best = mentions.entry(own + 1 + place).or_default();
                *best = best.max(bits);
            }
            let mentioned = mentions
                .range(own + 1..=own + levels)
                .map(|(id, bits)| ((id - own - 1) as u16, *bits));
            let extra: f64 = mentioned.clone().map(|it| exp2(it.1) - 1.0).sum();
            // A flag's name is as likely to mean its share as its rows.
            let most = if dimension.is_numeric() && levels == 2 { 0.6 } else { 20.0 };
            let usual = if dimension.is_structural && !is_repeat(&dimension.name) {
                1.5
            } else {
                unnamed(dimension) / crowding
            };
            dims.push(Fixing::new(
                mentioned,
                levels as f64 + extra,
                levels,
                usual + (0.15 * extra).min(most),
            ));
        }
        let weight = |id: usize| measure_weight(frame, id, &mentions);
        Self {
            frame,
            id,
            measure_total: (1..frame.measures.len()).map(weight).sum(),
            openness: dims.iter().map(|it| it.openness).sum(),
            dims,
            mentions,
            cues,
        }
    }

    fn mention(&self, id: usize) -> f64 {
        self.mentions.get(&id).copied().unwrap_or(0.0)
    }

    /// The levels of a dimension that are mentioned, and how strongly.
    pub fn mentioned_levels(&self, dim: u8) -> impl Iterator<Item = (Level, f64)> {
        let (first, count) = (self.frame.dim(dim).lexicon_id + 1, self.frame.dim(dim).levels.len());
        let found = self.mentions.range(first..first + count);
        found.map(move |(id, bits)| (Level { dim, code: (id - first) as u16 }, *bits))
    }

    pub fn strongest_level(&self, dim: u8) -> Option<(Level, f64)> {
        self.mentioned_levels(dim).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn level_mention(&self, level: Level) -> f64 {
        self.mention(self.frame.dim(level.dim).place_of(level))
    }

    pub fn measure_mention(&self, measure: u16) -> f64 {
        self.mention(measure.into())
    }

    /// The measures that are mentioned, and how strongly.
    pub fn mentioned_measures(&self) -> impl Iterator<Item = (u16, f64)> {
        self.mentions.range(1..self.frame.measures.len()).map(|(id, bits)| (*id as u16, *bits))
    }

    /// The weight of a level among those of its dimension.
    pub fn level(&self, level: Level) -> f64 {
        let own = &self.dims[usize::from(level.dim)];
        let place = own.mentioned.binary_search_by_key(&level.code, |it| it.0);
        place.map_or(own.unmentioned, |it| own.mentioned[it].1)
    }

    /// The weight of fixing these levels, and no others but in the dimensions that are `settled`.
    pub fn scope(&self, scope: &Scope, settled: u64, habits: &Habits) -> f64 {
        let fixing = |level: &Level| &self.dims[usize::from(level.dim)];
        let level = |&level: &Level| {
            let fresh = fixing(&level).odds + self.level(level);
            if !habits.levels.contains(&(self.id, level)) {
                return fresh;
            }
            let used = (self.id, Level { code: 0, ..level })
                ..=(self.id, Level { code: u16::MAX, ..level });
            let usual = habits.levels.range(used).count();
            // One level may be understood throughout, but one of several has to be named.
            let is_unsaid = usual > 1 && self.level_mention(level) == 0.0;
            fresh.max(-log2(usual as f64) - 2.5 * f64::from(is_unsaid))
        };
        let others = (0..self.dims.len()).filter(|dim| settled >> dim & 1 == 1);
        let openness = self.openness - others.map(|dim| self.dims[dim].openness).sum::<f64>();
        // Words mention many levels in passing, so what they name and the figure ignores costs little.
        let own: f64 = scope.levels().iter().map(|it| fixing(it).openness).sum();
        scope.levels().iter().map(level).sum::<f64>() - own - (openness - own).min(4.0)
    }

    /// The weight of a measure among all.
    pub fn measure(&self, measure: u16, habits: &Habits) -> f64 {
        if measure == ROWS {
            return 0.0;
        }
        let weight = measure_weight(self.frame, measure.into(), &self.mentions);
        let fresh = 0.9 * weight / self.measure_total + 0.1 / self.frame.measures.len() as f64;
        let (mut count, mut is_used, mut is_akin) = (0u32, false, false);
        let ending = |measure: u16| match self.frame.lexicon.words_of(measure.into()) {
            [_, .., last] => Some(last),
            _ => None,
        };
        for used in habits.measures_of(self.id) {
            (count, is_used) = (count + 1, is_used || used == measure);
            is_akin |= ending(used).is_some() && ending(used) == ending(measure);
        }
        // Beside `build.median`, `parse.median` is likelier than `parse.mean`.
        let fresh = if is_akin { (6.0 * fresh).min(1.0) } else { fresh };
        // Habit decides only as far as the words do not.
        let pull = 0.5 * (self.frame.measures.len() as f64 / self.measure_total).sqrt().min(1.0);
        let habit = f64::from(is_used) / f64::from(count.max(1));
        let named = (1.0 - pull) * fresh + pull * habit;
        log2(if count == 0 { fresh } else { named.max(mixed(fresh, is_used, count as usize)) })
    }

    /// The weight of a statistic's second measure, among those that it could be.
    fn partner(&self, fact: &Fact, partner: u16) -> f64 {
        let could_be = |&id: &usize| {
            let measure = &self.frame.measures[id];
            id != usize::from(fact.measure)
                && measure.is_numeric()
                && (measure.is_flag || !matches!(fact.stat, Stat::Auc(_)))
        };
        let weight = |id: usize| measure_weight(self.frame, id, &self.mentions);
        let total: f64 = (1..self.frame.measures.len()).filter(could_be).map(weight).sum();
        log2(weight(partner.into()) / total)
    }

    /// The weight of a statistic.
    pub fn stat(&self, stat: Stat, habits: &Habits) -> f64 {
        if stat == Stat::Only {
            return 0.0;
        }
        let is_used = habits.stats.contains(&stat);
        let cued = self.cues.stat(stat);
        // A statistic that the words name needs no habit.
        let pull = 0.3 * (1.0 - cued);
        log2((1.0 - pull) * cued + pull * f64::from(is_used) / habits.stats.len().max(1) as f64)
    }

    pub fn fact(&self, fact: &Fact, habits: &Habits) -> f64 {
        // The share of one level is not about the rows of that level alone.
        let settled = match self.frame.measure(fact.measure).kind {
            MeasureKind::Indicator(level) => 1 << level.dim,
            _ => 0,
        };
        self.scope(&fact.scope, settled, habits)
            + self.measure(fact.measure, habits)
            + self.stat(fact.stat, habits)
            + fact.stat.partner().map_or(0.0, |partner| self.partner(fact, partner))
    }

    /// The weight of one of a figure's scales. `measure` is `None` if it is not known yet.
    pub fn scale(&self, slot: &Slot, scale: f64, measure: Option<u16>, habits: &Habits) -> f64 {
        let share = match slot.unit.scales().iter().find(|(own, _)| *own == scale) {
            _ if measure
                .is_some_and(|it| habits.scales.contains(&(self.id, it, scale.to_bits()))) =>
            {
                0.8
            }
            Some((100.0, _)) if slot.unit == Unit::Plain && self.cues.says_percent => 0.7,
            Some((100.0, share)) if slot.value.abs() > 100.0 => share / 20.0,
            Some((own, share)) if *own == slot.size => share.max(0.3),
            Some((_, share)) => *share,
            None => 1e-4,
        };
        log2(share)
    }
}

fn measure_weight(frame: &Frame, id: usize, mentions: &BTreeMap<usize, f64>) -> f64 {
    let usual = match frame.measures[id].kind {
        MeasureKind::Indicator(_) | MeasureKind::Distinct(_) => 0.3,
        _ => 1.0,
    };
    usual * exp2(mentions.get(&id).copied().unwrap_or(0.0))
}

/// The likeliest option, if those that have its value hold most of the probability.
pub fn unrivalled<T>(options: &[T], bits_and_value: impl Fn(&T) -> (f64, f64)) -> Option<&T> {
    let best =
        options.iter().rev().max_by(|a, b| bits_and_value(a).0.total_cmp(&bits_and_value(b).0))?;
    let (top, value) = bits_and_value(best);
    let (mut same, mut all) = (0.0, 0.0);
    for (bits, other) in options.iter().map(&bits_and_value) {
        all += exp2(bits - top);
        same += exp2(bits - top) * f64::from((other - value).abs() <= 1e-7 * value.abs());
    }
    (same >= UNRIVALLED * all).then_some(best)
}
