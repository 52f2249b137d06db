//! Decides by Bayes' rule whether a figure is one of the statistics, a slip for one of them, or a
//! stray figure that is none of them.
//!
//! The words around the figure divide the prior among the statistics, so trying more of them makes
//! each less likely. The digits give the likelihood: a stray figure rarely matches many by chance.

use super::context::{Surroundings, alike, words};
use super::dataset::Dataset;
use super::statistic::{Level, Statistic, StatisticKind, Summary};
use super::{Outcome, Proposal};
use retally_writeup::Figure;

/// The priors that a figure is a slip, and that it is stray.
const SLIP: f64 = 0.05;
const STRAY: f64 = 0.4;
/// The weight of all statistics that were not tried. It keeps a statistic that the words do not
/// name from being likely merely because few were tried.
const UNNAMED: f64 = 3.0;
/// Stray figures are taken to spread evenly over this many powers of e.
const STRAY_SPREAD: f64 = 7.0;
/// How far a slip is from the truth, at most, as a share of it.
const SLIP_REACH: f64 = 0.15;
/// The least posterior for proposing a claim, for reporting a near miss, and for writing a stub.
const SURE: f64 = 0.85;
const CLEAR: f64 = 0.5;
const WORTH_A_LOOK: f64 = 0.3;

pub struct Explanation {
    pub outcome: Outcome,
    pub proposal: Proposal,
}

struct Candidate<'a> {
    data: &'a Dataset,
    statistic: &'a Statistic,
    percent: bool,
    weight: f64,
}

pub fn explain(
    figure: &Figure,
    context: &Surroundings,
    catalogue: &[(&Dataset, Vec<Statistic>)],
) -> Option<Explanation> {
    let unit = 2.0 * figure.half_unit;
    let reach = SLIP_REACH * figure.value.abs() + 2.0 * unit;
    let (mut total, mut matches, mut misses) = (0.0, Vec::new(), Vec::new());
    for (data, statistics) in catalogue {
        let cues = Cues::new(data, context, figure);
        for (statistic, percent) in
            statistics.iter().flat_map(|statistic| [(statistic, false), (statistic, true)])
        {
            let candidate =
                Candidate { data, statistic, percent, weight: cues.weight(statistic, percent) };
            total += candidate.weight;
            match (candidate.printed() - figure.value).abs() {
                _ if candidate.weight == 0.0 => {}
                gap if gap <= figure.half_unit + 1e-12 * figure.value.abs() => {
                    matches.push(candidate)
                }
                gap if gap <= reach => misses.push(candidate),
                _ => {}
            }
        }
    }
    let all = total + UNNAMED;
    let (if_right, if_slip) = ((1.0 - SLIP - STRAY) / all, SLIP / all * unit / (2.0 * reach));
    let if_stray = STRAY * unit / (STRAY_SPREAD * (figure.value.abs() + unit));
    let sum =
        |candidates: &[Candidate]| candidates.iter().map(|candidate| candidate.weight).sum::<f64>();
    let evidence = if_right * sum(&matches) + if_slip * sum(&misses) + if_stray;
    let (found, missed) = (best(&matches), best(&misses));
    let chance = |best: Option<(&Candidate, f64)>, likelihood: f64| {
        best.map_or(0.0, |(_, weight)| weight * likelihood / evidence)
    };
    // Digits cannot tell a slip from a stray figure, so a near miss is judged by the words alone.
    let meant = missed.map_or(0.0, |(_, weight)| weight / total);
    let (outcome, (candidate, _)) = match chance(found, if_right) {
        chance if chance >= SURE => (Outcome::Found, found?),
        chance if chance < CLEAR && meant >= CLEAR => (Outcome::NearMiss, missed?),
        chance if chance >= WORTH_A_LOOK => (Outcome::Doubtful, found?),
        _ => return None,
    };
    Some(Explanation { outcome, proposal: candidate.proposal(figure) })
}

/// The likeliest candidate. Its weight includes the others that have its value on the same rows.
fn best<'a>(candidates: &'a [Candidate<'a>]) -> Option<(&'a Candidate<'a>, f64)> {
    let best = candidates.iter().rev().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
    let is_same = |other: &&Candidate| {
        other.statistic.within == best.statistic.within && other.printed() == best.printed()
    };
    Some((best, candidates.iter().filter(is_same).map(|same| same.weight).sum()))
}

impl Candidate<'_> {
    fn printed(&self) -> f64 {
        self.statistic.value * if self.percent { 100.0 } else { 1.0 }
    }

    fn proposal(&self, figure: &Figure) -> Proposal {
        let Candidate { data, statistic, percent, .. } = *self;
        Proposal {
            name: statistic.name(data),
            from: data.name.clone(),
            condition: statistic.within.map(|level| level.sql(data)),
            value: statistic.sql(data),
            drops_missing: statistic.drops_missing(data),
            percent,
            prints_as: figure.restyle(self.printed()),
        }
    }
}

/// How much the words around one figure favour each column, group and kind of statistic.
struct Cues<'a> {
    data: &'a Dataset,
    is_percent: bool,
    is_whole: bool,
    /// A factor for measuring each column, and one for counting its distinct values.
    measured: Vec<f64>,
    counted: Vec<f64>,
    levels: Vec<Vec<f64>>,
    overall: f64,
    count: f64,
    share: f64,
    summaries: [f64; 6],
    correlation: f64,
    ranks: f64,
    auc: f64,
    gap: f64,
}

/// A factor from 1, for what is not mentioned, up to `most`, for what the figure's own clause names.
fn boost(mention: f64, most: f64) -> f64 {
    1.0 + (most - 1.0) * mention * mention
}

impl<'a> Cues<'a> {
    fn new(data: &'a Dataset, context: &Surroundings, figure: &Figure) -> Self {
        let cue = |cues: &str, most: f64| boost(context.any(cues), most);
        let columns: Vec<f64> =
            data.fields.iter().map(|field| context.column(&field.name)).collect();
        let negated = context.any("no not non never without other others rest");
        let levels = data.fields.iter().zip(&columns).map(|(field, column)| {
            let mention = |(code, level): (usize, &retally_base::value::Scalar)| match level
                .number()
            {
                _ if field.is_flag => column * if code == 1 { 0.25 } else { 0.05 + 0.3 * negated },
                Some(_) => context.phrase(&words(&level.to_string())) * (0.2 + 0.8 * column),
                None => context.phrase(&words(&level.to_string())),
            };
            let unnamed = 0.01 / field.levels.len() as f64;
            field
                .levels
                .iter()
                .enumerate()
                .map(mention)
                .map(|mention| unnamed + 10.0 * mention * mention)
                .collect()
        });
        let follows = |name: &str| {
            context
                .noun
                .iter()
                .any(|noun| words(name).first().is_some_and(|word| alike(noun, word)))
        };
        // Being named only makes a column likelier than the others, so the factors average 1.
        let shares = |most: f64| {
            let boosts = columns.iter().map(|&mention| boost(mention, most));
            let total = boosts.clone().sum::<f64>() + most / 4.0;
            boosts.map(|boost| 2.0 * boost / total).collect::<Vec<_>>()
        };
        let counted = data
            .fields
            .iter()
            .zip(shares(100.0))
            .map(|(field, share)| if follows(&field.name) { 10.0 } else { 0.05 * share });
        Self {
            data,
            is_percent: context.is_percent,
            is_whole: figure.half_unit >= 0.5,
            measured: shares(400.0),
            counted: counted.collect(),
            levels: levels.collect(),
            overall: cue("overall all whole entire across altogether pooled", 4.0),
            count: cue("n count counts number size sample rows records observations", 60.0)
                * if context.noun.is_some() { 1.0 } else { 0.1 },
            share: cue("share proportion fraction rate percentage of", 2.0),
            summaries: [
                0.1 * cue(
                    "total totals totalled totaled sum sums summed altogether combined",
                    200.0,
                ),
                cue("mean means average averages averaged averaging avg m", 20.0),
                0.1 * cue("median medians typical", 300.0),
                0.1 * cue("sd std stdev deviation deviations spread", 600.0),
                0.03 * cue(
                    "min minimum lowest smallest least fewest shortest youngest from range ranged ranges",
                    500.0,
                ),
                0.03 * cue(
                    "max maximum highest largest most longest oldest peak peaked best to range ranged ranges",
                    500.0,
                ),
            ],
            correlation: 0.02
                * cue(
                    "r correlation correlations correlated correlates correlate pearson spearman rho ρ",
                    5000.0,
                ),
            ranks: 0.02 * cue("spearman rho ρ rank", 500.0),
            auc: 0.02 * cue("auc auroc roc curve", 10_000.0),
            gap: 0.002
                * cue(
                    "difference differ differs differed gap gain gains gained improves improved improvement than beats beat \
                     outperforms outperformed exceeds exceeded ahead behind lead leads led rose fell delta δ minus increase \
                     increased decrease decreased drop dropped points pp",
                    2500.0,
                ),
        }
    }

    /// `percent` is whether the figure would be the statistic times 100.
    fn weight(&self, statistic: &Statistic, percent: bool) -> f64 {
        let level = |level: Level| self.levels[level.field][level.code];
        let summary = |summary: Summary| self.summaries[summary as usize];
        let pair = |a: usize, b: usize| self.measured[a] * self.measured[b];
        let (kind, is_count) = match statistic.kind {
            StatisticKind::Rows => (self.count, true),
            StatisticKind::Count(of) if self.data.fields[of.field].is_flag => {
                (10.0 * self.count * level(of), true)
            }
            StatisticKind::Count(of) => (self.count * level(of), true),
            StatisticKind::Distinct(field) => (self.counted[field], true),
            StatisticKind::Share(of) => (self.share * level(of), false),
            StatisticKind::Of(Summary::Mean, field) if self.data.fields[field].is_flag => {
                (self.share.max(summary(Summary::Mean)) * 3.0 * self.measured[field], false)
            }
            StatisticKind::Of(of, field) => (summary(of) * self.measured[field], false),
            StatisticKind::Pearson(a, b) => (self.correlation * pair(a, b), false),
            StatisticKind::Spearman(a, b) => (self.correlation * self.ranks * pair(a, b), false),
            // Authors seldom name the label's column.
            StatisticKind::Auc(label, score) => {
                (self.auc * (self.measured[label] + 0.3) * self.measured[score], false)
            }
            StatisticKind::ColumnGap(a, b) => (self.gap * pair(a, b), false),
            StatisticKind::GroupGap(of, field, a, b) => {
                (self.gap * summary(of).sqrt() * self.measured[field] * level(a) * level(b), false)
            }
        };
        let could_be_hundredths = !is_count && statistic.value.abs() <= 1.0;
        let style = match (percent, self.is_percent) {
            (true, _) if !could_be_hundredths => 0.0,
            (true, true) => 1.0,
            (true, false) => 0.1,
            (false, _) if is_count => f64::from(self.is_whole && !self.is_percent),
            (false, _)
                if could_be_hundredths && self.is_whole && statistic.value.fract() != 0.0 =>
            {
                0.0
            }
            (false, true) if could_be_hundredths => 0.02,
            (false, true) => 0.2,
            (false, false) => 1.0,
        };
        kind * style * statistic.within.map_or(self.overall, level)
    }
}
