//! What an author says, gathered from the contract, stored results and write-ups.

use super::finding::Place;
use crate::evaluate::Halt;
use retally_base::value::Scalar;
use retally_writeup::{Figure, Slot};

/// One figure, not yet judged.
#[derive(Clone, Debug)]
pub struct Statement {
    pub about: About,
    pub part: Slot,
    pub said: Said,
    /// As written. `None` if it could not be had, or is a cell of a private input.
    pub text: Option<String>,
    pub place: Place,
    /// The figure is a cell of the data that the value is read from, so agreeing proves nothing.
    pub is_own_data: bool,
    /// Lines for `[labels]` that would let it be judged.
    pub labels: Vec<String>,
}

/// Which of a claim's groups a statement is about.
#[derive(Clone, Debug, PartialEq)]
pub enum About {
    /// An index into the claim's groups.
    Group(usize),
    /// A group that the data lacks.
    Absent(Vec<Scalar>),
    /// Every group at once, as when a quote matches nowhere.
    Claim,
}

#[derive(Clone, Debug)]
pub enum Said {
    /// A bare number, a boolean, or text that must be the claim's text.
    Exact(Scalar),
    Printed(Figure),
    /// This many stars of significance.
    Stars(usize),
    /// The figure is bold and should not be, or the other way round.
    WrongBold {
        wanted: bool,
        why: String,
    },
    /// A figure in a cell that names no group, and what its headings lack.
    Stray(String),
    /// There is no figure to judge, and why.
    Halted(Halt),
}

impl Statement {
    pub fn new(about: About, part: Slot, said: Said, text: Option<String>, place: Place) -> Self {
        Self { about, part, said, text, place, is_own_data: false, labels: Vec::new() }
    }

    /// Makes this an error if the words around it name more than one group.
    pub fn demand_one_group(&mut self, groups: &[usize], keys: &[&[Scalar]]) {
        let spelled =
            |group: usize| keys[group].iter().map(Scalar::to_string).collect::<Vec<_>>().join("/");
        if let [one, other, ..] = *groups {
            let (one, other) = (spelled(one), spelled(other));
            self.said = Said::Halted(Halt::Error(format!(
                "it could be about `{one}` or `{other}`; give each its own printed name under \
                 `[labels]`, or leave one out with `where`"
            )));
        }
    }

    /// Says why a figure that the contract asks for could not be found.
    pub fn error(about: About, why: String, place: Place) -> Self {
        Self::new(about, Slot::Value, Said::Halted(Halt::Error(why)), None, place)
    }
}
