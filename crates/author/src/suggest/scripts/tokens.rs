//! Splits code into names, numbers, texts and marks, nested by their brackets.

use std::sync::LazyLock;

use regex::Regex;

use crate::suggest::words::is_among;

/// Brackets deeper than this are ignored, which bounds every walk of the tokens.
const DEEPEST: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    R,
    /// Its names have no dots, and neither have Stata's.
    Python,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Number(String),
    Text(String),
    /// An operator, a comma, or the end of a line.
    Mark(String),
    /// With its opening bracket.
    Group(char, Vec<Token>),
}

/// The arguments of a call, each with its name if it has one.
pub struct Arguments<'a>(pub Vec<(Option<&'a str>, &'a [Token])>);

fn lexer(name: &str, operator: &str) -> Regex {
    let text =
        r#"[frFR]?(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\\n]|\\.)*')"#;
    let number = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?";
    let mark = format!(r"{operator}|[=!<>~]=|\*\*|&&|\|\||[\n\S]");
    let all = format!(r"#.*|\\\r?\n|({text})|({number})|({name}|`[^`\n]+`)|({mark})");
    Regex::new(&all).expect("it is valid")
}

pub fn tokens(code: &str, language: Language) -> Vec<Token> {
    static R: LazyLock<Regex> = LazyLock::new(|| lexer(r"\.?[\pL][\w.]*", r"%[^%\s]*%|<-|\|>|::"));
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| lexer(r"[\pL_]\w*", "//"));
    let (mut open, mut own, mut ignored) = (Vec::<(char, Vec<Token>)>::new(), Vec::new(), 0);
    let lexer = if language == Language::R { &R } else { &PYTHON };
    for found in lexer.captures_iter(code) {
        let Some((kind, text)) = (1..5).find_map(|it| Some((it, found.get(it)?.as_str()))) else {
            continue;
        };
        match (kind, text) {
            (1, _) => {
                let quoted = text.trim_start_matches(char::is_alphabetic);
                own.push(Token::Text(quoted.trim_matches(char::from(quoted.as_bytes()[0])).into()));
            }
            (2, _) => own.push(Token::Number(text.trim_end_matches('L').into())),
            (3, _) => own.push(Token::Name(text.trim_matches('`').into())),
            (_, "(" | "[" | "{") if open.len() == DEEPEST => ignored += 1,
            (_, "(" | "[" | "{") => {
                open.push((text.as_bytes()[0].into(), std::mem::take(&mut own)))
            }
            (_, ")" | "]" | "}") if ignored > 0 => ignored -= 1,
            (_, ")" | "]" | "}") => {
                let Some((bracket, outer)) = open.pop() else { continue };
                let inner = std::mem::replace(&mut own, outer);
                own.push(Token::Group(bracket, inner));
            }
            (_, "\n") if open.last().is_some_and(|it| it.0 != '{') => {}
            _ => own.push(Token::Mark(text.into())),
        }
    }
    // What follows a bracket that is never closed is lost.
    open.into_iter().next().map_or(own, |(_, outermost)| outermost)
}

impl Token {
    /// Whether it is one of some marks, which are parted by spaces.
    pub fn is(&self, marks: &str) -> bool {
        matches!(self, Token::Mark(own) if is_among(own, marks))
    }

    /// A name, bare or in quotes.
    pub fn word(&self) -> Option<&str> {
        match self {
            Token::Name(word) | Token::Text(word) => Some(word),
            _ => None,
        }
    }
}

/// Every token that is no group, at any depth.
pub fn leaves(tokens: &[Token]) -> Vec<&Token> {
    let own = tokens.iter().flat_map(|token| match token {
        Token::Group(_, inner) => leaves(inner),
        leaf => vec![leaf],
    });
    own.collect()
}

/// The items of `c(a, b)`, `[a, b]` or `(a, b)`.
pub fn items(tokens: &[Token]) -> Option<Vec<&[Token]>> {
    let inner = match tokens {
        [Token::Name(name), Token::Group('(', inner)] if name == "c" => inner,
        [Token::Group('[' | '(', inner)] => inner,
        _ => return None,
    };
    Some(Arguments::of(inner).0.into_iter().map(|it| it.1).collect())
}

impl<'a> Arguments<'a> {
    pub fn of(tokens: &'a [Token]) -> Self {
        let argument = |tokens: &'a [Token]| match tokens {
            [name, sign, value @ ..] if sign.is("=") => (name.word(), value),
            value => (None, value),
        };
        Self(tokens.split(|it| it.is(",")).filter(|it| !it.is_empty()).map(argument).collect())
    }

    /// The first that has one of some names, which are parted by spaces.
    pub fn named(&self, names: &str) -> Option<&'a [Token]> {
        self.0.iter().find(|it| it.0.is_some_and(|name| is_among(name, names))).map(|it| it.1)
    }

    pub fn unnamed(&self) -> impl Iterator<Item = &'a [Token]> {
        self.0.iter().filter(|it| it.0.is_none()).map(|it| it.1)
    }

    /// One that may be given by its name or by its place.
    pub fn get(&self, names: &str, place: usize) -> Option<&'a [Token]> {
        self.named(names).or_else(|| self.unnamed().nth(place))
    }

    pub fn is_false(&self, name: &str) -> bool {
        let word = self.named(name).and_then(|it| it.first()?.word());
        word.is_some_and(|it| ["F", "FALSE", "False"].contains(&it))
    }
}
