//! Jupyter notebooks: their Markdown cells and saved outputs. Code is no part of the write-up.

use std::sync::Arc;

use retally_base::decode::decode;
use retally_base::error::{Error, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Draft, html, latex, markdown, plain};
use crate::prose::BlockKind;
use crate::scribe::Scribe;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<NotebookCell>,
}

#[derive(Deserialize)]
struct NotebookCell {
    cell_type: String,
    source: Option<Lines>,
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Output {
    /// Of a stream: `stdout` or `stderr`.
    name: Option<String>,
    text: Option<Lines>,
    data: Option<Renderings>,
}

/// One result in each of the forms that its program offered. A viewer shows only the richest.
#[derive(Deserialize)]
struct Renderings {
    #[serde(rename = "text/html")]
    html: Option<Lines>,
    #[serde(rename = "text/markdown")]
    markdown: Option<Lines>,
    #[serde(rename = "text/latex")]
    latex: Option<Lines>,
    #[serde(rename = "image/png")]
    png: Option<IgnoredAny>,
    #[serde(rename = "image/jpeg")]
    jpeg: Option<IgnoredAny>,
    #[serde(rename = "image/svg+xml")]
    svg: Option<IgnoredAny>,
    #[serde(rename = "application/vnd.jupyter.widget-view+json")]
    widget: Option<IgnoredAny>,
    #[serde(rename = "text/plain")]
    plain: Option<Lines>,
}

/// A text, which a notebook may store whole or line by line.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text, or a list of its lines")]
enum Lines {
    Whole(String),
    Split(Vec<String>),
}

impl Lines {
    fn joined(self) -> Arc<str> {
        match self {
            Lines::Whole(text) => text.into(),
            Lines::Split(lines) => lines.concat().into(),
        }
    }
}

/// Writes a notebook's cells in order.
pub fn read(draft: &mut Draft, bytes: &[u8]) -> Result<()> {
    let unreadable = |cause: String| {
        Error::does_not_hold(format!("cannot read {} as a notebook: {cause}", draft.path))
            .hint("open it in Jupyter and save it again")
    };
    let decoded = decode(bytes, None)
        .map_err(|cause| unreadable(format!("line {} is not UTF-8", cause.line)))?;
    let notebook: Notebook =
        serde_json::from_str(&decoded.text).map_err(|cause| unreadable(cause.to_string()))?;
    let scribe = &mut draft.scribe;
    for cell in notebook.cells {
        scribe.next_part();
        if let Some(source) = cell.source.filter(|_| cell.cell_type == "markdown") {
            markdown::read(scribe, &source.joined());
        }
        for output in cell.outputs {
            write_output(scribe, output);
            scribe.block(BlockKind::Paragraph);
        }
    }
    Ok(())
}

fn write_output(scribe: &mut Scribe, output: Output) {
    match (output.text.map(Lines::joined), output.data) {
        // Warnings and progress bars can be quoted, and hold no figures to check.
        (Some(text), _) if output.name.as_deref() == Some("stderr") => {
            plain::code(scribe, &text, 0..text.len());
        }
        (Some(text), _) => write_printed(scribe, &text),
        (_, Some(Renderings { html: Some(text), .. })) => html::read(scribe, &text.joined()),
        (_, Some(Renderings { markdown: Some(text), .. })) => {
            markdown::read(scribe, &text.joined())
        }
        (_, Some(Renderings { latex: Some(text), .. })) => {
            let text = text.joined();
            latex::read_formula(scribe, &text, 0..text.len());
        }
        // Beside a picture, the text is a stand-in such as `<Figure size 640x480>`.
        (
            _,
            Some(Renderings {
                plain: Some(text),
                png: None,
                jpeg: None,
                svg: None,
                widget: None,
                ..
            }),
        ) => {
            write_printed(scribe, &text.joined());
        }
        _ => {}
    }
}

/// Each line that a program printed stands alone, so the figures of two lines never join.
fn write_printed(scribe: &mut Scribe, text: &str) {
    for line in text.lines() {
        // After a carriage return, as in a progress bar, the line is written again.
        let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
        scribe.block(BlockKind::Paragraph);
        for (index, column) in shown.split("  ").flat_map(|part| part.split('\t')).enumerate() {
            if index > 0 {
                scribe.wide_gap(0..0);
            }
            plain::inline(scribe, column, 0..column.len());
        }
    }
}
