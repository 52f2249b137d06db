//! The choices that an author makes, knowingly or not, in computing an interval.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::QuantileMethod;

/// How an interval is made: by a bootstrap, or by a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Percentile,
    Basic,
    Bca,
    T,
    Normal,
    Wilson,
    ClopperPearson,
    Delong,
}

impl Method {
    pub const NAMES: &[(&str, Self)] = &[
        ("percentile", Self::Percentile),
        ("basic", Self::Basic),
        ("bca", Self::Bca),
        ("t", Self::T),
        ("normal", Self::Normal),
        ("wilson", Self::Wilson),
        ("clopper-pearson", Self::ClopperPearson),
        ("delong", Self::Delong),
    ];

    pub fn is_bootstrap(self) -> bool {
        matches!(self, Self::Percentile | Self::Basic | Self::Bca)
    }
}

/// How clusters and strata are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    Sorted,
    Appearance,
}

impl Order {
    pub const NAMES: &[(&str, Self)] =
        &[("sorted", Self::Sorted), ("appearance", Self::Appearance)];
}

/// All that it takes to make the author's draws again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replay {
    pub rng: Rng,
    /// Within [`Rng::seeds`].
    pub seed: i128,
    pub draws: Draws,
}

/// The tool and function whose random draws are replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rng {
    Numpy,
    NumpyLegacy,
    Python,
    PythonChoices,
    R,
    RBoot,
}

impl Rng {
    pub const NAMES: &[(&str, Self)] = &[
        ("numpy", Self::Numpy),
        ("numpy-legacy", Self::NumpyLegacy),
        ("python", Self::Python),
        ("python-choices", Self::PythonChoices),
        ("r", Self::R),
        ("r-boot", Self::RBoot),
    ];

    /// The seeds that the author's tool would have accepted.
    pub fn seeds(self) -> RangeInclusive<i128> {
        match self {
            Self::Numpy => 0..=i128::MAX,
            Self::NumpyLegacy => 0..=u32::MAX.into(),
            Self::Python | Self::PythonChoices => i128::MIN..=i128::MAX,
            // The lowest 32-bit integer is R's `NA`.
            Self::R | Self::RBoot => (-i32::MAX).into()..=i32::MAX.into(),
        }
    }

    pub fn usual_draws(self) -> Draws {
        if self == Self::RBoot { Draws::ByColumn } else { Draws::ByResample }
    }
}

/// Which draw of the stream goes to which resample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Draws {
    /// Resample after resample and, within each, stratum after stratum.
    ByResample,
    /// Every resample of one stratum before the next stratum, as SciPy draws independent samples.
    ByStratum,
    /// Stratum after stratum, the first draw of every resample and then the second, as `boot` does.
    ByColumn,
    /// Resample `i`, counted from 0, starts afresh from `seed + i`.
    SeedEach,
    /// By resample, with the shuffles that scikit-learn's `resample(stratify=)` makes around each.
    Shuffled,
    /// As `Shuffled`, with each resample seeded as in `SeedEach`.
    ShuffledSeedEach,
}

impl Draws {
    pub const NAMES: &[(&str, Self)] = &[
        ("by-resample", Self::ByResample),
        ("by-stratum", Self::ByStratum),
        ("by-column", Self::ByColumn),
        ("seed-each", Self::SeedEach),
        ("shuffled", Self::Shuffled),
        ("shuffled-seed-each", Self::ShuffledSeedEach),
    ];

    /// Whether each resample starts from a seed of its own.
    pub fn seeds_each(self) -> bool {
        matches!(self, Self::SeedEach | Self::ShuffledSeedEach)
    }

    /// Whether the stream also serves scikit-learn's shuffles.
    pub fn is_shuffled(self) -> bool {
        matches!(self, Self::Shuffled | Self::ShuffledSeedEach)
    }

    /// Whether each resample is whole before the next begins, which redrawing and nesting need.
    pub fn is_one_by_one(self) -> bool {
        !matches!(self, Self::ByStratum | Self::ByColumn)
    }
}

/// How an endpoint is read from the sorted resampled values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Endpoints {
    /// NumPy's `linear`, or `boot.ci`'s rule under `r-boot`.
    Usual,
    Quantile(QuantileMethod),
    Positions([usize; 2]),
}

/// What becomes of a resample on which the value does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undefined {
    Error,
    Skip,
    Redraw,
}

impl Undefined {
    pub const NAMES: &[(&str, Self)] =
        &[("error", Self::Error), ("skip", Self::Skip), ("redraw", Self::Redraw)];
}

/// The draws of an interval that the author computed and the contract does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Discard {
    pub resamples: usize,
    /// The rows or clusters in each stratum.
    pub sizes: Vec<u32>,
}
