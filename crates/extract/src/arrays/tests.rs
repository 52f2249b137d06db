use std::io::Cursor;

use half::f16;

use super::*;
use retally_contract::Dtype;

const ROWS: [i64; 2] = [7, 3];

fn npy(descr: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), values].concat()
}

fn plain(descr: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    npy(&format!("'{descr}'"), "False", shape, values)
}

fn zipped(method: CompressionMethod, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn npz(entries: &[(&str, &[u8])]) -> Vec<u8> {
    zipped(CompressionMethod::Stored, entries)
}

fn array(dtype: Dtype, shape: &[u64]) -> Array {
    Array { dtype, shape: shape.into(), min: None, max: None }
}

/// Offers an archive where the one array `v` is declared.
fn offer(archive: &[u8], declared: &Array) -> Result<Vec<u8>, String> {
    let (declared, mut out) = ([("v".to_owned(), declared.clone())].into(), Vec::new());
    accept(Cursor::new(archive), &declared, &ChunkRows { rows: &ROWS, private: false }, &mut out)?;
    Ok(out)
}

fn offer_one(entry: &[u8], declared: &Array) -> Result<Vec<u8>, String> {
    offer(&npz(&[("v.npy", entry)]), declared)
}

fn entry(archive: &[u8], name: &str) -> Vec<u8> {
    let (mut archive, mut bytes) = (ZipArchive::new(Cursor::new(archive)).unwrap(), Vec::new());
    archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[track_caller]
fn refused(outcome: Result<Vec<u8>, String>, words: &str) {
    let cause = outcome.map(drop).unwrap_err();
    assert!(cause.contains(words), "{cause}");
}

#[test]
fn a_kept_array_is_what_numpy_saves() {
    // np.save(file, np.array([1, 2], dtype="u1"))
    let text = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }";
    let saved = [b"\x93NUMPY\x01\x00v\x00", format!("{text:117}\n").as_bytes(), &[1, 2]].concat();
    let kept = offer_one(&plain("|u1", "(2,)", &[1, 2]), &array(Dtype::Uint8, &[])).unwrap();
    assert_eq!(entry(&kept, "v.npy"), saved);
}

#[test]
fn a_header_of_any_length_ends_on_a_boundary() {
    for rank in 0..32 {
        for rows in [1, 10, 100] {
            let header = header(&array(Dtype::Float32, &vec![1; rank]), rows);
            let text = header.trim_ascii_end().len();
            assert_eq!(header.len(), (text / 64 + 1) * 64);
            assert_eq!(NpyHeader::from_reader(&header[..]).unwrap().len(), rows as u64);
        }
    }
}

#[test]
fn each_dtype_is_accepted_as_itself_alone() {
    let descrs =
        ["|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f2", "<f4", "<f8"];
    for (&(declared_name, dtype), own) in Dtype::NAMES.iter().zip(descrs) {
        for (&(name, _), descr) in Dtype::NAMES.iter().zip(descrs) {
            let zeros = vec![0; 2 * descr[2..].parse::<usize>().unwrap()];
            let outcome = offer_one(&plain(descr, "(2,)", &zeros), &array(dtype, &[]));
            if descr == own {
                let kept = entry(&outcome.unwrap(), "v.npy");
                assert_eq!((&kept[21..24], &kept[128..]), (own.as_bytes(), &zeros[..]));
            } else {
                refused(outcome, &format!("`v` is {name}, but is declared {declared_name}"));
            }
        }
    }
    let declared = array(Dtype::Float64, &[]);
    for descr in ["<c8", "<U2", "<f16", "|O"] {
        refused(
            offer_one(&plain(descr, "(2,)", &[0; 16]), &declared),
            &format!("of dtype {descr}"),
        );
    }
    refused(offer_one(&npy("[('a', '<f8')]", "False", "(2,)", &[0; 16]), &declared), "structured");
}

#[test]
fn a_header_that_nests_deeply_or_claims_gigabytes_is_refused_unparsed() {
    let declared = array(Dtype::Float64, &[]);
    let nested = "[".repeat(4000) + &"]".repeat(4000);
    refused(offer_one(&npy(&nested, "False", "(2,)", &[0; 16]), &declared), "structured");
    refused(offer_one(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}", &declared), "no sound .npy header");
}

#[test]
fn byte_order_memory_order_compression_and_row_numbers_leave_no_trace() {
    // a = np.arange(12, dtype="<i2").reshape(2, 2, 3); a.ravel(order="F")
    let fortran: [i16; 12] = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11];
    let values: Vec<u8> = (0..12).flat_map(i16::to_le_bytes).collect();
    let (declared, usual) = (array(Dtype::Int16, &[2, 3]), plain("<i2", "(2, 2, 3)", &values));
    let kept = offer_one(&usual, &declared).unwrap();
    assert_eq!(entry(&kept, "v.npy")[128..], values);
    let turned = npy("'>i2'", "True", "(2, 2, 3)", &fortran.map(i16::to_be_bytes).concat());
    let rows = plain(">u2", "(2,)", &[0, 7, 0, 3]);
    for archive in [
        npz(&[("v.npy", &turned)]),
        zipped(CompressionMethod::Deflated, &[("v.npy", &usual)]),
        npz(&[("_row.npy", &rows), ("v.npy", &usual)]),
        kept.clone(),
    ] {
        assert_eq!(offer(&archive, &declared).unwrap(), kept);
    }
}

#[test]
fn exactly_the_declared_names_are_accepted() {
    let (declared, good) = (array(Dtype::Uint8, &[]), plain("|u1", "(2,)", &[1, 2]));
    let offered = |names: &[&str]| {
        let entries: Vec<_> = names.iter().map(|&name| (name, &good[..])).collect();
        npz(&entries)
    };
    refused(offer(&offered(&[]), &declared), "lacks the array `v`");
    refused(offer(&offered(&["V.npy"]), &declared), "lacks the array `v`");
    refused(
        offer(&offered(&["v.npy", "w.npy"]), &declared),
        "the array `w`, which is not declared",
    );
    refused(offer(&offered(&["v.npy", "v"]), &declared), "the array `v`, which is not declared");
    let mut twice = offered(&["v.npy", "w.npy"]);
    while let Some(at) = memchr::memmem::find(&twice, b"w.npy") {
        twice[at] = b'v';
    }
    refused(offer(&twice, &declared), "twice");
    refused(offer(&good, &declared), "not an .npz");
    refused(offer(b"", &declared), "not an .npz");
}

#[test]
fn shape_and_length_must_be_exact() {
    let declared = array(Dtype::Uint8, &[3]);
    for shape in ["(6,)", "(3, 2)", "(1, 3)", "(3, 3)", "(2, 3, 1)", "()"] {
        let cause = format!("has shape {shape}, where this chunk needs (2, 3)");
        refused(offer_one(&plain("|u1", shape, &[0; 6]), &declared), &cause);
    }
    refused(offer_one(&plain("|u1", "(2, 3)", &[0; 5]), &declared), "`v` is cut short");
    refused(offer_one(&plain("|u1", "(2, 3)", &[0; 7]), &declared), "more bytes than its shape");
    refused(offer_one(b"not an array", &declared), "no sound .npy header");
}

#[test]
fn no_damaged_archive_is_accepted_with_other_values() {
    let declared = array(Dtype::Uint8, &[]);
    let archive = npz(&[("v.npy", &plain("|u1", "(2,)", &[1, 2]))]);
    let kept = offer(&archive, &declared).unwrap();
    for at in 0..archive.len() {
        let mut flipped = archive.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped[..], &archive[..at]] {
            assert!(offer(damaged, &declared).ok().is_none_or(|bytes| bytes == kept), "byte {at}");
        }
    }
}

#[test]
fn row_numbers_must_be_the_inputs_in_order() {
    let with_rows = |descr, shape, rows: &[u8]| {
        let entries = [plain("|u1", "(2,)", &[1, 2]), plain(descr, shape, rows)];
        offer(&npz(&[("v.npy", &entries[0]), ("_row.npy", &entries[1])]), &array(Dtype::Uint8, &[]))
    };
    with_rows("<i8", "(2,)", &ROWS.map(i64::to_le_bytes).concat()).unwrap();
    refused(with_rows("|i1", "(2,)", &[3, 7]), "`_row` differs from the input's at `_row` 7");
    refused(with_rows("|i1", "(2,)", &[7, 4]), "at `_row` 3");
    refused(with_rows("|i1", "(1,)", &[7]), "has shape (1,)");
    refused(with_rows("|b1", "(2,)", &[7, 3]), "is bool, not integers");
    refused(with_rows("<f4", "(2,)", &[7f32, 3.0].map(f32::to_le_bytes).concat()), "not integers");
}

#[test]
fn reals_must_be_finite_and_within_bounds_rounded_to_their_width() {
    type Encode = fn(f64) -> Vec<u8>;
    let widths: [(Dtype, &str, Encode); 3] = [
        (Dtype::Float16, "<f2", |real| f16::from_f64(real).to_le_bytes().into()),
        (Dtype::Float32, "<f4", |real| (real as f32).to_le_bytes().into()),
        (Dtype::Float64, "<f8", |real| real.to_le_bytes().into()),
    ];
    for (dtype, descr, encode) in widths {
        let offered = |values: [f64; 4], min, max| {
            let declared = Array { min, max, ..array(dtype, &[2]) };
            offer_one(&plain(descr, "(2, 2)", &values.map(encode).concat()), &declared)
        };
        offered([-60_000.0, 0.0, -0.0, 60_000.0], None, None).unwrap();
        // At each narrow width, 0.3 rounds away from zero.
        let (min, max) = (Some(-0.3), Some(0.3));
        offered([-0.3, 0.3, 0.0, 0.0], min, max).unwrap();
        refused(
            offered([0.0, -0.301, 0.0, 0.0], min, max),
            "`_row` 7, a value below its `min` of -0.3",
        );
        refused(
            offered([0.0, 0.0, 0.301, 0.0], min, max),
            "`_row` 3, a value above its `max` of 0.3",
        );
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            refused(offered([0.0, 0.0, 0.0, bad], None, None), "`_row` 3, NaN or an infinity");
        }
    }
}

#[test]
fn integers_meet_their_bounds_exactly() {
    let offered = |dtype, descr, values: &[u8], min, max| {
        offer_one(&plain(descr, "(2,)", values), &Array { min, max, ..array(dtype, &[]) })
    };
    let signed =
        |values: [i8; 2], min, max| offered(Dtype::Int8, "|i1", &values.map(|v| v as u8), min, max);
    signed([-128, 127], Some(-128.0), Some(127.0)).unwrap();
    signed([-2, 2], Some(-2.5), Some(2.5)).unwrap();
    refused(signed([-3, 0], Some(-2.5), None), "`_row` 7, a value below");
    refused(signed([0, 3], None, Some(2.5)), "`_row` 3, a value above");
    refused(signed([-128, 0], Some(0.0), None), "below");
    offered(Dtype::Uint8, "|u1", &[128, 255], Some(128.0), None).unwrap();
    let wide = |value: i64| [value, -1].map(i64::to_le_bytes).concat();
    let limit = Some(2f64.powi(53));
    offered(Dtype::Int64, "<i8", &wide(1 << 53), None, limit).unwrap();
    refused(offered(Dtype::Int64, "<i8", &wide((1 << 53) + 1), None, limit), "above");
    offered(Dtype::Bool, "|b1", &[0, 1], None, None).unwrap();
    refused(offered(Dtype::Bool, "|b1", &[1, 2], None, None), "neither 0 nor 1");
}

#[test]
fn a_fault_past_the_first_block_is_found_in_its_own_row() {
    let width = BLOCK_BYTES as usize / 2 + 1;
    let declared = Array { max: Some(1.0), ..array(Dtype::Uint16, &[width as u64]) };
    for (index, row) in [(width - 1, 7), (width, 3), (2 * width - 1, 3)] {
        let mut values = vec![0; 4 * width];
        values[2 * index] = 2;
        let outcome = offer_one(&plain("<u2", &format!("(2, {width})"), &values), &declared);
        refused(outcome, &format!("`_row` {row},"));
    }
}

#[test]
fn chunks_append_to_what_one_chunk_would_be_and_only_in_our_form() {
    let declared = array(Dtype::Uint16, &[3]);
    let values: Vec<u8> = (0..12).collect();
    let theirs = npz(&[("v.npy", &plain("<u2", "(2, 3)", &values))]);
    let ours = offer(&theirs, &declared).unwrap();
    let joined = |chunks: &[&[u8]]| {
        let mut out = Vec::new();
        let mut whole = Npz::new(&mut out);
        whole.begin("v", &declared, 2 * chunks.len())?;
        chunks.iter().try_for_each(|it| whole.append(Cursor::new(it), "v", &declared, 2))?;
        whole.finish().map(|()| out)
    };
    assert_eq!(joined(&[&ours]).unwrap(), ours);
    assert_eq!(entry(&joined(&[&ours, &ours]).unwrap(), "v.npy")[128..], values.repeat(2));
    let short = npz(&[("v.npy", &entry(&ours, "v.npy")[..139])]);
    let other = npz(&[("v.npy", &[header(&array(Dtype::Int16, &[3]), 2), values].concat())]);
    assert!([theirs, short, other].iter().all(|chunk| joined(&[chunk]).is_err()));
}

#[test]
fn an_archive_whose_last_byte_cannot_be_written_is_not_accepted() {
    let declared = array(Dtype::Uint8, &[]);
    let kept = offer_one(&plain("|u1", "(2,)", &[1, 2]), &declared).unwrap();
    let declared = [("v".to_owned(), declared)].into();
    let (given, mut short) = (ChunkRows { rows: &ROWS, private: false }, vec![0; kept.len() - 1]);
    assert!(accept(Cursor::new(kept), &declared, &given, &mut short[..]).is_err());
}
