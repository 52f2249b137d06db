//! An input that has been found and listed, but not yet read.

use std::path::PathBuf;

use super::listing::Listing;
use retally_contract::Input;

/// An input of the contract, and the files that are at its path.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub input: &'a Input,
    /// `None` if it is absent.
    pub listing: Option<Listing>,
    /// Where it was looked for. `None` if that was in a store.
    pub path: Option<PathBuf>,
    pub secrecy: Secrecy,
    /// Whether any of its files lies outside the contract's root.
    pub is_outside: bool,
    /// Whether its bytes are needed for parsing.
    pub is_kept: bool,
}

/// Whether an input or a document is private, and how that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    Public,
    /// It is extracted from a private input, holds a copy of one, or holds a sealed file.
    Derived,
    /// The contract marks it, or one of its very files, as private or sealed.
    Marked,
}

impl Secrecy {
    pub fn is_private(self) -> bool {
        self != Self::Public
    }
}
