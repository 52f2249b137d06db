//! Reads one table for one entry: which template and which group each cell's headings name.
//!
//! A cell whose headings leave a choice is never given to one of the candidates.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexSet;

use super::choice::groups_named;
use super::layout::{HeadedCell, Side, lay_out};
use super::lexicon::{Lexicon, Spellings};
use super::look::{Look, column_number};
use super::phrases::{PhraseMatch, Phrases, Spelled};
use super::results::EntryResults;
use super::sheet::Sheet;
use super::spelling::Likeness;
use crate::judge::corpus::Listed;
use retally_writeup::{Match, Reading, Table, Template};

/// A table, as one entry reads it.
pub struct ReadTable<'a> {
    pub listed: Listed<'a>,
    /// Its place among the write-up's tables.
    pub number: usize,
    /// The text of each of its cells.
    texts: Vec<String>,
    is_heading: Vec<bool>,
    /// The cells to which a template applies, other than those that are skipped.
    pub cells: Vec<ReadCell>,
    /// For each entry of `cell` and of `bold`, whether some cell has its headings.
    pub has_template: Vec<bool>,
    pub has_bold: Vec<bool>,
}

pub struct ReadCell {
    pub headed: HeadedCell,
    /// The entries of `cell` that apply. More than one is an error.
    pub templates: Vec<usize>,
    /// The entry of `bold` that applies.
    pub bold: Option<usize>,
    /// For each `by` column, the values that its headings name.
    pub values: Vec<Vec<PhraseMatch>>,
    /// The groups that its headings name. More than one is an error.
    pub groups: Vec<usize>,
    /// Its figures, if it fits its template.
    pub fit: Option<Match>,
    /// How well its headings spell its template's, and its group's.
    likeness: [Likeness; 2],
}

impl<'a> ReadTable<'a> {
    pub fn new(
        results: &EntryResults,
        lexicon: &Lexicon,
        listed: Listed<'a>,
        number: usize,
    ) -> Self {
        let (printed, writeup) = (results.printed, listed.writeup);
        let table: &Table = &writeup.tables()[number];
        let templates: Vec<Template> =
            printed.cells.iter().map(|cell| writeup.template(&cell.setting.quote)).collect();
        let texts: Vec<String> =
            table.cells.iter().map(|cell| writeup.excerpt(cell.span.clone())).collect();
        let decimal = results.contract.decimal;
        let spellings: Vec<Spellings> =
            texts.iter().map(|text| Spellings::of(text, lexicon, decimal)).collect();
        let sheet = Sheet::new(writeup, table, |index, look| {
            let span = &table.cells[index].span;
            let is_result = look == Look::Text
                && !spellings[index].values.iter().any(Option::is_some)
                && templates.iter().any(|template| holds_digits(template, span));
            spellings[index].role(is_result)
        });
        let titles: Vec<u64> =
            (0..table.columns).map(|it| sheet.title(it).map_or(0, |it| it.role.title)).collect();

        let is_general = |headings: &Vec<String>| headings.is_empty();
        let mut has_template: Vec<bool> =
            printed.cells.iter().map(|it| is_general(&it.headings)).collect();
        let mut has_bold: Vec<bool> =
            printed.bold.iter().map(|it| is_general(&it.headings)).collect();
        let general = [has_template.contains(&true), has_bold.contains(&true)];
        let mut cells = Vec::new();
        let mut is_heading = vec![false; texts.len()];
        for headed in lay_out(&sheet) {
            headed.headings.iter().for_each(|heading| is_heading[heading.cell] = true);
            let find = |phrases: &Phrases, part: &dyn Fn(&Spellings) -> &Option<Spelled>| {
                let spelled = headed.headings.iter().map(|it| part(&spellings[it.cell]).as_ref());
                phrases.found_in(&spelled.collect::<Vec<_>>())
            };
            let keys = find(&lexicon.templates, &|it| &it.template);
            let bolds = find(&lexicon.bold, &|it| &it.bold);
            keys.iter().for_each(|found| has_template[found.meaning] = true);
            bolds.iter().for_each(|found| has_bold[found.meaning] = true);
            let (applying, key_likeness) = most_specific(&keys, general[0]);
            if applying.is_empty() || !find(&lexicon.skip, &|it| &it.skip).is_empty() {
                continue;
            }
            let of_column =
                |(column, phrases)| find(phrases, &move |it| &it.values[column as usize]);
            let values: Vec<Vec<PhraseMatch>> =
                (0u32..).zip(&lexicon.values).map(of_column).collect();
            let (groups, likeness) = groups_named(&results.index, &headed, &values, &titles);
            cells.push(ReadCell {
                fit: templates[applying[0]].fit(&headed.spans),
                bold: most_specific(&bolds, general[1]).0.first().copied(),
                likeness: [key_likeness, likeness],
                templates: applying,
                headed,
                values,
                groups,
            });
        }
        let_exact_matches_win(&mut cells);
        Self { listed, number, texts, is_heading, cells, has_template, has_bold }
    }

    /// Whether some cell names a group.
    pub fn finds_a_cell(&self) -> bool {
        self.cells.iter().any(|cell| !cell.groups.is_empty())
    }

    /// The text of each of a cell's headings, with where it stands.
    pub fn headings(&self, cell: &ReadCell) -> impl Iterator<Item = (Side, &str)> {
        cell.headed.headings.iter().map(|heading| (heading.side, self.texts[heading.cell].as_str()))
    }

    /// The headings that name a cell's group or number its column. Their digits are no figures.
    pub fn heading_spans(&self, cell: &ReadCell) -> impl Iterator<Item = &'a Range<usize>> {
        let (cells, used) =
            (&self.listed.writeup.tables()[self.number].cells, cell.used_headings());
        let headings = cell.headed.headings.iter().zip(0..u64::BITS).filter(move |(it, at)| {
            used >> at & 1 == 1 || column_number(&self.texts[it.cell]).is_some()
        });
        headings.map(|(it, _)| &cells[it.cell].span)
    }

    /// Each text that is some cell's heading, once, with those of the columns first.
    pub fn all_headings(&self) -> Vec<&str> {
        let cells = (0..self.texts.len()).filter(|&cell| self.is_heading[cell]);
        cells.map(|cell| self.texts[cell].as_str()).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// A cell as it is printed, on one line.
    pub fn text(&self, cell: &ReadCell) -> String {
        let parts = cell.headed.spans.iter().map(|span| self.listed.writeup.excerpt(span.clone()));
        parts.collect::<Vec<_>>().join(" ")
    }
}

impl ReadCell {
    /// A bit for each of its headings that names a value.
    pub fn used_headings(&self) -> u64 {
        self.values.iter().flatten().fold(0, |used, found| used | found.headings)
    }
}

/// Whether a cell fits a template that has a hole, with digits in each.
fn holds_digits(template: &Template, span: &Range<usize>) -> bool {
    template.fit(std::slice::from_ref(span)).is_some_and(|found| {
        let mut readings = found.figures.iter().map(|(.., reading)| reading);
        !found.figures.is_empty()
            && readings.all(|it| {
                matches!(it, Reading::Stars(_))
                    || matches!(it, Reading::Figure(it) if !it.is_word())
            })
    })
}

/// The keys with the most headings, and how well they are spelled. `general` is a key with none.
fn most_specific(found: &[PhraseMatch], general: bool) -> (Vec<usize>, Likeness) {
    let most = found.iter().map(|it| it.headings.count_ones()).max();
    let best = || found.iter().filter(|it| Some(it.headings.count_ones()) == most);
    let mut keys: Vec<usize> = best().map(|it| it.meaning).chain(general.then_some(0)).collect();
    keys.sort_unstable();
    keys.dedup();
    (keys, best().map(|it| it.likeness).min().unwrap_or(Likeness::Exact))
}

/// Beside a row `Wren`, a row `Wren (tuned)` is something else, and so it is with columns.
fn let_exact_matches_win(cells: &mut Vec<ReadCell>) {
    let is_trimmed = |cell: &ReadCell| cell.likeness.map(|it| it == Likeness::Trimmed);
    let subject = |cell: &ReadCell| match (&cell.templates[..], &cell.groups[..]) {
        (&[template], &[group]) => Some((template, group)),
        _ => None,
    };
    let mut best: HashMap<(usize, usize), [bool; 2]> = HashMap::new();
    for cell in cells.iter() {
        if let Some(subject) = subject(cell) {
            let least = best.entry(subject).or_insert([true; 2]);
            *least = is_trimmed(cell).min(*least);
        }
    }
    cells.retain_mut(|cell| {
        let Some([best_key, best_group]) = subject(cell).map(|it| best[&it]) else { return true };
        let [key, group] = is_trimmed(cell);
        if group && !best_group {
            cell.groups.clear();
            cell.values.iter_mut().for_each(|it| it.retain(|it| it.likeness != Likeness::Trimmed));
        }
        best_key || !key
    });
}
