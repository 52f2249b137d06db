//! The words around a figure, each weighed by how closely it is tied to it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::words;
use retally_verify::judge::{loose, trimmed};

/// In the figure's own clause, or heading its row or column.
pub const OWN: f64 = 1.0;
/// In a table's caption, which often names what all its cells hold.
pub const CAPTION: f64 = 0.6;
/// Elsewhere in its sentence.
pub const SENTENCE: f64 = 0.5;
/// In the sentence before, or the section's heading.
pub const NEARBY: f64 = 0.25;

#[derive(Clone, Default)]
pub struct Context {
    pub(super) passages: Vec<Passage>,
    /// What the punctuation around the figure suggests, such as `±`.
    pub marks: Vec<&'static str>,
    /// The greatest weight of each word.
    pub(super) weights: HashMap<String, f64>,
}

#[derive(Clone)]
pub(super) struct Passage {
    pub words: Vec<String>,
    pub weight: f64,
    /// For a heading: its loose spelling, and then what is left as each bracket is taken off.
    pub spellings: Vec<String>,
}

/// The printed names that values of the data are known to go by.
#[derive(Clone, Default)]
pub struct Aliases {
    /// By the first word of the printed name: all its words, and the value.
    by_word: BTreeMap<String, Vec<(Vec<String>, String)>>,
}

impl Context {
    pub fn add_text(&mut self, text: &str, weight: f64) {
        self.push(Passage { words: words(text), weight, spellings: Vec::new() });
    }

    pub fn add_heading(&mut self, text: &str, weight: f64) {
        let spellings = [text].into_iter().chain(trimmed(text)).map(loose).collect();
        self.push(Passage { words: words(text), weight, spellings });
        self.marks.extend(["%", "±"].into_iter().filter(|mark| text.contains(mark)));
    }

    pub fn extend(&mut self, other: &Context) {
        other.passages.iter().for_each(|passage| self.push(passage.clone()));
        self.marks.extend(&other.marks);
    }

    fn push(&mut self, passage: Passage) {
        for word in &passage.words {
            let best = self.weights.entry(word.clone()).or_default();
            *best = best.max(passage.weight);
        }
        self.passages.push(passage);
    }

    /// The weight of the closest of these words or marks, which are parted by spaces.
    pub fn cue(&self, cues: &str) -> f64 {
        let in_words = |cue: &str| self.weights.get(cue).copied().unwrap_or(0.0);
        let weight = |cue| if self.marks.contains(&cue) { OWN } else { in_words(cue) };
        cues.split(' ').map(weight).fold(0.0, f64::max)
    }
}

impl Aliases {
    pub fn add(&mut self, value: &str, printed: &str) {
        let printed = words(trimmed(printed).last().unwrap_or(printed));
        let Some(first) = printed.first() else { return };
        let (known, alias) =
            (self.by_word.entry(first.clone()).or_default(), (printed, loose(value)));
        if !known.contains(&alias) {
            known.push(alias);
        }
    }

    /// The loose spelling of each value whose printed name is in the context, with its weight.
    pub(super) fn found_in<'a>(&'a self, context: &Context) -> Vec<(&'a str, f64)> {
        let mut found = Vec::new();
        for Passage { words, weight, spellings } in &context.passages {
            // A heading is one name, so only a name that opens it counts.
            let starts = if spellings.is_empty() { words.len() } else { words.len().min(1) };
            for at in 0..starts {
                let known = self.by_word.get(&words[at]).into_iter().flatten();
                let named = known.filter(|(printed, _)| words[at..].starts_with(printed));
                found.extend(named.map(|(_, value)| (value.as_str(), *weight)));
            }
        }
        found
    }
}
