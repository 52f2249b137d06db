//! Which captions and labels belong to which tables.
//!
//! A caption belongs to the tables of the smallest environment that holds both. A table inside a
//! subfloat also gets the caption of the float around it.

use std::ops::Range;

use retally_base::error::Result;

use crate::prose::BlockKind;
use crate::read::latex::Reader;
use crate::read::latex::cursor::Cursor;
use crate::read::latex::environment::Kind;

/// The tables and captions of an environment, in order.
#[derive(Default)]
pub struct Contents(Vec<Item>);

enum Item {
    /// As the scribe numbers them.
    Table(usize),
    Caption(Range<usize>),
    Label(String),
}

impl Reader<'_, '_> {
    pub(in crate::read::latex) fn caption(&mut self, text: Cursor) -> Result<()> {
        // In a `longtable` too, it is a paragraph of its own.
        let is_in_table = self.grid().is_some();
        self.forget_last();
        self.scribe.block(BlockKind::Paragraph);
        let (start, index) = (self.scribe.position(), self.contents().map_or(0, |all| all.len()));
        self.read_group(text)?;
        let span = start..self.scribe.position();
        // A `longtable`'s second caption is for the pages that it continues on.
        let is_repeated =
            |all: &[Item]| is_in_table && matches!(all.first(), Some(Item::Caption(_)));
        if let Some(all) = self.contents().filter(|all| !span.is_empty() && !is_repeated(all)) {
            all.insert(index.min(all.len()), Item::Caption(span));
        }
        self.restart_cell();
        self.scribe.block(if is_in_table { BlockKind::Row } else { BlockKind::Paragraph });
        Ok(())
    }

    pub(in crate::read::latex) fn label(&mut self) -> Result<()> {
        self.input.skip_options();
        let label = self.spelled_argument()?;
        self.add_label(label);
        Ok(())
    }

    pub(in crate::read::latex) fn add_label(&mut self, label: String) {
        if let Some(all) = self.contents() {
            all.push(Item::Label(label));
        }
    }

    pub(in crate::read::latex) fn add_table(&mut self, id: usize) {
        self.contents().into_iter().for_each(|all| all.push(Item::Table(id)));
    }

    /// `\subfloat[caption]{content}`, and `\subcaptionbox{caption}{content}` with its kin.
    pub(in crate::read::latex) fn subfloat(&mut self, name: &str) -> Result<()> {
        self.input.eat("*");
        // Of two options, the first is for the list of figures.
        let mut caption = std::iter::from_fn(|| self.input.leading_option()).last();
        if name.ends_with("box") || name == "tbl" {
            caption = Some(self.input.argument());
            self.input.skip_options();
        }
        let (content, open) = (self.input.argument(), self.environments.len());
        self.open_environment(name, Kind::Float);
        caption.map_or(Ok(()), |caption| self.caption(caption))?;
        self.read(content)?;
        self.close_environments(open)
    }

    /// Gives the tables of an environment that has ended their captions, and passes on to the
    /// environment around it what may still find a partner there.
    pub(in crate::read::latex) fn attach_captions(
        &mut self,
        Contents(items): Contents,
        is_float: bool,
    ) {
        self.input.bytes += size_of_val(&items[..]);
        let position = |test: fn(&Item) -> bool| items.iter().position(test);
        let first_table = position(|item| matches!(item, Item::Table(_)));
        let first_caption = position(|item| matches!(item, Item::Caption(_)));
        let is_paired = first_table.is_some() && (first_caption.is_some() || is_float);
        if is_paired {
            // Each caption, with the labels after it, and the tables that it stands above or below.
            let mut sets = vec![(None, Vec::new(), Vec::new())];
            let (mut waiting, is_above) = (Vec::new(), first_caption < first_table);
            for item in &items {
                let last = sets.len() - 1;
                match item {
                    Item::Label(label) => sets[last].1.push(label),
                    Item::Table(id) if is_above => sets[last].2.push(*id),
                    Item::Table(id) => waiting.push(*id),
                    Item::Caption(span) if sets[last].0.is_none() => {
                        sets[last].0 = Some(span);
                        sets[last].2.append(&mut waiting);
                    }
                    Item::Caption(span) => {
                        sets.push((Some(span), Vec::new(), std::mem::take(&mut waiting)))
                    }
                }
            }
            sets.last_mut().into_iter().for_each(|last| last.2.append(&mut waiting));
            for (caption, labels, tables) in sets {
                for id in tables {
                    let table = self.scribe.table_mut(id);
                    let slot = if table.caption.is_none() {
                        &mut table.caption
                    } else {
                        &mut table.outer_caption
                    };
                    *slot = slot.take().or(caption.cloned());
                    let mut labels = labels.iter().take(MOST_LABELS).map(|label| label.to_string());
                    table.label = table.label.take().or_else(|| labels.next());
                    table.other_labels.extend(labels);
                }
            }
        }
        let goes_on = |item: &Item| matches!(item, Item::Table(_)) || !(is_paired || is_float);
        if let Some(outer) = self.contents() {
            outer.extend(items.into_iter().filter(goes_on));
        }
    }

    fn contents(&mut self) -> Option<&mut Vec<Item>> {
        Some(&mut self.environments.last_mut()?.contents.0)
    }
}

/// The most labels that one caption gives a table.
const MOST_LABELS: usize = 8;
