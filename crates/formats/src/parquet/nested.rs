//! Lists of anything but numbers, and maps, as JSON text for `json_each`.

use std::sync::Arc;

use parquet::errors::Result;
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};
use serde_json::Value;

use super::leaf::decimal_from_bytes;
use crate::cells::Cell;
use crate::dates::Tick;
use crate::number::Number;

/// The schema that holds only the last of `path`, which runs down from the root.
pub fn projection(path: &[TypePtr]) -> Result<Type> {
    let [group, inner @ ..] = path else { unreachable!("a path begins at the root") };
    if inner.is_empty() {
        return Ok(Type::clone(group));
    }
    let info = group.get_basic_info();
    let builder =
        Type::group_type_builder(info.name()).with_fields(vec![Arc::new(projection(inner)?)]);
    if info.has_repetition() { builder.with_repetition(info.repetition()) } else { builder }.build()
}

/// The cell that lies `depth` groups inside a projected row.
pub fn cell(field: &Field, depth: usize) -> Cell<'static> {
    match field {
        Field::Null => Cell::Missing,
        Field::Group(row) if depth > 0 => {
            row.get_column_iter().next().map_or(Cell::Missing, |(_, inner)| cell(inner, depth - 1))
        }
        _ => Cell::String(json(field).to_string().into()),
    }
}

fn json(field: &Field) -> Value {
    let timestamp = |tick, count: i64| Tick::Nanoseconds(tick).after_epoch(count).into();
    match field {
        Field::Null => Value::Null,
        Field::Bool(it) => (*it).into(),
        Field::Byte(it) => (*it).into(),
        Field::Short(it) => (*it).into(),
        Field::Int(it) => (*it).into(),
        Field::Long(it) => (*it).into(),
        Field::UByte(it) => (*it).into(),
        Field::UShort(it) => (*it).into(),
        Field::UInt(it) => (*it).into(),
        Field::ULong(it) => (*it).into(),
        Field::Float16(it) => f64::from(*it).into(),
        Field::Float(it) => f64::from(*it).into(),
        Field::Double(it) => (*it).into(),
        Field::Decimal(it) => match decimal_from_bytes(it.data(), it.scale()) {
            Cell::Number(Number::Integer(integer)) => integer.into(),
            Cell::Number(Number::Real(real)) => real.into(),
            _ => field.to_string().into(),
        },
        Field::Str(it) => it.as_str().into(),
        Field::Bytes(it) => {
            it.as_utf8().map_or_else(|_| hex::encode(it.data()).into(), Value::from)
        }
        Field::Date(days) => Tick::Days(1).after_epoch(*days).into(),
        Field::TimestampMillis(count) => timestamp(1_000_000, *count),
        Field::TimestampMicros(count) => timestamp(1_000, *count),
        Field::TimeMillis(_) | Field::TimeMicros(_) => field.to_string().into(),
        Field::Group(row) => row.get_column_iter().map(|(name, it)| (name, json(it))).collect(),
        Field::ListInternal(list) => list.elements().iter().map(json).collect(),
        Field::MapInternal(map) => {
            let name = |key| match json(key) {
                Value::String(name) => name,
                other => other.to_string(),
            };
            map.entries().iter().map(|(key, value)| (name(key), json(value))).collect()
        }
    }
}
