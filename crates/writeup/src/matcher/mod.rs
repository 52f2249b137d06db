//! Matches one spelling of a quote against a text.
//!
//! A substring search for the quote's longest run of words says where a match can start, and a
//! matcher that remembers its dead ends tries those places.

mod choices;

use std::collections::HashSet;
use std::ops::Range;

use crate::letters::{Literal, Skeleton, char_before, in_word, is_blank, splits_word};
use crate::names::{self, Names, Vocabulary};
use crate::numeral::past;
use crate::token::{Splits, Token, Tokens};
use crate::unit::Unit;
use crate::{Match, Reading, Slot, Writeup};

/// The most bytes in a cell or a word that `{_}` passes over, or in a text that `{}` stands for.
const WIDEST_HOLE: usize = 600;
/// The most bytes in a character and the blanks before it.
const WIDEST_CHARACTER: usize = 8;

/// One thing that a match has to find.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Words(Literal),
    /// An `=`, or nothing before a figure that has a comparison.
    EqualsOrBound,
    Figure(Slot),
    /// One of these units, for the figure before it.
    Unit(&'static [(&'static str, f64)]),
    Stars,
    Group(usize),
    Skip,
}

/// What a step took, and which name, text or unit that is, if known.
type Taken = (Range<usize>, Option<usize>);

pub struct Matcher<'a> {
    writeup: &'a Writeup,
    tokens: &'a Tokens,
    vocabulary: &'a Vocabulary,
    steps: &'a [Step],
    /// Whether a match has to reach the end of the text.
    takes_all: bool,
    taken: Vec<Taken>,
    /// Steps and places from which the rest is known not to match.
    dead_ends: HashSet<(usize, usize)>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        writeup: &'a Writeup,
        vocabulary: &'a Vocabulary,
        steps: &'a [Step],
        splits: Splits,
    ) -> Self {
        let (tokens, taken, dead_ends) = (writeup.tokens_with(splits), Vec::new(), HashSet::new());
        Self { writeup, tokens, vocabulary, steps, takes_all: false, taken, dead_ends }
    }

    /// Every match, in order.
    pub fn all(mut self) -> Vec<Match> {
        let mut matches = Vec::new();
        for window in self.windows() {
            matches.extend(self.starts(window).into_iter().filter_map(|at| self.match_at(at)));
        }
        matches
    }

    /// The match that takes the whole text.
    pub fn whole(mut self) -> Option<Match> {
        self.takes_all = true;
        self.match_at(0)
    }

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
        let figure = self.tokens.longest + WIDEST_CHARACTER;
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
        let is_edge = |&at: &usize| !splits_word(text, at) && !self.tokens.split_at(at);
        match &self.steps[0] {
            Step::Words(words) => {
                places.filter(|&at| words.end_in(text, at).is_some()).filter(is_edge).collect()
            }
            step @ Step::Figure(_) if self.names(step).is_none() => {
                let tokens = self.tokens.from(window.start).iter();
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
            return match self.takes_all {
                true => past(text, at, is_blank) == text.len(),
                false => ends_in_figure || (!splits_word(text, at) && !self.tokens.split_at(at)),
            };
        };
        if self.dead_ends.contains(&(index, at)) {
            return false;
        }
        let choices = self.choices(step, at);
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

    /// The figure at `at`, or the one whose run starts there.
    fn token(&self, at: usize) -> Option<&'a Token> {
        let tokens = self.tokens;
        tokens.entered_at(at).or(tokens.from(at).first().filter(|token| token.run.start == at))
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
                    let reading = self.writeup.unless_doubted(taken, Reading::Text(*name));
                    found.figures.push((*slot, taken.clone(), reading));
                }
                (Step::Figure(slot), _) => {
                    let (span, reading) = self.read_figure(taken, &span)?;
                    found.figures.push((*slot, span, reading));
                }
                (Step::Unit(units), Some(unit)) => {
                    if let Some((.., Reading::Figure(figure))) = found.figures.last_mut() {
                        figure.unit = (!taken.is_empty()).then(|| Unit::of(units[*unit]));
                    }
                }
                (Step::Stars, _) => {
                    let stars =
                        Reading::Stars(self.writeup.text()[taken.clone()].matches('*').count());
                    let reading = self.writeup.unless_doubted(taken, stars);
                    found.figures.push((Slot::Value, taken.clone(), reading));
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
        let token = self.token(taken.start)?;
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
        Some((span.clone(), self.writeup.read_digits(&span)))
    }
}
