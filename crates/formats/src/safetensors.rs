//! Safetensors: a JSON header, then the arrays, which are used where they lie.

use ::safetensors::{Dtype, SafeTensors};
use bytes::Bytes;
use retally_base::error::Result;

use crate::array::{self, ArrayLayout, Element};
use crate::context::FileContext;
use crate::format::{FileRows, Format, Reader};
use crate::rules::InputRules;

pub const FORMAT: Format = Format {
    name: "safetensors",
    extensions: &["safetensors"],
    options: &[],
    signature: None,
    read: Reader::OwnedBytes(read),
};

fn read<'a>(
    bytes: Vec<u8>,
    context: &FileContext,
    rules: &'a InputRules<'a>,
) -> Result<FileRows<'a>> {
    let bytes = Bytes::from(bytes);
    // This checks every shape against its offsets, and the offsets against the file.
    let (header_length, metadata) = SafeTensors::read_metadata(&bytes)
        .map_err(|cause| context.damaged("safetensors", cause))?;
    let data = bytes.slice(size_of::<u64>() + header_length..);
    let mut tensors: Vec<_> = metadata.tensors().into_iter().collect();
    tensors.sort_by(|(a, _), (b, _)| a.cmp(b));
    let entries =
        tensors.iter().map(|(name, info)| (name.clone(), layout(info.dtype, &info.shape)));
    let load = |index: usize, _: &ArrayLayout| {
        let (start, end) = tensors[index].1.data_offsets;
        Ok(data.slice(start..end))
    };
    array::read(&entries.collect::<Vec<_>>(), load, context, rules)
}

fn layout(kind: Dtype, shape: &[usize]) -> Result<ArrayLayout, String> {
    let element = match kind {
        Dtype::BOOL => Element::Boolean,
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Element::Signed,
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Element::Unsigned,
        Dtype::F16 | Dtype::F32 | Dtype::F64 => Element::Float,
        Dtype::BF16 => Element::BrainFloat,
        _ => return Err(format!("has the type `{kind:?}`, which retally does not read")),
    };
    let (width, shape) = (kind.bitsize() / 8, shape.to_vec());
    Ok(ArrayLayout { element, width, big_endian: false, column_major: false, shape })
}
