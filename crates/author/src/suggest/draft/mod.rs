//! Writes what was found as sections of a contract, and keeps only what the verifier bears out.

mod axes;
mod cells;
mod naming;
mod quotes;
mod rehearsal;
mod section;
mod templates;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

pub use rehearsal::{Base, Rehearsed, rehearse};
pub use section::{FreshNames, Section, Source, Widening, key, list, shown, string};

use super::data::{End, Frame, Stat, Term, Wording};
use super::page::{Found, Page, Slot, Unit};
use retally_contract::printed::Headings;

/// The order of a contract's sections.
const KINDS: [&str; 6] = ["inputs", "tables", "models", "intervals", "claims", "printed"];

/// A `[printed]` entry, with the page and slot of each figure that it is meant to check.
pub struct Entry {
    pub section: Section,
    pub figures: Vec<(usize, usize)>,
}

/// Each value's printed names.
type Labels = IndexMap<String, Vec<Headings>>;

struct Drafter<'a> {
    pages: &'a [Page],
    frames: &'a [Frame],
    base: &'a Base<'a>,
    names: FreshNames,
    /// The names of entries, which need not differ from those of tables.
    entry_names: FreshNames,
    /// Those that the draft adds. `None` if it may add none.
    labels: Option<Labels>,
    /// Whether it is a first pass, whose entries nobody reads.
    only_labels: bool,
    helpers: Vec<Arc<Section>>,
    entries: Vec<Entry>,
}

/// The text that a draft adds, with the bytes that each entry takes up in it.
struct Written {
    text: String,
    spans: Vec<Range<usize>>,
}

impl<'a> Drafter<'a> {
    fn draft(pages: &'a [Page], frames: &'a [Frame], base: &'a Base, may_label: bool) -> Self {
        let pass = |labels: Option<Labels>, only_labels: bool| {
            let (names, entry_names) = (base.names.clone(), base.entry_names.clone());
            let (helpers, entries) = Default::default();
            let mut drafter = Self {
                pages,
                frames,
                base,
                names,
                entry_names,
                labels,
                only_labels,
                helpers,
                entries,
            };
            for (page, own) in pages.iter().enumerate() {
                (0..own.grids.len()).for_each(|grid| drafter.add_table(page, grid));
            }
            drafter
        };
        // A later table's labels can make an earlier one's cells name a group.
        let mut drafter =
            pass(may_label.then(|| pass(Some(Labels::new()), true).labels).flatten(), false);
        drafter.add_sentences();
        drafter
    }

    /// A section that entries share. One with the same keys is made only once.
    fn helper(&mut self, mut section: Section) -> Arc<Section> {
        let is_same = |it: &&Arc<Section>| it.kind == section.kind && it.keys == section.keys;
        if let Some(known) = self.helpers.iter().find(is_same) {
            return known.clone();
        }
        let names = if section.kind == "tables" { &mut self.names } else { &mut self.entry_names };
        section.name = names.fresh(&section.name);
        self.helpers.push_mut(Arc::new(section)).clone()
    }

    /// A figure's hole, and that of its stars. `entry` learns what they need.
    fn hole(&mut self, entry: &mut Needs, slot: &Slot, found: &Found, wording: Wording) -> String {
        let (term, frame) = (found.term, &self.frames[found.term.frame]);
        let baseline = term
            .quantity
            .versus
            .filter(|it| it.is_baseline)
            .map(|it| self.baseline(&term, it.other));
        let mut sql = term.sql(
            self.frames,
            Wording { baseline: baseline.as_ref().map(|it| &*it.name), ..wording },
        );
        entry.sections.extend(baseline);
        entry.drops_missing |= term.quantity.meets_missing(frame);
        if let (Some(method), Stat::Bound(_, end)) =
            (term.quantity.fact.stat.interval(), term.quantity.fact.stat)
        {
            let part = match end {
                End::Low => "low",
                End::High => "high",
                End::Margin => "margin",
            };
            let mut interval = Section::new("intervals", method);
            interval.set("method", method);
            entry.interval.get_or_insert(self.helper(interval));
            sql = format!("{part}({sql})");
        }
        if let Unit::Wrapped(wrapper) = slot.unit {
            sql = format!("{wrapper}({sql})");
        }
        let stars = found
            .stars
            .map(|(p, levels)| format!("{{stars({}{levels})}}", p.sql(self.frames, wording)));
        format!("{{{sql}}}{}", stars.unwrap_or_default())
    }

    fn baseline(&mut self, term: &Term, fact: super::data::Fact) -> Arc<Section> {
        let (frame, quantity) = (&self.frames[term.frame], super::data::Quantity::from(fact));
        let role = if fact.scope.levels().len() < term.quantity.fact.scope.levels().len() {
            "total"
        } else {
            "baseline"
        };
        let mut claim =
            Section::new("claims", &format!("{role} {}", frame.measure(fact.measure).name));
        claim.read(&frame.loaded.source);
        set_where(&mut claim, &frame.conditions(&fact.scope));
        claim.set("value", &quantity.sql(frame, Wording { given: u64::MAX, ..Wording::default() }));
        if quantity.meets_missing(frame) {
            claim.set("missing", "drop");
        }
        self.helper(claim)
    }

    /// Every section that the entries need, in the contract's order.
    fn sections(&self) -> Vec<Section> {
        fn gather(section: &Section, all: &mut Vec<Section>) {
            if !all.iter().any(|it| (it.kind, &it.name) == (section.kind, &section.name)) {
                let section = section.narrowed();
                section.needs.iter().for_each(|need| gather(need, all));
                all.push(section);
            }
        }
        let mut sections = Vec::new();
        self.entries.iter().for_each(|entry| gather(&entry.section, &mut sections));
        for (input, is_named) in &self.base.inputs {
            let is_pinned = sections.iter().any(|it| it.files() == input.files());
            if !is_pinned && (*is_named || self.entries.is_empty()) {
                sections.push(Section::clone(input));
            }
        }
        sections.sort_by_key(|section| KINDS.iter().position(|kind| *kind == section.kind));
        for place in 0..sections.len() {
            let (own, later) = sections[place..].split_first_mut().expect("it is there");
            if let Some(widening) = &own.widening {
                own.keys[0].1 = string(&widening.used_by(&*later).sql());
            }
        }
        let readers = sections.iter().filter(|it| it.kind != "inputs");
        let used: String = readers.map(Section::to_string).collect();
        for input in &mut sections {
            input.texts.retain(|name| name.split(['"', '\\']).all(|piece| used.contains(piece)));
        }
        sections
    }

    /// `pins` has the hash of each input by its name, once that is known.
    fn written(&self, pins: &HashMap<String, String>) -> Written {
        let label = |(value, names): (&String, &Vec<Headings>)| {
            let names: Vec<String> = names.iter().map(|name| name.join(" | ")).collect();
            format!("{} = {}\n", key(value), section::one_or_list(&names))
        };
        let labels: String = self.labels.iter().flatten().map(label).collect();
        let mut written = Written { text: String::new(), spans: Vec::new() };
        written.text += if self.base.ends_in_labels { &labels } else { "" };
        for mut section in self.sections() {
            let start = written.text.len();
            if let Some(pin) = pins.get(&section.name).filter(|_| section.kind == "inputs") {
                section.keys.push(("sha256".into(), string(pin)));
            }
            written.text += &section.to_string();
            written.spans.extend((section.kind == "printed").then_some(start..written.text.len()));
        }
        if !labels.is_empty() && !self.base.ends_in_labels {
            written.text += &format!("\n[labels]\n{labels}");
        }
        written
    }
}

/// What the holes of one entry ask of it.
#[derive(Default)]
struct Needs {
    sections: Vec<Arc<Section>>,
    interval: Option<Arc<Section>>,
    drops_missing: bool,
}

impl Needs {
    fn add_to(self, entry: &mut Section) {
        if self.drops_missing {
            entry.set("missing", "drop");
        }
        if let Some(interval) = &self.interval {
            entry.set("interval", &interval.name);
        }
        entry.needs.extend(self.sections.into_iter().chain(self.interval));
    }
}

fn set_where(section: &mut Section, conditions: &[String]) {
    if !conditions.is_empty() {
        section.set("where", &conditions.join(" and "));
    }
}
