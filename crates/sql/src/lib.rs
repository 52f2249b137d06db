//! Parses and checks SQL. The user's text never runs.
//!
//! - A claim's SQL becomes a tree of our own, which `evaluate` interprets under strict rules.
//! - A table's query is checked, has its operators replaced by strict functions, and is printed.

mod builtin;
pub mod function;
mod lower;
mod node;
pub mod query;
mod rewrite;
mod statement;
mod strict;
mod syntax;

pub use builtin::{Check, Parameter, is_allowed};
pub use node::{Arithmetic, Call, Cast, Comparison, Node, Operator, Split};
pub use statement::Query;
pub use strict::number;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As the contract has it.
    pub text: String,
    pub node: Node,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, Vec<Mistake>> {
        let tree = syntax::parse(text, |parser| parser.parse_expr()).map_err(|one| vec![one])?;
        Ok(Self { text: text.into(), node: lower::lower(&tree)? })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub message: String,
    pub hint: Option<String>,
    /// The offending word, to underline.
    pub word: Option<String>,
}

impl Mistake {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, word: None }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn at(self, word: impl Into<String>) -> Self {
        Self { word: Some(word.into()), ..self }
    }
}

/// How tables and columns are looked up: without regard to ASCII case or surrounding spaces.
pub fn key(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

/// A name as a quoted identifier.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
