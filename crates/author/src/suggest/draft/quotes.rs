//! Writes the `[printed]` entries of sentences: the shortest run of words that occurs only there.

use std::ops::Range;

use indexmap::IndexMap;

use super::{Drafter, Entry, Needs, Section, set_where};
use crate::suggest::data::{Scope, Wording};
use crate::suggest::page::Page;
use retally_writeup::{Part, Quote, Slot, Vocabulary};

/// Words before and after the figures. A few are kept even if fewer would do, to stay legible.
const WINDOWS: [(usize, usize); 5] = [(4, 1), (6, 3), (10, 6), (20, 12), (60, 0)];
/// Figures that are further apart than this get a quote each.
const NEAR: usize = 48;
const LONGEST_ROW: usize = 400;

/// Figures of one sentence that one quote checks.
struct Run {
    page: usize,
    slots: Vec<usize>,
}

impl Drafter<'_> {
    pub(super) fn add_sentences(&mut self) {
        let mut groups: IndexMap<(usize, Scope, Option<&str>), Vec<Run>> = IndexMap::new();
        for (page, own) in self.pages.iter().enumerate() {
            let term = |slot: usize| Some(own.found[slot].as_ref()?.term);
            let slots: Vec<usize> = (0..own.slots.len())
                .filter(|&it| own.tabled(it).is_none() && term(it).is_some())
                .collect();
            let are_together = |&a: &usize, &b: &usize| {
                let between = &own.writeup.text()[own.slots[a].span.end..own.slots[b].span.start];
                term(a).map(|it| it.frame) == term(b).map(|it| it.frame)
                    && between.len() <= NEAR
                    && !between.contains(['\n', '{', '}'])
            };
            for slots in slots.chunk_by(are_together) {
                let terms: Vec<_> = slots.iter().filter_map(|&slot| term(slot)).collect();
                let scope = terms.iter().fold(terms[0].quantity.scope(), |all, it| {
                    all.shared_with(&it.quantity.scope())
                });
                let interval = terms.iter().find_map(|it| it.quantity.fact.stat.interval());
                groups
                    .entry((terms[0].frame, scope, interval))
                    .or_default()
                    .push(Run { page, slots: slots.to_vec() });
            }
        }
        // An entry of its own is not worth the lines for one or two holes.
        let mut merged: IndexMap<(usize, Scope, Option<&str>), Vec<Run>> = IndexMap::new();
        for ((frame, scope, interval), runs) in &mut groups {
            let holes: usize = runs.iter().map(|run| run.slots.len()).sum();
            let is_few = holes * scope.levels().len() <= 2 && interval.is_none();
            let has_missing =
                scope.levels().iter().any(|it| self.frames[*frame].dim(it.dim).has_missing);
            let scope = if is_few && !has_missing { Scope::WHOLE } else { *scope };
            merged.entry((*frame, scope, *interval)).or_default().append(runs);
        }
        for ((frame, scope, _), runs) in merged {
            self.add_quotes(frame, scope, &runs);
        }
    }

    fn add_quotes(&mut self, id: usize, scope: Scope, runs: &[Run]) {
        let (mut needs, mut quotes, mut figures) = (Needs::default(), Vec::new(), Vec::new());
        for run in runs {
            let Some(window) = self.window(run) else { continue };
            let page = &self.pages[run.page];
            let mut quote = String::new();
            for piece in pieces(page, &window) {
                quote += &match piece {
                    Piece::Words(words) => words,
                    Piece::Figure(slot) => {
                        match page.found[slot].as_ref().filter(|_| run.slots.contains(&slot)) {
                            Some(found) => self.hole(
                                &mut needs,
                                &page.slots[slot],
                                found,
                                Wording { given: scope.dims(), ..Wording::default() },
                            ),
                            None => format!("{{_}}{}", unit_of(page, slot)),
                        }
                    }
                };
            }
            quotes.extend((!quotes.contains(&quote)).then_some(quote));
            figures.extend(run.slots.iter().map(|&slot| (run.page, slot)));
        }
        if quotes.is_empty() {
            return;
        }
        let frame = &self.frames[id];
        let levels = scope.levels().iter().map(|&level| match frame.dim(level.dim) {
            dimension if dimension.is_numeric() => {
                format!("{} {}", dimension.name, frame.level(level))
            }
            _ => frame.level(level).to_string(),
        });
        let levels = levels.filter(|level| level.len() < 24 && !frame.loaded.is_model());
        let table = frame.loaded.source.relation.rsplit('.').next().unwrap_or_default();
        let subject = levels.reduce(|a, b| format!("{a} {b}")).unwrap_or(table.into());
        let mut entry = Section::new("printed", &self.entry_names.fresh(&format!("on {subject}")));
        entry.read(&frame.loaded.source);
        set_where(&mut entry, &frame.conditions(&scope));
        needs.add_to(&mut entry);
        entry.set_list("quote", &quotes).set_toml("review", "true".into());
        self.entries.push(Entry { section: entry, figures });
    }

    /// The text to quote: unique if it can be, or else found only where the figures are the same.
    fn window(&self, run: &Run) -> Option<Range<usize>> {
        let page = &self.pages[run.page];
        let (text, first, last) =
            (page.writeup.text(), &page.slots[run.slots[0]], &page.slots[*run.slots.last()?]);
        let sentence = page.writeup.sentence(&(first.span.start..last.end));
        let window = |(before, after): (usize, usize)| {
            // Only the widest reaches back past the sentence.
            let floor = if after == 0 {
                text.floor_char_boundary(first.span.start.saturating_sub(300))
            } else {
                sentence.start
            };
            let floor =
                text[floor..first.span.start].rfind(['{', '}']).map_or(floor, |at| floor + at + 1);
            let mut spaces = text[floor..first.span.start].rmatch_indices(char::is_whitespace);
            let start = spaces
                .clone()
                .nth(before)
                .or(spaces.next_back().filter(|_| after == 0))
                .map_or(floor, |(at, _)| floor + at);
            let tail = text[last.end..sentence.end.max(last.end)]
                .split(['{', '}'])
                .next()
                .unwrap_or_default();
            let length = tail
                .match_indices(char::is_whitespace)
                .nth(after.max(1))
                .map_or(tail.len(), |(at, _)| at);
            let end =
                last.end + tail[..length].trim_end_matches(['.', ',', ';', ':', ' ', '*']).len();
            // It must not start or end inside another figure.
            let cut = &page.slots[page.slots_in(&(start..end))];
            start.min(cut[0].span.start)..end.max(cut[cut.len() - 1].end)
        };
        let windows = match first.cell {
            Some(_) => row_windows(page, first.span.start..last.end),
            None => WINDOWS.map(window).into(),
        };
        let mut repeated = None;
        for window in windows.into_iter().filter_map(|it| led_by_words(page, it, first.span.start))
        {
            let found = self.matches(run, &window);
            let own: Vec<String> =
                run.slots.iter().map(|&it| page.slots[it].figure.text.clone()).collect();
            match &found[..] {
                [only] if *only == own => return Some(window),
                [_, ..] if found.iter().all(|it| *it == own) => {
                    repeated = repeated.or(Some(window))
                }
                _ => {}
            }
        }
        repeated
    }

    /// The run's figures, as each match of a window prints them.
    fn matches(&self, run: &Run, window: &Range<usize>) -> Vec<Vec<String>> {
        let page = &self.pages[run.page];
        let mut parts = vec![];
        let mut unit = String::new();
        for piece in pieces(page, window) {
            parts.push(match piece {
                Piece::Words(words) => Part::Literal(std::mem::take(&mut unit) + &words),
                Piece::Figure(slot) => {
                    unit = unit_of(page, slot);
                    if run.slots.contains(&slot) { Part::Figure(Slot::Value) } else { Part::Skip }
                }
            });
        }
        let quote = Quote::of_parts("", parts);
        let search = |page: &Page| -> Vec<Vec<String>> {
            let found = page.writeup.search(&quote, &Vocabulary::default()).into_iter();
            found
                .map(|it| {
                    it.figures.into_iter().map(|(_, span, _)| page.writeup.excerpt(span)).collect()
                })
                .collect()
        };
        let words = page.writeup.text()[window.clone()].split(|c: char| !c.is_alphabetic());
        let longest = words.max_by_key(|word| word.len()).unwrap_or_default();
        self.pages
            .iter()
            .filter(|it| it.writeup.text().contains(longest))
            .flat_map(search)
            .collect()
    }
}

/// A window without the other figures that open it, since a quote that opens with `{_}` is tried
/// at every word. `None` if it has no word.
fn led_by_words(page: &Page, window: Range<usize>, first: usize) -> Option<Range<usize>> {
    let text = page.writeup.text();
    let word = window.start + text[window.clone()].find(char::is_alphabetic)?;
    let leading = page.slots_in(&(window.start..word.min(first))).next_back();
    let is_label = |slot: usize| page.slots[slot].cell.is_none() && !page.slots[slot].is_wanted;
    let start = leading.filter(|&it| !is_label(it)).map(|it| page.slots[it].end.min(first));
    Some(start.unwrap_or(window.start)..window.end)
}

/// A row up to its last figure, if words lead it, and the whole row, whose labels may follow.
fn row_windows(page: &Page, figures: Range<usize>) -> Vec<Range<usize>> {
    let text = page.writeup.text();
    let start = text[..figures.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[figures.end..].find('\n').map_or(text.len(), |at| figures.end + at);
    let has_words = |window: &Range<usize>| {
        let own = &text[window.clone()];
        own.len() <= LONGEST_ROW && own.contains(char::is_alphabetic) && !own.contains(['{', '}'])
    };
    let last = figures.end + usize::from(text[figures.end..].starts_with('%'));
    [start..last, start..end].into_iter().filter(has_words).collect()
}

enum Piece {
    Words(String),
    Figure(usize),
}

/// Words and figures by turns. It starts and ends with words, which may be none.
fn pieces(page: &Page, window: &Range<usize>) -> Vec<Piece> {
    let words = |span: Range<usize>| page.writeup.excerpt(span).replace(['*', '`'], "");
    let (mut pieces, mut at) = (Vec::new(), window.start);
    let is_row = page.slots[page.slots_in(window)].iter().any(|slot| slot.cell.is_some());
    // A number in a row's label is part of its name.
    for slot in page.slots_in(window).filter(|&it| !is_row || page.slots[it].cell.is_some()) {
        let before = words(at..page.slots[slot].span.start.max(at));
        let mut before = if pieces.is_empty() { before.trim_start().into() } else { before };
        // `p = {p}` reads `p < .001` too, and still reads it once it is no bound.
        if page.slots[slot].is_bound() && page.found[slot].is_some() && before.ends_with("p ") {
            before += "= ";
        }
        pieces.extend([Piece::Words(before), Piece::Figure(slot)]);
        at = page.slots[slot].end;
    }
    pieces.push(Piece::Words(words(at..window.end.max(at))));
    pieces
}

fn unit_of(page: &Page, slot: usize) -> String {
    page.writeup.excerpt(page.slots[slot].span.end..page.slots[slot].end)
}
