//! Reads an interval's ends from sorted resampled values.

use crate::{Distribution::Normal, QuantileMethod, QuantilePosition};
use retally_base::text::counted;

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Quantile(QuantileMethod),
    /// `boot.ci`: the (B + 1)q-th value, interpolated on the scale of normal quantiles.
    Boot,
    Positions([usize; 2]),
}

impl Rule {
    pub fn read(self, sorted: &[f64], probabilities: [f64; 2]) -> Result<[f64; 2], String> {
        let read = |at: QuantilePosition| at.interpolate(sorted[at.lower], sorted[at.upper]);
        Ok(self.locate(sorted.len(), probabilities)?.map(read))
    }

    /// Where the two ends lie among `count` values.
    pub fn locate(
        self,
        count: usize,
        probabilities: [f64; 2],
    ) -> Result<[QuantilePosition; 2], String> {
        match self {
            Self::Quantile(method) => Ok(probabilities.map(|q| method.locate(count, q))),
            Self::Boot => Ok(probabilities.map(|q| locate_as_boot(count, q))),
            Self::Positions(positions) if positions[1] < count => Ok(positions.map(exactly)),
            Self::Positions([_, last]) => Err(format!(
                "`positions` asks for place {last}, but the value is defined on only {}",
                counted(count, "resample")
            )),
        }
    }
}

fn locate_as_boot(count: usize, q: f64) -> QuantilePosition {
    let gaps = count as f64 + 1.0;
    let rank = (gaps * q) as usize;
    if rank == 0 || rank >= count || rank as f64 == gaps * q {
        return exactly(rank.clamp(1, count) - 1);
    }
    let [below, above] = [rank, rank + 1].map(|rank| Normal.ppf(rank as f64 / gaps));
    let weight = (Normal.ppf(q) - below) / (above - below);
    QuantilePosition { lower: rank - 1, upper: rank, weight }
}

fn exactly(place: usize) -> QuantilePosition {
    QuantilePosition { lower: place, upper: place, weight: 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// R 4.2, boot 1.3-28: `boot:::norm.inter((1:9)^2, q)[, 2]`.
    #[test]
    fn boots_rule_agrees_with_r_between_at_and_beyond_the_values() {
        let sorted: Vec<f64> = (1..=9).map(|root| f64::from(root * root)).collect();
        assert_eq!(Rule::Boot.read(&sorted, [0.025, 0.975]), Ok([1.0, 81.0]));
        let [between, at] = Rule::Boot.read(&sorted, [0.17, 0.5]).unwrap();
        assert!((between - 3.2325328940002).abs() < 1e-13 && at == 25.0, "{between}, {at}");
    }

    #[test]
    fn a_position_past_the_defined_values_is_an_error() {
        let refusal = Rule::Positions([0, 2]).read(&[1.0, 2.0], [0.0; 2]).unwrap_err();
        assert!(refusal.contains("only 2 resamples"), "{refusal}");
    }
}
