//! A column of words. Each word is judged once, however many rows hold it.

use rayon::prelude::*;

use crate::block::LikelyDecimal;
use crate::cell::Unusable;
use crate::context::quote;
use crate::lexicon::{Lexicon, WordKind};
use crate::number;
use crate::rules::InputRules;

/// What decides a column's type, besides its cells.
#[derive(Clone, Copy)]
pub struct ColumnSetting<'a> {
    /// The column's lower-case name.
    pub key: &'a str,
    pub rules: &'a InputRules<'a>,
    pub likely_decimal: LikelyDecimal,
    /// Rows such as totals, whose words are labels and say nothing of the column's type.
    pub odd_rows: &'a [u32],
}

/// What was noticed while a column was typed.
#[derive(Default)]
pub struct Remarks {
    pub decimal_comma: bool,
    /// For the report. Each completes "column `name` …".
    pub notes: Vec<&'static str>,
    /// Why its values cannot be told apart as labels.
    pub merged_labels: Option<Unusable>,
    /// Rows whose cells have two readings, and why.
    pub doubtful_cells: Option<(Vec<u32>, Unusable)>,
}

pub struct WordColumn<'a> {
    pub lexicon: Lexicon,
    pub missing: Vec<bool>,
    pub setting: ColumnSetting<'a>,
}

impl WordColumn<'_> {
    /// Makes the cells of odd rows missing unless they are numbers, and returns those rows.
    pub fn hide_labels_of_odd_rows(&mut self) -> Vec<usize> {
        let rows = self.setting.odd_rows.iter().map(|&row| row as usize);
        let is_label = |&row: &usize| {
            self.missing.get(row) != Some(&true) && !number::is_number(self.word(row))
        };
        let labels: Vec<usize> = rows.filter(is_label).collect();
        for &row in &labels {
            self.missing.resize(self.lexicon.codes.len(), false);
            self.missing[row] = true;
        }
        labels
    }

    /// Each row that is not missing, with its word's code.
    pub fn present(&self) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.lexicon.codes.iter().map(|&code| code as usize).enumerate();
        rows.filter(|(row, _)| self.missing.get(*row) != Some(&true))
    }

    /// The result of `judge` for each word, by code.
    pub fn each_word<T: Send>(&self, judge: impl Fn(&str, WordKind) -> T + Sync) -> Vec<T> {
        let Lexicon { words, kinds, .. } = &self.lexicon;
        let kinds = kinds.par_iter().enumerate().with_min_len(1 << 12);
        kinds.map(|(code, &kind)| judge(words.get(code as u32), kind)).collect()
    }

    /// Which words pass a test, by code, if any does.
    pub fn passing(&self, test: impl Fn(&str, WordKind) -> bool + Sync) -> Option<Vec<bool>> {
        Some(self.each_word(test)).filter(|passes| passes.contains(&true))
    }

    pub fn count(&self, test: impl Fn(&str, WordKind) -> bool + Sync) -> usize {
        self.passing(test).map_or(0, |passes| self.count_codes(|code| passes[code]))
    }

    pub fn count_codes(&self, test: impl Fn(usize) -> bool) -> usize {
        self.present().filter(|&(_, code)| test(code)).count()
    }

    pub fn first(&self, test: impl Fn(&str, WordKind) -> bool + Sync) -> Option<usize> {
        self.passing(test).and_then(|passes| self.first_code(|code| passes[code]))
    }

    pub fn first_code(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        self.present().find(|&(_, code)| test(code)).map(|(row, _)| row)
    }

    /// Makes missing every cell whose word passes `test`.
    pub fn hide(&mut self, test: impl Fn(&str) -> bool + Sync) {
        if let Some(passes) = self.passing(|word, _| test(word)) {
            self.missing.resize(self.lexicon.codes.len(), false);
            for (missing, &code) in self.missing.iter_mut().zip(&self.lexicon.codes) {
                *missing |= passes[code as usize];
            }
        }
    }

    /// Fails at the first row that passes `test`. `cause` is given the cell, ready to be shown.
    pub fn refuse(
        &self,
        test: impl Fn(&str, WordKind) -> bool + Sync,
        cause: impl FnOnce(String) -> String,
    ) -> Result<(), Unusable> {
        self.first(test)
            .map_or(Ok(()), |row| Err(Unusable { row: Some(row), cause: cause(self.cell(row)) }))
    }

    pub fn word(&self, row: usize) -> &str {
        self.lexicon.words.get(self.lexicon.codes[row])
    }

    pub fn cell(&self, row: usize) -> String {
        quote(self.word(row), self.setting.rules.private)
    }

    /// The line of TOML that gives this column a type.
    pub fn types_key(&self, kind: &str) -> String {
        let is_bare =
            self.setting.key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let key =
            if is_bare { self.setting.key.to_owned() } else { format!("{:?}", self.setting.key) };
        format!("`types = {{ {key} = \"{kind}\" }}`")
    }
}
