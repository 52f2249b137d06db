//! What an author says, gathered from the contract, stored results and write-ups.

use super::{Place, Slot};
use crate::evaluate::Halt;
use retally_base::value::Scalar;
use retally_writeup::Figure;

/// One figure, not yet judged.
#[derive(Clone, Debug)]
pub struct Statement {
    pub about: About,
    pub part: Slot,
    pub said: Said,
    /// As written. `None` if it could not be had, or is a cell of a private input.
    pub text: Option<String>,
    pub place: Place,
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
    /// There is no figure to judge, and why.
    Halted(Halt),
}
