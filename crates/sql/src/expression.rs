//! A claim's SQL, parsed and checked.

use crate::mistake::Mistake;
use crate::node::Node;
use crate::{lower, syntax};

/// One expression, such as a claim's `value` or `where`.
#[derive(Clone, Debug)]
pub struct Expression {
    /// As the contract has it.
    pub text: String,
    pub node: Node,
}

impl Expression {
    /// Parses an expression, or gives all its mistakes that show without a table.
    pub fn parse(text: &str) -> Result<Self, Vec<Mistake>> {
        let tree = syntax::parse(text, |parser| parser.parse_expr()).map_err(|one| vec![one])?;
        Ok(Self { text: text.into(), node: lower::lower(&tree)? })
    }
}
