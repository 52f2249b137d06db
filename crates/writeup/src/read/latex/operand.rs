//! What TeX's conditionals compare: tokens, whole numbers and lengths.

use std::cmp::Ordering;

use retally_base::error::Result;

use super::Reader;
use super::define::counter_value;
use super::macros::{Certainty, Meaning};

/// What `\ifx` compares.
enum Token {
    Character(char),
    Defined(Meaning),
    Undefined,
}

impl Reader<'_, '_> {
    /// Takes the operands of `\ifx`, or of `\if`, which expands macros first.
    pub(super) fn tokens_are_alike(&mut self, expands: bool) -> Result<Option<bool>> {
        let (left, right) = (self.token(expands)?, self.token(expands)?);
        Ok(left.zip(right).and_then(|(left, right)| are_alike(&left, &right)))
    }

    fn token(&mut self, expands: bool) -> Result<Option<Token>> {
        self.input.skip_blanks();
        if expands && self.eat_command(&["detokenize"]).is_some() {
            let argument = self.input.argument();
            self.input.push(argument);
        }
        while expands && self.expand_next()? {}
        let Some(c) = self.input.peek().filter(|&c| c != '{' && c != '}') else { return Ok(None) };
        if c != '\\' {
            let character = self.input.top().split_off(c.len_utf8());
            return Ok(character.doubt.is_none().then_some(Token::Character(c)));
        }
        let is_built = self.next_command().is_some_and(|name| name == "csname");
        let name = self.defined_name()?;
        let primitive = |name: &str| Token::Defined(Meaning::Alias(name.into()));
        Ok(match (self.definitions.get(&name), self.is_defined(&name)) {
            (_, Some(false)) if is_built => Some(primitive("relax")),
            (_, Some(false)) => (!expands).then_some(Token::Undefined),
            (Some(binding), _) if matches!(binding.certainty, Certainty::Certain) => {
                Some(Token::Defined(binding.meaning.clone()))
            }
            (None, _) if ["relax", "empty", "@empty", "\\"].contains(&name.as_str()) => {
                Some(primitive(name.trim_start_matches('@')))
            }
            _ => None,
        })
    }

    /// Expands the next command, if it is a macro or the value of a counter.
    fn expand_next(&mut self) -> Result<bool> {
        let Some(mut name) = self.next_command() else { return Ok(false) };
        self.check_limits()?;
        let (before, height) = (self.input.top().clone(), self.input.height());
        let site = self.input.top().split_off(name.len() + 1);
        if name == "value" || name == "arabic" {
            name = counter_value(&self.spelled_argument()?);
        } else if name == "number" || name == "the" {
            return Ok(true);
        }
        let is_expanded = self.expand(&name, &site)?;
        if !is_expanded && self.input.height() == height {
            *self.input.current_mut() = before;
        }
        Ok(is_expanded)
    }

    pub(super) fn comparison(&mut self, of_lengths: bool) -> Result<Option<bool>> {
        let left = self.quantity(of_lengths)?;
        self.input.skip_blanks();
        let Some(relation) = relation(self.input.peek()) else { return Ok(None) };
        self.input.top().take(1);
        Ok(holds(left, Some(relation), self.quantity(of_lengths)?))
    }

    pub(super) fn integer(&mut self) -> Result<Option<i64>> {
        Ok(self.quantity(false)?.map(|number| number as i64))
    }

    pub(super) fn number_argument(&mut self) -> Result<Option<f64>> {
        let argument = self.input.argument();
        self.within(argument, |reader| reader.quantity(false))
    }

    /// Takes a whole number, or a length, which is given in points.
    fn quantity(&mut self, is_length: bool) -> Result<Option<f64>> {
        const POINTS: [(&str, f64); 5] =
            [("pt", 1.0), ("in", 72.27), ("cm", 72.27 / 2.54), ("mm", 7.227 / 2.54), ("pc", 12.0)];
        let (mut digits, mut sign, mut is_certain) = (String::new(), 1.0, true);
        loop {
            if digits.is_empty() {
                self.input.skip_blanks();
            }
            match self.input.peek() {
                Some('\\') if self.expand_next()? => continue,
                Some('-') if digits.is_empty() => sign = -sign,
                Some('+') if digits.is_empty() => {}
                Some(c) if c.is_ascii_digit() || (is_length && c == '.') => digits.push(c),
                _ => break,
            }
            is_certain &= self.input.top().split_off(1).doubt.is_none();
        }
        let mut scale = Some(1.0);
        if is_length {
            self.input.skip_blanks();
            scale = POINTS.iter().find(|(unit, _)| self.input.eat(unit)).map(|(_, scale)| *scale);
        }
        match self.next_command() {
            // More digits may follow, as in `0\ifxetex 1\fi`.
            Some(name) if self.is_conditional(&name) && !is_length => is_certain = false,
            // A register, whose value is not known.
            Some(_) if digits.is_empty() || scale.is_none() => {
                self.input.top().name();
                if self.input.peek() == Some('{') {
                    self.input.argument();
                }
            }
            _ => {}
        }
        let number = digits.parse::<f64>().ok().filter(|_| is_certain);
        Ok(number.zip(scale).map(|(number, scale)| sign * number * scale))
    }
}

fn are_alike(left: &Token, right: &Token) -> Option<bool> {
    use Meaning::{Alias, Macro, Opaque};
    match (left, right) {
        (Token::Defined(Opaque), Token::Defined(_))
        | (Token::Defined(_), Token::Defined(Opaque)) => None,
        (Token::Defined(Alias(name)), Token::Defined(Macro(other)))
        | (Token::Defined(Macro(other)), Token::Defined(Alias(name))) => {
            (!other.body.rest().contains('#')).then(|| &**name == "empty" && other.body.is_empty())
        }
        (Token::Defined(left), Token::Defined(right)) => {
            let has_parameter =
                |meaning: &Meaning| matches!(meaning, Macro(it) if it.body.rest().contains('#'));
            (!has_parameter(left) && !has_parameter(right)).then(|| left.equals(right))
        }
        (Token::Character(left), Token::Character(right)) => Some(left == right),
        (Token::Undefined, Token::Undefined) => Some(true),
        _ => Some(false),
    }
}

pub(super) fn relation(sign: Option<char>) -> Option<Ordering> {
    match sign? {
        '<' => Some(Ordering::Less),
        '=' => Some(Ordering::Equal),
        '>' => Some(Ordering::Greater),
        _ => None,
    }
}

pub(super) fn holds(
    left: Option<f64>,
    relation: Option<Ordering>,
    right: Option<f64>,
) -> Option<bool> {
    Some(left?.partial_cmp(&right?)? == relation?)
}
