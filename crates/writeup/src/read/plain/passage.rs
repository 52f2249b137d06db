//! Pieces of source files, and running text that is joined together from them.

use std::ops::Range;
use std::sync::Arc;

use crate::prose::{BlockKind, BoldMarkup, Script};
use crate::read::files::Files;
use crate::read::latex;
use crate::scribe::Scribe;

/// A range of one of the write-up's files: mostly a line without its line end, or part of one.
#[derive(Clone, Debug)]
pub struct Passage {
    pub file: usize,
    pub source: Arc<str>,
    pub span: Range<usize>,
    /// Set if it may not be printed, to say why.
    pub doubt: Option<&'static str>,
}

impl Passage {
    pub fn over(file: usize, source: Arc<str>) -> Self {
        Self { file, span: 0..source.len(), source, doubt: None }
    }

    pub fn whole(files: &Files, file: usize) -> Self {
        Self::over(file, files.sources[file].text.clone())
    }

    pub fn text(&self) -> &str {
        &self.source[self.span.clone()]
    }

    /// Its text without the white space around it.
    pub fn words(&self) -> &str {
        self.text().trim()
    }

    pub fn is_blank(&self) -> bool {
        self.words().is_empty()
    }

    /// A range of its own text.
    pub fn part(&self, range: Range<usize>) -> Self {
        Self { span: self.span.start + range.start..self.span.start + range.end, ..self.clone() }
    }

    /// The passage of `inner`, which is a slice of its text.
    pub fn locate(&self, inner: &str) -> Self {
        let start = inner.as_ptr().addr() - self.text().as_ptr().addr();
        self.part(start..start + inner.len())
    }

    /// Its lines, without their line ends.
    pub fn lines(&self) -> Vec<Self> {
        let lines = super::lines(&self.source, self.span.clone());
        lines.map(|line| self.locate(self.source[line].trim_end_matches(['\n', '\r']))).collect()
    }

    /// Writes it as one line of a code block.
    pub fn write_code(&self, scribe: &mut Scribe) {
        let start = scribe.position();
        scribe.file = self.file;
        super::code(scribe, &self.source, self.span.clone());
        scribe.block(BlockKind::Paragraph);
        self.doubt.into_iter().for_each(|why| scribe.doubt(start, why));
    }
}

/// Passages as one text, in which markup can be looked for across the ends of lines.
#[derive(Default)]
pub struct Joined {
    pub text: String,
    /// Where each piece starts in the text, its origin, and whether it is that origin's own text.
    pieces: Vec<(usize, Passage, bool)>,
    /// The closing marks that the rest of the text is known to lack.
    unclosed: std::cell::RefCell<Vec<&'static str>>,
}

impl Joined {
    /// Joins lines, without their indentation.
    pub fn of(lines: &[Passage]) -> Self {
        let mut joined = Self::default();
        for line in lines {
            joined.start_line(line);
            joined.push(line.locate(line.words()));
        }
        joined
    }

    pub fn start_line(&mut self, line: &Passage) {
        if !self.text.is_empty() {
            self.push_standing_for("\n", line.part(0..0));
        }
    }

    pub fn push(&mut self, passage: Passage) {
        let start = self.text.len();
        self.text += passage.text();
        self.pieces.push((start, passage, true));
    }

    /// Adds the text that a passage stands for.
    pub fn push_standing_for(&mut self, text: &str, origin: Passage) {
        self.pieces.push((self.text.len(), origin, false));
        self.text += text;
    }

    /// Adds another text, which is in doubt if the place that uses it is.
    pub fn append(&mut self, other: &Joined, doubt: Option<&'static str>) {
        let start = self.text.len();
        self.pieces.extend(other.pieces.iter().map(|(at, origin, is_own)| {
            (start + at, Passage { doubt: origin.doubt.or(doubt), ..origin.clone() }, *is_own)
        }));
        self.text += &other.text;
    }

    /// Roughly the memory that it takes.
    pub fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.pieces[..])
    }

    /// The first `mark` in a range, after its start, that `closes` accepts by the characters on
    /// either side of it.
    pub fn closing(
        &self,
        mark: &'static str,
        range: Range<usize>,
        closes: fn(char, Option<char>) -> bool,
    ) -> Option<usize> {
        if self.unclosed.borrow().contains(&mark) {
            return None;
        }
        let text = &self.text[range.clone()];
        let found = text.match_indices(&mark[..1]).map(|(at, _)| at).find(|&at| {
            let after = text[at..].strip_prefix(mark).map(|after| after.chars().next());
            text[..at]
                .chars()
                .next_back()
                .zip(after)
                .is_some_and(|(before, after)| closes(before, after))
        });
        // Looking again for each opening mark would take quadratic time.
        if found.is_none() && (range.end == self.text.len() || text.len() > 1000) {
            self.unclosed.borrow_mut().push(mark);
        }
        found.map(|at| range.start + at)
    }

    pub fn write_all(&self, scribe: &mut Scribe) {
        self.write(scribe, 0..self.text.len());
    }

    /// Writes a range as plain text.
    pub fn write(&self, scribe: &mut Scribe, range: Range<usize>) {
        self.write_with(scribe, range, |scribe, part| {
            super::spaced(scribe, &part.source, part.span.clone())
        });
    }

    /// Writes a range as a LaTeX formula.
    pub fn write_formula(&self, scribe: &mut Scribe, range: Range<usize>) {
        self.write_with(scribe, range, |scribe, part| {
            latex::read_formula(scribe, &part.source, part.span.clone())
        });
    }

    pub fn write_scripted(&self, scribe: &mut Scribe, script: Script, range: Range<usize>) {
        let outer = scribe.set_script(script);
        self.write(scribe, range);
        scribe.set_script(outer);
    }

    /// Writes other text in a range's place.
    pub fn replace(&self, scribe: &mut Scribe, range: Range<usize>, text: &str) {
        if let Some((origin, _)) = self.parts(range).next() {
            scribe.file = origin.file;
            scribe.push_str(text, origin.span);
        }
    }

    /// The markup at two ranges, if both are typed in one file.
    pub fn bold_markup(&self, open: Range<usize>, close: Range<usize>) -> Option<BoldMarkup> {
        let ((open, _), (close, _)) = (self.parts(open).next()?, self.parts(close).next()?);
        let markup = BoldMarkup { file: open.file, open: open.span, close: close.span };
        (open.file == close.file).then_some(markup)
    }

    fn write_with(
        &self,
        scribe: &mut Scribe,
        range: Range<usize>,
        write: fn(&mut Scribe, &Passage),
    ) {
        for (part, replacement) in self.parts(range) {
            let start = scribe.position();
            scribe.file = part.file;
            match replacement {
                Some(text) => scribe.push_str(text, part.span.clone()),
                None => write(scribe, &part),
            }
            part.doubt.into_iter().for_each(|why| scribe.doubt(start, why));
        }
    }

    /// The origins of a range, each with the text that stands for it, unless that is its own.
    fn parts(&self, range: Range<usize>) -> impl Iterator<Item = (Passage, Option<&str>)> {
        let first = self.pieces.partition_point(|(at, ..)| *at <= range.start).saturating_sub(1);
        let (from, to) = (range.start, range.end);
        let reached =
            (first..self.pieces.len()).take_while(move |&index| self.pieces[index].0 < to);
        reached.filter_map(move |index| {
            let (start, origin, is_own) = &self.pieces[index];
            let end = self.pieces.get(index + 1).map_or(self.text.len(), |next| next.0);
            let shared = from.max(*start)..to.min(end);
            (!shared.is_empty()).then(|| match is_own {
                true => (origin.part(shared.start - start..shared.end - start), None),
                false => (origin.clone(), Some(&self.text[shared])),
            })
        })
    }
}
