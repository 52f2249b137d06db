//! Finds every match of a quote.
//!
//! A substring search for the quote's longest run of words says where a match can start, and a
//! matcher that remembers its dead ends tries those places.

use std::collections::HashSet;
use std::ops::Range;

use super::letters::{Literal, Skeleton, char_at, char_before, in_word, is_blank, splits_word};
use super::names::{self, Names, Vocabulary};
use super::numeral::past;
use super::prose::HOLE;
use super::quote::Part;
use super::token::Token;
use super::{BlockKind, Figure, Quote, Slot, Writeup};

/// The most bytes in a cell or a word that `{_}` passes over, or in a text that `{}` stands for.
const WIDEST_HOLE: usize = 600;
/// The most bytes in a character and the blanks before it.
const WIDEST_CHARACTER: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Match {
    pub span: Range<usize>,
    pub figures: Vec<(Slot, Range<usize>, Reading)>,
    /// Each group name: its column, its place among that column's names, and its span.
    pub names: Vec<(usize, usize, Range<usize>)>,
}

/// What stands in a placeholder.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Figure(Figure),
    /// For a claim whose value is text: its place among the vocabulary's texts, if it is one.
    Text(Option<usize>),
    /// A dash stands apart from it, and the quote does not say what the dash is.
    LooseDash,
    /// It runs on into something that the quote does not spell out.
    RunsOn,
    /// It is past the range of a real.
    TooLarge,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Words(Literal),
    Figure(Slot),
    Group(usize),
    Skip,
}

impl Writeup {
    /// The matches in order. No figure is in two of them in the same role.
    pub fn search(&self, quote: &Quote, vocabulary: &Vocabulary) -> Vec<Match> {
        let mut matches = Vec::new();
        for steps in self.spellings(quote) {
            let (taken, dead_ends) = (Vec::new(), HashSet::new());
            let mut matcher =
                Matcher { writeup: self, vocabulary, steps: &steps, taken, dead_ends };
            for window in matcher.windows() {
                matches.extend(
                    matcher.starts(window).into_iter().filter_map(|at| matcher.match_at(at)),
                );
            }
        }
        matches.sort_by_key(|found: &Match| found.span.start);
        let mut seen = HashSet::new();
        matches
            .retain(|found| found.figures.first().is_none_or(|(_, span, _)| seen.insert(span.end)));
        matches
    }

    /// A quote may be typed from the page or copied from the source, so it is read both ways.
    fn spellings(&self, quote: &Quote) -> Vec<Vec<Step>> {
        let holes: Vec<Step> = quote.parts.iter().filter_map(Step::of_hole).collect();
        let mut spellings = Vec::new();
        for reading in self.format.readings(&quote.with_holes(HOLE), &self.macros) {
            let words = reading.split(HOLE).map(|words| Step::Words(Literal::new(words)));
            let after = holes.iter().cloned().map(Some).chain([None]);
            let mut steps: Vec<Step> =
                words.zip(after).flat_map(|(words, hole)| [Some(words), hole]).flatten().collect();
            steps.retain(|step| !matches!(step, Step::Words(words) if words.is_empty()));
            let is_whole = reading.matches(HOLE).count() == holes.len() && !steps.is_empty();
            if is_whole && !spellings.contains(&steps) {
                spellings.push(steps);
            }
        }
        spellings
    }
}

impl Step {
    fn of_hole(part: &Part) -> Option<Step> {
        match *part {
            Part::Literal(_) => None,
            Part::Figure(slot) => Some(Step::Figure(slot)),
            Part::Group(column) => Some(Step::Group(column)),
            Part::Skip => Some(Step::Skip),
        }
    }
}

/// What a step took, and the name or text that it is, if known.
type Taken = (Range<usize>, Option<usize>);

struct Matcher<'a> {
    writeup: &'a Writeup,
    vocabulary: &'a Vocabulary,
    steps: &'a [Step],
    taken: Vec<Taken>,
    /// Steps and places from which the rest is known not to match.
    dead_ends: HashSet<(usize, usize)>,
}

impl<'a> Matcher<'a> {
    /// The stretches of the text in which a match can start, in order.
    fn windows(&self) -> Vec<Range<usize>> {
        let text = self.writeup.text();
        let words = self.steps.iter().enumerate().filter_map(|(index, step)| match step {
            Step::Words(words) if !words.skeleton.is_empty() => Some((index, words)),
            _ => None,
        });
        let Some((index, anchor)) = words.rev().max_by_key(|(_, words)| words.skeleton.len())
        else {
            return std::iter::once(0..text.len()).collect();
        };
        // A skeleton has no dashes, so the anchor's own may come before the place that is found.
        let dashes = anchor.len() - anchor.skeleton.chars().count();
        let before: usize = self.steps[..index].iter().map(|step| self.widest(step)).sum();
        let reach = before + 2 * WIDEST_CHARACTER * dashes;
        let skeleton = self.writeup.skeleton.get_or_init(|| Skeleton::of(text));
        let finder = memchr::memmem::Finder::new(&anchor.skeleton);
        let (mut windows, mut from) = (Vec::<Range<usize>>::new(), 0);
        while let Some(found) = finder.find(&skeleton.text.as_bytes()[from..]) {
            let at = skeleton.offset(from + found);
            let window =
                text.floor_char_boundary(at.saturating_sub(reach))..text.ceil_char_boundary(at + 1);
            match windows.last_mut() {
                Some(last) if last.end >= window.start => last.end = window.end,
                _ => windows.push(window),
            }
            from += found + 1;
        }
        windows
    }

    /// An upper bound on the bytes that a step takes.
    fn widest(&self, step: &Step) -> usize {
        let figure = self.writeup.tokens.longest + WIDEST_CHARACTER;
        match (step, self.names(step)) {
            (Step::Words(words), _) => WIDEST_CHARACTER * words.len(),
            (Step::Group(_), Some(names)) => figure.max(WIDEST_CHARACTER * names.longest),
            (Step::Figure(_), None) => figure,
            (_, names) => {
                figure + WIDEST_HOLE + names.map_or(0, |names| WIDEST_CHARACTER * names.longest)
            }
        }
    }

    fn names(&self, step: &Step) -> Option<&'a Names> {
        match step {
            Step::Group(column) => self.vocabulary.groups.get(*column),
            Step::Figure(Slot::Value) => self.vocabulary.texts.as_ref(),
            _ => None,
        }
    }

    fn starts(&self, window: Range<usize>) -> Vec<usize> {
        let text = self.writeup.text();
        let places = text[window.clone()].char_indices().map(|(at, c)| (window.start + at, c));
        let places = places.filter(|&(_, c)| !is_blank(c)).map(|(at, _)| at);
        let is_edge = |&at: &usize| !splits_word(text, at) && !self.writeup.tokens.split_at(at);
        match &self.steps[0] {
            Step::Words(words) => {
                places.filter(|&at| words.end_in(text, at).is_some()).filter(is_edge).collect()
            }
            step @ Step::Figure(_) if self.names(step).is_none() => {
                let tokens = self.writeup.tokens.from(window.start).iter();
                let tokens = tokens.take_while(|token| token.start < window.end);
                tokens.filter(|token| !token.in_name).map(|token| token.start).collect()
            }
            _ => places.filter(is_edge).collect(),
        }
    }

    fn match_at(&mut self, start: usize) -> Option<Match> {
        self.taken.clear();
        self.advance(0, start).then(|| self.conclude()).flatten()
    }

    /// Whether the steps from `index` on match at `at`. If so, `taken` holds what they took.
    fn advance(&mut self, index: usize, at: usize) -> bool {
        let text = self.writeup.text();
        let Some(step) = self.steps.get(index) else {
            // A figure's own run decides whether it may end here.
            let ends_in_figure = matches!(self.steps[index - 1], Step::Figure(_));
            return ends_in_figure || (!splits_word(text, at) && !self.writeup.tokens.split_at(at));
        };
        if self.dead_ends.contains(&(index, at)) {
            return false;
        }
        let choices = self.choices(step, past(text, at, is_blank));
        let forks = choices.len() > 1;
        for choice in choices {
            let end = choice.0.end;
            self.taken.push(choice);
            if self.advance(index + 1, end) {
                return true;
            }
            self.taken.pop();
        }
        if forks && index > 0 {
            self.dead_ends.insert((index, at));
        }
        false
    }

    /// What a step could take at `at`, best first.
    fn choices(&self, step: &Step, at: usize) -> Vec<Taken> {
        let (writeup, text) = (self.writeup, self.writeup.text());
        let unnamed = |end: usize| (at..end, None);
        let named = |names: &Names| {
            let found = names.longest_at(writeup, at).filter(|_| names::parts_names(writeup, at));
            found.map(|(name, end)| (at..end, Some(name)))
        };
        match (step, self.names(step)) {
            (Step::Words(words), _) => words.end_in(text, at).map(unnamed).into_iter().collect(),
            (Step::Group(_), Some(names)) => named(names).into_iter().collect(),
            (Step::Figure(_), Some(_)) if splits_word(text, at) => Vec::new(),
            (Step::Figure(_), Some(texts)) => {
                let sentence = writeup.sentence_end(at, WIDEST_HOLE);
                named(texts).into_iter().chain(self.edges(at..sentence).map(unnamed)).collect()
            }
            (Step::Figure(_), None) => self.figure_ends(at).map(unnamed).collect(),
            _ => {
                let near = &text[..text.floor_char_boundary(at + WIDEST_HOLE)];
                let word = at..past(near, at, |c| !c.is_whitespace() && c != '|' && c != '&');
                let whole = !splits_word(text, at) && !writeup.tokens.split_at(at);
                let words =
                    self.edges(word).filter(|&end| whole && text[at..end].contains(in_word));
                let mut ends: Vec<usize> = words.collect();
                ends.reverse();
                self.figure_ends(at).chain(ends).chain(self.cell_end(at)).map(unnamed).collect()
            }
        }
    }

    /// The places in a stretch, after its start, that are inside no word and no figure.
    fn edges(&self, span: Range<usize>) -> impl Iterator<Item = usize> {
        let (text, tokens) = (self.writeup.text(), &self.writeup.tokens);
        let ends = text[span.clone()].char_indices().filter(|(_, c)| !is_blank(*c));
        let ends = ends.map(move |(at, c)| span.start + at + c.len_utf8());
        ends.filter(|&end| !splits_word(text, end) && !tokens.split_at(end))
    }

    /// The figure at `at`, or the one whose run starts there.
    fn token(&self, at: usize) -> Option<&'a Token> {
        let tokens = &self.writeup.tokens;
        tokens.entered_at(at).or(tokens.from(at).first().filter(|token| token.run.start == at))
    }

    /// A figure that runs on still matches, so that it can be reported and not overlooked.
    fn figure_ends(&self, at: usize) -> impl Iterator<Item = usize> {
        let ends =
            |token: &Token| [Some(token.end), Some(token.run.end).filter(|&end| end > token.end)];
        self.token(at).into_iter().flat_map(ends).flatten()
    }

    /// The end of the table cell that starts at `at`. An empty cell ends where it starts.
    fn cell_end(&self, at: usize) -> Option<usize> {
        let text = self.writeup.text();
        char_at(text, at)?;
        let (block, kind) = self.writeup.prose.block_at(at);
        let (head, tail) = (text[block.start..at].trim_end_matches(is_blank), &text[at..block.end]);
        let tail = &tail[..tail.floor_char_boundary(WIDEST_HOLE)];
        let borders = self.writeup.format.cell_borders();
        let opens = (head.is_empty() && kind == BlockKind::Row && !tail.starts_with('|'))
            || borders.iter().any(|border| head.ends_with(border));
        let length = borders.iter().filter(|_| opens).filter_map(|border| tail.find(border)).min();
        let closes_row = opens && kind == BlockKind::Row && !tail.is_empty();
        length.or(closes_row.then_some(tail.len())).map(|length| at + length)
    }

    fn conclude(&self) -> Option<Match> {
        let span = self.taken.first()?.0.start..self.taken.last()?.0.end;
        let mut found = Match { span: span.clone(), ..Match::default() };
        for (index, (step, (taken, name))) in self.steps.iter().zip(&self.taken).enumerate() {
            match (step, name) {
                (Step::Group(column), Some(name)) if self.is_whole_name(index) => {
                    found.names.push((*column, *name, taken.clone()));
                }
                (Step::Group(_), Some(_)) => return None,
                (Step::Figure(slot), _) if self.names(step).is_some() => {
                    found.figures.push((*slot, taken.clone(), Reading::Text(*name)));
                }
                (Step::Figure(slot), _) => {
                    let (span, reading) = self.read_figure(taken, &span)?;
                    found.figures.push((*slot, span, reading));
                }
                _ => {}
            }
        }
        Some(found)
    }

    /// `large` is not the name in `large-v2`, unless the quote's own words say what joins them.
    fn is_whole_name(&self, index: usize) -> bool {
        let (text, span) = (self.writeup.text(), &self.taken[index].0);
        let is_spelled = |step: Option<&Step>| matches!(step, Some(Step::Words(_)));
        let (previous, next) = (self.steps[..index].last(), self.steps.get(index + 1));
        // A name that opens a quote of a table's row has to open its cell.
        let is_cell =
            matches!(next, Some(Step::Words(words)) if matches!(words.first(), Some('|' | '&')));
        let ends_longer_cell = previous.is_none()
            && is_cell
            && char_before(text, text[..span.start].trim_end_matches(' ').len())
                .is_some_and(in_word);
        !ends_longer_cell
            && (is_spelled(previous) || !names::continues(text[..span.start].chars().rev()))
            && (is_spelled(next) || !names::continues(text[span.end..].chars()))
    }

    fn read_figure(
        &self,
        taken: &Range<usize>,
        whole: &Range<usize>,
    ) -> Option<(Range<usize>, Reading)> {
        let (text, token) = (self.writeup.text(), self.token(taken.start)?);
        let spelled_before = token.run.start == token.start
            || (whole.start <= token.run.start && taken.start >= token.start);
        let spelled_after = whole.end >= token.run.end && taken.end == token.end;
        if !spelled_before && token.loose_dash {
            return Some((token.run.clone(), Reading::LooseDash));
        } else if !spelled_before || !spelled_after {
            return Some((token.run.clone(), Reading::RunsOn));
        }
        // A sign or a comparison is the figure's even if the quote has it, but not `2--6`'s dash.
        let is_range =
            token.loose_dash && taken.start == token.body && token.run.start + 1 == token.sign;
        let span = if is_range { token.body } else { token.start }..token.end;
        let figure = Figure::parse(&text[span.clone()], self.writeup.decimal);
        Some((span, figure.map_or(Reading::TooLarge, Reading::Figure)))
    }
}
