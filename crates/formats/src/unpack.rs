//! Compressed bytes into bytes, and bytes into text, both within the memory budget.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};

use super::context::{Context, Lease};
use retally_base::error::Result;
use retally_base::lines::line_at;

/// Undoes gzip or zstd, every member or frame of it, and says which it was.
pub fn decompress(
    bytes: Vec<u8>,
    context: &Context,
    lease: &mut Lease,
) -> Result<(Vec<u8>, Option<&'static str>)> {
    super::format::refuse_stand_in(&bytes, context)?;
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
pub fn expand(
    mut stream: impl Read,
    format: &str,
    context: &Context,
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

pub struct Text {
    text: String,
    pub encoding: &'static str,
}

impl Text {
    /// Without its byte-order mark.
    pub fn as_str(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }
}

/// Decodes by the byte-order mark, else by `encoding`, else as UTF-8.
pub fn decode(bytes: Vec<u8>, context: &Context, lease: &mut Lease) -> Result<Text> {
    const HINT: &str = "set `encoding` to the one it was saved in, such as \"windows-1252\"";
    let declared = || Encoding::for_label(context.options.encoding.as_ref()?.as_bytes());
    let encoding = Encoding::for_bom(&bytes).map(|(marked, _)| marked).or_else(declared);
    let encoding = encoding.unwrap_or(UTF_8);
    let cause = format!("the text is not {}", encoding.name());
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes).map_err(|invalid| {
            let line = line_at(invalid.as_bytes(), invalid.utf8_error().valid_up_to());
            context.unreadable_at(format!("line {line}"), &cause).hint(HINT)
        })?
    } else {
        lease.grow(bytes.len(), &context.path)?;
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        text.ok_or_else(|| context.unreadable(&cause).hint(HINT))?.into_owned()
    };
    // UTF-16 with no mark, and much binary data, is valid UTF-8 with zeros in its first line.
    if text.bytes().take_while(|byte| !b"\r\n".contains(byte)).take(256).any(|byte| byte == 0) {
        return Err(context.unreadable(cause).hint("set `encoding` or `format` to what it is"));
    }
    Ok(Text { text, encoding: encoding.name() })
}
