//! The statistics of one list of numbers. They only guide the search: the verifier has the last word.

use std::sync::OnceLock;

use super::fact::{End, Interval, Stat};
use retally_stats::{self as stats, Distribution, QuantileMethod};

const QUANTILES: [u8; 5] = [25, 75, 90, 95, 99];

#[derive(Clone, Copy)]
pub struct Summary {
    pub count: f64,
    pub mean: f64,
    /// With the divisor n − 1.
    pub variance: f64,
    sum: f64,
    min: f64,
    max: f64,
    median: f64,
    /// The rest are filled in only by [`Self::thorough`].
    quantiles: [f64; 5],
    geomean: f64,
    is_binary: bool,
}

/// For a 95% interval of the mean of so many values. It is slow to find, so the usual ones are kept.
fn t_quantile(count: f64) -> Option<f64> {
    static KNOWN: [OnceLock<f64>; 4096] = [const { OnceLock::new() }; 4096];
    let find = || Distribution::T { df: count - 1.0 }.ppf(0.975);
    (count > 1.0).then(|| KNOWN.get(count as usize).map_or_else(find, |it| *it.get_or_init(find)))
}

impl Summary {
    /// Enough for the statistics that are indexed. `values` are reordered.
    pub fn quick(values: &mut [f64]) -> Option<Self> {
        values.first()?;
        let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
        let (mean, mut squares, mut min, mut max) = (sum / count, 0.0, f64::MAX, f64::MIN);
        for &value in values.iter() {
            squares += (value - mean) * (value - mean);
            (min, max) = (min.min(value), max.max(value));
        }
        Some(Self {
            count,
            mean,
            variance: squares / (count - 1.0),
            sum,
            min,
            max,
            median: if min == max { min } else { QuantileMethod::Linear.select(values, 0.5) },
            quantiles: [f64::NAN; 5],
            geomean: f64::NAN,
            is_binary: false,
        })
    }

    pub fn thorough(values: &mut [f64]) -> Option<Self> {
        let mut summary = Self::quick(values)?;
        if values.len() > 1 {
            let mut quantile = |it| QuantileMethod::Linear.select(values, f64::from(it) / 100.0);
            summary.quantiles = QUANTILES.map(&mut quantile);
            summary.is_binary = values.iter().all(|&value| value == 0.0 || value == 1.0);
        }
        if summary.min > 0.0 && values.len() > 1 {
            let logs = stats::sum(values.iter().map(|&value| libm::log(value)));
            summary.geomean = libm::exp(logs / summary.count);
        }
        Some(summary)
    }

    pub fn is_constant(&self) -> bool {
        self.min == self.max
    }

    pub fn get(&self, stat: Stat) -> Option<f64> {
        let (n, sem) = (self.count, (self.variance / self.count).sqrt());
        let sd_pop = (self.variance * (n - 1.0) / n).sqrt();
        let value = match stat {
            Stat::Only if n > 1.0 => return None,
            Stat::Only | Stat::Mean => self.mean,
            Stat::Count => n,
            Stat::Sum => self.sum,
            Stat::Median => self.median,
            Stat::Sd => self.variance.sqrt(),
            Stat::Min => self.min,
            Stat::Max => self.max,
            Stat::SdPop if n == 1.0 => 0.0,
            Stat::SdPop => sd_pop,
            Stat::Sem => sem,
            Stat::SemPop => sd_pop / n.sqrt(),
            Stat::Variance => self.variance,
            Stat::Quantile(it) => self.quantiles[QUANTILES.iter().position(|&own| own == it)?],
            Stat::Iqr => self.quantiles[1] - self.quantiles[0],
            Stat::Geomean => self.geomean,
            Stat::Bound(interval, end) => {
                let (centre, margin) = match interval {
                    Interval::T => (self.mean, t_quantile(n)? * sem),
                    Interval::Normal => (self.mean, 1.96 * sem),
                    Interval::Wilson => self.wilson()?,
                };
                match end {
                    End::Low => centre - margin,
                    End::High => centre + margin,
                    End::Margin => margin,
                }
            }
            Stat::Distinct
            | Stat::Pearson(_)
            | Stat::Spearman(_)
            | Stat::Auc(_)
            | Stat::Pooled(_) => return None,
        };
        value.is_finite().then_some(value)
    }

    fn wilson(&self) -> Option<(f64, f64)> {
        const Z: f64 = 1.959_963_984_540_054;
        let (n, p, shrink) = (self.count, self.mean, 1.0 + Z * Z / self.count);
        let margin = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt() / shrink;
        self.is_binary.then_some(((p + Z * Z / (2.0 * n)) / shrink, margin))
    }
}
