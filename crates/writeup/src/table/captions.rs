//! The words that name a table: its caption, and the heading and paragraph above it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Table;
use crate::letters::in_word;
use crate::prose::{BlockKind, Prose};

/// How a caption starts where no markup says that it is one. The group is its title, if any.
/// "Table 2 shows" is a sentence.
static CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    let word = "(?:(?:Supplementary|Supplemental|Appendix|Extended Data) )?\
                (?:Table|TABLE|Tab\\.|Tabelle|Tableau|Tabla|Tabela|Tabella|Tabel)";
    let number = "(?:[A-Z]?\\.?[0-9]+(?:[.-][0-9]+)*[a-z]?|[IVX]+)";
    let pattern = format!(r"^{word} ?{number}(?:\.?$|([.:](?:[^0-9]|$)| ?[|–—]| - |\t| [A-Z]))");
    Regex::new(&pattern).expect("the pattern is fixed")
});

type Block = (Range<usize>, BlockKind);

/// A block of the text, as far as it bears on the tables around it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Free,
    InTable,
    /// The caption of the table at this index.
    Caption(usize),
}

/// Gives each table its heading and paragraph, and a caption if its reader found none.
/// `tables` are in the order of the text.
pub fn find_captions(tables: &mut [Table], prose: &Prose) {
    if tables.is_empty() {
        return;
    }
    let (count, blocks) = (tables.len(), prose.blocks().collect::<Vec<_>>());
    let blocks_of =
        |span: &Range<usize>| prose.block_index(span.start)..prose.block_index(span.end - 1) + 1;
    let mut roles = vec![Role::Free; blocks.len()];
    for (index, table) in tables.iter().enumerate() {
        roles[blocks_of(&table.span)].fill(Role::InTable);
        for caption in table.caption.iter().chain(&table.outer_caption) {
            roles[blocks_of(caption)].fill(Role::Caption(index));
        }
    }
    let mut claim = |index: usize, find: fn(&Neighbours) -> Option<Range<usize>>| {
        let table = &mut tables[index];
        let neighbours = Neighbours {
            table: blocks_of(&table.span),
            blocks: &blocks,
            roles: &roles,
            text: &prose.text,
        };
        if let Some(own) = find(&neighbours).filter(|_| table.caption.is_none()) {
            let mut span = blocks[own.start].0.start..blocks[own.end - 1].0.end;
            span.start += if prose.text[span.clone()].starts_with(": ") { 2 } else { 0 };
            table.other_labels.extend(pandoc_label(&prose.text[span.clone()]));
            table.caption = Some(span);
            roles[own].fill(Role::Caption(index));
        }
    };
    (0..count).for_each(|index| claim(index, pandoc_caption));
    // From the end, so that a caption between two tables goes above the later one unless that
    // table has another below it.
    (0..count).rev().for_each(|index| claim(index, numbered_caption));
    find_text_above(tables, prose, &blocks, &roles);
}

fn find_text_above(tables: &mut [Table], prose: &Prose, blocks: &[Block], roles: &[Role]) {
    let (mut next, mut heading, mut paragraph) = (0, None, None);
    // A caption above one table also names those that follow it with none, such as its panels.
    let mut running_caption = None;
    for index in 0..tables.len() {
        let first = prose.block_index(tables[index].span.start).max(next);
        for ((span, kind), role) in blocks[next..first].iter().zip(&roles[next..first]) {
            match (role, kind) {
                (Role::Caption(owner), _) if *owner >= index => {
                    running_caption = tables[*owner].caption.clone();
                }
                (Role::Free, BlockKind::Heading) => {
                    (heading, paragraph, running_caption) = (Some(span.clone()), None, None);
                }
                (Role::Free, BlockKind::Paragraph | BlockKind::Item)
                    if prose.text[span.clone()].contains(in_word) =>
                {
                    (paragraph, running_caption) = (Some(span.clone()), None);
                }
                _ => {}
            }
        }
        next = first;
        let table = &mut tables[index];
        let inherited = running_caption.clone().filter(|_| table.caption.is_none());
        (table.heading, table.paragraph) = (heading.clone(), inherited.or(paragraph.clone()));
    }
}

/// `tbl-main`, of a caption that ends in `{#tbl-main}`.
fn pandoc_label(caption: &str) -> Option<String> {
    Some(caption.rsplit_once("{#")?.1.split([' ', '}']).next()?.into())
}

/// The blocks around a table. `table` holds the indices of its own.
struct Neighbours<'a> {
    table: Range<usize>,
    blocks: &'a [Block],
    roles: &'a [Role],
    text: &'a str,
}

impl Neighbours<'_> {
    /// The text of a block that could be a caption.
    fn free(&self, at: usize) -> Option<&str> {
        let (span, kind) = self.blocks.get(at).filter(|_| self.roles[at] == Role::Free)?;
        (!matches!(kind, BlockKind::Code | BlockKind::Row)).then(|| &self.text[span.clone()])
    }

    fn above(&self, count: usize) -> Option<Range<usize>> {
        self.table.start.checked_sub(count).map(|at| at..self.table.start)
    }

    fn below(&self) -> Range<usize> {
        self.table.end..self.table.end + 1
    }
}

/// A paragraph that starts with `Table:` or `:`. As in pandoc, the first table to reach it has it.
fn pandoc_caption(around: &Neighbours) -> Option<Range<usize>> {
    let is_caption =
        |words: &str| ["Table: ", "table: ", ": "].iter().any(|mark| words.starts_with(mark));
    around
        .above(1)
        .into_iter()
        .chain([around.below()])
        .find(|own| around.free(own.start).is_some_and(is_caption))
}

/// The blocks just above or below a table that start like `Table 2.`
fn numbered_caption(around: &Neighbours) -> Option<Range<usize>> {
    // Whether the block has a title after its number, if it starts a caption.
    let is_titled = |at: usize| {
        let words =
            around.free(at).filter(|words| words.contains("Tab") || words.contains("TAB"))?;
        Some(CAPTION.captures(words)?.get(1).is_some())
    };
    let above = around.above(1).filter(|own| is_titled(own.start).is_some()).or_else(|| {
        // APA style puts the number and the title on lines of their own.
        around
            .above(2)
            .filter(|own| is_titled(own.start) == Some(false) && around.free(own.end - 1).is_some())
    });
    let below = Some(around.below()).filter(|own| is_titled(own.start).is_some());
    let follows_table =
        |own: &Range<usize>| own.start > 0 && around.roles[own.start - 1] == Role::InTable;
    match above {
        Some(own) if follows_table(&own) => below.or(Some(own)),
        above => above.or(below),
    }
}
