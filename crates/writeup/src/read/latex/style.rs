//! Groups, and the style that lasts until one ends: bold type, formulas and siunitx's settings.

use std::sync::Arc;

use retally_base::error::Result;

use super::Reader;
use super::cursor::Cursor;
use super::siunitx::NumberStyle;
use crate::prose::BoldMarkup;

/// The most bytes in the body of a macro that only makes its argument bold.
const LONGEST_WRAPPER: usize = 300;

#[derive(Clone, Default)]
pub struct Style {
    pub weight: Weight,
    pub is_math: bool,
    /// Whether the formula started with `$$`.
    is_displayed: bool,
    /// The weight of the text around the formula.
    text_weight: Weight,
    pub numbers: Arc<NumberStyle>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Weight {
    #[default]
    Normal,
    /// With the markup whose removal would make it normal, if there is any.
    Bold(Option<BoldMarkup>),
}

/// An open group.
pub struct Group {
    outer: Style,
    /// False for the argument of an unknown command, whose definitions may outlive it.
    holds_definitions: bool,
}

impl Reader<'_, '_> {
    pub(super) fn open_group(&mut self) {
        self.groups.push(Group { outer: self.style.clone(), holds_definitions: true });
        self.definitions.open_group();
    }

    /// A brace cannot close an environment or a table's cell.
    pub(super) fn close_group(&mut self) {
        self.close_groups(self.groups.len().saturating_sub(1).max(self.environment_depth()));
    }

    /// Closes groups until `depth` are open.
    pub(super) fn close_groups(&mut self, depth: usize) {
        while self.groups.len() > depth {
            let Some(group) = self.groups.pop() else { break };
            self.set_weight(group.outer.weight.clone());
            self.style = group.outer;
            if group.holds_definitions {
                self.definitions.close_group();
            }
        }
    }

    pub(super) fn in_group(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let depth = self.groups.len();
        self.open_group();
        read(self)?;
        self.close_groups(depth.max(self.environment_depth()));
        Ok(())
    }

    pub(super) fn read_group(&mut self, cursor: Cursor) -> Result<()> {
        self.in_group(|reader| reader.read(cursor))
    }

    /// Reads an argument of an unknown command.
    pub(super) fn read_argument(&mut self, cursor: Cursor) -> Result<()> {
        let depth = self.groups.len();
        self.groups.push(Group { outer: self.style.clone(), holds_definitions: false });
        self.read(cursor)?;
        self.close_groups(depth.max(self.environment_depth()));
        Ok(())
    }

    pub(super) fn dollar(&mut self) {
        let (top, style) = (self.input.top(), &mut self.style);
        top.take(1);
        style.is_displayed = (!style.is_math || style.is_displayed) && top.eat("$");
        self.set_math(!self.style.is_math);
    }

    pub(super) fn set_math(&mut self, is_math: bool) {
        if is_math && !self.style.is_math {
            self.style.text_weight = self.style.weight.clone();
            self.output.last = self.output.last.filter(|&c| c != ' ');
        } else if !is_math && self.style.is_math {
            self.set_weight(self.style.text_weight.clone());
        }
        self.style.is_math = is_math;
    }

    /// `\textbf`, `\bfseries`, and the commands that undo them.
    pub(super) fn font(&mut self, name: &str, site: &Cursor) -> Result<()> {
        match name {
            "rm" | "mdseries" | "normalfont" | "unboldmath" => {
                self.input.skip_spaces();
                self.set_weight(Weight::Normal);
            }
            "bf" | "bfseries" | "boldmath" => {
                self.input.skip_spaces();
                self.embolden(bold_markup(site, None));
            }
            // It is typed in braces, and makes the number after them bold.
            "npboldmath" => {
                let is_braced = site.is_braced() && self.input.eat("}");
                let braced = site.part(site.at().saturating_sub(1)..site.span().end + 1);
                if is_braced {
                    self.close_group();
                }
                self.embolden(bold_markup(if is_braced { &braced } else { site }, None));
            }
            "fontseries" if self.input.argument().rest().contains('b') => self.embolden(None),
            "fontseries" => self.set_weight(Weight::Normal),
            _ => {
                let text = self.input.argument();
                self.in_group(|reader| {
                    reader.style.is_math &= !name.starts_with("text");
                    match name {
                        "textmd" | "textnormal" => reader.set_weight(Weight::Normal),
                        _ => reader.embolden(bold_markup(site, Some(&text))),
                    }
                    reader.read(text)
                })?;
            }
        }
        Ok(())
    }

    /// Text that is bold twice over stays bold without either markup.
    pub(super) fn embolden(&mut self, markup: Option<BoldMarkup>) {
        let is_normal = self.style.weight == Weight::Normal;
        self.set_weight(Weight::Bold(markup.filter(|_| is_normal)));
    }

    pub(super) fn set_weight(&mut self, weight: Weight) {
        if weight == self.style.weight {
            return;
        }
        let start = std::mem::replace(&mut self.weight_start, self.scribe.position());
        let old = std::mem::replace(&mut self.style.weight, weight);
        if let (Weight::Bold(markup), true) = (old, start < self.weight_start) {
            self.scribe.bold(start, markup);
        }
    }
}

/// The source that makes text bold: the command at `site` with the braces around its argument, or
/// the author's own macro for bold, such as `\best{…}`, that the command is in.
fn bold_markup<'a>(mut site: &'a Cursor, mut argument: Option<&'a Cursor>) -> Option<BoldMarkup> {
    while let Some(call) = &site.call {
        let (body, is_in_body) = (&call.body, |text: &Cursor| {
            text.call.as_ref().is_some_and(|own| Arc::ptr_eq(own, call))
        });
        // Removing such a macro would also remove something that it prints.
        let prints_more = || {
            body.rest().len() > LONGEST_WRAPPER
                || body.rest().contains(['^', '-', '+', '(', '&', '*'])
                || body.names().any(|name| name == "pm" || name == "%")
        };
        let ends_body = || body.source()[site.span().end..body.span().end].trim_start().is_empty();
        let wraps = argument.is_none_or(|text| text.rest().contains('#'));
        match &call.arguments[..] {
            [] if argument.is_some_and(|text| is_in_body(text) && text.has_digit()) => break,
            [] if ends_body() && !prints_more() => {}
            [Some(only)] if wraps && !prints_more() => argument = Some(only),
            _ => return None,
        }
        site = &call.site;
    }
    let (file, name) = (site.file, site.span());
    let Some(argument) = argument else {
        let after = &site.source()[name.end..];
        let end = name.end + after.len() - after.trim_start_matches(' ').len();
        return Some(BoldMarkup { file, open: name.start..end, close: end..end });
    };
    let inside = argument.span();
    let follows = argument.file == file
        && site.source().get(name.end..inside.start).is_some_and(|gap| gap.trim_start() == "{");
    (follows && argument.is_braced()).then(|| BoldMarkup {
        file,
        open: name.start..inside.start,
        close: inside.end..inside.end + 1,
    })
}
