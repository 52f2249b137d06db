//! Follows `include::` and the conditionals, and leaves out comments.

use std::cmp::Ordering;

use retally_base::error::Result;

use super::attributes::{AttributeList, Attributes};
use super::{is_repeated, is_verbatim_fence};
use crate::read::files::Files;
use crate::read::plain::Passage;

const UNDECIDED: &str = "is under a condition that depends on how the document is built";
/// How the attributes start that the converter or the host sets.
const BUILD_ATTRIBUTES: [&str; 7] =
    ["env", "backend", "basebackend", "doctype", "filetype", "asciidoctor", "site-gen"];

/// The lines of the document, with those of its included files in their places.
pub fn lines(files: &mut Files) -> Result<Vec<Passage>> {
    let lines = Passage::whole(files, 0).lines();
    let mut reader = Preprocessor {
        files,
        kept: Vec::new(),
        attributes: Attributes::default(),
        conditions: Vec::new(),
        fence: None,
    };
    reader.read(&lines)?;
    Ok(reader.kept)
}

struct Preprocessor<'a, 'f> {
    files: &'a mut Files<'f>,
    kept: Vec<Passage>,
    attributes: Attributes,
    /// For each open conditional, whether it and all around it hold. `None` if that is not known.
    conditions: Vec<Option<bool>>,
    /// The line that will end the comment or verbatim block that is open.
    fence: Option<String>,
}

impl Preprocessor<'_, '_> {
    fn read(&mut self, lines: &[Passage]) -> Result<()> {
        for (index, line) in lines.iter().enumerate() {
            let text = line.text().trim_end();
            let is_in_comment = self.fence.as_ref().is_some_and(|fence| fence.starts_with('/'));
            match directive(text).filter(|_| !is_in_comment) {
                Some(("endif", ..)) => _ = self.conditions.pop(),
                Some((name @ ("ifdef" | "ifndef" | "ifeval"), target, content)) => {
                    let holds = match name {
                        "ifeval" => self.evaluate(&line.locate(content)),
                        _ => self.are_set(target).map(|is_set| is_set == (name == "ifdef")),
                    };
                    self.conditions.push(both(self.holds(), holds));
                    // With text in its brackets, it governs only that text.
                    if name != "ifeval" && !content.is_empty() {
                        match directive(content).filter(|(name, ..)| *name == "include") {
                            Some((_, target, options)) => {
                                self.include(&line.locate(target), options)?
                            }
                            None => self.keep(&[line.locate(content)]),
                        }
                        self.conditions.pop();
                    }
                }
                Some(("include", target, options)) => {
                    self.include(&line.locate(target), options)?
                }
                _ => self.keep(&lines[index..]),
            }
        }
        Ok(())
    }

    fn holds(&self) -> Option<bool> {
        self.conditions.last().copied().unwrap_or(Some(true))
    }

    /// Keeps the first line, unless it is left out. The others may continue an attribute's entry.
    fn keep(&mut self, lines: &[Passage]) {
        let (text, holds) = (lines[0].text().trim_end(), self.holds());
        let is_comment = self.fence.as_deref().unwrap_or(text).starts_with("//");
        if holds == Some(false) {
            return;
        } else if self.fence.is_some() {
            self.fence.take_if(|fence| fence == text);
        } else if is_verbatim_fence(text) || is_repeated(text, b"/") {
            self.fence = Some(if text.starts_with('`') { "```" } else { text }.into());
        } else if !self.kept.last().is_some_and(|last| last.words().ends_with(" \\")) {
            self.attributes.apply(lines);
        }
        if !is_comment {
            self.kept
                .push(Passage { doubt: holds.is_none().then_some(UNDECIDED), ..lines[0].clone() });
        }
    }

    fn include(&mut self, target: &Passage, options: &str) -> Result<()> {
        let name =
            self.attributes.expand(std::slice::from_ref(target)).text.replace("{docdir}/", "");
        let mut list = AttributeList::default();
        list.extend(options);
        // Asciidoctor reads an address only if its command line allows that.
        if self.holds() == Some(false) || name.contains("://") {
            return Ok(());
        }
        let from = if target.text().starts_with("{docdir}") { 0 } else { target.file };
        let path = antora_path(&self.files.sources[0].path, &name)
            .unwrap_or_else(|| self.files.beside(from, &name));
        let is_optional =
            self.holds().is_none() || list.get("opts").is_some_and(|it| it.contains("optional"));
        if is_optional && self.files.load(&path)?.is_none() {
            return Ok(());
        }
        let place = self.files.place(target.file, target.span.start);
        let file = self.files.require_among([path], &place, &name)?;
        let lines = Passage::whole(self.files, file).lines();
        self.read(&match (list.get("lines"), list.get("tag").or(list.get("tags"))) {
            (Some(ranges), _) => numbered(lines, ranges),
            (None, Some(tags)) => tagged(lines, tags),
            (None, None) => lines,
        })?;
        self.files.leave();
        Ok(())
    }

    /// Whether any of `a,b` is set, or all of `a+b`.
    fn are_set(&self, names: &str) -> Option<bool> {
        let is_set = |name: &str| match self.attributes.is_set(name) {
            true => Some(true),
            false => {
                (!BUILD_ATTRIBUTES.iter().any(|start| name.starts_with(start))).then_some(false)
            }
        };
        let not = |truth: Option<bool>| truth.map(|truth| !truth);
        match names.contains('+') {
            true => names.split('+').map(is_set).fold(Some(true), both),
            false => not(names.split(',').map(is_set).map(not).fold(Some(true), both)),
        }
    }

    /// Compares two numbers, or two texts in quotation marks.
    fn evaluate(&mut self, test: &Passage) -> Option<bool> {
        let text = self.attributes.expand(std::slice::from_ref(test)).text;
        let signs = ["==", "!=", "<=", ">=", "<", ">"];
        let (sign, (left, right)) =
            signs.into_iter().find_map(|sign| Some((sign, text.split_once(sign)?)))?;
        let quoted = |side: &str| {
            side.trim().strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']).map(String::from)
        };
        let order = match (left.trim().parse::<f64>(), right.trim().parse::<f64>()) {
            (Ok(left), Ok(right)) => left.partial_cmp(&right)?,
            _ if text.contains('{') => return None,
            _ => quoted(left)?.cmp(&quoted(right)?),
        };
        Some(match order {
            Ordering::Less => sign.contains(['<', '!']),
            Ordering::Greater => sign.contains(['>', '!']),
            Ordering::Equal => sign.ends_with('=') && sign != "!=",
        })
    }
}

/// The file that a page of an Antora site means by `partial$a.adoc` or `module:example$a.csv`.
fn antora_path(page: &str, name: &str) -> Option<String> {
    let (family, file) = name.split_once('$')?;
    let (module, _) = page.rsplit_once("pages/")?;
    Some(match family.split_once(':') {
        Some((other, family)) => format!("{module}../{other}/{family}s/{file}"),
        None => format!("{module}{family}s/{file}"),
    })
}

/// Whether two things are true, of which either may not be known.
fn both(one: Option<bool>, other: Option<bool>) -> Option<bool> {
    if one == Some(false) || other == Some(false) { Some(false) } else { one.and(other) }
}

/// The three parts of `name::target[content]`.
fn directive(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.strip_suffix(']')?.split_once("::")?;
    rest.split_once('[').map(|(target, content)| (name, target, content))
}

/// The lines that `1..3;7;10..-1` names.
fn numbered(lines: Vec<Passage>, ranges: &str) -> Vec<Passage> {
    let range = |range: &str| {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        Some((first.trim().parse().ok()?, last.trim().parse().unwrap_or(usize::MAX)))
    };
    let mut ranges: Vec<(usize, usize)> = ranges.split([';', ',']).filter_map(range).collect();
    ranges.sort_unstable_by(|one, other| other.cmp(one));
    let is_kept = |(number, _): &(usize, Passage)| {
        while ranges.pop_if(|(_, last)| *last < *number).is_some() {}
        ranges.last().is_some_and(|(first, _)| first <= number)
    };
    (1..).zip(lines).filter(is_kept).map(|(_, line)| line).collect()
}

/// The lines between `tag::name[]` and `end::name[]` that `a;!b` names. `*` is any tag, and `**`
/// every line.
fn tagged(lines: Vec<Passage>, tags: &str) -> Vec<Passage> {
    let tags: std::collections::HashSet<&str> = tags.split([';', ',']).map(str::trim).collect();
    let wish = |name: &str| {
        tags.contains(name).then_some(true).or(tags.contains(&*format!("!{name}")).then_some(false))
    };
    let untagged = wish("**").unwrap_or(tags.iter().all(|tag| tag.starts_with('!')));
    let mut open = Vec::new();
    let is_kept = |line: &Passage| {
        let marked = |mark: &str| Some(line.text().split_once(mark)?.1.split_once("[]")?.0);
        let is_inside = open.last().copied();
        if let Some(name) = marked("tag::") {
            let by_default = wish("*").map(|is_wanted| is_wanted && is_inside != Some(false));
            open.push(wish(name).or(by_default).or(is_inside).unwrap_or(untagged));
        } else if marked("end::").is_some() {
            open.pop();
        } else {
            return is_inside.unwrap_or(untagged);
        }
        false
    };
    lines.into_iter().filter(is_kept).collect()
}
