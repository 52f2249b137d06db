//! The document's attributes (`:total: 523`, used as `{total}`), and those of a block (`[cols=3]`).

use std::collections::HashMap;

use retally_base::limits::TEXT_BYTES;

use crate::read::plain::{Joined, Passage};

/// The attributes that stand for a character.
const CHARACTERS: [(&str, &str); 15] = [
    ("empty", ""),
    ("blank", ""),
    ("zwsp", ""),
    ("sp", " "),
    ("nbsp", "\u{a0}"),
    ("plus", "+"),
    ("deg", "°"),
    ("lt", "<"),
    ("gt", ">"),
    ("amp", "&"),
    ("startsb", "["),
    ("endsb", "]"),
    ("vbar", "|"),
    ("asterisk", "∗"),
    ("tilde", "∼"),
];

#[derive(Default)]
pub struct Attributes {
    values: HashMap<String, Joined>,
    /// The size of the values that have been substituted.
    substituted: usize,
}

impl Attributes {
    pub fn is_entry(text: &str) -> bool {
        entry(text).is_some()
    }

    /// Applies the entry that starts at the first line, if it is one, and returns how many lines
    /// it has.
    pub fn apply(&mut self, lines: &[Passage]) -> Option<usize> {
        let (name, value) = entry(lines[0].text())?;
        let goes_on = |line: &&Passage| line.words().ends_with(" \\");
        let count = lines.len().min(1 + lines.iter().take_while(goes_on).count());
        let own = [&[lines[0].locate(value)], &lines[1..count]].concat();
        let own: Vec<_> =
            own.iter().map(|line| line.locate(line.words().trim_end_matches(" \\"))).collect();
        if name.contains('!') {
            self.values.remove(&name.replace('!', "").to_lowercase());
        } else {
            let value = self.expand(&own);
            self.values.insert(name.to_lowercase(), value);
        }
        Some(count)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.values.contains_key(&name.to_lowercase())
    }

    /// Whether values have multiplied past the limit on a write-up's text.
    pub fn is_spent(&self) -> bool {
        self.substituted > 4 * TEXT_BYTES
    }

    /// Joins lines, with each attribute that is set in place of its name.
    pub fn expand(&mut self, lines: &[Passage]) -> Joined {
        let mut joined = Joined::default();
        for line in lines {
            joined.start_line(line);
            // A `+` at the end only breaks the line.
            let words = line.words().strip_suffix(" +").unwrap_or(line.words());
            let mut written = 0;
            for (open, _) in words.match_indices('{') {
                let name =
                    words[open + 1..].split(|c| !is_name_character(c)).next().unwrap_or_default();
                let end = open + name.len() + 2;
                let character = CHARACTERS.iter().find(|(known, _)| *known == name);
                let value = self.values.get(&name.to_lowercase()).filter(|_| !self.is_spent());
                let is_reference =
                    words[end - 1..].starts_with('}') && !words[..open].ends_with('\\');
                if !is_reference || (value.is_none() && character.is_none()) {
                    continue;
                }
                joined.push(line.locate(&words[written..open]));
                if let Some(value) = value {
                    self.substituted += value.size();
                    joined.append(value, line.doubt);
                } else if let Some((_, printed)) = character {
                    joined.push_standing_for(printed, line.locate(&words[open..end]));
                }
                written = end;
            }
            joined.push(line.locate(&words[written..]));
        }
        joined
    }
}

/// The name and value of `:name: value`. The name keeps the `!` that unsets it.
fn entry(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.strip_prefix(':')?.split_once(':')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c == '!' || is_name_character(c));
    (is_name && !value.starts_with(|c: char| !c.is_whitespace())).then_some((name, value))
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// What stands in the brackets above a block, or after an include's target.
#[derive(Default)]
pub struct AttributeList {
    /// Each name and value. One with no name has an empty one.
    pairs: Vec<(String, String)>,
}

impl AttributeList {
    /// Adds the attributes of `source,lines="1..3,7"`, or the anchor of `[results]`.
    pub fn extend(&mut self, text: &str) {
        if let Some(anchor) = text.strip_prefix('[') {
            let id = anchor.split([',', ']']).next().unwrap_or_default();
            self.pairs.push(("id".into(), id.into()));
            return;
        }
        let mut is_quoted = false;
        let ends_pair = |c: char| {
            is_quoted ^= c == '"';
            c == ',' && !is_quoted
        };
        for pair in text.split(ends_pair) {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            self.pairs.push((name.trim().into(), value.trim().trim_matches(['"', '\'']).into()));
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.pairs.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The `source` of `[source#example.wide]`.
    pub fn style(&self) -> &str {
        self.get("").and_then(|first| first.split(['#', '.', '%']).next()).unwrap_or_default()
    }

    pub fn id(&self) -> Option<String> {
        let mut unnamed = self.pairs.iter().filter(|(name, _)| name.is_empty());
        let short =
            unnamed.find_map(|(_, value)| value.split_once('#')?.1.split(['.', '%']).next());
        self.get("id").or(short).map(String::from)
    }
}
