//! Decides what a block may claim: which figures fit, and which misfits are errors.
//!
//! A misfit is as often a wrong guess of ours as a slip of the author's. So it is named only where
//! its row is beyond doubt and the rest of its line fits.

use std::collections::BTreeMap;

use super::block::{Block, Fitted};
use super::series::{Formula, Key, Series};
use super::view::Search;
use crate::suggest::cues::{INTERVAL_CUES, SD_CUES, SE_CUES};
use crate::suggest::data::{End, Fact, Interval, Op, Quantity, Stat, Term, Test, Versus};
use crate::suggest::prior::Prior;
use crate::suggest::words::EXACT;

/// Chance gives a block this much evidence about once in a thousand tables, since most of the prior
/// goes to meanings that are never tried.
const BLOCK_BITS: f64 = 8.0;
/// The share of a line that must fit before its misfits count as errors.
const MOSTLY: f64 = 0.7;
/// In a line that only partly fits, the least evidence for each figure that is claimed.
const ALONE_BITS: f64 = 5.0;
/// A group of up to so many rows is a set of repeats.
const MOST_REPEATS: usize = 30;

pub struct Reading {
    pub fits: Vec<(usize, Term)>,
    pub misfits: Vec<(usize, Term)>,
    pub merit: f64,
}

/// One figure of a block.
struct Trial {
    row: usize,
    key: Key,
    slot: usize,
    term: Term,
    value: f64,
    fits: bool,
}

impl Search<'_> {
    /// Whether a block stands on another's evidence, or on its own if the two are one. A saved
    /// summary is easier to match than the rows behind it, which say the same and check more.
    pub fn is_backed(&self, block: &Block, (search, other): (&Search, &Block)) -> bool {
        let fitting = |search: &Search, block: &Block| -> BTreeMap<usize, f64> {
            let trials =
                block.lines.iter().flat_map(|it| search.trials(block, it.line, &it.series));
            trials.filter(|it| it.fits).map(|it| (it.slot, it.value)).collect()
        };
        let says_the_same = || {
            let own = fitting(self, block);
            fitting(search, other).iter().all(|(slot, value)| {
                let reach = self.page.slots[*slot].half() / 5.0;
                own.get(slot).is_some_and(|own| (own - value).abs() <= reach)
            })
        };
        let is_better = block.merit > other.merit && block.evidence > 0.0;
        other.evidence >= BLOCK_BITS && (std::ptr::eq(block, other) || is_better && says_the_same())
    }

    pub fn read(&self, mut block: Block) -> Option<Reading> {
        self.complete(&mut block);
        let lines = block.lines.iter().filter(|fitted| !self.is_swapped(fitted));
        let lines: Vec<(&Fitted, Vec<Trial>)> =
            lines.map(|it| (it, self.trials(&block, it.line, &it.series))).collect();
        let mut reading = Reading { fits: Vec::new(), misfits: Vec::new(), merit: block.merit };
        let all = || lines.iter().flat_map(|(_, trials)| trials);
        for (fitted, trials) in &lines {
            let (fits, misfits): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|it| it.fits);
            let share = fits.len() as f64 / trials.len() as f64;
            let near =
                misfits.iter().filter(|it| self.page.slots[it.slot].is_near(it.value)).count();
            let is_truncated = trials.len() >= 8 && trials.iter().all(|it| self.truncates(it));
            // Many near misses mean a formula that is only nearly right.
            if share < MOSTLY && 2 * near > fits.len() && !is_truncated {
                continue;
            }
            let is_sure = |trial: &&&Trial| {
                let agrees = |rival: &Series| {
                    let other = self.value(&trial.key, rival);
                    let is_beaten =
                        |other| share == 1.0 && !self.page.slots[trial.slot].fits(other);
                    other.is_none_or(|it| {
                        (it - trial.value).abs() <= 1e-7 * it.abs() || is_beaten(it)
                    })
                };
                fitted.rivals.iter().all(agrees)
            };
            let stands = |it: &&&Trial| {
                share >= MOSTLY || is_truncated || self.page.slots[it.slot].bits >= ALONE_BITS
            };
            reading
                .fits
                .extend(fits.iter().filter(is_sure).filter(stands).map(|it| (it.slot, it.term)));
            let is_error = |trial: &&&Trial| {
                let in_row = all().filter(|it| it.row == trial.row && it.slot != trial.slot);
                let panel = &self.view.rows[trial.row].panel;
                is_truncated
                    || (fits.iter().any(|it| self.view.rows[it.row].panel == *panel)
                        && self.is_error(&block, trial, (fits.len(), share), in_row.collect()))
            };
            reading.misfits.extend(
                misfits.iter().filter(is_sure).filter(is_error).map(|it| (it.slot, it.term)),
            );
        }
        for (rest, Fitted { line, series, rivals }) in self.other_tests(&block) {
            let is_sure = |it: &Trial| {
                it.fits
                    && rivals.iter().all(|rival| {
                        self.value(&it.key, rival)
                            .is_none_or(|other| !self.page.slots[it.slot].fits(other))
                    })
            };
            reading.fits.extend(
                self.trials(&rest, line, &series)
                    .into_iter()
                    .filter(is_sure)
                    .map(|it| (it.slot, it.term)),
            );
        }
        reading.misfits.extend(
            (0..self.view.lines.len()).flat_map(|line| self.named_spread(&block, line)).flatten(),
        );
        if self.frame().loaded.is_model() {
            self.keep_sure_estimates(&mut reading.fits);
        }
        (reading.fits.len() > 1).then_some(reading)
    }

    /// Models print much alike. So a short figure needs the one beside it in its cell, and a table
    /// must print some estimate of a model before its R² or its size is taken for that model's.
    fn keep_sure_estimates(&self, fits: &mut Vec<(usize, Term)>) {
        let (slots, all) = (&self.page.slots, fits.clone());
        let Some((grid, _)) = all.first().and_then(|it| slots[it.0].cell) else { return };
        let cells = &self.page.grids[grid].cells;
        let earlier =
            cells.iter().flat_map(|it| &it.slots).filter_map(|&it| self.page.found[it].as_ref());
        let is_of_fit = |term: &Term| self.frame().is_about_the_fit(term.quantity.fact.measure);
        let mut terms = all.iter().map(|it| it.1).chain(earlier.map(|it| it.term));
        let has_estimate = terms.any(|it| it.frame == self.id && !is_of_fit(&it));
        fits.retain(|&(slot, _)| {
            let beside = slots[slot].cell.map_or(&[][..], |(_, cell)| &cells[cell].slots);
            let is_joined = || {
                let counts = |it: &&(usize, Term)| it.0 != slot && !is_of_fit(&it.1);
                beside.len() == 1 || all.iter().filter(counts).any(|it| beside.contains(&it.0))
            };
            has_estimate && (slots[slot].bits >= ALONE_BITS || is_joined())
        });
    }

    fn trials(&self, block: &Block, line: usize, series: &Series) -> Vec<Trial> {
        let trial = |&(row, slot): &(usize, usize)| {
            let key = block.keys[row]?;
            let term = self.term(&key, series)?;
            let value = term.value(self.frames)?;
            let fact = term.quantity.fact;
            let (across, down) = (self.row_prior(row), self.line_prior(line));
            let is_other = |prior: &Prior, beside| {
                prior.contradicts_beside(beside, fact.subject(), EXACT)
                    || prior.names_other_rows(&fact, EXACT)
                    || self.names_the_fit(prior, &fact)
            };
            if is_other(across, down) || is_other(down, across) || self.frame().is_circular(&fact) {
                return None;
            }
            Some(Trial { row, key, slot, term, value, fits: self.page.slots[slot].fits(value) })
        };
        self.view.lines[line].slots.iter().filter_map(trial).collect()
    }

    /// Whether a heading names a model's R² or its size, where a fact is one of its estimates.
    fn names_the_fit(&self, prior: &Prior, fact: &Fact) -> bool {
        let is_of_fit = |measure: u16| self.frame().is_about_the_fit(measure);
        self.frame().loaded.is_model()
            && !is_of_fit(fact.measure)
            && prior.mentioned_measures().any(|(measure, bits)| bits >= 9.0 && is_of_fit(measure))
    }

    /// Whether a line prints the measure that another line's heading spells, and spells another.
    fn is_swapped(&self, fitted: &Fitted) -> bool {
        let Some(measure) =
            fitted.series.formula.measure.filter(|_| fitted.series.against.is_none())
        else {
            return false;
        };
        let prior = self.line_prior(fitted.line);
        prior.measure_mention(measure) < EXACT
            && prior
                .mentioned_measures()
                .any(|(other, bits)| bits >= EXACT && self.frame().measure(other).is_numeric())
            && (0..self.view.lines.len())
                .any(|line| self.line_prior(line).measure_mention(measure) >= EXACT)
            && fitted.series.formula.stat == Stat::Only
    }

    fn truncates(&self, trial: &Trial) -> bool {
        let slot = &self.page.slots[trial.slot];
        (-1e-9..2.0).contains(&((trial.value.abs() - slot.value.abs()) / slot.half()))
    }

    /// `line` is how many of the misfit's line fit, and their share.
    fn is_error(
        &self,
        block: &Block,
        trial: &Trial,
        (fitting, share): (usize, f64),
        in_row: Vec<&Trial>,
    ) -> bool {
        let slot = &self.page.slots[trial.slot];
        let is_telling = |it: &&&Trial| it.fits && !self.frame().is_count(&it.term.quantity.fact);
        let (told, fits) =
            (in_row.iter().filter(is_telling).count(), in_row.iter().filter(|it| it.fits).count());
        let is_spelled = self.is_spelled(trial.row, &trial.key);
        let row_fits = 2 * fits >= in_row.len()
            && (told >= 2 || (told == 1 && self.key_weight(trial.row, &trial.key) > Some(-1.0)));
        let is_test = trial.term.quantity.versus.is_some_and(|versus| versus.op.is_test());
        // Each measure may have been treated in its own way, such as by taking logs.
        let may_differ =
            is_test || (block.shape.has_measure && trial.term.quantity.fact.stat != Stat::Only);
        // A column that says which metric each row reports may name another than the line's.
        let (prior, own) = (self.row_prior(trial.row), trial.term.quantity.fact.measure);
        let mut named =
            prior.mentioned_measures().filter(|it| self.frame().measure(it.0).is_numeric());
        let is_far =
            !(0.1..=10.0).contains(&(slot.value / trial.value).abs()) && !slot.is_near(trial.value);
        let is_count = self.frame().is_count(&trial.term.quantity.fact)
            && trial.term.quantity.versus.is_none();
        match () {
            // Such a cell holds something else.
            _ if is_count && slot.value.fract() != 0.0 || is_far && !row_fits => false,
            // Where much of a row of many items is off, the author has most likely picked others.
            _ if in_row.len() - fits >= 2
                && self.frame().rows(&trial.term.quantity.fact.scope).len() > MOST_REPEATS =>
            {
                false
            }
            _ if named.any(|(_, bits)| bits > 5.0 && bits > prior.measure_mention(own) + 2.0) => {
                false
            }
            // The author may have chosen another test for it, or left out an outlier.
            _ if is_test && self.fits_another_test(trial)
                || is_count && block.shape.has_measure =>
            {
                false
            }
            _ if may_differ => {
                (is_spelled || row_fits)
                    && share >= 0.85
                    && (!is_test && slot.is_near(trial.value) || share >= 0.9)
            }
            _ if row_fits => {
                share >= MOSTLY || (fitting >= 1 && slot.is_near(trial.value) && told >= 3)
            }
            _ => is_spelled && share >= MOSTLY && fitting >= 3,
        }
    }

    fn fits_another_test(&self, trial: &Trial) -> bool {
        let by = |test: Test| {
            let versus = trial.term.quantity.versus.map(|it| Versus { op: Op::Test(test), ..it });
            Term { quantity: Quantity { versus, ..trial.term.quantity }, ..trial.term }
                .value(self.frames)
        };
        Test::ALL.into_iter().filter_map(by).any(|value| self.page.slots[trial.slot].fits(value))
    }

    /// Where the means fit and no spread does, the one that the words name is what was meant.
    fn named_spread(&self, block: &Block, line: usize) -> Option<Vec<(usize, Term)>> {
        let own = &self.view.lines[line];
        let fitted = |line: usize| block.lines.iter().find(|fitted| fitted.line == line);
        let mean = fitted(own.previous?).filter(|_| fitted(line).is_none())?.series;
        let kinds = [
            (SD_CUES, Stat::Sd),
            (SE_CUES, Stat::Sem),
            (INTERVAL_CUES, Stat::Bound(Interval::T, End::Margin)),
        ];
        let named: Vec<Stat> =
            kinds.iter().filter(|it| own.context.cue(it.0) > 0.5).map(|it| it.1).collect();
        let is_plain = mean.formula.stat == Stat::Mean
            && mean.against.is_none()
            && own.context.marks.contains(&"±");
        let ([stat], true) = (&named[..], is_plain) else { return None };
        let trials = self.trials(
            block,
            line,
            &Series::new(Formula { stat: *stat, ..mean.formula }, None, mean.scale()),
        );
        let are_repeats = trials
            .iter()
            .all(|it| self.frame().rows(&it.term.quantity.fact.scope).len() <= MOST_REPEATS);
        // A steady ratio is another convention, such as another level, and no mistake.
        let ratios = trials.iter().map(|it| libm::log(self.page.slots[it.slot].value / it.value));
        let ratios: Vec<f64> = ratios.filter(|ratio| ratio.is_finite()).collect();
        let is_scattered = ratios.len() >= 4 && retally_stats::variance(&ratios).sqrt() > 0.4;
        let is_resampled = || self.page.writeup.text().to_lowercase().contains("bootstrap");
        (are_repeats && is_scattered && !is_resampled())
            .then(|| trials.iter().map(|it| (it.slot, it.term)).collect())
    }
}
