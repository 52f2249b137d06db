//! When a heading and a name are the same, though they are not spelled alike.

use retally_writeup::fold;

/// How closely a heading spells a name, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Exact,
    /// They differ in case, spaces, dashes or markup.
    Loose,
    /// One has a footnote mark or a trailing bracket that the other lacks.
    Trimmed,
}

const NOTE_MARKS: &str = "*∗†‡§¶";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠ";

/// A text without its case, spaces, dashes, markup and arrows.
pub fn loose(text: &str) -> String {
    let is_ignored = |c: char| {
        c.is_whitespace()
            || matches!(c, '_' | '-' | '`' | '$' | '\\' | '{' | '}' | '^')
            || matches!(c, '←'..='⇿' | '⬆' | '⬇' | '\u{fe0f}')
    };
    let (mut key, mut gap) = (String::with_capacity(text.len()), None);
    for c in text.chars().map(fold) {
        if is_ignored(c) {
            gap = gap.or(Some(c));
            continue;
        }
        // `1-5` is not `15`, and `-1` is not `1`.
        let parts_digits = gap.is_some() && key.ends_with(|last: char| last.is_ascii_digit());
        if c.is_ascii_digit() && (parts_digits || (gap == Some('-') && key.is_empty())) {
            key.push('-');
        }
        match c.is_ascii() {
            true => key.push(c.to_ascii_lowercase()),
            false => key.extend(c.to_lowercase()),
        }
        gap = None;
    }
    key
}

/// What is left as each footnote mark, citation or bracket is taken off, longest first.
pub fn trimmed(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(text), |text| trim_once(text)).skip(1)
}

fn trim_once(text: &str) -> Option<&str> {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '←'..='⇿'));
    let is_mark = |c: char| NOTE_MARKS.contains(c);
    let unmarked = text.trim_matches(is_mark).trim_end_matches(|c| RAISED.contains(c) || c == '^');
    let shorter = match text.chars().next_back()? {
        _ if unmarked.len() < text.len() => unmarked,
        ')' => before_bracket(text, '(', ')')?,
        ']' => before_bracket(text, '[', ']')?,
        _ => {
            let (stem, mark) = text.rsplit_once('^')?;
            mark.split(',').all(|one| one.len() == 1).then_some(stem)?
        }
    };
    Some(shorter.trim_end_matches([' ', ','])).filter(|stem| !stem.is_empty())
}

/// The text before the bracket that its last character closes.
fn before_bracket(text: &str, open: char, close: char) -> Option<&str> {
    let mut depth = 0;
    let (start, _) = text.char_indices().rev().find(|&(_, c)| {
        depth += i32::from(c == close) - i32::from(c == open);
        depth == 0
    })?;
    Some(&text[..start])
}

/// Whether a heading ends in a raised digit, which may be a power or a footnote's number.
pub fn ends_raised(text: &str) -> bool {
    text.ends_with(|c| RAISED.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_separators_do_not_matter_but_digits_stay_apart() {
        assert_eq!(loose("Llama–3 8B ↑"), loose("llama_3-8b"));
        assert_eq!(loose("R²"), loose("$R^2$"));
        for (one, other) in [("1-5", "15"), ("-1", "1"), ("C++", "C"), ("GPT-4.1", "GPT-41")] {
            assert_ne!(loose(one), loose(other));
        }
    }

    #[test]
    fn marks_and_brackets_come_off_one_at_a_time() {
        let steps = |text| trimmed(text).collect::<Vec<_>>();
        assert_eq!(steps("Cost (a (b)) [12]†"), ["Cost (a (b)) [12]", "Cost (a (b))", "Cost"]);
        assert_eq!(steps("Loss^a,b ↓"), ["Loss"]);
        assert_eq!(steps("(1)"), [""; 0]);
    }
}
