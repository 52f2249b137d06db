//! The words around a figure, each weighed by how closely it is tied to it.

use std::ops::Range;

use retally_writeup::{BlockKind, Writeup};

/// In the figure's own clause, or heading its row or column.
const OWN: f64 = 1.0;
/// Elsewhere in its sentence, or in the table's other headings.
const SENTENCE: f64 = 0.4;
/// In the sentence before, or the section's heading.
const NEARBY: f64 = 0.12;
/// A caption, or a sentence that ends in a colon, often names what all that follows holds.
const CAPTION: f64 = 0.5;

/// The words and marks that part one figure's clause from the next.
const JOINTS: &[&str] = &[
    ", ",
    "; ",
    " and ",
    " but ",
    " while ",
    " whereas ",
    " against ",
    " versus ",
    " vs",
    " compared ",
    " (",
];

/// A write-up's figures and blocks, by their spans.
pub struct FigureIndex<'a> {
    pub writeup: &'a Writeup,
    /// In order. A figure of several numbers, such as `1/3`, is one span.
    pub figures: Vec<Range<usize>>,
    blocks: Vec<(Range<usize>, BlockKind)>,
}

/// The words around one figure.
pub struct Surroundings {
    /// Runs of words, as they are printed, with their weights.
    passages: Vec<(Vec<String>, f64)>,
    /// Whether the figure is a percentage.
    pub is_percent: bool,
    /// The word straight after the figure, such as `patients` in "40 patients".
    pub noun: Option<String>,
}

impl<'a> FigureIndex<'a> {
    pub fn of(writeup: &'a Writeup) -> Self {
        let whole = |parts: Vec<Range<usize>>| parts[0].start..parts[parts.len() - 1].end;
        Self {
            writeup,
            figures: writeup.figures().into_iter().map(whole).collect(),
            blocks: writeup.blocks().collect(),
        }
    }

    fn block_of(&self, span: &Range<usize>) -> usize {
        self.blocks.partition_point(|(block, _)| block.start <= span.start) - 1
    }

    /// The table row that holds a figure, if one does.
    pub fn row_of(&self, span: &Range<usize>) -> Option<Range<usize>> {
        let (block, kind) = &self.blocks[self.block_of(span)];
        (*kind == BlockKind::Row).then(|| block.clone())
    }

    pub fn figures_in(&self, within: &Range<usize>) -> &[Range<usize>] {
        let from = self.figures.partition_point(|figure| figure.start < within.start);
        &self.figures
            [from..from.max(self.figures.partition_point(|figure| figure.end <= within.end))]
    }
}

impl Surroundings {
    pub fn of(layout: &FigureIndex, span: &Range<usize>) -> Self {
        let (writeup, block) = (layout.writeup, layout.block_of(span));
        let text = writeup.text();
        let after = text[span.end..layout.blocks[block].0.end].trim_start();
        let marks = ["%", "percent", "per cent", "pp", "point", "pts"];
        let noun = after
            .starts_with(char::is_alphabetic)
            .then(|| words(&after[..after.floor_char_boundary(40)]).into_iter().next());
        let mut context = Self {
            passages: Vec::new(),
            is_percent: marks.iter().any(|mark| after.starts_with(mark)),
            noun: noun.flatten(),
        };
        let opening = match layout.row_of(span) {
            Some(_) => context.add_row(layout, block, span),
            None => context.add_sentence(layout, span),
        };
        if let Some(end) = text[..opening].trim_end().char_indices().next_back().map(|(at, _)| at) {
            let before = &text[writeup.sentence(&(end..end))];
            let introduces = before.ends_with(':') || before.starts_with("Table");
            context.add(before, if introduces { CAPTION } else { NEARBY });
        }
        let heading = layout.blocks[..block].iter().rfind(|(_, kind)| *kind == BlockKind::Heading);
        heading.iter().for_each(|(heading, _)| context.add(&text[heading.clone()], NEARBY));
        context
    }

    fn add(&mut self, text: &str, weight: f64) {
        self.passages.push((words(text), weight));
    }

    /// Returns where the sentence starts.
    fn add_sentence(&mut self, layout: &FigureIndex, span: &Range<usize>) -> usize {
        let (text, sentence) = (layout.writeup.text(), layout.writeup.sentence(span));
        let figures = layout.figures_in(&sentence);
        let joints = |within: Range<usize>| {
            JOINTS.iter().flat_map(move |joint| {
                text[within.clone()].match_indices(joint).map(move |(at, _)| within.start + at)
            })
        };
        let previous = figures.iter().rfind(|other| other.end <= span.start);
        let next = figures.iter().find(|other| other.start >= span.end);
        let start = previous.map_or(sentence.start, |other| {
            joints(other.end..span.start).min().unwrap_or(other.end)
        });
        let end = next.map_or(sentence.end, |other| {
            joints(span.end..other.start).min().unwrap_or(other.start)
        });
        self.add(&format!("{} {}", &text[start..span.start], &text[span.end..end]), OWN);
        self.add(&text[sentence.clone()], SENTENCE);
        sentence.start
    }

    /// Returns where the table starts.
    fn add_row(&mut self, layout: &FigureIndex, block: usize, span: &Range<usize>) -> usize {
        let (text, row) = (layout.writeup.text(), &layout.blocks[block].0);
        let border = if text[row.clone()].contains('|') { '|' } else { '&' };
        let own = text[row.start..span.start].matches(border).count();
        let rows_above =
            layout.blocks[..block].iter().rev().take_while(|(_, kind)| *kind == BlockKind::Row);
        let header = rows_above.last().map_or(row, |(header, _)| header);
        for (column, cell) in text[row.clone()].split(border).enumerate() {
            // The first cell names the row, even if it does so with a number.
            if column != own
                && (cell.contains(char::is_alphabetic) || column == usize::from(border == '|'))
            {
                self.add(cell, OWN);
            }
        }
        for (column, cell) in text[header.clone()].split(border).enumerate() {
            self.is_percent |= column == own && cell.contains('%');
            self.add(cell, if column == own { OWN } else { NEARBY });
        }
        header.start
    }

    /// The weight of the closest place that has all these words in a row.
    pub fn phrase(&self, phrase: &[String]) -> f64 {
        let holds =
            |run: &[String]| run.iter().zip(phrase).all(|(printed, word)| alike(printed, word));
        let found = self
            .passages
            .iter()
            .filter(|(words, _)| !phrase.is_empty() && words.windows(phrase.len()).any(holds));
        found.map(|(_, weight)| *weight).fold(0.0, f64::max)
    }

    /// The weight of the closest of these words, which are parted by spaces.
    pub fn any(&self, cues: &str) -> f64 {
        let is_cue =
            |printed: &String| cues.split(' ').any(|cue| printed.eq_ignore_ascii_case(cue));
        self.passages
            .iter()
            .filter(|(words, _)| words.iter().any(is_cue))
            .map(|(_, weight)| *weight)
            .fold(0.0, f64::max)
    }

    /// How well a column is named: in full, or by some of its words. A unit is often left off.
    pub fn column(&self, name: &str) -> f64 {
        let words = words(name);
        let lengths = || words.iter().map(|word| word.len().clamp(2, 6) as f64);
        let found = words.chunks(1).zip(lengths()).map(|(word, length)| length * self.phrase(word));
        self.phrase(&words).max(0.9 * found.sum::<f64>() / lengths().sum::<f64>().max(1.0))
    }
}

/// Splits at all but letters and digits, between the two, and inside `camelCase`.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for c in text.chars().filter(|&c| c != '\u{ad}') {
        let joins = last.is_alphanumeric()
            && last.is_numeric() == c.is_numeric()
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if joins => word.push(c),
            _ => words.push(c.into()),
        }
        last = c;
    }
    words
}

/// `scored` is like `score`, and `latencies` like `latency`. The article `a` is not like a name.
pub fn alike(printed: &str, word: &str) -> bool {
    let stem = |text: &str| {
        let lower = text.to_lowercase();
        let bare = lower.strip_suffix("ing").or(lower.strip_suffix("ed"));
        bare.filter(|bare| bare.len() > 2).unwrap_or(&lower).chars().collect::<Vec<_>>()
    };
    let (a, b) = (stem(printed), stem(word));
    let shared = a.iter().zip(&b).take_while(|(x, y)| x == y).count();
    let (shorter, longer) = (a.len().min(b.len()), a.len().max(b.len()));
    match shorter {
        _ if printed == "a" => false,
        _ if a == b => true,
        _ if !word.starts_with(char::is_alphabetic) => false,
        0..=2 => false,
        3 | 4 => shared == shorter && longer <= shorter + 3,
        _ => shared + 1 >= shorter.min(7) && longer <= shared + 5,
    }
}
