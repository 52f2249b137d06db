//! Puts an expression of R, pandas or Stata into SQL.

use super::tokens::{Arguments, Token, items, leaves};
use crate::suggest::words::is_among;
use retally_sql::literal;

/// Functions and methods that leave the values as they are.
const CASTS: &str = "as.numeric as.integer as.double as.character as.logical I astype to_numeric \
    float int copy to_numpy droplevels";
pub const FACTORS: &str = "factor as.factor as_factor C Categorical i relevel fct_relevel ordered";
const OPERATORS: [(&str, &str); 15] = [
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("==", "="),
    ("!=", "!="),
    ("~=", "!="),
    ("<", "<"),
    (">", ">"),
    ("<=", "<="),
    (">=", ">="),
    ("&", "and"),
    ("&&", "and"),
    ("|", "or"),
    ("||", "or"),
];

/// Gives the SQL of each variable that the data has.
pub struct Translator<'a>(pub &'a dyn Fn(&str) -> Option<String>);

/// In brackets, unless it is one name, number or call.
pub fn bracketed(sql: String) -> String {
    crate::suggest::data::grouped(&sql, |c| " +-*/".contains(c))
}

impl Translator<'_> {
    /// `None` if any part of it is not understood.
    pub fn sql(&self, mut tokens: &[Token]) -> Option<String> {
        let mut sql = String::new();
        loop {
            while let [sign, rest @ ..] = tokens
                && sign.is("- ! ~")
            {
                (sql, tokens) = (sql + if sign.is("-") { "-" } else { "not " }, rest);
            }
            let operand = self.operand(&mut tokens)?;
            // The scripts' languages make a gap of a division by zero.
            let may_be_zero = sql.ends_with("/ ") && operand.parse::<f64>().is_err();
            // Two minus signs would open a comment.
            let operand = if sql.ends_with("--") { None } else { Some(operand) }?;
            sql += &if may_be_zero { format!("nullif({operand}, 0)") } else { operand };
            let operator = match tokens {
                [] => return Some(sql),
                [Token::Name(word), ..] if word == "and" || word == "or" => word,
                [mark, ..] => OPERATORS.iter().find(|it| mark.is(it.0))?.1,
            };
            (sql, tokens) = (format!("{sql} {operator} "), &tokens[1..]);
        }
    }

    /// Takes a value, and the methods and the like that follow it.
    fn operand(&self, tokens: &mut &[Token]) -> Option<String> {
        let mut x = self.value(tokens)?;
        loop {
            (x, *tokens) = match *tokens {
                [dot, Token::Name(name), Token::Group('(', inner), rest @ ..] if dot.is(".") => {
                    (self.function(name, x, &Arguments::of(inner))?, rest)
                }
                [dot, Token::Name(name), rest @ ..] if dot.is(".") && name == "values" => (x, rest),
                [mark, Token::Number(n), rest @ ..] if mark.is("^ **") => {
                    (format!("pow({x}, {n})"), rest)
                }
                [mark, Token::Name(_), list @ Token::Group('(', _), rest @ ..]
                    if mark.is("%in%") =>
                {
                    (
                        format!(
                            "({x} in ({}))",
                            self.all(items(std::slice::from_ref(list))?)?.join(", ")
                        ),
                        rest,
                    )
                }
                // Stata's missing value.
                [mark, dot, rest @ ..] if dot.is(".") && mark.is("== >= != ~= <") => {
                    (format!("({x} is {}null)", if mark.is("== >=") { "" } else { "not " }), rest)
                }
                _ => return Some(x),
            };
        }
    }

    fn value(&self, tokens: &mut &[Token]) -> Option<String> {
        use Token::{Group, Name, Number, Text};
        let (sql, length) = match *tokens {
            [Number(number), ..] => (number.clone(), 1),
            [Text(text), ..] => (literal(text), 1),
            [Group('(', inner), ..] => (bracketed(self.sql(inner)?), 1),
            [dot, ..] if dot.is(".") => ("null".into(), 1),
            [Name(name), Group('(', inner), ..] => (self.call(name, &Arguments::of(inner))?, 2),
            [Name(_), Group('[', columns), dot, Name(name), Group('(', axis), ..]
                if dot.is(".") && Arguments::of(axis).named("axis").is_some() =>
            {
                (self.across(name == "mean", columns)?, 5)
            }
            [Name(_), Group('[', inner), ..] => match leaves(inner)[..] {
                [Text(column)] => (self.0(column)?, 2),
                _ => return None,
            },
            // A package or a table, and then a function or a column of it.
            [Name(owner), mark, Name(_), ..]
                if mark.is("$ :: .") && (mark.is("$") || self.0(owner).is_none()) =>
            {
                *tokens = &tokens[2..];
                return self.member(tokens);
            }
            [Name(name), ..] => match name.as_str() {
                "TRUE" | "True" | "T" => ("1".into(), 1),
                "FALSE" | "False" | "F" => ("0".into(), 1),
                "None" | "nan" | "NA" | "NA_real_" | "NA_character_" => ("null".into(), 1),
                "Inf" | "inf" => ("1e300".into(), 1),
                _ => (self.0(name)?, 1),
            },
            _ => return None,
        };
        *tokens = &tokens[length..];
        Some(sql)
    }

    /// Takes a function or a column, after its package or its table.
    fn member(&self, tokens: &mut &[Token]) -> Option<String> {
        let length = 1 + usize::from(matches!(tokens.get(1), Some(Token::Group('(', _))));
        let own;
        (own, *tokens) = tokens.split_at(length);
        self.sql(own)
    }

    fn all<'t>(&self, all: impl IntoIterator<Item = &'t [Token]>) -> Option<Vec<String>> {
        all.into_iter().map(|it| self.sql(it)).collect()
    }

    fn call(&self, name: &str, arguments: &Arguments) -> Option<String> {
        let first = arguments.0.first()?.1;
        match name {
            "ifelse" | "if_else" | "where" | "cond" => Some(format!(
                "iif({})",
                self.all(arguments.0.get(..3)?.iter().map(|it| it.1))?.join(", ")
            )),
            "case_when" => {
                let branch = |tokens: &[Token]| {
                    let (test, value) = tokens.split_at(tokens.iter().position(|it| it.is("~"))?);
                    let (test, value) = (self.sql(test)?, self.sql(&value[1..])?);
                    Some(if test == "1" {
                        format!("else {value}")
                    } else {
                        format!("when {test} then {value}")
                    })
                };
                let mut branches: Vec<String> =
                    arguments.unnamed().map(branch).collect::<Option<_>>()?;
                if let Some(other) = arguments.named(".default") {
                    branches.push(format!("else {}", self.sql(other)?));
                }
                Some(format!("case {} end", branches.join(" ")))
            }
            "rowMeans" | "rowmean" | "rowSums" | "rowtotal" => {
                self.across(name.to_lowercase().contains("mean"), first)
            }
            "missing" | "mi" => {
                let tests = self.all(arguments.unnamed())?.into_iter().map(|it| it + " is null");
                Some(format!("({})", tests.collect::<Vec<_>>().join(" or ")))
            }
            _ => self.function(
                name,
                bracketed(self.sql(first)?),
                &Arguments(arguments.0[1..].into()),
            ),
        }
    }

    /// A function or a method of `x`, given its other arguments.
    fn function(&self, name: &str, x: String, others: &Arguments) -> Option<String> {
        let other = |place: usize| self.sql(others.unnamed().nth(place)?);
        Some(match name {
            _ if others.named("labels").is_some() && is_among(name, FACTORS) => {
                let labels = self.all(items(others.named("labels")?)?)?;
                let levels = others.named("levels").and_then(|it| self.all(items(it)?));
                levels.map_or(x.clone(), |levels| recoded(&x, levels.into_iter().zip(labels)))
            }
            _ if is_among(name, CASTS) || is_among(name, FACTORS) => x,
            "log" | "ln" if others.0.is_empty() => format!("ln(nullif({x}, 0))"),
            "log10" | "log2" => format!("{name}(nullif({x}, 0))"),
            "log1p" => format!("ln(1 + {x})"),
            "sqrt" | "exp" | "abs" | "floor" => format!("{name}({x})"),
            "is.na" | "isna" | "isnull" => format!("({x} is null)"),
            "notna" | "notnull" => format!("({x} is not null)"),
            "fillna" | "replace_na" | "coalesce" => format!("coalesce({x}, {})", other(0)?),
            "na_if" => format!("nullif({x}, {})", other(0)?),
            "eq" => format!("({x} = {})", other(0)?),
            "pmin" | "minimum" => format!("min({x}, {})", other(0)?),
            "pmax" | "maximum" => format!("max({x}, {})", other(0)?),
            "between" | "inrange" => format!("({x} between {} and {})", other(0)?, other(1)?),
            "inlist" => format!("({x} in ({}))", self.all(others.unnamed())?.join(", ")),
            "isin" => {
                format!("({x} in ({}))", self.all(items(others.unnamed().next()?)?)?.join(", "))
            }
            "mean" => format!("avg({x}) over ()"),
            "sd" | "std" => format!("stddev({x}) over ()"),
            "scale" if others.is_false("scale") => format!("({x} - avg({x}) over ())"),
            "scale" => format!("(({x} - avg({x}) over ()) / stddev({x}) over ())"),
            "map" => {
                let [Token::Group('{', pairs)] = others.unnamed().next()? else { return None };
                let pairs: Vec<Token> = pairs.iter().filter(|it| !it.is("\n")).cloned().collect();
                let pair = |tokens: &[Token]| {
                    let (from, to) = tokens.split_at(tokens.iter().position(|it| it.is(":"))?);
                    self.sql(from).zip(self.sql(&to[1..]))
                };
                recoded(&x, Arguments::of(&pairs).unnamed().map(pair).collect::<Option<Vec<_>>>()?)
            }
            "cut" => self.bins(&x, others)?,
            _ => return None,
        })
    }

    fn bins(&self, x: &str, options: &Arguments) -> Option<String> {
        let edges = self.all(items(options.get("breaks bins", 0)?)?)?;
        let labels = options.named("labels").and_then(|it| self.all(items(it)?));
        let (above, below) = if options.is_false("right") { (">=", "<") } else { (">", "<=") };
        let has_lowest = options.named("include.lowest include_lowest").is_some();
        let bin = |(place, ends): (usize, &[String])| {
            let label = labels.as_ref().and_then(|it| it.get(place).cloned());
            let label = label.unwrap_or_else(|| literal(&format!("{}-{}", ends[0], ends[1])));
            let above = if place == 0 && has_lowest { ">=" } else { above };
            format!(" when {x} {above} {} and {x} {below} {} then {label}", ends[0], ends[1])
        };
        Some(format!("case{} end", edges.windows(2).enumerate().map(bin).collect::<String>()))
    }

    /// The mean or the sum, in each row, of the columns that some tokens name.
    fn across(&self, is_mean: bool, tokens: &[Token]) -> Option<String> {
        let columns: Vec<String> =
            leaves(tokens).iter().filter_map(|it| self.0(it.word()?)).collect();
        let sum = Some(columns.join(" + ")).filter(|_| columns.len() > 1)?;
        Some(if is_mean { format!("(({sum}) / {})", columns.len()) } else { format!("({sum})") })
    }
}

fn recoded(x: &str, pairs: impl IntoIterator<Item = (String, String)>) -> String {
    let branches = pairs.into_iter().map(|(from, to)| format!(" when {from} then {to}"));
    format!("case {x}{} end", branches.collect::<String>())
}
