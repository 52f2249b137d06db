//! One sheet of an Excel workbook. A formula counts by its saved value, and is never computed.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use jiff::civil::DateTime;

use super::block::Block;
use super::cells::Cell;
use super::context::{Context, Lease};
use super::lexicon::Kind;
use super::{Reading, header, npz};
use retally_base::error::{Error, Result};
use retally_base::text::{counted, suggest};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A cell that is not empty.
struct Placed<'a> {
    /// From 0, like `column`.
    row: usize,
    column: usize,
    content: Content<'a>,
}

enum Content<'a> {
    Typed(Cell<'a>),
    Text(Cow<'a, str>, Kind),
}

pub fn read(
    bytes: &[u8],
    context: &Context,
    table: &mut Block,
    reading: &mut Reading,
) -> Result<()> {
    let damaged = |cause: XlsxError| context.damaged("xlsx", cause);
    let _unpacked = reserve_unpacked(bytes, context)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheet = choose_sheet(&workbook, context, reading)?;
    let cells = cells(&mut workbook, &sheet).map_err(damaged)?;
    reading.sheet = Some(sheet);

    let rows: Vec<&[Placed]> = cells.chunk_by(|a, b| a.row == b.row).collect();
    let Grid { names, first_column, body } = find_grid(&rows, context, reading)?;
    let rules = table.rules;
    let mut block = Block::with_names(rules, &names, context)?;
    block.grow_to(body.len(), context)?;
    for (row, cells) in body.iter().enumerate() {
        for Placed { column, content, .. } in *cells {
            let Some(cells) = &mut block.columns[column - first_column].cells else { continue };
            cells.skip_to(row);
            match content {
                Content::Typed(cell) => cells.push(cell.clone()),
                Content::Text(text, kind) => cells.push_text(text, *kind, rules),
            }
        }
    }
    reading.notes.extend(body.last().and_then(|last| header::totals_note(&last[0].text())));
    table.append(block, context)
}

/// Unpacks every member into nothing, to learn its true size before the library holds any of it.
fn reserve_unpacked<'a>(bytes: &[u8], context: &Context<'a>) -> Result<Lease<'a>> {
    let damaged = |cause: io::Error| context.damaged("xlsx", cause);
    let mut archive = npz::open(Cursor::new(bytes)).map_err(damaged)?;
    let mut lease = Lease::new(context.budget);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(|cause| damaged(cause.into()))?;
        let declared = member.size();
        lease.grow(declared as usize, &context.path)?;
        if io::copy(&mut member.take(declared + 1), &mut io::sink()).map_err(damaged)? != declared {
            return Err(context.damaged("xlsx", "a member is not of the size that it declares"));
        }
    }
    Ok(lease)
}

fn choose_sheet(workbook: &Workbook, context: &Context, reading: &mut Reading) -> Result<String> {
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    if let Some(wanted) = &context.options.sheet {
        let names = sheets.map(|sheet| sheet.name.as_str());
        let found = names.clone().find(|name| name.trim().eq_ignore_ascii_case(wanted.trim()));
        return found.map(String::from).ok_or_else(|| Error {
            hint: suggest(wanted, names),
            ..context.unreadable(format!("it has no sheet `{wanted}`"))
        });
    }
    let mut visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let first = &visible.next().ok_or_else(|| context.unreadable("it has no visible sheet"))?.name;
    if let others @ 1.. = visible.count() {
        let sheets = counted(others + 1, "sheet");
        reading.notes.push(format!("`{first}` is the first of {sheets}; `sheet` chooses another"));
    }
    Ok(first.clone())
}

/// The sheet's cells, by row and then by column.
fn cells<'a>(workbook: &'a mut Workbook, sheet: &str) -> Result<Vec<Placed<'a>>, XlsxError> {
    const MAX_COLUMNS: u32 = 1 << 14;
    let (mut reader, mut cells) = (workbook.worksheet_cells_reader(sheet)?, Vec::new());
    while let Some(cell) = reader.next_cell_with_formula()? {
        let (row, column) = cell.pos;
        if column >= MAX_COLUMNS {
            return Err(XlsxError::Unexpected("a cell lies past the last column"));
        }
        let content = content(cell.value, cell.formula.is_some());
        cells.extend(content.map(|content| Placed {
            row: row as usize,
            column: column as usize,
            content,
        }));
    }
    cells.sort_by_key(|cell| (cell.row, cell.column));
    if cells.array_windows().any(|[a, b]| (a.row, a.column) == (b.row, b.column)) {
        return Err(XlsxError::Unexpected("a cell is given twice"));
    }
    Ok(cells)
}

fn content(value: DataRef<'_>, has_formula: bool) -> Option<Content<'_>> {
    let untyped =
        |text: Cow<'static, str>| (!text.is_empty()).then_some(Content::Text(text, Kind::Untyped));
    Some(Content::Typed(match value {
        DataRef::Empty if has_formula => Cell::Fault(
            "holds a formula with no saved value; open the workbook in a spreadsheet and save it",
        ),
        DataRef::Empty => return None,
        DataRef::SharedString(text) if text.trim().is_empty() => return None,
        DataRef::SharedString(text) => {
            return Some(Content::Text(text.trim().into(), Kind::Untyped));
        }
        DataRef::String(text) => return untyped(text.trim().to_owned().into()),
        DataRef::Error(error) => return Some(Content::Text(error.to_string().into(), Kind::Error)),
        DataRef::Bool(truth) => Cell::integer(truth),
        DataRef::Int(integer) => Cell::integer(integer),
        DataRef::Float(real) if real.fract() == 0.0 && real.abs() < 2f64.powi(53) => {
            Cell::integer(real as i64)
        }
        DataRef::Float(real) => Cell::real(real),
        DataRef::DateTime(span) if span.is_duration() => Cell::real(span.as_f64()),
        DataRef::DateTime(moment) => Cell::time(iso(&moment)),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::String(text.into()),
    }))
}

/// A serial number below 1 is a time of day, and a whole one is a date.
fn iso(moment: &ExcelDateTime) -> Option<String> {
    const YEAR_10000: f64 = 2_958_466.0;
    let serial = Some(moment.as_f64()).filter(|serial| (0.0..YEAR_10000).contains(serial))?;
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|it| it as i8);
    let nanos = i32::from(milli) * 1_000_000;
    let moment = DateTime::new(year as i16, month, day, hour, minute, second, nanos).ok()?;
    Some(match serial {
        ..1.0 => moment.time().to_string(),
        _ if serial.fract() == 0.0 => moment.date().to_string(),
        _ => moment.to_string(),
    })
}

impl Placed<'_> {
    fn text(&self) -> String {
        match &self.content {
            Content::Text(text, _) | Content::Typed(Cell::String(text)) => text.to_string(),
            Content::Typed(Cell::Number(number)) => number.spelling(),
            Content::Typed(_) => String::new(),
        }
    }
}

/// Where the table lies in the sheet.
struct Grid<'a> {
    names: Vec<String>,
    first_column: usize,
    body: &'a [&'a [Placed<'a>]],
}

fn find_grid<'a>(
    rows: &'a [&'a [Placed]],
    context: &Context,
    reading: &mut Reading,
) -> Result<Grid<'a>> {
    let options = context.options;
    let header = match (options.header_row, &options.columns) {
        (Some(wanted), _) => {
            Some(rows.iter().position(|row| row[0].row + 1 == wanted).ok_or_else(|| {
                context.unreadable(format!("`header_row` is {wanted}, but that row is blank"))
            })?)
        }
        _ if rows.is_empty() => {
            return Err(context
                .unreadable("the sheet is empty")
                .hint("choose another with `sheet`"));
        }
        (None, Some(_)) => None,
        (None, None) => {
            let (sample, columns) = (&rows[..rows.len().min(header::SAMPLE_ROWS)], span(rows));
            let sample: Vec<_> = sample.iter().map(|row| texts(row, &columns)).collect();
            let index = header::find(&sample);
            reading.notes.extend(header::vet(&sample[index], index, context)?);
            Some(index)
        }
    };
    reading.header_row = header.map(|index| rows[index][0].row + 1);
    let rows = &rows[header.unwrap_or(0)..];
    let columns = span(rows);
    let names = options.columns.clone().unwrap_or_else(|| texts(rows[0], &columns));
    if names.len() != columns.len() {
        let (named, found) = (names.len(), counted(columns.len(), "column"));
        return Err(context.unreadable(format!("the sheet has {found}, and `columns` has {named}")));
    }
    Ok(Grid { names, first_column: columns.start, body: &rows[usize::from(header.is_some())..] })
}

/// The columns from the first that these rows fill to the last.
fn span(rows: &[&[Placed]]) -> std::ops::Range<usize> {
    let columns = rows.iter().flat_map(|row| row.iter().map(|cell| cell.column));
    columns.clone().min().unwrap_or(0)..columns.max().map_or(0, |last| last + 1)
}

fn texts(row: &[Placed], columns: &std::ops::Range<usize>) -> Vec<String> {
    let mut texts = vec![String::new(); columns.len()];
    row.iter().for_each(|cell| texts[cell.column - columns.start] = cell.text());
    texts
}
