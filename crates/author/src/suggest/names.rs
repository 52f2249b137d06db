//! Names for a draft's inputs and claims.

use std::collections::HashSet;

/// Hands out names that need no quotes in TOML or SQL, each once.
#[derive(Default)]
pub struct FreshNames(HashSet<String>);

impl FreshNames {
    pub fn fresh(&mut self, words: &str) -> String {
        let words = words.to_ascii_lowercase();
        let parts =
            words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let stem = parts.take(8).collect::<Vec<_>>().join("_");
        let is_plain = stem.starts_with(char::is_alphabetic) && !stem.starts_with("sqlite");
        let stem = if is_plain { stem } else { format!("data_{stem}") };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.0.insert(name.clone()))
            .expect("numbers do not run out")
    }
}
