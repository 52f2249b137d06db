//! Tells a figure that has moved from one that is printed in another unit than its claim's.

use std::sync::LazyLock;

use regex::Regex;

/// Each unit's spellings, and how many of a claim's likely units make one of it.
const UNITS: [(&str, &[f64]); 16] = [
    ("% percent pct per-cent percentage pp point points", &[1e-2]),
    ("‰ per-mille", &[1e-3]),
    ("ppm", &[1e-6]),
    ("bp bps basis", &[1e-4, 1e-2]),
    ("k K thousand thousands kB KB KiB km kg kW kWh kHz", &[1e3]),
    ("M m mn million millions MB MiB MW MWh MHz", &[1e6, 1e3]),
    ("B b bn G billion billions GB GiB GW GWh GHz", &[1e9, 1e6, 1e3]),
    ("T tn trillion trillions TB TiB", &[1e12, 1e9, 1e6, 1e3]),
    ("ns nanoseconds nm", &[1e-9, 1e-6, 1e-3]),
    ("µs μs us microseconds µm μm µg μg", &[1e-6, 1e-3, 1e3]),
    ("ms milliseconds mm mg ml mL", &[1e-3, 1e3, 1e6]),
    ("cm cents", &[1e-2]),
    ("s sec secs second seconds", &[1e3, 1e6, 1e9]),
    ("min mins minute minutes", &[60.0, 6e4]),
    ("h hr hrs hour hours", &[60.0, 3600.0]),
    ("day days week weeks month months year years", &[24.0, 365.0, 86400.0]),
];

/// Why `new` is probably `old` in another unit, if it is. `after` is the text that follows the
/// figure, and `percent` is the claim's key.
pub fn mismatch(old: f64, new: f64, after: &str, percent: bool) -> Option<String> {
    let (old, new) = (old.abs(), new.abs());
    let is_within = |times: f64, new: f64| new <= old * times && old <= new * times;
    if is_within(10.0, new) {
        return None;
    }
    let unit = unit_after(after);
    let is_share = unit.is_some_and(|(_, sizes)| sizes == UNITS[0].1);
    // Many tables print per cent with no sign. There, only a close fit is telling.
    let room = if is_share { 10.0 } else { 1.15 };
    if percent && is_within(room, new / 100.0) {
        let why = "it is about 100 times the figure: if the figure and the value are in one unit, \
                   remove the claim's `percent`";
        return Some(why.into());
    }
    if !percent && (is_share || (new <= 1.0 && old > 1.0)) && is_within(room, new * 100.0) {
        return Some("the figure seems to be in per cent: if so, set `percent = true`".into());
    }
    let (unit, sizes) = unit.filter(|_| !is_share)?;
    let size = sizes.iter().find(|&size| is_within(10.0, new / size))?;
    let change =
        if *size > 1.0 { format!("/ {size}") } else { format!("* {}", (1.0 / size).round()) };
    Some(format!(
        "the figure is followed by \"{unit}\", and the claim seems to be in another unit: \
         if so, end its `value` in `{change}`"
    ))
}

/// The unit that a text starts with, past the rest of a range: `± 0.4%`, `to 4.2 million`.
fn unit_after(text: &str) -> Option<(&str, &'static [f64])> {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let more = r"(?:[\s\d.,;±+/()\[\]$€£~–—−-]|\b(?:to|and|or|vs)\b)*";
        Regex::new(&format!(r"^{more}([%‰]|per[ -](?:cent|mille)|\p{{L}}+)")).expect("it is fixed")
    });
    let word = UNIT.captures(text)?.get(1)?.as_str();
    let spelled = word.replace(' ', "-");
    // Case tells symbols apart (`ms`, `MB`), but a word may be capitalised.
    let fits = |one: &str| one == spelled || (one.len() > 3 && one.eq_ignore_ascii_case(&spelled));
    let found = UNITS.iter().find(|(spellings, _)| spellings.split(' ').any(fits));
    found.map(|(_, sizes)| (word, *sizes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_in_another_unit_is_told_from_one_that_moved() {
        for (old, new, after, percent, advice) in [
            (51.3, 0.52, "% of games", false, Some("`percent = true`")),
            (51.3, 0.2, " per cent", false, Some("`percent = true`")),
            (51.3, 0.52, " ± 0.4%", false, Some("`percent = true`")),
            (51.3, 0.49, " | 12 |", false, Some("`percent = true`")),
            (51.3, 4900.0, "%", true, Some("remove")),
            (0.513, 52.0, " on the test", true, Some("remove")),
            (3.1, 3.3e6, " million users", false, Some("/ 1000000")),
            (3.1, 3.3e9, " Billion", false, Some("/ 1000000000")),
            (3.1, 2.9e6, " to 4.2 million", false, Some("/ 1000000")),
            (12.0, 14_000.0, "k rows", false, Some("/ 1000")),
            (12.0, 0.014, " ms", false, Some("* 1000")),
            (1.5, 1.7e9, " GiB", false, Some("/ 1000000000")),
            (51.3, 2.0, "%", true, None),
            (51.3, 8.0, "%", false, None),
            (3.1, 0.2, " million", false, None),
            (480.0, 4.0, " rows", false, None),
            (3.0, 3000.0, " kittens", false, None),
            (0.04, 0.0004, ").", false, None),
            (6.61, 0.05, " |", false, None),
        ] {
            let found = mismatch(old, new, after, percent);
            let fits = match (&found, advice) {
                (Some(found), Some(advice)) => found.contains(advice),
                (found, advice) => found.is_none() && advice.is_none(),
            };
            assert!(fits, "{old}{after} → {new}: {found:?}");
        }
    }
}
