//! Dense arrays, whichever file they came in: one dimension is a column, and two are vectors.
//! A matrix stays in its file's own bytes, and widens a row at a time.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use half::{bf16, f16};
use retally_base::column::Vectors;
use retally_base::doubts::FloatWidth;
use retally_base::error::Result;
use retally_base::text::counted;

use crate::block::Block;
use crate::cell::{Cell, Unusable};
use crate::cells::Cells;
use crate::context::FileContext;
use crate::dates::Tick;
use crate::format::FileRows;
use crate::number::{Number, fits_a_real};
use crate::rules::InputRules;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Boolean,
    Signed,
    Unsigned,
    Float,
    BrainFloat,
    /// Padded with zeros.
    Utf8,
    Utf32,
    /// A count of ticks, or with `None` a plain count. The least integer is missing.
    Time(Option<Tick>),
}

#[derive(Clone, Debug)]
pub struct ArrayLayout {
    pub element: Element,
    /// Bytes in one element: 1, 2, 4 or 8 for a number.
    pub width: usize,
    pub big_endian: bool,
    pub column_major: bool,
    pub shape: Vec<usize>,
}

impl ArrayLayout {
    /// `None` if no memory could hold it.
    pub fn bytes(&self) -> Option<usize> {
        self.shape.iter().try_fold(self.width, |bytes, &length| bytes.checked_mul(length))
    }

    fn float_width(&self) -> Option<FloatWidth> {
        match (self.element, self.width) {
            (Element::BrainFloat, _) => Some(FloatWidth::BrainFloat16),
            (Element::Float, 2) => Some(FloatWidth::Float16),
            (Element::Float, 4) => Some(FloatWidth::Float32),
            _ => None,
        }
    }

    fn cell<'a>(&self, bytes: &'a [u8]) -> Cell<'a> {
        let unsigned = |bytes: &[u8]| {
            let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
            if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
        };
        let signed = || (unsigned(bytes) << (64 - 8 * self.width)) as i64 >> (64 - 8 * self.width);
        match (self.element, self.width) {
            (Element::Boolean, _) => Cell::integer(unsigned(bytes) != 0),
            (Element::Signed, _) => Cell::integer(signed()),
            (Element::Unsigned, _) => Cell::integer(unsigned(bytes)),
            (Element::Float, 2) => Cell::real(f16::from_bits(unsigned(bytes) as u16)),
            (Element::Float, 4) => Cell::real(f32::from_bits(unsigned(bytes) as u32)),
            (Element::Float, _) => Cell::real(f64::from_bits(unsigned(bytes))),
            (Element::BrainFloat, _) => Cell::real(bf16::from_bits(unsigned(bytes) as u16)),
            (Element::Utf8, _) => Cell::utf8(
                &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1)],
            ),
            (Element::Utf32, _) => {
                let text = bytes.chunks(4).map(|unit| char::from_u32(unsigned(unit) as u32));
                text.collect::<Option<String>>().map_or(Cell::NOT_TEXT, |text| {
                    Cell::String(text.trim_end_matches('\0').to_owned().into())
                })
            }
            (Element::Time(_), _) if signed() == i64::MIN => Cell::Missing,
            (Element::Time(None), _) => Cell::integer(signed()),
            (Element::Time(Some(tick)), _) => Cell::time(tick.after_epoch(signed())),
        }
    }
}

/// A named array, or why it makes no column, which completes "column `name` …".
pub type Entry = (String, Result<ArrayLayout, String>);

/// Reads arrays as the columns of one run of rows. `load` is asked for the wanted ones only, by
/// index, and must give exactly the bytes that the layout says.
pub fn read<'a>(
    entries: &[Entry],
    mut load: impl FnMut(usize, &ArrayLayout) -> Result<Bytes>,
    context: &FileContext,
    rules: &'a InputRules<'a>,
) -> Result<FileRows<'a>> {
    let names: Vec<String> = entries.iter().map(|(name, _)| name.clone()).collect();
    let rows = common_length(entries, context, rules)?;
    let mut block = Block::with_names(rules, &names, context)?;
    block.grow_to(rows, context)?;
    for (index, cells) in block.wanted() {
        let cause = match &entries[index].1 {
            Err(cause) => cause.clone(),
            Ok(layout) if length(layout) != rows => {
                format!("has {}, and the other arrays have {rows}", counted(length(layout), "row"))
            }
            Ok(layout) if layout.shape.len() <= 1 => {
                let bytes = load(index, layout)?;
                let element = |row: usize| &bytes[row * layout.width..][..layout.width];
                (0..rows).for_each(|row| cells.push(layout.cell(element(row))));
                cells.float_width = layout.float_width();
                continue;
            }
            Ok(layout) if layout.shape.len() > 2 => {
                format!("has {} dimensions, and a column has one or two", layout.shape.len())
            }
            Ok(ArrayLayout {
                element: Element::Utf8 | Element::Utf32 | Element::Time(_), ..
            }) => "is a matrix of something other than numbers".into(),
            Ok(layout) => {
                *cells =
                    Matrix { layout: layout.clone(), bytes: load(index, layout)? }.into_cells();
                continue;
            }
        };
        cells.fail(Unusable { row: None, cause });
    }
    // Whatever `load` reserved, the table accounts for from here on.
    drop(load);
    block.account(context)?;
    let apart = entries.iter().filter(|(_, it)| it.as_ref().is_ok_and(|it| length(it) != rows));
    let mut read = FileRows::from(block);
    read.reading.notes.extend(
        apart.map(|(name, _)| format!("array `{name}` has another length, and makes no column")),
    );
    Ok(read)
}

fn length(layout: &ArrayLayout) -> usize {
    layout.shape.first().copied().unwrap_or(1)
}

/// The length of most of the arrays, or failing that, of those in use. Beside them, a file may
/// hold class names or a seed.
fn common_length(entries: &[Entry], context: &FileContext, rules: &InputRules) -> Result<usize> {
    let layouts = entries.iter().filter_map(|(name, layout)| Some((name, layout.as_ref().ok()?)));
    let (scalars, mut arrays): (Vec<_>, Vec<_>) = layouts.partition(|(_, it)| it.shape.is_empty());
    arrays.sort_by_key(|(_, layout)| length(layout));
    let (Some(shortest), Some(longest)) = (arrays.first(), arrays.last()) else {
        return match entries.first() {
            _ if !scalars.is_empty() => Ok(1),
            Some((name, Err(cause))) => Err(context.unreadable(format!("column `{name}` {cause}"))),
            _ => Err(context.unreadable("it holds no array")),
        };
    };
    let rows = length(arrays[arrays.len() / 2].1);
    if 2 * arrays.iter().filter(|(_, layout)| length(layout) == rows).count() > arrays.len() {
        return Ok(rows);
    }
    let in_use =
        arrays.iter().filter(|(name, _)| rules.wanted.names(&name.trim().to_ascii_lowercase()));
    let mut lengths: Vec<usize> = in_use.map(|(_, layout)| length(layout)).collect();
    lengths.dedup();
    if let [only] = lengths[..] {
        return Ok(only);
    }
    let [short, long] = [shortest, longest]
        .map(|(name, it)| format!("`{name}` has {}", counted(length(it), "row")));
    Err(context.unreadable(format!("the arrays are ragged: {short}, and {long}")).hint(
        "use arrays of one length, and declare the file again as another input for the others",
    ))
}

#[derive(Debug)]
struct Matrix {
    layout: ArrayLayout,
    bytes: Bytes,
}

impl Matrix {
    fn into_cells(self) -> Cells {
        let rounds = |element| match self.layout.cell(element) {
            Cell::Number(Number::Integer(integer)) => !fits_a_real(integer),
            cell => !matches!(cell, Cell::Number(_)),
        };
        let may_round = self.layout.width == 8 && self.layout.element != Element::Float;
        if may_round && self.bytes.chunks(8).any(rounds) {
            let mut cells = Cells::new(false);
            cells.fail(Unusable { row: None, cause: Cell::PAST_A_VECTOR.into() });
            return cells;
        }
        let weight = self.bytes.len();
        Cells::of_vectors(Arc::new(self), weight, Vec::new())
    }
}

impl Vectors for Matrix {
    fn rows(&self) -> usize {
        self.layout.shape[0]
    }

    fn row(&self, row: usize) -> Cow<'_, [f64]> {
        let ArrayLayout { element, width, big_endian, column_major, ref shape } = self.layout;
        let (first, step) = if column_major { (row, shape[0]) } else { (row * shape[1], 1) };
        if (element, width, big_endian, step) == (Element::Float, 4, false, 1) {
            // Nearly every large matrix, in a loop that the compiler vectorizes.
            let (floats, _) = self.bytes[4 * first..][..4 * shape[1]].as_chunks();
            return floats.iter().map(|&float| f64::from(f32::from_le_bytes(float))).collect();
        }
        let item = |index| match self
            .layout
            .cell(&self.bytes[(first + index * step) * width..][..width])
        {
            Cell::Number(number) => number.real(),
            _ => f64::NAN,
        };
        (0..shape[1]).map(item).collect()
    }
}
