//! The kinds of value that a column or an expression holds, and which of them do not go together.

use std::hash::BuildHasher;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use foldhash::HashSet;
use foldhash::fast::FixedState;
use retally_base::column::{Column, Data};
use retally_base::value::Value;

use crate::text::{composed, is_decomposed, may_be_a_time, numeral, numeral_order};

/// A set of kinds of value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(pub u8);

pub const TEXT_AND_NUMBER: &str =
    "text is compared with a number (make them one type with `cast`, or the input's `types`)";
pub const VECTOR_AND_OTHER: &str = "a vector is compared with text or a number";
const TWO_SPELLINGS: &str = "a label has its accent on its letter in one row, and as a separate \
    character in another (save both files in one Unicode form, such as NFC)";
pub const UNORDERED_VECTORS: &str = "vectors have no order";
pub const MISORDERED_NUMERALS: &str = "text that spells numbers would be ordered as text, with 9 \
    after 10 (write `cast(x as real)` or set the input's `types`; `cast(x as text)` keeps that order)";

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NUMBER: Self = Self(1);
    pub const TEXT: Self = Self(2);
    pub const VECTOR: Self = Self(4);
    pub const MISSING: Self = Self(8);
    /// Text that spells a number.
    pub const NUMERAL: Self = Self(16);
    /// Numerals whose order as text is not their order as numbers.
    pub const MISORDERED: Self = Self(32);
    /// Text that may be an ISO 8601 time.
    pub const TIME: Self = Self(64);
    /// Text with an accent apart from its letter.
    pub const DECOMPOSED: Self = Self(128);

    /// What text may be read as, unless `cast(x as text)` or `collate` says otherwise.
    pub const READINGS: Self = Self::NUMERAL.with(Self::MISORDERED).with(Self::TIME);
    /// What a function that makes text can give.
    pub const ANY_TEXT: Self = Self::TEXT.with(Self::READINGS);
    /// What can come out of JSON.
    pub const ANY_JSON: Self =
        Self::ANY_TEXT.with(Self::DECOMPOSED).with(Self::NUMBER).with(Self::MISSING);
    const TYPES: Self = Self::NUMBER.with(Self::TEXT).with(Self::VECTOR);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether any of `other` is in the set.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The set if `condition` holds, and otherwise the empty set.
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// The kinds of one value. Any numeral could be out of order beside another.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::MISSING,
            Value::Integer(_) | Value::Real(_) => Self::NUMBER,
            Value::Vector(_) => Self::VECTOR,
            Value::Text(text) => {
                Self::TEXT
                    | (Self::NUMERAL | Self::MISORDERED).only_if(numeral(text).is_some())
                    | Self::TIME.only_if(may_be_a_time(text))
                    | Self::DECOMPOSED.only_if(is_decomposed(text))
            }
        }
    }

    pub fn of_column(column: &Column) -> Self {
        let gaps = Self::MISSING.only_if(column.missing.contains(&true));
        let has_a_value =
            column.missing.contains(&false) || gaps == Self::NONE && !column.is_empty();
        match column.data {
            Data::Integer(_) | Data::Real(_) => gaps | Self::NUMBER.only_if(has_a_value),
            Data::Vector(_) => gaps | Self::VECTOR.only_if(has_a_value),
            Data::Text { .. } | Data::Mixed(_) => {
                (0..column.len()).map(|row| Self::of(&column.get(row))).fold(gaps, Self::with)
            }
        }
    }

    /// Why values of these kinds cannot all be compared with values of the others.
    pub fn clash(self, other: Self) -> Option<&'static str> {
        let (left, right) = (self & Self::TYPES, other & Self::TYPES);
        let both = left | right;
        match left == Self::NONE || right == Self::NONE || both.0.count_ones() == 1 {
            true => None,
            false if both.has(Self::VECTOR) => Some(VECTOR_AND_OTHER),
            false => Some(TEXT_AND_NUMBER),
        }
    }

    /// Why values of these kinds have no one order.
    pub fn why_unsortable(self) -> Option<&'static str> {
        (self.has(Self::VECTOR).then_some(UNORDERED_VECTORS))
            .or(self.clash(self))
            .or(self.has(Self::MISORDERED).then_some(MISORDERED_NUMERALS))
    }

    /// Why it is unclear how many different values there are: 1 and `'1'` may be one or two, and
    /// grouping goes by bytes where `=` takes both spellings of `é` for one.
    pub fn why_ungroupable(self) -> Option<&'static str> {
        (self.has(Self::NUMBER) && self.has(Self::NUMERAL))
            .then_some(TEXT_AND_NUMBER)
            .or(self.has(Self::DECOMPOSED).then_some(TWO_SPELLINGS))
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Finds the kinds among some values. It gives `MISORDERED` only if numerals really are out of
/// order, and `DECOMPOSED` only if such a text is also there in its composed form.
#[derive(Default)]
pub struct ColumnSurvey {
    kinds: Kinds,
    numerals: HashSet<Box<str>>,
    /// A hash of each other text.
    words: HashSet<u64>,
    /// A hash of the composed form of each decomposed text.
    composed: HashSet<u64>,
}

impl ColumnSurvey {
    /// Returns about how many more bytes the survey holds.
    pub fn add(&mut self, value: &Value) -> u64 {
        let kinds = Kinds::of(value);
        self.kinds |= kinds;
        match value.text() {
            Some(text) if !kinds.has(Kinds::NUMERAL) => {
                let hash = |text: &str| FixedState::default().hash_one(text);
                self.composed
                    .extend(kinds.has(Kinds::DECOMPOSED).then(|| hash(&composed(text.into()))));
                32 * u64::from(self.words.insert(hash(text)))
            }
            Some(text) if self.numerals.insert(text.into()) => 64 + text.len() as u64,
            _ => 0,
        }
    }

    /// A few numerals among many words, as among hashes, do not make a column of numbers.
    pub fn finish(self) -> Kinds {
        let mut numerals = Vec::from_iter(self.numerals);
        numerals.sort_unstable();
        let is_misordered = numerals.len() >= self.words.len()
            && !numerals
                .is_sorted_by(|a, b| numeral_order(a, b).is_some_and(|order| order.is_le()));
        let has_one_spelling = self.composed.is_disjoint(&self.words);
        self.kinds.without(
            Kinds::MISORDERED.only_if(!is_misordered) | Kinds::DECOMPOSED.only_if(has_one_spelling),
        )
    }

    /// Why these values fail a test such as [`Kinds::why_unsortable`]. Most pass on their kinds
    /// alone, and are not surveyed.
    pub fn refusal<'v>(
        values: impl Iterator<Item = Value<'v>> + Clone,
        test: fn(Kinds) -> Option<&'static str>,
    ) -> Option<&'static str> {
        test(values.clone().fold(Kinds::NONE, |kinds, value| kinds | Kinds::of(&value)))?;
        let mut survey = Self::default();
        values.for_each(|value| _ = survey.add(&value));
        test(survey.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn why_unsortable(texts: &str) -> Option<&'static str> {
        ColumnSurvey::refusal(
            texts.split(' ').map(|text| Value::Text(text.into())),
            Kinds::why_unsortable,
        )
    }

    #[test]
    fn numerals_are_refused_only_where_the_two_orders_differ() {
        for misordered in ["9.5 31.2", "-1 -2", "9 10 n/a n/a n/a", "9 10 a b"] {
            assert_eq!(why_unsortable(misordered), Some(MISORDERED_NUMERALS), "{misordered}");
        }
        for sound in ["007 010 123", "1 1.0", "9 a", "9 10 a b c", "b a"] {
            assert_eq!(why_unsortable(sound), None, "{sound}");
        }
    }

    #[test]
    fn a_column_with_no_value_clashes_with_nothing() {
        let column = |values: &[Value]| Kinds::of_column(&values.iter().cloned().collect());
        assert_eq!(column(&[]), Kinds::NONE);
        assert_eq!(column(&[Value::Null]), Kinds::MISSING);
        assert_eq!(column(&[Value::Null, Value::Real(1.0)]), Kinds::MISSING | Kinds::NUMBER);
        assert_eq!(Kinds::MISSING.clash(Kinds::NUMBER | Kinds::TEXT), None);
        assert_eq!(Kinds::NUMBER.clash(Kinds::ANY_TEXT), Some(TEXT_AND_NUMBER));
        assert_eq!(Kinds::VECTOR.clash(Kinds::TEXT), Some(VECTOR_AND_OTHER));
        assert_eq!(Kinds::TEXT.clash(Kinds::ANY_TEXT), None);
    }
}
