//! The text that every format becomes, and the scribe that readers write it with.
//!
//! Within a block, white space is one space, or one tab where it is wide enough to part two
//! figures. Raised digits are Unicode superscripts, and other raised text follows a `^`.

use std::ops::Range;

use unicode_normalization::char::{compose, decompose_compatible};

use super::numeral;
use retally_base::limits::TEXT_BYTES;

/// Stands for a placeholder while a quote goes through a reader. Unicode never assigns it.
pub const HOLE: char = '\u{fdd0}';
/// A hyphen at the end of a PDF's line, which may or may not belong to the word.
pub const SOFT_HYPHEN: char = '\u{ad}';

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

#[derive(Debug, Default)]
pub struct Prose {
    pub text: String,
    pieces: Vec<Piece>,
    starts: Vec<(usize, BlockKind)>,
    /// Links, references and drawings, sorted and disjoint. Their digits are not figures.
    asides: Vec<Range<usize>>,
}

/// The text from `at` up to the next piece, and where it came from: bytes, or a PDF's page.
#[derive(Debug)]
struct Piece {
    at: usize,
    file: usize,
    origin: Range<usize>,
    /// Whether text and origin run byte for byte. If not, each character has all of the origin.
    parallel: bool,
}

impl Prose {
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

    pub fn is_aside(&self, at: usize) -> bool {
        let next = self.asides.partition_point(|aside| aside.end <= at);
        self.asides.get(next).is_some_and(|aside| aside.contains(&at))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

#[derive(Default)]
pub struct Scribe {
    prose: Prose,
    /// The index of the source that origins lie in.
    pub file: usize,
    /// Set while the source holds what readers never see.
    pub muted: bool,
    /// Set inside a table's row, which stays one block whatever its cells hold.
    pub in_row: bool,
    script: Script,
    script_is_new: bool,
    // These wait for the next visible character, which decides whether they are kept.
    next_block: Option<BlockKind>,
    gap: Option<(char, usize, Range<usize>)>,
    star: bool,
}

impl Scribe {
    pub fn push(&mut self, c: char, origin: Range<usize>) {
        match c {
            _ if self.muted || self.is_full() => {}
            _ if c.is_whitespace() => _ = self.gap.get_or_insert((' ', self.file, origin)),
            '*' | '∗' => self.star = true,
            '`' | SOFT_HYPHEN | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => {}
            'ﬀ'..='ﬆ' | '…' => decompose_compatible(c, |c| self.visible(c, origin.clone())),
            _ if c.is_control() => self.visible(char::REPLACEMENT_CHARACTER, origin),
            _ => self.visible(c, origin),
        }
    }

    /// Writes several characters that one piece of the source prints.
    pub fn push_str(&mut self, text: &str, origin: Range<usize>) {
        text.chars().for_each(|c| self.push(c, origin.clone()));
    }

    /// White space too wide to be a thousands separator.
    pub fn wide_gap(&mut self, origin: Range<usize>) {
        if !self.muted {
            self.gap = Some(('\t', self.file, origin));
        }
    }

    pub fn soft_hyphen(&mut self, origin: Range<usize>) {
        self.visible(SOFT_HYPHEN, origin);
    }

    /// Ends the current block, and names the kind of the next.
    pub fn block(&mut self, kind: BlockKind) {
        if self.in_row && kind != BlockKind::Row {
            self.wide_gap(0..0);
        } else if !self.muted {
            self.next_block = Some(kind);
        }
    }

    /// The `|` before a cell, or after a row's last.
    pub fn cell_border(&mut self, origin: Range<usize>) {
        if !self.muted {
            self.gap = None;
            self.push_str(" | ", origin);
        }
    }

    /// Returns the script that it replaces.
    pub fn set_script(&mut self, script: Script) -> Script {
        self.script_is_new |= script != self.script;
        std::mem::replace(&mut self.script, script)
    }

    pub fn position(&self) -> usize {
        self.prose.text.len()
    }

    /// Marks all that was written since `start` as holding no figures.
    pub fn set_aside(&mut self, mut start: usize) {
        while let Some(inner) = self.prose.asides.pop_if(|aside| aside.end > start) {
            start = start.min(inner.start);
        }
        self.prose.asides.push(start..self.prose.text.len());
    }

    /// Past the limit nothing more is kept, and the write-up is refused.
    pub fn is_full(&self) -> bool {
        self.position() > TEXT_BYTES
    }

    pub fn finish(self) -> Prose {
        self.prose
    }

    fn visible(&mut self, mut c: char, origin: Range<usize>) {
        let is_digit = |c: char| c.is_ascii_digit() || c == HOLE;
        let last = self.prose.text.chars().next_back();
        let between_digits = is_digit(c) && last.is_some_and(is_digit);
        let (star, gap) = (std::mem::take(&mut self.star), self.gap.take());
        let touches = gap.is_none() && self.next_block.is_none();
        if self.next_block.is_some() || last.is_none() {
            self.prose.text.extend(last.map(|_| '\n'));
            self.prose.starts.push((self.position(), self.next_block.take().unwrap_or_default()));
            self.prose.pieces.push(self.piece(self.file, origin.clone(), false));
        } else {
            // Dropping it would make one number of 2*3.
            if star && between_digits {
                self.write('*', self.file, origin.start..origin.start);
            }
            if let Some((space, file, origin)) = gap {
                self.write(space, file, origin);
            }
        }
        match (self.script, numeral::raised(c)) {
            (Script::Raised, Some(raised)) => c = raised,
            (Script::Raised, None) if self.script_is_new && (c.is_alphanumeric() || c == '.') => {
                self.write('^', self.file, origin.clone());
                self.script_is_new = false;
            }
            (Script::Raised, None) => {}
            _ => {
                // A subscript's digits must not join those on either side of it.
                let was_raised = last.is_some_and(numeral::is_raised);
                if std::mem::take(&mut self.script_is_new)
                    && between_digits
                    && touches
                    && !was_raised
                {
                    self.write('_', self.file, origin.clone());
                }
            }
        }
        if let Some(composed) =
            last.filter(|_| touches && !c.is_ascii()).and_then(|last| compose(last, c))
        {
            self.prose.text.pop();
            self.prose.pieces.push(self.piece(self.file, origin, false));
            self.prose.text.push(composed);
            return;
        }
        self.write(c, self.file, origin);
    }

    fn write(&mut self, c: char, file: usize, origin: Range<usize>) {
        let (at, parallel) = (self.position(), origin.len() == c.len_utf8());
        let continues = self.prose.pieces.last().is_some_and(|last| {
            let follows = last.origin.start + at - last.at == origin.start;
            last.file == file
                && if last.parallel { parallel && follows } else { last.origin == origin }
        });
        if !continues {
            self.prose.pieces.push(self.piece(file, origin, parallel));
        }
        self.prose.text.push(c);
    }

    fn piece(&self, file: usize, origin: Range<usize>, parallel: bool) -> Piece {
        Piece { at: self.position(), file, origin, parallel }
    }
}
