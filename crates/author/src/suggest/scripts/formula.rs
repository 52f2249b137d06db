//! Puts a model's formula into the contract's spelling.

use super::UNKNOWN;
use super::expression::{FACTORS, Translator, is_among};
use super::tokens::{Arguments, Token, leaves};
use crate::suggest::draft::{key, string};

/// Gives the column that holds a variable, and whether the script made a factor of it.
type Columns<'a> = &'a dyn Fn(&str) -> Option<(String, bool)>;

pub struct Formula {
    /// `None` if the script takes one outcome after another.
    pub outcome: Option<String>,
    /// All that follows the `~`.
    pub terms: String,
    /// Base levels, each as in an inline table of TOML.
    pub references: Vec<String>,
}

impl Formula {
    /// `None` if the data lacks one of its variables, or any part of it is not understood.
    pub fn of(tokens: &[Token], columns: Columns) -> Option<Self> {
        let (left, right) = tokens.split_at(tokens.iter().position(|it| it.is("~"))?);
        let mut formula = Self { outcome: None, terms: String::new(), references: Vec::new() };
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
                    (column, true) if has_factors => (format!("factor({})", spelled(&column)), 1),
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

    fn call(&mut self, name: &str, inner: &[Token], columns: Columns) -> Option<String> {
        let arguments = Arguments::of(inner);
        if is_among(name, FACTORS) || name == "i" {
            let mut names = leaves(arguments.0.first()?.1).into_iter();
            let (column, _) = names.find_map(|it| columns(it.word()?))?;
            let base = arguments.0.get(1).filter(|it| it.0 != Some("levels"));
            let level = base.into_iter().flat_map(|it| leaves(it.1)).find_map(|it| match it {
                Token::Text(text) => Some(string(text)),
                Token::Number(number) => Some(number.clone()),
                _ => None,
            });
            self.references.extend(level.map(|level| format!("{} = {level}", key(&column))));
            return Some(format!("factor({})", spelled(&column)));
        } else if is_among(name, "Surv strata offset log") {
            return Some(format!("{name}({})", self.side(inner, columns, false)?));
        }
        let column = |name: &str| Some(crate::suggest::data::identifier(&columns(name)?.0));
        let call = [Token::Name(name.into()), Token::Group('(', inner.into())];
        Some(format!("I({})", Translator(&column).sql(if name == "I" { inner } else { &call })?))
    }
}

/// A column's name, as a formula spells it.
pub fn spelled(column: &str) -> String {
    let is_plain = column.starts_with(char::is_alphabetic)
        && column.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { column.into() } else { format!("`{column}`") }
}
