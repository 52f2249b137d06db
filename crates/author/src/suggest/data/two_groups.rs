//! Tests and effect sizes of the difference between two groups: their values and their SQL.

use super::fact::{Fact, Stat};
use super::frame::Frame;
use super::quantity::{Wording, fact_sql, filter, measure_sql};
use retally_stats::{self as stats, Alternative, Distribution};

/// Each is a two-sided p-value, but for the last three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Test {
    Welch,
    Student,
    /// Of a regression on the group, with HC1 errors.
    Robust,
    MannWhitney,
    /// Of two shares, and the same with Yates's correction.
    ChiSquare,
    Yates,
    WelchT,
    StudentT,
    /// Cohen's, with the pooled deviation.
    D,
}

impl Test {
    pub const ALL: [Test; 9] = {
        use Test::*;
        [Welch, Student, Robust, MannWhitney, ChiSquare, Yates, WelchT, StudentT, D]
    };

    /// Whether the order of the groups matters.
    pub fn is_signed(self) -> bool {
        self >= Test::WelchT
    }
}

pub fn value(frame: &Frame, test: Test, facts: [Fact; 2]) -> Option<f64> {
    let [one, other] = facts.map(|fact| frame.summary(&fact.scope, fact.measure));
    let (one, other) = (one?, other?);
    let (m, n, total) = (one.count, other.count, one.count + other.count);
    let (gap, u, v) = (one.mean - other.mean, one.variance / m, other.variance / n);
    let pooled = ((m - 1.0) * one.variance + (n - 1.0) * other.variance) / (total - 2.0);
    let (welch, student) = (gap / (u + v).sqrt(), gap / (pooled / m + pooled / n).sqrt());
    let p = |t: f64, df: f64| {
        (t.is_finite() && df > 0.0).then(|| 2.0 * Distribution::T { df }.sf(t.abs()))
    };
    match test {
        Test::WelchT => Some(welch),
        Test::StudentT => Some(student),
        Test::D => Some(gap / pooled.sqrt()),
        Test::Welch => p(welch, (u + v) * (u + v) / (u * u / (m - 1.0) + v * v / (n - 1.0))),
        Test::Student => p(student, total - 2.0),
        Test::Robust => {
            let variance = (u * (m - 1.0) / m + v * (n - 1.0) / n) * total / (total - 2.0);
            p(gap / variance.sqrt(), total - 2.0)
        }
        Test::ChiSquare | Test::Yates => {
            let (share, inverse) = ((m * one.mean + n * other.mean) / total, 1.0 / m + 1.0 / n);
            let gap = gap.abs() - if test == Test::Yates { inverse / 2.0 } else { 0.0 };
            let z = gap.max(0.0) / (share * (1.0 - share) * inverse).sqrt();
            let are_shares = frame.measure(facts[0].measure).is_flag && z.is_finite();
            are_shares.then(|| libm::erfc(z / std::f64::consts::SQRT_2))
        }
        Test::MannWhitney => {
            let values = facts.map(|it| frame.values(it.measure, &frame.rows(&it.scope))).concat();
            let in_group = (0..values.len()).map(|row| row < m as usize).collect();
            let test = stats::MannWhitney::new(&values, in_group, Alternative::TwoSided);
            stats::Statistic::other(test).observed(values.len())
        }
    }
}

pub fn sql(frame: &Frame, test: Test, [a, b]: [Fact; 2], wording: Wording) -> String {
    let x = measure_sql(frame, a.measure, wording);
    let apart = a.scope.dims() & !a.scope.shared_with(&b.scope).dims();
    let [inside, outside] =
        [a, b].map(|it| frame.conditions(&it.scope.within(apart)).join(" and "));
    let mut rows = frame.conditions(&a.scope.within(!apart & !wording.given));
    if a.scope.within(apart).levels().iter().any(|it| frame.dim(it.dim).levels.len() > 2) {
        rows.push(format!("({inside} or {outside})"));
    }
    let filter = filter(&rows);
    let of = |stat| [a, b].map(|fact| fact_sql(frame, &Fact { stat, ..fact }, wording));
    let (count, gap) = (format!("count({x}){filter}"), of(Stat::Mean).join(" - "));
    let squares = |stat| of(stat).map(|it| format!("pow({it}, 2)")).join(" + ");
    let inverse = of(Stat::Count).map(|it| format!("1 / {it}")).join(" + ");
    let student = ["ols", "ols_se"].map(|it| format!("{it}({x}, {inside}, 1){filter}")).join(" / ");
    match test {
        Test::WelchT => format!("({gap}) / sqrt({})", squares(Stat::Sem)),
        Test::StudentT => student,
        Test::D => format!("{student} * sqrt({inverse})"),
        Test::Welch => format!("welch_p({x}, {inside}, 'two-sided'){filter}"),
        Test::Student => format!("2 * t_sf(abs({student}), {count} - 2)"),
        Test::Robust => {
            let error = format!("sqrt(({}) * {count} / ({count} - 2))", squares(Stat::SemPop));
            format!("2 * t_sf(abs({gap}) / {error}, {count} - 2)")
        }
        Test::ChiSquare => format!("chi2_sf({count} * pow(pearson({x}, {inside}){filter}, 2), 1)"),
        Test::Yates => format!(
            "chi2_sf(pow(max(abs({gap}) - ({inverse}) / 2, 0), 2) / variance_pop({x}){filter} / ({inverse}), 1)"
        ),
        Test::MannWhitney => format!("mann_whitney_p({x}, {inside}, 'two-sided'){filter}"),
    }
}
