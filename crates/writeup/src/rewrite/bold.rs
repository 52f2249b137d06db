//! Makes a table's cell bold, or plain.

use std::ops::Range;

use super::latex;
use super::splice::Splice;
use crate::{Cell, Writeup};

/// How a table marks its best cells.
struct BoldStyle<'a> {
    open: &'a str,
    close: &'a str,
    /// If not, only the first figure is bold, with any `%` after it.
    covers_cell: bool,
    is_in_formula: bool,
}

impl Writeup {
    /// The splices that make the cell bold whose first figure is at an editable `span`, as the
    /// table's other bold cells are.
    pub fn embolden(&self, span: &Range<usize>) -> Option<Vec<Splice>> {
        let ((source, figure), cell) = (self.editable(span)?, self.cell_around(span)?);
        let source = &*source.text;
        let is_in_formula =
            latex::formula_start(source, figure.end).is_some() && self.format.has_commands();
        let model =
            self.bold_model(span, cell).filter(|model| is_in_formula || !model.is_in_formula);
        let style = model.or_else(|| self.usual_bold(source, figure.start, is_in_formula))?;

        let with_sign =
            span.start..span.end + usize::from(self.text()[span.end..].starts_with('%'));
        let whole = style.covers_cell && !self.text()[cell.span.clone()].contains('*');
        let covered = [whole.then(|| cell.span.clone()), Some(with_sign), Some(span.clone())];
        let wrapped = covered.into_iter().flatten().find_map(|covered| {
            let (_, written) = self.editable(&covered)?;
            let written = match self.format.has_commands() {
                true => latex::balanced(source, written, style.is_in_formula)?,
                false => written,
            };
            let inside = &source[written.clone()];
            let leaves_formula = style.is_in_formula && inside.contains('$');
            (is_within_cell(inside) && !leaves_formula && !inside.contains('<')).then_some(written)
        })?;
        Some(vec![
            Splice::insert(wrapped.start, style.open),
            Splice::insert(wrapped.end, style.close),
        ])
    }

    /// The splices that make the cell plain whose first figure is at an editable `span`. `None` if
    /// what makes it bold reaches other cells too.
    pub fn unembolden(&self, span: &Range<usize>) -> Option<Vec<Splice>> {
        let ((source, figure), cell) = (self.editable(span)?, self.cell_around(span)?);
        self.bold_markup(span)?;
        let mut splices = Vec::new();
        for (at, c) in self.text()[cell.span.clone()].char_indices() {
            let at = cell.span.start + at;
            let Some(markup) = self.bold_markup(&(at..at + c.len_utf8())) else { continue };
            let reach = markup.open.start.min(figure.start)..markup.close.end.max(figure.end);
            if self.sources[markup.file].path != source.path
                || !is_within_cell(source.text.get(reach)?)
            {
                return None;
            }
            let own = [&markup.open, &markup.close].map(|part| Splice::remove(part.clone()));
            if !splices.contains(&own[0]) {
                splices.extend(own);
            }
        }
        Some(splices)
    }

    fn cell_around(&self, span: &Range<usize>) -> Option<&Cell> {
        self.table_at(span.start)?.cells.iter().find(|cell| cell.span.contains(&span.start))
    }

    /// The style of a bold figure in the cell's own column, else in its table, else in any.
    fn bold_model(&self, span: &Range<usize>, own: &Cell) -> Option<BoldStyle<'_>> {
        let table = self.table_at(span.start)?;
        let column = table.cells.iter().filter(|cell| cell.column == own.column);
        let others = self.tables().iter().flat_map(|table| &table.cells);
        column.chain(&table.cells).chain(others).find_map(|cell| {
            let text = &self.text()[cell.span.clone()];
            let lead = text
                .find(|c: char| c.is_alphanumeric())
                .filter(|&at| text[at..].starts_with(|c: char| c.is_ascii_digit()))?;
            let digit = cell.span.start + lead..cell.span.start + lead + 1;
            let markup = self.bold_markup(&digit).filter(|markup| !markup.open.is_empty())?;
            let source = &*self.sources[markup.file].text;
            let last = cell.span.start + text.rfind(|c: char| c.is_ascii_digit())?;
            Some(BoldStyle {
                open: &source[markup.open.clone()],
                close: &source[markup.close.clone()],
                covers_cell: self
                    .bold_markup(&(last..last + 1))
                    .is_some_and(|end| end.open == markup.open)
                    && (self.is_bold(&cell.span) || text.ends_with(|c: char| c.is_ascii_digit())),
                is_in_formula: self.format.has_commands()
                    && latex::formula_start(source, markup.open.start).is_some(),
            })
        })
    }

    /// The format's own bold, for a figure that starts at `at`.
    fn usual_bold(
        &self,
        source: &str,
        at: usize,
        is_in_formula: bool,
    ) -> Option<BoldStyle<'static>> {
        let is_in_html = source[..at].rsplit('\n').next()?.contains("<td");
        let (open, close) = match self.format.extensions[0] {
            _ if is_in_formula => ("\\mathbf{", "}"),
            "tex" => ("\\textbf{", "}"),
            "md" if is_in_html => ("<b>", "</b>"),
            "md" | "rst" => ("**", "**"),
            "adoc" => ("*", "*"),
            _ => return None,
        };
        Some(BoldStyle { open, close, covers_cell: true, is_in_formula })
    }
}

/// Whether a piece of source has no border of a cell or a row in it.
fn is_within_cell(source: &str) -> bool {
    let is_border = |(at, _): (usize, &str)| {
        // In `&plusmn;` the ampersand starts an entity.
        let name =
            source[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
        !name.starts_with(';')
    };
    !source.contains(['|', '\n'])
        && !source.contains("<td")
        && !source.match_indices('&').any(is_border)
}
