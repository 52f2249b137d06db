//! Gives each result of a table its headings: those above it, to its left, and its panel's.

use std::collections::HashMap;
use std::ops::Range;

use super::look::Look;
use super::sheet::{Filled, HEADER_ROWS, Role, Sheet};
use retally_writeup::{Table, Writeup};

/// A cell that may hold a result, with the text that labels it.
#[derive(Clone, Debug)]
pub struct HeadedCell {
    /// In the table's grid, from 0.
    pub row: usize,
    pub column: usize,
    /// The row of its panel line, if it is under one.
    pub panel: Option<usize>,
    /// Its text in the write-up. It has more than one part if unlabelled rows continue it.
    pub spans: Vec<Range<usize>>,
    /// Its panel's, then its row's, then its column's.
    pub headings: Vec<Heading>,
}

/// One piece of text that labels a cell.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    /// The index, among the table's cells, of the one that holds it.
    pub cell: usize,
    pub side: Side,
}

/// Where a heading stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Panel,
    /// In this column of an earlier row, since the row's own label recurs.
    Inherited(usize),
    /// In this column of the cell's row.
    Left(usize),
    /// In this row of the header, counted from the header's first.
    Above(usize),
}

/// The cells of a table that hold something, with their headings, as far as the table alone shows
/// them. A contract can tell more: to it a number may be a label.
pub fn headed_cells(writeup: &Writeup, table: &Table) -> Vec<HeadedCell> {
    lay_out(&Sheet::new(writeup, table, |_, _| Role::default()))
}

/// A labelled row of results, with the unlabelled rows that continue it.
struct Record<'t> {
    rows: Vec<usize>,
    /// The cells of the stub, filled down, with their columns.
    labels: Vec<(usize, Filled<'t>)>,
}

/// The records that share a header and a panel line.
#[derive(Default)]
struct Section<'t> {
    header: Vec<usize>,
    panel: Option<Filled<'t>>,
    records: Vec<Record<'t>>,
}

/// What a column of the body holds.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Results,
    Labels,
    /// Labels that take the place of those further left.
    NewLabels,
    RowNumbers,
}

impl Column {
    fn of(sheet: &Sheet, column: usize) -> Self {
        match sheet.is_label[column] {
            true if sheet.starts_afresh(column) => Column::NewLabels,
            true => Column::Labels,
            false if sheet.numbers_rows(column) => Column::RowNumbers,
            false => Column::Results,
        }
    }
}

pub fn lay_out(sheet: &Sheet) -> Vec<HeadedCell> {
    let columns: Vec<Column> = (0..sheet.table.columns).map(|it| Column::of(sheet, it)).collect();
    let mut cells = Vec::new();
    for section in sections(sheet) {
        let inherited = inherited_labels(sheet, &section.records);
        for (record, inherited) in section.records.iter().zip(inherited) {
            add_cells(sheet, &columns, &section, record, inherited, &mut cells);
        }
    }
    cells
}

fn sections<'t>(sheet: &Sheet<'t>) -> Vec<Section<'t>> {
    let panels = panel_lines(sheet);
    let corner = sheet.title(0).map(|title| sheet.text(&title));
    let (mut sections, mut current) = (Vec::new(), Section::default());
    let mut is_in_header = true;
    for row in (0..sheet.table.rows).filter(|&row| !sheet.rows[row].is_empty()) {
        let is_header = row < sheet.body || repeats_header(sheet, row, corner);
        if (panels[row] || is_header) && !current.records.is_empty() {
            let next = Section { header: current.header.clone(), records: Vec::new(), ..current };
            sections.push(std::mem::replace(&mut current, next));
        }
        if panels[row] {
            current.panel = Some(sheet.rows[row][0]);
        } else if is_header {
            if !std::mem::replace(&mut is_in_header, true) {
                current.header.clear();
            }
            current.header.push(row);
            current.header.drain(..current.header.len().saturating_sub(HEADER_ROWS));
        } else {
            is_in_header = false;
            add_row(sheet, row, &mut current.records);
        }
    }
    sections.push(current);
    sections
}

/// For each row, whether it is a panel line: a label alone.
fn panel_lines(sheet: &Sheet) -> Vec<bool> {
    let lone = |row: usize| match sheet.rows[row][..] {
        [lone] if lone.look != Look::Gap && sheet.table.columns > 1 => Some(lone),
        _ => None,
    };
    let body = || sheet.body..sheet.table.rows;
    let labels = body().filter(|&row| lone(row).is_none()).flat_map(|row| &sheet.rows[row]);
    let row_values = labels
        .filter(|it| sheet.is_label[it.cell.column])
        .fold(0, |values, it| values | it.role.values);
    let is_centred = |it: &Filled| it.cell.columns > 1 && (it.look == Look::Text || it.is_known());
    let has_centred_panels =
        body().filter_map(lone).any(|it| it.cell.column > 0 && is_centred(&it));
    let is_panel = |row: usize, it: Filled| {
        // A row whose results are all blank names the same kind of thing as the other rows do.
        let is_empty_row =
            it.cell.columns == 1 && it.role.values != 0 && it.role.values & !row_values == 0;
        match it.cell.column {
            _ if is_empty_row => false,
            0 => sheet.is_label[0] || it.cell.columns > 1 || it.look == Look::Text,
            _ if row < sheet.body => is_centred(&it) && has_centred_panels && row + 1 == sheet.body,
            column => is_centred(&it) || sheet.stub.contains(&column),
        }
    };
    (0..sheet.table.rows).map(|row| lone(row).is_some_and(|it| is_panel(row, it))).collect()
}

/// Whether a row of the body is a header, as on a new page or above a second table stacked on.
fn repeats_header(sheet: &Sheet, row: usize, corner: Option<&str>) -> bool {
    let (labels, cells): (Vec<&Filled>, Vec<&Filled>) =
        sheet.rows[row].iter().partition(|it| sheet.is_label[it.cell.column]);
    let is_heading =
        |it: &&Filled| it.look == Look::Text || (it.look == Look::Result && it.is_known());
    if cells.is_empty() || !cells.iter().all(is_heading) {
        return false;
    }
    let has_corner = labels.first().is_some_and(|label| Some(sheet.text(label)) == corner);
    // `Controls | Yes | Yes` is no header, even if `Yes` is a value of the data.
    let mut texts: Vec<&str> = cells.iter().map(|it| sheet.text(it)).collect();
    texts.sort_unstable();
    let are_distinct = texts.windows(2).all(|pair| pair[0] != pair[1]);
    let names_columns = cells.iter().any(|it| it.look == Look::Text && it.is_known());
    has_corner || (names_columns && (labels.is_empty() || are_distinct))
}

/// Starts a record, or continues the last one if the row has no label of its own.
fn add_row<'t>(sheet: &Sheet<'t>, row: usize, records: &mut Vec<Record<'t>>) {
    let has_label = sheet.rows[row].iter().any(|it| sheet.stub.contains(&it.cell.column));
    if let Some(last) = records.last_mut().filter(|_| !has_label && !sheet.stub.is_empty()) {
        return last.rows.push(row);
    }
    let above = records.last().map_or(&[][..], |last| &last.labels);
    let label = |column: usize| {
        let filled_down = || above.iter().find(|(own, _)| *own == column).map(|(_, label)| *label);
        Some((column, sheet.at(row, column).or_else(filled_down)?))
    };
    let labels = sheet.stub.clone().filter_map(label).collect();
    records.push(Record { rows: vec![row], labels });
}

/// For each record whose label recurs (`SE`), the nearest record above whose label does not.
fn inherited_labels<'r, 't>(
    sheet: &Sheet,
    records: &'r [Record<'t>],
) -> Vec<Option<&'r Record<'t>>> {
    let texts = |record: &Record| -> Vec<&str> {
        record.labels.iter().map(|(_, label)| sheet.text(label)).collect()
    };
    let values =
        |record: &Record| record.labels.iter().fold(0, |all, (_, it)| all | it.role.values);
    let mut counts: HashMap<Vec<&str>, usize> = HashMap::new();
    records.iter().for_each(|record| *counts.entry(texts(record)).or_default() += 1);
    let mut owner = None;
    let inherit = |record: &'r Record<'t>| {
        if counts[&texts(record)] == 1 {
            owner = Some(record);
            return None;
        }
        // A model that is listed twice is not a detail of the model above it.
        owner.filter(|owner| values(owner) & values(record) == 0)
    };
    records.iter().map(inherit).collect()
}

fn add_cells(
    sheet: &Sheet,
    columns: &[Column],
    section: &Section,
    record: &Record,
    inherited: Option<&Record>,
    cells: &mut Vec<HeadedCell>,
) {
    let heading = |filled: &Filled, side| Heading { cell: filled.index, side };
    let row = record.rows[0];
    let mut before: Vec<Heading> =
        section.panel.iter().map(|it| heading(it, Side::Panel)).collect();
    let owners = inherited.iter().flat_map(|owner| &owner.labels);
    before.extend(owners.map(|(column, it)| heading(it, Side::Inherited(*column))));
    for (column, kind) in columns.iter().enumerate().filter(|(_, it)| **it != Column::RowNumbers) {
        if *kind == Column::NewLabels {
            before.retain(|heading| heading.side == Side::Panel);
        }
        if *kind != Column::Results {
            let in_stub = record.labels.iter().find(|(own, _)| *own == column).map(|it| it.1);
            let label = in_stub.or_else(|| sheet.at(row, column));
            before.extend(label.map(|it| heading(&it, Side::Left(column))));
            continue;
        }
        let mut parts: Vec<Filled> =
            record.rows.iter().filter_map(|&row| sheet.at(row, column)).collect();
        // A label that reaches over this column is no result.
        parts.retain(|it| !sheet.is_label[it.cell.column]);
        parts.dedup_by_key(|it| it.index);
        let has_figure = |it: &Filled| it.look == Look::Result;
        if parts
            .first()
            .is_none_or(|first| first.look == Look::Gap && !parts.iter().any(has_figure))
        {
            continue;
        }
        let above = section.header.iter().enumerate().filter_map(|(level, &row)| {
            Some(heading(
                &sheet.at(row, column).filter(|it| it.look != Look::Gap)?,
                Side::Above(level),
            ))
        });
        let mut headings: Vec<Heading> = before.iter().copied().chain(above).collect();
        headings.dedup_by_key(|heading| heading.cell);
        let spans = parts.iter().map(|it| it.cell.span.clone()).collect();
        let panel = section.panel.map(|panel| panel.cell.row);
        cells.push(HeadedCell { row, column, panel, spans, headings });
    }
}
