//! Writes the `[printed]` entries of one table.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::axes::{Axis, only_printed};
use super::naming::Called;
use super::templates::{Bystander, shortest};
use super::{Drafter, Entry, Needs, Section, key, set_where};
use crate::suggest::data::{MeasureKind, ROWS, Scope, Wording};
use crate::suggest::page::{Form, GridCell, Page};
use crate::suggest::words::is_filler;
use retally_base::value::Scalar;
use retally_verify::judge::loose;

/// Stacking takes a table and labels, which pay only for at least so many measures.
const FEWEST_STACKED: usize = 4;

/// The figures of one cell that come from one frame.
struct Part<'a> {
    cell: &'a GridCell,
    slots: Vec<usize>,
    /// The rows that all of them are about.
    scope: Scope,
}

impl<'a> Drafter<'a> {
    pub(super) fn add_table(&mut self, page: usize, grid: usize) {
        let own = &self.pages[page];
        let mut groups: IndexMap<(usize, u64, bool), Vec<Part>> = IndexMap::new();
        // No entry can tell apart cells that have the same headings and print different figures.
        let mut printed: HashMap<_, HashSet<Vec<&str>>> = HashMap::new();
        for cell in &own.grids[grid].cells {
            let figures = cell.slots.iter().map(|&it| own.slots[it].figure.text.as_str());
            printed.entry(&cell.headings).or_default().insert(figures.collect());
        }
        for cell in own.grids[grid].cells.iter().filter(|it| printed[&it.headings].len() == 1) {
            let mut parts: IndexMap<usize, Part> = IndexMap::new();
            for (slot, found) in cell.slots.iter().filter_map(|&it| Some((it, own.tabled(it)?))) {
                let scope = found.term.quantity.scope();
                let part = parts.entry(found.term.frame).or_insert(Part {
                    cell,
                    slots: Vec::new(),
                    scope,
                });
                part.scope = part.scope.shared_with(&scope);
                part.slots.push(slot);
            }
            parts.into_iter().for_each(|(frame, part)| {
                let is_filtered = part
                    .slots
                    .iter()
                    .filter_map(|&it| own.tabled(it))
                    .any(|it| it.form == Form::Filtered);
                groups.entry((frame, part.scope.dims(), is_filtered)).or_default().push(part)
            });
        }
        if groups.is_empty() {
            return;
        }
        let called = self.called(page, grid);
        for ((frame, _, is_filtered), parts) in groups {
            self.add_entry((page, &called), frame, &parts, !is_filtered);
        }
    }

    fn add_entry(
        &mut self,
        (page, called): (usize, &Called),
        id: usize,
        parts: &[Part<'a>],
        may_group: bool,
    ) {
        let (frame, cells) =
            (&self.frames[id], parts.iter().map(|part| part.cell).collect::<Vec<_>>());
        let fixed = parts.iter().fold(parts[0].scope, |all, part| all.shared_with(&part.scope));
        let (mut axes, mut given) = (Vec::new(), fixed.dims());
        for level in parts[0].scope.within(!given).levels().iter().filter(|_| may_group) {
            let dimension = frame.dim(level.dim);
            let value =
                |part: &Part| part.scope.level_of(level.dim).map(|it| frame.level(it).to_string());
            let axis = Axis {
                column: dimension.name.clone(),
                values: parts.iter().filter_map(value).collect(),
                levels: dimension.levels.iter().map(Scalar::to_string).collect(),
                is_numeric: dimension.is_numeric(),
            };
            // What the headings cannot name goes into each hole's `filter`.
            if let Some(labels) = self.labels_for(&axis, &cells) {
                self.add_labels(labels);
                axes.push(axis);
                given |= 1 << level.dim;
            }
        }
        let conditions = [frame.conditions(&fixed), only_printed(&axes)].concat();
        let (mut needs, mut source) = (Needs::default(), frame.loaded.source.clone());
        let wording = Wording { given, ..Wording::default() };
        let mut templates = self.templates(page, parts, wording, &mut needs);
        if let Some(axis) = self.measure_axis(page, id, parts).filter(|_| may_group)
            && let Some(labels) = self.labels_for(&axis, &cells)
        {
            let stacked =
                self.templates(page, parts, Wording { is_stacked: true, ..wording }, &mut needs);
            let kinds = |all: &[(&GridCell, String)]| {
                all.iter().map(|it| &it.1).collect::<IndexSet<_>>().len()
            };
            if kinds(&stacked) + axis.levels.len() + 2 < kinds(&templates) {
                let mut table = Section::new("tables", &format!("{} long", source.relation));
                table.read(&source).set_list("stack", &axis.levels);
                let table = self.helper(table);
                (source.relation, source.section, templates) =
                    (table.name.clone(), Some(table), stacked);
                self.add_labels(labels);
                axes.push(axis);
            }
        }
        if self.only_labels {
            return;
        }
        let bystanders = self.bystanders(called, &cells, &axes);
        let Some(layout) = shortest(&templates, &bystanders) else { return };
        let mut entry = Section::new("printed", "");
        called.phrase.iter().for_each(|phrase| _ = entry.set("table", phrase));
        entry.read(&source);
        set_where(&mut entry, &conditions);
        entry.set_list("by", &axes.iter().map(|axis| &axis.column).collect::<Vec<_>>());
        needs.add_to(&mut entry);
        for (headings, template) in &layout.templates {
            let name = if headings.is_empty() {
                "cell".into()
            } else {
                format!("cell.{}", key(&headings.join(" | ")))
            };
            entry.set(&name, template);
        }
        entry.set_list("skip", &layout.skip);
        let mut found =
            parts.iter().flat_map(|part| &part.slots).map(|&it| &self.pages[page].found[it]);
        if !layout.is_complete || found.any(|it| it.as_ref().is_some_and(|it| it.has_strays)) {
            entry.set_toml("complete", "false".into());
        }
        entry.set_toml("review", "true".into());
        let figures = parts.iter().flat_map(|part| &part.slots).map(|&slot| (page, slot));
        // A table that is printed twice under one caption needs one entry.
        match self.entries.iter_mut().find(|other| other.section.keys == entry.keys) {
            Some(twin) => twin.figures.extend(figures),
            None => {
                let title = called
                    .phrase
                    .as_deref()
                    .filter(|it| it.contains(|c: char| c.is_ascii_alphabetic()));
                let words = title.unwrap_or(&source.relation).split(|c: char| !c.is_alphanumeric());
                let is_telling = |word: &&str| {
                    word.len() > 2
                        && !is_filler(word)
                        && *word != "tab"
                        && !word.starts_with(char::is_numeric)
                };
                entry.name = self
                    .entry_names
                    .fresh(&words.filter(is_telling).take(3).collect::<Vec<_>>().join(" "));
                self.entries.push(Entry { section: entry, figures: figures.collect() });
            }
        }
    }

    fn templates(
        &mut self,
        page: usize,
        parts: &[Part<'a>],
        wording: Wording,
        needs: &mut Needs,
    ) -> Vec<(&'a GridCell, String)> {
        let Page { writeup, slots, found, .. } = &self.pages[page];
        let mut template = |part: &Part<'a>| {
            let between = part.cell.words_between(writeup, slots);
            let mut text = between[0].clone();
            for (&slot, words) in part.cell.slots.iter().zip(&between[1..]) {
                text += &match found[slot].as_ref().filter(|_| part.slots.contains(&slot)) {
                    Some(found) => self.hole(needs, &slots[slot], found, wording),
                    None => {
                        format!("{{_}}{}", writeup.excerpt(slots[slot].span.end..slots[slot].end))
                    }
                };
                text += words;
            }
            (
                part.cell,
                text.replace(['†', '‡', '§', '¶'], "").trim_end_matches('^').trim().to_owned(),
            )
        };
        parts.iter().map(&mut template).collect()
    }

    /// The `name` column of a stacked table, if each cell is about one plain column.
    fn measure_axis(&self, page: usize, id: usize, parts: &[Part]) -> Option<Axis> {
        let frame = &self.frames[id];
        let measure = |part: &Part| {
            let quantities = part
                .slots
                .iter()
                .filter_map(|&it| Some(self.pages[page].found[it].as_ref()?.term.quantity));
            let mut measures = IndexSet::new();
            for quantity in quantities {
                let is_plain = quantity.fact.stat.partner().is_none()
                    && frame.pool(&quantity.fact).is_none()
                    && quantity.versus.is_none_or(|it| !it.is_baseline);
                measures.extend(
                    quantity.facts().map(|fact| if is_plain { fact.measure } else { ROWS }),
                );
            }
            let measure = frame.measure(*measures.first().filter(|_| measures.len() == 1)?);
            let is_safe = !measure.name.contains(['{', '}', '*'])
                && part.scope.levels().iter().all(|it| frame.dim(it.dim).name != measure.name);
            (matches!(measure.kind, MeasureKind::Column) && is_safe).then(|| measure.name.clone())
        };
        let values: Vec<String> = parts.iter().map(measure).collect::<Option<_>>()?;
        let levels: Vec<String> =
            values.iter().cloned().collect::<IndexSet<_>>().into_iter().collect();
        let is_free = !frame.loaded.has_column("name") && !frame.loaded.has_column("value");
        (is_free && levels.len() >= FEWEST_STACKED).then(|| Axis {
            column: "name".into(),
            values,
            levels,
            is_numeric: false,
        })
    }

    fn bystanders(&self, called: &Called, own: &[&GridCell], axes: &[Axis]) -> Vec<Bystander<'a>> {
        let namers: Vec<_> = axes.iter().map(|axis| self.namer(axis)).collect();
        let places: HashSet<*const GridCell> =
            own.iter().map(|&cell| std::ptr::from_ref(cell)).collect();
        let spelled = |cell: &GridCell| Vec::from_iter(cell.headings.iter().map(|it| loose(&it.1)));
        let spellings: HashSet<Vec<String>> = own.iter().map(|it| spelled(it)).collect();
        let mut all = Vec::new();
        for &(page, grid) in &called.tables {
            let (page, cells) = (&self.pages[page], &self.pages[page].grids[grid].cells);
            let is_home = cells.iter().any(|cell| places.contains(&std::ptr::from_ref(cell)));
            let others = cells.iter().filter(|&cell| !places.contains(&std::ptr::from_ref(cell)));
            // The same cell in a copy of the table is the entry's too.
            let others = others.filter(|cell| is_home || !spellings.contains(&spelled(cell)));
            let bystanders = others.map(|cell| Bystander {
                cell,
                names_a_group: namers.iter().all(|names| names(cell)),
                is_checked: cell.slots.is_empty() || cell.slots.iter().any(|&it| !page.is_open(it)),
            });
            let bystanders: Vec<Bystander> = bystanders.collect();
            // With no `table`, one in which no cell names a group is passed over.
            if is_home || called.phrase.is_some() || bystanders.iter().any(|it| it.names_a_group) {
                all.extend(bystanders);
            }
        }
        all
    }
}
