//! Whole lines in syntax that CommonMark lacks: includes, pandoc's tables and its `:::` fences.
//!
//! They are found first, and the parser is given blank lines in their place.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use super::aligned::AlignedTable;
use super::include::Base;
use super::{OPTIONS, Reader};
use crate::prose::BlockKind;
use crate::read::plain::Passage;

/// The includes of Quarto, Jekyll, mdBook, MkDocs, MDX and LaTeX, and where each one's name starts.
const INCLUDES: [(&str, Base); 6] = [
    (r#"\{\{< *include +["']?([^"'<>]+?)["']? *>\}\}"#, Base::Main),
    (r"\{%-? *include_relative +([^ %]+) *-?%\}", Base::Own),
    (r"\{\{ *#include +([^ :}]+) *\}\}", Base::Own),
    (r#"-+8<-+ +["']([^"':]+)["']"#, Base::Top),
    (r#"import [A-Za-z0-9_]+ from ["'](?:@site)?([./][^"']+\.mdx?)["'];?"#, Base::Own),
    (r"\\(?:input|include)\{([^{}\\]+)\}", Base::Main),
];
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = INCLUDES.map(|(form, _)| form).join("|");
    Regex::new(&format!("^(?:{forms})$")).expect("the pattern is fixed")
});

pub enum Directive {
    /// The name of a file to be read here.
    Include(String, Base),
    Table(AlignedTable),
    /// The start or the end of a division, such as `::: {.column width="50%"}`.
    Fence,
}

/// The directives of a source, in order, but for those in code blocks and comments.
pub fn find(whole: &Passage) -> Vec<(Range<usize>, Directive)> {
    let lines = whole.lines();
    let (mut found, mut index) = (Vec::new(), 0);
    while let Some(line) = lines.get(index) {
        let starts_block = !line.is_blank() && (index == 0 || lines[index - 1].is_blank());
        let table = || AlignedTable::starting(starts_block.then_some(&lines[index..])?);
        let is_code = line.text().starts_with("    ");
        let next = match include(line.words()).filter(|_| !is_code) {
            Some(directive) => Some((directive, 1)),
            None if is_fence(line.words()) => Some((Directive::Fence, 1)),
            None => table().map(|(table, count)| (Directive::Table(table), count)),
        };
        index += next.as_ref().map_or(1, |(_, count)| *count);
        found.extend(
            next.map(|(directive, _)| (line.span.start..lines[index - 1].span.end, directive)),
        );
    }
    if !found.is_empty() {
        let literal = literal_blocks(whole.text());
        found.retain(|(span, _)| {
            let next = literal.partition_point(|block| block.end <= span.start);
            literal.get(next).is_none_or(|block| block.start >= span.end)
        });
    }
    found
}

fn include(line: &str) -> Option<Directive> {
    if !line.starts_with(['{', '\\']) && !line.starts_with("import ") && !line.contains("8<") {
        return None;
    }
    let names = INCLUDE.captures(line)?;
    let (name, (_, base)) = names.iter().skip(1).zip(INCLUDES).find(|(name, _)| name.is_some())?;
    let name = name?.as_str();
    let extension = if line.starts_with('\\') && !name.ends_with(".tex") { ".tex" } else { "" };
    Some(Directive::Include(format!("{name}{extension}"), base))
}

/// A fence with a title, such as `:::note 3 runs failed`, is text.
fn is_fence(line: &str) -> bool {
    let rest = line.trim_matches([':', ' ']);
    line.starts_with(":::")
        && (rest.is_empty() || (rest.starts_with('{') && !rest.contains("title=")))
}

/// Fenced code, comments and `<pre>`, in order.
fn literal_blocks(source: &str) -> Vec<Range<usize>> {
    let is_literal = |(event, span): &(Event, Range<usize>)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => true,
        Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => ["<!--", "<pre", "<script"]
            .iter()
            .any(|tag| source[span.clone()].trim_start().starts_with(tag)),
        _ => false,
    };
    Parser::new_ext(source, OPTIONS)
        .into_offset_iter()
        .filter(is_literal)
        .map(|(_, span)| span)
        .collect()
}

/// The source with blank lines of the same length in place of the directives.
pub fn blanked<'s>(
    source: &'s str,
    directives: &VecDeque<(Range<usize>, Directive)>,
) -> Cow<'s, str> {
    let mut text = Cow::Borrowed(source);
    for (span, _) in directives {
        text.to_mut().replace_range(span.clone(), &"\n".repeat(span.len()));
    }
    text
}

impl Reader<'_, '_> {
    /// Carries out the directives that start before `end`. `reach` deals with the source up to each.
    pub(super) fn obey_directives(&mut self, end: usize, reach: fn(&mut Self, usize)) {
        while let Some((span, directive)) =
            self.directives.pop_front_if(|(span, _)| span.start < end)
        {
            reach(self, span.start);
            self.scribe.block(BlockKind::Paragraph);
            match directive {
                Directive::Include(name, base) => self.include(&name, base, span.start),
                Directive::Table(table) => self.aligned_table(table),
                Directive::Fence => {}
            }
            self.skip_to(span.end);
        }
    }
}
