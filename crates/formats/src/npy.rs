//! NumPy's `.npy`. Pickled objects are never loaded.

use std::io::{self, Read};

use bytes::Bytes;
use npyz::{DType, Endianness, NpyHeader, Order, TimeUnits, TypeChar, TypeStr};
use retally_base::error::Result;

use crate::array::{self, ArrayLayout, Element};
use crate::context::FileContext;
use crate::dates::Tick;
use crate::format::{FileRows, Format, Reader, Signature};
use crate::rules::InputRules;

pub const FORMAT: Format = Format {
    name: "npy",
    extensions: &["npy"],
    options: &[],
    signature: Some(Signature { start: b"\x93NUMPY", description: "a NumPy array" }),
    read: Reader::OwnedBytes(read),
};

fn read<'a>(
    bytes: Vec<u8>,
    context: &FileContext,
    rules: &'a InputRules<'a>,
) -> Result<FileRows<'a>> {
    let bytes = Bytes::from(bytes);
    let mut data = &bytes[..];
    let layout = header(&mut data).map_err(|cause| context.damaged("npy", cause))?;
    if let Ok(layout) = &layout {
        check_size(layout, data.len() as u64, context)?;
    }
    array::read(&[("value".into(), layout)], |_, _| Ok(bytes.slice_ref(data)), context, rules)
}

/// Checks a header's shape against the bytes that follow it, before anything is allocated.
pub fn check_size(layout: &ArrayLayout, found: u64, context: &FileContext) -> Result<()> {
    let state = match layout.bytes().map(|claimed| found.cmp(&(claimed as u64))) {
        Some(std::cmp::Ordering::Equal) => return Ok(()),
        Some(std::cmp::Ordering::Greater) => "longer than one array",
        _ => "cut short",
    };
    let shape = &layout.shape;
    Err(context.unreadable(format!(
        "it is {state}: a header claims the shape {shape:?}, and {found} bytes follow it"
    )))
}

/// Reads up to the data. The inner error says why the array makes no column.
pub fn header(stream: &mut impl Read) -> io::Result<Result<ArrayLayout, String>> {
    const STRUCTURED: &str = "is a structured array; save its fields as the arrays of an .npz";
    let Some(header) = shallow_header(stream)? else { return Ok(Err(STRUCTURED.into())) };
    let DType::Plain(kind) = header.dtype() else { return Ok(Err(STRUCTURED.into())) };
    Ok(element(&kind).map(|element| ArrayLayout {
        element,
        width: kind.num_bytes().unwrap_or(usize::MAX),
        big_endian: kind.endianness() == Endianness::Big,
        column_major: header.order() == Order::Fortran,
        shape: header.shape().iter().map(|&length| length as usize).collect(),
    }))
}

/// Reads the header of a `.npy` file, within limits on its length and nesting. `None` if it nests
/// as deeply as only a structured array's does.
pub fn shallow_header(stream: &mut impl Read) -> io::Result<Option<NpyHeader>> {
    let mut start = [0; 12];
    stream.read_exact(&mut start)?;
    let length = match start {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => {
            10 + u64::from(u16::from_le_bytes([a, b]))
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, rest @ ..] => {
            12 + u64::from(u32::from_le_bytes(rest))
        }
        _ => return Err(io::Error::other("no NumPy signature")),
    };
    if !(12..=10_000).contains(&length) {
        return Err(io::Error::other("the header has an impossible length"));
    }
    let mut text = start.to_vec();
    text.resize(length as usize, 0);
    stream.read_exact(&mut text[12..])?;
    // The library's parser recurses, and a plain array's header opens two brackets only.
    let brackets = text[10..].iter().filter(|byte| b"([{".contains(byte)).count();
    (brackets <= 3).then(|| NpyHeader::from_reader(&text[..])).transpose()
}

fn element(kind: &TypeStr) -> Result<Element, String> {
    let unsupported = || format!("has the type `{kind}`, which retally does not read");
    Ok(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool, 1) => Element::Boolean,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Element::Signed,
        (TypeChar::Uint, 1 | 2 | 4 | 8) => Element::Unsigned,
        (TypeChar::Float, 2 | 4 | 8) => Element::Float,
        (TypeChar::ByteStr, _) => Element::Utf8,
        (TypeChar::UnicodeStr, _) => Element::Utf32,
        (TypeChar::TimeDelta, 8) => Element::Time(None),
        (TypeChar::DateTime, 8) => {
            Element::Time(Some(kind.time_units().and_then(tick).ok_or_else(unsupported)?))
        }
        (TypeChar::Object, _) => {
            return Err("holds pickled objects, which can run code and are never loaded; save \
                        it with a numeric or string type"
                .into());
        }
        _ => return Err(unsupported()),
    })
}

fn tick(units: TimeUnits) -> Option<Tick> {
    Some(match units {
        TimeUnits::Year => Tick::Months(12),
        TimeUnits::Month => Tick::Months(1),
        TimeUnits::Week => Tick::Days(7),
        TimeUnits::Day => Tick::Days(1),
        TimeUnits::Hour => Tick::Nanoseconds(3_600_000_000_000),
        TimeUnits::Minute => Tick::Nanoseconds(60_000_000_000),
        TimeUnits::Second => Tick::Nanoseconds(1_000_000_000),
        TimeUnits::Millisecond => Tick::Nanoseconds(1_000_000),
        TimeUnits::Microsecond => Tick::Nanoseconds(1_000),
        TimeUnits::Nanosecond => Tick::Nanoseconds(1),
        _ => return None,
    })
}
