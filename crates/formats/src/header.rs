//! Finds the header among the first rows of a CSV file or a sheet, and any headings under it.

use retally_base::error::{Error, Result};
use retally_base::text::counted;

use crate::context::FileContext;
use crate::dates;
use crate::number::{self, is_number, means_missing};
use crate::odd_rows::{OddRow, Oddity};
use crate::rules::InputRules;

/// How many rows that are not blank are looked at to detect a layout.
pub const SAMPLE_ROWS: usize = 50;

/// The index of the header among rows that are not blank: the first, unless those above a later
/// row are titles.
pub fn find(rows: &[Vec<String>]) -> usize {
    let heads_a_table = |&index: &usize| {
        let (above, header, below) = (&rows[..index], &rows[index], &rows[index + 1]);
        let is_title = |row: &Vec<String>| {
            !is_number(&row[0]) && (filled(row) < filled(header) || row[0].starts_with('#'))
        };
        let under_one_cell_titles = || {
            above.iter().all(|row| filled(row) == 1) && filled(header) > 1 && !is_number(&header[0])
        };
        let names_over_numbers = || {
            header.iter().all(|cell| cell.is_empty() || !is_number(cell) && !means_missing(cell))
                && below.iter().any(|cell| is_number(cell))
        };
        header.len() == below.len()
            && above.iter().all(is_title)
            && (under_one_cell_titles() || names_over_numbers())
    };
    (1..rows.len().saturating_sub(1)).rfind(heads_a_table).unwrap_or(0)
}

/// The same where rows may differ in length, so that being short does not make a row a title.
pub fn find_above_ragged(rows: &[Vec<String>]) -> usize {
    let first = rows.iter().position(|row| filled(row) > 1 && !row[0].starts_with('#'));
    let is_header = |&index: &usize| {
        let row = &rows[index];
        filled(row) == row.len() && (index == 0 || !row.iter().any(|cell| is_number(cell)))
    };
    first.filter(is_header).unwrap_or_else(|| find(rows))
}

/// Empty cells at the start count, because an index column has no name.
fn filled(row: &[String]) -> usize {
    let named = row.iter().filter(|cell| !cell.is_empty()).count();
    named + row.iter().take_while(|cell| cell.is_empty()).count()
}

/// Refuses a detected header that is data like the rows below it. Otherwise gives a note on the
/// titles that were passed over to reach it.
pub fn vet(
    header: &[String],
    below: &[Vec<String>],
    titles: usize,
    context: &FileContext,
) -> Result<Option<String>> {
    if header.iter().all(|cell| is_number(cell)) || is_data(header, below) {
        let cause = "its first row looks like data, so it may have no header";
        return Err(Error { choices: header.into(), ..context.unreadable(cause) }.hint(
            "name the columns with `columns = [...]`, or set `header_row` if these are their names",
        ));
    }
    Ok((titles > 0).then(|| format!("passed over {} above the header", counted(titles, "row"))))
}

/// A note on the blank rows that lie among the data.
pub fn blank_rows_note(rows: usize) -> Option<String> {
    (rows > 0).then(|| format!("passed over {} among the data", counted(rows, "blank row")))
}

#[derive(Clone, Copy, PartialEq)]
enum CellClass {
    Missing,
    Number,
    Date,
    Word,
}

fn class_of(cell: &str) -> CellClass {
    match cell {
        _ if means_missing(cell) => CellClass::Missing,
        _ if is_number(cell) => CellClass::Number,
        _ if dates::is_date_or_time(cell) => CellClass::Date,
        _ => CellClass::Word,
    }
}

fn column(rows: &[Vec<String>], index: usize) -> impl Iterator<Item = &str> + Clone {
    rows.iter().filter_map(move |row| row.get(index).map(String::as_str))
}

/// The class of most of a column's cells that are not missing.
fn class_below(rows: &[Vec<String>], index: usize) -> CellClass {
    let classes: Vec<_> = column(rows, index).map(class_of).collect();
    let count = |class| classes.iter().filter(|&&found| found == class).count();
    let candidates = [CellClass::Date, CellClass::Number, CellClass::Word].into_iter();
    candidates.filter(|&it| count(it) > 0).max_by_key(|&it| count(it)).unwrap_or(CellClass::Missing)
}

/// Whether a first row is like the rows below it in every column.
fn is_data(first: &[String], below: &[Vec<String>]) -> bool {
    // An index column has no name, and pandas numbers the others if they have none either.
    if below.is_empty() || first[0].is_empty() && !column(below, 0).any(str::is_empty) {
        return false;
    }
    let (mut has_values, mut has_new_word, mut numbers) = (false, false, Vec::new());
    for (index, cell) in first.iter().enumerate() {
        match (class_of(cell), class_below(below, index)) {
            (CellClass::Missing, _) => {}
            (CellClass::Word, CellClass::Word) => {
                // A repeated header is no sign that its words are data.
                let others = below.iter().filter(|row| *row != first);
                has_new_word |= !is_like(cell, others.filter_map(|row| row.get(index)));
            }
            (CellClass::Word, CellClass::Missing) => has_new_word = true,
            (class, other) if class == other || other == CellClass::Missing => {
                has_values = true;
                numbers.extend(value(cell).map(|number| (index, number)));
            }
            _ => return false,
        }
    }
    match has_new_word {
        false => has_values || first.iter().any(|cell| !means_missing(cell)),
        true => has_values && are_measurements(&numbers, below),
    }
}

/// Whether a word is among the others, or differs from each only in its digits, as ids do.
fn is_like<'a>(word: &str, mut others: impl Iterator<Item = &'a String> + Clone) -> bool {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    others.clone().any(|other| other == word)
        || letters(word) != word
            && others.clone().count() >= 2
            && others.all(|other| letters(other) == letters(word))
}

fn value(cell: &str) -> Option<f64> {
    Some(number::spelled(cell, '.').or_else(|| number::spelled(cell, ','))?.number.real())
}

/// Whether the numbers of a first row belong with those below, and are not years or settings
/// that name the columns of a wide table. Each comes with its column.
fn are_measurements(numbers: &[(usize, f64)], below: &[Vec<String>]) -> bool {
    let is_year = |number: f64| number.fract() == 0.0 && (1800.0..=2100.0).contains(&number);
    let belongs = |&(index, number): &(usize, f64)| {
        let others: Vec<f64> = column(below, index).filter_map(value).collect();
        let least = others.iter().copied().fold(f64::INFINITY, f64::min);
        let most = others.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let reach = 2.0 * (most - least);
        let is_alike = |other: &f64| (other.fract() == 0.0) == (number.fract() == 0.0);
        (least - reach..=most + reach).contains(&number) && others.iter().any(is_alike)
    };
    let names_a_year = |&(index, number): &(usize, f64)| {
        is_year(number) && !column(below, index).filter_map(value).all(is_year)
    };
    let is_series = numbers.len() >= 3 && numbers.is_sorted_by(|a, b| a.1 < b.1);
    numbers.is_empty()
        || numbers.iter().all(belongs) && !is_series && !numbers.iter().all(names_a_year)
}

/// Recognizes a row that repeats the header, as a resumed run or `cat *.csv` leaves one.
pub struct HeaderEcho {
    names: Vec<String>,
    /// The one column to look at first: the last whose name is not a number.
    pub telltale: usize,
}

impl HeaderEcho {
    /// `None` for a header of numbers, which a row of data may well equal.
    pub fn of(header: &[String]) -> Option<Self> {
        let telltale = header.iter().rposition(|name| !name.is_empty() && !is_number(name))?;
        Some(Self { names: header.to_vec(), telltale })
    }

    /// `cell` gives a row's cells by their index.
    #[inline]
    pub fn matches<Cell: AsRef<str>>(&self, cell: impl Fn(usize) -> Cell) -> bool {
        // A second file's byte-order mark comes along with its header.
        let is_name = |index: usize| {
            let cell = cell(index);
            let cell = cell.as_ref().trim_start_matches('\u{feff}').trim_matches(['"', ' ']);
            cell.eq_ignore_ascii_case(self.names[index].trim_matches('"'))
        };
        is_name(self.telltale) && (0..self.names.len()).all(is_name)
    }

    /// A quick test of the telltale cell, which every repeated header passes.
    #[inline]
    pub fn may_match(&self, cell: &[u8]) -> bool {
        let name = self.names[self.telltale].as_bytes();
        let ends_alike = cell.last().map(|it| it | 0x20) == name.last().map(|it| it | 0x20);
        (cell.len() >= name.len()) & ends_alike
    }
}

/// The rows at the top of the body that hold more headings: Qualtrics' questions and import ids,
/// a row of units, or the name that pandas gives its index.
pub fn further_headings(
    header: &[String],
    body: &[Vec<String>],
    rules: &InputRules,
) -> Vec<OddRow> {
    let skipped = rules.options.skip_rows;
    let has_import_ids = |row: &Vec<String>| row.iter().any(|it| it.starts_with("{\"ImportId\""));
    let count = match body.iter().take(2).position(has_import_ids) {
        _ if skipped == Some(0) => 0,
        Some(index) => index + 1,
        None => usize::from(body.len() >= 3 && is_heading(header, &body[0], &body[1..], rules)),
    };
    let oddity = Oddity::Heading { skip_rows: skipped.unwrap_or(0) + count };
    (0..count).map(|row| OddRow { row, oddity }).collect()
}

fn is_heading(
    header: &[String],
    row: &[String],
    below: &[Vec<String>],
    rules: &InputRules,
) -> bool {
    let is_value = |cell: &String| matches!(class_of(cell), CellClass::Number | CellClass::Date);
    if row == header || row.len() != header.len() || row.iter().any(is_value) {
        return false;
    }
    // A word such as `timeout` stands in for a number, but then it is the same in each column.
    let heads_values = |(index, cell): &(usize, &String)| {
        cell.contains(|c: char| c.is_alphabetic() || c == '%')
            && !means_missing(cell)
            && !rules.declares_missing(cell)
            && column(below, *index).all(|cell| class_of(cell) != CellClass::Word)
            && class_below(below, *index) != CellClass::Missing
    };
    let headings: Vec<_> = row.iter().enumerate().filter(heads_values).map(|it| it.1).collect();
    let is_unit = |cell: &&String| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let respells = |(name, cell): (&String, &String)| {
        !name.is_empty() && name.replace(' ', "").eq_ignore_ascii_case(&cell.replace(' ', ""))
    };
    let names_the_index = header[0].is_empty()
        && header.iter().zip(row).all(|(name, cell)| name.is_empty() != cell.is_empty())
        && below.iter().all(|row| row.iter().skip(1).any(|cell| !cell.is_empty()));
    // Data has a name or a value somewhere, and a row of units may have only dashes.
    let is_dashes = row.iter().all(|cell| cell.chars().all(|c| "-–=".contains(c)))
        && !row.iter().any(|cell| rules.declares_missing(cell) && !cell.is_empty())
        && row.iter().any(|cell| !cell.is_empty())
        && row.len() > 1;
    names_the_index
        || is_dashes
        || headings.iter().any(|heading| *heading != headings[0])
        || headings.iter().any(is_unit)
        || !headings.is_empty() && header.iter().zip(row).any(respells)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_are_passed_over_and_headers_never_are() {
        for (rows, header) in [
            ("a,b|1,2", 0),
            ("Scores|a,b|x,y", 1),
            ("Scores,,|country,2019,2020|x,1,2", 1),
            ("Scores, by city|a,b,c|x,1,2", 1),
            ("# from: here, there|# on: Monday|a,b|x,1", 2),
            ("Details,,Values|a,b,c|x,y,1", 1),
            (",score|x,NA|y,1", 0),
            (",a,b|x,y,z|p,q,1", 0),
            ("# id,n|x,1|y,2", 0),
            ("v|1,5|2,5", 0),
            ("a,b|x,1,2|y,3,4", 0),
            ("name,city,|x,y,|p,q,note|r,s,", 0),
        ] {
            let cells = |row: &str| row.split(',').map(String::from).collect();
            assert_eq!(find(&rows.split('|').map(cells).collect::<Vec<_>>()), header, "{rows}");
        }
    }
}
