//! Verifies a draft, and gives up each figure on which the verifier and the search disagree.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Drafter, Entry, FreshNames, Labels, Section, Written, list, shown};
use crate::suggest::data::Frame;
use crate::suggest::engine::Engine;
use crate::suggest::page::{Form, Found, Page};
use retally_base::error::Result;
use retally_contract::Contract;
use retally_store::snapshot::Snapshot;
use retally_verify::judge::{Anchor, Check, Status, loose};
use retally_verify::report::Report;
use retally_verify::{Project, Setting};

/// After so many rounds, an entry with any fault goes whole, so that the rounds end.
const PATIENCE: usize = 8;
/// More cells of one table than this would make too long a contract in a longer form.
const MOST_RETRIED: usize = 150;

/// What a draft starts from.
#[derive(Default)]
pub struct Base<'a> {
    /// The contract that it is appended to. `None` if it is a new one.
    pub text: Option<&'a str>,
    pub decimal: char,
    /// Of tables, and of entries.
    pub names: FreshNames,
    pub entry_names: FreshNames,
    pub labels: Labels,
    /// Whether the text has `[labels]`, and whether that is its last section.
    pub has_labels: bool,
    pub ends_in_labels: bool,
    /// How each of the text's own claims stands.
    pub statuses: Vec<Status>,
    /// Inputs to pin if nothing is found, and those that were named to pin in any case.
    pub inputs: Vec<(Arc<Section>, bool)>,
    /// Write-ups to list even if nothing is found in them.
    pub writeups: Vec<String>,
    /// Such as a PDF of one of the pages. Each is listed if the entries can read it.
    pub renderings: Vec<String>,
}

pub struct Rehearsed {
    /// The whole contract.
    pub text: String,
    pub report: Report,
    /// The names of the entries that were added.
    pub entries: Vec<String>,
    /// The files of each input that was added: its path, with its pattern.
    pub inputs: Vec<String>,
}

/// What to give up after one round.
#[derive(Default)]
struct Faults {
    figures: HashSet<(usize, usize)>,
    stars: HashSet<(usize, usize)>,
    /// Figures whose entries must pass over the cells that name no group.
    incomplete: Vec<(usize, usize)>,
    /// Those whose entries must keep to their own table.
    local: Vec<(usize, usize)>,
}

/// An entry that would hold, but for figures that it was not meant to take.
struct Clash<'a> {
    entry: &'a Entry,
    taken: Vec<(usize, usize)>,
}

pub fn rehearse(
    pages: &mut Vec<Page>,
    frames: &[Frame],
    base: &Base,
    engine: &Engine,
) -> Result<Rehearsed> {
    let mut may_label = !base.has_labels || base.ends_in_labels;
    for round in 0.. {
        if base.text.is_none() {
            let has_claims = pages.iter().any(|page| page.found.iter().any(Option::is_some));
            let mut place = 0..;
            pages.retain(|page| {
                let is_best = place.next() == Some(0) && !has_claims;
                is_best
                    || base.writeups.contains(&page.writeup.path)
                    || page.found.iter().any(Option::is_some)
            });
        }
        let drafter = Drafter::draft(pages, frames, base, may_label);
        let (head, written) = (drafter.head(&[]), drafter.written(&HashMap::new()));
        let faults = match verify(&(head.clone() + &written.text), engine) {
            Ok(report) if drafter.disturbs(&report) && may_label => {
                may_label = false;
                continue;
            }
            Ok(report) => match drafter.faults(&report, round >= PATIENCE) {
                faults if faults.is_empty() => {
                    return drafter.finish(report, engine);
                }
                faults => faults,
            },
            Err(error) => {
                let places: Vec<usize> = error
                    .problems
                    .iter()
                    .map(|it| it.span.start.saturating_sub(head.len()))
                    .collect();
                drafter.invalid(&written, &places).ok_or(error)?
            }
        };
        give_up(pages, &faults.figures, round < PATIENCE);
        for (page, slot) in faults.incomplete {
            pages[page].found[slot].iter_mut().for_each(|found| found.has_strays = true);
        }
        for (page, slot) in faults.local {
            pages[page].found[slot].iter_mut().for_each(|found| found.is_local = true);
        }
        for (page, slot) in faults.stars {
            pages[page].found[slot].iter_mut().for_each(|found| found.stars = None);
        }
    }
    unreachable!("each round gives something up")
}

/// Drops figures. A few cells of a table get another chance, in a longer form.
fn give_up(pages: &mut [Page], figures: &HashSet<(usize, usize)>, may_retry: bool) {
    let table = |&(page, slot): &(usize, usize)| Some((page, pages[page].slots[slot].cell?.0));
    let mut counts: HashMap<(usize, usize), usize> = HashMap::new();
    figures.iter().filter_map(table).for_each(|table| *counts.entry(table).or_default() += 1);
    for &(place, slot) in figures {
        let page = &mut pages[place];
        let are_few = |(grid, _)| counts[&(place, grid)] <= MOST_RETRIED;
        let has_chance = may_retry && page.slots[slot].cell.is_some_and(are_few);
        page.found[slot] = page.found[slot].take().filter(|_| has_chance).and_then(|it| {
            let form = match it.form {
                Form::Grouped => Form::Filtered,
                Form::Filtered => Form::Quoted,
                Form::Quoted => return None,
            };
            Some(Found { form, ..it })
        });
    }
}

impl Faults {
    fn is_empty(&self) -> bool {
        self.figures.is_empty()
            && self.stars.is_empty()
            && self.incomplete.is_empty()
            && self.local.is_empty()
    }
}

fn verify(text: &str, engine: &Engine) -> Result<Report> {
    let snapshot = Snapshot::of_draft(engine.contract, text.as_bytes())?;
    let contract = Contract::parse(snapshot.contract_name(), text.as_bytes())?;
    Ok(Project::amended(snapshot, contract, Setting::new(engine.budget))?.verify()?.report)
}

impl Drafter<'_> {
    fn head(&self, renderings: &[&String]) -> String {
        if let Some(text) = self.base.text {
            let is_open = !text.ends_with('\n') && !self.entries.is_empty();
            return format!("{text}{}", if is_open { "\n" } else { "" });
        }
        let paths: Vec<&String> = self
            .pages
            .iter()
            .map(|page| &page.writeup.path)
            .chain(renderings.iter().copied())
            .collect();
        let mut head = String::from("format = 1\n");
        head.extend((!paths.is_empty()).then(|| format!("writeups = {}\n", list(&paths))));
        head.extend(
            (self.base.decimal != '.').then(|| format!("decimal = \"{}\"\n", self.base.decimal)),
        );
        head
    }

    fn entry_of(&self, claim: &str) -> Option<&Entry> {
        let (name, _) = claim.rsplit_once('.')?;
        self.entries.iter().find(|entry| entry.section.name == name)
    }

    /// Whether the draft's labels change what the contract's own claims find.
    fn disturbs(&self, report: &Report) -> bool {
        let is_added = |name: &str| {
            self.entry_of(name).is_some()
                || self.helpers.iter().any(|it| it.kind == "claims" && it.name == name)
        };
        let own = report.for_owner().claims.iter().filter(|claim| !is_added(&claim.name));
        !own.map(|claim| claim.status).eq(self.base.statuses.iter().copied())
    }

    /// The entries in which the contract is invalid, or else the last, since something has to go.
    fn invalid(&self, written: &Written, places: &[usize]) -> Option<Faults> {
        let is_at_fault = |(span, _): &(&std::ops::Range<usize>, &Entry)| {
            places.iter().any(|at| span.contains(at))
        };
        let mut entries: Vec<&Entry> =
            written.spans.iter().zip(&self.entries).filter(is_at_fault).map(|it| it.1).collect();
        if entries.is_empty() {
            entries.push(self.entries.last()?);
        }
        Some(Faults {
            figures: entries.into_iter().flat_map(|it| it.figures.clone()).collect(),
            ..Faults::default()
        })
    }

    fn faults(&self, report: &Report, is_impatient: bool) -> Faults {
        let report = report.for_owner();
        let places: Vec<Option<usize>> = (report.writeups.keys())
            .map(|path| self.pages.iter().position(|page| page.writeup.path == *path))
            .collect();
        let mut faults = Faults::default();
        let (mut borne_out, mut broken, mut clashes) = (HashSet::new(), HashSet::new(), Vec::new());
        for entry in &self.entries {
            let claims = || {
                report.claims.iter().filter(|it| {
                    it.name.rsplit_once('.').is_some_and(|it| it.0 == entry.section.name)
                })
            };
            let meant: HashSet<_> = entry.figures.iter().copied().collect();
            let (mut good, mut bad, mut taken) = (HashSet::new(), HashSet::new(), Vec::new());
            let mut is_broken = claims().any(|claim| claim.status == Status::Error);
            for check in claims().flat_map(|claim| &claim.figures) {
                let figure = match &check.place.anchor {
                    Some(Anchor::Writeup(index, span)) => places[*index]
                        .and_then(|it| Some((it, self.pages[it].slots_in(span).next()?))),
                    _ => None,
                };
                match figure {
                    Some(figure) if meant.contains(&figure) && check.wanted.is_some() => {
                        faults.stars.extend((!check.status.holds()).then_some(figure));
                    }
                    Some(figure) if meant.contains(&figure) && self.agrees(figure, check) => {
                        _ = good.insert(figure)
                    }
                    Some(figure) if meant.contains(&figure) => _ = bad.insert(figure),
                    // A copy of the table or the sentence may hold too.
                    _ if check.status.holds() => {}
                    _ => {
                        is_broken = true;
                        taken.extend(figure);
                    }
                }
            }
            good.retain(|figure| !bad.contains(figure));
            let is_whole = good.len() == meant.len();
            if is_broken && is_whole {
                clashes.push(Clash { entry, taken });
                broken.extend(good.drain());
            } else if is_impatient && !is_whole {
                good.clear();
            }
            borne_out.extend(good);
        }
        for (page, own) in self.pages.iter().enumerate() {
            let found = (0..own.slots.len()).filter(|&slot| own.found[slot].is_some());
            let lost = found.map(|slot| (page, slot));
            faults
                .figures
                .extend(lost.filter(|it| !borne_out.contains(it) && !broken.contains(it)));
        }
        // A cell may have been lost only to a like table.
        let may_be_local = |&(page, slot): &(usize, usize)| {
            !is_impatient && self.pages[page].tabled(slot).is_some_and(|it| !it.is_local)
        };
        faults.local.extend(faults.figures.extract_if(may_be_local));
        // An entry may break only on what is given up now, so it waits for a round with no other fault.
        if is_impatient {
            faults.figures.extend(broken);
        } else if faults.is_empty() {
            clashes.iter().for_each(|clash| self.settle(clash, &mut faults));
        }
        faults
    }

    /// Gives up the least that may end a clash.
    fn settle(&self, Clash { entry, taken }: &Clash, faults: &mut Faults) {
        let headings = |&(page, slot): &(usize, usize)| {
            let (grid, cell) = self.pages[page].slots[slot].cell?;
            let headings = self.pages[page].grids[grid].cells[cell].headings.iter();
            Some(headings.map(|(_, text)| loose(text)).collect::<Vec<_>>())
        };
        let table = |&(page, slot): &(usize, usize)| {
            (page, self.pages[page].slots[slot].cell.map(|it| it.0))
        };
        let is_elsewhere = taken.iter().any(|it| table(it) != table(&entry.figures[0]));
        let taken: HashSet<Vec<String>> = taken.iter().filter_map(headings).collect();
        let has_twin =
            |figure: &&(usize, usize)| headings(figure).is_some_and(|it| taken.contains(&it));
        let twins: Vec<_> = entry.figures.iter().filter(has_twin).collect();
        let is_complete = entry.section.keys.iter().all(|(key, _)| key != "complete");
        let is_shared = |&(page, slot): &(usize, usize)| {
            self.pages[page].tabled(slot).is_some_and(|it| !it.is_local)
        };
        match () {
            _ if is_elsewhere && entry.figures.iter().any(is_shared) => {
                faults.local.extend(&entry.figures)
            }
            _ if !twins.is_empty() => faults.figures.extend(twins),
            _ if is_complete && !taken.is_empty() => faults.incomplete.extend(&entry.figures),
            _ => faults.figures.extend(&entry.figures),
        }
    }

    fn agrees(&self, (page, slot): (usize, usize), check: &Check) -> bool {
        let (found, slot) = (&self.pages[page].found[slot], &self.pages[page].slots[slot]);
        let Some((found, exact)) = found.as_ref().zip(check.exact) else { return false };
        let is_close = |value: f64| (value / slot.size - exact).abs() <= 1e-6 * exact.abs() + 1e-12;
        found.term.value(self.frames).is_some_and(is_close)
            && (check.status.holds() || check.status == Status::Refuted && !found.holds)
    }

    /// Adds the renderings that the entries can read, and the pins.
    fn finish(&self, mut report: Report, engine: &Engine) -> Result<Rehearsed> {
        let sections = self.sections();
        let inputs = sections.iter().filter(|section| section.kind == "inputs");
        let pins = inputs.map(|input| Ok((input.name.clone(), engine.pin(input)?.to_string())));
        let body = self.written(&pins.collect::<Result<_>>()?).text;
        let mut listed = Vec::new();
        for rendering in self.base.renderings.iter().take(4) {
            listed.push(rendering);
            let trial = verify(&(self.head(&listed) + &body), engine).ok();
            match trial.filter(|trial| {
                self.base.writeups.contains(rendering) || is_read_well(trial, rendering)
            }) {
                Some(trial) => report = trial,
                None => _ = listed.pop(),
            }
        }
        let entries = self.entries.iter().map(|entry| entry.section.name.clone()).collect();
        let files =
            sections.iter().filter_map(Section::files).map(|(path, pattern)| shown(path, pattern));
        let inputs = files.collect::<indexmap::IndexSet<_>>().into_iter().collect();
        Ok(Rehearsed { text: self.head(&listed) + &body, report, entries, inputs })
    }
}

/// Whether every figure that is found in a file is held against a result.
fn is_read_well(report: &Report, file: &str) -> bool {
    let checks = report.claims.iter().flat_map(|claim| &claim.figures);
    let mut own = checks.filter(|check| check.place.file == file).peekable();
    own.peek().is_some() && own.all(|check| check.status.holds() || check.exact.is_some())
}
