//! How much the words around a figure say about each name in the data.

mod context;
mod lexicon;

use std::collections::{HashMap, HashSet};

pub use context::{Aliases, CAPTION, Context, NEARBY, OWN, SENTENCE};
pub use lexicon::{EXACT, Lexicon};
use retally_verify::judge::{loose, trimmed};

/// Splits at all but letters and digits, between the two, and inside `camelCase`. In lower case.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for c in text.chars().filter(|&c| c != '\u{ad}') {
        let joins = last.is_alphanumeric()
            && last.is_numeric() == c.is_numeric()
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if joins => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        last = c;
    }
    words
}

/// Whether a word says nothing of a name.
pub fn is_filler(word: &str) -> bool {
    "a an the of in on for and to is was with by at"
        .split(' ')
        .any(|it| it.eq_ignore_ascii_case(word))
}

/// `acc` is like `accuracy`, and `latencies` like `latency`.
pub fn alike(one: &str, other: &str) -> bool {
    let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let shorter = one.chars().count().min(other.chars().count());
    one == other
        || (one.starts_with(char::is_alphabetic) && shared >= 3 && shared >= shorter.min(5))
}

/// Whether the judge would take a heading for a name.
pub fn spells(heading: &str, name: &str) -> bool {
    let (heading_key, name_key) = (loose(heading), loose(name));
    let by_value = |text: &str| text.replace(',', "").parse::<f64>().ok();
    heading_key == name_key
        || trimmed(heading).any(|stem| loose(stem) == name_key)
        || trimmed(name).any(|stem| loose(stem) == heading_key)
        || by_value(heading).is_some_and(|value| Some(value) == by_value(name))
}

/// Whether a name is one of some that are parted by spaces.
pub fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

/// Whether one of a text's words is among `cues`.
pub fn has_word(text: &str, cues: &str) -> bool {
    words(text).iter().any(|word| is_among(word, cues))
}

/// All that the write-ups say, for choosing which columns are worth searching.
#[derive(Default)]
pub struct Vocabulary {
    /// Each with the title of its column.
    headings: HashMap<String, Option<String>>,
    /// The labels of each table's rows.
    labels: Vec<HashSet<String>>,
    words: HashSet<String>,
    /// The bits of each number that heads a row or a column.
    settings: HashSet<u64>,
    /// The figures that may be counts.
    counts: HashSet<usize>,
}

impl Vocabulary {
    pub fn add_text(&mut self, text: &str) {
        self.words.extend(words(text));
        // `chrF` and `nDCG` are one word each.
        self.words.extend(words(&text.to_lowercase()));
    }

    pub fn add_heading(&mut self, heading: &str, title: Option<&str>) {
        let title =
            title.filter(|it| it.len() <= 20 && it.starts_with(|c: char| c.is_ascii_alphabetic()));
        for spelling in trimmed(heading).chain([heading]).map(loose) {
            self.headings.entry(spelling).or_insert_with(|| title.map(String::from));
        }
    }

    pub fn add_labels<'a>(&mut self, of_one_table: impl Iterator<Item = &'a str>) {
        self.labels.push(of_one_table.map(loose).collect());
    }

    /// The tables whose rows list most of these names.
    pub fn tables_listing(&self, names: &[String]) -> Vec<usize> {
        let keys = Vec::from_iter(names.iter().map(|it| loose(it)));
        let lists = |&table: &usize| {
            2 * keys.iter().filter(|it| self.labels[table].contains(*it)).count() > keys.len()
        };
        (0..self.labels.len()).filter(lists).collect()
    }

    /// Notes a heading of results, if it is a number.
    pub fn add_setting(&mut self, heading: &str) {
        self.settings.extend(heading.replace(',', "").parse().map(f64::to_bits));
    }

    pub fn add_count(&mut self, count: usize) {
        self.counts.insert(count);
    }

    pub fn has_count(&self, count: usize) -> bool {
        self.counts.contains(&count)
    }

    pub fn is_setting(&self, number: f64) -> bool {
        self.settings.contains(&number.to_bits())
    }

    /// The title of a printed column that lists this name.
    pub fn title_above(&self, name: &str) -> Option<&str> {
        self.headings.get(&loose(name))?.as_deref()
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether a table has this text as a heading.
    pub fn is_heading(&self, name: &str) -> bool {
        self.headings.contains_key(&loose(name))
    }

    /// The share of a name's words that the write-ups use.
    pub fn usage(&self, name: &str) -> f64 {
        let own: Vec<String> = words(name).into_iter().filter(|word| word.len() > 2).collect();
        own.iter().filter(|word| self.words.contains(*word)).count() as f64
            / own.len().max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        assert_eq!(words("judgeScore_GPT4o (%)"), ["judge", "score", "gpt", "4", "o"]);
    }

    #[test]
    fn an_abbreviation_is_like_its_word_but_numbers_are_exact() {
        assert!(alike("acc", "accuracy") && alike("latencies", "latency"));
        assert!(!alike("100", "1000") && !alike("train", "trace") && !alike("a", "all"));
    }
}
