//! A sentence with holes in it, as a contract writes it.

use serde::{Deserialize, Serialize};

/// More than any sentence or table row needs. It bounds the depth of a search.
const MOST_HOLES: usize = 200;

/// Words and placeholders, to be found in a write-up.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    /// As the contract writes it.
    pub text: String,
    /// Whether it is a printed table's, whose `= {p}` always matches `< .001` too.
    pub(crate) is_template: bool,
    pub(super) parts: Vec<Part>,
}

/// Which of a claim's numbers a figure states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    Value,
    Low,
    High,
    Se,
    /// In per cent, whatever the claim's `percent`.
    Level,
    /// Half the interval's width.
    Margin,
}

impl std::fmt::Display for Slot {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// A piece of a quote.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Literal(String),
    Figure(Slot),
    /// A figure and then one of these units, each with its scale. An empty unit makes it optional.
    Measure(&'static [(&'static str, f64)]),
    /// Stars of significance, of which there may be none.
    Stars,
    /// The name of a group, by its column's place in `by`.
    Group(usize),
    /// `{_}`.
    Skip,
}

impl Slot {
    const ALL: [Slot; 6] =
        [Slot::Value, Slot::Low, Slot::High, Slot::Se, Slot::Level, Slot::Margin];

    /// What a message calls it.
    pub fn noun(self) -> &'static str {
        match self {
            Slot::Value => "value",
            Slot::Low => "lower end",
            Slot::High => "upper end",
            Slot::Se => "standard error",
            Slot::Level => "level",
            Slot::Margin => "margin",
        }
    }

    /// What stands between the braces.
    pub fn name(self) -> &'static str {
        match self {
            Slot::Value => "",
            Slot::Low => "low",
            Slot::High => "high",
            Slot::Se => "se",
            Slot::Level => "level",
            Slot::Margin => "margin",
        }
    }
}

impl Quote {
    /// A group column takes precedence over a slot of the same name, such as `level`.
    pub fn parse(text: &str, group_columns: &[String]) -> Result<Quote, String> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
        while let Some((before, after)) = rest.split_once('{') {
            literal += before;
            let name = after.find(['{', '}']).filter(|&end| after[end..].starts_with('}'));
            match name.and_then(|end| Some((hole(&after[..end], group_columns)?, end))) {
                Some((hole, end)) => {
                    parts.extend([Part::Literal(std::mem::take(&mut literal)), hole]);
                    rest = &after[end + 1..];
                }
                None => {
                    literal.push('{');
                    rest = after;
                }
            }
        }
        if parts.len() > 2 * MOST_HOLES {
            return Err(format!("a quote may have at most {MOST_HOLES} placeholders"));
        }
        if text.trim().is_empty() {
            return Err("this quote is empty".into());
        }
        parts.push(Part::Literal(literal + rest));
        parts.retain(|part| !matches!(part, Part::Literal(text) if text.is_empty()));
        Ok(Quote { text: text.to_string(), is_template: false, parts })
    }

    /// A template whose placeholders the caller has parsed from `text`.
    pub fn of_parts(text: &str, mut parts: Vec<Part>) -> Quote {
        parts.retain(|part| !matches!(part, Part::Literal(text) if text.is_empty()));
        Quote { text: text.to_string(), is_template: true, parts }
    }

    /// The figures that it checks, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + '_ {
        self.parts.iter().filter_map(|part| match part {
            Part::Figure(slot) => Some(*slot),
            Part::Measure(_) | Part::Stars => Some(Slot::Value),
            _ => None,
        })
    }

    /// Whether it names the group column at this place in `by`.
    pub fn names_group(&self, column: usize) -> bool {
        self.parts.contains(&Part::Group(column))
    }

    /// Whether every `{}` has words on both sides, as one that stands for text must.
    pub fn frames_its_value(&self) -> bool {
        let has_words = |index: Option<usize>| match index.and_then(|index| self.parts.get(index)) {
            Some(Part::Literal(text)) => {
                text.contains(|c: char| !c.is_whitespace() && !"*`".contains(c))
            }
            _ => false,
        };
        let mut values =
            (0..self.parts.len()).filter(|&at| self.parts[at] == Part::Figure(Slot::Value));
        values.all(|at| has_words(at.checked_sub(1)) && has_words(Some(at + 1)))
    }

    /// Its text, with one character in place of each placeholder.
    pub(super) fn with_holes(&self, hole: char) -> String {
        let spell = |part: &Part| match part {
            Part::Literal(text) => text.clone(),
            _ => hole.to_string(),
        };
        self.parts.iter().map(spell).collect()
    }
}

fn hole(name: &str, group_columns: &[String]) -> Option<Part> {
    let is_named =
        |column: &String| !name.is_empty() && column.trim().eq_ignore_ascii_case(name.trim());
    if name == "_" {
        return Some(Part::Skip);
    }
    let group = group_columns.iter().position(is_named).map(Part::Group);
    group.or_else(|| Slot::ALL.into_iter().find(|slot| slot.name() == name).map(Part::Figure))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_in_braces_are_holes() {
        let quote = Quote::parse(r"{Model} \emph{x} {_} \textbf{{}}±{margin}", &["model".into()]);
        let literal = |text: &str| Part::Literal(text.into());
        let expected = [
            Part::Group(0),
            literal(r" \emph{x} "),
            Part::Skip,
            literal(r" \textbf{"),
            Part::Figure(Slot::Value),
            literal("}±"),
            Part::Figure(Slot::Margin),
        ];
        assert_eq!(quote.unwrap().parts, expected);
    }
}
