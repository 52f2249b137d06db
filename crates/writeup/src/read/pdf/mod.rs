//! PDFs with text. Glyphs are read in the order in which they are drawn, which typesetters keep
//! column by column. Their sizes and places give back words, superscripts, paragraphs and tables.

mod draw;
mod line;
mod line_numbers;
mod page;
mod paragraphs;
mod phrases;
mod tables;

use retally_base::error::{Error, Result, contain};
use retally_base::limits::TEXT_BYTES;

use super::too_long;
use crate::prose::UNKNOWN;
use crate::scribe::Scribe;
use line::Line;
use line_numbers::LineNumbers;
use tables::Tables;

/// What each line and each cell counts towards the limit on text, for the memory that it takes.
const BYTES_PER_PART: usize = 16;

/// Why a PDF is not read.
enum Refusal {
    Damaged,
    Locked,
    NoText,
    UnnamedGlyphs,
    TooLong,
    TooIntricate,
    CrowdedPage,
}

/// Writes a PDF's text and tables.
pub fn read(scribe: &mut Scribe, path: &str, bytes: &[u8]) -> Result<()> {
    let write = || {
        let (lines, tables) = lines_and_tables(bytes)?;
        let passages = paragraphs::write(lines, scribe);
        tables.write(&passages, scribe);
        Ok(())
    };
    contain(write).unwrap_or(Err(Refusal::Damaged)).map_err(|refusal| refusal.explain(path))
}

fn lines_and_tables(bytes: &[u8]) -> Result<(Vec<Line>, Tables), Refusal> {
    let (mut lines, mut tables) = (Vec::new(), Tables::default());
    let (mut line_numbers, mut number) = (LineNumbers::default(), 0);
    let (mut length, mut known, mut unknown) = (0, 0, 0);
    draw::each_page(bytes, |mut page| {
        number += 1;
        line_numbers.remove_from(&mut page.glyphs);
        let passages = tables.find_on(&page, number);
        let first = lines.len();
        lines.extend(line::lines(&page.glyphs, number, &passages));
        length += BYTES_PER_PART * passages.len();
        length +=
            lines[first..].iter().map(|line| line.text.len().max(BYTES_PER_PART)).sum::<usize>();
        unknown += page.glyphs.iter().filter(|glyph| glyph.c == UNKNOWN).count();
        known += page.glyphs.iter().filter(|glyph| glyph.c.is_alphanumeric()).count();
        if length > TEXT_BYTES { Err(Refusal::TooLong) } else { Ok(()) }
    })?;
    match (lines.is_empty(), unknown > 20 * known) {
        (true, _) => Err(Refusal::NoText),
        (_, true) => Err(Refusal::UnnamedGlyphs),
        _ => Ok((lines, tables)),
    }
}

impl Refusal {
    fn explain(self, path: &str) -> Error {
        let unreadable = |cause: &str, hint: &str| {
            Error::does_not_hold(format!("cannot read {path}: {cause}")).hint(hint)
        };
        let past_limit = |limit: &str| {
            Error::could_not_run(format!("{path} is past the limit on {limit}"))
                .hint("save its largest figures as images, or check the file that it was made from")
        };
        let remake = "export it again, or check the file that it was made from";
        match self {
            Refusal::Damaged => {
                unreadable("it is damaged, or not a kind of PDF that can be read", remake)
            }
            Refusal::Locked => unreadable("the PDF needs a password", "save a copy without one"),
            Refusal::NoText => {
                unreadable("the PDF has no text", "if it is a scan, run it through OCR first")
            }
            Refusal::UnnamedGlyphs => {
                unreadable("its fonts do not say which characters they print", remake)
            }
            Refusal::TooLong => too_long(path),
            Refusal::TooIntricate => past_limit("drawing commands"),
            Refusal::CrowdedPage => past_limit("the glyphs of one page"),
        }
    }
}

#[cfg(test)]
mod tests;
