//! The cells of a table. Line ends do not end rows: the number of columns does.

use std::sync::LazyLock;

use regex::Regex;

use super::attributes::AttributeList;
use crate::read::plain::{self, Passage, SourceCell};

/// The most columns that a table may have, and the most that one cell may span or fill.
const MOST_COLUMNS: usize = 1000;

/// What may stand just before a cell's bar: copies (`3*`), a span (`2.3+`), alignment and a style.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:([0-9]+)\*|([0-9]+)?(?:\.([0-9]+))?\+)?[<^>]?(?:\.[<^>])?([adehlmsv])?$";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// Whether a line opens or closes a table: `|===`, or `,===` for one of CSV.
pub fn is_fence(text: &str) -> bool {
    let rule = text.strip_prefix(['|', ',', ':']).unwrap_or_default();
    rule.len() >= 3 && rule.bytes().all(|byte| byte == b'=')
}

/// The rows of the table whose lines stand between two such fences.
pub fn rows(lines: &[Passage], fence: &str, list: &AttributeList) -> Vec<Vec<SourceCell>> {
    let usual = match list.get("format") {
        Some("csv") => ',',
        Some("tsv") => '\t',
        Some("dsv") => ':',
        _ => fence.chars().next().unwrap_or('|'),
    };
    let given = list.get("separator").map(|given| given.replace(r"\t", "\t"));
    let separator = given.and_then(|given| given.chars().next()).unwrap_or(usual);
    let groups = match usual {
        '|' => prefixed_cells(lines, separator),
        _ => plain::records(lines, separator, '"'),
    };
    let mut bold = list.get("cols").map(bold_columns).unwrap_or_default();
    if bold.is_empty() {
        let width: usize = groups.first().into_iter().flatten().map(|cell| cell.columns).sum();
        bold.resize(width.clamp(1, MOST_COLUMNS), false);
    }
    // For each column, the first row that no cell so far reaches down to.
    let mut free_from = vec![0; bold.len()];
    let (mut rows, mut column) = (vec![Vec::new()], 0);
    for mut cell in groups.into_iter().flatten() {
        while free_from.get(column).is_none_or(|&free| free >= rows.len()) {
            column += 1;
            if column >= bold.len() {
                // A row that is covered all the way across takes no line of the table.
                let is_covered = rows.last().is_some_and(Vec::is_empty);
                free_from.iter_mut().filter(|_| is_covered).for_each(|free| *free = 0);
                rows.extend((!is_covered).then(Vec::new));
                column = 0;
            }
        }
        let (row, end) = (rows.len() - 1, bold.len().min(column + cell.columns));
        free_from[column..end].fill(row + cell.rows);
        cell.is_bold |= bold[column];
        rows[row].push(cell);
    }
    rows
}

/// For each column of `cols="1,2s,3*^"`, whether its style is strong.
fn bold_columns(specification: &str) -> Vec<bool> {
    if let Ok(count) = specification.trim().parse::<usize>() {
        return vec![false; count.min(MOST_COLUMNS)];
    }
    let columns = specification.split([',', ';']).flat_map(|column| {
        let count = column.split_once('*').and_then(|(count, _)| count.trim().parse().ok());
        std::iter::repeat_n(column.trim().ends_with('s'), count.unwrap_or(1))
    });
    columns.take(MOST_COLUMNS).collect()
}

/// The cells that each start with the separator, grouped by the line on which they start.
fn prefixed_cells(lines: &[Passage], separator: char) -> Vec<Vec<SourceCell>> {
    // Each cell, with how many times it stands.
    let mut groups = Vec::<Vec<(SourceCell, usize)>>::new();
    for line in lines {
        let (text, mut from) = (line.text(), 0);
        let bars = text.match_indices(separator).filter(|(at, _)| !text[..*at].ends_with('\\'));
        for (at, bar) in bars.chain([(text.len(), "")]) {
            let before = &text[from..at];
            let word = before.rsplit([' ', '\t']).next().unwrap_or_default();
            let may_specify =
                !bar.is_empty() && !word.is_empty() && (from == 0 || word.len() < before.len());
            let specifier = may_specify.then(|| SPECIFIER.captures(word)).flatten();
            let content = &before[..before.len() - specifier.as_ref().map_or(0, |_| word.len())];
            match groups.last_mut().and_then(|group| group.last_mut()) {
                _ if content.trim().is_empty() && from == 0 => {}
                Some((open, _)) => open.lines.push(line.locate(content)),
                None => groups.push(vec![(SourceCell::of(vec![line.locate(content)]), 1)]),
            }
            if bar.is_empty() {
                break;
            }
            let part = |index: usize| Some(specifier.as_ref()?.get(index)?.as_str());
            let count = |index| {
                part(index).and_then(|it| it.parse().ok()).unwrap_or(1).clamp(1, MOST_COLUMNS)
            };
            let cell = SourceCell {
                lines: Vec::new(),
                columns: count(2),
                rows: count(3),
                is_bold: part(4) == Some("s"),
            };
            groups.extend((from == 0).then(Vec::new));
            groups.last_mut().into_iter().for_each(|group| group.push((cell.clone(), count(1))));
            from = at + bar.len();
        }
    }
    // Copies may add as many cells as the table has bytes, and no more.
    let mut spare = MOST_COLUMNS + lines.iter().map(|line| line.span.len()).sum::<usize>();
    let mut copies = |(cell, count): (SourceCell, usize)| {
        let size = cell.lines.len().max(1);
        let more = (count - 1).min(spare / size);
        spare -= more * size;
        std::iter::repeat_n(cell, 1 + more)
    };
    groups.into_iter().map(|group| group.into_iter().flat_map(&mut copies).collect()).collect()
}
