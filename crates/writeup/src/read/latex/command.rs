//! What each command and environment prints.

use std::ops::Range;

use super::Reader;
use super::cursor::Cursor;
use crate::prose::{BlockKind, Script};
use crate::read::{plain, symbols};
use retally_base::error::Result;

/// Commands that print nothing, by how many arguments they hide. What follows is read as usual.
const SILENT: [&str; 4] = [
    "bf it em rm sf tt sc sl bfseries itshape mdseries upshape scshape rmfamily sffamily ttfamily \
     normalfont boldmath unboldmath tiny scriptsize footnotesize small normalsize large Large LARGE \
     huge Huge selectfont displaystyle textstyle scriptstyle left right big Big bigl bigr Bigl Bigr \
     centering raggedright raggedleft noindent indent relax protect xspace unskip ignorespaces \
     hline toprule midrule bottomrule addlinespace endhead endfirsthead endfoot endlastfoot \
     maketitle tableofcontents appendix newpage clearpage smallskip medskip bigskip footnotemark \
     nonumber notag allowbreak nobreak strut makeatletter makeatother printbibliography",
    "label index vspace cline cmidrule includegraphics color textcolor colorbox cellcolor rowcolor \
     arrayrulecolor phantom hphantom vphantom scalebox rotatebox raisebox parbox adjustbox nocite \
     usepackage bibliography bibliographystyle addbibresource pagestyle thispagestyle graphicspath \
     hypersetup captionsetup sisetup lstset tikzset linespread lstinputlisting includeonly",
    "multicolumn multirow resizebox setlength addtolength setcounter addtocounter fontsize rule \
     fcolorbox newtheorem DeclareMathOperator newcolumntype",
    "definecolor specialrule addcontentsline newenvironment renewenvironment",
];
const REFERENCES: &str = "ref eqref pageref autoref cref Cref nameref cite citep citet citealp \
    citeauthor citeyear parencite textcite autocite bibitem";
const HEADINGS: &str = "title part chapter section subsection subsubsection paragraph subparagraph";
const ACCENTS: [(&str, char); 8] = [
    ("'", '\u{301}'),
    ("`", '\u{300}'),
    ("^", '\u{302}'),
    ("\"", '\u{308}'),
    ("~", '\u{303}'),
    ("=", '\u{304}'),
    ("c", '\u{327}'),
    ("v", '\u{30c}'),
];

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Reader<'_> {
    pub(super) fn command(&mut self, cursor: &mut Cursor) -> Result<()> {
        let whole = cursor.clone();
        let name = cursor.name();
        let (name, origin) = (name.as_str(), whole.at()..cursor.at());
        let before = &whole.source()[..whole.at()];
        if self.define(name, before, cursor)
            || self.structure(name, cursor)?
            || self.expand(name, cursor)?
            || self.branch(name, before, cursor)
        {
            return Ok(());
        }
        match name {
            "begingroup" | "bgroup" => self.open_group(),
            "endgroup" | "egroup" => self.close_group(),
            _ => {}
        }
        if let Some((_, accent)) = ACCENTS.iter().find(|(known, _)| *known == name) {
            let letter = cursor.argument();
            // Over nothing, as in `\~{}5`, an accent is a character of its own.
            let mark = if letter.rest().is_empty() { name.to_string() } else { accent.to_string() };
            self.read(letter)?;
            self.scribe.push_str(&mark, origin);
        } else if name == "-" {
            // A place where a word may be broken.
        } else if let Some((printed, length)) = symbols::escape(whole.rest()) {
            *cursor = whole.clone();
            self.scribe.push_str(printed, cursor.take(length));
        } else if let Some(hidden) = SILENT.iter().position(|names| is_among(name, names)) {
            skip_arguments(name, hidden, cursor);
        } else if !self.formatting(name, cursor)? {
            self.unknown(name, origin, cursor)?;
        }
        Ok(())
    }

    /// Commands that shape the document. They keep their meaning even if it redefines them.
    fn structure(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let here = cursor.at()..cursor.at();
        match name {
            "documentclass" => {
                skip_arguments(name, 1, cursor);
                self.scribe.muted = true;
            }
            "begin" => self.begin(cursor),
            "end" => self.end(cursor),
            "endinput" => _ = cursor.take_all(),
            "input" | "include" | "subfile" => self.include(cursor)?,
            "\\" | "tabularnewline" | "newline" => {
                cursor.eat("*");
                if cursor.rest().starts_with('[') {
                    cursor.option();
                }
                if self.tables > 0 && name != "newline" {
                    self.scribe.push_str(r" \\", here);
                    self.scribe.block(BlockKind::Row);
                } else {
                    self.scribe.wide_gap(here);
                }
            }
            "[" | "]" => self.scribe.push(' ', here),
            "par" => self.scribe.block(BlockKind::Paragraph),
            "item" => self.scribe.block(BlockKind::Item),
            "footnote" | "footnotetext" | "thanks" => {
                cursor.skip_options();
                let note = cursor.argument();
                self.deferred.extend((!self.scribe.muted).then(|| (note, self.macros.clone())));
            }
            "caption" => self.set_apart(BlockKind::Paragraph, cursor)?,
            "abstract" if cursor.rest().starts_with('{') => {
                self.set_apart(BlockKind::Paragraph, cursor)?
            }
            _ if is_among(name, HEADINGS) => self.set_apart(BlockKind::Heading, cursor)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Reads an argument as a block of its own. A title is printed even from the preamble.
    fn set_apart(&mut self, kind: BlockKind, cursor: &mut Cursor) -> Result<()> {
        cursor.eat("*");
        cursor.skip_options();
        let was_muted = std::mem::take(&mut self.scribe.muted);
        self.scribe.block(kind);
        self.read(cursor.argument())?;
        self.scribe.block(BlockKind::Paragraph);
        self.scribe.muted = was_muted;
        Ok(())
    }

    fn formatting(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let (here, start) = (cursor.at()..cursor.at(), self.scribe.position());
        match name {
            "textsuperscript" | "tnote" => self.scripted(Script::Raised, cursor)?,
            "textsubscript" => self.scripted(Script::Lowered, cursor)?,
            "frac" | "dfrac" | "tfrac" | "nicefrac" | "sfrac" => {
                self.read(cursor.argument())?;
                self.scribe.push('/', here);
                self.read(cursor.argument())?;
            }
            "sqrt" => self.scribe.push('√', here),
            "quad" | "qquad" | "hfill" | "enspace" => self.scribe.wide_gap(here),
            "hspace" => {
                skip_arguments(name, 1, cursor);
                self.scribe.wide_gap(here);
            }
            "vskip" | "hskip" | "kern" | "tabcolsep" | "looseness" => {
                cursor.skip_while(|c| c.is_ascii_digit() || " =-.".contains(c));
                ["pt", "em", "ex", "mm", "cm"].iter().any(|unit| cursor.eat(unit));
            }
            "import" | "subimport" => {
                let parts = [cursor.argument(), cursor.argument()];
                self.include_named(&parts, cursor)?;
            }
            "verb" => {
                cursor.eat("*");
                let fence = cursor.rest().chars().next().unwrap_or('|').to_string();
                cursor.eat(&fence);
                let code = cursor.take_until(&fence);
                plain::inline(self.scribe, cursor.source(), code);
            }
            "href" => {
                cursor.argument();
                self.read(cursor.argument())?;
                self.scribe.set_aside(start);
            }
            // The key stands in for a number that only typesetting gives.
            _ if name == "url" || is_among(name, REFERENCES) => {
                cursor.eat("*");
                cursor.skip_options();
                let mut key = cursor.argument();
                self.scribe.push_str(&format!("[{}]", key.rest().replace(' ', "")), key.take_all());
                self.scribe.set_aside(start);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Font commands such as `\textbf` need no list: any command prints its arguments.
    fn unknown(&mut self, name: &str, origin: Range<usize>, cursor: &mut Cursor) -> Result<()> {
        let mut ahead = cursor.clone();
        ahead.eat("*");
        // Options are short, and looking no further keeps an unclosed bracket cheap.
        let near = &ahead.rest()[..ahead.rest().floor_char_boundary(200)];
        if near.starts_with('[') && near.contains("]{") {
            ahead.skip_options();
        }
        ahead.skip_while(|c| c == ' ');
        if !ahead.rest().starts_with('{') || ahead.rest().starts_with("{}") {
            let is_font =
                ["text", "math", "emph", "bm"].iter().any(|family| name.starts_with(family));
            match is_font {
                true => *cursor = ahead,
                false => self.scribe.push_str(&format!("\\{name} "), origin),
            }
            return Ok(());
        }
        *cursor = ahead;
        self.read(cursor.argument())?;
        while cursor.rest().starts_with('{')
            && !cursor.rest().starts_with("{,}")
            && !name.starts_with("text")
            && !name.starts_with("math")
        {
            self.scribe.wide_gap(origin.clone());
            self.read(cursor.argument())?;
        }
        Ok(())
    }

    fn begin(&mut self, cursor: &mut Cursor) {
        let name = cursor.argument().rest().to_string();
        let end = format!("\\end{{{name}}}");
        if name != "document" {
            self.open_group();
        }
        match name.trim_end_matches('*') {
            "document" | "abstract" => self.scribe.muted = false,
            "comment" | "filecontents" | "CCSXML" => {
                cursor.take_until(&end);
                self.close_group();
            }
            "verbatim" | "Verbatim" | "lstlisting" | "minted" => {
                let code = cursor.take_until(&end);
                plain::code(self.scribe, cursor.source(), code);
                self.close_group();
            }
            "tikzpicture" | "thebibliography" => self.asides.push(self.scribe.position()),
            "figure" | "table" | "algorithm" | "itemize" | "enumerate" => cursor.skip_options(),
            "minipage" | "subfigure" | "subtable" | "multicols" | "adjustbox" => {
                skip_arguments("", 1, cursor)
            }
            "wrapfigure" | "wraptable" => skip_arguments("", 2, cursor),
            "math" | "equation" | "displaymath" | "small" | "footnotesize" => return,
            _ => {}
        }
        if let Some(hidden) = table_arguments(&name) {
            skip_arguments("", hidden, cursor);
            self.tables += 1;
        }
        self.scribe.block(if self.tables > 0 { BlockKind::Row } else { BlockKind::Paragraph });
    }

    fn end(&mut self, cursor: &mut Cursor) {
        let name = cursor.argument().rest().to_string();
        if name != "document" {
            self.close_group();
        }
        match name.trim_end_matches('*') {
            "document" => _ = cursor.take_all(),
            "tikzpicture" | "thebibliography" => {
                self.asides.pop().into_iter().for_each(|start| self.scribe.set_aside(start))
            }
            "math" | "equation" | "displaymath" | "small" | "footnotesize" => return,
            _ if table_arguments(&name).is_some() => self.tables = self.tables.saturating_sub(1),
            _ => {}
        }
        self.scribe.block(if self.tables > 0 { BlockKind::Row } else { BlockKind::Paragraph });
    }
}

/// How many arguments lay out a table, if the environment is one.
fn table_arguments(environment: &str) -> Option<usize> {
    match environment {
        "tabular" | "longtable" | "array" | "tblr" | "NiceTabular" | "supertabular" => Some(1),
        "tabular*" | "tabularx" | "tabulary" | "xltabular" => Some(2),
        _ => None,
    }
}

fn skip_arguments(command: &str, count: usize, cursor: &mut Cursor) {
    cursor.eat("*");
    // A bracket after a font switch is the author's: `\small [0.1, 0.2]`.
    if count > 0 || command.ends_with("rule") || command == "addlinespace" {
        cursor.skip_options();
    }
    if command == "cmidrule" && cursor.eat("(") {
        cursor.take_until(")");
    }
    for index in 0..count {
        if index > 0 {
            cursor.skip_options();
        }
        cursor.argument();
    }
    if count == 0 {
        cursor.skip_while(|c| c == ' ' && command != "xspace");
    }
}
