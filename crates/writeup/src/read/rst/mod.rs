//! reStructuredText, with the directives and roles that Sphinx adds.
//!
//! A substitution may be defined after its use, so the document is first split into blocks, with
//! its included files, and then written.

mod directive;
mod inline;

use retally_base::error::{Error, Result};
use retally_base::limits::NESTING;

use super::files::Files;
use super::plain::{self, Borders, Joined, Passage, SourceCell};
use super::{Draft, written};
use crate::prose::BlockKind;
use crate::scribe::Scribe;
use crate::table::TableBuilder;
use inline::Inline;

enum Block {
    Text(BlockKind, Vec<Passage>),
    Code(Vec<Passage>),
    Formula(Vec<Passage>),
    Table(Box<TableBlock>),
}

struct TableBlock {
    /// `None` if the cells cannot be told apart. Its lines are then written as they are.
    rows: Option<Vec<Vec<SourceCell>>>,
    lines: Vec<Passage>,
    borders: Borders,
    caption: Vec<Passage>,
    label: Option<String>,
}

/// Reads a document whose main file is the first of `draft.files`.
pub fn read(draft: &mut Draft) -> Result<()> {
    let lines = Passage::whole(&draft.files, 0).lines();
    let mut parser = Parser {
        files: &mut draft.files,
        blocks: Vec::new(),
        inline: Inline::default(),
        label: None,
        depth: 0,
    };
    parser.parse(&lines)?;
    for block in &parser.blocks {
        block.write(&mut draft.scribe, &parser.inline);
    }
    if parser.inline.is_spent() {
        let message = format!("{} is past the limit on expanding substitutions", draft.path);
        return Err(Error::could_not_run(message).hint("look for one that is defined by itself"));
    }
    Ok(())
}

/// What a quote prints if it was copied from running text, a `list-table` or a `csv-table`.
pub fn quote_readings(quote: &str) -> Vec<String> {
    let spaced = format!(" {}", quote.replace('\n', " "));
    let sources =
        [quote.into(), spaced.replace(" - ", " | "), quote.replace('"', "").replace(',', "|")];
    let reading = |source: String| {
        let text = Joined::of(&Passage::over(0, source.into()).lines());
        written(|scribe| Inline::default().write(scribe, &text))
    };
    sources.into_iter().map(reading).collect()
}

impl Block {
    fn write(&self, scribe: &mut Scribe, inline: &Inline) {
        match self {
            Block::Text(kind, lines) => {
                scribe.block(*kind);
                inline.write(scribe, &Joined::of(lines));
            }
            Block::Code(lines) => lines.iter().for_each(|line| line.write_code(scribe)),
            Block::Formula(lines) => {
                let formula = Joined::of(lines);
                scribe.block(BlockKind::Paragraph);
                formula.write_formula(scribe, 0..formula.text.len());
            }
            Block::Table(block) => block.write(scribe, inline),
        }
    }
}

impl TableBlock {
    fn write(&self, scribe: &mut Scribe, inline: &Inline) {
        let write = |scribe: &mut Scribe, lines: &[Passage]| {
            let text = Joined::of(lines);
            // An empty comment is how a simple table's first cell is left blank.
            if text.text.trim_end() != ".." {
                inline.write(scribe, &text);
            }
        };
        let start = scribe.position();
        scribe.block(BlockKind::Paragraph);
        write(scribe, &self.caption);
        let end = scribe.position();
        let mut table = match &self.rows {
            Some(rows) => plain::write_table(scribe, rows, self.borders, write),
            None => {
                for line in self.lines.chunks(1) {
                    scribe.block(BlockKind::Row);
                    write(scribe, line);
                }
                let mut table = TableBuilder::default();
                table.unrecovered = Some("its text does not line up with its rules".into());
                table.span = Some(end..scribe.position());
                table
            }
        };
        (table.caption, table.label) = (Some(start..end), self.label.clone());
        scribe.add_table(table);
    }
}

struct Parser<'a, 'f> {
    files: &'a mut Files<'f>,
    blocks: Vec<Block>,
    inline: Inline,
    /// The target, such as `.. _results:`, that names the next block.
    label: Option<String>,
    depth: usize,
}

impl Parser<'_, '_> {
    fn parse(&mut self, mut lines: &[Passage]) -> Result<()> {
        if let Some(first) = lines.first().filter(|_| self.depth >= NESTING) {
            let place = self.files.place(first.file, first.span.start);
            return Err(Error::could_not_run(format!(
                "{place} nests past the limit of {NESTING} levels"
            )));
        }
        self.depth += 1;
        while !lines.is_empty() {
            lines = &lines[self.block(lines)?..];
        }
        self.depth -= 1;
        Ok(())
    }

    /// Takes the block that starts at the first line, and returns how many lines it has.
    fn block(&mut self, lines: &[Passage]) -> Result<usize> {
        let words = lines[0].words();
        let underline = lines.get(1).map(Passage::words).filter(|next| is_adornment(next));
        Ok(if words.is_empty() {
            1
        } else if is_explicit(words) {
            let is_empty_comment = words == ".." && lines.get(1).is_none_or(Passage::is_blank);
            let count =
                if is_empty_comment { 1 } else { 1 + indented(&lines[1..], indent(&lines[0])) };
            self.explicit(&lines[..count])?;
            count
        } else if words.starts_with("+-") && words.ends_with("-+") {
            let count =
                lines.iter().take_while(|line| line.words().starts_with(['+', '|'])).count();
            self.table(plain::grid_table(&lines[..count]), &lines[..count], Borders::Bars);
            count
        } else if let Some(count) = simple_table_length(lines) {
            self.table(plain::simple_table(&lines[..count]), &lines[..count], Borders::Gaps);
            count
        } else if is_adornment(words) && words.len() >= 4 {
            1
        } else if underline.is_some_and(|rule| rule.len() >= words.chars().count().min(4)) {
            self.push(Block::Text(BlockKind::Heading, lines[..1].to_vec()));
            2
        } else {
            self.paragraph(lines)
        })
    }

    /// Takes a paragraph or an item, and the literal block that its `::` announces.
    fn paragraph(&mut self, lines: &[Passage]) -> usize {
        let is_line = |words: &str| words == "|" || words.starts_with("| ");
        let (words, margin) = (lines[0].words(), indent(&lines[0]));
        let continues = |line: &&Passage| {
            let next = line.words();
            !(next.is_empty()
                || plain::starts_item(next)
                || is_line(next)
                || is_explicit(next)
                || is_field(next))
        };
        let count = 1 + lines[1..].iter().take_while(continues).count();
        let mut own = lines[..count].to_vec();
        if words.starts_with(">>>") {
            self.push(Block::Code(own));
            return count;
        }
        let kind = match plain::starts_item(words) {
            true => BlockKind::Item,
            false if is_line(words) => BlockKind::Row,
            false => BlockKind::Paragraph,
        };
        let last = &lines[count - 1];
        let Some(before) = last.words().strip_suffix("::") else {
            self.push(Block::Text(kind, own));
            return count;
        };
        let colons = usize::from(before.ends_with(|c: char| !c.is_whitespace()));
        own[count - 1] = last.locate(&last.words()[..before.len() + colons]);
        let margin = indent(last).max(margin + if kind == BlockKind::Item { 2 } else { 0 });
        let code = &lines[count..][..indented(&lines[count..], margin)];
        self.push(Block::Text(kind, own));
        self.push(Block::Code(code.to_vec()));
        count + code.len()
    }

    fn table(&mut self, rows: Option<Vec<Vec<SourceCell>>>, lines: &[Passage], borders: Borders) {
        let (lines, label) =
            (if rows.is_some() { Vec::new() } else { lines.to_vec() }, self.label.take());
        self.push(Block::Table(Box::new(TableBlock {
            rows,
            lines,
            borders,
            caption: Vec::new(),
            label,
        })));
    }

    fn push(&mut self, block: Block) {
        self.label = None;
        self.blocks.push(block);
    }
}

fn is_explicit(words: &str) -> bool {
    words == ".." || words.starts_with(".. ") || words.starts_with("..\t")
}

/// Whether a line starts like `:name: value`, and not like the role in ``:math:`x` ``.
fn is_field(words: &str) -> bool {
    field(words).is_some()
}

fn field(words: &str) -> Option<(&str, &str)> {
    let (name, value) = words.strip_prefix(':')?.split_once(':')?;
    (!name.is_empty() && !value.starts_with(|c: char| !c.is_whitespace()))
        .then(|| (name, value.trim()))
}

/// Whether a line is one punctuation mark, repeated, as under a title.
fn is_adornment(words: &str) -> bool {
    let bytes = words.as_bytes();
    bytes
        .first()
        .is_some_and(|first| first.is_ascii_punctuation() && bytes.iter().all(|byte| byte == first))
}

/// The lines of the simple table that starts at the first, which ends at its third rule or at a
/// rule before a blank line.
fn simple_table_length(lines: &[Passage]) -> Option<usize> {
    let is_rule = |line: &Passage| {
        line.words().starts_with('=') && line.words().chars().all(|c| "= ".contains(c))
    };
    if !is_rule(&lines[0]) || !lines[0].words().contains(' ') {
        return None;
    }
    let mut rules = (1..lines.len()).filter(|&at| is_rule(&lines[at]));
    let second = rules.next()?;
    let ends = lines.get(second + 1).is_none_or(Passage::is_blank);
    Some(1 + if ends { second } else { rules.next().unwrap_or(second) })
}

fn indent(line: &Passage) -> usize {
    let blanks = line.text().chars().take_while(|&c| c == ' ' || c == '\t');
    blanks.fold(0, |column, c| if c == '\t' { column / 8 * 8 + 8 } else { column + 1 })
}

/// How many lines at the start are blank or indented past `margin`.
fn indented(lines: &[Passage], margin: usize) -> usize {
    lines.iter().take_while(|line| line.is_blank() || indent(line) > margin).count()
}

#[cfg(test)]
mod tests;
