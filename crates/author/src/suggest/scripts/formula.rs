//! Puts a model's formula into the contract's spelling.

use indexmap::IndexSet;

use super::UNKNOWN;
use super::expression::{FACTORS, Translator};
use super::tokens::{Arguments, Token, leaves};
use crate::suggest::data::identifier;
use crate::suggest::draft::{key, string};
use crate::suggest::words::is_among;

/// Gives the column that holds a variable, and the factor that the script made of it, if any.
type Columns<'a> = &'a dyn Fn(&str) -> Option<(String, Option<Factor>)>;

#[derive(Clone)]
pub struct Factor {
    /// Its base level in TOML, if the script chose one.
    base: Option<String>,
}

impl Factor {
    /// The factor that some code makes.
    pub fn of(tokens: &[Token]) -> Option<Self> {
        let inner = tokens.windows(2).rev().find_map(|pair| match pair {
            [Token::Name(name), Token::Group('(', inner)] if is_among(name, FACTORS) => Some(inner),
            _ => None,
        });
        let arguments = Arguments::of(inner?);
        let levels = arguments.named("labels").or(arguments.0.get(1).map(|it| it.1));
        let base = levels.into_iter().flat_map(leaves).find_map(|it| match it {
            Token::Text(text) => Some(string(text)),
            Token::Number(number) => Some(number.clone()),
            _ => None,
        });
        Some(Self { base })
    }
}

pub struct Formula {
    /// `None` if the script takes one outcome after another.
    pub outcome: Option<String>,
    /// All that follows the `~`.
    pub terms: String,
    /// Base levels, each as in an inline table of TOML.
    pub references: IndexSet<String>,
}

impl Formula {
    /// `None` if the data lacks one of its variables, or any part of it is not understood.
    pub fn of(tokens: &[Token], columns: Columns) -> Option<Self> {
        let (left, right) = tokens.split_at(tokens.iter().position(|it| it.is("~"))?);
        let mut formula = Self { outcome: None, terms: String::new(), references: IndexSet::new() };
        formula.terms = formula.side(&right[1..], columns, true)?;
        if !matches!(left, [Token::Name(name)] if name.contains(UNKNOWN)) {
            formula.outcome = Some(formula.side(left, columns, false)?);
        }
        Some(formula)
    }

    /// `has_factors` is false where a variable is never wrapped in `factor`.
    fn side(
        &mut self,
        mut tokens: &[Token],
        columns: Columns,
        mut has_factors: bool,
    ) -> Option<String> {
        let mut text = String::new();
        while !tokens.is_empty() {
            let (piece, length) = match tokens {
                [Token::Name(_), mark, Token::Name(_), ..] if mark.is("$ . ::") => {
                    (String::new(), 2)
                }
                [Token::Name(name), Token::Group('(', inner), ..] => {
                    (self.call(name, inner, columns)?, 2)
                }
                [Token::Name(name), ..] => match columns(name)? {
                    (column, Some(factor)) if has_factors => (self.factor(&column, factor), 1),
                    (column, _) => (spelled(&column), 1),
                },
                [Token::Group('(', inner), ..] => {
                    (format!("({})", self.side(inner, columns, has_factors)?), 1)
                }
                [Token::Number(number), ..] => (number.clone(), 1),
                [token @ Token::Mark(mark), ..] => {
                    has_factors &= !token.is("| ||");
                    (if token.is(": ^ ,") { mark.clone() } else { format!(" {mark} ") }, 1)
                }
                _ => return None,
            };
            (text, tokens) = (text + &piece, &tokens[length..]);
        }
        Some(text).filter(|it| !it.is_empty())
    }

    fn factor(&mut self, column: &str, Factor { base }: Factor) -> String {
        self.references.extend(base.map(|level| format!("{} = {level}", key(column))));
        format!("factor({})", spelled(column))
    }

    fn call(&mut self, name: &str, inner: &[Token], columns: Columns) -> Option<String> {
        let call = [Token::Name(name.into()), Token::Group('(', inner.into())];
        if let Some(factor) = Factor::of(&call) {
            let (column, _) = leaves(inner).into_iter().find_map(|it| columns(it.word()?))?;
            return Some(self.factor(&column, factor));
        } else if is_among(name, "Surv strata offset log") {
            return Some(format!("{name}({})", self.side(inner, columns, false)?));
        }
        let column = |name: &str| Some(identifier(&columns(name)?.0));
        Some(format!("I({})", Translator(&column).sql(if name == "I" { inner } else { &call })?))
    }
}

/// A column's name, as a formula spells it.
pub fn spelled(column: &str) -> String {
    let is_plain = column.starts_with(char::is_alphabetic)
        && column.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { column.into() } else { format!("`{column}`") }
}
