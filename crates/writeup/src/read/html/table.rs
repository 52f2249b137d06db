//! HTML's tables, and the captions that a `<caption>` or a `<figure>` gives them.

use std::ops::Range;

use super::Tag;
use crate::scribe::Scribe;
use crate::table::TableBuilder;

/// The tables and figures that are open, outermost first.
#[derive(Default)]
pub struct Tables {
    open: Vec<OpenTable>,
    figures: Vec<OpenFigure>,
}

#[derive(Default)]
struct OpenTable {
    builder: TableBuilder,
    rows: usize,
    holds_table: bool,
}

#[derive(Default)]
struct OpenFigure {
    caption: Option<Range<usize>>,
    /// The scribe's numbers for the tables inside it.
    tables: Vec<usize>,
}

impl Tables {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn start(&mut self, tag: &Tag) {
        match (tag.name.as_str(), self.open.last_mut()) {
            ("figure", _) => self.figures.push(OpenFigure::default()),
            ("table", outer) => {
                outer.into_iter().for_each(|outer| outer.holds_table = true);
                let mut table = OpenTable::default();
                table.builder.label = tag.attribute("id").map(Into::into);
                self.open.push(table);
            }
            ("tr", Some(table)) => {
                table.builder.next_row();
                table.rows += 1;
            }
            _ => {}
        }
    }

    /// Ends an element that `start` was given. `span` is its text.
    pub fn end(&mut self, scribe: &mut Scribe, tag: &Tag, span: Range<usize>) {
        let count = |name| tag.attribute(name).and_then(|count| count.trim().parse::<u16>().ok());
        match (tag.name.as_str(), self.open.last_mut()) {
            ("td" | "th", Some(table)) => {
                // No rows means all that are left.
                let rows =
                    count("rowspan").map_or(1, |rows| if rows == 0 { u16::MAX } else { rows });
                table.builder.cell(span, rows.into(), count("colspan").unwrap_or(1).into());
            }
            ("thead" | "tbody" | "tfoot", Some(table)) => table.builder.end_row_group(),
            ("caption", Some(table)) => table.builder.caption = Some(span),
            ("table", _) => self.end_table(scribe),
            ("figcaption", _) => {
                self.figures
                    .last_mut()
                    .into_iter()
                    .for_each(|figure| figure.caption = Some(span.clone()));
            }
            ("figure", _) => self.end_figure(scribe, tag),
            _ => {}
        }
    }

    fn end_table(&mut self, scribe: &mut Scribe) {
        // One row that holds other tables only sets them side by side.
        if let Some(table) = self.open.pop().filter(|table| table.rows > 1 || !table.holds_table) {
            let number = scribe.add_table(table.builder);
            self.figures.iter_mut().for_each(|figure| figure.tables.push(number));
        }
    }

    fn end_figure(&mut self, scribe: &mut Scribe, tag: &Tag) {
        let OpenFigure { caption, tables } = self.figures.pop().unwrap_or_default();
        for number in tables {
            let table = scribe.table_mut(number);
            let unset =
                if table.caption.is_none() { &mut table.caption } else { &mut table.outer_caption };
            *unset = unset.take().or(caption.clone());
            table.other_labels.extend(tag.attribute("id").map(Into::into));
        }
    }
}
