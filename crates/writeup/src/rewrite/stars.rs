//! Gives a figure more or fewer significance stars.

use std::ops::Range;

use super::latex;
use super::splice::{Splice, with_wrappers};
use crate::Writeup;

/// The markup that raises stars, and goes when the last of them does.
const WRAPPERS: &[(&str, &str)] = &[
    ("\\sym{", "}"),
    ("\\textsuperscript{", "}"),
    ("\\rlap{", "}"),
    ("^{", "}"),
    ("${}", "$"),
    ("$", "$"),
    ("\\(", "\\)"),
    ("<sup>", "</sup>"),
    ("\\ :sup:`", "`"),
    (":sup:`", "`"),
    ("^", "^"),
    ("^", ""),
];

/// What may stand between a figure and its stars.
const GAP: [char; 5] = ['%', ')', ']', '^', ' '];

fn is_star(c: char) -> bool {
    matches!(c, '*' | '∗' | '⋆')
}

/// The stars after a figure, in their source.
struct Stars<'a> {
    source: &'a str,
    each: Vec<Range<usize>>,
}

impl Writeup {
    /// What some stars, or the empty place for them, are attached to: a bracket, say, or a unit.
    /// A span that is neither is given back as it is.
    pub fn star_bearer(&self, span: &Range<usize>) -> Range<usize> {
        let head = self.text()[..span.start].trim_end_matches([' ', '^']);
        let bears = |c: &char| c.is_alphanumeric() || GAP.contains(c);
        match head.chars().next_back().filter(bears) {
            Some(last) if self.text()[span.clone()].chars().all(|c| is_star(c) || c == '^') => {
                head.len() - last.len_utf8()..head.len()
            }
            _ => span.clone(),
        }
    }

    /// The splices that put `count` stars after the figure at an editable `span`. `None` if its
    /// stars are written elsewhere, as they are when a macro prints them.
    pub fn restar(&self, span: &Range<usize>, count: usize) -> Option<Vec<Splice>> {
        let rest = self.text()[span.end..].trim_start_matches(GAP);
        if !rest.starts_with(is_star) {
            return self.first_stars(span, count).map(|splice| vec![splice]);
        }
        let at = self.text().len() - rest.len();
        let stars = self.stars_at(at)?;
        self.editable(&(span.start..self.text().ceil_char_boundary(at + 1)))?;
        let all = stars.span();
        Some(vec![match count {
            0 => Splice::remove(with_wrappers(stars.source, all, WRAPPERS)),
            // `^*` has no braces to hold a second star.
            2.. if self.is_format("tex") && stars.source[..all.start].ends_with('^') => {
                Splice { text: format!("{{{}}}", stars.spelling().repeat(count)), span: all }
            }
            _ => Splice { text: stars.spelling().repeat(count), span: all },
        }])
    }

    /// The run of stars that starts at `at`, if each is written on its own, in order.
    fn stars_at(&self, at: usize) -> Option<Stars<'_>> {
        let run = self.text()[at..].char_indices().take_while(|&(_, c)| is_star(c));
        let (file, _) = self.prose.origin(at);
        let source = &*self.sources[file].text;
        let escaped = |(offset, _)| {
            let (other, star) = self.prose.origin(at + offset);
            let is_escaped = source.get(..star.start)?.ends_with('\\') && !self.is_format("tex");
            (other == file).then(|| star.start - usize::from(is_escaped)..star.end)
        };
        let each: Vec<Range<usize>> = run.map(escaped).collect::<Option<_>>()?;
        each.is_sorted_by(|a, b| a.end <= b.start).then_some(Stars { source, each })
    }

    /// Stars for a figure that has none, typed as the nearest figure's are.
    fn first_stars(&self, span: &Range<usize>, count: usize) -> Option<Splice> {
        let text = self.text();
        let figure_end = |at: usize| text[..at].trim_end_matches(GAP).len();
        let follows_figure =
            |at, c| is_star(c) && text[..figure_end(at)].ends_with(char::is_numeric);
        let model = self.nearest_place(span.end, follows_figure);
        let gap = model.map_or("%", |at| text[figure_end(at)..at].trim_end_matches(['^', ' ']));
        let end = span.end + if text[span.end..].starts_with(gap) { gap.len() } else { 0 };
        let (source, figure) = self.editable(&(span.start..end))?;
        let (source, model) = (&*source.text, model.and_then(|at| self.stars_at(at)));

        let (open, star, close) = match &model {
            Some(stars) => stars.style(),
            None if self.is_format("tex") => ("^{", "*", "}"),
            None if self.is_format("md") => ("", "\\*", ""),
            None => ("", "*", ""),
        };
        if !self.is_format("tex") {
            // Beside the marks of emphasis, a bare star would join them.
            let star =
                if star == "*" && source[figure.end..].starts_with('*') { "\\*" } else { star };
            return Some(Splice::insert(
                figure.end,
                format!("{open}{}{close}", star.repeat(count)),
            ));
        }
        let end = match latex::number_command_start(source, figure.start) {
            Some(_) => latex::balanced(source, figure, true)?.end,
            None => figure.end,
        };
        let stars = star.repeat(count);
        Some(Splice::insert(
            end,
            match open.contains('^') {
                true => latex::symbol(source, end, &format!("^{{{stars}}}")),
                false => format!("{open}{stars}{close}"),
            },
        ))
    }
}

impl Stars<'_> {
    fn span(&self) -> Range<usize> {
        self.each[0].start..self.each[self.each.len() - 1].end
    }

    fn spelling(&self) -> &str {
        &self.source[self.each[0].clone()]
    }

    /// What opens the stars, one star, and what closes them.
    fn style(&self) -> (&str, &str, &str) {
        let (inner, outer) = (self.span(), with_wrappers(self.source, self.span(), WRAPPERS));
        (
            &self.source[outer.start..inner.start],
            self.spelling(),
            &self.source[inner.end..outer.end],
        )
    }
}
