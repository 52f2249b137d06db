//! Picks a cell's group from the values that its headings name.

use super::layout::{HeadedCell, Side};
use super::phrases::PhraseMatch;
use super::spelling::Likeness;
use crate::judge::names::GroupIndex;

/// More ways to read one cell's headings than this are not tried, since two are already an error.
const MOST_CHOICES: usize = 1024;

/// One way to take a value of each `by` column from a cell's headings.
struct Choice {
    values: Vec<usize>,
    /// A bit for each heading that it takes.
    headings: u64,
    /// How many of the values stand in a column whose header is their `by` column's name.
    titled: usize,
    likeness: Likeness,
}

/// The groups that a cell's headings name, and how well the best of them is spelled.
///
/// `values` are those that it names of each `by` column. `titles` has, for each column of the
/// table, a bit for each `by` column that its header names.
pub fn groups_named(
    index: &GroupIndex,
    cell: &HeadedCell,
    values: &[Vec<PhraseMatch>],
    titles: &[u64],
) -> (Vec<usize>, Likeness) {
    let start = Choice { values: Vec::new(), headings: 0, titled: 0, likeness: Likeness::Exact };
    let mut choices = vec![start];
    for (column, found) in values.iter().enumerate() {
        let is_titled = |side| matches!(side, Side::Left(left) if titles[left] >> column & 1 == 1);
        let headings = cell.headings.iter().zip(0..u64::BITS);
        let titled =
            headings.filter(|(it, _)| is_titled(it.side)).fold(0, |all, (_, at)| all | 1 << at);
        let pairs = choices.iter().flat_map(|choice| found.iter().map(move |next| (choice, next)));
        let longer = pairs.filter_map(|(choice, next)| choice.with(next, index, titled));
        choices = longer.take(MOST_CHOICES).collect();
    }
    let named: Vec<(usize, &Choice)> =
        choices.iter().filter_map(|choice| Some((index.group(&choice.values)?, choice))).collect();
    let is_beaten =
        |own: &Choice| named.iter().any(|(_, other)| other.beats(own) && !own.beats(other));
    let best = || named.iter().filter(|(_, choice)| !is_beaten(choice));
    let mut groups: Vec<usize> = best().map(|(group, _)| *group).collect();
    groups.sort_unstable();
    groups.dedup();
    (groups, best().map(|(_, choice)| choice.likeness).min().unwrap_or(Likeness::Exact))
}

impl Choice {
    /// Adds the next column's value. `titled` are the headings that stand under that column's name.
    fn with(&self, next: &PhraseMatch, index: &GroupIndex, titled: u64) -> Option<Self> {
        let spelling =
            |column: usize, value: usize| index.columns[column].get_index(value).map(|it| it.0);
        let own = spelling(self.values.len(), next.meaning);
        let repeats =
            self.values.iter().enumerate().any(|(column, &it)| spelling(column, it) == own);
        // In a table of pairs, one heading `cat` does not name the group (cat, cat).
        if repeats && next.headings & !self.headings == 0 {
            return None;
        }
        Some(Self {
            values: [&self.values[..], &[next.meaning]].concat(),
            headings: self.headings | next.headings,
            titled: self.titled + usize::from(next.headings & titled != 0),
            likeness: self.likeness.max(next.likeness),
        })
    }

    /// `Wren | small` beats `Wren`, and a value under its column's name beats one that is not.
    fn beats(&self, other: &Self) -> bool {
        let takes_more =
            self.headings != other.headings && self.headings & other.headings == other.headings;
        let takes_as_many = self.headings.count_ones() >= other.headings.count_ones();
        takes_more || (takes_as_many && self.titled > other.titled)
    }
}
