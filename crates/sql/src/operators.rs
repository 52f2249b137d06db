//! The kinds of arithmetic, comparison and conversion, which claims and tables share.

/// `+`, `-`, `*`, `/` or `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// `=`, `<>`, `<`, `<=`, `>` or `>=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The type that `cast` converts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Integer,
    Real,
    Numeric,
    Text,
}

/// What an argument of one of SQLite's own functions must be. SQLite would convert anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Number,
    /// Text or a number.
    Plain,
    /// A vector becomes its JSON text.
    Json,
}

impl Parameter {
    /// The parameter for an argument. The last of the list holds for any further arguments.
    pub(crate) fn at(parameters: &[Self], index: usize) -> Self {
        parameters[index.min(parameters.len() - 1)]
    }
}
