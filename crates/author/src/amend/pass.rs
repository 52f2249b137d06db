//! The passes of an update. Each works on the text that the one before has left.

use retally_verify::judge::{Check, Mark};

/// What one pass rewrites. Bold comes last, since it is judged on the figures as they are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Digits,
    Stars,
    Bold,
}

impl Pass {
    pub const ALL: [Self; 3] = [Self::Digits, Self::Stars, Self::Bold];

    /// The pass that puts a check right.
    pub fn of(check: &Check) -> Self {
        match check.wanted {
            None => Self::Digits,
            Some(Mark::Stars(_)) => Self::Stars,
            Some(Mark::Bold(_)) => Self::Bold,
        }
    }
}
