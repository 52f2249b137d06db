//! `\begin` and `\end`.

use retally_base::error::Result;

use super::Reader;
use super::cursor::Cursor;
use super::define::{environment_end, environment_start};
use super::macros::{Certainty, Meaning};
use super::table::{Contents, Grid};
use crate::prose::BlockKind;
use crate::read::plain;

/// How many environments an `\end` may close that were left open inside its own.
const MOST_LEFT_OPEN: usize = 8;

/// An environment whose `\end` is yet to come.
pub struct Environment {
    name: String,
    kind: Kind,
    /// How many groups are open just inside it.
    pub depth: usize,
    /// Where it starts in the text.
    start: usize,
    /// Set if it is a table.
    pub grid: Option<Box<Grid>>,
    /// Whether it is a table, or is inside one.
    pub is_in_table: bool,
    pub contents: Contents,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Document,
    /// Its content is not printed.
    Hidden,
    Code,
    /// A drawing or a bibliography, whose digits are not figures.
    Aside,
    /// Its captions belong to nothing outside it.
    Float,
    Table,
    Formula,
    /// It does not interrupt its paragraph.
    Inline,
    Block,
}

/// What kind an environment is and the arguments that lay it out, if it is known.
fn layout(name: &str) -> Option<(Kind, &'static str)> {
    Some(match name.trim_end_matches('*') {
        "document" => (Kind::Document, ""),
        "comment" | "filecontents" | "CCSXML" => (Kind::Hidden, ""),
        "verbatim" | "Verbatim" | "lstlisting" | "minted" => (Kind::Code, ""),
        "tikzpicture" | "pgfpicture" | "picture" | "thebibliography" | "CSLReferences" => {
            (Kind::Aside, "")
        }
        "figure" | "table" | "algorithm" | "sidewaystable" | "sidewaysfigure" | "margintable" => {
            (Kind::Float, "o")
        }
        "subfigure" | "subtable" => (Kind::Float, "om"),
        "wrapfigure" | "wraptable" => (Kind::Float, "omom"),
        "tabular" | "NiceTabular" if name.ends_with('*') => (Kind::Table, "m"),
        "tabularx" | "tabulary" | "xltabular" | "NiceTabularX" => (Kind::Table, "om"),
        "tabular" | "longtable" | "array" | "NiceTabular" | "supertabular" | "xtabular"
        | "tblr" | "longtblr" | "talltblr" | "tabu" | "longtabu" | "ctabular" => (Kind::Table, ""),
        "math" | "equation" | "displaymath" => (Kind::Formula, ""),
        "small" | "footnotesize" | "scriptsize" => (Kind::Inline, ""),
        "itemize" | "enumerate" | "description" | "threeparttable" | "tablenotes"
        | "TableNotes" | "algorithmic" => (Kind::Block, "o"),
        "minipage" | "multicols" | "adjustbox" | "spacing" | "varwidth" | "otherlanguage"
        | "turn" | "rotate" => (Kind::Block, "om"),
        "adjustwidth" => (Kind::Block, "mm"),
        "abstract" | "center" => (Kind::Block, ""),
        _ => return None,
    })
}

impl Reader<'_, '_> {
    pub(super) fn begin(&mut self, site: &Cursor) -> Result<()> {
        let name = self.spelled_argument()?;
        let (known, key) = (layout(&name), environment_start(&name));
        let (kind, arguments) = known.unwrap_or((Kind::Block, ""));
        let defined = self.definitions.get(&key);
        let hides = defined.filter(|binding| matches!(binding.meaning, Meaning::Hidden));
        match (kind, hides.map(|binding| binding.certainty.clone())) {
            (Kind::Document, _) => return self.begin_document(),
            (_, Some(Certainty::Contested(why) | Certainty::Tentative(why))) => {
                let mut content = self.content(&name);
                content.doubt = Some(why);
                return self.read_group(content);
            }
            (Kind::Hidden, _) if defined.is_none() => _ = self.content(&name),
            (_, Some(_)) => _ = self.content(&name),
            (Kind::Code, _) => self.listing(&name)?,
            _ => {
                self.scribe.muted &= name != "abstract";
                self.arguments(arguments, site)?;
                if kind == Kind::Table {
                    return self.begin_table(name);
                }
                self.open_environment(&name, kind);
                if known.is_none() && !self.expand(&key, site)? && self.is_at_settings() {
                    self.settings()?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn end(&mut self, site: &Cursor) -> Result<()> {
        let name = self.spelled_argument()?;
        if name == "document" {
            self.end_file(false);
            return Ok(());
        }
        let code = if layout(&name).is_none() {
            self.called(&environment_end(&name), site)?
        } else {
            None
        };
        code.map_or(Ok(()), |code| self.read(code))?;
        let mut near = self.environments.iter().enumerate().rev().take(MOST_LEFT_OPEN);
        match near.find(|(_, open)| open.name == name) {
            Some((index, _)) => self.close_environments(index)?,
            None => self.block(BlockKind::Paragraph),
        }
        Ok(())
    }

    pub(super) fn open_environment(&mut self, name: &str, kind: Kind) {
        if !matches!(kind, Kind::Formula | Kind::Inline | Kind::Table) {
            self.block(BlockKind::Paragraph);
        }
        self.open_group();
        let is_formula =
            ["align", "gather", "multline", "eqnarray"].iter().any(|it| name.starts_with(it));
        if kind == Kind::Formula || is_formula {
            self.set_math(true);
        }
        self.environments.push(Environment {
            name: name.to_string(),
            kind,
            depth: self.groups.len(),
            start: self.scribe.position(),
            grid: None,
            is_in_table: kind == Kind::Table || self.is_in_table(),
            contents: Contents::default(),
        });
    }

    /// Closes environments until `count` are open.
    pub(super) fn close_environments(&mut self, count: usize) -> Result<()> {
        while self.environments.len() > count {
            self.end_table()?;
            let Some(closed) = self.environments.pop() else { break };
            self.close_groups(closed.depth - 1);
            self.attach_captions(closed.contents, closed.kind == Kind::Float);
            if closed.kind == Kind::Aside {
                self.scribe.set_aside(closed.start);
            }
            if !matches!(closed.kind, Kind::Formula | Kind::Inline) {
                self.block(BlockKind::Paragraph);
            }
        }
        Ok(())
    }

    /// How many groups the innermost environment, or its cell, keeps open.
    pub(super) fn environment_depth(&self) -> usize {
        self.environments.last().map_or(0, |open| open.depth + usize::from(open.grid.is_some()))
    }

    pub(super) fn is_in_table(&self) -> bool {
        self.is_quote || self.environments.last().is_some_and(|open| open.is_in_table)
    }

    /// Takes the rest of an environment as it is typed.
    fn content(&mut self, name: &str) -> Cursor {
        self.input.top().take_until(&format!("\\end{{{name}}}"))
    }

    fn listing(&mut self, name: &str) -> Result<()> {
        self.settings()?;
        if name == "minted" {
            self.input.argument();
        }
        let code = self.content(name);
        self.scribe.file = code.file;
        plain::code(self.scribe, code.source(), code.span());
        self.block(BlockKind::Paragraph);
        Ok(())
    }

    /// Whether settings follow, such as `[colback=red]`, and not a title, such as `[mean = 52]`.
    fn is_at_settings(&mut self) -> bool {
        let option = self.input.top().near().option();
        option.map(Cursor::pairs).unwrap_or_default().iter().any(|(key, value)| {
            key.starts_with(|c: char| c.is_ascii_lowercase())
                && !key.contains(['$', '\\'])
                && (key == "title" || value.rest().contains(|c: char| c.is_ascii_alphabetic()))
        })
    }

    /// Takes `[key=value, …]`, if that is next, and prints only its title, caption and notes.
    pub(super) fn settings(&mut self) -> Result<Vec<(String, Cursor)>> {
        let pairs = self.input.option().map(Cursor::pairs).unwrap_or_default();
        for (key, value) in &pairs {
            match key.as_str() {
                "caption" | "title" => self.caption(value.clone())?,
                "label" => self.add_label(value.word().to_string()),
                _ if key.starts_with("note{") || key.starts_with("remark{") => {
                    self.defer(value.clone())
                }
                _ => {}
            }
        }
        Ok(pairs)
    }
}
