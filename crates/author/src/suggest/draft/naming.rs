//! The phrase by which an entry names its table.

use std::collections::HashMap;
use std::ops::Range;

use super::Drafter;
use crate::suggest::words::is_filler;
use retally_writeup::Writeup;

/// How a contract names a table, and every table that answers to that name.
pub struct Called {
    pub phrase: Option<String>,
    pub tables: Vec<(usize, usize)>,
}

impl Drafter<'_> {
    /// The first phrase that fits the fewest tables, and if it can, none with other figures.
    pub(super) fn called(&self, page: usize, grid: usize) -> Called {
        let (writeup, own) = (&self.pages[page].writeup, (page, grid));
        let everywhere = || {
            let pages = self.pages.iter().enumerate();
            pages.flat_map(|(page, own)| (0..own.grids.len()).map(move |grid| (page, grid)))
        };
        let called = |phrase: String| {
            let fits = |&(page, grid): &(usize, usize)| {
                let writeup = &self.pages[page].writeup;
                writeup.is_called(&writeup.tables()[grid], &phrase)
            };
            let tables: Vec<_> = everywhere().filter(fits).collect();
            tables.contains(&own).then_some(Called { phrase: Some(phrase), tables })
        };
        let is_crowded =
            |called: &Called| called.tables.iter().any(|&it| it.0 == page && self.clash(own, it));
        let rank = |called: &Called| {
            let beside = called.tables.iter().filter(|it| it.0 == page).count();
            (called.phrase.is_none(), beside, called.tables.len())
        };
        let mut best = Called { phrase: None, tables: everywhere().collect() };
        for option in phrases(writeup, grid).filter_map(called) {
            best = if rank(&option) < rank(&best) { option } else { best };
            if best.tables.len() == 1 {
                break;
            }
        }
        // A heading that recurs needs that of its part, and perhaps one between the two.
        if let Some(own) = best.phrase.clone().filter(|_| is_crowded(&best)) {
            let above = self.pages[page].grids[grid].headings_above.iter();
            let mut above = above.filter_map(|it| openings(writeup, it).into_iter().next());
            let part = above.next().into_iter().flat_map(|part| {
                let between = above.clone().map(|between| format!("{part} | {between} | {own}"));
                Vec::from_iter([format!("{part} | {own}")].into_iter().chain(between))
            });
            best = part.filter_map(called).find(|it| !is_crowded(it)).unwrap_or(best);
        }
        // Reports that one script wrote have the same headings, and differ only in their files.
        let mut slots = self.pages[page].grids[grid].cells.iter().flat_map(|it| &it.slots);
        let is_local =
            slots.any(|&it| self.pages[page].found[it].as_ref().is_some_and(|it| it.is_local));
        let has_rival =
            best.tables.iter().any(|&it| it.0 != page && (is_local || self.clash(own, it)));
        let in_file = match best.phrase.as_ref().filter(|_| writeup.tables().len() > 1) {
            Some(phrase) => format!("{} | {phrase}", writeup.path),
            None => writeup.path.clone(),
        };
        let best = has_rival.then(|| called(in_file)).flatten().unwrap_or(best);
        // Where no words tell it from the others of its write-up, its place among them does.
        let beside = || best.tables.iter().filter(|it| it.0 == page);
        let needs_place = beside().count() > 1 && (is_local || is_crowded(&best));
        let counted = beside().position(|it| *it == own).filter(|_| needs_place).map(|place| {
            format!("{} | #{}", best.phrase.as_ref().unwrap_or(&writeup.path), place + 1)
        });
        counted.and_then(called).unwrap_or(best)
    }

    /// Whether two tables print different figures in most cells that have the same headings. A
    /// stale copy differs only in a few, and must meet the same entry.
    fn clash(&self, one: (usize, usize), other: (usize, usize)) -> bool {
        let [one, other] = [one, other].map(|(page, grid)| {
            let page = &self.pages[page];
            let cells = page.grids[grid].cells.iter().filter(|cell| !cell.slots.is_empty());
            let cells = cells.map(|it| (&it.headings, &page.slots[it.slots[0]].figure.text));
            cells.collect::<HashMap<_, _>>()
        });
        let alike = one.iter().filter_map(|(headings, text)| Some(other.get(headings)? == text));
        let (same, different): (Vec<bool>, Vec<bool>) = alike.partition(|&is_same| is_same);
        different.len() > same.len()
    }
}

/// Those of a table's caption, label, heading and paragraph, the best to read first.
fn phrases(writeup: &Writeup, grid: usize) -> impl Iterator<Item = String> {
    let table = &writeup.tables()[grid];
    let opening = |span| openings(writeup, span);
    let captions = table.caption.iter().chain(&table.outer_caption).flat_map(opening);
    let others = table.heading.iter().chain(&table.paragraph).flat_map(opening);
    // Captions that open alike differ further on.
    let inner = |span: &Range<usize>| -> Vec<String> {
        let text = writeup.excerpt(span.clone()).replace(['*', '`'], "");
        let words: Vec<&str> = text.split_whitespace().take(80).collect();
        words.windows(4).step_by(2).chain(words.rchunks(4).take(1)).map(|it| it.join(" ")).collect()
    };
    let later = table.caption.iter().chain(&table.paragraph).flat_map(inner);
    // `4 Threads` and `16 Threads` differ only in what looks like a section's number.
    let whole = table.heading.iter().map(|it| writeup.excerpt(it.clone()).replace(['*', '`'], ""));
    let whole = whole.map(|it| it.trim_start_matches(['#', ' ']).to_owned());
    captions.chain(table.label.clone()).chain(others).chain(whole).chain(later)
}

/// The first few words of a text, and then more of them.
fn openings(writeup: &Writeup, span: &Range<usize>) -> Vec<String> {
    let text = writeup.excerpt(span.clone());
    let is_number = |word: &str| !word.contains(char::is_alphabetic);
    let words: Vec<&str> =
        text.split_whitespace().skip_while(|it| *it == "Table" || is_number(it)).collect();
    let opening = |count: usize| {
        let count = if words.len() <= count + 2 { words.len() } else { count };
        let last = words[..count].iter().rposition(|word| !is_filler(word));
        let text = words[..last.map_or(count, |last| last + 1)].join(" ").replace(['*', '`'], "");
        text.trim_end_matches(['.', ',', ':', ';', '—', ' ']).to_owned()
    };
    [5, 10, 20].map(opening).into_iter().filter(|it| !it.is_empty()).collect()
}
