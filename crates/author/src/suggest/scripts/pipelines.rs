//! The steps of a script in R or Python: base R, dplyr, pandas, and the usual calls that fit a model.

use std::collections::HashMap;

use super::tokens::{Arguments, Language, Token, items, leaves, tokens};
use super::{Options, Selection, Step, UNKNOWN};
use crate::suggest::words::is_among;

const COMPARISONS: &str = "== != < > <= >= %in% & | ! ~";
const TESTS: &str = "isin notna notnull isna between is.na eq";
const FITS: &str = "lm glm lmer glmer aov feols feglm fepois felm lm_robust coxph svyglm ols wls logit \
    probit poisson mixedlm";
/// A value of more tokens than this is not remembered, so that repeating one cannot blow up.
const LONGEST: usize = 400;

struct Reader {
    language: Language,
    /// Numbers, texts, lists, formulas and masks that were given names.
    constants: HashMap<String, Vec<Token>>,
    steps: Vec<Step>,
}

pub fn steps(code: &str, language: Language) -> Vec<Step> {
    let mut reader = Reader { language, constants: HashMap::new(), steps: Vec::new() };
    reader.block(&tokens(code, language));
    reader.steps
}

impl Reader {
    fn block(&mut self, tokens: &[Token]) {
        let mut statement: Vec<Token> = Vec::new();
        for token in tokens {
            let goes_on =
                matches!(statement.last(), Some(Token::Mark(_))) && self.language == Language::R;
            match token.is("\n ;") {
                true if goes_on => {}
                true => self.statement(&std::mem::take(&mut statement)),
                false => statement.push(token.clone()),
            }
        }
        self.statement(&statement);
    }

    fn statement(&mut self, tokens: &[Token]) {
        use Token::{Group, Name};
        let sign = tokens.iter().position(|it| it.is("<- = %<>%"));
        let (target, value) =
            sign.map_or((&[][..], tokens), |at| (&tokens[..at], &tokens[at + 1..]));
        let value = self.expanded(value);
        let (name, condition) = match target {
            [Name(name)] if self.is_constant(&value) => {
                let text = self.text(&value).map(|it| vec![Token::Text(it)]);
                let value = text
                    .filter(|_| {
                        matches!(value[..], [_, _, ..] | [Token::Text(_)] | [Group('(', _)])
                    })
                    .unwrap_or(value);
                let fits = leaves(&value).len() <= LONGEST;
                return self.constants.extend(fits.then(|| (name.clone(), value)));
            }
            [Name(name)] => {
                self.constants.remove(name);
                let rows = self.pipeline(&value);
                return self.steps.push(Step::Select { name: name.clone(), rows });
            }
            [Name(_), mark, Name(column)] if mark.is("$") => (column.as_str(), None),
            [Name(_), mark, Name(column), Group('[', rows)] if mark.is("$") => {
                (&**column, Some(&rows[..]))
            }
            [Name(_), .., Group('[', index)] => match &Arguments::of(index).0[..] {
                [.., (_, column)] if leaves(column).len() != 1 => return,
                [(_, column)] => (leaves(column)[0].word().unwrap_or_default(), None),
                [(_, rows), (_, column)] => {
                    (leaves(column)[0].word().unwrap_or_default(), Some(*rows))
                }
                _ => return,
            },
            _ => return drop(self.pipeline(&value)),
        };
        let condition = condition.map(|it| self.expanded(it));
        self.steps.push(Step::Define { name: name.into(), value, condition });
    }

    /// With each constant in place of its name.
    fn expanded(&self, tokens: &[Token]) -> Vec<Token> {
        let mut all = Vec::new();
        for (place, token) in tokens.iter().enumerate() {
            let is_member = place > 0 && tokens[place - 1].is("$ .");
            let is_label = tokens
                .get(place + 1)
                .is_some_and(|it| it.is("= <-") || matches!(it, Token::Group('(', _)));
            match token {
                Token::Name(name)
                    if !is_member && !is_label && self.constants.contains_key(name) =>
                {
                    all.extend(self.constants[name].iter().cloned());
                }
                // A block is expanded as its statements are read.
                Token::Group(bracket @ ('(' | '['), inner) => {
                    all.push(Token::Group(*bracket, self.expanded(inner)));
                }
                _ => all.push(token.clone()),
            }
        }
        all
    }

    fn is_constant(&self, value: &[Token]) -> bool {
        let is_literal =
            |it: &&Token| !matches!(it, Token::Name(name) if name != "c" && name != "Inf");
        let is_flat = leaves(value).len() <= LONGEST && depth(value) <= 4;
        is_flat
            && (leaves(value).iter().all(is_literal)
                || self.text(value).is_some()
                || value.iter().any(|it| it.is(COMPARISONS))
                    && !value.iter().any(|it| it.is("%>% |>")))
    }

    /// The text that some code makes, as by `paste`, `+`, `join` or an f-string.
    fn text(&self, tokens: &[Token]) -> Option<String> {
        use Token::{Group, Name, Text};
        let or_unknown = |tokens: &[Token]| self.text(tokens).unwrap_or(UNKNOWN.into());
        let joined = |list: &[Token], joint: &str| {
            let parts = list.split(|it| it.is("+")).map(items).collect::<Option<Vec<_>>>()?;
            Some(parts.concat().into_iter().map(or_unknown).collect::<Vec<_>>().join(joint))
        };
        let text = match tokens {
            [Text(text)] => self.interpolated(text),
            [Text(joint), _, Name(name), Group('(', list)] if name == "join" => {
                joined(list, joint)?
            }
            [Group('(', inner)] => self.text(inner)?,
            [Name(name), Group('(', inner)] if is_among(name, "as.formula formula glue") => {
                self.text(inner)?
            }
            [Name(name), Group('(', inner)] if name.starts_with("paste") => {
                let arguments = Arguments::of(inner);
                let joint = |name| arguments.named(name).and_then(|it| self.text(it));
                let part = |it| {
                    joint("collapse")
                        .and_then(|joint| joined(it, &joint))
                        .unwrap_or_else(|| or_unknown(it))
                };
                let usual = if name == "paste" { " " } else { "" };
                arguments
                    .unnamed()
                    .map(part)
                    .collect::<Vec<_>>()
                    .join(&joint("sep").unwrap_or(usual.into()))
            }
            [_, _, ..]
                if tokens.iter().any(|it| matches!(it, Text(_)))
                    && self.language == Language::Python =>
            {
                match tokens.iter().all(|it| matches!(it, Text(_))) {
                    true => tokens.chunks(1).map(or_unknown).collect(),
                    false if tokens.iter().any(|it| it.is("+")) => {
                        tokens.split(|it| it.is("+")).map(or_unknown).collect()
                    }
                    false => return None,
                }
            }
            _ => return None,
        };
        (text.len() <= 10 * LONGEST).then_some(text)
    }

    /// With the value of what stands in braces.
    fn interpolated(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |all, piece| {
            let (code, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let code = self.expanded(&tokens(code, self.language));
            let has_braces =
                leaves(&code).iter().any(|it| it.word().is_some_and(|it| it.contains('{')));
            let value = if has_braces { None } else { self.text(&code) };
            all + value.as_deref().unwrap_or(UNKNOWN) + rest
        })
    }

    /// Notes the steps in some code. Returns the rows that it gives, if it gives a table.
    fn pipeline(&mut self, tokens: &[Token]) -> Selection {
        let mut rows = Selection::default();
        for (place, token) in tokens.iter().enumerate() {
            let callee = place.checked_sub(1).and_then(|it| tokens[it].word());
            match (token, callee) {
                (Token::Name(name), _) if place == 0 => rows.source = name.clone(),
                (Token::Group('(', inner), Some(name)) => {
                    self.call(name, inner, place == 1, &mut rows)
                }
                (Token::Group('(', inner), None) if place == 0 => rows = self.pipeline(inner),
                (Token::Group('{', inner), _) => self.block(inner),
                (Token::Group('[', index), _) => {
                    let first = index.split(|it| it.is(",")).next().unwrap_or_default();
                    let tests = |it: &Token| {
                        it.is(COMPARISONS) || it.word().is_some_and(|it| is_among(it, TESTS))
                    };
                    rows.conditions
                        .extend(leaves(first).into_iter().any(tests).then(|| first.into()));
                }
                _ => {}
            }
        }
        rows
    }

    /// `leads` is whether nothing is piped into it, so that its first argument is its table.
    fn call(&mut self, name: &str, inner: &[Token], leads: bool, rows: &mut Selection) {
        let arguments = Arguments::of(inner);
        let clusters = leaves(inner).into_iter().filter_map(Token::word).map(String::from);
        if arguments.named("cluster clusters cov_kwds vcov").is_some() {
            self.steps.push(Step::Cluster(
                clusters.skip_while(|it| !it.starts_with("cl") && !it.contains("cov")).collect(),
            ));
        }
        if is_among(name, FITS) {
            return self.fit(name, &arguments, rows);
        }
        if leads && let Some(table) = arguments.unnamed().next() {
            *rows = self.pipeline(table);
        }
        let others = || arguments.0.iter().skip(leads.into());
        let mut define = |name: &str, value: &[Token]| {
            let body = value
                .iter()
                .position(|it| it.is(":"))
                .filter(|_| value[0].word() == Some("lambda"));
            let value = value[body.map_or(0, |at| at + 1)..].into();
            self.steps.push(Step::Define { name: name.into(), value, condition: None });
        };
        match (name, arguments.named("columns")) {
            ("rename", Some([Token::Group('{', pairs)])) => {
                let names: Vec<&str> = pairs.iter().filter_map(Token::word).collect();
                names.chunks_exact(2).for_each(|it| define(it[1], &[Token::Name(it[0].into())]));
            }
            ("mutate" | "transmute" | "transform" | "assign" | "rename", _) => {
                others().for_each(|(name, value)| name.iter().for_each(|name| define(name, value)));
            }
            ("filter" | "subset", _) => {
                rows.conditions.extend(others().filter(|it| it.0.is_none()).map(|it| it.1.into()));
            }
            ("query", _) => {
                rows.conditions.extend(self.text(inner).map(|it| tokens(&it, self.language)))
            }
            ("dropna" | "drop_na", _) => {
                let columns = others().flat_map(|it| leaves(it.1)).filter_map(Token::word);
                rows.conditions
                    .extend(columns.map(|it| tokens(&format!("notna(`{it}`)"), Language::R)));
            }
            _ => others().for_each(|it| _ = self.pipeline(it.1)),
        }
    }

    fn fit(&mut self, name: &str, arguments: &Arguments, piped: &mut Selection) {
        let Some(given) = arguments.get("formula fml", 0) else { return };
        let mut formula = match (self.text(given), given) {
            (Some(text), _) => tokens(&text, self.language),
            (None, [Token::Name(_), Token::Group('(', inner)]) => inner.clone(),
            (None, _) => given.into(),
        };
        if name == "felm" {
            // Its third part is the instruments, and its fourth the clusters.
            let parts: Vec<&[Token]> = formula.split(|it| it.is("|")).collect();
            let clusters =
                parts.get(3).into_iter().flat_map(|it| it.iter().filter_map(Token::word));
            self.steps.push(Step::Cluster(clusters.map(String::from).collect()));
            let is_given = |part: &&[Token]| !matches!(part, [Token::Number(_)]);
            formula = parts
                .into_iter()
                .take(2)
                .filter(is_given)
                .collect::<Vec<_>>()
                .join(&Token::Mark("|".into()));
        }
        if let Some(group) = arguments.named("groups").and_then(|it| leaves(it).pop()?.word()) {
            formula.extend(tokens(&format!("+ (1 | `{group}`)"), Language::R));
        }
        let mut rows = match arguments.get("data", 1) {
            Some([dot]) if dot.is(".") => std::mem::take(piped),
            data => data.map_or_else(Selection::default, |it| self.pipeline(it)),
        };
        rows.conditions.extend(arguments.named("subset").map(Vec::from));
        let family =
            arguments.get("family", 1).into_iter().flat_map(leaves).filter_map(Token::word);
        let family = family.chain([name]).collect::<String>().to_lowercase();
        let methods = [
            ("probit", "probit"),
            ("binomial", "logistic"),
            ("logit", "logistic"),
            ("pois", "poisson"),
            ("cox", "cox"),
        ];
        let options = Options {
            method: methods.iter().find(|it| family.contains(it.0)).map(|it| it.1),
            weights: arguments
                .named("weights")
                .map(|it| it.iter().skip_while(|it| it.is("~")).cloned().collect()),
            is_maximum_likelihood: arguments.is_false("REML"),
        };
        self.steps.push(Step::Fit { formula, rows, options });
    }
}

fn depth(tokens: &[Token]) -> usize {
    let own = tokens.iter().map(|token| match token {
        Token::Group(_, inner) => 1 + depth(inner),
        _ => 0,
    });
    own.max().unwrap_or(0)
}
