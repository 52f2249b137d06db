//! Notices two rows, or two columns, that hold each other's figures.

use std::collections::{BTreeMap, HashMap};

use crate::judge::entry::Judged;
use crate::judge::finding::{CellPlace, Check, Status};

/// A table, and a row or a column of it.
type Line = ((usize, usize), usize);

/// Gives the number and the label of a cell's row, or of its column.
type LineOf = fn(&CellPlace) -> (usize, &str);

/// Says so on each refuted figure of two lines that seem swapped.
pub fn explain_swaps(entries: &mut [&mut Judged]) {
    if entries.iter().all(|entry| entry.status != Status::Refuted) {
        return;
    }
    let sides: [(&str, LineOf); 2] = [
        ("rows", |cell| (cell.row, &cell.row_label)),
        ("columns", |cell| (cell.column, &cell.column_label)),
    ];
    for (noun, side) in sides {
        let swapped = swapped_lines(entries.iter().flat_map(|entry| &entry.checks), noun, side);
        for entry in entries.iter_mut().filter(|entry| entry.status == Status::Refuted) {
            for check in entry.checks.iter_mut().filter(|check| is_wrong_figure(check)) {
                let line = check.place.cell.as_ref().map(|cell| (cell.table, side(cell).0));
                if let Some(message) = line.and_then(|line| swapped.get(&line)) {
                    check.message = Some(message.clone());
                }
            }
            entry.describe_again();
        }
    }
}

fn is_wrong_figure(check: &Check) -> bool {
    check.status == Status::Refuted && check.exact.is_some()
}

/// A message for each line that prints what another should, while that one prints its own.
fn swapped_lines<'c>(
    checks: impl Iterator<Item = &'c Check>,
    noun: &str,
    side: LineOf,
) -> HashMap<Line, String> {
    let mut lines: BTreeMap<Line, Vec<(&CellPlace, &Check)>> = BTreeMap::new();
    for check in checks.filter(|check| is_wrong_figure(check)) {
        if let Some(cell) = check.place.cell.as_deref() {
            lines.entry((cell.table, side(cell).0)).or_default().push((cell, check));
        }
    }
    // The sort is stable, so the figures of one cell stay in the order of their holes.
    lines.values_mut().for_each(|line| line.sort_by_key(|(cell, _)| (cell.row, cell.column)));
    let texts = |line: &[(&CellPlace, &'c Check)], read: fn(&'c Check) -> &'c Option<String>| {
        line.iter().map(|(_, check)| read(check)).collect::<Vec<_>>()
    };
    let mut seen = HashMap::new();
    let mut swapped = HashMap::new();
    for (&(table, number), line) in &lines {
        let (printed, right) = (texts(line, |it| &it.text), texts(line, |it| &it.recomputed));
        let label = side(line[0].0).1;
        if let Some((other, other_label)) = seen.get(&(table, right.clone(), printed.clone())) {
            let message = format!("the {noun} \"{other_label}\" and \"{label}\" seem swapped");
            swapped.extend([((table, *other), message.clone()), ((table, number), message)]);
        }
        seen.insert((table, printed, right), (number, label));
    }
    swapped
}
