//! One column while it is being read.
//!
//! Plain numbers go straight into a typed array, and their spelling is forgotten. Anything else
//! turns the column into words, whose type `typing` decides. If spellings were forgotten by then, the
//! column is *spoiled*, and is read again as words from the start.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use retally_base::column::Vectors;
use retally_base::doubts::FloatWidth;

use crate::lexicon::{Lexicon, WordKind};
use crate::number::{self, Number, fits_a_real};
use crate::rules::InputRules;
use crate::vectors::{Lists, Stack};

/// A cell of a format that has types of its own.
#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Missing,
    Number(Number),
    /// A whole number that `Number` cannot hold.
    Oversized(i128),
    String(Cow<'a, str>),
    /// Completes "column `name` …".
    Unusable(&'static str),
}

impl<'a> Cell<'a> {
    pub const NOT_TEXT: Self = Cell::Unusable("holds bytes that are not Unicode text");
    pub const PAST_A_VECTOR: &'static str = "holds an integer past 2⁵³, which a vector would round";

    #[inline]
    pub fn integer(integer: impl Into<i128>) -> Self {
        let integer = integer.into();
        i64::try_from(integer)
            .map_or(Cell::Oversized(integer), |it| Cell::Number(Number::Integer(it)))
    }

    #[inline]
    pub fn real(real: impl Into<f64>) -> Self {
        Cell::Number(Number::Real(real.into()))
    }

    pub fn utf8(bytes: &'a [u8]) -> Self {
        str::from_utf8(bytes).map_or(Self::NOT_TEXT, |text| Cell::String(text.into()))
    }

    pub fn time(iso: Option<String>) -> Self {
        iso.map_or(Cell::Unusable("holds a time outside the calendar"), |it| {
            Cell::String(it.into())
        })
    }
}

/// Why a column cannot be used.
#[derive(Clone, Debug)]
pub struct Unusable {
    /// From 0, or `None` if no one row is at fault.
    pub row: Option<usize>,
    /// Completes "column `name` …".
    pub cause: String,
}

#[derive(Debug)]
pub enum Store {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Words(Lexicon),
    Lists(Lists<f64>),
    Vectors(Stack),
    Spoiled,
    Unusable(Unusable),
}

#[derive(Debug)]
pub struct Cells {
    pub store: Store,
    pub rows: usize,
    /// As long as the last missing row needs.
    pub missing: Vec<bool>,
    missing_rows: usize,
    forgot_spellings: bool,
    /// Whether `1.234` can only be a fraction, and not a thousand and more.
    pub trusts_points: bool,
    /// The narrowest floats that a file held it in.
    pub float_width: Option<FloatWidth>,
    decimals: Decimals,
}

/// The lengths of a column's fractions. Two spellings such as `3.1` and `3.10` can be one number
/// only if some fraction ends in 0 and another is shorter.
#[derive(Clone, Copy, Debug)]
pub struct Decimals {
    shortest: usize,
    longest_ending_in_zero: usize,
}

impl Decimals {
    pub const NONE: Self = Self { shortest: usize::MAX, longest_ending_in_zero: 0 };

    /// Takes in a real, of which `tail` bytes follow the whole part.
    #[inline]
    pub fn observe(&mut self, text: &str, real: f64, tail: usize) {
        self.shortest = self.shortest.min(tail);
        // `&` makes one branch, which is hardly ever taken.
        if (tail > self.longest_ending_in_zero) & text.ends_with('0')
            && real.fract() != 0.0
            && !text.contains(['e', 'E'])
        {
            self.longest_ending_in_zero = tail;
        }
    }

    pub fn may_merge_labels(&self) -> bool {
        self.shortest < self.longest_ending_in_zero
    }
}

impl Cells {
    pub fn new(as_words: bool) -> Self {
        let store =
            if as_words { Store::Words(Lexicon::default()) } else { Store::Integers(Vec::new()) };
        Self {
            store,
            rows: 0,
            missing: Vec::new(),
            missing_rows: 0,
            forgot_spellings: false,
            trusts_points: true,
            float_width: None,
            decimals: Decimals::NONE,
        }
    }

    /// A whole column of vectors that take `weight` bytes.
    pub fn of_vectors(vectors: Arc<dyn Vectors>, weight: usize, missing: Vec<bool>) -> Self {
        let (rows, missing_rows) = (vectors.rows(), missing.iter().filter(|&&gone| gone).count());
        let store = Store::Vectors(Stack { runs: vec![(0, vectors)], rows, weight });
        Self { store, rows, missing, missing_rows, ..Self::new(false) }
    }

    /// A whole column with the same text in every row.
    pub fn repeating(text: &str, rows: usize) -> Self {
        let mut lexicon = Lexicon::default();
        lexicon.codes = vec![lexicon.code(text, WordKind::Untyped); rows];
        Self { store: Store::Words(lexicon), rows, ..Self::new(false) }
    }

    /// Rows past the last that was pushed are missing too.
    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        row >= self.rows || self.missing.get(row) == Some(&true)
    }

    /// Whether it is typed as numbers, and two of its spellings may have been one number.
    pub fn may_merge_labels(&self) -> bool {
        self.holds_numbers() && self.decimals.may_merge_labels()
    }

    #[inline]
    pub fn push_text(&mut self, text: &str, kind: WordKind, rules: &InputRules) {
        let is_untyped = kind.is_untyped();
        if is_untyped && text.is_empty() {
            return self.push_missing();
        }
        if (is_untyped || kind == WordKind::Literal) && self.holds_numbers() {
            let number = match number::plain_with_tail(text) {
                Some((Number::Real(real), tail)) if is_untyped => {
                    self.decimals.observe(text, real, tail);
                    (self.trusts_points && real.is_finite()).then_some(Number::Real(real))
                }
                other => other.map(|(number, _)| number),
            };
            if number.is_some_and(|number| self.try_push(number)) {
                self.forgot_spellings = true;
                return;
            }
            if number::means_missing(text) || rules.declares_missing(text) {
                self.forgot_spellings = true;
                return self.push_missing();
            }
        }
        self.push_word(text, kind);
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Missing => self.push_missing(),
            Cell::Number(number) => self.push_number(number),
            Cell::Oversized(integer) => self.push_word(&integer.to_string(), WordKind::Native),
            Cell::String(text) => self.push_word(&text, WordKind::String),
            Cell::Unusable(cause) => {
                self.fail(Unusable { row: Some(self.rows), cause: cause.into() });
                self.rows += 1;
            }
        }
    }

    /// NaN is missing.
    #[inline]
    fn push_number(&mut self, number: Number) {
        if number.real().is_nan() {
            self.push_missing();
        } else if !self.try_push(number) {
            self.push_word(&number.spelling(), WordKind::Native);
        }
    }

    /// Adds a JSON array of numbers. In a column that holds anything else, it stays as its `text`.
    pub fn push_list(&mut self, numbers: &[f64], text: &str) {
        if self.is_blank() {
            self.store = Store::Lists(Lists { items: Vec::new(), ends: vec![0; self.rows] });
        }
        let Store::Lists(lists) = &mut self.store else {
            return self.push_word(text, WordKind::String);
        };
        lists.items.extend_from_slice(numbers);
        lists.ends.push(lists.items.len());
        self.forgot_spellings = true;
        self.rows += 1;
    }

    fn push_missing(&mut self) {
        self.skip_to(self.rows + 1);
    }

    /// Makes the column unusable, unless an earlier row already did.
    pub fn fail(&mut self, why: Unusable) {
        if !matches!(self.store, Store::Unusable(_)) {
            self.store = Store::Unusable(why);
        }
    }

    /// Adds missing rows until there are `rows`.
    #[inline]
    pub fn skip_to(&mut self, rows: usize) {
        if rows > self.rows {
            self.missing.resize(self.rows, false);
            self.missing.resize(rows, true);
            self.missing_rows += rows - self.rows;
            self.rows = rows;
            self.pad_store();
        }
    }

    fn pad_store(&mut self) {
        match &mut self.store {
            Store::Integers(integers) => integers.resize(self.rows, 0),
            Store::Reals(reals) => reals.resize(self.rows, 0.0),
            Store::Words(lexicon) => lexicon.codes.resize(self.rows, 0),
            Store::Lists(lists) => lists.ends.resize(self.rows, lists.items.len()),
            Store::Vectors(stack) => stack.rows = self.rows,
            Store::Spoiled | Store::Unusable(_) => {}
        }
    }

    /// Adds the rows that follow these in the table.
    pub fn append(&mut self, mut later: Cells) {
        later.close_lists();
        if self.rows == 0 && !matches!(self.store, Store::Unusable(_)) {
            *self = later;
            return;
        }
        self.agree_with(&mut later);
        match (&mut self.store, later.store) {
            (Store::Integers(all), Store::Integers(more)) => all.extend(more),
            (Store::Reals(all), Store::Reals(more)) => all.extend(more),
            (Store::Words(all), Store::Words(more)) => all.append(&more),
            (Store::Vectors(all), Store::Vectors(more)) => {
                all.runs.extend(more.runs.into_iter().map(|(first, run)| (self.rows + first, run)));
                all.rows += more.rows;
                all.weight += more.weight;
            }
            (_, Store::Unusable(Unusable { row, cause })) => {
                self.fail(Unusable { row: row.map(|row| self.rows + row), cause });
            }
            (Store::Unusable(_), _) => {}
            _ => self.store = Store::Spoiled,
        }
        if !later.missing.is_empty() {
            self.missing.resize(self.rows, false);
            self.missing.extend(later.missing);
        }
        self.rows += later.rows;
        self.missing_rows += later.missing_rows;
        self.forgot_spellings |= later.forgot_spellings;
        self.float_width = self.float_width.into_iter().chain(later.float_width).min();
        let (ours, theirs) = (&mut self.decimals, later.decimals);
        ours.shortest = ours.shortest.min(theirs.shortest);
        ours.longest_ending_in_zero =
            ours.longest_ending_in_zero.max(theirs.longest_ending_in_zero);
    }

    /// Widens two runs of cells to one kind of store, where there is one.
    fn agree_with(&mut self, other: &mut Cells) {
        if mem::discriminant(&self.store) == mem::discriminant(&other.store) {
            return;
        }
        if self.holds_numbers() && other.holds_numbers() && self.widen() && other.widen() {
            return;
        }
        let vectors = [&*self, &*other].iter().any(|side| matches!(side.store, Store::Vectors(_)));
        let blank = if self.is_blank() { &mut *self } else { &mut *other };
        if vectors && blank.is_blank() {
            blank.store = Store::Vectors(Stack { rows: blank.rows, ..Stack::default() });
        } else {
            self.turn_into_words();
            other.turn_into_words();
        }
    }

    pub fn close_lists(&mut self) {
        if let Store::Lists(lists) = &mut self.store {
            let (weight, lists) = (lists.weight(), Arc::new(mem::take(lists)));
            self.store = Store::Vectors(Stack { runs: vec![(0, lists)], rows: self.rows, weight });
        }
    }

    /// The bytes held beyond a fixed number for each row.
    pub fn extra_weight(&self) -> usize {
        match &self.store {
            Store::Words(lexicon) => lexicon.weight,
            Store::Lists(lists) => lists.weight(),
            Store::Vectors(stack) => stack.weight,
            _ => 0,
        }
    }

    #[inline]
    pub fn holds_numbers(&self) -> bool {
        matches!(self.store, Store::Integers(_) | Store::Reals(_))
    }

    /// Whether nothing has yet shown what the column holds.
    fn is_blank(&self) -> bool {
        self.holds_numbers() && self.missing_rows == self.rows
    }

    /// Adds a number if the typed array can hold it exactly.
    #[inline]
    fn try_push(&mut self, number: Number) -> bool {
        match (&mut self.store, number) {
            (Store::Reals(reals), Number::Real(real)) => reals.push(real),
            (Store::Integers(integers), Number::Integer(integer)) => integers.push(integer),
            (Store::Reals(reals), Number::Integer(integer)) if fits_a_real(integer) => {
                reals.push(integer as f64);
            }
            (Store::Integers(_), Number::Real(_)) => return self.widen() && self.try_push(number),
            _ => return false,
        }
        self.rows += 1;
        true
    }

    /// Turns integers into reals, unless one would be rounded.
    #[cold]
    fn widen(&mut self) -> bool {
        if let Store::Integers(integers) = &mut self.store
            && integers.iter().copied().all(fits_a_real)
        {
            let reals = mem::take(integers).into_iter().map(|integer| integer as f64);
            self.store = Store::Reals(reals.collect());
        }
        matches!(self.store, Store::Reals(_))
    }

    #[inline]
    fn push_word(&mut self, text: &str, kind: WordKind) {
        if !matches!(self.store, Store::Words(_)) {
            self.turn_into_words();
        }
        if let Store::Words(lexicon) = &mut self.store {
            let code = lexicon.code(text, kind);
            lexicon.codes.push(code);
        }
        self.rows += 1;
    }

    #[cold]
    fn turn_into_words(&mut self) {
        let numbers: Box<dyn Iterator<Item = Number>> =
            match mem::replace(&mut self.store, Store::Spoiled) {
                kept @ (Store::Words(_) | Store::Unusable(_)) => return self.store = kept,
                _ if self.forgot_spellings => return,
                Store::Integers(integers) => Box::new(integers.into_iter().map(Number::Integer)),
                Store::Reals(reals) => Box::new(reals.into_iter().map(Number::Real)),
                Store::Spoiled => return,
                Store::Lists(_) | Store::Vectors(_) => {
                    let cause = "holds vectors in some files and single values in others".into();
                    return self.fail(Unusable { row: None, cause });
                }
            };
        let mut lexicon = Lexicon::default();
        for (row, number) in numbers.enumerate() {
            let missing = self.missing.get(row) == Some(&true);
            let code = if missing { 0 } else { lexicon.code(&number.spelling(), WordKind::Native) };
            lexicon.codes.push(code);
        }
        self.store = Store::Words(lexicon);
    }
}
