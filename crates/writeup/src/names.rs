//! The names that a quote's `{COLUMN}` may stand for, and the texts that its `{}` may.

use std::collections::HashMap;

use super::letters::{Literal, char_at, char_before, in_word, is_letter, skeleton_char};
use super::{Figure, Writeup, read};
use retally_base::value::Scalar;

/// What a claim's results let its quotes say.
#[derive(Debug, Default)]
pub struct Vocabulary {
    /// For each `by` column. A column that is not here matches as `{_}` does.
    pub groups: Vec<Names>,
    /// Set if the claim's value is text.
    pub texts: Option<Names>,
}

/// Finds which of many names a text has at some place, in time that does not grow with them.
#[derive(Debug, Default)]
pub struct Names {
    by_skeleton: HashMap<String, Vec<(Literal, usize)>>,
    by_value: HashMap<u64, usize>,
    /// The names that are nothing but stars, by how many.
    by_stars: HashMap<usize, usize>,
    /// The most characters in a name.
    pub(super) longest: usize,
}

impl Names {
    /// A name is known by its place in `names`. Numbers match by value.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a Scalar>) -> Self {
        let mut all = Self::default();
        for (index, name) in names.into_iter().enumerate() {
            if let Some(number) = name.number() {
                all.by_value.insert((number + 0.0).to_bits(), index);
            }
            if let Scalar::Text(text) = name
                && text.chars().all(|c| c == '*' || c == ' ')
            {
                all.by_stars.insert(text.matches('*').count(), index);
            }
            // A whole number is also spelled out, since a real cannot tell large ones apart.
            if !matches!(name, Scalar::Real(_)) {
                let literal = Literal::new(&read::plainly(&name.to_string()));
                all.longest = all.longest.max(literal.len());
                all.by_skeleton.entry(literal.skeleton.clone()).or_default().push((literal, index));
            }
        }
        all
    }

    /// Whether they mark significance: one is stars, or the only one is empty.
    pub(crate) fn has_stars(&self) -> bool {
        self.by_stars.keys().any(|&count| count > 0)
            || (self.longest == 0 && self.of_stars(0).is_some())
    }

    /// The name that is this many stars.
    pub(crate) fn of_stars(&self, count: usize) -> Option<usize> {
        self.by_stars.get(&count).copied()
    }

    /// The longest name that starts at `at`, and its end.
    pub(super) fn longest_at(&self, writeup: &Writeup, at: usize) -> Option<(usize, usize)> {
        let text = writeup.text();
        let (mut skeleton, mut best) = (String::new(), None::<(usize, usize)>);
        let mut upcoming =
            text[at..].chars().take(3 * self.longest).filter_map(skeleton_char).take(self.longest);
        loop {
            for (literal, index) in self.by_skeleton.get(&skeleton).into_iter().flatten() {
                let end =
                    literal.end_in(text, at).filter(|&end| end > at && parts_names(writeup, end));
                let is_better = |&end: &usize| best.is_none_or(|(_, best)| end > best);
                best = end.filter(is_better).map(|end| (*index, end)).or(best);
            }
            let Some(next) = upcoming.next() else { break };
            skeleton.push(next);
        }
        let number = || {
            let token = writeup.tokens().entered_at(at)?;
            let figure = Figure::parse(&text[token.sign..token.end], writeup.decimal)?;
            Some((*self.by_value.get(&(figure.value + 0.0).to_bits())?, token.end))
        };
        best.or_else(number)
    }
}

/// Whether a name may start or end at `at`. A number may touch a letter, as in `{size}B`.
pub(super) fn parts_names(writeup: &Writeup, at: usize) -> bool {
    let text = writeup.text();
    let within = char_before(text, at).zip(char_at(text, at)).is_some_and(|(left, right)| {
        in_word(left) && in_word(right) && is_letter(left) == is_letter(right)
    });
    !within && !writeup.tokens().split_at(at)
}

/// Whether what lies beside a name, read outwards from it, makes it part of a longer one.
pub(super) fn continues(mut outwards: impl Iterator<Item = char>) -> bool {
    match outwards.next() {
        Some('+' | '#') => true,
        Some('-' | '‐' | '‑' | '_' | '.' | '/' | '@') => outwards.next().is_some_and(in_word),
        other => other.is_some_and(in_word),
    }
}
