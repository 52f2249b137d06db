//! The words and marks that say which kind of statistic a figure is. They are English.

use super::data::{End, Interval, Op, Stat, Test};
use super::words::Context;

pub const SD_CUES: &str = "sd std stdev stddev deviation deviations σ";
pub const SE_CUES: &str = "se sem stderr sterr";
pub const INTERVAL_CUES: &str = "ci confidence interval intervals";

/// The weights of the kinds of statistic, given the words around a figure.
pub struct Cues {
    stats: Vec<(Stat, f64)>,
    total: f64,
    ops: Vec<(Op, f64)>,
    pub says_percent: bool,
}

impl Cues {
    pub fn new(context: &Context) -> Self {
        let cue = |cues: &str, most: f64| 1.0 + (most - 1.0) * context.cue(cues).powi(2);
        let (spread, bracket) = (cue("±", 60.0), cue("(", 8.0));
        let (sd, se) =
            (spread * bracket * cue(SD_CUES, 300.0), spread * bracket * cue(SE_CUES, 600.0));
        let (interval, wilson) = (cue(INTERVAL_CUES, 100.0), cue("wilson", 10.0));
        let (from, to) = (cue("from…", 60.0), cue("…to", 200.0));
        let (range, quartile) = (
            cue("range ranged ranges ranging", 30.0),
            cue("iqr interquartile quartile quartiles", 100.0),
        );
        let weight = |stat: Stat| match stat {
            Stat::Mean => cue(
                "mean means average averages averaged averaging avg m % rate share proportion",
                6.0,
            ),
            Stat::Count => {
                0.2 * cue(
                    "n count counts number size sample samples rows observations obs episodes /… counted",
                    40.0,
                )
            }
            Stat::Sum => {
                0.1 * cue(
                    "total totals sum sums summed adds cumulative altogether n number count …/ counted",
                    40.0,
                )
            }
            Stat::Distinct => 0.03 * cue("distinct unique different n number counted", 60.0),
            Stat::Median => 0.1 * cue("median medians mdn typical p50", 200.0),
            Stat::Min => {
                0.03 * from
                    * range
                    * cue(
                        "min minimum lowest smallest least fewest shortest youngest fastest best",
                        300.0,
                    )
            }
            Stat::Max => {
                0.03 * to
                    * range
                    * cue(
                        "max maximum highest largest longest oldest peak peaked best slowest",
                        300.0,
                    )
            }
            Stat::Sd => 0.05 * sd,
            Stat::SdPop => 0.01 * sd,
            Stat::Sem => 0.02 * se,
            Stat::SemPop => 0.004 * se,
            Stat::Variance => 0.003 * cue("variance var", 1000.0),
            Stat::Quantile(25) => 0.003 * from * quartile * cue("25 q", 30.0),
            Stat::Quantile(75) => 0.003 * to * quartile * cue("75 q", 30.0),
            Stat::Quantile(share) => {
                0.003 * cue(&share.to_string(), 100.0) * cue("p percentile", 10.0)
            }
            Stat::Iqr => 0.003 * bracket * quartile,
            Stat::Geomean => 0.003 * cue("geometric geomean gmean", 2000.0),
            Stat::Bound(kind, end) => {
                let place = match end {
                    End::Low => from * cue("lower low", 10.0),
                    End::High => to * cue("upper high", 10.0),
                    End::Margin => spread,
                };
                0.004 * place * interval * if kind == Interval::Wilson { wilson } else { 1.0 }
            }
            Stat::Pearson(_) => {
                0.01 * cue(
                    "r correlation correlations correlated correlates correlate pearson",
                    3000.0,
                )
            }
            Stat::Spearman(_) => {
                0.002
                    * cue("spearman rho ρ rs", 10_000.0)
                    * cue("correlation correlations correlated", 300.0).sqrt()
            }
            Stat::Auc(_) => 0.005 * cue("auc auroc roc", 5000.0),
            Stat::Only | Stat::Pooled(_) => 0.0,
        };
        let others = [Stat::Distinct, Stat::Pearson(0), Stat::Spearman(0), Stat::Auc(0)];
        // Means and spreads are seldom printed whole, and counts always are.
        let (whole, fraction) = (cue("whole", 8.0), cue("fraction", 0.02));
        let format = |stat: Stat| match stat {
            Stat::Count | Stat::Distinct => whole * fraction,
            Stat::Sum | Stat::Min | Stat::Max | Stat::Median | Stat::Quantile(_) => whole,
            _ => 1.0,
        };
        let all = Stat::OF_ONE_MEASURE.into_iter().chain(others);
        let stats: Vec<_> = all.map(|it| (it, weight(it) * format(it))).collect();
        let gap = cue(
            "difference differ differs differed diff gap gain gains gained improves improved improvement than beats beat \
             outperforms outperformed exceeds exceeded ahead behind lead leads led rose fell delta δ minus increase \
             increased decrease decreased drop dropped points pp overhead change vs",
            30.0,
        );
        let gap = gap * cue("signed", 6.0);
        let ratio =
            cue("× x times speedup faster slower ratio relative fold share", 30.0) * cue("×", 12.0);
        let change = cue("% percent", 4.0)
            * cue("comparative", 6.0)
            * cue("signed", 3.0)
            * cue(
                "than gain increase increased improvement improves reduction reduces reducing reduced decrease \
                   decreased fewer less more lower higher faster slower change relative δ",
                15.0,
            );
        let test = cue("p pvalue sig", 50.0);
        let statistic = cue("t statistic stat", 50.0);
        let op = |op: Op| match op {
            Op::Minus => 0.01 * gap,
            Op::Short => 0.003 * gap,
            Op::Ratio => 0.005 * ratio * cue("%", 4.0),
            Op::Speedup => 0.005 * ratio,
            Op::Gain | Op::Drop => 0.002 * change,
            Op::Test(Test::Welch) => 0.004 * test * cue("welch", 8.0),
            Op::Test(Test::Student) => 0.003 * test * cue("student anova", 8.0),
            Op::Test(Test::Robust) => 0.002 * test * cue("robust heteroskedasticity", 16.0),
            Op::Test(Test::MannWhitney) => 0.002 * test * cue("mann whitney wilcoxon rank", 16.0),
            Op::Test(Test::ChiSquare | Test::Yates) => 0.002 * test * cue("chi χ", 8.0),
            Op::Test(Test::WelchT | Test::StudentT) => 0.001 * statistic,
            Op::Test(Test::D) => 0.0005 * cue("d cohen smd standardized standardised", 200.0),
        };
        let mut ops: Vec<(Op, f64)> = Op::all().map(|it| (it, op(it))).collect();
        let all: f64 = ops.iter().map(|it| it.1).sum();
        ops.iter_mut().for_each(|it| it.1 /= 1.0 + all);
        let total = stats.iter().map(|(_, weight)| weight).sum();
        let says_percent = context.cue("% percent percentage pp points") > 0.5;
        Self { stats, total, ops, says_percent }
    }

    /// The probability of a statistic. Words can mislead, so each keeps a little.
    pub fn stat(&self, stat: Stat) -> f64 {
        let is_same = |own: Stat| match stat.partner() {
            Some(_) => std::mem::discriminant(&own) == std::mem::discriminant(&stat),
            None => own == stat,
        };
        let weight = self.stats.iter().find(|(own, _)| is_same(*own)).map_or(0.0, |it| it.1);
        let usual = match stat {
            Stat::Mean => 0.06,
            Stat::Count | Stat::Sum => 0.015,
            _ => 0.0,
        };
        0.9 * weight / self.total + usual
    }

    /// Whether the words ask for a statistic other than the mean, which needs no asking.
    pub fn names(&self, stat: Stat) -> bool {
        stat != Stat::Mean && self.stat(stat) > 0.25
    }

    /// The probability that the figure compares two facts in this way.
    pub fn op(&self, op: Op) -> f64 {
        self.ops.iter().find(|it| it.0 == op).map_or(0.0, |it| it.1)
    }
}
