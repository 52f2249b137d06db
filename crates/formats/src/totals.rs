//! Finds the rows that total the others, by the rule in `docs/formats.md`.

use crate::block::{Block, unnamed};
use crate::cells::{Cells, Storage};
use crate::lexicon::WordKind;
use crate::number;
use crate::odd_rows::{OddRow, Oddity};

/// Whether a cell names a row of totals, as `Total`, `All sites` and `East Total` do.
#[inline]
pub fn is_label(cell: &str) -> bool {
    // CSV asks this of every row, so the first and last three bytes rule out nearly every cell.
    let (Some(start), Some(end)) = (cell.as_bytes().first_chunk(), cell.as_bytes().last_chunk())
    else {
        return false;
    };
    let lower = |[a, b, c]: [u8; 3]| u32::from_le_bytes([a, b, c, 0]) | 0x20_20_20;
    let is = |found: &[u8; 3], word: &[u8; 3]| lower(*found) == lower(*word);
    let may_be = is(start, b"tot") | is(start, b"all") | is(start, b"sum") | is(start, b"ove");
    (may_be | is(end, b"tal")) && spells_a_label(cell)
}

fn spells_a_label(cell: &str) -> bool {
    const LONGEST: usize = 32;
    let cell = cell.as_bytes();
    let is = |part: &[u8], word: &str| part.eq_ignore_ascii_case(word.as_bytes());
    let begins_with = |word: &&str| {
        cell.split_at_checked(word.len())
            .is_some_and(|(start, rest)| is(start, word) && matches!(rest, [] | [b' ' | b':', ..]))
    };
    cell.len() <= LONGEST
        && (["total", "totals", "all", "sum", "overall", "subtotal"].iter().any(begins_with)
            || cell.last_chunk::<6>().is_some_and(|end| is(end, " total")))
}

/// Whether the last of many rows could sum them all, given the first few. A column that has no
/// negative number so far, and has already passed the last row's, rules that out.
pub fn last_row_may_sum(first_rows: &[Vec<String>], last: &[String]) -> bool {
    let mut has_numbers = false;
    for (column, cell) in last.iter().enumerate().filter(|(_, cell)| number::is_number(cell)) {
        let rules_out = |decimal| {
            let read = |cell: &str| Some(WordKind::Untyped.number(cell, decimal)?.number.real());
            let numbers: Vec<f64> =
                first_rows.iter().filter_map(|row| read(row.get(column)?)).collect();
            let is_passed = |total: f64| {
                numbers.iter().all(|&number| number >= 0.0)
                    && numbers.iter().sum::<f64>() > total * (1.0 + MOST_SLACK)
            };
            read(cell).is_none_or(|total| is_passed(total) && !is_numbering(&numbers))
        };
        if rules_out('.') && rules_out(',') {
            return false;
        }
        has_numbers = true;
    }
    has_numbers
}

/// Whether a column that has been read already shows that the last row is no total.
pub fn clears_last_row(block: &Block) -> bool {
    let typed = columns(block).filter(|(cells, _)| cells.holds_numbers());
    let sum = |(cells, is_index)| last_row_sum(numbers(cells, '.', block.rows), is_index);
    typed.filter_map(sum).any(|sum| !sum.agrees)
}

/// Each column that was read, and whether it may be a data frame's index: first, with no heading.
fn columns<'b>(block: &'b Block) -> impl Iterator<Item = (&'b Cells, bool)> {
    let index = unnamed(0);
    block.columns.values().filter_map(move |slot| Some((slot.cells.as_ref()?, slot.name == index)))
}

/// The rows of totals, in ascending order. `block` has every column of labels and of numbers.
pub fn find(block: &Block, odd_rows: &[OddRow]) -> Vec<usize> {
    let mut roles = vec![Role::Plain; block.rows];
    for cells in block.kept_cells() {
        rows_where(cells, |word, _| is_label(word)).for_each(|row| roles[row] = Role::Labelled);
    }
    odd_rows.iter().filter(|odd| odd.oddity != Oddity::Hidden).for_each(|odd| {
        roles[odd.row] = Role::NoData;
    });
    let labelled: Vec<usize> =
        (0..block.rows).filter(|&row| roles[row] == Role::Labelled).collect();
    let rows_of_data =
        roles.iter().rposition(|&role| role != Role::NoData).map_or(0, |last| last + 1);

    let (mut found, mut last_sums) = (Vec::new(), Vec::new());
    for (cells, is_index) in columns(block) {
        // A formula that was never computed cannot be added up, so its label must do.
        let pending = rows_where(cells, |_, kind| kind == WordKind::Uncomputed);
        found.extend(pending.filter(|&row| roles[row] == Role::Labelled));
        let marks = if cells.holds_numbers() { &['.'][..] } else { &['.', ','] };
        let mut sums = Vec::new();
        for &decimal in marks {
            let mut column: Vec<_> = numbers(cells, decimal, rows_of_data).collect();
            for odd in odd_rows.iter().filter(|odd| roles[odd.row] == Role::NoData) {
                column.get_mut(odd.row).map(Option::take);
            }
            found.extend(labelled_totals(&column, &roles, &labelled));
            sums.extend(last_row_sum(column.iter().copied(), is_index));
        }
        last_sums.extend(sums.into_iter().max_by_key(|sum| sum.agrees));
    }
    if last_sums.iter().all(|sum| sum.agrees) && last_sums.iter().any(|sum| sum.terms >= 3) {
        found.push(rows_of_data - 1);
    }
    found.sort_unstable();
    found.dedup();
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Labelled,
    NoData,
}

/// The labelled rows that one column shows to be totals.
fn labelled_totals(column: &[Option<f64>], roles: &[Role], labelled: &[usize]) -> Vec<usize> {
    if labelled.is_empty() {
        return Vec::new();
    }
    let with_role = |role| {
        let cells = column.iter().zip(roles).filter(move |(_, has)| **has == role);
        cells.filter_map(|(cell, _)| *cell)
    };
    let (plain, marked) = (Sum::of(with_role(Role::Plain)), Sum::of(with_role(Role::Labelled)));
    let all: Vec<f64> = column.iter().flatten().copied().collect();
    // One equal cell is as likely a repeated measurement as a sum, unless it is all there is.
    let has_terms = plain.terms >= 2 || plain.terms == 1 && roles.len() == 2;
    if !has_terms || all.len() > 2 && is_numbering(&all) {
        return Vec::new();
    }
    // Subtotals add up to the whole once, with a grand total twice, and two-way margins thrice.
    // A total covers two rows or more, so a category that is merely called `all` is too frequent.
    let covers = |times: usize| {
        let whole = Sum { total: plain.total * times as f64, terms: plain.terms * times, ..plain };
        marked.cells >= times && 2 * marked.cells <= times * plain.cells && whole.is(marked.total)
    };
    if (1..=3).any(covers) {
        return labelled.to_vec();
    }
    // Among many labelled rows, one will hit the sum by chance.
    const FEW: usize = 3;
    let is_total =
        |row: &usize| labelled.len() <= FEW && column[*row].is_some_and(|it| plain.is(it));
    labelled.iter().copied().filter(is_total).collect()
}

/// How a column's last cell stands to the sum of those above it.
struct LastRowSum {
    agrees: bool,
    /// The cells above it that are not 0.
    terms: usize,
}

/// `None` if the column has no say: it ends in no number, or is an index that counts the rows.
fn last_row_sum(
    mut column: impl DoubleEndedIterator<Item = Option<f64>> + Clone,
    is_index: bool,
) -> Option<LastRowSum> {
    let last = column.next_back()??;
    let cells = column.flatten();
    if is_index && counts_up(cells.clone().chain([last])) {
        return None;
    }
    let sum = Sum::of(cells);
    Some(LastRowSum { agrees: sum.is(last), terms: sum.terms })
}

fn is_numbering(numbers: &[f64]) -> bool {
    numbers.len() > 1 && counts_up(numbers.iter().copied())
}

fn counts_up(numbers: impl Iterator<Item = f64> + Clone) -> bool {
    numbers.clone().zip(numbers.skip(1)).all(|(before, after)| after == before + 1.0)
}

/// The most that rounded cells may miss their total by, as a share of it.
const MOST_SLACK: f64 = 0.002;

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    cells: usize,
    /// The cells that are not 0.
    terms: usize,
    /// The last decimal place that the first cells use, such as 0.01. It is 0 for whole numbers.
    step: f64,
}

impl Sum {
    fn of(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        const SAMPLE: usize = 50;
        let fits = |decimals: &i32| {
            let scaled = numbers.clone().take(SAMPLE).map(|number| number * 10f64.powi(*decimals));
            scaled.into_iter().all(|number| (number - number.round()).abs() < 1e-6)
        };
        let decimals = (0..=6).find(fits).filter(|&decimals| decimals > 0);
        let step = decimals.map_or(0.0, |decimals| 10f64.powi(-decimals));
        numbers.fold(Self { step, ..Self::default() }, |sum, number| Self {
            total: sum.total + number,
            cells: sum.cells + 1,
            terms: sum.terms + usize::from(number != 0.0),
            step,
        })
    }

    /// Whether `total` is this sum, allowing for cells that were rounded after they were added.
    fn is(&self, total: f64) -> bool {
        let rounding = (self.step * (self.terms as f64).sqrt()).min(MOST_SLACK * total.abs());
        total.is_finite() && (self.total - total).abs() <= rounding + 1e-7 * total.abs()
    }
}

/// The rows whose words pass a test.
fn rows_where(cells: &Cells, test: impl Fn(&str, WordKind) -> bool) -> impl Iterator<Item = usize> {
    let (passes, codes): (Vec<bool>, &[u32]) = match &cells.storage {
        Storage::Words(words) => {
            (words.entries().map(|(word, kind)| test(word, kind)).collect(), &words.codes)
        }
        _ => Default::default(),
    };
    (0..codes.len()).filter(move |&row| !cells.is_missing(row) && passes[codes[row] as usize])
}

/// The number in each of the first `rows` rows. A column that is mostly words has none.
fn numbers(
    cells: &Cells,
    decimal: char,
    rows: usize,
) -> impl DoubleEndedIterator<Item = Option<f64>> + Clone {
    let mut by_code = Vec::new();
    if let Storage::Words(lexicon) = &cells.storage {
        let read = |(word, kind): (&str, WordKind)| {
            let spelled = kind.number(word, decimal).filter(|_| kind != WordKind::String);
            spelled.filter(|it| !it.leading_zero).map(|it| it.number.real())
        };
        by_code = lexicon.entries().map(read).collect();
        let is_word =
            |word: &str, kind| read((word, kind)).is_none() && !number::means_missing(word);
        if 2 * rows_where(cells, is_word).count() > cells.rows {
            by_code.fill(None);
        }
    }
    let by_code: std::rc::Rc<[Option<f64>]> = by_code.into();
    (0..rows).map(move |row| match &cells.storage {
        _ if cells.is_missing(row) => None,
        Storage::Integers(integers) => Some(integers[row] as f64),
        Storage::Reals(reals) => Some(reals[row]),
        Storage::Words(lexicon) => by_code[lexicon.codes[row] as usize],
        _ => None,
    })
}
