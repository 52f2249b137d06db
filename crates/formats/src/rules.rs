//! What holds for every file of one input.

use std::collections::BTreeSet;

use retally_base::limits::Budget;

use crate::{ColumnType, ReadOptions, Wanted};

pub struct InputRules<'a> {
    /// The file or folder, for messages.
    pub path: &'a str,
    pub options: &'a ReadOptions,
    pub private: bool,
    pub wanted: &'a Wanted,
    pub budget: &'a Budget,
    /// Columns whose spellings must be kept, by lower-case name.
    pub as_words: BTreeSet<String>,
}

impl<'a> InputRules<'a> {
    pub fn new(
        path: &'a str,
        options: &'a ReadOptions,
        private: bool,
        wanted: &'a Wanted,
        budget: &'a Budget,
    ) -> Self {
        let text = options.types.iter().filter(|(_, kind)| **kind == ColumnType::Text);
        let as_words = text.map(|(name, _)| name).chain(&wanted.printed).cloned().collect();
        Self { path, options, private, wanted, budget, as_words }
    }

    pub fn wants(&self, key: &str) -> bool {
        self.wanted.all || self.wanted.names(key)
    }

    pub fn declares_missing(&self, text: &str) -> bool {
        self.options.missing.iter().any(|spelling| spelling.trim() == text.trim())
    }
}
