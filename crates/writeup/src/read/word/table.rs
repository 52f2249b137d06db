//! Word's tables, with cells that are merged across or down.

use std::collections::HashMap;

use super::body::Walker;
use super::xml::Element;
use crate::prose::{BlockKind, Script};
use crate::table::{Cell, TableBuilder};

impl<'a> Walker<'a> {
    pub fn table(&mut self, table: &'a Element) {
        let was_in_row = std::mem::replace(&mut self.scribe.in_row, true);
        let mut cells = Vec::<Cell>::new();
        // For each column, the cell that a cell below it may be merged into.
        let mut above = HashMap::<usize, usize>::new();
        let is_shown = |row: &&Element| {
            row.properties().child("del").is_none()
                && row.properties().switch("hidden") != Some(true)
        };
        for (row, element) in named(table, "tr").into_iter().filter(is_shown).enumerate() {
            self.scribe.block(BlockKind::Row);
            let mut column = count(element.properties(), "gridBefore").unwrap_or(0);
            for cell in named(element, "tc") {
                let properties = cell.properties();
                let continues = |merge| {
                    properties.child(merge).is_some() && properties.value(merge) != Some("restart")
                };
                let columns = count(properties, "gridSpan").unwrap_or(1).max(1);
                self.border();
                match (above.get(&column), cells.last_mut()) {
                    (Some(&first), _) if continues("vMerge") => {
                        cells[first].rows = row + 1 - cells[first].row;
                    }
                    (_, Some(left)) if continues("hMerge") && left.row == row => {
                        left.columns += columns
                    }
                    _ => {
                        let start = self.scribe.position();
                        self.children(cell);
                        above.insert(column, cells.len());
                        let span = start..self.scribe.position();
                        cells.push(Cell::new(row, column, span).spanning(1, columns));
                    }
                }
                column += columns;
            }
            self.border();
        }
        self.scribe.in_row = was_in_row;
        self.scribe.block(BlockKind::Paragraph);
        let mut builder = TableBuilder::default();
        builder.label = table.properties().value("tblCaption").map(Into::into);
        cells.into_iter().for_each(|cell| builder.place(cell));
        self.scribe.add_table(builder);
    }

    fn border(&mut self) {
        self.scribe.set_script(Script::Level);
        self.scribe.cell_border(0..0);
    }
}

/// The rows of a table or the cells of a row, which content controls may wrap.
fn named<'a>(parent: &'a Element, name: &str) -> Vec<&'a Element> {
    let own = |child: &'a Element| match child.name.as_str() {
        "sdt" | "sdtContent" | "customXml" | "ins" => named(child, name),
        other => Vec::from_iter((other == name).then_some(child)),
    };
    parent.children.iter().flat_map(own).collect()
}

fn count(properties: &Element, name: &str) -> Option<usize> {
    properties.value(name)?.parse::<u16>().ok().map(usize::from)
}
