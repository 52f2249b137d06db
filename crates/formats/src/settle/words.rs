//! A column of words. Each word is judged once, however many rows hold it.

use rayon::prelude::*;

use super::Remarks;
use super::numbers::Traits;
use crate::ColumnType;
use crate::block::Rules;
use crate::cells::Fault;
use crate::context::quote;
use crate::lexicon::{Kind, Lexicon};
use retally_base::column::{Column, Data};

pub struct Worded<'a> {
    pub lexicon: Lexicon,
    pub missing: Vec<bool>,
    pub key: &'a str,
    pub rules: &'a Rules<'a>,
}

impl Worded<'_> {
    pub fn settle(
        mut self,
        declared: Option<ColumnType>,
        remarks: &mut Remarks,
    ) -> Result<Column, Fault> {
        let rules = self.rules;
        self.hide(|word| rules.declares_missing(word));
        self.refuse(
            |_, kind| kind == Kind::Error,
            |cell| {
                format!("holds the spreadsheet error{cell}; list it in `missing` to pass over it")
            },
        )?;
        // A format that has numbers of its own means a column of strings to be text.
        let is_strings = self.lexicon.kinds.iter().all(|&kind| kind == Kind::String);
        if declared == Some(ColumnType::Text) {
            return Ok(self.into_text());
        }
        if declared.is_some() || !is_strings {
            let traits = self.each_word(Traits::of);
            if declared.is_some() || self.is_mostly_numbers(&traits, remarks) {
                return self.into_numbers(&traits, declared, remarks);
            }
        }
        self.with_iso_dates(remarks).map(Self::into_text)
    }

    fn into_text(self) -> Column {
        let Lexicon { codes, words, .. } = self.lexicon;
        Column { data: Data::Text { codes, words }, missing: self.missing }
    }

    /// Each row that is not missing, with its word's code.
    fn present(&self) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.lexicon.codes.iter().map(|&code| code as usize).enumerate();
        rows.filter(|(row, _)| self.missing.get(*row) != Some(&true))
    }

    /// What `judge` makes of each word, by code.
    pub fn each_word<T: Send>(&self, judge: impl Fn(&str, Kind) -> T + Sync) -> Vec<T> {
        let Lexicon { words, kinds, .. } = &self.lexicon;
        let kinds = kinds.par_iter().enumerate().with_min_len(1 << 12);
        kinds.map(|(code, &kind)| judge(words.get(code as u32), kind)).collect()
    }

    /// Which words pass a test, by code, if any does.
    fn passing(&self, test: impl Fn(&str, Kind) -> bool + Sync) -> Option<Vec<bool>> {
        Some(self.each_word(test)).filter(|passes| passes.contains(&true))
    }

    pub fn count(&self, test: impl Fn(&str, Kind) -> bool + Sync) -> usize {
        self.passing(test).map_or(0, |passes| self.count_codes(|code| passes[code]))
    }

    pub fn count_codes(&self, test: impl Fn(usize) -> bool) -> usize {
        self.present().filter(|&(_, code)| test(code)).count()
    }

    pub fn first(&self, test: impl Fn(&str, Kind) -> bool + Sync) -> Option<usize> {
        self.passing(test).and_then(|passes| self.first_code(|code| passes[code]))
    }

    pub fn first_code(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        self.present().find(|&(_, code)| test(code)).map(|(row, _)| row)
    }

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
        test: impl Fn(&str, Kind) -> bool + Sync,
        cause: impl FnOnce(String) -> String,
    ) -> Result<(), Fault> {
        self.first(test)
            .map_or(Ok(()), |row| Err(Fault { row: Some(row), cause: cause(self.cell(row)) }))
    }

    pub fn word(&self, row: usize) -> &str {
        self.lexicon.words.get(self.lexicon.codes[row])
    }

    pub fn cell(&self, row: usize) -> String {
        quote(self.word(row), self.rules.private)
    }

    /// The line of TOML that gives this column a type.
    pub fn types_key(&self, kind: &str) -> String {
        let is_bare = self.key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let key = if is_bare { self.key.to_owned() } else { format!("{:?}", self.key) };
        format!("`types = {{ {key} = \"{kind}\" }}`")
    }
}
