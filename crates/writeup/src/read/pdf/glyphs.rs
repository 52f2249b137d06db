//! Each page's glyphs, from `pdf-extract`.

use pdf_extract::{Document, MediaBox, OutputDev, OutputError, Transform};

use super::prepare::prepare;
use retally_base::limits::TEXT_BYTES;

/// Places are along and across the glyph's own baseline, so a table set sideways reads as any.
pub struct Glyph {
    pub c: char,
    pub x: f64,
    pub end: f64,
    pub y: f64,
    pub size: f64,
}

pub enum Failure {
    Damaged,
    Locked,
    TooLong,
}

pub fn read(bytes: &[u8]) -> Result<Vec<Vec<Glyph>>, Failure> {
    let mut document = Document::load_mem(bytes).map_err(|_| Failure::Damaged)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| Failure::Locked)?;
    }
    prepare(&mut document).ok_or(Failure::Damaged)?;
    let mut collector = Collector { pages: Vec::new(), count: 0 };
    for number in document.get_pages().into_keys() {
        // Page by page, since the library remembers fonts by names that pages may reuse.
        let outcome = pdf_extract::output_doc_page(&document, &mut collector, number);
        if collector.count > TEXT_BYTES {
            return Err(Failure::TooLong);
        }
        outcome.map_err(|_| Failure::Damaged)?;
    }
    Ok(collector.pages)
}

struct Collector {
    pages: Vec<Vec<Glyph>>,
    count: usize,
}

impl OutputDev for Collector {
    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        self.pages.push(Vec::new());
        Ok(())
    }

    fn output_character(
        &mut self,
        matrix: &Transform,
        width: f64,
        spacing: f64,
        font_size: f64,
        text: &str,
    ) -> Result<(), OutputError> {
        self.count += text.len();
        if self.count > TEXT_BYTES {
            return Err(std::fmt::Error.into());
        }
        let length = |x: f64, y: f64| (x * x + y * y).sqrt();
        let scale = length(matrix.m11, matrix.m12);
        let (cosine, sine) = (matrix.m11 / scale, matrix.m12 / scale);
        let (x, y) =
            (matrix.m31 * cosine + matrix.m32 * sine, matrix.m32 * cosine - matrix.m31 * sine);
        let (end, size) = (
            x + (width * font_size + spacing) * scale,
            font_size.abs() * length(matrix.m21, matrix.m22),
        );
        if let Some(page) =
            self.pages.last_mut().filter(|_| size > 0.0 && (end + y + size).is_finite())
        {
            // A glyph with no meaning may be a minus sign, so it must not vanish.
            let known = |c: char| {
                if c == '\0' || ('\u{e000}'..='\u{f8ff}').contains(&c) { '\u{fffd}' } else { c }
            };
            let text = if text.is_empty() { "\u{fffd}" } else { text };
            page.extend(text.chars().map(|c| Glyph { c: known(c), x, end, y, size }));
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
