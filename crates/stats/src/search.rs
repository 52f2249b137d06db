//! Searches by halving, which cannot diverge.

/// Where `is_past` turns true between `low` and `high`, after halving the range `steps` times.
pub fn bisect(mut low: f64, mut high: f64, steps: u32, is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..steps {
        let middle = low.midpoint(high);
        if is_past(middle) { high = middle } else { low = middle }
    }
    low.midpoint(high)
}

/// The first index in `low..high` for which `is_past` holds, or else `high`. Once true, `is_past`
/// must stay true.
pub fn first_past(mut low: usize, mut high: usize, is_past: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = low.midpoint(high);
        if is_past(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
