//! The text that every format becomes, with where each character came from.
//!
//! Within a block, white space is one space, or one tab where it is wide enough to part two
//! figures. Raised digits are Unicode superscripts, and other raised text follows a `^`.

use std::ops::Range;

/// Stands for a placeholder while a quote goes through a reader. Unicode never assigns it.
pub const HOLE: char = '\u{fdd0}';
/// A hyphen at the end of a PDF's line, which may or may not belong to the word.
pub const SOFT_HYPHEN: char = '\u{ad}';
/// Stands for something printed that a reader cannot name. A figure that it touches is an error.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// Why a figure with a line through it is in doubt.
pub const STRUCK_OUT: &str = "is struck out; pass over it with `{_}`";

/// What a line of the text is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockKind {
    #[default]
    Paragraph,
    Heading,
    Item,
    /// A table's row: `| cell | cell |`, or `cell & cell \\` in LaTeX.
    Row,
    /// One line of a code block.
    Code,
}

/// Whether text stands on the line, above it or below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

/// The bytes of a source file that make some text bold. Without them it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoldMarkup {
    /// The file's index among the write-up's sources.
    pub file: usize,
    pub open: Range<usize>,
    /// Empty for a switch such as `\bfseries`.
    pub close: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Prose {
    pub text: String,
    pub pieces: Vec<Piece>,
    /// Where each block starts.
    pub starts: Vec<(usize, BlockKind)>,
    /// Where each of a notebook's cells starts.
    pub parts: Vec<usize>,
    /// Addresses, references and drawings. Their digits are not figures.
    pub asides: Stretches<()>,
    pub bold: Stretches<Option<BoldMarkup>>,
    /// Text whose figures cannot be trusted, and why.
    pub doubts: Stretches<String>,
}

/// The text from `at` up to the next piece, and where it came from: bytes, or a PDF's page.
#[derive(Debug)]
pub struct Piece {
    pub at: usize,
    pub file: usize,
    pub origin: Range<usize>,
    /// Whether text and origin run byte for byte. If not, each character has all of the origin.
    pub parallel: bool,
}

impl Prose {
    /// One paragraph that came from nowhere.
    pub fn of_text(text: String) -> Self {
        Self { text, starts: vec![(0, BlockKind::Paragraph)], ..Self::default() }
    }

    /// The file and the bytes behind the character at `at`.
    pub fn origin(&self, at: usize) -> (usize, Range<usize>) {
        let piece = &self.pieces[self.pieces.partition_point(|piece| piece.at <= at) - 1];
        if !piece.parallel {
            return (piece.file, piece.origin.clone());
        }
        let start = piece.origin.start + at - piece.at;
        (piece.file, start..start + self.text.ceil_char_boundary(at + 1) - at)
    }

    pub fn blocks(&self) -> impl Iterator<Item = (Range<usize>, BlockKind)> {
        (0..self.starts.len()).map(|index| self.block(index))
    }

    pub fn block_index(&self, at: usize) -> usize {
        self.starts.partition_point(|(start, _)| *start <= at) - 1
    }

    pub fn block_at(&self, at: usize) -> (Range<usize>, BlockKind) {
        self.block(self.block_index(at))
    }

    fn block(&self, index: usize) -> (Range<usize>, BlockKind) {
        let (start, kind) = self.starts[index];
        (start..self.starts.get(index + 1).map_or(self.text.len(), |(next, _)| next - 1), kind)
    }
}

/// Ranges of the text that are sorted and disjoint, each with a value.
#[derive(Debug, Default)]
pub struct Stretches<T>(Vec<(Range<usize>, T)>);

impl<T> Stretches<T> {
    /// Adds a range that ends after all the others. It takes in those that it overlaps, and
    /// `value` is told whether there were any.
    pub fn push(&mut self, mut span: Range<usize>, value: impl FnOnce(bool) -> T) {
        if span.is_empty() {
            return;
        }
        let count = self.0.len();
        while let Some((inner, _)) = self.0.pop_if(|(inner, _)| inner.end > span.start) {
            span.start = span.start.min(inner.start);
        }
        self.0.push((span, value(self.0.len() < count)));
    }

    /// The value of the first range that shares a byte with `span`.
    pub fn touching(&self, span: &Range<usize>) -> Option<&T> {
        let next = self.0.partition_point(|(own, _)| own.end <= span.start);
        self.0.get(next).filter(|(own, _)| own.start < span.end).map(|(_, value)| value)
    }
}
