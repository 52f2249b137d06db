//! The colours and the alignment that the terminal's renderings share.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use retally_verify::judge::Status;
use retally_verify::report::wording::mark;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// A status in a fixed width.
pub fn badge(status: Status) -> String {
    let style = colour(status);
    format!("{style}{} {:<10}{style:#}", mark(status), status.to_string())
}

pub fn colour(status: Status) -> Style {
    let colour = match status {
        Status::Confirmed => AnsiColor::Green,
        Status::Consistent => AnsiColor::Cyan,
        Status::Computed => return Style::new(),
        Status::Skipped => AnsiColor::Yellow,
        Status::Refuted | Status::Error => AnsiColor::Red,
    };
    BOLD.fg_color(Some(colour.into()))
}

pub fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}
