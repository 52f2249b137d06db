//! The cells of a column whose spellings are kept.

use std::hash::BuildHasher;

use foldhash::HashMap;

use retally_base::column::Words;

/// What a format says of a cell's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nothing: a cell of CSV, or text in a spreadsheet.
    Untyped,
    /// That it is a string.
    String,
    /// That it is a number or a boolean, as JSON spells them.
    Literal,
    /// That it is a number. The format holds no text, so the spelling is ours.
    Native,
    /// That it is a spreadsheet's error, such as `#N/A`.
    Error,
}

/// A column's words, and each row's code among them.
#[derive(Debug, Default)]
pub struct Lexicon {
    pub codes: Vec<u32>,
    pub words: Words,
    pub kinds: Vec<Kind>,
    /// Recent words by their hash. A word that is not found here is merely held twice.
    recent: HashMap<u64, u32>,
    /// The bytes that the words take.
    pub weight: usize,
}

impl Lexicon {
    /// Enough for any column of categories, and few enough to stay in the processor's cache.
    const RECENT_WORDS: usize = 1 << 16;

    #[inline]
    pub fn code(&mut self, word: &str, kind: Kind) -> u32 {
        let hash = self.recent.hasher().hash_one(word);
        if let Some(&code) = self.recent.get(&hash)
            && self.words.get(code) == word
            && self.kinds[code as usize] == kind
        {
            return code;
        }
        if self.recent.len() == Self::RECENT_WORDS {
            self.recent.clear();
        }
        let code = self.words.push(word);
        self.recent.insert(hash, code);
        self.kinds.push(kind);
        self.weight += word.len() + size_of::<usize>();
        code
    }

    pub fn append(&mut self, later: &Lexicon) {
        let recoded: Vec<u32> = later.entries().map(|(word, kind)| self.code(word, kind)).collect();
        // A missing row's code is 0 even when there is no word.
        let recode = |&code: &u32| recoded.get(code as usize).copied().unwrap_or(0);
        self.codes.extend(later.codes.iter().map(recode));
    }

    /// Each word with its kind, in order of code.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.kinds.iter().enumerate().map(|(code, &kind)| (self.words.get(code as u32), kind))
    }
}
