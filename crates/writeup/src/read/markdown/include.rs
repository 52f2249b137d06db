//! Text that lies elsewhere: included files, and the children and captions of code chunks.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use retally_base::error::{Error, Result};

use super::Reader;
use crate::prose::BlockKind;
use crate::read::{latex, plain};

/// The folder that an included file's name starts from.
#[derive(Clone, Copy)]
pub enum Base {
    /// That of the file that gives the name.
    Own,
    /// That of the write-up, as in Quarto and LaTeX.
    Main,
    /// The project's top, which may be any folder above the write-up.
    Top,
}

/// Any other file that is included is code or data.
const PROSE: [&str; 8] = ["md", "markdown", "qmd", "rmd", "mdx", "txt", "html", "tex"];

/// What a chunk's option or a call gives as its children: one name, `c(…)`, `[…]` or an expression.
static CHILDREN: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"c\([^)]*\)|\[[^\]]*\]|"[^"\n]*"|'[^'\n]*'|[^,}\r\n]+"#;
    pattern(&format!(
        r"(?m)(?:\A[^\r\n]*[ ,]child *=|^#\| *child *[:=]|^[^#\r\n]*knit_child\((?:input *=)?) *({value})"
    ))
});
static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)"([^"]+\.[a-z]+)"|'([^']+\.[a-z]+)'|^([^ "'(]+\.[rq]?md) *$"#));
static NOT_RUN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:\A[^\r\n]*[ ,]|^#\| *)eval *[:=] *(?:FALSE|F|false)(?-u:\b)")
});
static CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'"#;
    let name = r"(?:fig|tbl|tab)[.-](?:sub)?cap";
    let folded = r"[|>]-?((?:\r?\n#\|  [^\r\n]*)+)";
    pattern(&format!(
        r"(?m)[ ,]{name} *= *(?:{quoted})|^#\| *{name}: *(?:{quoted}|{folded}|([^\r\n]+))"
    ))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}

impl Reader<'_, '_> {
    /// Reads the file that the source names at the byte `at`.
    pub(super) fn include(&mut self, name: &str, base: Base, at: usize) {
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        if self.error.is_none() && !self.scribe.muted && PROSE.contains(&extension.as_str()) {
            self.error = self.read_included(name, base, at, extension == "tex").err();
        }
    }

    fn read_included(&mut self, name: &str, base: Base, at: usize, is_latex: bool) -> Result<()> {
        let Some((files, decimal)) = &mut self.files else { return Ok(()) };
        let outer = self.scribe.file;
        let file = match base {
            Base::Own if !name.starts_with('/') => files.require(outer, at, name)?,
            Base::Main if !name.starts_with('/') => {
                files.require_among([files.beside(0, name)], &files.place(outer, at), name)?
            }
            _ => {
                let (folders, from_top) = (files.folders_above(), name.trim_start_matches('/'));
                let paths: Vec<String> =
                    folders.iter().map(|folder| format!("{folder}{from_top}")).collect();
                files.require_among(paths, &files.place(outer, at), name)?
            }
        };
        let source = files.sources[file].text.clone();
        self.scribe.file = file;
        if is_latex {
            latex::read_file(self.scribe, files, file, *decimal)?;
        } else {
            Reader::new(self.scribe, &source, Some((files, *decimal))).document()?;
        }
        self.scribe.block(BlockKind::Paragraph);
        self.scribe.file = outer;
        files.leave();
        Ok(())
    }

    /// Reads what a chunk of R Markdown, Quarto or MyST prints without being run.
    pub(super) fn chunk(&mut self, span: Range<usize>) {
        let code = &self.source[span.clone()];
        let header = code.lines().next().unwrap_or_default();
        if let Some((_, name)) = header.split_once("{include}") {
            return self.include(name.trim(), Base::Own, span.start);
        } else if NOT_RUN.is_match(code) {
            return;
        }
        for caption in CAPTION.captures_iter(code).filter_map(|found| found.iter().flatten().nth(1))
        {
            let text = span.start + caption.start()..span.start + caption.end();
            self.scribe.block(BlockKind::Paragraph);
            for line in plain::lines(self.source, text) {
                let words = self.source[line.clone()].trim_start_matches("#|");
                plain::inline(self.scribe, self.source, line.end - words.len()..line.end);
            }
        }
        self.knitted_children(span);
    }

    /// Reads the files that some R code has knitr include.
    pub(super) fn knitted_children(&mut self, span: Range<usize>) {
        let code = &self.source[span.clone()];
        for value in CHILDREN.captures_iter(code).filter_map(|found| found.get(1)) {
            let (at, start, value) =
                (span.start + value.start(), self.scribe.position(), value.as_str());
            let names: Vec<&str> = FILE_NAME
                .captures_iter(value)
                .filter_map(|found| Some(found.iter().flatten().nth(1)?.as_str()))
                .collect();
            names.iter().for_each(|name| self.include(name, Base::Own, at));
            if value.starts_with("if") {
                self.scribe.doubt(start, "is in a child document that R may or may not include");
            }
            let is_template = value.starts_with("text") || value.trim() == "NULL";
            if let Some((files, _)) =
                self.files.as_ref().filter(|_| names.is_empty() && !is_template)
            {
                let place = files.place(self.scribe.file, at);
                let message = format!("{place} includes a file whose name only R can work out");
                let hint =
                    "give the name in quotes, or check the rendered document in place of this one";
                self.error.get_or_insert(Error::does_not_hold(message).hint(hint));
            }
        }
    }
}
