//! What a figure could be, given what its neighbour is: another statistic of the same rows, or the
//! same one of another group or measure.

use libm::{exp2, log2};

use super::candidates::{Candidate, Figure};
use crate::suggest::data::{Fact, Level, MeasureKind, Op, Quantity, ROWS, Stat, Term, Versus};
use crate::suggest::page::Unit;
use crate::suggest::prior::Habits;

/// A dimension or a table with more than this is not gone through.
const MOST_TRIED: usize = 80;
/// How far off a slip may be, as a share of the value: if nothing else fits, and if much does.
const CLOSE: f64 = 0.03;
const FAR: f64 = 0.15;

#[derive(Default)]
pub struct Kin {
    pub fitting: Vec<Candidate>,
    /// What the words clearly say it is, if that is a little off, and whether it is very little.
    pub misfit: Option<(Term, bool)>,
}

impl Figure<'_> {
    /// `is_tight` is whether the two are parted by punctuation alone.
    pub fn as_kin_of(&self, anchor: &Term, is_tight: bool) -> Kin {
        let (frame, fact) = (&self.search.frames[anchor.frame], anchor.quantity.fact);
        let (prior, fresh) = (self.prior(anchor.frame), Habits::default());
        let (restated, moved): (f64, f64) = if is_tight { (0.7, 0.15) } else { (0.3, 0.35) };
        let mut options: Vec<(Fact, f64)> = Vec::new();
        let is_plain = fact.stat != Stat::Only && fact.stat.partner().is_none();
        if is_plain {
            let rest = 1.0 - prior.cues.stat(fact.stat).min(0.9);
            let stats = Stat::OF_ONE_MEASURE.into_iter().filter(|stat| *stat != fact.stat);
            options.extend(stats.map(|stat| {
                (Fact { stat, ..fact }, restated * (prior.cues.stat(stat) / rest).min(1.0))
            }));
        }
        options.push((
            Fact { measure: ROWS, stat: Stat::Count, ..fact },
            0.05 * prior.cues.stat(Stat::Count),
        ));
        for own in fact.scope.levels() {
            let count = frame.dim(own.dim).levels.len();
            let codes: Vec<u16> = match count <= MOST_TRIED {
                true => (0..count as u16).collect(),
                false => {
                    prior.mentioned_levels(own.dim).map(|it| it.0.code).take(MOST_TRIED).collect()
                }
            };
            let rest = 1.0 - exp2(prior.level(*own)).min(0.9);
            for level in codes
                .into_iter()
                .filter(|&code| code != own.code)
                .map(|code| Level { code, ..*own })
            {
                let share = moved * (exp2(prior.level(level)) / rest).min(1.0)
                    / fact.scope.levels().len() as f64;
                options.extend(fact.scope.with(level).map(|scope| (Fact { scope, ..fact }, share)));
            }
        }
        let is_affordable =
            frame.measures.len() <= MOST_TRIED && frame.rows(&fact.scope).len() <= 20_000;
        let measures: Vec<u16> = match is_affordable {
            true => (1..frame.measures.len() as u16).collect(),
            false => prior.mentioned_measures().map(|it| it.0).take(12).collect(),
        };
        for measure in
            measures.into_iter().filter(|&it| it != fact.measure && fact.stat.partner().is_none())
        {
            let share = (moved + if is_plain { 0.0 } else { restated })
                * exp2(prior.measure(measure, &fresh));
            let is_metric = matches!(frame.measure(measure).kind, MeasureKind::Metric(_));
            let stat = if is_metric { Stat::Only } else { fact.stat };
            options.push((Fact { measure, stat, ..fact }, share));
        }
        let mut kin = Kin::default();
        for (fact, share) in options {
            let Some(value) = frame.value(&fact) else { continue };
            kin.fitting.extend(self.fitting(anchor.frame, fact.into(), value, || log2(share)));
            let slot = self.printed();
            let scale = if slot.unit == Unit::Percent { 1.0 } else { anchor.scale };
            let gap = (value * scale - slot.value).abs() / (value * scale).abs();
            if share > 0.7 * restated
                && gap <= FAR
                && !slot.is_bound()
                && slot.bits > 5.0
                && matches!(fact.stat, Stat::Mean | Stat::Sd | Stat::Sem)
            {
                kin.misfit = Some((
                    Term { frame: anchor.frame, quantity: fact.into(), scale },
                    gap <= CLOSE,
                ));
            }
        }
        for (quantity, share) in self.comparisons_like(anchor, (restated, moved)) {
            let value = quantity.value(frame);
            kin.fitting.extend(
                value.and_then(|it| self.fitting(anchor.frame, quantity, it, || log2(share))),
            );
        }
        kin.fitting.retain(|it| self.may_mean(&it.term));
        kin.misfit = kin.misfit.filter(|(term, _)| self.may_mean(term));
        kin
    }

    /// Beside a comparison: another of the same two, such as its test, or the same in a named group.
    fn comparisons_like(
        &self,
        anchor: &Term,
        (restated, moved): (f64, f64),
    ) -> Vec<(Quantity, f64)> {
        let Quantity { fact, versus: Some(versus) } = anchor.quantity else { return Vec::new() };
        let prior = self.prior(anchor.frame);
        let ops = Op::between(&fact, &versus.other).filter(|&op| op != versus.op);
        let restate = |op| {
            let versus = Some(Versus { op, is_baseline: false, ..versus });
            (Quantity { fact, versus }, restated * (4.0 * prior.cues.op(op)).min(1.0))
        };
        let shift = |(level, _): (Level, f64)| {
            let own = fact.scope.level_of(level.dim).filter(|&own| own != level)?;
            let shifted = |it: Fact| match it.scope.level_of(level.dim) == Some(own) {
                true => Some(Fact { scope: it.scope.with(level)?, ..it }),
                false => Some(it),
            };
            let versus =
                Some(Versus { other: shifted(versus.other)?, is_baseline: false, ..versus });
            Some((Quantity { fact: shifted(fact)?, versus }, moved * exp2(prior.level(level))))
        };
        let named = fact.scope.levels().iter().flat_map(|it| prior.mentioned_levels(it.dim));
        ops.map(restate).chain(named.take(MOST_TRIED).filter_map(shift)).collect()
    }
}
