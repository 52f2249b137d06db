//! Finds which of many names a context mentions, in time that does not grow with the names.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::context::{Aliases, Context, OWN};
use super::{alike, is_filler, words};
use retally_verify::judge::loose;

/// How strongly a name is mentioned, in bits: by a heading that spells it, by one that does once a
/// bracket is taken off, by a known printed name, and at most by its words.
pub const EXACT: f64 = 12.0;
const TRIMMED: f64 = 10.0;
const ALIAS: f64 = 9.0;
const BY_WORDS: f64 = 9.0;
const UNITS: &str = "ns us ms s sec secs seconds min minutes h hours days years yrs b kb mb gb kib mib bytes mg g kg \
    mm cm m km usd eur pct percent w j kwh";

/// Names, each known by its place in the order in which they were added.
#[derive(Default)]
pub struct Lexicon {
    words: Vec<Vec<String>>,
    /// How many of each name's first words make it whole.
    needed: Vec<usize>,
    by_spelling: HashMap<String, Vec<usize>>,
    /// Each word by its first three letters.
    by_stem: HashMap<String, IndexMap<String, Uses>>,
    synonyms: Vec<(Vec<String>, usize)>,
}

/// The names that have a word, each with its place in that name.
type Uses = Vec<(usize, usize)>;

fn stem(word: &str) -> &str {
    let is_number = word.starts_with(char::is_numeric);
    word.char_indices().nth(3).filter(|_| !is_number).map_or(word, |(end, _)| &word[..end])
}

/// Papers and their data often choose differently among these.
fn usual_word(word: &str) -> &str {
    match word {
        "study" | "expt" => "experiment",
        "gender" => "sex",
        "men" | "boys" => "male",
        "women" | "girls" => "female",
        other => other,
    }
}

impl Lexicon {
    pub fn add(&mut self, name: &str) -> usize {
        let (id, mut own) = (self.words.len(), words(name));
        own.retain(|word| !is_filler(word));
        own.iter_mut().for_each(|word| *word = usual_word(word).into());
        own.truncate(24);
        // Prose says `latency` for `latency_ms`.
        let is_unit = |word: &String| super::is_among(word, UNITS);
        let needed = own.len() - usize::from(own.len() > 1 && own.last().is_some_and(is_unit));
        self.needed.push(needed);
        for (place, word) in own.iter().enumerate() {
            let alike = self.by_stem.entry(stem(word).into()).or_default();
            alike.entry(word.clone()).or_default().push((id, place));
        }
        self.by_spelling.entry(loose(name)).or_default().push(id);
        self.words.push(own);
        id
    }

    /// One of very many, which counts only where a heading spells it.
    pub fn add_item(&mut self, name: &str) {
        self.by_spelling.entry(loose(name)).or_default().push(self.words.len());
        self.words.push(Vec::new());
        self.needed.push(0);
    }

    /// Another name for the same thing. It counts only at the end of a heading or clause.
    pub fn add_synonym(&mut self, id: usize, name: &str) {
        self.synonyms.push((words(name), id));
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words_like(word).next().is_some()
    }

    fn words_like(&self, word: &str) -> impl Iterator<Item = (&String, &Uses)> {
        self.by_stem.get(stem(word)).into_iter().flatten().filter(move |it| alike(it.0, word))
    }

    pub fn words_of(&self, id: usize) -> &[String] {
        &self.words[id]
    }

    /// The names that are mentioned, and how strongly.
    pub fn mentions(&self, context: &Context, aliases: &Aliases) -> BTreeMap<usize, f64> {
        let mut weights: Vec<((usize, usize), f64)> = Vec::new();
        for (word, weight) in context.weights.iter().map(|it| (usual_word(it.0), it.1)) {
            for (own, uses) in self.words_like(word) {
                let closeness = if own == word { 1.0 } else { 0.8 };
                weights.extend(uses.iter().map(|&it| (it, closeness * weight)));
            }
        }
        weights.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        weights.dedup_by_key(|it| it.0);
        let by_name = weights.chunk_by(|a, b| a.0.0 == b.0.0);
        let mut found: BTreeMap<usize, f64> =
            by_name.map(|own| (own[0].0.0, self.strength(own))).collect();
        let spelled = context.passages.iter().flat_map(|passage| {
            let bits = |step| if step == 0 && passage.weight == OWN { EXACT } else { TRIMMED };
            let spellings = passage.spellings.iter().enumerate();
            spellings.map(move |(step, key)| (key.as_str(), bits(step) * passage.weight))
        });
        let aliased = aliases.found_in(context).into_iter().map(|(key, it)| (key, ALIAS * it));
        for (key, bits) in spelled.chain(aliased) {
            for &id in self.by_spelling.get(key).into_iter().flatten() {
                let best = found.entry(id).or_default();
                *best = best.max(bits);
            }
        }
        for (synonym, id) in &self.synonyms {
            let is_said =
                context.passages.iter().any(|it| it.weight == OWN && it.words.ends_with(synonym));
            let best = found.entry(*id).or_default();
            *best = best.max(ALIAS * f64::from(is_said));
        }
        found
    }

    /// Each word that is found counts, and a name that is found whole counts more.
    fn strength(&self, found: &[((usize, usize), f64)]) -> f64 {
        let own = &self.words[found[0].0.0];
        let worth = |word: &String| if word.chars().count() > 2 { 3.5 } else { 1.5 };
        let bits: f64 = found.iter().map(|((_, place), weight)| worth(&own[*place]) * weight).sum();
        let needed = self.needed[found[0].0.0];
        let covered = found.iter().filter(|it| it.0.1 < needed).count() as f64 / needed as f64;
        let whole = match covered == 1.0 {
            true => 2.5 * found.iter().map(|(_, weight)| *weight).fold(OWN, f64::min),
            false => 0.0,
        };
        // Past a few words, more of them still have to tell long names apart.
        let bits = bits * (0.6 + 0.4 * covered) + whole;
        bits.min(BY_WORDS - 2.0) + 2.0 * (1.0 - libm::exp2(-(bits - BY_WORDS + 2.0).max(0.0) / 4.0))
    }
}
