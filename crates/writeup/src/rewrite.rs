//! Puts another value in a figure's place, changing only the characters that have to change.

use std::ops::Range;

use super::numeral::{is_minus, is_raised, lowered};
use super::{Figure, Source, Writeup};

/// New text for a range of a file's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub span: Range<usize>,
    pub text: String,
}

/// Of two splices that overlap, only the first is made.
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

impl Writeup {
    /// The file that holds a span, and the bytes of it that print the span. `None` unless it is
    /// Markdown, text or LaTeX, and the span is written in one place.
    pub fn editable(&self, span: &Range<usize>) -> Option<(&Source, Range<usize>)> {
        let shown = self.text()[span.clone()].char_indices().filter(|(_, c)| !c.is_whitespace());
        let origins: Vec<_> = shown.map(|(at, _)| self.prose.origin(span.start + at)).collect();
        let ((file, first), (_, last)) = (origins.first()?, origins.last()?);
        let in_order = origins.iter().all(|(other, _)| other == file)
            && origins.is_sorted_by_key(|(_, origin)| origin.start);
        (self.format.is_editable() && in_order)
            .then(|| (&self.sources[*file], first.start..last.end))
    }

    /// The splices that make the figure at an editable `span` read `value`. Markup inside the
    /// figure stays where it is.
    pub fn rewrite(&self, span: &Range<usize>, value: f64) -> Option<Vec<Splice>> {
        let (source, _) = self.editable(span)?;
        let figure = Figure::parse(&self.text()[span.clone()], self.decimal)?;
        let mut splices = Vec::new();
        for (part, new) in figure.rewritten(value) {
            let printed =
                |(at, c): (usize, char)| (c, self.prose.origin(span.start + part.start + at).1);
            let old: Vec<_> = figure.text[part.clone()].char_indices().map(printed).collect();
            splices.extend(respell(&source.text, &old, &new, self.format.has_commands()));
        }
        Some(splices)
    }
}

/// Lines the new characters up with the old from the right, where digits keep their meaning.
fn respell(source: &str, old: &[(char, Range<usize>)], new: &str, is_latex: bool) -> Vec<Splice> {
    let (first, last) = (&old[0].1, &old[old.len() - 1].1);
    let raised_by_markup = !source[last.clone()].starts_with(is_raised);
    let spell = |c: char| match old.iter().find(|(old, _)| *old == c && !c.is_alphanumeric()) {
        Some((_, origin)) if !source[origin.clone()].contains(['\n', '\r']) => {
            source[origin.clone()].to_string()
        }
        _ if raised_by_markup => lowered(c).to_string(),
        _ => c.to_string(),
    };
    let mut new: Vec<char> = new.chars().collect();
    // In LaTeX, 10^5 has no braces to hold a longer power.
    if is_latex && source[..first.start].ends_with('^') && new.len() > 1 {
        let power: String = new.into_iter().map(spell).collect();
        return vec![Splice { span: first.start..last.end, text: format!("{{{power}}}") }];
    }
    let keeps_sign = is_minus(lowered(old[0].0)) && new.first() == Some(&old[0].0);
    let old = &old[usize::from(keeps_sign)..];
    new.drain(..usize::from(keeps_sign));
    let mut splices = Vec::new();
    for (c, origin) in old.iter().rev() {
        let replacement = new.pop();
        if replacement != Some(*c) {
            splices.push(Splice {
                span: origin.clone(),
                text: replacement.map(spell).unwrap_or_default(),
            });
        }
    }
    if !new.is_empty() {
        let start = old[0].1.start;
        splices.push(Splice { span: start..start, text: new.into_iter().map(spell).collect() });
    }
    splices
}
