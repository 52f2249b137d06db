//! The steps of a do-file.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::tokens::{Language, Token, leaves, tokens};
use super::{Options, Selection, Step, UNKNOWN};
use crate::suggest::words::is_among;

/// Names for the data in memory, and for the copy that `preserve` keeps.
const MEMORY: &str = "sample";
const PRESERVED: &str = "preserved";
const PREFIXES: &str = "qui quietly noi noisily cap capture";
const LONGEST_LINE: usize = 4000;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

pub fn steps(code: &str) -> Vec<Step> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^\s*\*.*|(?s:/\*.*?\*/)|///.*\n|(?:^|\s)//(?:[^/\n].*)?$"));
    static MACRO: LazyLock<Regex> = LazyLock::new(|| regex(r"`(\w+)'|\$\{(\w+)\}|\$(\w+)"));
    let (mut macros, mut steps) = (HashMap::<String, String>::new(), Vec::new());
    for line in commands(&COMMENT.replace_all(code, " ")) {
        let value = |found: &Captures| {
            let name = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            macros.get(name).map_or(UNKNOWN, String::as_str).to_owned()
        };
        let line = Some(MACRO.replace_all(&line, value)).filter(|it| it.len() <= LONGEST_LINE);
        let line = line.unwrap_or_default();
        // `eststo m1:` and the like come before the command.
        let line =
            line.split_once(':').filter(|it| !it.0.contains(['"', '='])).map_or(&*line, |it| it.1);
        let mut words = line.split_whitespace().skip_while(|it| is_among(it, PREFIXES));
        let (command, rest) =
            (words.next().unwrap_or_default(), words.collect::<Vec<_>>().join(" "));
        match (command, rest.split_once([' ', '='])) {
            ("local" | "loc" | "global" | "gl", Some((name, value))) => {
                macros.insert(name.into(), value.trim_matches([' ', '=', '"']).into());
            }
            _ => steps.extend(read(command.trim_end_matches(','), &rest).into_iter().flatten()),
        }
    }
    steps
}

/// One for each line, or for each `;` after `#delimit ;`.
fn commands(code: &str) -> Vec<String> {
    let (mut all, mut end) = (vec![String::new()], '\n');
    for line in code.split_inclusive('\n') {
        if line.trim_start().starts_with("#d") {
            end = if line.contains(';') { ';' } else { '\n' };
            continue;
        }
        let mut pieces = line.split(end);
        all.last_mut().into_iter().for_each(|last| last.extend(pieces.next()));
        all.extend(pieces.map(String::from));
    }
    all
}

fn read(command: &str, rest: &str) -> Option<Vec<Step>> {
    // In a list of variables `#` is an interaction, and the lexer's comment.
    let all = tokens(&rest.replace("##", "&&").replace('#', ":"), Language::Python);
    let mut parts = all.splitn(2, |it| it.is(","));
    let (body, options) = (parts.next()?, parts.next().unwrap_or_default());
    let (body, weights) = match body {
        [body @ .., Token::Group('[', inner)] if inner.get(1).is_some_and(|it| it.is("=")) => {
            (body, Some(inner[2..].to_vec()))
        }
        _ => (body, None),
    };
    let mut parts = body.splitn(2, |it| it.word() == Some("if"));
    let (main, condition) = (parts.next()?, parts.next().map(Vec::from));
    let rows = |source: &str, conditions: Option<Vec<Token>>| Selection {
        source: source.into(),
        conditions: conditions.into_iter().collect(),
    };
    let select = |name: &str, rows| Step::Select { name: name.into(), rows };
    Some(vec![match command {
        "use" | "import" | "insheet" => select(MEMORY, Selection::default()),
        "preserve" => select(PRESERVED, rows(MEMORY, None)),
        "restore" => select(MEMORY, rows(PRESERVED, None)),
        "keep" => select(MEMORY, rows(MEMORY, Some(condition?))),
        "drop" => {
            let test = [condition?, tokens(", 0", Language::R)].concat();
            let test = vec![
                Token::Mark("!".into()),
                Token::Name("coalesce".into()),
                Token::Group('(', test),
            ];
            select(MEMORY, rows(MEMORY, Some(test)))
        }
        "g" | "gen" | "generate" | "egen" | "replace" => {
            let sign = main.iter().position(|it| it.is("="))?;
            Step::Define {
                name: main[..sign].last()?.word()?.into(),
                value: main[sign + 1..].into(),
                condition,
            }
        }
        "ren" | "rename" => Step::Define {
            name: main.get(1)?.word()?.into(),
            value: main[..1].into(),
            condition: None,
        },
        _ => {
            let method = match command {
                "reg" | "regress" | "areg" | "reghdfe" | "ivreg" | "ivregress" | "ivreg2"
                | "ivreghdfe" => None,
                "logit" | "logistic" => Some("logistic"),
                "probit" => Some("probit"),
                "poisson" | "ppmlhdfe" => Some("poisson"),
                _ => return None,
            };
            let clusters = option(options, "cl cluster vce").into_iter().flat_map(leaves);
            let clusters =
                Step::Cluster(clusters.filter_map(Token::word).map(String::from).collect());
            let (formula, options) = (
                formula(main, option(options, "a ab abs absorb"))?,
                Options { method, weights, ..Options::default() },
            );
            return Some(vec![
                clusters,
                Step::Fit { formula, rows: rows(MEMORY, condition), options },
            ]);
        }
    }])
}

/// What stands in the brackets of an option that has one of these names.
fn option<'a>(options: &'a [Token], names: &str) -> Option<&'a [Token]> {
    options.windows(2).find_map(|pair| match pair {
        [Token::Name(name), Token::Group('(', inner)] if is_among(name, names) => Some(&inner[..]),
        _ => None,
    })
}

/// A list of variables as R's formula.
fn formula(variables: &[Token], absorbed: Option<&[Token]>) -> Option<Vec<Token>> {
    // `2sls` comes before the outcome.
    let skipped = 2 * usize::from(matches!(variables.first()?, Token::Number(_)));
    let (outcome, variables) = variables.get(skipped..)?.split_first()?;
    let (staged, plain): (Vec<Token>, Vec<Token>) =
        variables.iter().cloned().partition(|it| matches!(it, Token::Group(..)));
    let mut parts = vec![if plain.is_empty() { "1".into() } else { terms(&plain, true)? }];
    if let Some(absorbed) = absorbed {
        parts.push(terms(absorbed, false)?.replace(':', "^"));
    }
    if let [Token::Group(_, inner)] = &staged[..] {
        let (endogenous, instruments) = inner.split_at(inner.iter().position(|it| it.is("="))?);
        parts.push(format!("{} ~ {}", terms(endogenous, true)?, terms(&instruments[1..], true)?));
    }
    Some(tokens(&format!("{} ~ {}", outcome.word()?, parts.join(" | ")), Language::Python))
}

fn terms(mut tokens: &[Token], has_factors: bool) -> Option<String> {
    let mut text = String::new();
    while !tokens.is_empty() {
        let joint = if text.is_empty() || text.ends_with(['*', ':']) { "" } else { " + " };
        let (piece, length) = match tokens {
            [Token::Name(kind), dot, Token::Name(name), ..] if dot.is(".") => match kind.as_str() {
                "i" if has_factors => (format!("{joint}factor({name})"), 3),
                "i" | "c" => (format!("{joint}{name}"), 3),
                _ => return None,
            },
            // Only the data can say which variables these are.
            [Token::Name(name), mark, ..] if mark.is("*") => (format!("{joint}'{name}*'"), 2),
            [Token::Name(first), mark, Token::Name(last), ..] if mark.is("-") => {
                (format!("{joint}'{first}-{last}'"), 3)
            }
            [Token::Name(name), ..] => (format!("{joint}{name}"), 1),
            [mark, ..] if mark.is("&& :") => (if mark.is(":") { ":" } else { "*" }.into(), 1),
            _ => return None,
        };
        (text, tokens) = (text + &piece, &tokens[length..]);
    }
    Some(text)
}
