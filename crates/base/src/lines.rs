//! Numbers the lines of a text. A line may end in LF, CRLF or CR.

/// The line, from 1, that holds a byte offset.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + line_starts(bytes).take_while(|&start| start <= offset).count()
}

/// The lines of a text that is asked for many of them, where `line_at` would scan it each time.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self { starts: line_starts(text.as_bytes()).collect() }
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.starts.partition_point(|&start| start <= offset)
    }
}

/// Where each line after the first begins.
pub fn line_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&end| !bytes[end..].starts_with(b"\r\n")).map(|end| end + 1)
}
