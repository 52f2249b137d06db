//! A column of words as numbers, all with one decimal mark.

use super::Remarks;
use super::words::Worded;
use crate::ColumnType;
use crate::block::LikelyDecimal;
use crate::cells::Fault;
use crate::lexicon::Kind;
use crate::number::{self, Number, Spelled, fits_a_real};
use retally_base::column::{Column, Data};

/// What a word shows of its column's type.
#[derive(Clone, Copy)]
pub struct Traits {
    /// It is a number if the decimal mark is a point.
    with_point: bool,
    with_comma: bool,
    /// It is a different number with each.
    ambiguous: bool,
    means_missing: bool,
    leading_zero: bool,
    oversized: bool,
    fraction: bool,
}

impl Traits {
    pub fn of(word: &str, kind: Kind) -> Self {
        let (point, comma) = (read(word, kind, '.'), read(word, kind, ','));
        let is = |test: fn(Spelled) -> bool| point.or(comma).is_some_and(test);
        Self {
            with_point: point.is_some(),
            with_comma: comma.is_some(),
            ambiguous: point.zip(comma).is_some_and(|(point, comma)| point != comma),
            means_missing: number::means_missing(word),
            leading_zero: is(|it| it.leading_zero),
            oversized: is(|it| it.oversized),
            fraction: is(|it| matches!(it.number, Number::Real(_)) && !it.oversized),
        }
    }
}

impl Worded<'_> {
    pub fn is_mostly_numbers(&self, traits: &[Traits], remarks: &mut Remarks) -> bool {
        let any = |test: fn(Traits) -> bool| self.count_traits(traits, test) > 0;
        let numbers = self.count_traits(traits, |it| it.with_point || it.with_comma);
        if numbers == 0 {
            return self.first_code(|code| !traits[code].means_missing).is_none();
        }
        let others = self.count_traits(traits, |it| !it.means_missing) - numbers;
        if numbers <= others || any(|it| it.leading_zero) {
            return false;
        }
        if others == 0 && any(|it| it.oversized) && !any(|it| it.fraction) {
            remarks.notes.push("holds integers past 64 bits, so it is text; see `types`");
            return false;
        }
        true
    }

    pub fn into_numbers(
        mut self,
        traits: &[Traits],
        declared: Option<ColumnType>,
        remarks: &mut Remarks,
    ) -> Result<Column, Fault> {
        self.hide(number::means_missing);
        let (decimal, as_text) = (self.decimal_mark(traits)?, self.types_key("text"));
        let numbers = self.each_word(|word, kind| read(word, kind, decimal));
        let first = |test: &dyn Fn(Spelled) -> bool| {
            self.first_code(|code| numbers[code].is_some_and(test))
        };
        if let Some(row) = self.first_code(|code| numbers[code].is_none()) {
            let cell = self.cell(row);
            let remedy = if number::is_number(self.word(row)) {
                format!(" with the decimal mark `{decimal}`; check `decimal`, or set {as_text}")
            } else {
                format!("; list it in `missing`, or set {as_text}")
            };
            let cause = format!("holds numbers, but this cell{cell} is not one{remedy}");
            return Err(Fault { row: Some(row), cause });
        }
        if first(&|spelled| spelled.percent).is_some() {
            if let Some(row) = first(&|spelled| !spelled.percent && spelled.number.real() != 0.0) {
                let cell = self.cell(row);
                let cause =
                    format!("holds percentages, but this cell{cell} has no `%`; set {as_text}");
                return Err(Fault { row: Some(row), cause });
            }
            remarks.notes.push("has per cent signs, and is read as fractions of 1");
        }
        remarks.decimal_comma = decimal == ',';

        let number = |&code: &u32| Some(numbers.get(code as usize).copied()??.number);
        let rows = self.lexicon.codes.iter().map(number);
        if first(&|spelled| matches!(spelled.number, Number::Real(_))).is_none() {
            let integer = |number| if let Some(Number::Integer(it)) = number { it } else { 0 };
            let data = Data::Integer(rows.map(integer).collect());
            return Ok(Column { data, missing: self.missing });
        }
        let rounds = |it: Spelled| {
            it.oversized || matches!(it.number, Number::Integer(integer) if !fits_a_real(integer))
        };
        if let Some(row) = first(&rounds).filter(|_| declared != Some(ColumnType::Real)) {
            let (cell, as_real) = (self.cell(row), self.types_key("real"));
            let cause = format!(
                "cannot hold this whole number{cell} exactly; set {as_real} to round it, or \"text\""
            );
            return Err(Fault { row: Some(row), cause });
        }
        let data = Data::Real(rows.map(|number| number.map_or(0.0, Number::real)).collect());
        Ok(Column { data, missing: self.missing })
    }

    /// The mark that reads more of the cells. If both read them all, they must agree.
    fn decimal_mark(&self, traits: &[Traits]) -> Result<char, Fault> {
        if let Some(declared) = self.rules.options.decimal {
            return Ok(declared);
        }
        let points = self.count_traits(traits, |it| it.with_point && !it.with_comma);
        let commas = self.count_traits(traits, |it| it.with_comma && !it.with_point);
        if points + commas > 0 {
            return Ok(if commas > points { ',' } else { '.' });
        }
        let (usual, doubtful): (_, &[char]) = match self.rules.likely_decimal {
            LikelyDecimal::Point => ('.', &[',']),
            LikelyDecimal::Comma => (',', &['.']),
            LikelyDecimal::Unknown => ('.', &['.', ',']),
        };
        let is_open = |code: usize| {
            traits[code].ambiguous && self.lexicon.words.get(code as u32).contains(doubtful)
        };
        let Some(row) = self.first_code(is_open) else { return Ok(usual) };
        let cause = format!(
            "is ambiguous: the mark in this cell{} may part thousands or decimals; set \
             `decimal` to \".\" or \",\"",
            self.cell(row)
        );
        Err(Fault { row: Some(row), cause })
    }

    fn count_traits(&self, traits: &[Traits], test: fn(Traits) -> bool) -> usize {
        let possible = traits.iter().copied().any(test);
        if possible { self.count_codes(|code| test(traits[code])) } else { 0 }
    }
}

/// A format's own numbers have a decimal point, whatever the text around them has.
fn read(word: &str, kind: Kind, decimal: char) -> Option<Spelled> {
    let decimal = if matches!(kind, Kind::Literal | Kind::Native) { '.' } else { decimal };
    let plain = number::plain(word).filter(|it| decimal == '.' || matches!(it, Number::Integer(_)));
    plain.map(Spelled::from).or_else(|| number::spelled(word, decimal))
}
