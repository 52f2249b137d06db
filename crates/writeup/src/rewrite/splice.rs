//! Replaces ranges of a text.

use std::ops::Range;

/// New text for a range of a file's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    /// The bytes that are replaced. Empty for an insertion.
    pub span: Range<usize>,
    /// What takes their place.
    pub text: String,
}

impl Splice {
    pub(super) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { span: at..at, text: text.into() }
    }

    pub(super) fn remove(span: Range<usize>) -> Self {
        Self { span, text: String::new() }
    }
}

/// A text after some splices. Of two that overlap, only the first is made.
pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let (mut result, mut at) = (String::with_capacity(text.len()), 0);
    for splice in splices {
        if splice.span.start < at {
            continue;
        }
        result.extend([&text[at..splice.span.start], &splice.text]);
        at = splice.span.end;
    }
    result + &text[at..]
}

/// Widens a range over each pair of `wrappers` that holds it and nothing else.
pub(super) fn with_wrappers(
    text: &str,
    mut span: Range<usize>,
    wrappers: &[(&str, &str)],
) -> Range<usize> {
    while let Some((open, close)) = wrappers.iter().find(|(open, close)| {
        text[..span.start].ends_with(open) && text[span.end..].starts_with(close)
    }) {
        span = span.start - open.len()..span.end + close.len();
    }
    span
}
