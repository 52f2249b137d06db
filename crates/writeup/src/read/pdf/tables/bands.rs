//! Bands: entries that are drawn one after another from left to right, as a table's row is.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::entries::Entry;
use super::sheet::Sheet;
use crate::read::pdf::page::{Glyph, median, words};

static CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    let table = r"(?i-u:tab(?:le|leau|elle|ella|ela|el|la|\.)|exhibit)";
    let number = r"(?:[A-Z]{1,2}[.-]? ?)?[0-9]+(?:[.-] ?[0-9]+)*[a-z]?|[IVXL]+";
    let title = r"$|[.:|—–]| [-—–|:(]| [^a-z]| [a-z]*ontinu";
    Regex::new(&format!(
        "^(?:[A-Z][a-z]+ |Extended Data |e)?{table} ?(?:{number})(?:{title})|^T(?:able|ABLE)[.:] "
    ))
    .expect("the pattern is fixed")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BandKind {
    /// Several entries, or one figure.
    Cells,
    /// A few words alone, such as the name of a panel.
    Lone,
    Sentence,
    /// The first line of the notes under a table.
    Note,
    /// The first line of a table's caption.
    Caption,
}

#[derive(Clone, Debug)]
pub struct Band {
    pub entries: Vec<Entry>,
    pub kind: BandKind,
    /// The first and the last baseline of the row, leaving out labels that span other rows too.
    pub top: f32,
    pub bottom: f32,
    pub size: f32,
}

pub fn bands(entries: Vec<Entry>, sheet: &Sheet) -> Vec<Band> {
    let mut rows = Vec::<Vec<Entry>>::new();
    for entry in entries {
        // A label that is drawn late, and reaches up to the row before, is not of the next row.
        let follows_late_label = match &rows[..] {
            [.., before, label] => {
                label.len() == 1
                    && before.len() > 1
                    && before[before.len() - 1].offset_from(&label[0]) < 0.85
                    && label[0].right < before[0].left + 1.0
                    && label[0].top > entry.top + 0.3 * entry.size
            }
            _ => false,
        };
        match rows.last_mut().filter(|row| !follows_late_label && goes_on(row, &entry)) {
            Some(row) => row.push(entry),
            None => rows.push(vec![entry]),
        }
    }
    let mut bands: Vec<Band> = rows.into_iter().map(|entries| Band::new(entries, sheet)).collect();
    let downwards = (1..bands.len()).map(|index| (index - 1, index));
    for (known, index) in
        downwards.clone().chain(downwards.rev().map(|(upper, lower)| (lower, upper)))
    {
        if bands[index].kind == BandKind::Cells && bands[index].is_justified_with(&bands[known]) {
            bands[index].kind = BandKind::Sentence;
        }
    }
    bands
}

/// Whether `next` is in the same row. A label that spans rows is drawn with the first
/// of them, but stands at their middle.
fn goes_on(row: &[Entry], next: &Entry) -> bool {
    let last = &row[row.len() - 1];
    let is_label = |entry: &Entry| entry.words <= 4;
    let follows_label = row.len() <= 3 && is_label(last) && (row.len() == 1 || !last.is_figure);
    // Further down and to the right, there may as well be the next row, with its first cells blank.
    let is_spanning = next.top > last.top || last.is_turned;
    next.left > last.right - 0.3 * last.size
        && (row.iter().rev().take(4).any(|entry| entry.offset_from(next) < 0.9)
            || (follows_label && is_label(next) && last.offset_from(next) < 25.0 && is_spanning))
}

impl Band {
    fn new(entries: Vec<Entry>, sheet: &Sheet) -> Self {
        // The last entries are the least likely to span rows.
        let tail = &entries[entries.len() / 2..];
        let height = median(tail.iter().map(Entry::height));
        let size = median(entries.iter().map(|entry| entry.size));
        let is_level = |entry: &&Entry| entry.is_at(height, height) && !entry.is_turned;
        let level = || entries.iter().filter(is_level);
        let top = level().map(|entry| entry.top).fold(height, f32::max);
        let bottom = level().map(|entry| entry.bottom).fold(height, f32::min);
        let mut band = Self { entries, kind: BandKind::Cells, top, bottom, size };
        let glyphs = band.glyphs();
        let opening = sheet.text(glyphs.start..glyphs.end.min(glyphs.start + 40));
        band.kind = if CAPTION.is_match(&opening) {
            BandKind::Caption
        } else if ["Note:", "Notes:", "Note.", "Notes.", "Source:", "Sources:"]
            .iter()
            .any(|word| opening.starts_with(word))
        {
            BandKind::Note
        } else if is_sentence(&sheet.glyphs[glyphs], size) {
            BandKind::Sentence
        } else if band.entries.len() == 1 && !band.entries[0].is_figure {
            BandKind::Lone
        } else {
            BandKind::Cells
        };
        band
    }

    /// Whether it is a loose line of the same justified paragraph as its neighbour.
    fn is_justified_with(&self, neighbour: &Band) -> bool {
        let (own, other) = (self.places(), neighbour.places());
        let has_words = |band: &Band| band.entries.iter().any(|entry| entry.words >= 6);
        (neighbour.kind == BandKind::Sentence
            || (neighbour.kind == BandKind::Lone && has_words(neighbour)))
            && self.drop_from(neighbour).max(neighbour.drop_from(self)) < 1.45
            && (own.end - other.end).abs() < 0.25 * self.size
            && (own.start - other.start).abs() < 2.1 * self.size
            && self.entries.windows(2).all(|pair| pair[1].left - pair[0].right < 2.0 * self.size)
            && 2 * self.figures().count() <= self.entries.len()
    }

    pub fn glyphs(&self) -> Range<usize> {
        self.entries[0].glyphs.start..self.entries[self.entries.len() - 1].glyphs.end
    }

    /// The glyphs of bands that follow each other.
    pub fn glyphs_of(bands: &[Band]) -> Range<usize> {
        bands[0].glyphs().start..bands[bands.len() - 1].glyphs().end
    }

    /// Whether it is higher than `earlier`, and wholly to its right.
    pub fn is_in_column_after(&self, earlier: &Band) -> bool {
        self.top > earlier.top && self.places().start > earlier.places().end
    }

    pub fn places(&self) -> Range<f32> {
        self.entries[0].left..self.entries[self.entries.len() - 1].right
    }

    pub fn height(&self) -> f32 {
        self.top.midpoint(self.bottom)
    }

    /// How far the band lies under another, as a share of the type's size.
    pub fn drop_from(&self, above: &Band) -> f32 {
        (above.bottom - self.top) / self.size.max(above.size)
    }

    /// The heights at which a rule between the two bands would lie.
    pub fn room_under(&self, above: &Band) -> Range<f32> {
        self.top + 0.5 * self.size..above.bottom - 0.1 * above.size
    }

    /// The heights of the rules between the two bands that run the whole length of both.
    pub fn rules_from(&self, above: &Band, sheet: &Sheet) -> impl Iterator<Item = f32> {
        let (upper, lower) = (above.places(), self.places());
        let places = upper.start.min(lower.start)..upper.end.max(lower.end);
        sheet.rules.level_across(places, self.room_under(above))
    }

    pub fn has_rule_over(&self, sheet: &Sheet) -> bool {
        let heights = self.top + 0.5 * self.size..self.top + 1.9 * self.size;
        sheet.rules.level_across(self.places(), heights).next().is_some()
    }

    pub fn has_rule_under(&self, sheet: &Sheet) -> bool {
        let heights = self.bottom - 1.2 * self.size..self.bottom;
        sheet.rules.level_across(self.places(), heights).next().is_some()
    }

    pub fn texts(&self, sheet: &Sheet) -> Vec<String> {
        self.entries.iter().map(|entry| sheet.text(entry.glyphs.clone())).collect()
    }

    pub fn figures(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_figure)
    }

    /// Whether it has two or more figures, and all of them are years.
    pub fn has_only_years(&self, sheet: &Sheet) -> bool {
        let is_year = |entry: &Entry| {
            sheet.text(entry.glyphs.clone()).parse().is_ok_and(|year| (1900..2100).contains(&year))
        };
        self.figures().count() > 1 && self.figures().all(is_year)
    }

    /// Whether it holds results: figures other than a first label and the `(1)`, `(2)` of columns.
    pub fn has_results(&self, sheet: &Sheet) -> bool {
        let skipped = usize::from(self.entries.len() > 1);

        let numbers_column = |(entry, number): (&Entry, u32)| {
            sheet.text(entry.glyphs.clone()).starts_with(&format!("({number})"))
        };
        self.kind == BandKind::Cells
            && self.entries[skipped..].iter().any(|entry| entry.is_figure)
            && !self.figures().zip(1..).all(numbers_column)
    }
}

/// Whether a line is running text, however loosely it is justified.
fn is_sentence(glyphs: &[Glyph], size: f32) -> bool {
    let words: Vec<&[Glyph]> = words(glyphs).collect();
    let gaps =
        || words.windows(2).map(|pair| (pair[1][0].x - pair[0][pair[0].len() - 1].end) / size);
    let lower_case = words.iter().filter(|word| word[0].c.is_lowercase()).count();
    let usual = median(gaps());
    words.len() >= 5
        && 2 * lower_case > words.len()
        && usual < 0.9
        && gaps().all(|gap| gap < (2.5 * usual).max(0.85))
}
