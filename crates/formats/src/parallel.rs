//! Parses a file in pieces, on every thread.

use std::ops::Range;

use rayon::prelude::*;
use retally_base::error::Result;
use retally_base::lines::line_starts;

pub const PIECE_BYTES: usize = 1 << 19;

/// Cuts text into pieces of whole lines. The cuts do not depend on the number of threads.
pub fn pieces(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    while start < text.len() {
        let least = text.len().min(start + PIECE_BYTES);
        let end = line_starts(&text.as_bytes()[least..]).next().map_or(text.len(), |at| least + at);
        pieces.push(start..end);
        start = end;
    }
    pieces
}

/// Parses pieces on every thread and hands the results to `take` in order. Only a few results
/// exist at a time, so the table is never held twice.
pub fn in_order<Piece: Sync, Parsed: Send>(
    pieces: &[Piece],
    parse: impl Fn(&Piece) -> Parsed + Sync,
    mut take: impl FnMut(&Piece, Parsed) -> Result<()> + Send,
) -> Result<()> {
    if let [only] = pieces {
        return take(only, parse(only));
    }
    let mut take_all = |ready: Vec<(&Piece, Parsed)>| {
        ready.into_iter().try_for_each(|(piece, parsed)| take(piece, parsed))
    };
    let mut ready = Vec::new();
    for batch in pieces.chunks(8 * rayon::current_num_threads()) {
        let parse_batch =
            || batch.par_iter().with_max_len(1).map(|piece| (piece, parse(piece))).collect();
        let (taken, parsed) = rayon::join(|| take_all(ready), parse_batch);
        taken?;
        ready = parsed;
    }
    take_all(ready)
}
