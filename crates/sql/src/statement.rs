//! A table's query: what it reads, and the checked SQL that runs in its place.

use std::collections::BTreeSet;

use sqlparser::ast::VisitMut;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::Token;

use super::rewrite::Rewriter;
use super::{Mistake, key, syntax};

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// As the contract has it.
    pub text: String,
    /// Printed from the checked tree.
    pub sql: String,
    /// Inputs, tables and `claims.NAME`, as written.
    pub tables: Vec<String>,
    /// The claims used as `:name`.
    pub claims: Vec<String>,
    /// The key of every name that could be a column.
    pub names: BTreeSet<String>,
    /// Those under `using`, which SQLite's authorizer never sees.
    pub join_keys: BTreeSet<String>,
    /// Those that a subquery looks rows up by, and that need an index not to be quadratic.
    pub lookup_keys: BTreeSet<String>,
    /// Whether it has a `*`, or a natural join, and so reads columns without naming them.
    pub reads_all: bool,
    /// Whether such columns could decide its rows, or be renamed.
    pub compares_rows: bool,
    /// Whether it sets one row against another, rather than taking each by itself.
    pub relates_rows: bool,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, Vec<Mistake>> {
        let starts_a_query = |token: &Token| match token {
            Token::Word(word) => {
                matches!(word.keyword, Keyword::SELECT | Keyword::WITH | Keyword::VALUES)
            }
            _ => false,
        };
        if !syntax::tokens(text).map_err(|one| vec![one])?.first().is_some_and(starts_a_query) {
            let mistake = Mistake::new("a table must be one read-only query");
            return Err(vec![mistake.hint("start it with `select` or `with`")]);
        }
        let mut tree =
            syntax::parse(text, |parser| parser.parse_query()).map_err(|one| vec![one])?;
        let mut rewriter = Rewriter::default();
        _ = tree.visit(&mut rewriter);
        rewriter.finish().map(|facts| Self { text: text.into(), sql: tree.to_string(), ..facts })
    }

    /// Equal for queries that differ only in layout, letter case, comments and noise words.
    pub fn canonical(&self) -> Vec<String> {
        let meaningful = |token: Token| match token {
            Token::Word(word) => match word.keyword {
                Keyword::AS | Keyword::ASC | Keyword::INNER | Keyword::OUTER => None,
                _ => Some(key(&word.value)),
            },
            _ => Some(token.to_string()),
        };
        match syntax::tokens(&self.sql) {
            Ok(tokens) => tokens.into_iter().filter_map(meaningful).collect(),
            Err(_) => vec![self.sql.clone()],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_become_strict_functions_and_columns_keep_their_names() {
        let query = Query::parse("select a / 2, 'it''s' as b from d where x and y = z;").unwrap();
        let printed =
            "SELECT _divide(a, 2) AS \"a / 2\", 'it''s' AS b FROM d WHERE (_number(x) AND (y = z))";
        assert_eq!(query.sql, printed);
    }

    #[test]
    fn a_common_table_hides_an_input_only_where_it_is_in_scope() {
        let text = "select * from (with d as (select :n from e) select * from d), claims.x, d";
        let query = Query::parse(text).unwrap();
        assert_eq!(query.tables, ["e", "claims.x", "d"]);
        assert_eq!(query.claims, ["n"]);
    }

    #[test]
    fn reformatting_is_not_a_change() {
        let canonical = |text| Query::parse(text).unwrap().canonical();
        let plain = canonical("select a from d x join e using (id) where b != 'Q' order by a");
        let spread = "SELECT \"A\" -- why\nFROM d AS x INNER JOIN e USING(id) WHERE (b <> 'Q') ORDER BY a ASC";
        assert_eq!(plain, canonical(spread));
        assert_ne!(
            plain,
            canonical("select a from d x join e using (id) where b != 'q' order by a")
        );
    }
}
