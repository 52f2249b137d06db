//! Puts another value in a figure's place, changing only the characters that have to change.

use std::ops::Range;

use super::latex;
use super::splice::{Splice, with_wrappers};
use crate::numeral::{is_minus, is_raised, lowered};
use crate::{Figure, Writeup};

impl Writeup {
    /// The splices that make the figure at an editable `span` read `value`. Markup inside the
    /// figure stays where it is.
    pub fn rewrite(&self, span: &Range<usize>, value: f64) -> Option<Vec<Splice>> {
        let (source, _) = self.editable(span)?;
        let figure = Figure::parse(&self.text()[span.clone()], self.decimal)?;
        let mut splices = Vec::from_iter(self.resign(&source.text, span.start, &figure, value));
        let parts = figure.rewritten(value);
        let origin = |part: &Range<usize>| self.prose.origin(span.start + part.start);
        // siunitx can work out a power of ten that is typed nowhere.
        if matches!(&parts[..], [(mantissa, _), (power, _)] if origin(mantissa) == origin(power)) {
            return None;
        }
        for (part, new) in parts {
            let printed =
                |(at, c): (usize, char)| (c, self.prose.origin(span.start + part.start + at).1);
            let old: Vec<_> = figure.text[part.clone()].char_indices().map(printed).collect();
            splices.extend(self.respell(&source.text, &old, &new));
        }
        Some(splices)
    }

    /// Like [`Self::rewrite`], for "less than `bound`". A `=` before the figure becomes the `<`.
    /// `None` if that `=` is written elsewhere, as it is when a macro prints the figure.
    pub fn rewrite_as_bound(&self, span: &Range<usize>, bound: f64) -> Option<Vec<Splice>> {
        const WIDEST_GAP: usize = 24;
        let (source, figure) = self.editable(span)?;
        let less = |at: usize| match self.is_format("tex") {
            true => latex::symbol(&source.text, at, "<"),
            false => "<".into(),
        };
        let sign = match self.text()[..span.start].trim_end_matches(' ').strip_suffix(['=', '≈'])
        {
            Some(head) => {
                self.editable(&(head.len()..span.end))?;
                let equals = self.prose.origin(head.len()).1;
                let is_near = figure.start.saturating_sub(equals.end) <= WIDEST_GAP;
                is_near.then(|| Splice { text: less(equals.start), span: equals })?
            }
            None => Splice::insert(figure.start, less(figure.start) + " "),
        };
        Some([vec![sign], self.rewrite(span, bound)?].concat())
    }

    /// Like [`Self::rewrite`], for a bound such as `< .001` that becomes a value with as many
    /// decimals. After a name, as in `p < .001`, the comparison becomes `=`. Otherwise it goes.
    pub fn rewrite_as_value(&self, span: &Range<usize>, value: f64) -> Option<Vec<Splice>> {
        let (source, _) = self.editable(span)?;
        let (source, text) = (&*source.text, self.text());
        let start = span.start
            + text[span.clone()].find(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
        let (_, comparison) = self.editable(&(span.start..start))?;
        let sign = match text[..span.start].trim_end_matches(' ').ends_with(char::is_alphabetic) {
            true => Splice { span: comparison, text: "=".into() },
            false => {
                let whole = with_wrappers(source, comparison, SYMBOL_WRAPPERS);
                let rest = source[whole.end..].trim_start_matches([' ', '~', '\u{a0}']);
                Splice::remove(whole.start..source.len() - rest.len())
            }
        };
        Some([vec![sign], self.rewrite(&(start..span.end), value)?].concat())
    }

    /// Adds or removes the minus sign of the figure that starts at `at`, if `value` needs that.
    fn resign(&self, source: &str, at: usize, figure: &Figure, value: f64) -> Option<Splice> {
        let first = self.prose.origin(at).1;
        // A command that prints the whole number is respelled whole, and only its sign is here.
        let sign = match source[first.clone()].contains(|c: char| c.is_ascii_digit()) {
            true if source[first.clone()].starts_with(['-', '+']) => first.start..first.start + 1,
            _ => first.clone(),
        };
        match (figure.is_negative(), value < 0.0) {
            (true, false) => Some(Splice::remove(with_wrappers(source, sign, SYMBOL_WRAPPERS))),
            (false, true) if figure.text.starts_with('+') => {
                Some(Splice { text: self.minus(source, at, sign.start), span: sign })
            }
            (false, true) => Some(Splice::insert(first.start, self.minus(source, at, first.start))),
            _ => None,
        }
    }

    /// A minus sign for the source at `place`, typed as the nearest negative figure's is.
    fn minus(&self, source: &str, at: usize, place: usize) -> String {
        let text = self.text();
        let is_sign = |sign: usize, c: char| {
            is_minus(c)
                && text[sign + c.len_utf8()..].starts_with(|c: char| c.is_ascii_digit() || c == '.')
                && text[..sign].ends_with([' ', '\t', '(', '[', '\n'])
        };
        let model = self.nearest_place(at, is_sign).map(|sign| self.prose.origin(sign));
        let model = model.map(|(file, origin)| (&*self.sources[file].text, origin));
        let model = model.filter(|(source, sign)| !source[sign.clone()].contains(char::is_numeric));
        if !self.is_format("tex") {
            return model.map_or("-", |(source, sign)| &source[sign]).into();
        }
        match model {
            Some((source, sign))
                if &source[sign.clone()] == "-"
                    && latex::symbol(source, sign.start, "-") != "-" =>
            {
                "-".into()
            }
            _ => latex::symbol(source, place, "-"),
        }
    }

    /// Lines the new characters up with the old from the right, where digits keep their meaning.
    fn respell(&self, source: &str, old: &[(char, Range<usize>)], new: &str) -> Vec<Splice> {
        let (first, last) = (&old[0].1, &old[old.len() - 1].1);
        // siunitx rounds and groups a number by itself, so all its characters have one origin.
        if first == last
            && (old.len() > 1 || latex::number_command_start(source, first.start).is_some())
        {
            let typed = source[first.clone()].trim_start_matches(['-', '+']);
            let plain = |c: char| {
                if c == self.decimal {
                    Some('.')
                } else {
                    (c.is_ascii_digit() || c == '-').then_some(c)
                }
            };
            let text = new.chars().map(lowered).filter_map(plain).collect();
            return vec![Splice { span: first.end - typed.len()..first.end, text }];
        }
        let raised_by_markup = !source[last.clone()].starts_with(is_raised);
        let spell = |c: char| match old.iter().find(|(old, _)| *old == c && !c.is_alphanumeric()) {
            Some((_, origin)) if !source[origin.clone()].contains(['\n', '\r']) => {
                source[origin.clone()].to_string()
            }
            _ if c == '×' && self.is_format("tex") => {
                latex::symbol(source, first.start, "\\times")
            }
            _ if raised_by_markup => lowered(c).to_string(),
            _ => c.to_string(),
        };
        let mut new: Vec<char> = new.chars().collect();
        // In LaTeX, 10^5 has no braces to hold a longer power.
        if self.format.has_commands()
            && source[..first.start].ends_with('^')
            && new.len() > 1
            && !source[last.end..].starts_with('^')
        {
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
                let text = replacement.map(spell).unwrap_or_default();
                splices.push(Splice { span: origin.clone(), text });
            }
        }
        if !new.is_empty() {
            splices.push(Splice::insert(
                old[0].1.start,
                new.into_iter().map(spell).collect::<String>(),
            ));
        }
        splices
    }
}

/// The markup that may hold a sign alone, and goes with it.
const SYMBOL_WRAPPERS: &[(&str, &str)] = &[("$", "$"), ("\\(", "\\)"), ("\\ensuremath{", "}")];
