//! NumPy's `.npz`: a zip archive of `.npy` files. Only the wanted arrays are unpacked.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use retally_base::error::Result;
use zip::ZipArchive;

use crate::array::{self, ArrayLayout};
use crate::context::{FileContext, Lease};
use crate::format::{FileRows, Format, Reader, Signature};
use crate::rules::InputRules;
use crate::{draining, npy};

pub const FORMAT: Format = Format {
    name: "npz",
    extensions: &["npz"],
    options: &[],
    signature: Some(ZIP),
    read: Reader::OwnedBytes(read),
};

pub const ZIP: Signature = Signature { start: b"PK\x03\x04", description: "a zip archive" };

fn read<'a>(
    bytes: Vec<u8>,
    context: &FileContext,
    rules: &'a InputRules<'a>,
) -> Result<FileRows<'a>> {
    let damaged = |cause: io::Error| context.damaged("npz", cause);
    let last_reading = Cell::new(false);
    let file =
        DrainingArchive { cursor: Cursor::new(bytes), unreleased: 0, last_reading: &last_reading };
    let mut archive = open(file).map_err(damaged)?;

    let (mut entries, mut members) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).transpose().map_err(|it| damaged(it.into()))?;
        let Some(name) = name.and_then(|name| name.strip_suffix(".npy").map(String::from)) else {
            continue;
        };
        let member = archive.by_index(index).map_err(|it| damaged(it.into()))?;
        let size = member.size();
        let mut member = member.take(size);
        let layout = npy::header(&mut member)
            .unwrap_or_else(|_| Err("is damaged, or has a type that retally does not read".into()));
        if let Ok(layout) = &layout {
            npy::check_size(layout, member.limit(), context)?;
        }
        entries.push((name, layout));
        members.push(index);
    }

    last_reading.set(true);
    let mut unpacked = Lease::new(context.budget);
    let load = move |entry: usize, layout: &ArrayLayout| {
        let size = layout.bytes().unwrap_or(usize::MAX);
        unpacked.grow(size, &context.path)?;
        Ok(unpack(&mut archive, members[entry], size).map_err(damaged)?.into())
    };
    array::read(&entries, load, context, rules)
}

/// Refuses an archive that two readers could take for different files.
pub fn open<File: Read + Seek>(file: File) -> io::Result<ZipArchive<File>> {
    let mut archive = ZipArchive::new(file)?;
    if archive.has_duplicate_names() || archive.has_overlapping_files()? {
        return Err(io::Error::other("its members overlap or share a name"));
    }
    Ok(archive)
}

fn unpack(
    archive: &mut ZipArchive<DrainingArchive>,
    index: usize,
    size: usize,
) -> io::Result<Vec<u8>> {
    let mut member = archive.by_index(index)?;
    _ = npy::header(&mut member)?;
    let mut data = Vec::with_capacity(size);
    member.by_ref().take(size as u64).read_to_end(&mut data)?;
    // Reading the end is what tests the checksum.
    if data.len() < size || member.read(&mut [0])? > 0 {
        return Err(io::Error::other("a member is not of the size that it declares"));
    }
    Ok(data)
}

/// The archive's bytes, released behind the reader once each is read for the last time.
struct DrainingArchive<'a> {
    cursor: Cursor<Vec<u8>>,
    /// Where the present run of reads began, or was last released.
    unreleased: usize,
    last_reading: &'a Cell<bool>,
}

impl Read for DrainingArchive<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        const STEP: usize = 1 << 20;
        let most = into.len().min(STEP);
        let count = self.cursor.read(&mut into[..most])?;
        let run = self.unreleased..self.cursor.position() as usize;
        if self.last_reading.get() && run.len() >= STEP {
            self.unreleased = run.end;
            draining::release(self.cursor.get_mut(), run);
        }
        Ok(count)
    }
}

impl Seek for DrainingArchive<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(to).inspect(|&position| self.unreleased = position as usize)
    }
}
