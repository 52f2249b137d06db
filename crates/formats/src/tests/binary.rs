//! The samples come from `fixtures/formats/make.py`, which spells out their values.

use std::io::{Cursor, Read, Write};

use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;

use super::{Case, assert_says, file, folder, sample, sample_bytes};
use crate::ColumnType;
use retally_base::doubts::FloatWidth;
use retally_base::error::Kind;

const MATRIX: &str = "[0.5, -1.0, 2.0] [3.0, 4.25, 5.0]";

fn assert_columns(case: &Case, expected: &[(&str, &str)]) {
    for (name, cells) in expected {
        assert_eq!(case.column(name), *cells, "column {name}");
    }
}

fn zip(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn unzip(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let names: Vec<String> = archive.file_names().map(|name| name.unwrap().into()).collect();
    let member = |name: String| {
        let mut bytes = Vec::new();
        archive.by_name(&name).unwrap().read_to_end(&mut bytes).unwrap();
        (name, bytes)
    };
    names.into_iter().map(member).collect()
}

fn npy(shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// A Parquet file with no rows, and these elements of a schema in Thrift's compact encoding.
fn parquet(elements: &[&[u8]]) -> Case {
    let start = [&b"\x15\x02\x19\xfc"[..], &varint(elements.len())].concat();
    let footer = [&start, &elements.concat(), &b"\x16\0\x19\x0c\0"[..]].concat();
    let length = (footer.len() as u32).to_le_bytes();
    file("d.parquet", [b"PAR1", &footer[..], &length, b"PAR1"].concat())
}

/// A required INT32 named `v`.
const LEAF: &[u8] = b"\x15\x02\x25\0\x18\x01v\0";

fn group(name: &str, children: usize) -> Vec<u8> {
    let (length, children) = (varint(name.len()), varint(2 * children));
    [&b"\x35\0\x18"[..], &length, name.as_bytes(), b"\x15", &children, b"\0"].concat()
}

fn varint(number: usize) -> Vec<u8> {
    match number {
        0..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

#[test]
fn a_matrix_is_the_same_in_any_order_and_width() {
    assert_eq!(sample("matrix.npy").column("value"), MATRIX);
    assert_eq!(sample("fortran-big-endian.npy").column("value"), MATRIX);
    assert_eq!(sample("bf16.safetensors").column("logits"), MATRIX);
    assert_eq!(
        sample("types.safetensors").table(),
        format!("label: 2 1; logits: {MATRIX}; ok: 1 0")
    );
    let shards = ["matrix.npy", "fortran-big-endian.npy"].map(|name| (name, sample_bytes(name)));
    assert_eq!(folder(&shards).column("value"), format!("{MATRIX} {MATRIX}"));
}

#[test]
fn each_numpy_type_reads_exactly_or_says_why_not() {
    let case = sample("types.npz");
    assert_columns(
        &case,
        &[
            ("flag", "1 0"),
            ("small", "-128 127"),
            ("big_endian", "-2 300"),
            ("huge", "'18446744073709551615' '1'"),
            ("half", "0.0999755859375 -"),
            ("name", "'Köln' '7'"),
            ("ascii", "'ab' 'c'"),
            ("day", "'2024-02-29' -"),
            ("moment", "'2024-02-29T13:05:09.25' '1969-12-31T23:59:59.5'"),
            ("counts", "[1.0, 2.0] [3.0, 4.0]"),
        ],
    );
    for (name, cause) in [
        ("inexact", "would round"),
        ("cube", "3 dimensions"),
        ("complex", "<c16"),
        ("records", "structured"),
        ("classes", "has 3 rows"),
        ("seed", "has 1 row"),
    ] {
        assert_says(&case.column(name), &["types.npz", cause]);
    }
    assert_says(&sample("pickled.npy").refusal(), &["pickled"]);
    assert_says(&sample("ragged.npz").refusal(), &["`a` has 2 rows", "`b` has 3"]);
}

#[test]
fn each_parquet_type_reads_across_row_groups() {
    let case = sample("types.parquet");
    assert_columns(
        &case,
        &[
            ("flag", "1 - 0"),
            ("unsigned", "4294967295 0 -"),
            ("huge", "'1' - '18446744073709551615'"),
            ("single", "0.10000000149011612 - -"),
            ("half", "0.5 -2.0 0.0999755859375"),
            ("price", "-1.1 0.07 -"),
            ("city", "'Köln' '' 'Köln'"),
            ("id", "'00000000-0000-0000-0000-0000000000ff' - -"),
            ("day", "'2024-02-29' '9999-12-31' -"),
            ("clock", "'13:05:09.25' - -"),
            ("local", "'2024-02-29T13:05:09.25' - -"),
            ("utc", "'2024-02-29T13:05:09.25Z' - -"),
            ("scores", "[0.5, NaN] - []"),
            ("meta.n", "1 - 3"),
            ("meta.v", "[1.0] - -"),
            ("meta.tags", r#"'["a","b"]' - '[]'"#),
            ("turns", r#"'[{"role":"user","n":2}]' '[]' -"#),
            ("grid", "'[[1],[2,3]]' - '[[]]'"),
            ("lookup", r#"'{"k":1.5}' - '{}'"#),
        ],
    );
    assert_says(&case.column("image"), &["row 2", "not Unicode"]);
    let case = case.with(|it| _ = it.types.insert("unsigned".into(), ColumnType::Text));
    assert_eq!(case.column("unsigned"), "'4294967295' '0' -");
    assert_eq!(
        sample("codecs.parquet").table(),
        "none: 1 2; snappy: 1 2; gzip: 1 2; brotli: 1 2; lz4: 1 2; zstd: 1 2; \
         spark: '2024-02-29T13:05:09.25' -"
    );
}

#[test]
fn a_sheet_counts_formulas_by_their_saved_values() {
    let case = sample("book.xlsx").with(|it| it.sheet = Some("Scores".into()));
    assert_eq!(
        case.table(),
        "City: 'Köln' 'Bern' '7'; score: 1.5 2.5 -; ok: 1 0 -; \
         when: '2024-02-29' '2024-02-29T13:05:09.25' '13:05:09.25'; \
         saved: 2 - 3; unsaved: ?; broken: ?; 2024: 1 - 3"
    );
    assert_says(&case.column("unsaved"), &["book.xlsx, row 2", "no saved value"]);
    assert_says(&case.column("broken"), &["row 2", "`#N/A`", "`missing`"]);
    let reading = case.reading();
    assert_eq!((reading.sheet.as_deref(), reading.header_row), (Some("Scores"), Some(3)));
    assert_eq!(case.with(|it| it.missing = vec!["#N/A".into()]).column("broken"), "1 - 3");

    let sheet = |name: &str| sample("book.xlsx").with(|it| it.sheet = Some(name.into()));
    assert_eq!(sheet("other").table(), "v: 9; typed: ?");
    assert_says(&sheet("Other").column("typed"), &["`3.750`", "`decimal`"]);
    assert_eq!(sheet("Other").with(|it| it.decimal = Some(',')).column("typed"), "3750");
    assert_eq!(
        sheet("Other").with(|it| it.columns = Some(vec!["w".into(), "x".into()])).column("w"),
        "'v' '9'"
    );
    assert_says(&sheet("Ohter").refusal(), &["did you mean `Other`"]);
}

#[test]
fn a_header_is_not_taken_at_its_word() {
    assert_says(&file("d.npy", npy("(1000000000000, 1000)", &[0])).refusal(), &["cut short"]);
    assert_says(&file("d.npy", npy("(1,)", &[0, 0])).refusal(), &["longer than one array"]);
    assert_says(&file("d.npy", npy("(4000000000, 0)", &[])).refusal(), &["--max-memory"]);
    assert_says(&file("d.npy", npy("(5000000000, 0)", &[])).refusal(), &["limit", "rows"]);
    assert_says(&file("d.npy", npy(&"(".repeat(5000), &[])).refusal(), &["d.npy"]);
    let nested = format!(r#"{{"v": {{"x": {}"#, "[".repeat(100_000));
    let nested = [&(nested.len() as u64).to_le_bytes(), nested.as_bytes()].concat();
    assert_says(&file("d.safetensors", nested).refusal(), &["d.safetensors", "damaged"]);
    let huge = zip([("a.npy".into(), npy("(1000000000000,)", &[0]))]);
    assert_says(&file("d.npz", huge).refusal(), &["cut short"]);
}

#[test]
fn a_parquet_schema_meets_the_limits_before_it_is_built() {
    let nested = |group: &[u8], depth| parquet(&[vec![group; depth], vec![LEAF]].concat());
    let plain = group("g", 1);
    assert_eq!(nested(&plain, 64).read().unwrap().0.names[0], "g.".repeat(63) + "v");
    for depth in [65, 200_000] {
        let error = nested(&plain, depth).read().unwrap_err();
        assert_eq!(error.kind, Kind::CouldNotRun);
        assert_says(&error.message, &["d.parquet", "64 levels"]);
    }
    // Each of these has one child to the library, which would not see that the count is mistyped.
    let mistyped = b"\x35\0\x18\x01g\x13\x02\0";
    assert_says(&nested(mistyped, 200_000).refusal(), &["no sound schema"]);
    let endless = [&b"\x35\0\x18\x01g"[..], &[0xfc; 200_000]].concat();
    assert_says(&parquet(&[&endless]).refusal(), &["no sound schema"]);

    let long = group(&"g".repeat(100_000), 10_000);
    let wide = parquet(&[vec![&plain[..], &long], vec![LEAF; 10_000]].concat());
    assert_says(&wide.refusal(), &["d.parquet", "--max-memory"]);
}

#[test]
fn an_archive_may_expand_only_within_the_budget() {
    let archive = zip([("a.npy".into(), npy("(1, 2000000)", &vec![0; 2_000_000]))]);
    for path in ["d.npz", "d.xlsx"] {
        let error = Case { max_memory: 1 << 20, ..file(path, &archive) }.read().unwrap_err();
        assert_eq!(error.kind, Kind::CouldNotRun);
        assert_says(&error.to_string(), &[path, "--max-memory"]);
    }
    assert!(Case { max_memory: 3 << 20, ..file("d.npz", &archive) }.read().is_ok());
}

#[test]
fn a_damaged_file_gives_whole_columns_or_a_message_and_never_a_panic() {
    let mut random = Pcg64::new(1, 1);
    let mut below = |bound: usize| random.next_u64() as usize % bound;
    for name in [
        "matrix.npy",
        "types.npz",
        "types.safetensors",
        "types.parquet",
        "codecs.parquet",
        "book.xlsx",
        "awkward.parquet",
    ] {
        let whole = sample_bytes(name);
        assert_says(&file(name, &whole[..whole.len() - 9]).refusal(), &[name, "cut short"]);
        for round in 0..100 {
            // A checksum stops most damage to an archive, so half of it is done before packing.
            let repack = whole.starts_with(b"PK") && round % 2 == 0;
            let mut parts = if repack { unzip(&whole) } else { vec![(name.into(), whole.clone())] };
            for _ in 0..=below(3) {
                let part = below(parts.len());
                let at = below(parts[part].1.len());
                parts[part].1[at] = [0, 0xff, b'9', below(256) as u8][below(4)];
            }
            match file(name, if repack { zip(parts) } else { parts.remove(0).1 }).read() {
                Err(error) => assert_says(&error.message, &[name]),
                Ok((table, _)) => table.columns.values().flatten().for_each(|column| {
                    assert_eq!(
                        (0..column.len()).map(|row| column.get(row)).collect::<Vec<_>>().len(),
                        table.rows
                    );
                }),
            }
        }
    }
}

#[test]
fn a_column_of_narrow_floats_says_how_narrow() {
    let widths = |name| Vec::from_iter(sample(name).read().unwrap().0.doubts.narrow_floats);
    let half = ("half".to_owned(), FloatWidth::Float16);
    assert_eq!(widths("types.parquet"), [half.clone(), ("single".into(), FloatWidth::Float32)]);
    assert_eq!(widths("types.npz"), [half]);
}

#[test]
fn parquet_keeps_wide_ids_apart_and_reads_times_inside_lists() {
    let case = sample("awkward.parquet");
    let ids = "'100000000000000000001' '100000000000000000002'";
    assert_columns(
        &case,
        &[
            ("id", ids),
            ("scaled_id", ids),
            ("ids", r#"'[["100000000000000000001","100000000000000000002"]]' '[]'"#),
            ("sent", r#"'["2024-02-29T13:05:09.25Z"]' -"#),
            ("laps", r#"'[{"day":"2024-02-29","at":"13:05:09.25"}]' '[]'"#),
            ("_column2", "10 20"),
        ],
    );
    assert_says(&case.column("n"), &["differ only in case", "`_column2` for the one `N`"]);
}

#[test]
fn a_page_that_fails_its_checksum_harms_only_its_column() {
    let mut bytes = sample_bytes("awkward.parquet");
    let at = memchr::memmem::find(&bytes, &0x1122334455667788_i64.to_le_bytes()).unwrap();
    bytes[at] += 1;
    assert_says(&file("d.parquet", &bytes).using(&["checked"]).refusal(), &["damaged", "CRC"]);
    assert_eq!(file("d.parquet", &bytes).using(&["_column1"]).column("_column1"), "1 2");
}

#[test]
fn an_odd_array_that_is_not_in_use_harms_nothing() {
    assert_eq!(sample("ragged.npz").using(&["a"]).column("a"), "0 1");
    assert_eq!(sample("ragged.npz").using(&["b"]).column("b"), "0 1 2");
    assert_says(&sample("ragged.npz").using(&["a", "b"]).refusal(), &["ragged"]);
    let members = [("a.npy", npy("(2,)", &[4, 5])), ("b.npy", npy("?", &[]))];
    let case = file("d.npz", zip(members.map(|(name, bytes)| (name.into(), bytes))));
    assert_eq!(case.table(), "a: 4 5; b: ?");
}
