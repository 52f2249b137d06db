//! The text files of a write-up: its own, and those that it includes.

use retally_base::error::{Error, Result};
use retally_base::limits::{NESTING, TEXT_BYTES};

use crate::source::SourceFile;

/// Gets a file by its path from the contract's folder, or `None` if it is absent.
pub type Include<'a> = &'a mut dyn FnMut(&str) -> Result<Option<Vec<u8>>>;

/// Loads included files, once each, and refuses a cycle. A file is known by its index in `sources`.
pub struct Files<'a> {
    /// The write-up's own file comes first.
    pub sources: Vec<SourceFile>,
    pub include: Include<'a>,
    /// The files that are being read, outermost first.
    reading: Vec<usize>,
    /// The bytes read so far, counting a file each time that it is included.
    bytes_read: usize,
}

impl<'a> Files<'a> {
    pub fn new(sources: Vec<SourceFile>, include: Include<'a>) -> Self {
        Self { sources, include, reading: vec![0], bytes_read: 0 }
    }

    /// The path of `name` in the folder of a file.
    pub fn beside(&self, file: usize, name: &str) -> String {
        let own = &self.sources[file].path;
        let folder = own.rfind('/').filter(|_| !name.starts_with('/')).map_or("", |at| &own[..=at]);
        format!("{folder}{}", name.trim_start_matches("./"))
    }

    /// The contract's folder, and each from there down to the main file's.
    pub fn folders_above(&self) -> Vec<&str> {
        let main = &self.sources[0].path;
        [""].into_iter().chain(main.match_indices('/').map(|(at, _)| &main[..=at])).collect()
    }

    /// `None` if the file is absent.
    pub fn load(&mut self, path: &str) -> Result<Option<usize>> {
        self.load_with(path, SourceFile::decode)
    }

    /// As [`Self::load`], for a file that is decoded in another way.
    pub fn load_with(
        &mut self,
        path: &str,
        decode: fn(&str, &[u8]) -> Result<SourceFile>,
    ) -> Result<Option<usize>> {
        if let Some(known) = self.sources.iter().position(|source| source.path == path) {
            return Ok(Some(known));
        }
        let Some(bytes) = (self.include)(path)? else { return Ok(None) };
        let loaded: usize = self.sources.iter().map(|source| source.text.len()).sum();
        if loaded + bytes.len() > TEXT_BYTES {
            return Err(too_long(&self.sources[0].path));
        }
        self.sources.push(decode(path, &bytes)?);
        Ok(Some(self.sources.len() - 1))
    }

    /// Starts on an included file, until [`Self::leave`]. `place` is where it is included.
    pub fn enter(&mut self, file: usize, place: &str) -> Result<()> {
        // Opening a file costs something even if it is empty.
        const LEAST_BYTES: usize = 1000;
        let source = &self.sources[file];
        if self.reading.contains(&file) || self.reading.len() >= NESTING {
            let message = format!("{place} includes {}, which includes itself", source.path);
            return Err(Error::does_not_hold(message));
        }
        self.bytes_read += source.text.len().max(LEAST_BYTES);
        if self.bytes_read > 2 * TEXT_BYTES {
            return Err(too_long(&self.sources[0].path));
        }
        self.reading.push(file);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.reading.pop();
    }

    /// Loads and enters the file that `from` names at the byte `at`, relative to its own folder.
    pub fn require(&mut self, from: usize, at: usize, name: &str) -> Result<usize> {
        self.require_among([self.beside(from, name)], &self.place(from, at), name)
    }

    /// Loads and enters the first of the paths that `name` may mean. `place` is where it is given.
    pub fn require_among(
        &mut self,
        paths: impl IntoIterator<Item = String>,
        place: &str,
        name: &str,
    ) -> Result<usize> {
        for path in paths {
            if let Some(file) = self.load(&path)? {
                return self.enter(file, place).map(|()| file);
            }
        }
        Err(Error::does_not_hold(format!("{place} includes {name}, which is absent")))
    }

    /// Names a file and a line for a message.
    pub fn place(&self, file: usize, at: usize) -> String {
        format!("{}:{}", self.sources[file].path, self.sources[file].line(at))
    }
}

pub fn too_long(path: &str) -> Error {
    Error::could_not_run(format!(
        "{path} is past the limit of {} MiB on a write-up's text",
        TEXT_BYTES >> 20
    ))
}
