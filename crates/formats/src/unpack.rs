//! Decompresses and decodes a file, within the memory budget.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::Encoding;
use retally_base::decode::{Decoded, decode};
use retally_base::error::Result;

use crate::context::{FileContext, Lease};

/// Undoes gzip or zstd, every member or frame of it, and says which it was.
pub fn decompress(
    bytes: Vec<u8>,
    context: &FileContext,
    lease: &mut Lease,
) -> Result<(Vec<u8>, Option<&'static str>)> {
    let path = context.path.to_ascii_lowercase();
    let (name, stream): (_, Box<dyn Read>) =
        if path.ends_with(".gz") || bytes.starts_with(b"\x1f\x8b\x08") {
            ("gzip", Box::new(flate2::bufread::MultiGzDecoder::new(&bytes[..])))
        } else if path.ends_with(".zst") || bytes.starts_with(b"\x28\xb5\x2f\xfd") {
            ("zstd", Box::new(zstd_frames(&bytes).map_err(|cause| context.damaged("zstd", cause))?))
        } else {
            return Ok((bytes, None));
        };
    Ok((expand(stream, name, context, lease)?, Some(name)))
}

fn zstd_frames(bytes: &[u8]) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::with_buffer(bytes)?;
    // What `zstd --long=31` writes. The window fills only as fast as the budgeted output.
    decoder.window_log_max(31)?;
    Ok(decoder)
}

/// Reads a stream to its end, which is where its checksum is tested.
fn expand(
    mut stream: impl Read,
    format: &str,
    context: &FileContext,
    lease: &mut Lease,
) -> Result<Vec<u8>> {
    const STEP: u64 = 1 << 20;
    let mut bytes = Vec::new();
    loop {
        match stream.by_ref().take(STEP).read_to_end(&mut bytes) {
            Ok(0) => return Ok(bytes),
            Ok(count) => lease.grow(count, &context.path)?,
            Err(cause) => return Err(context.damaged(format, cause)),
        }
    }
}

/// Calls `read` with the file's text, and the name of its encoding.
pub fn with_text<T>(
    bytes: &[u8],
    context: &FileContext,
    read: impl FnOnce(&str, &'static str) -> Result<T>,
) -> Result<T> {
    let declared =
        context.options.encoding.as_ref().and_then(|it| Encoding::for_label(it.as_bytes()));
    let Decoded { text, encoding } = decode(bytes, declared).map_err(|failure| {
        let cause = format!("the text is not {}", failure.encoding.name());
        context
            .unreadable_at(format!("line {}", failure.line), cause)
            .hint("set `encoding` to the one it was saved in, such as \"windows-1252\"")
    })?;
    let mut lease = Lease::new(context.budget);
    if let Cow::Owned(copy) = &text {
        lease.grow(copy.len(), &context.path)?;
    }
    // UTF-16 with no mark, and much binary data, is valid UTF-8 with zeros in its first line.
    if text.bytes().take_while(|byte| !b"\r\n".contains(byte)).take(256).any(|byte| byte == 0) {
        let cause = format!("the text is not {}", encoding.name());
        return Err(context.unreadable(cause).hint("set `encoding` or `format` to what it is"));
    }
    // A tool that adds a byte-order mark may add it to a file that has one.
    read(text.trim_start_matches('\u{feff}'), encoding.name())
}
