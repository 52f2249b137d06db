//! A page, turned so that the text that runs in one direction is upright.

use std::ops::Range;

use super::rules::Rules;
use crate::read::pdf::page::{Direction, Glyph, Page, words};

/// Why a table's grid cannot be trusted, as a clause about the table.
pub type GridDoubt = &'static str;

pub struct Sheet<'p> {
    pub glyphs: &'p [Glyph],
    pub direction: Direction,
    pub rules: Rules,
}

impl<'p> Sheet<'p> {
    /// `None` if no digit runs that way, since there is then no table of results.
    pub fn with_digits(page: &'p Page, direction: Direction) -> Option<Self> {
        page.glyphs.iter().find(|it| it.direction == direction && it.c.is_ascii_digit())?;
        let rules = Rules::new(&page.rules, direction.frame()?);
        Some(Self { glyphs: &page.glyphs, direction, rules })
    }

    /// What some glyphs print, with one space between words.
    pub fn text(&self, glyphs: Range<usize>) -> String {
        let mut text = String::new();
        for word in words(&self.glyphs[glyphs]) {
            text.extend((!text.is_empty()).then_some(' '));
            text.extend(word.iter().map(|glyph| glyph.c));
        }
        text
    }
}
