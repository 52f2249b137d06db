//! Numbers the lines of a text. A line may end in LF, CRLF or CR.

/// The line, from 1, that holds a byte offset.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + line_starts(bytes).take_while(|&start| start <= offset).count()
}

/// Where each line after the first begins.
pub fn line_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&end| !bytes[end..].starts_with(b"\r\n")).map(|end| end + 1)
}
