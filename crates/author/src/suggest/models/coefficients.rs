//! A row of a script's model, wherever its figures follow each other: `b = 0.42, SE = 0.08, p < .001`,
//! or a line of R's printout.

use std::ops::Range;

use libm::log2;

use crate::suggest::data::{Fact, Frame, Stat, Term};
use crate::suggest::page::{Found, Page};

/// The least evidence against chance, and against another model's row.
const CHANCE_BITS: f64 = 5.0;
const MARGIN: f64 = 1.0;
/// Each result that may open a report, and those that may follow it.
const REPORTS: [(&str, &str); 3] = [
    ("estimate", "se,low,high,statistic,p,df"),
    ("ratio", "ratio low,ratio high,statistic,p"),
    ("f", "p,mse,partial_eta2,eta2"),
];
/// The most bytes between two figures of one report.
const REACH: usize = 20;

struct Reading {
    figures: Vec<(usize, Term)>,
    bits: f64,
}

pub fn explain_coefficients(page: &mut Page, frames: &[Frame], among: Range<usize>) {
    let rows: usize = frames[among.clone()].iter().map(|it| it.loaded.table.rows).sum();
    for slot in 0..page.slots.len() {
        if !page.is_open(slot) || page.slots[slot].is_bound() {
            continue;
        }
        let (low, high) = page.slots[slot].range(1.0);
        let leads = among.clone().flat_map(|frame| {
            let index = &frames[frame].index;
            let facts = index.between(low, high).iter().map(|entry| index.fact(entry));
            let own = facts.filter(|it| it.stat == Stat::Only);
            own.map(move |fact| Term { frame, quantity: fact.into(), scale: 1.0 })
        });
        let mut all: Vec<Reading> = leads.filter_map(|it| read(page, frames, (slot, it))).collect();
        all.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        let Some((best, others)) = all.split_first() else { continue };
        let value = |it: &Reading| it.figures[0].1.value(frames);
        let is_rivalled =
            others.iter().any(|it| it.bits > best.bits - MARGIN && value(it) != value(best));
        if best.bits >= CHANCE_BITS + log2(rows as f64) && !is_rivalled {
            for &(slot, term) in &best.figures {
                page.found[slot] = Some(Found::new(term, true));
            }
        }
    }
}

/// The report that a figure opens, if it is this result.
fn read(page: &Page, frames: &[Frame], (first, lead): (usize, Term)) -> Option<Reading> {
    let (frame, fact) = (&frames[lead.frame], lead.quantity.fact);
    let (kind, names) = REPORTS.iter().find(|it| it.0 == frame.measure(fact.measure).name)?;
    let as_result = |slot: usize, name: &str| {
        let measure = frame.measures.iter().position(|it| it.name == name)? as u16;
        let term = Term { quantity: Fact { measure, ..fact }.into(), ..lead };
        let may_be = page.is_open(slot) && (name == "p" || !page.slots[slot].is_bound());
        (may_be && page.slots[slot].fits(term.value(frames)?)).then_some((slot, term))
    };
    let (mut names, mut figures) = (Vec::from_iter(names.split(',')), vec![(first, lead)]);
    let is_near = |&slot: &usize| {
        let between =
            page.writeup.text().get(page.slots[slot - 1].end..page.slots[slot].span.start);
        between.is_some_and(|it| it.split_whitespace().map(str::len).sum::<usize>() <= REACH)
    };
    let mut strays = 0;
    for slot in (first + 1..page.slots.len()).take_while(is_near) {
        match names.iter().enumerate().find_map(|(at, name)| Some((at, as_result(slot, name)?))) {
            Some((at, figure)) => {
                names.remove(at);
                figures.push(figure);
            }
            // One may be the level of an interval.
            None if strays == 0 && page.slots[slot].figure.half_unit == 0.5 => strays += 1,
            None => break,
        }
    }
    // Given the estimate and one more, the rest follow, and only sharpen that one.
    let mut bits: Vec<f64> = figures[1..].iter().map(|it| page.slots[it.0].bits).collect();
    bits.sort_by(f64::total_cmp);
    let finest = bits.pop().filter(|_| *kind != "f");
    let mut bits = page.slots[first].bits + finest.map_or(0.0, |it| it - 1.0) + bits.len() as f64;
    if *kind == "f" {
        let df = [(first.checked_sub(2)?, "df"), (first - 1, "df_residual")];
        figures.extend(
            df.into_iter().map(|(slot, name)| as_result(slot, name)).collect::<Option<Vec<_>>>()?,
        );
        bits += page.slots[first - 1].bits;
    }
    (figures.len() > 1).then_some(Reading { figures, bits })
}
