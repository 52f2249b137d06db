//! One statistic of one measure over some rows, and its SQL.

use super::scope::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub scope: Scope,
    /// Its place among the frame's measures.
    pub measure: u16,
    pub stat: Stat,
}

/// A `u16` is a second measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stat {
    /// The value itself, where a group is one row or the measure is a metric.
    Only,
    Mean,
    Count,
    Sum,
    Median,
    Sd,
    Min,
    Max,
    Distinct,
    SdPop,
    Sem,
    /// NumPy's `std(x) / sqrt(n)`.
    SemPop,
    Variance,
    /// In per cent.
    Quantile(u8),
    Iqr,
    Geomean,
    Bound(Interval, End),
    Pearson(u16),
    Spearman(u16),
    /// Of this score, for that label.
    Auc(u16),
    /// The frame's pool with this number.
    Pooled(u16),
}

/// A kind of 95% interval for a mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interval {
    T,
    /// 1.96 standard errors.
    Normal,
    Wilson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    Low,
    High,
    Margin,
}

impl Fact {
    /// Its rows and its measure.
    pub fn subject(&self) -> (&Scope, Option<u16>) {
        (&self.scope, Some(self.measure))
    }
}

impl Stat {
    /// Every statistic of one measure over several rows.
    pub const OF_ONE_MEASURE: [Stat; 27] = {
        use {End::*, Interval::*, Stat::*};
        [
            Mean,
            Count,
            Sum,
            Median,
            Sd,
            Min,
            Max,
            SdPop,
            Sem,
            SemPop,
            Variance,
            Quantile(25),
            Quantile(75),
            Quantile(90),
            Quantile(95),
            Quantile(99),
            Iqr,
            Geomean,
            Bound(T, Low),
            Bound(T, High),
            Bound(T, Margin),
            Bound(Normal, Low),
            Bound(Normal, High),
            Bound(Normal, Margin),
            Bound(Wilson, Low),
            Bound(Wilson, High),
            Bound(Wilson, Margin),
        ]
    };

    pub fn partner(self) -> Option<u16> {
        match self {
            Stat::Pearson(other) | Stat::Spearman(other) | Stat::Auc(other) => Some(other),
            _ => None,
        }
    }

    /// Whether it says where values lie, so that two of them can be compared.
    pub fn is_centre(self) -> bool {
        matches!(self, Stat::Only | Stat::Mean | Stat::Median | Stat::Sum | Stat::Count)
    }

    /// The contract's interval, if the statistic is part of one.
    pub fn interval(self) -> Option<&'static str> {
        match self {
            Stat::Bound(Interval::T, _) => Some("t"),
            Stat::Bound(Interval::Wilson, _) => Some("wilson"),
            _ => None,
        }
    }

    /// `filter` follows each aggregate. The part of an interval is left to the hole's wrapper.
    pub(super) fn sql(self, x: &str, partner: &str, filter: &str) -> String {
        let call = |function: &str| format!("{function}({x}){filter}");
        let quantile = |share: u8| format!("quantile({x}, {}){filter}", f64::from(share) / 100.0);
        match self {
            Stat::Only | Stat::Mean | Stat::Bound(Interval::T | Interval::Wilson, _) => call("avg"),
            Stat::Count => call("count"),
            Stat::Sum => call("sum"),
            Stat::Median => call("median"),
            Stat::Sd => call("stddev"),
            Stat::Min => call("min"),
            Stat::Max => call("max"),
            Stat::Distinct => format!("count(distinct {x}){filter}"),
            Stat::SdPop => call("stddev_pop"),
            Stat::Sem => call("sem"),
            Stat::SemPop => format!("{} / sqrt({})", call("stddev_pop"), call("count")),
            Stat::Variance => call("variance"),
            Stat::Quantile(share) => quantile(share),
            Stat::Iqr => format!("{} - {}", quantile(75), quantile(25)),
            Stat::Geomean => call("geomean"),
            Stat::Bound(_, End::Margin) => format!("1.96 * {}", call("sem")),
            Stat::Bound(_, End::Low) => format!("{} - 1.96 * {}", call("avg"), call("sem")),
            Stat::Bound(_, End::High) => format!("{} + 1.96 * {}", call("avg"), call("sem")),
            Stat::Pearson(_) => format!("pearson({x}, {partner}){filter}"),
            Stat::Spearman(_) => format!("spearman({x}, {partner}){filter}"),
            Stat::Pooled(_) => unreachable!("a pool is written member by member"),
            Stat::Auc(_) => format!("roc_auc({partner}, {x}){filter}"),
        }
    }
}
