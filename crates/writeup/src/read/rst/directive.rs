//! The blocks that start with `..`: directives, substitutions, footnotes, targets and comments.

use retally_base::error::{Error, Result};

use super::inline::Substitution;
use super::{Block, Parser, field, indent};
use crate::prose::BlockKind;
use crate::read::plain::{self, Borders, Passage, SourceCell};

/// Directives that print nothing of their own, or only what is not in the write-up's files.
const SILENT: [&str; 19] = [
    "image",
    "toctree",
    "contents",
    "index",
    "meta",
    "role",
    "default-role",
    "highlight",
    "sectnum",
    "tabularcolumns",
    "currentmodule",
    "module",
    "bibliography",
    "graphviz",
    "mermaid",
    "title",
    "autosummary",
    "testsetup",
    "youtube",
];
/// Directives whose argument is a file, a class, a condition or a version, and whose body is text.
const CONTAINERS: [&str; 14] = [
    "figure",
    "only",
    "ifconfig",
    "container",
    "class",
    "rst-class",
    "cssclass",
    "raw",
    "grid",
    "automodule",
    "autoclass",
    "autofunction",
    "hlist",
    "flat-table",
];
const CODE: [&str; 8] =
    ["code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython", "plot"];

struct Directive<'a> {
    name: &'a str,
    /// What follows the `::`, up to the options or a blank line.
    argument: Vec<Passage>,
    options: Vec<(&'a str, Vec<Passage>)>,
    body: &'a [Passage],
}

impl<'a> Directive<'a> {
    /// `head` is the part of the first line that starts with the directive's name.
    fn parse(head: &'a str, lines: &'a [Passage]) -> Option<Self> {
        let (name, argument) = head.split_once("::")?;
        if name.trim().contains(' ') || argument.starts_with(|c: char| !c.is_whitespace()) {
            return None;
        }
        let (mut argument, mut options) = (vec![lines[0].locate(argument.trim())], Vec::new());
        let count = lines.iter().take_while(|line| !line.is_blank()).count();
        for line in &lines[1..count] {
            match field(line.words()) {
                Some((key, value)) => options.push((key, vec![line.locate(value)])),
                None => {
                    options.last_mut().map_or(&mut argument, |last| &mut last.1).push(line.clone())
                }
            }
        }
        Some(Self { name: name.trim(), argument, options, body: &lines[count..] })
    }

    fn option(&self, key: &str) -> Option<&[Passage]> {
        self.options.iter().find(|(own, _)| *own == key).map(|(_, lines)| &lines[..])
    }

    fn value(&self, key: &str) -> Option<&str> {
        Some(self.option(key)?[0].words())
    }

    fn everything(&self) -> Vec<Passage> {
        [&self.argument, self.body].concat()
    }
}

impl Parser<'_, '_> {
    pub(super) fn explicit(&mut self, lines: &[Passage]) -> Result<()> {
        let head = lines[0].words()[2..].trim_start();
        let enclosed = |open: char, close: char| head.strip_prefix(open)?.split_once(close);
        if let Some((label, _)) = enclosed('_', ':') {
            self.label = Some(label.trim_matches('`').to_string());
        } else if let Some((_, note)) = enclosed('[', ']') {
            self.parse(&[&[lines[0].locate(note)], &lines[1..]].concat())?;
        } else if let Some((name, rest)) = enclosed('|', '|') {
            let directive = Directive::parse(rest, lines);
            self.inline.define(name, directive.map_or(Substitution::Unknown, substitution));
        } else if let Some(directive) = Directive::parse(head, lines) {
            self.directive(&directive)?;
        }
        Ok(())
    }

    fn directive(&mut self, directive: &Directive) -> Result<()> {
        let Directive { name, argument, body, .. } = directive;
        if let Some(caption) = directive.option("caption") {
            self.blocks.push(Block::Text(BlockKind::Paragraph, caption.to_vec()));
        }
        match name.to_lowercase().as_str() {
            "include" | "literalinclude" => self.include(directive)?,
            "table" | "list-table" | "csv-table" => self.titled_table(directive)?,
            "math" => self.push(Block::Formula(directive.everything())),
            "rubric" => self.push(Block::Text(BlockKind::Heading, argument.clone())),
            name if SILENT.contains(&name) => {}
            name if CODE.contains(&name) => self.push(Block::Code(body.to_vec())),
            name if CONTAINERS.contains(&name) => {
                let lines = self.named_file(directive)?;
                self.parse(lines.as_deref().unwrap_or(body))?;
            }
            name if name.starts_with("version") || name == "deprecated" => {
                let first = argument[0].words();
                let after_version = argument[0].locate(first.trim_start_matches(|c| c != ' '));
                self.parse(&[&[after_version], &argument[1..], body].concat())?;
            }
            _ => self.parse(&directive.everything())?,
        }
        Ok(())
    }

    fn include(&mut self, directive: &Directive) -> Result<()> {
        let name = &directive.argument[0];
        // The sets of characters that come with docutils are read as HTML's entities.
        if name.words().starts_with('<') {
            return Ok(());
        }
        let is_code = directive.name == "literalinclude"
            || ["literal", "code"].iter().any(|key| directive.option(key).is_some());
        // Only part of such a file is printed, and which part is not worked out here.
        if ["pyobject", "lines", "diff"].iter().any(|key| directive.option(key).is_some()) {
            return Ok(());
        }
        let whole = self.enter(name)?;
        let Some(lines) = clipped(&whole, directive) else {
            let place = self.files.place(name.file, name.span.start);
            let message =
                format!("{place} includes a part of {} whose mark is not in it", name.words());
            return Err(
                Error::does_not_hold(message).hint("correct `:start-after:` or `:end-before:`")
            );
        };
        if is_code {
            self.push(Block::Code(lines));
        } else {
            self.parse(&lines)?;
        }
        self.files.leave();
        Ok(())
    }

    /// Starts on a file. docutils looks beside the file that names it, and Sphinx beside the main
    /// one, or for a name like `/tables/a.csv`, in one of the folders above.
    fn enter(&mut self, name: &Passage) -> Result<Passage> {
        let (path, main) = (name.words(), self.files.sources[0].path.clone());
        let above = main.rmatch_indices('/').map(|(slash, _)| &main[..=slash]).chain([""]);
        let candidates = match path.strip_prefix('/') {
            Some(inside) => above.map(|folder| format!("{folder}{inside}")).collect(),
            None => vec![self.files.beside(name.file, path), self.files.beside(0, path)],
        };
        let place = self.files.place(name.file, name.span.start);
        let file = self.files.require_among(candidates, &place, path)?;
        Ok(Passage::whole(self.files, file))
    }

    /// The lines of the file that a `:file:` option names.
    fn named_file(&mut self, directive: &Directive) -> Result<Option<Vec<Passage>>> {
        let Some(name) = directive.option("file") else { return Ok(None) };
        let lines = self.enter(&name[0])?.lines();
        self.files.leave();
        Ok(Some(lines))
    }

    fn titled_table(&mut self, directive: &Directive) -> Result<()> {
        let first = self.blocks.len();
        self.label = directive.value("name").map(String::from).or(self.label.take());
        match directive.name {
            "table" => self.parse(directive.body)?,
            "list-table" => self.table(list_rows(directive.body), directive.body, Borders::Bars),
            _ => {
                let character = |key: &str, default: char| match directive.value(key) {
                    Some("tab") => '\t',
                    Some("space") => ' ',
                    given => given.and_then(|given| given.chars().next()).unwrap_or(default),
                };
                let (delimiter, quote) = (character("delim", ','), character("quote", '"'));
                let header = directive.option("header").unwrap_or_default();
                // Before docutils 0.21, a header had commas whatever the delimiter.
                let has_delimiter = header.iter().any(|line| line.text().contains(delimiter));
                let mut rows =
                    plain::records(header, if has_delimiter { delimiter } else { ',' }, quote);
                let lines = self.named_file(directive)?.unwrap_or_else(|| dedented(directive.body));
                rows.extend(plain::records(&lines, delimiter, quote));
                self.table(Some(rows), &[], Borders::Bars);
            }
        }
        match self.blocks.get_mut(first) {
            Some(Block::Table(table)) => table.caption = directive.argument.clone(),
            _ => self.push(Block::Text(BlockKind::Paragraph, directive.argument.clone())),
        }
        Ok(())
    }
}

fn substitution(directive: Directive) -> Substitution {
    match directive.name {
        "replace" => Substitution::Text(plain::Joined::of(&directive.everything())),
        "unicode" => {
            let codes = directive.argument[0].words().split(" .. ").next().unwrap_or_default();
            let text = codes.split_whitespace().map(character).collect();
            Substitution::Characters(text, directive.option("trim").is_some())
        }
        "image" | "date" => Substitution::Characters(" ".into(), false),
        _ => Substitution::Unknown,
    }
}

/// The character with a code such as `U+2212`, `0xB1` or `177`. Anything else stands for itself.
fn character(code: &str) -> String {
    let marks = ["U+", "u+", "0x", r"\x", r"\u", "&#x", "x", "u", "U"];
    let number = match marks.iter().find_map(|mark| code.strip_prefix(mark)) {
        Some(digits) => u32::from_str_radix(digits.trim_end_matches(';'), 16),
        None => code.parse(),
    };
    number.ok().and_then(char::from_u32).map_or(code.into(), String::from)
}

/// The lines of an included file that its options keep. `None` if a mark that they name is absent.
fn clipped(whole: &Passage, directive: &Directive) -> Option<Vec<Passage>> {
    let lines = whole.lines();
    // As in a slice of Python's, a negative line counts from the end.
    let offset = |key: &str| {
        let line: isize = directive.value(key)?.parse().ok()?;
        let line = if line < 0 { lines.len().saturating_add_signed(line) } else { line as usize };
        Some(lines.get(line).map_or(whole.span.end, |line| line.span.start))
    };
    let start = offset("start-line").unwrap_or(0);
    let mut text = &whole.text()[start..offset("end-line").unwrap_or(whole.span.end).max(start)];
    for key in ["start-after", "start-at", "end-before", "end-at"] {
        let Some(mark) = directive.value(key) else { continue };
        let at = text.find(mark)?;
        text = match key {
            "start-after" => &text[at + mark.len()..],
            "start-at" => &text[at..],
            "end-before" => &text[..at],
            _ => &text[..text[at..].find('\n').map_or(text.len(), |end| at + end)],
        };
    }
    Some(whole.locate(text).lines())
}

fn dedented(lines: &[Passage]) -> Vec<Passage> {
    lines.iter().map(|line| line.locate(line.text().trim_start_matches(' '))).collect()
}

/// The rows of a list of lists. `None` if it is not one.
fn list_rows(lines: &[Passage]) -> Option<Vec<Vec<SourceCell>>> {
    let after_bullet = |line: &Passage| {
        let rest = line.words().strip_prefix(['*', '-', '+'])?;
        (!rest.starts_with(|c: char| !c.is_whitespace())).then(|| line.locate(rest.trim_start()))
    };
    let mut rows = Vec::<Vec<SourceCell>>::new();
    let (margin, mut cell_margin) = (indent(lines.iter().find(|line| !line.is_blank())?), None);
    for line in lines.iter().filter(|line| !line.is_blank()) {
        let (mut rest, mut column) = (line.clone(), indent(line));
        if column <= margin && super::is_explicit(line.words()) {
            continue;
        } else if column <= margin {
            rest = after_bullet(line)?;
            column += rest.span.start - line.locate(line.words()).span.start;
            cell_margin = None;
            rows.push(Vec::new());
        }
        let row = rows.last_mut()?;
        if !rest.is_blank() && column <= *cell_margin.get_or_insert(column) {
            row.push(SourceCell::of(vec![after_bullet(&rest)?]));
        } else if !rest.is_blank() {
            row.last_mut()?.lines.push(rest);
        }
    }
    Some(rows)
}
