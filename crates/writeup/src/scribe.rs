//! The builder that every reader writes its text with.

use std::ops::Range;

use retally_base::limits::TEXT_BYTES;
use unicode_normalization::char::{compose, decompose_compatible};

use crate::prose::{BlockKind, BoldMarkup, HOLE, Piece, Prose, SOFT_HYPHEN, Script, UNKNOWN};
use crate::table::{Table, TableBuilder, find_captions};
use crate::{link, numeral};

/// What a font of symbols prints for each character.
pub type Glyphs = fn(char) -> char;

/// Turns the characters that a reader finds into [`Prose`], and collects its tables.
#[derive(Default)]
pub struct Scribe {
    prose: Prose,
    tables: Vec<TableBuilder>,
    /// The index of the source that origins lie in.
    pub file: usize,
    /// Set while the source holds what readers never see.
    pub muted: bool,
    /// Set inside a table's row, which stays one block whatever its cells hold.
    pub in_row: bool,
    /// Set for plain text, in which the stars around `**a word**` are markup.
    pub stars_may_be_emphasis: bool,
    /// Set in a font that prints symbols under other characters' codes.
    pub glyphs: Option<Glyphs>,
    /// How many stars have opened emphasis in this block and are not yet closed.
    open_stars: usize,
    script: Script,
    script_is_new: bool,
    // These wait for the next character, which decides whether they are kept.
    next_block: Option<BlockKind>,
    gap: Option<(char, usize, Range<usize>)>,
    stars: Vec<Range<usize>>,
}

impl Scribe {
    /// Writes a character that `origin` prints.
    pub fn push(&mut self, c: char, origin: Range<usize>) {
        let c = self.glyphs.map_or(c, |glyphs| glyphs(c));
        match c {
            _ if self.muted || self.is_full() => {}
            _ if c.is_whitespace() => {
                self.keep_stars();
                self.gap.get_or_insert((' ', self.file, origin));
            }
            '*' | '∗' | '⋆' | '⁎' | '＊' => self.star(origin),
            '`' | SOFT_HYPHEN | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => {}
            // Marks of writing direction.
            '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}' => {}
            // Ligatures, mathematical italics and bold, and full-width digits and signs.
            'ﬀ'..='ﬆ'
            | '…'
            | '\u{1d400}'..='\u{1d7ff}'
            | 'ℎ'
            | '０'..='９'
            | '％'
            | '＋'
            | '．'
            | '﹤'..='﹦'
            | '＜'..='＞' => decompose_compatible(c, |c| self.visible(c, origin.clone())),
            _ if c.is_control() => self.visible(UNKNOWN, origin),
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
            self.keep_stars();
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
            self.keep_stars();
            (self.next_block, self.open_stars) = (Some(kind), 0);
        }
    }

    /// Starts the next of a notebook's cells.
    pub fn next_part(&mut self) {
        self.block(BlockKind::Paragraph);
        self.prose.parts.push(self.position());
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

    /// The length of the text so far. White space is written only when something follows it.
    pub fn position(&self) -> usize {
        self.prose.text.len()
    }

    /// All that was written since `start`.
    pub fn since(&self, start: usize) -> &str {
        self.prose.text[self.prose.text.ceil_char_boundary(start)..].trim()
    }

    /// Marks all that was written since `start` as holding no figures.
    pub fn set_aside(&mut self, start: usize) {
        self.prose.asides.push(start..self.position(), drop);
    }

    /// Ends a link. Its text holds figures like any other, unless it only points somewhere.
    /// An internal link leads to a place in the same document, as a citation's number does.
    pub fn end_link(&mut self, start: usize, is_internal: bool) {
        if link::only_points(self.since(start), is_internal) {
            self.set_aside(start);
        }
    }

    /// Marks all that was written since `start` as bold.
    pub fn bold(&mut self, start: usize, markup: Option<BoldMarkup>) {
        // With bold inside bold, no one piece of markup makes it so.
        self.prose.bold.push(start..self.position(), |is_nested| markup.filter(|_| !is_nested));
    }

    /// Makes an error of each figure written since `start`. `why` follows the figure in the
    /// message, as "is struck out" does.
    pub fn doubt(&mut self, start: usize, why: impl Into<String>) {
        self.prose.doubts.push(start..self.position(), |_| why.into());
    }

    /// Takes a table whose cells are written, and returns its number for [`Self::table_mut`].
    pub fn add_table(&mut self, table: TableBuilder) -> usize {
        self.tables.push(table);
        self.tables.len() - 1
    }

    /// A table that was added, for a caption or a label that comes after it.
    pub fn table_mut(&mut self, number: usize) -> &mut TableBuilder {
        &mut self.tables[number]
    }

    /// Past the limit nothing more is kept, and the write-up is refused.
    pub fn is_full(&self) -> bool {
        self.position() > TEXT_BYTES
    }

    /// The text, for when its tables do not matter.
    pub fn finish(self) -> Prose {
        self.finish_with_tables().0
    }

    /// The text, and its tables in order.
    pub fn finish_with_tables(mut self) -> (Prose, Vec<Table>) {
        self.keep_stars();
        let built = self.tables.into_iter().filter_map(|table| table.build(&self.prose.text));
        let mut tables: Vec<Table> = built.collect();
        tables.sort_by_key(|table| table.span.start);
        find_captions(&mut tables, &self.prose);
        (self.prose, tables)
    }

    fn last(&self) -> Option<char> {
        self.prose.text.chars().next_back()
    }

    /// Whether the next character will stand directly against the last.
    fn touches(&self) -> bool {
        self.gap.is_none() && self.next_block.is_none() && self.position() > 0
    }

    /// Stars are kept, since they may mark significance, unless they are a bullet or emphasis.
    fn star(&mut self, origin: Range<usize>) {
        let ends_figure = |c: char| numeral::lowered(c).is_ascii_digit() || ")]%*".contains(c);
        if !self.stars_may_be_emphasis {
            self.stars.push(origin);
            self.keep_stars();
        } else if self.touches() && self.open_stars > 0 {
            self.open_stars -= 1;
        } else {
            self.stars.push(origin);
            if self.touches() && self.last().is_some_and(ends_figure) {
                self.keep_stars();
            }
        }
    }

    /// Writes the waiting stars, which have turned out to open no emphasis.
    fn keep_stars(&mut self) {
        let stars = std::mem::take(&mut self.stars);
        if !stars.is_empty() && self.next_block.is_none() && self.position() > 0 {
            self.write_gap();
            stars.into_iter().for_each(|origin| self.write('*', self.file, origin));
        }
    }

    /// Typesetting may space a sign from its digits. After `=` or `<` it can only be a sign.
    fn follows_spaced_sign(&self) -> bool {
        let head = || self.prose.text.strip_suffix(['−', '-']);
        matches!(self.gap, Some((' ', ..)))
            && head().is_some_and(|head| numeral::follows_relation(head, head.len()))
    }

    fn write_gap(&mut self) {
        if let Some((space, file, origin)) = self.gap.take() {
            self.write(space, file, origin);
        }
    }

    fn visible(&mut self, mut c: char, origin: Range<usize>) {
        let is_digit = |c: char| c.is_ascii_digit() || c == HOLE;
        let (last, touches) = (self.last(), self.touches());
        self.open_stars += self.stars.drain(..).len();
        if self.next_block.is_some() || last.is_none() {
            self.gap = None;
            self.prose.text.extend(last.map(|_| '\n'));
            self.prose.starts.push((self.position(), self.next_block.take().unwrap_or_default()));
            self.prose.pieces.push(self.piece(self.file, origin.clone(), false));
        }
        if is_digit(c) && self.follows_spaced_sign() {
            self.gap = None;
        }
        self.write_gap();
        match (self.script, numeral::raised(c)) {
            (Script::Raised, Some(raised)) => c = raised,
            (Script::Raised, None) if self.script_is_new && (c.is_alphanumeric() || c == '.') => {
                self.write('^', self.file, origin.clone());
                self.script_is_new = false;
            }
            (Script::Raised, None) => {}
            _ => {
                // A subscript's digits must not join those on either side of it.
                let joins_digits = touches && is_digit(c) && last.is_some_and(is_digit);
                if std::mem::take(&mut self.script_is_new) && joins_digits {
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
