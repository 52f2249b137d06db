//! The object that says where a stored folder's files are: a line `PART OFFSET SIZE NAME` each.

use std::io::Write;

use crate::{Blob, Folder, Item, Store};
use retally_base::error::{Error, Result};

/// Where one file's bytes are among a stored folder's objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Counts the folder's parts from 0.
    pub part: usize,
    pub offset: u64,
    pub bytes: u64,
}

pub fn push_line(index: &mut Vec<u8>, name: &[u8], place: Place) {
    write!(index, "{} {} {} ", place.part, place.offset, place.bytes).expect("a Vec takes all");
    index.extend_from_slice(name);
    index.push(b'\n');
}

pub fn read(store: &Store, folder: &Folder) -> Result<Vec<(Vec<u8>, Place)>> {
    let item = Item::Object(folder.index.blake3);
    parse(&store.read(&item)?, &folder.parts).ok_or_else(|| {
        Error::does_not_hold(format!("{} is not a folder's index", store.path(&item).display()))
    })
}

/// `None` unless the names are sorted and plain, and each file lies within its part. An index can
/// come from a stranger's store, and its names become paths in a checkout.
fn parse(index: &[u8], parts: &[Blob]) -> Option<Vec<(Vec<u8>, Place)>> {
    let mut files: Vec<(Vec<u8>, Place)> = Vec::new();
    for line in index.split_inclusive(|&byte| byte == b'\n') {
        let mut fields = line.strip_suffix(b"\n")?.splitn(4, |&byte| byte == b' ');
        let mut number = || str::from_utf8(fields.next()?).ok()?.parse::<u64>().ok();
        let place = Place { part: number()?.try_into().ok()?, offset: number()?, bytes: number()? };
        let name = fields.next()?;
        let is_sound = place.offset.checked_add(place.bytes)? <= parts.get(place.part)?.bytes
            && name.split(|&byte| byte == b'/').all(|step| !matches!(step, b"" | b"." | b".."))
            && !name.contains(&b'\\')
            && files.last().is_none_or(|(last, _)| **last < *name);
        files.push(is_sound.then(|| (name.to_vec(), place))?);
    }
    Some(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_that_no_listing_could_make_is_refused() {
        let parts = [Blob::of(b"12345")];
        let files = parse(b"0 0 2 a b\n0 2 3 c/d\n", &parts).unwrap();
        assert_eq!(files[0].0, b"a b");
        assert_eq!(files[1].1, Place { part: 0, offset: 2, bytes: 3 });
        for index in [
            "0 0 1 ../a\n",
            "0 0 1 /a\n",
            "0 0 1 a/./b\n",
            "0 0 1 \n",
            "0 0 1 a",
            "1 0 1 a\n",
            "0 3 3 a\n",
            "0 18446744073709551615 2 a\n",
            "0 0 1 b\n0 0 1 a\n",
            "0 0 1 a\n0 0 1 a\n",
        ] {
            assert_eq!(parse(index.as_bytes(), &parts), None, "{index:?}");
        }
    }
}
