//! `[intervals.NAME]`: how the author made an interval.

use std::ops::Range;

use super::item::{Fields, Item};
use super::names::Names;
use super::{Spanned, keys};
use retally_base::limits::RESAMPLES;
use retally_sql::Expression;
use retally_stats::QuantileMethod;
use retally_stats::resample::{
    Draws, Endpoints, FEWEST_RESAMPLES, Method, Order, Replay, Rng, Undefined,
};

/// One of `[intervals]`: how to resample, and whether to replay the author's draws.
#[derive(Clone, Debug)]
pub struct Interval {
    pub span: Range<usize>,
    pub method: Method,
    pub level: f64,
    /// `None` when the contract does not say, and 1,000 is assumed.
    pub resamples: Option<usize>,
    /// Outermost first. Empty to resample rows.
    pub cluster: Vec<Spanned<Expression>>,
    pub strata: Option<Spanned<Expression>>,
    pub order: Order,
    /// `None` when the author's draws are unknown.
    pub replay: Option<Replay>,
    pub reseed: bool,
    pub endpoints: Endpoints,
    pub undefined: Undefined,
    /// The input to draw from, when tables are recomputed for each resample.
    pub resample: Option<Spanned<String>>,
}

const BOOTSTRAP_KEYS: &[&str] = &[
    "resamples",
    "strata",
    "order",
    "rng",
    "seed",
    "draws",
    "reseed",
    "quantile",
    "positions",
    "undefined",
    "resample",
];

impl Interval {
    /// `cluster`, then `strata`.
    pub fn expressions(&self) -> impl Iterator<Item = &Spanned<Expression>> {
        self.cluster.iter().chain(&self.strata)
    }

    pub(super) fn read(item: Item, names: &Names) -> Option<Self> {
        let fields = item.fields("interval", &keys::INTERVAL)?;
        let method = fields
            .get("method")
            .map_or(Some(Method::Percentile), |item| item.choice(Method::NAMES));
        let resamples = fields.read("resamples", resamples);
        let level = |item: Item| {
            item.must_be(
                "between 0 and 1, as in 0.95",
                Some(item.number()?).filter(|level| 0.0 < *level && *level < 1.0),
            )
        };
        let interval = Interval {
            span: item.key.span(),
            level: fields.read("level", level).unwrap_or(0.95),
            resamples,
            cluster: fields.each("cluster", unit),
            strata: fields.read("strata", unit),
            order: fields.read("order", |item| item.choice(Order::NAMES)).unwrap_or(Order::Sorted),
            replay: replay(&fields),
            reseed: fields.read("reseed", Item::flag).unwrap_or(true),
            endpoints: (fields
                .read("quantile", |item| item.choice(QuantileMethod::NAMES))
                .map(Endpoints::Quantile))
            .or(fields.read("positions", |item| positions(item, resamples)))
            .unwrap_or(Endpoints::Usual),
            undefined: fields
                .read("undefined", |item| item.choice(Undefined::NAMES))
                .unwrap_or(Undefined::Error),
            resample: fields.read("resample", |item| item.one_of("input", &names.inputs)),
            method: method?,
        };
        match interval.method {
            Method::Percentile | Method::Basic | Method::Bca => {
                interval.check_bootstrap(item, &fields)
            }
            method => {
                fields.forbid(BOOTSTRAP_KEYS, "with an analytic method");
                if method != Method::Normal {
                    fields.forbid(&["cluster"], "with an analytic method other than `normal`");
                } else if interval.cluster.len() > 1 {
                    fields.get("cluster")?.complain("`normal` takes one `cluster`", None);
                }
            }
        }
        Some(interval)
    }

    fn check_bootstrap(&self, item: Item, fields: &Fields) {
        let complain = |message: &str| {
            item.reader.complain(&self.span, format!("interval `{}` {message}", item.name()), None);
        };
        match (fields.has("rng"), fields.has("seed")) {
            (true, false) => complain("has `rng` and no `seed`: they come together"),
            (false, true) => complain("has `seed` and no `rng`: they come together"),
            (true, true) if !fields.has("resamples") => {
                complain("needs `resamples` to replay the author's draws")
            }
            (false, false) if self.resamples.is_some_and(|count| count < FEWEST_RESAMPLES) => {
                complain("has no seed, so `resamples` must be 100 or more");
            }
            _ => {}
        }
        fields.depends_on("seed", if self.reseed { &["draws"] } else { &["draws", "reseed"] });
        fields.depends_on("resamples", &["positions"]);
        if !fields.has("cluster") && !fields.has("strata") {
            fields.forbid(&["order"], "without `cluster` or `strata`");
        }
        if fields.has("positions") {
            fields.forbid(&["quantile"], "beside `positions`");
        }
        if self.method == Method::Bca {
            fields.forbid(&["positions"], "with `bca`, which chooses its own");
        }
        let Some(Replay { draws, .. }) = self.replay else { return };
        if !draws.is_one_by_one() && (self.undefined == Undefined::Redraw || self.cluster.len() > 1)
        {
            complain(
                "can neither redraw nor nest clusters, as its resamples are not drawn one by one",
            );
        }
        if draws.seeds_each() && !self.reseed {
            fields.forbid(&["reseed"], "when each resample is seeded afresh");
        }
    }
}

fn resamples(item: Item) -> Option<usize> {
    if item.as_integer().is_some_and(|count| count > RESAMPLES as i128) {
        let limit = retally_base::text::thousands(RESAMPLES as u64);
        item.complain(format!("`resamples` is past the limit of {limit}"), None);
        return None;
    }
    item.integer(2..=RESAMPLES)
}

/// What a row is drawn with, or within.
fn unit(item: Item) -> Option<Spanned<Expression>> {
    let expression = item.row_expression()?;
    let on_the_row =
        expression.node.claims().next().is_none() && expression.node.columns().next().is_some();
    item.must_be("a column, or an expression on columns alone", on_the_row.then_some(expression))
}

fn replay(fields: &Fields) -> Option<Replay> {
    let draws = fields.read("draws", |item| item.choice(Draws::NAMES));
    let rng = fields.read("rng", |item| item.choice(Rng::NAMES))?;
    let seed = fields.read("seed", |item| item.integer(rng.seeds()))?;
    Some(Replay { rng, seed, draws: draws.unwrap_or(rng.usual_draws()) })
}

fn positions(item: Item, resamples: Option<usize>) -> Option<Endpoints> {
    let last = resamples.unwrap_or(RESAMPLES) - 1;
    let places: Vec<usize> =
        item.list().into_iter().map(|end| end.integer(0..=last)).collect::<Option<_>>()?;
    let pair = <[usize; 2]>::try_from(places).ok().filter(|[low, high]| low < high);
    item.must_be("a pair `[low, high]`, the lower first", pair).map(Endpoints::Positions)
}
