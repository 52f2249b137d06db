//! Which columns an entry can put under `by`, and the labels that this takes.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::Drafter;
use crate::suggest::data::identifier;
use crate::suggest::page::{GridCell, naming_sides};
use crate::suggest::words::spells;
use retally_contract::printed::Headings;
use retally_sql::literal;
use retally_verify::judge::{Side, loose, trimmed};

/// A column whose value differs from cell to cell.
pub struct Axis {
    pub column: String,
    /// Its value for each cell of the entry.
    pub values: Vec<String>,
    /// All the values that it has in the data.
    pub levels: Vec<String>,
    pub is_numeric: bool,
}

/// Conditions that keep only the printed values, if the axes make very many other groups. Each of
/// those would be computed and reported too.
pub fn only_printed(axes: &[Axis]) -> Vec<String> {
    const MOST_GROUPS: f64 = 5000.0;
    let groups: f64 = axes.iter().map(|it| it.levels.len() as f64).product();
    let condition = |axis: &Axis| {
        let spelled = |it: &String| if axis.is_numeric { it.clone() } else { literal(it) };
        let printed = Vec::from_iter(axis.values.iter().map(spelled).collect::<IndexSet<_>>());
        (2 * printed.len() < axis.levels.len())
            .then(|| format!("{} in ({})", identifier(&axis.column), printed.join(", ")))
    };
    axes.iter().filter(|_| groups > MOST_GROUPS).filter_map(condition).collect()
}

impl Drafter<'_> {
    fn names_of(&self, value: &str) -> impl Iterator<Item = &Headings> {
        let own = self.labels.as_ref().and_then(|labels| labels.get(value));
        self.base.labels.get(value).into_iter().chain(own).flatten()
    }

    /// The labels that let each cell's headings name its value. `None` if no labels can.
    pub(super) fn labels_for(
        &self,
        axis: &Axis,
        cells: &[&GridCell],
    ) -> Option<Vec<(String, Headings)>> {
        let is_named = |(cell, value): &(&GridCell, &String)| {
            let has =
                |name: &String| cell.headings.iter().any(|(_, heading)| spells(heading, name));
            has(value) || self.names_of(value).any(|name| name.iter().all(has))
        };
        let mut cells: Vec<(&GridCell, &String)> =
            cells.iter().copied().zip(&axis.values).collect();
        // The label of a row is that of the `SE` under it too, and must not take that word in.
        let owners: HashSet<(&str, &String)> = (cells.iter())
            .filter(|it| it.0.inherited().is_none())
            .flat_map(|&(cell, value)| {
                cell.headings_on(false).into_iter().map(move |it| (it, value))
            })
            .collect();
        cells.retain(|&(cell, value)| {
            !cell.inherited().is_some_and(|it| owners.contains(&(it, value)))
        });
        let unnamed: Vec<_> = cells.iter().filter(|cell| !is_named(cell)).collect();
        if unnamed.is_empty() {
            return Some(Vec::new());
        }
        // Labels hold for every column, and codes such as 0 and 1 mean something else in each.
        let are_codes = axis.is_numeric && axis.values.iter().collect::<HashSet<_>>().len() <= 3;
        let sides = naming_sides(&cells).filter(|_| self.labels.is_some() && !are_codes)?;
        let mut labels = Vec::new();
        for (cell, value) in unnamed {
            let is_detail = |side: &Side| matches!(side, Side::Inherited(_));
            if cell.inherited().is_some() && sides.len() > 1 && sides.iter().any(is_detail) {
                return None;
            }
            let name: Headings =
                sides.iter().filter_map(|&it| cell.heading(it)).map(String::from).collect();
            let label = ((*value).clone(), name);
            if labels.contains(&label) {
                continue;
            }
            let spelling = loose(&label.1.join(" "));
            let has_it = |other: &String| {
                loose(other) == spelling || self.names_of(other).any(|own| *own == label.1)
            };
            let is_taken = axis.levels.iter().any(|other| other != *value && has_it(other));
            if is_taken
                || self.heads_another(axis, &label)
                || self.base.labels.contains_key(*value)
                || label.1.iter().any(|it| it.contains(" | "))
            {
                return None;
            }
            labels.push(label);
        }
        Some(labels)
    }

    /// Whether a label would also head some cell that names another value, in any table.
    fn heads_another(&self, axis: &Axis, (value, name): &(String, Headings)) -> bool {
        if axis.is_numeric {
            return false;
        }
        let cells = self.pages.iter().flat_map(|page| &page.grids).flat_map(|grid| &grid.cells);
        let headed = cells.filter(|cell| name.iter().all(|own| cell.has_heading(own)));
        let beside: HashSet<&String> = headed.flat_map(|it| &it.headings).map(|it| &it.1).collect();
        let others: HashSet<String> =
            axis.levels.iter().filter(|it| *it != value).map(|it| loose(it)).collect();
        let is_other =
            |it: &&String| trimmed(it).chain([it.as_str()]).any(|it| others.contains(&loose(it)));
        beside.iter().filter(|it| !name.contains(it)).any(is_other)
    }

    pub(super) fn add_labels(&mut self, labels: Vec<(String, Headings)>) {
        for (value, name) in labels {
            self.labels
                .iter_mut()
                .for_each(|all| all.entry(value.clone()).or_default().push(name.clone()));
        }
    }

    /// A test of whether a cell's headings name some value of an axis.
    pub(super) fn namer(&self, axis: &Axis) -> impl Fn(&GridCell) -> bool + use<> {
        let mut names: HashSet<String> = HashSet::new();
        for level in &axis.levels {
            let all = self.names_of(level).flatten().chain([level]);
            names.extend(all.flat_map(|name| trimmed(name).chain([name.as_str()]).map(loose)));
        }
        let is_numeric = axis.is_numeric;
        move |cell| {
            let spellings =
                cell.headings.iter().flat_map(|(_, it)| trimmed(it).chain([it.as_str()]));
            spellings.into_iter().any(|it| {
                names.contains(&loose(it)) || is_numeric && it.starts_with(char::is_numeric)
            })
        }
    }
}
