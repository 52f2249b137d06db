//! A file's row groups, once the known slips of old writers are mended and the rest is checked.

use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::pages::flaw;

/// Gives each column chunk its true extent. `data_end` is where the footer begins.
pub fn mend(metadata: ParquetMetaData, data_end: u64) -> Result<ParquetMetaData> {
    // Some writers give a dictionary's offset as 0 where there is none.
    let lacks_dictionary = |chunk: &ColumnChunkMetaData| chunk.dictionary_page_offset() == Some(0);
    // parquet-mr left the header of a dictionary page out of the size, before it wrote its version.
    let is_short = metadata.file_metadata().created_by().is_some_and(is_early_parquet_mr);
    let chunks = || metadata.row_groups().iter().flat_map(|group| group.columns());
    if !is_short && !chunks().any(lacks_dictionary) {
        return Ok(metadata);
    }
    let start = |chunk: &ColumnChunkMetaData| match lacks_dictionary(chunk) {
        true => chunk.data_page_offset() as u64,
        false => chunk.byte_range().0,
    };
    let mut starts: Vec<u64> = chunks().map(start).chain([data_end]).collect();
    starts.sort_unstable();
    let mend_chunk = |chunk: &ColumnChunkMetaData| {
        let mut builder = chunk.clone().into_builder();
        if lacks_dictionary(chunk) {
            builder = builder.set_dictionary_page_offset(None);
        }
        let next = starts.get(starts.partition_point(|&other| other <= start(chunk)));
        if let Some(next) = next.filter(|_| is_short) {
            builder = builder.set_total_compressed_size((next - start(chunk)) as i64);
        }
        builder.build()
    };
    let groups = metadata.row_groups().iter().map(|group| {
        let chunks = group.columns().iter().map(mend_chunk).collect::<Result<_>>()?;
        group.clone().into_builder().set_column_metadata(chunks).build()
    });
    let groups = groups.collect::<Result<_>>()?;
    Ok(metadata.into_builder().set_row_groups(groups).build())
}

fn is_early_parquet_mr(writer: &str) -> bool {
    let version = |rest: &str| {
        let numbers = rest.strip_prefix(" version ").unwrap_or_default().split(['.', ' ', '-']);
        numbers.map_while(|number| number.parse().ok()).collect::<Vec<u32>>()
    };
    writer.strip_prefix("parquet-mr").is_some_and(|rest| version(rest) < vec![1, 2, 9])
}

/// The number of rows, if the footer agrees with itself.
pub fn checked_rows(metadata: &ParquetMetaData) -> Result<usize> {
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
    // An early writer left the file's own count at 0.
    let agrees = [rows, 0].contains(&metadata.file_metadata().num_rows());
    usize::try_from(rows).ok().filter(|_| agrees).ok_or_else(|| flaw("its counts of rows disagree"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_parquet_mr_before_1_2_9_wrote_short_sizes() {
        for (writer, is_early) in [
            ("parquet-mr", true),
            ("parquet-mr version 1.2.8 (build a)", true),
            ("parquet-mr version 1.12.0-2018 (build a)", false),
            ("parquet-cpp-arrow version 1.0.0", false),
        ] {
            assert_eq!(super::is_early_parquet_mr(writer), is_early, "{writer}");
        }
    }
}
