//! How often each unit was drawn.

use retally_base::error::{Error, Result};

/// Up to this many units, the counts fit in cache, and counting each draw directly is faster than
/// sorting draws into bands.
const MOST_COUNTED_DIRECTLY: usize = 3 << 19;
/// The units in one band. Their counts fit in a core's own cache, and an index among them fits 16
/// bits.
const BAND: usize = 1 << 16;
/// A band's queued draws are counted once there are this many, which repays loading its counts.
const QUEUED: usize = 1 << 14;
/// How many draws are queued between two checks for a full queue.
const STEP: usize = 1 << 12;
/// The room for one queue. An odd number of cache lines keeps the queues' ends from colliding.
const ROOM: usize = QUEUED + STEP + 32;
/// Draws are read this many at a time, so that the processor need not wait for one write before the
/// next read.
const READ_AHEAD: usize = 8;

/// Counts draws, and keeps its working memory from one resample to the next.
#[derive(Default)]
pub struct Tally {
    queues: Vec<u16>,
}

impl Tally {
    /// The chance that a count reaches 255 is far below 10⁻¹⁰⁰ for any real design, but a wrong
    /// interval must not be the result.
    pub fn count(&mut self, drawn: &[u32], counts: &mut [u8]) -> Result<()> {
        counts.fill(0);
        if counts.len() <= MOST_COUNTED_DIRECTLY {
            add(drawn, counts);
        } else {
            self.add_by_band(drawn, counts);
        }
        match memchr::memchr(u8::MAX, counts) {
            None => Ok(()),
            Some(_) => Err(Error::does_not_hold("a resample drew one cluster 255 times or more")),
        }
    }

    fn add_by_band(&mut self, drawn: &[u32], counts: &mut [u8]) {
        let mut ends: Vec<usize> = (0..counts.len().div_ceil(BAND)).map(|at| at * ROOM).collect();
        self.queues.resize(ends.len() * ROOM, 0);
        let (groups, rest) = drawn.as_chunks();
        add(rest, counts);
        let mut steps = groups.chunks(STEP / READ_AHEAD);
        while let Some(groups) = steps.next() {
            enqueue(groups, &mut ends, &mut self.queues);
            let enough = if steps.len() == 0 { 1 } else { QUEUED };
            for (band, end) in ends.iter_mut().enumerate() {
                if *end - band * ROOM >= enough {
                    let counts = &mut counts[band * BAND..];
                    // Reading the band in order fetches it far sooner than the draws would.
                    let lines = counts.iter().take(BAND).step_by(64);
                    std::hint::black_box(lines.fold(0, |all, count| all | count));
                    add(&self.queues[band * ROOM..*end], counts);
                    *end = band * ROOM;
                }
            }
        }
    }
}

#[inline(never)]
fn enqueue(groups: &[[u32; READ_AHEAD]], ends: &mut [usize], queues: &mut [u16]) {
    for &units in groups {
        let mut places = [0; READ_AHEAD];
        for at in 0..READ_AHEAD {
            let end = &mut ends[units[at] as usize / BAND];
            places[at] = std::mem::replace(end, *end + 1);
        }
        for at in 0..READ_AHEAD {
            queues[places[at]] = units[at] as u16;
        }
    }
}

#[inline(never)]
fn add<Unit: Copy + Into<u32>>(drawn: &[Unit], counts: &mut [u8]) {
    let mut count = |unit: Unit| {
        let count = &mut counts[unit.into() as usize];
        *count = count.saturating_add(1);
    };
    let (groups, rest) = drawn.as_chunks::<READ_AHEAD>();
    for &units in groups {
        for unit in units {
            count(unit);
        }
    }
    rest.iter().copied().for_each(count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_the_same_on_either_side_of_queueing_by_band() {
        let mut tally = Tally::default();
        for units in [MOST_COUNTED_DIRECTLY, MOST_COUNTED_DIRECTLY + 1] {
            // Every unit twice, in two directions, and the last ten times more.
            let all = 0..units as u32;
            let drawn: Vec<u32> =
                all.clone().chain(all.rev()).chain([units as u32 - 1; 10]).collect();
            let mut counts = vec![7; units];
            tally.count(&drawn, &mut counts).unwrap();
            assert_eq!(counts.pop(), Some(12));
            assert!(counts.iter().all(|&count| count == 2));
        }
    }

    #[test]
    fn a_count_too_large_for_its_lane_is_an_error() {
        let mut counts = [9; 2];
        Tally::default().count(&[1; 254], &mut counts).unwrap();
        assert_eq!(counts, [0, 254]);
        assert!(Tally::default().count(&[1; 256], &mut counts).is_err());
    }
}
