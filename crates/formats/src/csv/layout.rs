//! Detects a file's delimiter and header from its first rows, by the rule in `docs/formats.md`.

use super::records::{Dialect, Flaw, Records};
use crate::context::Context;
use crate::number::{is_number, spelled};
use crate::{format, header};
use retally_base::error::Result;
use retally_base::lines::{line_at, line_starts};

/// In order of preference. Commas come after semicolons because they also occur in numbers.
const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

pub struct Layout {
    pub dialect: Dialect,
    pub names: Vec<String>,
    pub header_line: Option<usize>,
    /// Where the rows begin.
    pub body: usize,
    /// Semicolons part the cells, and the first rows hold numbers like `12,5` and none like `12.5`.
    pub shows_decimal_commas: bool,
    pub note: Option<String>,
}

impl Layout {
    pub fn detect(text: &str, context: &Context) -> Result<Self> {
        let options = context.options;
        let (announced, start) = excel_announcement(text).unzip();
        let start = match options.header_row {
            None => start.unwrap_or(0),
            Some(line) => start_of_line(text, line).ok_or_else(|| {
                context
                    .unreadable(format!("`header_row` is {line}, but that line is blank or absent"))
            })?,
        };
        let sample = |delimiter| {
            Sample::take(
                text,
                start,
                Dialect { delimiter, quoting: options.quoting != Some(false) },
                context,
            )
        };
        let extension = format::extension(&context.path);
        let by_extension = (extension.as_deref() == Some("tsv")).then_some('\t');
        let sample = match options.delimiter.or(announced).or(by_extension) {
            Some(delimiter) => sample(delimiter),
            None => {
                let splitting =
                    DELIMITERS.into_iter().map(sample).filter(|it| it.splits() && !it.is_stray());
                let spaced = || {
                    Some(sample(' '))
                        .filter(|it| extension.as_deref() != Some("csv") && it.is_aligned())
                };
                // One column. A comma in it is then a ragged row, unless it is the decimal mark.
                let single = || sample(if options.decimal == Some(',') { ';' } else { ',' });
                splitting.min_by_key(Sample::rank).or_else(spaced).unwrap_or_else(single)
            }
        };
        sample.into_layout(text, start, context)
    }
}

/// Excel's first line `sep=;`, and where the next begins.
fn excel_announcement(text: &str) -> Option<(char, usize)> {
    let second_line = line_starts(text.as_bytes()).next()?;
    let mut rest = text[..second_line].trim_end_matches(['\r', '\n']).strip_prefix("sep=")?.chars();
    rest.next().filter(|_| rest.next().is_none()).map(|delimiter| (delimiter, second_line))
}

fn start_of_line(text: &str, line: usize) -> Option<usize> {
    let start = [0].into_iter().chain(line_starts(text.as_bytes())).nth(line.checked_sub(1)?)?;
    (!text[start..].starts_with(['\r', '\n']) && start < text.len()).then_some(start)
}

/// The first rows that are not blank, as one delimiter splits them.
struct Sample {
    dialect: Dialect,
    rows: Vec<Vec<String>>,
    /// Where each row begins and ends.
    extents: Vec<(usize, usize)>,
    /// What ended the sample early, and in the record that begins where.
    flaw: Option<(Flaw, usize)>,
    header: Option<usize>,
    width: usize,
}

impl Sample {
    fn take(text: &str, start: usize, dialect: Dialect, context: &Context) -> Self {
        const ENOUGH_CELLS: usize = 1 << 18;
        let mut records = Records::new(text, start, dialect);
        let (mut rows, mut extents, mut flaw, mut cells) = (Vec::new(), Vec::new(), None, 0);
        while records.at < text.len() && rows.len() < header::SAMPLE_ROWS && cells < ENOUGH_CELLS {
            let begins = records.at;
            if let Err(found) = records.advance() {
                flaw = Some((found, begins));
                break;
            }
            if !records.is_blank(0) {
                let mut row: Vec<_> =
                    records.fields.iter().map(|it| it.text().trim().to_owned()).collect();
                // In `# x y`, as NumPy and gnuplot write a header, the mark is no column.
                if dialect.delimiter == ' ' && row.len() > 1 && row[0] == "#" {
                    row.remove(0);
                    row[0].insert(0, '#');
                }
                rows.push(row);
                extents.push((begins, records.at));
                cells += records.fields.len();
            }
        }
        let options = context.options;
        let header = match (options.header_row, &options.columns) {
            (Some(_), _) => Some(0),
            (None, Some(_)) => None,
            (None, None) => Some(header::find(&rows)),
        };
        let found = || rows.get(header?).map(Vec::len);
        let width = options.columns.as_ref().map(Vec::len).or_else(found).unwrap_or(0);
        Self { dialect, rows, extents, flaw, header, width }
    }

    /// Whether the mark is only part of a few cells of one column of text, most rows being whole.
    fn is_stray(&self) -> bool {
        let whole =
            self.rows.iter().filter(|row| row.len() == 1 && !row[0].starts_with('#')).count();
        self.dialect.delimiter != ','
            && self.rows[0].len() == 1
            && 2 * whole > self.rows.len()
            && !self.body().iter().flatten().any(|cell| is_number(cell))
    }

    fn body(&self) -> &[Vec<String>] {
        self.rows.get(self.header.map_or(0, |header| header + 1)..).unwrap_or_default()
    }

    fn ragged_rows(&self) -> usize {
        self.body().iter().filter(|row| row.len() != self.width).count()
    }

    fn splits(&self) -> bool {
        self.width > 1 && self.rows.iter().any(|row| row.len() > 1)
    }

    /// Lower is better: most rows fit the header, the header comes early, all rows fit it.
    fn rank(&self) -> impl Ord + use<> {
        let ragged = self.ragged_rows();
        let splits_only_a_title = self.body().first().is_some_and(|row| row.len() == 1);
        (
            2 * ragged > self.body().len() || splits_only_a_title,
            self.header,
            ragged > 0 || self.flaw.is_some(),
        )
    }

    /// Spaces also occur in text, so they must part every row evenly, and part off a number.
    fn is_aligned(&self) -> bool {
        self.splits()
            && self.ragged_rows() == 0
            && self.body().iter().flatten().any(|it| is_number(it))
    }

    fn into_layout(self, text: &str, start: usize, context: &Context) -> Result<Layout> {
        let only = |mark, other| {
            let mut cells = self.body().iter().flatten();
            cells.any(|cell| spelled(cell, mark).is_some() && spelled(cell, other).is_none())
        };
        let mut layout = Layout {
            dialect: self.dialect,
            names: context.options.columns.clone().unwrap_or_default(),
            header_line: None,
            body: start,
            shows_decimal_commas: self.dialect.delimiter == ';'
                && only(',', '.')
                && !only('.', ','),
            note: None,
        };
        let Some(index) = self.header else { return Ok(layout) };
        let Some(names) = self.rows.get(index) else {
            return Err(match self.flaw {
                Some((flaw, at)) => super::refusal(flaw, text, at, None, &layout, context),
                None => context.unreadable("it is empty"),
            });
        };
        if context.options.header_row.is_none() {
            layout.note = header::vet(names, index, context)?;
        }
        if context.options.columns.is_none() {
            layout.names.clone_from(names);
            if self.dialect.delimiter == ' ' {
                layout.names[0] = names[0].trim_start_matches('#').into();
            }
        }
        let (begins, body) = self.extents[index];
        Ok(Layout { header_line: Some(line_at(text.as_bytes(), begins)), body, ..layout })
    }
}
