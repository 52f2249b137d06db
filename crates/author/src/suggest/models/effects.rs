//! One treatment's effect on each of many outcomes, as trials print it.
//!
//! A plain difference of means is near the printed effect whatever the controls, which finds the
//! outcomes. The controls are then those that make most of them print exactly.

use std::collections::BTreeMap;

use libm::log2;

use super::Guesser;
use super::analysis::{Analysis, Outcome};
use super::estimates::{Estimate, local_bits};
use super::least_squares::{Control, Design};
use super::variables::Study;
use crate::suggest::page::Page;
use crate::suggest::prior::Habits;
use crate::suggest::words::has_word;

const TREATMENTS: &str =
    "treat treated treatment treatments arm assigned assignment condition group intervention trt";
const INSTRUMENTED: &str = "iv late tot sls instrument instrumented instrumental";
const MOST_TREATMENTS: usize = 16;
const MOST_CORES: usize = 4;
/// The least evidence against chance.
const CHANCE_BITS: f64 = 12.0;
/// How much less a treatment needs if it has explained other estimates.
const USUAL_BITS: f64 = 5.0;

/// What all the fits of one analysis share, besides their controls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Core {
    sample: usize,
    treatment: u16,
    /// The variable for which the treatment is an instrument.
    instrumented: Option<u16>,
}

/// An estimate, by its place among the open ones, with an outcome that it may be about.
#[derive(Clone, Copy)]
struct Pairing {
    estimate: usize,
    y: u16,
    /// How far off the plain difference is, in standard errors.
    distance: f64,
}

struct Effects<'a> {
    study: &'a Study<'a>,
    page: &'a Page,
    open: &'a [Estimate],
    guesser: &'a Guesser<'a>,
}

/// Takes the estimates that it explains out of `open`.
pub fn of_a_treatment(
    study: &Study,
    page: &Page,
    open: &mut Vec<Estimate>,
    guesser: &mut Guesser,
) -> Vec<Analysis> {
    let mut analyses: Vec<Analysis> = Vec::new();
    while analyses.len() < 6 && !open.is_empty() {
        let effects = Effects { study, page, open, guesser };
        let found = effects.cores().into_iter().find_map(|(core, pairings)| {
            Some((core, effects.analysis(core, &pairings, &analyses)?))
        });
        let Some((core, (analysis, explained))) = found else { break };
        guesser.usual.treatments.insert(core.names(study));
        let mut place = 0..;
        open.retain(|_| place.next().is_some_and(|place| !explained.contains(&place)));
        analyses.push(analysis);
    }
    analyses
}

impl Core {
    fn names(self, study: &Study) -> (String, Option<String>) {
        let name = |measure: u16| study.frame().measure(measure).sql.clone();
        (name(self.treatment), self.instrumented.map(name))
    }
}

impl Effects<'_> {
    /// The likeliest first.
    fn cores(&self) -> Vec<(Core, Vec<Pairing>)> {
        let (study, frame) = (self.study, self.study.frame());
        let is_treatment = |id: u16| has_word(&frame.measure(id).sql, TREATMENTS);
        let mut flags: Vec<u16> =
            study.variables.iter().map(|it| it.0).filter(|&it| frame.measure(it).is_flag).collect();
        flags.sort_by_key(|&id| !is_treatment(id));
        let mut cores: BTreeMap<Core, Vec<Pairing>> = BTreeMap::new();
        for &treatment in flags.iter().take(MOST_TREATMENTS) {
            let stages =
                if is_treatment(treatment) { self.first_stages(treatment) } else { Vec::new() };
            for y in study.columns().filter(|&y| y != treatment) {
                let both = study.present(y).and(study.present(treatment));
                for (sample, own) in study.samples.iter().enumerate() {
                    let size = Some(both.shared(&own.rows))
                        .filter(|&size| sample == 0 || size < both.count());
                    // A weight of 0, or a missing control, takes a few more rows out.
                    let is_near = |rows: usize| {
                        size.is_some_and(|size| {
                            size == rows || sample == 0 && (rows..rows + rows / 40).contains(&size)
                        })
                    };
                    let has_size = |it: &Estimate| it.rows.map_or(sample == 0, is_near);
                    let fit = self
                        .open
                        .iter()
                        .any(has_size)
                        .then(|| study.fit(Design::new(&own.rows, y, &[treatment])));
                    let Some(fit) = fit.flatten() else { continue };
                    for (place, estimate) in
                        self.open.iter().enumerate().filter(|it| has_size(it.1))
                    {
                        let (value, error) =
                            (self.page.slots[estimate.value].value, estimate.spread);
                        let may_be_instrumented = estimate
                            .row_words
                            .cue(INSTRUMENTED)
                            .max(estimate.column_words.cue(INSTRUMENTED))
                            > 0.0;
                        let stages = stages
                            .iter()
                            .filter(|it| may_be_instrumented && it.0 != y)
                            .map(|&(x, slope)| (Some(x), slope));
                        for (instrumented, slope) in [(None, 1.0)].into_iter().chain(stages) {
                            let scale = libm::log(fit.errors[0] / slope.abs() / error).abs();
                            let distance = ((fit.coefficients[0] / slope - value) / error).abs()
                                + (scale - 0.2).max(0.0);
                            let pairing = (distance < 1.5 && scale < 0.9).then_some(Pairing {
                                estimate: place,
                                y,
                                distance,
                            });
                            pairing.into_iter().for_each(|it| {
                                cores
                                    .entry(Core { sample, treatment, instrumented })
                                    .or_default()
                                    .push(it)
                            });
                        }
                    }
                }
            }
        }
        let merit = |(core, pairings): &(Core, Vec<Pairing>)| {
            let own = pairings.chunk_by(|a, b| a.estimate == b.estimate);
            own.map(|it| -log2(it[0].distance / 2.0 + 0.02)).sum::<f64>()
                + 2.0 * f64::from(is_treatment(core.treatment))
                + 4.0 * f64::from(self.guesser.usual.treatments.contains(&core.names(study)))
        };
        let mut cores: Vec<_> = cores.into_iter().collect();
        for (_, pairings) in &mut cores {
            pairings.sort_by(|a, b| {
                a.estimate.cmp(&b.estimate).then(a.distance.total_cmp(&b.distance))
            });
            let nearest = pairings
                .chunk_by(|a, b| a.estimate == b.estimate)
                .flat_map(|own| own.iter().take(4));
            *pairings = nearest.copied().collect();
        }
        cores.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        cores.truncate(MOST_CORES);
        cores
    }

    /// The variables that a treatment moves strongly, and by how much.
    fn first_stages(&self, treatment: u16) -> Vec<(u16, f64)> {
        let stage = |x: u16| {
            let terms = [treatment];
            let fit = self.study.fit(Design {
                fills_y: true,
                ..Design::new(&self.study.samples[0].rows, x, &terms)
            })?;
            (fit.coefficients[0].abs() > 12.0 * fit.errors[0]).then_some((x, fit.coefficients[0]))
        };
        self.study.columns().filter(|&x| x != treatment).filter_map(stage).take(6).collect()
    }

    fn effect(&self, core: Core, outcome: Outcome, controls: &[Control]) -> Option<(f64, usize)> {
        let (study, terms) = (self.study, [core.treatment]);
        let rows = study.samples[core.sample].rows.and(study.present(outcome.y));
        let design =
            Design { controls, weight: outcome.weight, ..Design::new(&rows, outcome.y, &terms) };
        let fit = study.fit(design)?;
        let stage =
            |y: u16| Some(study.fit(Design { y, fills_y: true, ..design })?.coefficients[0]);
        Some((fit.coefficients[0] / core.instrumented.map_or(Some(1.0), stage)?, fit.rows))
    }

    fn prints(
        &self,
        core: Core,
        pairing: &Pairing,
        weight: Option<u16>,
        controls: &[Control],
    ) -> bool {
        let (estimate, effect) = (
            &self.open[pairing.estimate],
            self.effect(core, Outcome { y: pairing.y, weight }, controls),
        );
        effect.is_some_and(|(effect, rows)| {
            self.page.slots[estimate.value].fits(effect)
                && estimate.rows.is_none_or(|it| it == rows)
        })
    }

    fn local_bits(&self, pairing: &Pairing) -> f64 {
        let estimate = &self.open[pairing.estimate];
        local_bits(&self.page.slots[estimate.value], estimate.spread / 2.0)
    }

    /// The controls under which the most estimates print, for what they cost.
    fn controls(
        &self,
        core: Core,
        pairings: &[Pairing],
        earlier: &[Analysis],
    ) -> (Vec<Control>, f64) {
        let factors: Vec<Control> = self.study.factors().map(Control::Factor).collect();
        let pairs = (0..factors.len()).flat_map(|a| (a + 1..factors.len()).map(move |b| (a, b)));
        let variables =
            self.study.columns().filter(|&it| it != core.treatment).take(30).map(Control::Variable);
        let mut options: Vec<(Vec<Control>, f64)> =
            earlier.iter().map(|it| (it.controls.clone(), 0.0)).collect();
        options.push((Vec::new(), 0.0));
        options.extend(factors.iter().map(|&it| (vec![it], 1.0 + log2(factors.len() as f64))));
        options.extend(
            pairs.map(|(a, b)| {
                (vec![factors[a], factors[b]], 1.0 + 2.0 * log2(factors.len() as f64))
            }),
        );
        options.extend(variables.map(|it| (vec![it], 7.0)));
        let mut telling: Vec<&[Pairing]> =
            pairings.chunk_by(|a, b| a.estimate == b.estimate).collect();
        telling.sort_by(|a, b| a[0].distance.total_cmp(&b[0].distance));
        telling.truncate(6);
        let most: f64 = telling.iter().map(|own| self.local_bits(&own[0]) + 1.0).sum();
        let mut best = (0.0, Vec::new(), 0.0);
        for (controls, cost) in options {
            let mut merit = most - cost - 3.0 * f64::from(cost > 0.0);
            for own in &telling {
                if merit > best.0
                    && !own.iter().take(2).any(|it| self.prints(core, it, None, &controls))
                {
                    merit -= self.local_bits(&own[0]) + 1.0;
                }
            }
            if merit > best.0 {
                best = (merit, controls, cost);
            }
        }
        (best.1, best.2)
    }

    /// The analysis, and the places of the estimates that it explains.
    fn analysis(
        &self,
        core: Core,
        pairings: &[Pairing],
        earlier: &[Analysis],
    ) -> Option<(Analysis, Vec<usize>)> {
        let (study, frame) = (self.study, self.study.frame());
        let (controls, cost) = self.controls(core, pairings, earlier);
        let is_weight = |&id: &u16| {
            !frame.measure(id).is_flag
                && frame.measure(id).values.iter().all(|it| it.is_nan() || *it >= 0.0)
        };
        let weights: Vec<u16> = study.columns().filter(is_weight).take(80).collect();
        let mut usual: Vec<u16> =
            earlier.iter().flat_map(|it| &it.outcomes).filter_map(|it| it.weight).collect();
        let mut each: Vec<&[Pairing]> =
            pairings.chunk_by(|a, b| a.estimate == b.estimate).collect();
        each.sort_by(|a, b| self.local_bits(&b[0]).total_cmp(&self.local_bits(&a[0])));
        // Each with whether its weight is new, and so has to be borne out by its standard error.
        let mut matches: Vec<(Outcome, usize, bool)> = Vec::new();
        for own in each {
            let before = matches.len();
            let may_search = self.local_bits(&own[0]) >= 5.0;
            for (is_new, choices) in [
                (false, [None].into_iter().chain(usual.iter().copied().map(Some)).collect()),
                (true, weights.iter().copied().map(Some).collect::<Vec<_>>()),
            ] {
                for pairing in
                    own.iter().take(if is_new { 2 } else { 4 }).filter(|_| !is_new || may_search)
                {
                    let fitting = choices.iter().filter(|&&weight| {
                        weight != Some(pairing.y) && self.prints(core, pairing, weight, &controls)
                    });
                    matches.extend(fitting.map(|&weight| {
                        (Outcome { y: pairing.y, weight }, pairing.estimate, is_new)
                    }));
                }
                if matches.len() > before {
                    break;
                }
            }
            usual.extend(matches[before..].iter().filter(|it| it.2).filter_map(|it| it.0.weight));
        }
        let (terms, instrument) = match core.instrumented {
            Some(x) => (vec![x], Some((core.treatment, frame.measure(x).has_missing))),
            None => (vec![core.treatment], None),
        };
        let outcomes = matches.iter().map(|it| it.0).collect();
        let analysis = Analysis {
            frame: study.id,
            condition: study.samples[core.sample].condition.clone(),
            outcomes,
            terms,
            controls,
            instrument,
            method: None,
            errors: None,
        };
        let printed: Vec<_> =
            matches.iter().map(|&(outcome, place, _)| (outcome, &self.open[place])).collect();
        printed.first()?;
        let (mut analysis, fits) =
            analysis.with_best_errors(study, self.guesser, self.page, &printed);
        // Another program may scale its errors otherwise. Then none fits, and the estimates still do.
        let errors_fit =
            2 * fits.iter().filter(|&&it| it).count() > fits.len().min(self.open.len()) / 2;
        let kept = matches
            .iter()
            .zip(&fits)
            .filter(|((.., is_new), fits)| **fits || !errors_fit && !is_new);
        let kept: Vec<(Outcome, usize)> =
            kept.map(|(&(outcome, place, _), _)| (outcome, place)).collect();
        let weight_of = |y: u16| self.agreed_weight(y, &kept);
        let kept: Vec<_> = kept
            .iter()
            .filter(|(outcome, _)| weight_of(outcome.y) == Some(outcome.weight))
            .collect();
        let mut explained: Vec<usize> = kept.iter().map(|it| it.1).collect();
        explained.dedup();
        let bits = |&place: &usize| {
            let estimate = &self.open[place];
            let error = if errors_fit { self.page.slots[estimate.error].bits } else { 2.0 };
            let mut words = estimate.row_words.clone();
            words.extend(&estimate.column_words);
            let prior = self.guesser.prior(study, &words);
            let outcomes = kept.iter().filter(|it| it.1 == place);
            let named = outcomes.map(|it| prior.measure(it.0.y, &Habits::default()));
            self.page.slots[estimate.value].bits
                + error
                + 2.0 * f64::from(estimate.rows.is_some())
                + named.fold(-log2(study.variables.len() as f64), f64::max)
        };
        let evidence: f64 = explained.iter().map(bits).sum();
        let search = match self.guesser.usual.treatments.contains(&core.names(study)) {
            true => cost - USUAL_BITS,
            false => {
                log2(MOST_TREATMENTS as f64) + cost + 4.0 * f64::from(core.instrumented.is_some())
            }
        };
        analysis.outcomes = Vec::new();
        for (outcome, _) in kept {
            analysis.outcomes.extend((!analysis.outcomes.contains(outcome)).then_some(*outcome));
        }
        analysis.outcomes.sort_by_key(|outcome| outcome.y);
        (evidence - search >= CHANCE_BITS).then_some((analysis, explained))
    }

    /// An outcome's weight. Where several print alike, that of the outcome whose name is most like its own.
    fn agreed_weight(&self, y: u16, matches: &[(Outcome, usize)]) -> Option<Option<u16>> {
        let weights = |y: u16| matches.iter().filter(move |it| it.0.y == y).map(|it| it.0.weight);
        let sole = |y: u16| weights(y).next().filter(|first| weights(y).all(|it| it == *first));
        let words = |id: u16| self.study.frame().lexicon.words_of(id.into());
        let likeness =
            |other: u16| words(y).iter().filter(|word| words(other).contains(word)).count();
        let others = matches
            .iter()
            .map(|it| it.0.y)
            .filter(|&other| other != y && 2 * likeness(other) >= words(y).len());
        let akin =
            others.filter_map(|other| Some((likeness(other), sole(other)?))).max().map(|it| it.1);
        sole(y).or(akin.filter(|weight| weights(y).any(|it| it == *weight)))
    }
}
