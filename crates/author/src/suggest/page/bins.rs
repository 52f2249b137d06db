//! Headings that are ranges, such as `<50`, `50–64` and `65+`, and the SQL that sorts a number into them.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::grid::Grid;
use crate::suggest::words::{Context, OWN};
use retally_sql::literal;

const MOST_BINS: usize = 20;

/// Ranges that follow each other in one table.
pub struct Bins {
    all: Vec<Bin>,
    /// The heading before them, and the table's caption and other headings.
    pub words: Context,
}

#[derive(Clone, PartialEq)]
struct Bin {
    label: String,
    low: End,
    high: End,
}

#[derive(Clone, Copy, PartialEq)]
struct End {
    at: f64,
    /// `None` if the heading does not say.
    is_included: Option<bool>,
}

impl Bin {
    fn of(label: &str) -> Option<Self> {
        static RANGE: LazyLock<Regex> = LazyLock::new(|| {
            let (number, unit) = (r"[$€£]?([0-9]+(?:\.[0-9]+)?)", r" ?[a-z%]{0,6}");
            let lead = r"([<>]=?|[≤≥(\[]|under|over|below|above|less than|more than)?";
            let tail = r"([)\]+]|(?:or|and) (?:more|over|older|above))?";
            let all = format!(
                r"^{lead} ?{number}{unit}?(?: ?(?:[-–,]|to) ?{number}{unit}?)? ?{tail}{unit}$"
            );
            Regex::new(&all).expect("it is valid")
        });
        let lower = label.trim().to_lowercase();
        let found = RANGE.captures(&lower)?;
        let part = |at: usize| found.get(at).map_or("", |it| it.as_str());
        let end = |at, is_included| End { at, is_included };
        let (first, [least, most]) =
            (part(2).parse().ok()?, [f64::MIN, f64::MAX].map(|it| end(it, None)));
        let bracket =
            |text: &str| Some(text).filter(|it| !it.is_empty()).map(|it| "[]".contains(it));
        let (low, high) = match (part(1), part(3).parse(), part(4)) {
            (open @ ("" | "(" | "["), Ok(second), close) => {
                (end(first, bracket(open)), end(second, bracket(close)))
            }
            (_, Ok(_), _) | ("" | "(" | "[", _, "" | ")" | "]") => return None,
            ("", ..) => (end(first, None), most),
            (sign @ ("<" | "<=" | "≤" | "under" | "below" | "less than"), ..) => {
                (least, end(first, Some(sign.ends_with(['=', '≤']))))
            }
            (sign, ..) => (end(first, Some(sign.ends_with(['=', '≥']))), most),
        };
        (low.at < high.at).then(|| Self { label: label.into(), low, high })
    }
}

impl Bins {
    pub fn in_grid(grid: &Grid) -> Vec<Self> {
        let mut found = Vec::new();
        for is_above in [false, true] {
            let headings: IndexSet<&str> =
                grid.cells.iter().flat_map(|it| it.headings_on(is_above)).collect();
            let bins: Vec<(usize, Bin)> =
                (0..).zip(&headings).filter_map(|(at, it)| Some((at, Bin::of(it)?))).collect();
            for run in bins
                .chunk_by(|a, b| a.1.high.at <= b.1.low.at)
                .filter(|it| (2..=MOST_BINS).contains(&it.len()))
            {
                let mut words = grid.context.clone();
                let before = run[0].0.checked_sub(1).map(|it| headings[it]);
                before
                    .into_iter()
                    .chain(grid.corner.as_deref())
                    .for_each(|it| words.add_text(it, OWN));
                found.push(Self { all: run.iter().map(|it| it.1.clone()).collect(), words });
            }
        }
        found
    }

    /// Whether most of some values lie in a bin, and no bin is empty.
    pub fn suit(&self, values: &[f64]) -> bool {
        let has = |bin: &Bin, value: &f64| (bin.low.at..=bin.high.at).contains(value);
        let inside =
            values.iter().filter(|value| self.all.iter().any(|bin| has(bin, value))).count();
        let is_used = |bin: &Bin| values.iter().any(|value| has(bin, value));
        3 * inside >= 2 * values.len() && self.all.iter().all(is_used)
    }

    /// Each value's heading. Where two bins share an end, there is one way for each to have it.
    pub fn sql(&self, x: &str) -> IndexSet<String> {
        let is_shared =
            |at: f64| self.all.iter().filter(|it| it.low.at == at || it.high.at == at).count() > 1;
        let case = |has_low: bool| {
            let test = |end: End, sign: char| {
                let is_included =
                    end.is_included.unwrap_or(!is_shared(end.at) || has_low == (sign == '>'));
                (end.at.abs() < f64::MAX)
                    .then(|| format!("{x} {sign}{} {}", if is_included { "=" } else { "" }, end.at))
            };
            let branch = |bin: &Bin| {
                let tests =
                    Vec::from_iter(test(bin.low, '>').into_iter().chain(test(bin.high, '<')));
                format!(" when {} then {}", tests.join(" and "), literal(&bin.label))
            };
            format!("case{} end", self.all.iter().map(branch).collect::<String>())
        };
        [true, false].map(case).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sql(labels: &[&str]) -> Vec<String> {
        let all = labels.iter().map(|it| Bin::of(it).unwrap()).collect();
        Vec::from_iter(Bins { all, words: Context::default() }.sql("x"))
    }

    #[test]
    fn a_heading_says_which_ends_it_has_or_both_ways_are_tried() {
        assert_eq!(
            sql(&["Under 50", "51–64 years", "65+"]),
            [
                "case when x < 50 then 'Under 50' when x >= 51 and x <= 64 then '51–64 years' when x >= 65 then '65+' end"
            ]
        );
        assert_eq!(
            sql(&["(0, 2]", "> 2"]),
            ["case when x > 0 and x <= 2 then '(0, 2]' when x > 2 then '> 2' end"]
        );
        assert_eq!(
            sql(&["5-15s", "15s+"]),
            [
                "case when x >= 5 and x < 15 then '5-15s' when x >= 15 then '15s+' end",
                "case when x >= 5 and x <= 15 then '5-15s' when x > 15 then '15s+' end"
            ]
        );
        assert!(
            ["50", "(1)", "8-bit", "9-3", "Llama 2-7", "2020-01-05"]
                .iter()
                .all(|it| Bin::of(it).is_none())
        );
    }
}
