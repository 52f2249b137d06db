//! Parquet. Only wanted columns are decoded, each on a thread of its own.
//!
//! Groups flatten to dotted names. A list of numbers is a vector; any other list or map is JSON.

mod footer;
mod leaf;
mod nested;
mod source;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;
use parquet::record::Field;
use parquet::schema::types::{ColumnDescriptor, Type, TypePtr};
use rayon::prelude::*;

use super::block::Block;
use super::cells::{Cell, Cells, Fault};
use super::context::{Context, Lease};
use super::number::{Number, fits_a_real};
use super::vectors::Lists;
use leaf::{Meaning, Sink};
use retally_base::error::Result;
use source::{CheckedGroup, Draining, flaw};

pub fn read(bytes: Vec<u8>, context: &Context, table: &mut Block) -> Result<()> {
    let damaged = |cause: ParquetError| context.damaged("parquet", cause);
    let (schema, _names) = footer::schema(&bytes, context)?;
    let options = ReadOptionsBuilder::new().with_parquet_schema(schema).build();
    let reader =
        SerializedFileReader::new_with_options(Draining::new(bytes), options).map_err(damaged)?;
    let rows = checked_rows(reader.metadata()).map_err(damaged)?;
    let root = reader.metadata().file_metadata().schema_descr().root_schema_ptr();
    let mut sources = Vec::new();
    flatten(&mut vec![root], &mut sources);

    let names: Vec<String> = sources.iter().map(Source::name).collect();
    let mut block = Block::with_names(table.rules, &names, context)?;
    block.grow_to(rows, context)?;
    let file = File { reader, context };
    let wanted: Vec<_> = block.wanted().collect();
    let read = |(index, cells): (usize, &mut Cells)| {
        context.contain("parquet", || file.read_column(&sources[index], cells))
    };
    // Collecting every result first makes the error the same on any number of threads.
    let leases: Vec<Result<Lease>> = wanted.into_par_iter().map(read).collect();
    leases.into_iter().try_for_each(|lease| lease.map(drop))?;
    table.append(block, context)
}

/// The number of rows, if the footer agrees with itself.
fn checked_rows(metadata: &ParquetMetaData) -> Result<usize, ParquetError> {
    let (mut rows, mut chunks) = (0_i64, Vec::new());
    for group in metadata.row_groups() {
        if group.columns().iter().any(|chunk| !(0..=chunk.num_values()).contains(&group.num_rows()))
        {
            return Err(flaw("a row group claims more rows than it holds"));
        }
        rows = rows.saturating_add(group.num_rows());
        chunks.extend(group.columns().iter().map(|it| it.byte_range()).filter(|it| it.1 > 0));
    }
    chunks.sort_unstable();
    if chunks.array_windows().any(|[(start, length), (next, _)]| start + length > *next) {
        return Err(flaw("its columns overlap"));
    }
    let agreed = usize::try_from(rows).ok().filter(|_| rows == metadata.file_metadata().num_rows());
    agreed.ok_or_else(|| flaw("its counts of rows disagree"))
}

/// The part of the schema that makes one column.
struct Source {
    /// From the root down to a value, a list or a map.
    path: Vec<TypePtr>,
    leaves: Range<usize>,
}

impl Source {
    fn name(&self) -> String {
        self.path[1..].iter().map(|field| field.name().trim()).collect::<Vec<_>>().join(".")
    }

    /// Whether nothing but a list's own wrapping lies between the column and its one leaf.
    fn is_plain_list(&self, leaf: &ColumnDescriptor) -> bool {
        let wrapping = leaf.path().parts().len() + 1 - self.path.len();
        self.leaves.len() == 1 && leaf.max_rep_level() == 1 && wrapping <= 2
    }
}

fn flatten(path: &mut Vec<TypePtr>, sources: &mut Vec<Source>) {
    for field in Arc::clone(&path[path.len() - 1]).get_fields() {
        let info = field.get_basic_info();
        let repeats = info.has_repetition() && info.repetition() == Repetition::REPEATED;
        path.push(Arc::clone(field));
        if field.is_group() && !repeats && info.converted_type() == ConvertedType::NONE {
            flatten(path, sources);
        } else if let leaves @ 1.. = count_leaves(field) {
            let first = sources.last().map_or(0, |last| last.leaves.end);
            sources.push(Source { path: path.clone(), leaves: first..first + leaves });
        }
        path.pop();
    }
}

fn count_leaves(field: &Type) -> usize {
    if field.is_group() { field.get_fields().iter().map(|it| count_leaves(it)).sum() } else { 1 }
}

struct File<'a> {
    reader: SerializedFileReader<Draining>,
    context: &'a Context<'a>,
}

impl<'a> File<'a> {
    /// Fills `cells`, and returns the memory that they took beyond a fixed amount a row.
    fn read_column(&self, source: &Source, cells: &mut Cells) -> Result<Lease<'a>> {
        let (metadata, path) = (self.reader.metadata(), &self.context.path);
        let leaf = metadata.file_metadata().schema_descr().column(source.leaves.start);
        let chunks =
            metadata.row_groups().iter().flat_map(|it| &it.columns()[source.leaves.clone()]);
        let total = |count: fn(&ColumnChunkMetaData) -> i64| {
            chunks.clone().fold(0_usize, |sum, chunk| sum.saturating_add(count(chunk) as usize))
        };
        let values = total(ColumnChunkMetaData::num_values);
        let (meaning, physical) = (Meaning::of(&leaf), leaf.physical_type());
        let mut lease = Lease::new(self.context.budget);
        if physical == Physical::BYTE_ARRAY {
            lease.grow(total(ColumnChunkMetaData::uncompressed_size), path)?;
        }
        if leaf.max_rep_level() == 0 && source.leaves.len() == 1 {
            self.read_leaf(source, cells)?;
        } else if !source.is_plain_list(&leaf) || !meaning.is_number(physical) {
            lease.grow(values.saturating_mul(size_of::<Field>()), path)?;
            self.read_nested(source, cells)?;
        } else if matches!(physical, Physical::FLOAT | Physical::BOOLEAN)
            || meaning == Meaning::Half
        {
            lease.grow(values.saturating_mul(size_of::<f32>()), path)?;
            *cells = self.read_vectors(source, &leaf, values, |item| item as f32)?;
        } else {
            lease.grow(values.saturating_mul(size_of::<f64>()), path)?;
            *cells = self.read_vectors(source, &leaf, values, |item| item)?;
        }
        lease.grow_to(cells.extra_weight(), path).map(|()| lease)
    }

    fn each_group(
        &self,
        mut read: impl FnMut(&CheckedGroup, usize) -> Result<(), ParquetError>,
    ) -> Result<()> {
        let read = |index| {
            let group = CheckedGroup(self.reader.get_row_group(index)?);
            match group.metadata().num_rows() as usize {
                0 => Ok(()),
                rows => read(&group, rows),
            }
        };
        (0..self.reader.num_row_groups())
            .try_for_each(read)
            .map_err(|it| self.context.damaged("parquet", it))
    }

    fn read_leaf(&self, source: &Source, sink: &mut impl Sink) -> Result<()> {
        let index = source.leaves.start;
        self.each_group(|group, rows| {
            leaf::read(
                group.get_column_reader(index)?,
                group.metadata().column(index).column_descr(),
                rows,
                sink,
            )
        })
    }

    fn read_vectors<T: Copy + Debug + Into<f64> + Send + Sync + 'static>(
        &self,
        source: &Source,
        leaf: &ColumnDescriptor,
        values: usize,
        narrow: impl Fn(f64) -> T,
    ) -> Result<Cells> {
        let lists = Lists { items: Vec::with_capacity(values), ends: Vec::new() };
        let has_item = leaf.repeated_ancestor_def_level();
        let mut sink = VectorSink { lists, narrow, has_item, missing: Vec::new(), fault: None };
        self.read_leaf(source, &mut sink)?;
        let weight = sink.lists.weight();
        let mut cells = Cells::of_vectors(Arc::new(sink.lists), weight, sink.missing);
        sink.fault.into_iter().for_each(|fault| cells.fail(fault));
        Ok(cells)
    }

    fn read_nested(&self, source: &Source, cells: &mut Cells) -> Result<()> {
        self.each_group(|group, _| {
            for row in group.get_row_iter(Some(nested::projection(&source.path)?))? {
                cells.push(nested::cell(&Field::Group(row?), source.path.len() - 1));
            }
            Ok(())
        })
    }
}

impl Sink for Cells {
    #[inline]
    fn take(&mut self, cell: Cell, _: bool, _: i16) {
        self.push(cell);
    }
}

struct VectorSink<T, Narrow> {
    lists: Lists<T>,
    narrow: Narrow,
    /// The level from which an entry is an item. One less is an empty list, and below that none.
    has_item: i16,
    missing: Vec<bool>,
    fault: Option<Fault>,
}

impl<T, Narrow: Fn(f64) -> T> Sink for VectorSink<T, Narrow> {
    #[inline]
    fn take(&mut self, cell: Cell, starts_row: bool, defined: i16) {
        let Lists { items, ends } = &mut self.lists;
        if starts_row {
            ends.push(items.len());
            self.missing.push(defined < self.has_item - 1);
        }
        let row = ends.len() - 1;
        let item = match cell {
            _ if defined < self.has_item => return,
            Cell::Missing => f64::NAN,
            Cell::Number(Number::Real(real)) => real,
            Cell::Number(Number::Integer(integer)) if fits_a_real(integer) => integer as f64,
            _ => {
                self.fault
                    .get_or_insert(Fault { row: Some(row), cause: Cell::PAST_A_VECTOR.into() });
                return;
            }
        };
        items.push((self.narrow)(item));
        ends[row] = items.len();
    }
}
