//! A column that makes groups of a table's rows.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::frame::{Measure, MeasureKind};
use super::quantity::identifier;
use super::scope::Level;
use crate::suggest::words::{Vocabulary, has_word};
use retally_base::column::{Column, Data};
use retally_base::value::{Scalar, Value};

const MOST_LEVELS: usize = 5000;
/// A dimension of up to so many texts also gives each one's count and share.
const MOST_SHARES: usize = 12;
const MOST_CODES: usize = 7;
pub const NO_LEVEL: u16 = u16::MAX;

/// Columns that say how a study was laid out. Results are split by them, even if they hold codes.
const DESIGN: [&str; 6] = ["experiment", "study", "condition", "group", "treatment", "arm"];

pub struct Dimension {
    pub name: String,
    pub levels: Vec<Scalar>,
    /// Each row's level, or [`NO_LEVEL`].
    pub codes: Vec<u16>,
    pub has_missing: bool,
    /// Whether it comes from a path or a JSON key, and so is seldom averaged over.
    pub is_structural: bool,
    /// How likely the write-ups are to use it, from 0.
    pub interest: f64,
    /// Its name's place in the lexicon. Its levels follow.
    pub lexicon_id: usize,
    pub(super) rows: Vec<Vec<u32>>,
}

/// Whether a column holds a setting that was swept: most of its numbers head rows or columns.
fn is_swept(column: &Column, words: &Vocabulary) -> bool {
    let mut seen = HashSet::new();
    let numbers = (0..column.len()).filter_map(|row| column.get(row).number());
    let distinct: Vec<f64> = numbers.filter(|it| seen.insert(it.to_bits())).take(200).collect();
    let printed = distinct.iter().filter(|&&it| words.is_setting(it)).count();
    // Tables number their rows too, so small whole numbers are there by chance.
    let is_telling = |it: &f64| it.fract() != 0.0 || *it > 20.0;
    printed >= 3 && 2 * printed > distinct.len() && distinct.iter().any(is_telling)
}

impl Dimension {
    pub(super) fn of(
        name: &str,
        column: &Column,
        is_structural: bool,
        words: &Vocabulary,
    ) -> Option<Self> {
        let is_named = words.is_heading(name);
        let is_swept = is_swept(column, words);
        let most = match column.data {
            Data::Vector(_) => return None,
            Data::Text { .. } | Data::Mixed(_) => MOST_LEVELS,
            _ if is_structural || is_swept => MOST_LEVELS,
            Data::Integer(_) if is_named || super::derive::is_identifier(name) => MOST_LEVELS,
            Data::Integer(_) => 24,
            Data::Real(_) if is_named => 60,
            Data::Real(_) => 12,
        };
        #[derive(PartialEq, Eq, Hash)]
        enum Key<'a> {
            Number(u64),
            Text(std::borrow::Cow<'a, str>),
        }
        let mut found: IndexMap<Key, Vec<u32>> = IndexMap::new();
        let mut codes = vec![NO_LEVEL; column.len()];
        for (row, code) in codes.iter_mut().enumerate() {
            let key = match column.get(row) {
                Value::Text(text) if text.len() > 200 && !is_structural => return None,
                Value::Text(text) => Key::Text(text),
                other => match other.number().filter(|number| number.is_finite()) {
                    Some(number) => Key::Number((number + 0.0).to_bits()),
                    None => continue,
                },
            };
            let entry = found.entry(key);
            *code = (entry.index() < most).then_some(entry.index() as u16)?;
            entry.or_default().push(row as u32);
        }
        let rows: Vec<Vec<u32>> = found.into_values().collect();
        let levels = rows.iter().map(|rows| Scalar::of(&column.get(rows[0] as usize)));
        let levels: Vec<Scalar> = levels.collect::<Option<_>>()?;
        let is_result = matches!(column.data, Data::Real(_))
            && !is_structural
            && !is_swept
            && (2 * levels.len() > column.len()
                || levels.iter().any(|level| level.to_string().len() > 7));
        let spaces: usize = levels.iter().map(|level| level.to_string().matches(' ').count()).sum();
        let is_prose = !is_structural && levels.len() > 40 && spaces > 5 * levels.len();
        if levels.len() < 2 || is_result || is_prose {
            return None;
        }
        let texts = || levels.iter().filter(|it| it.number().is_none()).map(Scalar::to_string);
        let share = |count: usize| (count as f64 / levels.len().min(3) as f64).min(1.0);
        let interest = 3.0 * f64::from(is_structural)
            + 3.0 * share(texts().filter(|text| words.is_heading(text)).count())
            + share(texts().take(200).filter(|text| words.usage(text) == 1.0).count())
            + 2.0 * f64::from(is_swept)
            + words.usage(name).max(f64::from(is_named))
            + 2.0 * f64::from(DESIGN.iter().any(|it| name.eq_ignore_ascii_case(it)))
            + 0.5 * f64::from(levels.len() <= 4)
            + 0.5 * f64::from(texts().next().is_some());
        let has_missing = codes.contains(&NO_LEVEL);
        let name = name.into();
        Some(Self {
            name,
            levels,
            codes,
            has_missing,
            is_structural,
            interest,
            lexicon_id: 0,
            rows,
        })
    }

    /// The count of its levels, and the share of each.
    pub(super) fn measures(&self, dim: u8, rows: usize) -> Vec<Measure> {
        let (column, is_text) = (identifier(&self.name), self.levels[0].number().is_none());
        let mut measures = Vec::new();
        if self.levels.len() > 4 && self.levels.len() < rows {
            measures.push(Measure::bare(&self.name, column.clone(), MeasureKind::Distinct(dim)));
        }
        // More numbers than these are amounts, and not codes.
        let (most, rows_each) = if is_text { (MOST_SHARES, 3) } else { (MOST_CODES, 10) };
        if self.levels.len() <= most && rows >= rows_each * self.levels.len() {
            // The share of a flag's ones is its mean.
            let is_flag = self.levels.iter().all(|it| matches!(it.number(), Some(0.0 | 1.0)));
            let levels =
                (0..).zip(&self.levels).filter(|it| !is_flag || it.1.number() == Some(0.0));
            measures.extend(levels.map(|(code, level)| {
                let name =
                    if is_text { self.spoken(level) } else { format!("{} {level}", self.name) };
                let kind = MeasureKind::Indicator(Level { dim, code });
                Measure::bare(&name, super::condition(&self.name, level), kind)
            }));
        }
        measures.iter_mut().for_each(|measure| measure.has_missing = self.has_missing);
        measures
    }

    /// What a write-up would call a level.
    pub(super) fn spoken(&self, level: &Scalar) -> String {
        let text = level.to_string();
        match text.as_str() {
            "M" | "m" if has_word(&self.name, "sex gender") => "male".into(),
            "F" | "f" if has_word(&self.name, "sex gender") => "female".into(),
            _ => text,
        }
    }

    /// A level's place in the lexicon.
    pub fn place_of(&self, level: Level) -> usize {
        self.lexicon_id + 1 + usize::from(level.code)
    }

    pub fn is_numeric(&self) -> bool {
        self.levels[0].number().is_some()
    }
}
