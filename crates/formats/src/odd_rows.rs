//! Rows that may be no data, and the error for a claim that counts one.

/// A row that may be no data.
#[derive(Clone, Copy, Debug)]
pub struct OddRow {
    /// From 0, within its file.
    pub row: usize,
    pub oddity: Oddity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    Total,
    RepeatedHeader,
    /// More headings under the header, such as units or a survey's questions.
    Heading {
        skip_rows: usize,
    },
    /// A note under the table, such as its source.
    Footnote,
    Hidden,
}

impl Oddity {
    /// Whether the input's `totals` key says what to do with such a row.
    pub fn follows_totals_key(self) -> bool {
        matches!(self, Oddity::Total | Oddity::RepeatedHeader | Oddity::Footnote)
    }

    /// The cause and the line to add, to follow the row's place.
    pub fn explanation(self) -> String {
        let by_totals = |what: &str| {
            format!(
                "it {what}; leave it out with `where`, or set `totals = \"drop\"` or `\"keep\"` on \
                 the input"
            )
        };
        match self {
            Oddity::Total => by_totals("totals the other rows"),
            Oddity::RepeatedHeader => by_totals("repeats the header"),
            Oddity::Footnote => by_totals("is a note under the table"),
            Oddity::Heading { skip_rows } => format!(
                "it holds more headings, and no data; set `skip_rows = {skip_rows}` on the input, \
                 or `skip_rows = 0` if it is data"
            ),
            Oddity::Hidden => {
                "it is hidden in the sheet; set `hidden_rows = \"keep\"` or `\"drop\"` on the input"
                    .into()
            }
        }
    }
}

/// Whether a row with only this first cell is a note under a table, and not a case with no values.
pub fn is_footnote(cell: &str) -> bool {
    let label = cell.split_once(':').map(|(label, _)| label.trim());
    let is_label = |word: &&str| label.is_some_and(|label| label.eq_ignore_ascii_case(word));
    ["source", "sources", "data source", "note", "notes"].iter().any(is_label)
        || cell.starts_with(['*', '†', '#', '©']) && cell.contains(' ')
        || cell.starts_with("Note. ")
}
